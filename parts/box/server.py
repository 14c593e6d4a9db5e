"""The fork server: a warm interpreter that forks a checker and a candidate for each job, and ends them.

The server reads only a job's header. The checker reads the rest from the same pipe and writes its
facts straight back, so no test, expected value or earlier candidate ever passes through the memory
that the next candidate inherits. The server's last line for a job carries the header's token,
which neither child has seen.
"""

from __future__ import annotations

import _socket
import gc
import os
import select
import signal
from collections.abc import Callable
from contextlib import suppress
from struct import pack, unpack
from typing import Any, NoReturn

from parts.box import candidate, checker, watch
from parts.box.link import Link

WARM_AFTER = 8  # jobs. A short solve never pays for these imports, and a long run pays once.
COMMON = ("math", "heapq", "bisect", "string", "copy", "cmath")
CHECKER_JOBS = 5000  # Then even a spotless checker is replaced, which bounds its memory.


class Server:
    def __init__(self, settings: dict[str, Any], guard: Any) -> None:
        self.settings, self.guard, self.scratch = settings, guard, settings["scratch"]
        self.candidate = self.checker = self.jobs = 0
        self.control: Any = None
        self.null = os.open(os.devnull, os.O_RDWR)

    def serve(self) -> None:
        """Run jobs until the parent hangs up or dies."""
        watch.set_limits(self.settings["memory"])
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)  # If it were ignored, there would be no exit status to read.
        gc.freeze()  # The collector would otherwise touch, and so copy, every page in every child.
        try:
            while self._job():
                self.jobs += 1
                if self.jobs == WARM_AFTER:
                    for module in COMMON:
                        __import__(module)
                    gc.freeze()
        finally:
            for pid in filter(None, (self.candidate, self.checker)):
                _end(pid)

    def _job(self) -> bool:
        if not self.checker:
            self._fork_checker()
        replies, asking, output = self._fork_candidate()
        header = _read_header()
        if not header:
            return False
        self.control[0].sendmsg([b"!"], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, pack("3i", replies, asking, output))])
        for descriptor in (replies, asking):
            os.close(descriptor)
        token, timeout, trusted = header[0].decode(), float(header[1]), header[2] == b"True"
        limit, reusable = self._wait(timeout)
        ending = self._finish(limit, reusable and trusted and (self.jobs + 1) % CHECKER_JOBS > 0, output)
        os.write(1, b"\n" + checker.line_of({"token": token, **ending}))  # A killed checker may leave half a line.
        return True

    def _fork_checker(self) -> None:
        self.control = _socket.socketpair()
        self.checker = self._fork(self._be_checker)
        self.control[1].close()

    def _fork_candidate(self) -> tuple[int, int, int]:
        """Return the checker's ends: of the link, both ways, and of the candidate's output."""
        if self.settings["interactive"]:
            output, theirs = os.openpty()
        else:
            output = os.memfd_create("output") if hasattr(os, "memfd_create") else candidate.nameless_file()
            theirs = os.dup(output)
        (requests, asking), (replies, answering) = os.pipe(), os.pipe()
        self.candidate = self._fork(lambda: self._be_candidate(requests, answering, theirs))
        for descriptor in (requests, answering, theirs):
            os.close(descriptor)
        return replies, asking, output

    def _fork(self, life: Callable[[], object]) -> int:
        pid = os.fork()
        if pid == 0:
            try:
                life()
            except BaseException as error:
                os.write(2, repr(error).encode())
            finally:
                os._exit(1)
        return pid

    def _enter(self, output: int, *kept: int) -> None:
        """Leave the child with its own descriptors and no others, confined."""
        os.dup2(output if self.settings["interactive"] else self.null, 0)
        os.dup2(output, 1)
        os.dup2(output, 2)
        self.guard.confine()
        for low, high in zip((2, *sorted(kept)), (*sorted(kept), 64)):  # The server never holds more than 20.
            if low + 1 < high:
                os.closerange(low + 1, high)

    def _be_candidate(self, requests: int, answering: int, output: int) -> NoReturn:
        self._enter(output, requests, answering)
        candidate.main(requests, answering)

    def _be_checker(self) -> None:
        control = self.control[1]
        jobs, reports = open(os.dup(0), "rb"), open(os.dup(1), "wb")  # noqa: SIM115
        self._enter(self.null, control.fileno(), jobs.fileno(), reports.fileno())
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        while passed := control.recvmsg(1, 64)[1]:
            replies, asking, output = unpack("3i", passed[0][2])
            os.dup2(output, 1)
            os.dup2(output, 2)
            reusable = checker.run_job(jobs, reports, Link(replies, asking, wary=True), output)
            control.send(b"+" if reusable else b"-")
            for descriptor in (replies, asking, output) if reusable else ():
                os.close(descriptor)

    def _wait(self, timeout: float) -> tuple[str, bool]:
        """Wait for the checker. Return the limit that was passed, if any, and whether it can serve again."""
        events = select.poll()
        events.register(self.control[0], select.POLLIN)
        events.register(0, select.POLLHUP)  # The parent's hanging up. What it sends is for the checker.
        watcher = watch.Watch(self.candidate, self.checker, timeout, self.settings)
        while not (ready := dict(events.poll(watch.TICK * 1000))):
            if limit := watcher.exceeded():
                return limit, False
        if 0 in ready:
            raise SystemExit
        word = b""
        with suppress(ConnectionError):
            word = self.control[0].recv(1)
        return ("" if word else "checker"), word == b"+"

    def _finish(self, limit: str, keep_checker: bool, output: int) -> dict[str, Any]:
        status, seconds = _end(self.candidate)
        self.candidate = 0
        if not keep_checker:
            checker_status = _end(self.checker)[0]
            status = checker_status if limit == "checker" else status
            self.checker = 0
            self.control[0].close()
        if status in (-signal.SIGPROF, -signal.SIGXCPU):
            limit = "timeout"
        if status == -signal.SIGXFSZ or os.fstat(output).st_size > watch.OUTPUT:
            limit = "output"
        os.close(output)
        if os.listdir(self.scratch):
            limit = limit or ("disk" if watch.disk_is_full(self.scratch) else "")
            watch.empty(self.scratch)
        return {"limit": limit, "exit": status, "cpu_seconds": seconds}


def _read_header() -> list[bytes]:
    header = b""
    while len(header) < watch.HEADER:
        if not (more := os.read(0, watch.HEADER - len(header))):
            return []
        header += more
    return header.split()


def _end(pid: int) -> tuple[int, float]:
    """Kill a child. Return its exit status, which is its own if it had ended already, and its CPU time."""
    os.kill(pid, signal.SIGKILL)
    _, status, usage = os.wait4(pid, 0)
    return os.waitstatus_to_exitcode(status), usage.ru_utime + usage.ru_stime
