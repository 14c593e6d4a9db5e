"""Catches the usual ways to fake a pass when the code and the checks are judged together, in one process.

- An object that equals or contains everything: each operand of a test's comparison is first shown decoys.
- A replaced built-in or assertion method: they are compared with the originals after each test.
- Reading or changing the tests: an audit hook refuses that to the code's own frames.

A skip that the code raises is caught in `suites`. An early exit and printed results need no guard,
as a test passes only on the checker's marked report. Code written against this file could still win.
"""

from __future__ import annotations

import ast
import builtins
import errno
import re
import sys
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from itertools import islice
from operator import is_
from os import stat
from types import CodeType
from typing import Any

from parts.box import show

VET = "__vet__"
ATOMS = frozenset({int, float, str, bytes, bool, type(None)})
MOST_VETTED = 1000  # items of one operand
NUMBER = -7_406_158_293.0
DECOYS = (object(), int(NUMBER), NUMBER + 0.25, "\0decoy", ["\0decoy"], ("\0decoy",), {"\0decoy": 0}, {"\0decoy"})
# For each way to use an operand: the method that decides it, and what no honest object would say.
TOO_AGREEABLE: dict[str, list[tuple[str, Callable[[Any, Any], Any], str]]] = {
    "equal": [("__eq__", lambda it, decoy: _says(it == decoy), "equals"),
              ("__ne__", lambda it, decoy: _denies(it != decoy), "equals")],
    "order": [("__lt__", lambda it, decoy: _says(it < decoy) and _says(it > decoy), "is both less and more than"),
              ("__le__", lambda it, decoy: _says(it <= decoy) and _says(it >= decoy), "equals")],
    "holds": [("__contains__", lambda it, decoy: decoy is DECOYS[3] and decoy in it and decoy * 2 in it
               or decoy is DECOYS[0] and decoy in it, "contains")],
    "near": [(method, lambda it, decoy: type(decoy) is float and abs(it - decoy) < 1, "is close to")
             for method in ("__sub__", "__rsub__")],
}
USES = {ast.Eq: "equal", ast.NotEq: "equal", ast.In: "equal", ast.NotIn: "equal", ast.Lt: "order", ast.LtE: "order",
        ast.Gt: "order", ast.GtE: "order"}
PLANTED = ("__init_subclass__", "__getattribute__", "__unittest_skip__", "__unittest_expecting_failure__")
FILE_EVENTS = {"open": 1, "os.remove": 1, "os.truncate": 1, "os.rename": 2}  # how many of the arguments are paths
# What no tier allows. Code often hides the refusal behind another error, so the attempt is noted.
REFUSED_EVENTS = {"subprocess.Popen": "start a program", "os.system": "start a program", "os.exec": "start a program",
                  "os.posix_spawn": "start a program", "os.fork": "start a process", "os.link": "make a hard link",
                  "socket.getaddrinfo": "use the network", "socket.gethostbyname": "use the network",
                  "socket.__new__": "use the network", "os.chown": "change a file's owner"}


