"""The conversation between the checker and the candidate: requests and their replies, one JSON line each.

Either side may ask, since the candidate calls the functions that a check hands it. While a thread
waits for its reply it serves the requests that arrive for it, just as nested calls would run. Each
further thread has a conversation of its own, served by a thread on the other side.
"""

from __future__ import annotations

import _thread
import gc
import json
import types
from _queue import SimpleQueue
from collections.abc import Callable
from contextlib import suppress
from os import read, write
from sys import getrecursionlimit, setrecursionlimit, settrace
from typing import Any

from parts.box import mirrors, values
from parts.box.show import Raised, describe
from parts.box.streams import Streams
from parts.box.wire import Codec

OWN_FRAMES = 6  # from one call across the link to the next
PUBLIC = mirrors.DESCRIPTIONS | {"_fields", "_asdict", "_replace"}

# The C halves of json, which go on working whatever a candidate patches.
_chunks = json.encoder.c_make_encoder(  # type: ignore[attr-defined]
    None, None, json.encoder.encode_basestring, None, ":", ",", False, False, True)
_scan = json.JSONDecoder(parse_constant=float).scan_once  # type: ignore[attr-defined]


class Gone(BaseException):
    """The other process has ended, or no longer makes sense. `Link.broken` remembers it, even if this is caught."""


