"""The limits on one candidate, and the watch that the server keeps on those the kernel cannot enforce."""

from __future__ import annotations

import os
import time
from contextlib import suppress
from typing import Any

from parts.box import usage

MB = 1024 * 1024
OUTPUT = 64 * MB  # all that is printed, and also any one file
DISK = 256 * MB
FILES = 10_000
THREADS = 256
OPEN_FILES = 256
INTERPRETER = 256 * MB  # address space beyond the candidate's own memory
STACK = 120 * MB  # for code that raises its recursion limit; Linux leaves 128 MB free below the stack
TICK = 0.05
HEADER = 64  # bytes before each job, for the server: a token, the timeout, and whether the checks are trusted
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

    def __init__(self, candidate: int, checker: int, timeout: float, settings: dict[str, Any]) -> None:
        self.pids, self.timeout, self.settings = (candidate, checker), timeout, settings
        self.patience = float("inf") if settings["interactive"] else 3 * timeout + 2
        self.asleep = 0.0
        self.looked = time.monotonic()
        self.checker_began: float | None = None

    def exceeded(self) -> str:
        """The limit that the job has passed, if any."""
        now = time.monotonic()
        passed, self.looked = min(now - self.looked, 4 * TICK), now  # The machine may have been suspended.
        theirs, ours = map(usage.of, self.pids)
        if self.checker_began is None:
            self.checker_began = ours.cpu_seconds
        if theirs.working is None:  # Sleeping cannot be told from starving, so be slower to give up.
            self.asleep += passed / 3
        elif not (theirs.working or ours.working):
            self.asleep += passed
        passed_limits = {
            "threads": max(theirs.threads, ours.threads) > THREADS,
            "memory": max(theirs.memory, ours.memory) > self.settings["memory"] + INTERPRETER,
            "timeout": theirs.cpu_seconds > self.timeout + GRACE
            or ours.cpu_seconds - self.checker_began > checker_seconds(self.timeout) + GRACE,
            "asleep": self.asleep > self.patience,
            "disk": disk_is_full(self.settings["scratch"], self.pids),
        }
        return next((limit for limit, exceeded in passed_limits.items() if exceeded), "")


def disk_is_full(scratch: str, pids: tuple[int, ...] = ()) -> bool:
    """Whether the scratch folder holds too much, counting the deleted files that `pids` keep alive."""
    sizes: list[int] = []
    folders = [scratch]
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
    return len(sizes) > FILES or sum(sizes) + _deleted_bytes(scratch, pids) > DISK


def _deleted_bytes(scratch: str, pids: tuple[int, ...]) -> int:
    sizes = {}  # by inode
    for pid in pids:
        for line in os.fsdecode(usage.contents(f"/proc/{pid}/maps")).split("\n"):
            if line.endswith("(deleted)") and (scratch in line or "/dev/zero" in line):
                sizes[int(line.split()[4])] = OUTPUT  # One mapped page keeps it all, and its size is not shown.
    for path in (path for pid in pids for path in usage.listing(f"/proc/{pid}/fd")):
        with suppress(OSError):
            found = os.stat(path)
            sizes[found.st_ino] = 0 if found.st_nlink else found.st_size
    return sum(sizes.values())


def empty(scratch: str) -> None:
    """Remove all that `scratch` holds. Each folder's contents move to the top first, so depth is no obstacle."""
    while entries := list(os.scandir(scratch)):
        for entry in entries:
            if not entry.is_dir(follow_symlinks=False):
                if os.name == "nt":  # It will not remove a read-only file.
                    os.chmod(entry.path, 0o700)
                os.unlink(entry.path)
                continue
            os.chmod(entry.path, 0o700)
            for inner in list(os.scandir(entry.path)):
                if inner.is_dir(follow_symlinks=False):
                    os.chmod(inner.path, 0o700)
                os.rename(inner.path, os.path.join(scratch, os.urandom(8).hex()))
            os.rmdir(entry.path)
