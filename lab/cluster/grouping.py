"""Groups stories, and chooses how many groups there are.

For each k, a mixture is fitted on the first k coordinates of the story vectors: enough to tell k
groups apart, while later ones would add noise. The k that wins has the best modularity, which is
judged on the stories' own words. Measures taken in the vector space, such as BIC and silhouette,
keep rewarding the split of a subject into its parts.
"""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from itertools import chain
from random import Random
from typing import NamedTuple

from lab.cluster import mixture, vectors, words
from lab.cluster.vectors import Vector
from lab.cluster.words import Bag
from parts.errors import InputError

MOST_CLUSTERS = 20
CHOSEN_ON = 1000  # stories; k is chosen on a sample of a larger backlog
PATIENCE = 4  # values of k in a row that may fail to beat the best
RESOLUTION = 0.8  # 1 is plain modularity; lower prefers fewer clusters
POLISH_ROUNDS = 6
SMOOTHING = 0.2  # imagined sightings of each word in each cluster
NAMING_WORDS = 6

Embed = Callable[[list[str]], Sequence[Vector]]


class Cluster(NamedTuple):
    members: list[int]  # places in the backlog
    words: list[str]
    typical: int


class Grouping(NamedTuple):
    clusters: list[Cluster]  # the largest first
    labels: list[int]  # for each story, its place in `clusters`
    points: list[Vector]
    strangers: list[int]  # stories that share no word with any other, so their cluster is a guess


def group(texts: Sequence[str], k: int | None = None, seed: int = 0, embed: Embed | None = None) -> Grouping:
    """Cluster `texts`. Neither their order nor repeats of a story change the answer."""
    distinct = sorted(set(texts))
    if k and k > len(distinct):
        raise InputError(f"--k {k} is more than the number of different stories, {len(distinct):,}; lower it")
    bags = _shared_terms(distinct)
    if embed:
        points = vectors.principal_components([vectors.unit(point) for point in embed(distinct)], Random(seed))
    else:
        points = vectors.learn(bags, Random(seed))
    labels = _labelled(points, bags, k, seed, polish=not embed)
    place = {text: index for index, text in enumerate(distinct)}
    order = [place[text] for text in texts]
    clusters = _described(texts, [labels[index] for index in order], [bags[index] for index in order])
    number = {member: label for label, cluster in enumerate(clusters) for member in cluster.members}
    strangers = [] if embed or len(clusters) == 1 else [n for n, index in enumerate(order) if not bags[index]]
    return Grouping(clusters, [number[n] for n in range(len(texts))], [points[index] for index in order], strangers)


def modularity(labels: Sequence[int], bags: Sequence[Bag]) -> float:
    """The share of all similarity between stories that lies within clusters, less what chance would put there.

    The similarity summed over all pairs from two groups is the product of the groups' summed
    vectors, so no pair is ever visited.
    """
    everything = _summed(bags)
    total = words.cosine(everything, everything) - sum(words.cosine(bag, bag) for bag in bags)
    if total < 1e-9:
        return 0
    score = 0.0
    for members in _members(labels):
        own = _summed([bags[member] for member in members])
        with_self = sum(any(bags[member].values()) for member in members)
        within, outward = words.cosine(own, own) - with_self, words.cosine(own, everything) - with_self
        score += within / total - RESOLUTION * (outward / total) ** 2
    return score


def _shared_terms(texts: Sequence[str]) -> list[Bag]:
    """A term that only one story has says nothing about which stories belong together."""
    stories = [words.terms(text) for text in texts]
    counts = Counter(chain.from_iterable(stories))
    return words.tf_idf([[term for term in story if counts[term] > 1] for story in stories])


def _labelled(points: Sequence[Vector], bags: Sequence[Bag], k: int | None, seed: int, polish: bool) -> list[int]:
    def split(count: int, chosen: Sequence[int]) -> list[int]:
        leading = [vectors.unit(points[index][:count]) for index in chosen]
        labels = list(map(mixture.fit(leading, count, Random(seed)).label, leading))
        return _polished(labels, [bags[index] for index in chosen]) if polish else labels

    everyone = range(len(points))
    if k:
        return _filled(split(k, everyone), k, points)
    sample = vectors.at_most(CHOSEN_ON, everyone, Random(seed))
    return split(_best_k(lambda count: split(count, sample), [bags[index] for index in sample]), everyone)


