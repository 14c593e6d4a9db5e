"""Turns the tester's reply into checks that each stand alone.

A small model's tests come wrapped in its own solution, in unittest classes, or with a blank where
the answer should be. What is usable is kept. A call without a usable answer becomes a *probe*: it
asserts nothing, but candidates can still be compared on what it returns.
"""

from __future__ import annotations

import ast
import builtins
import re
import textwrap
from collections.abc import Iterator, Sequence

from parts.analysis import syntax
from parts.analysis.syntax import DEFINITIONS
from parts.dialogue import extract

MOST = 30
GIVEN = frozenset(vars(builtins)) | {"raises", "run"}
UNITTEST = {"assertEqual": "({0}) == ({1})", "assertNotEqual": "({0}) != ({1})", "assertIs": "({0}) is ({1})",
            "assertIn": "({0}) in ({1})", "assertTrue": "{0}", "assertFalse": "not ({0})",
            "assertIsNone": "({0}) is None", "assertAlmostEqual": "abs(({0}) - ({1})) < 1e-7"}


def tests(reply: str, names: Sequence[str], examples: Sequence[str] = ()) -> list[str]:
    r"""The checks in `reply` that use `names`. One that repeats an example's call is left to the example.

    >>> tests("assert f(1) == 5\nassert f(2) == 4, 'two'\nassert f(3) == ___", ["f"], ["assert f(1) == 2"])
    ['assert f(2) == 4', 'f(3)']
    """
    seen = {_calls(syntax.parse(example), names) for example in examples}
    found = []
    nodes = [node for block in extract.blocks(reply) or [reply] for node in _flattened(_readable(block), names)]
    imports = [node for node in nodes if isinstance(node, (ast.Import, ast.ImportFrom))]
    for group in _groups([node for node in nodes if node not in imports], names):
        check = _usable([node for node in imports if _bound(node) & _used(*group)] + group, names)
        if check and (calls := _calls(check, names)) and calls not in seen:
            seen.add(calls)
            found.append(ast.unparse(check))
    return found[:MOST]


def is_probe(check: str) -> bool:
    return "assert " not in check


def enough(reply: str) -> bool:
    """Whether the tester can stop: a block of tests has closed, or it has begun to repeat itself."""
    asserts = re.findall(r"(?m)^(assert .*)\n", reply)
    calls = [line.partition(" == ")[0] for line in asserts]
    closed = reply.count("```") % 2 == 0 and reply.rstrip().endswith("```")
    return len(calls) - len(set(calls)) > 2 or (len(asserts) > 1 and closed)


def interface(code: str) -> tuple[tuple[str, ...], str]:
    r"""The public names in `code`, and their signatures without the bodies. A program that reads input has none.

    >>> interface("def double(x):\n    return x + x")
    (('double',), 'def double(x):\n    ...')
    """
    if re.search(r"\b(input\(|sys\.stdin|sys\.argv|argparse|fileinput)", code):
        return (), ""
    nodes = _readable(code)
    stubs = _hollowed(nodes)
    # An object that the functions are registered with, such as a web application, is part of the interface.
    registries = _used(*(decorator for stub in stubs for decorator in stub.decorator_list))
    objects = [node for node in nodes if isinstance(node, ast.Assign) and _bound(node) & registries]
    names = *sorted(_bound(*objects)), *(stub.name for stub in stubs)
    return names, "\n\n".join(map(ast.unparse, [*objects, *stubs]))


def _hollowed(body: list[ast.stmt]) -> list[syntax.Definition]:
    public = [node for node in body if isinstance(node, DEFINITIONS)
              and node.name != "main" and (node.name == "__init__" or not node.name.startswith("_"))]
    for node in public:
        methods = _hollowed(node.body) if isinstance(node, ast.ClassDef) else []
        node.body = [*methods] or [ast.Expr(ast.Constant(...))]
    return public


def _readable(text: str) -> list[ast.stmt]:
    """The statements of `text`, or if it does not parse, each line that does."""
    try:
        return syntax.parse(textwrap.dedent(text)).body
    except SyntaxError:
        lines = [line.strip().strip("`") for line in text.split("\n")[: MOST * 10]]
        starts = ("assert ", "self.assert", "import ", "from ")
        kept = [line for line in lines if line.startswith(starts) or line.partition(" = ")[0].isidentifier()]
        return [node for line in kept for node in _readable(line)] if len(lines) > 1 else []


