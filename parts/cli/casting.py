"""Decides who answers each role: one model, a model for each role, or a transcript."""

from __future__ import annotations

import argparse
import json
from collections.abc import Callable

from parts import transcript
from parts.cli.options import ROLES
from parts.errors import InputError
from parts.models.chat import Model, Reply, Request

DEMO_TASK = "slugify"
NO_MODEL = ("No model was called: none was found, so this is a recorded run replayed through the real sandbox. "
            "To connect one, start Ollama or pass --model (docs/models.md).")


class Cast:
    """A model that hands each request to its role's model. Any other role goes to the engineer's."""

    source = "live"

    def __init__(self, by_role: dict[str, Model]) -> None:
        self.by_role = by_role
        self.name = ", ".join(f"{role} {model.name}" for role, model in by_role.items())
        self.local = all(model.local for model in by_role.values())

    def ask(self, request: Request, on_text: Callable[[str], None] | None = None,
            enough: Callable[[str], bool] | None = None) -> Reply:
        return self.by_role.get(request.role, self.by_role["engineer"]).ask(request, on_text, enough)


def choose(args: argparse.Namespace) -> tuple[Model, str]:
    """The model that the command line asks for, and a notice to show if it is not a live one."""
    named = {role: getattr(args, f"{role}_model") or args.model for role in ROLES}
    if args.replay:
        if args.base_url or any(named.values()):
            raise InputError("--replay stands in for the model; leave out --replay, or the model and its address")
        return transcript.read(args.replay), f"No model was called: the replies come from {args.replay}."
    from parts import models  # Only now, as urllib is slow to import.

    try:
        connected = {name: models.connect(name, args.base_url) for name in dict.fromkeys(named.values())}
    except models.NothingConfigured:
        if args.task != DEMO_TASK or args.earlier or any(named.values()):
            raise
        return _demo(), NO_MODEL
    by_role = {role: connected[name] for role, name in named.items()}
    return (Cast(by_role) if len(connected) > 1 else by_role["engineer"]), ""


def _demo() -> Model:
    import pkgutil

    recorded = pkgutil.get_data("parts.cli", f"{DEMO_TASK}.jsonl") or b""
    return transcript.Replay(map(json.loads, recorded.splitlines()))
