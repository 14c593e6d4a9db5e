"""Carries one request over urllib, and hands back the JSON values in the response as they arrive.

urllib's defaults are wrong for this: it follows redirects with the key, sends loopback traffic
through proxies, and times each read but not the whole. So the opener here is built by hand.
"""

from __future__ import annotations

import contextlib
import functools
import http.client
import itertools
import json
import os
import random
import re
import socket
import ssl
import threading
import time
import urllib.error
import urllib.request
from collections.abc import Callable, Generator, Iterator
from typing import Any, TypeVar

from parts import limits
from parts.errors import InputError
from parts.models import faults
from parts.models.address import Address
from parts.models.faults import Fault

T = TypeVar("T")

DEADLINE = 1800.0  # For one reply, retries included: a slow CPU may have others queued before it.
CONNECT_SECONDS = 10.0
RETRIES = 3
RETRIES_WHILE_LOADING = 12
FIRST_WAIT, LONGEST_BACKOFF = 0.5, 8.0
ERROR_BYTES = 64 * 1024
CA_VARIABLES = ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE")


class Deadline:
    """The moment by which a call, with all its retries, must be over."""

    def __init__(self, seconds: float | None = None) -> None:
        self.seconds = seconds or _configured_deadline()
        self._end = time.monotonic() + self.seconds

    @property
    def left(self) -> float:
        return self._end - time.monotonic()

    def fault(self, address: Address) -> Fault:
        return Fault(f"{address.url} gave no complete answer in {self.seconds:g} s; check the server, "
                     "or allow more seconds with THREEHATS_DEADLINE", "final")


def _configured_deadline() -> float:
    with contextlib.suppress(ValueError):
        if 0 < (seconds := float(os.environ.get("THREEHATS_DEADLINE") or DEADLINE)) <= 1_000_000:
            return seconds
    raise InputError("THREEHATS_DEADLINE must be a number of seconds, such as 3600")


def retrying(attempt: Callable[[], T], deadline: Deadline, notify: Callable[[str], None]) -> T:
    """Call `attempt` until it is past any passing faults, waiting longer each time."""
    tries = 0
    while True:
        try:
            return attempt()
        except Fault as fault:
            wait = fault.wait or min(FIRST_WAIT * 2**tries, LONGEST_BACKOFF) * random.uniform(0.75, 1)
            allowed = RETRIES_WHILE_LOADING if "loading model" in fault.said.lower() else RETRIES
            if fault.kind != "passing" or tries >= allowed or wait >= deadline.left:
                raise
            if wait > 2:  # Shorter waits pass unnoticed, and a failure then stays one line.
                notify(f"{str(fault).rpartition('; ')[0]}; trying again in {wait:.0f} s")
        time.sleep(wait)
        tries += 1


def exchange(address: Address, path: str, body: dict[str, Any] | None, deadline: Deadline,
             role: str = "none") -> Generator[Any, None, None]:
    """POST `body`, or GET without one, and yield each JSON value that comes back. Raises only Fault."""
    model = (body or {}).get("model", "")
    handler = _Handler(deadline)
    proxies = {} if address.loopback else urllib.request.getproxies()
    try:
        with _opener(handler, proxies).open(_request(address, path, body, role)) as response:
            if response.status // 100 != 2:
                text = response.read(ERROR_BYTES).decode(errors="replace")
                raise faults.from_response(address, model, response.status, response.headers, text)
            for value in _values(_lines(response, address), address):
                if isinstance(value, dict) and (value.get("error") or value.get("object") == "error"):
                    raise faults.from_body(address, model, value)
                yield value
    except (Fault, OSError, ValueError, http.client.HTTPException) as error:
        proxied = address.url.partition(":")[0] in proxies and not urllib.request.proxy_bypass(address.host)
        raise deadline.fault(address) if deadline.left <= 0 else _fault(address, error, proxied) from None
    finally:
        handler.close()
    if deadline.left <= 0:
        raise deadline.fault(address)


def fetch(address: Address, path: str, body: dict[str, Any] | None, read: Callable[[Any], T],
          deadline: Deadline) -> T:
    """What `read` finds in the server's one JSON answer."""
    values = list(exchange(address, path, body, deadline))
    try:
        return read(values[0])
    except (AttributeError, LookupError, OverflowError, TypeError, ValueError):
        raise faults.not_protocol(address, json.dumps(values[:1])[1:-1]) from None


def _fault(address: Address, error: Exception, proxied: bool) -> Fault:
    if isinstance(error, Fault):
        return error
    if isinstance(error, urllib.error.URLError):
        return faults.unreachable(address, error.reason, proxied)
    if proxied and isinstance(error, (ValueError, http.client.InvalidURL)):
        return faults.unreachable(address, "the proxy's address is not valid", proxied)
    if isinstance(error, http.client.BadStatusLine) and not isinstance(error, OSError):
        return faults.not_protocol(address, str(error))
    return faults.broke_off(address, str(error) if isinstance(error, OSError) else "the connection closed")


