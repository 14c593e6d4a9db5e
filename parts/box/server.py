"""The fork server: a warm interpreter that forks a checker for each job and candidates for it, and ends them.

The server reads only a job's header. The checker reads the rest from the same pipe and writes its
facts straight back, so no test, expected value or earlier candidate ever passes through the memory
that the next candidate inherits. The server's last line for a job carries the header's token,
which no child has seen.
"""

from __future__ import annotations

import _socket
import errno
import gc
import os
import select
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from struct import pack
from typing import Any, NamedTuple, NoReturn

from parts.box import candidate, checker, control, detours, watch

WARM_AFTER = 8  # jobs. A short solve never pays for these imports, and a long run pays once.
COMMON = ("math", "heapq", "bisect", "string", "copy", "cmath")
SPARES = 7
CHECKER_JOBS = 5000  # Then even a spotless checker is replaced, which bounds its memory.


class Process(NamedTuple):
    pid: int
    ends: tuple[int, ...]  # the checker's ends of its pipes
    outputs: tuple[int, ...]
    control: Any = None  # a checker's socket


class Server:
    def __init__(self, settings: dict[str, Any], guard: Any) -> None:
        self.settings, self.guard = settings, guard
        self.fresh: Process | None = None  # a checker that has seen nothing, as it must be if the code is to join it
        self.veteran: Process | None = None  # one that has judged apart, and is as good as new
        self.spares: list[Process] = []  # candidates that were forked ahead of need
        self.running: dict[int, Process] = {}  # by slot
        self.control: Any = None  # the socket to the job's checker
        self.null = os.open(os.devnull, os.O_RDWR)
        self.candidate = candidate.Candidate()  # Whatever is made before the fork is made only once.
        self.jobs = 0

    def serve(self) -> None:
        """Run jobs until the parent hangs up or dies."""
        watch.set_limits(self.settings["memory"])
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)  # If it were ignored, there would be no exit status to read.
        gc.freeze()  # The collector would otherwise touch, and so copy, every page in every child.
        try:
            while True:
                self.fresh = self.fresh or self._fork_checker()
                # After a fork the server must copy each page that it touches, so it pays to fork several in a row.
                self.spares = self.spares or [self._fork_candidate() for _ in range(1 + min(self.jobs // 8, SPARES))]
                if not (header := _read_header()):
                    return
                self._job(header, self.veteran if header.reusable and self.veteran else self.fresh)
                self._warm_up(header)
        finally:
            for process in filter(None, (self.fresh, self.veteran, *self.spares, *self.running.values())):
                _kill(process.pid)

    def _job(self, header: watch.Header, ours: Process) -> None:
        watcher = watch.Watch(ours.pid, header, self.settings)
        self.control = ours.control
        word = self._attend(watcher)
        for slot in list(self.running):
            self._end(self.running.pop(slot), watcher)
        watcher.note_outputs(ours.outputs)
        self.jobs += 1
        self.fresh, self.veteran = (None if process is ours else process for process in (self.fresh, self.veteran))
        if word == b"+" and header.reusable and self.jobs % CHECKER_JOBS and not watcher.limit:
            self.veteran = ours
        else:
            watcher.exit = self._end(ours, watcher)
            ours.control.close()
        ending = watcher.finish()
        os.write(1, b"\n" + checker.line_of({"token": header.token, **ending}))  # A killed checker leaves half a line.

    def _attend(self, watcher: watch.Watch) -> bytes:
        """Do what the checker asks until it is done, has died, or a limit is passed. Return its last word."""
        events = select.poll()
        events.register(self.control, select.POLLIN)
        events.register(0, select.POLLHUP)  # The parent's hanging up. What it sends is for the checker.
        self.control.send(b"!")
        with suppress(ConnectionError, BlockingIOError):
            while not watcher.exceeded([process.pid for process in self.running.values()]):
                ready = dict(events.poll(watch.TICK * 1000))
                if 0 in ready:
                    raise SystemExit
                if ready and (word := self._obey(self.control.recv(control.REQUEST.size), watcher)):
                    return word
        return b""

    def _obey(self, request: bytes, watcher: watch.Watch) -> bytes:
        """The code may share the checker's process, so anything but a proper request ends the job."""
        letter, first, second, third = control.REQUEST.unpack(request.ljust(control.REQUEST.size, b"\0"))
        slot = control.PROGRAM if first else control.FUNCTIONS
        if letter == b"t":
            watcher.begin_test(first / 1000, second / 1000)
        elif letter == b"s" and slot not in self.running:
            process = self.running[slot] = self.spares.pop() if self.spares else self._fork_candidate()
            passed = pack("4i", *process.ends, *process.outputs)
            try:
                self.control.sendmsg([b"!"], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, passed)])
            finally:
                for descriptor in process.ends:
                    os.close(descriptor)
        elif letter == b"e" and slot in self.running:
            self.control.send(control.ANSWER.pack(self._end(self.running.pop(slot), watcher)))
        elif letter in (b"m", b"u"):
            change = partial(os.chmod, mode=second & 0o777) if letter == b"m" else partial(os.utime, ns=(second, third))
            self.control.send(control.ANSWER.pack(self._change(f"/proc/{watcher.checker}/fd/{first}", change)))
        else:
            return bytes(letter)
        return b""

    def _change(self, path: str, change: Callable[[str], None]) -> int:
        """Hold the file first, and only then ask where it is, so that it cannot be swapped. Return 0, or an errno."""
        try:
            descriptor = os.open(path, os.O_PATH)
        except (OSError, AttributeError):
            return errno.EBADF
        try:
            if not detours.is_within(self.settings["scratch"], descriptor):
                return errno.EPERM
            change(f"/proc/self/fd/{descriptor}")
        except OSError:
            return errno.EPERM
        finally:
            os.close(descriptor)
        return 0

    def _end(self, process: Process, watcher: watch.Watch) -> int:
        status, seconds = _kill(process.pid)
        watcher.note_end(process.pid, status, seconds)
        watcher.note_outputs(process.outputs)
        for descriptor in process.outputs:
            os.close(descriptor)
        return status

    def _warm_up(self, header: watch.Header) -> None:
        wanted = [*COMMON] if self.jobs == WARM_AFTER else []
        wanted += ["unittest"] if header.has_suite and "unittest" not in sys.modules else []
        for module in wanted:
            __import__(module)
        if wanted:
            gc.freeze()

    def _fork_checker(self) -> Process:
        ours, theirs = _socket.socketpair()
        output = candidate.nameless_file()
        pid = self._fork(lambda: self._be_checker(theirs, output))
        theirs.close()
        ours.setblocking(False)  # A checker that reads nothing must not hold up the watch.
        return Process(pid, (), (output,), ours)

    def _fork_candidate(self) -> Process:
        if self.settings["interactive"]:
            master, terminal = os.openpty()
            theirs, outputs = (terminal,) * 3, (master, os.dup(self.null))
        else:
            outputs = candidate.nameless_file(), candidate.nameless_file()
            theirs = self.null, *outputs
        (requests, asking), (replies, answering) = os.pipe(), os.pipe()
        pid = self._fork(lambda: self._be_candidate(theirs, requests, answering))
        for descriptor in {requests, answering, theirs[0]} - {self.null}:
            os.close(descriptor)
        return Process(pid, (replies, asking), outputs)

    def _fork(self, life: Callable[[], object]) -> int:
        pid = os.fork()
        if pid == 0:
            try:
                life()
            except BaseException as error:
                with suppress(OSError):
                    os.write(2, repr(error).encode())
            finally:
                os._exit(1)
        return pid

    def _enter(self, streams: tuple[int, ...], *kept: int) -> None:
        """Leave the child with its own descriptors and no others, confined."""
        for number, descriptor in enumerate(streams):
            os.dup2(descriptor, number)
        self.guard.confine()
        for low, high in zip((2, *sorted(kept)), (*sorted(kept), watch.OPEN_FILES)):
            if low + 1 < high:
                os.closerange(low + 1, high)

    def _be_candidate(self, streams: tuple[int, ...], requests: int, answering: int) -> NoReturn:
        self._enter(streams, requests, answering)
        self.candidate.serve(requests, answering)

    def _be_checker(self, socket: Any, output: int) -> None:
        jobs, reports = open(os.dup(0), "rb"), os.dup(1)  # noqa: SIM115
        self._enter((self.null, output, output), socket.fileno(), jobs.fileno(), reports)
        worker = checker.Checker(control.Control(socket), reports)
        detours.ASK_SERVER.append(worker.control.ask)
        while socket.recv(1):
            worker.run_job(jobs)


def _read_header() -> watch.Header | None:
    header = b""
    while len(header) < watch.HEADER:
        if not (more := os.read(0, watch.HEADER - len(header))):
            return None
        header += more
    return watch.Header.read(header)


def _kill(pid: int) -> tuple[int, float]:
    """Kill a child. Return its exit status, which is its own if it had ended already, and its CPU time."""
    os.kill(pid, signal.SIGKILL)
    _, status, usage = os.wait4(pid, 0)
    return os.waitstatus_to_exitcode(status), usage.ru_utime + usage.ru_stime
