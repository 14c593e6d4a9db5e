"""Makes the folders that results go into, never over a file that is already there."""

from __future__ import annotations

import itertools
import os
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager

from parts import terminal
from parts.errors import InputError


def safe_name(text: str) -> str:
    """
    >>> safe_name("../HumanEval/0")
    'HumanEval-0'
    """
    return re.sub(r"[^A-Za-z0-9_]+", "-", text).strip("-")[:60] or "task"


def new_folder(out: str | None, label: str) -> str:
    """The folder `out`, which must be new or empty; without one, a new folder under runs/."""
    try:
        if out is None:
            return _numbered(os.path.join("runs", f"{time.strftime('%Y%m%d-%H%M%S')}-{safe_name(label)}"))
        os.makedirs(out, exist_ok=True)
        if os.listdir(out):
            raise InputError(f"{out} already holds files; give --out a new or empty folder")
        return out
    except OSError as error:
        raise InputError(f"cannot make {error.filename}: {error.strerror}; choose another place with --out") from None


@contextmanager
def for_run(out: str | None, label: str) -> Iterator[str]:
    """A new folder for one solve. If that ends early, the user is told of any work kept there."""
    is_ours = out is None or not os.path.exists(out)
    folder = new_folder(out, label)
    try:
        yield folder
    except BaseException:
        if os.listdir(folder):
            terminal.say(f"\nThe work so far is saved in {folder}")
        elif is_ours:
            os.rmdir(folder)
        raise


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
