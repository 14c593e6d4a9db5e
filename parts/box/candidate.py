"""The candidate's process: it calls the code's functions for the checker, or runs the code as a program.

Nothing here is trusted. The code shares this process and may patch any of it, which gains it
nothing, because this process holds no test and no expected value, and gives no verdict.
"""

from __future__ import annotations

import os
import sys
from _pickle import loads
from contextlib import suppress
from io import BufferedReader, FileIO
from os import _exit
from time import perf_counter
from types import FrameType
from typing import Any, NoReturn

from parts.box import clock, coverage, loading, show, tricks, wire

READY = wire.framed(b"ready")
LONGEST_HOLD = 0.002  # seconds for which results are gathered before they are sent


class Candidate:
    """The checker names one of the public methods in each request."""

    def __init__(self) -> None:
        self.outgoing = -1
        self.writer = wire.Writer()
        self.clock = clock.Clock(self._say_where_time_went)
        self.tracer = coverage.Tracer(show.CANDIDATE)
        self.globals: dict[str, Any] = {}
        self.unsent: list[bytes] = []

    def serve(self, incoming: int, outgoing: int) -> NoReturn:
        """Answer the checker until it hangs up. The process is already confined."""
        self.outgoing = outgoing
        wire.send(outgoing, READY)  # Sent before any of the code runs, so only a fault of ours can keep it back.
        requests = BufferedReader(FileIO(incoming))
        try:
            while True:
                self._answer(*loads(wire.receive(requests)))  # The checker wrote it, so it may be read in full.
        except EOFError:
            _exit(0)

    def _answer(self, seconds: float, method: str, *args: Any) -> None:
        """`seconds` comes with the first request of each check, and is 0 otherwise."""
        if seconds:
            self.clock.start(seconds)
            clock.back_up(seconds)
        try:
            self._hold("returned", getattr(self, method)(*args))
        except BaseException as error:
            self._hold("raised", tuple(show.describe(error)), [cls.__name__ for cls in type(error).__mro__])
        self._send()

    def settle(self, current: str, folders: list[str], modules: list[str], paths: dict[str, str], traced: bool) -> None:
        os.chdir(current)
        loading.make_room(folders, modules)
        show.CANDIDATE.update(paths)
        if traced:
            self.tracer.start()

    def load(self, place: tuple[Any, ...], text: str, filename: str, names: list[str]) -> None:
        os.dup2(1, 2)
        self.settle(*place)
        self.globals = loading.Source(text, filename).load(names)

    def call(self, name: str, args: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        return self.globals[name](*args, **keywords)

    def call_each(self, name: str, rows: list[Any], limits: list[float]) -> None:
        function, sent = self.globals[name], perf_counter()
        for index, row in enumerate(rows):
            if limits:
                self.clock.start(limits[index])
            self._hold("yielded", function(*row))
            if perf_counter() - sent > LONGEST_HOLD:
                self._send()
                sent = perf_counter()

    def look(self, special: str, number: int, *args: Any) -> Any:
        """Answer for a `wire.Handle`."""
        objects = self.writer.objects
        if special in wire.COMPARISONS:
            return bool(wire.COMPARISONS[special](objects[number], objects[args[0]]))
        return wire.LOOKS.get(special, hash)(objects[number], *args)

    def lines_run(self) -> dict[str, list[int]]:
        return self.tracer.take()

    def run(self, place: tuple[Any, ...], program: dict[str, Any]) -> NoReturn:
        """Do what `python solution.py ARGV` would, to the end of its threads and exit handlers."""
        self.settle(*place)
        _set_stage(program)
        status = 0
        try:
            _start(program)
        except SystemExit as leaving:
            status = _exit_status(leaving.code)
        except BaseException as error:
            status = 1
            self._hold("raised", tuple(show.describe(error)))
            _print_traceback(error)
        _wind_down()
        self._hold("lines", self.tracer.take())
        self._send()
        _exit(status)

    def _hold(self, *reply: Any) -> None:
        self.unsent.append(self.writer.pack(reply))

    def _send(self) -> None:
        loading.flush()
        data, self.unsent = b"".join(self.unsent), []
        wire.send(self.outgoing, data)

    def _say_where_time_went(self, frame: FrameType | None) -> None:
        self.writer = wire.Writer()  # The old one may be in the middle of a value.
        self._hold("stopped", ("", "timeout", *show.place_among(show.stack(frame))))
        self._send()


def _set_stage(program: dict[str, Any]) -> None:
    """Give the process the folder, the variables, the arguments and the input that the check asked for."""
    os.chdir(program.get("folder", "."))
    os.environ.clear()
    os.environ.update(program["environment"])
    sys.argv = program["argv"]
    if program["stdin"] is not None:
        with open(nameless_file(), "r+b") as given:
            given.write(program["stdin"])
            given.seek(0)
            os.dup2(given.fileno(), 0)
    encoding, _, handler = os.environ.get("PYTHONIOENCODING", "").partition(":")
    for number, name, usual in ((0, "stdin", "surrogateescape"), (1, "stdout", "backslashreplace")):
        errors = handler or ("strict" if encoding else usual)
        stream = open(number, "rw"[number], encoding=encoding or "utf-8", errors=errors, closefd=False)  # noqa: SIM115
        vars(sys).update({name: stream, f"__{name}__": stream})
    if program["tests"]:
        tricks.keep_from_program(program["tests"])


def _start(program: dict[str, Any]) -> None:
    if "module" in program:
        import runpy

        runpy.run_module(program["module"], run_name="__main__", alter_sys=True)
    else:
        loading.Source(program["text"], program["filename"]).run_as("__main__")


def _exit_status(code: object) -> int:
    if code is None or isinstance(code, int):
        return (code or 0) & 0xFF
    with suppress(Exception):
        print(code, file=sys.stderr)
    return 1


def _print_traceback(error: BaseException) -> None:
    trace = error.__traceback__
    while trace and trace.tb_frame.f_globals.get("__package__") == __package__:
        trace = trace.tb_next
    with suppress(Exception):
        sys.excepthook(type(error), error.with_traceback(trace), trace)


def _wind_down() -> None:
    """As the interpreter does when it exits. Many programs count on that to write the files that they left open."""
    import atexit
    import gc

    with suppress(Exception):
        if "threading" in sys.modules:
            sys.modules["threading"]._shutdown()
    atexit._run_exitfuncs()
    for found in gc.get_objects():
        if type(found).__module__ == "_io" and hasattr(found, "flush"):
            with suppress(Exception):
                found.flush()
    sys.modules.pop("__main__", None)
    gc.collect()


def nameless_file() -> int:
    if hasattr(os, "memfd_create"):
        with suppress(OSError):  # Confined code may not.
            return os.memfd_create("output")
    name = os.path.join(loading.SCRATCH[0], os.urandom(8).hex())
    flags = os.O_RDWR | os.O_CREAT | os.O_EXCL | getattr(os, "O_TEMPORARY", 0) | getattr(os, "O_BINARY", 0)
    descriptor = os.open(name, flags, 0o600)
    if os.name != "nt":
        os.unlink(name)
    return descriptor
