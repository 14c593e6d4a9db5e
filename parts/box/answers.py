"""Fingerprints, which tell whether two attempts gave the same answer without keeping either."""

from __future__ import annotations

import marshal
from collections import abc, deque
from contextlib import suppress
from itertools import islice
from typing import Any

from parts.box import show

MOST_YIELDED = 1000
DIGITS = 9  # Floats that agree so far count as equal.
MOST_PARTS = 20_000
DEEPEST = 100
UNTOLD = "<something to use>"  # Only using it would show what it does.
SEQUENCES: tuple[Any, ...] = (list, tuple, deque, abc.ValuesView)


def settled(value: Any) -> Any:
    """An iterator as the list of its first items, and anything else as it is."""
    return list(islice(value, MOST_YIELDED)) if isinstance(value, abc.Iterator) else value


def is_faceless(value: Any) -> bool:
    """Whether it is an object of the code's that does not say what it is."""
    cls: Any = type(value)
    return cls.__module__ == "solution" and cls.__repr__ is object.__repr__


def in_words(value: Any, was_iterator: bool) -> str:
    """A settled answer, written so that a person can tell it from another and choose it."""
    if is_faceless(value):
        return f"<{type(value).__name__} with {show.show(_public(value), ask=True)}>"
    return f"iter({show.show(value, ask=True)})" if was_iterator else show.show(value, ask=True)


def fingerprint(value: Any) -> str:
    """Text that is the same for equal values. The order of a dict or a set does not count, nor does an address.

    >>> fingerprint({"b": 0.1 + 0.2, "a": {2.0, 1}}) == fingerprint({"a": {1, 2}, "b": 0.3})
    True
    """
    try:
        text = _Writer().text(value)
    except _TooLarge:  # Then only the very same data is alike.
        text = f"a large {type(value).__name__}"
        with suppress(ValueError, MemoryError):
            text += f" #{hash(marshal.dumps(value, 2))}"
    return text if len(text) <= 100 else f"{text[:60]}... #{hash(text) & (2**64 - 1):016x}"  # Hashing is seeded.


class _TooLarge(Exception):
    pass


class _Writer:
    def __init__(self) -> None:
        self.left = MOST_PARTS
        self.above: list[int] = []  # the containers that are being written, by id()

    def text(self, value: Any) -> str:
        self.left -= 1
        if self.left < 0:
            raise _TooLarge
        if isinstance(value, (str, bytes, bytearray)):
            value = str.__str__(value) if isinstance(value, str) else bytes(value)
            return repr(value) if len(value) < 1000 else f"{value[:60]!r}#{hash(value)}"
        if isinstance(value, (int, float)) or type(value).__name__ in ("Decimal", "Fraction"):
            return _number(value)
        if isinstance(value, complex):
            return _number(value.real) + (f"+{_number(value.imag)}j" if _number(value.imag) != _number(0) else "")
        if value is None or id(value) in self.above or len(self.above) > DEEPEST:
            return "None" if value is None else "..."
        self.above.append(id(value))
        text = self._compound(settled(value))
        self.above.pop()
        return text

    def _compound(self, value: Any) -> str:
        if isinstance(value, abc.Mapping):
            return "{" + ", ".join(sorted([f"{self.text(key)}: {self.text(value[key])}" for key in value])) + "}"
        if isinstance(value, abc.Set):
            return "set(" + ", ".join(sorted(map(self.text, value))) + ")"
        for cls in SEQUENCES:
            if isinstance(value, cls):
                return f"{cls.__name__}(" + ", ".join(map(self.text, value)) + ")"
        cls = type(value)
        if cls.__module__ == "numpy" and hasattr(value, "tolist"):
            return self.text(value.tolist())
        if callable(value) or isinstance(value, abc.Awaitable):
            return UNTOLD
        if cls.__module__ in ("solution", "checks"):
            return str(cls.__name__) + self._compound(_public(value))
        return show.show(value, 1_000_000, ask=True)


def _public(instance: Any) -> dict[str, Any]:
    """Its attributes, less the private ones, which two right attempts may keep differently. An enum's name counts."""
    slots = [name for cls in type(instance).__mro__ for name, member in vars(cls).items()
             if hasattr(member, "__objclass__") and not isinstance(member, type(instance))]
    names = [name for name in (*getattr(instance, "__dict__", ()), *slots) if name[0] != "_" or name == "_name_"]
    return {name: getattr(instance, name) for name in names if hasattr(instance, name)}


def _number(value: Any) -> str:
    """Whole numbers are exact, so 1, 1.0 and True are alike, while 10**20 and 10**20 + 1 are not."""
    if not isinstance(value, int):
        try:
            if value != int(value):
                value = round(float(f"{float(value):.{DIGITS}g}"), 12)
            if value != int(value):
                return repr(value)
        except (ArithmeticError, ValueError):
            return "nan" if value != value else "inf" if value > 0 else "-inf"
    return hex(int(value))  # Decimal digits take quadratic time.
