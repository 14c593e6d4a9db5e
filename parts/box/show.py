"""Short, stable text for values and exceptions: the facts that an outcome reports."""

from __future__ import annotations

import re
import signal
import sys
from collections import deque
from collections.abc import Iterable, Iterator
from errno import errorcode
from types import FrameType
from typing import Any, NamedTuple

FILENAME = "solution.py"
LONGEST = 500
CANDIDATE = {FILENAME: ""}  # by file name in a traceback, the path of each file that a failure may point into
OURS_TO_SAY = ("wanted-by-test", "no-runner")  # Kinds that blame the user's set-up, and end the whole command.
STANDARD_VALUES = ("datetime", "decimal", "fractions", "pathlib", "uuid")
RESERVE: list[bytes] = []  # given up when memory runs out, to leave room for saying so
BRACKETS = {list: ("[", "]"), tuple: ("(", ")"), set: ("{", "}"), frozenset: ("frozenset({", "})"),
            dict: ("{", "}"), deque: ("deque([", "])")}


class Raised(NamedTuple):
    """What went wrong. sandbox.py gives it its name from the `kinds`."""

    error: str
    kinds: str  # the names of the exception's classes and error codes, and those of its causes
    line: int = 0
    variables: str = ""
    path: str = ""

    @staticmethod
    def checked(claim: Any) -> Raised:
        """The other side's account of a failure, which is bounded here and can never amount to a pass."""
        if type(claim) is not tuple or tuple(map(type, claim)) != (str, str, int, str, str):
            return Raised("the code broke its connection to the checker", "ended")
        error, kinds, line, variables, path = claim
        kinds = " ".join(kind for kind in kinds[:LONGEST].split() if kind not in OURS_TO_SAY)
        return Raised(error[:2 * LONGEST], kinds, line if 0 <= line < 10**9 else 0, variables[:2 * LONGEST],
                      path[:LONGEST])


class Failed(Exception):
    """Fails a check for a reason that is already in words."""

    def __init__(self, raised: Raised) -> None:
        super().__init__(raised.error)
        self.raised = raised


def show(value: Any, limit: int = LONGEST, ask: bool = False) -> str:
    """Like `repr`, cut at `limit`. An object's own `__repr__`, which may never return, runs only with `ask`.

    >>> show([{3, 1}, (2,), object()]), show("ab" * 9, limit=8)
    ('[{1, 3}, (2,), <object>]', "'abababa...")
    """
    text = ""
    try:
        for piece in _pieces(value, limit, ask):
            text += piece
            if len(text) > limit:
                return text[:limit] + "..."
    except RecursionError:
        return text + "..."
    return text


def _pieces(value: Any, limit: int, ask: bool) -> Iterator[str]:
    cls = type(value)
    base: Any = next((base for base in cls.__mro__ if base in BRACKETS), None)
    if base is None or ask and cls is not base and cls.__repr__ is not base.__repr__:
        yield _single(value, limit, ask)
        return
    items: Iterable[Any] = dict.keys(value) if base is dict else base.__iter__(value)
    if base in (set, frozenset) and not base.__len__(value):
        yield f"{base.__name__}()"
        return
    if base in (set, frozenset):
        items = _ordered(list(items))
    yield BRACKETS[base][0]
    for index, item in enumerate(items):
        yield ", " if index else ""
        yield from _pieces(item, limit, ask)
        if base is dict:
            yield ": "
            yield from _pieces(dict.get(value, item), limit, ask)
    yield "," * (base is tuple and tuple.__len__(value) == 1) + BRACKETS[base][1]


def _ordered(items: list[Any]) -> list[Any]:
    sortable = {*map(type, items)} in ({int}, {str}, {float})
    return sorted(items) if sortable else sorted(items, key=lambda item: show(item, 80))


