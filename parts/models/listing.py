"""Lists a server's models, and picks the best for writing code when the user names none."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from parts.errors import EndpointError, InputError
from parts.models import NothingConfigured, faults, transport
from parts.models.address import Address, ollama_host, resolve
from parts.models.traits import is_cloud

LISTING_SECONDS = 10.0
SUGGESTED = "qwen2.5-coder:7b"
NOT_FOR_CHAT = re.compile(r"(?i)embed|rerank|bert\b|minilm|\bbge\b|whisper|\btts\b|dall-e|moderation")
NOT_INSTRUCTED = re.compile(r"(?i)[-:](base|text)\b|:(.*-)?code\b|guard|^(starcoder|stable-code)(?!.*instruct)")
TAKES_TURNS = re.compile(r"(?i)messages|\.System|\.Response|user|inst\b|instruction")
FOR_CODE = re.compile(r"(?i)code|devstral")


class Installed(NamedTuple):
    name: str
    kind: str  # "chat", "embedding" or "cloud"
    size: int = 0  # In bytes, where the server says.
    instructed: bool = True  # False for one that only completes text.


class Listing(NamedTuple):
    url: str
    models: list[Installed]  # The best for writing code comes first.


def available(name: str | None = None, base_url: str | None = None) -> Listing:
    """The models of the server that `connect` would use."""
    address = resolve(name, base_url)[0]
    return Listing(address.url, _installed(address))


def default(address: Address) -> str:
    usable = [model.name for model in _installed(address) if model.kind == "chat"]
    if not usable:
        fix = f"run `ollama pull {SUGGESTED}`" if address.native else "load one"
        raise EndpointError(f"{address.url} has no local chat model; {fix}, or name one with --model", lasting=True)
    if len(usable) > 1 and not address.native:  # It may charge by the model, so the choice is the user's.
        raise InputError(f"{address.url} has several models; choose with --model: "
                         + faults.quoted(", ".join(usable), address.key))
    return usable[0]


def _installed(address: Address) -> list[Installed]:
    def read(value: Any) -> list[Installed]:
        if address.native:
            return [_described(address, entry, deadline) for entry in value["models"] or ()]
        names = [faults.quoted(entry["id"], address.key) for entry in value["data"] or ()]
        return [Installed(name, _kind(name, ()), 0, not NOT_INSTRUCTED.search(name)) for name in names]

    deadline = transport.Deadline(LISTING_SECONDS)
    try:
        found = transport.fetch(address, "/api/tags" if address.native else "/models", None, read, deadline)
    except faults.Fault as fault:
        if fault.kind == "absent" and address.native and not ollama_host():
            raise NothingConfigured(f"no model is set up: no Ollama answers at {address.url}; start it with "
                                    "`ollama serve`, or give --model or --base-url", lasting=True) from None
        raise
    return sorted(found, key=_merit, reverse=True)


def _described(address: Address, entry: dict[str, Any], deadline: transport.Deadline) -> Installed:
    name, size = entry.get("name") or entry["model"], int(entry.get("size") or 0)
    if is_cloud(name) or entry.get("remote_host") or entry.get("remote_model"):
        return Installed(name, "cloud", size)
    shown = entry
    if not _converses(entry):  # Older versions list capabilities only here, and all keep the template here.
        with suppress(faults.Fault):
            shown = transport.fetch(address, "/api/show", {"model": name}, lambda more: {**entry, **more}, deadline)
    kind = _kind(f"{name} {(entry.get('details') or {}).get('family')}", shown.get("capabilities") or ())
    template = shown.get("template")
    completes_only = template and not TAKES_TURNS.search(template) and not _converses(shown)
    return Installed(name, kind, size, not (completes_only or NOT_INSTRUCTED.search(name)))


def _converses(shown: dict[str, Any]) -> bool:
    """Whether it surely takes turns. A model whose prompt is built by Ollama's own code has only a bare template."""
    return bool({"tools", "thinking", "vision"}.intersection(shown.get("capabilities") or ())
                or "\nRENDERER " in shown.get("modelfile", ""))


def _kind(name: str, capabilities: Sequence[str]) -> str:
    chats = "completion" in capabilities if capabilities else not NOT_FOR_CHAT.search(name)
    return "cloud" if is_cloud(name) else "chat" if chats else "embedding"


def _merit(model: Installed) -> tuple[bool, bool, int]:
    """Bigger is better, and a model trained for code is taken to match a general one three times its size."""
    weight = 3 if FOR_CODE.search(model.name) else 1
    return model.kind == "chat", model.instructed, model.size * weight
