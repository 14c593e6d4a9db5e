"""A live model. It learns what its server refuses and whether the model reasons, and remembers both."""

from __future__ import annotations

import re
import threading
import time
from collections.abc import Callable
from contextlib import closing
from functools import partial
from typing import Any

from parts.models import faults, protocols, transport
from parts.models.address import Address
from parts.models.chat import Reply, Request
from parts.models.faults import Fault
from parts.models.stream import Stream, estimate_tokens

OPTIONAL = ("temperature", "seed", "logprobs", "top_logprobs", "stream_options", "truncate", "shift")
CAP_FIELDS = ("max_tokens", "max_completion_tokens")
TOO_HIGH = re.compile(r"too large|less than|at most|maximum")
THINKING_ROOM = 8192
SURELY_FITS = 1000  # Tokens that no server truncates.
SMALLEST_CONTEXT, LARGEST_CONTEXT = 4096, 131_072


def is_cloud(model: str) -> bool:
    """Whether Ollama forwards this model's requests off the machine."""
    return model.lower().endswith((":cloud", "-cloud"))


def _wants_fewer_tokens(fault: Fault) -> bool:
    return fault.kind == "too long" or (fault.kind == "refused" and bool(TOO_HIGH.search(fault.said)))


class LiveModel:
    """The model called `model` at `address`. `notify` is told, in one line, of anything done unasked."""

    source = "live"

    def __init__(self, address: Address, model: str, name: str, notify: Callable[[str], None]) -> None:
        self.address, self.model, self.name, self.notify = address, model, name, notify
        self.local = address.loopback and not is_cloud(model)
        self._lock = threading.Lock()
        self._refused: set[str] = set()
        # Ollama's /v1 ignores the newer name without a word, so that is tried first only where it is needed.
        self._cap_fields = CAP_FIELDS[::-1] if address.host.endswith((".openai.com", ".azure.com")) else CAP_FIELDS
        self._context = SMALLEST_CONTEXT
        self._thinks = False
        self._hidden_opener: bool | None = None

    def ask(self, request: Request, on_text: Callable[[str], None] | None = None,
            enough: Callable[[str], bool] | None = None) -> Reply:
        started, deadline = time.monotonic(), transport.Deadline()
        if not self.address.native and len(request.prompt.split()) > SURELY_FITS:
            enough = None  # Only the count at the end of the stream can show that the prompt was truncated.

        def attempt(body: dict[str, Any]) -> Reply:
            return self._once(body, request, deadline, Stream(self.address, on_text, enough, self._hidden_opener))

        room = THINKING_ROOM if self._thinks and not request.firm_cap else 0
        reply = self._adapting(request, room, attempt, deadline)
        if reply.cut and self._thinks and request.firm_cap:
            self.notify(f"{self.name} ran out of tokens, since its reasoning counts too; raise --max-tokens")
        elif reply.cut and self._thinks and not room:
            self.notify(f"{self.name} reasons before it answers; allowing {THINKING_ROOM:,} more tokens for that")
            first, reply = reply, self._adapting(request, THINKING_ROOM, attempt, deadline)
            reply = reply._replace(prompt_tokens=first.prompt_tokens + reply.prompt_tokens,
                                   completion_tokens=first.completion_tokens + reply.completion_tokens)
        return reply._replace(seconds=time.monotonic() - started)

    def _adapting(self, request: Request, room: int, attempt: Callable[[dict[str, Any]], Reply],
                  deadline: transport.Deadline) -> Reply:
        """Send the request with `room` more tokens, changing it for as long as the server's complaints say how."""
        met: set[str] = set()
        while True:
            body = self._body(request._replace(max_tokens=request.max_tokens + room))
            try:
                return transport.retrying(partial(attempt, body), deadline, self.notify)
            except Fault as fault:
                again = fault.kind in met
                met.add(fault.kind)
                if fault.kind == "repeating" and again:  # Twice is the model's own failure, not the server's.
                    return Reply("", cut=True, estimated=True)
                if fault.kind == "repeating":
                    request = request._replace(seed=request.seed + 2**30)
                elif fault.kind == "too long" and self.address.native and not again:
                    self._widen(2 * body["options"]["num_ctx"])
                elif room and _wants_fewer_tokens(fault):
                    room //= 4
                elif fault.kind != "refused" or not self._drop_refused(fault, body):
                    raise

    def _body(self, request: Request) -> dict[str, Any]:
        if self.address.native:
            text = "".join(said for _, said in request.turns)
            prompt_size = max(len(text) // 3, estimate_tokens(text) * 5 // 4)  # Too much does less harm.
            self._widen(prompt_size + min(request.max_tokens, 2 * THINKING_ROOM))
            body = protocols.ollama_body(self.model, request, self._context)
        else:
            cap_field = self._cap_fields[self._cap_fields[0] in self._refused]
            body = protocols.openai_body(self.model, request, cap_field)
        return {field: value for field, value in body.items() if field not in self._refused}

    def _widen(self, tokens: int) -> None:
        """Ollama reloads the model whenever its context changes, so that grows in big steps and never shrinks."""
        with self._lock:
            while self._context < min(tokens, LARGEST_CONTEXT):
                self._context *= 2

    def _once(self, body: dict[str, Any], request: Request, deadline: transport.Deadline, stream: Stream) -> Reply:
        path = "/api/chat" if self.address.native else "/chat/completions"
        with closing(transport.exchange(self.address, path, body, deadline, request.role)) as values:
            stream.read(values)
        reply = stream.reply(request)
        # Ollama's /v1 and its older versions truncate without saying so. No tokenizer has fewer tokens than words.
        words = len(request.prompt.split())
        if not reply.estimated and SURELY_FITS <= reply.prompt_tokens < words:
            raise faults.too_long(self.address, f"it read only {reply.prompt_tokens:,} tokens of {words:,} words")
        if stream.shows_reasoning:
            self._thinks = True
        if not self._hidden_opener and (stream.hid_opener or not (reply.cut or stream.stopped_early)):
            self._hidden_opener = stream.hid_opener
        return reply

    def _drop_refused(self, fault: Fault, body: dict[str, Any]) -> bool:
        """Leave out, from now on, the optional fields that the fault names. False if it names none."""
        optional = {*OPTIONAL, self._cap_fields[0]}.intersection(body)
        words = set(re.findall(r"\w+", fault.said.lower().replace("include_usage", "stream_options")))
        named = optional & ({fault.param.partition(".")[0]} if fault.param else words)
        if "logprobs" in named:
            named.add("top_logprobs")
        if _wants_fewer_tokens(fault):
            named.difference_update(CAP_FIELDS)
        with self._lock:
            news, self._refused = named - self._refused, self._refused | named
        # The others change neither the sampling nor what is measured.
        if worth_saying := sorted(news & {"temperature", "seed", "logprobs"}):
            self.notify(f"{self.name} does not take {' or '.join(worth_saying)}; going on without")
        return bool(named)
