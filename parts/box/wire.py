"""How values travel from the candidate to the checker when they are judged apart.

Built-in data is copied. Any other object stays where it is, and the checker gets a `Handle`, which
can ask for its text, its length or its items. A handle is compared here, as the plain data that it
stands for, so no expected value ever goes to the candidate.

The format is pickle's, but the checker's reader looks up no class and no function. The one thing
that a message can call is `Reader._rebuild`, and the worst that it can hold is a wrong answer.
"""

from __future__ import annotations

import builtins
import io
import operator
from _pickle import Pickler, Unpickler
from collections.abc import Callable, Iterator
from contextlib import suppress
from os import write
from sys import getrecursionlimit, setrecursionlimit
from typing import Any, BinaryIO

DEEPER = 10_000
BASES = {cls.__name__: cls for cls in (int, float, str, bytes, tuple, list, dict, set, frozenset)}
COPIED = {"builtins.complex": ("real", "imag"), "builtins.range": ("start", "stop", "step"),
          "fractions.Fraction": ("numerator", "denominator"), "decimal.Decimal": ("__str__",)}
# What a handle may ask of its object. None of these is given an expected value.
LOOKS: dict[str, Callable[..., Any]] = {
    "__repr__": repr, "__str__": str, "__format__": format, "__bool__": bool, "__len__": len, "__iter__": list,
    "__int__": int, "__float__": float, "__abs__": abs, "__round__": round, "__getitem__": operator.getitem}
