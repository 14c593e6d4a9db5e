"""Takes code apart into top-level statements, and says what each one binds, uses, and whether it is a placeholder.

Nothing here runs the code or rewrites a statement: each is kept whole, with its comments, or not at all.
"""

from __future__ import annotations

import ast
import builtins
import symtable
from collections.abc import Iterable, Sequence
from itertools import takewhile
from typing import NamedTuple

from parts.analysis import syntax
from parts.analysis.syntax import DEFINITIONS

IMPORTS = (ast.Import, ast.ImportFrom)
BUILTINS = frozenset(vars(builtins))


class Statement(NamedTuple):
    text: str  # With the comments and blank lines above it.
    nodes: tuple[ast.stmt, ...]  # Several only for a line such as `a; b`.
    binds: frozenset[str]  # The globals that it sets.
    uses: frozenset[str]  # The globals that it reads, inside its functions too.

    @property
    def node(self) -> ast.stmt:
        return self.nodes[-1]


def parse(source: str) -> list[Statement]:
    """The top-level statements of `source`. Raises SyntaxError."""
    lines = syntax.normalized(source).split("\n")
    found, start, first = [], 0, 0
    try:
        nodes = syntax.parse("\n".join(lines)).body
        for after, node in enumerate(nodes, 1):
            end = syntax.last_line(node)
            if after == len(nodes) or nodes[after].lineno > end:
                text, together = "\n".join(lines[start:end]), tuple(nodes[first:after])
                found.append(Statement(text, together, binds(*together), _globals_read(text)))
                start, first = end, after
    except (MemoryError, RecursionError, ValueError) as error:
        raise SyntaxError(str(error)) from None
    return found


def parsed(source: str) -> list[Statement]:
    """The same, but none if it has a syntax error."""
    try:
        return parse(source)
    except SyntaxError:
        return []


def binds(*nodes: ast.AST) -> frozenset[str]:
    r"""The names that `nodes` set in the scope where they stand. What a function or a comprehension sets is its own.

    >>> sorted(binds(ast.parse("import os.path\nfor a in [b for b in c]:\n  def f(d): e = 1")))
    ['a', 'f', 'os']
    """
    found = set()
    for node in evaluated(*nodes):
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            found.add(node.id)
        elif isinstance(node, IMPORTS):
            found.update((alias.asname or alias.name).partition(".")[0] for alias in node.names)
        else:  # A definition, an `except ... as`, or a pattern.
            found.update(name for field in ("name", "rest") if isinstance(name := getattr(node, field, None), str))
    return frozenset(found - {"*"})


def evaluated(*nodes: ast.AST) -> list[ast.AST]:
    """The nodes that are evaluated in the scope where `nodes` stand: a function's decorators, but not its body."""
    found = list(nodes)
    for node in found:
        if isinstance(node, ast.comprehension):
            found += [node.iter, *node.ifs]
        elif isinstance(node, ast.Lambda):
            found.append(node.args)
        elif isinstance(node, DEFINITIONS):
            inside = {*map(id, node.body), *map(id, getattr(node, "type_params", ()))}
            found += [child for child in syntax.children(node) if id(child) not in inside]
        else:
            found += syntax.children(node)
    return found


def read_at_once(*nodes: ast.AST) -> set[str]:
    """The names that are read as `nodes` run. For a function, they are those of its decorators and defaults."""
    return {node.id for node in evaluated(*nodes) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)}


def uses(*nodes: ast.AST) -> frozenset[str]:
    """The globals that `nodes` read, inside their functions too. Raises SyntaxError if they cannot stand alone.

    >>> sorted(uses(ast.parse("def f(a): return [a + b + c for b in d]")))
    ['c', 'd']
    """
    return _globals_read("\n".join(ast.unparse(node) for node in nodes))


def _globals_read(text: str) -> frozenset[str]:
    module = symtable.symtable(text, syntax.FILENAME, "exec")
    found = {symbol.get_name() for symbol in module.get_symbols() if symbol.is_referenced()}
    tables = module.get_children()
    for table in tables:
        tables += table.get_children()
        found.update(symbol.get_name() for symbol in table.get_symbols() if symbol.is_global())
    return frozenset(found)


