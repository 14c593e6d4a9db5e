"""Learns word vectors from the stories themselves, and places each story among them.

Word2Vec's skip-gram objective factorises a matrix of pointwise mutual information (Levy and
Goldberg, 2014). A backlog is too small to train it by gradient steps, so the matrix is built and
factorised directly. Coordinates come in order of importance: the first few can be used alone.
"""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from operator import itemgetter, mul
from random import Random
from typing import TypeVar

from lab.cluster.words import Bag

DIMENSIONS = 12
ROUNDS = 25  # of orthogonal iteration
LEARNED_FROM = 500_000  # pairs of words, or about 3,000 stories; a larger backlog is sampled
AXES_FROM = 250  # points

Vector = Sequence[float]
Item = TypeVar("Item")


def dot(first: Iterable[float], second: Iterable[float]) -> float:
    return float(sum(map(mul, first, second)))


def unit(vector: Vector) -> list[float]:
    """
    >>> unit([3, 4]), unit([0, 0])
    ([0.6, 0.8], [0.0, 0.0])
    """
    length = math.hypot(*vector)
    return [value / length if length > 1e-9 else 0.0 for value in vector]


def mean(points: Sequence[Vector]) -> list[float]:
    return [sum(column) / len(points) for column in zip(*points)]


def at_most(count: int, items: Sequence[Item], random: Random) -> Sequence[Item]:
    return items if len(items) <= count else random.sample(items, count)


def learn(bags: Sequence[Bag], random: Random) -> list[Vector]:
    """Each story as the TF-IDF weighted sum of its words' vectors."""
    pairs = sum(len(bag) ** 2 for bag in bags) or 1
    known = word_vectors(at_most(len(bags) * LEARNED_FROM // pairs, bags, random), random)
    points: list[Vector] = []
    for bag in bags:
        weights = [weight for term, weight in bag.items() if term in known]
        columns = zip(*(known[term] for term in bag if term in known))
        points.append([dot(weights, column) for column in columns] or [0.0] * DIMENSIONS)
    return points


def word_vectors(bags: Sequence[Bag], random: Random) -> dict[str, Vector]:
    """Words that keep the same company get similar vectors. A word's company is its whole story."""
    together: dict[str, Counter[str]] = defaultdict(Counter)
    for bag in bags:
        for term in bag:
            together[term].update(bag.keys())
    place = {term: index for index, term in enumerate(together)}
    totals = {term: sum(company.values()) for term, company in together.items()}
    everything = sum(totals.values())
    rows = []
    for term, company in together.items():
        pmi = {place[other]: math.log(count * everything / (totals[term] * totals[other]))
               for other, count in company.items()}
        positive = {index: value for index, value in pmi.items() if value > 0}
        # Two spare indices make itemgetter return a tuple for any row; dot() ignores them.
        rows.append((list(positive.values()), itemgetter(*positive, 0, 0)))
    axes = eigenvectors(lambda vector: [dot(values, pick(vector)) for values, pick in rows], len(rows), random)
    return dict(zip(together, zip(*([math.sqrt(size) * value for value in axis] for size, axis in axes))))


def principal_components(points: Sequence[Vector], random: Random, count: int = DIMENSIONS) -> list[Vector]:
    """The points' coordinates along the `count` directions in which they differ most."""
    centre = mean(points)
    sample = [[value - middle for value, middle in zip(point, centre)] for point in at_most(AXES_FROM, points, random)]
    gram = [[dot(first, second) for second in sample] for first in sample]
    mixes = eigenvectors(lambda vector: [dot(row, vector) for row in gram], len(gram), random, count)
    columns = list(zip(*sample))
    axes = [unit([dot(mix, column) for column in columns]) for _, mix in mixes]
    offsets = [dot(centre, axis) for axis in axes]
    return [[dot(point, axis) - offset for axis, offset in zip(axes, offsets)] for point in points]


def eigenvectors(multiply: Callable[[Vector], Vector], size: int, random: Random,
                 count: int = DIMENSIONS) -> list[tuple[float, Vector]]:
    """The largest eigenvalues of a symmetric matrix with their vectors, by orthogonal iteration.

    Repeated multiplication turns any vector towards the strongest direction. Keeping each vector
    at right angles to those before it leaves it the strongest direction that is still free.
    """
    found: list[tuple[float, Vector]] = [(0, [random.gauss(0, 1) for _ in range(size)]) for _ in range(count)]
    for _ in range(ROUNDS):
        for index, (_, previous) in enumerate(found):
            vector = multiply(previous)
            for _, earlier in found[:index]:
                overlap = dot(vector, earlier)
                vector = [value - overlap * other for value, other in zip(vector, earlier)]
            found[index] = max(dot(vector, previous), 0), unit(vector)
    return sorted(found, key=itemgetter(0), reverse=True)
