"""Turns whatever went wrong with a request into one line, and says whether trying again can help."""

from __future__ import annotations

import contextlib
import errno
import json
import re
import ssl
import time
from collections.abc import Callable
from email.message import Message
from email.utils import parsedate_to_datetime
from typing import Any

from parts.errors import EndpointError
from parts.models.address import Address

LONGEST_WAIT = 120
PASSING = (0, 408, 409, 429, 500, *range(502, 600))
HIDDEN = "[key]"
NO_CREDIT = re.compile(r"credit_balance_exhausted|billing_hard_limit_reached|billing_not_active|access_terminated|"
                       r"usage_limit_reached|free-models-per-day|limit: 0(?![\d.])")
TOO_LONG = re.compile(r"(?i)exceed_context_size|context[ _](?:length|size|window)|prompt is too long|"
                      r"request too large|input length exceeds|(?:prompt|input) (?:is )?longer than")
NO_MODEL = re.compile(r"(?i)model.{0,200}(not.found|not exist)|(invalid|unknown|not a valid) model")
MODERATED = re.compile(r"(?i)moderation|content.(filter|policy|management)")
REPEATING = "token repeat limit"
SPENT = re.compile(r"(?i)(max\w*tokens|output limit).{0,40} (was|been) reached")
NO_NETWORK = (errno.ENETUNREACH, errno.ENETDOWN, errno.EHOSTUNREACH, errno.EADDRNOTAVAIL, errno.EAFNOSUPPORT)


class Fault(EndpointError):
    """An EndpointError with what the client needs in order to recover.

    `kind` is "passing" (try again, after `wait` seconds if the server said so), "refused" (the request
    itself, perhaps one field of it), "too long", "repeating", "spent" (the cap ended the reply before
    any of it was sent), "absent" (no such server) or "final".
    """

    def __init__(self, message: str, kind: str, lasting: bool = False, wait: float = 0, said: str = "",
                 param: str = "") -> None:
        super().__init__(message, lasting)
        self.kind, self.wait, self.said, self.param = kind, wait, said, param
        self.unexplained = False  # The server gave no known cause, so a plainer request might be taken.


def quoted(text: str, key: str) -> str:
    """A server's words as part of one line: short, and without the key or a recognisable part of it.

    >>> quoted("Bad key:\\n sk-12345678***cdef.", key="sk-1234567890abcdef")
    'Bad key: [key]'
    """
    words = text[:100_000].split()
    if key:
        words = [HIDDEN if key[:8] in word or key[-8:] in word else word for word in words]
    line = " ".join(words)
    return line[:200] + "..." if len(line) > 200 else line.rstrip(".")


def not_protocol(address: Address, sample: str) -> Fault:
    api = "Ollama's API" if address.native else "the OpenAI API"
    return Fault(f"{address.url} does not speak {api} (it sent: {quoted(sample, address.key) or 'nothing'}); "
                 f"{_check_address(address)}", "absent", lasting=True)


def _check_address(address: Address) -> str:
    if address.native:
        return "check OLLAMA_HOST, or use --base-url for an OpenAI-compatible server"
    return f"check {address.setting}" + ("" if address.url.endswith("/v1") else ", which usually ends in /v1")


def broke_off(address: Address, cause: str) -> Fault:
    return Fault(f"the reply from {address.url} broke off ({quoted(cause, address.key)}); "
                 "see the server's log, and try again", "passing")


def too_large(address: Address) -> Fault:
    return Fault(f"the reply from {address.url} is larger than any real answer; check the server, "
                 "which seems to ignore the token cap", "final")


def too_long(address: Address, said: str) -> Fault:
    return Fault(f"the prompt does not fit the model's context at {address.url} ({said}); shorten the task, "
                 "or use a model or server setting with a larger context", "too long")


def truncated(address: Address, counted: int, least: int) -> Fault:
    fault = too_long(address, f"it read only {counted:,} tokens of {least:,} or more")
    fault.kind = "too long" if address.native else "final"  # Only there can the context be made larger.
    return fault


def withheld(address: Address, reason: str) -> Fault:
    return Fault(f"the content filter at {address.url} withheld the reply ({quoted(reason, address.key)}); "
                 "reword the task", "final")


def unreachable(address: Address, reason: object, proxied: bool) -> Fault:
    """The fault for a request that could not be sent."""
    cause = quoted(str(getattr(reason, "strerror", None) or reason), address.key)
    if isinstance(reason, ssl.SSLCertVerificationError):
        return Fault(f"the certificate of {address.url} is not trusted ({reason.verify_message.rstrip('.')}); "
                     "for a private CA, set SSL_CERT_FILE to its PEM file", "final", lasting=True)
    if isinstance(reason, ssl.SSLError) and not isinstance(reason, ssl.SSLEOFError):
        return Fault(f"{address.url} does not speak HTTPS ({reason.reason}); try http://", "final", lasting=True)
    if proxied:
        fix = "check the proxy variables (HTTPS_PROXY, HTTP_PROXY, NO_PROXY)"
    else:
        fix = f"start {'it with `ollama serve`' if address.native else 'the server'}, or check {address.setting}"
    message = f"no {'Ollama' if address.native else 'server'} answers at {address.url} ({cause}); {fix}"
    nobody_there = address.loopback and (isinstance(reason, (ConnectionRefusedError, PermissionError))
                                         or getattr(reason, "errno", None) in NO_NETWORK)
    return Fault(message, "absent" if nobody_there else "passing", lasting=True)


