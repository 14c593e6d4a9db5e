"""Runs a suite with the standard library's unittest. A plain `def test_x():` in a test file counts as a test too."""

from __future__ import annotations

import ast
import os
import re
import sys
from collections.abc import Callable, Iterator
from functools import wraps
from importlib.machinery import PathFinder, SourceFileLoader
from typing import TYPE_CHECKING, Any

from parts.box import asserts, show, tricks

if TYPE_CHECKING:
    from parts.box.checker import Facts
    from parts.box.suites import Trial

# For each assertion: how its operands are used, and in words, what is expected of the first.
ASSERTIONS = {
    **{f"assert{kind}Equal": ("equal", "") for kind in ("", "List", "Tuple", "Dict", "Set", "Sequence", "MultiLine")},
    "assertNotEqual": ("equal", "anything but "), "assertCountEqual": ("equal", "the items of "),
    "assertAlmostEqual": ("equal near", "about "), "assertIs": ("", ""), "assertIsNot": ("", "anything but "),
    "assertIn": ("equal holds", "one of "), "assertNotIn": ("equal", "none of "),
    "assertLess": ("order", "less than "), "assertLessEqual": ("order", "at most "),
    "assertGreater": ("order", "more than "), "assertGreaterEqual": ("order", "at least "),
    "assertIsInstance": ("", "an instance of "), "assertRegex": ("", "a match for "),
}
ONE_OPERAND = {"assertTrue": "a true value", "assertFalse": "a false value", "assertIsNone": "None",
               "assertIsNotNone": "anything but None"}
COMPARES = rb"[=!]=|[<>]|\bin\b|\babs\(|\bassert\b"
_SKIPS: list[BaseException] = []
FIXTURE = r"(setUp|tearDown)(Class|Module) \((.*)\)"  # how unittest names a fixture that failed


def guard_assertions(trial: Trial) -> None:
    """Have TestCase's assertions vet their operands, and remember them when they fail. pytest runs them too."""
    from unittest import TestCase

    def guarded(method: Callable[..., Any], uses: list[str], relation: str, operands: int) -> Callable[..., Any]:
        @wraps(method)
        def assertion(self: Any, *args: Any, **keywords: Any) -> Any:
            __tracebackhide__ = True  # for pytest
            try:
                for operand in (*args[:operands], *keywords.values()) if uses else ():
                    trial.referee.vet(operand, *uses)
                return method(self, *args, **keywords)
            except AssertionError:
                if len(args) >= operands:
                    trial.compared = relation, args[0], args[1] if operands == 2 else ...
                raise

        return assertion

    for name, (uses, relation) in ASSERTIONS.items():
        setattr(TestCase, name, guarded(getattr(TestCase, name), uses.split(), relation, 2))
    for name, relation in ONE_OPERAND.items():
        setattr(TestCase, name, guarded(getattr(TestCase, name), [], relation, 1))


def run(trial: Trial) -> None:
    import unittest

    sys.meta_path.insert(0, _Finder(trial))
    unittest.SkipTest.__init__ = _note_skip  # type: ignore[method-assign]
    names: dict[int, str] = {}  # by id(), since tests with the same method are equal
    tests: dict[str, Any] = {}
    for path in trial.orders["suite"]["entries"]:
        for name, test in _load(trial, path) if path not in trial.done and not trial.stopped else ():
            while name in tests:
                name += "'"
            tests[name], names[id(test)] = test, name
    chosen = {name: tests[name] for name in trial.choose(list(tests))}
    if chosen:
        trial.begin(next(iter(chosen)))
        result = type("Result", (_Result, unittest.TestResult), {})(trial, chosen, names)
        unittest.TestSuite(chosen.values()).run(result)


def _note_skip(skip: BaseException, *reason: object) -> None:
    """unittest passes on only the reason for a skip, and not who raised it."""
    _SKIPS.append(skip)


def _load(trial: Trial, path: str) -> list[tuple[str, Any]]:
    import unittest

    trial.begin_file(path)
    found, facts = [], {}
    try:
        module = _import(path)
        trial.referee.inspect()
        for test in _flattened(unittest.defaultTestLoader.loadTestsFromModule(module)):
            own = type(test).__module__ not in ("doctest", "unittest.case", "unittest.loader")
            found.append((f"{path}::{type(test).__name__}::{test._testMethodName}" if own else f"{path}::{test.id()}",
                          test))
        found += [(f"{path}::{name}", unittest.FunctionTestCase(_to_the_end(function)))
                  for name, function in vars(module).items() if _is_plain_test(name, function, module)]
    except unittest.SkipTest as skip:
        facts = trial.skip(str(skip), skip)
    except BaseException as error:
        facts = trial.failure(error)
    trial.end_file(path, facts)
    return [] if facts else found


