"""A story, and the words in which lines of a backlog are named to the user."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple, TypeVar

from parts import limits, terminal
from parts.errors import InputError

Line = TypeVar("Line")


class Story(NamedTuple):
    text: str
    line: int


def note(what: str, lines: Sequence[Story]) -> list[str]:
    """A remark that names the first few of `lines`, or none if there are none."""
    named = [f"line {line.line} ({quoted(line.text)})" for line in lines[:5]]
    rest = [f"and {terminal.count(len(lines) - 5, 'more line')}"] if len(lines) > 5 else []
    return [f"{what}: {', '.join(named + rest)}."] if lines else []


def quoted(text: str) -> str:
    return repr(text.strip()[:50] + "..." * (len(text.strip()) > 50))


def limited(lines: Iterator[Line], path: str) -> list[Line]:
    """Stops early in a file that is far too long, leaving room for headings and wrapped lines."""
    kept = list(islice(lines, 4 * limits.STORIES))
    if next(lines, None):
        raise too_many(path)
    return kept


def too_many(path: str) -> InputError:
    return InputError(f"{path}: more than the limit of {limits.STORIES:,} stories; split it")
