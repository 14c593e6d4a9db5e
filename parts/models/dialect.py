"""Words a request as one server takes it, and learns from each refusal how to word the next.

No list of model names says who takes what, since such a list is soon stale. A field is sent until
the server names it in a complaint.
"""

from __future__ import annotations

import re
import threading
from collections.abc import Callable
from typing import Any

from parts.models import protocols
from parts.models.address import Address
from parts.models.chat import Request
from parts.models.faults import Fault
from parts.models.traits import Traits

THINKING = ("think", "reasoning_effort", "chat_template_kwargs")
EXTRAS = (*THINKING, "timings_per_token")
OPTIONAL = ("temperature", "seed", "logprobs", "top_logprobs", "stream", "stream_options", "truncate", "shift", *EXTRAS)
CAP_FIELDS = ("max_tokens", "max_completion_tokens")
EFFORTS = ("none", "minimal", "low")  # For reasoning off: the least that the server takes.
SYSTEM = "system"  # Stands among the refused fields for the system message.
NO_SYSTEM = re.compile(r"(?i)system.{0,3}(role|message|prompt|instruction)|role.{0,60}system|roles must alternate|"
                       r"only user and assistant|developer instruction")
NO_SUCH_FIELD = re.compile(r"(?i)unrecognized|unknown (name|field|param)|unsupported param|extra.(input|forbid)|"
                           r"does not support (think|reason|param)")
# Where a server does not say what it dislikes, these are left out in turn.
GUESSES = ({SYSTEM}, {*EXTRAS}, {SYSTEM, *EXTRAS})


class Dialect:
    def __init__(self, address: Address, model: str, notify: Callable[[str], None]) -> None:
        self.address, self.model, self.notify = address, model, notify
        # Ollama's /v1 ignores the newer name without a word, so that is tried first only where it is needed.
        self._cap_fields = CAP_FIELDS[::-1] if address.azure or address.host.endswith(".openai.com") else CAP_FIELDS
        self._refused: set[str] = {"chat_template_kwargs"} if address.big_service else set()
        self._effort = 0  # A place in EFFORTS.
        self._takes_medium = True
        self._lock = threading.Lock()

    def always_reasons(self, traits: Traits) -> bool:
        return traits.reasoning == "levels" or (self._effort > 0 and "reasoning_effort" not in self._refused)

    def body(self, request: Request, traits: Traits, context: int, without: set[str]) -> dict[str, Any]:
        refused = self._refused | without
        messages = protocols.messages(request, SYSTEM not in refused)
        if self.address.native:
            body = protocols.ollama_body(self.model, messages, request, context)
        else:
            body = protocols.openai_body(self.model, messages, request,
                                         self._cap_fields[self._cap_fields[0] in refused])
        if traits.llama_server:
            body["timings_per_token"] = True  # Its counts then come with every token, and outlast an early stop.
        body.update(self._thinking(request.think == "on", traits))
        return {field: value for field, value in body.items() if field not in refused}

    def _thinking(self, on: bool, traits: Traits) -> dict[str, Any]:
        """An unknown server is told in both of the usual ways."""
        levels = traits.reasoning == "levels"
        effort = "medium" if on else "low" if levels else EFFORTS[self._effort]
        if traits.reasoning == "never":
            return {}
        if self.address.native:
            return {"think": effort if levels else on}
        if traits.llama_server and levels:
            return {"chat_template_kwargs": {"reasoning_effort": effort}}
        switch = {"chat_template_kwargs": {"enable_thinking": on}}
        if traits.llama_server or (on and not self._takes_medium):
            return switch
        return {**switch, "reasoning_effort": effort}

    def reasoned_anyway(self) -> None:
        """A server that ignores "none" falls back on its usual effort, so "low" is less."""
        self._effort = self._effort or len(EFFORTS) - 1

    def learn(self, fault: Fault, body: dict[str, Any]) -> bool:
        """Change, from now on, what the fault complains of. False if it names nothing that can change."""
        named = self._named(fault, body)
        effort = body.get("reasoning_effort")
        only_its_value = named == {"reasoning_effort"} and not NO_SUCH_FIELD.search(fault.said)
        if only_its_value and effort in EFFORTS[:-1]:
            self._effort = max(self._effort, EFFORTS.index(effort) + 1)
        elif only_its_value and effort == "medium":
            self._takes_medium = False
        else:
            self.leave_out(named)
        return bool(named)

    def leave_out(self, fields: set[str]) -> None:
        with self._lock:
            news, self._refused = fields - self._refused, self._refused | fields
        # The others change neither the sampling nor what is measured.
        if worth_saying := sorted(news & {"temperature", "seed", "logprobs"}):
            self.notify(f"{self.model} does not take {' or '.join(worth_saying)}; going on without")

    def _named(self, fault: Fault, body: dict[str, Any]) -> set[str]:
        if NO_SYSTEM.search(fault.said) and body["messages"][0]["role"] == SYSTEM:
            return {SYSTEM}
        said = fault.said.lower().replace("include_usage", "stream_options").replace("streaming", "stream")
        said = said.replace("enable_thinking", "chat_template_kwargs")
        sent = {*OPTIONAL, self._cap_fields[0]}.intersection(body)
        named = sent & {fault.param.partition(".")[0]} or sent.intersection(re.findall(r"\w+", said))
        if not named and re.search("think|reasoning", said):
            named = sent & {"think", "reasoning_effort"}
        if named == {"stream"}:
            return {"stream", "stream_options"}
        if named & {"temperature", "logprobs"} and not fault.param and not NO_SUCH_FIELD.search(said):
            named.difference_update(THINKING)  # As in "no temperature with this reasoning_effort".
        return named - {"stream"} | ({"top_logprobs"} if "logprobs" in named else set())
