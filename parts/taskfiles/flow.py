"""Follows the names in a file of checks: where each value comes from, and which statements can fail.

Order and scope are ignored, so an answer means "may". It decides how statements are counted, and which are
refused. It never decides whether one is run.
"""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator, Mapping, Sequence

from parts.analysis import statements, syntax
from parts.analysis.syntax import DEFINITIONS, FUNCTIONS

EXITS = ("sys.exit", "exit", "quit", "SystemExit")
Graph = Mapping[str, set[str]]


class Flow:
    """What the statements of `body` do with the code under test, whose names are `code`."""

    def __init__(self, body: Sequence[ast.stmt], code: Iterable[str]) -> None:
        self.sources: dict[str, set[str]] = {}  # for each name, the names that its value is made from
        users: dict[str, set[str]] = {}
        for targets, value in _assignments(body):
            read = names(value)
            for target in targets:
                self.sources.setdefault(target, set()).update(read)
            for name in read:
                users.setdefault(name, set()).update(targets)
        self.touching = reach(code, users)  # the code, and all that is made from it
        self.functions = {node.name: node for node in syntax.statements(body) if isinstance(node, FUNCTIONS)}
        callers: dict[str, set[str]] = {}
        for function in self.functions.values():
            for name in called(function):
                callers.setdefault(name, set()).add(function.name)
        asserting = [name for name, function in self.functions.items() if any(map(asserts, syntax.walk(function.body)))]
        self.failing = reach(asserting, callers)
        for node in body:  # as in: for check in [small, large]: check()
            if isinstance(node, ast.For) and reach(names(node.iter), self.sources) & self.failing:
                self.failing |= statements.binds(node.target)

    def touches(self, node: ast.stmt) -> bool:
        """Whether running it uses the code. Defining a function runs only its decorators."""
        return bool(names_in(node.decorator_list if isinstance(node, FUNCTIONS) else [node]) & self.touching)

    def can_fail(self, node: ast.stmt) -> bool:
        """Whether running it reaches an assertion or a `raise` of the file's own."""
        return any(asserts(part) or callee(part) in self.failing for part in syntax.walk([node], FUNCTIONS))


def asserts(node: ast.AST) -> bool:
    if isinstance(node, ast.Assert):
        return not (isinstance(node.test, ast.Constant) and node.test.value)
    return isinstance(node, ast.Raise) or callee(node).startswith("assert") or is_exit(node) or callee(node) in (
        "fail", "raises", "warns")


def is_exit(node: ast.AST | None) -> bool:
    return isinstance(node, ast.Call) and dotted(node.func) in EXITS


def names(node: ast.AST) -> set[str]:
    """The names that `node` reads, in any scope."""
    return names_in([node])


def names_in(nodes: Iterable[ast.AST]) -> set[str]:
    return {part.id for part in syntax.walk(nodes) if isinstance(part, ast.Name) and isinstance(part.ctx, ast.Load)}


def callee(node: ast.AST) -> str:
    """The last word of what a call calls: "push" for `stack.push(1)`. Anything but a call has none."""
    return dotted(node.func).rpartition(".")[2] if isinstance(node, ast.Call) else ""


def called(node: ast.AST) -> set[str]:
    return set(map(callee, syntax.walk([node]))) - {""}


def dotted(node: ast.AST) -> str:
    """`a.b.c` as text. A beginning that is not a name is left out, as in ".b.c"."""
    words = []
    while isinstance(node, ast.Attribute):
        words.append(node.attr)
        node = node.value
    return ".".join([node.id if isinstance(node, ast.Name) else "", *reversed(words)])


def changed(node: ast.AST) -> set[str]:
    """The variables that running it sets or may change: `a = 1`, `b[0] = 1`, `c.add(1)`, `shuffle(d)`."""
    found: set[str] = set()
    for part in syntax.walk([node], DEFINITIONS):
        if isinstance(getattr(part, "ctx", None), (ast.Store, ast.Del)):
            found.add(_root(part))
        elif isinstance(part, ast.Expr) and isinstance(part.value, ast.Call) and callee(part.value) != "print":
            receiver = [part.value.func] if isinstance(part.value.func, ast.Attribute) else []
            found.update(map(_root, [*receiver, *part.value.args]))
    return found - {""}


def reach(start: Iterable[str], graph: Graph) -> set[str]:
    """`start`, and every name that it leads to."""
    found = set(start)
    waiting = list(found)
    for name in waiting:
        more = graph.get(name, set()) - found
        found |= more
        waiting += more
    return found


def source(nodes: Iterable[ast.AST], between: str = "\n") -> str:
    return between.join(map(ast.unparse, nodes))


def _root(node: ast.AST) -> str:
    while isinstance(node, (ast.Attribute, ast.Subscript)):
        node = node.value
    return node.id if isinstance(node, ast.Name) else ""


def _assignments(body: Sequence[ast.stmt]) -> Iterator[tuple[set[str], ast.AST]]:
    for node in syntax.walk(body):
        if isinstance(node, DEFINITIONS):
            yield {node.name}, node
        elif isinstance(node, (ast.Assign, ast.AugAssign, ast.AnnAssign, ast.NamedExpr, ast.Expr)):
            yield changed(node), node
        elif isinstance(node, (ast.For, ast.comprehension)):
            yield changed(node.target), node.iter
        elif isinstance(node, ast.withitem) and node.optional_vars:
            yield changed(node.optional_vars), node.context_expr
