"""Chooses how checks are judged, by reading them. The code has no say, and is not even looked at.

Apart, the code gets a copy of each argument and the check a copy of each result. That gives Python's
verdict as long as nothing could tell a copy from the real thing, so checks are judged apart only if

1. they reach the code only through `run` and `calls`, or
2. they keep to a small part of Python, in which
   - arguments are built-in data, and a list, dict or set that is passed on is not used again;
   - a result is compared, computed with, indexed or measured before the code is called again;
   - nothing is imported that holds state, and no attribute of a result is used.

Whatever `_Reader` does not understand is judged together.
"""

from __future__ import annotations

import ast
import builtins
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import Any

from parts.box import asserts
from parts.box.checks import Judged

GIVEN = {"run", "calls", "raises", "remembered", "__name__", *dir(builtins)}
STATELESS = ("math", "cmath", "string", "copy", "typing", "__future__")
SCALAR = {"abs", "all", "any", "bin", "bool", "chr", "float", "format", "hex", "int", "isinstance", "len", "ord", "pow",
          "print", "repr", "round", "str", "divmod", "bytes", "complex"}
COLLECTING = {"list", "tuple", "set", "frozenset", "sorted", "sum", "min", "max"}
LAZY = {"enumerate", "zip", "reversed"}  # They may be looped over, but cannot be sent.
MOST_CALLS = 20_000  # Each is a round trip, and more of them would eat into the time limit.
UNKNOWN_LENGTH = 20

# What a value may be. Each kind is less harmless than the one before.
FIXED, FLAT, NESTED, ITERATOR, RESULT, OTHER = range(6)  # FLAT can change, but holds only what is FIXED.


@lru_cache(maxsize=2048)
def choose(checks: tuple[str, ...], names: tuple[str, ...], setup: str) -> Judged:
    """
    >>> choose(("assert f([3, 1]) == [1, 3]",), ("f",), ""), choose(("x = [3, 1]; f(x); assert x[0] == 1",), ("f",), "")
    ('apart', 'together')
    """
    trees = [_parsed(source, names, is_setup=not index) for index, source in enumerate((setup, *checks))]
    if not any(f"class {name}" in setup or name[:1].isupper() for name in names):
        try:
            reader = _Reader(names)
            for tree in trees:
                reader.block(tree.body)
            return "apart"
        except (_Unsure, RecursionError):
            pass
    return "together" if _name_the_code(trees, names) else "apart"


def reach_in(probes: tuple[str, ...], names: tuple[str, ...], setup: str) -> bool:
    """Whether `probes` need the code in their own process, as all do but a program's."""
    return bool(names) or _name_the_code([_parsed(source, names, True) for source in (setup, *probes)], names)


def _parsed(source: str, names: tuple[str, ...], is_setup: bool) -> ast.Module:
    try:
        return asserts.parsed(source, names, is_setup)
    except (SyntaxError, ValueError, RecursionError):  # It fails the same either way.
        return ast.Module([], [])


def _name_the_code(trees: Sequence[ast.Module], names: Iterable[str]) -> bool:
    """Whether the checks use one of `names`, a name that only the code could define, or its module."""
    nodes = [node for tree in trees for node in ast.walk(tree)]
    used = {node.id for node in nodes if isinstance(node, ast.Name)}
    bound = {node.id for node in nodes if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load)}
    bound |= {str(getattr(node, field, "")).partition(".")[0] for node in nodes for field in ("name", "asname", "arg")}
    texts = {getattr(node, field, None) for node in nodes for field in ("module", "name")}
    texts |= {node.value for node in nodes if isinstance(node, ast.Constant)}
    if "solution" in texts or used.intersection(names) or used - bound - GIVEN:
        return True
    return not used & {"run", "calls"}  # Such checks can only be after the code's side effects.


class _Unsure(Exception):
    pass


class _Value:
    """`means` is what may be called: "code", a definition, or the name of a built-in or a module."""

    def __init__(self, kind: int, means: Any = None, length: int = UNKNOWN_LENGTH) -> None:
        self.kind, self.means, self.length = kind, means, length
        self.spent = False  # It was handed on, or is a result from before the latest call.


