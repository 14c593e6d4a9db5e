"""What goes into the sandbox and what comes out: checks, and their outcomes."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Literal, NamedTuple, Union

Status = Literal["passed", "skipped", "wrong value", "exception", "syntax error", "timeout", "memory",
                 "output limit", "blocked action", "crash", "missing package"]
Judged = Literal["apart", "together"]
Files = Mapping[str, str]  # text by path, with "/" between folders


class Suite(NamedTuple):
    """unittest or pytest files. It is one check, with an outcome for each of its tests."""

    files: Mapping[str, bytes]  # the tests and all that they need, by path; for a project, the whole copy
    select: tuple[str, ...] = ()  # files, folders or FILE::NAME; nothing means whatever the runner finds
    module: str = "solution"  # Code that is given as one string is saved as this module.
    runner: Literal["unittest", "pytest"] = "unittest"


NOT_TRIED = "not tried, as so many before it ran out of time"  # the error of a check that was given up
Check = Union[str, Suite]  # A string is Python that raises if the code is wrong.


class Outcome(NamedTuple):
    """How one check, or one test of a suite, went."""

    check: str  # the check's text, or the test's name as FILE::NAME
    status: Status
    call: str = ""
    expected: str = ""
    got: str = ""
    error: str = ""
    line: int = 0  # in the candidate
    variables: str = ""  # in the candidate's failing frame
    path: str = ""  # the file that `line` is in, where the candidate has several
    number: int = 0  # the index of its check among those that were given
    answer: str = ""  # for a probe: equal exactly when two answers are equal, or raise the same type

    @property
    def passed(self) -> bool:
        return self.status == "passed"

    @property
    def failed(self) -> bool:
        return self.status not in ("passed", "skipped")

    def describe(self, code: str = "") -> str:
        """The failure in words, for a model or a person. `code` is the text that `line` points into.

        >>> Outcome("assert f(2) == 4", "wrong value", "f(2)", "4", "5").describe()
        'f(2) returned 5, expected 4'
        """
        last = _clipped(self.check.strip().rpartition("\n")[2])
        subject = self.call or last.removeprefix("assert ") or "The code"
        if self.status == "wrong value":
            if self.expected:
                return f"{subject} returned {self.got}, expected {self.expected}"
            if self.got:
                return f"{last} failed: {self.call or 'it'} returned {self.got}"
            return f"{last} failed" + (f": {self.error}" if self.error else "")
        line = dict(enumerate(code.split("\n"), 1)).get(self.line)
        where = f" at line {self.line} ({_clipped(line.strip())})" if line else ""
        if self.status == "syntax error":
            return f"{self.error}{where}"
        what = f"raised {self.error}" if self.status == "exception" else f"failed, {self.status}: {self.error}"
        return (f"{subject} {what}{where}" + (f" with {self.variables}" if self.variables else "")
                + (f"; expected {self.expected}" if self.expected else ""))


def _clipped(text: str, most: int = 200) -> str:
    return text if len(text) <= most else f"{text[:most]}..."
