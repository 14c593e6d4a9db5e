"""Turns Python values into JSON and back, with neither `pickle` nor `eval`.

None, booleans, small integers, floats and strings are written as they are. Anything else is a
reference `[number]` to a node `[number, kind, class, parts]` in a flat list, so cycles and deep
nesting cost nothing special. There are three sorts of node:

- A value that cannot change is copied.
- A container is copied and stays shared: both sides keep it under its number, and each message
  brings the changes since the last one. That is how `sort_in_place(items)` reaches the check's list.
- Any other object is lent. It stays where it is, and the other side gets a mirror of it.
"""

from __future__ import annotations

import types
from itertools import count
from operator import is_
from sys import getrefcount
from typing import TYPE_CHECKING, Any

from parts.box import mirrors, values
from parts.box.values import INSTANCE, KINDS, OWN_MODULES, SINGLETONS, Kind, Parts

if TYPE_CHECKING:
    from parts.box.link import Link

ATOMS = frozenset({str, float, bool, type(None)})
NUMBERS_AND_ATOMS = ATOMS | {int}
BIG = 2**256
SHORT = 16  # A flat tuple up to this long is written in place, as ["tuple", ...]: results hold them by the million.
NEVER_SENT = (types.FrameType, types.CodeType, types.TracebackType)  # Each leads to the test's source.
BARE_TYPES = {values.name_of(cls): cls for cls in (object, type, bool, type(None))}
MOST_SHARED = 1000
CLASSIFIED = {cls: values.classify(cls) for cls in (list, tuple, dict, set)}

Node = list[Any]


class Codec:
    """One side's memory of what has crossed. The checker numbers with odd numbers, the candidate with even."""

    def __init__(self, link: Link) -> None:
        self.link = link
        self.counter = count(3 if link.wary else 2, 2)
        self.objects: dict[int, Any] = {}
        self.numbers: dict[int, int] = {}  # by id()
        self.shared: dict[int, tuple[Kind, type, Parts]] = {}  # each container as the other side last saw it
        self.lent: set[int] = set()  # by id(): what the other side may operate on
        self.hashes: dict[int, int | None] = {}  # by id(): a mirror is hashed while no request can be sent
        self.twins: dict[str, type] = {}  # classes that both sides define, whose instances are copied
        self.forgotten: list[int] = []

    def keep(self, number: int, value: Any) -> None:
        self.objects[number] = value
        self.numbers[id(value)] = number

    def encode(self, parts: Parts, everything: bool, forget: bool) -> list[Any]:
        """A message that holds `parts`, and the changes to the containers in them, or to `everything` shared."""
        few = len(self.shared) < 50 and sum([len(entry[2]) for entry in self.shared.values()]) < 2000
        message = _Encoder(self, everything or few).run(parts)
        if forget:
            for number in list(self.shared):
                if getrefcount(self.objects[number]) <= 2:  # Only the table holds it.
                    self._forget(number)
        forgotten, self.forgotten = self.forgotten, []
        return [*message, forgotten]

    def decode(self, root: Parts, nodes: list[Node], forgotten: list[int]) -> list[Any]:
        parts = _Decoder(self, nodes).run(root)
        for number in forgotten:
            if self.shared.pop(number, None):
                self.numbers.pop(id(self.objects.pop(number)), None)
        return parts

    def trim(self) -> None:
        """Let very many containers become mere copies, since each message looks at all that are shared."""
        if len(self.shared) > MOST_SHARED:
            for number in list(self.shared):
                self._forget(number)

    def _forget(self, number: int) -> None:
        value = self.objects[number]
        if id(value) not in self.lent and not mirrors.is_mirrored(value):
            del self.shared[number], self.objects[number], self.numbers[id(value)]
            self.forgotten.append(number)


