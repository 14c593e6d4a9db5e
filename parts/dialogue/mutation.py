"""Makes new inputs from known calls, by changing their arguments a little. It costs no tokens.

Two right programs may differ on an input that the description rules out, which would be a false
dispute. So a new value keeps what all known values in its place have in common: their sign, their
characters, their length or their order.
"""

from __future__ import annotations

import ast
import random
from collections.abc import Sequence
from typing import Any

from parts.analysis import statements, syntax

MOST = 40
TRIES = 8  # for each input wanted, as a change may give a call that is known already
LONGEST = 300  # characters in a call


def inputs(examples: Sequence[str], proposed: Sequence[str], names: Sequence[str]) -> list[str]:
    """Variations on the calls of `names` in the examples, or if they have none, in the tester's inputs.

    >>> inputs(["assert f([1, 2]) == 3"], [], ["f"])[0].startswith("f([")
    True
    """
    seeds = _calls(examples, names) or _calls(proposed, names)
    chance = random.Random(0)  # The same inputs every time, so that a replay is exact.
    known = {_source(*seed) for seed in seeds}
    found: dict[str, None] = {}
    for _ in range(MOST * TRIES if seeds else 0):
        name, keywords, values = chance.choice(seeds)
        alike = [other for *shape, other in seeds if shape == [name, keywords]]
        changed = list(values)
        for _ in range(chance.choice((1, 1, 2, 3))):
            place = chance.randrange(len(values))
            changed[place] = _changed(changed[place], [other[place] for other in alike], chance)
        source = _source(name, keywords, changed)
        if source not in known and len(source) <= LONGEST:
            found[source] = None
        if len(found) == MOST:
            break
    return list(found)


Seed = tuple[str, list[Any], list[Any]]  # the function, each argument's keyword or None, and the values


def _calls(checks: Sequence[str], names: Sequence[str]) -> list[Seed]:
    """The calls whose arguments are all literals. One that is meant to raise is no guide to good inputs."""
    found = []
    for node in syntax.walk([each.node for check in checks for each in statements.parsed(check)], (ast.Lambda,)):
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id in names:
            try:
                values = [ast.literal_eval(each) for each in (*node.args, *(each.value for each in node.keywords))]
            except (TypeError, ValueError):
                continue
            if values:
                found.append((node.func.id, [*[None] * len(node.args), *(each.arg for each in node.keywords)], values))
    return found


def _source(name: str, keywords: Sequence[str | None], values: Sequence[Any]) -> str:
    return f"{name}({', '.join(f'{key}=' * bool(key) + _literal(value) for key, value in zip(keywords, values))})"


def _literal(value: Any) -> str:
    """As `repr`, but a set's order does not depend on this process's hashing."""
    return f"{{{', '.join(sorted(map(repr, value)))}}}" if isinstance(value, set) and value else repr(value)


def _changed(value: Any, peers: Sequence[Any], chance: random.Random) -> Any:
    """A value near `value`, and like its `peers`: the values known in the same place."""
    peers = [peer for peer in peers if type(peer) is type(value)] or [value]
    if isinstance(value, bool):
        return not value
    if isinstance(value, (int, float)):
        return _number(value, peers, chance)
    if isinstance(value, str):
        return "".join(_items(list(value), [list(peer) for peer in peers], chance))
    if isinstance(value, (list, tuple)):
        return type(value)(_items(list(value), peers, chance))
    if isinstance(value, set):
        return set(_items(sorted(value, key=repr), [sorted(peer, key=repr) for peer in peers], chance))
    if isinstance(value, dict):
        return _mapping(value, peers, chance)
    return value


def _mapping(value: dict[Any, Any], peers: Sequence[dict[Any, Any]], chance: random.Random) -> dict[Any, Any]:
    if not value:
        return value
    key = chance.choice(list(value))
    if len(value) > 1 and chance.random() < 0.25:
        return {other: item for other, item in value.items() if other != key}
    return {**value, key: _changed(value[key], [item for peer in peers for item in peer.values()], chance)}


def _number(value: float, peers: Sequence[float], chance: random.Random) -> float:
    near = chance.choice((value + 1, value - 1, value + 2, value * 2, value // 2, chance.choice(peers),
                          chance.randint(1, 12), chance.randint(1, 40)))
    lowest = min(peers)
    if lowest >= 0:
        near = max(abs(near), min(lowest, 1))
    return type(value)(near)


def _items(items: list[Any], peers: Sequence[Sequence[Any]], chance: random.Random) -> list[Any]:
    pool = [item for peer in peers for item in peer]
    if not pool:
        return items
    if not items:
        return [chance.choice(pool)]
    place, other = chance.randrange(len(items)), chance.randrange(len(items))
    mixed = len({type(item) for item in items}) > 1
    step = "change" if mixed else chance.choice(("change", "change", "drop", "add", "repeat", "swap", "cut"))
    if step == "change":
        is_character = isinstance(items[place], str) and len(items[place]) == 1
        items[place] = chance.choice(pool) if is_character else _changed(items[place], pool, chance)
    elif step == "drop" and len(items) > 1:
        del items[place]
    elif step == "add":
        items.insert(place, chance.choice(pool))
    elif step == "repeat":
        items.insert(other, items[place])
    elif step == "swap":
        items[place], items[other] = items[other], items[place]
    elif step == "cut":
        items = items[min(place, other):max(place, other) + 1]
    return items
