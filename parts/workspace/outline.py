"""The places in a project that can be changed, and an outline of them that a small model can afford to read."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from parts.analysis import syntax
from parts.workspace import source
from parts.workspace.source import Source

CHARACTERS_A_TOKEN = 3.5  # in code; near enough for a budget


class Place(NamedTuple):
    """A function, a method, a class or a constant. With no name, it is a whole file."""

    path: str
    name: str = ""

    def __str__(self) -> str:
        return f"{self.path}::{self.name}" if self.name else self.path


def tokens(text: str) -> int:
    return round(len(text) / CHARACTERS_A_TOKEN)


def units(file: Source) -> list[tuple[str, ast.stmt]]:
    """What is shown or changed as one piece, by name. A function inside a function is part of it.

    >>> [name for name, _ in units(source.read("N = 1\\nclass A:\\n  def f(self):\\n    def g(): pass"))]
    ['N', 'A.f']
    """
    def inside(block: syntax.Block, prefix: str) -> Iterable[tuple[str, ast.stmt]]:
        for node in syntax.statements(block.body, syntax.DEFINITIONS):
            if isinstance(node, ast.ClassDef):
                yield from list(inside(node, f"{prefix}{node.name}.")) or [(prefix + node.name, node)]
            elif isinstance(node, syntax.FUNCTIONS):
                yield prefix + node.name, node
            elif isinstance(node, ast.stmt) and source.assigned(node):
                yield prefix + source.assigned(node)[0], node

    return sorted(inside(file.tree, ""), key=lambda unit: unit[1].lineno)


def listing(places: Sequence[Place], budget: int) -> str:
    """As many of `places` as fit in `budget` tokens, by file.

    >>> print(listing([Place("a.py", "f"), Place("b.py"), Place("a.py", "C.m")], 100))
    a.py: f, C.m
    b.py
    """
    names: dict[str, list[str]] = {}
    spent = 0.0
    for path, name in dict.fromkeys(places):
        spent += (len(name) + 2 + (path not in names) * len(path)) / 3  # Names cost more than code does.
        if spent > budget:
            break
        names.setdefault(path, []).extend(filter(None, [name]))
    return "\n".join(f"{path}: {', '.join(found)}" if found else path for path, found in names.items())
