"""Notices a model that has fallen into a loop, while its reply is still streaming.

A loop is text that repeats exactly, several times over and at length. Honest code repeats too, but
with a name or number changed each time. Only a table may say the very same thing for long, so rows
of plain data are given more rope.
"""

from __future__ import annotations

import re

WORDS_LENGTH = 1200  # Characters of repeating that make a loop: about 300 tokens.
DATA_LENGTH = 6000  # A grid of 40 by 40 zeros is shorter.
ROUNDS = 4
WINDOW = 24_000
STEP = 100  # Characters between two looks.
LITERAL = re.compile(r"""None|True|False|"[^"\n]{0,20}"|'[^'\n]{0,20}'""")


class Watch:
    """Is fed a reply piece by piece. A `patience` of 2 lets it repeat for twice as long."""

    def __init__(self, patience: int = 1) -> None:
        self.patience = patience
        self._seen = self._new = ""

    def loops_after(self, piece: str) -> bool:
        self._new += piece
        if len(self._new) < STEP:
            return False
        self._seen, self._new = (self._seen + self._new)[-WINDOW:], ""
        return ends_in_loop(self._seen, self.patience)


def ends_in_loop(text: str, patience: int = 1) -> bool:
    r"""
    >>> ends_in_loop("import os\nimport re\n" * 70), ends_in_loop("[0, 0, 0, 0],\n" * 100)
    (True, False)
    >>> ends_in_loop("assert f('" + "a." * 700)
    True
    """
    ending = text[-WORDS_LENGTH // 2:]
    earlier = text.rfind(ending, 0, len(text) - 1)
    if earlier < 0:
        return False
    period = len(text) - len(ending) - earlier
    length = max(ROUNDS * period, patience * (DATA_LENGTH if _is_data(text[-3 * period - 100:]) else WORDS_LENGTH))
    return length <= len(text) and text[-length:-period] == text[period - length:]


def _is_data(text: str) -> bool:
    """Whether it is a table: commas or rows, and no words outside literals.

    Either end may lie inside a literal, so each start is tried.
    """
    if not ("," in text or "\n" in text):
        return False
    return any(not re.search(r"[^\W\d]{2}", LITERAL.sub("", text[start:])[5:-22]) for start in range(22))
