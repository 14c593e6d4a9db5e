"""Tells which strings are names. `cast("Path", x)` and `__all__ = ["Path"]` use Path; `Literal["Path"]` does not."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from parts.analysis import syntax
from parts.analysis.lint.scopes import Scope

TYPING = ("typing", "typing_extensions")
TYPE_KEYWORDS = ("bound", "default", "tp", "typ")  # of TypeVar, NewType and cast


def typing_name(node: ast.AST, scope: Scope) -> str:
    """The member of `typing` that `node` stands for, however it was imported; otherwise ""."""
    member = ""
    if isinstance(node, ast.Attribute):
        member, node = "." + node.attr, node.value
    binding = scope.find(node.id) if isinstance(node, ast.Name) else None
    if not (binding and binding.origin):
        return ""
    module, _, name = (binding.origin + member).rpartition(".")
    return name if module in TYPING else ""


def call_parts(node: ast.Call, function: str) -> Iterator[tuple[ast.AST, bool]]:
    """The pieces of a call to `function` of `typing`, each with whether it is a type."""
    yield node.func, False
    for index, argument in enumerate(node.args):
        if function == "TypedDict" and isinstance(argument, ast.Dict):
            yield from ((key, False) for key in argument.keys if key)
            yield from ((value, True) for value in argument.values)
        elif function == "NamedTuple" and isinstance(argument, (ast.List, ast.Tuple)):
            for field in argument.elts:
                pair = field.elts if isinstance(field, (ast.List, ast.Tuple)) else [field]
                yield from ((part, position > 0) for position, part in enumerate(pair))
        else:
            yield argument, function == "cast" if index == 0 else function in ("TypeVar", "NewType", "assert_type")
    for keyword in node.keywords:
        yield keyword.value, function in ("TypedDict", "NamedTuple") or keyword.arg in TYPE_KEYWORDS


def subscript_parts(node: ast.Subscript, scope: Scope, in_hint: bool) -> Iterator[tuple[ast.AST, bool]]:
    """The pieces of `a[b]`, each with whether it is a type."""
    yield node.value, in_hint
    member = typing_name(node.value, scope)
    name = member or getattr(node.value, "id", None) or getattr(node.value, "attr", None)
    if name == "Annotated" and isinstance(node.slice, ast.Tuple):
        yield from ((part, index == 0) for index, part in enumerate(node.slice.elts))
    else:
        yield node.slice, name != "Literal" and (in_hint or bool(member))


def listed_strings(value: ast.expr) -> Iterator[str]:
    """The strings that are spelt out in a list, a tuple, or a sum of those."""
    parts: list[ast.AST] = [value]
    for part in parts:
        if isinstance(part, (ast.BinOp, ast.List, ast.Tuple)):
            parts += syntax.children(part)
        elif isinstance(part, ast.Constant) and isinstance(part.value, str):
            yield part.value


def parsed(text: str, line: int) -> list[ast.AST]:
    """The expression in a quoted type, placed on `line`. Nothing if the string is not an expression."""
    try:
        body = syntax.parse(text).body
    except SyntaxError:
        return []
    if len(body) != 1 or not isinstance(body[0], ast.Expr):
        return []
    for node in syntax.walk(body):
        node.lineno = line  # type: ignore[attr-defined]
    return [body[0].value]
