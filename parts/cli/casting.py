"""Decides who answers each role: one model, a model for each role, or a transcript."""

from __future__ import annotations

import json
from collections.abc import Mapping

from parts import models, transcript
from parts.errors import InputError
from parts.models.chat import Model
from parts.models.roles import Cast

DEMO_TASK = "slugify"
NO_MODEL = ("No model was called: none was found, so this is a recorded run replayed through the real sandbox. "
            "To connect one, start Ollama or pass --model (docs/models.md).")


def choose(name: str | None, base_url: str | None, for_role: Mapping[str, str | None], replay: str | None,
           demo: bool = False) -> tuple[Model, str]:
    """The model that the command line asks for, and a notice to show if it is not a live one."""
    named = {role: own or name for role, own in for_role.items()}
    if replay:
        if base_url or any(named.values()):
            raise InputError("--replay stands in for the model; leave out --replay, or the model and its address")
        return transcript.read(replay), f"No model was called: the replies come from {replay}."
    try:
        connected = {each: models.connect(each, base_url) for each in dict.fromkeys(named.values())}
    except models.NothingConfigured:
        if not demo or any(named.values()):
            raise
        return _demo(), NO_MODEL
    by_role = {role: connected[each] for role, each in named.items()}
    return (Cast(by_role) if len(connected) > 1 else by_role["engineer"]), ""


def _demo() -> Model:
    import pkgutil

    recorded = pkgutil.get_data("parts.cli", f"{DEMO_TASK}.jsonl") or b""
    return transcript.Replay(map(json.loads, recorded.splitlines()))
