"""Splits a Python task file into what is shown and what is hidden, without running any of it.

Shown are the module's docstring, the stubs with their doctest examples, and whatever those name.
All the rest is hidden, so a table of answers or a reference solution stays out of the prompts.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from typing import Union

from parts.errors import InputError
from parts.taskfiles.sections import Sections, parse

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
DEFINITIONS = (*FUNCTIONS, ast.ClassDef)
IMPORTS = (ast.Import, ast.ImportFrom)
GIVEN_TO_CHECKS = ("raises", "run")

Definition = Union[ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef]


def split(source: str, name: str, label: str) -> Sections:
    """The sections of the task file `source`. Errors name `label` and the line."""
    tree = parse(source, label)
    body = list(_statements(tree))
    stubs = [node for node in body if isinstance(node, DEFINITIONS) and _is_stub(node) and not _is_test(node)]
    rest = [node for node in body if node not in stubs]
    _refuse_unusable(tree, stubs, rest, label)

    shown = _take_examples([tree, *(part for stub in stubs for part in ast.walk(stub))], label)
    docstrings = [ast.get_docstring(tree), *map(ast.get_docstring, stubs)]
    description = "\n\n".join(filter(None, docstrings))
    support = _needed_by([*stubs, *map(ast.parse, shown)], description, rest)
    names = tuple(stub.name for stub in stubs)
    setup, hidden = _hidden_checks(rest, names)
    stub = _source([node for node in body if node in stubs or node in support], "\n\n")
    return Sections(name, description, stub, names, shown, _source(support), hidden, setup)


def check_names(source: str, label: str) -> None:
    """Refuse a misspelt name, which would fail every candidate and look like the model's fault."""
    from parts.analysis import lines, lint

    for finding in lint.check(parse(source, label), lines.read(source)).findings:
        if finding["code"] == "F821" and finding["message"].split("'")[1] not in GIVEN_TO_CHECKS:
            raise InputError(f"{label}:{finding['line']}: {finding['message']}; correct it, or define it in the file")


def _statements(tree: ast.Module) -> Iterator[ast.stmt]:
    for node in tree.body:
        if isinstance(node, ast.If) and ast.unparse(node.test) == "__name__ == '__main__'":
            if _asserts(node):  # Otherwise it only starts the tests, or a demonstration.
                yield from node.body
        elif not _is_filler(node):
            yield node


def _is_filler(node: ast.stmt) -> bool:
    """A docstring, `...`, `pass` or `raise NotImplementedError`."""
    if isinstance(node, ast.Raise):
        return "NotImplementedError" in _names(node)
    return isinstance(node, ast.Pass) or (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant))


def _is_stub(node: Definition) -> bool:
    if isinstance(node, ast.ClassDef):
        methods = [part for part in node.body if isinstance(part, FUNCTIONS)]
        return any(map(_is_stub, methods)) or not methods
    return all(map(_is_filler, node.body))


def _is_test(node: ast.AST) -> bool:
    return isinstance(node, FUNCTIONS) and node.name.startswith("test_")


def _asserts(node: ast.stmt) -> bool:
    return not isinstance(node, DEFINITIONS) and any(isinstance(part, ast.Assert) for part in ast.walk(node))


