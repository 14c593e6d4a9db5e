"""BigCodeBench: a prompt like HumanEval's, and a unittest suite.

Its own harness pastes the suite under the solution and runs both as one module. So the tests use the
solution's imports and constants, and patch them by `__name__`. The suite here keeps that meaning.
"""

from __future__ import annotations

from parts.box.checks import Suite
from parts.taskfiles.benchmarks import humaneval
from parts.taskfiles.benchmarks.records import Record
from parts.taskfiles.sections import Sections, parse

FILE = "test_solution.py"
# It shares the test's first line, so that line numbers stay those of the published test.
SHARING = "import solution; globals().update({k: v for k, v in vars(solution).items() if not k.startswith('__')})\n"


def fits(record: Record) -> bool:
    return "complete_prompt" in record.fields


def read(record: Record) -> Sections:
    test = record.text("test")
    parse(test, f"{record.where}: test")
    suite = Suite({FILE: (SHARING + test).encode("utf-8", "backslashreplace")}, (FILE,))
    return humaneval.from_prompt(record, "complete_prompt")._replace(hidden=(suite,), setup="")


def reference(record: Record) -> str:
    return record.text("complete_prompt") + record.text("canonical_solution")