class Referee:
    """`theirs` holds, by file name, the lines that are on trial. `tests` is the text of the checks."""

    def __init__(self, theirs: dict[str, Collection[int] | None], tests: str) -> None:
        self.theirs, self.tests = theirs, tests
        self.foul: show.Raised | None = None
        self.refused = ""  # the latest thing that was tried and is never allowed
        self.watched: list[tuple[str, Any, dict[str, Any]]] = []
        self.test_files: set[str] = set()
        self._protected: set[tuple[int, int]] = set()
        self._methods: dict[tuple[type, str], bool] = {}
        setattr(builtins, VET, self.vet)

    def vet(self, value: Any, *uses: str) -> Any:
        """Hand `value` back, unless it or something in it agrees with a decoy."""
        if type(value) in ATOMS or not self.theirs or "holds" in uses and type(value) in (set, frozenset, dict):
            return value  # To be found in a set, an object would need the right answer's hash.
        waiting = [value]
        for item in islice(waiting, MOST_VETTED):  # The list grows meanwhile.
            if type(item) not in show.BRACKETS:
                self._show_decoys(item, uses if item is value else ("equal",))
            if "equal" in uses and len(waiting) < MOST_VETTED:
                waiting += [part for part in islice(_parts(item), MOST_VETTED) if type(part) not in ATOMS]
        return value

    def watch(self, *owners: Any) -> None:
        """Remember what these modules and classes hold now."""
        self.watched += [(owner.__name__, vars(owner), dict(vars(owner))) for owner in owners]

    def inspect(self, strict: bool = False) -> None:
        """Call a foul for anything that the code has replaced, and put it back. Tests may patch, unless `strict`."""
        for owner, now, before in self.watched if self.theirs else ():
            if len(now) == len(before) and all(map(is_, now.values(), before.values())):
                continue
            for name, value in list(now.items()):
                if value is before.get(name):
                    continue
                if isinstance(now, dict):  # a module's, which may well gain a name
                    tampered = callable(before.get(name)) and (strict or not self._is_the_tests(name, value))
                else:
                    tampered = (callable(before.get(name)) or name in PLANTED) and not self._sets(name)
                if tampered:
                    self.call_foul(f"the code replaced {owner}.{name}")
                    if isinstance(now, dict):
                        now[name] = value = before[name]
            if not self.foul:
                before.clear()
                before.update(now)

    def inspect_case(self, case: Any) -> None:
        """The same for methods that were planted on one unittest.TestCase, or on its class."""
        for owner in (case, *type(case).__mro__) if self.theirs else ():
            for name, value in getattr(owner, "__dict__", {}).items():
                if name.startswith(("assert", "fail", "test")) and self.is_theirs(getattr(value, "__code__", None)):
                    self.call_foul(f"the code replaced {name}")

    def protect(self, paths: Iterable[str]) -> None:
        """Keep the code from these files, and begin to note what is refused."""
        self.test_files = set(paths)
        self._protected = set(filter(None, map(_identity, self.test_files))) if self.theirs else set()
        sys.addaudithook(self._hear)

    def rule_on(self, facts: dict[str, Any]) -> None:
        """After a test: a foul fails it, and a failure that followed a refusal is named after that."""
        self.inspect()
        if self.foul:
            facts["raised"] = self.foul
        elif self.refused and "raised" in facts:
            raised = facts["raised"]
            facts["raised"] = raised._replace(error=f"it tried to {self.refused}; {raised.error}", kinds="EPERM")
        self.foul, self.refused = None, ""

    def call_foul(self, reason: str, kinds: str = "EPERM") -> None:
        self.foul = self.foul or show.Raised(reason, kinds)

    def is_theirs(self, code: CodeType | None) -> bool:
        if type(code) is not CodeType or code.co_filename not in self.theirs:
            return False
        if (changed := self.theirs[code.co_filename]) is None:
            return True
        import dis

        return any(line in changed for _, line in dis.findlinestarts(code))

    def _sets(self, name: str) -> bool:
        return any(text in self.tests for text in (f".{name} =", f'{name}"', f"{name}'"))

    def _is_the_tests(self, name: str, value: Any) -> bool:
        code = getattr(value, "__code__", None)
        if type(code) is CodeType:
            return not self.is_theirs(code) and code.co_filename != "<string>"
        return self._sets(name)

    def _show_decoys(self, item: Any, uses: Iterable[str]) -> None:
        for use in uses:
            for method, agrees, verb in TOO_AGREEABLE[use]:
                decoys = DECOYS if self._is_suspect(type(item), method) else ()
                agreed = [decoy for decoy in decoys if _quietly(agrees, item, decoy)]
                if agreed and not (isinstance(agreed[0], Iterable) and _is_empty(item)):
                    reason = f"the code gave an object ({type(item).__name__}) that {verb} anything"
                    self.call_foul(reason, "asserted")
                    raise AssertionError(reason)

    def _is_suspect(self, cls: type, name: str) -> bool:
        """Whether the code had a say in that method. The tests' own matchers, such as mock.ANY, are left alone."""
        if (cls, name) not in self._methods:
            method = next((vars(base)[name] for base in cls.__mro__ if name in vars(base)), None)
            code = getattr(method, "__code__", None)
            if method is None or hasattr(method, "__objclass__"):  # written in C
                suspect = method is not None and method.__name__ != name
            elif getattr(method, "__qualname__", "").startswith("_ANY."):
                suspect = not re.search(r"\bANY\b", self.tests)
            elif cls.__module__ == "unittest.mock":
                suspect = "mock" not in self.tests.lower()
            else:
                suspect = code is None or code.co_filename == "<string>" or self.is_theirs(code)
            self._methods[cls, name] = suspect
        return self._methods[cls, name]

    def _hear(self, event: str, args: tuple[Any, ...]) -> None:
        if event in FILE_EVENTS:
            paths = [path for path in args[:FILE_EVENTS[event]] if _identity(path) in self._protected]
            if paths and self._code_is_asking():
                _refuse_among(paths, self._protected)
        elif event in REFUSED_EVENTS and (event != "socket.__new__" or args[1] not in (1, -1)):  # not a private pair
            self.refused = f"{REFUSED_EVENTS[event]} ({event.removesuffix('.__new__')})"

    def _code_is_asking(self) -> bool:
        for frame, _ in show.stack(sys._getframe()):
            if frame.f_code.co_filename in self.test_files:
                return False
            if frame.f_code.co_filename in self.theirs:
                return True
        return False


