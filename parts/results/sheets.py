"""Writes CSV in which text stays text: no cell can become a formula in a spreadsheet."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence

from parts import files, terminal

# Where a spreadsheet would start a formula. In some countries it starts a new cell at each semicolon.
FORMULA = re.compile(r'(^|[;\t\n])(?=[ "]*[-=+@＝＋－＠])')


def as_text(value: object) -> object:
    """
    >>> as_text("=1+1"), as_text("a;@b"), as_text("gpt-4"), as_text(-1)
    ("'=1+1", "a;'@b", 'gpt-4', -1)
    """
    return FORMULA.sub(r"\1'", terminal.clean(value).strip()) if isinstance(value, str) else value


def write(path: files.PathLike, columns: Sequence[str], rows: Iterable[Mapping[str, object]]) -> None:
    """Save a heading and `rows`. A column that a row lacks, or holds None in, is left empty."""
    text = io.StringIO()
    sheet = csv.DictWriter(text, columns)
    sheet.writerow({column: as_text(column) for column in columns})
    sheet.writerows({column: as_text(value) for column, value in row.items()} for row in rows)
    files.replace_text(path, text.getvalue())
