"""How each node of a tree is written: its operators and its operands, for the textbook Halstead count.

Names and literals are operands. Keywords and signs are operators. What only separates or groups (commas, the colon
before a block, parentheses around an expression) is layout, and leaves no node. The tree is read rather than the
tokens because Python 3.12 changed how an f-string is cut into tokens. docs/metrics.md has the rules in words.
"""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from parts.analysis import syntax

Rule = Callable[[Any], Sequence[str]]

# The keys are names, as older Pythons lack some of these nodes.

# The operator that a node is always written with.
SIGN = {
    "FunctionDef": "def", "AsyncFunctionDef": "async def", "ClassDef": "class", "Lambda": "lambda", "Return": "return",
    "Yield": "yield", "YieldFrom": "yield from", "Await": "await", "Global": "global", "Nonlocal": "nonlocal",
    "For": "for", "AsyncFor": "async for", "While": "while", "Break": "break", "Continue": "continue", "Pass": "pass",
    "Try": "try", "TryStar": "try", "Raise": "raise", "Assert": "assert", "With": "with", "AsyncWith": "async with",
    "Import": "import", "ImportFrom": "import", "Delete": "del", "NamedExpr": ":=", "TypeAlias": "type",
    "Call": "call", "Attribute": ".", "Subscript": "index", "Slice": "slice", "Starred": "*",
    "List": "list", "ListComp": "list", "Set": "set", "SetComp": "set", "Dict": "dict", "DictComp": "dict",
    "Tuple": "tuple", "GeneratorExp": "generator", "JoinedStr": "f-string", "TemplateStr": "t-string",
    "FormattedValue": "field", "Interpolation": "field", "Match": "match", "match_case": "case",
    "MatchSequence": "list", "MatchMapping": "dict", "MatchClass": "call", "MatchStar": "*",
    "TypeVarTuple": "*", "ParamSpec": "**",
}


def _present(*signs: tuple[str, object]) -> list[str]:
    return [sign for sign, part in signs if part]


def _sign(operator: ast.AST) -> str:
    return type(operator).__name__  # Add, NotIn, USub...


def _if(node: ast.If) -> list[str]:
    """Each `if` names the one that follows it, since an `elif` cannot tell by itself that it is one."""
    return _present(("elif" if syntax.has_elif(node) else "else", node.orelse))


def _try(node: ast.Try) -> list[str]:
    handlers = ["except" if type(node) is ast.Try else "except*"] * len(node.handlers)
    return handlers + _present(("else", node.orelse), ("finally", node.finalbody))


def _definition(node: syntax.Definition) -> list[str]:
    return ["@"] * len(node.decorator_list) + _present(("->", getattr(node, "returns", None)))


def _parameters(node: ast.arguments) -> list[str]:
    defaults = ["="] * sum(default is not None for default in node.defaults + node.kw_defaults)
    return defaults + _present(("/", node.posonlyargs), ("*", node.vararg or node.kwonlyargs), ("**", node.kwarg))


def _import(node: ast.Import | ast.ImportFrom) -> list[str]:
    signs = ["from"] + ["."] * (node.level + (node.module or "").count(".")) if isinstance(node, ast.ImportFrom) else []
    for alias in node.names:
        signs += ["."] * alias.name.count(".") + _present(("*", alias.name == "*"), ("as", alias.asname))
    return signs


