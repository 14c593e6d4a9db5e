"""Works through a stream with several threads, and hands on the results in the stream's order."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterable
from typing import Any

MOST_WAITING = 10_000  # finished results held back behind a slow one, which bounds the memory


class InOrder:
    """Calls `done(work(item))` for each item. On the first fault or Ctrl-C, `abort` must end the work in hand.

    >>> InOrder(str.upper, "ab", print, abort=lambda: None).run(threads=2)
    A
    B
    """

    def __init__(self, work: Callable[[Any], Any], items: Iterable[Any], done: Callable[[Any], None],
                 abort: Callable[[], None]) -> None:
        self.work, self.items, self.done, self.abort = work, enumerate(items), done, abort
        self.waiting: dict[int, Any] = {}
        self.handed_on = 0
        self.faults: list[BaseException] = []
        self.turn = threading.Condition()

    def run(self, threads: int) -> None:
        workers = [threading.Thread(target=self._worker) for _ in range(threads)]
        try:
            for worker in workers:
                worker.start()
            for worker in workers:
                worker.join()
        except BaseException as error:
            self._stop(error)
        if self.faults:
            raise self.faults[0]

    def _worker(self) -> None:
        try:
            while item := self._take():
                self._put(item[0], self.work(item[1]))
        except BaseException as error:
            self._stop(error)

    def _take(self) -> tuple[int, Any] | None:
        with self.turn:
            self.turn.wait_for(lambda: len(self.waiting) < MOST_WAITING or self.faults)
            return None if self.faults else next(self.items, None)

    def _put(self, index: int, result: Any) -> None:
        with self.turn:
            self.waiting[index] = result
            while self.handed_on in self.waiting and not self.faults:
                self.done(self.waiting.pop(self.handed_on))
                self.handed_on += 1
            self.turn.notify_all()

    def _stop(self, error: BaseException) -> None:
        with self.turn:
            self.faults.append(error)
            self.turn.notify_all()
        self.abort()
