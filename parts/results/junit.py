"""Writes outcomes as JUnit XML, the form in which CI systems show test results."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple
from xml.etree import ElementTree

from parts import files, terminal
from parts.box.checks import Outcome, Status
from parts.errors import InputError
from parts.results import record

if TYPE_CHECKING:
    from parts.results.record import Result

ELEMENTS: dict[Status, str] = {"passed": "", "skipped": "skipped", "wrong value": "failure"}  # Any other is an error.
LONGEST_NAME = 200


class Case(NamedTuple):
    name: str
    status: Status
    message: str = ""


def check_path(path: str) -> None:
    """Refuse, before any work, a place that cannot take the file. Only an earlier report is ever replaced."""
    try:
        with open(path, "rb") as file:
            start = file.read(1000)
    except FileNotFoundError:
        return
    except OSError as error:
        raise InputError(f"--junit {path}: {error.strerror}; name a file, such as junit.xml") from None
    if start and b"<testsuite" not in start:
        raise InputError(f"--junit {path}: the file holds something else; name a new one, such as junit.xml")


def case(outcome: Outcome, code: str = "", label: str = "") -> Case:
    """A test is known by its name, and any other check by its label or its last line.

    >>> case(Outcome("assert f(2) == 4", "wrong value", "f(2)", "4", "5"))
    Case(name='assert f(2) == 4', status='wrong value', message='f(2) returned 5, expected 4')
    """
    name = label or outcome.check.strip().rpartition("\n")[2].strip()[:LONGEST_NAME] or "the code loads"
    return Case(name, outcome.status, outcome.describe(code) if outcome.failed else outcome.error)


def cases(outcomes: Sequence[Outcome], code: str = "", labels: Sequence[str] = ()) -> list[Case]:
    """`labels` name the checks, in their order."""
    named = dict(enumerate(labels))
    return [case(outcome, code, named.get(outcome.number, "")) for outcome in outcomes]


def write_solve(path: str, result: Result) -> None:
    """The deciding checks of a solve. If they do not tell its verdict, one more case does."""
    found = [*cases(record.outcomes(result["shown"]), result["code"]),
             *cases(record.outcomes(result["hidden"]), result["code"], result["labels"])]
    if result["passed"] is None:
        found.append(Case("solved", "skipped", "unverified: the task has no hidden checks"))
    elif not result["passed"] and all(each.status in ("passed", "skipped") for each in found):
        found.append(Case("solved", "wrong value", f"not solved: {result['stop']}"))
    write(path, {result["task"]: found})


def write(path: str, suites: Mapping[str, Sequence[Case]]) -> None:
    """Save each list of cases as a test suite of that name."""
    everything = [each for found in suites.values() for each in found]
    root = ElementTree.Element("testsuites", _totals(everything), name="threehats")
    for name, found in suites.items():
        suite = ElementTree.SubElement(root, "testsuite", _totals(found), name=_text(name))
        times: dict[str, int] = {}
        for each in found:
            times[each.name] = times.get(each.name, 0) + 1  # Some systems keep only one case of a name.
            title = each.name if times[each.name] == 1 else f"{each.name} ({times[each.name]})"
            _add_result(ElementTree.SubElement(suite, "testcase", classname=_text(name), name=_text(title)), each)
    ElementTree.indent(root)
    with files.writing(path):
        os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
    files.replace_text(path, f'<?xml version="1.0" encoding="utf-8"?>\n{ElementTree.tostring(root, "unicode")}\n')


def _add_result(parent: ElementTree.Element, found: Case) -> None:
    if kind := ELEMENTS.get(found.status, "error"):
        element = ElementTree.SubElement(parent, kind, type=found.status, message=_text(found.message))
        element.text = _text(found.message)


def _totals(found: Sequence[Case]) -> dict[str, str]:
    kinds = [ELEMENTS.get(each.status, "error") for each in found]
    return {"tests": str(len(kinds)), "failures": str(kinds.count("failure")), "errors": str(kinds.count("error")),
            "skipped": str(kinds.count("skipped"))}


def _text(text: str) -> str:
    """XML has no way at all to write a control code, or these two non-characters."""
    return terminal.clean(text).replace("\ufffe", r"\ufffe").replace("\uffff", r"\uffff")
