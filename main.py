"""The command line: it parses, wires and prints. Start reading at `solve`.

    python main.py --task slugify

`solve` is the one place that holds a whole task. It hands the brief to the agents, and only when
they have finished does it run the hidden checks. Other commands live in lab/.

Imports stand inside the functions that need them, so that `--help` does not wait for the sandbox.
"""

from __future__ import annotations

import argparse
import contextlib
import importlib
import os
import sys
import time
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, cast

from parts import limits, terminal
from parts.cli import options, signals
from parts.errors import Failure, InputError

if TYPE_CHECKING:
    from agents import Attempt, Run, Settings
    from parts.analysis.entry import Entry
    from parts.cli.watcher import Watcher
    from parts.models.chat import Model
    from parts.results.record import Graded, Measured, Result
    from sandbox import Sandbox
    from tasks import Task

COMMANDS = {  # Each is the module of that name in lab/.
    "tasks": "list the built-in tasks",
    "doctor": "check Python, the sandbox, the endpoint and its models",
    "grade": "grade a class's submissions, or a model's samples",
    "metrics": "measure files or folders",
    "compare": "run tasks x models x strategies, and report on them",
    "report": "rebuild or merge reports",
    "rate": "give a run's program a 1-5 UX score",
    "cluster": "group user stories",
    "stories": "turn stories into code, and code back into stories",
}


# Solving one task


def solve(task: Task, model: Model, box: Sandbox, settings: Settings | None = None, folder: str | None = None,
          watcher: Watcher | None = None) -> Result:
    """Let the agents work, then grade and measure what they chose. The run is saved in `folder`, if given."""
    import agents
    from parts import transcript
    from parts.cli.watcher import Watcher
    from parts.dialogue.trial import Trial
    from parts.results import record, runs, story

    started, settings = time.monotonic(), settings or agents.Settings()
    if folder:
        model = transcript.Recorder(model, os.path.join(folder, "transcript.jsonl"), settings.questions)
    run = agents.Run(task.brief, model, box, settings, watcher or Watcher())
    try:
        stop = agents.solve(run)
    except transcript.Exhausted:
        if not run.attempts:
            raise
        stop = "the transcript has no more replies"
    finally:  # Ctrl-C or a dead server must not cost the work so far.
        if folder and run.attempts:
            runs.save_attempt(folder, run, run.attempts[agents.best(run.attempts)].code)

    chosen, sure = agents.best(run.attempts), agents.is_sure(run)
    attempt = run.attempts[chosen]
    result: Result = {"format": record.FORMAT, "stop": stop, "run_dir": folder, "project": None,
                      **story.asked(run, task.brief), **story.work(run, chosen, sure),
                      **verdict(task, run, attempt), **measurements(run, attempt, sure)}
    if not isinstance(run.trial, Trial):
        from parts.workspace import handover

        handover.complete(result, run.trial, attempt.code, measured)
    result["usage"]["seconds"] = round(time.monotonic() - started, 3)
    if folder:
        runs.save(folder, result, run.trial.met(attempt.code))
    return result


def verdict(task: Task, run: Run, attempt: Attempt) -> Graded:
    """Run the hidden checks, for the first and only time. With no check to decide it, a pass is None: unverified."""
    from parts.dialogue.trial import Trial
    from parts.results.record import tally

    if not isinstance(run.trial, Trial):
        return run.trial.verdict(attempt.code, task.hidden)
    graded = run.trial.box.check(attempt.code, task.checks, names=task.brief.names, setup=task.setup,
                                 memory=limits.PLUS_MEMORY if task.labels else 0)
    shown = [each for each in graded.outcomes if each.number < len(task.shown)]
    hidden = [each._replace(number=each.number - len(task.shown)) for each in graded.outcomes
              if len(task.shown) <= each.number < len(task.checks)]
    unverified = None if attempt.report.passed and not any(each.failed for each in shown) else False
    return {
        "passed": graded.passed if task.hidden or task.shown_decide else unverified,
        "verified": bool(task.hidden),
        "shown": tally(shown),
        "hidden": tally(hidden),
        "labels": list(task.labels),
        "isolation": graded.isolation,
        "judged": graded.judged,
    }


