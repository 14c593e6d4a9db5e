"""Measures Python code from its syntax tree. The code is never run.

Three questions, one function each:

    lloc        How much is there?  Count the statements, however they are laid out.
    complexity  How many ways lead through it?  One, plus one for each decision (McCabe, 1976).
    halstead    How much must a reader keep in mind?  Count operators and operands (Halstead, 1977).

Each takes a node of the tree, so try them on a function of your own:

>>> sign = ast.parse('''
... def sign(x):
...     if x < 0:
...         return -1
...     else:
...         return 1
... ''').body[0]
>>> lloc(sign), complexity(sign), halstead(sign)["length"]
(5, 2, 5)

`measure` gathers them, with line counts and lint findings, for a file and for each function in it.
Complexity and Halstead follow the tool radon; docs/metrics.md lists the few differences.
"""

from __future__ import annotations

import ast
import math
from collections.abc import Callable, Sequence
from typing import Any

from parts.analysis import lines, lint, shape, spelling, syntax
from parts.analysis.syntax import DEFINITIONS, FUNCTIONS, Block

# Logical lines


def lloc(block: Block) -> int:
    """Logical lines of code: one for each statement, decorator and clause such as `else`.

    >>> lloc(ast.parse("if ready: a = 1; b = 2"))
    3
    """
    total = 0
    for node in syntax.statements([block]):
        if not isinstance(node, ast.Module):
            total += 1  # a statement, an `except` or a `case`
        if isinstance(node, DEFINITIONS):
            total += len(node.decorator_list)
        if getattr(node, "orelse", None) and not syntax.has_elif(node):
            total += 1
        if getattr(node, "finalbody", None):
            total += 1
    return total


# Cyclomatic complexity

# How many decisions each kind of node makes. The keys are names, as older Pythons lack Match and TryStar.
DECISIONS: dict[str, Callable[[Any], int]] = {
    "If": lambda node: 1,
    "IfExp": lambda node: 1,
    "Assert": lambda node: 1,
    "BoolOp": lambda node: len(node.values) - 1,
    "For": lambda node: 1 + bool(node.orelse),
    "AsyncFor": lambda node: 1 + bool(node.orelse),
    "While": lambda node: 1 + bool(node.orelse),
    "comprehension": lambda node: 1 + len(node.ifs),
    "Try": lambda node: len(node.handlers) + bool(node.orelse),
    "TryStar": lambda node: len(node.handlers) + bool(node.orelse),
    "Match": lambda node: len(node.cases) - any(map(is_default, node.cases)),
}


def complexity(block: Block) -> int:
    """One, plus the decisions in the block's own body. A function or class inside it is counted apart.

    >>> complexity(ast.parse("big = [x for x in xs if x > 9 or x < -9]"))  # for, if, or
    4
    """
    total = 1
    for node in syntax.walk(block.body, closed=(*DEFINITIONS, ast.Assert)):
        kind = type(node).__name__
        if kind in DECISIONS:
            total += DECISIONS[kind](node)
    return total


def is_default(case: Any) -> bool:
    """A `case _:` decides nothing, like an `else`."""
    return type(case.pattern).__name__ == "MatchAs" and case.pattern.pattern is None and case.guard is None


