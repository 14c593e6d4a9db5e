"""The candidate's process: it loads the code, then does what the checker asks of it.

Nothing here is trusted. The code shares this process and may patch any of it, which gains it
nothing, because this process holds no test and no expected value, and gives no verdict.
"""

from __future__ import annotations

import builtins
import io
import os
import signal
import sys
import types
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NoReturn

from parts.box.link import Gone, Link
from parts.box.show import FILENAME, Raised, describe, variables_in

RECURSION_LIMIT = 1000 + 30  # Python's default, plus our own frames underneath


class Program:
    """The code on trial. The checker calls these methods through the link."""

    def __init__(self, link: Link) -> None:
        self.link = link
        self.source = ""
        self.code = compile("", FILENAME, "exec")
        self.module: types.ModuleType | None = None
        self.lines: set[int] = set()

    def start(self, source: str, seconds: float, traced: bool, *names: str) -> tuple[Any, ...]:
        """Compile the code; if it must define `names`, load it and return them."""
        if hasattr(signal, "setitimer"):
            signal.signal(signal.SIGPROF, self._out_of_time)
            signal.setitimer(signal.ITIMER_PROF, seconds)
        sys.setrecursionlimit(RECURSION_LIMIT)
        self.source = source
        try:
            self.code = compile(source, FILENAME, "exec", dont_inherit=True)
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            self.link.stop(describe(error)._replace(kinds="unparsed"))
            os._exit(0)
        if traced:
            self._trace()
        return tuple(map(self.find, names))

    def find(self, name: str) -> Any:
        """One of the code's globals. It is loaded as a module, so its `__main__` block does not run."""
        if name not in self._globals():
            raise NameError(f"name {name!r} is not defined by the code")
        return self._globals()[name]

    def pair(self, *names: str) -> tuple[str, ...]:
        """Which of the set-up's classes the code defines too. From now on their instances are copied."""
        found = {name: cls for name in names if isinstance(cls := self._globals().get(name), type)}
        self.link.codec.twins.update({name: cls for name, cls in found.items() if cls.__name__ == name})
        return tuple(self.link.codec.twins)

    def require(self, module: str) -> Any:
        __import__(module)
        return sys.modules[module]

    def redirect(self, stream: Any) -> None:
        """Print to a stream of the checker's, or without one to the real output again."""
        sys.stdout = sys.__stdout__ if stream is None else stream

    def run(self, text: str, *argv: str) -> str:
        """Run the code as a program with `text` as its input, and return what it printed."""
        with open(nameless_file(), "r+b") as given, open(nameless_file(), "r+b") as printed:
            given.write(text.encode("utf-8", "surrogateescape"))
            given.seek(0)
            try:
                self._with_streams(given.fileno(), printed.fileno(), argv)
            finally:
                printed.seek(0)
                output = printed.read()
                os.write(1, output)
        return output.decode("utf-8", "replace").replace("\r\n", "\n")

    def run_main(self, *argv: str) -> None:
        """Run the code as `python solution.py ARGV` would, to the end of its threads and exit handlers."""
        import atexit

        before = sys.argv, sys.modules["__main__"]
        sys.argv = [FILENAME, *map(str, argv)]
        try:
            with suppress(SystemExit):
                exec(self.code, vars(self._new_module("__main__")))
            threading = sys.modules.get("threading")
            for thread in threading.enumerate() if threading else ():
                if not thread.daemon and thread is not threading.current_thread():  # type: ignore[union-attr]
                    thread.join()
            atexit._run_exitfuncs()
        finally:
            sys.argv, sys.modules["__main__"] = before
            flush()

    def lines_run(self) -> tuple[int, ...]:
        return tuple(self.lines)

    def get_source(self, name: str) -> str:
        """As the module's loader, this lets `inspect` and `traceback` see the code."""
        return self.source

    def _globals(self) -> dict[str, Any]:
        if self.module is None:
            module = self._new_module("solution")
            exec(self.code, vars(module))
            self.module = module
        return vars(self.module)

    def _new_module(self, name: str) -> types.ModuleType:
        module = sys.modules[name] = types.ModuleType(name)
        vars(module).update(__file__=FILENAME, __loader__=self, __builtins__=builtins)
        return module

    def _with_streams(self, given: int, printed: int, argv: tuple[str, ...]) -> None:
        flush()
        streams = sys.stdin, sys.stdout, sys.__stdin__, sys.__stdout__
        saved = os.dup(0), os.dup(1)
        os.dup2(given, 0)
        os.dup2(printed, 1)
        reopen_streams()
        try:
            self.run_main(*argv)
        finally:
            sys.stdin, sys.stdout, sys.__stdin__, sys.__stdout__ = streams  # type: ignore[misc]
            for number, descriptor in enumerate(saved):
                os.dup2(descriptor, number)
                os.close(descriptor)

    def _trace(self) -> None:
        import threading

        def on_line(frame: types.FrameType, event: str, arg: Any) -> Callable[..., Any]:
            if event == "line":
                self.lines.add(frame.f_lineno)
            return on_line

        def on_call(frame: types.FrameType, event: str, arg: Any) -> Callable[..., Any] | None:
            return on_line if frame.f_code.co_filename == FILENAME else None

        threading.settrace(on_call)
        sys.settrace(on_call)

    def _out_of_time(self, number: int, frame: types.FrameType | None) -> None:
        """Say where the time went, and end. Raising would let a bare `except` carry on."""
        sys.setrecursionlimit(sys.getrecursionlimit() + 100)
        while frame and frame.f_code.co_filename != FILENAME:
            frame = frame.f_back
        flush()
        self.link.stop(Raised("", "timeout", frame.f_lineno or 0, variables_in(frame)) if frame else
                       Raised("", "timeout"))
        os._exit(0)


