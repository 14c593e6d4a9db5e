"""Cuts a scenario into pieces that each stand alone: a step, after just those earlier steps that it depends on.

An assertion has two halves. What it asks of the code is a *probe*, and is worth running. What it
expects is an opinion.
"""

from __future__ import annotations

import ast
import copy
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from parts.analysis import statements, syntax
from parts.dialogue.scenarios import Scenario, asserts, callee, observes

COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.GeneratorExp)
Version = tuple[str, int]  # a variable, and the index of the step that set it


class _Step(NamedTuple):
    node: ast.stmt
    reads: set[Version]
    objects: set[str]  # the variables that hold what the code made or may have changed
    observes: bool
    entries: frozenset[str]  # the ways into the code that it takes, or that made what it reads


class Cutter:
    """Cuts one scenario. `names` are the ways into the code."""

    def __init__(self, scenario: Scenario, names: Collection[str]) -> None:
        self.scenario, self.names = scenario, frozenset(names)
        self.steps: list[_Step] = []
        latest: dict[str, int] = {}
        objects: set[str] = set()
        for index, node in enumerate(scenario.steps):
            read, binds = _read(node), statements.binds(node)
            reads = {(name, latest[name]) for name in read if name in latest}
            entries = (self.names & read).union(*(self.steps[at].entries for _, at in reads))
            looks = observes(node) and not isinstance(node, syntax.DEFINITIONS)
            self.steps.append(_Step(node, reads, objects, looks, entries))
            objects = objects | binds if read & (objects | self.names) else objects - binds
            if isinstance(node, ast.Expr) and callee(node.value) in self.names:  # It may work in place.
                objects |= {arg.id for arg in getattr(node.value, "args", []) if isinstance(arg, ast.Name)}
            latest.update(dict.fromkeys(binds, index))

    def probes(self) -> Iterator[list[ast.stmt]]:
        """Each thing that the scenario asks of the code, as the last of some statements."""
        for index in range(self.scenario.start, len(self.steps)):
            for subject in self._asked(index):
                yield self._alone(index, ast.Expr(subject))

    def assertions(self) -> Iterator[list[ast.stmt]]:
        """Each assertion about the code, as the last of some statements."""
        for index, step in list(enumerate(self.steps))[self.scenario.start:]:
            if step.observes and asserts(step.node) and _read(step.node) & (self.names | step.objects):
                yield self._alone(index, step.node)

    def _asked(self, index: int) -> list[ast.expr]:
        step = self.steps[index]
        if isinstance(step.node, syntax.DEFINITIONS):
            return []
        if not step.observes and self._only_prepares(index):
            return []
        parts = syntax.statements([step.node], syntax.DEFINITIONS)
        shown = [getattr(part, "test", None) or getattr(part, "value", None) for part in parts]
        return [subject for each in filter(None, shown) for subject in self._subjects(each, step.objects)]

    def _only_prepares(self, index: int) -> bool:
        """Whether a step that looks at nothing is there for a later one. A bare call also asks something itself."""
        node, reads = self.steps[index].node, self.steps[index].reads
        later = {version for step in self.steps[index + 1:] for version in step.reads}
        looked_at = {version for step in self.steps[index + 1:] if step.observes for version in step.reads}
        if isinstance(node, ast.Expr):
            return callee(node.value) not in self.names and bool(reads & looked_at)
        return any((name, index) in later for name in statements.binds(node)) or bool(reads & later)

    def _subjects(self, node: ast.AST, objects: set[str]) -> list[ast.expr]:
        """The parts of an expression that are the code's answers, without what is done to judge them."""
        theirs = self.names | objects
        if not _read(node) & theirs or (isinstance(node, ast.Name) and node.id in self.names):
            return []
        if isinstance(node, ast.Call) and callee(node) == "raises" and len(node.args) > 1:
            return self._subjects(_raising_call(node), objects)
        if isinstance(node, COMPREHENSIONS) and _read(node.elt) & theirs:
            return [ast.ListComp(each, node.generators) for each in self._subjects(node.elt, objects)]
        if isinstance(node, ast.expr) and (answer := self._answer(node, objects)):
            return [answer]
        return [each for child in syntax.children(node) for each in self._subjects(child, objects)]

    def _answer(self, node: ast.expr, objects: set[str]) -> ast.expr | None:
        """A function's call without what follows it, or the whole of a question to an object."""
        root = _root(node)
        if self._is_object(root, objects) or getattr(root, "id", "") in self.names:
            return node
        if callee(root) in self.names:
            return _called(node, root)
        if callee(node) == "run" and ast.unparse(node).startswith("asyncio.run("):  # Until then, nothing has run.
            return node
        held = sum(self._is_object(child, objects) for child in syntax.children(node))
        return node if held and _operates(node, held) else None

    def _is_object(self, node: ast.AST, objects: set[str]) -> bool:
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Name):
            return node.func.id in objects or (node.func.id in self.names and node.func.id[0].isupper())
        return isinstance(node, ast.Name) and node.id in objects

    def _alone(self, index: int, last: ast.stmt) -> list[ast.stmt]:
        """`last`, which stands for the step at `index`, after the steps that it needs."""
        wanted = {version for version in self.steps[index].reads if version[0] in _read(last)}
        chosen: dict[int, list[ast.stmt]] = {}
        while more := [at for at in range(index) if at not in chosen and self._matters(at, index, wanted)]:
            for at in more:
                chosen[at] = self._as_set_up(at)
                wanted |= {version for version in self.steps[at].reads if version[0] in _read(*chosen[at])}
        code = _inlined([node for at in sorted(chosen) for node in chosen[at]] + [last])
        if isinstance(last, ast.Expr):  # `len(result)` may just have become `len(f(1))`.
            subjects = self._subjects(code[-1], self.steps[index].objects)
            code[-1] = ast.Expr(subjects[0]) if len(subjects) == 1 else code[-1]
        return code

    def _matters(self, at: int, index: int, wanted: set[Version]) -> bool:
        step, asking = self.steps[at], self.steps[index]
        if any(set_at == at for _, set_at in wanted):
            return True
        if isinstance(step.node, (*syntax.DEFINITIONS, *statements.IMPORTS)):
            return False
        shared = {name for name, _ in step.reads & wanted}
        if shared & asking.objects or (shared and not step.observes and not statements.binds(step.node)):
            return True
        return self._sets_scene(step, asking)

    def _sets_scene(self, step: _Step, asking: _Step) -> bool:
        """Whether `step` may prepare a later one, although they share no variable."""
        called = _read(step.node) & self.names
        if "run" in called and self.scenario.test:  # The runs of one test share its folder.
            return True
        # A bare call, such as `reset()` or `random.seed(1)`, prepares whatever is looked at later.
        is_bare = not (step.observes or statements.binds(step.node) or statements.is_hollow(step.node))
        is_local = any(not isinstance(self.steps[set_at].node, (*statements.IMPORTS, *syntax.DEFINITIONS))
                       for _, set_at in step.reads)
        is_other = "run" in called or not called & asking.entries
        return is_bare and is_other and not (is_local and not called) and (asking.observes or not called)

    def _as_set_up(self, at: int) -> list[ast.stmt]:
        """An earlier assertion still does what it asked, such as `stack.pop()`, but it no longer judges."""
        step = self.steps[at]
        if not step.observes or statements.binds(step.node):
            return [step.node]
        if not isinstance(step.node, (ast.Assert, ast.Expr)) or "raises" in _read(step.node):
            return []
        return [ast.Expr(each) for each in self._asked(at) if any(map(self._may_act, ast.walk(each)))]

    def _may_act(self, node: ast.AST) -> bool:
        """Whether it is a call that could change something, as `len(stack)` could not."""
        if not isinstance(node, ast.Call):
            return False
        return not isinstance(node.func, ast.Name) or node.func.id not in statements.BUILTINS - {"next", *self.names}


