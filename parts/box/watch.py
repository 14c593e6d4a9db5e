"""The limits on one candidate, and the watch that the server keeps on those the kernel cannot enforce."""

from __future__ import annotations

import os
import time
from contextlib import suppress

MB = 1024 * 1024
OUTPUT = 64 * MB  # all that is printed, and also any one file
DISK = 256 * MB
FILES = 10_000
THREADS = 256
OPEN_FILES = 256
INTERPRETER = 256 * MB  # address space beyond the candidate's own memory
STACK = 120 * MB  # for code that raises its recursion limit; Linux leaves 128 MB free below the stack
TICK = 0.05
GRACE = 0.3  # CPU seconds for a process to report its own timeout, with the line


def checker_seconds(timeout: float) -> float:
    """The checks get more time than the candidate, as they do most of the copying."""
    return 2 * timeout + 2


def set_limits(memory: int) -> None:
    """For this process and all that it forks."""
    import resource

    wanted = {resource.RLIMIT_AS: memory + INTERPRETER, resource.RLIMIT_FSIZE: OUTPUT + 1, resource.RLIMIT_CORE: 0,
              resource.RLIMIT_NOFILE: OPEN_FILES, resource.RLIMIT_STACK: STACK}
    for which, limit in wanted.items():
        hard = resource.getrlimit(which)[1]
        limit = limit if hard == resource.RLIM_INFINITY else min(limit, hard)
        try:
            resource.setrlimit(which, (limit, limit))
        except (ValueError, OSError):
            if os.uname().sysname == "Linux":  # macOS refuses some of them.
                raise


class Watch:
    """Looks at a running job every TICK. Time spent waiting for a core does not count against it."""

    def __init__(self, candidate: int, checker: int, timeout: float, scratch: str, patient: bool = False) -> None:
        self.candidate, self.checker, self.timeout, self.scratch = candidate, checker, timeout, scratch
        self.patience = float("inf") if patient else 3 * timeout + 2
        self.asleep = 0.0
        self.looked = time.monotonic()
        self.checker_began: float | None = None

    def exceeded(self) -> str:
        """The limit that the job has passed, if any."""
        now = time.monotonic()
        passed, self.looked = min(now - self.looked, 4 * TICK), now
        theirs, ours = _threads(self.candidate), _threads(self.checker)
        if self.checker_began is None:
            self.checker_began = _cpu(self.checker)
        if not theirs:  # Without /proc, waiting cannot be told from starving, so be slower to give up.
            self.asleep += passed / 3
        elif not {b"R", b"D"} & {*theirs, *ours}:
            self.asleep += passed
        if max(len(theirs), len(ours)) > THREADS:
            return "threads"
        if (_cpu(self.candidate) > self.timeout + GRACE
                or _cpu(self.checker) - self.checker_began > checker_seconds(self.timeout) + GRACE):
            return "timeout"
        if self.asleep > self.patience:
            return "asleep"
        return "disk" if disk_is_full(self.scratch, (self.candidate, self.checker)) else ""


def _status(path: str) -> list[bytes]:
    """The fields of a `stat` file in /proc, from the state on."""
    try:
        with open(path, "rb", buffering=0) as file:
            return file.read(4096).rpartition(b") ")[2].split()
    except OSError:
        return []


def _threads(pid: int) -> list[bytes]:
    """The state of each thread."""
    return [state for thread in _listing(f"/proc/{pid}/task") for state in _status(f"{thread}/stat")[:1]]


def _cpu(pid: int) -> float:
    ticks = sum(map(int, _status(f"/proc/{pid}/stat")[11:13]))
    return ticks and ticks / os.sysconf("SC_CLK_TCK")


def _listing(folder: str) -> list[str]:
    try:
        return [os.path.join(folder, name) for name in os.listdir(folder)]
    except OSError:
        return []


def disk_is_full(scratch: str, pids: tuple[int, ...] = ()) -> bool:
    """Whether the scratch folder holds too much, counting files that are deleted but still open."""
    sizes, folders = [], [scratch]
    while folders and len(sizes) <= FILES:
        try:
            for entry in list(os.scandir(folders.pop())):
                with suppress(FileNotFoundError):
                    sizes.append(entry.stat(follow_symlinks=False).st_size)
                    folders += [entry.path] if entry.is_dir(follow_symlinks=False) else []
        except (FileNotFoundError, NotADirectoryError):
            continue
        except OSError:  # A folder that cannot be measured could hide any amount.
            return True
    deleted = {}
    for path in (path for pid in pids for path in _listing(f"/proc/{pid}/fd")):
        with suppress(OSError):
            found = os.stat(path)
            deleted[found.st_ino] = 0 if found.st_nlink else found.st_size
    return len(sizes) > FILES or sum(sizes) + sum(deleted.values()) > DISK


def empty(scratch: str) -> None:
    """Remove all that `scratch` holds. Each folder's contents move to the top first, so depth is no obstacle."""
    while entries := list(os.scandir(scratch)):
        for entry in entries:
            if not entry.is_dir(follow_symlinks=False):
                os.unlink(entry.path)
                continue
            os.chmod(entry.path, 0o700)
            for inner in list(os.scandir(entry.path)):
                if inner.is_dir(follow_symlinks=False):
                    os.chmod(inner.path, 0o700)
                os.rename(inner.path, os.path.join(scratch, os.urandom(8).hex()))
            os.rmdir(entry.path)
