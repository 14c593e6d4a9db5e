"""Reads the architect's plan from its reply."""

from __future__ import annotations

import re

from parts.dialogue import fences

SENTENCE_END = re.compile(r"(?<=\D[.!?])\s|\n")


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
