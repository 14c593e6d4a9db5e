"""`compare`: runs tasks x models x strategies x runs, and says which to choose and how sure that is.

This file turns the command line into an experiment. The same command always names the same
experiment, so running it again resumes it. The work is done in lab/experiments/.
"""

from __future__ import annotations

import argparse
import os
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import agents
import main
import tasks
from lab import report
from lab.experiments import plan
from lab.experiments.plan import Experiment, Run
from lab.experiments.runner import Perform, Runner, SharedSandbox
from lab.experiments.store import Store
from parts import limits, models, terminal
from parts.cli import options
from parts.errors import EndpointError, InputError
from parts.models.chat import Model
from sandbox import Sandbox

REMOTE_JOBS = 4  # A local server gets one run at a time, since it has one set of processors.

Solve = Callable[[tasks.Task, Model, Sandbox, agents.Settings, str], dict[str, Any]]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("tasks")
    source = group.add_mutually_exclusive_group(required=True).add_argument
    source("--task", action="append", help="all, a built-in name, a task file or a benchmark file; may repeat")
    source("--stories", action="append", metavar="FILE", help="a backlog, as one task; may repeat")
    add, whole = group.add_argument, options.number(int, 1, limits.RUNS)
    add("--column", metavar="NAME", help="the column that holds the stories, in a CSV backlog")
    add("--examples", metavar="FILE", help="examples to show in place of the tasks' own")
    add("--ids", type=lambda text: text.replace(",", " ").split(), action="extend", metavar="A,B",
        help="only the tasks with these names; 12 stands for HumanEval/12")
    add("--offset", type=options.number(int, 0, limits.RUNS), default=0, metavar="N", help="skip the first N tasks")
    add("--every", type=whole, default=1, metavar="N", help="then take every Nth task")
    add("--limit", type=whole, metavar="N", help="then keep the first N")
    add("--runs", type=whole, default=1, metavar="N", help="runs of each task, model and strategy (default: 1)")
    options.add_endpoint(parser, many=True)
    options.add_solving(parser, many=True)
    options.add_sandbox(parser)
    options.add_jobs(parser)
    options.add_shard(parser)
    options.add_out(parser)


def run(args: argparse.Namespace) -> tuple[dict[str, Any], int]:
    found, known, solve = _subject(args)
    chosen = _pick(found, args)
    strategies = _strategies(args.strategy, known)
    connected = {model.name: model for model in (models.connect(name, args.base_url) for name in args.model or [None])}
    experiment = _experiment(chosen, list(connected), strategies, args)
    mine = experiment.planned()[args.shard[0] - 1::args.shard[1]]
    with SharedSandbox(args.isolation, args.timeout, args.packages) as box:
        box.start(min(args.jobs or 1, options.cores()))

        def perform(run: Run, folder: str) -> dict[str, Any]:
            settings = main.settings_from(args, strategy=None, seed=run.seed(experiment.seed))
            return solve(chosen[run.task], connected[run.model], box, settings._replace(strategy=run.strategy), folder)

        isolation = box.isolation  # A sandbox that cannot start fails here, before a call is paid for.
        store = Store(args.out or _default_folder(experiment, args.base_url), experiment)
        _complete(store, mine, perform, connected, args.jobs, isolation)
    summary = report.publish(store)
    finished = {row.run for row in summary.contents.rows}
    return report.show(summary, store), 0 if finished.issuperset(mine) else EndpointError.status


def _subject(args: argparse.Namespace) -> tuple[list[tasks.Task], Sequence[str], Solve]:
    """The tasks, the strategies that there are for them, and the function that does one run."""
    if args.task:
        if args.column:
            raise InputError("--column is for a backlog; give it with --stories")
        loaded = [task for spec in args.task for task in tasks.load(spec, examples=args.examples)]
        return loaded, list(agents.STRATEGIES), main.solve
    if args.examples:
        raise InputError("a backlog has no examples; give --examples with --task")
    from lab import stories

    return [stories.load_task(path, args.column) for path in args.stories], stories.VARIANTS, stories.solve


