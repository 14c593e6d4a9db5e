"""The two chat protocols, Ollama's own and OpenAI's: what to send, and how to read each event."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from parts.models.chat import Request

LOWEST_LOGPROB = -30.0  # Servers write "impossible" as -9999 or -3.4e38, which would swamp any average.


class Event(NamedTuple):
    """One step of a reply, in either protocol."""

    text: str = ""
    reasoning: str = ""
    tokens: Sequence[tuple[str, float]] = ()
    finish: str = ""  # Why the reply ended, once it has.
    usage: tuple[int, int] | None = None  # Prompt and completion tokens so far.
    thought: bool = False  # Reasoning was billed, though perhaps not shown.


def _messages(request: Request) -> list[dict[str, str]]:
    return [{"role": speaker, "content": text} for speaker, text in request.turns]


def ollama_body(model: str, request: Request, context: int) -> dict[str, Any]:
    """Without `truncate` and `shift`, Ollama silently drops the part of a prompt that does not fit.

    Its default `repeat_penalty` would punish code for using its own names again.
    """
    return {
        "model": model, "messages": _messages(request), "stream": True,
        "logprobs": True, "truncate": False, "shift": False,
        "options": {"temperature": request.temperature, "seed": request.seed % 2**31,
                    "num_predict": request.max_tokens, "num_ctx": context, "repeat_penalty": 1.0},
    }


def openai_body(model: str, request: Request, cap_field: str) -> dict[str, Any]:
    """`top_logprobs` is 1 because llama-server reads 0 as none at all, and nothing as 20."""
    return {
        "model": model, "messages": _messages(request), "stream": True, "stream_options": {"include_usage": True},
        "temperature": request.temperature, "seed": request.seed % 2**31, cap_field: request.max_tokens,
        "logprobs": True, "top_logprobs": 1,
    }


def ollama_event(value: Any) -> Event:
    """Like `openai_event`, this raises AttributeError, LookupError, TypeError or ValueError for another shape."""
    if "message" not in value and "done" not in value:
        raise ValueError(value)
    message, done = value.get("message") or {}, value.get("done") is True
    return Event(_text(message.get("content")), _text(message.get("thinking")), _tokens(value.get("logprobs")),
                 _text(value.get("done_reason") or "stop") if done else "",
                 _usage(value, "prompt_eval_count", "eval_count") if done else None)


def openai_event(value: Any) -> Event:
    if not value.keys() & {"choices", "usage", "id", "type"}:
        raise ValueError(value)
    choice = (value.get("choices") or [{}])[0]
    delta = choice.get("delta") or choice.get("message") or {}
    usage = value.get("usage") or {}
    return Event(
        _text(delta.get("content")) or _text(delta.get("refusal")),
        _text(delta.get("reasoning") or delta.get("reasoning_content")),
        _tokens((choice.get("logprobs") or {}).get("content")),
        _text(choice.get("finish_reason")),
        _usage(usage, "prompt_tokens", "completion_tokens"),
        bool((usage.get("completion_tokens_details") or {}).get("reasoning_tokens")),
    )


def _text(value: Any) -> str:
    if isinstance(value, list):  # Some gateways send typed parts.
        return "".join(part.get("text") or "" for part in value)
    if value is None or isinstance(value, str):
        return value or ""
    raise TypeError(value)


def _usage(fields: dict[str, Any], *names: str) -> tuple[int, int] | None:
    prompt, completion = (count if isinstance(count := fields.get(name), int) and 0 < count < 2**31 else 0
                          for name in names)
    return (prompt, completion) if prompt or completion else None


def _tokens(entries: Any) -> list[tuple[str, float]]:
    """Null and NaN are left out."""
    pairs = ((entry.get("token"), entry.get("logprob")) for entry in entries or ())
    return [(_text(token), round(min(max(logprob, LOWEST_LOGPROB), 0.0), 6)) for token, logprob in pairs
            if isinstance(logprob, (int, float)) and logprob == logprob]
