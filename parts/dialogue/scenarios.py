"""Lays a tester's code out as *scenarios*: straight lines of steps, in which every way of asserting is `assert`.

A test function becomes one scenario for each row of its parameters, with its fixtures or its `setUp` in
front. A loop over a table is written out, and so is a call of a helper that asserts.
"""

from __future__ import annotations

import ast
import copy
import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from parts.analysis import statements, syntax
from parts.analysis.syntax import FUNCTIONS

MOST_ROWS = 40
MOST_STEPS = 400
MOST_DEPTH = 3  # helpers inside helpers, or fixtures inside fixtures
SET_UPS = ("setup_module", "setUpModule", "setUpClass", "setup_class", "setup_function", "setup_method", "setUp")
SIGNS = {"Equal": "==", "Equals": "==", "NotEqual": "!=", "Is": "is", "IsNot": "is not", "In": "in", "NotIn": "not in",
         "Less": "<", "LessEqual": "<=", "Greater": ">", "GreaterEqual": ">=", "ListEqual": "==", "DictEqual": "==",
         "SetEqual": "==", "TupleEqual": "=="}
UNITTEST = {f"assert{name}": f"({{0}}) {sign} ({{1}})" for name, sign in SIGNS.items()} | {
    "assertTrue": "{0}", "assertFalse": "not ({0})", "assertIsNone": "({0}) is None",
    "assertIsNotNone": "({0}) is not None", "assertIsInstance": "isinstance({0}, {1})",
    "assertAlmostEqual": "round(({0}) - ({1}), {places}) == 0", "assertCountEqual": "sorted({0}) == sorted({1})"}
RAISING = ("raises", "assertRaises", "assertRaisesRegex")
Known = Mapping[str, ast.AST]  # each name's latest definition or value


class Scenario(NamedTuple):
    steps: Sequence[ast.stmt]
    start: int = 0  # The steps before this one only prepare.
    test: syntax.Function | None = None  # None for the lines that stand at the top level.


def laid_out(nodes: Sequence[ast.stmt]) -> list[Scenario]:
    r"""The top level's scenario, and then each test's.

    >>> loop = ast.parse("for x, y in [(1, 2)]:\n    self.assertEqual(f(x), y)")
    >>> [ast.unparse(step) for step in laid_out(loop.body)[0].steps]
    ['x = 1', 'y = 2', 'assert f(x) == y']
    """
    called = {callee(node) for node in syntax.walk(nodes)}
    helpers = [node for node in nodes if isinstance(node, FUNCTIONS) and node.args.args and node.name in called]
    top = _steps([node for node in nodes if not is_test(node)], _known(helpers, {}))
    shared = [step for step in top if not observes(step) or isinstance(step, syntax.DEFINITIONS)]
    found, known = [Scenario(top)], _known(nodes, {})
    for node in nodes:
        if is_test(node) and node not in helpers:
            found += _of_tests(node, shared, known)
    return found


def _of_tests(node: ast.stmt, shared: Sequence[ast.stmt], outer: Known) -> Iterator[Scenario]:
    """The scenarios of a test function, or of a class of them."""
    members = [_without_self(each) for each in node.body] if isinstance(node, ast.ClassDef) else [node]
    known = _known(members, outer)
    common = [*shared, *itertools.filterfalse(is_test, members)]
    for test in members:
        if is_test(test) and isinstance(test, FUNCTIONS):
            for before in _preparations(test, known):
                start = common + _steps(before, known)
                yield Scenario(start + _steps(test.body, _known(before, known)), len(start), test)


def is_test(node: ast.AST) -> bool:
    """Whether a test runner would take it for a test, or for a class of them."""
    if isinstance(node, ast.ClassDef):
        return any(map(is_test, node.body))
    return isinstance(node, FUNCTIONS) and node.name.startswith("test") and not is_fixture(node)


def is_fixture(node: ast.AST) -> bool:
    return isinstance(node, FUNCTIONS) and any("fixture" in ast.unparse(each) for each in node.decorator_list)


def asserts(node: ast.AST) -> bool:
    return any(isinstance(part, (ast.Assert, ast.Raise)) or callee(part).startswith(("assert", "raises"))
               for part in syntax.walk([node]))