def measurements(run: Run, attempt: Attempt, sure: bool) -> Measured:
    """Metrics, coverage and credibility: all that can be known about the code without hidden checks."""
    import agents
    from parts.analysis import credibility, linters

    code, report = run.trial.written(attempt.code), attempt.report
    entry = measured(code)
    score = credibility.score(
        entry,
        examples=[outcome.status for outcome in report.facts],
        tests=[outcome.status for outcome in report.opinions],
        cpu_seconds=report.cpu_seconds,
        logprobs=[logprob for _, logprob in attempt.reply.tokens],
        agreement=agents.agreement(run.attempts, attempt),
        sure=None if run.brief.project else sure,  # A project's own tests decide.
        linted=linters.findings({f"{run.brief.module}.py": code}) if run.settings.linters and entry else (),
    )
    return {
        "examples": [outcome.check for outcome in report.facts if outcome.passed],
        "tests": [outcome.check for outcome in report.opinions if outcome.passed],
        "coverage": run.trial.coverage(attempt.code),
        "metrics": entry,
        "previous_metrics": measured(run.brief.previous),
        "credibility": score,
    }


def measured(code: str) -> Entry | None:
    import metrics

    try:
        return metrics.measure(code) if code else None
    except SyntaxError:
        return None


# The command line


def run(args: argparse.Namespace) -> tuple[Mapping[str, object], int]:
    """Solve the task that the command line names."""
    from sandbox import Sandbox

    with Sandbox(args.isolation, args.timeout, args.packages, python=args.python) as box:
        box.start()  # It warms up on another core while the rest is imported.
        from parts.cli import casting, projects, summary, watcher
        from parts.results import folders, runs

        task, settings = task_from(args, box), settings_from(args, args.strategy)
        settings = settings._replace(questions=args.ask, modules=projects.may_be_several(task))
        check_set_up(task, box, args.junit)
        if idle := projects.begin(task.brief, box):
            write_junit(args.junit, cast("Result", idle))
            return idle, 0
        model, notice = casting.choose(args.model, args.base_url, options.role_models(args), args.replay,
                                       demo=args.task == casting.DEMO_TASK and not args.earlier)
        with folders.for_run(args.out, task.brief.name, projects.runs_folder(task.brief)) as folder:
            summary.begin(task, settings, model.name, box.isolation, notice)
            result = solve(task, model, box, settings, folder, watcher.Screen(args.show_prompts))
    if args.earlier:
        runs.save_like(args.earlier, folder, result)
    summary.show(result, notice)
    write_junit(args.junit, result)
    if args.apply:
        projects.apply(task.brief, result)
    return result, 1 if result["passed"] is False else 0


def write_junit(path: str | None, result: Result) -> None:
    if path:
        from parts.results import junit

        junit.write_solve(path, result)


def task_from(args: argparse.Namespace, box: Sandbox) -> Task:
    import tasks
    from parts.cli import projects

    if args.project is not None:
        return project_from(args, box)
    if args.edit or args.apply:
        raise InputError("--edit and --apply are for work in a project; name its folder with --project")
    if args.task is None and args.describe is None:
        raise InputError("nothing to solve; try --task slugify, or --help")
    found = tasks.load(args.task) if args.describe is None else [tasks.from_description(args.describe)]
    if len(found) > 1:
        raise InputError(f"{args.task} holds {len(found)} tasks; pick one (FILE:ID, or a sub-folder), or use `compare`")
    task = tasks.showing_tests(found[0]) if args.show_tests else found[0]
    task = tasks.revising(task, args.earlier) if args.earlier else task
    task = tasks.with_tests(task, shown=args.tests, hidden=args.hidden)
    return projects.as_new_project(task)


