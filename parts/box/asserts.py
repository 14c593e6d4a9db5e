"""Compiles a check so that its assertions report what they saw to a `Witness`.

    assert f(2) == 4    becomes    assert __got__(__at__(SITE), f(2)) == __want__(SITE, 4)

The three functions note their argument and hand it back, so the check means what it meant before.
"""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator
from functools import lru_cache
from types import CodeType, FrameType
from typing import Any

from parts.box import show, tricks

FILENAME = "<check>"
RELATIONS = {ast.Eq: "", ast.Is: "", ast.NotEq: "anything but ", ast.IsNot: "anything but ", ast.In: "one of ",
             ast.NotIn: "none of ", ast.Lt: "less than ", ast.LtE: "at most ", ast.Gt: "more than ",
             ast.GtE: "at least "}
TURNED_ROUND = {ast.Eq: "", ast.Is: "", ast.NotEq: "anything but ", ast.In: "something that holds ",
                ast.NotIn: "something without "}
EXPECTED = ("expect", "want")
DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)

Site = tuple[str, str, str]  # the source of what is tested, the relation in words, and the source of what is expected


class Witness:
    """Remembers the latest assertion, and the values that it has got and wanted so far."""

    def __init__(self) -> None:
        self.clear()

    def clear(self) -> None:
        self.site: Site = ("", "", "")
        self.by_site: dict[Site, dict[str, Any]] = {self.site: {}}  # An operand may run assertions of its own.

    @property
    def seen(self) -> dict[str, Any]:
        return self.by_site.setdefault(self.site, {})

    def hooks(self) -> dict[str, Any]:
        return {"__at__": self._at, "__got__": lambda site, value: self._note(site, "got", value),
                "__want__": lambda site, value: self._note(site, "expected", value)}

    def _at(self, site: Site) -> Site:
        self.site, self.by_site[site] = site, {}
        return site

    def _note(self, site: Site, what: str, value: Any) -> Any:
        self.site = site
        self.seen[what] = value
        return value


@lru_cache(maxsize=1024)
def compiled(source: str, names: tuple[str, ...], is_setup: bool, together: bool) -> tuple[CodeType, bool]:
    """The code of a check, and whether it is a bare expression."""
    tree = parsed(source, names, is_setup)
    lines = source.encode().splitlines()
    last = tree.body[-1] if tree.body and not is_setup else None
    if isinstance(last, ast.Expr) and _called(last.value) == "raises":  # Without `assert` it could not fail.
        last = tree.body[-1] = ast.copy_location(ast.Assert(last.value, None), last)
    bare = isinstance(last, ast.Expr) and len(tree.body) == 1
    if bare and isinstance(last, ast.Expr):
        last.value = _noting("__got__", (_text(last.value, lines), "", ""), last.value)
    observe(tree, lines)
    return compile(tricks.vetted(tree) if together else tree, FILENAME, "exec", dont_inherit=True), bare


def observe(tree: ast.Module, lines: list[bytes]) -> None:
    """Rewrite each `assert` in place. `lines` is the source, in UTF-8."""
    for node in _asserts(tree.body):
        node.test = _observed(node.test, lines)


def parsed(source: str, names: tuple[str, ...], is_setup: bool) -> ast.Module:
    """The tree of a check, less any definition of the candidate's `names`, such as a stub."""
    tree = ast.parse(source, FILENAME)
    tree.body = list(_without(set(names), tree.body, is_setup))
    return tree


def blame(error: BaseException, is_test: Callable[[str], bool]) -> show.Raised:
    """The facts about `error`. An assertion is a wrong value only if the code had no part in raising it."""
    raised = show.describe(error)
    codes = [frame.f_code for frame, _ in show.frames_of(error)]
    code = next((code for code in codes if is_test(code.co_filename) or code.co_filename in show.CANDIDATE), None)
    if not code or not is_test(code.co_filename):
        return raised
    if isinstance(error, AssertionError):
        return raised._replace(kinds="asserted")
    missing = getattr(error, "name", "") if "no-package" in raised.kinds else ""
    if missing != "solution" and missing in (name.partition(".")[0] for name in code.co_names):
        return raised._replace(kinds="no-package wanted-by-test")
    return raised


