"""The four whitespace checks: W291, W293, E302 and E305."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from parts.analysis import syntax
from parts.analysis.lines import BLANK, Lines
from parts.analysis.lint.scopes import Finding


def check(tree: ast.Module, lines: Lines) -> Iterator[Finding]:
    for number, line in enumerate(lines.text, 1):
        if line.rstrip("\f").endswith((" ", "\t", "\v")):
            if line.strip():
                yield number, "W291", "trailing whitespace"
            else:
                yield number, "W293", "whitespace on a blank line"
    for previous, node in zip(tree.body, tree.body[1:]):
        if isinstance(node, syntax.DEFINITIONS) or isinstance(previous, syntax.DEFINITIONS):
            yield from _check_gap(previous, node, lines)


def _check_gap(previous: ast.stmt, node: ast.stmt, lines: Lines) -> Iterator[Finding]:
    """Two blank lines belong on each side of a top-level definition. Comments may stand on either side of them."""
    start = syntax.first_line(node)
    longest = run = 0
    for kind in lines.kinds[syntax.last_line(previous) : start - 1]:
        run = run + 1 if kind == BLANK else 0
        longest = max(longest, run)
    if longest == 2 or run > 2:  # Too many blank lines is another check, E303.
        return
    if isinstance(node, syntax.DEFINITIONS):
        joins_one_liners = not longest and node.lineno == node.end_lineno and not lines.text[start - 2][:1].isspace()
        if not joins_one_liners:
            yield start, "E302", f"expected 2 blank lines, found {longest}"
    elif not isinstance(previous, ast.AsyncFunctionDef):  # flake8 lets this one pass.
        yield start, "E305", f"expected 2 blank lines after a function or class, found {longest}"
