"""Reads benchmarks as they are published. docs/benchmarks.md says what each one means.

A record's fields say which format it is in. To add a format, write its module and give it a row in FORMATS.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from parts.errors import InputError
from parts.taskfiles.benchmarks import bigcodebench, evalplus, humaneval, mbpp, records
from parts.taskfiles.benchmarks.records import Record
from parts.taskfiles.sections import Sections


class Format(NamedTuple):
    fits: Callable[[Record], bool]
    read: Callable[[Record], Sections]
    reference: Callable[[Record], str]
    tests: tuple[str, ...]  # the fields with tests in them that `read` accounts for


FORMATS = (  # The first that fits is taken.
    Format(evalplus.has_inputs, evalplus.read_inputs, evalplus.reference, evalplus.TESTS),
    Format(evalplus.has_table, evalplus.read_table, evalplus.reference, ("test", *mbpp.TESTS)),
    Format(bigcodebench.fits, bigcodebench.read, bigcodebench.reference, ("test",)),
    Format(mbpp.fits, mbpp.read, mbpp.reference, mbpp.TESTS),
    Format(lambda record: True, humaneval.read, humaneval.reference, humaneval.TESTS),
)


def read(path: str, task_id: str | None = None) -> list[Sections]:
    """Every task in the file, or only `task_id`, for which "0" stands for "HumanEval/0" too."""
    return [_format(record).read(record) for record in _chosen(path, task_id)]


def references(path: str, task_id: str | None = None) -> dict[str, str]:
    """Each task's published solution as a whole program, to measure with. No `Brief` ever holds one."""
    return {record.name: _format(record).reference(record) for record in _chosen(path, task_id)}


def read_examples(path: str) -> dict[str, tuple[str, ...]]:
    """Assertions by task, from lines of {"task_id": ..., "tests": [...]}."""
    return {record.name: record.texts("tests") for record in records.read(path)}


def _chosen(path: str, task_id: str | None) -> list[Record]:
    names: dict[str, None] = {}
    found = {}
    for record in records.read(path):
        if record.name in names:
            raise InputError(f"{record.where}: the task {record.name} is there twice; remove one")
        names[record.name] = None
        if task_id in (None, record.name, record.name.rpartition("/")[2]):
            found[record.name] = record
    if not names:
        raise InputError(f"{path}: the file holds no task")
    if not found:
        first, last = next(iter(names)), next(reversed(names))
        raise InputError(f"{path}: there is no task {task_id}; its tasks go from {first} to {last}")
    return [found[task_id]] if task_id in found else list(found.values())


def _format(record: Record) -> Format:
    found = next(candidate for candidate in FORMATS if candidate.fits(record))
    for field in record.fields_with_tests():
        if field not in found.tests:
            raise InputError(f"{record.where}: {field[:40]} seems to hold tests of a kind that cannot be read, and a "
                             "task is never graded on a part of its tests; if it holds none, remove the field")
    return found