def shape(*nodes: ast.AST) -> list[object]:
    """What is equal for two trees that differ only in layout. Unlike `ast.dump`, it copes with any depth."""
    def flat(value: object) -> object:
        if isinstance(value, list):
            return list(map(flat, value))
        return type(value) if isinstance(value, ast.AST) else repr(value)

    return [(type(part), [flat(value) for _, value in ast.iter_fields(part)])
            for node in nodes for part in ast.walk(node)]


def join(statements: Iterable[Statement]) -> str:
    return "\n".join(statement.text for statement in statements).strip("\n") + "\n"


def bound(statements: Iterable[Statement]) -> set[str]:
    return {name for statement in statements for name in statement.binds}


def used(statements: Iterable[Statement]) -> set[str]:
    return {name for statement in statements for name in statement.uses}


def missing(statements: Sequence[Statement]) -> set[str]:
    """The names that the statements use and nothing defines."""
    parts = syntax.statements(node for statement in statements for node in statement.nodes)
    declared = {name for part in parts if isinstance(part, ast.Global) for name in part.names}
    return used(statements) - bound(statements) - declared - BUILTINS


def is_hollow(node: ast.stmt) -> bool:
    """Whether this is only a placeholder: a docstring, `pass`, `...`, `raise NotImplementedError`, or a definition
    made of those. An exception class is complete without a body.
    """
    if isinstance(node, DEFINITIONS):
        bases = (ast.unparse(base) for base in getattr(node, "bases", ()))
        return all(map(is_hollow, node.body)) and not any(base.endswith(("Error", "Exception")) for base in bases)
    if isinstance(node, ast.Raise):
        raised = node.exc.func if isinstance(node.exc, ast.Call) else node.exc
        return isinstance(raised, ast.Name) and raised.id == "NotImplementedError"
    return isinstance(node, ast.Pass) or (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant))


def is_stub(node: ast.stmt) -> bool:
    """Whether this is a definition that is still to be written: it is hollow, or a class with such a method."""
    if isinstance(node, ast.ClassDef) and any(map(is_stub, node.body)):
        return True
    return isinstance(node, DEFINITIONS) and is_hollow(node)


def is_main_guard(node: ast.AST) -> bool:
    """Whether this is `if __name__ == "__main__":`."""
    if not (isinstance(node, ast.If) and isinstance(node.test, ast.Compare) and isinstance(node.test.ops[0], ast.Eq)):
        return False
    sides = [getattr(side, "id", None) or getattr(side, "value", None) for side in syntax.children(node.test)]
    return sides in (["__name__", "__main__"], ["__main__", "__name__"])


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


def with_support(statements: Sequence[Statement], support: Sequence[Statement]) -> list[Statement]:
    """Put the imports and helpers in `support` above the code, unless it has its own. What builds on it goes below."""
    head = list(takewhile(lambda each: isinstance(each.node, IMPORTS) or is_text(each.node), statements))
    body, defined = list(statements[len(head):]), bound(statements)
    lacking = used([*statements, *support]) - bound(head)
    # The code's own `from typing import List` makes the stub's `from typing import List, Tuple` needless.
    support = [each for each in support if not (isinstance(each.node, ast.ImportFrom) and each.binds & bound(head)
                                                and not each.binds & lacking)]
    above, below = _with_imports(head, support), []
    later = bound(body)
    for each in support:
        if isinstance(each.node, IMPORTS) or is_text(each.node) or each.binds & defined or _is_among(each, body):
            continue
        if later & read_at_once(*each.nodes):
            below.append(spaced(each, 2))
            later |= each.binds
        else:
            above.append(spaced(each, 2))
    if body and len(above) > len(head):
        body[0] = spaced(body[0], 2)
    return above + body + below


def _is_among(statement: Statement, others: Sequence[Statement]) -> bool:
    return any(each.uses == statement.uses and shape(*each.nodes) == shape(*statement.nodes) for each in others)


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
