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
from typing import Any, Literal, NamedTuple

from parts import limits
from parts.models import counting, faults, loops, protocols
from parts.models.address import Address
from parts.models.chat import THINK_CLOSES, THINK_OPENS, Reply, Request, split_reasoning
from parts.models.faults import Fault

EARLY_STOP_CHARACTERS = 32 * 1024  # Past this, rereading the text at every line costs more than it saves.
LONG_LINE = 200  # characters. A line that runs on is looked at each time that it has grown by this much.
REPEATS = 30  # Ollama hangs up, with no error, after this many equal tokens.
SHORTEST_SECRET = 8  # A shorter key is a placeholder such as "none", and hiding it would damage code.
# How a reply that is really reasoning is likely to begin, and how one that is not.
PONDERING = re.compile(r"\s*((Okay|Alright), (so I|let me think|let's see|I need)|Hmm|We need to|The user)")
STRAIGHT_TO_CODE = re.compile(r"\s*(```|~~~|def |class |import |from |assert |(Here|Sure|Certainly|Below).*\s+```)")

# How unmarked text at the start of a model's replies is to be taken. "hidden": as reasoning, since the chat template
# opens the tag. "plain": as the answer, by the template. "seen plain": so far it has been the answer.
Opening = Literal["unknown", "hidden", "plain", "seen plain"]


class Listener(NamedTuple):
    """Who hears a reply as it streams, and what decides whether they may end it."""

    on_text: Callable[[str], None] | None
    enough: Callable[[str], bool] | None
    paid: bool
    opening: Opening


