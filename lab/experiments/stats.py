"""How sure an experiment can be. The task is the unit throughout.

Twenty runs of one task say a lot about that task and little about the next, so each task counts
once, with the share of its runs that passed.
"""

from __future__ import annotations

import math
import statistics
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

ALPHA = 0.05
Z = statistics.NormalDist().inv_cdf(1 - ALPHA / 2)
EXACT = 60  # with more tasks that differ, the normal curve is close enough
STEPS = 120  # the exact test counts in these parts of a task, which hold every share of up to 6 runs


class Spread(NamedTuple):
    least: float
    lower: float  # quartile
    median: float
    upper: float
    most: float


def interval(rate: float, tasks: int) -> tuple[float, float]:
    """Wilson's 95% interval. Shares between 0 and 1 vary less than passes and failures, so it errs on the wide side.

    >>> [round(end, 3) for end in interval(4 / 6, 6)]
    [0.3, 0.903]
    """
    pull = Z * Z / tasks
    middle = (rate + pull / 2) / (1 + pull)
    reach = Z * math.sqrt(rate * (1 - rate) / tasks + pull / (4 * tasks)) / (1 + pull)
    return (middle - reach if rate > 0 else 0.0), (middle + reach if rate < 1 else 1.0)


def chance_of_gap(gaps: Sequence[float]) -> float:
    """The p-value of a paired sign-flip test on each task's gap between two contenders.

    If they were equally good, each gap could as well have had the other sign. This is the share of
    all those choices of sign whose total is at least as far from zero as the real one.

    >>> chance_of_gap([1, 1, 1, 0, 0])
    0.25
    """
    steps = [step for gap in gaps if (step := round(gap * STEPS))]
    observed = abs(sum(steps))
    if len(steps) > EXACT:
        beyond = max(0, observed - math.gcd(*steps))  # half the distance between two possible totals
        return math.erfc(beyond / math.sqrt(2 * sum(step * step for step in steps)))
    totals = Counter({0: 1})
    for step in steps:
        before, totals = totals, Counter()
        for total, ways in before.items():
            totals[total + step] += ways
            totals[total - step] += ways
    return sum(ways for total, ways in totals.items() if abs(total) >= observed) / (1 << len(steps))


def beyond_noise(chances: Sequence[float]) -> list[bool]:
    """Which p-values stand, given that one of many will be small by luck (Holm's method).

    >>> beyond_noise([0.04, 0.001, 0.3]), beyond_noise([0.04])
    ([False, True, False], [True])
    """
    ordered = sorted(chances)
    first_miss = next((p for rank, p in enumerate(ordered) if p * (len(ordered) - rank) > ALPHA), math.inf)
    return [chance < first_miss for chance in chances]


def spread(values: Sequence[float]) -> Spread | None:
    """
    >>> tuple(spread([1, 2, 3, 4, 9]))
    (1, 2.0, 3.0, 4.0, 9)
    """
    if not values:
        return None
    lower, median, upper = statistics.quantiles(values, method="inclusive") if len(values) > 1 else [values[0]] * 3
    return Spread(min(values), lower, median, upper, max(values))
