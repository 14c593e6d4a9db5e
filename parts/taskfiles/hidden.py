"""Cuts the hidden statements of a task file into checks, so that each one is run, in the file's order.

A check ends at a statement that can fail. Test functions come last, as they would under a test runner.
"""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator, Sequence
from typing import Literal, NamedTuple

from parts.analysis import statements, syntax
from parts.analysis.syntax import DEFINITIONS, FUNCTIONS, Function
from parts.box.checks import Suite
from parts.errors import InputError
from parts.taskfiles import flow, testfiles
from parts.taskfiles.flow import Flow

RUNNERS = ("unittest.main", "pytest.main", "doctest.testmod")


class Script(NamedTuple):
    setup: list[ast.stmt]
    checks: list[list[ast.stmt]]
    left: list[ast.stmt]  # what follows the last check


def as_run(tree: ast.Module, label: str) -> list[ast.stmt]:
    """The file's statements as `python FILE` would meet them, less those that only start a test runner."""
    body: list[ast.stmt] = []
    for node in tree.body[bool(ast.get_docstring(tree, clean=False)):]:
        if isinstance(node, ast.If) and statements.is_main_guard(node):
            if node.orelse:
                raise InputError(f"{label}:{node.orelse[0].lineno}: a task file is the main program, so this line "
                                 "is never run; remove the else")
            body += node.body
        else:
            body.append(node)
    for part in syntax.statements(body):
        if isinstance(part, ast.If) and "__name__" in flow.names(part.test):
            raise InputError(f"{label}:{part.lineno}: write this as a plain, unindented if __name__ == '__main__'")
    runners = _runners(body)
    body = [node for node in body if not _starts(runners, node)]
    _rewrite(body, lambda node: ast.copy_location(ast.Pass(), node) if _starts(runners, node) else node)
    return body


def make_real(body: list[ast.stmt], label: str) -> None:
    """Rewrite as assertions a bare `raises(...)`, and the exit status that a script ends with."""
    last = set(_endings(body))
    for function in syntax.statements(body):
        last.update(_endings(function.body) if isinstance(function, FUNCTIONS) else ())

    def real(node: ast.AST) -> ast.AST:
        call = node.value if isinstance(node, ast.Expr) else node.exc if isinstance(node, ast.Raise) else None
        if not (isinstance(node, ast.stmt) and isinstance(call, ast.Call)):
            return node
        if flow.dotted(call.func) == "raises" and len(call.args) > 1:
            return ast.copy_location(ast.Assert(call), node)
        if not flow.is_exit(call):
            return node
        status = call.args[0] if call.args else ast.Constant(0)
        if isinstance(status, ast.Constant) and status.value:
            return node  # It fails the check as it stands.
        if node not in last:
            raise InputError(f"{label}:{node.lineno}: this exit would leave the later lines unrun; remove it")
        if isinstance(status, ast.Constant):
            return ast.copy_location(ast.Pass(), node)
        return ast.fix_missing_locations(ast.copy_location(ast.Assert(ast.UnaryOp(ast.Not(), status)), node))

    _rewrite(body, real)


def find_tests(body: Sequence[ast.stmt]) -> list[Function]:
    """The functions and methods named test...; but one that the file uses, as in `test(3, 6)`, is a helper."""
    used, mixins = flow.names_in(body), _bases(body)
    return [node for node in body if testfiles.is_test(node) and not _is_helper(node, used)] + [
        method for node in body
        if isinstance(node, ast.ClassDef) and (testfiles.is_test_class(node) or node.name in mixins)
        for method in node.body if testfiles.is_test(method)]


def cut(body: Sequence[ast.stmt], made: Flow, taken: set[str]) -> Script:
    """The set-up runs before the examples, so it ends where a name that they rely on or set (`taken`) is changed."""
    script, touched, begun = Script([], [], []), False, False
    waiting: list[ast.stmt] = []
    for node in body:
        touched = touched or made.touches(node) and not isinstance(node, DEFINITIONS)
        begun = begun or touched or bool(taken and taken & (flow.changed(node) | statements.binds(node)))
        (waiting if begun else script.setup).append(node)
        if touched and not isinstance(node, DEFINITIONS) and made.can_fail(node):
            script.checks.append(waiting)
            waiting = []
    return script._replace(left=waiting)


