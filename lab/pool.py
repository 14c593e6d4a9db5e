"""Works through a stream with several threads, for `grade` and `compare`.

The calling thread only waits and hands on results, so it does all the printing, and Ctrl-C always reaches it.
"""

from __future__ import annotations

import queue
import threading
from collections.abc import Callable, Iterable, Iterator
from typing import Generic, TypeVar

Item = TypeVar("Item")
Answer = TypeVar("Answer")

MOST_AHEAD = 10_000  # items begun and not yet handed on, which bounds the memory behind a slow one
TICK = 0.25  # seconds; on Windows, Ctrl-C cannot interrupt a wait, and is only noticed between two


class Pool(Generic[Item, Answer]):
    """Gives `work(item)` for each item. A fault in a worker is raised in the caller.

    >>> with Pool(str.upper, "abc", threads=2) as pool:
    ...     list(pool.in_order())
    ['A', 'B', 'C']

    After the block no item is begun. Work in hand is not waited for, as a model's reply can take minutes.
    """

    def __init__(self, work: Callable[[Item], Answer], items: Iterable[Item], threads: int,
                 tick: Callable[[], None] = lambda: None) -> None:
        """`tick` is called now and then while no answer comes."""
        self._work, self._items, self._threads, self._tick = work, enumerate(items), threads, tick
        self._news: queue.SimpleQueue[tuple[int, Answer] | BaseException | None] = queue.SimpleQueue()
        self._room = threading.Semaphore(MOST_AHEAD)
        self._taking = threading.Lock()
        self._open = True

    def __enter__(self) -> Pool[Item, Answer]:
        return self

    def __exit__(self, *exception: object) -> None:
        self._open = False
        self._room.release(self._threads + 1)

    def as_finished(self) -> Iterator[Answer]:
        for _, answer in self._numbered():
            yield answer
            self._room.release()

    def in_order(self) -> Iterator[Answer]:
        early: dict[int, Answer] = {}
        due = 0
        for index, answer in self._numbered():
            early[index] = answer
            while due in early:
                yield early.pop(due)
                due += 1
                self._room.release()

    def _numbered(self) -> Iterator[tuple[int, Answer]]:
        for _ in range(self._threads):
            threading.Thread(target=self._worker, daemon=True).start()
        working = self._threads
        while working:
            try:
                news = self._news.get(timeout=TICK)
            except queue.Empty:
                self._tick()
                continue
            if isinstance(news, BaseException):
                raise news
            if news is None:
                working -= 1
            else:
                yield news

    def _worker(self) -> None:
        try:
            while taken := self._take():
                index, item = taken
                self._news.put((index, self._work(item)))
        except BaseException as fault:
            self._open = False
            self._news.put(fault)
        else:
            self._news.put(None)

    def _take(self) -> tuple[int, Item] | None:
        self._room.acquire()
        with self._taking:
            taken = next(self._items, None) if self._open else None
        if taken is None:
            self._room.release()
        return taken
