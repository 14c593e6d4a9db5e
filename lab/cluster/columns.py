"""Chooses the column of a table that holds the stories, or asks the user for it."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

from lab.cluster import marks, words
from lab.cluster.story import quoted
from parts.errors import InputError

USUAL_NAMES = ("user story", "user stories", "story", "stories", "summary", "title", "description", "text")
LEVEL = re.compile(r"(.+?) ?\d{1,2}")  # "Title 2"
JUDGED = 200  # cells of a column, and characters of a cell


class Column(NamedTuple):
    name: str
    cells: list[str]

    def mostly(self, test: Callable[[str], object]) -> bool:
        sample = self.cells[::1 + len(self.cells) // JUDGED]
        return 2 * sum(bool(test(cell[:JUDGED])) for cell in sample) > len(sample)

    def varies(self) -> bool:
        """A type, a state or an epic's name comes again and again."""
        filled = [cell for cell in self.cells if cell]
        return 2 * len(set(filled)) > len(filled)

    def holds_stories(self) -> bool:
        return self.mostly(is_story)

    def holds_prose(self) -> bool:
        return self.varies() and self.mostly(_is_prose)

    def holds_text(self) -> bool:
        """Enough to bear out a usual name. A column called Story may also hold keys, points, or yes and no."""
        filled = Column(self.name, [cell for cell in self.cells if cell])
        return filled.mostly(_is_prose) or (self.varies() and filled.mostly(_words))


def of(header: Sequence[str], rows: Sequence[Sequence[str]]) -> list[Column]:
    """The columns of a table. One without a name goes by its number."""
    return [Column(name.strip() or str(place + 1), [_cell(row, place) for row in rows])
            for place, name in enumerate(header)]


def _cell(row: Sequence[str], place: int) -> str:
    """A missing cell is empty, and so is a dash or a rule."""
    return row[place].strip() if place < len(row) and any(map(str.isalnum, row[place])) else ""


def choose(table: Sequence[Column], name: str | None, path: str) -> Column:
    if name is not None:
        return _named(table, name, path)
    if len(table) == 1:
        return table[0]
    table = _with_levels_joined(table)
    stories = [column for column in table if column.holds_stories()]
    usual = [column for column in table if plain(column.name) in USUAL_NAMES and column.holds_text()]
    prose = [column for column in table if column.holds_prose()]
    others = [column for column in prose if column not in usual]
    likely = [column for column in usual if column.mostly(bool)] or stories or usual + others
    if len(likely) == 1:
        return likely[0]
    if likely:
        raise InputError(f"{path}: the stories could be under {_names(likely)}; name one with --column")
    raise InputError(f"{path}: name the column of stories with --column; the columns are {_names(table)}")


def _named(table: Sequence[Column], name: str, path: str) -> Column:
    for columns in table, _with_levels_joined(table):
        found = [column for column in columns if plain(column.name) == plain(name)]
        if len(found) > 1:
            raise InputError(f"{path}: {len(found)} columns are called {name!r}; rename all but one")
        if found:
            return found[0]
    raise InputError(f"{path}: no column is called {name!r}; the columns are {_names(table)}")


def _with_levels_joined(table: Sequence[Column]) -> list[Column]:
    """A tree is exported as Title 1, Title 2 and so on, of which each row fills one. They are one column."""
    families = defaultdict(list)
    for column in table:
        level = LEVEL.fullmatch(column.name[:JUDGED])
        families[level[1] if level and not column.name.isdigit() else ""].append(column)
    joined = families.pop("", [])
    for name, levels in families.items():
        rows = [[cell for cell in cells if cell] for cells in zip(*(level.cells for level in levels))]
        is_tree = all(len(row) <= 1 for row in rows)
        joined += [Column(name, ["".join(row) for row in rows])] if is_tree else levels
    return joined


def is_story(cell: str) -> bool:
    text = marks.unmarked(cell[:JUDGED])
    label = marks.LABEL.match(text) or marks.PREFIX.match(text)
    return bool(marks.TEMPLATE.match(text[label.end():].lstrip() if label else text))


def _words(cell: str) -> list[str]:
    """Keys, dates and addresses are no words. In a script without spaces, two characters count as one."""
    spaced = words.UNSPACED.sub(lambda run: " word " * (len(run[0]) // 2), cell)
    return [word for word in spaced.split() if re.search(r"[^\W\d_]", word) and not re.search(r"[\d@/]", word)]


def _is_prose(cell: str) -> bool:
    """Two words or more, and not just a few capitalised ones, as in a person's name or a date."""
    found = _words(cell)
    return len(found) > 3 or (len(found) > 1 and not all(word[0].isupper() for word in found))


def plain(name: str) -> str:
    return " ".join(name.replace("_", " ").casefold().split())


def listed(names: Sequence[str]) -> str:
    return ", ".join(map(quoted, names[:12])) + ", ..." * (len(names) > 12)


def _names(table: Sequence[Column]) -> str:
    return listed([column.name for column in table])
