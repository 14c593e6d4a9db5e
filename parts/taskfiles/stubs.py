"""Decides what a task file shows: its stubs, and the statements that their code and examples use.

No word of prose has a say in this. A docstring may speak of `nums` or of ALL CASES, and the hidden variables
of those names stay hidden.
"""

from __future__ import annotations

import ast
import builtins
from collections.abc import Iterable, Sequence

from parts.analysis import statements, syntax
from parts.analysis.syntax import DEFINITIONS, FUNCTIONS, Definition, Function
from parts.errors import InputError
from parts.taskfiles import flow, testfiles


def find(body: Sequence[ast.stmt], label: str) -> list[Definition]:
    """The definitions that the code must supply.

    Checks have empty definitions of their own, such as a callback that does nothing or a fake logger.
    They pass those to the code and never call them, which is how the two are told apart.
    """
    unfinished = [node for node in body if isinstance(node, DEFINITIONS) and _is_unfinished(node)]
    rest = _without(body, unfinished)
    if len(unfinished) < 2:
        return unfinished
    in_sight = _uses(unfinished) | _listed(body) | _example_words(unfinished)
    passed = _passed(rest, unfinished)
    calls = [node for node in syntax.walk(rest) if isinstance(node, ast.Call)]
    described = any(map(has_docstring, unfinished))

    def is_stub(node: Definition) -> bool:
        gaps, own = _gaps(node), has_docstring(node)
        if node.name in in_sight or _is_tested(node, calls, unfinished):
            return True
        if not gaps:  # a record or an exception, unless it is only a variation that the checks made
            inherits = isinstance(node, ast.ClassDef) and flow.names_in(node.bases) & {
                other.name for other in unfinished if _gaps(other)}
            return own or not (inherits or node.name in passed and statements.is_hollow(node.body[-1]))
        if node.name not in passed and (own or not described):
            return True
        if node.name in passed and (not own or all(isinstance(gap.body[-1], ast.Pass) for gap in gaps)):
            return False
        if any(isinstance(gap.body[-1], ast.Raise) for gap in gaps):
            return True
        raise InputError(f"{label}:{node.lineno}: {node.name} is empty, but no check calls it; if it is to be "
                         "written, raise NotImplementedError in it, and if the checks need it empty, return None")

    return [node for node in unfinished if is_stub(node)]


def support(body: Sequence[ast.stmt], stubs: Sequence[Definition], examples: Iterable[str]) -> list[ast.stmt]:
    """The imports, helpers and constants that the stubs or the examples use, or that `__all__` lists.

    A name is shown as it stands at the last stub. If it is first set lower down, that statement alone is shown.
    """
    rest = _without(body, stubs)
    last = stubs[-1].lineno if stubs else 0
    setters: dict[str, list[ast.stmt]] = {}
    for node in rest:
        if not isinstance(node, ast.Assert):
            bound = statements.binds(node)
            for name in bound | flow.changed(node):
                if node.lineno < last if name in setters else name in bound:
                    setters.setdefault(name, []).append(node)
    own = {stub.name for stub in stubs}
    waiting = list((_uses(stubs) | _free(examples) | _listed(body)) - own)
    seen = {*own, *waiting}
    shown: set[ast.stmt] = set()
    for name in waiting:
        shown.update(setters.get(name, ()))
        more = _uses(setters.get(name, ())) - seen
        seen |= more
        waiting += more
    unexplained = seen - own - setters.keys() - statements.BUILTINS
    return [node for node in rest if node in shown or isinstance(node, ast.ImportFrom) and (
        node.module == "__future__" or node.names[0].name == "*" and unexplained)]


def has_docstring(node: Definition) -> bool:
    """Whether it has one, or one of its methods has."""
    return any(ast.get_docstring(part) for part in syntax.statements([node]) if isinstance(part, DEFINITIONS))


def _without(body: Sequence[ast.stmt], nodes: Iterable[ast.stmt]) -> list[ast.stmt]:
    left_out = set(nodes)
    return [node for node in body if node not in left_out]


