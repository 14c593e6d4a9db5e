"""Parses Python and walks its tree, without running it and without recursion.

`a + b + c` is a tree that leans left, and each `elif` sits inside the one before, so ordinary code can be
thousands of levels deep. A recursive visitor would overflow; every walk here keeps its own list instead.
"""

from __future__ import annotations

import ast
import warnings
from collections.abc import Iterable, Iterator
from typing import Union

Function = Union[ast.FunctionDef, ast.AsyncFunctionDef]
Definition = Union[Function, ast.ClassDef]
Block = Union[Definition, ast.Module]

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
DEFINITIONS = (*FUNCTIONS, ast.ClassDef)
CLAUSES = ("body", "handlers", "cases", "orelse", "finalbody")  # the fields that hold statements
MARKERS = ("ctx", "op", "ops", "id", "attr", "arg", "names", "kwd_attrs", "type_comment")  # fields with no code in them
FIELDS: dict[type, tuple[str, ...]] = {
    kind: () if kind is ast.Constant else tuple(field for field in kind._fields if field not in MARKERS)
    for kind in vars(ast).values()
    if isinstance(kind, type) and issubclass(kind, ast.AST)
}
CLAUSE_FIELDS = {kind: [field for field in CLAUSES if field in fields] for kind, fields in FIELDS.items()}
FILENAME = "<measured>"
PARSER_BYTES = 1000  # the most memory that Python's parser takes for a character; ordinary code takes a tenth
TOO_DEEP = "nested too deeply for Python's own parser"


def normalized(source: str) -> str:
    """`source` as Python reads it: no byte-order mark, and plain newlines."""
    return source.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def parse(source: str) -> ast.Module:
    """The tree of `source`. Whatever in it stops the parser is a SyntaxError; a lack of memory is a MemoryError."""
    warnings.filterwarnings("ignore", module=FILENAME)  # Unlike catch_warnings, this is safe among threads.
    if "\0" in source:
        raise SyntaxError("a null byte in the source", (FILENAME, source.count("\n", 0, source.index("\0")) + 1, 1, ""))
    try:
        return ast.parse(source, FILENAME)
    except RecursionError:
        raise SyntaxError(TOO_DEEP) from None
    except (MemoryError, SystemError):
        # The parser also calls a full stack a MemoryError. If memory is what ran out, asking for it fails again.
        bytes(PARSER_BYTES * len(source))
        raise SyntaxError(TOO_DEEP) from None
    except ValueError as error:
        raise SyntaxError(str(error)) from None


def children(node: ast.AST) -> list[ast.AST]:
    """The nodes directly inside `node`, without markers such as Load and Add."""
    return _below((node,))


def _below(nodes: Iterable[ast.AST], closed: tuple[type, ...] = ()) -> list[ast.AST]:
    """The children of a whole level at once, since a call for each node would slow every walk."""
    found: list[ast.AST] = []
    for node in nodes:
        fields = FIELDS[type(node)]
        if fields and type(node) not in closed:
            for field in fields:
                value = getattr(node, field)
                if type(value) in FIELDS:
                    found.append(value)
                elif value and type(value) is list:
                    found += filter(None, value)
    return found


def walk(roots: Iterable[ast.AST], closed: tuple[type, ...] = ()) -> list[ast.AST]:
    """`roots` and all that is inside them. A node of a `closed` type is listed but not entered."""
    found = level = list(roots)
    while level := _below(level, closed):
        found += level
    return found


def levels(root: ast.AST) -> list[list[ast.AST]]:
    """Like `walk`, with a list for each depth.

    >>> [len(level) for level in levels(ast.parse("x = a + 1"))]  # Module; Assign; x and BinOp; a and 1
    [1, 1, 2, 2]
    """
    found = [[root]]
    while below := _below(found[-1]):
        found.append(below)
    return found


def clauses(node: ast.AST) -> list[ast.AST]:
    """The statements, `except` handlers and `case`s directly inside `node`."""
    found: list[ast.AST] = []
    for field in CLAUSE_FIELDS[type(node)]:
        found += getattr(node, field)
    return found


def statements(roots: Iterable[ast.AST], closed: tuple[type, ...] = ()) -> list[ast.AST]:
    """Like `walk`, but it stays out of expressions."""
    found = list(roots)
    for node in found:
        if CLAUSE_FIELDS[type(node)] and type(node) not in closed:
            found += clauses(node)
    return found


def defined_in(block: Block) -> list[Definition]:
    """The functions and classes that belong to `block` itself, under an `if` or a `try` too."""
    return [node for node in statements(block.body, DEFINITIONS) if isinstance(node, DEFINITIONS)]


def definitions(block: Block, prefix: str = "") -> Iterator[tuple[str, Definition]]:
    """Every function and class with its dotted name. Python allows 100 indents, which bounds this recursion."""
    for node in defined_in(block):
        yield prefix + node.name, node
        yield from definitions(node, f"{prefix}{node.name}.")


def first_line(node: ast.stmt) -> int:
    """Where a statement starts, its decorators included."""
    return node.decorator_list[0].lineno if isinstance(node, DEFINITIONS) and node.decorator_list else node.lineno


def last_line(node: ast.stmt) -> int:
    return node.end_lineno or node.lineno


def has_elif(node: ast.AST) -> bool:
    """The tree shows `elif` as an `if` inside an `else`. Only its column tells the two apart."""
    return isinstance(node, ast.If) and bool(node.orelse) and node.orelse[0].col_offset == node.col_offset
