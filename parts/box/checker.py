"""The checker's process: it runs a job's checks or its suite, and reports facts.

It writes one JSON line for each test: what was called, what came back, and what was raised.
sandbox.py turns those facts into outcomes. When a test ends the job, by hanging or crashing,
sandbox.py sends the job again with that test left out.
"""

from __future__ import annotations

import builtins
import marshal
import os
from json.encoder import c_make_encoder, encode_basestring_ascii  # type: ignore[attr-defined]
from types import FrameType
from typing import Any, BinaryIO

from parts.box import clock, console, control, coverage, folders, loading, scope, show, suites, tricks, watch, wire
from parts.box.remote import Remote
from parts.box.show import Raised

Facts = dict[str, Any]
# The C half of json, which goes on working whatever the code or a test patches.
_chunks = c_make_encoder(None, str, encode_basestring_ascii, None, ":", ",", False, False, True)


class Checker:
    """What lasts from job to job, if the checker does."""

    def __init__(self, line: control.Control, reports: int) -> None:
        self.control, self.reports = line, reports
        self.remembered: dict[Any, Any] = {}  # for checks that are costly to prepare
        self.job: Job | None = None
        self.scratch, self.root = (encode_basestring_ascii(path)[1:-1].encode() for path in
                                   (loading.SCRATCH[0], os.path.join(loading.SCRATCH[0], watch.COPY, "")))
        self.clock = clock.Clock(lambda frame: self.job.out_of_time(frame) if self.job else None)

    def run_job(self, jobs: BinaryIO) -> None:
        job = self.job = Job(self, marshal.loads(wire.receive(jobs)))
        spotless = False
        try:
            spotless = job.run(jobs)
        except control.Fault as fault:
            job.report(fault=str(fault))
        self.clock.start(0)
        job.report_output(finished=True)
        self.control.tell(b"+" if spotless else b"-")