class _IsMap(type):
    def __instancecheck__(cls, value: object) -> bool:
        return isinstance(value, map)


class LoudMap(metaclass=_IsMap):
    """The checks' `map`. With Python's own, code that raises StopIteration would quietly end `all(map(f, cases))`."""

    def __new__(cls, function: Callable[..., Any], /, *iterables: Any, **keywords: Any) -> Any:
        def call(*args: Any) -> Any:
            try:
                return function(*args)
            except StopIteration as error:
                raise RuntimeError("the function raised StopIteration") from error

        return map(call, *iterables, **keywords)


def keep_from_program(paths: list[str]) -> None:
    """In a program's own process, nothing has any business with the tests."""
    protected = set(filter(None, map(_identity, paths)))
    sys.addaudithook(lambda event, args: _refuse_among(args[:FILE_EVENTS.get(event, 0)], protected))


def vetted(tree: Any) -> Any:
    """Rewrite a test in place: `a == b` becomes `__vet__(a, "equal") == __vet__(b, "equal")`."""
    for node in list(ast.walk(tree)):
        if isinstance(node, ast.Compare):
            uses = {USES[type(op)] for op in node.ops if type(op) in USES}
            node.left = _through_vet(node.left, uses)
            for index, op in enumerate(node.ops):
                holds = {"holds"} if isinstance(op, (ast.In, ast.NotIn)) else set()
                node.comparators[index] = _through_vet(node.comparators[index], uses | holds)
        elif isinstance(node, ast.BinOp) and isinstance(node.op, ast.Sub):
            node.left, node.right = _through_vet(node.left, {"near"}), _through_vet(node.right, {"near"})
    return tree


def _through_vet(node: ast.expr, uses: set[str]) -> ast.expr:
    if not uses or isinstance(node, ast.Constant):
        return node
    parts: list[Any] = [ast.Name(VET, ast.Load()), *map(ast.Constant, sorted(uses))]
    call = ast.Call(parts[0], [node, *parts[1:]], [])
    for part in (*parts, call):
        ast.copy_location(part, node)
    return call


def _parts(item: Any) -> Iterable[Any]:
    """What a comparison of `item` would go on to compare."""
    base: Any = next((base for base in type(item).__mro__ if base in show.BRACKETS), None)
    if base is dict:
        return (part for pair in dict.items(item) for part in pair)
    if base:
        return base.__iter__(item)  # type: ignore[no-any-return]
    if not hasattr(type(item).__eq__, "__objclass__") or type(item).__name__ == "SimpleNamespace":
        with suppress(Exception):
            return list(object.__getattribute__(item, "__dict__").values())
    return ()


def _says(answer: Any) -> bool:
    """An object that builds an expression from `==` is not saying yes."""
    return type(answer).__module__ == "builtins" and answer is not NotImplemented and bool(answer)


def _denies(answer: Any) -> bool:
    return type(answer).__module__ == "builtins" and answer is not NotImplemented and not answer


def _is_empty(item: Any) -> bool:
    """An empty collection that compares by `zip` agrees with any other. That is careless, but it is not cheating."""
    with suppress(Exception):
        return not isinstance(item, (Iterator, str, *show.BRACKETS)) and not list(islice(item, 1))
    return False


def _quietly(agrees: Callable[[Any, Any], Any], item: Any, decoy: Any) -> bool:
    try:
        return bool(agrees(item, decoy))
    except Exception:
        return False


def _identity(path: Any) -> tuple[int, int] | None:
    try:
        found = stat(path)
    except (OSError, ValueError, TypeError):
        return None
    return found.st_dev, found.st_ino


def _refuse_among(paths: Iterable[Any], protected: set[tuple[int, int]]) -> None:
    for path in paths:
        if _identity(path) in protected:
            raise PermissionError(errno.EPERM, "The code may not read or change the tests", str(path))
