"""A benchmark file as records, one for each task, whose fields are checked as they are taken."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from parts import files, limits
from parts.errors import InputError

NAMED_LIKE_TESTS = re.compile(r"test|assert|check|case|input|output|expect", re.IGNORECASE)
NAMED_LIKE_CODE = re.compile(r"prompt|solution|code|text|doc|instruct", re.IGNORECASE)  # These may quote an assertion.
ASSERTION = re.compile(r"^[ \t]*(?:assert\b|self\.assert)", re.MULTILINE)


class Record(NamedTuple):
    fields: dict[str, object]
    where: str  # the file and the line, for errors

    @property
    def name(self) -> str:
        if type(self.fields.get("task_id")) not in (str, int):
            raise self.unknown("no task_id")
        return str(self.fields["task_id"])

    @property
    def entry_point(self) -> str:
        if not self.text("entry_point").isidentifier():
            raise InputError(f"{self.where}: entry_point must be the name of a function")
        return self.text("entry_point")

    def text(self, key: str, default: str | None = None) -> str:
        value = self.fields.get(key, default)
        if not isinstance(value, str):
            raise self.unknown(f"{key} is missing or is not text")
        return value

    def texts(self, key: str, default: list[str] | None = None) -> tuple[str, ...]:
        value = self.fields.get(key, default)
        if not (isinstance(value, list) and all(isinstance(item, str) for item in value)):
            raise InputError(f"{self.where}: {key} must be a list of lines of Python")
        return tuple(value)

    def fields_with_tests(self) -> Iterator[str]:
        """Those that are named like tests, or hold an assertion. A number or an empty field holds none.

        >>> list(Record({"level": "easy", "n_tests": 2, "more_inputs": [[1]], "extra": ["assert f(1)"]}, "")
        ...      .fields_with_tests())
        ['more_inputs', 'extra']
        """
        for key, value in self.fields.items():
            if not (value and isinstance(value, (str, list, dict))):
                continue
            if NAMED_LIKE_TESTS.search(key) or not NAMED_LIKE_CODE.search(key) and _asserts(value):
                yield key

    def unknown(self, cause: str) -> InputError:
        return InputError(f"{self.where}: {cause}, so this is not a task of HumanEval, MBPP, EvalPlus or BigCodeBench")


def read(path: str) -> Iterator[Record]:
    """The records of a file of JSON lines, or of one JSON list."""
    if not path.lower().endswith((".json", ".json.gz")):
        for line, fields in files.read_jsonl(path, limits.BENCHMARK_FILE):
            yield Record(fields, f"{path}:{line}")
        return
    items = files.parse_json(files.read_text(path, limits.BENCHMARK_FILE), path)
    for number, fields in enumerate(items if isinstance(items, list) else [items], 1):
        if not isinstance(fields, dict):
            raise InputError(f"{path}: item {number} is not a JSON object")
        yield Record(fields, f"{path}: item {number}")


def _asserts(value: object) -> bool:
    items = value if isinstance(value, list) else value.values() if isinstance(value, dict) else [value]
    return any(isinstance(item, str) and ASSERTION.search(item) for item in items)
