"""Every word that is said to a model about a project.

A small model on a CPU pays for each token that it reads, and a server reads a beginning that it has seen
before for free. So a prompt is an excerpt, what fails, and then one instruction, which alone varies.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from parts.workspace.excerpts import Excerpt

PICK = "Which of these must change? Reply with at most three names, and nothing else."
PLAN_FILES = ("Plan this program as a few Python files, with main.py as its start. "
              "One line a file: its name, then its functions and classes. No code.")
# A model makes other mistakes when it is asked in other words, so these take turns.
MEND = (
    "The code has a bug. Name it in one sentence, then write the corrected function in a ```python block.",
    "One line of the code is wrong or missing. Say which, then write the corrected function in a ```python block.",
    "Write the faulty function again, so that the tests pass. Reply with one ```python block.",
)
WRITE = "Write the missing code, so that the tests pass. Reply with only the new functions, in a ```python block."
CHANGE = "Reply with only the functions that change or are new, in a ```python block that starts with its file's name."
NEW_FILES = "Write each file whole, in its own ```python block that starts with its name, such as # main.py"
BRIEFLY = "No docstrings, comments or tests."
REASON = " Before the code, reason step by step."
TESTS = "Write three short tests of this change in the same style, as one new file, in a ```python block."
USUAL_STYLE = "import unittest\n\n\nclass Tests(unittest.TestCase):\n    def test_NAME(self):\n        ..."

NO_CHANGE = "The reply changed no code."
UNDEFINED = "{path} uses {names}, which nothing defines or imports."
UNFINISHED = "The reply broke off inside its code. Write it again, whole."
STILL_USED = "{name} is to go, but is still used in {paths}. Change the code that uses it."
UNLISTED = "__all__ in {path} must still list {names}."
NOT_STANDARD = "Use only the standard library, and not {names}."


def pick(description: str, failures: Sequence[str], outline: str) -> str:
    return _join(description, _failing(failures), outline, PICK)


def plan_files(description: str, failures: Sequence[str], tests: str) -> str:
    return _join(description, _block(tests), _failing(failures), PLAN_FILES)


def edit(description: str, plan: str, excerpts: Sequence[Excerpt], test: str, failures: Sequence[str], order: str,
         packages: Sequence[str]) -> str:
    allowed = f"Use only the standard library{''.join(f', {name}' for name in packages)}." if order == NEW_FILES else ""
    return _join(description, plan and f"Plan:\n{plan}", *map(_excerpt, excerpts), test and f"Test:\n{_block(test)}",
                 _failing(failures), " ".join(filter(None, [allowed, BRIEFLY, order])))


def tests(description: str, interface: Sequence[Excerpt], style: str) -> str:
    example = f"Tests look like this:\n{_block(style or USUAL_STYLE)}"
    return _join(description, *map(_excerpt, interface), example, TESTS)


def _excerpt(excerpt: Excerpt) -> str:
    return _join(excerpt.about, _block(f"# {excerpt.path}\n{excerpt.code}"))


def _failing(failures: Sequence[str]) -> str:
    return "\n".join(["Failing:", *failures]) if failures else ""


def _block(code: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
    return code and f"{fence}python\n{code.strip()}\n{fence}"


def _join(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))
