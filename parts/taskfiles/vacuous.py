"""Finds what looks like a check and cannot fail, since wrong code would pass it without a word."""

from __future__ import annotations

import ast
from collections import Counter
from collections.abc import Iterator, Sequence

from parts.analysis import statements, syntax
from parts.analysis.syntax import DEFINITIONS, FUNCTIONS, Definition, Function
from parts.taskfiles import flow, testfiles
from parts.taskfiles.flow import Flow

Fault = tuple[int, str]  # a line, and what is wrong there
ALWAYS_TRUE = (ast.Tuple, ast.List, ast.Set, ast.Dict, ast.JoinedStr, ast.Lambda, ast.GeneratorExp)
COMPREHENSIONS = (ast.ListComp, ast.SetComp)
PREDICATES = ("isinstance", "issubclass", "all", "any", "isclose", "allclose", "hasattr", "startswith", "endswith")
TRIES = (ast.Try, getattr(ast, "TryStar", ast.Try))
CATCH_FAILURES = {"AssertionError", "Exception", "BaseException"}
UNUSED = "nothing looks at this result, so it cannot fail; write assert before it"
TRUE = "this assertion is always true; write it as: assert f(3) == 6, 'a message'"
RETURNS = "{} returns a value, which nothing looks at; assert it instead"
YIELDS = "{} yields, so its body is never run; assert instead"


def faults(body: Sequence[ast.stmt], stubs: Sequence[Definition], made: Flow, tests: set[Function]) -> Iterator[Fault]:
    """Every such place in `body`. `tests` are the functions that will be run though nothing calls them."""
    functions = {stub.name: stub for stub in stubs if isinstance(stub, FUNCTIONS)}
    nodes = [node for node in syntax.statements(body) if isinstance(node, ast.stmt)]
    guarded = {part for node in nodes if isinstance(node, (ast.With, *TRIES)) and _expects_error(node)
               for part in node.body}
    guarded |= {node.body[0] for node in nodes if isinstance(node, DEFINITIONS) and ast.get_docstring(node)}
    for node in nodes:
        if isinstance(node, ast.Assert):
            yield from _assertion(node.test, node.msg, functions, made)
        elif isinstance(node, ast.Expr) and flow.callee(node.value) == "assertTrue":
            arguments = syntax.children(node.value)[1:]
            if arguments and isinstance(arguments[0], ast.expr):
                yield from _assertion(arguments[0], dict(enumerate(arguments)).get(1), functions, made)
        elif isinstance(node, ast.Expr) and node not in guarded:
            yield from _expression(node, made)
        elif isinstance(node, TRIES):
            yield from _swallowed(node, made)
        elif isinstance(node, ast.With) and any(map(_suppresses, node.items)) and any(map(made.can_fail, node.body)):
            yield node.lineno, "this suppresses the failure of the assertion under it; remove it"
        elif isinstance(node, FUNCTIONS) and node in tests:
            yield from _test(node, made)
        yield from _unreached(node)
    yield from _idle(body, made)
    yield from _uncalled(body, made, tests)


def in_test_file(tree: ast.Module) -> Iterator[Fault]:
    """The few places that a test runner would surely pass over. The rest of such a file is the runner's to judge."""
    for node in syntax.statements(tree.body):
        if isinstance(node, ast.Assert) and isinstance(node.test, ast.Tuple) and node.test.elts:
            yield node.lineno, TRUE
        elif isinstance(node, ast.ClassDef):
            yield from _never_awaited(node)
    for node in tree.body:
        if statements.is_main_guard(node):
            yield from ((part.lineno, "a test runner never runs this line; move it into a function named test_...")
                        for part in syntax.statements([node], DEFINITIONS) if isinstance(part, ast.Assert))
    called = flow.called(tree)
    members = [part for node in tree.body for part in (node.body if isinstance(node, ast.ClassDef) else [node])]
    for test in filter(testfiles.is_test, members):
        if test.name in called or test.decorator_list:
            continue
        if _returns_verdict(test) and not any(map(flow.asserts, _own(test))):
            yield test.lineno, RETURNS.format(test.name)
        elif _yields(test):
            yield test.lineno, YIELDS.format(test.name)


def _never_awaited(node: ast.ClassDef) -> Iterator[Fault]:
    if [flow.dotted(base) for base in node.bases] in (["TestCase"], ["unittest.TestCase"]) and not node.decorator_list:
        for test in filter(testfiles.is_test, node.body):
            if isinstance(test, ast.AsyncFunctionDef) and not test.decorator_list:
                yield test.lineno, f"a TestCase never runs the body of async {test.name}; use IsolatedAsyncioTestCase"