def observes(node: ast.AST) -> bool:
    """Whether it looks at a result, by asserting or by printing."""
    return asserts(node) or any(callee(part) in ("print", "pprint") for part in syntax.walk([node]))


def callee(node: ast.AST | None) -> str:
    """The last word of what a call calls, or "" if this is no call."""
    return str(getattr(node.func, "attr", getattr(node.func, "id", ""))) if isinstance(node, ast.Call) else ""


def _known(nodes: Sequence[ast.stmt], outer: Known) -> dict[str, ast.AST]:
    found = dict(outer)
    for node in nodes:
        is_value = isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name)
        found.update(dict.fromkeys(statements.binds(node), getattr(node, "value", node) if is_value else node))
    return found


class _Selfless(ast.NodeTransformer):
    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        if getattr(node.value, "id", "") in ("self", "cls"):
            return ast.Name(node.attr, node.ctx)
        return self.generic_visit(node)


def _without_self(member: ast.stmt) -> ast.stmt:
    """A method as a function, in which `self.stack` is `stack`."""
    member = copy.deepcopy(member)
    _Selfless().visit(member)
    if isinstance(member, FUNCTIONS):
        member.args.args = [arg for arg in member.args.args if arg.arg not in ("self", "cls")]
    return member


def _preparations(test: syntax.Function, known: Known) -> Iterator[list[ast.stmt]]:
    """The steps that come before a test's body, once for each time that it is run."""
    always = [name for name, node in known.items() if is_fixture(node) and "autouse=True" in ast.unparse(node)]
    tables = [_parameters(each, known) for each in test.decorator_list if callee(each) == "parametrize"]
    for rows in itertools.islice(itertools.product(*tables), MOST_ROWS):
        steps = [step for row in rows for step in row]
        for name in [*SET_UPS, *always, *(arg.arg for arg in test.args.args)]:
            _add_fixture(steps, name, known)
        yield steps


def _parameters(decorator: ast.expr, known: Known) -> list[list[ast.stmt]]:
    arguments = getattr(decorator, "args", [])
    if len(arguments) < 2:
        return []
    words = ",".join(str(node.value) for node in syntax.walk(arguments[:1]) if isinstance(node, ast.Constant))
    targets: list[ast.expr] = [ast.Name(word, ast.Store()) for word in words.replace(",", " ").split()]
    target = targets[0] if len(targets) == 1 else ast.Tuple(targets, ast.Store())
    rows = [getattr(row, "args", []) if callee(row) == "param" else [row] for row in _rows(arguments[1], known)]
    return [_assignments(target, row[0] if len(row) == 1 else ast.Tuple(row, ast.Load())) for row in rows]


def _add_fixture(steps: list[ast.stmt], name: str, known: Known, depth: int = 0) -> None:
    fixture = known.get(name)
    if not isinstance(fixture, FUNCTIONS) or name in statements.binds(*steps) or depth > MOST_DEPTH:
        return
    for arg in fixture.args.args:
        _add_fixture(steps, arg.arg, known, depth + 1)
    for node in fixture.body:
        ending = node.value if isinstance(node, ast.Expr) else node
        if isinstance(ending, (ast.Return, ast.Yield)):
            steps += _assignments(ast.Name(name, ast.Store()), ending.value or ast.Constant(None))
            return
        steps.append(node)


def _steps(nodes: Sequence[ast.stmt], outer: Known, depth: int = 0) -> list[ast.stmt]:
    steps: list[ast.stmt] = []
    known = dict(outer)
    for node in nodes:
        if len(steps) > MOST_STEPS:
            break
        inside = _opened(node, known) if depth <= MOST_DEPTH else []
        steps += _steps(inside, known, depth + 1) if inside else [_as_assertion(node)]
        known = _known([node], known)
    return steps


def _opened(node: ast.stmt, known: Known) -> list[ast.stmt]:
    """The statements that a loop over a table, a call of a helper or a mere wrapper stands for."""
    is_subtest = isinstance(node, ast.With) and callee(node.items[0].context_expr) == "subTest"
    if is_subtest or statements.is_main_guard(node):
        return list(getattr(node, "body", []))
    if isinstance(node, ast.For):
        return _unrolled(node, known)
    return _entered(node.value, known) if isinstance(node, ast.Expr) and isinstance(node.value, ast.Call) else []


