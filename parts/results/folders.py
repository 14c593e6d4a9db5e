"""Makes the folders that results go into, never over a file that is already there.

An empty folder may belong to a command that has yet to write. So a command claims its folder first, with a marker
file that it keeps locked. The system lets go of the lock if the command is killed, which frees the folder again.
"""

from __future__ import annotations

import atexit
import itertools
import os
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from parts import terminal
from parts.errors import InputError

MARKER = ".in-use"

_claims: dict[str, int] = {}  # the open marker of each folder that this process holds, by its full path


def safe_name(text: str) -> str:
    """
    >>> safe_name("../HumanEval/0")
    'HumanEval-0'
    """
    return re.sub(r"[^A-Za-z0-9_]+", "-", text).strip("-")[:60] or "task"


def new_folder(out: str | None, label: str, under: str = "runs") -> str:
    """The folder `out`, which must be new or empty, and is ours until we exit. Without one, a new one under runs/."""
    try:
        if out is None:
            return _numbered(os.path.join(under, f"{time.strftime('%Y%m%d-%H%M%S')}-{safe_name(label)}"))
        os.makedirs(out, exist_ok=True)
        if not _holds_files(out):
            _claim(out)
        if _holds_files(out):  # Another command may have come and gone since the first look.
            _release(out)
            raise InputError(f"{out} already holds files; give --out a new or empty folder")
        return out
    except OSError as error:
        raise InputError(f"cannot make {error.filename}: {error.strerror}; choose another place with --out") from None


@contextmanager
def for_run(out: str | None, label: str, under: str = "runs") -> Iterator[str]:
    """A new folder for one solve. If that ends early, the user is told of any work kept there."""
    is_ours = out is None or not os.path.exists(out)
    folder = new_folder(out, label, under)
    try:
        try:
            yield folder
        finally:
            _release(folder)
    except BaseException:
        with suppress(OSError):  # The fault that ended the run is the one to report.
            if _holds_files(folder):
                terminal.say(f"\nThe work so far is saved in {folder}")
            elif is_ours:
                os.rmdir(folder)
        raise


def _holds_files(folder: str) -> bool:
    return any(name != MARKER for name in os.listdir(folder))


def _claim(folder: str) -> None:
    path = os.path.abspath(os.path.join(folder, MARKER))
    try:
        marker, is_new = os.open(path, os.O_RDWR | os.O_CREAT | os.O_EXCL, 0o666), True
    except FileExistsError:
        marker, is_new = os.open(path, os.O_RDWR), False
    locked = _lock(marker)
    if locked is None and not is_new:
        os.close(marker)
        raise InputError(f"{folder} is in use by another command; if that one was killed, delete {path}")
    if locked is False or not os.path.samestat(os.fstat(marker), os.stat(path)):
        os.close(marker)
        raise InputError(f"{folder} is in use by another command; give --out another folder")
    _claims[path] = marker
    atexit.register(_release, os.path.dirname(path))


def _lock(marker: int) -> bool | None:
    """True if the lock is ours, False if another has it, and None where there are no locks."""
    try:
        import fcntl

        fcntl.flock(marker, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    except (ImportError, OSError):
        return None
    return True


def _release(folder: str) -> None:
    path = os.path.abspath(os.path.join(folder, MARKER))
    if path not in _claims:
        return
    if os.name == "nt":  # It cannot remove an open file. Elsewhere the lock must outlast the name.
        os.close(_claims.pop(path))
    with suppress(OSError):
        os.remove(path)
    if path in _claims:
        os.close(_claims.pop(path))


def _numbered(base: str) -> str:
    os.makedirs(os.path.dirname(base), exist_ok=True)
    numbers = itertools.count(2)
    path = base
    while True:
        try:
            os.mkdir(path)
            return path
        except FileExistsError:
            path = f"{base}-{next(numbers)}"
