"""Brings a reply's imports into a file: those that it needs and lacks.

Models also import what the file defines, and guess at where its own imports come from. Those are left out.
"""

from __future__ import annotations

import ast
import copy
from collections.abc import Sequence
from typing import Union

from parts.analysis import syntax
from parts.analysis.packages import is_standard
from parts.analysis.statements import IMPORTS
from parts.workspace import pairing
from parts.workspace.source import Edit, Source, assigned, exported, names_in

Import = Union[ast.Import, ast.ImportFrom]


def of(file: Source) -> dict[str, Import]:
    """The file's imports, by the name that each binds."""
    return {_bound(alias): node for node in _all(file) for alias in node.names}


def needed(old: Source, new: Source, taken: Sequence[ast.stmt], edits: Sequence[Edit]) -> list[Edit]:
    """The edits for the imports of `new`, once its `taken` statements are in. A reply of imports alone is obeyed."""
    offered = [node for node in new.tree.body if isinstance(node, IMPORTS)]
    if not offered:
        return []
    had, known = of(old), {_origin(node, alias) for node in _all(old) for alias in node.names}
    own = {name for node in [*old.tree.body, *taken] for name in pairing.key(node)[:1]}
    used = names_in(old.tree, *taken)
    # A file that imports what it never uses passes names on, as a package's __init__.py does.
    passes_on = any(name not in used for name, node in had.items() if _is_relative(node))
    used |= exported(*taken)
    used |= {_bound(alias) for node in offered if passes_on and _is_relative(node) for alias in node.names}
    obeyed = all(node in offered or assigned(node) == ("__all__",) for node in new.tree.body)

    def is_wanted(node: Import, alias: ast.alias) -> bool:
        name = _bound(alias)
        lacking = name in used or _is_future(node) or (name == "*" and is_standard(getattr(node, "module", "")))
        if name in own or _origin(node, alias) in known or not (obeyed or lacking):
            return False
        return name not in had or "." in alias.name or not taken or _is_free(old, had[name], name, edits)

    found, lines = [], []
    for node in offered:
        if names := [alias for alias in node.names if is_wanted(node, alias)]:
            trimmed = copy.copy(node)
            trimmed.names = names
            line, was = ast.unparse(trimmed) + old.newline, had.get(_bound(names[0]))
            if was in old.tree.body and was and len(was.names) == 1 and "." not in names[0].name and (
                    not old.shares_a_line(was)):
                found.append(Edit(was.lineno - 1, syntax.last_line(was), [line]))
            elif _is_future(node):
                found.append(Edit(old.top, old.top, [line]))
            else:
                lines.append(line)
    return [*found, _below_the_others(old, lines)] if lines else found


def _is_free(old: Source, was: Import, name: str, edits: Sequence[Edit]) -> bool:
    """Whether `name` may come from elsewhere: all that used it is rewritten, and it was not the project's own."""
    users = [node.lineno for node in syntax.walk([old.tree]) if isinstance(node, ast.Name) and node.id == name]
    rewritten = all(any(edit.start < line <= edit.stop for edit in edits) for line in users)
    return rewritten and was in old.tree.body and not _is_relative(was)


def _below_the_others(old: Source, lines: list[str]) -> Edit:
    at = 0
    for node in old.tree.body:
        if isinstance(node, IMPORTS):
            at = syntax.last_line(node)
        elif at or isinstance(node, syntax.DEFINITIONS):
            break
    if not at:
        at, gap = old.top, [old.newline]
        crowded = any(line.strip() for line in old.lines[at:at + 1])
        lines = gap * bool(at) + lines + gap * 2 * crowded
    return Edit(at, at, lines)


def _all(file: Source) -> list[Import]:
    return [node for node in syntax.statements(file.tree.body, syntax.DEFINITIONS) if isinstance(node, IMPORTS)]


def _bound(alias: ast.alias) -> str:
    return alias.asname or alias.name.partition(".")[0]


def _origin(node: Import, alias: ast.alias) -> tuple[object, ...]:
    return getattr(node, "level", 0), getattr(node, "module", ""), alias.name, alias.asname


def _is_future(node: Import) -> bool:
    return getattr(node, "module", "") == "__future__"


def _is_relative(node: Import) -> bool:
    return isinstance(node, ast.ImportFrom) and node.level > 0