def _single(value: Any, limit: int, ask: bool) -> str:
    cls = type(value)
    if cls is int and value.bit_length() > 4000:
        return f"<an int of {value.bit_length()} bits, ending in {abs(value) % 10**12:012}>"
    if cls in (str, bytes, bytearray):
        return repr(value[:limit])
    if value is None or cls in (bool, int, float, complex, range):
        return repr(value)
    if ask or cls.__module__ in STANDARD_VALUES:
        try:
            return re.sub(r" at 0x[0-9a-fA-F]+", "", repr(value)[:2 * limit])
        except Exception:
            pass
    return f"<{cls.__name__}>"


def describe(error: BaseException) -> Raised:
    """The facts about `error`, with the line and the variables of the candidate's innermost frame."""
    if type(error) is Failed:
        return error.raised
    if isinstance(error, MemoryError):
        RESERVE.clear()
    try:
        message = str(error)[:LONGEST]
    except Exception:
        message = ""
    frames = frames_of(error)
    place = place_among(frames)
    if isinstance(error, PermissionError) and error.errno and not error.filename and frames:  # Say what was refused.
        message += f" (in {frames[0][0].f_globals.get('__name__')}.{frames[0][0].f_code.co_name})"
    if isinstance(error, SyntaxError) and error.filename in CANDIDATE:
        message, place = f"{error.msg}", (error.lineno or 0, "", CANDIDATE[error.filename])
    name = type(error).__name__
    return Raised(f"{name}: {message}" if message else name, " ".join(_kinds(error)), *place)


def ending(status: int) -> Raised:
    """What to say about a process that ended without a word."""
    if status >= 0:
        return Raised(f"the process exited with status {status}", "ended")
    if sys.platform != "win32" and -status in (signal.SIGPROF, signal.SIGXCPU):
        return Raised("", "timeout")
    # Someone else may have killed it, which is no fault of the code's.
    kinds = "ended killed" if -status in (9, signal.SIGTERM) else "ended"
    return Raised(f"the process was ended by a signal: {signal.strsignal(-status)}", kinds)


def frames_of(error: BaseException) -> list[tuple[FrameType, int]]:
    """The frames that `error` passed through, each with its line, innermost first."""
    frames, trace = [], error.__traceback__
    while trace:
        frames.append((trace.tb_frame, trace.tb_lineno or 0))
        trace = trace.tb_next
    return frames[::-1]


def stack(frame: FrameType | None) -> Iterator[tuple[FrameType, int]]:
    """The same for code that is still running."""
    while frame:
        yield frame, frame.f_lineno or 0
        frame = frame.f_back


def place_among(frames: Iterable[tuple[FrameType, int]]) -> tuple[int, str, str]:
    """The line, the variables and the path of the first frame that is the candidate's."""
    for frame, line in frames:
        if frame.f_code.co_filename in CANDIDATE:
            return line, variables_in(frame), CANDIDATE[frame.f_code.co_filename]
    return 0, "", ""


def variables_in(frame: FrameType) -> str:
    """The first few variables that hold data."""
    found = [(name, value) for name, value in list(frame.f_locals.items())
             if str(name).isidentifier() and not name.startswith("__") and not callable(value)
             and type(value).__name__ != "module"]
    return ", ".join(f"{name} = {show(value, 60)}" for name, value in found[:8])


def _kinds(error: BaseException | None) -> Iterator[str]:
    if isinstance(error, ModuleNotFoundError) and error.name and "." not in error.name:
        yield "no-package"
    if type(error) is RuntimeError and error.args == ("can't start new thread",):
        yield "no-thread"
    if isinstance(error, SyntaxError) and error.filename in CANDIDATE:
        yield "unparsed"
    for _ in range(5):
        if error is None:
            return
        yield from (cls.__name__ for cls in type(error).__mro__ if cls.__module__ in ("builtins", "socket")
                    and cls.__name__.isidentifier())
        if isinstance(error, OSError) and type(error.errno) is int:
            yield errorcode.get(error.errno, "")
        reason = vars(error).get("reason") if type(error).__name__ == "URLError" else None
        error = error.__cause__ or (reason if isinstance(reason, BaseException) else None)
