"""Says what each statement of a reply is: a new version of an old one, an addition, or only a demonstration."""

from __future__ import annotations

import ast
import difflib
import re
from collections.abc import Sequence
from typing import NamedTuple

from parts.analysis import statements, syntax
from parts.analysis.statements import IMPORTS, is_hollow
from parts.analysis.syntax import DEFINITIONS, FUNCTIONS
from parts.workspace import fitting, source
from parts.workspace.source import Source, assigned, names_in

ALIKE = 0.6  # A statement with no name stands for an old one that has this share of its text.
ROLE = re.compile(r"\.(setter|deleter|register\b.*)|\b(overload)$")  # decorators that let functions share a name
TALKS = frozenset({"print", "pprint", "input", "exit", "quit", "argv", "stdin", "stdout", "__name__"})


class Partner(NamedTuple):
    name: str
    node: ast.stmt


def key(node: ast.stmt) -> tuple[str, ...]:
    """What a statement goes by: its name, then whatever tells it from others of that name."""
    if not isinstance(node, DEFINITIONS):
        return assigned(node)
    roles = (ROLE.search(ast.unparse(each)) for each in node.decorator_list)
    signature = [ast.dump(node.args)] if isinstance(node, FUNCTIONS) else []
    marks = [role[0] for role in roles if role]
    return node.name, *marks, *(signature if {"overload", ".register"}.intersection(marks) else ())


def meant(body: Sequence[ast.stmt]) -> list[ast.stmt]:
    """The statements that say something. Of two versions of one the later counts, unless it is a placeholder."""
    said: dict[object, ast.stmt] = {}
    for node in body:
        if not (is_filler(node) or isinstance(node, IMPORTS) or (key(node) in said and is_hollow(node))):
            said[key(node) or node] = node
    return list(said.values())


def partner(old: Source, owner: syntax.Block, prefix: str, new: Source, node: ast.stmt, focus: Sequence[str],
            program: bool) -> Partner | None:
    """The statement of `owner` that `node` stands for. Of several with its name, it is the one most like it."""
    def likeness(was: ast.stmt) -> float:
        before, after = (re.findall(r"\w+|\S", text) for text in (old.text(was), new.text(node)))
        return difflib.SequenceMatcher(None, before, after).ratio()

    def is_counterpart(was: ast.stmt) -> bool:
        if is_guard(node):  # One that does less than the file's own is the model showing its work off.
            return is_guard(was) and (program or names_in(was) - TALKS <= names_in(node))
        if _subject(node):  # Of a row of calls such as `register("a", f)`, the first argument says which is meant.
            return _subject(was) == _subject(node)
        return type(was) is type(node) and likeness(was) >= ALIKE

    if key(node):
        own = [each for each in syntax.statements(owner.body, DEFINITIONS) if isinstance(each, ast.stmt)]
        found = _named(node, [Partner(prefix + key(each)[0], each) for each in own if key(each)])
    else:
        found = [Partner(old.title(each), each) for each in owner.body if is_counterpart(each)]
    if isinstance(node, DEFINITIONS) and not prefix:
        found = _inner(old, new, node, focus, found) or found
    return max(reversed(found), key=lambda each: len(found) > 1 and likeness(each.node), default=None)


def _subject(node: ast.stmt) -> list[str]:
    call = node.value if isinstance(node, ast.Expr) else None
    return [*map(ast.dump, [call.func, *call.args[:1]])] if isinstance(call, ast.Call) else []


def _named(node: ast.stmt, candidates: Sequence[Partner]) -> list[Partner]:
    """A function that came without its decorators may be any of those with its name."""
    candidates = [each for each in candidates if getattr(each.node, "name", key(node)[0]) == key(node)[0]]
    same = [each for each in candidates if key(each.node) == key(node)]
    bare = isinstance(node, FUNCTIONS) and not node.decorator_list
    return [each for each in candidates if key(each.node)[0] == key(node)[0]] if bare else same


def _inner(old: Source, new: Source, node: syntax.Definition, focus: Sequence[str],
           outer: Sequence[Partner]) -> list[Partner]:
    """The methods and nested functions that a definition at the reply's top level may be."""
    inner = _named(node, [Partner(name, each) for name, each in old.definitions
                          if "." in name and is_method(each) >= is_method(node)])
    shown = [each for each in inner if any(f"{each.name}.".startswith(f"{name}.") for name in focus)]
    if is_method(node) and not (outer and outer[0].name in focus and is_method(outer[0].node)):
        return shown or inner
    # Beside the function that holds it, the same name is a helper that has moved out.
    given = {name for name, _ in new.definitions}
    return [each for each in shown if each.name.partition(".")[0] not in given
            and not (outer and (outer[0].name in focus or each.name not in focus))]


def is_same(was: ast.stmt, now: ast.stmt, keep_examples: bool) -> bool:
    """Whether only comments and layout differ, once what was not repeated is put back."""
    if not (isinstance(was, FUNCTIONS) and isinstance(now, FUNCTIONS)):
        return ast.dump(was) == ast.dump(now)

    def meaning(node: syntax.Function) -> list[object]:
        code = [*(node.decorator_list or was.decorator_list), node.args, *filter(None, [node.returns]),
                *node.body[bool(source.docstring(node)):]]
        return [type(node), *map(ast.dump, code)]

    return meaning(was) == meaning(now) and (ast.get_docstring(was) == ast.get_docstring(now)
                                             or fitting.keeps_docstring(was, now, keep_examples))


def is_demo(old: Source, node: ast.stmt, reply: Sequence[ast.stmt], focus: Sequence[str]) -> bool:
    """Whether a new top-level statement only shows the code off."""
    if isinstance(node, DEFINITIONS):
        is_test = node.name.startswith(("test_", "Test")) or "TestCase" in names_in(*getattr(node, "bases", ()))
        return is_test and node.name not in names_in(old.tree)
    if not assigned(node):
        called = names_in(*(part.func for part in syntax.walk([node]) if isinstance(part, ast.Call)))
        tries_it = any(name.rpartition(".")[2] in called for name in focus)
        return isinstance(node, ast.Assert) or bool(names_in(node) & TALKS) or tries_it
    shows = any(not key(each) and is_demo(old, each, (), focus) for each in reply)
    needed = names_in(old.tree, *(each for each in reply if isinstance(each, DEFINITIONS)))
    return shows and not needed.intersection(assigned(node))


def is_filler(node: ast.stmt) -> bool:
    return isinstance(node, (ast.Pass, ast.Expr)) and statements.is_hollow(node)


def is_method(node: ast.stmt) -> bool:
    if not isinstance(node, FUNCTIONS):
        return False
    first = [each.arg for each in [*node.args.posonlyargs, *node.args.args][:1]]
    return first == ["self"] or bool({"classmethod", "staticmethod"} & names_in(*node.decorator_list))


def is_guard(node: ast.stmt) -> bool:
    return isinstance(node, ast.If) and "__name__" in names_in(node.test)


def is_script(body: Sequence[ast.stmt]) -> bool:
    """Whether running these statements talks to a user, or starts a `main`."""
    return any("input" in names_in(node) if assigned(node) else names_in(node) & {*TALKS, "main"}
               for node in body if not isinstance(node, DEFINITIONS))
