"""Parts the tester's tests from its own solution, and makes a file of those that need a test runner.

The tests stay as they were written. Only where they get the code from is changed: whatever module the
tester imagined, it is the engineer's.
"""

from __future__ import annotations

import ast
import copy
from collections.abc import Sequence
from typing import NamedTuple

from parts.analysis import packages, statements, syntax
from parts.analysis.statements import IMPORTS, Statement
from parts.box.checks import Suite
from parts.dialogue import demos, imports, scenarios

FILE = "test_proposed.py"


class Tested(NamedTuple):
    """The tester's code, without its solution and without its imports of one."""

    code: Sequence[Statement]
    names: frozenset[str]  # what was asked for
    theirs: frozenset[str]  # those, and whatever else the tester expects the solution to define
    modules: frozenset[str]  # what the tester calls the solution, as in `calc.add(1, 2)`

    @property
    def nodes(self) -> list[ast.stmt]:
        """The statements, in which `calc.add` is plain `add`, and no test has a solution inside it."""
        nodes = [node for each in self.code for node in each.nodes]
        if self.modules or _hides_solution(nodes, self.names):
            return [_Unqualified(self).visit(copy.deepcopy(node)) for node in nodes]
        return nodes


class _Unqualified(ast.NodeTransformer):
    def __init__(self, tested: Tested) -> None:
        self.tested = tested

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        is_theirs = getattr(node.value, "id", "") in self.tested.modules
        return ast.Name(node.attr, node.ctx) if is_theirs else self.generic_visit(node)

    def generic_visit(self, node: ast.AST) -> ast.AST:
        if isinstance(node, (*syntax.DEFINITIONS, *IMPORTS)) and statements.binds(node) & self.tested.names:
            return ast.Pass()
        return super().generic_visit(node)


def holds_solution(code: Sequence[Statement], names: Sequence[str]) -> bool:
    """Whether a block defines one of `names`. Without names: whether it is a program, and tests none."""
    if names:
        return any(isinstance(each.node, syntax.DEFINITIONS) and each.node.name in names
                   and not statements.is_stub(each.node) for each in code)
    is_test = any(scenarios.is_test(each.node) or isinstance(each.node, ast.Assert) for each in code)
    defines_run = any(isinstance(each.node, syntax.FUNCTIONS) and each.node.name == "run" for each in code)
    calls_run = "run" in statements.used(code) and not defines_run
    return not is_test and not calls_run and bool(statements.used(code) & {"print", "input", "sys"})


def without_tests(code: Sequence[Statement], names: Sequence[str]) -> list[Statement]:
    """A block that holds a solution, without the assertions, tests and fixtures beside it."""
    needed = statements.needed(code, names)

    def is_testing(each: Statement) -> bool:
        is_assertion = not isinstance(each.node, syntax.DEFINITIONS) and scenarios.asserts(each.node)
        is_runner = "pytest" in each.uses | each.binds
        return scenarios.is_test(each.node) or is_runner or (is_assertion and not each.uses.isdisjoint(names))

    return [each for each in demos.without(code, names) if each.binds & needed or not is_testing(each)]


def apart(code: Sequence[Statement], names: Sequence[str]) -> Tested:
    """The tests in `code`."""
    modules, reached = _as_module(code, names)
    solving = statements.needed(code, names)
    theirs, tests = {*names, *reached}, []
    for each in code:
        is_error = isinstance(each.node, ast.ClassDef) and each.node.name.endswith(("Error", "Exception"))
        if _imports_solution(each.node, names) or (is_error and each.binds & solving):
            theirs |= each.binds
        elif not each.binds & {*names, *modules, "run", "raises"}:
            tests.append(each)
    return Tested(_without_helpers(tests, solving, theirs), frozenset(names), frozenset(theirs), frozenset(modules))


def _as_module(code: Sequence[Statement], names: Sequence[str]) -> tuple[set[str], set[str]]:
    """The modules through which `code` reaches `names`, as in `calc.add`, and all that it takes from them."""
    dotted = [(node.value.id, node.attr) for node in syntax.walk(node for each in code for node in each.nodes)
              if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name)]
    variables = statements.bound(each for each in code if not isinstance(each.node, ast.Import))
    imported = {"solution", *statements.bound(code)} - variables
    modules = {owner for owner, name in dotted if name in names} & imported
    modules = {module for module in modules if not packages.is_standard(module)}
    return modules, {name for owner, name in dotted if owner in modules}