def project_from(args: argparse.Namespace, box: Sandbox) -> Task:
    """The work in the folder that --project names. Its tests are run here, before any model is looked for."""
    from parts.cli import projects
    from parts.workspace import snapshot, suite
    from tasks import Brief, Task

    if args.earlier or args.show_tests or args.ask:
        raise InputError("--from, --show-tests and --ask do not go with --project")
    description = projects.description(args.describe, args.task)
    project, graded = snapshot.take(args.project, args.tests, args.hidden, args.edit)
    terminal.say(f"Running the tests of {project.root}, confined")
    brief = Brief(os.path.basename(project.root), description, project=suite.tried(project, box))
    return Task(brief, hidden=(suite.runnable(suite.suite(graded, graded.tests), box),) if graded.tests else ())


def settings_from(args: argparse.Namespace, strategy: str | None) -> Settings:
    """The solving options. Without --seed each run draws its own, so a second run is a second chance."""
    import agents
    from parts.analysis import linters

    strategy = strategy or agents.Settings().strategy
    if strategy not in agents.STRATEGIES:
        raise InputError(f"unknown strategy {strategy!r}; choose from {', '.join(agents.STRATEGIES)}")
    if args.linters:
        linters.require()
    seed = int.from_bytes(os.urandom(2), "big") if args.seed is None else args.seed
    return agents.Settings(strategy, args.budget, args.temperature, args.max_tokens, seed, args.packages,
                           args.think, args.linters)


def check_set_up(task: Task, box: Sandbox, junit_file: str | None) -> None:
    """Say what is the user's to mend, such as a package that the tests need, before any model is called."""
    if junit_file:
        from parts.results import junit

        junit.check_path(junit_file)
    if task.brief.project or task.labels:
        return
    if any(not isinstance(each, str) or "import" in each for each in (task.setup, *task.checks)):
        # Without the names, a test file would stop at importing them, short of its other imports.
        stand_ins = "".join(f"class {name}(Exception): pass\n" for name in task.brief.names)
        box.check(task.brief.stub or stand_ins, task.checks, names=task.brief.names, setup=task.setup, stop_early=True)


def dispatch(words: list[str]) -> tuple[Mapping[str, object], int]:
    """Run the command that the first word names, or else solve."""
    if words and words[0] in COMMANDS:
        command = importlib.import_module(f"lab.{words[0]}")
        parser = options.Parser(words[0], COMMANDS[words[0]])
        command.add_arguments(parser)
        done: tuple[Mapping[str, object], int] = command.run(parser.parse_args(words[1:]))
        return done
    return run(options.solve_parser(COMMANDS).parse_args(words))


def main(argv: Sequence[str] | None = None) -> int:
    """Return the exit status: 0 done, 1 not solved, 2 bad input, 3 a fault, 130 interrupted."""
    words = list(sys.argv[1:] if argv is None else argv)
    terminal.prepare()
    try:
        with signals.as_interrupts():
            return answer(words)
    except BrokenPipeError:  # The reader, such as `head`, has seen enough.
        return terminal.abandon_output()


def answer(words: list[str]) -> int:
    """Do what `words` ask. With --json, one object goes to standard output and all else to standard error."""
    try:
        words = options.expanded(words)
        with contextlib.redirect_stdout(sys.stderr if "--json" in words else sys.stdout):
            result, status = dispatch([word for word in words if word != "--json"])
    except BrokenPipeError:
        raise
    except (Failure, OSError, KeyboardInterrupt) as error:
        status = getattr(error, "status", 130 if isinstance(error, KeyboardInterrupt) else 3)
        result = {"error": str(error) or "interrupted"}
        terminal.note(f"threehats: {result['error']}", "red")
    if "--json" in words:
        import json

        print(json.dumps(result), flush=True)
    return status


if __name__ == "__main__":
    sys.exit(main())
