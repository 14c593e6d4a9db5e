"""Grades a class. Each student gets every check, and whatever is wrong with one's files stays in that one's row."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from typing import Any

import metrics
from lab.grade import demonstrations, marks, submissions
from lab.grade.job import Job, suites
from lab.grade.marks import Mark
from lab.grade.submissions import Entry, Submission, Unreadable
from lab.pool import Pool
from parts import terminal
from parts.box.checks import Files, Outcome, Suite
from parts.errors import InputError
from parts.results import folders, junit
from sandbox import Sandbox, Verdict
from tasks import Task

ANYTHING = "def __getattr__(name): return object"  # a module from which every name can be imported


def grade(path: str, task: Task, job: Job, own: Sequence[str]) -> dict[str, Any]:
    """Grade the submissions at `path` into a new folder, and return the --json object. `own` is the teacher's."""
    if not task.checks:
        raise InputError(f"the task {task.brief.name} has no checks to grade by; add assertions to a .py task file, "
                         "or give --tests")
    entries, ignored = submissions.find(path, own)
    with folders.for_run(job.out, "grade") as folder:
        found, progress = [], terminal.Progress(len(entries), "submission")
        with Pool(lambda entry: _mark(entry, task, job.box), entries, min(job.workers, len(entries))) as pool:
            try:
                for mark in pool.in_order():
                    found.append(mark)
                    progress.step()
            finally:
                progress.clear()
        book = marks.Book(task, found, ignored, job.box.isolation)
        book.save(folder)
    if job.junit:
        junit.write(job.junit, {mark.student: mark.cases for mark in found})
    return book.summarize(folder)


def _mark(entry: Entry, task: Task, box: Sandbox) -> Mark:
    try:
        work = submissions.read(entry.path, task.brief)
    except Unreadable as error:
        return Mark(entry.student, entry.path, "unreadable", [junit.Case("the file is read", "crash", str(error))])
    code, verdict = _best_run(work, task, box)
    if work.beside and any(outcome.status == "missing package" for outcome in verdict.outcomes):
        box.check(ANYTHING, suites(task), stop_early=True)  # With one file, it raises if the tests lack the package.
    cases = list(_cases(verdict.outcomes, work, task))
    left_out = [number for number, (before, after) in enumerate(zip(work.code.split("\n"), code.split("\n")), 1)
                if before != after]
    try:
        measured = metrics.measure(work.code)
    except (SyntaxError, MemoryError):
        measured = None
    is_unparsed = all(outcome.status == "syntax error" for outcome in verdict.outcomes)
    status: marks.Standing = "passed" if verdict.passed else "syntax error" if is_unparsed else "failed"
    return Mark(entry.student, work.path, status, cases, verdict.outcomes, work.code, left_out, measured)


def _cases(outcomes: Sequence[Outcome], work: Submission, task: Task) -> Iterator[junit.Case]:
    """Each outcome in words. A test's failure begins with its name, unless the fault lies before any test."""
    labels, unloaded = dict(enumerate(task.labels, len(task.shown))), _did_not_load(outcomes)
    for outcome in outcomes:
        code = work.beside.get(outcome.path, work.code)
        case = junit.case(outcome, code, labels.get(outcome.number, ""))
        if unloaded:
            case = case._replace(message=outcome._replace(check="").describe(code))
        elif outcome.failed and outcome.call and isinstance(task.checks[outcome.number], Suite):
            case = case._replace(message=f"{outcome.check}: {case.message}")
        yield case


def _did_not_load(outcomes: Sequence[Outcome]) -> bool:
    """Whether every check met one and the same error before it made a call."""
    faults = {(outcome.error, outcome.line, outcome.call) for outcome in outcomes}
    raised = all(outcome.status in ("exception", "missing package") for outcome in outcomes)
    return raised and len(faults) == 1 and not outcomes[0].call


def _best_run(work: Submission, task: Task, box: Sandbox) -> tuple[str, Verdict]:
    """The version of the code that passes most. It is seldom clear from the text alone what is a demonstration."""
    runs = []
    for code in dict.fromkeys(_versions(work.code, task)):
        verdict = box.check(_files(code, work, task), task.checks, names=task.brief.names, setup=task.setup)
        runs.append((code, verdict))
        if verdict.passed or any(outcome.status == "timeout" for outcome in verdict.outcomes):
            break
    return max(runs, key=lambda run: sum(outcome.passed for outcome in run[1].outcomes))


def _versions(code: str, task: Task) -> list[str]:
    names = task.brief.names
    if suites(task):  # A suite may import the file or run it.
        return [*demonstrations.module_versions(code, names), code, demonstrations.without_pause(code)]
    return demonstrations.module_versions(code, names) if names else [demonstrations.without_pause(code), code]


def _files(code: str, work: Submission, task: Task) -> str | Files:
    """The code under the name that the checks import. No file of a student's replaces one of the teacher's."""
    teachers = {path for suite in suites(task) for path in suite.files}
    beside = {path: text for path, text in work.beside.items() if path not in teachers}
    if not beside:
        return code
    own_name = os.path.basename(work.path)  # A helper may import the main file by it.
    return {**beside, **({} if own_name in teachers else {own_name: code}), f"{task.brief.module}.py": code}
