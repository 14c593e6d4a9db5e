"""A live model: one `ask` is as many requests as it takes to get the reply that the model has to give.

A request that the server refuses is reworded (dialect.py). A reply that loops is drawn again
(loops.py), and one that is cut gets more room (room.py). The tokens of every try are counted.
"""

from __future__ import annotations

import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress
from functools import partial
from typing import Any

from parts.models import counting, dialect, faults, room, traits, transport
from parts.models.address import Address
from parts.models.chat import Reply, Request, Think
from parts.models.faults import Fault
from parts.models.stream import Listener, Opening, Stream
from parts.models.traits import Traits

LIVELY = 0.6  # The temperature that makers of reasoning models advise. Near 0, they go round in circles.
GREEDY = 0.1
PATIENCE = 3  # A second draw may repeat itself this many times as long, in case the first was honest.


class LiveModel:
    """The model called `model` at `address`. `notify` is told, in one line, of anything done unasked."""

    source = "live"

    def __init__(self, address: Address, model: str, name: str, notify: Callable[[str], None]) -> None:
        self.address, self.model, self.name, self.notify = address, model, name, notify
        self.local = address.loopback and not traits.is_cloud(model)
        self.dialect, self.room = dialect.Dialect(address, model, notify), room.Room(notify)
        self.answered = False
        self.reasoned: set[Think] = set()  # The settings under which it has been seen to reason.
        self.openings: dict[Think, Opening] = {}
        self._traits: Traits | None = None
        self._lock = threading.Lock()

    @property
    def traits(self) -> Traits:
        with self._lock:
            self._traits = self._traits or traits.asked(self.address, self.model)
        return self._traits or traits.assumed(self.address, self.model)

    @property
    def at_once(self) -> int:
        return self.traits.at_once

    def ask(self, request: Request, on_text: Callable[[str], None] | None = None,
            enough: Callable[[str], bool] | None = None) -> Reply:
        started = time.monotonic()
        call = Call(self, request, on_text, enough)
        stream = call.draw()
        while call.deserves_another(stream):
            stream = call.draw()
        if stream.recited:
            raise faults.withheld(self.address, stream.finish)
        reply = stream.reply()
        if reply.cut and call.reasons and request.firm_cap:
            self.notify(f"{self.name} ran out of tokens, since its reasoning counts too; raise --max-tokens")
        tries = [each.reply() for each in call.streams if each is stream or each.size or each.usage]
        return reply._replace(prompt_tokens=sum(each.prompt_tokens for each in tries),
                              completion_tokens=sum(each.completion_tokens for each in tries),
                              estimated=any(each.estimated for each in tries), seconds=time.monotonic() - started)

    def learn(self, think: Think, stream: Stream) -> None:
        """Remember how the model reasons, from one reply."""
        self.answered = True
        if stream.shows_reasoning:
            self.reasoned.add(think)
        if stream.thought and think == "off":
            self.dialect.reasoned_anyway()
        if stream.hid_opener:
            self.openings[think] = "hidden"
        elif stream.whole:
            self.openings.setdefault(think, "seen plain")


