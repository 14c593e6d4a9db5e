"""What running a suite means for both runners: which tests to run, their clocks, and a failure in a few words.

`unittests` and `pytests` drive the real runners, and tell a `Trial` what happened.
"""

from __future__ import annotations

import ast
import builtins
import os
import re
import sys
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from io import FileIO
from types import FrameType
from typing import TYPE_CHECKING, Any

from parts.box import asserts, folders, loading, pytests, scope, show, subprocesses, unittests
from parts.box.show import LONGEST, Raised

if TYPE_CHECKING:
    from parts.box.checker import Facts, Job

SKIPS = ("SkipTest", "Skipped", "XFailed", "Exit", "_ShouldStop")


class Trial:
    def __init__(self, job: Job) -> None:
        import unittest

        self.job, self.orders = job, job.orders
        self.select: list[str] = job.orders["suite"]["select"]
        self.named = {chosen for chosen in self.select if "::" in chosen}
        self.done = set(job.orders["done"])
        self.tests = {os.path.abspath(path): path for path in job.orders["suite"]["tests"]}
        self.compared: tuple[str, Any, Any] | None = None  # the relation and the operands of a failed assertion
        self.witness = asserts.Witness()  # the same for a plain `assert`, where pytest does not tell us
        vars(builtins).update(self.witness.hooks())
        self.stopped = False
        self.root = os.getcwd()
        texts = [_read(path) for path in self.tests] if job.orders["changed"] else []
        self.fresh = folders.contents(".") if job.orders["runs"] else None
        self.referee = job.admit("\n".join(texts), list(self.tests))
        unittests.guard_assertions(self)
        self.referee.watch(unittest, unittest.TestCase, unittest.TestResult, unittest.TestSuite, unittest.TestLoader,
                           unittest.case, vars(unittest.case)["_Outcome"])
        job.remote.tests = list(self.tests) if job.orders["changed"] else []
        job.seen = lambda frame: self._seen(show.stack(frame))

    def begin_file(self, path: str) -> None:
        self.referee.refused = ""
        self.job.report(loading=path)
        self.job.begin(path, self.orders["load_timeout"])

    def end_file(self, path: str, facts: Facts) -> None:
        """A file has an outcome of its own only if it could not be loaded, or was skipped whole."""
        self.referee.rule_on(facts)
        if facts:
            self.job.conclude(facts, path)
            self.done.add(path)
            self.stopped = "raised" in facts and self.orders["stop_early"]
        self.job.report(loading="")
        self.job.name = ""

    def choose(self, names: list[str]) -> list[str]:
        """Which of the tests that were found are still to run. One that was asked for and is not there fails."""
        wanted, missing = [], set(self.named)
        for name in names:
            asked = self.named.intersection(_prefixes(name))
            missing -= asked
            if asked or not self.named or not {".", *_prefixes(name)}.isdisjoint(self.select):
                wanted.append(name)
        for name in sorted(missing - self.done):
            if name.partition("::")[0] not in self.done and not self.stopped:
                self.conclude(name, {"raised": Raised("there is no such test", "")})
        wanted = [] if self.stopped else [name for name in wanted if name not in self.done]
        self.job.plan(wanted)
        return wanted

    def begin(self, name: str) -> None:
        self.compared, self.referee.refused = None, ""
        self.witness.clear()
        self.job.begin(name, self.orders["timeout"])

    def conclude(self, name: str, facts: Facts) -> None:
        self.referee.rule_on(facts)
        self.job.conclude(facts, name)
        self.done.add(name)
        self.stopped = bool(self.job.broken or "raised" in facts and self.orders["stop_early"])
        if self.fresh is not None:
            folders.restore(self.root, self.fresh)

    def failure(self, error: BaseException) -> Facts:
        raised = asserts.blame(error, lambda filename: filename in self.tests)
        if raised.kinds == "asserted":
            raised = raised._replace(error=raised.error.partition("\n")[0])
        facts = self._seen(show.frames_of(error), raised.kinds == "asserted")
        return {**facts, "raised": raised}

    def skip(self, reason: str, error: BaseException | None) -> Facts:
        """Only a test may skip itself."""
        while error:
            raised = show.describe(error)
            frames = [frame for frame, _ in show.frames_of(error) if frame.f_code.co_filename in show.CANDIDATE]
            if type(error).__name__ in SKIPS and frames and frames[0].f_code.co_filename in self.referee.theirs:
                return {"raised": raised._replace(error=f"{raised.error} (only a test may skip itself)", kinds="")}
            error = error.__cause__ or error.__context__
        return {"skipped": reason[:LONGEST]}

    def _seen(self, frames: Iterable[tuple[FrameType, int]], asserted: bool = False) -> Facts:
        """The call in the test's failing statement, and what its assertion compared."""
        frame, line = next((place for place in frames if place[0].f_code.co_filename in self.tests), (None, 0))
        if not frame:
            return {}
        relation, got, expected = self.compared if asserted and self.compared else ("", None, None)
        with suppress(SyntaxError, ValueError, OSError):
            statement, call, turned = _subject(_statements(frame.f_code.co_filename), line)
            facts = {"call": asserts.with_values(call, frame)[:LONGEST]}
            if asserted and isinstance(statement, ast.Assert) and "got" in (seen := self.witness.seen):
                relation, got, expected = self.compared = self.witness.site[1], seen["got"], seen.get("expected", ...)
                turned = False
            if asserted and self.compared:
                if turned and relation in TURNED_ROUND:
                    relation, got, expected = TURNED_ROUND[relation], expected, got
                facts["got"] = show.show(got, ask=True)
                facts["expected"] = relation + (show.show(expected, ask=True) if expected is not ... else "")
            return facts
        return {}


