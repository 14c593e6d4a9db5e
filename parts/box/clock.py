"""A process's own limit on CPU time. The server keeps one too, but only the process can say where the time went."""

from __future__ import annotations

import _thread
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from os import _exit
from time import process_time, sleep
from types import FrameType

HAS_TIMER = hasattr(signal, "setitimer")


class Clock:
    """When the time is up it calls `last_words` with the running frame, and ends the process.

    Raising an exception would let a bare `except` carry on.
    """

    def __init__(self, last_words: Callable[[FrameType | None], None]) -> None:
        self.last_words = last_words
        self.deadline = float("inf")
        if HAS_TIMER:
            signal.signal(signal.SIGPROF, self._on_timer)
        else:
            _thread.start_new_thread(self._watch, (_thread.get_ident(),))

    def start(self, seconds: float) -> None:
        """Allow `seconds` from now. With 0 there is no limit."""
        if HAS_TIMER:
            signal.setitimer(signal.ITIMER_PROF, seconds)
        else:
            self.deadline = process_time() + (seconds or float("inf"))

    def _on_timer(self, number: int, frame: FrameType | None) -> None:
        try:
            self.last_words(frame)
        finally:
            signal.signal(number, signal.SIG_DFL)
            signal.raise_signal(number)

    def _watch(self, main_thread: int) -> None:
        while process_time() < self.deadline:
            sleep(0.02)
        try:
            self.last_words(sys._current_frames().get(main_thread))
        finally:
            _exit(1)


def back_up(seconds: float) -> None:
    """Have the kernel end this process well after `seconds` more. That holds even if the server is killed."""
    if resource := sys.modules.get("resource"):
        with suppress(ValueError, OSError):
            hard = resource.getrlimit(resource.RLIMIT_CPU)[1]
            resource.setrlimit(resource.RLIMIT_CPU, (int(process_time() + 3 * seconds) + 5, hard))