def _raising_call(raises: ast.Call) -> ast.expr:
    """The call that `raises(Error, function, *args)` makes."""
    function, *arguments = raises.args[1:]
    return function.body if isinstance(function, ast.Lambda) else ast.Call(function, arguments, raises.keywords)


def _operates(node: ast.expr, held: int) -> bool:
    """Whether it puts a question to the objects in it, as `str(x)` and `1 in x` do, and `x == 1` does not."""
    if isinstance(node, ast.Compare):
        return held > 1 or isinstance(node.ops[0], (ast.In, ast.NotIn))
    if isinstance(node, ast.Call):
        return callee(node) not in ("print", "pprint", "isinstance") and not callee(node).startswith("assert")
    return isinstance(node, ast.BinOp) or (isinstance(node, ast.UnaryOp) and not isinstance(node.op, ast.Not))


def _root(node: ast.expr) -> ast.expr:
    """Where a chain such as `f(1).split()[0]` starts."""
    while True:
        if isinstance(node, ast.Call) and not isinstance(node.func, ast.Name):
            node = node.func
        elif isinstance(node, (ast.Attribute, ast.Subscript)):
            node = node.value
        else:
            return node


def _called(chain: ast.expr, root: ast.expr) -> ast.expr:
    """`root` with the calls that follow it at once, as in `adder(1)(2)`: a function is known only by its answers."""
    calls = {part.func: part for part in ast.walk(chain) if isinstance(part, ast.Call)}
    while root in calls:
        root = calls[root]
    return root


