"""What `metrics.measure` returns, and which of its two Halstead counts to show. docs/metrics.md explains each key."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple, TypedDict


class Halstead(TypedDict):
    h1: int
    h2: int
    N1: int
    N2: int
    vocabulary: int
    length: int
    calculated_length: float
    volume: float
    difficulty: float
    effort: float
    time: float
    bugs: float


class Finding(TypedDict):
    code: str
    line: int
    message: str


class LineCounts(TypedDict):
    loc: int
    sloc: int
    blank: int
    single_comments: int
    multi: int
    comments: int


class Figures(LineCounts):
    """What a file and a function both have."""

    lloc: int
    textbook: Halstead  # Entries stored in format 1 lack it, so read it with `shown_halstead`.
    halstead: Halstead  # radon's count
    maintainability: float | None
    nesting: int
    ast_depth: int
    empty: bool
    redundant_imports: int


class FunctionEntry(Figures):
    name: str
    line: int
    complexity: int


class Spread(TypedDict):
    average: float
    max: int


class FileComplexity(Spread):
    total: int


class Entry(Figures):
    complexity: FileComplexity
    function_size: Spread
    functions: list[FunctionEntry]
    findings: list[Finding]


class Shown(NamedTuple):
    figures: Halstead
    is_textbook: bool  # The two counts are on different scales: never rank or average one with the other.

    @property
    def label(self) -> str:
        return "Halstead" if self.is_textbook else "Halstead (radon's count)"


def shown_halstead(entry: Mapping[str, Any]) -> Shown:
    """The textbook count of a file or a function, or radon's where a stored entry has no other.

    >>> shown_halstead({"halstead": {"volume": 0}, "textbook": {"volume": 36.0}}).figures
    {'volume': 36.0}
    >>> shown_halstead({"halstead": {"volume": 0}}).label
    "Halstead (radon's count)"
    """
    return Shown(entry["textbook"], True) if "textbook" in entry else Shown(entry["halstead"], False)
