"""What a server says about itself and its model, asked once before the first reply.

Nothing here is needed. Whatever a server will not tell is left open, and learnt from its replies.
"""

from __future__ import annotations

import os
import re
from typing import Any, Literal, NamedTuple

from parts.models import transport
from parts.models.address import Address
from parts.models.faults import Fault

SECONDS = 10.0
HOSTED_AT_ONCE = 4  # More would soon meet a new account's rate limit.
REASONS = re.compile(r"(?i)think|thought|reasoning|<\|channel")
LEVELS_ONLY = re.compile(r"(?i)gpt-?oss")

# A "switch" turns reasoning on and off. With "levels", it can only be turned down.
Reasoning = Literal["unknown", "never", "switch", "levels"]


class Traits(NamedTuple):
    paid: bool  # Money may be at stake.
    reasoning: Reasoning = "unknown"
    context: int = 0  # The most tokens that a prompt and its reply can have together, if known.
    at_once: int = 1
    llama_server: bool = False
    plain_when_off: bool = False  # Its chat template shows that, with reasoning off, all of a reply is the answer.


def is_cloud(model: str) -> bool:
    """Whether Ollama forwards this model's requests off the machine."""
    return model.lower().endswith((":cloud", "-cloud"))


def assumed(address: Address, model: str) -> Traits:
    """What the address and the name alone suggest. A server on loopback that takes a key may be a gateway."""
    hosted = is_cloud(model) or (bool(address.key) and not address.loopback)
    free = not address.key and (address.native or (address.loopback and address.setting == "--base-url"))
    return Traits(hosted or not free, "levels" if LEVELS_ONLY.search(model) else "unknown",
                  at_once=HOSTED_AT_ONCE if hosted else 1)


def asked(address: Address, model: str) -> Traits | None:
    """What the server says, or None if it is not ready to say."""
    traits, deadline = assumed(address, model), transport.Deadline(min(SECONDS, transport.Deadline().seconds))
    if address.big_service:
        return traits
    try:
        if address.native:
            return transport.fetch(address, "/api/show", {"model": model}, lambda shown: _ollama(traits, shown),
                                   deadline)
        entry = transport.fetch(address, "/models", None, lambda listed: _entry(listed, model), deadline)
        if entry.get("owned_by") == "vllm":
            return traits._replace(context=_count(entry.get("max_model_len")), at_once=HOSTED_AT_ONCE)
        if address.loopback or entry.get("owned_by") == "llamacpp":
            root = address._replace(url=address.url.removesuffix("/v1"))
            return transport.fetch(root, "/props", None, lambda props: _llama_server(traits, props), deadline)
    except Fault as fault:
        return None if fault.kind == "passing" else traits
    return traits


def _entry(listed: Any, model: str) -> dict[str, Any]:
    """A server with one model answers to any name."""
    entries = [entry for entry in listed["data"] if entry["id"] == model or len(listed["data"]) == 1]
    return dict(entries[0]) if entries else {}


def _ollama(traits: Traits, shown: Any) -> Traits:
    template, capabilities = shown.get("template") or "", shown.get("capabilities") or ()
    family = (shown.get("details") or {}).get("family") or ""
    if "thinking" in capabilities:
        levels = traits.reasoning == "levels" or LEVELS_ONLY.search(family)
        traits = traits._replace(reasoning="levels" if levels else "switch")
    elif capabilities and not REASONS.search(template):
        traits = traits._replace(reasoning="never", plain_when_off=bool(template))
    if shown.get("remote_host"):
        return traits._replace(paid=True, at_once=HOSTED_AT_ONCE)
    parallel = os.environ.get("OLLAMA_NUM_PARALLEL", "")  # The server's own setting, which it does not report.
    return traits._replace(at_once=max(traits.at_once, int(parallel) if parallel.isdecimal() else 1))


def _llama_server(traits: Traits, props: Any) -> Traits:
    slots, template = _count(props["total_slots"]), props.get("chat_template") or ""
    reasoning = traits.reasoning
    if "enable_thinking" in template:
        reasoning = "switch"
    elif "reasoning_effort" in template:
        reasoning = "levels"
    elif template and not REASONS.search(template):
        reasoning = "never"
    context = _count((props.get("default_generation_settings") or {}).get("n_ctx"))
    return Traits(False, reasoning, context, slots or 1, True, reasoning in ("switch", "never"))


def _count(value: object) -> int:
    return value if isinstance(value, int) and value > 0 else 0