def _refuse_unusable(tree: ast.Module, stubs: list[Definition], rest: list[ast.stmt], label: str) -> None:
    for node in rest:
        where = f"{label}:{node.lineno}"
        if isinstance(node, ast.ClassDef) and any(map(_is_test, node.body)):
            raise InputError(f"{where}: tests in a class are not run; make them top-level test_ functions")
        if isinstance(node, FUNCTIONS) and _is_test(node) and len(node.args.args) > len(node.args.defaults):
            raise InputError(f"{where}: {node.name} takes arguments, but there are no fixtures; remove them")
        if isinstance(node, IMPORTS) and re.match(r"(import|from) pytest\b", ast.unparse(node)):
            raise InputError(f"{where}: checks run without pytest; write assert raises(ValueError, function, 1)")
    if not stubs and not (ast.get_docstring(tree) and (not rest or "run" in _names(tree))):
        raise InputError(f"{label}:1: no stub found; give a function a docstring and no body, or describe "
                         "a whole program in the module's docstring and check it with run(...)")
    if not any(isinstance(node, (ast.Module, *DEFINITIONS)) and ast.get_docstring(node)
               for node in [tree, *(part for stub in stubs for part in ast.walk(stub))]):
        raise InputError(f"{label}:{stubs[0].lineno}: {stubs[0].name} has no docstring; say there what it should do")


def _take_examples(nodes: list[ast.AST], label: str) -> tuple[str, ...]:
    """Cut the doctest examples out of the docstrings of `nodes`, and return them as checks."""
    checks: list[str] = []
    for node in nodes:
        if isinstance(node, (ast.Module, *DEFINITIONS)) and ">>>" in (ast.get_docstring(node) or ""):
            from parts.taskfiles import doctests  # Only when needed: doctest is slow to import.

            docstring = node.body[0].value  # type: ignore[attr-defined]
            docstring.value, found = doctests.split(docstring.value, label, docstring.lineno)
            checks += found
    return tuple(checks)


def _needed_by(shown: list[ast.AST], description: str, rest: list[ast.stmt]) -> list[ast.stmt]:
    """The imports, helpers and constants that the shown code uses, or the description names as code."""
    wanted = {word for found in re.findall(r"`(\w+)`|(\w+)\(|(\w+_\w+|\b[A-Z]{2,})", description) for word in found}
    wanted.update(*map(_names, shown))
    needed: set[ast.stmt] = set()
    while more := [node for node in rest if node not in needed and _defines(node) & wanted]:
        needed.update(more)
        wanted.update(*map(_names, more))
    return [node for node in rest if node in needed]


def _hidden_checks(rest: list[ast.stmt], names: tuple[str, ...]) -> tuple[str, tuple[str, ...]]:
    """The set-up code and the checks. A statement between two checks belongs to the second."""
    setup: list[ast.stmt] = []
    waiting: list[ast.stmt] = []
    checks: list[str] = []
    tests = [node for node in rest if isinstance(node, FUNCTIONS) and _is_test(node)]
    for node in [*(node for node in rest if node not in tests), *tests]:
        uses_code = not isinstance(node, FUNCTIONS) and _names(node) & {*names, "run"}
        if _asserts(node) or _is_test(node):
            checks.append(_source([*waiting, node]) + _call(node))
            waiting = []
        elif checks or waiting or uses_code:
            waiting.append(node)
        else:
            setup.append(node)
    if any(isinstance(node, (ast.Expr, ast.For)) for node in waiting):  # Calls of a helper that asserts.
        checks.append(_source(waiting))
    return _source(setup), tuple(checks)


def _call(node: ast.stmt) -> str:
    if isinstance(node, ast.AsyncFunctionDef):
        return f"\n__import__('asyncio').run({node.name}())"
    return f"\n{node.name}()" if isinstance(node, ast.FunctionDef) else ""


def _names(node: ast.AST) -> set[str]:
    return {part.id for part in ast.walk(node) if isinstance(part, ast.Name)}


def _defines(node: ast.stmt) -> set[str]:
    if isinstance(node, DEFINITIONS):
        return set() if _is_test(node) else {node.name}
    if isinstance(node, IMPORTS):
        return {(alias.asname or alias.name).split(".")[0] for alias in node.names}
    if isinstance(node, ast.Assign):
        return set().union(*map(_names, node.targets))
    return _names(node.target) if isinstance(node, ast.AnnAssign) else set()


def _source(nodes: list[ast.stmt], between: str = "\n") -> str:
    return between.join(map(ast.unparse, nodes))