def file_complexity(tree: ast.Module, scores: dict[Block, int]) -> dict[str, float]:
    """Sum up a file, given the complexity of each block in it.

    `max` is the worst block anywhere. `average` and `total` are radon's: they see functions, classes and
    methods, but nothing defined deeper, and a class scores about the mean of its methods.
    """
    averaged = []
    total = scores[tree]
    for node in syntax.defined_in(tree):
        inside = syntax.defined_in(node) if isinstance(node, ast.ClassDef) else []
        methods = [scores[method] for method in inside if isinstance(method, FUNCTIONS)]
        whole = scores[node] + sum(methods)
        averaged += [whole // len(methods) + (len(methods) > 1) if methods else whole, *methods]
        total += whole - 1
    return {"average": mean(averaged), "max": max(scores.values()), "total": total}


# Halstead


def textbook(block: Block) -> dict[str, float]:
    """Halstead's figures as he defined them: each keyword and sign is an operator, each name and literal an operand.

    >>> figures = textbook(ast.parse("y = f(x) * x"))  # operators: = call *   operands: y, f, x, x
    >>> figures["vocabulary"], figures["length"], round(figures["volume"], 1)
    (6, 7, 18.1)
    """
    operators, operands = spelling.spell(syntax.walk([block]))
    return halstead_figures(len(set(operators)), len(set(operands)), len(operators), len(operands))


# The operators and the operands of each kind of node that has any. Calls, indexing and `=` have none.
OPERATIONS: dict[type, Callable[[Any], tuple[list[ast.AST], list[ast.AST]]]] = {
    ast.BinOp: lambda node: ([node.op], [node.left, node.right]),
    ast.UnaryOp: lambda node: ([node.op], [node.operand]),
    ast.BoolOp: lambda node: ([node.op], node.values),
    ast.AugAssign: lambda node: ([node.op], [node.target, node.value]),
    ast.Compare: lambda node: (node.ops, [node.left, *node.comparators]),
}


def halstead(block: Block) -> dict[str, float]:
    """Halstead's figures for the block and for all that is defined in it.

    >>> figures = halstead(ast.parse("y = x * x + 1"))  # operators: * +   operands: x, x, x * x, 1
    >>> figures["vocabulary"], figures["length"], round(figures["volume"], 1)
    (5, 6, 13.9)
    """
    operators: list[type] = []
    operands: list[tuple[str, object]] = []
    pending = [block]
    for scope in pending:
        owner = getattr(scope, "name", "")  # The `x` of one function is not the `x` of another.
        for node in syntax.walk(scope.body, closed=FUNCTIONS):
            if type(node) in OPERATIONS:
                signs, values = OPERATIONS[type(node)](node)
                operators += [type(sign) for sign in signs]
                operands += [(owner, identity(value)) for value in values]
            elif isinstance(node, FUNCTIONS):
                pending.append(node)
    return halstead_figures(len(set(operators)), len(set(operands)), len(operators), len(operands))


def identity(operand: ast.AST) -> object:
    """What makes two operands the same: a name or a value. Anything larger is new each time."""
    if isinstance(operand, ast.Name):
        return operand.id
    if isinstance(operand, ast.Attribute):
        return operand.attr
    if isinstance(operand, ast.Constant):
        return operand.value
    return operand


def halstead_figures(h1: int, h2: int, n1: int, n2: int) -> dict[str, float]:
    """All else follows from four counts: distinct operators and operands (h1, h2), and their totals (N1, N2)."""
    vocabulary, length = h1 + h2, n1 + n2
    volume = length * math.log(vocabulary, 2) if length else 0  # the bits that it takes to write the code down
    difficulty = (h1 * n2) / (2 * h2) if h2 else 0  # grows with more operators, and with reuse of operands
    effort = difficulty * volume
    return {
        "h1": h1,
        "h2": h2,
        "N1": n1,
        "N2": n2,
        "vocabulary": vocabulary,
        "length": length,
        "calculated_length": sum(h * math.log(h, 2) for h in (h1, h2) if h),
        "volume": volume,
        "difficulty": difficulty,
        "effort": effort,
        "time": effort / 18,  # seconds, at 18 mental steps a second
        "bugs": volume / 3000,
    }


def maintainability(volume: float, paths: float, size: int, counts: dict[str, int]) -> float | None:
    """The three metrics and the share of comments, blended into 0 to 100. None if there is no volume to go by."""
    if not volume:
        return None
    commented = 100 * (counts["comments"] + counts["multi"]) / counts["sloc"]
    bonus = 50 * math.sin(math.sqrt(2.46 * math.radians(commented)))
    index = 171 - 5.2 * math.log(volume) - 0.23 * paths - 16.2 * math.log(size) + bonus
    return min(max(0.0, index * 100 / 171), 100.0)


# A whole file


def measure(source: str) -> dict[str, Any]:
    """Every figure for one file, with its functions and its lint findings. Raises SyntaxError."""
    source = syntax.normalized(source)
    tree = syntax.parse(source)
    physical = lines.read(source)
    checked = lint.check(tree, physical)
    named = sorted(syntax.definitions(tree), key=lambda pair: pair[1].lineno)
    scores: dict[Block, int] = {tree: complexity(tree), **{node: complexity(node) for _, node in named}}

    def figures(block: Block, paths: float, first: int, last: int) -> dict[str, Any]:
        counts, size, effort = physical.counts(first, last), lloc(block), halstead(block)
        return {
            "lloc": size,
            **counts,
            "textbook": textbook(block),
            "halstead": effort,
            "maintainability": maintainability(effort["volume"], paths, size, counts),
            "nesting": shape.nesting(block),
            "ast_depth": shape.ast_depth(block),
            "empty": shape.is_empty(block),
            "redundant_imports": sum(checked.repeated_imports.get(line, 0) for line in range(first, last + 1)),
        }

    functions: list[dict[str, Any]] = [
        {"name": name, "line": node.lineno, "complexity": scores[node]}
        | figures(node, scores[node], syntax.first_line(node), syntax.last_line(node))
        for name, node in named
        if isinstance(node, FUNCTIONS)
    ]
    summary = file_complexity(tree, scores)
    sizes = [function["lloc"] for function in functions]
    return figures(tree, summary["total"], 1, len(physical.text)) | {
        "complexity": summary,
        "function_size": {"average": mean(sizes), "max": max(sizes, default=0)},
        "functions": functions,
        "findings": checked.findings,
    }


def defects(source: str) -> list[dict[str, Any]]:
    """The findings that point to a mistake, such as an undefined name. Empty if `source` does not parse.

    >>> defects("print(totl) ")
    [{'code': 'F821', 'line': 1, 'message': "undefined name 'totl'"}]
    """
    source = syntax.normalized(source)
    try:
        findings = lint.check(syntax.parse(source), lines.read(source)).findings
    except SyntaxError:
        return []
    return [finding for finding in findings if finding["code"] in lint.DEFECTS]


def mean(values: Sequence[float]) -> float:
    return sum(values) / len(values) if values else 0
