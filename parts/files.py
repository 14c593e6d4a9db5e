"""Reads the user's text and JSON-lines files and writes ours, with errors that name the file and the line."""

from __future__ import annotations

import io
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, Union

from parts import limits
from parts.errors import InputError, WriteError

PathLike = Union[str, "os.PathLike[str]"]


def read_text(path: PathLike, limit: int) -> str:
    """The whole of a UTF-8 file of at most `limit` characters, with plain newlines."""
    with _opened(path) as file:
        return _checked(file.read(limit + 1), limit, path, "the file")


def read_jsonl(path: PathLike, limit: float = float("inf")) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each line's number and object, one at a time. Blank lines are skipped."""
    size = 0
    with _opened(path) as file:
        for number, line in enumerate(iter(lambda: file.readline(limits.JSON_LINE + 1), ""), 1):
            size += len(_checked(line, limits.JSON_LINE, path, f"line {number}"))
            if size > limit:
                raise _too_large(path, "the file", limit)
            text = line.strip()
            if not text:
                continue
            if not text.startswith("{"):
                raise InputError(f"{path}:{number}: each line must hold one JSON object")
            yield number, parse_json(text, path, number)


def parse_json(text: str, path: PathLike, first_line: int = 1) -> Any:
    """The value in `text`, which starts at `first_line` of the file at `path`."""
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise InputError(f"{path}:{first_line + error.lineno - 1}: not valid JSON: {error.msg}") from None
    except (RecursionError, ValueError):
        raise InputError(f"{path}:{first_line}: the JSON nests too deeply or holds too long a number") from None


def replace_text(path: PathLike, text: str) -> None:
    """Write a file of ours in one step, so that a reader or a kill never meets half of it."""
    draft = f"{path}.{os.urandom(4).hex()}.tmp"
    try:
        with writing(path):
            with open(draft, "x", encoding="utf-8", errors="backslashreplace", newline="") as file:
                file.write(text)
            os.replace(draft, path)
    except BaseException:
        with suppress(OSError):
            os.remove(draft)
        raise


@contextmanager
def writing(path: PathLike) -> Iterator[None]:
    """Name `path` in any fault of the block, as the system's word for a full disk names no file."""
    try:
        yield
    except OSError as error:
        raise WriteError(f"cannot write {path}: {error.strerror}; make room, or choose another place") from None


@contextmanager
def _opened(path: PathLike) -> Iterator[io.TextIOWrapper]:
    opener: Any = open
    damage: tuple[type[Exception], ...] = (OSError, EOFError)
    if str(path).lower().endswith(".gz"):
        import gzip
        import zlib

        opener, damage = gzip.open, (*damage, zlib.error)
    try:
        with opener(path, "rt", encoding="utf-8-sig") as file:
            yield file
    except UnicodeDecodeError:
        raise _not_utf8(path) from None
    except damage as error:
        raise InputError(f"{path}: cannot be read: {getattr(error, 'strerror', None) or error}") from None


def _checked(text: str, limit: int, path: PathLike, what: str) -> str:
    if len(text) > limit:
        raise _too_large(path, what, limit)
    if "\0" in text:  # UTF-16 without a byte-order mark happens to be valid UTF-8.
        raise _not_utf8(path)
    return text


def _too_large(path: PathLike, what: str, limit: float) -> InputError:
    return InputError(f"{path}: {what} is larger than the limit of {limit / limits.MB:g} MB; split it")


def _not_utf8(path: PathLike) -> InputError:
    return InputError(f"{path}: not UTF-8 text; save it again as UTF-8")
