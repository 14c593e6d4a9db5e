"""Reads the architect's plan from its reply."""

from __future__ import annotations

import re

from parts.dialogue import fences

SENTENCE_END = re.compile(r"(?<=\D[.!?])\s|\n")
FOUR_STEPS = re.compile(r"(?m)(?:^\d\. .*[^:\n]\n){4}\n\Z")


def is_over(reply: str) -> bool:
    r"""Whether the list of steps has ended. What a small model adds to it only says the same again.

    >>> is_over("1. a.\n2. b.\n3. c.\n4. d.\n\n"), is_over("1. a.\n2. b.\n3. c.\n4. d.\n"), is_over("1. a.\n\n")
    (True, False, False)
    """
    return bool(FOUR_STEPS.search(reply))


def read(reply: str, cut: bool) -> str:
    r"""The words of the plan. Code in it would only be copied, so blocks are left out, and so is half a sentence.

    >>> read("1. Split it:\n```py\ntext.split()\n```\n2. Join it. Then stri", cut=True)
    '1. Split it:\n2. Join it.'
    """
    pieces = fences.split(reply)
    words = "\n".join(piece.text for piece in pieces if not piece.fenced)
    if cut and pieces and not pieces[-1].fenced and not reply.rstrip(" ").endswith((".", "\n")):
        words = words[:max((end.start() for end in SENTENCE_END.finditer(words)), default=words.rfind(" ") + 1)]
    return words.strip()
