"""Takes a reply's code apart into top-level statements, to drop its demo and add what it left out.

Nothing here runs the code or rewrites a statement: each is kept whole, with its comments, or not at all.
"""

from __future__ import annotations

import ast
import builtins
import re
import symtable
from collections.abc import Iterable, Sequence
from itertools import takewhile
from typing import NamedTuple

from parts.analysis import syntax
from parts.analysis.syntax import DEFINITIONS

IMPORTS = (ast.Import, ast.ImportFrom)
DEMO_NAMES = frozenset({"print", "pprint", "input", "exit", "quit", "unittest", "doctest", "pytest", "__name__"})
DEMO_ATTRIBUTES = frozenset({"stdin", "stdout", "argv", "exit"})
DEMO_DEFINITION = re.compile(r"(?i)(run_?)?test|main$|check$|demo|example")
BUILTINS = frozenset(vars(builtins))


class Statement(NamedTuple):
    text: str  # With the comments and blank lines above it.
    node: ast.stmt
    binds: frozenset[str]  # The globals that it sets or changes.
    uses: frozenset[str]  # The globals that it reads, inside its functions too.


def parse(source: str) -> list[Statement]:
    """The top-level statements of `source`. Raises SyntaxError."""
    lines = syntax.normalized(source).split("\n")
    found, start = [], 0
    try:
        nodes = syntax.parse("\n".join(lines)).body
        for node, following in zip(nodes, [*nodes[1:], None]):
            end = syntax.last_line(node)
            if following is None or following.lineno > end:  # In `a; b` the last one stands for the line.
                found.append(_statement("\n".join(lines[start:end]), node))
                start = end
    except (MemoryError, RecursionError, ValueError) as error:
        raise SyntaxError(str(error)) from None
    return found


def parsed(source: str) -> list[Statement]:
    """The same, but none if it has a syntax error."""
    try:
        return parse(source)
    except SyntaxError:
        return []


def _statement(text: str, node: ast.stmt) -> Statement:
    module = symtable.symtable(text, syntax.FILENAME, "exec")
    symbols, tables = module.get_symbols(), module.get_children()
    binds = {symbol.get_name() for symbol in symbols if symbol.is_assigned() or symbol.is_imported()}
    uses = {symbol.get_name() for symbol in symbols if symbol.is_referenced()}
    for table in tables:
        tables += table.get_children()
        uses.update(symbol.get_name() for symbol in table.get_symbols() if symbol.is_global())
    return Statement(text, node, frozenset(binds), frozenset(uses))


def join(statements: Iterable[Statement]) -> str:
    return "\n".join(statement.text for statement in statements).strip("\n") + "\n"


def bound(statements: Iterable[Statement]) -> set[str]:
    return {name for statement in statements for name in statement.binds}


def used(statements: Iterable[Statement]) -> set[str]:
    return {name for statement in statements for name in statement.uses}


def missing(statements: Sequence[Statement]) -> set[str]:
    """The names that the statements use and nothing defines."""
    return used(statements) - bound(statements) - BUILTINS


def is_hollow(node: ast.stmt) -> bool:
    """Whether this is only a placeholder: a docstring, `pass`, `...`, or a definition made of those.

    An exception class is complete without a body.
    """
    if isinstance(node, DEFINITIONS):
        bases = (getattr(base, "id", "") for base in getattr(node, "bases", ()))
        return all(map(is_hollow, node.body)) and not any(base.endswith(("Error", "Exception")) for base in bases)
    if isinstance(node, ast.Raise):
        return "NotImplementedError" in ast.dump(node)
    return isinstance(node, ast.Pass) or (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant))


def needed(statements: Sequence[Statement], names: Iterable[str]) -> set[str]:
    """`names`, and every global that they lead to."""
    uses: dict[str, list[frozenset[str]]] = {}
    for statement in statements:
        for name in statement.binds:
            uses.setdefault(name, []).append(statement.uses)
    found = set(names)
    waiting = list(found)
    for name in waiting:
        for more in uses.get(name, ()):
            waiting += more - found
            found |= more
    return found


