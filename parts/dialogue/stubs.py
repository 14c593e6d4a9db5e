"""Puts back what a stub gave and a reply did not repeat: imports, constants, helpers, methods, or a header.

A placeholder is never put back. With `EQUAL = None` and `UNEQUAL = None`, any answer would pass the tests.
"""

from __future__ import annotations

import ast
import copy
import textwrap
from collections.abc import Sequence

from parts.analysis import statements, syntax
from parts.analysis.statements import Statement


def parsed(stub: str) -> list[Statement]:
    """The statements of a stub, which may end in a bare `def f(x):`."""
    return statements.parsed(stub) or statements.parsed(f"{stub.rstrip()}\n    ...")


def support(given: Sequence[Statement], names: Sequence[str]) -> list[Statement]:
    """What the stub gives, as opposed to what it asks for."""
    def is_asked(each: Statement) -> bool:
        if isinstance(each.node, (ast.Assign, ast.AnnAssign)):
            is_blank = isinstance(each.node.value, ast.Constant) and each.node.value.value in (None, ...)
            return is_blank and any(name in names or (name.isupper() and name[0] != "_") for name in each.binds)
        return statements.is_stub(each.node) and not each.binds.isdisjoint(names)

    return [each for each in given if not is_asked(each)]


def header(function: syntax.Function) -> str:
    r"""The function without the `pass`, `...` or `raise` that stands in for its body.

    >>> header(ast.parse("def f(x): raise NotImplementedError").body[0])
    'def f(x):'
    """
    bare = copy.copy(function)
    bare.body = [node for node in function.body if statements.is_text(node) or not statements.is_hollow(node)]
    return ast.unparse(bare)


def with_members(code: Sequence[Statement], given: Sequence[Statement]) -> list[Statement]:
    """`code`, in which each class has the finished methods and the attributes that the stub gave it."""
    classes = {each.node.name: each.node for each in given if isinstance(each.node, ast.ClassDef)}
    return [_with_members(each, each.node, classes[each.node.name])
            if isinstance(each.node, ast.ClassDef) and each.node.name in classes else each for each in code]


def _with_members(statement: Statement, own: ast.ClassDef, given: ast.ClassDef) -> Statement:
    # With other bases or decorators it is another design, which may get those members from there.
    if statements.shape(*own.bases, *own.decorator_list) != statements.shape(*given.bases, *given.decorator_list):
        return statement
    attributes = (node for node in syntax.walk([own]) if isinstance(node, ast.Attribute))
    has = statements.binds(*own.body).union(node.attr for node in attributes if isinstance(node.ctx, ast.Store))
    lost = [node for node in given.body if statements.binds(node) - has and not statements.is_hollow(node)]
    if not lost:
        return statement
    first = own.body[0]
    lines = statement.text.split("\n")
    indent = lines[first.lineno - syntax.last_line(own) - 1][:first.col_offset]
    added = "".join("\n\n" + textwrap.indent(ast.unparse(node), indent) for node in lost)
    return next(iter(statements.parsed(statement.text + added)), statement) if indent.isspace() else statement


def in_class(methods: Sequence[Statement], given: Sequence[Statement]) -> list[Statement]:
    """A reply that holds only methods, inside the stub's one class that has them all. Nothing if it is not so."""
    own = [each for each in methods if isinstance(each.node, syntax.FUNCTIONS)
           and [arg.arg for arg in each.node.args.args[:1]] in (["self"], ["cls"])]
    homes = [each.node for each in given if isinstance(each.node, ast.ClassDef)
             and statements.bound(own) & statements.binds(*each.node.body) - {"__init__"}]
    if len(homes) != 1:
        return []
    shell = copy.copy(homes[0])
    shell.body = []
    inside = [each for each in methods if each in own or each.binds & statements.binds(*homes[0].body)]
    whole = statements.parsed(f"{ast.unparse(shell)}\n{textwrap.indent(statements.join(inside), '    ')}")
    return whole and [*(each for each in methods if each not in inside), statements.spaced(whole[0], 2)]