def _read(*nodes: ast.AST) -> set[str]:
    """Each name that is read anywhere in `nodes`, whatever its scope."""
    parts = syntax.walk(nodes)
    found = {part.id for part in parts if isinstance(part, ast.Name) and isinstance(part.ctx, ast.Load)}
    return found | statements.binds(*(part.target for part in parts if isinstance(part, ast.AugAssign)))


def _inlined(code: list[ast.stmt]) -> list[ast.stmt]:
    r"""`code` without the variables that only carry a value into its last statement.

    >>> ast.unparse(_inlined(ast.parse("row = (1, 2)\nresult = f(*row)\nassert result").body))
    'assert f(1, 2)'
    """
    *before, last = code
    while before and isinstance(step := before[-1], ast.Assign) and isinstance(last, (ast.Expr, ast.Assert)):
        name = getattr(step.targets[0], "id", "") if len(step.targets) == 1 else ""
        if not _can_inline(name, step.value, last):
            break
        last = _Substitution(name, step.value).visit(copy.deepcopy(last))
        before.pop()
    return [*before, last]


def _can_inline(name: str, value: ast.expr, statement: ast.stmt) -> bool:
    """Whether `value` would mean the same in the place of `name`: it is made once, and at the same time."""
    parts = syntax.walk([statement])
    places = [part for part in parts if name in (getattr(part, "id", None), getattr(part, "arg", None))]
    if not places or not all(isinstance(getattr(place, "ctx", None), ast.Load) for place in places):
        return False
    if any(isinstance(part, ast.Call) for part in ast.walk(value)):
        deferred = [part for part in parts if isinstance(part, (*COMPREHENSIONS, ast.DictComp, ast.Lambda))]
        return len(places) == 1 and name not in _read(*deferred)
    cells = sum(isinstance(part, ast.Subscript) and part.value in places for part in parts)
    return len(places) in (1, cells) or isinstance(value, ast.Constant)


class _Substitution(ast.NodeTransformer):
    def __init__(self, name: str, value: ast.expr) -> None:
        self.name, self.value = name, value

    def visit_Name(self, node: ast.Name) -> ast.expr:
        return self.value if node.id == self.name else node

    def visit_Starred(self, node: ast.Starred) -> ast.AST | Sequence[ast.AST]:
        self.generic_visit(node)
        return node.value.elts if isinstance(node.value, (ast.Tuple, ast.List)) else node

    def visit_Subscript(self, node: ast.Subscript) -> ast.expr:
        self.generic_visit(node)
        if node.value is self.value and isinstance(node.value, (ast.Dict, ast.Tuple)):
            keys = getattr(node.value, "keys", None) or map(ast.Constant, range(len(getattr(node.value, "elts", ()))))
            cells = zip(keys, node.value.values if isinstance(node.value, ast.Dict) else node.value.elts)
            return next((cell for key, cell in cells if key and ast.dump(key) == ast.dump(node.slice)), node)
        return node