class _Encoder:
    def __init__(self, codec: Codec, everything: bool) -> None:
        self.codec, self.everything = codec, everything
        self.queue = [(number, codec.objects[number]) for number in codec.shared] if everything else []
        self.seen = {id(value): number for number, value in self.queue}

    def run(self, parts: Parts) -> list[Any]:
        root = self.refs(parts)
        nodes = [self.node(number, value) for number, value in self.queue]  # The queue grows meanwhile.
        return [root, [node for node in nodes if node]]

    def refs(self, parts: Parts) -> list[Any]:
        return [part if (cls := type(part)) is int and -BIG < part < BIG or cls in ATOMS else self.ref(part)
                for part in parts]

    def ref(self, value: Any, offered: bool = True) -> list[Any] | None:
        codec, key = self.codec, id(value)
        if type(value) is tuple and len(value) <= SHORT and NUMBERS_AND_ATOMS.issuperset(map(type, value)):
            return ["tuple", *self.refs(value)]
        if issubclass(type(value), type):
            # The class of a lent file could open any other. It is usable only if the checks hand it over.
            if offered or not codec.link.wary or value.__module__ in OWN_MODULES:
                codec.lent.add(key)
        elif type(value) in NEVER_SENT:
            return None
        number = self.seen.get(key)
        if number is None:
            number = codec.numbers.get(key)
            if number is None or number in codec.shared:
                number = self.seen[key] = next(codec.counter) if number is None else number
                self.queue.append((number, value))
        return [number]

    def node(self, number: int, value: Any) -> Node | None:
        if number in self.codec.shared:
            return self.change(number, value)
        cls = type(value)
        twin = self.codec.twins.get(cls.__name__) is cls
        found = CLASSIFIED.get(cls) or values.classify(cls)
        if twin and hasattr(cls, "_member_map_"):
            return [number, "member", self.ref(cls), self.refs([value.value])]
        if found or twin:
            return self.copy(number, value, *(found or ("instance", object)))
        if value is Ellipsis or value is NotImplemented:
            return [number, "singleton", None, [repr(value)]]
        self.codec.keep(number, value)
        if issubclass(cls, type):
            return self.describe_class(number, value)
        self.codec.lent.add(id(value))
        return [number, "object", self.ref(cls, offered=False), [_hash_of(value)]]

    def copy(self, number: int, value: Any, name: str, base: type) -> Node:
        codec, cls = self.codec, type(value)
        kind = KINDS.get(name, INSTANCE)
        parts = kind.split(base, value)
        if kind.fill:
            codec.keep(number, value)
            codec.shared[number] = kind, base, parts
        if cls is base or not kind.subclassed:
            return [number, name, None, self.refs(parts)]
        if codec.twins.get(cls.__name__) is not cls:
            codec.keep(number, value)
            codec.lent.add(id(value))
        return [number, name, self.ref(cls, offered=False), self.refs(parts)]

    def change(self, number: int, value: Any) -> Node | None:
        kind, base, before = self.codec.shared[number]
        parts = kind.split(base, value)
        if len(parts) == len(before) and all(map(is_, parts, before)):
            if not self.everything:
                self.refs(parts)  # A container inside it may have changed.
            return None
        self.codec.shared[number] = kind, base, parts
        return [number, "change", None, self.refs(parts)]

    def describe_class(self, number: int, cls: type) -> Node:
        if self.codec.twins.get(cls.__name__) is cls:
            return [number, "twin", None, [cls.__name__]]
        known = _standard_class(str(cls.__module__), cls.__name__) is cls and not issubclass(cls, BaseException)
        defined = "" if known else " ".join([name for name in vars(cls) if type(name) is str])
        parents = [] if known else [self.ref(parent, offered=False) for parent in cls.__bases__]
        return [number, "class", None, [str(cls.__module__), cls.__name__, defined, *parents]]


