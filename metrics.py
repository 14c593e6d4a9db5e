"""Measures Python code from its syntax tree. The code is never run.

Three questions, one function each:

    lloc        How much is there?  Count the statements, however they are laid out.
    complexity  How many ways lead through it?  One, plus one for each decision (McCabe, 1976).
    textbook    How much must a reader keep in mind?  Count operators and operands (Halstead, 1977).

Each takes a node of the tree, so try them on a function of your own:

>>> sign = ast.parse('''
... def sign(x):
...     if x < 0:
...         return -1
...     else:
...         return 1
... ''').body[0]
>>> lloc(sign), complexity(sign), textbook(sign)["length"]
(5, 2, 13)

`measure` gathers them, with line counts and lint findings, for a file and for each function in it.
Complexity follows the tool radon, and `halstead` gives radon's narrower count. docs/metrics.md has every rule.
"""

from __future__ import annotations

import ast
import math
from collections.abc import Callable, Sequence
from itertools import chain
from typing import Any

from parts.analysis import lines, lint, shape, spelling, syntax
from parts.analysis.entry import Entry, Figures, FileComplexity, Finding, FunctionEntry, Halstead, LineCounts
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


def file_complexity(tree: ast.Module, scores: dict[Block, int]) -> FileComplexity:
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


def textbook(block: Block) -> Halstead:
    """Halstead's figures as he defined them: each keyword and sign is an operator, each name and literal an operand.

    >>> figures = textbook(ast.parse("y = f(x) * x"))  # operators: = call *   operands: y, f, x, x
    >>> figures["vocabulary"], figures["length"], round(figures["volume"], 1)
    (6, 7, 18.1)
    """
    return halstead_figures(*spelling.spell(syntax.walk([block])))


def halstead_figures(operators: Sequence[object], operands: Sequence[object]) -> Halstead:
    """All else follows from four counts: distinct operators and operands (h1, h2), and their totals (N1, N2)."""
    h1, h2 = len(set(operators)), len(set(operands))
    n1, n2 = len(operators), len(operands)
    vocabulary, length = h1 + h2, n1 + n2
    volume = bits(length, vocabulary)
    difficulty = (h1 * n2) / (2 * h2) if h2 else 0  # grows with more operators, and with reuse of operands
    effort = difficulty * volume
    return {
        "h1": h1,
        "h2": h2,
        "N1": n1,
        "N2": n2,
        "vocabulary": vocabulary,
        "length": length,
        "calculated_length": bits(h1, h1) + bits(h2, h2),
        "volume": volume,
        "difficulty": difficulty,
        "effort": effort,
        "time": effort / 18,  # seconds, at 18 mental steps a second
        "bugs": volume / 3000,
    }


def bits(length: int, vocabulary: int) -> float:
    """What it takes to write down `length` words, each one out of `vocabulary`.

    >>> bits(10, vocabulary=4)
    20.0
    """
    return length * math.log(vocabulary, 2) if length else 0


# Halstead as radon counts it, and the index that radon builds on that

# The operators and the operands of each kind of node that has any. Calls, indexing and `=` have none.
OPERATIONS: dict[type, Callable[[Any], tuple[list[ast.AST], list[ast.AST]]]] = {
    ast.BinOp: lambda node: ([node.op], [node.left, node.right]),
    ast.UnaryOp: lambda node: ([node.op], [node.operand]),
    ast.BoolOp: lambda node: ([node.op], node.values),
    ast.AugAssign: lambda node: ([node.op], [node.target, node.value]),
    ast.Compare: lambda node: (node.ops, [node.left, *node.comparators]),
}


def halstead(block: Block) -> Halstead:
    """radon's figures, for comparing with that tool. It counts only arithmetic and logic, so much code scores 0.

    >>> figures = halstead(ast.parse("y = f(x) * x"))  # operators: *   operands: f(x), x
    >>> figures["vocabulary"], figures["length"], round(figures["volume"], 1)
    (3, 3, 4.8)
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
    return halstead_figures(operators, operands)


def identity(operand: ast.AST) -> object:
    """What makes two operands the same for radon: a name or a value. Anything larger is new each time."""
    if isinstance(operand, ast.Name):
        return operand.id
    if isinstance(operand, ast.Attribute):
        return operand.attr
    if isinstance(operand, ast.Constant):
        return operand.value
    return operand


def maintainability(volume: float, paths: float, size: int, counts: LineCounts) -> float | None:
    """The three metrics and the share of comments, blended into 0 to 100. None if there is no volume to go by."""
    if not volume:
        return None
    commented = 100 * (counts["comments"] + counts["multi"]) / counts["sloc"]
    bonus = 50 * math.sin(math.sqrt(2.46 * math.radians(commented)))
    index = 171 - 5.2 * math.log(volume) - 0.23 * paths - 16.2 * math.log(size) + bonus
    return min(max(0.0, index * 100 / 171), 100.0)


# A whole file


def measure(source: str) -> Entry:
    """Every figure for one file, with its functions and its lint findings. Raises SyntaxError or MemoryError."""
    source = syntax.normalized(source)
    tree = syntax.parse(source)
    physical = lines.read(source)
    checked = lint.check(tree, physical)
    named = sorted(syntax.definitions(tree), key=lambda pair: pair[1].lineno)
    scores: dict[Block, int] = {tree: complexity(tree), **{node: complexity(node) for _, node in named}}

    def figures(block: Block, paths: float, first: int, last: int) -> Figures:
        counts, size, radons = physical.counts(first, last), lloc(block), halstead(block)
        levels = syntax.levels(block)  # One walk gives both the depth and the nodes that `textbook` counts.
        return {
            "lloc": size,
            **counts,
            "textbook": halstead_figures(*spelling.spell(chain(*levels))),
            "halstead": radons,
            "maintainability": maintainability(radons["volume"], paths, size, counts),
            "nesting": shape.nesting(block),
            "ast_depth": len(levels),
            "empty": shape.is_empty(block),
            "redundant_imports": sum(checked.repeated_imports.get(line, 0) for line in range(first, last + 1)),
        }

    functions: list[FunctionEntry] = [
        {"name": name, "line": node.lineno, "complexity": scores[node],
         **figures(node, scores[node], syntax.first_line(node), syntax.last_line(node))}
        for name, node in named
        if isinstance(node, FUNCTIONS)
    ]
    summary = file_complexity(tree, scores)
    sizes = [function["lloc"] for function in functions]
    return {
        **figures(tree, summary["total"], 1, len(physical.text)),
        "complexity": summary,
        "function_size": {"average": mean(sizes), "max": max(sizes, default=0)},
        "functions": functions,
        "findings": checked.findings,
    }


def defects(source: str) -> list[Finding]:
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
