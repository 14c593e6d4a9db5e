"""Runs code against checks, and returns a verdict that the code cannot have tampered with.

The obvious way to grade is to paste the assertions under the code and run the file. Then the code
grades itself: it can return an object that equals everything, redefine `abs`, read the expected
values out of its own stack, or exit with status 0 before the first assertion. So there are two
processes, both confined:

    checker                                   candidate
    assert add(2, 3) == 5   -- add(2, 3) -->  runs the code
    compares 5 with 5       <-- 5 ----------

The candidate is sent only the calls, and what it sends back is rebuilt as plain data. The checker
reports what it saw, the server that forked them both reports how they ended, and `judge` below
turns those facts into outcomes. The machinery is in parts/box/, the threat model in docs/sandbox.md.
"""

from __future__ import annotations

import os
import signal
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from typing import Any, NamedTuple

from parts.box import launch, watch
from parts.box.checks import Outcome, Status
from parts.errors import SandboxError

GB = 1024**3
TIERS = ("auto", "kernel", "portable", "container")
KILLED = (-9, -15)  # SIGKILL and SIGTERM

# What an exception says about a failure, most telling first. Any other is just an "exception".
STATUS_BY_KIND: dict[str, Status] = {
    "unparsed": "syntax error",
    "asserted": "wrong value",  # An assertion of the check's. One in the candidate is an exception.
    "timeout": "timeout",
    "no-package": "missing package",
    "MemoryError": "memory",
    "ENOMEM": "memory",
    "EFBIG": "output limit",
    "EPERM": "blocked action",
    "EACCES": "blocked action",
    "EROFS": "blocked action",
    "no-thread": "blocked action",
    "gaierror": "blocked action",  # Looking up a host name needs the network too.
}

# The limits that the server enforces, since code that has passed one cannot be relied on to say so.
LIMITS: dict[str, tuple[Status, str]] = {
    "timeout": ("timeout", "used more than {timeout:g} s of CPU time"),
    "asleep": ("timeout", "waited for too long without finishing"),
    "memory": ("memory", "used more memory than the limit"),
    "output": ("output limit", f"wrote more than {watch.OUTPUT // watch.MB} MB"),
    "disk": ("output limit", f"kept more than {watch.DISK // watch.MB} MB, or {watch.FILES:,} files, on disk"),
    "threads": ("blocked action", f"started more than {watch.THREADS} threads"),
}


class Verdict(NamedTuple):
    """How one candidate did. With `stop_early`, the outcomes end at the first failure."""

    outcomes: list[Outcome]
    isolation: str
    cpu_seconds: float
    output: str  # the head and the tail of what it printed
    coverage: dict[str, Any] | None = None  # {"percent": ..., "missing": [lines]}, when asked for

    @property
    def passed(self) -> bool:
        return all(outcome.passed for outcome in self.outcomes)


class Sandbox:
    """Checks candidates, each in a process of its own. Many threads may use it at once.

    >>> with Sandbox() as box:
    ...     verdict = box.check("def add(a, b): return a - b", ["assert add(2, 3) == 5"], names=["add"])
    >>> verdict.outcomes[0][1:5]
    ('wrong value', 'add(2, 3)', '5', '-1')

    `trusted_checks` says that a person wrote every check, so one checker may serve many candidates.
    """

    def __init__(self, isolation: str = "auto", timeout: float = 10.0, packages: Sequence[str] = (), *,
                 memory: int = GB, trusted_checks: bool = False) -> None:
        self.timeout, self.packages, self.memory, self.trusted_checks = timeout, tuple(packages), memory, trusted_checks
        self._asked_for, self._tier = isolation, ""
        self._servers: set[launch.Server] = set()
        self._idle: list[launch.Server] = []
        self._lock = threading.Lock()
        self._closed = False

    def __enter__(self) -> Sandbox:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @property
    def isolation(self) -> str:
        """The tier in use: "kernel", "portable" or "container"."""
        if not self._tier:
            with self._server() as server:
                self._tier = server.tier()
        return self._tier

    def start(self, servers: int = 1) -> None:
        """Warm up in the background, so that the first check does not wait."""
        with self._lock:
            while len(self._servers) < servers and not self._closed:
                self._idle.append(self._launch())

    def check(self, code: str, checks: Sequence[str], *, names: Sequence[str] = (), setup: str = "",
              timeout: float | None = None, stop_early: bool = False, coverage: bool = False) -> Verdict:
        """Run `setup` and then each check, in one namespace in which `names` are the candidate's.

        A check is Python that raises if the code is wrong. It may use `raises(Error, function, *args)`,
        and `run(stdin_text, *argv)` for a whole program. `timeout` is CPU seconds for all of them.
        """
        job = self._job(code, checks=list(checks), names=list(names), setup=setup, stop_early=stop_early,
                        coverage=coverage, timeout=float(self.timeout if timeout is None else timeout))
        for _ in range(2):
            with self._server() as server:
                facts, found = _gather(server.run(job, self.trusted_checks))
                self._tier = server.tier()
            outcomes = judge(checks, facts, found["ending"], job["timeout"], stop_early)
            # Someone else may have killed it, which is no fault of the code's. If it happens again, it is.
            if not (outcomes[-1].status == "crash" and found["ending"]["exit"] in KILLED):
                break
        return Verdict(outcomes, self._tier, found["ending"]["cpu_seconds"], found.get("output", ""),
                       found.get("coverage"))

    def interact(self, code: str) -> Outcome:
        """Let the user try `code` as a program, still confined, until it ends or they press Ctrl-C."""
        from parts.box import console

        if not hasattr(os, "fork"):
            raise SandboxError("trying a program needs a pseudo-terminal, which this system does not have")
        screen, reports = console.Filter(), []
        with closing(self._launch(interactive=True)) as server, ExitStack() as stack:
            try:
                for report in server.run(self._job(code, interactive=True), trusted=False):
                    if "began" in report:
                        stack.enter_context(console.typing_to(server.send))
                    if "text" in report:
                        print(screen.feed(report["text"]), end="", flush=True)
                    else:
                        reports.append(report)
            except KeyboardInterrupt:  # That is how the user leaves, and no fault of the program's.
                return Outcome("", "passed")
        facts, found = _gather(reports)
        return judge([], facts, found["ending"], self.timeout)[0]

    def close(self) -> None:
        """End every process, also those in the middle of a check, and remove their folders."""
        with self._lock:
            servers, self._servers, self._idle, self._closed = self._servers, set(), [], True
        for server in servers:
            server.hang_up()
        for server in servers:
            server.close()

    @contextmanager
    def _server(self) -> Iterator[launch.Server]:
        """An idle server, or else a new one. One that was interrupted is not used again."""
        with self._lock:
            if self._closed:
                raise SandboxError("the sandbox is closed")
            server = self._idle.pop() if self._idle else self._launch()
        try:
            yield server
        except BaseException:
            self._servers.discard(server)
            server.close()
            raise
        self._idle.append(server)

    def _job(self, code: str, **details: Any) -> dict[str, Any]:
        return {"code": code, "checks": [], "names": [], "setup": "", "timeout": self.timeout, "stop_early": False,
                "coverage": False, **details}

    def _launch(self, interactive: bool = False) -> launch.Server:
        tier = self._tier or self._asked_for  # Once `auto` has chosen, every later server must match it or fail.
        if tier not in TIERS:
            raise SandboxError(f"unknown isolation {tier!r}; choose from {', '.join(TIERS)}")
        kind = launch.Server
        if tier == "container":
            from parts.box import container

            kind = container.Server
        server = kind(tier, self.memory, self.packages, interactive)
        self._servers.add(server)
        return server


