"""Fits a mixture of round Gaussians by expectation-maximisation, starting from k-means.

The Gaussians share one variance. With a variance each, a few near-identical stories capture a
Gaussian of their own, and a backlog has too few stories to estimate more.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from random import Random
from typing import NamedTuple

from lab.cluster.vectors import Vector, at_most, dot, mean

STARTS = 4
KMEANS_ROUNDS = 20
EM_ROUNDS = 10
FITTED_ON = 1500  # points
LEAST_VARIANCE = 1e-4


class Mixture(NamedTuple):
    weights: list[float]
    centres: list[Vector]
    variance: float

    def shares(self, point: Vector) -> list[float]:
        """The probability that each Gaussian produced `point`."""
        logs = [math.log(weight) - math.dist(point, centre) ** 2 / (2 * self.variance)
                for weight, centre in zip(self.weights, self.centres)]
        top = max(logs)
        odds = [math.exp(log - top) for log in logs]
        total = sum(odds)
        return [odd / total for odd in odds]

    def label(self, point: Vector) -> int:
        shares = self.shares(point)
        return shares.index(max(shares))


def fit(points: Sequence[Vector], k: int, random: Random) -> Mixture:
    """A mixture of `k` Gaussians, or of fewer if there are not that many different points.

    >>> mixture = fit([[0.0], [0.2], [5.0], [5.2]], 2, Random(0))
    >>> sorted(round(centre[0], 3) for centre in mixture.centres), round(mixture.variance, 3)
    ([0.1, 5.1], 0.01)
    """
    points = at_most(FITTED_ON, points, random)
    mixture = min((_k_means(points, k, random) for _ in range(STARTS)), key=lambda start: start.variance)
    for _ in range(EM_ROUNDS):
        mixture = _improved(mixture, points)
    return mixture


def _improved(mixture: Mixture, points: Sequence[Vector]) -> Mixture:
    """Share each point out among the Gaussians, then fit each Gaussian to its share."""
    shares = list(zip(*map(mixture.shares, points)))
    sizes = [sum(share) + 1e-12 for share in shares]
    columns = list(zip(*points))
    centres: list[Vector] = [[dot(share, column) / size for column in columns] for share, size in zip(shares, sizes)]
    spread = sum(dot(share, (math.dist(point, centre) ** 2 for point in points))
                 for share, centre in zip(shares, centres))
    return Mixture([size / len(points) for size in sizes], centres, _variance(spread, points))


def _k_means(points: Sequence[Vector], k: int, random: Random) -> Mixture:
    centres = _far_apart(points, k, random)
    for _ in range(KMEANS_ROUNDS):
        groups: list[list[Vector]] = [[] for _ in centres]
        spread = 0.0
        for point in points:
            distances = [math.dist(point, centre) for centre in centres]
            nearest = min(distances)
            groups[distances.index(nearest)].append(point)
            spread += nearest ** 2
        previous, centres = centres, [mean(group) for group in groups if group]
        if centres == previous:
            break
    return Mixture([len(group) / len(points) for group in groups if group], centres, _variance(spread, points))


def _far_apart(points: Sequence[Vector], k: int, random: Random) -> list[Vector]:
    """k-means++: the further a point is from the centres so far, the likelier it is to be the next."""
    centres = [random.choice(points)]
    gaps = [math.inf] * len(points)
    while len(centres) < k:
        gaps = [min(gap, math.dist(point, centres[-1]) ** 2) for gap, point in zip(gaps, points)]
        if sum(gaps) < 1e-9:
            break
        centres += random.choices(points, gaps)
    return centres


def _variance(spread: float, points: Sequence[Vector]) -> float:
    return spread / (len(points) * len(points[0])) + LEAST_VARIANCE
