"""Starts a fork server and exchanges jobs and facts with it. This is the only part that runs outside the sandbox."""

from __future__ import annotations

import json
import marshal
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from parts.box import paths, watch, wire
from parts.errors import InputError, SandboxError

LANDLOCK = 3  # The newest version whose rights are used. Seccomp covers all that the later ones add.
LONGEST_REPORT = 1 << 24
PROJECT = os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))  # a folder, or a zipapp
BOOT = """import sys
sys.version_info >= (3, 9) or sys.exit("it needs Python 3.9 or later")
sys.path[0] = sys.argv[1]
from parts.box import boot
del sys.path[0]
boot.main(sys.argv[2])"""
# None of the user's environment. One malloc arena keeps threads from reserving the whole memory limit.
ENVIRONMENT = {"PYTHONHASHSEED": "0", "PYTHONUTF8": "1", "LC_ALL": "C.UTF-8", "TZ": "UTC", "TERM": "vt100",
               "USER": "nobody", "MALLOC_ARENA_MAX": "1", "OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
NEEDED_TO_START = ("SYSTEMROOT", "LD_LIBRARY_PATH")


class Server:
    """One server, which runs one job at a time."""

    def __init__(self, isolation: str, memory: int, packages: bool, python: str | None,
                 interactive: bool = False) -> None:
        self.packages, self.memory, self.python = packages, memory, python
        self.held: dict[str, tuple[bytes, list[int] | None]] = {}  # each file of the copy that it keeps, with its stamp
        self.scratch = os.path.join(_temporary_folder(), f"threehats-{os.urandom(8).hex()}")
        self._tier = ""
        self._start({"isolation": isolation, "memory": memory, "scratch": self.scratch, "project": PROJECT,
                     "packages": [] if not packages else "installed" if python else _package_folders(),
                     "home": os.path.expanduser("~"), "interactive": interactive,
                     "forks": hasattr(os, "fork"), "landlock": LANDLOCK, "variables": list(ENVIRONMENT)})

    def _start(self, settings: dict[str, Any]) -> None:
        # On Windows a virtual environment's python.exe only starts the real one, which is the one to watch.
        python = getattr(sys, "_base_executable", sys.executable) if os.name == "nt" else sys.executable
        command = [self.python or python, "-S", "-s", "-c", BOOT, PROJECT]
        environment = {**ENVIRONMENT, **{name: os.environ[name] for name in NEEDED_TO_START if name in os.environ}}
        self._spawn([*command, json.dumps({**settings, "command": command})], environment)

    def _spawn(self, command: list[str], environment: dict[str, str] | None) -> None:
        try:
            # Its own session keeps it from the user's terminal, and from the Ctrl-C that we handle ourselves.
            self.process: Any = subprocess.Popen(command, env=environment, start_new_session=True,
                                                 creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
                                                 stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        except OSError as error:
            raise SandboxError(f"the sandbox could not start {command[0]}: {error.strerror}") from None

    def tier(self) -> str:
        """Wait until the server is ready, and return the tier that it uses."""
        self._tier = self._tier or self._greet()
        return self._tier

    def run(self, header: watch.Header, job: dict[str, Any]) -> Iterator[dict[str, Any]]:
        """Send a job, and yield the checker's reports, then {"ending": what the server saw}.

        Each report carries the job's mark, so results that the code prints or writes are not taken for the checker's.
        """
        self.tier()
        token, mark = os.urandom(8).hex(), os.urandom(8).hex()
        data = marshal.dumps({**job, "mark": mark}, 4)  # Every Python from 3.4 on reads that version.
        self.send(header._replace(token=token).write() + wire.framed(data))
        while (report := self._read()).get("token") != token:
            if report.pop("mark", None) == mark and "ending" not in report:
                yield report
        yield {"ending": report}

    def send(self, data: bytes) -> None:
        with suppress(OSError, ValueError):  # If the server is gone, the next read says why.
            view = memoryview(data)
            while view:
                view = view[self.process.stdin.raw.write(view):]

    def hang_up(self) -> None:
        """Tell the server to end its job and itself."""
        self.process.stdin.raw.close()

    def close(self) -> None:
        self.hang_up()
        try:
            self.process.wait(10)
        except subprocess.TimeoutExpired:
            self._kill()
        self.process.stdout.close()
        self.process.stderr.close()
        with suppress(OSError):  # It is still there only if the server was killed.
            watch.empty(self.scratch)
            os.rmdir(self.scratch)

    def _greet(self) -> str:
        return str(self._read()["isolation"])

    def _kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def _read(self) -> dict[str, Any]:
        complaint = ""
        with suppress(OSError, ValueError):  # Another thread may have closed the pipes.
            while line := self.process.stdout.readline(LONGEST_REPORT):
                if line.startswith(b"{"):
                    with suppress(ValueError, RecursionError):
                        return dict(json.loads(line))
            complaint = self.process.stderr.read().decode("utf-8", "replace").strip().rpartition("\n")[2]
        raise SandboxError(complaint if "isolation is not" in complaint else
                           f"the sandbox stopped: {complaint or 'its server was ended'}; `doctor` tests it")


def interpreter(python: str) -> str:
    """The full path of what the user named: a program, or a virtual environment. Its links are not followed."""
    import shutil

    inside = [os.path.join(python, *parts) for parts in (("bin", "python"), ("Scripts", "python.exe"))]
    found = next(filter(None, map(shutil.which, (python, *inside))), None)
    if not found:
        raise InputError(f"--python {python}: there is no such program; name an interpreter, such as .venv/bin/python")
    return os.path.abspath(found)


def _package_folders() -> list[str]:
    """Where the user's own interpreter finds installed packages."""
    return [os.path.abspath(path) for path in sys.path
            if os.path.basename(path) in paths.PACKAGE_FOLDERS and os.path.isdir(path)]


def _temporary_folder() -> str:
    """As `tempfile` would choose, without the time that it takes to import."""
    for folder in (*map(os.environ.get, ("TMPDIR", "TEMP", "TMP")), "/tmp", "/var/tmp"):
        if folder and os.path.isdir(folder) and os.access(folder, os.W_OK | os.X_OK):
            return os.path.abspath(folder)
    raise SandboxError("the sandbox has nowhere to write; set TMPDIR to a folder that you may write to")
