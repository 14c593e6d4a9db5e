"""Reads one run folder: its result, the user's rating, and the few figures that tables need.

The rating has a file of its own inside the run folder, so it goes wherever the run goes and no
rebuild can lose it.
"""

from __future__ import annotations

import json
import math
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from lab.experiments.plan import Run
from parts import files, limits
from parts.errors import InputError
from parts.results import run_page

RESULT, RATING, PAGE = "result.json", "rating.json", "report.html"
FORMAT = 1
UNRATED = 2.5  # so that a score of 3 or more lifts a candidate, and 1 or 2 lowers it


class Rating(NamedTuple):
    ux: int
    time: float  # when it was given: in a merge, the latest wins


class Row(NamedTuple):
    """A finished run, without its text. The figures of the code are None if it does not parse."""

    run: Run
    passed: bool | None
    verified: bool
    checks_passed: int  # shown and hidden together
    checks: int
    calls: int
    prompt_tokens: int
    completion_tokens: int
    seconds: float
    credibility: float
    coverage: float | None = None
    lloc: float | None = None
    complexity: float | None = None
    halstead_time: float | None = None
    difficulty: float | None = None
    bugs: float | None = None
    ux: int | None = None

    @property
    def verdict(self) -> str:
        return run_page.VERDICTS[self.passed][0]

    def standing(self) -> tuple[float, ...]:
        """Sorts the best candidate first: by verdict, then UX score, then Halstead time, then complexity."""
        return ((True, None, False).index(self.passed), -self.checks_passed, -(self.ux or UNRATED),
                math.inf if self.halstead_time is None else self.halstead_time, self.complexity or 0)


def is_run_folder(folder: str) -> bool:
    return os.path.isfile(os.path.join(folder, RESULT))


def read(folder: str) -> dict[str, Any]:
    path = os.path.join(folder, RESULT)
    result = files.parse_json(files.read_text(path, limits.RESULT_FILE), path)
    if not isinstance(result, dict) or result.get("format") != FORMAT:
        raise InputError(f"{path}: not format {FORMAT} of a run's result")
    return result


def read_row(run: Run, folder: str) -> Row:
    result = read(folder)
    with _fields_of(os.path.join(folder, RESULT)):
        if result["task"] != run.task or not isinstance(result["passed"], (bool, type(None))):
            raise ValueError
        checks = (int(_amount(result["hidden"][key] + result["shown"][key])) for key in ("passed", "total"))
        cost = (int(_amount(result["usage"][key])) for key in ("calls", "prompt_tokens", "completion_tokens"))
        figures: list[Any] = [*checks, *cost, _amount(result["usage"]["seconds"]),
                              _amount(result["credibility"]["score"])]
        figures.append(_amount(result["coverage"]["percent"]) if result["coverage"] else None)
        if measured := result["metrics"]:
            halstead = (measured["halstead"][key] for key in ("time", "difficulty", "bugs"))
            figures += map(_amount, (measured["lloc"], measured["complexity"]["average"], *halstead))
        return Row(run, result["passed"], result["verified"] is True, *figures)


def read_rating(folder: str) -> Rating | None:
    path = os.path.join(folder, RATING)
    if not os.path.exists(path):
        return None
    stored = files.parse_json(files.read_text(path, limits.RESULT_FILE), path)
    with _fields_of(path):
        if type(stored["ux"]) is not int or not 1 <= stored["ux"] <= 5:
            raise ValueError
        return Rating(stored["ux"], _amount(stored["time"]))


def write_rating(folder: str, ux: int) -> None:
    files.replace_text(os.path.join(folder, RATING), json.dumps(Rating(ux, time.time())._asdict()) + "\n")


def rebuild_page(folder: str, ux: int | None) -> dict[str, Any]:
    """Write the run's page again, and return its result with the rating."""
    result = {**read(folder), "ux": ux}
    write = run_page.write
    if result.get("kind") == "stories":
        from lab import stories

        write = stories.write_page
    with _fields_of(os.path.join(folder, RESULT)):
        write(result, folder)
    return result


def _amount(value: float) -> float:
    if not 0 <= value < 1e15:
        raise ValueError
    return value


@contextmanager
def _fields_of(path: str) -> Iterator[None]:
    """A file that was edited or cut can go wrong in any field, and the cure is the same."""
    try:
        yield
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError):
        raise InputError(f"{path}: a field is missing or has an impossible value") from None
