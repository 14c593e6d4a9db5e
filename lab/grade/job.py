"""What samples and a class have in common: where they are graded, and where the results go."""

from __future__ import annotations

from typing import NamedTuple

from parts.box.checks import Suite
from sandbox import Sandbox
from tasks import Task


class Job(NamedTuple):
    box: Sandbox
    workers: int
    out: str | None
    junit: str | None


def suites(task: Task) -> list[Suite]:
    return [check for check in task.checks if isinstance(check, Suite)]
