"""Reads HumanEval and MBPP as they are published."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from typing import Any

from parts import files, limits
from parts.errors import InputError
from parts.taskfiles.taskfile import FUNCTIONS, Sections, parse

Record = dict[str, Any]


def read(path: str, task_id: str | None = None) -> list[Sections]:
    """Every task in the file, or only `task_id`, for which "0" stands for "HumanEval/0" too."""
    found: dict[str, Sections] = {}
    names = []
    for where, record in _records(path):
        if not isinstance(record.get("task_id"), (str, int)):
            raise InputError(f"{where}: no task_id, so this is not a HumanEval or MBPP task")
        name = str(record["task_id"])
        names.append(name)
        if name in found:
            raise InputError(f"{where}: the task {name} is there twice; remove one")
        if task_id in (None, name, name.rpartition("/")[2]):
            found[name] = (_mbpp if "test_list" in record else _humaneval)(name, record, where)
    if not names:
        raise InputError(f"{path}: the file holds no task")
    if not found:
        raise InputError(f"{path}: there is no task {task_id}; its tasks go from {names[0]} to {names[-1]}")
    return [found[task_id]] if task_id in found else list(found.values())


def read_examples(path: str) -> dict[str, tuple[str, ...]]:
    """Assertions by task, from lines of {"task_id": ..., "tests": [...]}."""
    return {str(record.get("task_id")): _texts(record, "tests", where) for where, record in _records(path)}


def _records(path: str) -> Iterator[tuple[str, Record]]:
    if not path.lower().endswith(".json"):
        for line, record in files.read_jsonl(path, limits.BENCHMARK_FILE):
            yield f"{path}:{line}", record
        return
    records = files.parse_json(files.read_text(path, limits.BENCHMARK_FILE), path)
    for number, record in enumerate(records if isinstance(records, list) else [records], 1):
        if not isinstance(record, dict):
            raise InputError(f"{path}: item {number} is not a JSON object")
        yield f"{path}: item {number}", record


def _humaneval(name: str, record: Record, where: str) -> Sections:
    """The published `check` function stays whole, so it is one hidden check."""
    prompt, entry, test = (_text(record, key, where) for key in ("prompt", "entry_point", "test"))
    if not entry.isidentifier():
        raise InputError(f"{where}: entry_point must be the name of a function")
    # Tests call the prompt's helpers, and must get the task's own, not the candidate's.
    setup = prompt.rstrip() + " pass" if prompt.rstrip().endswith(":") else prompt
    functions = [node for node in parse(setup, f"{where}: prompt").body if isinstance(node, FUNCTIONS)]
    description = next((ast.get_docstring(node) for node in functions if node.name == entry), None) or prompt
    check = f"candidate = {entry}\n{test}\ncheck(candidate)"
    return Sections(name, description, prompt, (entry,), (), setup, (check,), setup)


def _mbpp(name: str, record: Record, where: str) -> Sections:
    """Only the assertions name the function, so the first is shown and the others are hidden."""
    tests = _texts(record, "test_list", where)
    if not tests:
        raise InputError(f"{where}: test_list is empty")
    description = _text(record, "text" if "text" in record else "prompt", where)
    code, setup = _text(record, "code", where), _text({"test_setup_code": "", **record}, "test_setup_code", where)
    imports = list(_texts({"test_imports": [], **record}, "test_imports", where))
    used = "\n".join((setup, *tests))
    # The reference solution only says which names are the candidate's and which are modules.
    imports += [f"import {module}" for module in re.findall(r"^import (\w+)", code, re.M) if f"{module}." in used]
    called = set(re.findall(r"(?<![\w.])(\w+)\s*\(", used))
    defined = dict.fromkeys(re.findall(r"^(?:def|class)\s+(\w+)", code, re.M))
    setup = "\n".join((*imports, setup)).strip()
    names = tuple(word for word in defined if word in called)
    return Sections(name, description, "", names, tests[:1], setup, tests[1:], setup)


def _text(record: Record, key: str, where: str) -> str:
    value = record.get(key)
    if not isinstance(value, str):
        raise InputError(f"{where}: {key} is missing or is not text, so this is not a HumanEval or MBPP task")
    return value


def _texts(record: Record, key: str, where: str) -> tuple[str, ...]:
    value = record.get(key)
    if not (isinstance(value, list) and all(isinstance(item, str) for item in value)):
        raise InputError(f"{where}: {key} must be a list of lines of Python")
    return tuple(value)
