"""Connects to the model that the user named, or to the best one that the local Ollama has.

    model = connect("openai/gpt-4o-mini")
    reply = model.ask(Request("engineer", system, prompt, temperature=0.2, seed=1, max_tokens=500))

chat.py says what a model is, and client.py is the live one. See docs/models.md for addresses and keys.
"""

from __future__ import annotations

from collections.abc import Callable

from parts import terminal
from parts.errors import EndpointError
from parts.models.chat import Model


class NothingConfigured(EndpointError):
    """The user named no model or address, and no Ollama answers at its usual one."""


def connect(name: str | None, base_url: str | None = None, notify: Callable[[str], None] = terminal.note,
            key_name: str = "THREEHATS_API_KEY") -> Model:
    """The model for `--model name --base-url base_url`. Naming one makes no request.

    `key_name` is the variable whose key goes to `base_url`.
    """
    from parts.models import address, client, listing  # Only now: urllib is slow to import, and a replay needs none.

    place, model = address.resolve(name, base_url, key_name)
    model = model or listing.default(place)
    return client.LiveModel(place, model, name or model, notify)
