"""Fingerprints, which tell whether two attempts gave the same answer without keeping either."""

from __future__ import annotations

from collections import abc, deque
from collections.abc import Iterator, Mapping, Set
from itertools import islice
from typing import Any

from parts.box import show

MOST_YIELDED = 1000
DIGITS = 9  # Floats that agree so far count as equal.
DEEPEST = 100
SEQUENCES: tuple[Any, ...] = (list, tuple, deque, abc.ValuesView)


def settled(value: Any) -> Any:
    """An iterator as the list of its first items, and anything else as it is."""
    return list(islice(value, MOST_YIELDED)) if isinstance(value, Iterator) else value


def fingerprint(value: Any) -> str:
    """Text that is the same for equal values. The order of a dict or a set does not count, nor does an address.

    >>> fingerprint({"b": 0.1 + 0.2, "a": {2.0, 1}}) == fingerprint({"a": {1, 2}, "b": 0.3})
    True
    """
    text = _text(value, ())
    return text if len(text) <= 100 else f"{text[:60]}... #{hash(text) & (2**64 - 1):016x}"  # Hashing is seeded.


def _text(value: Any, above: tuple[int, ...]) -> str:
    if isinstance(value, str):
        return str.__repr__(value)
    if value is None or isinstance(value, (bytes, bytearray)):
        return "None" if value is None else repr(bytes(value))
    if isinstance(value, (int, float)) or type(value).__name__ in ("Decimal", "Fraction"):
        return _number(value)
    if isinstance(value, complex):
        return _number(value.real) + (f"+{_number(value.imag)}j" if _number(value.imag) != _number(0) else "")
    if id(value) in above or len(above) > DEEPEST:
        return "..."
    return _compound(settled(value), (*above, id(value)))


def _compound(value: Any, above: tuple[int, ...]) -> str:
    if isinstance(value, Mapping):
        return "{" + ", ".join(sorted(f"{_text(key, above)}: {_text(value[key], above)}" for key in value)) + "}"
    if isinstance(value, Set):
        return "set(" + ", ".join(sorted(_text(item, above) for item in value)) + ")"
    for cls in SEQUENCES:
        if isinstance(value, cls):
            return f"{cls.__name__}(" + ", ".join([_text(item, above) for item in value]) + ")"
    cls = type(value)
    if cls.__module__ == "numpy" and hasattr(value, "tolist"):
        return _text(value.tolist(), above)
    if callable(value):
        return "<callable>"
    if cls.__module__ not in ("solution", "checks"):
        return show.show(value, 1_000_000, ask=True)
    # Two right attempts may keep their private state differently.
    slots = [name for base in cls.__mro__ for name, member in vars(base).items() if hasattr(member, "__objclass__")]
    public = [name for name in (*getattr(value, "__dict__", ()), *slots) if name[0] != "_" or name == "_name_"]
    return cls.__name__ + _compound({name: getattr(value, name) for name in public if hasattr(value, name)}, above)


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
