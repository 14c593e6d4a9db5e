"""The types that cross between the two processes as plain data, and how each is taken apart and rebuilt.

Types are known by name, so that `decimal` or `datetime` is imported only when such a value arrives.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from itertools import chain
from typing import Any, NamedTuple

Parts = Sequence[Any]

# What the built-in exceptions keep outside their __dict__.
EXCEPTION_FIELDS = ("args", "__cause__", "errno", "strerror", "filename", "value", "code", "name", "msg", "lineno",
                    "encoding", "object", "start", "end", "reason")
OWN_MODULES = ("solution", "checks", "__main__")
SINGLETONS = {"Ellipsis": Ellipsis, "NotImplemented": NotImplemented}


class Kind(NamedTuple):
    """`base` is the standard type, and `cls` is that type or a subclass of it."""

    split: Callable[[Any, Any], Parts]  # (base, value)
    build: Callable[[Any, Any, Parts], Any]  # (base, cls, parts)
    fill: Callable[[Any, Any, Parts], Any] | None = None  # (base, value, parts): only for what can change in place
    subclassed: bool = True  # otherwise a subclass arrives as its base


def _construct(base: Any, cls: Any, parts: Parts) -> Any:
    return base.__new__(cls, *parts)


def _collect(base: Any, cls: Any, parts: Parts) -> Any:
    return base.__new__(cls, parts)


def _empty(base: Any, cls: Any, parts: Parts) -> Any:
    return base.__new__(cls)


def _call(base: Any, cls: Any, parts: Parts) -> Any:
    return base(*parts)


def _fields(*names: str) -> Callable[[Any, Any], Parts]:
    return lambda base, value: [getattr(value, name) for name in names]


def _items(base: Any, value: Any) -> Parts:
    return list(base.__iter__(value))


def _refill(base: Any, value: Any, parts: Parts) -> None:
    base.__init__(value, parts)


def _pairs(base: Any, value: Any) -> Parts:
    return list(chain.from_iterable(base.items(value)))


def _refill_pairs(base: Any, value: Any, parts: Parts) -> None:
    base.clear(value)
    for key, item in zip(parts[::2], parts[1::2]):
        base.__setitem__(value, key, item)


def _refill_defaultdict(base: Any, value: Any, parts: Parts) -> None:
    base.__init__(value, parts[0])
    _refill_pairs(base, value, parts[1:])


def _refill_array(base: Any, value: Any, parts: Parts) -> None:
    base.__setitem__(value, slice(None), base(parts[0], parts[1:]))


def _attributes(base: Any, value: Any) -> Parts:
    found = dict(getattr(value, "__dict__", {}))
    slots = [name for cls in type(value).__mro__ for name, member in vars(cls).items()
             if type(member).__name__ == "member_descriptor" and not name.startswith("__")]
    found.update((name, getattr(value, name)) for name in slots if hasattr(value, name))
    return _pairs(dict, found)


def _refill_attributes(base: Any, value: Any, parts: Parts) -> None:
    getattr(value, "__dict__", {}).clear()
    _set_attributes(value, parts)


def _set_attributes(value: Any, parts: Parts) -> None:
    for name, item in zip(parts[::2], parts[1::2]):
        if name in ("__cause__", "__notes__") or not (name.startswith("__") or is_method(value, name)):
            object.__setattr__(value, name, item)


def is_method(value: Any, name: str) -> bool:
    """The other side's data may never replace one of these."""
    return any(callable(vars(cls).get(name)) for cls in type(value).__mro__)


def _split_exception(base: Any, error: BaseException) -> Parts:
    standard = next(cls for cls in type(error).__mro__ if cls.__module__ == "builtins")
    found = {name: getattr(error, name, None) for name in EXCEPTION_FIELDS if hasattr(standard, name)}
    return _pairs(dict, {**vars(error), **{name: item for name, item in found.items() if item is not None}})


def _build_exception(base: Any, cls: Any, parts: Parts) -> Any:
    standard = next(parent for parent in cls.__mro__ if parent.__module__ == "builtins")
    fields = dict(zip(parts[::2], parts[1::2]))
    group = hasattr(standard, "exceptions")
    error = standard.__new__(cls, *fields["args"]) if group else standard.__new__(cls)
    with suppress(TypeError):  # Python counts on the fields that this sets, such as StopIteration's value.
        standard.__init__(error, *fields["args"])
    _set_attributes(error, parts)
    return error


def _clock(*names: str) -> Kind:
    """A time of day, with or without a date. A time zone of the code's own becomes its fixed offset."""

    def split(base: Any, value: Any) -> Parts:
        zone, offset = value.tzinfo, value.utcoffset()
        if zone is not None and not classify(type(zone)):
            zone = None if offset is None else sys.modules["datetime"].timezone(offset)
        return [*_fields(*names, "hour", "minute", "second", "microsecond")(base, value), zone, value.fold]

    return Kind(split, lambda base, cls, parts: base.__new__(cls, *parts[:-1], fold=parts[-1]))


