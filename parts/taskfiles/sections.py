"""What every reader hands to tasks.py, and the parser that they share."""

from __future__ import annotations

import ast
from typing import NamedTuple

from parts.analysis import syntax
from parts.box.checks import Check
from parts.errors import InputError


class Sections(NamedTuple):
    """One task as a reader found it. `tasks.Brief` and `tasks.Task` say what each field is."""

    name: str
    description: str
    stub: str
    names: tuple[str, ...]
    shown: tuple[Check, ...]
    shown_setup: str
    hidden: tuple[Check, ...]
    setup: str
    labels: tuple[str, ...] = ()
    module: str = "solution"
    examples: tuple[Check, ...] = ()  # `shown` in a plainer form for the agents, where there is one


def parse(source: str, label: str) -> ast.Module:
    """The tree of a user's Python, or a refusal that names `label` and the line."""
    try:
        return syntax.parse(source)
    except SyntaxError as error:
        raise InputError(f"{label}:{error.lineno or 1}: not valid Python: {error.msg}") from None