class Call:
    """One `ask`, with all its tries."""

    def __init__(self, model: LiveModel, request: Request, on_text: Callable[[str], None] | None,
                 enough: Callable[[str], bool] | None) -> None:
        self.model, self.request, self.on_text, self.enough = model, request, on_text, enough
        self.address, self.traits = model.address, model.traits
        self.reasons = (request.think in model.reasoned
                        or (request.think == "on" and self.traits.reasoning != "never"))
        self.redrawn = self.grown = self.widened = False
        self.cap = self.most = 0  # The last cap sent, and the most that the server may take for this prompt.
        self.streams: list[Stream] = []
        if self.address.native:
            model.room.reserve(request, self.traits)
        elif not self.traits.llama_server and counting.prompt_at_least(request) > counting.SURELY_FITS:
            self.enough = None  # Only the count at the end of the stream can show that the prompt was truncated.

    def deserves_another(self, stream: Stream) -> bool:
        """Whether to draw again, after changing what spoiled this reply. Each change is made only once."""
        if (stream.looped or stream.recited) and not self.redrawn:
            self.redrawn, self.reasons = True, self.reasons or stream.shows_reasoning
            self.request = self.request._replace(seed=self.request.seed + 2**30,
                                                 temperature=max(self.request.temperature, LIVELY))
            return self._again("that reply went astray, so it is drawn again")
        if not stream.cut:
            return False
        if not self.reasons and (stream.shows_reasoning or stream.hints_at_reasoning):
            self.reasons = True
        elif self.request.grows and not self.grown and _makes_progress(stream.reply()):
            self.grown = True
        return self._room() > self.cap * 5 // 4 and self._again(f"cut at {self.cap:,} tokens, so it gets more room")

    def _again(self, why: str) -> bool:
        if self.on_text:
            self.on_text(f"\n[{why}]\n")
        return True

    def _room(self) -> int:
        wanted = room.wanted(self.request, self.reasons, self.grown)
        return self.model.room.fitted(min(wanted, self.most or wanted), self.request, self.traits)

    def draw(self) -> Stream:
        """One reply. The request changes for as long as the server's complaints say how."""
        deadline = transport.Deadline()
        while True:
            body = self._body(set())
            try:
                return transport.retrying(partial(self._send, body, deadline), deadline, self.model.notify)
            except Fault as fault:
                if not self._mend(fault, body):
                    return self._guess(fault, deadline)

    def _mend(self, fault: Fault, body: dict[str, Any]) -> bool:
        if fault.kind == "too long" and self.address.native:
            if self.widened:
                return False
            self.model.room.reserve(self.request, self.traits, overflowed=True)
            self.widened = True
            return True
        if room.wants_fewer(fault):
            self.most = self.model.room.lowered(self.cap, self.request, self.traits, fault)
            return self.most < self.cap
        return fault.kind == "refused" and self.model.dialect.learn(fault, body)

    def _guess(self, fault: Fault, deadline: transport.Deadline) -> Stream:
        """A chat template that fails often gives no reason. If no plainer request helps, the fault stands."""
        unexplained = fault.unexplained and not room.wants_fewer(fault)
        if unexplained and not self.model.answered and not self.address.native:
            for fields in dialect.GUESSES:
                with suppress(Fault):
                    stream = self._send(self._body(fields), deadline)
                    self.model.dialect.leave_out(fields)
                    return stream
        raise fault

    def _body(self, without: set[str]) -> dict[str, Any]:
        self.reasons = self.reasons or self.model.dialect.always_reasons(self.traits)
        self.cap = self._room()
        request = self.request._replace(max_tokens=self.cap)
        if self.reasons and request.temperature < GREEDY:
            request = request._replace(temperature=LIVELY)
        return self.model.dialect.body(request, self.traits, self.model.room.context, without)

    def _send(self, body: dict[str, Any], deadline: transport.Deadline) -> Stream:
        request, path = self.request, "/api/chat" if self.address.native else "/chat/completions"
        listener = Listener(self.on_text, self.enough, self.traits.paid, self._opening())
        stream = Stream(self.address, request._replace(max_tokens=self.cap), listener, PATIENCE if self.redrawn else 1)
        self.streams.append(stream)
        with closing(transport.exchange(self.address, path, body, deadline, request.role)) as values:
            stream.read(values)
        # Ollama's /v1 and its older versions truncate without saying so.
        if stream.usage and counting.was_truncated(request, stream.usage[0]):
            raise faults.truncated(self.address, stream.usage[0], counting.prompt_at_least(request))
        self.model.learn(request.think, stream)
        return stream

    def _opening(self) -> Opening:
        learnt = self.model.openings.get(self.request.think, "unknown")
        return "plain" if self.traits.plain_when_off and not self.reasons and learnt != "hidden" else learnt


def _makes_progress(reply: Reply) -> bool:
    """Whether a cut reply was still at its answer. One that has closed a block of code and is mostly talk was not."""
    pieces = reply.text.split("```")
    return not reply.still_thinking and (len(pieces) < 3 or 2 * sum(map(len, pieces[1::2])) > len(reply.text))
