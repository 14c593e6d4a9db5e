"""The `portable` tier: an audit hook that refuses what the kernel tier refuses, when it is written in ordinary Python.

It stops accidents. It is no barrier to code that sets out to escape, since the hook lives in the
same interpreter as that code.
"""

from __future__ import annotations

import errno
import os
import sys
from collections.abc import Callable
from functools import partial
from typing import Any, NoReturn

from parts.box.paths import Access

WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC | os.O_APPEND
# For each event that changes files, which of its arguments are paths.
CHANGES = {"os.mkdir": (0,), "os.rmdir": (0,), "os.remove": (0,), "os.rename": (0, 1), "os.symlink": (1,),
           "os.chmod": (0,), "os.utime": (0,), "os.truncate": (0,), "_winapi.CopyFile2": (0, 1)}
FOLLOW_LINKS = ("os.chmod", "os.utime", "os.truncate")
REFUSED = ("os.system", "os.exec", "os.fork", "os.posix_spawn", "os.spawn", "os.startfile", "os.killpg", "os.link",
           "os.chown", "os.chflags", "os.setxattr", "os.removexattr", "subprocess.", "_posixsubprocess.", "pty.",
           "ctypes.", "resource.prlimit", "syslog.", "webbrowser.", "winreg.", "_winapi.", "sqlite3.enable_load",
           "sqlite3.load", "cpython.PyInterpreterState_New")
# These reach the system with no audit event, so the modules are not loaded and the functions are replaced.
REFUSED_MODULES = ("ctypes", "_ctypes", "_cffi_backend", "_posixshmem", "_dbm", "_gdbm", "_tkinter", "_testcapi",
                   "_testinternalcapi")
REFUSED_FUNCTIONS = {
    "os": ("mkfifo", "mknod", "memfd_create", "pidfd_open", "openpty", "posix_openpt", "setpriority", "chroot",
           "sched_setaffinity", "sched_setparam", "sched_setscheduler", "unshare", "setns", "posix_fallocate"),
    "time": ("clock_settime", "clock_settime_ns"),
    "_posixsubprocess": ("fork_exec",),
    "_multiprocessing": ("sem_unlink",),
}
HISTORY_FILES = ("read_history_file", "read_init_file", "write_history_file", "append_history_file")
SQLITE_ATTACH = 24

Wrapper = Callable[..., Any]  # called with the function that it wraps, then the arguments


