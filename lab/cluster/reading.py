"""Reads a backlog as people keep it: one story a line, or a column of a tracker's CSV export.

Bullets, numbers and id tags are taken off. A line that is left out, or joined to the one above, is
named in the backlog's notes, so no story is ever dropped silently.
"""

from __future__ import annotations

import io
import os
import re
from collections.abc import Sequence
from typing import NamedTuple

from lab.cluster import marks, table
from lab.cluster.marks import BULLET, TEMPLATE
from lab.cluster.story import Story, limited, note, too_many
from parts import files, limits
from parts.errors import InputError

HEADING = re.compile(r"#{1,6}\s|.{1,60}:$|[\W\d_]*$")
UNDERLINE = re.compile(r"={3,}|-{3,}")
CONTINUATION = re.compile(r"[a-z]|I (?:want|need|would)|So that")
TITLE_WORDS = 12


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
        stories, notes = table.read(text, column, path)
    else:
        lines = limited(((number, line) for number, line in enumerate(io.StringIO(text), 1) if line.strip()), path)
        stories, notes = from_lines(lines)
    if not stories:
        raise InputError(f"{path}: holds no stories; write one a line, such as 'As a cook, I want to save a recipe.'")
    if len(stories) > limits.STORIES:
        raise too_many(path)
    return Backlog(name, stories, notes)


def from_lines(lines: Sequence[tuple[int, str]]) -> tuple[list[Story], list[str]]:
    """The stories on these numbered lines, none of them blank, and notes on the lines that are not stories."""
    found = [Story(text, number) for (number, _), text in zip(lines, marks.cleaned([line for _, line in lines]))]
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


def how_many(stories: int) -> str:
    return "1 story" if stories == 1 else f"{stories:,} stories"


def _titles(lines: Sequence[tuple[int, str]], found: Sequence[Story]) -> set[int]:
    """The numbers of the underlined lines, and of short lines at the top that look unlike most of the rest."""
    usual = [_starts_a_story(story.text) or story.text != " ".join(line.split())
             for (_, line), story in zip(lines, found)]
    top = usual.index(True) if any(usual) and 2 * sum(usual) >= len(usual) else 0
    if lines and lines[top][1].lstrip().startswith("|") and not TEMPLATE.match(found[top].text):
        top += 1  # the header of a Markdown table
    rules = {number for number, line in lines if UNDERLINE.fullmatch(line.strip())}
    above = {story.line for story, known in zip(found, usual) if story.line + 1 in rules and not known}
    return above | {story.line for story in found[:top] if len(story.text.split()) <= TITLE_WORDS}


def _continues(previous: str, text: str, line: str) -> bool:
    unfinished = TEMPLATE.match(previous) and not previous.endswith((".", "!", "?"))
    fresh = _starts_a_story(text) or re.match(rf"{BULLET}|\d", line.lstrip())
    return bool(unfinished and not fresh and CONTINUATION.match(text))


def _starts_a_story(text: str) -> bool:
    return bool(TEMPLATE.match(text) or marks.PREFIX.match(text))