def nameless_file() -> int:
    name = os.path.join(os.environ["TMPDIR"], os.urandom(8).hex())
    flags = os.O_RDWR | os.O_CREAT | os.O_EXCL | getattr(os, "O_TEMPORARY", 0) | getattr(os, "O_BINARY", 0)
    descriptor = os.open(name, flags, 0o600)
    if os.name != "nt":
        os.unlink(name)
    return descriptor


def reopen_streams() -> None:
    """Make sys.stdin and sys.stdout fit the files that descriptors 0 and 1 now are."""
    sys.stdin = sys.__stdin__ = open(0, encoding="utf-8", errors="surrogateescape", closefd=False)  # type: ignore[misc]  # noqa: SIM115
    sys.stdout = sys.__stdout__ = open(1, "w", encoding="utf-8", errors="backslashreplace", closefd=False)  # type: ignore[misc]  # noqa: SIM115


def flush() -> None:
    for stream in (sys.stdout, sys.__stdout__, sys.stderr):
        if type(stream) is io.TextIOWrapper:
            with suppress(Exception):  # The code may have closed or detached it.
                stream.flush()


def prepare() -> None:
    """Once, before any fork: make this interpreter look like an ordinary one, and proof against patched builtins."""
    from _sitebuiltins import Quitter

    vars(builtins).update(exit=Quitter("exit", "Ctrl-D"), quit=Quitter("quit", "Ctrl-D"))
    sys.argv = [FILENAME]
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    originals = {name: value for name, value in vars(builtins).items() if not name.startswith("_")}
    for name in ("candidate", "link", "mirrors", "show", "values", "wire"):
        module = vars(sys.modules[f"{__package__}.{name}"])
        module.update({**originals, **module})


def main(incoming: int, outgoing: int) -> NoReturn:
    """Serve the checker until it hangs up. The process is already confined."""
    link = Link(incoming, outgoing, wary=False)
    link.before_sending = flush
    program = Program(link)
    link.codec.keep(0, lambda method, *args: getattr(program, method)(*args))
    os.write(outgoing, b"!")  # Sent before any of the code runs, so only a fault of ours can keep it back.
    with suppress(Gone):
        link.serve()
    if link.broken and link.broken.error:
        link.stop(link.broken)
    os._exit(0)
