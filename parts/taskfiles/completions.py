"""Joins a completion, which is the body that a model wrote, to the stub that it follows."""

from __future__ import annotations

from parts.analysis import statements, syntax


def joined(stub: str, completion: str) -> str:
    r"""The whole program. The completion takes the place of the last placeholder, whatever its form.

    >>> joined('def f(x):\n    "Twice x."\n    raise NotImplementedError', "    return 2 * x\n")
    'def f(x):\n    "Twice x."\n    return 2 * x\n'

    A published prompt ends where its body begins, and is followed letter for letter.
    """
    try:
        nodes = syntax.statements(syntax.parse(stub).body, syntax.FUNCTIONS)
    except SyntaxError:
        return stub + completion
    lines = syntax.normalized(stub).rstrip("\n").split("\n")
    gaps = [node for node in nodes if isinstance(node, syntax.FUNCTIONS) and statements.is_hollow(node)]
    if not gaps or not completion.lstrip("\r\n").startswith((" ", "\t")):  # The completion is a whole definition.
        return stub + ("\n" if stub and not stub.endswith("\n") else "") + completion
    gap = max(gaps, key=syntax.last_line)
    below = "\n".join(lines[syntax.last_line(gap):])
    first = next((node for node in gap.body if not statements.is_text(node)), None)
    if first is None:
        above = "\n".join(lines[:syntax.last_line(gap)]) if below or not stub.endswith("\n") else stub[:-1]
    else:
        start = lines[first.lineno - 1].encode()[:first.col_offset].decode()
        above = "\n".join([*lines[:first.lineno - 1], start]).rstrip()
    return f"{above}\n{completion}" + (f"\n{below}\n" if below else "")
