"""Turns texts into vectors with an embedding model, in either protocol."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from parts import terminal
from parts.models import faults, transport
from parts.models.address import Address, resolve

BATCH = 64


def embed(name: str, base_url: str | None, texts: Sequence[str]) -> list[list[float]]:
    """One vector for each text, from an embedding model."""
    address, model = resolve(name, base_url)
    vectors: list[list[float]] = []
    for start in range(0, len(texts), BATCH):
        vectors += _embedded(address, model, list(texts[start:start + BATCH]))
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
    body = {"model": model, "input": texts}
    return transport.retrying(lambda: transport.fetch(address, path, body, read, deadline), deadline, terminal.note)
