"""`grade`: judges code that was written elsewhere, from the sample files that human-eval and EvalPlus read.

The file is read through once before anything runs, so a bad line costs no time and leaves no half
of a result. Samples are then streamed to the workers, and the results written in the same order.
"""

from __future__ import annotations

import argparse
import hashlib
import json
import tempfile
from typing import IO, Any

import tasks
from lab.grade import grades
from lab.grade.grades import Record, is_grade_folder, merge
from lab.ordered import InOrder
from parts import files, terminal
from parts.box.checks import Outcome
from parts.cli import options
from parts.errors import InputError, SandboxError
from parts.results import folders
from sandbox import Sandbox

__all__ = ["add_arguments", "is_grade_folder", "merge", "run"]

LONGEST_RESULT = 200


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("samples", metavar="SAMPLES",
                        help="JSON lines with task_id, and completion (follows the prompt) or solution (whole)")
    parser.add_argument("--task", action="append", required=True, metavar="TASKS",
                        help="a HumanEval or MBPP file, a task file, a built-in name or all; may repeat")
    parser.add_argument("--k", type=_ks, action="extend", metavar="K,K",
                        help="report pass@k for these (default: 1, 10 and 100, where there are enough samples)")
    parser.add_argument("--credibility", action="store_true",
                        help="also score each sample, from its code and the task's shown examples alone")
    options.add_jobs(parser)
    options.add_shard(parser)
    options.add_out(parser)
    options.add_sandbox(parser)


def _ks(text: str) -> list[int]:
    return [int(options.number(int, 1, 1_000_000)(k.strip())) for k in text.split(",")]


def run(args: argparse.Namespace) -> tuple[dict[str, Any], int]:
    jobs = args.jobs or options.cores()
    with Sandbox(args.isolation, args.timeout, args.packages, trusted_checks=True) as box, \
            tempfile.TemporaryFile("w+", encoding="ascii") as spool:
        box.start(min(jobs, 2))
        known = _load_tasks(args.task)
        total, own, digest = _read_samples(args.samples, known, args.shard, spool)
        manifest = {"samples": total, "digest": digest, "shard": args.shard, "k": args.k, "timeout": args.timeout,
                    "packages": sorted(args.packages), "credibility": args.credibility, "isolation": box.isolation}
        with grades.Sheet(folders.new_folder(args.out, "grade"), manifest) as sheet:
            progress = terminal.Progress(own, "sample")

            def done(result: Record) -> None:
                sheet.add(result)
                progress.step()

            try:
                spool.seek(0)
                InOrder(lambda line: _grade(json.loads(line), known, box, args.credibility), spool, done,
                        abort=box.close).run(min(jobs, own))
            except (KeyboardInterrupt, SandboxError):
                progress.clear()
                terminal.note(f"Kept {terminal.count(sheet.size, 'result')} in {sheet.path}")
                raise
            progress.clear()
    return sheet.summarize(), 0


def _load_tasks(specs: list[str]) -> dict[str, tasks.Task]:
    known: dict[str, tasks.Task] = {}
    for spec in specs:
        for task in tasks.load(spec):
            if task.brief.stub and not tasks.BENCHMARK.fullmatch(spec):  # A published prompt is followed exactly.
                task = task._replace(brief=task.brief._replace(stub=task.brief.stub + "\n"))
            if known.setdefault(task.brief.name, task) != task:
                raise InputError(f"{spec}: another --task also has a task named {task.brief.name}; give only one")
    return known


def _read_samples(path: str, known: dict[str, tasks.Task], shard: tuple[int, int],
                  spool: IO[str]) -> tuple[int, int, str]:
    """Check every line, and copy this shard's to `spool`, since `path` may be a pipe.

    Return how many there are in all and in the shard, and a digest that the other shards share.
    """
    digest, used = hashlib.sha256(), set()
    total = own = 0
    for line, sample in files.read_jsonl(path):
        name = _task_name(sample, known, f"{path}:{line}")
        text = json.dumps([total, name, sample]) + "\n"
        digest.update(text.encode())
        if name not in used:
            used.add(name)
            digest.update(json.dumps([known[name].setup, known[name].checks]).encode())
        if total % shard[1] == shard[0] - 1:
            spool.write(text)
            own += 1
        total += 1
    if not total:
        raise InputError(f"{path}: the file holds no sample")
    return total, own, digest.hexdigest()


def _task_name(sample: Record, known: dict[str, tasks.Task], where: str) -> str:
    if type(sample.get("task_id")) not in (str, int):
        raise InputError(f"{where}: no task_id; each line needs one, and a completion or a solution")
    given = str(sample["task_id"])
    name = given if given in known else given.removeprefix("Mbpp/")  # as EvalPlus spells MBPP's numbers
    if name not in known:
        some = ", ".join(list(known)[:3]) + (", ..." if len(known) > 3 else "")
        raise InputError(f"{where}: unknown task {given[:80]!r}; --task has {some}")
    if not known[name].checks:
        raise InputError(f"{where}: the task {name} has no checks to grade by; add assertions to a .py task file")
    if not isinstance(sample.get("solution", sample.get("completion")), str):
        raise InputError(f"{where}: no code; give a completion (follows the prompt) or a solution (whole) as text")
    return name


def _grade(entry: list[Any], known: dict[str, tasks.Task], box: Sandbox, scored: bool) -> Record:
    """The sample's own fields, then the two that human-eval adds, then ours."""
    index, name, sample = entry
    task = known[name]
    code = sample["solution"] if "solution" in sample else task.brief.stub + sample["completion"]
    verdict = box.check(code, task.checks, names=task.brief.names, setup=task.setup, stop_early=True)
    last = verdict.outcomes[-1]
    result = {**sample, "result": describe(last), "passed": verdict.passed, "status": last.status,
              "isolation": verdict.isolation, "sample_index": index}
    return {**result, "credibility": _credibility(code, task.brief, box)} if scored else result


def describe(outcome: Outcome) -> str:
    """One of human-eval's three forms: "passed", "timed out", or "failed: " and the reason.

    >>> describe(Outcome("", "wrong value", call="f(2)", expected="4", got="5"))
    'failed: wrong value: f(2) gave 5, expected 4'
    """
    if outcome.status in ("passed", "timeout"):
        return "passed" if outcome.passed else "timed out"
    reason = outcome.error + (f" (line {outcome.line})" if outcome.line else "")
    if outcome.status == "wrong value" and outcome.got:
        reason = f"{_cut(outcome.call, 70)} gave {_cut(outcome.got, 40)}, expected {_cut(outcome.expected, 40)}"
    return _cut(": ".join(filter(None, ("failed", outcome.status, reason))), LONGEST_RESULT)


def _cut(text: str, longest: int) -> str:
    return text if len(text) <= longest else text[:longest - 3] + "..."


def _credibility(code: str, brief: tasks.Brief, box: Sandbox) -> float:
    """It is handed only the brief, so no hidden check can move the score."""
    import metrics
    from parts.analysis import credibility

    try:
        measured = metrics.measure(code)
    except SyntaxError:
        measured = None
    verdict = box.check(code, brief.examples, names=brief.names, setup=brief.setup)
    statuses = [outcome.status for outcome in verdict.outcomes if brief.examples or not outcome.passed]
    return float(credibility.score(measured, examples=statuses, cpu_seconds=verdict.cpu_seconds)["score"])