# The operators that depend on what a node holds.
MORE_SIGNS: dict[str, Rule] = {
    "BinOp": lambda node: [_sign(node.op)],
    "UnaryOp": lambda node: [_sign(node.op)],
    "BoolOp": lambda node: [_sign(node.op)] * (len(node.values) - 1),
    "Compare": lambda node: [_sign(operator) for operator in node.ops],
    "Assign": lambda node: ["="] * len(node.targets),
    "AugAssign": lambda node: [_sign(node.op) + "="],
    "AnnAssign": lambda node: [":", *_present(("=", node.value))],
    "TypeAlias": lambda node: ["="],
    "If": _if,
    "IfExp": lambda node: ["if", "else"],
    **dict.fromkeys(("For", "AsyncFor", "While"), lambda node: _present(("else", node.orelse))),
    "comprehension": lambda node: ["async for" if node.is_async else "for"] + ["if"] * len(node.ifs),
    **dict.fromkeys(("Try", "TryStar"), _try),
    "ExceptHandler": lambda node: _present(("as", node.name)),
    "Raise": lambda node: _present(("from", node.cause)),
    "withitem": lambda node: _present(("as", node.optional_vars)),
    **dict.fromkeys(("Import", "ImportFrom"), _import),
    **dict.fromkeys(("FunctionDef", "AsyncFunctionDef", "ClassDef"), _definition),
    "arguments": _parameters,
    "arg": lambda node: [":"] if node.annotation else [],
    "keyword": lambda node: ["=" if node.arg else "**"],
    "Dict": lambda node: ["**"] * node.keys.count(None),
    "TypeVar": lambda node: _present((":", node.bound)),
    "match_case": lambda node: _present(("if", node.guard)),
    "MatchAs": lambda node: _present(("as", node.pattern)),
    "MatchOr": lambda node: ["BitOr"] * (len(node.patterns) - 1),
    "MatchClass": lambda node: ["="] * len(node.kwd_attrs),
    "MatchMapping": lambda node: _present(("**", node.rest)),
}


def _names(*paths: str | None) -> list[str]:
    return [name for path in paths if path and path != "*" for name in path.split(".")]


def _imported(node: ast.Import | ast.ImportFrom) -> list[str]:
    return _names(getattr(node, "module", None), *(path for alias in node.names for path in (alias.name, alias.asname)))


# The names that a node holds as plain strings, not as Name nodes.
NAMES: dict[str, Rule] = {
    **dict.fromkeys(("FunctionDef", "AsyncFunctionDef", "ClassDef", "TypeVar", "TypeVarTuple", "ParamSpec"),
                    lambda node: [node.name]),
    **dict.fromkeys(("Global", "Nonlocal"), lambda node: node.names),
    **dict.fromkeys(("MatchAs", "MatchStar"), lambda node: [node.name or "_"]),
    "Attribute": lambda node: [node.attr],
    "arg": lambda node: [node.arg],
    "keyword": lambda node: [node.arg] if node.arg else [],
    "ExceptHandler": lambda node: _names(node.name),
    **dict.fromkeys(("Import", "ImportFrom"), _imported),
    "MatchClass": lambda node: node.kwd_attrs,
    "MatchMapping": lambda node: _names(node.rest),
}
RULES = {kind: (SIGN.get(kind.__name__), MORE_SIGNS.get(kind.__name__), NAMES.get(kind.__name__))
         for kind in syntax.FIELDS}
LITERALS = {kind for kind in syntax.FIELDS if kind.__name__ in ("Constant", "MatchSingleton")}
TEMPLATES = {kind for kind in syntax.FIELDS if kind.__name__ in ("JoinedStr", "TemplateStr")}


def spell(nodes: Iterable[Any]) -> tuple[list[str], list[object]]:
    """The operators and the operands of `nodes`, in which a node comes before those inside it.

    >>> spell(syntax.walk([ast.parse("y = f(x) + 1")]))
    (['=', 'Add', 'call'], ['y', (<class 'int'>, 1), 'f', 'x'])
    """
    operators: list[str] = []
    operands: list[object] = []
    done: set[ast.AST] = set()  # nodes that the node around them has spoken for
    for node in nodes:
        kind = type(node)
        if kind is ast.Name:
            operands.append(node.id)
        elif kind in LITERALS:
            if node not in done:
                operands.append((type(node.value), node.value))  # With its type, 1 is neither True nor 1.0.
        else:
            sign, more_signs, names = RULES[kind]
            if sign:
                operators.append(sign)
            if more_signs:
                operators += more_signs(node)
            if names:
                operands += names(node)
            if kind is ast.If:
                operators += [] if node in done else ["if"]
                done.update(node.orelse if syntax.has_elif(node) else ())
            elif kind is ast.Expr and type(node.value) is ast.Constant and type(node.value.value) is str:
                done.add(node.value)  # A docstring is a comment.
            elif kind in TEMPLATES:  # Pythons cut its text in different places, so all of it is one operand.
                pieces: list[Any] = [piece for piece in node.values if type(piece) is ast.Constant]
                done.update(pieces)
                if text := "".join(piece.value for piece in pieces):
                    operands.append((str, text))
    return operators, operands