def without_demo(statements: Sequence[Statement], names: Sequence[str]) -> list[Statement]:
    """Drop what only shows `names` off: prints, asserts, input() and sample calls could crash the import."""
    wanted = needed(statements, names) - BUILTINS  # A demo's `sum = add(1, 2)` is not the `sum` that the code means.
    wanted |= bound(each for each in statements if wanted.intersection(_declared_global(each.node)))
    demo, kept = set(DEMO_NAMES) - set(names), []
    for statement in statements:
        calls = _calls(statement.node, names)
        shows = calls or statement.uses & demo or any(map(_is_noisy, ast.walk(statement.node)))
        if isinstance(statement.node, (*DEFINITIONS, *IMPORTS)):
            kept.append(statement)
            demo |= statement.binds - wanted - set(names) if shows else set()
        elif not shows or statement.binds & wanted.difference(names if calls else ()):
            kept.append(statement)
        else:
            demo |= statement.binds - BUILTINS - set(names)
    return _without_leftovers(kept, names, used(statements))


def _declared_global(node: ast.stmt) -> list[str]:
    return [name for part in syntax.statements([node]) if isinstance(part, ast.Global) for name in part.names]


def _calls(node: ast.stmt, names: Sequence[str]) -> bool:
    """Whether it calls one of `names`, or a method of one."""
    callees = (part.func for part in ast.walk(node) if isinstance(part, ast.Call))
    return any(getattr(getattr(callee, "value", callee), "id", "") in names for callee in callees)


def _is_noisy(node: ast.AST) -> bool:
    return isinstance(node, ast.Assert) or (isinstance(node, ast.Attribute) and node.attr in DEMO_ATTRIBUTES)


def _without_leftovers(statements: Sequence[Statement], names: Sequence[str], once_used: set[str]) -> list[Statement]:
    """Drop the sample data, test functions and imports that only the demo had a use for."""
    last = max((index for index, each in enumerate(statements) if each.binds.intersection(names)), default=0)

    def is_spare(index: int, statement: Statement) -> bool:
        if isinstance(statement.node, DEFINITIONS):
            return bool(DEMO_DEFINITION.match(statement.node.name))
        if isinstance(statement.node, IMPORTS):
            return bool(statement.binds) and statement.binds <= once_used
        return index > last and isinstance(statement.node, (ast.Assign, ast.AnnAssign)) and bool(statement.binds)

    spare = [is_spare(*each) for each in enumerate(statements)]
    wanted = needed(statements, used(each for each, flag in zip(statements, spare) if not flag).union(names))
    data = wanted - BUILTINS | set(names)
    return [each for each, flag in zip(statements, spare)
            if not flag or each.binds & (wanted if isinstance(each.node, IMPORTS) else data)]


def with_support(statements: Sequence[Statement], support: Sequence[Statement]) -> list[Statement]:
    """Put the imports and helpers in `support` above the code, unless it has its own."""
    head = list(takewhile(lambda each: isinstance(each.node, IMPORTS) or is_text(each.node), statements))
    body, defined = list(statements[len(head):]), bound(statements)
    above = _with_imports(head, support) + [
        spaced(each, 2) for each in support
        if not (isinstance(each.node, IMPORTS) or is_text(each.node) or each.binds & defined)]
    if body and len(above) > len(head):
        body[0] = spaced(body[0], 2)
    return above + body


def _with_imports(head: Sequence[Statement], support: Sequence[Statement]) -> list[Statement]:
    merged, present = list(head), {ast.dump(each.node) for each in head}
    after_docstring = int(bool(head) and is_text(head[0].node))
    for each in support:
        if isinstance(each.node, IMPORTS) and ast.dump(each.node) not in present:
            present.add(ast.dump(each.node))
            must_lead = getattr(each.node, "module", "") == "__future__"
            merged.insert(after_docstring if must_lead else len(merged), spaced(each, 0))
    return merged


def is_text(node: ast.stmt) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant) and isinstance(node.value.value, str)


def spaced(statement: Statement, blank_lines: int) -> Statement:
    return statement._replace(text="\n" * blank_lines + statement.text.lstrip("\n"))
