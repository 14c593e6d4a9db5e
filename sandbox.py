"""Runs code against checks, confined, and returns a verdict that can be trusted.

The obvious way to grade is to paste the assertions under the code and run the file. Then the code
grades itself: it can return an object that equals everything, redefine `abs`, read the expected
values out of its own stack, or exit with status 0 before the first assertion. So where it can, the
sandbox judges *apart*, in two processes. The code is sent only the calls, and gives back plain data:

    checker                                   candidate
    assert add(2, 3) == 5   -- add(2, 3) -->  runs the code
    compares 5 with 5       <-- 5 ----------

But a check that patches the clock, subclasses the code's class or looks at what became of an argument
means something else across that gap. Such checks, and all test suites, are judged *together*, in one
process. There they mean exactly what they mean in Python, and the usual tricks are caught one by one.
Only the checks choose the way, and the machine is equally well protected in both.

Either way the checker reports what it saw, the server that forked it reports how it ended, and `judge`
turns those facts into outcomes. The machinery is in parts/box/, the threat model in docs/sandbox.md.
"""

from __future__ import annotations

import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from typing import Any, NamedTuple

from parts.box import jobs, launch, statuses, ways
from parts.box.checks import Check, Files, Judged, Outcome, Suite
from parts.box.jobs import Facts, Job
from parts.errors import SandboxError

GB = 1024**3
TIERS = ("auto", "kernel", "portable", "container")
PROBE_SECONDS = 0.1
MOST_TIMEOUTS = {"probes": 4, "tests": 15}  # After so many, the others are given up.


class Verdict(NamedTuple):
    """How one candidate did. With `stop_early`, the outcomes end at the first failure."""

    outcomes: list[Outcome]
    isolation: str
    cpu_seconds: float
    output: str  # the head and the tail of what it printed
    coverage: dict[str, Any] | None = None  # {"percent": ..., "missing": [lines]}, when asked for
    judged: Judged = "apart"
    lines: dict[str, dict[str, list[int]]] | None = None  # with coverage: for each test, the lines it ran, by path

    @property
    def passed(self) -> bool:
        """Nothing failed, and something passed: tests that were all skipped prove nothing."""
        return any(outcome.passed for outcome in self.outcomes) and not any(outcome.failed for outcome in self.outcomes)


class Trial:
    """What is known so far about one job, which may have to be sent more than once."""

    def __init__(self, plan: list[str]) -> None:
        self.plan = plan  # the names of its tests; a suite's are known once it has been loaded
        self.facts: dict[str, Facts] = {}
        self.cpu_seconds, self.output = 0.0, ""


