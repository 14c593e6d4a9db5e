"""The name of each way to fail, and the words for each limit."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from parts.box import watch
from parts.box.checks import NOT_TRIED, Outcome, Status
from parts.errors import InputError

# What an exception says about a failure, most telling first. Any other is just an "exception".
STATUS_BY_KIND: dict[str, Status] = {
    "unparsed": "syntax error",
    "asserted": "wrong value",  # An assertion of the check's. One in the candidate is an exception.
    "timeout": "timeout",
    "ended": "crash",
    "no-package": "missing package",
    "MemoryError": "memory",
    "ENOMEM": "memory",
    "EFBIG": "output limit",
    "EPERM": "blocked action",
    "EACCES": "blocked action",
    "EROFS": "blocked action",
    "no-thread": "blocked action",
    "gaierror": "blocked action",  # Looking up a host name needs the network too.
}

# The limits that the server enforces, since code that has passed one cannot be relied on to say so.
LIMITS = {
    "timeout": ("", "timeout"),
    "asleep": ("waited for too long without finishing", "timeout"),
    "memory": ("used more memory than the limit", "MemoryError"),
    "output": (f"wrote more than {watch.OUTPUT // watch.MB} MB", "EFBIG"),
    "disk": (f"kept more than {watch.DISK // watch.MB} MB, or {watch.FILES:,} files, on disk", "EFBIG"),
    "threads": (f"started more than {watch.THREADS} threads", "no-thread"),
}
GIVEN_UP = {"raised": (NOT_TRIED, "timeout", 0, "", "")}


def of(kinds: str) -> Status:
    """
    >>> of("PermissionError OSError EPERM"), of("KeyError LookupError")
    ('blocked action', 'exception')
    """
    return next((status for kind, status in STATUS_BY_KIND.items() if kind in kinds.split()), "exception")


def timed_out(facts: dict[str, Any]) -> bool:
    return "raised" in facts and of(facts["raised"][1]) == "timeout"


def answer_of(failure: Outcome) -> str:
    """The fingerprint of a probe that gave no value."""
    return f"raises {failure.error.partition(':')[0]}" if failure.status == "exception" else failure.status


def require_imports(results: Iterable[dict[str, Any]], may_be_the_codes: bool) -> None:
    """A package that the tests lack is the user's set-up, unless it may be a module that the code failed to make."""
    for facts in results:
        error, kinds = facts.get("raised", ("", ""))[:2]
        if "no-runner" in kinds.split() or "wanted-by-test" in kinds.split() and not may_be_the_codes:
            name = error.rpartition(" ")[2].strip("'")
            raise InputError(f"the tests need {name}, which is not installed; install it, or name an interpreter "
                             "that has it with --python")
