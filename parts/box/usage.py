"""What a running process has used, as Linux, other Unix systems and Windows each tell it."""

from __future__ import annotations

import os
import sys
from typing import NamedTuple


class Usage(NamedTuple):
    cpu_seconds: float = 0.0
    memory: int = 0
    threads: int = 1
    working: bool | None = None  # running, or waiting for a core or the disk; None where that is unknown


def of(pid: int) -> Usage:
    if sys.platform == "win32":
        return _from_windows(pid)
    return _from_proc(pid) if os.path.exists("/proc/self/task") else from_ps(pid)


def listing(folder: str) -> list[str]:
    try:
        return [os.path.join(folder, name) for name in os.listdir(folder)]
    except OSError:
        return []


def contents(path: str) -> bytes:
    try:
        with open(path, "rb") as file:
            return file.read()
    except OSError:
        return b""


def _from_proc(pid: int) -> Usage:
    def fields(folder: str) -> list[bytes]:
        return contents(f"{folder}/stat").rpartition(b") ")[2].split()  # from the state on

    own, threads = fields(f"/proc/{pid}"), listing(f"/proc/{pid}/task")
    return Usage(sum(map(int, own[11:13])) / os.sysconf("SC_CLK_TCK"),
                 sum(map(int, own[21:22])) * os.sysconf("SC_PAGE_SIZE"), len(threads),
                 any(fields(thread)[:1] in ([b"R"], [b"D"]) for thread in threads))


def from_ps(pid: int) -> Usage:
    with os.popen(f"/bin/ps -o time= -o rss= -p {pid} </dev/null") as answer:
        clock, kilobytes, *_ = *answer.read().split(), "0", "0"
    parts = clock.rpartition("-")[2].split(":")
    return Usage(sum(float(part) * 60**place for place, part in enumerate(reversed(parts))), int(kilobytes) * 1024)


if sys.platform == "win32":

    def _from_windows(pid: int) -> Usage:
        import ctypes

        windows = ctypes.WinDLL("kernel32")
        windows.OpenProcess.restype = ctypes.c_void_p
        process = ctypes.c_void_p(windows.OpenProcess(0x1010, False, pid))  # to query it, and its memory
        times = [ctypes.c_uint64() for _ in range(4)]  # created, ended, kernel, user
        counters = (ctypes.c_size_t * 10)()
        windows.GetProcessTimes(process, *map(ctypes.byref, times))
        windows.K32GetProcessMemoryInfo(process, counters, ctypes.sizeof(counters))
        windows.CloseHandle(process)
        return Usage((times[2].value + times[3].value) / 1e7, max(counters[2], counters[3]))
