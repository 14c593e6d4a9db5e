"""Makes new inputs from known calls, by changing their arguments a little. It costs no tokens.

Two right programs may differ on an input that the description rules out, which would be a false
dispute. So a whole argument is empty, zero or negative only if a known one is. Those `edges` are
worth trying only where a user is there to say what they should give. Negative items in a list,
and lists of different lengths, are tried unless the description rules them out.
"""

from __future__ import annotations

import ast
import random
import re
import string
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

from parts.analysis import statements, syntax

MOST = 60
TRIES = 4  # for each input wanted, as a change may give a call that is known already
LONGEST = 300  # characters in a call
STRANGERS = (" ", " ", ".", "!", "_", "-", "0", "7")  # characters that examples tend to leave out
UNSIGNED = re.compile(r"(?i)positive|non.?negative|natural")
PAIRED = re.compile(r"(?i)(equal|same) (length|size)")
ANYTHING: tuple[object, ...] = (True, None, 0, -1, 2.0, "", "1", [])  # for a list that holds several types already


class Seed(NamedTuple):
    """A call whose arguments are all literals."""

    name: str
    keywords: tuple[str | None, ...]  # None for an argument given by position
    values: list[Any]

    def source(self) -> str:
        arguments = (f"{key}=" * bool(key) + _literal(value) for key, value in zip(self.keywords, self.values))
        return f"{self.name}({', '.join(arguments)})"

    def changed(self, place: int, value: object) -> Seed:
        return self._replace(values=[*self.values[:place], value, *self.values[place + 1:]])


def inputs(examples: Sequence[str], proposed: Sequence[str], names: Sequence[str], edges: bool = False,
           description: str = "") -> list[str]:
    """Variations on the calls of `names` in the examples, or if they have none, in the tester's inputs.

    >>> inputs(["assert f([1, 2]) == 3"], [], ["f"], edges=True)[0]
    'f([])'
    """
    seeds = _seeds(examples, names) or _seeds(proposed, names)
    chance = random.Random(0)  # The same inputs every time, so that a replay is exact.
    known = {seed.source() for seed in seeds}
    tried = chain((edge for seed in seeds[:3] if edges for edge in _edges(seed)),
                  (_varied(chance.choice(seeds), seeds, chance) for _ in range(MOST * TRIES if seeds else 0)))
    in_pairs = PAIRED.search(description) and all(map(_is_even, seeds))
    found: dict[str, None] = {}
    for seed in filter(_is_even, tried) if in_pairs else tried:
        found[seed.source()] = None
        if len(found) >= MOST:
            break
    if not UNSIGNED.search(description):
        found.update(dict.fromkeys(signed.source() for seed in seeds[:3] for signed in _signed(seed)))
    return [source for source in found if source not in known and len(source) <= LONGEST]


def _is_even(seed: Seed) -> bool:
    return len({len(value) for value in seed.values if isinstance(value, (list, tuple, str))}) <= 1


def _seeds(checks: Sequence[str], names: Sequence[str]) -> list[Seed]:
    """A call in a lambda is meant to raise, so it is no guide to good inputs."""
    found = []
    for node in syntax.walk([each.node for check in checks for each in statements.parsed(check)], (ast.Lambda,)):
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id in names:
            try:
                values = [ast.literal_eval(each) for each in (*node.args, *(each.value for each in node.keywords))]
            except (TypeError, ValueError):
                continue
            keywords = (*[None] * len(node.args), *(each.arg for each in node.keywords))
            found.append(Seed(node.func.id, keywords, values))
    return [seed for seed in found if seed.values and len(seed.source()) <= LONGEST and _is_faithful(seed)]


def _is_faithful(seed: Seed) -> bool:
    """Whether its values can be written back as literals, which `...` and 1e999 cannot."""
    return sum(isinstance(node, ast.Name) and node.id != "set" for node in ast.walk(ast.parse(seed.source()))) == 1


def _literal(value: Any) -> str:
    """As `repr`, but a set's order does not depend on this process's hashing."""
    return f"{{{', '.join(sorted(map(repr, value)))}}}" if isinstance(value, set) and value else repr(value)


def _edges(seed: Seed) -> Iterator[Seed]:
    for place, value in enumerate(seed.values):
        for edge in (type(value)(), -value if type(value) in (int, float) else value):
            yield seed.changed(place, edge)


