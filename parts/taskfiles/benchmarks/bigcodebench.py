"""BigCodeBench: a prompt like HumanEval's, and a unittest suite.

Its own harness pastes the suite under the solution and runs both as one module. So the tests use the
solution's imports and constants, and some solutions use the tests'. Here the two modules exchange their names.
"""

from __future__ import annotations

from parts.box.checks import Suite
from parts.taskfiles.benchmarks import humaneval
from parts.taskfiles.benchmarks.records import Record
from parts.taskfiles.sections import Sections, parse

FILE = "test_solution.py"
SHARED = """\
import solution as __solution__
globals().update({{k: v for k, v in vars(__solution__).items() if not k.startswith("__")}})
{test}
vars(__solution__).update({{k: v for k, v in globals().items() if not k.startswith("__")}})
"""


def fits(record: Record) -> bool:
    return "complete_prompt" in record.fields


def read(record: Record) -> Sections:
    test = record.text("test")
    parse(test, f"{record.where}: test")
    suite = Suite({FILE: SHARED.format(test=test).encode("utf-8", "backslashreplace")}, (FILE,))
    return humaneval.from_prompt(record, "complete_prompt")._replace(hidden=(suite,), setup="")


def reference(record: Record) -> str:
    return record.text("complete_prompt") + record.text("canonical_solution")
