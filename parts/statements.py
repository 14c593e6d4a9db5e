"""Takes a reply's code apart into top-level statements, to drop its demo and add what it left out.

Nothing here runs the code or rewrites a statement: each is kept whole, with its comments, or not at all.
"""

from __future__ import annotations

import ast
import builtins
import re
import symtable
import warnings
from collections.abc import Iterable, Sequence
from typing import NamedTuple

DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
IMPORTS = (ast.Import, ast.ImportFrom)
DEMO_NAMES = frozenset({"print", "pprint", "input", "exit", "quit", "unittest", "doctest", "pytest", "__name__"})
DEMO_ATTRIBUTES = frozenset({"stdin", "stdout", "argv", "exit"})
DEMO_DEFINITION = re.compile(r"(?i)(run_?)?test|main$|check$|demo|example")
FILENAME = "<reply>"


class Statement(NamedTuple):
    text: str  # With the comments and blank lines above it.
    node: ast.stmt
    binds: frozenset[str]  # The globals that it sets or changes.
    uses: frozenset[str]  # The globals that it reads, inside its functions too.


def parse(source: str) -> list[Statement]:
    """The top-level statements of `source`. Raises SyntaxError."""
    # A model's "\d" is not worth a warning on our terminal, and catch_warnings is not safe in threads.
    warnings.filterwarnings("ignore", module=FILENAME)
    lines = source.split("\n")
    found, start = [], 0
    try:
        nodes = ast.parse(source, FILENAME).body
        for node, following in zip(nodes, [*nodes[1:], None]):
            end = node.end_lineno or node.lineno
            if following is None or following.lineno > end:  # In `a; b` the last one stands for the line.
                found.append(_statement("\n".join(lines[start:end]), node))
                start = end
    except (MemoryError, RecursionError, ValueError) as error:
        raise SyntaxError(str(error)) from None
    return found


def _statement(text: str, node: ast.stmt) -> Statement:
    module = symtable.symtable(text, FILENAME, "exec")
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


def missing(statements: Sequence[Statement]) -> set[str]:
    """The names that the statements use and nothing defines."""
    return {name for statement in statements for name in statement.uses} - bound(statements) - set(vars(builtins))


def is_hollow(node: ast.stmt) -> bool:
    """Whether this is only a placeholder: a docstring, `pass`, `...`, or a definition made of those."""
    if isinstance(node, DEFINITIONS):
        return all(map(is_hollow, node.body))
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
    wanted = needed(statements, names)
    last = max((index for index, each in enumerate(statements) if each.binds.intersection(names)), default=0)
    demo, kept = set(DEMO_NAMES), []
    for index, statement in enumerate(statements):
        if statement.binds & wanted or not _is_demo(statement, names, demo, index > last):
            kept.append(statement)
        else:
            demo |= statement.binds
    used = {name for statement in kept for name in statement.uses} | wanted
    demo_only = {name for statement in statements for name in statement.uses} - used
    return [each for each in kept if not (isinstance(each.node, IMPORTS) and each.binds and each.binds <= demo_only)]


def _is_demo(statement: Statement, names: Sequence[str], demo: set[str], trailing: bool) -> bool:
    node = statement.node
    if isinstance(node, IMPORTS):
        return False
    if isinstance(node, DEFINITIONS):
        return bool(DEMO_DEFINITION.match(node.name))
    if statement.uses & demo or (trailing and isinstance(node, ast.Assign) and statement.binds):
        return True
    return any(
        isinstance(part, ast.Assert)
        or (isinstance(part, ast.Attribute) and part.attr in DEMO_ATTRIBUTES)
        or (isinstance(part, ast.Call) and ast.unparse(part.func).partition(".")[0] in names)
        for part in ast.walk(node)
    )


def with_support(statements: Sequence[Statement], support: Sequence[Statement]) -> list[Statement]:
    """Put the imports and helpers in `support` above the code, unless it has its own."""
    start = next((index for index, each in enumerate(statements)
                  if not isinstance(each.node, IMPORTS) and not _is_text(each.node)), len(statements))
    head, body = list(statements[:start]), list(statements[start:])
    imported, defined = {ast.dump(each.node) for each in head}, bound(statements)
    helpers = []
    for each in support:
        if isinstance(each.node, IMPORTS) and ast.dump(each.node) not in imported:
            imported.add(ast.dump(each.node))
            first = getattr(each.node, "module", "") == "__future__"
            head.insert(int(bool(head) and _is_text(head[0].node)) if first else len(head), _spaced(each, 0))
        elif not isinstance(each.node, IMPORTS) and not _is_text(each.node) and not each.binds & defined:
            defined |= each.binds if isinstance(each.node, DEFINITIONS) else set()
            helpers.append(_spaced(each, 2))
    if body and (helpers or len(head) > start):
        body[0] = _spaced(body[0], 2)
    return head + helpers + body


def _is_text(node: ast.stmt) -> bool:
    return isinstance(node, ast.Expr) and is_hollow(node)


def _spaced(statement: Statement, blank_lines: int) -> Statement:
    return statement._replace(text="\n" * blank_lines + statement.text.lstrip("\n"))
