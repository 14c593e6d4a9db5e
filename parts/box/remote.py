"""The code as the checker reaches it in another process: its functions, `calls`, and `run`."""

from __future__ import annotations

import _thread
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from parts.box import control, folders, show, watch, wire
from parts.box.show import Failed, Raised, ending

if TYPE_CHECKING:
    from parts.box.checker import Job


class Gone(BaseException):
    """The candidate's process has ended, or no longer makes sense. `Job.broken` remembers, even if this is caught."""


class Ran(str):
    """What a program printed, which also has the rest of what it did."""

    stdout: str
    stderr: str
    status: int
    files: dict[str, str]  # those that it made or changed


class Remote:
    def __init__(self, job: Job) -> None:
        self.job = job
        self.child: control.Child | None = None  # the process that holds the functions
        self.reader = wire.Reader(lambda *args: self.ask("look", *args))
        self.test = -1  # the latest that the child was given its time for
        self.streaming = False
        self.row: tuple[str, Sequence[Any]] | None = None  # the call that `calls` has come to
        self.limit = 0.0  # and its own CPU seconds, if it has them
        self.raised: tuple[BaseException, Raised] | None = None  # the code's latest exception, and its account of it
        self.tests: list[str] = []  # files that a program may not open
        self._one_program = _thread.allocate_lock()

    def function(self, name: str) -> Callable[..., Any]:
        def call(*args: Any, **keywords: Any) -> Any:
            return self.ask("call", name, args, keywords)

        call.__name__ = name
        return call

    def load(self) -> None:
        self.close()
        job = self.job
        self.child, self.test = control.Child(job.control, control.FUNCTIONS), -1
        self.ask("load", job.place(), job.code, job.filename, job.names)

    def ask(self, *request: Any) -> Any:
        """Call a method of `candidate.Candidate`, and return its result or raise its exception."""
        self._send(*request)
        return self._receive()[1]

    def calls(self, name: str, rows: Sequence[Sequence[Any]], seconds: float | Sequence[float] = ()) -> Iterator[Any]:
        """The result of calling the code's `name` with each row of arguments. All the rows travel at once."""
        if self.streaming or not self.child:  # It may still be busy with rows that nobody waited for.
            self.load()
        rows = list(rows)
        limits = [seconds] * len(rows) if isinstance(seconds, (int, float)) else list(seconds or ())
        if limits:
            self.job.begin(self.job.name, max(self.job.seconds, watch.MANY_CALLS))
        self._send("call_each", name, rows, limits)
        self.streaming = True
        for index, row in enumerate(rows):
            self.row, self.limit = (name, row), limits[index] if limits else 0
            yield self._receive()[1]
        self._receive()
        self.row, self.limit, self.streaming, self.test = None, 0, False, -1

    def run(self, stdin: str | bytes = "", *argv: object, files: Mapping[str, str | bytes] | None = None,
            status: int | None = 0) -> Ran:
        """Run the code as a program, in a new process. Any exit status but `status` fails, unless that is None."""
        for path, content in (files or {}).items():
            folders.write(path, _as_bytes(content))
        before = folders.contents(".")
        program = {"text": self.job.code, "filename": self.job.filename, "argv": [self.job.filename, *map(str, argv)]}
        ended, out, err, raised = self.execute({**program, "stdin": _as_bytes(stdin)})
        ran = Ran(_as_text(out))
        ran.stdout, ran.stderr, ran.status = str(ran), _as_text(err), ended
        ran.files = {path: data.decode("utf-8", "surrogateescape") for path, data in folders.contents(".").items()
                     if before.get(path) != data}
        if ended < 0 or status not in (None, ended) or raised and "unparsed" in raised.kinds:
            last_words = ran.stderr.strip().rpartition("\n")[2][:show.LONGEST]
            wanted = f", not {status}" if status else ""
            raise Failed(raised or (ending(ended) if ended < 0 else Raised(
                f"the program exited with status {ended}{wanted}" + f": {last_words}" * bool(last_words), "ended")))
        return ran

    def execute(self, program: dict[str, Any]) -> tuple[int, bytes, bytes, Raised | None]:
        """The exit status, both outputs and the uncaught exception of one program."""
        with self._one_program:
            child = control.Child(self.job.control, control.PROGRAM)
            raised = self.start_and_wait(child, program)
            status = child.end()
            out, err = map(control.whole, child.outputs)
            self.job.keep_output(child.printed())
            child.close()
        if raised and raised.kinds == "timeout":
            raise self._broken_by(raised)
        return status, out, err, raised

    def start_and_wait(self, child: control.Child, program: dict[str, Any]) -> Raised | None:
        job, raised = self.job, None
        child.send(job.seconds, "run", job.place(program.pop("path", None)),
                   {"environment": dict(os.environ), "tests": self.tests, **program})
        with suppress(Exception):  # It has ended. Whatever it said before, only its exit status and its files count.
            while True:
                verb, said = self.reader.unpack(child.receive())
                if verb == "lines":
                    job.add_lines(said)
                else:
                    raised = Raised.checked(said)
        return raised

    def collect_lines(self) -> None:
        if self.child and not self.streaming:
            with suppress(Gone, Exception):
                self.job.add_lines(self.ask("lines_run"))

    def close(self) -> None:
        if self.child:
            self._end()

    def _end(self) -> int:
        assert self.child
        child, self.child, self.streaming = self.child, None, False
        status = child.end()
        self.job.keep_output(child.printed())
        child.close()
        return status

    def _send(self, *request: Any) -> None:
        if self.job.broken or not self.child or self.streaming:
            raise Gone
        seconds, self.test = self.job.seconds * (self.test != self.job.test), self.job.test
        with suppress(OSError):  # If it has ended, the next read says so.
            self.child.send(seconds, *request)

    def _receive(self) -> tuple[str, Any]:
        if not self.child:
            raise Gone
        try:
            verb, value, *more = self.reader.unpack(self.child.receive())
            if verb in ("returned", "yielded"):
                return verb, value
            account = Raised.checked(value)
            if verb == "raised":
                name, _, message = account.error.partition(": ")
                error = wire.exception_like(name if name.isidentifier() else "Exception", more[0], message)
        except (EOFError, OSError):
            raise self._broken_by(ending(self._end())) from None
        except MemoryError as lack:
            raise self._broken_by(show.describe(lack)) from None
        except Exception:
            raise self._broken_by(Raised.checked(None)) from None
        if verb != "raised":
            late = f"used more than {self.limit:g} s of CPU time" if self.row and self.limit else ""
            raise self._broken_by(account._replace(error=account.error or late))
        self.raised, self.streaming = (error, account), False
        raise error

    def _broken_by(self, why: Raised) -> Gone:
        self.job.broken = self.job.broken or why
        return Gone()


def _as_bytes(content: str | bytes) -> bytes:
    return content.encode("utf-8", "surrogateescape") if isinstance(content, str) else content


def _as_text(data: bytes) -> str:
    return data.decode("utf-8", "replace").replace("\r\n", "\n")