def from_body(address: Address, model: str, event: Any) -> Fault:
    """The fault for an error that came inside a response with status 200."""
    error = _error(event)
    code = error.get("code")
    if re.search(r"(?i)unexpected endpoint", str(error.get("message"))):
        return not_protocol(address, str(error["message"]))
    status = code if isinstance(code, int) and 400 <= code < 600 else 0
    return from_response(address, model, status, Message(), json.dumps(event))


def from_response(address: Address, model: str, status: int, headers: Message, body: str) -> Fault:
    """The fault for a response that is not a success. `status` is 0 where the server gave none."""
    try:
        error = _error(json.loads(body))
    except (RecursionError, ValueError):
        error = {"message": re.sub(r"<[^<>]*>", " ", body)}
    words = str(error.get("message") or "")
    said = ": ".join(filter(None, [f"HTTP {status}" if status else "", quoted(words, address.key)])) or "no reason"
    if REPEATING in words:
        return Fault(f"the model kept repeating itself ({said}); try another model", "repeating")
    if SPENT.search(words):
        return Fault(f"the model ran out of tokens ({said}); raise --max-tokens", "spent")
    wait = _wait(headers, body)
    if TOO_LONG.search(body) or status == 413:
        fault = too_long(address, said)
    elif _out_of_credit(status, body, wait):
        fault = Fault(f"the account at {address.url} is out of credit or quota ({said}); "
                      "add credit, or use another --model", "final", lasting=True)
    elif status in PASSING or headers.get("x-should-retry") == "true":
        fault = _passing(address, status, headers, wait, said)
        fault.unexplained = status == 500 and fault.kind == "passing"
    elif status < 400:
        place = quoted(headers.get("Location", "nowhere").partition("?")[0], address.key)
        fault = Fault(f"{address.url} redirects to {place}, and redirects are not followed; "
                      f"if you trust it, set {address.setting}", "final", lasting=True)
    else:
        fault = _refusal(address, model, status, body, said)
    fault.said, fault.param = words, str(error.get("param") or "")
    return fault


def _error(body: Any) -> dict[str, Any]:
    """The error object in a body, which may be an object, a string or an array of either."""
    if isinstance(body, list) and body:
        body = body[0]
    if isinstance(body, dict):
        body = body.get("error") or body.get("detail") or body
    if isinstance(body, dict) and isinstance(body.get("error"), dict):
        body = body["error"]
    if not isinstance(body, dict):
        return {"message": str(body)}
    if not (isinstance(body.get("metadata"), dict) and (raw := body["metadata"].get("raw"))):
        return body
    with contextlib.suppress(RecursionError, TypeError, ValueError):  # A gateway passes on its provider's own words.
        raw = json.loads(raw)
    return {**body, "metadata": None, **_error(raw), "code": body.get("code")}


def _out_of_credit(status: int, body: str, wait: float) -> bool:
    """Azure also says insufficient_quota for a limit by the minute, but then it names a wait."""
    return status == 402 or bool(NO_CREDIT.search(body)) or ("insufficient_quota" in body and not wait)


def _refusal(address: Address, model: str, status: int, body: str, said: str) -> Fault:
    """What the user has to mend, unless the client can leave out a field that the server names."""
    url = address.url
    if MODERATED.search(body):
        return Fault(f"{url} turned the prompt down ({said}); reword the task", "final")
    if "signin_url" in body and address.host != "ollama.com":
        message = f"{model} is a cloud model ({said}); run `ollama signin`, or use a local model"
    elif status == 403 and not body.strip():
        message = f"{url} refused the request ({said}); behind a tunnel or proxy, Ollama needs the Host `localhost`"
    elif status in (401, 403) or re.search(r"(?i)api[ _]key", body):
        message = f"{url} {'refused the key' if address.key else 'wants a key'} ({said}); {address.key_advice}"
    elif NO_MODEL.search(body):
        fix = f"run `ollama pull {model}`" if address.native else "check --model"
        message = f"{url} has no model {model} ({said}); {fix}, or see its models with `python main.py doctor`"
    elif status in (404, 405):
        return not_protocol(address, said)
    else:
        fault = Fault(f"{url} refused the request ({said}); check --model, --max-tokens and --temperature",
                      "refused", lasting=True)
        fault.unexplained = status in (400, 422)
        return fault
    return Fault(message, "final" if status in (401, 404) else "refused", lasting=True)


def _passing(address: Address, status: int, headers: Message, wait: float, said: str) -> Fault:
    if wait > LONGEST_WAIT:
        return Fault(f"{address.url} asks for a wait of {wait:,.0f} s ({said}); try again then", "final", lasting=True)
    kind = "final" if headers.get("x-should-retry") == "false" else "passing"
    if status == 429:
        return Fault(f"{address.url} is limiting requests ({said}); wait, or lower --jobs", kind, wait=wait)
    return Fault(f"{address.url} failed ({said}); try again later, or see the server's log", kind, wait=wait)


def _wait(headers: Message, body: str) -> float:
    """The seconds that the server asks us to wait, or 0."""
    after, in_body = headers.get("retry-after", ""), re.search(r'"retryDelay": *"([\d.]+)s"', body)
    readings: list[Callable[[], float]] = [
        lambda: float(headers.get("retry-after-ms", "")) / 1000,
        lambda: float(after),
        lambda: parsedate_to_datetime(after).timestamp() - time.time(),
        lambda: float(in_body[1] if in_body else ""),
    ]
    for read in readings:
        try:
            if 0 < (seconds := read()) < float("inf"):
                return seconds
        except (OverflowError, TypeError, ValueError):
            continue
    return 0
