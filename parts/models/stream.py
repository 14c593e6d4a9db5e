"""Gathers a stream of events into one reply, and decides whether that reply can be believed.

A reply counts only when the server says that it ended, or when we chose to stop reading. A stream
that merely stops is a fault, however complete its text looks.
"""

from __future__ import annotations

import io
import json
import re
from collections import deque
from collections.abc import Callable, Iterable
from typing import Any

from parts import limits
from parts.models import faults, protocols
from parts.models.address import Address
from parts.models.chat import THINK_OPENS, Reply, Request, split_reasoning
from parts.models.faults import Fault

EARLY_STOP_CHARACTERS = 32 * 1024  # Past this, rereading the text at every line costs more than it saves.
TEMPLATE_TOKENS = 14  # What a chat template puts around two messages.
REPEATS = 30  # Ollama hangs up, with no error, after this many equal tokens.
BROKEN = ("error", "abort", "load", "unload")
SHORTEST_SECRET = 8  # A shorter key is a placeholder such as "none", and hiding it would damage code.
# How replies that are really reasoning begin: surely, and possibly.
PONDERING = re.compile(r"\s*((Okay|Alright), (so I|let me think|let's see|I need)|Hmm|We need to|The user)")
MUSING = re.compile(r"(?i)\s*(okay|ok|alright|hmm+|so|wait|first|maybe|draft|let me|let's|we need|i need|i think|"
                    r"i should|thinking|the user)\b")


def estimate_tokens(text: str) -> int:
    """About what a tokenizer would count: words, digits, marks and line breaks.

    >>> estimate_tokens("def add(a, b): return a + b")
    12
    """
    return len(re.findall(r"[A-Za-z]{1,10}|\n *|\S", text))