def _unrolled(loop: ast.For, known: Known) -> list[ast.stmt]:
    """A loop that tries something on each row of a table, written out. One that only builds a value stays a loop."""
    if any(isinstance(part, (ast.Break, ast.Continue)) for part in ast.walk(loop)):
        return []
    callees = [getattr(each.value, "func", None) for each in loop.body if isinstance(each, ast.Expr)]
    if not (observes(loop) or any(isinstance(each, ast.Name) for each in callees)):
        return []
    return [step for row in _rows(loop.iter, known) for step in (*_assignments(loop.target, row), *loop.body)]


def _entered(call: ast.Call, known: Known) -> list[ast.stmt]:
    """The body of the tester's own helper, after its arguments."""
    helper = known.get(getattr(call.func, "id", ""))
    if not (isinstance(helper, FUNCTIONS) and observes(helper)):
        return []
    parameters = [arg.arg for arg in helper.args.args]
    values = dict(zip(reversed(parameters), reversed(helper.args.defaults)))
    values |= dict(zip(parameters, call.args))
    values |= {each.arg or "_": each.value for each in call.keywords}
    return [ast.Assign([ast.Name(name, ast.Store())], value, lineno=1) for name, value in values.items()] + helper.body


def _rows(table: ast.AST, known: Known) -> list[ast.expr]:
    """What a loop over `table` would give, where that can be read off; otherwise nothing."""
    value = known.get(table.id) if isinstance(table, ast.Name) else table
    if isinstance(value, (ast.List, ast.Tuple, ast.Set)):
        return value.elts[:MOST_ROWS]
    if not isinstance(table, ast.Call):
        return []
    numbers = [arg.value for arg in table.args if isinstance(arg, ast.Constant) and type(arg.value) is int]
    if callee(table) == "range" and len(numbers) == len(table.args) in (1, 2):
        return [] if range(*numbers)[MOST_ROWS:] else [ast.Constant(number) for number in range(*numbers)]
    rows = itertools.islice(zip(*_columns(table, sum(numbers), known)), MOST_ROWS)
    return [ast.Tuple(list(row), ast.Load()) for row in rows]


def _columns(call: ast.Call, start: int, known: Known) -> list[list[ast.expr]]:
    """What `zip`, `enumerate` or a dict's `items` would pair up."""
    owner = getattr(call.func, "value", None)
    owner = known.get(owner.id) if isinstance(owner, ast.Name) else owner
    if callee(call) == "items" and isinstance(owner, ast.Dict):
        return [[key or ast.Constant(None) for key in owner.keys], owner.values]
    if callee(call) == "enumerate" and call.args:
        return [[ast.Constant(start + number) for number in range(MOST_ROWS)], _rows(call.args[0], known)]
    return [_rows(arg, known) for arg in call.args] if callee(call) == "zip" else []


def _assignments(target: ast.expr, value: ast.expr) -> list[ast.stmt]:
    cells = value.elts if isinstance(value, (ast.Tuple, ast.List)) else []
    if isinstance(target, ast.Tuple) and len(target.elts) == len(cells):
        return [step for pair in zip(target.elts, cells) for step in _assignments(*pair)]
    return [ast.Assign([target], value, lineno=1)]


def _as_assertion(node: ast.stmt) -> ast.stmt:
    """unittest's and pytest's ways of asserting, as a plain `assert`."""
    if isinstance(node, ast.Assert):
        return ast.Assert(node.test, None)
    call = node.items[0].context_expr if isinstance(node, ast.With) else getattr(node, "value", None)
    if not isinstance(call, ast.Call) or not isinstance(node, (ast.With, ast.Expr)):
        return node
    method, arguments = callee(call), list(map(ast.unparse, call.args))
    try:
        if isinstance(node, ast.With) and method in RAISING:
            actions = [ast.unparse(getattr(each, "value", None) or each) for each in node.body]
            source = f"raises({arguments[0]}, lambda: ({', '.join(actions)}))"
        elif method in RAISING[:2]:
            source = f"raises({', '.join(arguments)})"
        else:
            places = next((ast.unparse(each.value) for each in call.keywords if each.arg == "places"), 7)
            source = UNITTEST[method].format(*arguments, places=places)
        return syntax.parse(f"assert {source}").body[0]
    except (KeyError, IndexError, SyntaxError):
        return node
