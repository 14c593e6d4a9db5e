"""Decides whether an answer is right in EvalPlus's sense.

evalplus.py sends this file's text into the sandbox, where the checker runs it. So it imports nothing of ours.
"""

import json
import marshal
import math
import time
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from itertools import zip_longest
from typing import Any, NamedTuple, Union

Row = list[Any]  # the arguments of one call
FLOAT_TOLERANCE, RELATIVE_TOLERANCE = 1e-6, 1e-7
LEAST_SECONDS, TIMES_THE_REFERENCE = 1.0, 4  # A call may take the longer of these.
UNTIMED_SECONDS = 10.0  # for a call whose answer is published, so that no reference was timed


class BrokenReference(Exception):
    """The benchmark is at fault, and not the code that is being graded."""


class Spec(NamedTuple):
    """One task's data. It crosses as JSON."""

    inputs: Union[list[Row], str]  # the rows, or their Python source
    base: int  # how many of them are base inputs
    source: str  # the code that defines `reference`
    reference: str
    atol: float
    rule: str  # a key of RULES
    shape: str = ""  # a key of SHAPES
    answers: str = ""  # their Python source, where they are published; the reference is then not run


class Part(NamedTuple):
    """The base inputs, or the others."""

    rows: list[Row]
    answers: list[Any]
    seconds: list[float]
    first_float: float  # With no tolerance given, EvalPlus allows one from the first float answer on.


class Table:
    """A task's inputs and answers. Each part is worked out when a candidate first reaches it."""

    def __init__(self, spec: Spec) -> None:
        self.spec = spec
        self.names: dict[str, Any] = {"inf": math.inf, "nan": math.nan}
        exec(spec.source, self.names)
        self.rows = eval(spec.inputs, self.names) if isinstance(spec.inputs, str) else spec.inputs
        self.published = eval(spec.answers, self.names) if spec.answers else None
        self.parts: dict[str, Part] = {}

    def differences(self, label: str, name: str, calls: Callable[..., Iterable[Any]]) -> Iterator[tuple[Any, Any]]:
        """The first wrong answer of the function `name`, with the right one. `calls` is the sandbox's."""
        if label not in self.parts:
            which = slice(self.spec.base) if label == "base" else slice(self.spec.base, None)
            try:
                self.parts[label] = self._part(which)
            except MemoryError:
                raise
            except Exception as error:
                raise BrokenReference(f"{type(error).__name__}: {error}") from None
        part, rule = self.parts[label], self.spec.rule
        for index, got in enumerate(calls(name, part.rows, part.seconds)):
            expected = part.answers[index]
            if not rule and got == expected:
                continue
            atol = self.spec.atol or (FLOAT_TOLERANCE if index >= part.first_float else 0)
            if not accepts(rule, part.rows[index], got, expected, atol):
                yield got, expected
                raise AssertionError("the answer is not a right one")

    def _part(self, which: slice) -> Part:
        rows = list(map(SHAPES[self.spec.shape], self.rows[which])) if self.spec.shape else self.rows[which]
        if self.published is None:
            answers, seconds = self._ask_reference(rows)
        else:
            answers, seconds = self.published[which], [UNTIMED_SECONDS] * len(rows)
        first_float = next((index for index, answer in enumerate(answers) if _is_floats(answer)), math.inf)
        return Part(rows, answers, seconds, first_float)

    def _ask_reference(self, rows: list[Row]) -> tuple[list[Any], list[float]]:
        reference, answers, seconds = self.names[self.spec.reference], [], []
        for row in marshal.loads(marshal.dumps(rows, 2)):  # a copy, since it may change its arguments
            began = time.perf_counter()
            answer = reference(*row)
            seconds.append(max(LEAST_SECONDS, TIMES_THE_REFERENCE * (time.perf_counter() - began)))
            answers.append(answer is not None if self.spec.rule == "a match or None" else answer)
        return answers, seconds


@lru_cache(maxsize=1)  # Samples come task by task, and one task's answers can take hundreds of megabytes.
def table(spec: str) -> Table:
    return Table(Spec(*json.loads(spec)))


