"""Takes the bullets, numbers and ids off stories.

Its look alone cannot tell an id from a subject: `US2:` is one, `S3:` is the other. What tells them apart is that
ids count the stories, so a label comes off only where the backlog has a run of them. In doubt it stays.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence

TEMPLATE = re.compile(r"as .{1,120}?\b(?:i|we)\b|as an? |in order to ", re.IGNORECASE)
BULLET = r"[-*+>]\s+|[•◦▪‣·–—]\s*|\[[ xX]?\]\s*"
MARK = re.compile(rf"{BULLET}|#\w{{1,20}}#\s*|\d{{1,5}}(?:\.\d{{1,4}}){{0,4}}[.)、](?!\d)\s*")
STEM = r"(?:[A-Z]{1,12}|[A-Z]?[a-z]{1,12})[-_]?|(?i:story|us) #?|#?"
LABEL = re.compile(rf"(?P<open>[\[(])?(?P<stem>{STEM})(?P<number>\d{{1,9}}(?:\.\d{{1,4}}){{0,4}})"
                   r"(?(open)[\])]:?|(?:[.:)、](?!\d)|\s+[-–—:|]\s|\s))\s*")
PREFIX = re.compile(r"\[[^\]]{1,30}\]|\S*\d\S*:")  # such as "[iOS 17]": it starts a story, whether it stays or not
BOLD = re.compile(r"\*\*([^*]+)\*\*")
LAYERS = 2  # of ids on one story, as in "(1) APP-7: "


def unmarked(line: str) -> str:
    """A line without what is a mark wherever it stands: a bullet, a list's number, a check box or a #tag#.

    >>> unmarked("- [x] #G02# 3. Export  a list")
    'Export a list'
    """
    line = BOLD.sub(r"\1", line).strip()
    if line.startswith("|"):  # a row of a Markdown table
        line = max(line.split("|"), key=lambda cell: len(cell.strip())).strip()
    start = 0
    while mark := MARK.match(line, start):
        start = mark.end()
    return " ".join(line[start:].split())


def cleaned(lines: Sequence[str]) -> list[str]:
    """The lines of one backlog without their marks and ids.

    >>> cleaned(["US1: Print", "US2: Rate", "US3: Share", "S3: Upload"])
    ['Print', 'Rate', 'Share', 'S3: Upload']
    """
    texts = [unmarked(line) for line in lines]
    for _ in range(LAYERS):
        for index, label in _ids(texts).items():
            texts[index] = unmarked(texts[index][label.end():])
    return texts


def _ids(texts: Sequence[str]) -> dict[int, re.Match[str]]:
    """The labels that are ids, by their place.

    A run of three that leads half the lines is enough. Before "As a ...", so is a run of two, or a tracker's key
    that most lines have.
    """
    labels = {index: label for index, text in enumerate(texts) if (label := LABEL.match(text))}
    numbers = defaultdict(list)
    for label in labels.values():
        numbers[label["stem"]].append(label["number"])
    counting = {stem for stem, seen in numbers.items() if 2 * len(set(seen)) > max(len(seen), 2)}
    runs = {index: label for index, label in labels.items() if label["stem"] in counting}
    if len(runs) > 2 and 2 * len(runs) >= len(texts):
        return runs
    counting |= {stem for stem, seen in numbers.items() if stem.endswith("-") and 2 * len(seen) > len(texts)}
    return {index: label for index, label in labels.items()
            if label["stem"] in counting and TEMPLATE.match(texts[index], label.end())}
