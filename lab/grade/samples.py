"""Reads samples as human-eval and EvalPlus do: JSON lines, or a folder such as HumanEval_0/0.py for each task.

All of them are read once before anything runs, so a bad line costs no time and leaves no half of a result.
"""

from __future__ import annotations

import hashlib
import json
import os
import re
from collections.abc import Iterator, Mapping
from typing import IO, Any, NamedTuple

from parts import files, limits
from parts.errors import InputError
from tasks import Task

Sample = dict[str, Any]
NUMBERED = re.compile(r"\d+\.py")
BENCHMARK_TASK = re.compile(r"(?:HumanEval|Mbpp|BigCodeBench)_\d+")


class Spooled(NamedTuple):
    total: int
    own: int  # in this shard
    digest: str  # of all samples and their checks, which the other shards share


def is_folder(path: str, known: Mapping[str, Task]) -> bool:
    """Whether the folder holds samples, and not a class's work: some sub-folder is named after a task."""
    names = {name.replace("/", "_") for name in known}
    return any(any(map(NUMBERED.fullmatch, _listing(os.path.join(path, name)))) for name in _folders(path)
               if name in names or BENCHMARK_TASK.fullmatch(name))


def spool(path: str, known: Mapping[str, Task], shard: tuple[int, int], copy: IO[str]) -> Spooled:
    """Check every sample, and write this shard's to `copy` as [index, task, sample], since `path` may be a pipe."""
    digest, used = hashlib.sha256(), set()
    total = own = 0
    for where, sample in _from_folder(path, known) if os.path.isdir(path) else _from_lines(path):
        name = _task_name(sample, known, where)
        text = json.dumps([total, name, sample]) + "\n"
        digest.update(text.encode())
        if name not in used:
            used.add(name)
            digest.update(json.dumps([known[name].setup, known[name].checks], default=bytes.hex).encode())
        if total % shard[1] == shard[0] - 1:
            copy.write(text)
            own += 1
        total += 1
    if not total:
        raise InputError(f"{path}: the file holds no sample")
    copy.seek(0)
    return Spooled(total, own, digest.hexdigest())


def _from_lines(path: str) -> Iterator[tuple[str, Sample]]:
    return ((f"{path}:{line}", sample) for line, sample in files.read_jsonl(path))


def _from_folder(path: str, known: Mapping[str, Task]) -> Iterator[tuple[str, Sample]]:
    names = {name.replace("/", "_"): name for name in known}
    for folder in _folders(path):
        for name in _listing(os.path.join(path, folder)):
            if name.endswith(".py"):
                where = os.path.join(path, folder, name)
                yield where, {"task_id": names.get(folder, folder.replace("_", "/")), "file": f"{folder}/{name}",
                              "solution": files.read_text(where, limits.SOURCE_FILE)}


def _folders(path: str) -> list[str]:
    return [name for name in _listing(path) if os.path.isdir(os.path.join(path, name))]


def _listing(folder: str) -> list[str]:
    try:
        return in_order(os.listdir(folder))
    except OSError as error:
        raise InputError(f"{folder}: cannot be read: {error.strerror}") from None


def in_order(names: list[str]) -> list[str]:
    """As a person would sort them, without the hidden files that systems and tools leave behind.

    >>> in_order(["s10.py", "S2.py", ".DS_Store", "__MACOSX"])
    ['S2.py', 's10.py']
    """
    shown = [name for name in names if not name.startswith(".") and name not in ("__MACOSX", "__pycache__")]
    return sorted(shown, key=lambda name: (re.sub(r"\d+", lambda digits: digits[0].zfill(20), name.casefold()), name))


def _task_name(sample: Sample, known: Mapping[str, Task], where: str) -> str:
    if type(sample.get("task_id")) not in (str, int):
        raise InputError(f"{where}: no task_id; each line needs one, and a completion or a solution")
    given = str(sample["task_id"])
    name = given if given in known else given.removeprefix("Mbpp/")  # One form of MBPP+ has bare numbers.
    if name not in known:
        some = ", ".join(list(known)[:3]) + (", ..." if len(known) > 3 else "")
        raise InputError(f"{where}: unknown task {given[:80]!r}; --task has {some}")
    if name != given and not known[name].labels:
        raise InputError(f"{where}: {given} is a task of MBPP+, whose signatures differ from the original MBPP's; "
                         "give MbppPlus.jsonl.gz as --task")
    if not known[name].checks:
        raise InputError(f"{where}: the task {name} has no checks to grade by; add assertions to a .py task file")
    if not isinstance(sample.get("solution", sample.get("completion")), str):
        raise InputError(f"{where}: no code; give a completion (follows the prompt) or a solution (whole) as text")
    return name