def _best_k(split: Callable[[int], list[int]], bags: Sequence[Bag]) -> int:
    best_k, best_score = 1, modularity([0] * len(bags), bags)
    for k in range(2, min(MOST_CLUSTERS, len(bags) // 2) + 1):
        score = modularity(split(k), bags)
        if score > best_score + 1e-9:
            best_k, best_score = k, score
        if k >= best_k + PATIENCE:
            break
    return best_k


def _polished(labels: list[int], bags: Sequence[Bag]) -> list[int]:
    """Move each story to the cluster whose other stories best predict its words (naive Bayes).

    A few coordinates cannot hold a rare word, and a rare word often settles where a story belongs.
    """
    overall = Counter(chain.from_iterable(bags))
    total = sum(overall.values())
    prior = {term: SMOOTHING * (1 + len(overall) * count / total) / 2 for term, count in overall.items()}
    for _ in range(POLISH_ROUNDS):
        counts: dict[int, Counter[str]] = defaultdict(Counter)
        for label, bag in zip(labels, bags):
            counts[label].update(bag.keys())
        sizes = {label: sum(seen.values()) + SMOOTHING * len(overall) for label, seen in counts.items()}
        moved = [_likeliest(bag, label, counts, sizes, prior) if bag else label for label, bag in zip(labels, bags)]
        if moved == labels or len(set(moved)) < len(counts):
            break
        labels = moved
    return labels


def _likeliest(bag: Bag, own: int, counts: dict[int, Counter[str]], sizes: dict[int, float], prior: Bag) -> int:
    def likelihood(label: int) -> float:
        seen, itself = counts[label], int(label == own)
        fit = sum([math.log(seen.get(term, 0) - itself + prior[term]) for term in bag])
        return fit - len(bag) * math.log(sizes[label] - itself * len(bag))

    return max(counts, key=likelihood)


def _filled(labels: list[int], k: int, points: Sequence[Vector]) -> list[int]:
    """Exactly `k` clusters: each that came out empty takes the oddest story of the largest."""
    for empty in sorted(set(range(k)) - set(labels)):
        largest = max(_members(labels), key=len)
        centre = vectors.mean([points[member] for member in largest])
        labels[max((math.dist(points[member], centre), member) for member in largest)[1]] = empty
    return labels


def _described(texts: Sequence[str], labels: Sequence[int], bags: Sequence[Bag]) -> list[Cluster]:
    spelt = [{words.stem(word): word for word in words.words(text)} for text in texts]
    overall = Counter(chain.from_iterable(spelt))
    clusters = []
    for members in sorted(_members(labels), key=lambda members: (-len(members), min(texts[n] for n in members))):
        centre = _summed([bags[member] for member in members])
        typical = max((words.cosine(bags[member], centre), -member) for member in members)
        clusters.append(Cluster(members, _naming([spelt[n] for n in members], overall, len(texts)), -typical[1]))
    return clusters


def _naming(stories: Sequence[dict[str, str]], overall: Counter[str], total: int) -> list[str]:
    """The words that are common in these stories and rare elsewhere, each in its usual spelling."""
    counts = Counter(chain.from_iterable(stories))
    share = len(stories) / total
    weight = {stem: count * (math.log(count / overall[stem] / share) + 1e-3) for stem, count in counts.items()
              if len(stem) > 1 or not stem.isascii()}
    chosen = sorted(weight, key=lambda stem: (-weight[stem], stem))[:NAMING_WORDS]
    return [Counter(sorted(story[stem] for story in stories if stem in story)).most_common(1)[0][0]
            for stem in chosen if weight[stem] > 0]


def _members(labels: Sequence[int]) -> list[list[int]]:
    groups = defaultdict(list)
    for member, label in enumerate(labels):
        groups[label].append(member)
    return list(groups.values())


def _summed(bags: Sequence[Bag]) -> Bag:
    total: Bag = defaultdict(float)
    for bag in bags:
        for term, weight in bag.items():
            total[term] += weight
    return total
