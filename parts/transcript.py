"""Records a model's replies as they happen, and plays them back in its place.

A transcript holds one JSON object a line. A replay needs only `role` and `reply`, and hands each
role its replies in order whatever the prompt says, so rewording a prompt does not break it.
"""

from __future__ import annotations

import json
import threading
from collections import defaultdict, deque
from collections.abc import Callable, Iterable
from typing import Any

from parts import files, limits
from parts.dialogue.prompts import SYSTEM
from parts.errors import InputError
from parts.models.chat import Model, Reply, Request

_WRITING = threading.Lock()  # Recorders may share a file.


class Exhausted(InputError):
    """The run asked a role for more replies than the transcript holds."""


class Recorder:
    """A model that appends each call of `model` to the file at `path`."""

    def __init__(self, model: Model, path: files.PathLike) -> None:
        self.model, self.path = model, path
        self.name, self.source, self.local = model.name, model.source, model.local

    def ask(self, request: Request, on_text: Callable[[str], None] | None = None,
            enough: Callable[[str], bool] | None = None) -> Reply:
        reply = self.model.ask(request, on_text, enough)
        line = json.dumps(_record(self.name, request, reply)) + "\n"
        try:
            with _WRITING, open(self.path, "ab") as file:
                file.write(line.encode())
        except OSError as error:
            raise InputError(f"cannot write {self.path}: {error.strerror}; choose another place with --out") from None
        return reply


class Replay:
    """A model that gives the replies in `records`. Without a `name`, it takes the recorded engineer's."""

    source = "replay"
    local = True

    def __init__(self, records: Iterable[dict[str, Any]], name: str = "") -> None:
        self._replies: defaultdict[str, deque[Reply]] = defaultdict(deque)
        for record in records:
            self._replies[record["role"]].append(_reply(record))
            if not name and record["role"] == "engineer":
                name = str(record.get("model") or "")
        self.name = name or "transcript"

    def ask(self, request: Request, on_text: Callable[[str], None] | None = None,
            enough: Callable[[str], bool] | None = None) -> Reply:
        try:
            reply = self._replies[request.role].popleft()
        except IndexError:
            raise Exhausted(f"the transcript has no reply left for the {request.role}; "
                            "replay it with the task, --strategy and --budget that recorded it") from None
        if on_text:
            on_text(reply.text)
        return reply


def read(path: files.PathLike) -> Replay:
    """The transcript in a file. Every line is checked before any is played."""
    records = []
    for number, record in files.read_jsonl(path, limits.TRANSCRIPT):
        try:
            _reply(record)
        except ValueError as error:
            raise InputError(f"{path}:{number}: {error}; --replay takes a run's transcript.jsonl") from None
        records.append(record)
    if not records:
        raise InputError(f"{path}: holds no replies; --replay takes a run's transcript.jsonl")
    return Replay(records)


def _record(model: str, request: Request, reply: Reply) -> dict[str, Any]:
    return {
        "role": request.role, "model": model, "system": request.system, "prompt": request.prompt,
        "demonstration": request.demonstration,
        "temperature": request.temperature, "seed": request.seed, "max_tokens": request.max_tokens,
        "reply": reply.text, "reasoning": reply.reasoning, "cut": reply.cut,
        "usage": {"prompt_tokens": reply.prompt_tokens, "completion_tokens": reply.completion_tokens,
                  "seconds": round(reply.seconds, 3), "estimated": reply.estimated},
        "tokens": reply.tokens,
    }


def _reply(record: dict[str, Any]) -> Reply:
    """The reply in a record. Raises ValueError, which names the field at fault."""
    if record.get("role") not in list(SYSTEM):  # A list, as the value may be one that cannot be hashed.
        raise ValueError(f'"role" must be one of {", ".join(SYSTEM)}')
    if not isinstance(record.get("reply"), str):
        raise ValueError('"reply" must be text')
    try:
        usage = record.get("usage") or {}
        prompt, completion, seconds = (_amount(usage.get(key) or 0)
                                       for key in ("prompt_tokens", "completion_tokens", "seconds"))
        tokens = [(str(text), -_amount(-float(logprob))) for text, logprob in record.get("tokens") or ()]
    except (AttributeError, OverflowError, TypeError, ValueError):
        raise ValueError('"usage" must hold counts, and "tokens" pairs of text and log-probability') from None
    return Reply(record["reply"], int(prompt), int(completion), record.get("cut") is True, tokens, seconds,
                 str(record.get("reasoning") or ""), usage.get("estimated") is True)


def _amount(value: Any) -> float:
    if not 0 <= float(value) < float("inf"):
        raise ValueError(value)
    return float(value)