def _gather(reports: Iterable[dict[str, Any]]) -> tuple[list[dict[str, Any]], dict[str, Any]]:
    """The facts of each check, and everything else that was reported."""
    facts = []
    found: dict[str, Any] = {}
    for report in reports:
        if "facts" in report:
            facts.append(report["facts"])
        found.update(report)
    if "began" not in found:  # None of the code ran, so this is our fault and says nothing about it.
        raise SandboxError(f"the sandbox failed: {found.get('fault', 'its checker did not start')}; `doctor` tests it")
    return facts, found


def judge(checks: Sequence[str], facts: list[dict[str, Any]], ending: dict[str, Any], timeout: float,
          stop_early: bool = False) -> list[Outcome]:
    """One outcome for each check. A check passes only if the checker saw it run to its end.

    >>> killed = {"limit": "", "exit": -11, "cpu_seconds": 0.1}
    >>> [outcome.status for outcome in judge(["first", "second"], [{}], killed, timeout=1)]
    ['passed', 'crash']
    """
    checks = checks or [""]  # With nothing to check, the one outcome says whether the code loads.
    outcomes = [_outcome(check, seen, ending, timeout) for check, seen in zip(checks, facts)]
    status, error = _stopped(ending, timeout)
    if len(outcomes) < len(checks):
        # The candidate could not go on, and whatever stopped it fails the remaining checks too.
        cause = outcomes[-1] if facts and facts[-1].get("final") else Outcome("", status, error=error)
        outcomes += [cause._replace(check=check, call="", expected="", got="") for check in checks[len(outcomes):]]
    elif _limit(ending, timeout) and outcomes[-1].status != status:
        # It passed a limit, and finished before the server next looked.
        outcomes[-1] = outcomes[-1]._replace(status=status, error=error)
    failures = [index for index, outcome in enumerate(outcomes) if not outcome.passed]
    outcomes = [outcome._replace(number=number) for number, outcome in enumerate(outcomes)]
    return outcomes[:failures[0] + 1] if stop_early and failures else outcomes


def _outcome(check: str, seen: dict[str, Any], ending: dict[str, Any], timeout: float) -> Outcome:
    shown = seen.get("call", ""), seen.get("expected", ""), seen.get("got", "")
    if "raised" not in seen:
        return Outcome(check, "passed", *shown)
    error, kinds, line, variables = seen["raised"]
    status: Status = next((status for kind, status in STATUS_BY_KIND.items() if kind in kinds.split()), "exception")
    if kinds == "ended":
        status, error = _stopped(ending, timeout)
    elif kinds == "garbled":
        status, error = "crash", "the code broke its connection to the checker"
    elif kinds == "timeout":
        error = error or LIMITS["timeout"][1].format(timeout=timeout)
    return Outcome(check, status, *shown, "" if error == "AssertionError" and kinds == "asserted" else error,
                   line, variables)


def _limit(ending: dict[str, Any], timeout: float) -> str:
    if ending["limit"] in LIMITS:
        return str(ending["limit"])
    return "timeout" if ending["cpu_seconds"] > timeout else ""


def _stopped(ending: dict[str, Any], timeout: float) -> tuple[Status, str]:
    """The status and the explanation for a process that ended without a word."""
    if limit := _limit(ending, timeout):
        status, error = LIMITS[limit]
        return status, error.format(timeout=timeout)
    who = "the check's process" if ending["limit"] == "checker" else "the process"
    if ending["exit"] >= 0:
        return "crash", f"{who} exited with status {ending['exit']}"
    return "crash", f"{who} was ended by a signal: {signal.strsignal(-ending['exit'])}"