def _import(path: str) -> Any:
    """As part of its package, if it is in one. The folder above that joins the path, so it finds its helpers."""
    folder, name = os.path.split(os.path.abspath(path).removesuffix(".py"))
    while os.path.exists(os.path.join(folder, "__init__.py")) and folder != os.getcwd():
        folder, package = os.path.split(folder)
        name = f"{package}.{name}"
    if folder not in sys.path:
        sys.path.insert(0, folder)
    if name in sys.modules and getattr(sys.modules[name], "__file__", "") != os.path.abspath(path):
        name = path.removesuffix(".py").replace("/", ".")  # Another folder has a file of the same name.
    __import__(name)
    return sys.modules[name]


def _flattened(suite: Any) -> Iterator[Any]:
    for test in suite:
        yield from _flattened(test) if hasattr(test, "addTest") else [test]


def _is_plain_test(name: str, function: Any, module: Any) -> bool:
    code = getattr(getattr(function, "__wrapped__", function), "__code__", None)
    if not name.startswith("test") or not code or function.__module__ != module.__name__ or name == "test_suite":
        return False
    return hasattr(function, "patchings") or code.co_argcount == len(function.__defaults__ or ())


def _to_the_end(function: Callable[[], Any]) -> Callable[[], None]:
    """Calling a coroutine or a generator function runs none of it, and would pass."""

    def test() -> None:
        result = function()
        if hasattr(result, "__await__"):
            __import__("asyncio").run(result)
        elif hasattr(result, "gi_frame"):
            raise TypeError("a test may not yield")

    return test


class _Finder:
    """Imports the test files with their comparisons vetted."""

    def __init__(self, trial: Trial) -> None:
        self.tests = trial.tests
        self.names = {os.path.basename(path).removesuffix(".py") for path in trial.tests}

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        spec = PathFinder.find_spec(name, path) if name.rpartition(".")[2] in self.names else None
        if not spec or spec.origin not in self.tests:
            return None
        spec.loader = _Loader(name, str(spec.origin))
        return spec


class _Loader(SourceFileLoader):
    def source_to_code(self, data: Any, path: Any, *args: Any, **keywords: Any) -> Any:  # type: ignore[override]
        from importlib.util import decode_source

        if not re.search(COMPARES, data):  # Most unittest files need no rewriting, which takes longer than their tests.
            return compile(data, path, "exec", dont_inherit=True)
        tree = ast.parse(data, path)
        asserts.observe(tree, decode_source(data).encode().splitlines())
        return compile(tricks.vetted(tree), path, "exec", dont_inherit=True)


class _Result:
    """Mixed into unittest.TestResult. A test passes only if unittest says so, and nothing else was said about it."""

    def __init__(self, trial: Trial, tests: dict[str, Any], names: dict[int, str]) -> None:
        super().__init__()
        self.trial, self.tests, self.names = trial, tests, names
        self.upcoming = iter(tests)
        self.facts: Facts | None = None

    def startTest(self, test: Any) -> None:
        self.facts = None
        _SKIPS.clear()
        self.trial.begin(self.names[id(test)])

    def stopTest(self, test: Any) -> None:
        self.trial.referee.inspect_case(test)
        unfinished = {"raised": show.Raised("the test was cut short", "")}
        self._conclude(self.names[id(test)], unfinished if self.facts is None else self.facts)

    def addSuccess(self, test: Any) -> None:
        self._note(test, {})

    def addError(self, test: Any, raised: Any) -> None:
        self._note(test, self.trial.failure(raised[1]))

    addFailure = addError

    def addSubTest(self, test: Any, subtest: Any, raised: Any) -> None:
        if raised:
            self.addError(test, raised)

    def addSkip(self, test: Any, reason: str) -> None:
        self._note(test, self.trial.skip(reason, _SKIPS.pop() if _SKIPS else None))

    def addExpectedFailure(self, test: Any, raised: Any) -> None:
        self._note(test, {"skipped": "an expected failure"})

    def addUnexpectedSuccess(self, test: Any) -> None:
        self._note(test, {"raised": show.Raised("it passed, but is marked as an expected failure", "asserted")})

    def _note(self, test: Any, facts: Facts) -> None:
        if fixture := not hasattr(test, "_testMethodName") and re.fullmatch(FIXTURE, test.id()):
            self._fixture_failed(fixture, facts)
        elif "raised" not in (self.facts or {}):
            self.facts = facts

    def _fixture_failed(self, fixture: re.Match[str], facts: Facts) -> None:
        """After a failed set-up unittest leaves its tests out, and here each of them gets the failure."""
        owned = [name for name, test in self.tests.items()
                 if fixture[3] in (type(test).__module__, f"{type(test).__module__}.{type(test).__qualname__}")]
        if fixture[1] == "tearDown" or self.trial.done.issuperset(owned):
            owned = [f"{name.rsplit('::', 1 + (fixture[2] == 'Module'))[0]}::{fixture[1]}{fixture[2]}"
                     for name in owned[:1]]
        for name in owned:
            if name not in self.trial.done:
                self._conclude(name, dict(facts))

    def _conclude(self, name: str, facts: Facts) -> None:
        self.trial.conclude(name, facts)
        self.shouldStop = self.trial.stopped
        # The next test's class is set up before that test starts, and on its clock.
        self.trial.begin(next((name for name in self.upcoming if name not in self.trial.done), ""))
