"""Finds the place in a file for a statement that it did not have."""

from __future__ import annotations

import ast
import re
from collections.abc import Sequence

from parts.analysis import syntax
from parts.analysis.statements import IMPORTS, is_text
from parts.analysis.syntax import DEFINITIONS, FUNCTIONS, first_line
from parts.workspace import fitting, pairing, placeholders
from parts.workspace.source import Edit, Source, is_one_liner, margin, names_in


def addition(old: Source, owner: syntax.Block, new: Source, node: ast.stmt, earlier: Sequence[ast.stmt],
             later: Sequence[ast.stmt]) -> Edit:
    """`node` goes beside its neighbours in the reply, or else last; but always above what needs it on import."""
    inside = isinstance(owner, ast.ClassDef)
    if isinstance(node, DEFINITIONS) and not any(isinstance(each, DEFINITIONS) for each in earlier):
        earlier = ()  # A constant or `__all__` says nothing of where a function belongs.
    above = max(earlier, key=first_line, default=None) or _last(owner, node)
    name = pairing.key(node)[:1]
    users = [each for each in owner.body if name and name[0] in _read_on_import(each)]
    below = min([*later, *users], key=first_line, default=None)
    if below and above and first_line(below) > first_line(above) and (earlier or not later):
        below = None

    indent = ""
    if isinstance(owner, ast.ClassDef):
        indent = old.indent(owner) + old.step if is_one_liner(old, owner) else old.indent(owner.body[0])
    lines = [indent + line.strip() for line in new.lines[_comments(new, node):first_line(node) - 1]
             if not (re.search(r"\.py\b", line) or placeholders.omissions(line))]
    lines += fitting.indented(new.text(node), indent, old.step)
    spaced = pairing.is_guard(node) or any(isinstance(each, DEFINITIONS) for each in (node, below or above))
    gap = [""] * (1 if inside else 2) * spaced
    if below:
        at, lines = max(old.top, _comments(old, below)), lines + gap
    else:
        at = _end(old, above) if above else old.top
        lines = gap * bool(at and above not in _fillers(owner)) + lines
    return Edit(at, at, [line + old.newline for line in lines])


def opening(old: Source, owner: ast.ClassDef) -> list[Edit]:
    """The edits that take `pass` or `...` out of a class that now gets its first members."""
    if not is_one_liner(old, owner):
        return [Edit(each.lineno - 1, each.lineno, []) for each in _fillers(owner)]
    last = owner.body[0].lineno
    header = old.lines[last - 1].encode()[:owner.body[0].col_offset].decode().rstrip()
    return [Edit(last - 1, last, [header + old.newline])] if _fillers(owner) == owner.body else []


def _fillers(owner: syntax.Block) -> list[ast.stmt]:
    is_empty = isinstance(owner, ast.ClassDef) and all(map(pairing.is_filler, owner.body))
    return [each for each in owner.body if is_empty and not is_text(each)]


def _last(owner: syntax.Block, node: ast.stmt) -> ast.stmt | None:
    """The last statement that `node` may follow: not the code that runs the file, unless it is some of that."""
    body = owner.body
    if isinstance(owner, ast.ClassDef) and not isinstance(node, DEFINITIONS):
        body = [each for each in body if not isinstance(each, DEFINITIONS)] or body
    if isinstance(owner, ast.Module) and not pairing.is_guard(node):
        if isinstance(node, DEFINITIONS) and pairing.is_script(body):
            body = [each for each in body if isinstance(each, (*DEFINITIONS, *IMPORTS)) or pairing.is_filler(each)]
        body = [each for each in body if not pairing.is_guard(each)]
    return body[-1] if body else None


def _comments(file: Source, node: ast.stmt) -> int:
    """How many lines stand above `node` and the comments that lead it."""
    line = first_line(node) - 1
    while line and file.lines[line - 1].startswith(file.indent(node) + "#"):
        line -= 1
    return line


def _end(file: Source, node: ast.stmt) -> int:
    """The last line of `node`, with the comments that close its body."""
    line, depth = syntax.last_line(node), len(file.indent(node))
    for text in file.lines[line:]:
        if not (text.lstrip().startswith("#") and len(margin(text)) > depth):
            break
        line += 1
    return line


def _read_on_import(node: ast.stmt) -> set[str]:
    """The names that must exist when this statement runs. A function's body runs later."""
    if isinstance(node, FUNCTIONS):
        return _read(*node.decorator_list, node.args)
    if isinstance(node, ast.ClassDef):
        return names_in(*node.decorator_list, *node.bases).union(*map(_read_on_import, node.body))
    return _read(node)


def _read(*nodes: ast.AST) -> set[str]:
    return {part.id for part in syntax.walk(nodes) if isinstance(part, ast.Name) and isinstance(part.ctx, ast.Load)}
