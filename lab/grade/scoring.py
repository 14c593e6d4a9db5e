"""Grades samples, exactly as they were written. They stream to the workers, and the results keep their order."""

from __future__ import annotations

import json
import tempfile
from collections.abc import Iterator, Mapping
from functools import lru_cache
from itertools import islice

from lab.grade import grades, samples
from lab.grade.grades import Record
from lab.grade.job import Job, suites
from lab.pool import Pool
from parts import terminal
from parts.box.checks import Outcome
from parts.errors import InputError, SandboxError
from parts.results import folders
from parts.taskfiles import completions
from parts.taskfiles.benchmarks import oracle
from sandbox import Sandbox
from tasks import Brief, Task

LONGEST_RESULT = 200
BROKEN = f"{oracle.BrokenReference.__name__}: "
WINDOW, BATCH = 2000, 4  # samples that are sorted by task at a time, and that a worker takes at once
REMEMBERED = 1024  # A model often repeats a sample letter for letter, and this many recent ones are not run again.

Entry = tuple[int, str, samples.Sample]  # a sample with its index and its task


def grade(path: str, known: Mapping[str, Task], job: Job, shard: tuple[int, int], ks: list[int] | None,
          scored: bool) -> Record:
    """Grade the samples at `path` into a new folder, and return the --json object."""
    box, added = job.box, _added_fields(known)

    @lru_cache(REMEMBERED)
    def judged(name: str, code: str) -> Record:
        found = _judge(code, known[name], box)
        return {**found, "credibility": _credibility(code, known[name].brief, box)} if scored else found

    def result(index: int, name: str, sample: samples.Sample) -> Record:
        stub = known[name].brief.stub
        code = sample["solution"] if "solution" in sample else completions.joined(stub, sample["completion"])
        theirs = {key: value for key, value in sample.items() if key not in added}
        return {**theirs, **judged(name, code), "sample_index": index}

    with tempfile.TemporaryFile("w+", encoding="ascii") as lines:
        total, own, digest = samples.spool(path, known, shard, lines)
        manifest = {"samples": total, "digest": digest, "shard": shard, "k": ks, "timeout": box.timeout,
                    "packages": sorted(box.packages), "credibility": scored, "isolation": box.isolation,
                    "added": added}
        batches = _batches(map(json.loads, lines), size=max(1, min(BATCH, own // (BATCH * job.workers))))
        with grades.Sheet(folders.new_folder(job.out, "grade"), manifest) as sheet, \
                Pool(lambda batch: [result(*entry) for entry in batch], batches, min(job.workers, own)) as pool:
            _fill(sheet, pool.in_order(), shard, terminal.Progress(own, "sample"))
    if job.junit:
        sheet.write_junit(job.junit)
    return sheet.summarize()


def _added_fields(known: Mapping[str, Task]) -> list[str]:
    """The fields that only some kinds of task add to a result."""
    labelled = {grades.LABELS[label] for task in known.values() for label in task.labels if label}
    return sorted(labelled) + ["outcomes"] * any(map(suites, known.values()))


def _batches(entries: Iterator[Entry], size: int) -> Iterator[list[Entry]]:
    """Nearby samples of one task, a few at a time, so that a worker prepares that task's checks only once.

    >>> [[entry[0] for entry in batch] for batch in _batches(zip(range(5), "ababa", [{}] * 5), size=2)]
    [[0, 2], [4], [1, 3]]
    """
    while window := list(islice(entries, WINDOW)):
        by_task: dict[str, list[Entry]] = {}
        for entry in window:
            by_task.setdefault(entry[1], []).append(entry)
        for group in by_task.values():
            yield from (group[start:start + size] for start in range(0, len(group), size))


def _fill(sheet: grades.Sheet, batches: Iterator[list[Record]], shard: tuple[int, int],
          progress: terminal.Progress) -> None:
    """Write the results in the order of the input."""
    early: dict[int, Record] = {}
    due = shard[0] - 1
    try:
        for batch in batches:
            early.update((result["sample_index"], result) for result in batch)
            while due in early:
                sheet.add(early.pop(due))
                due += shard[1]
            progress.step(len(batch))
    except (KeyboardInterrupt, SandboxError):
        progress.clear()
        terminal.note(f"Kept {terminal.count(sheet.size, 'result')} in {sheet.path}")
        raise
    finally:
        progress.clear()


def _judge(code: str, task: Task, box: Sandbox) -> Record:
    """The two fields that human-eval adds, then ours. The first failure settles a sample, but a suite runs whole."""
    whole = bool(suites(task))
    verdict = box.check(code, task.checks, names=task.brief.names, setup=task.setup, stop_early=not whole)
    deciding = next((outcome for outcome in verdict.outcomes if outcome.failed), None)
    deciding = deciding or (Outcome("", "passed") if verdict.passed else Outcome("", "skipped", error="no test ran"))
    if task.labels and deciding.error.startswith(BROKEN):
        _refuse_if_broken(task, box)
    found: Record = {"result": describe(deciding), "passed": verdict.passed, "status": deciding.status,
                     "isolation": verdict.isolation}
    for number, label in enumerate(task.labels, len(task.shown)):
        if label:  # As in EvalPlus, a sample that fails the base inputs fails the larger set too.
            found[grades.LABELS[label]] = verdict.passed or deciding.number > number
    if whole:
        found["outcomes"] = [{"test": outcome.check, "status": outcome.status, "result": describe(outcome)}
                             for outcome in verdict.outcomes]
    return found


def _refuse_if_broken(task: Task, box: Sandbox) -> None:
    """A sample could raise an error of that name too, so ask again with code that does nothing."""
    idle = "".join(f"def {name}(*args): pass\n" for name in task.brief.names)
    for outcome in box.check(idle, task.checks, names=task.brief.names, setup=task.setup).outcomes:
        if outcome.error.startswith(BROKEN):
            raise InputError(f"the reference solution of {task.brief.name} fails on its own inputs "
                             f"({outcome.error.removeprefix(BROKEN)}); fetch the benchmark file again")


def describe(outcome: Outcome) -> str:
    """One of human-eval's three forms: "passed", "timed out", or "failed: " and the reason.

    >>> describe(Outcome("", "wrong value", call="f(2)", expected="4", got="5"))
    'failed: wrong value: f(2) gave 5, expected 4'
    """
    if outcome.status in ("passed", "timeout"):
        return "passed" if outcome.passed else "timed out"
    reason = outcome.error + (f" (line {outcome.line})" if outcome.line else "")
    if outcome.status == "wrong value" and outcome.got and outcome.call:
        reason = f"{_cut(outcome.call, 70)} gave {_cut(outcome.got, 40)}, expected {_cut(outcome.expected, 40)}"
    words = ("skipped", reason) if outcome.status == "skipped" and outcome.check else ("failed", outcome.status, reason)
    return _cut(": ".join(filter(None, words)), LONGEST_RESULT)


def _cut(text: str, longest: int) -> str:
    return text if len(text) <= longest else text[:longest - 3] + "..."


def _credibility(code: str, brief: Brief, box: Sandbox) -> float:
    """It is handed only the brief, so no hidden check can move the score."""
    import metrics
    from parts.analysis import credibility

    try:
        measured = metrics.measure(code)
    except SyntaxError:
        measured = None
    verdict = box.check(code, brief.examples, names=brief.names, setup=brief.setup)
    statuses = [outcome.status for outcome in verdict.outcomes if outcome.failed or outcome.passed and brief.examples]
    return float(credibility.score(measured, examples=statuses, cpu_seconds=verdict.cpu_seconds)["score"])
