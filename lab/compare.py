"""`compare`: runs tasks x models x strategies x runs, and says which to choose and how sure that is.

This file turns the command line into an experiment. The same command always names the same
experiment, so running it again resumes it. The work is done in lab/experiments/.
"""

from __future__ import annotations

import argparse
import os
from collections.abc import Iterator, Mapping

import agents
import main
from lab import report
from lab.experiments import lineup, plan, subjects
from lab.experiments.lineup import Entrant
from lab.experiments.plan import Experiment, Run
from lab.experiments.runner import Perform, Runner, SharedSandbox
from lab.experiments.store import Store
from parts import limits, terminal
from parts.cli import options
from parts.errors import EndpointError, InputError

REMOTE_JOBS = 4  # A local server gets one run at a time, since it has one set of processors.


def add_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("tasks")
    source = group.add_mutually_exclusive_group(required=True).add_argument
    source("--task", action="append",
           help="all, a built-in name, a task or benchmark file, or a folder of exercises; may repeat")
    source("--stories", action="append", metavar="FILE", help="a backlog, as one task; may repeat")
    add, whole = group.add_argument, options.number(int, 1, limits.RUNS)
    add("--column", metavar="NAME", help="the column that holds the stories, in a CSV backlog")
    add("--examples", metavar="FILE", help="examples to show in place of the tasks' own")
    add("--ids", type=lambda text: text.replace(",", " ").split(), action="extend", default=[], metavar="A,B",
        help="only the tasks with these names; 12 stands for HumanEval/12")
    add("--offset", type=options.number(int, 0, limits.RUNS), default=0, metavar="N", help="skip the first N tasks")
    add("--every", type=whole, default=1, metavar="N", help="then take every Nth task")
    add("--limit", type=whole, metavar="N", help="then keep the first N")
    add("--runs", type=whole, default=1, metavar="N",
        help="runs of each task, model and strategy; more than one are samples (default: 1)")
    options.add_tests(parser)
    lineup.add_arguments(parser)
    options.add_solving(parser, many=True)
    options.add_sandbox(parser)
    options.add_jobs(parser)
    options.add_shard(parser)
    options.add_out(parser)


def run(args: argparse.Namespace) -> tuple[dict[str, object], int]:
    if args.task and args.column:
        raise InputError("--column is for a backlog; give it with --stories")
    if args.stories and (args.examples or args.tests or args.hidden or args.show_tests):
        raise InputError("a backlog has no examples or tests; give those with --task")
    found = (subjects.read_backlogs(args.stories, args.column) if args.stories else
             subjects.read_tasks(args.task, args.examples, args.tests, args.hidden, args.show_tests))
    chosen = subjects.pick(found, args.ids, args.offset, args.every, args.limit)
    strategies = _strategies(args.strategy or [agents.Settings().strategy], found[0].strategies)
    settings = {name: main.settings_from(args, strategy) for name, strategy in strategies.items()}
    entrants = lineup.connect(args.lineup)
    experiment = Experiment(
        {name: subject.fingerprint() for name, subject in chosen.items()}, list(entrants), list(strategies),
        args.runs, args.seed or 0, args.budget, args.temperature, args.max_tokens, args.timeout, sorted(args.packages),
        examples=subjects.examples_digest(chosen.values()) if args.examples else None, shards=args.shard[1],
        greedy=args.runs == 1, think=args.think, linters=args.linters,
        shown_decide=[name for name, subject in chosen.items() if subject.shown_decide])
    if experiment.size > limits.RUNS:
        raise InputError(f"that is {experiment.size:,} runs, and the limit is {limits.RUNS:,}; lower --runs")
    mine = experiment.planned()[args.shard[0] - 1::args.shard[1]]
    folder = args.out or _default_folder(experiment, lineup.teams(args.lineup), args.python)

    with SharedSandbox(args.isolation, args.timeout, args.packages, args.python) as box:
        box.start(min(args.jobs or 1, options.cores()))

        def perform(run: Run, draft: str) -> Mapping[str, object]:
            own = settings[run.strategy]._replace(seed=run.seed(experiment.seed), greedy=experiment.greedy)
            return chosen[run.task].solve(run.strategy, entrants[run.model].model, box, own, draft)

        isolation = box.isolation  # A sandbox that cannot start fails here, before a call is paid for.
        store = Store(folder, experiment)
        left = [run for run in mine if not store.has(run)]
        needed = dict.fromkeys(run.task for run in left)
        subjects.check_set_up((chosen[name] for name in needed), box, options.cores())
        _announce(len(left), len(mine), folder, isolation)
        _complete(store, left, perform, entrants, args.jobs)
    summary = report.publish(store)
    finished = {row.run for row in summary.contents.rows}
    return report.show(summary, store), 0 if finished.issuperset(mine) else EndpointError.status


def _strategies(given: list[str], known: dict[str, str]) -> dict[str, str]:
    for name in given:
        if name not in known:
            raise InputError(f"unknown strategy {name!r}; choose from {', '.join(known)}")
    return {name: known[name] for name in given}


def _default_folder(experiment: Experiment, teams: list[lineup.Team], python: str | None) -> str:
    """Named after the experiment and not the time, so that the same command finds it again."""
    return os.path.join("runs", f"compare-{plan.digest([experiment._replace(shards=1), teams, python])[:8]}")


def _announce(left: int, planned: int, folder: str, isolation: str) -> None:
    if not left:
        terminal.note(f"Nothing is left to do in {folder}. For a fresh experiment, change --seed or --out.")
        return
    done = f" ({planned - left:,} done before)" if left < planned else ""
    terminal.note(f"{terminal.count(left, 'run')} to do{done} in {folder}, with {isolation} isolation")


def _complete(store: Store, left: list[Run], perform: Perform, entrants: dict[str, Entrant], jobs: int | None) -> None:
    # Round by round and task by task, so that an unfinished experiment is already a fair one.
    position = {task: index for index, task in enumerate(store.experiment.tasks)}
    left.sort(key=lambda run: (run.number, position[run.task]))
    runner = Runner(store, perform, len(left))
    try:
        for names, usual_jobs in _turns(entrants):
            runner.work([run for run in left if run.model in names], jobs or usual_jobs)
    except KeyboardInterrupt:
        terminal.note(f"The finished runs are kept in {store.folder}. The same command resumes.")
        raise


def _turns(entrants: dict[str, Entrant]) -> Iterator[tuple[list[str], int]]:
    """Remote models go together. Each local one has a turn of its own, so that its server loads it once."""
    yield [name for name, entrant in entrants.items() if not entrant.local], REMOTE_JOBS
    yield from (([name], 1) for name, entrant in entrants.items() if entrant.local)
