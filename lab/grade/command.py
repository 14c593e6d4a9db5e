"""The options of `grade`, and the choice between samples and a class."""

from __future__ import annotations

import argparse
import os
from typing import Any

import tasks
from lab.grade import samples
from lab.grade.job import Job
from parts import limits
from parts.cli import options
from parts.errors import InputError
from sandbox import GB, Sandbox


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", metavar="SAMPLES_OR_FOLDER",
                        help="a class's folder, with a .py file or a sub-folder for each student; or samples, as JSON "
                             "lines with task_id and completion or solution, or in EvalPlus's folders")
    parser.add_argument("--task", action="append", default=[], metavar="TASKS",
                        help="a task file, an exercise folder, a benchmark file, a built-in name or all; may repeat")
    parser.add_argument("--junit", metavar="FILE", help="also write the results as JUnit XML")
    options.add_jobs(parser)
    options.add_out(parser)
    group = parser.add_argument_group("samples only")
    group.add_argument("--k", type=_ks, action="extend", metavar="K,K",
                       help="report pass@k for these (default: 1, 10 and 100, where there are enough samples)")
    group.add_argument("--credibility", action="store_true",
                       help="also score each sample, from its code and the task's shown examples alone")
    options.add_shard(parser)
    options.add_tests(parser, shown=False)
    options.add_sandbox(parser)


def _ks(text: str) -> list[int]:
    return [int(options.number(int, 1, 1_000_000)(k.strip())) for k in text.split(",")]


def run(args: argparse.Namespace) -> tuple[dict[str, Any], int]:
    if args.junit:
        from parts.results import junit

        junit.check_path(args.junit)
    workers = args.jobs or options.cores()
    with _started(args, GB, workers) as box:  # It warms up while the tasks are read.
        known = _load(args.task, args.tests, args.hidden)
        if not any(task.labels for task in known.values()):
            return _grade(args, known, Job(box, workers, args.out, args.junit)), 0
    with _started(args, limits.PLUS_MEMORY, workers) as box:
        return _grade(args, known, Job(box, workers, args.out, args.junit)), 0


def _started(args: argparse.Namespace, memory: int, workers: int) -> Sandbox:
    box = Sandbox(args.isolation, args.timeout, args.packages, args.python, memory=memory, trusted_checks=True)
    box.start(min(workers, 2))
    return box


def _grade(args: argparse.Namespace, known: dict[str, tasks.Task], job: Job) -> dict[str, Any]:
    if not _is_a_class(args.source, known):
        from lab.grade import scoring

        return scoring.grade(args.source, known, job, args.shard, args.k, args.credibility)
    if args.k or args.credibility or args.shard != (1, 1):
        raise InputError(f"--k, --credibility and --shard are for samples, and {args.source} is a class's work")
    if len(known) > 1:
        raise InputError(f"a class is graded on one task at a time, and --task has {len(known)}; pick one, "
                         "or name each sub-folder of samples after its task, as in HumanEval_0/0.py")
    from lab.grade import marking

    [task] = known.values()
    return marking.grade(args.source, task, job, own=[*args.task, *args.tests, *args.hidden])


def _load(specs: list[str], shown: list[str], hidden: list[str]) -> dict[str, tasks.Task]:
    """The tasks by name. Test files alone are a task too."""
    if not (specs or shown or hidden):
        raise InputError("nothing to grade by; give --task, or a test file with --tests")
    known: dict[str, tasks.Task] = {}
    for spec in specs:
        for task in tasks.load(spec):
            if known.setdefault(task.brief.name, task) != task:
                raise InputError(f"{spec}: another --task also has a task named {task.brief.name}; give only one")
    if not (shown or hidden):
        return known
    if len(known) > 1:
        raise InputError(f"--tests and --hidden add to one task, and --task has {len(known)}; pick one")
    name = os.path.basename(os.path.normpath([*shown, *hidden][0].partition("::")[0])).removesuffix(".py")
    task = next(iter(known.values()), None) or tasks.from_description("Pass the tests.", name)
    return {task.brief.name: tasks.with_tests(task, shown, hidden)}


def _is_a_class(path: str, known: dict[str, tasks.Task]) -> bool:
    return not samples.is_folder(path, known) if os.path.isdir(path) else path.lower().endswith(".py")
