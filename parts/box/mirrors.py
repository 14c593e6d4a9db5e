"""Stand-ins for the other process's objects: functions, generators, instances, and their classes.

Each class over there gets a mirror class here with the same name and ancestry, so `isinstance` and
`except` work. Using a mirror's instance sends a request over the link. The exception is whatever
would let the candidate answer a check for it: the checker never asks "are you equal to 42?". It
works that out from plain data, so the candidate neither decides nor learns what was expected.
"""

from __future__ import annotations

import types
from abc import ABCMeta
from collections import abc
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from parts.box import values

if TYPE_CHECKING:
    from parts.box.link import Link


def _dunders(names: str, prefixes: tuple[str, ...] = ("",)) -> frozenset[str]:
    return frozenset(f"__{prefix}{name}__" for name in names.split() for prefix in prefixes)


COMPARISONS = _dunders("eq ne lt le gt ge")
OPERATORS = _dunders("contains") | _dunders(
    "add sub mul matmul truediv floordiv mod divmod pow lshift rshift and or xor", ("", "r", "i"))
PROTOCOLS = _dunders("repr str format bytes bool len iter reversed getitem setitem delitem missing enter exit "
                     "aiter anext aenter aexit int float complex index round trunc floor ceil neg pos abs invert "
                     "fspath get set set_name")
SPECIAL = COMPARISONS | OPERATORS | PROTOCOLS
DESCRIPTIONS = _dunders("name qualname doc")
FETCHED = DESCRIPTIONS | _dunders("dict wrapped")
# No check gives its expected value to one of these, so they work on any object while the result is one too.
SCALING = _dunders("mul matmul pow", ("", "r", "i")) | _dunders("iadd isub")


class Mirror(ABCMeta):
    """The type of mirror classes. Calling one makes the instance in the other process."""

    __link__: Link
    __value_type__: Any  # the standard type whose data the instances hold here, or `object`
    __defined__: frozenset[str]  # the names that the real class and its own ancestors define

    def __call__(cls, /, *args: Any, **keywords: Any) -> Any:
        return cls.__link__.call(cls, args, keywords)

    def __getattr__(cls, name: str) -> Any:
        if name.startswith("__") and name != "__members__":
            raise AttributeError(name)
        return cls.__link__.ask("getattr", cls, name)

    def __setattr__(cls, name: str, value: Any) -> None:
        if name.startswith(("__", "_abc_")):
            super().__setattr__(name, value)
        else:
            cls.__link__.ask("setattr", cls, name, value)

    def __iter__(cls) -> Iterator[Any]:  # This and the next three are for enumerations.
        yield from cls.__link__.ask("special", cls, "__iter__")

    def __getitem__(cls, key: Any) -> Any:
        return cls.__link__.ask("getitem", cls, key)

    def __len__(cls) -> int:
        return sum(1 for _ in cls)

    def __bool__(cls) -> bool:
        return True


def is_mirrored(value: Any) -> bool:
    return type(type(value)) is Mirror


def mirror(link: Link, module: str, name: str, defined: list[str], parents: list[type]) -> type:
    """A class that stands for the other process's `module.name`, which defines the attributes `defined`."""
    parents = [parent for parent in parents if parent is not object and issubclass(Mirror, type(parent))]
    found = [kind[1] for kind in map(values.classify, parents) if kind]
    inherited = [parent.__defined__ for parent in parents if isinstance(parent, Mirror)]
    body: dict[str, Any] = {special: _operator(special) for special in (COMPARISONS | OPERATORS) & {*defined}}
    body.update({special: _forward(special) for special in PROTOCOLS & {*defined}})
    body.update({special: method for special, method in OPTIONAL.items() if special in defined})
    body.update(ALWAYS, __module__=f"the other side's {module}", __link__=link,
                __value_type__=found[0] if found else object, __defined__=frozenset(defined).union(*inherited))
    # `isinstance` also asks `__class__`, which makes it true of a match object or a StringIO.
    real = types.GeneratorType if name == "generator" else values.imported_class(module, name)
    body["__class__"] = real or vars(object)["__class__"]
    cls = Mirror(name, tuple(parents), body)
    cls.__abstractmethods__ = frozenset()
    if module == "collections.abc" and name in abc.__all__:
        getattr(abc, name).register(cls)
    return cls


