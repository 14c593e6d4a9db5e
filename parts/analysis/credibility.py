"""How far should this code be trusted? A score from 0 to 100 that needs no hidden assertion.

Four pillars each start at 100 points, and every loss is written down. Their weighted mean is then scaled by a
gate, so tidy and confident code cannot make up for failing its checks. docs/credibility.md explains the numbers.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from parts.analysis import lint
from parts.terminal import count

if TYPE_CHECKING:
    from parts.analysis.entry import Entry
    from parts.analysis.linters import Found

Losses = list[tuple[float, str]]  # points, and why they were lost

WEIGHTS = {"confidence": 30, "structure": 15, "semantics": 25, "execution": 30}
DEFECT_POINTS = {"F821": 60, "F811": 15, "F841": 10, "F401": 10, "F541": 5}
LINTER_POINTS = {"flake8": 20, "mypy": 40}
UNCONFIRMED_POINTS = 20
NO_CODE = "there is no code that parses"
SENTINEL = -100  # Servers send -100 or -9999 for "unknown". A sampled token is never that unlikely.
QUICK = 0.1  # CPU seconds. Below this, run time says more about the machine than about the code.


def score(
    measured: Entry | None,
    *,
    examples: Sequence[str],
    tests: Sequence[str] = (),
    cpu_seconds: float = 0,
    logprobs: Sequence[float] = (),
    agreement: float | None = None,
    sure: bool | None = None,
    linted: Sequence[Found] = (),
) -> dict[str, Any]:
    """Score code from its `metrics.measure` entry (None if it does not parse) and the statuses of its checks.

    `agreement` is the share of the other attempts that pass the examples and behave the same, if there are any.
    `sure` is a solve's own word on that, and `linted` what the real flake8 and mypy found.
    """
    examples = [status for status in examples if status != "skipped"]
    # If some tests did run, a syntax error in another is that test's own. So is a value that every attempt denies.
    tests = [status for status in tests if status not in ("syntax error", "skipped")] or tests
    tests = [status for status in tests if status == "passed" or not sure]
    pillars = [
        _pillar("confidence", _confidence(logprobs)),
        _pillar("structure", _structure(measured)),
        _pillar("semantics", _semantics(measured, linted)),
        _pillar("execution", _execution(examples, tests, cpu_seconds, agreement, sure)),
    ]
    known = [pillar for pillar in pillars if pillar["points"] is not None]
    mean = sum(pillar["weight"] * pillar["points"] for pillar in known) / sum(pillar["weight"] for pillar in known)
    factor, reason = _gate(measured, examples, tests, agreement, sure)
    return {"score": round(mean * factor, 1), "gate": {"factor": round(factor, 3), "note": reason}, "pillars": pillars}


def _pillar(name: str, losses: Losses | str) -> dict[str, Any]:
    """`losses` is a string if there is nothing to judge by."""
    if isinstance(losses, str):
        return {"name": name, "weight": WEIGHTS[name], "points": None, "notes": [f"not available: {losses}"]}
    notes = [f"{why} (-{points:.0f})" for points, why in sorted(losses, reverse=True) if points > 0.5]
    points = max(0.0, 100.0 - sum(points for points, _ in losses))
    return {"name": name, "weight": WEIGHTS[name], "points": round(points, 1), "notes": notes}


def rising(amount: float, half: float) -> float:
    """From 0 towards 1, and 0.5 at `half`. It has no ceiling to get stuck at, so worse always costs more.

    >>> rising(-1, half=3), rising(3, half=3), rising(9, half=3)
    (0.0, 0.5, 0.75)
    """
    return amount / (amount + half) if amount > 0 else 0.0


def _gate(measured: Entry | None, examples: Sequence[str], tests: Sequence[str], agreement: float | None,
          sure: bool | None) -> tuple[float, str]:
    """What the mean is scaled by, and why. Examples are right by definition; a model's tests may be wrong."""
    if measured is None:
        return 0, NO_CODE
    if measured["empty"]:
        return 0, "the code does nothing"
    if failed := len(examples) - examples.count("passed"):
        return 0.3 - 0.25 * failed / len(examples), f"it fails {failed} of {count(len(examples), 'example')}"
    if sure:
        return (1, "") if examples else (0.9, "there is no example, though independent attempts agree")
    factor, reason = 1.0, ""
    if not examples and tests:
        passed = tests.count("passed")
        factor = 0.2 + 0.6 * passed / len(tests)
        reason = f"there is no example, and it passes {passed} of {count(len(tests), 'test')}"
    elif not examples:
        factor, reason = 0.5, "there was no example or test to run"
    if agreement is not None and agreement < 1:
        return min((factor, reason), (0.7 + 0.1 * agreement, "attempts that pass the examples differ"))
    return factor, reason


def _confidence(logprobs: Sequence[float]) -> Losses | str:
    known = [value for value in logprobs if SENTINEL < value <= 0]
    if not any(known) or 2 * len(known) <= len(logprobs):
        return "no usable log-probabilities"
    perplexity = math.exp(-sum(known) / len(known))
    doubted = sum(value < math.log(0.5) for value in known)
    return [
        (70 * rising(perplexity - 1, half=0.5), f"perplexity {perplexity:.2f}"),
        (30 * rising(doubted / len(known), half=0.1), f"{doubted} of {count(len(known), 'token')} below even odds"),
    ]


def _structure(measured: Entry | None) -> Losses | str:
    if measured is None:
        return NO_CODE
    paths, nesting, repeats = measured["complexity"]["max"], measured["nesting"], measured["redundant_imports"]
    size = measured["function_size"]["max"] or measured["lloc"]
    return [
        (60 * rising(paths - 1, half=3), f"complexity {paths}"),
        (15 * rising(nesting, half=3), f"nesting {nesting}"),
        (15 * rising(size - 3, half=30), f"{size} logical lines in one piece"),
        (10 * rising(repeats, half=1), count(repeats, "repeated import")),
    ]


def _semantics(measured: Entry | None, linted: Sequence[Found]) -> Losses:
    if measured is None:
        return [(100, NO_CODE)]
    found = Counter(finding["code"] for finding in measured["findings"])
    return [
        (points * rising(found[code], half=0.5), f"{lint.DEFECTS[code]} ({count(found[code], 'time')})")
        for code, points in DEFECT_POINTS.items()
    ] + [
        (LINTER_POINTS[linter] * rising(times, half=2), count(times, f"{linter} finding"))
        for linter, times in Counter(each.linter for each in linted if each.code not in found).items()
    ]


def _execution(examples: Sequence[str], tests: Sequence[str], seconds: float, agreement: float | None,
               sure: bool | None) -> Losses | str:
    if not (examples or tests or sure):
        return "nothing was checked"
    losses = [
        *_failures(examples, "example", wrong=60, stopped=80),
        *_failures(tests, "test", wrong=20, stopped=10),  # A test that raises often has the wrong arguments.
        (20 * rising(seconds - QUICK, half=1), f"{seconds:.1f} s of CPU time"),
    ]
    if sure is False and agreement in (None, 1):
        losses.append((UNCONFIRMED_POINTS, "too few independent attempts confirm it"))
    elif agreement is not None:
        losses.append((40 * (1 - math.sqrt(agreement)), f"{agreement:.0%} of the other attempts behave the same"))
    return losses


def _failures(statuses: Sequence[str], noun: str, wrong: int, stopped: int) -> Losses:
    total = count(len(statuses), noun)
    return [
        ((wrong if status == "wrong value" else stopped) * times / len(statuses), f"{status} in {times} of {total}")
        for status, times in Counter(statuses).items()
        if status != "passed"
    ]
