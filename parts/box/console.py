r"""Lets the user try a program on a private pseudo-terminal, which lives inside the sandbox.

The program never holds the user's terminal. Keys are copied in, and what it prints comes out through
a filter that keeps text and the codes that edit the current line, and drops every other code.
"""

from __future__ import annotations

import _thread
import codecs
import os
import re
import select
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

END_OF_INPUT = b"\x04"
LINE_EDITING = r"\x1b\[[0-9]{0,3}[CDKP@]"  # right, left, erase, delete, insert
OTHER_CODES = r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b[]PX^_][^\x07\x1b\n]*(?:\x07|\x1b\\)?|\x1b[ -/]*[0-~]"
CONTROLS = r"[\x00-\x07\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
UNFINISHED = r"\x1b(?:\[[0-?]{0,20})?\Z"


class Filter:
    r"""
    >>> screen = Filter()
    >>> screen.feed("a\x1b[2J\x1b]0;title\x07b\x1b["), screen.feed("Kc")
    ('ab', '\x1b[Kc')
    """

    def __init__(self) -> None:
        self.held = ""

    def feed(self, text: str) -> str:
        text = self.held + text
        cut = re.search(UNFINISHED, text)
        text, self.held = (text[:cut.start()], cut[0]) if cut else (text, "")
        return re.sub(f"({LINE_EDITING})|{OTHER_CODES}|{CONTROLS}", lambda match: match[1] or "", text)


@contextmanager
def _meanwhile(descriptors: list[int], on_ready: Callable[[int], bool]) -> Iterator[None]:
    """While the block runs, a thread calls `on_ready` for whichever can be read, until that returns False."""
    running, finished = [True], _thread.allocate_lock()

    def work() -> None:
        with suppress(OSError):
            while running:
                for descriptor in select.select(descriptors, [], [], 0.05)[0]:
                    if running and not on_ready(descriptor):
                        descriptors.remove(descriptor)
        finished.release()

    finished.acquire()
    _thread.start_new_thread(work, ())
    try:
        yield
    finally:
        running.clear()
        finished.acquire(timeout=1)


@contextmanager
def relaying(master: int, keys: int, report: Callable[..., None]) -> Iterator[None]:
    """In the checker: copy `keys` to the pseudo-terminal, and report what appears on it."""
    decoder = codecs.getincrementaldecoder("utf-8")("replace")
    os.set_blocking(master, False)  # A program that reads nothing must not hold up its own output.

    def copy(descriptor: int) -> bool:
        try:
            data = os.read(descriptor, 4096)
            if descriptor == master:
                report(text=decoder.decode(data))
            else:
                os.write(master, data)
        except OSError:
            return descriptor != master
        return bool(data)

    with _meanwhile([master, keys], copy):
        yield
    for _ in range(64):  # What it printed last, but not all that a leftover thread goes on printing.
        if not (select.select([master], [], [], 0)[0] and copy(master)):
            break


def on_screen(reports: Iterator[dict[str, Any]], send: Callable[[bytes], None]) -> Iterator[dict[str, Any]]:
    """Outside the sandbox: show the text among `reports`, pass the others on, and `send` the user's keys."""
    screen = Filter()
    with ExitStack() as stack:
        for report in reports:
            if "began" in report:
                stack.enter_context(_typing_to(send))
            if "text" in report:
                print(screen.feed(report["text"]), end="", flush=True)
            else:
                yield report


@contextmanager
def _typing_to(send: Callable[[bytes], None]) -> Iterator[None]:
    """Hand each of the user's keys to `send` as it is pressed. Ctrl-C stays ours."""
    import termios
    import tty

    def copy(descriptor: int) -> bool:
        data = os.read(descriptor, 1024)
        send(data or END_OF_INPUT)
        time.sleep(0 if data else 0.1)  # On a terminal an end of input counts only once, so it is repeated.
        return True

    keyboard = sys.stdin.fileno()
    modes = termios.tcgetattr(keyboard) if os.isatty(keyboard) else None
    try:
        if modes:
            tty.setcbreak(keyboard, termios.TCSANOW)
        with _meanwhile([keyboard], copy):
            yield
    finally:
        if modes:
            termios.tcsetattr(keyboard, termios.TCSANOW, modes)