class Link:
    """One end. The checker's is `wary`: it shows only what it has lent, and lets no mirror answer for a value."""

    def __init__(self, incoming: int, outgoing: int, wary: bool) -> None:
        self.incoming, self.outgoing, self.wary = incoming, outgoing, wary
        self.codec = Codec(self)
        self.streams = Streams(self.ask)
        self.tracer: Any = None  # for the threads that this starts
        self.named: set[type] = set()  # the candidate's classes that the checks know by name
        self.broken: Raised | None = None
        self.raised: tuple[BaseException, Raised] | None = None  # the other side's latest exception
        self.called: tuple[Any, tuple[Any, ...], dict[str, Any]] | None = None  # the latest call sent
        self.before_sending: Callable[[], None] = lambda: None
        self.threaded = False
        self.received = 0  # bytes
        self._operations: dict[str, Any] = {**OPERATIONS, "launch": self.launch, "advance": self.streams.advance}
        self._unread = b""
        self._coding, self._writing, self._reading = (_thread.allocate_lock() for _ in range(3))
        self._coder = self._depth = 0
        self._conversations = {_thread.get_ident(): 0}
        self._inboxes: dict[int, SimpleQueue[list[Any]]] = {0: SimpleQueue()}
        self._loop: Any = None

    def call(self, target: Any, args: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        self.called = target, args, keywords
        try:
            return self.ask("call", target, len(args), *args, *keywords, *keywords.values())
        except StopIteration as error:  # It would quietly end a check's `all(map(f, cases))`.
            if self.wary and type(target).__name__ == "function":
                raise RuntimeError("the function raised StopIteration") from error
            raise

    def ask(self, *request: Any) -> Any:
        """Have the other side do one of OPERATIONS, and return its result or raise its exception."""
        if self.busy():
            raise RuntimeError("no request can be sent while a message is being read or written")
        key = self._conversation()
        outermost = self.wary and key == 0 and self._depth == 0
        self._send(key, request, everything=outermost)
        verb, *reply = self.serve(key)
        if outermost and not self.threaded:
            self.codec.trim()
        if verb == "returned" and len(reply) == 1:
            return reply[0]
        if verb == "same" and reply and type(reply[0]) is int and 0 <= reply[0] < len(request):
            return request[reply[0]]
        if verb == "raised" and len(reply) == 2 and issubclass(type(reply[0]), BaseException):
            self.raised = reply[0], Raised.checked(reply[1])
            raise reply[0]
        raise self._broken_by(Raised.checked(reply[0]) if verb == "stopped" and reply else Raised("", "garbled"))

    def serve(self, key: int = 0) -> list[Any]:
        """Do what the other side asks in the conversation `key`, until it sends something else."""
        while True:
            message = self._receive(key)
            if message[0] not in self._operations:
                return message
            nested = OWN_FRAMES * (self._depth > 0)  # Recursion through a callback gets its full depth too.
            self._depth += 1
            try:
                setrecursionlimit(getrecursionlimit() + nested)
                reply = _returning(self._perform(*message), message)
            except BaseException as error:
                reply = "raised", error, (None if self.wary else tuple(describe(error)))
            self._depth -= 1
            self._send(key, reply, everything=not self.wary and self._depth == 0)
            setrecursionlimit(getrecursionlimit() - nested)

    def stop(self, why: Raised) -> None:
        """Say why this process is about to end. Safe in a signal handler."""
        if self._writing.acquire(False):
            self._write([0, False, ["stopped", ["tuple", *why]], [], []])

    def busy(self) -> bool:
        return self._coder == _thread.get_ident()

    def launch(self, awaitable: Any) -> Any:
        """Start `awaitable` on this side's background loop, and return its future."""
        import asyncio

        async def wait() -> Any:
            return await awaitable

        if self._loop is None:
            self._loop = asyncio.new_event_loop()
            _thread.start_new_thread(self._background, (self._loop.run_forever,))
        return asyncio.run_coroutine_threadsafe(wait(), self._loop)

    def _perform(self, operation: str, target: Any, *args: Any) -> Any:
        function = self._operations[operation]
        if not self.wary:
            return function(target, *args)
        if id(target) in self.codec.lent:
            if operation == "getattr" and args == ("__dict__",) and not isinstance(target, type):
                return {name: value for name, value in vars(target).items() if not name.startswith("_")}
            if _is_public(operation, target, *args):
                result = function(target, *args)
                if not isinstance(result, types.ModuleType):
                    return result
        raise AttributeError("that belongs to the checks")

    def _conversation(self) -> int:
        thread = _thread.get_ident()
        if thread not in self._conversations:
            key = self._conversations[thread] = thread * 2 + self.wary
            self._inboxes[key] = SimpleQueue()
            self._listen()
        return self._conversations[thread]

    def _send(self, key: int, parts: tuple[Any, ...], everything: bool) -> None:
        if self.broken:
            raise Gone
        self.before_sending()
        threads = self.threaded or _thread._count() > 0 or self._loop is not None
        with self._writing:
            try:
                self._write([key, threads, *self._coded(self.codec.encode, parts, everything, not threads)])
            except OSError:
                raise self._broken_by(Raised("", "ended")) from None
            except Exception as error:
                raise self._broken_by(describe(error)) from None

    def _write(self, message: list[Any]) -> None:
        data = memoryview(("".join(_chunks(message, 0)) + "\n").encode("utf-8", "surrogatepass"))
        while data:
            data = data[write(self.outgoing, data):]

    def _coded(self, step: Callable[..., list[Any]], *args: Any) -> list[Any]:
        with self._coding:
            self._coder, collecting = _thread.get_ident(), gc.isenabled()
            gc.disable()  # It would scan a large message over and over, and could run the code's finalizers in here.
            try:
                return step(*args)
            finally:
                self._coder = 0
                if collecting:
                    gc.enable()

    def _receive(self, key: int) -> list[Any]:
        inbox = self._inboxes[key]
        while not self.broken and not self.threaded and inbox.empty() and self._reading.acquire(False):
            try:
                self._deliver()
            finally:
                self._reading.release()
        message = [] if self.broken and inbox.empty() else inbox.get()
        if not message:
            raise Gone
        return message

    def _deliver(self) -> None:
        """Read one message and put it into its conversation's inbox."""
        try:
            key, threads, *message = self._coded(self._parse, self._read_line())
            if type(message[0]) is not str or type(key) is not int:
                raise TypeError("not a message")
        except (EOFError, OSError):
            raise self._broken_by(Raised("", "ended")) from None
        except MemoryError as error:
            raise self._broken_by(describe(error)) from None
        except Exception:
            raise self._broken_by(Raised("", "garbled")) from None
        if key not in self._inboxes:
            self._inboxes[key] = SimpleQueue()
            _thread.start_new_thread(self._background, (self._adopt, key))
        self._inboxes[key].put(message)
        if threads:
            self._listen()

    def _parse(self, line: bytes) -> list[Any]:
        key, threads, *body = _scan(line.decode("utf-8", "surrogatepass"), 0)[0]
        return [key, threads, *self.codec.decode(*body)]

    def _read_line(self) -> bytes:
        pieces = [self._unread]
        while b"\n" not in pieces[-1]:
            pieces.append(read(self.incoming, 1 << 16))
            if not pieces[-1]:
                raise EOFError
        line, _, self._unread = b"".join(pieces).partition(b"\n")
        self.received += len(line)
        return line

    def _listen(self) -> None:
        """Once there are threads, a message may come at any time, so one more thread does all the reading."""
        if not self.threaded:
            self.threaded = True
            _thread.start_new_thread(self._background, (self._read_forever,))

    def _read_forever(self) -> None:
        self._reading.acquire()
        while True:
            self._deliver()

    def _adopt(self, key: int) -> None:
        self._conversations[_thread.get_ident()] = key
        self.serve(key)

    def _background(self, work: Callable[..., None], *args: Any) -> None:
        settrace(self.tracer)
        with suppress(Gone):
            work(*args)

    def _broken_by(self, why: Raised) -> Gone:
        self.broken = self.broken or why
        for inbox in list(self._inboxes.values()):
            inbox.put([])
        return Gone()


def _returning(result: Any, request: list[Any]) -> tuple[Any, ...]:
    """An argument that comes straight back is named, not copied, so that `f(x) is x` holds for a tuple too."""
    if type(result) in (str, bytes, tuple, frozenset, float):
        for index, argument in enumerate(request):
            if argument is result:
                return "same", index
    return "returned", result


def _is_public(operation: str, target: Any, name: Any = None, *rest: Any) -> bool:
    """Whether the candidate may do this to an object of the checks'. A function's `__globals__` hold the answers."""
    if not operation.endswith("attr"):
        return True
    if type(name) is not str or name.startswith("_"):
        return operation == "getattr" and type(name) is str and name in PUBLIC
    return operation == "getattr" or not (isinstance(target, type) or values.is_method(target, name))


def _call(target: Any, positional: int, *rest: Any) -> Any:
    named = rest[positional:]
    return target(*rest[:positional], **dict(zip(named, named[len(named) // 2:])))


def _special(target: Any, name: str, *args: Any) -> Any:
    method = getattr(type(target), name, None) if type(name) is str and name in mirrors.SPECIAL else None
    if method is None:
        raise TypeError(f"{type(target).__name__!r} object does not support {name}")
    return method(target, *args)


def _copy(target: Any, how: str) -> Any:
    import copy

    return copy.deepcopy(target) if how == "deepcopy" else copy.copy(target)


OPERATIONS: dict[str, Any] = {
    "call": _call, "special": _special, "getattr": getattr, "setattr": setattr, "delattr": delattr, "hash": hash,
    "getitem": lambda target, key: target[key], "plain": values.plain, "copy": _copy,
}
