"""Compiles a check so that its assertions report what they saw.

    assert f(2) == 4    becomes    assert __got__(__at__("f(2)", ""), f(2)) == __want__(4)

The three functions note their argument and hand it back, so the check means what it meant before.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator
from functools import lru_cache
from types import CodeType
from typing import Any

FILENAME = "<check>"
RELATIONS = {ast.Eq: "", ast.Is: "", ast.NotEq: "anything but ", ast.IsNot: "anything but ", ast.In: "one of ",
             ast.NotIn: "none of ", ast.Lt: "less than ", ast.LtE: "at most ", ast.Gt: "more than ",
             ast.GtE: "at least "}
TURNED_ROUND = {ast.Eq: "", ast.Is: "", ast.NotEq: "anything but ", ast.In: "something that holds ",
                ast.NotIn: "something without "}
DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


@lru_cache(maxsize=4096)
def compiled(source: str, names: tuple[str, ...], is_setup: bool = False) -> tuple[CodeType, bool]:
    """The code of a check, less any definition of the candidate's `names`, and whether it is a bare expression."""
    tree = ast.parse(source, FILENAME)
    lines = source.encode().splitlines()
    tree.body = [node for node in tree.body if not (isinstance(node, DEFINITIONS) and node.name in names)]
    last = tree.body[-1] if tree.body and not is_setup else None
    if isinstance(last, ast.Expr) and _is_raises(last.value):  # Without `assert` it would pass whatever happened.
        last = tree.body[-1] = ast.copy_location(ast.Assert(last.value, None), last)
    bare = isinstance(last, ast.Expr) and len(tree.body) == 1
    if bare and isinstance(last, ast.Expr):
        last.value = _got(last.value, "", lines)
    for node in _asserts(tree.body):
        node.test = _observed(node.test, lines)
    return compile(tree, FILENAME, "exec", dont_inherit=True), bare


def _asserts(body: list[Any]) -> Iterator[ast.Assert]:
    for node in body:
        if isinstance(node, ast.Assert):
            yield node
        else:
            for field in ("body", "orelse", "finalbody", "handlers", "cases"):
                yield from _asserts(getattr(node, field, []))


def _observed(test: ast.expr, lines: list[bytes]) -> ast.expr:
    if isinstance(test, ast.BoolOp) and isinstance(test.op, ast.And):
        test.values = [_observed(value, lines) for value in test.values]
    elif isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
        test.operand = _got(test.operand, "a false value", lines)
    elif isinstance(test, ast.Compare) and len(test.ops) == 1:
        left, right, relation = test.left, test.comparators[0], type(test.ops[0])
        if relation in TURNED_ROUND and not _has_call(left) and _has_call(right):
            test.left, test.comparators = _call("__want__", left), [_got(right, TURNED_ROUND[relation], lines)]
        else:
            test.left, test.comparators = _got(left, RELATIONS[relation], lines), [_call("__want__", right)]
    elif not isinstance(test, ast.Constant):
        return _got(test, "a true value", lines)
    return test


def _has_call(node: ast.expr) -> bool:
    return any(isinstance(part, ast.Call) for part in ast.walk(node))


def _is_raises(node: ast.expr) -> bool:
    return isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id == "raises"


def _got(node: ast.expr, relation: str, lines: list[bytes]) -> ast.expr:
    own = lines[node.lineno - 1:node.end_lineno]
    own[-1] = own[-1][:node.end_col_offset]
    own[0] = own[0][node.col_offset:]
    text = b" ".join(map(bytes.strip, own)).decode()
    place = _place(node)
    return _call("__got__", _call("__at__", ast.Constant(text, **place), ast.Constant(relation, **place)), node)


def _call(name: str, *args: ast.expr) -> ast.expr:
    place = _place(args[-1])
    return ast.Call(ast.Name(name, ast.Load(), **place), list(args), [], **place)


def _place(node: ast.expr) -> dict[str, Any]:
    return {"lineno": node.lineno, "col_offset": node.col_offset,
            "end_lineno": node.end_lineno, "end_col_offset": node.end_col_offset}