def with_values(text: str, frame: FrameType) -> str:
    """A call as a reader wants it: `f(x + 1, *rest)` becomes `f(3, 'a')`, by the variables of `frame`."""
    try:
        call = ast.parse(text, mode="eval").body
    except (SyntaxError, ValueError):
        return text
    if not isinstance(call, ast.Call):
        return text
    scope = {**frame.f_globals, **frame.f_locals}
    if _called(call) == "raises" and len(call.args) > 1:
        if isinstance(call.args[1], ast.Lambda):
            return with_values(ast.unparse(call.args[1].body), frame)
        call = ast.Call(call.args[1], call.args[2:], call.keywords)
    elif not any(isinstance(part, ast.Name) and part is not call.func for part in ast.walk(call)):
        return text
    name = ast.unparse(call.func)
    if name == "candidate":  # HumanEval's name for whichever function is on trial
        name = getattr(scope.get(name), "__name__", name)
    arguments = [*(_value(arg, scope) for arg in call.args),
                 *(f"{key.arg}={_value(key.value, scope)}" if key.arg else ast.unparse(key) for key in call.keywords)]
    return f"{name}({', '.join(filter(None, arguments))})"


def _value(node: ast.expr, scope: dict[str, Any]) -> str:
    """Its value if that is data, and can be had without a call. Otherwise its source."""
    starred = isinstance(node, ast.Starred)
    inner = node.value if isinstance(node, ast.Starred) else node
    try:
        if not _has_call(inner):
            value = eval(ast.unparse(inner), scope)
            shown = ", ".join(show.show(item, 200) for item in (value[:20] if starred else [value]))
            if not shown.startswith("<"):
                return shown
    except Exception:
        pass
    return ast.unparse(node)


def _without(names: set[str], body: list[ast.stmt], is_setup: bool) -> Iterator[ast.stmt]:
    """After `candidate = check`, a check has taken what it needs, and its own `def check` stands."""
    for node in body:
        if isinstance(node, ast.Assign) and isinstance(node.value, ast.Name) and not is_setup:
            names.discard(node.value.id)
        if not (isinstance(node, DEFINITIONS) and node.name in names):
            yield node


def _asserts(body: list[Any]) -> Iterator[ast.Assert]:
    for node in body:
        if isinstance(node, ast.Assert):
            yield node
        else:
            for field in ("body", "orelse", "finalbody", "handlers", "cases"):
                yield from _asserts(getattr(node, field, []))


def _observed(test: ast.expr, lines: list[bytes]) -> ast.expr:
    if isinstance(test, ast.BoolOp) and isinstance(test.op, ast.And):
        test.values = [_observed(value, lines) for value in test.values]
    elif isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
        test.operand = _noting("__got__", (_text(test.operand, lines), "a false value", ""), test.operand)
    elif isinstance(test, ast.Compare) and len(test.ops) == 1:
        left, right, relation = test.left, test.comparators[0], type(test.ops[0])
        if turned_round(left, relation, right):
            site, hooks = (_text(right, lines), TURNED_ROUND[relation], _text(left, lines)), ("__want__", "__got__")
        else:
            site, hooks = (_text(left, lines), RELATIONS[relation], _text(right, lines)), ("__got__", "__want__")
        test.left, test.comparators = _noting(hooks[0], site, left), [_noting(hooks[1], site, right, first=False)]
    elif not isinstance(test, ast.Constant):
        return _noting("__got__", (_text(test, lines), "a true value", ""), test)
    return test


def turned_round(left: ast.expr, relation: type, right: ast.expr) -> bool:
    """Whether the expected value comes first, as in `4 == f(2)` and `expected == result`."""
    expected_first = isinstance(left, ast.Constant) or isinstance(left, ast.Name) and left.id.startswith(EXPECTED)
    return relation in TURNED_ROUND and not _has_call(left) and (_has_call(right) or expected_first)


def _has_call(node: ast.expr) -> bool:
    return isinstance(node, ast.Call) or any(isinstance(part, ast.Call) for part in ast.walk(node))


def _called(node: ast.expr) -> str:
    return node.func.id if isinstance(node, ast.Call) and isinstance(node.func, ast.Name) else ""


def _text(node: ast.expr, lines: list[bytes]) -> str:
    """The node's source on one line. `ast.get_source_segment` would split the whole check again each time."""
    own = lines[node.lineno - 1:node.end_lineno]
    own[-1] = own[-1][:node.end_col_offset]
    own[0] = own[0][node.col_offset:]
    return b" ".join(map(bytes.strip, own)).decode()


def _noting(hook: str, site: Site, node: ast.expr, first: bool = True) -> ast.expr:
    place: dict[str, Any] = {"lineno": node.lineno, "col_offset": node.col_offset,
                             "end_lineno": node.end_lineno, "end_col_offset": node.end_col_offset}

    def call(name: str, *args: ast.expr) -> ast.expr:
        return ast.Call(ast.Name(name, ast.Load(), **place), list(args), [], **place)

    constant = ast.Constant(site, **place)  # type: ignore[arg-type]
    return call(hook, call("__at__", constant) if first else constant, node)
