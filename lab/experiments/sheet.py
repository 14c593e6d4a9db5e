"""Writes an experiment as CSV: a line for each planned run, each task's best candidate first."""

from __future__ import annotations

import csv
import io
import re

from lab.experiments.plan import Run
from lab.experiments.results import Row
from lab.experiments.summary import Summary
from parts import files, terminal

FIGURES = Row._fields[Row._fields.index("checks_passed"):]
COLUMNS = ("task", "model", "strategy", "run", "seed", "status", "rank", *FIGURES, "folder", "error")
# Where a spreadsheet would start a formula. In some countries it starts a new cell at each semicolon.
FORMULA = re.compile(r'(^|[;\t\n])(?=[ "]*[-=+@＝＋－＠])')


def as_text(value: object) -> object:
    """
    >>> as_text("=1+1"), as_text("a;@b"), as_text("gpt-4"), as_text(-1)
    ("'=1+1", "a;'@b", 'gpt-4', -1)
    """
    return FORMULA.sub(r"\1'", terminal.clean(value).strip()) if isinstance(value, str) else value


def write(summary: Summary, path: str) -> None:
    text = io.StringIO()
    sheet = csv.DictWriter(text, COLUMNS)

    def add(run: Run, **cells: object) -> None:
        cells.update(zip(COLUMNS, (*run, run.seed(summary.experiment.seed))))
        sheet.writerow({column: as_text(value) for column, value in cells.items()})

    sheet.writeheader()
    for rows in summary.ranked.values():
        for rank, row in enumerate(rows, 1):
            figures = {name: round(value, 4) for name in FIGURES if (value := getattr(row, name)) is not None}
            add(row.run, status=row.verdict, rank=rank, folder=f"runs/{row.run.folder}", **figures)
    for run, message in summary.contents.errors.items():
        add(run, status="error", error=message)
    for run in summary.contents.missing:
        add(run, status="missing")
    files.replace_text(path, text.getvalue())