TEXT = Kind(lambda base, value: [str(value)], _call, subclassed=False)
MAPPING = Kind(_pairs, _empty, _refill_pairs)
INSTANCE = Kind(_attributes, _empty, _refill_attributes)
KINDS = {
    "builtins.int": Kind(lambda base, value: [hex(value), 16], _construct),  # Decimal digits take quadratic time.
    "builtins.float": Kind(lambda base, value: [float.__repr__(value)], _construct),
    "builtins.complex": Kind(_fields("real", "imag"), _construct),
    "builtins.str": Kind(lambda base, value: [str.__str__(value)], _construct),
    "builtins.bytes": Kind(lambda base, value: [bytes.decode(value, "latin-1"), "latin-1"], _construct),
    "builtins.tuple": Kind(_items, _collect),
    "builtins.frozenset": Kind(_items, _collect),
    "builtins.range": Kind(_fields("start", "stop", "step"), _call),
    "builtins.slice": Kind(_fields("start", "stop", "step"), _call),
    "builtins.list": Kind(_items, _empty, _refill),
    "builtins.set": Kind(_items, _empty, _refill),
    "builtins.bytearray": Kind(_items, _empty, _refill),
    "builtins.dict": MAPPING,
    "builtins.BaseException": Kind(_split_exception, _build_exception),
    "collections.Counter": MAPPING,
    "collections.OrderedDict": MAPPING,
    "collections.defaultdict": Kind(lambda base, value: [value.default_factory, *_pairs(base, value)],
                                    _empty, _refill_defaultdict),
    "collections.deque": Kind(lambda base, value: [value.maxlen, *_items(base, value)],
                              _empty, lambda base, value, parts: base.__init__(value, parts[1:], parts[0])),
    "array.array": Kind(lambda base, value: [value.typecode, *_items(base, value)],
                        lambda base, cls, parts: base.__new__(cls, parts[0]), _refill_array),
    "types.SimpleNamespace": INSTANCE._replace(subclassed=False),
    "decimal.Decimal": Kind(lambda base, value: [base.__str__(value)], _construct),
    "fractions.Fraction": Kind(_fields("numerator", "denominator"), _construct),
    "datetime.date": Kind(_fields("year", "month", "day"), _construct),
    "datetime.datetime": _clock("year", "month", "day"),
    "datetime.time": _clock(),
    "datetime.timedelta": Kind(_fields("days", "seconds", "microseconds"), _construct),
    "datetime.timezone": Kind(lambda base, value: value.__getinitargs__(), _call),
    "zoneinfo.ZoneInfo": TEXT,
    "re.Pattern": Kind(_fields("pattern", "flags"), lambda base, cls, parts: sys.modules["re"].compile(*parts)),
    "uuid.UUID": TEXT,
    **{f"pathlib.{pure}{system}Path": TEXT for pure in ("", "Pure") for system in ("Posix", "Windows")},
    **{f"ipaddress.IPv{version}{what}": TEXT for version in "46" for what in ("Address", "Network", "Interface")},
    "numpy.generic": Kind(lambda base, value: [value.item()], lambda base, cls, parts: parts[0], subclassed=False),
    "numpy.ndarray": Kind(lambda base, value: [value.tolist(), value.dtype.str],
                          lambda base, cls, parts: sys.modules["numpy"].array(*parts), subclassed=False),
}


def name_of(cls: type) -> str:
    """
    >>> import pathlib; name_of(pathlib.PurePosixPath)
    'pathlib.PurePosixPath'
    """
    return f"{str(cls.__module__).partition('.')[0]}.{cls.__name__}"


@cache
def standard_type(name: str) -> Any:
    """The type that a key of KINDS stands for."""
    if name not in KINDS:
        raise KeyError(name)
    module, _, attribute = name.partition(".")
    return getattr(__import__(module), attribute)


def imported_class(module: str, name: str) -> type | None:
    """That class of a library, if this process has imported it. The other side cannot cause an import."""
    found = None if module in OWN_MODULES else getattr(sys.modules.get(module), "__dict__", {}).get(name)
    return found if isinstance(found, type) and found.__name__ == name else None


def classify(cls: type) -> tuple[str, type] | None:
    """The key in KINDS and the standard type under which instances of `cls` are copied, if they are.

    >>> classify(bool), classify(type(len))
    (('builtins.int', <class 'int'>), None)
    """
    return next(((name_of(base), base) for base in cls.__mro__ if name_of(base) in KINDS), None)


def plain(value: Any) -> Any:
    """The built-in value that a look-alike stands for: a dict for a ChainMap, a set for a dict's keys."""
    from collections import UserList, UserString, abc

    forms: dict[type, Any] = {abc.Mapping: dict, abc.Set: set, UserList: list, UserString: str, memoryview: bytes}
    return next((form(value) for cls, form in forms.items() if isinstance(value, cls)), NotImplemented)
