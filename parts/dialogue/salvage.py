"""Reads what can be read of a tester's code, which may be cut off, or mixed with prose and half-written lines."""

from __future__ import annotations

import ast
import re
import textwrap
from collections.abc import Iterator, Sequence
from itertools import takewhile

from parts.analysis import statements, syntax
from parts.analysis.statements import Statement
from parts.dialogue import fences

MOST_LINES = 600
MOST_STEPS = 40  # lines to back up from a syntax error, in search of a whole statement
LIST_MARK = re.compile(r"^(?:[-*]|\d+[.)]|>>>) +")
BRACKET = re.compile(rf"{fences.QUOTED}|[()]")


def readable(text: str) -> tuple[list[Statement], str]:
    r"""The statements of `text` that parse, and the lines that are left.

    >>> code, rest = readable("1. `assert f(1)`\nx = [\n  2]\nassert f(")
    >>> statements.join(code), rest
    ('assert f(1)\nx = [\n  2]\n', 'assert f(')
    """
    if whole := statements.parsed(text):
        return whole, ""
    lines = [_unmarked(line) for line in text.split("\n")[:MOST_LINES]]
    found: list[Statement] = []
    rest, start = [], 0
    while start < len(lines):
        code, length = _longest(lines[start:])
        found += code
        rest += [] if length else [lines[start]]
        start += length or 1
    return found, "\n".join(rest)


def _unmarked(line: str) -> str:
    bare = LIST_MARK.sub("", line)
    return bare.split("`")[1] if bare.startswith("`") else bare


def _longest(lines: Sequence[str]) -> tuple[list[Statement], int]:
    """The statements that `lines` start with, and how many lines they take."""
    indent = lines[0][:len(lines[0]) - len(lines[0].lstrip())]
    if lines[0].strip()[:1] in ("", "#"):
        return [], 1
    block = list(takewhile(lambda line: line.startswith(indent) or not line.strip(), lines))
    for _ in range(MOST_STEPS):
        try:
            return statements.parse(textwrap.dedent("\n".join(block))), len(block)
        except SyntaxError as error:
            del block[min(error.lineno or 1, len(block)) - 1:]
    return [], 0


def calls(text: str, names: Sequence[str]) -> Iterator[ast.expr]:
    """The whole calls of `names` that stand anywhere in `text`. One with no argument is only a mention.

    >>> [ast.unparse(call) for call in calls("Test f(): f(')', (1, 2)) gives 3, and f(4", ["f"])]
    ["f(')', (1, 2))"]
    """
    position, opening = 0, re.compile(rf"(?<![\w.])(?<!def )(?:{'|'.join(map(re.escape, names))})\((?!\))")
    while found := opening.search(text, position):
        position, depth = found.end(), 1
        for mark in BRACKET.finditer(text, position, position + 2000):
            depth += {"(": 1, ")": -1}.get(mark[0], 0)
            if not depth:
                for each in statements.parsed(text[found.start():mark.end()]):
                    position = mark.end()
                    yield from (node for node in syntax.children(each.node) if isinstance(node, ast.Call))
                break
