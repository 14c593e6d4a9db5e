"""HumanEval: a prompt that ends where the body begins, and a test that defines `check(candidate)`."""

from __future__ import annotations

import ast
import re

from parts.analysis.syntax import FUNCTIONS
from parts.errors import InputError
from parts.taskfiles.benchmarks.records import Record
from parts.taskfiles.sections import Sections, parse

TESTS = ("test", "example_test")  # Some copies repeat the docstring's examples as `example_test`.
CHECK = re.compile(r"^(?:def check\b|check *=)", re.MULTILINE)
OTHER_TEST = re.compile(r"^(?:(?:async )?def (?=test|check\w)|class (?=Test|\w+\([\w.]*TestCase))(\w+)", re.MULTILINE)


def read(record: Record) -> Sections:
    """The published `check` function stays whole, so it is one hidden check."""
    task, test = from_prompt(record, "prompt"), record.text("test")
    if not CHECK.search(test):
        raise record.unknown("test defines no check(candidate)")
    for name in OTHER_TEST.findall(test):
        if len(re.findall(rf"\b{name}\b", test)) == 1:
            raise InputError(f"{record.where}: test defines {name}, which check(candidate) never runs; call it there")
    return task._replace(hidden=(f"candidate = {record.entry_point}\n{test}\ncheck(candidate)",))


def from_prompt(record: Record, field: str) -> Sections:
    """The task without its tests. They call the prompt's helpers, and must get the task's own, not the candidate's."""
    prompt, entry = record.text(field), record.entry_point
    setup = prompt.rstrip() + " pass" if prompt.rstrip().endswith(":") else prompt
    functions = [node for node in parse(setup, f"{record.where}: {field}").body if isinstance(node, FUNCTIONS)]
    description = next((ast.get_docstring(node) for node in functions if node.name == entry), None) or prompt
    return Sections(record.name, description, prompt, (entry,), (), setup, (), setup)


def reference(record: Record) -> str:
    return record.text("prompt") + record.text("canonical_solution")
