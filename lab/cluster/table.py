"""Reads the stories from a tracker's CSV export: finds the delimiter, then the header, then the column.

Every tracker and language has its own names for the columns, and "Story" is as likely to be a row's type as a
column's name. So the header is found by its place and its look, and a column by what it holds.
"""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Collection, Iterator, Sequence
from itertools import islice
from statistics import median_high
from typing import NamedTuple

from lab.cluster import columns, marks
from lab.cluster.columns import Column, plain
from lab.cluster.story import Story, limited, note
from parts import limits
from parts.errors import InputError

DELIMITERS = "\t;|,"  # The earlier wins a tie, since prose holds it less often.
HEADER_ROWS = 20  # how far down a table its header may be
SAMPLE_ROWS = 200  # from which the delimiter and the header are found
VALUE = re.compile(r"\W*\d[\W\d]*|[A-Z][A-Z\d]*-\d+")  # a number, a date or a key: no column's name


class Row(NamedTuple):
    line: int  # where it starts
    cells: list[str]

    @property
    def filled(self) -> list[int]:
        return [place for place, cell in enumerate(self.cells) if cell.strip()]


def read(text: str, name: str | None, path: str) -> tuple[list[Story], list[str]]:
    """The stories in the column called `name`, or in the one that holds them, and notes on what was left out."""
    csv.field_size_limit(max(csv.field_size_limit(), limits.BACKLOG_FILE))
    names = columns.USUAL_NAMES if name is None else (plain(name),)
    delimiter = _delimiter(text, names)
    rows = limited(_rows(text, delimiter or ",", path, padded=bool(delimiter)), path)
    if not rows:
        return [], []
    if delimiter:
        header = _header(rows[:SAMPLE_ROWS], names, asked=name is not None)
    else:  # There is one column, so a comma is only a comma.
        rows = [Row(row.line, [",".join(row.cells).rstrip(",")]) for row in rows]
        header = _lone_header(rows, names, path)
    above = [row for row in rows if header and row.line < header.line and not row.cells[0].startswith("sep=")]
    body = [row for row in rows if not header or (row.line > header.line and row.cells != header.cells)]
    heading = header.cells if header else [""] * median_high(len(row.cells) for row in body)
    if len(heading) * len(body) > limits.BACKLOG_FILE:  # Only rows that stop short can make so many.
        raise InputError(f"{path}: more than {limits.BACKLOG_FILE:,} cells; export fewer columns")
    for row in body:
        if any(cell.strip() for cell in row.cells[len(heading):]):
            raise InputError(f"{path}:{row.line}: more cells than the {'header has' if header else 'other rows have'}; "
                             f"put quotes around text that holds {delimiter!r}")
    if not body:
        return [], []
    column = columns.choose(columns.of(heading, [row.cells for row in body]), name, path)
    stories, empty = _stories(column, body)
    return stories, [
        *([] if plain(column.name) in names or name else [_choice(column, bool(header))]),
        *note("Left out, as a title above the header", [_whole(row) for row in above]),
        *note(f"Left out, with nothing under {column.name!r}", [_whole(row) for row in empty]),
    ]


def _stories(column: Column, body: Sequence[Row]) -> tuple[list[Story], list[Row]]:
    texts = list(zip(marks.cleaned(column.cells), body))
    return [Story(text, row.line) for text, row in texts if text], [row for text, row in texts if not text]


def _choice(column: Column, has_header: bool) -> str:
    if has_header:
        return f"The stories were taken from under {column.name!r}. --column names another column."
    return f"No header was found, and the stories were taken from column {column.name}."


def _whole(row: Row) -> Story:
    return Story(", ".join(row.cells[place] for place in row.filled), row.line)


def _rows(text: str, delimiter: str, path: str | None = None, padded: bool = False) -> Iterator[Row]:
    """The rows that are not blank. Without a `path` to name in an error, they just stop where the text is not CSV."""
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=padded, strict=bool(path))
    line = 1
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells):
                yield Row(line, cells)
            line = reader.line_num + 1
    except csv.Error as error:
        if path:
            raise InputError(f"{path}:{line}: not valid CSV ({error}); check the quotes in this row") from None


def _delimiter(text: str, names: Collection[str]) -> str:
    """The mark that splits the most rows, or "" if the text is a plain list."""
    scores = {}
    for mark in DELIMITERS:
        rows = list(islice(_rows(text, mark), SAMPLE_ROWS))
        split = [row for row in rows if len(row.cells) > 1]
        if split and _is_table(rows, split, names):
            scores[mark] = len(split) / len(rows), len(split[0].cells)
    return max(scores, key=lambda mark: scores[mark], default="")


def _is_table(rows: Sequence[Row], split: Sequence[Row], names: Collection[str]) -> bool:
    """In prose a space follows each comma. In a table it does not, unless the header is typed that way too."""
    if all(len(row.filled) == 1 and row.filled[0] == 0 for row in split):
        return len(split) == len(rows)  # a spreadsheet's empty columns
    tight = sum(any(not cell.startswith(" ") for cell in row.cells[1:]) for row in split)
    first = [cell.strip() for cell in split[0].cells if cell.strip()]
    named = any(plain(cell) in names for cell in first)
    capitalised = all(cell[0].isupper() and len(cell.split()) <= 3 for cell in first) and 2 * len(split) > len(rows)
    return 2 * tight > len(rows) or (_is_heading(split[0], split[1:]) and (named or capitalised))


def _header(rows: Sequence[Row], names: Collection[str], asked: bool) -> Row | None:
    """The first row that is as wide as the table, if it looks like a header. Titles above it are narrower."""
    width = median_high(row.filled[-1] for row in rows)
    top = [row for row in rows[:HEADER_ROWS] if len(row.filled) > 1] or [rows[0]]
    first = next((row for row in top if row.filled[-1] >= width), top[0])
    headings = [row for row in top if _is_heading(row, [below for below in rows if below.line > row.line])]
    named = [row for row in headings if any(plain(cell) in names for cell in row.cells)]
    after = next((row for row in rows if row.line > first.line), first)
    if first in headings and after in headings and len(after.filled) >= 2 * len(first.filled):
        first = after  # The row above only names groups of columns.
    if first in headings and (first in named or not (asked and named)):
        return first
    if asked and not named and any(plain(cell) in names for cell in first.cells):
        return first
    return next(iter(named + [row for row in headings if row.line < first.line][-1:]), None)


def _is_heading(row: Row, below: Sequence[Row]) -> bool:
    """Names are not values or stories, and do not come again in their own column."""
    names = [(place, row.cells[place]) for place in row.filled]
    if any(VALUE.fullmatch(name.strip()) or columns.is_story(name) for _, name in names):
        return False
    others = [other.cells for other in below if other.cells != row.cells]
    return not any(cells[place:place + 1] == [name] for place, name in names for cells in others)


def _lone_header(rows: Sequence[Row], names: Collection[str], path: str) -> Row | None:
    """A single column has a header if its first cell is unlike the stories below it."""
    for row in rows[:HEADER_ROWS]:
        if columns.is_story(row.cells[0]):
            break
        if plain(row.cells[0]) in names:
            return row
    first, *rest = (row.cells[0] for row in rows)
    below = Column("", rest)
    if columns.is_story(first):
        return None
    if below.holds_stories() or (len(first.split()) == 1 and first.isalpha() and below.holds_prose()):
        return rows[0]
    raise InputError(f"{path}:{rows[0].line}: is {columns.listed([first])} a header? If so, name it with --column; "
                     "if not, put a line 'Story' above it")
