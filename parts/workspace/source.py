"""A Python file as its own lines and its definitions, so that some lines can change and every other byte stay."""

from __future__ import annotations

import ast
import functools
import re
from collections.abc import Iterable
from typing import NamedTuple

from parts.analysis import syntax

BOM = "\ufeff"
LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")  # Unlike `splitlines`, Python ends no line at a form feed.
HEADER = re.compile(r"([ \t]*)(?:async +)?def +(\w+)(?: *\( *(self)\b)?")


class Edit(NamedTuple):
    """`lines` stand in for a file's lines[start:stop]."""

    start: int
    stop: int
    lines: list[str]


class Source(NamedTuple):
    lines: list[str]  # with their endings, and without the byte-order mark
    tree: ast.Module
    definitions: list[tuple[str, syntax.Definition]]  # each with its dotted name, outer ones first
    broken: int = 0  # the line of a syntax error, if there is one

    def text(self, node: ast.stmt) -> str:
        return syntax.normalized("".join(self.lines[syntax.first_line(node) - 1:syntax.last_line(node)]))

    def indent(self, node: ast.stmt) -> str:
        return margin(self.lines[node.lineno - 1])

    def title(self, node: ast.stmt) -> str:
        return self.lines[node.lineno - 1].strip()[:60]

    def shares_a_line(self, node: ast.stmt) -> bool:
        before = self.lines[node.lineno - 1].encode()[:node.col_offset].strip()
        after = self.lines[syntax.last_line(node) - 1].encode()[node.end_col_offset:].strip(b"; \t\r\n")
        return not isinstance(node, syntax.DEFINITIONS) and bool(before or after[:1] not in (b"", b"#"))

    def edited(self, edits: Iterable[Edit]) -> str:
        """The text after `edits`. One that lies inside another is superseded by it."""
        old, lines, done = list(self.lines), [], 0
        unended = bool(old) and not old[-1].endswith(("\r", "\n"))
        if unended:
            old[-1] += self.newline
        for start, stop, new in sorted(edits, key=lambda edit: edit[:2]):
            if start >= done:
                lines += old[done:start] + new
                done = stop
        text = "".join(lines + old[done:])
        return text.removesuffix(self.newline) if unended else text

    @property
    def top(self) -> int:
        """How many lines the file's opening comments and docstring take."""
        if text := docstring(self.tree):
            return syntax.last_line(text)
        comments = next((number for number, line in enumerate(self.lines) if line[0] != "#"), len(self.lines))
        if self.tree.body and syntax.first_line(self.tree.body[0]) == comments + 1:  # They are the first statement's.
            return sum(bool(re.match(r"#!|#.*coding[:=]", line)) for line in self.lines[:2])
        return comments

    @property
    def newline(self) -> str:
        first = self.lines[0] if self.lines else ""
        return first[len(first.rstrip("\r\n")):] or "\n"

    @property
    def step(self) -> str:
        """One level of this file's indentation."""
        inner = (self.indent(node.body[0]) for node in self.tree.body if isinstance(node, syntax.DEFINITIONS))
        return next(filter(None, inner), "    ")


@functools.lru_cache(maxsize=256)
def read(text: str) -> Source:
    """A function with a syntax error is read as an empty one, so that it can be replaced like any other.

    >>> source = read("def f(x:\\n    return x\\n\\ndef g(): pass\\n")
    >>> [(name, node.lineno, node.end_lineno) for name, node in source.definitions], bool(source.broken)
    ([('f', 1, 2), ('g', 4, 4)], True)
    """
    lines, broken = LINE.findall(text.removeprefix(BOM)), 0
    try:
        tree = syntax.parse(syntax.normalized(text))
    except SyntaxError as error:
        broken = min(error.lineno or 1, len(lines))
        tree = _around(lines, broken)
    return Source(lines, tree, list(syntax.definitions(tree)), broken)


def _around(lines: list[str], broken: int) -> ast.Module:
    """The parser may notice an error some way below its cause, so the few functions above it are each tried."""
    headers = [(number, found) for number, line in enumerate(lines[:broken]) if (found := HEADER.match(line))]
    for first, header in reversed(headers[-3:]):
        last = first
        for number in range(first + 1, len(lines)):
            if lines[number].strip() and not lines[number].lstrip().startswith("#"):
                if len(margin(lines[number])) <= len(header[1]) and not lines[number].lstrip().startswith(")"):
                    break
                last = number
        empty = f"{header[1]}def {header[2]}({header[3] or ''}): (" + "\n" * (last - first) + ")\n"
        try:
            return syntax.parse(syntax.normalized("".join([*lines[:first], empty, *lines[last + 1:]])))
        except SyntaxError:
            continue
    return ast.Module([], [])


def margin(line: str) -> str:
    return line[:len(line) - len(line.lstrip(" \t"))]


def docstring(node: syntax.Block) -> ast.stmt | None:
    return node.body[0] if ast.get_docstring(node, clean=False) is not None else None


def header_end(source: Source, node: syntax.Definition) -> int:
    """The last line of a definition's header. Comments may stand between that and its first statement."""
    first = node.body[0]
    if source.lines[first.lineno - 1].encode()[:first.col_offset].strip():
        return first.lineno
    line = syntax.first_line(first) - 1
    while line > node.lineno and source.lines[line - 1].strip()[:1] in ("", "#"):
        line -= 1
    return line


def is_one_liner(source: Source, node: syntax.Definition) -> bool:
    return header_end(source, node) == node.body[0].lineno


def assigned(node: ast.AST) -> tuple[str, ...]:
    """What a plain assignment sets, as written: `a, b` or `TABLE['x']`."""
    if isinstance(node, ast.Assign):
        return tuple(map(ast.unparse, node.targets))
    return (ast.unparse(node.target),) if isinstance(node, ast.AnnAssign) else ()


def names_in(*nodes: ast.AST) -> set[str]:
    """Every variable and attribute that the nodes mention."""
    return {part.id if isinstance(part, ast.Name) else part.attr for part in syntax.walk(nodes)
            if isinstance(part, (ast.Name, ast.Attribute))}


def exported(*nodes: ast.AST) -> set[str]:
    """The names that the nodes list in `__all__`."""
    listed = syntax.walk(each for each in syntax.walk(nodes) if assigned(each) == ("__all__",))
    return {each.value for each in listed if isinstance(each, ast.Constant) and isinstance(each.value, str)}