def _request(address: Address, path: str, body: dict[str, Any] | None, role: str) -> urllib.request.Request:
    url = address.url + path + (f"?{address.query}" if address.query else "")
    # With the role, a proxy's log can tell the agents apart whatever the prompts say.
    headers = {"User-Agent": "threehats", "Content-Type": "application/json", "X-Agent-Role": role}
    if address.key:
        headers.update({"api-key": address.key} if address.azure else {"Authorization": f"Bearer {address.key}"})
    return urllib.request.Request(url, None if body is None else json.dumps(body).encode(), headers)


def _opener(handler: _Handler, proxies: dict[str, str]) -> urllib.request.OpenerDirector:
    """With no handler for redirects or errors, every response comes back as it is."""
    opener = urllib.request.OpenerDirector()
    for each in (urllib.request.ProxyHandler(proxies), urllib.request.UnknownHandler(), handler):
        opener.add_handler(each)
    return opener


class _Handler(urllib.request.AbstractHTTPHandler):
    """Opens a connection that must be made quickly, may then be slow, and is cut at the deadline."""

    http_request = https_request = urllib.request.AbstractHTTPHandler.do_request_

    def __init__(self, deadline: Deadline) -> None:
        super().__init__()
        self._deadline = deadline
        self._alarm: threading.Timer | None = None

    def http_open(self, request: urllib.request.Request) -> http.client.HTTPResponse:
        return self.do_open(self._timed(http.client.HTTPConnection), request)

    def https_open(self, request: urllib.request.Request) -> http.client.HTTPResponse:
        context = _tls(tuple(os.environ.get(name, "") for name in CA_VARIABLES))
        return self.do_open(self._timed(http.client.HTTPSConnection), request, context=context)

    def close(self) -> None:
        if self._alarm:
            self._alarm.cancel()

    def _timed(self, base: Any) -> Any:
        def connect(connection: http.client.HTTPConnection) -> None:
            connection.timeout = max(min(CONNECT_SECONDS, self._deadline.left), 0.001)
            base.connect(connection)
            connection.sock.settimeout(max(self._deadline.left, 0.001))
            # Keep-alive pings would reset a timeout for ever.
            self._alarm = threading.Timer(self._deadline.left + 0.01, _hang_up, [connection.sock])
            self._alarm.daemon = True
            self._alarm.start()

        return type("Connection", (base,), {"connect": connect})


def _hang_up(connection: socket.socket) -> None:
    with contextlib.suppress(OSError):
        socket.socket.shutdown(connection, socket.SHUT_RDWR)


@functools.cache
def _tls(bundles: tuple[str, ...]) -> ssl.SSLContext:
    """The system's authorities and the user's own."""
    context = ssl.create_default_context()
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT  # New in 3.13, and it turns down many a company's own CA.
    for name, bundle in zip(CA_VARIABLES, bundles):
        try:
            if bundle:
                context.load_verify_locations(**{"capath" if os.path.isdir(bundle) else "cafile": bundle})
        except OSError:
            raise InputError(f"{name} names {bundle}, which is not a readable PEM file; correct or unset it") from None
    return context


def _lines(response: http.client.HTTPResponse, address: Address) -> Iterator[str]:
    """Split as bytes: str.splitlines would also split at characters that JSON allows inside a string."""
    size = 0
    while line := response.readline(limits.JSON_LINE):
        size += len(line)
        if size > limits.RESPONSE or len(line) == limits.JSON_LINE:
            raise faults.too_large(address)
        yield line.decode(errors="replace").removeprefix("\ufeff")


def _values(lines: Iterator[str], address: Address) -> Iterator[Any]:
    """The values in server-sent events, JSON lines or one JSON document. Servers mislabel these, so we look."""
    lines = itertools.dropwhile(str.isspace, lines)
    first = next(lines, "")
    if not first:
        raise faults.broke_off(address, "it was empty")
    if first.startswith(("data:", "event:", "error:", "id:", "retry:", ":")):
        texts = _events(itertools.chain([first], lines))
    elif first.rstrip().endswith("}"):
        texts = (line for line in itertools.chain([first], lines) if line.strip())
    elif first.lstrip().startswith(("{", "[")):
        texts = iter([first + "".join(lines)])
    else:
        raise faults.not_protocol(address, first)
    for text in texts:
        try:
            yield "[DONE]" if text.strip() == "[DONE]" else json.loads(text)
        except (RecursionError, ValueError):
            raise faults.broke_off(address, f"this is not JSON: {text}") from None


def _events(lines: Iterator[str]) -> Iterator[str]:
    """The data of each server-sent event."""
    data: list[str] = []
    failed = False
    for line in itertools.chain(lines, [""]):
        field, _, value = line.rstrip("\r\n").partition(":")
        failed = failed or field == "error" or (field, value.strip()) == ("event", "error")
        if field in ("data", "error"):
            data.append(value.removeprefix(" "))
        # Some servers leave out the blank line, so a line that holds a whole value ends the event too.
        if not line.strip() or (len(data) == 1 and re.fullmatch(r"{.*}|\[DONE]", data[0].strip())):
            text = "\n".join(data).strip()
            if failed:
                yield f'{{"error": {text if text.startswith("{") else json.dumps(text or "no reason")}}}'
            elif text:
                yield text
            data, failed = [], False
