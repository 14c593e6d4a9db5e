"""A class's marks, shown three ways: in the terminal, as results.csv and as report.html."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from parts import terminal
from parts.analysis.entry import Entry
from parts.box.checks import Outcome
from parts.results import sheets
from parts.results.junit import Case
from parts.results.pages import listings, markup
from parts.results.pages.markup import Html, badge, join, note, tag
from tasks import Task

Standing = Literal["passed", "failed", "syntax error", "unreadable"]
TONES = {"passed": "good", "failed": "bad", "syntax error": "bad", "unreadable": "warn"}
FIGURES = {"lloc": "Logical lines", "complexity": "Max complexity", "volume": "Halstead volume",
           "difficulty": "Halstead difficulty", "findings": "Lint findings"}  # by column, with the page's heading
COLUMNS = ("student", "status", "checks_passed", "checks_skipped", "checks_total", *FIGURES, "failures", "left_out",
           "file")
MOST_MISSED = 10  # checks listed on the page


class Mark(NamedTuple):
    """How one student did."""

    student: str
    path: str
    status: Standing
    cases: Sequence[Case]  # each outcome, with its name and in words
    outcomes: Sequence[Outcome] = ()
    code: str = ""
    left_out: Sequence[int] = ()  # the lines of its demonstration
    measured: Entry | None = None

    def count(self, status: str) -> int:
        return sum(case.status == status for case in self.cases)

    @property
    def failures(self) -> list[str]:
        """A file that does not load fails every check for one reason, which is given once."""
        failed = [case.message for case in self.cases if case.status not in ("passed", "skipped")]
        if self.status == "failed" and not failed:
            return ["every test was skipped"]
        return list(dict.fromkeys(failed))

    @property
    def figures(self) -> dict[str, float]:
        if not self.measured:
            return {}
        entry = self.measured
        return {"lloc": entry["lloc"], "complexity": entry["complexity"]["max"],
                "volume": round(entry["textbook"]["volume"]), "difficulty": round(entry["textbook"]["difficulty"], 1),
                "findings": len(entry["findings"])}


class Book:
    """The marks of the whole class."""

    def __init__(self, task: Task, marks: Sequence[Mark], ignored: Sequence[str], isolation: str) -> None:
        self.task, self.marks, self.ignored, self.isolation = task, marks, ignored, isolation
        # A suite that cannot import one student's file does not say how many tests it has. The others' runs do.
        self.total = max(len(task.checks), *(len(mark.outcomes) for mark in marks))
        self.passes = sum(mark.status == "passed" for mark in marks)

    def save(self, folder: str) -> None:
        rows = ({**self._row(mark), "failures": "\n".join(mark.failures), "left_out": _lines(mark.left_out)}
                for mark in self.marks)
        sheets.write(os.path.join(folder, "results.csv"), COLUMNS, rows)
        markup.write(os.path.join(folder, "report.html"), f"{self.task.brief.name}: {self._headline()}", self._top(),
                     self._overview(), self._most_missed(),
                     markup.section("Each student", (self._student(*pair) for pair in enumerate(self.marks))))

    def summarize(self, folder: str) -> dict[str, Any]:
        """Print the failures and the table, and return the --json object."""
        for mark in self.marks:
            if mark.failures:
                terminal.say(mark.student, "bold")
                terminal.say("".join("  " + failure.replace("\n", "\n    ") + "\n" for failure in mark.failures))
        rows = [(mark.student, mark.status, self._score(mark), *self._figures(mark)) for mark in self.marks]
        terminal.say(terminal.table([("student", "status", "checks", *FIGURES), *rows], left=2))
        terminal.say(f"\n{self.task.brief.name}: {self._headline()}, with {self.isolation} isolation", "bold")
        if self.ignored:
            terminal.say(self._not_graded(), "yellow")
        terminal.say(f"Results: {os.path.join(folder, 'results.csv')}\nReport:  {os.path.join(folder, 'report.html')}")
        students = [{**self._row(mark), "passed": mark.status == "passed", "failures": mark.failures,
                     "left_out": mark.left_out, "outcomes": [outcome._asdict() for outcome in mark.outcomes],
                     "metrics": mark.measured} for mark in self.marks]
        return {"task": self.task.brief.name, "submissions": len(students), "passed": self.passes,
                "ignored": self.ignored, "isolation": self.isolation, "run_dir": folder, "results": students}

    def _row(self, mark: Mark) -> dict[str, object]:
        return {"student": mark.student, "status": mark.status, "checks_passed": mark.count("passed"),
                "checks_skipped": mark.count("skipped"), "checks_total": self.total, **mark.figures, "file": mark.path}

    def _score(self, mark: Mark) -> str:
        skipped = mark.count("skipped")
        return f"{mark.count('passed')} of {self.total}" + (f", {skipped} skipped" if skipped else "")

    def _figures(self, mark: Mark) -> list[str]:
        return [f"{figure:,}" for figure in mark.figures.values()] or ["-"] * len(FIGURES)

    def _headline(self) -> str:
        return f"{self.passes:,} of {terminal.count(len(self.marks), 'submission')} passed"

    def _not_graded(self) -> str:
        return f"Not graded, as they are no student's .py file or folder: {', '.join(self.ignored)}"

    # The page

    def _top(self) -> Html:
        mean = sum(mark.count("passed") for mark in self.marks) / len(self.marks)
        unread = sum(mark.status in ("syntax error", "unreadable") for mark in self.marks)
        return markup.header(
            "class", self.task.brief.name, note(f"{self.isolation} isolation"),
            markup.tiles([("Submissions", len(self.marks)), ("Passed", self.passes),
                          ("Mean checks passed", f"{mean:.1f} of {self.total}"), ("Could not be run", unread)]),
            markup.callout(self._not_graded(), tone="warn") if self.ignored else None,
            markup.details("The task", markup.prose(self.task.brief.description)))

    def _overview(self) -> Html:
        rows = ((tag("a", mark.student, href=f"#s{index}", class_="name"), badge(mark.status, TONES[mark.status]),
                 self._score(mark), *self._figures(mark)) for index, mark in enumerate(self.marks))
        return markup.section("Marks", markup.table(("Student", "Status", "Checks", *FIGURES.values()), rows, left=2),
                              note("The metrics describe the whole main file, and never change a mark."))

    def _most_missed(self) -> Html | None:
        missed = Counter(name for mark in self.marks if mark.count("passed") for name in dict.fromkeys(
            case.name for case in mark.cases if case.status not in ("passed", "skipped")))
        if not missed:
            return None
        rows = ((tag("code", name), times) for name, times in missed.most_common(MOST_MISSED))
        return markup.section("Most missed", markup.table(("Check", "Students"), rows),
                              note("Among the submissions that passed at least one check."))

    def _student(self, index: int, mark: Mark) -> Html:
        failures = tag("ul", (tag("li", tag("code", failure)) for failure in mark.failures), class_="checks")
        findings = [f"Line {found['line']}: {found['code']} {found['message']}"
                    for found in (mark.measured["findings"] if mark.measured else ())]
        return join(
            tag("h3", mark.student, " ", badge(mark.status, TONES[mark.status]), " ", tag("small", self._score(mark)),
                id=f"s{index}"),
            failures if mark.failures else None,
            note(f"Left out as a demonstration: {_lines(mark.left_out)}.") if mark.left_out else None,
            markup.details(mark.path, listings.code(mark.code), markup.bullets(findings)) if mark.code else None)


def _lines(numbers: Sequence[int]) -> str:
    """
    >>> _lines([3, 7, 8, 9]), _lines([4]), _lines([])
    ('lines 3, 7-9', 'line 4', '')
    """
    known = set(numbers)
    starts, ends = ([number for number in numbers if number + step not in known] for step in (-1, 1))
    spans = ", ".join(str(start) if start == end else f"{start}-{end}" for start, end in zip(starts, ends))
    return spans and f"{'line' if len(numbers) == 1 else 'lines'} {spans}"