class Stream:
    """One attempt at a reply. `hidden_opener` says whether this model reasons with no opening tag, if we know."""

    def __init__(self, address: Address, on_text: Callable[[str], None] | None,
                 enough: Callable[[str], bool] | None, hidden_opener: bool | None) -> None:
        self.address, self.on_text, self.enough, self.hidden_opener = address, on_text, enough, hidden_opener
        self.secret = address.key if len(address.key) >= SHORTEST_SECRET else ""
        self.answer, self.reasoning = io.StringIO(newline=""), io.StringIO(newline="")
        self.tokens: list[tuple[str, float]] = []
        self.recent: deque[str] = deque(maxlen=REPEATS)
        self.usage: tuple[int, int] | None = None
        self.finish = self.unshown = ""
        self.size = 0
        self.thought = self.satisfied = self.stopped_early = False

    def read(self, values: Iterable[Any]) -> None:
        try:
            self._gather(values)
            self._check_ending()
        except Fault:
            self.unshown = "\n[that reply is dropped]\n" if self.size else ""
            raise
        finally:
            self._show("", last=True)

    def _gather(self, values: Iterable[Any]) -> None:
        for value in values:
            if value == "[DONE]":
                self.finish = self.finish or ("stop" if self.size else "")
                break
            event = self._event(value)
            # Waiting for one more word costs a token, and keeps the server's counts if the reply ends here.
            if self.satisfied and event.text.strip() and not event.finish:
                self.finish, self.stopped_early = "stop", True
                break
            self._add(event)
            self.satisfied = self.satisfied or self._has_enough(event.text)
            if event.finish in BROKEN or (event.finish and self.address.native):
                break

    def _event(self, value: Any) -> protocols.Event:
        try:
            return (protocols.ollama_event if self.address.native else protocols.openai_event)(value)
        except (AttributeError, LookupError, TypeError, ValueError):
            raise faults.not_protocol(self.address, json.dumps(value)) from None

    def _add(self, event: protocols.Event) -> None:
        self.size += len(event.text) + len(event.reasoning)
        if max(self.size, len(self.tokens)) > limits.REPLY:
            raise faults.too_large(self.address)
        self.finish, self.usage = event.finish or self.finish, event.usage or self.usage
        self.thought = self.thought or event.thought or bool(event.reasoning)
        if event.text or not event.reasoning:
            self.tokens += event.tokens
        if piece := event.reasoning + event.text:
            self.reasoning.write(event.reasoning)
            self.answer.write(event.text)
            self.recent.append(piece.strip())
            self._show(piece)

    def _has_enough(self, piece: str) -> bool:
        if not self.enough or not re.search("[\n`~]", piece) or not (answer := self._settled_answer()):
            return False
        # A piece may run past the line end that matters.
        return self.enough(answer) or ("\n" in piece and self.enough(answer.rpartition("\n")[0]))

    def _settled_answer(self) -> str:
        """The answer so far, or "" while it might still turn out to be reasoning."""
        if self.size > EARLY_STOP_CHARACTERS:
            return ""
        text = self.answer.getvalue()
        answer = split_reasoning(text, whole=False)[1]
        if answer != text or self.thought or self.hidden_opener is False:
            return answer
        preamble = text.partition("```")[0]
        return "" if self.hidden_opener or MUSING.match(text) or len(preamble) > 400 else answer

    def _show(self, text: str, last: bool = False) -> None:
        """Pass text on, but hold back an ending that could be the start of the key."""
        text = self._hidden(self.unshown + text)
        held = 0 if last else next((size for size in range(min(len(self.secret), len(text)), 0, -1)
                                    if text.endswith(self.secret[:size])), 0)
        text, self.unshown = text[:len(text) - held], text[len(text) - held:]
        if text and self.on_text:
            self.on_text(text)

    def _hidden(self, text: str) -> str:
        return text.replace(self.secret, faults.HIDDEN) if self.secret else text

    def _check_ending(self) -> None:
        url = self.address.url
        if not self.finish and len(self.recent) == REPEATS and len(set(self.recent)) == 1:
            raise Fault(f"{url} stopped the model for repeating itself; try another model", "repeating")
        if not self.finish and not self.size:
            raise Fault(f"{url} sent no reply; see the server's log, since the prompt may not fit the model's "
                        "context", "passing")
        if not self.finish or self.finish in BROKEN:
            raise faults.broke_off(self.address, f"it ended with {self.finish or 'no end marker'}")
        if self.finish == "content_filter":
            raise Fault(f"the content filter at {url} withheld the reply; reword the task", "final")

    @property
    def hid_opener(self) -> bool:
        """Whether the reply closed a reasoning tag that it never opened."""
        text = self.answer.getvalue()
        return not THINK_OPENS.match(text) and split_reasoning(text)[1] != text

    @property
    def shows_reasoning(self) -> bool:
        """Whether this model seems to reason. One that spends its whole cap on it may not get as far as a tag."""
        text = self.answer.getvalue()
        if self.thought or split_reasoning(text, whole=False)[0]:
            return True
        return self.finish == "length" and (not text or (self.hidden_opener is None and bool(PONDERING.match(text))))

    def reply(self, request: Request) -> Reply:
        text, cut = self._hidden(self.answer.getvalue()), self.finish == "length"
        reasoning, answer = split_reasoning(text, whole=not cut)
        if cut and self.hidden_opener and answer == text:
            reasoning, answer = text, ""
        reasoning = self._hidden(self.reasoning.getvalue()) + reasoning
        counted = (len(self.tokens) or estimate_tokens(text)) + estimate_tokens(self.reasoning.getvalue())
        asked = TEMPLATE_TOKENS + sum(estimate_tokens(said) for _, said in request.turns)
        usage = self.usage or (asked, counted + self.stopped_early)
        return Reply(answer, *usage, cut, self._answer_tokens(answer != text), 0, reasoning, self.usage is None)

    def _answer_tokens(self, after_reasoning: bool) -> list[tuple[str, float]]:
        """The answer's log-probabilities. All zeros means a server that does not really have them."""
        joined = "".join(token for token, _ in self.tokens)
        if self._hidden(joined) != joined or not any(logprob for _, logprob in self.tokens):
            return []
        start, size = 0, len(joined) - len(split_reasoning(joined, whole=False)[1]) if after_reasoning else 0
        while start < len(self.tokens) and size >= len(self.tokens[start][0]) > 0:
            size -= len(self.tokens[start][0])
            start += 1
        return self.tokens[start:]
