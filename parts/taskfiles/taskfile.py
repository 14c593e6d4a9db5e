"""Splits a Python task file into what is shown and what is hidden, without running any of it.

Shown are the module's docstring, the stubs with their doctest examples, and what their code uses (stubs.py).
All the rest is hidden and is run (hidden.py), unless it cannot fail, and then the file is refused (vacuous.py).
"""

from __future__ import annotations

import ast
from collections.abc import Sequence
from typing import TYPE_CHECKING

from parts.analysis import statements, syntax
from parts.analysis.syntax import DEFINITIONS, FUNCTIONS, Definition, Function
from parts.box.checks import Check
from parts.errors import InputError
from parts.taskfiles import flow, hidden, stubs, testfiles, vacuous
from parts.taskfiles.flow import Flow
from parts.taskfiles.sections import Sections, parse

if TYPE_CHECKING:
    from parts.taskfiles.doctests import Example

GIVEN_TO_CHECKS = ("raises", "run")
CAPTURING = ("with _capture(", "_printed(lambda", "_raised(lambda")  # A check with these needs doctests.PRELUDE.


def split(source: str, name: str, label: str) -> Sections:
    """The sections of the task file `source`. Errors name `label` and the line."""
    try:
        return _split(parse(source, label), name, label)
    except RecursionError:
        raise InputError(f"{label}: an expression nests too deeply for Python to write out; split it") from None


def check_names(source: str, label: str) -> None:
    """Refuse a misspelt name or a misplaced `return`, which would fail every candidate as if by the model's fault."""
    from parts.analysis import lines, lint

    tree = parse(source, label)
    try:
        compile(source, syntax.FILENAME, "exec", dont_inherit=True)
    except SyntaxError as error:
        raise InputError(f"{label}:{error.lineno or 1}: not valid Python: {error.msg}") from None
    for finding in lint.check(tree, lines.read(source)).findings:
        if finding["code"] == "F821" and finding["message"].split("'")[1] not in GIVEN_TO_CHECKS:
            raise InputError(f"{label}:{finding['line']}: {finding['message']}; correct it, or define it in the file")


def _split(tree: ast.Module, name: str, label: str) -> Sections:
    body = hidden.as_run(tree, label)
    wanted = stubs.find(body, label)
    names = tuple(stub.name for stub in wanted)
    _refuse_unclear(tree, body, wanted, label)

    examples = _take_examples([tree, *wanted], wanted, label)
    support = stubs.support(body, wanted, [example.plain for example in examples])
    shown = {*wanted, *support}
    stub = flow.source([node for node in body if node in shown], "\n\n")
    description = "\n\n".join(filter(None, [ast.get_docstring(tree), *map(ast.get_docstring, wanted)]))

    taken = statements.bound(each for example in examples for each in statements.parsed(example.plain))
    taken = taken.union(*(statements.binds(node) for node in support if not isinstance(node, statements.IMPORTS)))
    setup, checks = _hidden([node for node in body if node not in shown], wanted, support, taken, label)
    exact = tuple(example.exact for example in examples)
    return Sections(name, description, stub, names, exact, _setup(support, exact), checks,
                    _setup([*support, *setup], [*exact, *checks]),
                    examples=tuple(example.plain for example in examples))


def _hidden(rest: list[ast.stmt], wanted: list[Definition], support: list[ast.stmt], taken: set[str],
            label: str) -> tuple[list[ast.stmt], tuple[Check, ...]]:
    """The hidden set-up, and the hidden checks."""
    names = [stub.name for stub in wanted]
    hidden.make_real(rest, label)
    tests = set(hidden.find_tests(rest))
    made = Flow([*support, *rest], [*names, "run", "solution"])
    for line, fault in sorted(vacuous.faults(rest, wanted, made, tests)):
        raise InputError(f"{label}:{line}: {fault}")
    examples = _take_examples(rest, wanted, label)

    functions = [node for node in rest if isinstance(node, FUNCTIONS) and node in tests]
    rest = _without_calls_of(functions, rest)
    for_runner = [node for node in rest if testfiles.is_test_class(node)]
    if for_runner or any(each.decorator_list for each in functions) or hidden.runner(rest, functions) == "pytest":
        for_runner, functions = [*functions, *for_runner], []
    apart = {*for_runner, *functions}
    used = flow.names_in(node for node in rest if node not in apart) | flow.names_in(functions)
    script = hidden.cut([node for node in rest if node not in apart or getattr(node, "name", "") in used], made, taken)

    groups = [*script.checks, *map(hidden.calling, functions)]
    if functions:
        groups[len(script.checks)][:0] = script.left
    elif groups:
        groups[-1] += script.left
    elif not for_runner:
        for node in script.left:
            if made.touches(node) and not isinstance(node, DEFINITIONS):
                raise InputError(f"{label}:{node.lineno}: this uses the code, but nothing checks it; add an assert")
    checks: list[Check] = [*map(flow.source, groups), *(example.exact for example in examples)]
    if for_runner:
        for_runner += [] if groups else script.left
        checks.append(hidden.suite(for_runner, [*support, *rest], support, names, made))
    return script.setup + ([] if groups or for_runner else script.left), tuple(checks)


