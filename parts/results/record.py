"""A solve's result: what `main.solve` returns, `--json` prints and result.json stores. docs/results.md has the keys.

It is read and written here alone. Keys are only ever added, and `read` supplies those that an older file lacks.
"""

from __future__ import annotations

import json
import os
from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypedDict, cast

from parts import files, limits
from parts.analysis.entry import Entry
from parts.box.checks import Judged, Outcome
from parts.errors import InputError

FORMAT = 1
FILE = "result.json"

Route = Literal["draft", "plan", "tester", "repair"]  # how an attempt came about
Ending = Literal["", "cut off", "looped", "still thinking"]  # of its reply, if that was not whole


class Tally(TypedDict):
    passed: int
    skipped: int
    total: int  # the skipped ones too
    outcomes: list[dict[str, Any]]  # `outcomes` below gives them their type back


class Usage(TypedDict):
    calls: int
    prompt_tokens: int
    completion_tokens: int
    seconds: float
    estimated: bool  # Some of the counts are ours, not the server's.
    cut: int  # attempts whose reply ended for lack of room, or in a loop


class Report(TypedDict):
    passed: bool
    results: list[str]


class Attempt(TypedDict):
    code: str
    kind: Route
    parent: int | None
    mends: list[str]
    ending: Ending
    report: Report


class Answer(TypedDict):
    answer: str  # a value as Python writes it, or "raises" and an error's name
    attempts: list[int]


class Dispute(TypedDict):
    call: str
    answers: list[Answer]


class Asked(TypedDict):
    """What was asked for, and of whom."""

    task: str
    description: str
    names: list[str]
    module: str
    setup: str
    previous: str
    kept: list[str]
    packages: list[str]
    model: str
    source: str
    strategy: str
    seed: int | None
    budget: int


class Work(TypedDict):
    """What the agents did."""

    plan: str
    attempts: list[Attempt]
    chosen: int
    code: str
    files: dict[str, str]
    tokens: list[tuple[str, float]]
    sure: bool
    agreeing: int
    inputs: int
    disputes: list[Dispute]
    answers: list[str]
    usage: Usage


class Graded(TypedDict):
    """What the deciding checks found."""

    passed: bool | None
    verified: bool
    shown: Tally
    hidden: Tally
    labels: list[str]  # names of the hidden checks, by their order, where a benchmark has them
    isolation: str
    judged: Judged


class Measured(TypedDict):
    """What is known about the code without the hidden checks."""

    examples: list[str]
    tests: list[str]
    coverage: dict[str, Any] | None
    metrics: Entry | None
    previous_metrics: Entry | None
    credibility: dict[str, Any]


class Counts(TypedDict):
    passed: int
    failed: int


class Changes(TypedDict):
    """What was done to a project."""

    root: str  # nothing, for a new program
    patch: str
    before: Counts  # of its tests
    after: Counts | None  # A change that fails is not given the whole suite.
    aside: list[str]  # tests that cannot run in the sandbox
    failed_already: list[str]  # tests that do not count
    unmet: list[str]  # the tester's tests that the change does not pass
    metrics: dict[str, dict[str, Entry | None]]  # by path, then "before" and "after"
    applied: bool


class Result(Asked, Work, Graded, Measured):
    format: int
    stop: str
    run_dir: str | None
    project: Changes | None


def tally(found: Sequence[Outcome]) -> Tally:
    return {"passed": sum(outcome.passed for outcome in found),
            "skipped": sum(outcome.status == "skipped" for outcome in found),
            "total": len(found), "outcomes": [outcome._asdict() for outcome in found]}


def outcomes(*tallies: Tally) -> list[Outcome]:
    return [Outcome(**outcome) for each in tallies for outcome in each["outcomes"]]


def write(folder: files.PathLike, result: Mapping[str, object]) -> None:
    files.replace_text(os.path.join(folder, FILE), json.dumps(result) + "\n")


def read(folder: files.PathLike) -> Result:
    path = os.path.join(folder, FILE)
    stored = files.parse_json(files.read_text(path, limits.RESULT_FILE), path)
    try:
        if stored["format"] > FORMAT:
            raise InputError(f"{path}: written by a newer threehats; upgrade to open it")
        return _completed(stored)
    except (AttributeError, KeyError, TypeError):
        raise InputError(f"{path}: not a run's result") from None


def _completed(stored: dict[str, Any]) -> Result:
    """`stored`, with each key that was added after it was written."""
    added = {"module": "solution", "files": {"solution.py": stored["code"]}, "sure": False, "agreeing": 0, "inputs": 0,
             "disputes": [], "answers": [], "labels": [], "judged": "apart", "project": None}
    return cast(Result, {
        **added, **stored,
        "usage": {"estimated": False, "cut": 0, **stored["usage"]},
        "shown": {"skipped": 0, **stored["shown"]},
        "hidden": {"skipped": 0, **stored["hidden"]},
        "attempts": [{"mends": [], "ending": "", **attempt} for attempt in stored.get("attempts", ())],
    })