COMPARISONS = {f"__{name}__": getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")}
ARITHMETIC = ("add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "and", "or", "xor")


def framed(data: bytes) -> bytes:
    return len(data).to_bytes(8, "little") + data


def send(descriptor: int, data: bytes) -> None:
    view = memoryview(data)
    while view:
        view = view[write(descriptor, view):]


def receive(stream: BinaryIO) -> bytes:
    """The data of the next frame. Raises EOFError if the other side has ended, and ValueError if it is no frame."""
    header = stream.read(8)
    size = int.from_bytes(header, "little")
    if size >> 32:
        raise ValueError("not a frame")
    data = stream.read(size)
    if not size or len(data) < size:
        raise EOFError
    return data


def deeply(pickling: Callable[..., Any], *args: Any) -> Any:
    """Pickling recurses further than the loop that built a value, or than comparing it."""
    limit = getrecursionlimit()
    setrecursionlimit(limit + DEEPER)
    try:
        return pickling(*args)
    finally:
        setrecursionlimit(limit)


def rebuilt(*parts: Any) -> None:
    """Only a name in the message. The reader puts its own function in this one's place."""


class Writer(Pickler):
    """The candidate's side. `objects` keeps whatever has a handle."""

    def __init__(self) -> None:
        self.buffer = io.BytesIO()
        self.objects: list[Any] = []
        super().__init__(self.buffer, 5)

    def pack(self, value: Any) -> bytes:
        self.buffer.seek(0)
        self.buffer.truncate()
        self.clear_memo()
        deeply(self.dump, value)
        return framed(self.buffer.getvalue())

    def reducer_override(self, value: Any) -> Any:
        """Pickle asks this about everything that is not built-in data."""
        if value is rebuilt:
            return NotImplemented
        cls = type(value)
        if fields := COPIED.get(name := f"{cls.__module__}.{cls.__name__}"):
            return rebuilt, (name, *[str(value) if field == "__str__" else getattr(value, field) for field in fields])
        base = next((base for base in cls.__mro__ if base in BASES.values()), object)
        own = [look for look in LOOKS if getattr(cls, look, None) is not getattr(base, look, None)]
        own += ["__getitem__"] * hasattr(cls, "__missing__")
        self.objects.append(value)
        return rebuilt, ("handle", len(self.objects) - 1, cls.__name__, base.__name__, tuple(own), _plain(value, base))


def _plain(value: Any, base: Any) -> tuple[Any, ...]:
    """The one piece of plain data that `value` stands for, if there is one."""
    if base in (int, float, str, bytes):
        return (base.__getnewargs__(value)[0],)
    if base is not object:
        return (base(base.items(value) if base is dict else base.__iter__(value)),)
    if any("__eq__" in vars(cls) for cls in type(value).__mro__[:-1]):
        for reading in _readings(value):
            with suppress(Exception):
                if value == reading:
                    return (reading,)
    return ()


def _readings(value: Any) -> Iterator[Any]:
    """What an object with an `==` of its own might equal: a set for a dict's keys, 3 for a Money(3)."""
    forms = [int, float, *([dict, list, tuple, set, bytes] if hasattr(value, "__len__") else []), str]
    if type(value).__module__ == "numpy" and getattr(value, "shape", None) == ():
        yield value.item()
    for form in forms:
        with suppress(Exception):
            yield form(value)
    fields = tuple(field for field in getattr(value, "__dict__", {}).values() if type(field) in BASES.values())
    yield from (*fields, fields)


class Handle:
    """Stands for an object of the candidate's. `Reader` makes a subclass for each of the candidate's classes."""

    _number: int
    _plain: tuple[Any, ...]

    def __setstate__(self, state: object) -> None:
        raise TypeError("a message may not set attributes")


class Reader:
    """The checker's side. `ask(special, number, *args)` has the candidate look at one of its objects."""

    def __init__(self, ask: Callable[..., Any]) -> None:
        self.ask = ask
        self.classes: dict[tuple[str, str, tuple[str, ...]], type] = {}

    def unpack(self, data: bytes) -> Any:
        reader = _Closed(io.BytesIO(data))
        reader.rebuild = self._rebuild
        return reader.load()

    def _rebuild(self, kind: str, *parts: Any) -> Any:
        if kind in COPIED:
            module, _, name = kind.partition(".")
            return getattr(__import__(module), name)(*parts)
        number, name, base, looks, plain = parts
        if (name, base, looks) not in self.classes:
            self.classes[name, base, looks] = self._class(name, BASES.get(base, object), looks)
        handle = self.classes[name, base, looks](*plain[:base in BASES])
        handle._number, handle._plain = number, tuple(plain)
        return handle

    def _class(self, name: str, base: type, looks: tuple[str, ...]) -> type:
        methods = {look: self._forwarding(look) for look in looks if look in LOOKS}
        if base is object:
            methods.setdefault("__repr__", lambda it: f"<{name} object>")
            methods.update({special: self._comparing(special) for special in COMPARISONS})
            methods["__hash__"] = lambda it: hash(it._plain[0]) if it._plain else self.ask("__hash__", it._number)
            methods.update({f"__{side}{word}__": _computing(word, side) for word in ARITHMETIC for side in ("", "r")})
        return type(name, (Handle, base), methods)

    def _forwarding(self, special: str) -> Callable[..., Any]:
        def look(handle: Handle, *args: Any) -> Any:
            found = self.ask(special, handle._number, *args)
            return iter(found) if special == "__iter__" else found

        return look

    def _comparing(self, special: str) -> Callable[..., Any]:
        def compare(handle: Handle, other: Any) -> Any:
            if isinstance(other, Handle):  # Both are the candidate's, as in sorted(f()), so no secret is given away.
                return bool(self.ask(special, handle._number, other._number))
            return COMPARISONS[special](handle._plain[0], other) if handle._plain else NotImplemented

        return compare


def _computing(word: str, side: str) -> Callable[..., Any]:
    def compute(handle: Handle, other: Any) -> Any:
        if not handle._plain:
            return NotImplemented
        return getattr(operator, f"__{word}__")(*((other, handle._plain[0]) if side else (handle._plain[0], other)))

    return compute


class _Closed(Unpickler):
    rebuild: Callable[..., Any]

    def find_class(self, module: str, name: str) -> Any:
        rebuild = self.rebuild
        return lambda *parts: rebuild(*parts)  # A new function each time, since a message can change its attributes.


def exception_like(name: str, kinds: list[str], message: str) -> BaseException:
    """An exception with the name and the text of one of the candidate's, and those of its classes that are built in."""
    found = [cls for kind in kinds if isinstance(cls := getattr(builtins, kind, None), type)
             and issubclass(cls, BaseException) and not hasattr(cls, "exceptions")]
    bases = tuple(cls for cls in dict.fromkeys(found) if not any(cls in other.__mro__[1:] for other in found))
    cls = type(name, bases or (Exception,), {"__init__": lambda self: None, "__str__": lambda self: message})
    error: BaseException = cls()
    error.args = (message,)
    return error
