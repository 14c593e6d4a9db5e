"""Ordinary work in the scratch folder that the kernel tier cannot allow as it is, done another way.

None of this is a guard: each detour runs confined, and the server looks again at whatever it is asked to change.
"""

from __future__ import annotations

import errno
import os
import stat
import sys
from collections.abc import Callable
from functools import partial
from os import close, dup, readlink
from os import open as open_file
from time import time_ns
from typing import Any

# In the checker, a function that has the server change a file: (letter, descriptor, *numbers) -> errno
ASK_SERVER: list[Callable[..., int]] = []


def install(scratch: str) -> None:
    os.chmod = partial(_chmod, scratch, os.chmod)
    os.utime = partial(_utime, scratch, os.utime)
    os.truncate = partial(_truncate, os.truncate)
    for name in ("rename", "replace"):
        setattr(os, name, partial(_rename, getattr(os, name)))


def _chmod(scratch: str, function: Callable[..., None], path: Any, mode: int, **keywords: Any) -> None:
    try:
        function(path, mode, **keywords)
    except PermissionError as refusal:
        _change(scratch, path, refusal, b"m", mode)


def _utime(scratch: str, function: Callable[..., None], path: Any, times: Any = None, **keywords: Any) -> None:
    try:
        function(path, times, **keywords)
    except PermissionError as refusal:
        nanoseconds = keywords.get("ns") or [round(seconds * 1e9) for seconds in times or ()] or [time_ns()] * 2
        _change(scratch, path, refusal, b"u", *nanoseconds)


def _change(scratch: str, path: Any, refusal: OSError, letter: bytes, *numbers: int) -> None:
    """Landlock does not see a change of mode or times, so those are refused everywhere.

    The server makes it for the checker. In a candidate's own process it is left out, so that `shutil.copy` works.
    """
    if sys.platform != "linux":
        raise refusal
    descriptor = dup(path) if isinstance(path, int) else open_file(path, os.O_PATH)
    try:
        if not is_within(scratch, descriptor) or ASK_SERVER and ASK_SERVER[0](letter, descriptor, *numbers):
            raise refusal
    finally:
        close(descriptor)


def is_within(scratch: str, descriptor: int) -> bool:
    return readlink(f"/proc/self/fd/{descriptor}").startswith(f"{scratch}/")


def _truncate(function: Callable[..., None], path: Any, length: int) -> None:
    """Before its third version Landlock does not see that either. It does see a file being opened for writing."""
    try:
        function(path, length)
    except PermissionError:
        if isinstance(path, int):
            raise
        with open(os.open(path, os.O_WRONLY), "wb") as file:
            file.truncate(length)


def _rename(function: Callable[..., None], src: Any, dst: Any, **folders: Any) -> None:
    """Landlock's first version treats any two folders as if they were on different disks."""
    try:
        function(src, dst, **folders)
    except OSError as error:
        if error.errno != errno.EXDEV or any(folders.values()):
            raise
        _move(function, os.fsdecode(src), os.fsdecode(dst))


def _move(rename: Callable[..., None], source: str, target: str) -> None:
    """Copy it to beside the target, so that the last step is a real rename, with a rename's rules."""
    import shutil

    beside = os.path.join(os.path.dirname(target.rstrip(os.sep)), os.urandom(8).hex())
    is_folder = stat.S_ISDIR(os.lstat(source).st_mode)
    remove: Callable[[str], None] = shutil.rmtree if is_folder else os.unlink
    if is_folder:
        shutil.copytree(source, beside, symlinks=True)
    else:
        shutil.copyfile(source, beside, follow_symlinks=False)
    try:
        rename(beside, target)
    except OSError:
        remove(beside)
        raise
    remove(source)