def accepts(rule: str, row: Row, got: Any, expected: Any, atol: float) -> bool:
    """
    >>> accepts("", [], [0.1 + 0.2], [0.3], 1e-6), accepts("", [], 3, 3.0000001, 1e-6)
    (True, False)
    >>> accepts("any order", [], (2, 1), [1, 2], 0), accepts("any root", [[-4, 0, 1]], -2.0, 2.0, 1e-4)
    (True, True)
    """
    try:
        if RULES[rule](row, got, expected, atol):
            return True
        return bool(atol) and rule != "any root" and type(got) is type(expected) and _close(got, expected, atol)
    except (TypeError, ValueError, OverflowError):  # an answer of quite another kind
        return False


def _close(got: Any, expected: Any, atol: float) -> bool:
    """As numpy's `allclose`, for answers of the same shape."""
    if isinstance(expected, (list, tuple)):
        return (isinstance(got, (list, tuple)) and len(got) == len(expected)
                and all(_close(one, other, atol) for one, other in zip(got, expected)))
    if abs(expected) == math.inf:
        return bool(got == expected)
    return bool(abs(got - expected) <= atol + RELATIVE_TOLERANCE * abs(expected))


def _is_floats(value: Any) -> bool:
    items = value if isinstance(value, (list, tuple)) and value else [value]
    return all(isinstance(item, float) for item in items)


def _polynomial(coefficients: list[float], x: float) -> float:
    return sum(coefficient * math.pow(x, power) for power, coefficient in enumerate(coefficients))


def _pyramid(edge: float, height: float) -> int:
    """The surface of a square one."""
    return round(edge**2 + 2 * edge * math.sqrt((edge / 2) ** 2 + height**2))


def _digit_distance(one: int, other: int) -> int:
    return sum(abs(int(a) - int(b)) for a, b in zip_longest(str(one)[::-1], str(other)[::-1], fillvalue="0"))


def _tuples(items: Iterable[Any]) -> list[tuple[Any, ...]]:
    return [tuple(item) for item in items]


def _frozen(value: Any) -> Any:
    return tuple(map(_frozen, value)) if isinstance(value, list) else value


RULES: dict[str, Callable[[Row, Any, Any, float], bool]] = {
    "": lambda row, got, expected, atol: got == expected,
    "anything": lambda row, got, expected, atol: True,
    "any order": lambda row, got, expected, atol: set(got) == set(expected),
    "any root": lambda row, got, expected, atol: abs(_polynomial(row[0], got)) <= atol,
    "a match or None": lambda row, got, expected, atol: expected == (got if isinstance(got, bool) else got is not None),
    "or zero": lambda row, got, expected, atol: got in (expected, 0),
    "or by upright height": lambda row, got, expected, atol: got == expected or abs(got - _pyramid(*row)) <= atol,
    "or padded with zeros": lambda row, got, expected, atol: got == expected or got == _digit_distance(*row),
}

SHAPES: dict[str, Callable[[Row], Row]] = {
    "tuples": _tuples,
    "lists of tuples": lambda row: [_tuples(argument) for argument in row],
    "tuples of tuples": lambda row: _tuples(map(_tuples, row)),
    "tuples throughout": lambda row: [_frozen(argument) for argument in row],
    "first a tuple": lambda row: [tuple(row[0]), *row[1:]],
    "second a tuple": lambda row: [row[0], tuple(row[1])],
    "first a list of tuples": lambda row: [_tuples(row[0]), *row[1:]],
    "a tuple that may hold tuples": lambda row: [tuple(tuple(x) if isinstance(x, list) else x for x in row[0])],
    "first a dict of tuples": lambda row: [dict(zip(row[0], _tuples(row[0].values()))), *row[1:]],
    "a list of sets": lambda row: [[set(item) if isinstance(item, list) and item else {} for item in row[0]]],
    "a float and a complex": lambda row: [float(row[0]), complex(row[1])],
    "a complex": lambda row: [complex(row[0])],
}
