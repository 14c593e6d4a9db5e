"""How far should this code be trusted? A score from 0 to 100 that needs no hidden assertion.

Four pillars each start at 100 points, and every loss is written down. Their weighted mean is then scaled by
behaviour, so tidy and confident code cannot make up for failing its checks. docs/credibility.md has the formula.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from typing import Any

from parts import lint
from parts.terminal import count

Losses = list[tuple[float, str]]  # points, and why they were lost

WEIGHTS = {"confidence": 30, "structure": 15, "semantics": 25, "execution": 30}
SENTINEL = -100  # Servers send -100 or -9999 for "unknown". A sampled token is never that unlikely.


def score(
    measured: dict[str, Any] | None,
    *,
    examples: Sequence[str],
    tests: Sequence[str] = (),
    cpu_seconds: float = 0,
    logprobs: Sequence[float] = (),
    agreement: float | None = None,
) -> dict[str, Any]:
    """Score code from its `metrics.measure` entry (None if it does not parse) and the statuses of its checks."""
    pillars = [
        _pillar("confidence", _confidence(logprobs)),
        _pillar("structure", _structure(measured)),
        _pillar("semantics", _semantics(measured)),
        _pillar("execution", _execution(examples, tests, cpu_seconds, agreement)),
    ]
    known = [pillar for pillar in pillars if pillar["points"] is not None]
    mean = sum(pillar["weight"] * pillar["points"] for pillar in known) / sum(pillar["weight"] for pillar in known)
    factor, reason = _gate(measured, examples)
    return {"score": round(mean * factor, 1), "gate": {"factor": factor, "note": reason}, "pillars": pillars}


def _pillar(name: str, losses: Losses | str) -> dict[str, Any]:
    if isinstance(losses, str):
        return {"name": name, "weight": WEIGHTS[name], "points": None, "notes": [f"not available: {losses}"]}
    notes = [f"-{points:.0f}: {why}" for points, why in sorted(losses, reverse=True) if points > 0.5]
    points = max(0.0, 100 - sum(points for points, _ in losses))
    return {"name": name, "weight": WEIGHTS[name], "points": round(points, 1), "notes": notes}


def _gate(measured: dict[str, Any] | None, examples: Sequence[str]) -> tuple[float, str]:
    if measured is None or measured["empty"]:
        return 0, "the code does nothing" if measured else "the code does not parse"
    if not examples:
        return 0.5, "no example was run"
    passed = examples.count("passed") / len(examples)
    return (1, "") if passed == 1 else (0.1 + 0.3 * passed, "the code fails an example")


def _confidence(logprobs: Sequence[float]) -> Losses | str:
    known = [value for value in logprobs if SENTINEL < value <= 0]
    if not any(known):
        return "no log-probabilities"
    perplexity = math.exp(-sum(known) / len(known))
    return [(100 - 100 / perplexity, f"perplexity {perplexity:.2f}")]


def _structure(measured: dict[str, Any] | None) -> Losses | str:
    if measured is None:
        return "the code does not parse"
    return [(min(50, 2 * (measured["complexity"]["max"] - 1)), f"complexity {measured['complexity']['max']}")]


def _semantics(measured: dict[str, Any] | None) -> Losses:
    if measured is None:
        return [(100, "the code does not parse")]
    found = Counter(finding["code"] for finding in measured["findings"] if finding["code"] in lint.DEFECTS)
    return [(10 * times, f"{lint.DEFECTS[code]} ({times})") for code, times in found.items()]


def _execution(examples: Sequence[str], tests: Sequence[str], seconds: float, agreement: float | None) -> Losses | str:
    statuses = [*examples, *tests]
    if not statuses:
        return "nothing was run"
    failed = len(statuses) - statuses.count("passed")
    return [(100 * failed / len(statuses), f"fails {failed} of {count(len(statuses), 'check')}")]
