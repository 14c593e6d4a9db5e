"""Drops the demonstration that a model puts under its code, where a wrong `assert` or an `input()` would crash it.

Deleting a line that right code needs is far worse than keeping a demonstration: `mending.loadable` can
still drop that, once running has shown its harm. So a line goes only if all of this holds:

- it shows something (prints, asserts, reads input, runs tests), or only prepares a line that does;
- it does nothing else, nor do the helpers that it calls;
- it touches no data that the remaining code can reach.
"""

from __future__ import annotations

import ast
import builtins
import functools
import re
from collections.abc import Collection, Sequence

from parts.analysis import statements, syntax
from parts.analysis.statements import BUILTINS, IMPORTS, Statement
from parts.analysis.syntax import DEFINITIONS, FUNCTIONS

SHOWING = re.compile(r"(pprint\.)?p?print|input|(sys\.)?exit|quit|sys\.std[\w.]+|(unit|py)test\.main|doctest\.\w+")
READING = re.compile(r"\b(input|stdin|argv|argparse|fileinput)\b")
TESTING = re.compile(r"\b(assert|doctest|unittest|pytest|test_\w+)\b")
HEADING = re.compile(r"(?im)^ *#+ *(examples?( us\w+)?|usage|demo\w*|test(s|ing)?( cases?| the .*)?|driver \w+)\W*$")
TEST_NAME = re.compile(r"test_|Test[A-Z_]|\w*Tests?$")
FAR_REACHING = frozenset({"open", "setattr", "delattr", "exec", "eval", "globals", "vars", "locals", "__import__"})


def without(code: Sequence[Statement], names: Sequence[str], given: Collection[str] = ()) -> list[Statement]:
    r"""`code` without what only shows `names` off. The stub's names, in `given`, are never taken for samples.

    >>> code = statements.parse("T = []\nT.append(1)\ndef f(i): return T[i]\nfirst = 0\nprint(f(first))")
    >>> statements.join(without(code, ["f"]))
    'T = []\nT.append(1)\ndef f(i): return T[i]\n'
    """
    reader = _Reader(code, names)
    spare = reader.shows()
    spare |= reader.preparations(spare, given)
    while back := reader.still_needed(spare):
        spare -= back
    return [each for index, each in enumerate(code) if index not in spare]


def is_test(statement: Statement) -> bool:
    """Whether it defines a function or a class that is named like a test."""
    return isinstance(statement.node, DEFINITIONS) and bool(TEST_NAME.match(statement.node.name))


