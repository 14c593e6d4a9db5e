"""The candidate's process: it loads the code, then does what the checker asks of it.

Nothing here is trusted. The code shares this process and may patch any of it, which gains it
nothing, because this process holds no test and no expected value, and gives no verdict.
"""

from __future__ import annotations

import _thread
import builtins
import io
import os
import signal
import sys
import time
import types
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, NoReturn

from parts.box.link import Gone, Link
from parts.box.show import FILENAME, RESERVE, Raised, describe, variables_in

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
            signal.signal(signal.SIGPROF, self._on_timer)
            signal.setitimer(signal.ITIMER_PROF, seconds)
        else:
            _thread.start_new_thread(self._watch_clock, (time.process_time() + seconds, _thread.get_ident()))
        if resource := sys.modules.get("resource"):  # This one holds even if the server is killed.
            with suppress(ValueError):
                resource.setrlimit(resource.RLIMIT_CPU, (int(seconds) + 2, int(seconds) + 3))
        sys.setrecursionlimit(RECURSION_LIMIT)
        self.source = source
        try:
            self.code = compile(source, FILENAME, "exec", dont_inherit=True)
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            self.link.stop(describe(error)._replace(kinds="unparsed"))
            os._exit(0)
        if traced:
            self._trace()
        for name in names:
            if not self.find(name):
                raise NameError(f"the code does not define {name}")
        return tuple([self._globals()[name] for name in names])

    def find(self, name: str) -> tuple[Any, ...]:
        """One of the code's globals, or nothing. It is loaded as a module, so its `__main__` block does not run."""
        return (self._globals()[name],) if name in self._globals() else ()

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

        self.link.tracer = on_call
        threading.settrace(on_call)
        sys.settrace(on_call)

    def _on_timer(self, number: int, frame: types.FrameType | None) -> None:
        """End the process. Raising an exception would let a bare `except` carry on."""
        try:
            self._say_where_time_went(frame)
        finally:
            signal.signal(number, signal.SIG_DFL)
            signal.raise_signal(number)

    def _watch_clock(self, deadline: float, main_thread: int) -> None:
        """The same, where there are no timer signals."""
        while time.process_time() < deadline:
            time.sleep(0.02)
        self._say_where_time_went(sys._current_frames().get(main_thread))
        os._exit(1)

    def _say_where_time_went(self, frame: types.FrameType | None) -> None:
        while frame and frame.f_code.co_filename != FILENAME:
            frame = frame.f_back
        flush()
        line, variables = (frame.f_lineno or 0, variables_in(frame)) if frame else (0, "")
        self.link.stop(Raised("", "timeout", line, variables))


def nameless_file() -> int:
    name = os.path.join(os.environ["TMPDIR"], os.urandom(8).hex())
    flags = os.O_RDWR | os.O_CREAT | os.O_EXCL | getattr(os, "O_TEMPORARY", 0) | getattr(os, "O_BINARY", 0)
    descriptor = os.open(name, flags, 0o600)
    if os.name != "nt":
        os.unlink(name)
    return descriptor


def reopen_streams() -> None:
    """Make sys.stdin and sys.stdout fit the files that descriptors 0 and 1 now are."""
    for number, name, errors in ((0, "stdin", "surrogateescape"), (1, "stdout", "backslashreplace")):
        stream = open(number, "rw"[number], encoding="utf-8", errors=errors, closefd=False)  # noqa: SIM115
        vars(sys).update({name: stream, f"__{name}__": stream})


def flush() -> None:
    for stream in (sys.stdout, sys.__stdout__, sys.stderr):
        if type(stream) is io.TextIOWrapper:
            with suppress(Exception):  # The code may have closed or detached it.
                stream.flush()


def _harmless_in(scratch: str, function: Callable[..., None], path: Any, *args: Any, **keywords: Any) -> None:
    """The kernel tier refuses `chmod` and `utime` everywhere, but `shutil.copy` should work in the scratch folder."""
    try:
        function(path, *args, **keywords)
    except PermissionError:
        if isinstance(path, int) or not os.fsdecode(os.path.realpath(path)).startswith(scratch + os.sep):
            raise
        os.stat(path)


def prepare(settings: dict[str, Any]) -> None:
    """Once, before any fork: make this interpreter look like an ordinary one, and proof against patched builtins."""
    from _sitebuiltins import Quitter

    vars(builtins).update(exit=Quitter("exit", "Ctrl-D"), quit=Quitter("quit", "Ctrl-D"))
    for name in ("chmod", "utime"):
        setattr(os, name, partial(_harmless_in, settings["scratch"], getattr(os, name)))
    sys.argv, sys.dont_write_bytecode = [FILENAME], True
    sys.path += settings["packages"]
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    _thread.stack_size(4 << 20)  # Half the usual, so that as many threads as are allowed fit into the memory limit.
    RESERVE.append(bytes(16 << 20))  # Never touched, so it costs only address space.
    originals = {name: value for name, value in vars(builtins).items() if not name.startswith("_")}
    for name in ("candidate", "link", "mirrors", "show", "streams", "values", "wire"):
        module = vars(sys.modules[f"{__package__}.{name}"])
        module.update({**originals, **module})


def main(incoming: int, outgoing: int) -> NoReturn:
    """Serve the checker until it hangs up. The process is already confined."""
    link = Link(incoming, outgoing, wary=False)
    link.before_sending = flush
    sys.path.append(os.environ["TMPDIR"])
    if os.isatty(0):
        reopen_streams()
    program = Program(link)
    link.codec.keep(0, lambda method, *args: getattr(program, method)(*args))
    os.write(outgoing, b"!")  # Sent before any of the code runs, so only a fault of ours can keep it back.
    try:
        link.serve()
    except MemoryError as error:
        link.stop(describe(error))
    except Gone:
        pass
    if link.broken and link.broken.error:
        link.stop(link.broken)
    os._exit(0)