def _forward(name: str) -> Callable[..., Any]:
    return lambda self, *args: type(self).__link__.ask("special", self, name, *args)


def _operator(name: str) -> Callable[..., Any]:
    """A method with a second operand, which in a check may well be the expected value."""

    def method(self: Any, other: Any, *more: Any) -> Any:
        cls: Any = type(self)
        link = cls.__link__
        if link.busy():  # A dict being rebuilt compares its keys, which are known to differ.
            return NotImplemented
        if is_mirrored(other) or not link.wary or (name in OPERATORS and _on_trial(cls)):
            return link.ask("special", self, name, other, *more)
        base = cls.__value_type__
        if name in SCALING and base is object and is_mirrored(result := link.ask("special", self, name, other)):
            return result
        data = self if base is not object else link.ask("plain", self)
        own = getattr(type(data) if base is object else base, name, None)
        if own and data is not NotImplemented and not (base is object and is_mirrored(data)):
            return own(data, other, *more)
        return other in _items(self) if name == "__contains__" else NotImplemented

    return method


def _items(value: Any) -> Iterator[Any]:
    """The items, from an iterator of this process that has no `__contains__` to ask."""
    yield from value


def _on_trial(cls: Mirror) -> bool:
    """Whether the checks named this class, in which case its operators are what they test."""
    return any(parent in cls.__link__.named for parent in cls.__mro__)


def _getattribute(self: Any, name: str) -> Any:
    cls: Any = type(self)
    base, link = cls.__value_type__, cls.__link__
    if name.startswith("__") and name not in FETCHED:
        return object.__getattribute__(self, name)
    if base is object or not hasattr(base, name) and not issubclass(cls, BaseException):
        return link.ask("getattr", self, name)
    if name in cls.__defined__ or not any(name in vars(parent) for parent in cls.__mro__):
        theirs = link.ask("getattr", self, name)
        if not (link.wary and callable(theirs) and hasattr(base, name)) or _on_trial(cls):
            return theirs
    return object.__getattribute__(self, name)


def _setattr(self: Any, name: str, value: Any) -> None:
    if name.startswith("__"):
        object.__setattr__(self, name, value)
    else:
        type(self).__link__.ask("setattr", self, name, value)


def _call(self: Any, /, *args: Any, **keywords: Any) -> Any:
    return type(self).__link__.call(self, args, keywords)


def _next(self: Any) -> Any:
    return type(self).__link__.streams.next(self)


def _await(self: Any) -> Any:
    return awaited(self).__await__()


def _hash(self: Any) -> int:
    cls: Any = type(self)
    if cls.__value_type__ is not object:
        return int(cls.__value_type__.__hash__(self))
    known = cls.__link__.codec.hashes.get(id(self))
    return int(cls.__link__.ask("hash", self) if known is None else known)


async def awaited(remote: Any) -> Any:
    """Wait here while the other process runs one of its coroutines on a loop of its own."""
    import asyncio

    future = type(remote).__link__.ask("launch", remote)
    try:
        while not future.done():
            await asyncio.sleep(0.002)
    except asyncio.CancelledError:
        future.cancel()
        raise
    return future.result()


ALWAYS: dict[str, Callable[..., Any]] = {
    "__getattribute__": _getattribute,
    "__setattr__": _setattr,
    "__delattr__": lambda self, name: type(self).__link__.ask("delattr", self, name),
    "__copy__": lambda self: type(self).__link__.ask("copy", self, "copy"),
    "__deepcopy__": lambda self, memo: type(self).__link__.ask("copy", self, "deepcopy"),
}
OPTIONAL: dict[str, Callable[..., Any]] = {
    "__call__": _call,
    "__await__": _await,
    "__next__": _next,
    "__hash__": _hash,
}
