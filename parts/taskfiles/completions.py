"""Joins a completion, which is the body that a model wrote, to the stub that it follows."""

from __future__ import annotations

import ast

from parts.analysis import syntax


def joined(stub: str, completion: str) -> str:
    r"""The whole program. A published prompt ends where its body begins, and is followed letter for letter.

    >>> joined('def f(x):\n    "Twice x."\n    raise NotImplementedError', "    return 2 * x\n")
    'def f(x):\n    "Twice x."\n    return 2 * x\n'
    """
    try:
        last = syntax.parse(stub).body[-1:]
    except SyntaxError:
        return stub + completion
    while last and isinstance(last[0], ast.ClassDef):
        last = last[0].body[-1:]
    lines = syntax.normalized(stub).rstrip("\n").split("\n")
    if last and isinstance(last[0], syntax.FUNCTIONS) and isinstance(last[0].body[-1], ast.Raise):
        del lines[last[0].body[-1].lineno - 1:]
    elif not stub or stub.endswith("\n"):
        return stub + completion
    return "\n".join([*lines, completion])