TURNED_ROUND = {asserts.RELATIONS[relation]: words for relation, words in asserts.TURNED_ROUND.items()}


def run(job: Job) -> None:
    """Run the job's suite, in the copy, which is the current folder."""
    job.begin("", job.orders["load_timeout"])
    temporary = os.path.join(loading.SCRATCH[0], "tmp")
    os.makedirs(temporary, exist_ok=True)
    os.environ.update(TMPDIR=temporary)
    sys.dont_write_bytecode = not job.orders["keep"]
    if not job.orders["several"]:
        vars(builtins).update(run=job.remote.run, raises=scope.Raises())
    subprocesses.allow_python(job)
    if job.orders["suite"]["runner"] == "pytest":
        try:
            import pytest
        except ImportError as error:
            job.conclude({"raised": Raised(f"{error.name}", "no-package no-runner")})
            return
        pytests.run(Trial(job), pytest)
    else:
        unittests.run(Trial(job))


def _prefixes(name: str) -> list[str]:
    """
    >>> _prefixes("a/b.py::C::d[1]")
    ['a', 'a/b.py', 'a/b.py::C', 'a/b.py::C::d', 'a/b.py::C::d[1]']
    """
    return [name[:found.start()] for found in re.finditer(r"/|::|\[|$", name)]


def _subject(everything: list[ast.stmt], line: int) -> tuple[ast.stmt | None, str, bool]:
    """The statement at `line`, the source of what it tests, and whether its expected value comes first."""
    statements = [node for node in everything if node.lineno <= line]
    holding = [node for node in statements if line <= (node.end_lineno or 0)]
    if not holding:
        return None, "", False
    statement = max(holding, key=lambda node: (node.lineno, node.col_offset))
    if isinstance(statement, ast.With):  # with self.assertRaises(...):
        statement = statement.body[-1]
    tested = statement.test if isinstance(statement, ast.Assert) else getattr(statement, "value", None)
    operands = [tested] if tested else []
    if isinstance(tested, ast.Compare):
        operands = [tested.left, tested.comparators[0]]
    elif isinstance(tested, ast.Call) and getattr(tested.func, "attr", "").startswith("assert"):
        operands = tested.args[:2]
        if len(operands) == 2 and "Raises" in ast.unparse(tested.func):
            operands = [ast.Call(operands[1], tested.args[2:], [])]
    if not operands:
        return None, "", False
    start = max((node.lineno for node in holding if isinstance(node, asserts.DEFINITIONS)), default=0)
    calls = {ast.unparse(node.targets[0]): node.value for node in sorted(statements, key=lambda node: node.lineno)
             if isinstance(node, ast.Assign) and node.lineno > start and isinstance(node.value, ast.Call)}
    operands = [calls.get(ast.unparse(operand), operand) for operand in operands]  # after `result = f(2)`
    turned = len(operands) == 2 and asserts.turned_round(operands[0], ast.Eq, operands[1])
    return statement, ast.unparse(operands[turned]), turned


@cache
def _statements(path: str) -> list[ast.stmt]:
    return [node for node in ast.walk(ast.parse(_read(path))) if isinstance(node, ast.stmt)]


def _read(path: str) -> str:
    with FileIO(path) as file:  # A test may have patched `open`.
        return file.readall().decode("utf-8-sig", "replace")