def calling(test: Function) -> list[ast.stmt]:
    """A test function, and the line that runs it."""
    call = f"{test.name}()" if isinstance(test, ast.FunctionDef) else f"__import__('asyncio').run({test.name}())"
    return [test, *syntax.parse(call).body]


def suite(tests: Sequence[ast.stmt], others: Sequence[ast.stmt], shown: Sequence[ast.stmt], names: Sequence[str],
          made: Flow) -> Suite:
    """A test file that holds the statements `tests`, and those of the `others` that prepare for them."""
    wanted, chosen = flow.reach(flow.names_in(tests), made.sources), set(tests)
    kept = [node for node in others if node in chosen or isinstance(node, DEFINITIONS) or not made.touches(node)
            or flow.changed(node) & wanted and not isinstance(node, ast.Assert)]
    lines = [ast.unparse(node) for node in shown if getattr(node, "module", "") == "__future__"]
    lines += [f"from solution import {', '.join(names)}"] if names else []
    for node in kept:
        if getattr(node, "module", "") != "__future__":
            lines.append(ast.unparse(node))
        if isinstance(node, ast.ClassDef) and node in shown:  # The code has a copy, and only its instances compare.
            lines.append(f"{node.name} = getattr(__import__('solution'), {node.name!r}, {node.name})")
        if testfiles.is_test(node) and node not in chosen:
            lines.append(f"{node.name}.__test__ = False")  # It is a helper.
    return Suite({"test_task.py": "\n".join([*lines, ""]).encode()}, ("test_task.py",), runner=runner(kept, tests))


def runner(body: Sequence[ast.stmt], tests: Sequence[ast.stmt]) -> Literal["unittest", "pytest"]:
    """What `tests` need. A helper in `body` may have a test's name, and its parameters are no fixtures."""
    return testfiles.runner([ast.Module([*tests, *(node for node in body if not testfiles.is_test(node))], [])])


def _bases(body: Sequence[ast.stmt]) -> set[str]:
    return flow.names_in(base for node in body if isinstance(node, ast.ClassDef) and testfiles.is_test_class(node)
                         for base in node.bases)


def _is_helper(node: Function, used: set[str]) -> bool:
    returns = any(isinstance(part, ast.Return) and part.value for part in syntax.statements(node.body, DEFINITIONS))
    return node.name in used and (returns or bool(testfiles.fixtures(node)))


def _rewrite(body: list[ast.stmt], change: Callable[[ast.AST], ast.AST]) -> None:
    """Put `change(statement)` in the place of each statement, at any depth."""
    for parent in syntax.statements([ast.Module(body, [])]):
        for clause in syntax.CLAUSES:
            if isinstance(inner := getattr(parent, clause, None), list):
                inner[:] = map(change, inner)


def _runners(body: Sequence[ast.stmt]) -> set[str]:
    """RUNNERS, under the names that this file's imports give them."""
    found = set(RUNNERS)
    for node in syntax.statements(body):
        for alias in node.names if isinstance(node, statements.IMPORTS) else ():
            whole = f"{node.module}.{alias.name}" if isinstance(node, ast.ImportFrom) else alias.name
            found.update(each.replace(whole, alias.asname or alias.name) for each in RUNNERS if each.startswith(whole))
    return found


def _starts(runners: set[str], node: ast.AST) -> bool:
    value = node.value if isinstance(node, ast.Expr) else node.exc if isinstance(node, ast.Raise) else None
    if isinstance(value, ast.Call) and value.args and (flow.is_exit(value) or flow.callee(value) == "print"):
        value = value.args[0]
    return isinstance(value, ast.Call) and flow.dotted(value.func) in runners


def _endings(body: Sequence[ast.stmt]) -> Iterator[ast.stmt]:
    """The statements after which nothing more of `body` would run."""
    waiting = list(body[-1:])
    for node in waiting:
        yield node
        if isinstance(node, ast.If):
            waiting += [*node.body[-1:], *node.orelse[-1:]]