class _Decoder:
    """Trusts nothing: a malformed message raises, and at worst it holds a wrong answer."""

    def __init__(self, codec: Codec, nodes: list[Node]) -> None:
        self.codec = codec
        self.nodes = {node[0]: node for node in nodes}
        self.made: dict[int, Any] = {}

    def run(self, root: Parts) -> list[Any]:
        if self.nodes:
            self.make_all()
        return self.resolve(root)

    def make_all(self) -> None:
        shared = self.codec.shared
        for number, name, _, _ in self.nodes.values():  # Empty containers first, so that cycles can close.
            if name == "instance" or name in KINDS and KINDS[name].fill:
                self.get(number)
        # Contents come after their containers, so going backwards needs no deep recursion.
        backwards = list(self.nodes)[::-1]
        for number in backwards:
            if number in shared and shared[number][1] is object:  # An instance may be hashed by its fields.
                self.fill(number)
        for number in backwards:
            if number not in shared:
                self.get(number)
            elif shared[number][1] is not object:
                self.fill(number)

    def resolve(self, parts: Parts) -> list[Any]:
        if NUMBERS_AND_ATOMS.issuperset(map(type, parts)):
            return list(parts)
        return [part if type(part) in NUMBERS_AND_ATOMS else
                tuple(self.resolve(part[1:])) if part[0] == "tuple" else self.get(part[0]) for part in parts]

    def get(self, number: int) -> Any:
        if number not in self.made:
            if number in self.codec.objects:
                return self.codec.objects[number]
            if number % 2 == self.codec.link.wary:
                raise ValueError("the other side used a number of ours")
            self.made[number] = self.make(*self.nodes[number])
        return self.made[number]

    def fill(self, number: int) -> None:
        kind, base, _ = self.codec.shared[number]
        value = self.codec.objects[number]
        assert kind.fill
        kind.fill(base, value, self.resolve(self.nodes[number][3]))
        self.codec.shared[number] = kind, base, kind.split(base, value)

    def make(self, number: int, name: str, class_ref: list[int] | None, parts: Parts) -> Any:
        cls = None if class_ref is None else self.get(class_ref[0])
        if name == "singleton":
            return SINGLETONS[parts[0]]
        if name == "member" and cls in self.codec.twins.values() and hasattr(cls, "_member_map_"):
            return cls(*self.resolve(parts))  # type: ignore[misc]
        if name in KINDS or name == "instance" and cls in self.codec.twins.values():
            return self.rebuild(number, name, cls, parts)
        if name == "object":
            return self.borrow(number, cls, parts[0])
        value = self.codec.twins[parts[0]] if name == "twin" else self.find_class(*self.resolve(parts))
        self.codec.keep(number, value)
        return value

    def rebuild(self, number: int, name: str, cls: Any, parts: Parts) -> Any:
        kind, base = (KINDS[name], values.standard_type(name)) if name in KINDS else (INSTANCE, object)
        if cls is not None and not issubclass(cls, base):
            raise TypeError(f"not a {name}")
        value = kind.build(base, cls or base, parts if kind.fill else self.resolve(parts))
        if kind.fill:
            self.codec.shared[number] = kind, base, ()
        if kind.fill or cls is not None and cls not in self.codec.twins.values():
            self.codec.keep(number, value)
        return value

    def borrow(self, number: int, cls: Any, hashed: int | None) -> Any:
        if cls is not object and (type(cls) is not mirrors.Mirror or cls.__value_type__ is not object):
            raise TypeError("only a mirror can stand for an object")
        value = object.__new__(cls)
        self.codec.keep(number, value)
        self.codec.hashes[id(value)] = hashed
        return mirrors.awaited(value) if cls.__name__ == "coroutine" else value

    def find_class(self, module: str, name: str, defined: str, *parents: type) -> type:
        return _standard_class(module, name) or mirrors.mirror(
            self.codec.link, module, name, defined.split(), list(parents))


def _standard_class(module: str, name: str) -> type | None:
    """The class of that name here, if it is a value type or an exception of a module already imported."""
    key = f"{module.partition('.')[0]}.{name}"
    if key in KINDS or key in BARE_TYPES:
        return BARE_TYPES.get(key) or values.standard_type(key)
    found = values.imported_class(module, name)
    return found if found and issubclass(found, BaseException) else None


def _hash_of(value: Any) -> int | None:
    try:
        return hash(value)
    except Exception:
        return None