def _without_calls_of(tests: list[Function], body: list[ast.stmt]) -> list[ast.stmt]:
    """Each test is run once in any case, so a line that does no more than call one can go."""
    calls = {f"{test.name}()" for test in tests if isinstance(test, ast.FunctionDef)}
    return [node for node in body if not (isinstance(node, ast.Expr) and ast.unparse(node) in calls)]


def _refuse_unclear(tree: ast.Module, body: list[ast.stmt], wanted: list[Definition], label: str) -> None:
    described = ast.get_docstring(tree)
    if not wanted and not (described and (not body or "run" in flow.names(tree))):
        raise InputError(f"{label}:1: no stub found; give a function a docstring and no body, or describe "
                         "a whole program in the module's docstring and check it with run(...)")
    if not (described or any(map(stubs.has_docstring, wanted))):
        raise InputError(f"{label}:{wanted[0].lineno}: {wanted[0].name} has no docstring; say there what it should do")
    first = {stub.name: stub for stub in reversed(wanted)}
    for node in body:
        where = f"{label}:{node.lineno}"
        if statements.is_text(node) and wanted and node.lineno < wanted[0].lineno and not described:
            raise InputError(f"{where}: this text is not a docstring; move it to the top, or make it a comment")
        if isinstance(node, ast.Assert) or node in wanted and (node is first[node.name] or node.decorator_list):
            continue
        for name in statements.binds(node) & first.keys() if getattr(node, "module", "") != "solution" else ():
            raise InputError(f"{where}: this sets {name} again, so checks would not test the code; rename one")
        if isinstance(node, ast.Assign) and flow.dotted(node.targets[0]) == "__test__":
            raise InputError(f"{where}: examples in __test__ are not run; move them into a docstring")
        if isinstance(node, (ast.Assign, ast.Expr, ast.While)) and any(
                isinstance(part, ast.Call) and flow.dotted(part.func) == "input" for part in ast.walk(node)):
            raise InputError(f"{where}: nobody types while checks run; remove this line")


def _take_examples(nodes: Sequence[ast.AST], wanted: list[Definition], label: str) -> list[Example]:
    """Cut the doctest examples out of the docstrings in `nodes`. Of a module, only its own is meant."""
    returns = {node.name: ast.unparse(node.returns) if isinstance(node, FUNCTIONS) and node.returns else ""
               for node in syntax.statements(wanted) if isinstance(node, DEFINITIONS)}
    found: list[Example] = []
    for node in (part for each in nodes for part in syntax.statements([each], (ast.Module,))):
        if isinstance(node, (ast.Module, *DEFINITIONS)) and ">>>" in (ast.get_docstring(node) or ""):
            from parts.taskfiles import doctests  # Only when needed: doctest is slow to import.

            docstring = node.body[0].value  # type: ignore[attr-defined]
            docstring.value, examples = doctests.split(docstring.value, label, docstring.lineno, returns)
            found += examples
    return found


def _setup(nodes: Sequence[ast.stmt], checks: Sequence[Check]) -> str:
    if not any(isinstance(check, str) and word in check for check in checks for word in CAPTURING):
        return flow.source(nodes)
    from parts.taskfiles import doctests

    return f"{flow.source(nodes)}\n{doctests.PRELUDE}".strip()