def _assertion(test: ast.expr, message: ast.AST | None, stubs: dict[str, Function], made: Flow) -> Iterator[Fault]:
    if isinstance(test, ast.Constant) and not isinstance(test.value, str):  # It marks a line as right or wrong.
        return
    choices = test.values if isinstance(test, ast.BoolOp) and isinstance(test.op, ast.Or) else [test]
    if any(isinstance(each, ALWAYS_TRUE) or isinstance(each, ast.Constant) and each.value
           or isinstance(each, COMPREHENSIONS) and not any(loop.ifs for loop in each.generators)
           or flow.dotted(each) in stubs or flow.dotted(each) in made.functions for each in choices):
        yield test.lineno, TRUE
    elif not flow.names(test):
        yield test.lineno, "this assertion uses no code, so it checks nothing; remove it"
    elif isinstance(test, ast.Call) and flow.dotted(test.func) == "raises" and len(test.args) < 2:
        yield test.lineno, "this assertion calls nothing; write it as: assert raises(ValueError, f, 1)"
    elif isinstance(test, ast.Call) and isinstance(message, ast.expr) and _is_expected_value(message, test, stubs):
        yield test.lineno, "what follows the comma is only a message, and is not compared; write == in its place"


def _is_expected_value(message: ast.expr, test: ast.Call, stubs: dict[str, Function]) -> bool:
    """Whether `assert f(3), message` was meant as `f(3) == message`."""
    stub = stubs.get(flow.dotted(test.func))
    returns = ast.unparse(stub.returns) if stub and stub.returns else ""
    if isinstance(message, ast.Constant) and isinstance(message.value, str):
        return returns == "str"
    if not flow.names(message):
        return not isinstance(message, ast.JoinedStr) and ast.unparse(message) not in map(ast.unparse, test.args)
    return bool(stub) and returns != "bool" and isinstance(message, ast.Name) and message.id not in flow.names(test)


def _expression(node: ast.Expr, made: Flow) -> Iterator[Fault]:
    value = node.value.value if isinstance(node.value, ast.Await) else node.value
    function = made.functions.get(flow.dotted(value.func)) if isinstance(value, ast.Call) else None
    if isinstance(value, ast.Constant):
        if ">>> " in str(value.value):
            yield node.lineno, "these examples are not in a docstring, so they are not run; move them into one"
    elif not isinstance(value, (ast.Call, ast.Yield, ast.YieldFrom)):
        if not (made.can_fail(node) or isinstance(node.value, ast.Await) or _only_acts(value)):
            yield node.lineno, UNUSED
    elif function and (_yields(function) or isinstance(function, ast.AsyncFunctionDef) and value is node.value):
        yield node.lineno, f"calling {function.name} does not run its body; await it, or remove its yield"
    elif flow.callee(value) in PREDICATES and not made.can_fail(node) or function and _returns_verdict(function):
        yield node.lineno, UNUSED
    elif flow.callee(value) in ("raises", "assertRaises") and len(syntax.children(value)) < 3:
        yield node.lineno, "this calls nothing, so it cannot fail; write `with` before it, and the call under it"


def _only_acts(value: ast.expr) -> bool:
    """As in `[stack.push(x) for x in items]`."""
    return isinstance(value, ast.ListComp) and isinstance(value.elt, ast.Call)


def _expects_error(node: ast.stmt) -> bool:
    if isinstance(node, ast.With):
        return any("raises" in flow.callee(item.context_expr).lower() for item in node.items)
    return any(flow.dotted(each.type or node) != "AssertionError" for each in getattr(node, "handlers", ()))


def _suppresses(item: ast.withitem) -> bool:
    return flow.callee(item.context_expr) == "suppress" and bool(flow.names(item) & CATCH_FAILURES)


def _swallowed(node: ast.Try, made: Flow) -> Iterator[Fault]:
    if not any(map(made.can_fail, node.body)):
        return
    for handler in node.handlers:
        catches = not handler.type or flow.names(handler.type) & CATCH_FAILURES
        if catches and not any(made.can_fail(part) or _has_effect(part) for part in [*handler.body, *node.orelse]):
            yield handler.lineno, "this catches the failure of the assertion above it; remove the try, or raise again"
        if catches:
            return


def _test(node: Function, made: Flow) -> Iterator[Fault]:
    if any(isinstance(part, ast.Return) and part.value and not made.can_fail(part)
           and ast.unparse(part.value) != "None" for part in _own(node)) and (
               _returns_verdict(node) or node.name not in made.failing):
        yield node.lineno, RETURNS.format(node.name)
    elif _yields(node):
        yield node.lineno, YIELDS.format(node.name)
    elif not (node.name in made.failing or node.name in made.touching or node.decorator_list
              or flow.called(node) - {"print"} or ">>> " in (ast.get_docstring(node) or "")):
        yield node.lineno, f"{node.name} checks nothing; give it an assertion, or remove it"


