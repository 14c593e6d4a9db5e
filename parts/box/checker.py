"""The checker's process: it runs the checks, reaches the candidate only through the link, and reports facts.

It writes one JSON line for each check: what was called, what came back, and what was raised.
sandbox.py turns those facts into outcomes.
"""

from __future__ import annotations

import json
import os
import signal
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice
from typing import Any, BinaryIO

from parts.box import asserts, console, coverage, watch
from parts.box.candidate import flush
from parts.box.link import Gone, Link
from parts.box.scope import Scope
from parts.box.show import LONGEST, Raised, describe, fingerprint, show

KEPT_OUTPUT = 4000  # bytes from each end
# Importing these leaves nothing behind that could change the next candidate's verdict.
HARMLESS = frozenset({"__future__", "typing", "math", "cmath", "string", "copy", "random", "re", "itertools",
                      "functools", "collections", "heapq", "bisect", "operator"})

Facts = dict[str, Any]


class Session:
    """One candidate's checks, run in order in one namespace."""

    def __init__(self, job: dict[str, Any], link: Link) -> None:
        self.job, self.link = job, link
        self.witness = asserts.Witness()
        self.scope = Scope(link, {"raises": self.raises, **self.witness.hooks()})

    def facts(self) -> Iterator[Facts]:
        """The facts of each check, until one is `final`: the candidate cannot go on."""
        loading = self.attempt(self.scope.load, self.job)
        if "raised" in loading or not self.job["checks"]:
            yield {**loading, "final": True}
            return
        for check in self.job["checks"]:
            found = self.attempt(self._check, check)
            yield found
            if found.get("final") or "raised" in found and self.job["stop_early"]:
                return

    def attempt(self, step: Callable[..., Facts | None], *args: Any) -> Facts:
        self.witness.clear()
        self.link.called = self.link.raised = None
        raised = found = None
        try:
            found = step(*args)
        except BaseException as error:
            raised = self.link.broken or self._blame(error)
        if self.link.broken:  # Even if the check caught the news.
            return {**self._seen(failed=True, ask=False), "raised": self.link.broken, "final": True}
        if raised:
            with suppress(Gone):
                return {**self._seen(failed=True, ask=True), "raised": raised}
            return {**self._seen(failed=True, ask=False), "raised": raised}
        return found or self._seen(failed=False, ask=False)

    def raises(self, expected: Any, function: Callable[..., Any], /, *args: Any, **keywords: Any) -> bool:
        """Whether `function(*args)` raises `expected`. Any other exception fails the check as itself."""
        try:
            result = function(*args, **keywords)
        except expected:
            return True
        self.witness.seen["unraised"] = getattr(expected, "__name__", "an exception"), result
        return False

    def run_on_terminal(self) -> None:
        self.scope.tell("run_main")

    def left_no_trace(self) -> bool:
        """Whether this process can check another candidate as if it were the first."""
        link = self.link
        stopped = link.broken and link.broken.kinds != "unparsed"
        return not (stopped or link.threaded or link.codec.lent or link.received > 4 * watch.MB
                    or self.scope.imported - HARMLESS)

    def out_of_time(self, number: int, frame: Any) -> None:
        self.link.broken = Raised("the check itself ran out of time", "timeout")
        raise Gone

    def _check(self, source: str) -> Facts | None:
        try:
            code, bare = asserts.compiled(source, tuple(self.job["names"]))
        except (SyntaxError, ValueError) as error:
            return {"raised": Raised(f"SyntaxError in the check: {getattr(error, 'msg', error)}", "unparsed")}
        self.scope.execute(code)
        if not bare:
            return None
        call, value = self.witness.site[0], self.witness.seen["got"]
        return {"call": call[:LONGEST],
                "got": fingerprint(list(islice(value, 1000)) if isinstance(value, Iterator) else value)}

    def _blame(self, error: BaseException) -> Raised:
        """The candidate's own account if the exception came from there; otherwise ours."""
        theirs, account = self.link.raised or (None, None)
        if account and (theirs is error or theirs is error.__cause__):
            return account
        with suppress(Gone):
            raised = describe(error)
            return raised._replace(kinds="asserted") if isinstance(error, AssertionError) else raised
        return Raised(type(error).__name__, "")

    def _seen(self, failed: bool, ask: bool) -> Facts:
        """What the latest assertion saw. With `ask`, the candidate is asked to describe its own objects."""
        (call, relation, expected), seen = self.witness.site, self.witness.seen
        got = show(seen["got"], ask=ask) if "got" in seen else ""
        expected = relation + (show(seen["expected"], ask=ask) if "expected" in seen else expected)
        if failed and call.startswith("raises("):
            call, expected = self._last_call() or call, ""
            if "unraised" in seen:
                expected, got = f"{seen['unraised'][0]} to be raised", show(seen["unraised"][1], ask=ask)
        elif failed and self.link.called:
            function = self.scope.names.get(asserts.called_with_variables(call))
            if not call or function is self.link.called[0]:
                call = self._last_call() or call
        return {"call": call[:LONGEST], "expected": expected[:2 * LONGEST], "got": got}

    def _last_call(self) -> str:
        target, args, keywords = self.link.called or (None, (), {})
        name = next((name for name, value in self.scope.theirs.items() if value is target), None)
        shown = [*(show(arg, 200) for arg in args), *(f"{key}={show(arg, 200)}" for key, arg in keywords.items())]
        return f"{name}({', '.join(shown)})" if name and self.link.called else ""


def run_job(jobs: BinaryIO, reports: BinaryIO, link: Link, output: int) -> bool:
    """Read one job and run it. Return whether it left this process as good as new."""

    def report(**message: Any) -> None:
        reports.write(line_of(message))
        reports.flush()

    job = json.loads(jobs.readline())
    if os.read(link.incoming, 1) != b"!":
        report(fault=f"the candidate's process did not start: {read_output(output)}")
        return False
    report(began=True)
    session = Session(job, link)
    if job.get("interactive"):
        with console.relaying(output, jobs.fileno(), report):
            facts = session.attempt(session.scope.load, job)
            facts = facts if "raised" in facts else session.attempt(session.run_on_terminal)
        report(facts=facts)
        return False
    _set_timer(session.out_of_time, watch.checker_seconds(job["timeout"]))
    for facts in session.facts():
        report(facts=facts)
    if job["coverage"]:
        with suppress(Gone, Exception):
            report(coverage=coverage.measure(job["code"], set(session.scope.tell("lines_run"))))
    _set_timer(session.out_of_time, 0)
    flush()
    if printed := read_output(output):
        report(output=printed)
    return session.left_no_trace()


def _set_timer(handler: Callable[[int, Any], None], seconds: float) -> None:
    if hasattr(signal, "setitimer"):
        signal.signal(signal.SIGPROF, handler)
        signal.setitimer(signal.ITIMER_PROF, seconds)


def read_output(output: int) -> str:
    """The head and the tail of what was printed."""
    size = os.fstat(output).st_size
    if not size:
        return ""
    os.lseek(output, 0, os.SEEK_SET)
    if size <= 2 * KEPT_OUTPUT:
        return os.read(output, size).decode("utf-8", "replace")
    head = os.read(output, KEPT_OUTPUT)
    os.lseek(output, size - KEPT_OUTPUT, os.SEEK_SET)
    gap = f"\n... {size - 2 * KEPT_OUTPUT:,} bytes left out ...\n".encode()
    return (head + gap + os.read(output, KEPT_OUTPUT)).decode("utf-8", "replace")


def line_of(message: dict[str, Any]) -> bytes:
    return json.dumps(message).encode() + b"\n"
