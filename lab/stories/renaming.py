"""Finds where code means its module-level names, so that they can be renamed and nothing else is.

A parameter, a local variable, a method or an attribute that is spelt the same is left alone.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from parts.analysis import syntax

CALLABLES = (*syntax.FUNCTIONS, ast.Lambda)
COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
BINDING_FIELDS = {"FunctionDef": "name", "AsyncFunctionDef": "name", "ClassDef": "name", "ExceptHandler": "name",
                  "MatchAs": "name", "MatchStar": "name", "MatchMapping": "rest"}


class Mention(NamedTuple):
    name: str
    node: ast.AST
    binds: bool
    deferred: bool = False  # it is inside a function, so it is not reached as the module loads


def mentions(statements: Sequence[ast.AST]) -> list[Mention]:
    """Every place where these top-level statements read or set a module-level name or a built-in."""
    return list(_scope(statements, frozenset(), frozenset(), False))


def rename(statements: Sequence[ast.AST], new: Mapping[str, str]) -> None:
    """
    >>> tree = ast.parse("total = 0\\ndef add(total): return total + start")
    >>> rename(tree.body, {"total": "total_2", "start": "start_2"})
    >>> print(ast.unparse(tree).replace("\\n\\n", "\\n"))
    total_2 = 0
    def add(total):
        return total + start_2
    """
    for name, node, _, _ in mentions(statements):
        if name not in new:
            continue
        if isinstance(node, ast.Global):
            node.names = [new[name] if each == name else each for each in node.names]
        elif isinstance(node, ast.alias):
            node.asname = new[name]
        else:
            setattr(node, BINDING_FIELDS.get(type(node).__name__, "id"), new[name])


def _scope(body: Sequence[ast.AST], local: frozenset[str], inherited: frozenset[str],
           deferred: bool) -> Iterator[Mention]:
    """`local` names hide the module's in this body, and `inherited` ones in the scopes inside it."""
    for node in _own(body):
        yield from (each._replace(deferred=deferred) for each in _names(node) if each.name not in local)
        inside = _halves(node)[1]
        if isinstance(node, ast.ClassDef):
            yield from _class_body(node.body, inherited, deferred)
        elif inside:
            own = _own(inside)
            declared = {name for each in own if isinstance(each, ast.Global) for name in each.names}
            hidden = (inherited | _locals(node, own)) - declared
            yield from _scope(inside, hidden, hidden, deferred or isinstance(node, CALLABLES))


def _class_body(body: Sequence[ast.stmt], inherited: frozenset[str], deferred: bool) -> Iterator[Mention]:
    """A class reads the module's name until it has set its own, and its methods never see its own."""
    local = inherited
    for statement in body:
        bound = {each.node: each.name for node in _own([statement]) for each in _names(node) if each.binds}
        yield from (each for each in _scope([statement], local, inherited, deferred) if each.node not in bound)
        local |= set(bound.values())


def _locals(scope: ast.AST, own: Sequence[ast.AST]) -> set[str]:
    found = {each.name for node in own for each in _names(node) if each.binds}
    if isinstance(scope, CALLABLES):
        return found | {node.arg for node in ast.iter_child_nodes(scope.args) if isinstance(node, ast.arg)}
    return found - {node.target.id for node in own if isinstance(node, ast.NamedExpr)}  # := sets the outer name


def _own(body: Sequence[ast.AST]) -> list[ast.AST]:
    """The nodes that run in the same scope as `body`."""
    found = list(body)
    for node in found:
        found += _halves(node)[0]
    return found


def _halves(node: ast.AST) -> tuple[list[ast.AST], list[ast.AST]]:
    """The children of `node` that run in the scope around it, and those that run in a scope of its own."""
    children = list(ast.iter_child_nodes(node))
    if isinstance(node, COMPREHENSIONS):
        first = node.generators[0]
        return [first.iter], [first.target, *first.ifs, *(child for child in children if child is not first)]
    if isinstance(node, (*CALLABLES, ast.ClassDef)):
        body: list[ast.AST] = [node.body] if isinstance(node, ast.Lambda) else list(node.body)
        inside = set(body)
        return [child for child in children if child not in inside], body
    return children, []


def _names(node: ast.AST) -> list[Mention]:
    if isinstance(node, ast.Name):
        return [Mention(node.id, node, not isinstance(node.ctx, ast.Load))]
    if isinstance(node, ast.alias):
        return [Mention(node.asname or node.name.partition(".")[0], node, True)]
    if isinstance(node, ast.Global):
        return [Mention(name, node, False) for name in node.names]
    name = getattr(node, BINDING_FIELDS.get(type(node).__name__, ""), None)
    return [Mention(name, node, True)] if name else []