class _Reader:
    """Sorts the statements of one piece of code, which it refers to by their indexes."""

    def __init__(self, code: Sequence[Statement], names: Sequence[str]) -> None:
        self.code, self.names = code, frozenset(names)
        self.helpers = {each.node.name: each for each in code
                        if isinstance(each.node, DEFINITIONS) and each.node.name not in names}
        self.imported = statements.bound(each for each in code if isinstance(each.node, IMPORTS))
        self.outside = self.names | self.imported | FAR_REACHING | statements.missing(code)
        self.fixed = statements.missing(code) | statements.bound(  # The names that hold no data.
            each for each in code
            if _is_plain(each) or (isinstance(each.node, DEFINITIONS) and each.binds & self.names))
        self.reach = functools.cache(self._reach)
        self.last = max((index for index, each in enumerate(code)
                         if isinstance(each.node, DEFINITIONS) and each.binds & self.names), default=-1)

    def shows(self) -> set[int]:
        """The statements that show something. Once a demonstration has begun, so does a bare call of the code."""
        found, begun = set(), False
        for index, each in enumerate(self.code):
            begun = begun or (index > self.last and bool(HEADING.search(each.text)))
            if statements.is_main_guard(each.node):  # It never runs on import, but may be a program's way in.
                spare = self._is_demo_guard(index)
            elif isinstance(each.node, (*DEFINITIONS, *IMPORTS)):
                spare = is_test(each) and (self._leads_to_code(index) or "unittest" in each.uses)
            else:
                parts = self._parts(index)
                showing = any(map(_is_showing, parts))
                begun = begun or (showing and index > self.last and self._leads_to_code(index))
                is_bare = any(isinstance(part, ast.Expr) and self._tries(part.value) for part in parts)
                spare = self._is_harmless(parts) and (begun if is_bare else showing or self._overwrites(each))
            if spare:
                found.add(index)
        return found

    def preparations(self, shows: set[int], given: Collection[str]) -> set[int]:
        """The samples, helpers and imports that `shows` use, and the lines that work on those samples."""
        setters: dict[str, list[int]] = {}
        readers: dict[str, list[int]] = {}
        for index, each in enumerate(self.code):
            for name in each.binds - self.names.union(given):
                setters.setdefault(name, []).append(index)
            for name in each.uses - self.imported - self.helpers.keys():
                readers.setdefault(name, []).append(index)
        found, seen = list(shows), set(shows)
        for index in found:
            near = {other for name in self.code[index].uses for other in setters.pop(name, ())}
            near |= {other for name in self.code[index].binds for other in readers.pop(name, ())}
            found += filter(self._may_prepare, near - seen)
            seen |= near
        return set(found)

    def still_needed(self, spare: set[int]) -> set[int]:
        """Those of `spare` that set a name which the rest uses, or that may change its data."""
        kept = [each for index, each in enumerate(self.code) if index not in spare]
        live = statements.used(kept) | self.names
        live -= _meant_as_builtins(kept) - self.fixed - self.names
        data = live - self.fixed - (BUILTINS - statements.bound(self.code))
        data |= statements.bound(each for each in kept if each.uses & data) - self.fixed  # It may be a part of it.

        def is_needed(index: int) -> bool:
            each = self.code[index]
            if statements.is_main_guard(each.node) or self._overwrites(each):
                return False
            if isinstance(each.node, (*DEFINITIONS, *IMPORTS)):
                joins = statements.read_at_once(*each.nodes) & {*data, *self.helpers}  # a base, or a registry
                return bool(each.binds & live or joins - statements.bound(filter(is_test, self.code)))
            return bool(each.binds & live or self.reach(index) & data)

        return set(filter(is_needed, spare))

    def _reach(self, index: int) -> set[str]:
        """The names that a statement uses, itself or through helpers."""
        uses = self.code[index].uses
        return statements.needed(list(self.helpers.values()), uses) if uses & self.helpers.keys() else set(uses)

    def _leads_to_code(self, index: int) -> bool:
        return bool(self.reach(index) & self.names)

    def _may_prepare(self, index: int) -> bool:
        each = self.code[index]
        if isinstance(each.node, IMPORTS):
            return all(isinstance(node, IMPORTS) for node in each.nodes)
        if index < self.last or statements.is_main_guard(each.node):
            return False
        if isinstance(each.node, DEFINITIONS):  # Any other may be an answer too, which nobody had named.
            return not each.node.decorator_list and any(map(_is_showing, syntax.walk(each.nodes)))
        is_constant = any(name.isupper() and len(name) > 1 for name in each.binds)
        return not is_constant and self._is_harmless(self._parts(index))

    def _parts(self, index: int) -> list[ast.AST]:
        """All that a statement and its helpers do, without what they only do to show its result."""
        found: list[ast.AST] = [*self.code[index].nodes]
        found += [self.helpers[name].node for name in self.reach(index) if name in self.helpers]
        for part in found:
            if isinstance(part, ast.Call) and self._tries(part):
                found += [*part.args, *part.keywords]
            elif _is_showing(part):  # Even there, `f.register(...)` does more than call the code.
                owners = (getattr(getattr(each, "func", None), "value", None) for each in ast.walk(part))
                found += [owner for owner in owners if isinstance(owner, ast.Name) and owner.id in self.names]
            else:
                found += syntax.children(part)
        return found

    def _is_harmless(self, parts: Sequence[ast.AST]) -> bool:
        """Whether they leave modules and files alone, and use the code only by calling it."""
        for part in parts:
            is_read = isinstance(part, ast.Name) and isinstance(part.ctx, ast.Load)
            if isinstance(part, IMPORTS) or (is_read and getattr(part, "id", "") in self.outside):
                return False
        return True

    def _tries(self, node: ast.AST) -> bool:
        return isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id in self.names

    def _overwrites(self, each: Statement) -> bool:
        """Whether it is like `sum = add(1, 2)` or `add = add(1, 2)`, whose name the code means otherwise."""
        if not (isinstance(each.node, ast.Assign) and self._tries(each.node.value)):
            return False
        return each.binds <= BUILTINS | (self.names & each.uses) and bool(each.binds)

    def _is_demo_guard(self, index: int) -> bool:
        """Whether a main guard reads no input, and tests the code, prints samples or calls itself an example."""
        guard, reach = self.code[index], self.reach(index)
        text = statements.join([guard, *(each for each in self.code if each.binds & reach - self.imported)])
        if getattr(guard.node, "orelse", ()) or "main" in self.names or READING.search(text):
            return False
        body = syntax.clauses(guard.node)
        prints = any(map(_is_showing, syntax.walk(body))) and bool(guard.uses & self.names)
        only_samples = prints and all(isinstance(node, (ast.Assign, ast.Expr)) for node in body)
        return only_samples or bool(TESTING.search(guard.text) or HEADING.search(guard.text))


def _is_showing(node: ast.AST) -> bool:
    if isinstance(node, ast.Call):
        return isinstance(node.func, (ast.Name, ast.Attribute)) and bool(SHOWING.fullmatch(_dotted(node.func)))
    return isinstance(node, ast.Assert) or (isinstance(node, ast.Attribute) and _dotted(node) == "sys.stdin")


def _dotted(node: ast.AST) -> str:
    words = []
    while isinstance(node, ast.Attribute):
        words.append(node.attr)
        node = node.value
    return ".".join([getattr(node, "id", ""), *reversed(words)])


def _meant_as_builtins(code: Sequence[Statement]) -> set[str]:
    """The built-in names that a sample such as `list = [1, 2]` must not replace: types, and what the code calls."""
    nodes = syntax.walk(node for each in code for node in each.nodes)
    called = {getattr(node.func, "id", "") for node in nodes if isinstance(node, ast.Call)}
    passed = {getattr(node.value, "id", "") for node in nodes if isinstance(node, ast.keyword)}
    return {name for name, value in vars(builtins).items()
            if name in called or name in passed or isinstance(value, type)}


def _is_plain(statement: Statement) -> bool:
    """Whether it binds what holds no data of the program's: a module, or a function with no decorator or default."""
    node = statement.node
    return isinstance(node, IMPORTS) or (isinstance(node, FUNCTIONS) and not node.decorator_list and all(
        isinstance(default, ast.Constant) for default in node.args.defaults))
