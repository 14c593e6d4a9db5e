"""Makes long iterations across the link affordable.

An iterator is advanced one item for each request, exactly as lazily as in one process. Only after
thousands of items in a row does the other side run a little ahead, and only over values that
cannot change before they are used.
"""

from __future__ import annotations

from collections import Counter, defaultdict, deque
from collections.abc import Callable
from typing import Any

ONE_BY_ONE = 2000
MOST_AHEAD = 2000
UNCHANGING = frozenset({int, float, str, bytes, bool, type(None)})


class Streams:
    """Keeps, by id(), the items that arrived early and the exceptions that wait for their turn."""

    def __init__(self, ask: Callable[..., Any]) -> None:
        self.ask = ask
        self.taken: Counter[int] = Counter()
        self.arrived: defaultdict[int, deque[Any]] = defaultdict(deque)
        self.raised: dict[int, BaseException] = {}

    def next(self, mirror: Any) -> Any:
        """On the side that iterates."""
        key = id(mirror)
        self.taken[key] += 1
        if not self.arrived[key]:
            ahead = min(max(self.taken[key] - ONE_BY_ONE, 0) // 8, MOST_AHEAD)
            self.arrived[key].extend(self.ask("advance", mirror, ahead))
        return self.arrived[key].popleft()

    def advance(self, iterator: Any, ahead: int) -> tuple[Any, ...]:
        """On the side that has the iterator: its next item, and up to `ahead` more."""
        if id(iterator) in self.raised:
            raise self.raised.pop(id(iterator))
        items = [next(iterator)]
        try:
            while len(items) <= ahead and _unchanging(items[-1]):
                items.append(next(iterator))
        except Exception as error:
            self.raised[id(iterator)] = error
        return tuple(items)


def _unchanging(item: Any) -> bool:
    return type(item) in UNCHANGING or type(item) is tuple and UNCHANGING.issuperset(map(type, item))
