"""Connects to the model that the user named, or to the best one that the local Ollama has.

    model = connect("openai/gpt-4o-mini")
    reply = model.ask(Request("engineer", system, prompt, temperature=0.2, seed=1, max_tokens=500))

The work is done in parts/models/. See docs/models.md for the rules on addresses and keys.
"""

from __future__ import annotations

import json
import math
import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

from parts import terminal
from parts.errors import EndpointError, InputError
from parts.models import faults, transport
from parts.models.address import Address, ollama_host, resolve
from parts.models.chat import Model
from parts.models.client import LiveModel, is_cloud

T = TypeVar("T")

LISTING_SECONDS = 10.0
EMBEDDING_BATCH = 64
SUGGESTED = "qwen2.5-coder:7b"
NOT_FOR_CHAT = re.compile(r"(?i)embed|rerank|bert\b|minilm|\bbge\b|whisper|\btts\b|dall-e|moderation")
NOT_INSTRUCTED = re.compile(r"(?i)[-:](base|text)\b|guard")
FOR_CODE = re.compile(r"(?i)code|devstral")


class NothingConfigured(EndpointError):
    """The user named no model or address, and no Ollama answers at its usual one."""


class Installed(NamedTuple):
    name: str
    kind: str  # "chat", "embedding" or "cloud"
    size: int = 0  # In bytes, where the server says.


class Listing(NamedTuple):
    url: str
    models: list[Installed]  # The best for writing code comes first.


def connect(name: str | None, base_url: str | None = None, notify: Callable[[str], None] = terminal.note) -> Model:
    """The model for `--model name --base-url base_url`. Naming one makes no request."""
    address, model = resolve(name, base_url)
    model = model or _default(address)
    return LiveModel(address, model, name or model, notify)


def available(name: str | None = None, base_url: str | None = None) -> Listing:
    """The models of the server that `connect` would use."""
    address = resolve(name, base_url)[0]
    return Listing(address.url, _installed(address))


def embed(name: str, base_url: str | None, texts: Sequence[str]) -> list[list[float]]:
    """One vector for each text, from an embedding model."""
    address, model = resolve(name, base_url)
    vectors: list[list[float]] = []
    for start in range(0, len(texts), EMBEDDING_BATCH):
        vectors += _embedded(address, model, list(texts[start:start + EMBEDDING_BATCH]))
    if len(vectors) != len(texts) or len({len(vector) for vector in vectors}) > 1:
        raise faults.not_protocol(address, "vectors that do not match the texts")
    return vectors


def _embedded(address: Address, model: str, texts: list[str]) -> list[list[float]]:
    def read(value: Any) -> list[list[float]]:
        rows = value["embeddings"] if address.native else [
            row["embedding"] for row in sorted(value["data"], key=lambda row: row.get("index", 0))]
        if not all(row and all(map(math.isfinite, row)) for row in rows):
            raise ValueError(rows)
        return [list(map(float, row)) for row in rows]

    deadline, path = transport.Deadline(), "/api/embed" if address.native else "/embeddings"
    return transport.retrying(lambda: _fetch(address, path, {"model": model, "input": texts}, read, deadline),
                              deadline, terminal.note)


def _fetch(address: Address, path: str, body: dict[str, Any] | None, read: Callable[[Any], T],
           deadline: transport.Deadline) -> T:
    """What `read` finds in the server's one JSON answer."""
    values = list(transport.exchange(address, path, body, deadline))
    try:
        return read(values[0])
    except (AttributeError, LookupError, OverflowError, TypeError, ValueError):
        raise faults.not_protocol(address, json.dumps(values[:1])[1:-1]) from None


def _default(address: Address) -> str:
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
        return [Installed(name, _kind(name, ())) for name in names]

    deadline = transport.Deadline(LISTING_SECONDS)
    try:
        found = _fetch(address, "/api/tags" if address.native else "/models", None, read, deadline)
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
    capabilities = entry.get("capabilities")
    if not capabilities:  # Older versions list them only here, and the oldest nowhere.
        try:
            capabilities = _fetch(address, "/api/show", {"model": name}, lambda shown: shown["capabilities"], deadline)
        except faults.Fault:
            capabilities = ()
    return Installed(name, _kind(f"{name} {(entry.get('details') or {}).get('family')}", capabilities), size)


def _kind(name: str, capabilities: Sequence[str]) -> str:
    chats = "completion" in capabilities if capabilities else not NOT_FOR_CHAT.search(name)
    return "cloud" if is_cloud(name) else "chat" if chats else "embedding"


def _merit(model: Installed) -> tuple[bool, bool, int]:
    """Bigger is better, and a model trained for code is taken to match a general one three times its size."""
    weight = 3 if FOR_CODE.search(model.name) else 1
    return model.kind == "chat", not NOT_INSTRUCTED.search(model.name), model.size * weight
