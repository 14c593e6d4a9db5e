"""Line coverage, counted as coverage.py counts it by default.

A statement is a line for which Python made code, and one that spans several lines counts as its
first. Docstrings do not count, nor do statements that are marked `# pragma: no cover`, only hold
`...`, or stand under `if TYPE_CHECKING:`.
"""

from __future__ import annotations

import ast
import io
import re
import sys
from collections.abc import Iterator
from types import CodeType, FrameType
from typing import Any

EXCLUDED = r"#\s*(?i:pragma[:\s]?\s*no\s*cover)|^\s*(((async )?def .*)?[])](\s*->.*)?:\s*)?\.\.\.\s*(#|$)" \
           r"|if (typing\.)?TYPE_CHECKING:"
DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


class Tracer:
    """Notes which lines run in the files that `paths` holds, as a path for each file name."""

    def __init__(self, paths: dict[str, str]) -> None:
        self.paths = paths
        self.lines: dict[str, set[int]] = {}

    def start(self) -> None:
        import threading

        threading.settrace(self._on_call)
        sys.settrace(self._on_call)

    def take(self) -> dict[str, list[int]]:
        """The lines that have run since it was last asked, by path."""
        taken = {path: sorted(lines) for path, lines in list(self.lines.items()) if lines}
        for path in taken:
            self.lines[path].clear()
        return taken

    def _on_call(self, frame: FrameType, event: str, arg: object) -> Any:
        path = self.paths.get(frame.f_code.co_filename)
        if path is None:
            return None
        add = self.lines.setdefault(path, set()).add

        def on_line(frame: FrameType, event: str, arg: object) -> Any:
            if event == "line":
                add(frame.f_lineno)
            return on_line

        return on_line


def measure(source: str, executed: set[int]) -> dict[str, Any]:
    r"""
    >>> measure("def f(x):\n    if x:\n        return 1\n    return 2\n", {1, 2, 4})
    {'percent': 75.0, 'missing': [3]}
    """
    lines = io.StringIO(source, newline=None).readlines()
    tree = ast.parse(source)
    first, blocks = _layout(lines)
    marked = {first.get(number, number) for number, line in enumerate(lines, 1) if re.search(EXCLUDED, line)}
    ignored = {*marked, *_docstrings(tree), *(line for start in marked for line in blocks.get(start, ()))}
    for node in ast.walk(tree):  # A mark on a decorator or a `def` line covers the whole definition.
        if isinstance(node, DEFINITIONS):
            top = min(part.lineno for part in (node, *node.decorator_list))
            if marked.intersection(range(top, node.lineno + 1)):
                ignored.update(range(top, (node.end_lineno or top) + 1))
    with_code = set(_lines_of(compile(tree, "solution.py", "exec", dont_inherit=True))) if tree.body else set()
    statements = {first.get(line, line) for line in with_code - ignored} - ignored
    missing = sorted(statements - {first.get(line, line) for line in executed})
    return {"percent": 100 * (len(statements) - len(missing)) / len(statements) if statements else 100.0,
            "missing": missing}


def _layout(lines: list[str]) -> tuple[dict[int, int], dict[int, range]]:
    """The first line of the statement that each line belongs to, and the block that each header line opens."""
    import tokenize

    first: dict[int, int] = {}
    blocks: dict[int, range] = {}
    headers: list[int] = []
    start = previous = end = 0
    for token in tokenize.generate_tokens(iter(lines).__next__):
        if token.type == tokenize.INDENT:
            headers.append(previous)
        elif token.type == tokenize.DEDENT:
            header = headers.pop()
            blocks[header] = range(header, end + 1)
        elif token.type == tokenize.NEWLINE and start:
            previous, start, end = start, 0, token.start[0]
            first.update(dict.fromkeys(range(previous, end + 1), previous))
        elif token.type != tokenize.COMMENT and token.string.strip():
            start = start or token.start[0]
    return first, blocks


def _docstrings(tree: ast.Module) -> Iterator[int]:
    for node in ast.walk(tree):
        if isinstance(node, (ast.Module, *DEFINITIONS)) and ast.get_docstring(node, clean=False) is not None:
            yield from range(node.body[0].lineno, (node.body[0].end_lineno or 0) + 1)


def _lines_of(code: CodeType) -> Iterator[int]:
    import dis

    yield from (line for _, line in dis.findlinestarts(code) if line)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _lines_of(constant)
