"""The shape of a function or a file: how deep it nests, and whether it does anything at all."""

from __future__ import annotations

import ast

from parts.analysis import statements, syntax


def nesting(block: syntax.Block) -> int:
    """The most `if`s, loops, `try`s, `with`s and `match`es around any one statement. An `elif` adds none.

    >>> nesting(ast.parse("for x in y:\\n  if x: a\\n  elif z: b"))
    2
    """
    deepest = 0
    pending: list[tuple[ast.AST, int]] = [(node, 0) for node in block.body]
    for node, level in pending:
        deepest = max(deepest, level)
        for child in syntax.clauses(node):
            is_elif = isinstance(node, ast.If) and syntax.has_elif(node) and child is node.orelse[0]
            same_level = is_elif or isinstance(node, syntax.DEFINITIONS) or not isinstance(node, ast.stmt)
            pending.append((child, level if same_level else level + 1))
    return deepest


def is_empty(block: syntax.Block) -> bool:
    """Whether `block` holds only definitions, imports, docstrings and placeholders such as `pass`.

    >>> is_empty(ast.parse("import os\\ndef f():\\n  'To do.'\\n  raise NotImplementedError"))
    True
    """
    return all(is_empty(node) if isinstance(node, syntax.DEFINITIONS) else _is_idle(node) for node in block.body)


def _is_idle(node: ast.stmt) -> bool:
    if isinstance(node, ast.Return):
        return node.value is None or (isinstance(node.value, ast.Constant) and node.value.value is None)
    return isinstance(node, (ast.Import, ast.ImportFrom)) or statements.is_hollow(node)
