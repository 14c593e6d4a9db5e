"""Reads a backlog as people keep it: one story a line, or a column of a tracker's CSV export.

Bullets, numbers and id tags are taken off. A line that is left out, or joined to the one above, is
named in the backlog's notes, so no story is ever dropped silently.
"""

from __future__ import annotations

import csv
import io
import os
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple, TypeVar

from parts import files, limits, terminal
from parts.errors import InputError

TEMPLATE = re.compile(r"as .{1,120}?\b(?:i|we)\b|as an? |in order to ", re.IGNORECASE)
BULLET = r"[-*+>]\s+|[•◦▪‣·–—]\s*|\[[ xX]?\]\s*"
TAG = r"#\w{1,20}#|[\[(](?:[A-Za-z]{1,12}[-_ ]?|#)?\d[\d.]{0,12}[\])]:?"
ID = r"(?:[A-Za-z]{1,12}[-_]?|(?i:story|us) #?|#)?\d{1,9}(?:\.\d{1,4}){0,4}"
MARK = re.compile(rf"{BULLET}|(?:{TAG})\s*|{ID}(?:[.:)、](?!\d)|\t|\s+[-–—:|]\s)\s*")
BARE_ID = re.compile(rf"{ID}\s+")  # "US-7 Export a list" has an id, and "UTF-8 names work" has none
BOLD = re.compile(r"\*\*([^*]+)\*\*")
HEADING = re.compile(r"#{1,6}\s|.{1,60}:$|[\W\d_]*$")
UNDERLINE = re.compile(r"={3,}|-{3,}")
CONTINUATION = re.compile(r"[a-z]|I (?:want|need|would)|So that")
STORY_COLUMNS = ("user story", "user stories", "story", "stories", "summary", "title", "description", "text")
HEADER_ROWS = 20  # how far down a table its header may be
TITLE_WORDS = 12

Row = tuple[int, list[str]]  # a line number, and the cells that start there
Line = TypeVar("Line")


class Story(NamedTuple):
    text: str
    line: int


class Backlog(NamedTuple):
    name: str
    stories: list[Story]
    notes: list[str]

    @property
    def texts(self) -> list[str]:
        return [story.text for story in self.stories]


def read(path: str, column: str | None = None) -> Backlog:
    """The stories in a text file, or in `column` of a CSV file."""
    name, extension = os.path.splitext(os.path.basename(path))
    if extension.lower() in (".json", ".jsonl", ".xlsx", ".xls", ".ods", ".docx"):
        raise InputError(f"{path}: export the backlog as CSV, or as text with one story a line")
    text = files.read_text(path, limits.BACKLOG_FILE)
    if column is not None or extension.lower() in (".csv", ".tsv"):
        stories, notes = _from_table(text, column, path)
    else:
        lines = _limited(((number, line) for number, line in enumerate(io.StringIO(text), 1) if line.strip()), path)
        stories, notes = from_lines(lines)
    if not stories:
        raise InputError(f"{path}: holds no stories; write one a line, such as 'As a cook, I want to save a recipe.'")
    if len(stories) > limits.STORIES:
        raise _too_many(path)
    return Backlog(name, stories, notes)


def unmarked(line: str, bare_ids: bool = False) -> str:
    """A line without its bullet, number or tag. With `bare_ids`, an id needs no punctuation after it.

    >>> unmarked("- [x] #G02# 3. Export  a list"), unmarked("UTF-8 names work")
    ('Export a list', 'UTF-8 names work')
    """
    line = BOLD.sub(r"\1", line).strip()
    if line.startswith("|"):  # a row of a Markdown table
        line = max(line.split("|"), key=lambda cell: len(cell.strip())).strip()
    start = 0
    while mark := MARK.match(line, start):
        start = mark.end()
    bare = BARE_ID.match(line, start)
    if bare and (bare_ids or TEMPLATE.match(line, bare.end())):
        start = bare.end()
    return " ".join(line[start:].split())


def from_lines(lines: Sequence[tuple[int, str]]) -> tuple[list[Story], list[str]]:
    """The stories on these numbered lines, none of them blank, and notes on the lines that are not stories."""
    with_id = sum(bool(BARE_ID.match(line) or BARE_ID.match(unmarked(line))) for _, line in lines)
    bare_ids = len(lines) > 2 and 2 * with_id > len(lines)
    found = [Story(unmarked(line, bare_ids), number) for number, line in lines]
    titles = _titles(lines, found)
    stories: list[Story] = []
    skipped, joined = [], []
    for (number, line), story in zip(lines, found):
        if number in titles or (HEADING.match(story.text) and not TEMPLATE.match(story.text)):
            skipped.append(Story(line.strip(), number))
        elif stories and number - stories[-1].line <= 3 and _continues(stories[-1].text, story.text, line):
            stories[-1] = stories[-1]._replace(text=f"{stories[-1].text} {story.text}")
            joined.append(story)
        else:
            stories.append(story)
    return stories, note("Left out, as a title or heading", skipped) + note("Joined to the story above", joined)