def _pick(found: list[tasks.Task], args: argparse.Namespace) -> dict[str, tasks.Task]:
    named: dict[str, tasks.Task] = {}
    for task in found:
        if named.setdefault(task.brief.name, task) != task:
            raise InputError(f"two different tasks are named {task.brief.name}; rename one, or give only one")
    names = list(named)
    if args.ids:
        spellings = {name: {name, name.rpartition("/")[2]} for name in names}
        if unknown := sorted(set(args.ids).difference(*spellings.values())):
            raise InputError(f"--ids: no task is named {plan.some(unknown)}; there are {plan.some(names)}")
        names = [name for name in names if spellings[name].intersection(args.ids)]
    if args.offset >= len(names):
        raise InputError(f"--offset {args.offset} leaves none of {terminal.count(len(names), 'task')}; lower it")
    return {name: named[name] for name in names[args.offset::args.every][:args.limit]}


def _strategies(given: list[str] | None, known: Sequence[str]) -> list[str]:
    strategies = list(dict.fromkeys(given or [agents.Settings().strategy]))
    for name in strategies:
        if name not in known:
            raise InputError(f"unknown strategy {name!r}; choose from {', '.join(known)}")
    return strategies


def _experiment(chosen: dict[str, tasks.Task], names: list[str], strategies: list[str],
                args: argparse.Namespace) -> Experiment:
    experiment = Experiment(
        {name: _fingerprint(task) for name, task in chosen.items()}, names, strategies, args.runs, args.seed or 0,
        args.budget, args.temperature, args.max_tokens, args.timeout, sorted(args.packages),
        examples=plan.digest([task.brief.examples for task in chosen.values()]) if args.examples else None,
        shards=args.shard[1],
    )
    if experiment.size > limits.RUNS:
        raise InputError(f"that is {experiment.size:,} runs, and the limit is {limits.RUNS:,}; lower --runs")
    return experiment


def _fingerprint(task: tasks.Task) -> str:
    brief = task.brief
    return plan.digest([brief.description, brief.stub, brief.names, brief.examples, brief.setup, task.setup,
                        task.shown, task.hidden])


def _default_folder(experiment: Experiment, base_url: str | None) -> str:
    """Named after the experiment and not the time, so that the same command finds it again."""
    return os.path.join("runs", f"compare-{plan.digest([experiment._replace(shards=1), base_url])[:8]}")


def _complete(store: Store, mine: list[Run], perform: Perform, connected: dict[str, Model], jobs: int | None,
              isolation: str) -> None:
    left = [run for run in mine if not store.has(run)]
    if not left:
        terminal.note(f"Nothing is left to do in {store.folder}. For a fresh experiment, change --seed or --out.")
        return
    done = f" ({len(mine) - len(left):,} done before)" if len(left) < len(mine) else ""
    terminal.note(f"{terminal.count(len(left), 'run')} to do{done} in {store.folder}, with {isolation} isolation")
    # Round by round and task by task, so that an unfinished experiment is already a fair one.
    position = {task: index for index, task in enumerate(store.experiment.tasks)}
    left.sort(key=lambda run: (run.number, position[run.task]))
    runner = Runner(store, perform, len(left))
    try:
        for names, usual_jobs in _turns(connected):
            runner.work([run for run in left if run.model in names], jobs or usual_jobs)
    except KeyboardInterrupt:
        terminal.note(f"The finished runs are kept in {store.folder}. The same command resumes.")
        raise


def _turns(connected: dict[str, Model]) -> Iterator[tuple[list[str], int]]:
    """Remote models go together. Each local one has a turn of its own, so that its server loads it once."""
    yield [name for name, model in connected.items() if not model.local], REMOTE_JOBS
    yield from (([name], 1) for name, model in connected.items() if model.local)
