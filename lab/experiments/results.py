"""Reads one run folder: its result, the user's rating, and the few figures that tables need.

The rating has a file of its own inside the run folder, so it goes wherever the run goes and no
rebuild can lose it.
"""

from __future__ import annotations

import json
import math
import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from lab.experiments.plan import Run
from parts import files, limits
from parts.analysis.entry import shown_halstead
from parts.errors import InputError
from parts.results import record, run_page
from parts.results.record import Result

RATING, PAGE = "rating.json", "report.html"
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
    checks: int  # without the skipped ones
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
    halstead: str = ""  # whose count the three figures are: "textbook", or "radon" in a run that has no other
    skipped: int = 0
    failure: str = ""  # why it failed, if it did
    cuts: int = 0  # replies that ended before they were whole
    estimated: bool = False  # Some of its token counts are not the server's.
    sure: bool = False
    labels: tuple[tuple[str, bool], ...] = ()  # such as "base" and "plus", each with whether it is passed

    @property
    def verdict(self) -> str:
        return run_page.VERDICTS[self.passed][0]


def ranked(rows: list[Row]) -> list[Row]:
    """The best candidate first: by verdict, then UX score, then Halstead time, then complexity."""
    comparable = len({row.halstead for row in rows} - {""}) <= 1  # The two counts are on different scales.

    def standing(row: Row) -> tuple[float, ...]:
        time = math.inf if row.halstead_time is None else row.halstead_time if comparable else 0
        verdict = (True, None, False).index(row.passed)
        return verdict, -row.checks_passed, -(row.ux or UNRATED), time, row.complexity or 0

    return sorted(rows, key=standing)


def is_run_folder(folder: str) -> bool:
    return os.path.isfile(os.path.join(folder, record.FILE))


def read_row(run: Run, folder: str) -> Row:
    result = record.read(folder)
    with _fields_of(os.path.join(folder, record.FILE)):
        if result["task"] != run.task or not isinstance(result["passed"], (bool, type(None))):
            raise ValueError
        shown, hidden, usage = result["shown"], result["hidden"], result["usage"]
        skipped = _whole(shown["skipped"] + hidden["skipped"])
        row = Row(
            run, result["passed"], verified=result["verified"] is True,
            checks_passed=_whole(shown["passed"] + hidden["passed"]),
            checks=_whole(shown["total"] + hidden["total"] - skipped), skipped=skipped,
            calls=_whole(usage["calls"]), seconds=_amount(usage["seconds"]), cuts=_whole(usage["cut"]),
            prompt_tokens=_whole(usage["prompt_tokens"]), completion_tokens=_whole(usage["completion_tokens"]),
            estimated=usage["estimated"] is True, credibility=_amount(result["credibility"]["score"]),
            coverage=_amount(result["coverage"]["percent"]) if result["coverage"] else None,
            failure=_failure(result), sure=result["sure"] is True, labels=tuple(_labels(result)))
        if not (measured := result["metrics"]):
            return row
        counted, is_textbook = shown_halstead(measured)
        return row._replace(
            lloc=_amount(measured["lloc"]), complexity=_amount(measured["complexity"]["average"]),
            halstead_time=_amount(counted["time"]), difficulty=_amount(counted["difficulty"]),
            bugs=_amount(counted["bugs"]), halstead="textbook" if is_textbook else "radon")


def _failure(result: Result) -> str:
    """Why a run failed. A reply that ended early is named first, as it is the cause of whatever its code then did."""
    if result["passed"] is not False:
        return ""
    if result.get("kind") == "stories":
        from lab.stories.result import failure, stored

        return sys.intern(failure(stored(result)))
    endings = [attempt["ending"] for attempt in result["attempts"]]
    if not result["code"]:
        return sys.intern(next(filter(None, endings), "no code"))
    if endings and endings[result["chosen"]]:
        return sys.intern(endings[result["chosen"]])
    outcomes = record.outcomes(result["shown"], result["hidden"])
    failed = (outcome.status for outcome in outcomes if outcome.failed)
    return sys.intern(next(failed, "no test ran" if result["verified"] else "the agents' checks"))


def _labels(result: Result) -> Iterator[tuple[str, bool]]:
    """A label is passed only with those before it, as EvalPlus's "plus" needs its "base"."""
    labels = result["labels"]
    outcomes = record.outcomes(result["hidden"]) if labels else []
    good = {outcome.number for outcome in outcomes if outcome.passed}
    good -= {outcome.number for outcome in outcomes if outcome.failed}
    passed = True
    for label in filter(None, dict.fromkeys(labels)):
        passed = passed and all(number in good for number, own in enumerate(labels) if own == label)
        yield sys.intern(label), passed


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


def rebuild_page(folder: str, ux: int | None) -> None:
    """Write the run's page again, with the rating."""
    result = record.read(folder)
    with _fields_of(os.path.join(folder, record.FILE)):
        if result.get("kind") == "stories":
            from lab.stories import stories_page
            from lab.stories.result import stored

            stories_page.write(stored(result), folder, ux)
        else:
            run_page.write(result, folder, ux)


def _whole(value: float) -> int:
    return int(_amount(value))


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
