"""Turns the doctest examples of a docstring into checks."""

from __future__ import annotations

import ast
import doctest
import re

from parts.errors import InputError

# What repr() gives for a value that has no literal: <Stack of 3>, Decimal('1.5'), nan.
REPR = re.compile(r"<|[\w.]+\(|-?inf$|nan$|[\[({]")


def split(docstring: str, label: str, first_line: int) -> tuple[str, list[str]]:
    r"""The docstring without its examples, and a check for each example that expects something.

    >>> split("Twice x.\n\n>>> two = 2\n>>> double(two)\n4\n", "task.py", 1)
    ('Twice x.', ['two = 2\nassert double(two) == 4'])
    """
    try:
        pieces = doctest.DocTestParser().parse(docstring)
    except ValueError as error:
        found = re.match(r"line (\d+) of the doc\w+ for <string> (.*)", str(error))
        line, cause = (int(found[1]) - 1, found[2]) if found else (0, str(error))
        raise InputError(f"{label}:{first_line + line}: the example {cause}") from None
    checks: list[str] = []
    steps = ""
    for example in (piece for piece in pieces if isinstance(piece, doctest.Example)):
        if not example.options.get(doctest.SKIP):
            steps += _statement(example, f"{label}:{first_line + example.lineno}") + "\n"
            if example.want or example.source.startswith("assert "):
                checks.append(steps.strip())
                steps = ""
    prose = "".join(piece for piece in pieces if isinstance(piece, str))
    return re.sub(r"\n\s*\n", "\n\n", prose).strip(), [*checks, steps.strip()] if steps else checks


def _statement(example: doctest.Example, where: str) -> str:
    want = example.want.strip("\n").replace("<BLANKLINE>", "")
    try:
        tree = ast.parse(example.source, mode="eval" if example.want else "exec")
    except SyntaxError as error:
        wanted = "one expression" if example.want else "valid Python"
        raise InputError(f"{where}: the example is not {wanted}: {error.msg}") from None
    if not isinstance(tree, ast.Expression):
        return ast.unparse(tree)
    value = tree.body
    if example.exc_msg:
        error_name = example.exc_msg.partition(":")[0].strip().rpartition(".")[2]
        return f"assert raises({error_name}, lambda: {ast.unparse(value)})"
    if isinstance(value, ast.Call) and ast.unparse(value.func) == "print" and len(value.args) == 1:
        return f"assert str({ast.unparse(value.args[0])}).strip() == {want.strip()!r}"
    return _comparison(value, want, where)


def _comparison(value: ast.expr, want: str, where: str) -> str:
    try:
        expected = ast.literal_eval(want.strip())
    except (ValueError, SyntaxError, TypeError):
        if REPR.match(want):
            return f"assert repr({ast.unparse(value)}) == {want!r}"
        raise InputError(f"{where}: examples compare what is returned, and {want[:40]!r} is not a value; "
                         "put a string in quotes, and a blank line before any prose") from None
    operator = ast.Is() if expected is None or isinstance(expected, bool) else ast.Eq()
    return "assert " + ast.unparse(ast.Compare(value, [operator], [ast.parse(want.strip(), mode="eval").body]))
