"""Writes an experiment as CSV: a line for each planned run, each task's best candidate first."""

from __future__ import annotations

from collections.abc import Iterator

from lab.experiments.plan import Run
from lab.experiments.summary import Summary
from parts.results import sheets

FIGURES = ("checks_passed", "checks", "calls", "prompt_tokens", "completion_tokens", "seconds", "credibility",
           "coverage", "lloc", "complexity", "halstead_time", "difficulty", "bugs", "ux")
COLUMNS = ("task", "model", "strategy", "run", "seed", "status", "rank", *FIGURES, "folder", "error", "failure",
           "skipped", "replies_cut", "tokens_estimated", "sure", "labels_passed", "halstead_count")


def write(summary: Summary, path: str) -> None:
    sheets.write(path, COLUMNS, _lines(summary))


def _lines(summary: Summary) -> Iterator[dict[str, object]]:
    def line(run: Run, **cells: object) -> dict[str, object]:
        return {**dict(zip(COLUMNS, (*run, run.seed(summary.experiment.seed)))), **cells}

    for rows in summary.ranked.values():
        for rank, row in enumerate(rows, 1):
            figures = {name: round(value, 4) for name in FIGURES if (value := getattr(row, name)) is not None}
            yield line(row.run, status=row.verdict, rank=rank, folder=f"runs/{row.run.folder}", **figures,
                       failure=row.failure, skipped=row.skipped, replies_cut=row.cuts, tokens_estimated=row.estimated,
                       sure=row.sure, labels_passed=" ".join(label for label, passed in row.labels if passed),
                       halstead_count=row.halstead)
    for run, message in summary.contents.errors.items():
        yield line(run, status="error", error=message)
    for run in summary.contents.missing:
        yield line(run, status="missing")
