"""MBPP: a sentence, a solution and a list of assertions."""

from __future__ import annotations

import re

from parts.errors import InputError
from parts.taskfiles.benchmarks.records import Record
from parts.taskfiles.sections import Sections

TESTS = ("test_list", "test_imports", "test_setup_code", "challenge_test_list")  # MBPP's score leaves out the last.


def fits(record: Record) -> bool:
    return "test_list" in record.fields


def read(record: Record) -> Sections:
    """Only the assertions name the function, so the first is shown and the others are hidden."""
    tests = record.texts("test_list")
    if not tests:
        raise InputError(f"{record.where}: test_list is empty")
    description = record.text("text" if "text" in record.fields else "prompt")
    code, setup = reference(record), record.text("test_setup_code", "")
    used = "\n".join((setup, *tests))
    # The reference solution only says which names are the candidate's and which are modules.
    imports = [f"import {module}" for module in re.findall(r"^import (\w+)", code, re.M) if f"{module}." in used]
    setup = "\n".join((*record.texts("test_imports", []), *imports, setup)).strip()
    return Sections(record.name, description, "", names(code, used), tests[:1], setup, tests[1:], setup)


def names(code: str, tests: str) -> tuple[str, ...]:
    r"""What `code` defines and `tests` call.

    >>> names("def helper(): ...\ndef area(r): ...", "assert round(area(1)) == 3")
    ('area',)
    """
    called = set(re.findall(r"(?<![\w.])(\w+)\s*\(", tests))
    return tuple(name for name in dict.fromkeys(re.findall(r"^(?:def|class)\s+(\w+)", code, re.M)) if name in called)


def reference(record: Record) -> str:
    return record.text("code")
