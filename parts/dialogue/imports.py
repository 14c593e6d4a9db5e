"""Finds the standard-library import that a missing name stands for, when there is only one that it can be.

A name must also be *used* as that thing. `string.digits` lacks an import, but `string.lower()` lacks a variable.
"""

from __future__ import annotations

import ast
import importlib
from collections.abc import Collection, Sequence

from parts.analysis import statements, syntax
from parts.analysis.statements import Statement

# Only these are ever imported to see what they hold, since importing some standard modules does things.
MODULES = """abc argparse array ast asyncio base64 binascii bisect calendar cmath codecs collections collections.abc
    concurrent.futures configparser contextlib copy csv dataclasses datetime decimal difflib enum fnmatch fractions
    functools glob gzip hashlib heapq hmac html inspect io ipaddress itertools json keyword logging math numbers
    operator os pathlib pickle pprint queue random re secrets shlex shutil sqlite3 statistics string struct subprocess
    sys tempfile textwrap threading time traceback types typing unicodedata unittest unittest.mock urllib.parse uuid
    warnings weakref zipfile zlib"""
# Not `count`, `product` or `log`: a helper that the model forgot to write could mean anything by those.
WELL_KNOWN = {
    "abc": "ABC ABCMeta abstractmethod",
    "bisect": "bisect_left bisect_right insort insort_left insort_right",
    "collections": "ChainMap Counter OrderedDict defaultdict deque namedtuple",
    "contextlib": "contextmanager redirect_stdout",
    "copy": "deepcopy",
    "dataclasses": "asdict astuple dataclass field",
    "datetime": "date datetime timedelta timezone",
    "decimal": "Decimal ROUND_HALF_EVEN ROUND_HALF_UP",
    "enum": "Enum IntEnum auto",
    "fractions": "Fraction",
    "functools": "cache cached_property cmp_to_key lru_cache partial reduce singledispatch total_ordering wraps",
    "heapq": "heapify heappop heappush heappushpop heapreplace nlargest nsmallest",
    "io": "BytesIO StringIO",
    "itertools": "accumulate chain combinations combinations_with_replacement dropwhile groupby islice permutations "
                 "starmap takewhile zip_longest",
    "math": "acos asin atan atan2 ceil comb cos factorial floor gcd hypot inf isclose isqrt lcm log10 log2 pi radians "
            "sin sqrt tan",
    "operator": "attrgetter itemgetter",
    "pathlib": "Path",
    "string": "ascii_letters ascii_lowercase ascii_uppercase",
    "typing": "Any Callable ClassVar DefaultDict Deque Dict FrozenSet Generator Generic Hashable Iterable Iterator "
              "List Literal Mapping NamedTuple Optional Protocol Sequence Set Tuple Type TypeVar TypedDict Union",
    "unittest": "TestCase",
    "unittest.mock": "MagicMock Mock",
}
HOME = {name: module for module, names in WELL_KNOWN.items() for name in names.split()}


def lacking(code: Sequence[Statement], given: Collection[str] = ()) -> list[str]:
    """The import lines that `code` forgot, where the names in `given` come from elsewhere.

    >>> lacking(statements.parse("def f(x: List): return math.e * reduce(max, x) + string.lower()"))
    ['from functools import reduce', 'from typing import List', 'import math']
    """
    missing = statements.missing(code).difference(given)
    if not missing:
        return []
    nodes = syntax.walk(node for each in code for node in each.nodes)
    for node in nodes:
        if isinstance(node, ast.ImportFrom) and node.names[0].name == "*":
            if node.module not in MODULES.split():
                return []  # It may supply anything.
            missing -= set(dir(importlib.import_module(node.module or "")))
    parents = {id(child): node for node in nodes for child in syntax.children(node)}
    lines: set[str] = set()
    for name in missing:
        places = [(node, parents[id(node)]) for node in nodes if isinstance(node, ast.Name) and node.id == name]
        lines.update(_as_module(name, [parent for _, parent in places]) or _as_member(name, places))
    return sorted(lines)


def _as_module(name: str, parents: Sequence[ast.AST]) -> list[str]:
    modules, lines = MODULES.split(), []
    for parent in parents:
        if not isinstance(parent, ast.Attribute):
            return []
        if f"{name}.{parent.attr}" in modules:
            lines.append(f"import {name}.{parent.attr}")
        elif name in modules and hasattr(importlib.import_module(name), parent.attr):
            lines.append(f"import {name}")
        else:
            return []
    return lines


def _as_member(name: str, places: Sequence[tuple[ast.Name, ast.AST]]) -> list[str]:
    if name not in HOME:
        return []
    thing = getattr(importlib.import_module(HOME[name]), name)

    def fits(node: ast.Name, parent: ast.AST) -> bool:
        if isinstance(parent, ast.Attribute):
            return hasattr(thing, parent.attr)
        if isinstance(parent, ast.Call) and parent.func is node:
            return callable(thing)
        if name[0].isupper() or not callable(thing):
            return True
        # A function that is not called is a decorator, an annotation or an argument. `cache[n]` is a variable.
        is_type = isinstance(thing, type) and isinstance(parent, (ast.arg, ast.AnnAssign))
        return is_type or isinstance(parent, (*syntax.DEFINITIONS, ast.Call, ast.keyword))

    return [f"from {HOME[name]} import {name}"] if all(fits(*place) for place in places) else []
