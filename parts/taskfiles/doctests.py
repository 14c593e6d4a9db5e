"""Turns the doctest examples of a docstring into checks that judge as `doctest` does.

Most examples show a returned value, and become one plain assertion. Any other, such as printed lines,
a traceback or `+ELLIPSIS`, has its output captured by PRELUDE and compared by doctest's own checker.
"""

from __future__ import annotations

import ast
import doctest
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from parts.analysis import statements, syntax
from parts.errors import InputError
from parts.taskfiles import flow

PRELUDE = '''\
def _echo(value):
    if value is not None:
        globals()['_'] = value
        print(repr(value))

@__import__('contextlib').contextmanager
def _capture(error=False):
    import contextlib, io, traceback
    output = []
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        try:
            yield output
        except Exception as raised:
            if not error:
                raise
            name, colon, detail = traceback.format_exception_only(type(raised), raised)[-1].partition(':')
            text = name.rpartition('.')[2] + colon + detail
        else:
            text = 'no exception' if error else printed.getvalue()
    output.append(text.removesuffix('\\n') or ('<BLANKLINE>' if text else ''))

def _printed(call):
    with _capture() as output:
        _echo(call())
    return output[0]

def _raised(call):
    with _capture(error=True) as output:
        call()
    return output[0]

def _like(want, *options):
    import doctest
    flags = sum(doctest.OPTIONFLAGS_BY_NAME[name] for name in options)

    class Like(str):
        def __eq__(self, got):
            if flags & doctest.IGNORE_EXCEPTION_DETAIL and got.partition(':')[0] == want.partition(':')[0]:
                return True
            return doctest.OutputChecker().check_output(want + '\\n', got + '\\n', flags)
    return Like(want)'''
# What repr() gives for a value that has no literal: <Stack of 3>, Decimal('1.5'), nan.
REPR = re.compile(r"<|[\w.]+\(|-?inf$|nan$|[\[({]")
PLAIN_TYPES = re.compile(r"(?i)(int|float|str|bool|bytes|list|tuple|dict|set)\b")


class Example(NamedTuple):
    """One check, in two forms."""

    exact: str  # decides: assert repr(half(8)) == '4'
    plain: str  # is shown: assert half(8) == 4


def split(docstring: str, label: str, first_line: int, returns: Mapping[str, str]) -> tuple[str, list[Example]]:
    r"""The docstring without its examples, and their checks. `returns` has each stub's return annotation, or "".

    >>> split("Twice x.\n\n>>> two = 'a'\n>>> double(two)\n'aa'\n", "task.py", 1, {})[1][0].plain
    "two = 'a'\nassert double(two) == 'aa'"
    """
    try:
        pieces = doctest.DocTestParser().parse(docstring)
    except ValueError as error:
        found = re.match(r"line (\d+) of the doc\w+ for <string> (.*)", str(error))
        line, cause = (int(found[1]) - 1, found[2]) if found else (0, str(error))
        raise InputError(f"{label}:{first_line + line}: the example {cause}") from None
    examples = [each for each in pieces if isinstance(each, doctest.Example) and not each.options.get(doctest.SKIP)]
    parsed = [(each, _parse(each, f"{label}:{first_line + each.lineno}", returns)) for each in examples]
    prose = "".join(piece for piece in pieces if isinstance(piece, str))
    return re.sub(r"\n\s*\n", "\n\n", prose).strip(), _checks(parsed, returns)


def _parse(example: doctest.Example, where: str, returns: Mapping[str, str]) -> list[ast.stmt]:
    try:
        body = syntax.parse(example.source).body
    except SyntaxError as error:
        raise InputError(f"{where}: the example is not valid Python: {error.msg}") from None
    if example.want.startswith("Traceback") and not example.exc_msg:
        raise InputError(f"{where}: begin with 'Traceback (most recent call last):', and end with the exception")
    last = example.want.rstrip("\n").rpartition("\n")[2]
    if (last and not (example.exc_msg or example.options) and PLAIN_TYPES.match(returns.get(_called(body), ""))
            and not _is_value(example.want) and not _is_value(last)):
        raise InputError(f"{where}: {_called(body)} returns a value, and {last[:40]!r} is not one; "
                         "put a string in quotes, and a blank line before any prose")
    # An example may import the stubs from the task file, and here they are at hand already.
    return [node for node in body if not (isinstance(node, ast.ImportFrom) and any(
        alias.name in returns and not alias.asname for alias in node.names))]