class Sandbox:
    """Checks candidates, each in a process of its own. Many threads may use it at once.

    >>> with Sandbox() as box:
    ...     verdict = box.check("def add(a, b): return a - b", ["assert add(2, 3) == 5"], names=["add"])
    >>> verdict.judged, verdict.outcomes[0][1:5]
    ('apart', ('wrong value', 'add(2, 3)', '5', '-1'))

    `python` names another interpreter, whose packages are then the ones that may be imported.
    `trusted_checks` says that a person wrote every check, so one checker may serve many candidates.
    """

    def __init__(self, isolation: str = "auto", timeout: float = 10.0, packages: Sequence[str] = (),
                 python: str | None = None, *, memory: int = GB, trusted_checks: bool = False) -> None:
        self.timeout, self.packages, self.memory, self.trusted_checks = timeout, tuple(packages), memory, trusted_checks
        self.python = launch.interpreter(python) if python else None
        self._asked_for, self._tier = isolation, ""
        self._servers: set[launch.Server] = set()
        self._idle: list[launch.Server] = []
        self._lock = threading.Lock()
        self._closed = False

    def __enter__(self) -> Sandbox:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def check(self, code: str | Files, checks: Sequence[Check], *, names: Sequence[str] = (), setup: str = "",
              timeout: float | None = None, stop_early: bool = False, coverage: bool = False,
              memory: int = 0) -> Verdict:
        """Judge `code`. With no checks, the one outcome says whether it loads.

        A check is a Suite, or Python that raises if the code is wrong. The latter run in order after
        `setup`, in one namespace in which `names` are the code's. They may use `raises(Error, function,
        *args)`, and `run(stdin, *argv)` for a whole program. `timeout` is CPU seconds for each test.
        `memory` is for checks that need more bytes than the sandbox allows otherwise.
        """
        details = {"timeout": self.timeout if timeout is None else timeout, "stop_early": stop_early,
                   "coverage": coverage}
        suites = {number: check for number, check in enumerate(checks) if isinstance(check, Suite)}
        plain = {number: check for number, check in enumerate(checks) if isinstance(check, str)}
        way = ways.choose(tuple(plain.values()), tuple(names), setup) if plain else "apart"
        trials, results = [], []
        if plain or not checks:
            job = jobs.for_checks(code, plain, suites.values(), names=list(names), setup=setup,
                                  together=way == "together", **details)
            trials.append(self._try(job, memory))
            results += [(int(name or 0), plain.get(int(name or 0), ""), facts)
                        for name, facts in trials[-1].facts.items()]
        for number, suite in suites.items():
            if not (stop_early and any(earlier < number and "raised" in facts for earlier, _, facts in results)):
                trials.append(self._try(jobs.for_suite(code, suite, **details), memory))
                results += [(number, name, facts) for name, facts in trials[-1].facts.items()]
        outcomes = judge(results, stop_early)
        statuses.require_imports((facts for _, _, facts in results), bool(code) and not isinstance(code, str))
        verdict = Verdict(outcomes, self._tier, sum(trial.cpu_seconds for trial in trials),
                          "".join(trial.output for trial in trials), judged="together" if suites else way)
        return _with_coverage(verdict, code, results) if coverage else verdict

    def probe(self, code: str | Files, probes: Sequence[str], *, names: Sequence[str] = (),
              setup: str = "") -> list[Outcome]:
        """What the code answers to each probe, which is Python that ends in an expression.

        Nothing is expected, so there is no secret to keep, and probes run together with the code.

        >>> with Sandbox() as box:
        ...     outcomes = box.probe("def f(key): return {'a': 1}[key]", ["f('a')", "f('b')"], names=["f"])
        >>> [outcome.got or outcome.error for outcome in outcomes]
        ['1', "KeyError: 'b'"]
        """
        if not probes:
            return []
        job = jobs.for_checks(code, dict(enumerate(probes)), (), names=list(names), setup=setup, probing=True,
                              together=ways.reach_in(tuple(probes), tuple(names), setup), timeout=PROBE_SECONDS,
                              load_timeout=self.timeout)
        outcomes = judge([(int(name), probes[int(name)], facts) for name, facts in self._try(job).facts.items()])
        return [outcome._replace(call=outcome.check, answer=outcome.answer or statuses.answer_of(outcome))
                for outcome in outcomes]

    def _try(self, job: Job, memory: int = 0) -> Trial:
        """Send `job` until each test has its facts. A test that hangs or crashes ends the job, and fails alone."""
        trial, retried = Trial(jobs.plan_of(job)), False
        while True:
            with self._server(job.packages, memory) as server:
                reports = jobs.send(server, job, self.trusted_checks)
                self._tier = server.tier()
            if reports.killed() and not retried:  # Someone else may have done it. If it happens again, the code did.
                retried = True
                continue
            trial.plan = reports.plan or trial.plan
            trial.cpu_seconds += reports.ending["cpu_seconds"]
            trial.output = trial.output or reports.output
            for name, facts in reports.facts(trial.plan, job.orders):
                trial.facts.setdefault(name, facts)
            left = [name for name in trial.plan if name not in trial.facts]
            failed = [facts for facts in trial.facts.values() if "raised" in facts]
            if "" in trial.facts and left:  # The code did not load, and that fails every test.
                trial.facts.update(dict.fromkeys(left, trial.facts.pop("")))
            elif sum(map(statuses.timed_out, failed)) >= MOST_TIMEOUTS["probes" if job.orders["probing"] else "tests"]:
                trial.facts.update(dict.fromkeys(left, statuses.GIVEN_UP))
            elif (left or reports.loading and "" not in trial.facts) and not (failed and job.orders["stop_early"]):
                job = jobs.resumed(job, trial.facts)
                continue
            return trial

    def interact(self, code: str | Files) -> Outcome:
        """Let the user try `code` as a program, still confined, until it ends or they press Ctrl-C."""
        from parts.box import console

        if not hasattr(os, "fork"):
            raise SandboxError("trying a program needs a pseudo-terminal, which this system does not have")
        job = jobs.for_checks(code, {}, (), interactive=True, timeout=self.timeout)
        with closing(self._launch(False, interactive=True)) as server:
            try:
                reports = jobs.send(server, job, False, through=console.on_screen)
            except KeyboardInterrupt:  # That is how the user leaves, and no fault of the program's.
                return Outcome("", "passed")
        return judge([(0, *result) for result in reports.facts([""], job.orders)])[0]

    @property
    def isolation(self) -> str:
        """The tier in use: "kernel", "portable" or "container"."""
        if not self._tier:
            with self._server(False) as server:
                self._tier = server.tier()
        return self._tier

    def start(self, servers: int = 1) -> None:
        """Warm up in the background, so that the first check does not wait."""
        with self._lock:
            while len(self._servers) < servers and not self._closed:
                self._idle.append(self._launch(False))

    def close(self) -> None:
        """End every process, also those in the middle of a check, and remove their folders."""
        with self._lock:
            servers, self._servers, self._idle, self._closed = self._servers, set(), [], True
        for server in servers:
            server.hang_up()
        for server in servers:
            server.close()

    @contextmanager
    def _server(self, packages: bool, memory: int = 0) -> Iterator[launch.Server]:
        """An idle server, or else a new one. One that was interrupted is not used again."""
        with self._lock:
            if self._closed:
                raise SandboxError("the sandbox is closed")
            wanted = self._with_packages(packages), max(memory, self.memory)
            fitting = [server for server in self._idle if (server.packages, server.memory) == wanted]
            server = fitting[-1] if fitting else self._launch(packages, memory)
            self._idle = [other for other in self._idle if other is not server]
        try:
            yield server
        except BaseException:
            self._servers.discard(server)
            server.close()
            raise
        with self._lock:
            self._idle.append(server)

    def _launch(self, packages: bool, memory: int = 0, interactive: bool = False) -> launch.Server:
        tier = self._tier or self._asked_for  # Once `auto` has chosen, every later server must match it or fail.
        if tier not in TIERS:
            raise SandboxError(f"unknown isolation {tier!r}; choose from {', '.join(TIERS)}")
        kind = launch.Server
        if tier == "container":
            from parts.box import container

            kind = container.Server
        server = kind(tier, max(memory, self.memory), self._with_packages(packages), self.python, interactive)
        self._servers.add(server)
        return server

    def _with_packages(self, wanted_by_tests: bool) -> bool:
        return bool(wanted_by_tests or self.packages or self.python)


