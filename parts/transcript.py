"""Records a model's replies as they happen, and plays them back in its place.

A transcript holds one JSON object a line. A replay needs only `role` and `reply`, and hands each
role its replies in order whatever the prompt says, so rewording a prompt does not break it. Calls
made together end in any order, so each is recorded with the `number` that it was given beforehand.
"""

from __future__ import annotations

import json
import threading
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from parts import files, limits
from parts.errors import InputError
from parts.models import chat
from parts.models.chat import Model, Reply, Request
from parts.models.roles import ROLES

USER = "user"  # The role of an answer that a person gave.
FLAGS = ("cut", "looped", "still_thinking")
_WRITING = threading.Lock()  # Recorders may share a file.


class Exhausted(InputError):
    """The run asked a role for more replies than the transcript holds."""


class Recorder:
    """A model that appends each call of `model` to the file at `path`.

    A run that may ask the user `questions` makes more calls, so a replay has to know that number too.
    """

    def __init__(self, model: Model, path: files.PathLike, questions: int = 0) -> None:
        self.model, self.path = model, path
        self.questions = questions or (model.questions if isinstance(model, Replay) else 0)
        self.name, self.source, self.local = model.name, model.source, model.local

    @property
    def at_once(self) -> int:
        return chat.at_once(self.model)

    def ask(self, request: Request, on_text: Callable[[str], None] | None = None,
            enough: Callable[[str], bool] | None = None) -> Reply:
        reply = self.model.ask(request, on_text, enough)
        self._write(_record(self.name, request, reply) | ({"ask": self.questions} if self.questions else {}))
        return reply

    def consult(self, question: str, ask_user: Callable[[], str]) -> str:
        answer = consult(self.model, question, ask_user)
        self._write({"role": USER, "prompt": question, "reply": answer})
        return answer

    def _write(self, record: dict[str, Any]) -> None:
        line = json.dumps(record) + "\n"
        with _WRITING, files.writing(self.path), open(self.path, "ab") as file:
            file.write(line.encode())


class Call(NamedTuple):
    role: str
    number: int  # 0 if none was recorded.
    reply: Reply


class Replay:
    """A model that gives the replies in `records`. Without a `name`, it takes the recorded engineer's."""

    source = "replay"
    local = True

    def __init__(self, records: Iterable[dict[str, Any]], name: str = "") -> None:
        calls, allowed = [], 0
        self._answers: list[tuple[object, str]] = []
        for record in records:
            call = _call(record)
            allowed = max(allowed, record.get("ask") or 0)
            if call.role == USER:
                self._answers.append((record.get("prompt"), call.reply.text))
            else:
                calls.append(call)
            if not name and call.role == "engineer":
                name = str(record.get("model") or "")
        self.name = name or "transcript"
        self.calls, self.questions = len(calls), max(allowed, len(self._answers))
        self._left = _as_started(calls)
        self._in_step = True  # Every request so far had the role and number of a recorded call.
        self._lock = threading.Lock()

    def ask(self, request: Request, on_text: Callable[[str], None] | None = None,
            enough: Callable[[str], bool] | None = None) -> Reply:
        with self._lock:
            reply = self._left.pop(self._place(request)).reply
        if on_text:
            on_text(reply.text)
        return reply

    def consult(self, question: str, ask_user: Callable[[], str]) -> str:
        for place, (asked, _) in enumerate(self._answers):
            if asked in (question, None):
                return self._answers.pop(place)[1]
        return ask_user()

    def _place(self, request: Request) -> int:
        """Where the reply is: by its number while this run follows the recorded one, and after that by turn."""
        for place, call in enumerate(self._left if self._in_step else ()):
            if (call.role, call.number) == (request.role, request.number):
                return place
        self._in_step = False
        for place, call in enumerate(self._left):
            if call.role == request.role:
                return place
        raise Exhausted(f"the transcript has no reply left for the {request.role}; "
                        "replay it with the task, --strategy and --budget that recorded it")


def consult(model: Model, question: str, ask_user: Callable[[], str]) -> str:
    """The user's answer. A recorder writes it down, and a replay that holds one does not ask again."""
    return model.consult(question, ask_user) if isinstance(model, (Recorder, Replay)) else ask_user()


def _as_started(calls: list[Call]) -> list[Call]:
    """The calls in the order of their numbers. A number that comes again begins another run in the same file."""
    if not all(call.number for call in calls):
        return calls
    runs: list[dict[int, Call]] = [{}]
    for call in calls:
        if call.number in runs[-1]:
            runs.append({})
        runs[-1][call.number] = call
    return [run[number] for run in runs for number in sorted(run)]


def read(path: files.PathLike) -> Replay:
    """The transcript in a file. Every line is checked before any is played."""
    records = []
    for number, record in files.read_jsonl(path, limits.TRANSCRIPT):
        try:
            _call(record)
        except ValueError as error:
            raise InputError(f"{path}:{number}: {error}; --replay takes a run's transcript.jsonl") from None
        records.append(record)
    if not records:
        raise InputError(f"{path}: holds no replies; --replay takes a run's transcript.jsonl")
    return Replay(records)


def _record(model: str, request: Request, reply: Reply) -> dict[str, Any]:
    return {
        "role": request.role, "number": request.number, "model": model, "system": request.system,
        "prompt": request.prompt, "demonstration": request.demonstration, "think": request.think,
        "temperature": request.temperature, "seed": request.seed, "max_tokens": request.max_tokens,
        "reply": reply.text, "reasoning": reply.reasoning, **{flag: getattr(reply, flag) for flag in FLAGS},
        "usage": {"prompt_tokens": reply.prompt_tokens, "completion_tokens": reply.completion_tokens,
                  "seconds": round(reply.seconds, 3), "estimated": reply.estimated},
        "tokens": reply.tokens,
    }


def _call(record: dict[str, Any]) -> Call:
    """The call in a record. Raises ValueError, which names the field at fault."""
    if not (isinstance(record.get("role"), str) and record["role"].isidentifier()):
        raise ValueError(f'"role" must name who spoke, such as {", ".join(ROLES)} or {USER}')
    number = record.get("number") or 0
    if not isinstance(number, int) or number < 0:
        raise ValueError('"number" must be a whole number from 1')
    if not isinstance(record.get("ask") or 0, int):
        raise ValueError('"ask" must be a whole number')
    return Call(record["role"], number, _reply(record))


def _reply(record: dict[str, Any]) -> Reply:
    if not isinstance(record.get("reply"), str):
        raise ValueError('"reply" must be text')
    try:
        usage = record.get("usage") or {}
        prompt, completion, seconds = (_amount(usage.get(key) or 0)
                                       for key in ("prompt_tokens", "completion_tokens", "seconds"))
        tokens = [(str(text), -_amount(-float(logprob))) for text, logprob in record.get("tokens") or ()]
    except (AttributeError, OverflowError, TypeError, ValueError):
        raise ValueError('"usage" must hold counts, and "tokens" pairs of text and log-probability') from None
    cut, looped, still_thinking = (record.get(flag) is True for flag in FLAGS)
    return Reply(record["reply"], int(prompt), int(completion), cut, tokens, seconds,
                 str(record.get("reasoning") or ""), usage.get("estimated") is True, looped, still_thinking)


def _amount(value: Any) -> float:
    if not 0 <= float(value) < float("inf"):
        raise ValueError(value)
    return float(value)