def _without_helpers(tests: Sequence[Statement], solving: set[str], theirs: set[str]) -> list[Statement]:
    """`tests` without what only the tester's solution needed, which is among the names in `solving`."""
    testing = [each for each in tests
               if each.uses & theirs or (scenarios.observes(each.node) and not each.binds & solving)]
    private = solving - statements.needed(tests, statements.used(testing)) - theirs - statements.BUILTINS
    return [each for each in tests if not (each.binds or each.uses) & private]


def _imports_solution(node: ast.stmt, names: Sequence[str]) -> bool:
    if not isinstance(node, ast.ImportFrom) or packages.is_standard((node.module or "").partition(".")[0]):
        return False
    return any(alias.name in ("*", *names) and not alias.asname for alias in node.names)


def suite(tested: Tested, module: str) -> Suite | None:
    """The test functions and classes as a file, if any of them is more than a list of assertions."""
    code = _for_the_runner(tested)
    tests = [each.node for each in code if scenarios.is_test(each.node)]
    if all(map(_is_plain, tests)):
        return None
    used = statements.used(code)
    head = [f"import {module} as {name}" if name != module else f"import {name}" for name in sorted(tested.modules)]
    head += [f"from {module} import {name}" for name in sorted(used & tested.names)]
    # If the engineer's code lacks one of these, only the tests that use it should fail.
    head += [f"try:\n    from {module} import {name}\nexcept ImportError:\n    pass"
             for name in sorted(used & tested.theirs - tested.names)]
    head += imports.lacking(code, tested.theirs) + ["import pytest"] * ("pytest" in statements.missing(code))
    lines = statements.parse("\n".join(head))
    future = [each for each in code if getattr(each.node, "module", "") == "__future__"]
    text = statements.join([*future[:1], *lines, *(each for each in code if each not in future)])
    is_unittest = "pytest" not in used and all(isinstance(test, ast.ClassDef) and test.bases for test in tests)
    files = {FILE: text.encode(errors="backslashreplace")}
    return Suite(files, (FILE,), module, "unittest" if is_unittest else "pytest")


def packages_of(suite: Suite) -> list[str]:
    """What must be installed for it to run."""
    runner = f"import {suite.runner}"
    return packages.third_party([runner, *(text.decode() for text in suite.files.values())], [suite.module])


def _for_the_runner(tested: Tested) -> list[Statement]:
    """The tests that reach the code, with all that stands before the last of them or that they use."""
    code = [_redirected(each, tested) for each in tested.code]
    entries = tested.theirs | tested.modules | {"run", "subprocess"}
    fixtures = {name for each in code if scenarios.is_fixture(each.node) for name in each.binds}

    def reaches_code(each: Statement) -> bool:
        parameters = {node.arg for node in syntax.walk(each.nodes) if isinstance(node, ast.arg)}
        if isinstance(each.node, syntax.FUNCTIONS) and parameters and each.binds & statements.used(code):
            return False  # It is named like a test, but is a helper that the tester calls.
        return bool(statements.needed(code, each.uses | (fixtures if parameters & fixtures else set())) & entries)

    code = [each for each in code if not scenarios.is_test(each.node) or reaches_code(each)]
    last = max((index for index, each in enumerate(code) if scenarios.is_test(each.node)), default=-1)
    quiet = (*syntax.DEFINITIONS, *IMPORTS)
    wanted = statements.needed(code, statements.used(each for each in code if isinstance(each.node, quiet)))
    tests = statements.bound(each for each in code if scenarios.is_test(each.node))
    return [each for index, each in enumerate(code) if isinstance(each.node, quiet) or each.binds & wanted
            or (index < last and not (scenarios.observes(each.node) or each.uses & {*tests, "__name__"}))]


def _redirected(statement: Statement, tested: Tested) -> Statement:
    """The statement as it is, unless it defines or imports a solution inside itself."""
    if not _hides_solution(statement.nodes, tested.names):
        return statement
    plain = _Unqualified(tested).visit(copy.deepcopy(statement.node))
    return statements.spaced(next(iter(statements.parsed(ast.unparse(plain))), statement), 2)


def _hides_solution(nodes: Sequence[ast.stmt], names: frozenset[str]) -> bool:
    return any(isinstance(part, (*syntax.DEFINITIONS, *IMPORTS)) and statements.binds(part) & names
               for part in syntax.statements(nodes))


def _is_plain(test: ast.stmt) -> bool:
    """Whether it is a function that only asserts, a line at a time."""
    if not isinstance(test, ast.FunctionDef) or test.args.args or test.decorator_list:
        return False
    return all(isinstance(node, ast.Assert) or statements.is_hollow(node) for node in test.body)
