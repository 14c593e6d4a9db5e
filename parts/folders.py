"""Makes the folders that results go into, never over a file that is already there."""

from __future__ import annotations

import itertools
import os
import re
import time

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