def judge(results: Sequence[tuple[int, str, Facts]], stop_early: bool = False) -> list[Outcome]:
    """An outcome for each test, given as its check's number, its name and its facts.

    A test has facts with nothing `raised` only if the checker saw it run to its end.

    >>> [outcome.status for outcome in judge([(0, "a", {}), (1, "b", {"raised": ("", "ended", 0, "", "")})])]
    ['passed', 'crash']
    """
    outcomes = []
    for number, name, facts in sorted(results, key=lambda result: result[0]):
        seen = {key: facts.get(key, "") for key in ("call", "expected", "got", "answer")}
        outcome = Outcome(name, "passed", number=number, **seen)
        if "raised" in facts:
            error, kinds, line, variables, path = facts["raised"]
            outcome = outcome._replace(status=statuses.of(kinds), line=line, variables=variables, path=path,
                                       error="" if (error, kinds) == ("AssertionError", "asserted") else error)
        elif "skipped" in facts:
            outcome = outcome._replace(status="skipped", error=facts["skipped"])
        outcomes.append(outcome)
        if stop_early and outcome.failed:
            break
    return outcomes


def _with_coverage(verdict: Verdict, code: str | Files, results: Sequence[tuple[int, str, Facts]]) -> Verdict:
    from parts.box import coverage

    lines = {name: facts.get("lines", {}) for _, name, facts in results}
    run = {line for _, _, facts in results for found in (facts.get("lines", {}), facts.get("loaded", {}))
           for line in found.get("", ())}
    parses = isinstance(code, str) and not any(outcome.status == "syntax error" for outcome in verdict.outcomes)
    return verdict._replace(lines=lines, coverage=coverage.measure(str(code), run) if parses else None)