def note(what: str, lines: Sequence[Story]) -> list[str]:
    """A remark that names the first few of `lines`, or none if there are none."""
    quoted = [f"line {line.line} ({_quoted(line.text)})" for line in lines[:5]]
    rest = [f"and {terminal.count(len(lines) - 5, 'more line')}"] if len(lines) > 5 else []
    return [f"{what}: {', '.join(quoted + rest)}."] if lines else []


def how_many(stories: int) -> str:
    return "1 story" if stories == 1 else f"{stories:,} stories"


def _titles(lines: Sequence[tuple[int, str]], found: Sequence[Story]) -> set[int]:
    """The numbers of the underlined lines, and of short lines at the top that look unlike most of the rest."""
    usual = [bool(TEMPLATE.match(story.text)) or story.text != " ".join(line.split())
             for (_, line), story in zip(lines, found)]
    top = usual.index(True) if any(usual) and 2 * sum(usual) >= len(usual) else 0
    if lines and lines[top][1].lstrip().startswith("|") and not TEMPLATE.match(found[top].text):
        top += 1  # the header of a Markdown table
    rules = {number for number, line in lines if UNDERLINE.fullmatch(line.strip())}
    above = {story.line for story, known in zip(found, usual) if story.line + 1 in rules and not known}
    return above | {story.line for story in found[:top] if len(story.text.split()) <= TITLE_WORDS}


def _continues(previous: str, text: str, line: str) -> bool:
    unfinished = TEMPLATE.match(previous) and not previous.endswith((".", "!", "?"))
    fresh = TEMPLATE.match(text) or re.match(rf"{BULLET}|\d", line.lstrip())
    return bool(unfinished and not fresh and CONTINUATION.match(text))


def _from_table(text: str, column: str | None, path: str) -> tuple[list[Story], list[str]]:
    delimiter, (header_line, header), index = _find_column(text, column, path)
    stories, empty = [], []
    rows = (row for row in _rows(text, delimiter, path, padded=len(header) > 1) if row[0] > header_line)
    for number, cells in _limited(rows, path):
        if len(header) == 1:  # so a comma is only a comma
            cells = [delimiter.join(cells)]
        if any(cell.strip() for cell in cells[len(header):]):
            raise InputError(f"{path}:{number}: more cells than the header has; put quotes around text that "
                             f"holds {delimiter!r}")
        story = unmarked(cells[index]) if index < len(cells) else ""
        if not story:
            empty.append(Story(delimiter.join(cells), number))
        elif cells != header:
            stories.append(Story(story, number))
    return stories, note(f"Left out, with nothing under {header[index].strip()!r}", empty)


def _find_column(text: str, column: str | None, path: str) -> tuple[str, Row, int]:
    """The delimiter, the header row, and the place in it of the stories."""
    wanted = STORY_COLUMNS if column is None else (_plain(column),)
    tops = [(mark, row) for mark in ",;\t|" for row in islice(_rows(text, mark, path, strict=False), HEADER_ROWS)]
    tops.sort(key=lambda top: (top[1][0], -len(top[1][1])))
    for delimiter, (number, cells) in sorted(tops, key=lambda top: sum(map(bool, top[1][1])) == 1):
        places = [index for index, cell in enumerate(cells) if _plain(cell) in wanted]
        if len(places) == 1:
            return delimiter, (number, cells), places[0]
        if places:
            raise InputError(f"{path}:{number}: the stories could be under {_listed([cells[n] for n in places])}; "
                             + ("name one with --column" if column is None else "rename one of those columns"))
    if column is None and (not tops or TEMPLATE.match(unmarked(tops[0][1][1][0]))):
        return ",", (0, ["story"]), 0  # a list with no header
    columns = _listed(tops[0][1][1]) if tops else "empty"
    problem = "name the column of stories with --column" if column is None else f"no column is called {column!r}"
    raise InputError(f"{path}: {problem}; the first row is {columns}")


def _rows(text: str, delimiter: str, path: str, strict: bool = True, padded: bool = True) -> Iterator[Row]:
    """The rows that are not blank. Unless `strict`, they just stop where the text is not CSV."""
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=padded, strict=strict)
    number = 1
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells):
                yield number, cells
            number = reader.line_num + 1
    except csv.Error as error:
        if strict:
            raise InputError(f"{path}:{number}: not valid CSV ({error}); check the quotes in this row") from None


def _limited(lines: Iterator[Line], path: str) -> list[Line]:
    """Stops early in a file that is far too long, leaving room for headings and wrapped lines."""
    kept = list(islice(lines, 4 * limits.STORIES))
    if next(lines, None):
        raise _too_many(path)
    return kept


def _too_many(path: str) -> InputError:
    return InputError(f"{path}: more than the limit of {limits.STORIES:,} stories; split it")


def _plain(name: str) -> str:
    return " ".join(name.replace("_", " ").casefold().split())


def _quoted(text: str) -> str:
    return repr(text.strip()[:50] + "..." * (len(text.strip()) > 50))


def _listed(cells: Sequence[str]) -> str:
    return ", ".join(map(_quoted, cells[:12])) + ", ..." * (len(cells) > 12)
