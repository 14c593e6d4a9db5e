"""The result of `stories`. It has the keys that a comparison reads from any run, and its own."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Literal, TypedDict, cast

from lab.cluster.reading import Backlog
from parts.analysis.entry import Entry
from parts.models.chat import Model
from parts.results import record


class Told(TypedDict):
    text: str
    line: int


class Part(TypedDict):
    """One step of the build."""

    part: int  # Its run is in the folder parts/PART.
    title: str
    stories: list[int]  # places in the backlog
    fault: str  # why its work was left out, if it was
    ending: record.Ending
    mended: str  # a fault that the engineer was asked to mend, in the run in parts/PART/mend
    tests: int  # the tester's, that it passes
    unmet: list[str]  # how it fails the others
    credibility: float


class Check(TypedDict):
    check: str
    passed: bool
    fault: str


class Match(TypedDict):
    story: int  # a place in one list of stories
    nearest: int | None  # and in the other
    similarity: float


class Estimate(TypedDict):
    recovered: list[str]
    covered: list[Match]
    missing: list[Match]
    invented: list[Match]
    threshold: float


class Renamed(TypedDict):
    part: int
    old: str
    new: str


Sometimes = TypedDict("Sometimes", {
    "from": str,  # the code that was read, if nothing was built
    "renamed": list[Renamed],  # Stored runs may have these two.
    "unresolved": list[str],
}, total=False)


class Result(Sometimes):
    format: int
    kind: Literal["stories"]
    task: str
    model: str
    source: str
    strategy: str
    seed: int | None
    isolation: str
    run_dir: str
    stories: list[Told]
    notes: list[str]
    passed: Literal[False] | None
    verified: Literal[False]
    hidden: record.Tally
    shown: record.Tally
    coverage: None
    code: str  # the main file
    files: dict[str, str]
    commands: list[str]
    parts: list[Part]
    checks: list[Check]
    metrics: Entry | None
    credibility: dict[str, float]
    estimate: Estimate | None
    usage: record.Usage


def blank(backlog: Backlog, model: Model, seed: int | None, folder: str) -> Result:
    """A result before anything is built or recovered."""
    return {
        "format": record.FORMAT, "kind": "stories", "task": backlog.name, "model": model.name, "source": model.source,
        "strategy": "", "seed": seed, "isolation": "", "run_dir": folder, "notes": list(backlog.notes),
        "stories": [{"text": story.text, "line": story.line} for story in backlog.stories],
        "passed": None, "verified": False, "hidden": record.tally([]), "shown": record.tally([]), "coverage": None,
        "code": "", "files": {}, "commands": [], "parts": [], "checks": [], "metrics": None,
        "credibility": {"score": 0}, "estimate": None,
        "usage": {"calls": 0, "prompt_tokens": 0, "completion_tokens": 0, "seconds": 0, "estimated": False, "cut": 0},
    }


def stored(found: Mapping[str, Any]) -> Result:
    """What `record.read` found, with each key that was added after it was written."""
    parts = [{"ending": "", "mended": "", "unmet": [], **part} for part in found["parts"]]
    return cast(Result, {"commands": [], **found, "parts": parts})


def failure(result: Result) -> str:
    """Why a build failed, in the words of a comparison's table."""
    ending = next((part["ending"] for part in result["parts"] if part["fault"] and part["ending"]), "")
    return ending or ("the agents' checks" if result["code"] else "no code")


def spend(usage: record.Usage, more: record.Usage) -> None:
    for count in ("calls", "prompt_tokens", "completion_tokens", "cut"):
        usage[count] += more[count]
    usage["seconds"] += more["seconds"]
    usage["estimated"] |= more["estimated"]


def texts(result: Result) -> list[str]:
    return [story["text"] for story in result["stories"]]