def _flattened(nodes: list[ast.stmt], names: Sequence[str]) -> Iterator[ast.stmt]:
    """Plain statements, out of test functions and classes. The tester's own solution is dropped."""
    for node in nodes:
        if isinstance(node, DEFINITIONS):
            parameters = set() if isinstance(node, ast.ClassDef) else _bound(node.args) - {"self"}
            if node.name.lower().startswith("test") and node.name not in names and not parameters:
                yield from _flattened(node.body, names)
        elif isinstance(node, ast.If) and "__name__" in _used(node.test):
            yield from _flattened(node.body, names)
        elif not _bound(node) & {*names, "run", "raises"}:
            yield _as_assertion(node)


def _as_assertion(node: ast.stmt) -> ast.stmt:
    """unittest's and pytest's ways of asserting, as a plain `assert`."""
    if isinstance(node, ast.Assert):
        return ast.Assert(node.test, None)
    call = node.items[0].context_expr if isinstance(node, ast.With) else getattr(node, "value", None)
    if not isinstance(call, ast.Call) or not isinstance(node, (ast.With, ast.Expr)):
        return node
    method, arguments = ast.unparse(call.func).rpartition(".")[2], list(map(ast.unparse, call.args))
    try:
        if isinstance(node, ast.With) and method in ("raises", "assertRaises"):
            source = f"assert raises({arguments[0]}, lambda: {ast.unparse(node.body[-1])})"
        elif method in ("raises", "assertRaises"):
            source = f"assert raises({', '.join(arguments)})"
        else:
            source = arguments[-1] if method == "print" else "assert " + UNITTEST[method].format(*arguments)
        return syntax.parse(source).body[0]
    except (KeyError, IndexError, SyntaxError):
        return node


def _groups(nodes: list[ast.stmt], names: Sequence[str]) -> list[list[ast.stmt]]:
    """Statements that share variables stay together, such as making an object and then asking it things."""
    groups: list[list[ast.stmt]] = []
    for node in nodes:
        last = groups[-1] if groups else []
        preparing = last and all(isinstance(step, ast.Assign) for step in last) and _bound(node)
        if preparing or _used(node) & _bound(*last):
            last.append(node)
        else:
            groups.append([node])
    return groups


def _usable(group: list[ast.stmt], names: Sequence[str]) -> ast.Module | None:
    """The check as it is; or only its call, if the expected value is a blank; or nothing."""
    unknown = _used(*group) - _bound(*group) - GIVEN - set(names)
    if not unknown:
        return None if isinstance(group[-1], ast.Assign) else ast.Module(group, [])
    calls = [node for node in syntax.walk(group) if _is_call(node, names) and not _used(node) - GIVEN - set(names)]
    return ast.Module([ast.Expr(calls[0])], []) if calls else None  # type: ignore[arg-type]


def _calls(check: ast.AST, names: Sequence[str]) -> str:
    """What the check asks of the code, whatever answer it expects."""
    calls = [node for node in syntax.walk([check]) if _is_call(node, names)]
    if len(calls) == 1 and not _bound(check) and not any(isinstance(node, ast.Attribute) for node in ast.walk(check)):
        return ast.unparse(calls[0]) if names else ast.unparse(check)
    return ast.unparse(check) if _used(check) & {*names, "run"} else ""


def _is_call(node: ast.AST, names: Sequence[str]) -> bool:
    return isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id in (*names, "run")


def _used(*nodes: ast.AST) -> set[str]:
    return {part.id for part in syntax.walk(nodes) if isinstance(part, ast.Name) and isinstance(part.ctx, ast.Load)}


def _bound(*nodes: ast.AST) -> set[str]:
    found = set()
    for part in syntax.walk(nodes):
        if isinstance(part, ast.Name) and isinstance(part.ctx, ast.Store):
            found.add(part.id)
        elif isinstance(part, (ast.Import, ast.ImportFrom)):
            found.update((alias.asname or alias.name).partition(".")[0] for alias in part.names)
        elif isinstance(part, (ast.arg, ast.ExceptHandler)):
            found.add(part.arg if isinstance(part, ast.arg) else part.name or "")
    return found