class Guard:
    def __init__(self, access: Access) -> None:
        self.scratch = _real(access.scratch)
        self.readable = {self.scratch, *map(_real, access.readable)}
        self.listable = set(map(_real, access.listable))
        self.handlers: dict[str, Callable[..., None]] = {
            "open": self._open, "os.listdir": self._list, "os.scandir": self._list, "os.kill": _kill,
            "sqlite3.connect": self._database, "resource.setrlimit": _lower_limit}
        # Functions that open files with no audit event, and what guards them once their module is imported.
        self.wrappers: dict[str, dict[str, Wrapper]] = {
            "readline": dict.fromkeys(HISTORY_FILES, self._with_history_file), "_sqlite3": {"connect": _unattached}}

    def confine(self) -> None:
        for name in [name for name in sys.modules if name.partition(".")[0] in REFUSED_MODULES]:
            del sys.modules[name]
        for module, functions in REFUSED_FUNCTIONS.items():
            try:
                found = [__import__(name) for name in ((module, os.name) if module == "os" else (module,))]
            except ImportError:
                continue
            for namespace in map(vars, found):
                namespace.update({name: _refuse for name in functions if name in namespace})
        sys.meta_path.insert(0, self)
        sys.addaudithook(self._hear)

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        """Python asks this first about each module that is imported."""
        if name in REFUSED_MODULES:  # As an ImportError, so that packages which can do without it do.
            raise ImportError(f"the sandbox does not allow {name}") from PermissionError(errno.EPERM, "not allowed")
        if name not in self.wrappers:
            return None
        others = (finder.find_spec(name, path) for finder in sys.meta_path if finder is not self)
        spec = next(filter(None, others), None)
        if spec:
            spec.loader = _Wrapping(spec.loader, self.wrappers[name])  # type: ignore[assignment]
        return spec

    def _hear(self, event: str, args: tuple[Any, ...]) -> None:
        if event == "builtins.id":  # By far the commonest.
            return
        if event in self.handlers:
            self.handlers[event](*args)
        elif event in CHANGES:
            for index in CHANGES[event]:
                self._change(event, args[index])
        elif event.startswith("socket."):
            _socket(event, args)
        elif event.startswith(REFUSED):
            _refuse(event)

    def _open(self, path: Any, mode: Any = None, flags: int = 0) -> None:
        if isinstance(path, int) or os.fsdecode(path) in (os.devnull, "/dev/stdin", "/dev/stdout", "/dev/stderr"):
            return
        real = _real(path)
        # An open folder elsewhere would let `dir_fd` reach it, and no event shows that argument.
        if not _within(real, {self.scratch} if flags & WRITING or os.path.isdir(real) else self.readable):
            _refuse(path)

    def _list(self, path: Any) -> None:
        if not isinstance(path, int) and (real := _real(path or ".")) not in self.listable:
            _require(_within(real, self.readable), path)

    def _change(self, event: str, path: Any) -> None:
        if isinstance(path, int):  # Truncating needs a file that was opened for writing. The others do not.
            _require(event == "os.truncate", event)
            return
        folder, name = os.path.split(os.fsdecode(path))
        real = _real(path) if event in FOLLOW_LINKS or name in ("", ".", "..") else os.path.join(_real(folder), name)
        if event == "os.mkdir" and os.path.isdir(real):
            return  # It will fail as already there, which `makedirs` counts on.
        _require(real != self.scratch and _within(real, {self.scratch}), path)

    def _database(self, path: Any) -> None:
        name = os.fsdecode(path)
        if name not in ("", ":memory:") and not name.startswith("file::memory:"):
            _require(not name.startswith("file:"), name)
            self._open(name, flags=os.O_RDWR)

    def _with_history_file(self, function: Callable[..., Any], *args: Any) -> Any:
        for path in args:
            if path and not isinstance(path, int):
                self._open(path, flags=os.O_RDWR)
        return function(*args)


class _Wrapping:
    """Loads a module as `loader` would, then wraps some of its functions."""

    def __init__(self, loader: Any, wrappers: dict[str, Wrapper]) -> None:
        self.loader, self.wrappers, self.create_module = loader, wrappers, loader.create_module

    def exec_module(self, module: Any) -> None:
        self.loader.exec_module(module)
        for name in self.wrappers.keys() & vars(module):
            setattr(module, name, partial(self.wrappers[name], getattr(module, name)))


def _kill(pid: int, signal: int) -> None:
    _require(pid == os.getpid(), "os.kill")


def _socket(event: str, args: tuple[Any, ...]) -> None:
    """Only a private pair, which Windows builds from a connection to itself."""
    if event == "socket.gethostname":
        return
    frame: Any = sys._getframe()
    while frame and not (frame.f_code.co_name.endswith("socketpair") and frame.f_globals["__name__"] == "socket"):
        frame = frame.f_back
    _require(frame is not None, event)


def _unattached(connect: Callable[..., Any], *args: Any, **keywords: Any) -> Any:
    """ATTACH and VACUUM INTO would open any file."""
    connection = connect(*args, **keywords)
    connection.set_authorizer(lambda action, path, *rest: int(action == SQLITE_ATTACH and path not in ("", ":memory:")))
    return connection


def _lower_limit(which: int, wanted: tuple[int, int]) -> None:
    hard = sys.modules["resource"].getrlimit(which)[1]
    _require(hard < 0 or 0 <= wanted[1] <= hard, "resource.setrlimit")


def _real(path: Any) -> str:
    return os.path.normcase(os.path.realpath(os.fsdecode(path)))


def _within(path: str, roots: set[str]) -> bool:
    while path not in roots:
        path, name = os.path.split(path)
        if not name:
            return False
    return True


def _require(allowed: bool, what: Any) -> None:
    if not allowed:
        _refuse(what)


def _refuse(what: Any = None, *args: Any, **keywords: Any) -> NoReturn:
    raise PermissionError(errno.EPERM, "The sandbox does not allow this", what)