class _Reader:
    """Follows the checks as if it ran them, with each loop taken twice, and raises _Unsure where copies might show."""

    def __init__(self, names: Iterable[str]) -> None:
        self.globals = self.scope = {name: _Value(OTHER, "code") for name in names}
        self.results: list[_Value] = []
        self.turns = 1  # how often the present line runs
        self.steps = 0

    def block(self, body: list[ast.stmt]) -> None:
        for node in body:
            self.read(node)

    def read(self, node: ast.AST) -> Any:
        self.steps += 1
        _require(self.steps < 200_000)
        return getattr(self, f"_{type(node).__name__.lower()}", _refuse)(node)

    def data(self, nodes: Iterable[ast.AST | None], most: int = RESULT, borrow: bool = False) -> int:
        """The worst kind among `nodes`, which are in use at the same time. A variable that is borrowed is not spent."""
        nodes = [node for node in nodes if node and not isinstance(node, ast.Constant)]
        lent = [node for node in nodes if borrow and isinstance(node, ast.Name)]
        values = [self.read(node) for node in nodes if node not in lent] + [self._look_up(node) for node in lent]
        _require(not any(value.spent or value.kind > most for value in values))
        return max((value.kind for value in values), default=FIXED)

    def new(self, kind: int, length: int = UNKNOWN_LENGTH) -> _Value:
        value = _Value(kind, length=length)
        self.results += [value] * (kind == RESULT)
        return value

    # Statements

    def _assert(self, node: ast.Assert) -> None:
        self.data([node.test], borrow=True)  # The message is only worked out once the check has failed.

    def _expr(self, node: ast.Expr) -> None:
        self.read(node.value)

    def _pass(self, node: ast.stmt) -> None:
        pass

    _break = _continue = _pass

    def _assign(self, node: ast.Assign) -> None:
        _require(len(node.targets) == 1)
        self._bind(node.targets[0], self.read(node.value))

    def _augassign(self, node: ast.AugAssign) -> None:
        _require(isinstance(node.target, ast.Name))
        self.data([node.target, node.value], most=FIXED)

    def _raise(self, node: ast.Raise) -> None:
        _require(ast.unparse(node).startswith("raise AssertionError"))

    def _import(self, node: ast.Import | ast.ImportFrom) -> None:
        module = getattr(node, "module", None)
        for alias in node.names:
            _require((module or alias.name) in STATELESS)
            value = _member(module, alias.name) if module else _Value(OTHER, alias.name)
            self.scope[alias.asname or alias.name] = value

    _importfrom = _import

    def _functiondef(self, node: ast.FunctionDef) -> None:
        _require(not node.decorator_list and all(isinstance(default, ast.Constant) for default in node.args.defaults))
        self.scope[node.name] = _Value(OTHER, (node, self.scope))

    def _return(self, node: ast.Return) -> None:
        self._bind(ast.Name("return"), self.new(self.data([node.value])))

    def _if(self, node: ast.If) -> None:
        self.data([node.test], borrow=True)
        self.block(node.body + node.orelse)

    def _for(self, node: ast.For) -> None:
        self._loop(node.target, node.iter, lambda: self.block(node.body))
        self.block(node.orelse)

    def _try(self, node: ast.Try) -> None:
        self.block(node.body)
        for handler in node.handlers:
            _require_built_in(handler.type, self)
            self.scope[handler.name or "except"] = self.new(RESULT)
            self.block(handler.body)
        self.block(node.orelse + node.finalbody)

    def _with(self, node: ast.With) -> None:
        for item in node.items:
            _require(not item.optional_vars and ast.unparse(item.context_expr).startswith("raises("))
            self.read(item.context_expr)
        self.block(node.body)

    def _bind(self, target: ast.expr, value: _Value) -> None:
        if isinstance(target, ast.Name):
            old = self.scope.get(target.id)
            if old and not old.means:  # After an `if`, it may hold either.
                _require(not value.means or old.kind == FIXED)
                value = value if value.kind >= old.kind else self.new(old.kind)
            _require(not old or not old.means or old.means == value.means)
            self.scope[target.id] = value
            return
        _require(isinstance(target, (ast.Tuple, ast.List)) and value.kind != OTHER)
        for part in target.elts:  # type: ignore[attr-defined]
            self._bind(part, self._item_of(value.kind))

    def _item_of(self, kind: int) -> _Value:
        return self.new({FLAT: FIXED, ITERATOR: NESTED}.get(kind, kind))

    def _loop(self, target: ast.expr, source: ast.expr, body: Callable[[], None],
              tests: Iterable[ast.expr] = ()) -> None:
        items = self.read(source)
        _require(items.kind <= ITERATOR)  # A result may be endless, or do more as it goes.
        before, self.turns = self.turns, self.turns * max(items.length, 1)
        for _ in range(2):
            for name in ast.walk(target):
                self.scope.pop(getattr(name, "id", ""), None)
            self._bind(target, self._item_of(items.means if items.kind == ITERATOR else items.kind))
            self.data(tests, borrow=True)
            body()
        self.turns = before

    # Expressions

    def _constant(self, node: ast.Constant) -> _Value:
        return _Value(FIXED)

    def _look_up(self, node: ast.Name) -> _Value:
        found = self.scope.get(node.id) or self.globals.get(node.id)
        _require(found is not None or node.id in GIVEN)
        return found or _Value(OTHER, node.id)

    def _name(self, node: ast.Name) -> _Value:
        value = self._look_up(node)
        _require(not value.spent)
        if value.kind in (FLAT, NESTED, ITERATOR):
            value.spent = True
            return _Value(value.kind, value.means, value.length)
        return value

    def _list(self, node: Any) -> _Value:
        parts = [*node.keys, *node.values] if isinstance(node, ast.Dict) else node.elts
        return self._holding(self.data(parts), len(parts), isinstance(node, ast.Tuple))

    _tuple = _set = _dict = _list

    def _holding(self, kind: int, length: int = UNKNOWN_LENGTH, is_tuple: bool = False) -> _Value:
        _require(kind != ITERATOR)
        return self.new({FIXED: FIXED if is_tuple else FLAT, FLAT: NESTED}.get(kind, kind), length)

    def _starred(self, node: ast.Starred) -> _Value:
        return self._item_of(self.data([node.value], most=NESTED))

    def _compare(self, node: ast.Compare) -> _Value:
        for op, right in zip(node.ops, node.comparators):
            if isinstance(op, (ast.Is, ast.IsNot)):
                _require(isinstance(right, ast.Constant) and right.value in (None, True, False))
        held = any(isinstance(op, (ast.In, ast.NotIn)) for op in node.ops)  # Only the code knows what its object holds.
        left = self.read(node.left) if not isinstance(node.left, ast.Name) else None
        self.data(node.comparators, most=ITERATOR if held else RESULT, borrow=True)
        left = left or self._look_up(node.left)  # type: ignore[arg-type]
        _require(not left.spent and left.kind <= RESULT)
        return _Value(FIXED)

    def _binop(self, node: ast.BinOp) -> _Value:
        kind = self.data([node.left, node.right])
        _require(kind != ITERATOR and not (kind == NESTED and isinstance(node.op, ast.Mult)))  # [[]] * 2 shares a list.
        return self.new(kind)

    def _unaryop(self, node: ast.UnaryOp) -> _Value:
        self.data([node.operand], most=RESULT if isinstance(node.op, ast.Not) else FIXED, borrow=True)
        return _Value(FIXED)

    def _boolop(self, node: ast.BoolOp) -> _Value:
        return self.new(max(self.data([value]) for value in node.values))

    def _ifexp(self, node: ast.IfExp) -> _Value:
        self.data([node.test], borrow=True)
        return self.new(max(self.data([node.body]), self.data([node.orelse])))

    def _subscript(self, node: ast.Subscript) -> _Value:
        kind = self.data([node.value, node.slice])
        return self.new(kind) if isinstance(node.slice, ast.Slice) else self._item_of(kind)

    def _slice(self, node: ast.AST) -> _Value:
        self.data([part for part in ast.iter_child_nodes(node) if isinstance(part, ast.expr)], borrow=True)
        return _Value(FIXED)

    _joinedstr = _formattedvalue = _slice

    def _attribute(self, node: ast.Attribute) -> _Value:
        module = self.read(node.value).means
        _require(module in STATELESS)
        return _member(module, node.attr)

    def _listcomp(self, node: Any) -> _Value:
        outer, self.scope = self.scope, dict(self.scope)
        made: list[_Value] = []

        def clause(index: int) -> None:
            if index == len(node.generators):
                made.append(self.new(self.data([node.key, node.value] if hasattr(node, "key") else [node.elt])))
                return
            loop = node.generators[index]
            self._loop(loop.target, loop.iter, lambda: clause(index + 1), loop.ifs)

        clause(0)
        self.scope = outer
        _require(not any(value.spent for value in made))
        value = self._holding(max(value.kind for value in made))
        lazy = isinstance(node, ast.GeneratorExp) and value.kind != RESULT
        return _Value(ITERATOR, value.kind) if lazy else value

    _setcomp = _dictcomp = _generatorexp = _listcomp

    def _call(self, node: ast.Call) -> _Value:
        arguments = [*node.args, *(keyword.value for keyword in node.keywords)]
        if isinstance(node.func, ast.Attribute) and ast.unparse(node.func.value) not in STATELESS:
            return self._method(node.func, arguments)
        means = self.read(node.func).means
        if means == "code":
            return self._call_the_code(arguments)
        if isinstance(means, tuple):
            _require(not node.keywords)
            return self._follow(means[0], means[1], [self.read(argument) for argument in arguments])
        if means == "raises":
            _require_built_in(node.args[0] if node.args else None, self)
            if len(node.args) > 1:
                function = node.args[1]
                self.read(function.body if isinstance(function, ast.Lambda) else
                          ast.Call(function, node.args[2:], node.keywords))
            return _Value(FIXED)
        return self._built_in(means, arguments)

    def _call_the_code(self, arguments: list[ast.expr]) -> _Value:
        self.data(arguments, most=NESTED)
        _require(self.turns <= MOST_CALLS)
        while self.results:
            self.results.pop().spent = True
        return self.new(RESULT)

    def _follow(self, function: ast.FunctionDef, around: dict[str, _Value], arguments: list[_Value]) -> _Value:
        parameters = [parameter.arg for parameter in function.args.args]
        _require(not (function.args.vararg or function.args.kwarg or function.args.kwonlyargs))
        given = {**dict.fromkeys(parameters, _Value(FIXED)), **dict(zip(parameters, arguments))}
        outer, self.scope = self.scope, {**around, **given, "return": _Value(FIXED)}
        self.block(function.body)
        returned, self.scope = self.scope["return"], outer
        return returned

    def _built_in(self, name: Any, arguments: list[ast.expr]) -> _Value:
        if name == "range":
            self.data(arguments, most=FIXED)
            bounds = [_whole_number(argument) for argument in arguments[:2]]
            return _Value(ITERATOR, FLAT, bounds[-1] - sum(bounds[:-1]) if bounds else 0)
        if name == "isinstance" and len(arguments) == 2:
            _require_built_in(arguments.pop(), self)
        if name in SCALAR or name == "math":
            self.data(arguments, borrow=True)
            return _Value(FIXED)
        _require(name in COLLECTING or name in LAZY or name in ("dict", "copy", "deepcopy"))
        values = [self.read(argument) for argument in arguments]
        kind = max((value.means if value.kind == ITERATOR else value.kind for value in values), default=FIXED)
        _require(kind <= (RESULT if name in COLLECTING else NESTED) and not any(value.spent for value in values))
        length = max((value.length for value in values), default=0)
        return _Value(ITERATOR, kind, length) if name in LAZY else self.new(max(kind, FLAT), length)

    def _method(self, method: ast.Attribute, arguments: list[ast.expr]) -> _Value:
        kind = self.data([method.value], most=NESTED)
        if method.attr in ("items", "keys", "values"):
            return _Value(ITERATOR, kind)
        _require(kind == FIXED and hasattr(str, method.attr) and not method.attr.startswith("_"))
        self.data(arguments, borrow=True)
        return _Value(FLAT if "split" in method.attr else FIXED)


def _member(module: str, name: str) -> _Value:
    """NaN is the one number for which being the same object matters."""
    if module == "string" and name.islower() and name != "capwords" or name in ("pi", "e", "tau", "inf"):
        return _Value(FIXED)
    _require(name != "nan")
    return _Value(OTHER, "math" if module.endswith("math") else name if module == "copy" else None)


def _whole_number(node: ast.expr) -> int:
    """About how large a bound of a range is."""
    if isinstance(node, ast.BinOp):
        left, right = _whole_number(node.left), _whole_number(node.right)
        if isinstance(node.op, ast.Pow):
            return int(min(left, 10**9) ** min(right, 30))
        return left * right if isinstance(node.op, ast.Mult) else left + right
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, int) else UNKNOWN_LENGTH


def _require_built_in(classes: ast.expr | None, reader: _Reader) -> None:
    for node in classes.elts if isinstance(classes, ast.Tuple) else [classes] if classes else []:
        _require(isinstance(node, ast.Name) and reader.read(node).means == node.id and node.id != "object")


def _require(certain: bool) -> None:
    if not certain:
        raise _Unsure


def _refuse(node: ast.AST) -> None:
    raise _Unsure