def _signed(seed: Seed) -> Iterator[Seed]:
    """Each list of numbers, with every other item negated."""
    for place, value in enumerate(seed.values):
        if isinstance(value, list) and all(type(item) in (int, float) for item in value):
            for odd in (0, 1):
                yield seed.changed(place, [-item if index % 2 == odd else item for index, item in enumerate(value)])


def _varied(seed: Seed, seeds: Sequence[Seed], chance: random.Random) -> Seed:
    alike = [other.values for other in seeds if other[:2] == seed[:2]]
    for _ in range(chance.choice((1, 1, 2, 3, 5, 8))):
        place = chance.randrange(len(seed.values))
        seed = seed.changed(place, _changed(seed.values[place], [other[place] for other in alike], chance))
    return seed


def _changed(value: Any, peers: Sequence[Any], chance: random.Random) -> Any:
    """A value near `value`, and like its `peers`: the values known in the same place."""
    peers = [peer for peer in peers if type(peer) is type(value)] or [value]
    if isinstance(value, bool):
        return not value
    if isinstance(value, (int, float)):
        return _number(value, peers, chance)
    if isinstance(value, str):
        return _text(value, peers, chance)
    if isinstance(value, (list, tuple)):
        return type(value)(_items(list(value), peers, chance))
    if isinstance(value, set):
        return set(_items(sorted(value, key=repr), [tuple(sorted(peer, key=repr)) for peer in peers], chance))
    return _mapping(value, peers, chance) if isinstance(value, dict) and value else value


def _number(value: float, peers: Sequence[float], chance: random.Random) -> float:
    known = chance.choice(peers)
    near = chance.choice((value + 1, value - 1, value + 2, value // 2, -value, known, known * 2,
                          known * 10 + chance.randint(0, 9), chance.randint(1, 12), chance.randint(1, 40)))
    if min(peers) >= 0:
        near = max(abs(near), min(*peers, 1))
    return type(value)(near) if abs(near) < 1e300 else value


def _text(value: str, peers: Sequence[str], chance: random.Random) -> str:
    place, roll = chance.randint(0, len(value)), chance.random()
    is_words = any(character.isalpha() for peer in peers for character in peer) and max(map(len, peers)) > 1
    if is_words and roll < 0.15:
        return value[:place] + chance.choice(STRANGERS) + value[place:]
    if is_words and roll < 0.25:
        return value[:place] + chance.choice(string.ascii_letters) + value[place + 1:]
    return "".join(_rearranged(list(value), [character for peer in peers for character in peer], chance))


def _items(items: list[Any], peers: Sequence[Sequence[Any]], chance: random.Random) -> list[Any]:
    pool = [item for peer in peers for item in peer]
    kinds = {float if type(item) is int else type(item) for item in pool}
    if len(kinds) > 2 and all(isinstance(peer, list) for peer in peers):
        pool += ANYTHING
    if items and (len(kinds) == 2 or chance.random() < 0.5):  # Two types are a record, whose shape must stay.
        place = chance.randrange(len(items))
        return [*items[:place], _changed(items[place], pool, chance), *items[place + 1:]]
    return _rearranged(items, pool, chance)


def _rearranged(items: list[Any], pool: Sequence[Any], chance: random.Random) -> list[Any]:
    if not (items and pool):
        return [chance.choice(pool)] if pool else items
    start, end = sorted(chance.randrange(len(items)) for _ in range(2))
    before, item, after = items[:start], items[start], items[start + 1:]
    return chance.choice((
        [*before, *after] or items,
        [*before, chance.choice(pool), *after],
        [*before, chance.choice(pool), item, *after],
        [*items, chance.choice(pool)],
        [*items[:end], item, *items[end:]],
        items[start:end + 1],
        chance.sample(items, len(items)),
    ))


def _mapping(value: dict[Any, Any], peers: Sequence[dict[Any, Any]], chance: random.Random) -> dict[Any, Any]:
    key = chance.choice(list(value))
    if len(value) > 1 and chance.random() < 0.25:
        return {other: item for other, item in value.items() if other != key}
    return {**value, key: _changed(value[key], [item for peer in peers for item in peer.values()], chance)}
