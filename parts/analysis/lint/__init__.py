"""Nine of flake8's checks, under its codes: five for defects and four for whitespace.

`names` follows the code in the order that it would run, `scopes` keeps the books on each name,
`hints` finds the names that are written as strings, and `spacing` looks at whitespace. Nothing here checks types.
"""

from __future__ import annotations

import ast
import re
from typing import NamedTuple

from parts.analysis.entry import Finding
from parts.analysis.lines import Lines
from parts.analysis.lint import names, spacing

DEFECTS = {
    "F821": "undefined name",
    "F811": "redefinition of an unused name",
    "F841": "unused local variable",
    "F401": "unused import",
    "F541": "f-string without placeholders",
}
NOQA = r"(?i)# noqa(?::\s?(?P<codes>(?:[A-Z]+[0-9]+[,\s]*)+))?"
FILE_NOQA = r"(?i)# flake8[:=]\s*noqa(?::\s?(?P<codes>(?:[A-Z]+[0-9]+[,\s]*)+))?"
EVERY_CODE = ("",)


class Checked(NamedTuple):
    findings: list[Finding]  # in line order
    repeated_imports: dict[int, int]  # line -> how many names it imports that were already imported


def check(tree: ast.Module, lines: Lines) -> Checked:
    book = names.follow(tree)
    silenced = _silenced(lines)
    findings: list[Finding] = [
        {"code": code, "line": line, "message": message}
        for line, code, message in sorted([*book.findings, *spacing.check(tree, lines)])
        if not code.startswith(silenced.get(line, ()) + silenced.get(0, ()))
    ]
    return Checked(findings, book.repeated_imports)


def _silenced(lines: Lines) -> dict[int, tuple[str, ...]]:
    """The code prefixes that comments switch off, by line. Line 0 stands for the whole file."""
    silenced: dict[int, tuple[str, ...]] = {}
    for line, first in lines.comments.items():
        text = lines.text[line - 1].lstrip()
        if "noqa" not in text.lower():
            continue
        if match := re.match(FILE_NOQA, text):
            silenced[0] = tuple({*silenced.get(0, ()), *_codes(match)})
        elif match := re.search(NOQA, text):
            silenced.update(dict.fromkeys(range(first, line + 1), _codes(match)))
    return silenced


def _codes(match: re.Match[str]) -> tuple[str, ...]:
    return tuple(match["codes"].upper().replace(",", " ").split()) if match["codes"] else EVERY_CODE
