"""Counts tokens without a tokenizer: a fair guess, a figure that is surely enough, and one that is surely too low."""

from __future__ import annotations

import re

from parts.models.chat import Request

TEMPLATE_TOKENS = 14  # What a chat template puts around two messages.
SURELY_FITS = 1000  # Tokens that no server truncates.
# Tokenizers first split text about like this, and then only split it further.
PIECE = re.compile(r"(?:[^\w\n]|_)?[^\W\d_]+|\d{1,3}| ?(?:[^\w\s]|_)+\n*|\s+")


def estimate(text: str) -> int:
    """About what a tokenizer would count: words, digits, marks and line breaks.

    >>> estimate("def add(a, b): return a + b")
    12
    """
    return len(re.findall(r"[A-Za-z]{1,10}|\n *|\S", text))


def prompt_estimate(request: Request) -> int:
    return TEMPLATE_TOKENS + sum(estimate(said) for _, said in request.turns)


def prompt_at_most(request: Request) -> int:
    return max(sum(len(said) for _, said in request.turns) // 3, prompt_estimate(request) * 5 // 4)


def prompt_at_least(request: Request) -> int:
    return len(PIECE.findall(request.prompt))


def was_truncated(request: Request, counted: int) -> bool:
    """Whether a server that `counted` the prompt's tokens had silently dropped some.

    A count that is only somewhat low must also lie at a context's usual size, or half of it.
    """
    if counted < SURELY_FITS:
        return False
    least, round_figure = prompt_at_least(request), (counted + 8) % 1024 <= 16
    return counted < max(len(request.prompt.split()), least if round_figure else least * 2 // 5)