def _is_unfinished(node: Definition) -> bool:
    if testfiles.is_test_class(node) or testfiles.is_test(node) and not (has_docstring(node) and node.args.args):
        return False  # But test_prime(n), with a docstring and no body, is a function to write.
    return bool(_gaps(node)) or all(
        isinstance(part, ast.AnnAssign) and not part.value or statements.is_hollow(part) for part in node.body)


def _gaps(node: Definition) -> list[Function]:
    """The function itself, or the methods, that have no body yet."""
    parts = node.body if isinstance(node, ast.ClassDef) else [node]
    return [part for part in parts if isinstance(part, FUNCTIONS) and statements.is_hollow(part)]


def _is_tested(node: Definition, calls: list[ast.Call], unfinished: list[Definition]) -> bool:
    """Whether the checks themselves call a part of it that has no body."""
    if isinstance(node, FUNCTIONS):
        return any(flow.dotted(call.func) == node.name or "raises" in flow.callee(call).lower()
                   and node.name in map(flow.dotted, call.args[1:2]) for call in calls)
    others = {gap.name for other in unfinished if other is not node for gap in _gaps(other)}
    methods = {gap.name for gap in _gaps(node)}
    if len(methods) < sum(isinstance(part, FUNCTIONS) for part in node.body) and not has_docstring(node):
        return False  # A fake has real methods too, and checks may well call its empty ones.
    return any(flow.callee(call) in methods - others
               or flow.callee(call) == node.name and call.args and "__init__" in methods for call in calls)


def _passed(rest: list[ast.stmt], unfinished: list[Definition]) -> set[str]:
    """The names that the checks hand to the code, and all that those are made from."""
    code = {node.name for node in unfinished}
    made = flow.Flow(rest, code)
    receivers = code | {gap.name for node in unfinished for gap in _gaps(node)} | {
        node.arg for node in syntax.walk(rest) if isinstance(node, ast.arg) and node.arg not in vars(builtins)}
    given: list[ast.AST] = []
    for call in syntax.walk(rest):
        if isinstance(call, ast.Call):
            if flow.callee(call) in receivers or flow.dotted(call.func).split(".")[-2:] == ["patch", "object"]:
                given += [*call.args, *call.keywords]
            elif flow.callee(call) in ("raises", "assertRaises"):
                given += [*call.args[2:], *call.keywords]
            elif flow.callee(call) in ("patch", "setattr"):
                given += [*call.args[1:], *call.keywords]
    return flow.reach(flow.names_in(given), made.sources)


def _uses(nodes: Iterable[ast.stmt]) -> set[str]:
    """The globals that each reads, other than itself. An annotation in quotes counts."""
    found: set[str] = set()
    for node in nodes:
        hints = [hint for part in syntax.walk([node])
                 if (hint := getattr(part, "annotation", None) or getattr(part, "returns", None))]
        quoted = [part.value for part in syntax.walk(hints)
                  if isinstance(part, ast.Constant) and isinstance(part.value, str)]
        read = (statements.used(statements.parsed(text)) for text in (ast.unparse(node), *quoted))
        found |= flow.names_in(hints).union(*read) - {getattr(node, "name", "")}
    return found


def _free(examples: Iterable[str]) -> set[str]:
    """The names that the examples read before they set them."""
    free: set[str] = set()
    own: set[str] = set()
    for step in (step for example in examples for step in statements.parsed(example)):
        free |= step.uses - own - (set() if isinstance(step.node, (ast.Assign, ast.AugAssign)) else step.binds)
        own |= step.binds
    return free


def _example_words(nodes: Iterable[Definition]) -> set[str]:
    lines = (line.strip() for node in syntax.statements(nodes) if isinstance(node, DEFINITIONS)
             for line in (ast.get_docstring(node) or "").split("\n"))
    return _free(line[4:] for line in lines if line.startswith(">>> "))


def _listed(body: Sequence[ast.stmt]) -> set[str]:
    lists = [node.value for node in body if isinstance(node, ast.Assign) and flow.dotted(node.targets[0]) == "__all__"]
    return {str(part.value) for part in syntax.walk(lists) if isinstance(part, ast.Constant)}