def _unreached(node: ast.stmt) -> Iterator[Fault]:
    if isinstance(node, FUNCTIONS):
        for before, after in zip(node.body, node.body[1:]):
            if isinstance(before, ast.Return):
                yield after.lineno, "this line follows a return, so it is never run; remove one of them"
    if isinstance(node, (ast.If, ast.While)) and isinstance(node.test, ast.Constant) and not node.test.value:
        yield node.lineno, "the lines under this one are never run; remove them, or the condition"
    if isinstance(node, ast.ClassDef):
        yield from _never_awaited(node)
        seen: set[str] = set()
        for method in filter(testfiles.is_test, node.body):
            if method.name in seen:
                yield method.lineno, f"{method.name} replaces an earlier test of the same name; rename it"
            seen.add(method.name)


def _idle(body: Sequence[ast.stmt], made: Flow) -> Iterator[Fault]:
    """A comparison or a `try` whose outcome is only printed, or is put where nothing reads it."""
    reads = Counter(part.id for part in syntax.walk(body)
                    if isinstance(part, ast.Name) and isinstance(part.ctx, ast.Load))
    judges = {name for name, function in made.functions.items() if _returns_verdict(function)}
    blocks = [(body, made.touching)] + [
        (function.body, {arg.arg for arg in function.args.args} | made.touching & flow.names(function))
        for function in made.functions.values() if function.name in made.touching or testfiles.is_test(function)]
    for block, results in blocks:
        for node in block:
            if isinstance(node, (ast.Assert, *DEFINITIONS)) or made.can_fail(node):
                continue
            parts = syntax.walk([node], (ast.Lambda, *DEFINITIONS))
            judged = [part for part in parts if isinstance(part, (ast.Compare, *TRIES)) or flow.callee(part) in judges]
            if not flow.names_in(judged) & results or any(isinstance(part, (ast.Return, ast.Yield)) for part in parts):
                continue
            own = Counter(part.id for part in parts if isinstance(part, ast.Name) and isinstance(part.ctx, ast.Load))
            loops = statements.binds(*(part.target for part in parts if isinstance(part, ast.For)))
            if not any(reads[name] > own[name] for name in flow.changed(node) - loops):
                yield node.lineno, "this looks at the code's result, but cannot fail; use assert, or raises"


def _uncalled(body: Sequence[ast.stmt], made: Flow, tests: set[Function]) -> Iterator[Fault]:
    """A function that asserts something about the code, and that nothing which is run leads to."""
    run = {node for node in body if not isinstance(node, DEFINITIONS) or node in tests or node.decorator_list
           or testfiles.is_test_class(node)}
    reached = flow.reach(flow.names_in(run), made.sources)
    reached |= {name for node in body if node in run or getattr(node, "name", "") in reached
                for name in flow.called(node)}
    for node in made.functions.values():
        if node.name in reached or node in tests or node.decorator_list or node.name not in made.failing:
            continue
        parameters = {arg.arg for arg in node.args.args}
        hook = node.name.startswith(("__", "setUp", "tearDown", "setup", "teardown", "load_tests", "runTest"))
        if not hook and (node.name in made.touching or flow.called(node) & parameters) and _asserts_itself(node):
            yield node.lineno, f"nothing calls {node.name}, so its assertions are never run; call it, or remove it"


def _asserts_itself(node: Function) -> bool:
    """Whether it does more than raise, as a callback or a reference solution may."""
    return not all(isinstance(part, ast.Raise) and "AssertionError" not in flow.names(part)
                   for part in syntax.walk(node.body) if flow.asserts(part)) or not any(
                       map(flow.asserts, syntax.walk(node.body)))


def _own(node: Function) -> list[ast.AST]:
    return syntax.walk(node.body, (*DEFINITIONS, ast.Lambda))


def _yields(node: Function) -> bool:
    return any(isinstance(part, (ast.Yield, ast.YieldFrom)) for part in _own(node))


def _returns_verdict(node: Function) -> bool:
    """Whether it returns a comparison, or False."""
    values = [part.value for part in _own(node) if isinstance(part, ast.Return) and part.value]
    return any(isinstance(value, (ast.Compare, ast.BoolOp)) or flow.callee(value) in PREDICATES
               or ast.unparse(value) == "False" for value in values)


def _has_effect(node: ast.stmt) -> bool:
    quiet = statements.is_hollow(node) or isinstance(node, (ast.Continue, ast.Break, ast.Assert))
    return not (quiet or isinstance(node, ast.Expr) and not flow.callee(node.value).startswith(("append", "add")))
