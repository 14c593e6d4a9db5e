"""Finds stories that say nearly the same thing, within a backlog or between two.

Both compare words, weighted by TF-IDF. Neither understands a synonym or a negation.
"""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

from lab.cluster import words

DUPLICATE = 0.8  # the least similarity of near-duplicates
MATCH = 0.3  # the least similarity of a story and one that seems to retell it
RARE_TERMS = 4
NEIGHBOURS = 25  # earlier stories that are tried for each rare term
REASON = re.compile(r"\bso,? (?:that|i|we)\b", re.IGNORECASE)


class Match(NamedTuple):
    story: int
    nearest: int | None  # None if no other story shares a word with it
    similarity: float


def duplicates(texts: Sequence[str]) -> list[Match]:
    """Each story that nearly repeats an earlier one.

    Near-duplicates share their rarest terms, so only a few stories need comparing with each.
    """
    bags = words.tf_idf([words.terms(text) for text in texts], smoothing=1)
    counts = Counter(chain.from_iterable(bags))
    first_seen: dict[str, int] = {}
    having: dict[str, list[int]] = defaultdict(list)
    found = []
    for index, (text, bag) in enumerate(zip(texts, bags)):
        if (first := first_seen.setdefault(text.casefold(), index)) < index:
            found.append(Match(index, first, 1.0))
            continue
        rare = sorted((term for term in bag if counts[term] > 1), key=lambda term: (counts[term], term))[:RARE_TERMS]
        others = {other for term in rare for other in having[term][-NEIGHBOURS:]}
        match = _best(index, {other: words.cosine(bag, bags[other]) for other in others})
        if match.similarity >= DUPLICATE:
            found.append(match)
        for term in rare:
            having[term].append(index)
    return found


def both_ways(originals: Sequence[str], recovered: Sequence[str]) -> tuple[list[Match], list[Match]]:
    """For each original its nearest recovered story, and for each recovered story its nearest original."""
    bags = words.tf_idf([wish(text) for text in (*originals, *recovered)], smoothing=1)
    before, after = bags[:len(originals)], bags[len(originals):]
    return _nearest(before, after), _nearest(after, before)


def wish(text: str) -> list[str]:
    """The stems of what a story asks for. Code shows neither who wants a feature nor why.

    >>> wish("As a cook, I want to print recipes, so that I can take them home.")
    ['print', 'recip']
    """
    role = words.ROLE.match(text.casefold())
    asked = REASON.split(text.casefold()[role.end() if role else 0:])[0]
    return words.terms(asked) or words.terms(text)


def _nearest(bags: Sequence[words.Bag], others: Sequence[words.Bag]) -> list[Match]:
    having = defaultdict(list)
    for index, other in enumerate(others):
        for term, weight in other.items():
            having[term].append((index, weight))
    matches = []
    for story, bag in enumerate(bags):
        similarities: dict[int, float] = defaultdict(float)
        for term, weight in bag.items():
            for index, other_weight in having[term]:
                similarities[index] += weight * other_weight
        matches.append(_best(story, similarities))
    return matches


def _best(story: int, similarities: dict[int, float]) -> Match:
    nearest = max(similarities, key=lambda other: (similarities[other], -other), default=None)
    return Match(story, nearest, 0.0 if nearest is None else round(similarities[nearest], 3))
