"""The two chat protocols, Ollama's own and OpenAI's: what to send, and how to read each event."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from parts.models.chat import Request

LOWEST_LOGPROB = -30.0  # Servers write "impossible" as -9999 or -3.4e38, which would swamp any average.


Ending = Literal["whole", "cut", "recited", "withheld", "broken"]
ENDINGS: dict[Ending, str] = {
    "recited": "recitation",
    "withheld": "filter|safety|blocklist|prohibited|spii|sensitive|refusal|guardrail",
    "broken": "error|malformed|unexpected",
    "cut": "length|max.*tokens|token.limit|context.window",
    "whole": r"stop|eos|\bend|\bcomplete|\bfinish|\bdone|\bnormal|tool|function",
}


class Event(NamedTuple):
    """One step of a reply, in either protocol."""

    text: str = ""
    reasoning: str = ""
    tokens: Sequence[tuple[str, float]] = ()
    finish: str = ""  # Why the reply ended, once it has.
    usage: tuple[int, int] | None = None  # Prompt and completion tokens so far.
    thought: bool = False  # Reasoning was billed, though perhaps not shown.


Messages = list[dict[str, str]]


def messages(request: Request, system_role: bool) -> Messages:
    """Without a `system_role`, its text leads the first thing that the user says."""
    turns = request.turns
    if not system_role:
        turns[:2] = [("user", f"{request.system}\n\n{turns[1][1]}")]
    return [{"role": speaker, "content": text} for speaker, text in turns]


def ollama_body(model: str, said: Messages, request: Request, context: int) -> dict[str, Any]:
    """Without `truncate` and `shift`, Ollama silently drops the part of a prompt that does not fit.

    A `repeat_penalty`, which older versions have by default, would punish code for using its own names again.
    """
    return {
        "model": model, "messages": said, "stream": True,
        "logprobs": True, "truncate": False, "shift": False,
        "options": {"temperature": request.temperature, "seed": request.seed % 2**31,
                    "num_predict": request.max_tokens, "num_ctx": context, "repeat_penalty": 1.0},
    }


def openai_body(model: str, said: Messages, request: Request, cap_field: str) -> dict[str, Any]:
    """`top_logprobs` is 1 because llama-server reads 0 as none at all, and nothing as 20."""
    return {
        "model": model, "messages": said, "stream": True, "stream_options": {"include_usage": True},
        "temperature": request.temperature, "seed": request.seed % 2**31, cap_field: request.max_tokens,
        "logprobs": True, "top_logprobs": 1,
    }


def ending(finish: str) -> Ending:
    """What a finish reason means. One that does not say that the model was done is not taken to.

    >>> [ending(finish) for finish in ("end_turn", "MAX_TOKENS", "insufficient_system_resource")]
    ['whole', 'cut', 'broken']
    """
    return next((kind for kind, words in ENDINGS.items() if re.search(words, finish.lower())), "broken")


def ollama_event(value: Any) -> Event:
    """Like `openai_event`, this raises AttributeError, LookupError, TypeError or ValueError for another shape."""
    if "message" not in value and "done" not in value:
        raise ValueError(value)
    message, done = value.get("message") or {}, value.get("done") is True
    return Event(_text(message.get("content")), _text(message.get("thinking")), _tokens(value.get("logprobs")),
                 _text(value.get("done_reason") or "stop") if done else "",
                 _usage(*_counts(value, "prompt_eval_count", "eval_count")) if done else None)


def openai_event(value: Any) -> Event:
    if not value.keys() & {"choices", "usage", "id", "type"}:
        raise ValueError(value)
    choice = (value.get("choices") or [{}])[0]
    delta = choice.get("delta") or choice.get("message") or {}
    usage = value.get("usage") or {}
    prompt, shown, total = _counts(usage, "prompt_tokens", "completion_tokens", "total_tokens")
    unshown = max(total - prompt - shown, 0) if prompt else 0  # Gemini counts its reasoning only in the total.
    cached, read, written = _counts(value.get("timings") or {}, "cache_n", "prompt_n", "predicted_n")
    return Event(
        _text(delta.get("content")) or _text(delta.get("refusal")),
        _text(delta.get("reasoning") or delta.get("reasoning_content")) or _thinking_parts(delta.get("content")),
        _tokens((choice.get("logprobs") or {}).get("content")),
        _text(choice.get("finish_reason")),
        _usage(prompt, shown + unshown) or _usage(cached + read, written),
        bool(unshown or (usage.get("completion_tokens_details") or {}).get("reasoning_tokens")),
    )


def _text(value: Any) -> str:
    if isinstance(value, list):  # Some gateways send typed parts.
        return "".join(part.get("text") or "" for part in value)
    if value is None or isinstance(value, str):
        return value or ""
    raise TypeError(value)


def _thinking_parts(content: Any) -> str:
    return "".join(_text(part.get("thinking")) for part in content) if isinstance(content, list) else ""


def _counts(fields: dict[str, Any], *names: str) -> list[int]:
    return [count if isinstance(count := fields.get(name), int) and 0 < count < 2**31 else 0 for name in names]


def _usage(prompt: int, completion: int) -> tuple[int, int] | None:
    return (prompt, completion) if prompt or completion else None


def _tokens(entries: Any) -> list[tuple[str, float]]:
    """Null and NaN are left out."""
    pairs = ((entry.get("token"), entry.get("logprob")) for entry in entries or ())
    return [(_text(token), round(min(max(logprob, LOWEST_LOGPROB), 0.0), 6)) for token, logprob in pairs
            if isinstance(logprob, (int, float)) and logprob == logprob]