class Job:
    """One candidate's trial. `orders` is what sandbox.py sent."""

    def __init__(self, checker: Checker, orders: dict[str, Any]) -> None:
        self.checker, self.control, self.orders = checker, checker.control, orders
        self.code: str = orders["code"]
        self.names: list[str] = orders["names"]
        self.together: bool = orders["together"]
        self.filename = show.FILENAME
        self.folders: list[str] = []  # where the code's imports are looked for
        self.remote = Remote(self)
        self.tracer = coverage.Tracer(show.CANDIDATE)
        self.lines: dict[str, set[int]] = {}  # that other processes ran
        self.output = ""
        self.broken: Raised | None = None  # why the code cannot go on
        self.test, self.name, self.seconds = 0, "", 0.0  # which test is running, and its limit
        self.seen: Any = dict  # a function that says what the running test has seen so far

    def run(self, jobs: BinaryIO) -> bool:
        """Return whether this process can check another candidate as if it were the first."""
        if self.orders["files"] is not None and not self._lay_out():
            return False
        self.report(began=True)
        if self.orders["interactive"]:
            return self._interact(jobs.fileno())
        if self.together:
            jobs.close()
        if self.orders["suite"]:
            suites.run(self)
            return False
        spotless = scope.Session(self).run()
        self.remote.close()
        return spotless and self.orders["files"] is None

    def admit(self, tests: str, test_files: list[str]) -> tricks.Referee:
        """Get ready for the code to run in this process."""
        referee = tricks.Referee({self.filename: None} if self.orders["files"] is None else {
            os.path.abspath(path): lines and set(lines) for path, lines in self.orders["changed"].items()}, tests)
        referee.watch(builtins, __import__("math"), __import__("operator"))
        referee.protect(test_files)
        loading.make_room(self.folders, self.orders["modules"])
        if self.orders["coverage"]:
            self.tracer.start()
        return referee

    def place(self, folders: list[str] | None = None) -> tuple[Any, ...]:
        """What `Candidate.settle` needs."""
        return os.getcwd(), folders or self.folders, self.orders["modules"], show.CANDIDATE, self.orders["coverage"]

    def plan(self, names: list[str]) -> None:
        """Say that the loading is over, and which tests will follow."""
        self.report(plan=names, loaded=self._take_lines() if self.orders["coverage"] else {})

    def begin(self, name: str, seconds: float) -> None:
        """Start the clocks for a test, or with no name, for the loading that comes before the tests."""
        self.test, self.name, self.seconds = self.test + 1, name, seconds
        ours = seconds if self.together else watch.checker_seconds(seconds)
        self.control.tell(b"t", round(1000 * seconds), round(1000 * ours))
        self.checker.clock.start(ours)
        clock.back_up(ours)
        if self.orders["coverage"] and self.together:  # Again, since a RecursionError switches tracing off.
            self.tracer.start()

    def conclude(self, facts: Facts, name: str | None = None) -> None:
        """Report a test. It passed unless `facts` holds what was `raised`, or that it was `skipped`."""
        if self.orders["coverage"]:
            facts["lines"] = self._take_lines()
        if self.broken:  # Even if the check caught the news.
            facts.update(raised=self.broken, final=True)
        self.report(test=self.name if name is None else name, facts=facts)

    def out_of_time(self, frame: FrameType | None) -> None:
        place = show.place_among(show.stack(frame))
        self.broken = Raised("" if self.together else "the check itself ran out of time", "timeout", *place)
        self.conclude(self.seen(frame) if self.name else {})
        self.report_output()

    def add_lines(self, lines: dict[str, list[int]]) -> None:
        for path in set(show.CANDIDATE.values()).intersection(lines) if lines else ():
            self.lines.setdefault(path, set()).update(line for line in lines[path] if type(line) is int)

    def keep_output(self, text: str) -> None:
        self.output += text if len(self.output) < 2 * control.KEPT_OUTPUT else ""

    def report_output(self, **more: bool) -> None:
        loading.flush()
        try:
            if ours := control.head_and_tail(1):
                self.keep_output(ours)
                os.ftruncate(1, 0)
                os.lseek(1, 0, os.SEEK_SET)
        except OSError:  # The code closed it.
            pass
        self.report(output=self.output, **more)

    def report(self, **message: Any) -> None:
        """The scratch folder's random name is left out, so that the same code gets the same words."""
        line = line_of({"mark": self.orders["mark"], **message})
        line = line.replace(self.checker.root, b"").replace(self.checker.scratch, b"~")
        wire.send(self.checker.reports, b"\n" + line)

    def _take_lines(self) -> dict[str, list[int]]:
        self.remote.collect_lines()
        self.add_lines(self.tracer.take())
        lines, self.lines = self.lines, {}
        return {path: sorted(numbers) for path, numbers in lines.items()}

    def _lay_out(self) -> bool:
        """Bring the copy up to date and enter it. If earlier tests spoilt a file, the job must be sent again."""
        orders, root = self.orders, os.path.join(loading.SCRATCH[0], watch.COPY)
        try:
            os.makedirs(root, exist_ok=True)
            os.chdir(root)
            stamps = folders.bring_up_to_date(orders["kept"], orders["files"], orders["keep"])
        except OSError as error:
            raise control.Fault(f"the files could not be laid out: {error}") from None
        self.report(stamps=stamps)
        self.folders = [root, *[os.path.join(root, "src")] * os.path.isdir("src")]
        self.filename = os.path.abspath(orders["main"])
        show.CANDIDATE.update({os.path.abspath(path): path * orders["several"] for path in orders["sources"]})
        return None not in stamps.values()

    def _interact(self, keys: int) -> bool:
        child = control.Child(self.control, control.PROGRAM)
        self.seconds = self.orders["timeout"]
        program = {"text": self.code, "filename": self.filename, "argv": [self.filename], "stdin": None}
        with console.relaying(child.outputs[0], keys, self.report):
            raised = self.remote.start_and_wait(child, program)
        self.conclude({"raised": raised} if raised else {})
        return False


def line_of(message: dict[str, Any]) -> bytes:
    return "".join(_chunks(message, 0)).encode() + b"\n"