def _checks(parsed: Sequence[tuple[doctest.Example, list[ast.stmt]]], returns: Mapping[str, str]) -> list[Example]:
    """An example that only prepares, such as `stack.push(1)`, goes with the next one."""
    printers = {_called(body) for example, body in parsed if example.want and not example.exc_msg and (
        returns.get(_called(body)) == "None" or not _is_value(example.want))} - {"", "print"}
    recalls = any("_" in statements.uses(*body) - statements.binds(*body) for _, body in parsed)
    checks: list[Example] = []
    steps: list[Example] = []
    for example, body in parsed:
        if body:
            printing = recalls or any(flow.called(node) & printers for node in body)
            steps.append(_plain(example, body, printing) or _captured(example, body))
            if example.want or isinstance(body[-1], ast.Assert) or _is_call_of(body, returns):
                checks.append(_joined(steps))
                steps = []
    return [*checks[:-1], _joined([*checks[-1:], *steps])] if steps else checks


def _plain(example: doctest.Example, body: list[ast.stmt], printing: bool) -> Example | None:
    """The example as an assertion about a value, where that says the same."""
    want = re.sub(r"(?m)^<BLANKLINE>$", "", example.want.removesuffix("\n"))
    if not example.want and not isinstance(body[-1], ast.Expr):
        return _same(flow.source(body))
    if printing or example.exc_msg or example.options or len(body) > 1 or not isinstance(body[0], ast.Expr):
        return None
    value = body[0].value
    if isinstance(value, ast.Call) and flow.dotted(value.func) == "print":
        single = len(value.args) == 1 and not value.keywords and not isinstance(value.args[0], ast.Starred)
        return _same(f"assert str({ast.unparse(value.args[0])}) == {want!r}") if single else None
    if isinstance(value, ast.Compare) and want in ("", "True"):
        return _same(f"assert {ast.unparse(value)}")
    exact = f"assert repr({ast.unparse(value)}) " + (
        f"in ({want!r}, '{want == '1'}')" if want in ("0", "1") else f"== {want!r}")
    literal = _literal(want or "None")
    if literal is None:
        return _same(exact) if REPR.match(want) else None
    expected = ast.literal_eval(literal)
    operator = ast.Is() if expected is None or isinstance(expected, bool) else ast.Eq()
    plain = "assert " + ast.unparse(ast.Compare(value, [operator], [literal]))
    # doctest would fail all code on "abc" or [1,2], and on a set by chance. Those are compared by value.
    by_value = any(isinstance(part, ast.Set) for part in ast.walk(literal)) or repr(expected) != want
    return Example(plain if by_value or isinstance(expected, (str, bool, type(None))) else exact, plain)


def _captured(example: doctest.Example, body: list[ast.stmt]) -> Example:
    """The example as an assertion about the text that Python's prompt would show."""
    want = (re.sub(r"^(\w+\.)+(?=\w)", "", example.exc_msg) if example.exc_msg else example.want).removesuffix("\n")
    options = [name for name, flag in doctest.OPTIONFLAGS_BY_NAME.items() if example.options.get(flag)]
    loose = options or "\n<BLANKLINE>" in want or "<BLANKLINE>\n" in want or want in ("0", "1")
    expected = f"_like({', '.join(map(repr, [want, *options]))})" if loose else repr(want)
    if len(body) == 1 and isinstance(body[0], ast.Expr):
        helper = "_raised" if example.exc_msg else "_printed"
        return _same(f"assert {helper}(lambda: {ast.unparse(body[0].value)}) == {expected}")
    for node in syntax.statements(body, syntax.DEFINITIONS):
        if isinstance(node, ast.Expr):
            node.value = ast.Call(ast.Name("_echo", ast.Load()), [node.value], [])
    block = syntax.parse(f"with _capture({'error=True' if example.exc_msg else ''}) as _output: pass").body[0]
    block.body = body  # type: ignore[attr-defined]
    return _same(f"{ast.unparse(block)}\nassert _output[0] == {expected}")


def _called(body: list[ast.stmt]) -> str:
    return flow.callee(body[0].value) if len(body) == 1 and isinstance(body[0], ast.Expr) else ""


def _is_call_of(body: list[ast.stmt], returns: Mapping[str, str]) -> bool:
    """Whether it calls a stub itself, or compares: then no output is an answer too."""
    value = body[-1].value if isinstance(body[-1], ast.Expr) else None
    return isinstance(value, ast.Compare) or isinstance(value, ast.Call) and flow.dotted(value.func) in returns


def _is_value(want: str) -> bool:
    return bool(_literal(want) or REPR.match(want) and "\n" not in want.strip())


def _literal(want: str) -> ast.expr | None:
    try:
        [node] = syntax.parse(want.strip()).body
        if isinstance(node, ast.Expr):
            ast.literal_eval(node.value)
            return node.value
    except (SyntaxError, ValueError, TypeError):
        pass
    return None


def _same(check: str) -> Example:
    return Example(check, check)


def _joined(steps: Sequence[Example]) -> Example:
    return Example("\n".join(step.exact for step in steps), "\n".join(step.plain for step in steps))