class Stream:
    """One try at a reply."""

    def __init__(self, address: Address, request: Request, listener: Listener, patience: int) -> None:
        self.address, self.request, self.listener = address, request, listener
        self.secret = address.key if len(address.key) >= SHORTEST_SECRET else ""
        self.answer, self.reasoning = io.StringIO(newline=""), io.StringIO(newline="")
        self.tokens: list[tuple[str, float]] = []
        self.recent: deque[str] = deque(maxlen=REPEATS)
        self.watch = loops.Watch(patience)
        self.usage: tuple[int, int] | None = None
        self.ending: protocols.Ending | None = None
        self.finish = self.unshown = ""
        self.size = self.spent = self.unexamined = 0
        self.thought = self.satisfied = self.stopped_early = self.looped = False

    @property
    def cut(self) -> bool:
        return self.ending == "cut" and not self.looped

    @property
    def whole(self) -> bool:
        return self.ending == "whole"

    @property
    def recited(self) -> bool:
        """Gemini withholds a reply that matches its training data. Another draw may not."""
        return self.ending == "recited"

    def read(self, values: Iterable[Any]) -> None:
        try:
            self._gather(values)
            self._check_ending()
        except Fault as fault:
            if fault.kind == "repeating":
                self.looped = True
            elif fault.kind == "spent":
                self.ending, self.spent = "cut", self.request.max_tokens
            else:
                self.unshown = "\n[that reply is dropped]\n" if self.size else ""
                raise
        finally:
            self._show("", last=True)

    def _gather(self, values: Iterable[Any]) -> None:
        for value in values:
            if value == "[DONE]":
                self.ending = self.ending or ("whole" if self.size else None)
                break
            event = self._event(value)
            # Waiting for one more word costs a token, and keeps the server's counts if the reply ends here.
            if self.satisfied and event.text.strip() and not event.finish:
                self.stopped_early, self.usage = True, event.usage
                break
            self._add(event)
            if not self.whole and self.watch.loops_after(event.reasoning + event.text):
                self.looped = True
                if not self.ending:
                    self.usage = event.usage
                    break
            self.satisfied = self.satisfied or self._has_enough(event)
            if self.ending == "broken" or (self.ending and self.address.native):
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
        if event.finish:
            self.finish, self.ending = event.finish, protocols.ending(event.finish)
        self.usage = event.usage or self.usage
        self.thought = self.thought or event.thought or bool(event.reasoning.strip())
        if event.text or not event.reasoning:
            self.tokens += event.tokens
        if piece := event.reasoning + event.text:
            self.reasoning.write(event.reasoning)
            self.answer.write(event.text)
            self.recent.append(piece.strip())
            self._show(piece)

    def _has_enough(self, event: protocols.Event) -> bool:
        enough = self.listener.enough
        if not enough or self.ending or (self.listener.paid and not event.usage):
            return False
        self.unexamined += len(event.text)
        if self.unexamined < LONG_LINE and not re.search("[\n`~]", event.text):
            return False
        self.unexamined = 0
        if not (answer := self._settled_answer()):
            return False
        # A piece may run past the line end that matters.
        line = answer.rpartition("\n")[0]
        return enough(answer) or ("\n" in event.text and bool(line) and enough(line))

    def _settled_answer(self) -> str:
        """The answer so far, or "" while it might still turn out to be reasoning."""
        if self.answer.tell() > EARLY_STOP_CHARACTERS:
            return ""
        text, opening = self.answer.getvalue(), self.listener.opening
        answer = split_reasoning(text, whole=False)[1]
        if answer != text or self.reasoning.getvalue().strip():
            return answer
        if THINK_OPENS.search(text) or THINK_CLOSES.search(text):
            return ""
        return answer if opening == "plain" or (opening == "seen plain" and STRAIGHT_TO_CODE.match(text)) else ""

    def _show(self, text: str, last: bool = False) -> None:
        """Pass text on, but hold back an ending that could be the start of the key."""
        text = self._hidden(self.unshown + text)
        held = 0 if last else next((size for size in range(min(len(self.secret), len(text)), 0, -1)
                                    if text.endswith(self.secret[:size])), 0)
        text, self.unshown = text[:len(text) - held], text[len(text) - held:]
        if text and self.listener.on_text:
            self.listener.on_text(text)

    def _hidden(self, text: str) -> str:
        return text.replace(self.secret, faults.HIDDEN) if self.secret else text

    def _check_ending(self) -> None:
        if not (self.ending or self.stopped_early) and len(self.recent) == REPEATS and len(set(self.recent)) == 1:
            self.looped = True
        if self.looped or self.stopped_early:
            return
        if not self.ending and not self.size:
            raise Fault(f"{self.address.url} sent no reply; see the server's log, since the prompt may not fit the "
                        "model's context", "passing")
        if self.ending in (None, "broken"):
            raise faults.broke_off(self.address, f"it ended with {self.finish or 'no end marker'}")
        if self.ending == "withheld":
            raise faults.withheld(self.address, self.finish)

    @property
    def hid_opener(self) -> bool:
        """Whether the reply closed a reasoning tag that it never opened."""
        text = self.answer.getvalue()
        return not THINK_OPENS.match(text.lstrip()) and bool(split_reasoning(text)[0])

    @property
    def shows_reasoning(self) -> bool:
        """Whether the server marked or counted any reasoning, or the whole cap went on something unseen."""
        text = self.answer.getvalue()
        return self.thought or bool(split_reasoning(text, whole=False)[0]) or (self.cut and not text.strip())

    @property
    def hints_at_reasoning(self) -> bool:
        """Whether a cut reply may be reasoning that got no mark: far more was counted than shown, or it sounds so."""
        text = self.answer.getvalue()
        if self.usage and self.usage[1] > 50 + 3 * counting.estimate(text):
            return True
        return self.listener.opening == "unknown" and bool(PONDERING.match(text))

    def reply(self) -> Reply:
        text, apart = self._hidden(self.answer.getvalue()), self._hidden(self.reasoning.getvalue())
        counted = (len(self.tokens) or counting.estimate(text)) + counting.estimate(apart) + self.stopped_early
        usage = self.usage or (counting.prompt_estimate(self.request), self.spent or counted)
        if self.whole and not text.strip():  # The server never saw the reasoning end, so the answer is in there too.
            text, apart = apart, ""
        reasoning, answer = split_reasoning(text, whole=self.whole)
        if self.listener.opening == "hidden" and answer == text and not self.whole and not THINK_CLOSES.search(text):
            reasoning, answer = text, ""
        return Reply(answer, *usage, self.cut, self._answer_tokens(answer != text), 0, apart + reasoning,
                     self.usage is None, self.looped, still_thinking=self.cut and not answer.strip())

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
