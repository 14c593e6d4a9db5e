"""The server for systems without `fork`, which is to say Windows: each checker and candidate is a new interpreter.

It needs no signals and no `resource`, so every limit rests on the watch. Descriptors cannot be passed
either, so the server relays the frames between the checker and its candidates. The job, its reports and
the outputs pass through files beside the scratch folder, which the checker opens before it is confined.
"""

from __future__ import annotations

import json
import os
import queue
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import Any, BinaryIO

from parts.box import candidate, checker, control, loading, paths, portable, usage, watch, wire

SLOTS = (control.FUNCTIONS, control.PROGRAM)
START = 1.0  # CPU seconds for a new interpreter, which are not the code's doing


def serve(settings: dict[str, Any]) -> None:
    """Run jobs until the parent hangs up or dies."""
    jobs: queue.Queue[bytes] = queue.Queue()

    def listen() -> None:
        with suppress(EOFError):
            while True:
                jobs.put(sys.stdin.buffer.read(watch.HEADER) + wire.framed(wire.receive(sys.stdin.buffer)))
        jobs.put(b"")

    _meanwhile(listen)
    while data := jobs.get():
        header = watch.Header.read(data[:watch.HEADER])._replace(reusable=False)
        with tempfile.TemporaryDirectory(dir=os.path.dirname(settings["scratch"])) as private:
            with open(os.path.join(private, "job"), "wb") as job:
                job.write(data[watch.HEADER:])
            ending = _Job({**settings, "private": private}, header).run(jobs)
            reports = usage.contents(os.path.join(private, "reports"))
        sys.stdout.buffer.write(reports + b"\n" + checker.line_of({"token": header.token, **ending}))
        sys.stdout.buffer.flush()


class _Job:
    """The server's side. Beside `control`'s requests, `d SLOT` sends a candidate a frame and `r SLOT` reads one."""

    def __init__(self, settings: dict[str, Any], header: watch.Header) -> None:
        self.settings = settings
        self.files = ExitStack()
        self.outputs = {name: self.files.enter_context(_private(settings, name, "a+b")) for name in _output_names()}
        self.running: dict[int, Any] = {}
        self.checker: Any = self._spawn("checker", "checker")
        self.watcher = watch.Watch(self.checker.pid, header._replace(seconds=header.seconds + START), settings)
        self.done = threading.Event()

    def run(self, jobs: queue.Queue[bytes]) -> dict[str, Any]:
        relay, watcher = _meanwhile(self._relay), self.watcher
        with self.files:
            while not self.done.wait(watch.TICK) and jobs.empty():  # Only the parent's hanging up can come meanwhile.
                watcher.note_outputs(file.fileno() for file in self.outputs.values())
                if watcher.exceeded([process.pid for process in list(self.running.values())]):
                    break
            for process in (self.checker, *list(self.running.values())):
                process.kill()
            relay.join()
            for process in self.running.values():
                self._end(process)
            watcher.exit = self._end(self.checker)
        return watcher.finish()

    def _relay(self) -> None:
        with suppress(Exception):  # The checker has ended, or no longer makes sense.
            while self._obey(*control.REQUEST.unpack(self.checker.stdout.read(control.REQUEST.size))):
                pass
        with suppress(subprocess.TimeoutExpired):  # Its pipe closes a moment before its exit status is there.
            self.checker.wait(watch.TICK)
        self.done.set()

    def _obey(self, letter: bytes, first: int, second: int, third: int) -> bool:
        slot = control.PROGRAM if first else control.FUNCTIONS
        if letter == b"t":
            self.watcher.begin_test(first / 1000, second / 1000, start=START)
        elif letter == b"s" and slot not in self.running:
            for name in (f"out{slot}", f"err{slot}"):
                self.outputs[name].truncate(0)
            self.running[slot] = self._spawn("candidate", f"err{slot}", slot=slot)
        elif letter == b"d":
            data = wire.framed(wire.receive(self.checker.stdout))
            with suppress(OSError):
                wire.send(self.running[slot].stdin.fileno(), data)
        elif letter == b"r":
            self._answer(self._next_frame(self.running[slot]))
        elif letter == b"e":
            self._answer(control.ANSWER.pack(self._end(self.running.pop(slot))))
        else:
            return False
        return True

    def _next_frame(self, process: Any) -> bytes:
        try:
            return wire.receive(process.stdout)
        except (EOFError, ValueError):
            with suppress(subprocess.TimeoutExpired):
                process.wait(1)
            return b""

    def _answer(self, data: bytes) -> None:
        wire.send(self.checker.stdin.fileno(), wire.framed(data))

    def _spawn(self, role: str, errors: str, **more: Any) -> Any:
        command = [*self.settings["command"], json.dumps({**self.settings, "role": role, **more})]
        return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=self.outputs[errors])

    def _end(self, process: Any) -> int:
        seconds = usage.of(process.pid).cpu_seconds if process.returncode is None else 0.0
        process.kill()
        with suppress(OSError), process:
            self.watcher.note_end(process.pid, process.wait(), seconds)
        return int(process.returncode)


class _Relayed(control.Control):
    """The checker's side."""

    def __init__(self, settings: dict[str, Any], incoming: int, outgoing: int) -> None:
        self.incoming, self.outgoing = open(incoming, "rb"), outgoing  # noqa: SIM115
        self.outputs = {name: _private(settings, name, "rb") for name in _output_names()}

    def tell(self, letter: bytes, first: int = 0, second: int = 0, third: int = 0) -> None:
        wire.send(self.outgoing, control.REQUEST.pack(letter, first, second, third))

    def start(self, slot: int) -> tuple[int, ...]:
        self.tell(b"s", slot)
        return tuple(os.dup(self.outputs[f"{name}{slot}"].fileno()) for name in ("out", "err"))

    def send(self, slot: int, data: bytes) -> None:
        self.tell(b"d", slot)
        wire.send(self.outgoing, data)

    def receive(self, slot: int) -> bytes:
        self.tell(b"r", slot)
        return wire.receive(self.incoming)

    def end(self, slot: int) -> int:
        self.tell(b"e", slot)
        return int(control.ANSWER.unpack(wire.receive(self.incoming))[0])


def child(settings: dict[str, Any]) -> None:
    """Be the checker or a candidate of one job."""
    incoming, outgoing = os.dup(0), os.dup(1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    with _private(settings, f"out{settings['slot']}" if "slot" in settings else "checker", "a+b") as output:
        os.dup2(output.fileno(), 1)
    guard = portable.Guard(paths.find(settings))
    loading.prepare(settings)
    if settings["role"] == "candidate":
        guard.confine()
        candidate.Candidate().serve(incoming, outgoing)
    line = _Relayed(settings, incoming, outgoing)
    with _private(settings, "job", "rb") as job, _private(settings, "reports", "wb") as reports:
        guard.confine()
        checker.Checker(line, reports.fileno()).run_job(job)
    time.sleep(1)  # The server reads its CPU time, and then ends it.
    os._exit(0)


def _output_names() -> list[str]:
    return ["checker", *(f"{name}{slot}" for name in ("out", "err") for slot in SLOTS)]


def _private(settings: dict[str, Any], name: str, mode: str) -> BinaryIO:
    return open(os.path.join(settings["private"], name), mode)  # type: ignore[return-value]


def _meanwhile(work: Callable[[], None]) -> threading.Thread:
    thread = threading.Thread(target=work, daemon=True)
    thread.start()
    return thread
