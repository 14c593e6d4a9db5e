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
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from parts import terminal
from parts.cli import options
from parts.errors import Failure, InputError

if TYPE_CHECKING:
    from agents import Run, Settings
    from parts.box.checks import Outcome
    from parts.cli.watcher import Watcher
    from parts.models.chat import Model
    from sandbox import Sandbox
    from tasks import Task

Result = dict[str, Any]

COMMANDS = {  # Each is the module of that name in lab/.
    "tasks": "list the built-in tasks",
    "doctor": "check Python, the sandbox, the endpoint and its models",
    "grade": "grade code that was written elsewhere",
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
    from parts.results import run_page, runs

    started = time.monotonic()
    if folder:
        model = transcript.Recorder(model, os.path.join(folder, "transcript.jsonl"))
    run = agents.Run(task.brief, model, box, settings or agents.Settings(), watcher or Watcher())
    try:
        stop = agents.solve(run)
    except transcript.Exhausted:
        if not run.attempts:
            raise
        stop = "the transcript has no more replies"
    finally:  # Ctrl-C or a dead server must not cost the work so far.
        if folder and run.attempts:
            runs.save_code(folder, run.attempts[agents.best(run.attempts)].code)

    chosen = agents.best(run.attempts)
    result = {"format": runs.FORMAT, **story(run, chosen), "stop": stop, "run_dir": folder}
    result |= verdict(task, result["code"], run.attempts[chosen].report.passed, box)
    result |= measurements(run, chosen)
    result["usage"]["seconds"] = round(time.monotonic() - started, 3)
    if folder:
        runs.save(folder, result)
        run_page.write(result, folder)
    return result


def verdict(task: Task, code: str, tester_passed: bool, box: Sandbox) -> Result:
    """Run the hidden checks, for the first and only time. Without any, a pass is None: unverified."""
    def tally(outcomes: Sequence[Outcome]) -> Result:
        return {"passed": sum(outcome.passed for outcome in outcomes), "total": len(outcomes),
                "outcomes": [outcome._asdict() for outcome in outcomes]}

    graded = box.check(code, task.checks, names=task.brief.names, setup=task.setup)
    unverified = None if tester_passed else False
    return {
        "passed": graded.passed if task.hidden else unverified,
        "verified": bool(task.hidden),
        "shown": tally(graded.outcomes[: len(task.shown)]),
        "hidden": tally(graded.outcomes[len(task.shown) : len(task.checks)]),
        "isolation": graded.isolation,
    }


def story(run: Run, chosen: int) -> Result:
    """What was asked, what the agents did, and what that cost."""
    brief, replies = run.brief, run.replies
    return {
        "task": brief.name, "description": brief.description, "names": brief.names, "setup": brief.setup,
        "previous": brief.previous, "kept": brief.kept, "packages": run.settings.packages,
        "model": run.model.name, "source": run.model.source,
        "strategy": run.settings.strategy, "seed": run.settings.seed, "budget": run.budget,
        "plan": run.plan, "chosen": chosen, "code": run.attempts[chosen].code,
        "tokens": run.attempts[chosen].reply.tokens,
        "attempts": [
            {"code": code, "kind": "draft" if parent is None else "repair", "parent": parent,
             "report": {"passed": report.passed, "results": report.results, "fix": report.fix}}
            for code, _, parent, report in run.attempts
        ],
        "usage": {"calls": len(replies), "prompt_tokens": sum(reply.prompt_tokens for reply in replies),
                  "completion_tokens": sum(reply.completion_tokens for reply in replies)},
    }


def measurements(run: Run, chosen: int) -> Result:
    """Metrics, coverage and credibility: all that can be known about the code without hidden checks."""
    import agents
    import metrics
    from parts.analysis import credibility
    from parts.dialogue import proposals

    def measured(code: str) -> Result | None:
        try:
            return metrics.measure(code) if code else None
        except SyntaxError:
            return None

    brief, (code, reply, _, report) = run.brief, run.attempts[chosen]
    asserted = [outcome for outcome in report.tests if not (outcome.passed and proposals.is_probe(outcome.check))]
    examples, tests = ([outcome.check for outcome in group if outcome.passed] for group in (report.examples, asserted))
    covered = run.box.check(code, examples + tests, names=brief.names, setup=brief.setup,
                            coverage=True).coverage if examples or tests else None
    entry = measured(code)
    score = credibility.score(
        entry, examples=[outcome.status for outcome in report.examples], tests=[outcome.status for outcome in asserted],
        cpu_seconds=report.cpu_seconds, logprobs=[logprob for _, logprob in reply.tokens],
        agreement=agents.agreement(run.attempts, chosen))
    return {"examples": examples, "tests": tests, "coverage": covered, "metrics": entry, "credibility": score,
            "previous_metrics": measured(brief.previous)}


# The command line


def add_arguments(parser: argparse.ArgumentParser) -> None:
    what = parser.add_mutually_exclusive_group().add_argument
    what("--task", help="a built-in task, a task file, or BENCHMARK_FILE:ID")
    what("--describe", metavar="TEXT", help="what the code should do, in your own words")
    parser.add_argument("--from", dest="earlier", metavar="RUN_OR_FILE", help="code to revise")
    parser.add_argument("--replay", metavar="FILE", help="take the replies from a transcript instead of a model")
    parser.add_argument("--show-prompts", action="store_true", help="print every prompt in full, above its reply")
    options.add_out(parser)
    options.add_endpoint(parser, by_role=True)
    options.add_solving(parser)
    options.add_sandbox(parser)


def run(args: argparse.Namespace) -> tuple[Result, int]:
    """Solve the task that the command line names."""
    from sandbox import Sandbox

    with Sandbox(args.isolation, args.timeout, args.packages) as box:
        box.start()  # It warms up on another core while the rest is imported.
        from parts.cli import casting, summary, watcher
        from parts.results import folders

        task, settings = task_from(args), settings_from(args)
        model, notice = casting.choose(args)
        heading = f"{task.brief.name}: {settings.strategy} strategy, {model.name}, {box.isolation} isolation"
        with folders.for_run(args.out, task.brief.name) as folder:
            if notice:
                terminal.say(notice, "yellow")
            terminal.say(heading, "bold")
            result = solve(task, model, box, settings, folder, watcher.Screen(args.show_prompts))
    summary.show(result)
    if notice:
        terminal.say(f"\n{notice}", "yellow")
    return result, 1 if result["passed"] is False else 0


def task_from(args: argparse.Namespace) -> Task:
    import tasks

    if args.task is None and args.describe is None:
        raise InputError("nothing to solve; try --task slugify, or --help")
    found = tasks.load(args.task) if args.describe is None else [tasks.from_description(args.describe)]
    if len(found) > 1:
        raise InputError(f"{args.task} holds {len(found)} tasks; pick one, as in FILE:ID, or use `compare`")
    return tasks.revising(found[0], args.earlier) if args.earlier else found[0]


def settings_from(args: argparse.Namespace, **overrides: Any) -> Settings:
    """The solving options. Without --seed each run draws its own, so a second run is a second chance."""
    import agents

    args = argparse.Namespace(**vars(args) | overrides)
    strategy = args.strategy or "team"
    if strategy not in agents.STRATEGIES:
        raise InputError(f"unknown strategy {strategy!r}; choose from {', '.join(agents.STRATEGIES)}")
    seed = int.from_bytes(os.urandom(2), "big") if args.seed is None else args.seed
    return agents.Settings(strategy, args.budget, args.temperature, args.max_tokens, seed, args.packages)


def dispatch(argv: list[str]) -> tuple[Result, int]:
    """Run the command that `argv` names, or else solve."""
    if argv and argv[0] in COMMANDS:
        word = argv.pop(0)
        command = importlib.import_module(f"lab.{word}")
        parser = options.Parser(word, COMMANDS[word])
    else:
        command = sys.modules[__name__]
        listed = terminal.table([(f"  {name}", purpose) for name, purpose in COMMANDS.items()], left=2)
        parser = options.Parser("", "Three agents turn a description into Python, and a sandbox checks it.",
                                f"other commands, each with its own --help:\n{listed}")
    command.add_arguments(parser)
    result: tuple[Result, int] = command.run(parser.parse_args(argv))
    return result


def main(argv: Sequence[str] | None = None) -> int:
    """Return the exit status: 0 done, 1 not solved, 2 bad input, 3 a fault, 130 interrupted."""
    words = list(sys.argv[1:] if argv is None else argv)
    as_json = "--json" in words
    terminal.prepare()
    try:
        with contextlib.redirect_stdout(sys.stderr if as_json else sys.stdout):
            result, status = dispatch([word for word in options.expanded(words) if word != "--json"])
    except BrokenPipeError:  # The reader, such as `head`, has seen enough.
        return terminal.abandon_output()
    except (Failure, OSError, KeyboardInterrupt) as error:
        status = 130 if isinstance(error, KeyboardInterrupt) else getattr(error, "status", 3)
        result = {"error": str(error) or "interrupted"}
        terminal.note(f"threehats: {result['error']}", "red")
    if as_json:
        import json

        json.dump(result, sys.stdout)
        print()
    return status


if __name__ == "__main__":
    sys.exit(main())
