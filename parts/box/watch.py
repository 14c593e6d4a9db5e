"""The limits on one candidate, and the watch that the server keeps on those the kernel cannot enforce."""

from __future__ import annotations

import json
import os
import signal
import time
from collections.abc import Collection, Iterable
from contextlib import suppress
from typing import Any, NamedTuple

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
MANY_CALLS = 60  # CPU seconds in all for `calls` that have a limit each
HEADER = 128  # bytes
LONGEST_JOB = 6 * 3600  # seconds, whatever its checker says about new tests
COPY = "project"  # the folder in the scratch folder that holds a suite's files
GRACE = 0.3  # CPU seconds for a process to report its own timeout, with the line


class Header(NamedTuple):
    """All that the server knows about a job."""

    token: str
    seconds: float  # the most CPU time that one step of the job may ask for
    reusable: bool  # The checks are trusted, and none of the code runs in the checker.
    has_suite: bool
    keep: bool  # whether COPY stays for the next job
    size: int  # of the files that the job brings, which do not count against the disk
    files: int

    def write(self) -> bytes:
        return json.dumps(self).ljust(HEADER).encode()

    @staticmethod
    def read(data: bytes) -> Header:
        return Header(*json.loads(data))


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

    def __init__(self, checker: int, header: Header, settings: dict[str, Any]) -> None:
        self.checker, self.header, self.settings = checker, header, settings
        self.limit, self.exit, self.cpu_seconds = "", 0, 0.0
        self.began = self.looked = time.monotonic()
        self.next_disk_check = self.began + min(header.files / 5000, 0.5)
        self.begin_test(header.seconds, checker_seconds(header.seconds))

    def begin_test(self, theirs: float, ours: float, start: float = 0) -> None:
        """Each test has its own CPU seconds for a candidate and for the checker, and to `start` a process."""
        self.theirs, self.ours = min(self.header.seconds, theirs), min(checker_seconds(self.header.seconds), ours)
        self.first_seen: dict[int, float] = {}  # each process's CPU time at the first look
        self.asleep, self.ended, self.start = 0.0, -start, start

    def exceeded(self, candidates: list[int]) -> str:
        """The limit that the job has passed, if any."""
        now = time.monotonic()
        if self.limit or now - self.looked < TICK:
            return self.limit
        passed, self.looked = min(now - self.looked, 4 * TICK), now  # The machine may have been suspended.
        used = {pid: usage.of(pid) for pid in (self.checker, *candidates)}
        spent = {pid: use.cpu_seconds - self.first_seen.setdefault(pid, use.cpu_seconds) for pid, use in used.items()}
        if used[self.checker].working is None:  # Sleeping cannot be told from starving, so be slower to give up.
            self.asleep += passed / 3
        elif not any(use.working for use in used.values()):
            self.asleep += passed
        passed_limits = {
            "threads": any(use.threads > THREADS for use in used.values()),
            "memory": any(use.memory > self.settings["memory"] + INTERPRETER for use in used.values()),
            "timeout": spent.pop(self.checker) > self.ours + GRACE or self.ended > checker_seconds(self.theirs)
            or any(seconds > self.theirs + self.start + GRACE for seconds in spent.values())
            or now - self.began > LONGEST_JOB,
            "asleep": self.asleep > 3 * self.theirs + 2 and not self.settings["interactive"],
            "disk": now >= self.next_disk_check and self._disk_is_full(used),
        }
        self.limit = next((limit for limit, exceeded in passed_limits.items() if exceeded), "")
        return self.limit

    def note_end(self, pid: int, status: int, seconds: float) -> None:
        if pid != self.checker or not self.header.reusable:
            self.cpu_seconds += seconds
        self.ended += seconds
        if hasattr(signal, "SIGXFSZ") and status == -signal.SIGXFSZ:
            self.limit = self.limit or "output"

    def note_outputs(self, outputs: Iterable[int]) -> None:
        if any(os.fstat(output).st_size > OUTPUT for output in outputs):
            self.limit = self.limit or "output"

    def finish(self) -> dict[str, Any]:
        """Clear the scratch folder, and say how the job ended. `exit` is the checker's status."""
        if os.listdir(self.settings["scratch"]):
            if not self.header.keep and self._disk_is_full(()):  # A kept copy is tidied by the next job.
                self.limit = self.limit or "disk"
            empty(self.settings["scratch"], spared=COPY if self.header.keep and self.limit != "disk" else "")
        return {"limit": self.limit, "exit": self.exit, "cpu_seconds": self.cpu_seconds}

    def _disk_is_full(self, pids: Collection[int]) -> bool:
        """Whether the scratch folder holds too much, counting the deleted files that `pids` keep alive."""
        began, scratch = time.monotonic(), self.settings["scratch"]
        most_files = FILES + 3 * self.header.files  # Each may get a folder and a compiled copy.
        try:
            sizes = _sizes(scratch, most_files)
        except OSError:  # A folder that cannot be measured could hide any amount.
            return True
        self.next_disk_check = began + min(30 * (time.monotonic() - began), 0.5)  # A large project is slow to measure.
        return len(sizes) > most_files or sum(sizes) + _deleted_bytes(scratch, pids) > DISK + 3 * self.header.size


def _sizes(scratch: str, most: int) -> list[int]:
    sizes: list[int] = []
    folders = [scratch]
    while folders and len(sizes) <= most:
        with suppress(FileNotFoundError, NotADirectoryError):
            for entry in list(os.scandir(folders.pop())):
                with suppress(FileNotFoundError):
                    sizes.append(entry.stat(follow_symlinks=False).st_size)
                    folders += [entry.path] if entry.is_dir(follow_symlinks=False) else []
    return sizes


def _deleted_bytes(scratch: str, pids: Collection[int]) -> int:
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


def empty(scratch: str, spared: str = "") -> None:
    """Remove all that `scratch` holds. Each folder's contents move to the top first, so depth is no obstacle."""
    while entries := [entry for entry in os.scandir(scratch) if entry.name != spared]:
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
