"""Follows a file in the order that Python would run it, and enters each binding and each read in a Book.

A method named `on_If` handles `ast.If`. It yields the nodes to visit next instead of calling itself, so
depth costs no recursion. Function bodies wait until the code around them is done, as they do when it runs.
"""

from __future__ import annotations

import ast
import itertools
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from parts.analysis import syntax
from parts.analysis.lint import hints, scopes
from parts.analysis.lint.scopes import Binding, Book, Branch, Scope

Nodes = Iterator[ast.AST]


class Loop:
    """A read that the first round can skip may find a name that is bound further down, in the round before."""

    def __init__(self, depth: int) -> None:
        self.depth = depth  # of the branches around its body
        self.early: list[tuple[Scope, ast.Name]] = []  # such reads
        self.bound: set[str] = set()


def follow(tree: ast.Module) -> Book:
    follower = Follower()
    follower.visit(tree.body)
    for nodes, scope, branch in follower.postponed:
        follower.scope, follower.branch = scope, branch
        follower.visit(nodes)
    follower.book.close()
    return follower.book


class Follower:
    def __init__(self) -> None:
        self.book = Book()
        self.scope = self.book.module
        self.branch: Branch = ()
        self.postponed: list[tuple[Iterable[ast.AST], Scope, Branch]] = []
        self.storing = scopes.ASSIGNMENT  # the kind of binding that a stored name makes
        self.updating = False  # `x += 1`, which cannot give x its first value
        self.in_hint = False  # strings here are types
        self.in_fstring = False
        self.lazy_hints = sys.version_info >= (3, 14)  # Before that, `from __future__ import annotations` asks for it.
        self.loop: Loop | None = None  # the outermost one
        self.may_be_skipped = False  # in a later part of `a or b`, or of `a if b else c`
        self.expects_name_error = False

    def visit(self, nodes: Iterable[ast.AST]) -> None:
        stack = [iter(nodes)]
        while stack:
            for node in stack[-1]:
                handler = HANDLERS.get(type(node))
                inner = handler(self, node) if handler else syntax.children(node)
                if inner:
                    stack.append(iter(inner))
                    break
            else:
                stack.pop()

    def under(self, setting: str, value: object, nodes: Iterable[ast.AST | None]) -> Nodes:
        """Visit `nodes` with one attribute changed."""
        before = getattr(self, setting)
        setattr(self, setting, value)
        yield from filter(None, nodes)
        setattr(self, setting, before)

    def postpone(self, nodes: Iterable[ast.AST]) -> None:
        self.postponed.append((nodes, self.scope, self.branch))

    def bind(self, name: str, kind: str, line: int) -> Binding:
        binding = Binding(name, kind, line, self.branch)
        self.book.bind(self.scope, binding)
        if self.loop and not self.updating:
            self.loop.bound.add(name)
        return binding

    # Names

    def on_Name(self, node: ast.Name) -> None:
        if type(node.ctx) is ast.Load:
            self.read(node)
        elif type(node.ctx) is ast.Store:
            self.bind(node.id, self.storing, node.lineno)
        elif any(arm > 0 or not hasattr(statement, "handlers") for statement, arm in self.branch):
            self.book.read(self.scope, node.id, node.lineno)  # This `del` may not run, so the name stays.
        elif not self.scope.unbind(node.id, node.lineno) and not self.book.star_imports:
            self.book.undefined.append((node.lineno, node.id))

    def read(self, node: ast.Name) -> None:
        if self.book.read(self.scope, node.id, node.lineno, self.in_hint) or self.expects_name_error:
            return
        if self.loop and (self.may_be_skipped or len(self.branch) > self.loop.depth):
            self.loop.early.append((self.scope, node))
        else:
            self.book.undefined.append((node.lineno, node.id))

    def on_Global(self, node: ast.Global | ast.Nonlocal) -> None:
        for name in node.names:
            self.book.share(self.scope, name, node.lineno, isinstance(node, ast.Global))

    def on_Import(self, node: ast.Import | ast.ImportFrom) -> None:
        package = ""
        if isinstance(node, ast.ImportFrom):
            package = "." * node.level + (f"{node.module}." if node.module else "")
        for alias in node.names:
            origin = package + alias.name
            name = origin if alias.name == "*" else alias.asname or alias.name.partition(".")[0]
            binding = Binding(name, scopes.IMPORT, node.lineno, self.branch, origin)
            binding.submodule = "." in alias.name and not alias.asname
            binding.used = package == "__future__."
            self.book.bind(self.scope, binding)
            self.lazy_hints |= origin == "__future__.annotations"
            if alias.name == "*":
                self.book.star_imports.append(binding)

    # Assignments: the value comes first

    def on_Assign(self, node: ast.Assign) -> Nodes:
        yield node.value
        spelt_out = all(isinstance(side, (ast.Tuple, ast.List)) for side in (*node.targets, node.value))
        for target in node.targets:
            self.note_exports(target, node.value)
            yield from self.store(target, spelt_out)

    def on_AugAssign(self, node: ast.AugAssign) -> Nodes:
        if isinstance(node.target, ast.Name):
            self.read(node.target)
        self.note_exports(node.target, node.value)
        yield node.value
        yield from self.under("updating", True, [node.target])

    def on_AnnAssign(self, node: ast.AnnAssign) -> Nodes:
        yield from self.annotations([node.annotation], never_run=self.scope.kind == scopes.FUNCTION)
        if node.value:
            self.note_exports(node.target, node.value)
            is_type = hints.typing_name(node.annotation, self.scope) == "TypeAlias"
            yield from self.under("in_hint", is_type, [node.value])
        yield from self.under("storing", scopes.ASSIGNMENT if node.value else scopes.DECLARATION, [node.target])

    def on_NamedExpr(self, node: ast.NamedExpr) -> Nodes:
        yield node.value
        home = next(scope for scope in self.scope.chain if scope.kind != scopes.COMPREHENSION)
        self.book.bind(home, Binding(node.target.id, scopes.ASSIGNMENT, node.lineno, self.branch))
        if self.loop:
            self.loop.bound.add(node.target.id)

    def on_withitem(self, node: ast.withitem) -> Nodes:
        yield node.context_expr
        if node.optional_vars:
            yield from self.store(node.optional_vars)

    def store(self, target: ast.expr, spelt_out: bool = False) -> Iterable[ast.AST]:
        """An unused part of an unpacking is no fault, unless its value is spelt out as in `a, b = 1, 2`."""
        if spelt_out or not isinstance(target, (ast.Tuple, ast.List)):
            return [target]
        return self.under("storing", scopes.OTHER, [target])

    def note_exports(self, target: ast.expr, value: ast.expr) -> None:
        if isinstance(target, ast.Name) and target.id == "__all__" and self.scope is self.book.module:
            self.book.exported.update(hints.listed_strings(value))

    # Branches and loops

    def arm(self, statement: ast.AST, index: int, nodes: Sequence[ast.AST]) -> Nodes:
        return self.under("branch", (*self.branch, (statement, index)), nodes)

    def on_If(self, node: ast.If | ast.While) -> Nodes:
        yield node.test
        yield from self.arm(node, 0, node.body)
        if node.orelse:
            yield from self.arm(node, 1, node.orelse)

    def on_For(self, node: ast.For | ast.AsyncFor) -> Nodes:
        yield node.iter
        yield from self.under("storing", scopes.LOOP, [node.target])
        yield from self.repeated(node.body, len(self.branch))
        yield from node.orelse

    def on_While(self, node: ast.While) -> Nodes:
        return self.repeated(self.on_If(node), len(self.branch) + 1)

    def repeated(self, nodes: Iterable[ast.AST], depth: int) -> Nodes:
        """Visit a loop, and then settle the reads that had to wait for its end."""
        if self.loop:
            yield from nodes
            return
        loop = Loop(depth)
        yield from self.under("loop", loop, nodes)
        for scope, name in loop.early:
            if not (name.id in loop.bound and self.book.read(scope, name.id, name.lineno)):
                self.book.undefined.append((name.lineno, name.id))

    def on_BoolOp(self, node: ast.BoolOp | ast.IfExp) -> Nodes:
        first, *others = syntax.children(node)
        yield first
        yield from self.under("may_be_skipped", True, others)

    def on_Try(self, node: ast.Try) -> Nodes:
        caught = syntax.walk(handler.type for handler in node.handlers if handler.type)
        expected = any(isinstance(name, ast.Name) and name.id == "NameError" for name in caught)
        yield from self.under("expects_name_error", expected or self.expects_name_error, self.arm(node, 0, node.body))
        for index, handler in enumerate(node.handlers, 1):
            yield from self.arm(node, index, [handler])
        yield from self.arm(node, 0, node.orelse)
        yield from self.arm(node, -1, node.finalbody)

    def on_ExceptHandler(self, node: ast.ExceptHandler) -> Nodes:
        """Python unbinds the name in `except E as name` when the handler ends."""
        if not node.name:
            yield from syntax.children(node)
            return
        if node.name in self.scope.names:
            self.bind(node.name, scopes.ASSIGNMENT, node.lineno)
        before = self.scope.names.pop(node.name, None)
        self.bind(node.name, scopes.ASSIGNMENT, node.lineno)
        yield from syntax.children(node)
        if error := self.scope.unbind(node.name, node.end_lineno or node.lineno):
            error.line = node.lineno
            self.book.caught.append(error)
        if before:
            self.scope.names[node.name] = before

    def on_Match(self, node: Any) -> Nodes:
        yield node.subject
        for index, case in enumerate(node.cases):
            yield from self.arm(node, index, [case])

    def on_MatchAs(self, node: Any) -> list[ast.AST]:
        if name := getattr(node, "name", None) or getattr(node, "rest", None):
            self.bind(name, scopes.ASSIGNMENT, node.lineno)
        return syntax.children(node)

    # New scopes

    def inside(self, kind: str, nodes: Iterable[ast.AST]) -> Nodes:
        return self.under("scope", self.book.open(kind, self.scope), nodes)

    def on_FunctionDef(self, node: syntax.Function) -> Nodes:
        yield from node.decorator_list
        yield from self.generic(node, self.on_Lambda(node))
        overload = any(hints.typing_name(decorator, self.scope) == "overload" for decorator in node.decorator_list)
        self.bind(node.name, scopes.DEFINITION, node.lineno).overload = overload

    def on_Lambda(self, node: ast.Lambda | syntax.Function) -> Nodes:
        parts = syntax.children(node.args)
        parameters = [part for part in parts if isinstance(part, ast.arg)]
        yield from self.annotations([*(each.annotation for each in parameters), getattr(node, "returns", None)])
        yield from (default for default in parts if not isinstance(default, ast.arg))
        body: Sequence[ast.AST] = [node.body] if isinstance(node, ast.Lambda) else node.body
        self.postpone(self.inside(scopes.FUNCTION, [*parameters, *body]))

    def on_arg(self, node: ast.arg) -> None:
        self.bind(node.arg, scopes.OTHER, node.lineno)

    def on_ClassDef(self, node: ast.ClassDef) -> Nodes:
        def contents() -> Nodes:
            yield from (*node.bases, *node.keywords)
            yield from self.inside(scopes.CLASS, node.body)

        yield from node.decorator_list
        yield from self.generic(node, contents())
        self.bind(node.name, scopes.DEFINITION, node.lineno)

    def on_ListComp(self, node: ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp) -> Nodes:
        """The first iterable belongs to the scope outside."""

        def contents() -> Nodes:
            for loop in node.generators:
                if loop is not node.generators[0]:
                    yield loop.iter
                yield from self.under("storing", scopes.LOOP, [loop.target])
                yield from loop.ifs
            yield from (node.key, node.value) if isinstance(node, ast.DictComp) else (node.elt,)

        yield node.generators[0].iter
        yield from self.inside(scopes.COMPREHENSION, contents())

    # Types and strings

    def generic(self, node: ast.AST, nodes: Nodes) -> Nodes:
        """Visit `nodes` where the type parameters of `def f[T]`, `class C[T]` or `type A[T]` are known."""
        parameters = getattr(node, "type_params", None)
        return self.inside(scopes.TYPE_PARAMETERS, itertools.chain(parameters, nodes)) if parameters else nodes

    def on_TypeVar(self, node: Any) -> None:
        self.bind(node.name, scopes.OTHER, node.lineno)
        self.postpone(self.under("in_hint", True, syntax.children(node)))

    def on_TypeAlias(self, node: Any) -> Nodes:
        self.postpone(self.generic(node, self.under("in_hint", True, [node.value])))
        yield node.name

    def annotations(self, nodes: Sequence[ast.AST | None], never_run: bool = False) -> Nodes:
        if not any(nodes):
            return
        if self.lazy_hints or never_run:
            self.postpone(self.under("in_hint", True, nodes))
        else:
            yield from self.under("in_hint", True, nodes)

    def sorted_by_hint(self, parts: Iterable[tuple[ast.AST, bool]]) -> Nodes:
        for part, is_type in parts:
            yield from [part] if is_type == self.in_hint else self.under("in_hint", is_type, [part])

    def on_Call(self, node: ast.Call) -> Iterable[ast.AST]:
        function = hints.typing_name(node.func, self.scope)
        if function or self.in_hint:
            return self.sorted_by_hint(hints.call_parts(node, function))
        return [node.func, *node.args, *node.keywords]

    def on_Dict(self, node: ast.Dict) -> list[ast.AST]:
        return [part for pair in zip(node.keys, node.values) for part in pair if part]

    def on_Subscript(self, node: ast.Subscript) -> Nodes:
        return self.sorted_by_hint(hints.subscript_parts(node, self.scope, self.in_hint))

    def on_Constant(self, node: ast.Constant) -> None:
        if self.in_hint and isinstance(node.value, str):
            self.postpone(self.under("in_hint", True, hints.parsed(node.value, node.lineno)))

    def on_JoinedStr(self, node: ast.JoinedStr) -> Nodes:
        fields = [part for part in node.values if isinstance(part, ast.FormattedValue)]
        if not fields and not self.in_fstring:
            self.book.findings.append((node.lineno, "F541", "f-string without placeholders"))
        return self.under("in_fstring", True, fields)

    def on_TemplateStr(self, node: ast.AST) -> Nodes:
        return self.under("in_fstring", True, syntax.children(node))

    on_Nonlocal = on_Global
    on_ImportFrom = on_Import
    on_IfExp = on_BoolOp
    on_AsyncFor = on_For
    on_TryStar = on_Try
    on_MatchStar = on_MatchMapping = on_MatchAs
    on_AsyncFunctionDef = on_FunctionDef
    on_SetComp = on_DictComp = on_GeneratorExp = on_ListComp
    on_ParamSpec = on_TypeVarTuple = on_TypeVar


HANDLERS: dict[type, Callable[[Follower, Any], Iterable[ast.AST] | None]] = {
    kind: getattr(Follower, f"on_{kind.__name__}") for kind in syntax.FIELDS if hasattr(Follower, f"on_{kind.__name__}")
}
