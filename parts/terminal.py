"""Writes to the terminal. Text from a model, a candidate or a file never carries control codes there.

Results go to standard output and progress to standard error. Only a terminal gets colour or a
line that rewrites itself.
"""

from __future__ import annotations

import errno
import io
import os
import re
import sys
import time
from collections.abc import Sequence
from typing import TextIO

# Control codes other than tab and newline, the overrides that reorder text, and lone surrogates.
UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
STYLES = {"bold": 1, "dim": 2, "red": 31, "green": 32, "yellow": 33, "blue": 34, "magenta": 35, "cyan": 36}


def clean(text: str) -> str:
    r"""Spell out each character that a terminal would obey.

    >>> print(clean("a\x1b[2Jb"))
    a\x1b[2Jb
    """
    return UNSAFE.sub(lambda match: "" if match[0] == "\r" else ascii(match[0])[1:-1], text)


def is_live(stream: TextIO) -> bool:
    """Whether a person is watching `stream` on a terminal that understands escape codes."""
    understood = os.name != "nt" or "WT_SESSION" in os.environ
    return stream.isatty() and os.environ.get("TERM") != "dumb" and understood


def say(text: str = "", style: str = "", *, end: str = "\n", stream: TextIO | None = None) -> None:
    """Print `text`, cleaned, in one of STYLES where colour is wanted."""
    stream = stream or sys.stdout
    text = clean(text)
    if style and is_live(stream) and not os.environ.get("NO_COLOR"):
        text = f"\x1b[{STYLES[style]}m{text}\x1b[0m"
    _put(text + end, stream)


def _put(text: str, stream: TextIO) -> None:
    """A terminal that was closed takes no more words, and that must not stop the work from being saved."""
    try:
        print(text, end="", file=stream, flush=True)
    except OSError as error:
        if error.errno not in (errno.EIO, errno.ENXIO):
            raise
        _silence(stream)


def _silence(stream: TextIO) -> None:
    with open(os.devnull, "wb") as nowhere:
        os.dup2(nowhere.fileno(), stream.fileno())


def note(text: str, style: str = "") -> None:
    """Print a remark that is no part of the result."""
    say(text, style, stream=sys.stderr)


def erase_line() -> None:
    """Remove an unfinished line of progress from a terminal."""
    if is_live(sys.stderr):
        _put("\r\x1b[K", sys.stderr)


def prepare() -> None:
    """Spell out any character that the locale cannot print, rather than fail on it."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


def abandon_output() -> int:
    """Drop what a closed pipe will never take, and return the exit status that shells expect for it."""
    _silence(sys.stdout)
    return 141


def table(rows: Sequence[Sequence[object]], left: int = 1) -> str:
    """Line up `rows`: the first `left` columns to the left, the others to the right.

    >>> print(table([("task", "calls"), ("slugify", 3)]))
    task     calls
    slugify      3
    """
    cells = [[clean(str(cell)).replace("\n", " ") for cell in row] for row in rows]
    widths = [max(map(width, column)) for column in zip(*cells)]

    def pad(index: int, cell: str) -> str:
        gap = " " * (widths[index] - width(cell))
        return cell + gap if index < left else gap + cell

    return "\n".join("  ".join(pad(*cell) for cell in enumerate(row)).rstrip() for row in cells)


def width(text: str) -> int:
    r"""The columns that `text` takes: two for a wide character, and none for a combining accent.

    >>> width("Ann"), width("\u674e\u96f7"), width("Zoe\u0308")
    (3, 4, 3)
    """
    if text.isascii():
        return len(text)
    import unicodedata

    return sum(1 + (unicodedata.east_asian_width(each) in "WF") for each in text if not unicodedata.combining(each))


def bullet(text: str) -> str:
    """One item of a list, however many lines it has."""
    return "  - " + text.replace("\n", "\n    ")


def count(number: int, noun: str) -> str:
    """
    >>> count(1, "call"), count(1200, "token")
    ('1 call', '1,200 tokens')
    """
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def duration(seconds: float) -> str:
    """
    >>> duration(4.21), duration(200), duration(7500)
    ('4.2 s', '3 min 20 s', '2 h 5 min')
    """
    minutes, rest = divmod(round(seconds), 60)
    if minutes >= 60:
        return f"{minutes // 60} h {minutes % 60} min"
    return f"{minutes} min {rest} s" if minutes else f"{seconds:.1f} s"


class Progress:
    """Shows how much of `total` is done and the time left: in place on a terminal, now and then in a log."""

    def __init__(self, total: int, noun: str) -> None:
        self.total, self.noun, self.done = total, noun, 0
        self.live = is_live(sys.stderr)
        self.started = self.shown = time.monotonic()

    def step(self, steps: int = 1) -> None:
        self.done += steps
        now = time.monotonic()
        if now - self.shown < (0.1 if self.live else 10):
            return
        self.shown = now
        left = (now - self.started) / max(self.done, 1) * (self.total - self.done)
        self.clear()
        line = f"{self.done:,} of {count(self.total, self.noun)}, about {duration(left)} left"
        say(line, "dim", end="" if self.live else "\n", stream=sys.stderr)

    def clear(self) -> None:
        """Remove the line, before anything else is printed."""
        erase_line()
