"""Turns a story into the terms that it is compared by.

The template ("As a ..., I want to ..., so that ...") and ids are dropped, since they say nothing
about the subject. Endings are cut by crude English rules. Other languages keep their template, but
TF-IDF gives a word that every story has almost no weight. Scripts without spaces are read as
overlapping pairs of characters.
"""

from __future__ import annotations

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, groupby

FILLER = frozenset(re.findall(r"\w+", """
    a an the as i we want wants need needs would like to be able so that can could in order of on at by for from with
    without into and or but if then than is are was were been being am it its this these those there their they them my
    me our us you your he she his her him have has had having do does did not no don t s will shall should may might
    must which what when where who whom how why all any each every some such other more most only also just about up out
"""))
ROLE = re.compile(r"as (?:an? )?(.{1,60}?) ?(?:,| i )")
ID = re.compile(r"#\w+#|\b[a-z]+[-_]?\d\w*")
UNSPACED = re.compile("([\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]+)")
LONGEST = 600  # characters of a story that are read
MOST_TERMS = 80  # pairs of terms grow with the square of this
STEM = 6

Bag = dict[str, float]  # term -> weight, as a vector of length 1


def words(text: str) -> list[str]:
    """
    >>> words("#G02# As a cook, I want to print recipes (APP-12)."), words("打印菜谱")
    (['cook', 'print', 'recipes'], ['打印', '印菜', '菜谱'])
    """
    runs = groupby(ID.sub(" ", _folded(text)), lambda char: unicodedata.category(char)[0] in "LM")
    found = (word for letters, run in runs if letters for word in _split("".join(run)))
    return [word for word in found if word not in FILLER]


def stem(word: str) -> str:
    """
    >>> [stem(word) for word in ("share", "shares", "shared", "sharing", "class", "copies")]
    ['shar', 'shar', 'shar', 'shar', 'class', 'copy']
    """
    if len(word) > 3:
        word = re.sub(r"(?<!s)s$", "", re.sub(r"ies$", "y", word))
    return re.sub(r"(?<=...)(?:ing|ed|ion|e)$", "", word)[:STEM]


def terms(text: str) -> list[str]:
    """A story's distinct stems, and its whole role as one more term.

    >>> terms("As a head cook, I want to print recipes")
    ['head', 'cook', 'print', 'recip', 'as head cook']
    """
    role = ROLE.match(_folded(text))
    return list(dict.fromkeys(map(stem, words(text))))[:MOST_TERMS] + ([f"as {role[1]}"] if role else [])


def tf_idf(stories: Sequence[Sequence[str]], smoothing: float = 0) -> list[Bag]:
    """Weigh each story's terms by their rarity. With `smoothing`, a term that all stories have still counts."""
    counts = Counter(chain.from_iterable(stories))
    rarity = {term: math.log(len(stories) / count) + smoothing for term, count in counts.items()}
    lengths = [math.hypot(*(rarity[term] for term in story)) or 1 for story in stories]
    return [{term: rarity[term] / length for term in story} for story, length in zip(stories, lengths)]


def cosine(first: Bag, second: Bag) -> float:
    return math.fsum(first[term] * second[term] for term in first.keys() & second.keys())


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text[:LONGEST]).casefold()


def _split(run: str) -> Iterator[str]:
    for index, piece in enumerate(UNSPACED.split(run)):
        if index % 2:
            yield from (piece[start:start + 2] for start in range(max(len(piece) - 1, 1)))
        elif piece:
            yield piece
