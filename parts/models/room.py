"""Decides how many tokens a reply may have, so that a limit of ours is never the model's failure.

A cap costs nothing until it is reached, and a cut reply has to be paid for again. So a reply that
must be whole gets a generous cap from the start, and loops.py guards against its misuse.
"""

from __future__ import annotations

import re
import threading
from collections.abc import Callable

from parts.models import counting
from parts.models.chat import Request
from parts.models.faults import Fault
from parts.models.traits import Traits

GENEROUS = 4096
GROWTH = 4
THINKING = 8192
LEAST = 256  # A server that leaves less room than this is of no use.
CONTEXT_STEP, LARGEST_CONTEXT = 4096, 131_072
TOO_HIGH = re.compile(r"(?i)(max\w*tokens|completion tokens).*(too large|less than|at most|maximum|range|exceed|[<>])|"
                      r"(fewer|maximum|at most|exceed).*(max\w*tokens|(completion|output) tokens)")
CONTEXT_SIZE = re.compile(r"(?i)context (?:length|size|window)\D{1,12}(\d{3,9})")


def wanted(request: Request, reasons: bool, grown: bool) -> int:
    """The cap to ask for. `grown` is for a reply that has been cut once."""
    if request.firm_cap:
        return request.max_tokens
    answer = max(GENEROUS, GROWTH * request.max_tokens) if request.grows else request.max_tokens
    return answer * (GROWTH if grown else 1) + (THINKING if reasons else 0)


def wants_fewer(fault: Fault) -> bool:
    return fault.kind == "too long" or (fault.kind != "passing" and bool(TOO_HIGH.search(fault.said)))


class Room:
    """What one server has room for, as far as it has said."""

    def __init__(self, notify: Callable[[str], None]) -> None:
        self.notify = notify
        self.context = 0  # For a prompt and its reply together.
        self._ceiling = 0  # For a reply alone.
        self._lock = threading.Lock()

    def fitted(self, cap: int, request: Request, traits: Traits) -> int:
        if context := self.context or traits.context:
            cap = min(cap, context - counting.prompt_at_most(request))
        return max(min(cap, self._ceiling or cap), _least(request))

    def lowered(self, cap: int, request: Request, traits: Traits, fault: Fault) -> int:
        """The cap to try after `cap` was refused: the one that the server names, or else two thirds."""
        said = re.sub(r"(?<=\d),(?=\d{3})", "", fault.said)
        if size := CONTEXT_SIZE.search(said):
            self.context = int(size[1])
        elif fault.kind != "too long":
            figures = map(int, re.findall(r"\b\d{3,9}\b", said))
            self._ceiling = max((figure for figure in figures if LEAST <= figure < cap), default=self._ceiling)
        fitted = self.fitted(cap, request, traits)
        return fitted if fitted < cap else max(cap * 2 // 3, _least(request))

    def reserve(self, request: Request, traits: Traits, overflowed: bool = False) -> None:
        """Choose Ollama's context. Changing it reloads the model, so the first choice allows for the whole run:
        for longer prompts, and for reasoning that is not yet turned on. Only a prompt that cannot fit changes it.
        """
        prompt = counting.prompt_at_most(request)
        needed = prompt * 3 // 2 + max(GENEROUS, request.max_tokens) + (0 if traits.reasoning == "never" else THINKING)
        with self._lock:
            before = self.context
            if overflowed or prompt + min(request.max_tokens, GENEROUS) > before:
                steps = -(-max(needed, 2 * before) // CONTEXT_STEP)
                self.context = min(steps * CONTEXT_STEP, LARGEST_CONTEXT)
            if 0 < before < self.context:
                self.notify(f"this prompt needs a larger context, so Ollama reloads the model with {self.context:,}")


def _least(request: Request) -> int:
    return request.max_tokens if request.firm_cap else min(request.max_tokens, LEAST)
