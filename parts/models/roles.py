"""A different model for each role, behind the face of one."""

from __future__ import annotations

from collections.abc import Callable

from parts.models import chat
from parts.models.chat import Model, Reply, Request

ROLES = ("architect", "engineer", "tester")


class Cast:
    """A model that hands each request to its role's model. Any other role goes to the engineer's."""

    source = "live"

    def __init__(self, by_role: dict[str, Model]) -> None:
        self.by_role = by_role
        self.name = ", ".join(f"{role} {model.name}" for role, model in by_role.items())
        self.local = all(model.local for model in by_role.values())

    @property
    def at_once(self) -> int:
        """The engineer's, since drafts are what is asked for together."""
        return chat.at_once(self.by_role["engineer"])

    def ask(self, request: Request, on_text: Callable[[str], None] | None = None,
            enough: Callable[[str], bool] | None = None) -> Reply:
        return self.by_role.get(request.role, self.by_role["engineer"]).ask(request, on_text, enough)
