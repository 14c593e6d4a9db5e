"""Reads one unittest or pytest file without running it: its tests, its runner, and what it imports."""

from __future__ import annotations

import ast
from collections.abc import Iterable
from typing import TYPE_CHECKING, Literal

from parts.analysis import statements, syntax
from parts.analysis.syntax import FUNCTIONS, Function
from parts.taskfiles import flow

if TYPE_CHECKING:
    from typing_extensions import TypeGuard

PYTEST_HOOKS = ("setup_module", "teardown_module", "setup_function", "teardown_function")


def is_test(node: ast.AST) -> TypeGuard[Function]:
    """Both runners take any function whose name begins with "test", unless it is a fixture."""
    return (isinstance(node, FUNCTIONS) and node.name.startswith("test")
            and not any("fixture" in ast.unparse(each) for each in node.decorator_list))


def is_test_class(node: ast.AST) -> bool:
    if not isinstance(node, ast.ClassDef):
        return False
    bases = [flow.dotted(base).rpartition(".")[2] for base in node.bases]
    if any(base.startswith("Test") or base.endswith(("TestCase", "Test", "Tests")) for base in bases):
        return True
    return any(map(is_test, node.body)) and (node.name.startswith("Test") or bool(set(bases) - {"object"}))


def fixtures(test: Function) -> list[str]:
    """The parameters that a runner would have to fill in. Each `@patch` fills one by itself."""
    needed = test.args.args[:len(test.args.args) - len(test.args.defaults)]
    patched = sum("patch" in flow.dotted(each.func).split(".") for each in test.decorator_list
                  if isinstance(each, ast.Call))
    return [arg.arg for arg in needed if arg.arg not in ("self", "cls")][patched:]


def runner(trees: Iterable[ast.Module]) -> Literal["unittest", "pytest"]:
    """pytest only for what needs it: its import, a fixture, one of its hooks, or a class that is no TestCase."""
    for tree in trees:
        bases = flow.names_in(base for node in tree.body if isinstance(node, ast.ClassDef) for base in node.bases)
        if "pytest" in imports(tree) or any(_needs_pytest(node, bases) for node in tree.body):
            return "pytest"
    return "unittest"


def imports(tree: ast.Module) -> dict[str, list[str]]:
    """Each module that is imported, and the names that are taken from it. A relative one begins with a dot.

    >>> imports(ast.parse("import yacht as y\\nfrom os import sep\\ny.score(y.ONES)"))
    {'yacht': ['score', 'ONES'], 'os': ['sep']}
    """
    found: dict[str, list[str]] = {}
    known_as: dict[str, str] = {}
    for node in syntax.statements(tree.body):
        if isinstance(node, ast.Import):
            for alias in node.names:
                found.setdefault(alias.name, [])
                known_as[alias.asname or alias.name] = alias.name
        elif isinstance(node, ast.ImportFrom):
            taken = [alias.name for alias in node.names]
            found.setdefault("." * node.level + (node.module or ""), []).extend(
                _undefined(tree) if taken == ["*"] else taken)
    for node in syntax.walk(tree.body) if known_as else ():
        if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Load) and flow.dotted(node.value) in known_as:
            found[known_as[flow.dotted(node.value)]].append(node.attr)
    return {module: [name for name in dict.fromkeys(names) if not name.startswith("__")]
            for module, names in found.items()}


def _needs_pytest(node: ast.stmt, bases: set[str]) -> bool:
    if isinstance(node, ast.ClassDef):
        return is_test_class(node) and not flow.names_in(node.bases) - {"object"} and node.name not in bases
    return is_test(node) and bool(fixtures(node)) or getattr(node, "name", "") in PYTEST_HOOKS


def _undefined(tree: ast.Module) -> list[str]:
    return sorted(statements.missing(statements.parsed(ast.unparse(tree))) - {"raises", "run"})
