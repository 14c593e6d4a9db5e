"""`stories STORIES`: builds a program from a backlog, then recovers stories from the code and compares the two.

`compare --stories` uses `solve`, and `report` uses `write_page`. The work is done in this folder.
"""

from __future__ import annotations

import argparse
import json
import os
from collections.abc import Sequence
from typing import Any

import agents
import main
import sandbox
from lab import cluster
from lab import metrics as measure
from lab.cluster import grouping, reading
from lab.stories import building, recovery, stories_page
from lab.stories.building import CLUSTERED
from parts import files, limits, terminal, transcript
from parts.cli import casting, options
from parts.errors import InputError
from parts.models.chat import Model
from parts.results import folders, record

READING_CALLS = 50  # for --from, unless --budget says otherwise
LISTED = 10  # stories of each kind in the terminal

Result = dict[str, Any]

write_page = stories_page.write


def add_arguments(parser: argparse.ArgumentParser) -> None:
    cluster.add_backlog(parser)
    way = parser.add_mutually_exclusive_group().add_argument
    way("--clustered", action="store_true", help="build cluster by cluster, so that a small context is enough")
    way("--from", dest="source", metavar="PATH", help="build nothing: recover stories from this file or folder")
    parser.add_argument("--replay", metavar="FILE", help="take the replies from a transcript instead of a model")
    options.add_endpoint(parser, by_role=True)
    options.add_solving(parser)
    options.add_sandbox(parser)
    options.add_out(parser)
    parser.set_defaults(task=None)  # so that the recorded demonstration never stands in for a model


def run(args: argparse.Namespace) -> tuple[Result, int]:
    strategy = args.strategy or agents.Settings().strategy
    clustered = args.clustered or strategy.startswith(CLUSTERED)
    if (args.k or args.embed) and not clustered:
        raise InputError("--k and --embed choose the clusters; add --clustered")
    settings = main.settings_from(args, strategy=strategy.removeprefix(CLUSTERED))
    backlog = reading.read(args.backlog, args.column)
    model, notice = casting.choose(args.model, args.base_url, options.role_models(args), args.replay)
    with folders.for_run(args.out, f"stories-{backlog.name}") as folder:
        model = _recorded(model, folder)
        result = _blank(backlog, model, folder)
        if args.source is None:
            embed = cluster.embedder(args.embed, args.base_url)
            clusters = grouping.group(backlog.texts, args.k, args.seed or 0, embed).clusters if clustered else None
            excerpts = _build(result, clusters, model, settings, args)
        else:
            excerpts, notes = _read_code(args.source, backlog.texts, args.budget or READING_CALLS)
            result |= {"from": args.source, "notes": backlog.notes + notes}
        if excerpts:
            _recover(result, excerpts, model, settings)
        _save(result)
    _show(result, notice)
    return result, int(result["passed"] is False)


def solve(backlog: reading.Backlog, clustered: bool, model: Model, box: sandbox.Sandbox, settings: agents.Settings,
          folder: str) -> Result:
    """Like `main.solve`, for a backlog. Nothing is recovered."""
    clusters = grouping.group(backlog.texts).clusters if clustered else None
    model = _recorded(model, folder)
    result = _blank(backlog, model, folder) | building.build(backlog.texts, clusters, model, box, settings, folder)
    _save(result)
    return result


def _build(result: Result, clusters: Sequence[grouping.Cluster] | None, model: Model, settings: agents.Settings,
           args: argparse.Namespace) -> list[str]:
    """Add the program to `result`, and return excerpts of the code that loads."""
    texts = [story["text"] for story in result["stories"]]
    with sandbox.Sandbox(args.isolation, args.timeout, args.packages) as box:
        result |= building.build(texts, clusters, model, box, settings, result["run_dir"], terminal.note)
    _save(result)  # An endpoint that fails from here on costs only the estimate.
    # The parts are read rather than the joined program, whose menu is made of the backlog's words.
    return recovery.excerpts(recovery.bare(part["code"], texts) for part in result["parts"] if not part["fault"])


def _read_code(path: str, originals: Sequence[str], budget: int) -> tuple[list[str], list[str]]:
    """The code at `path` in excerpts, one for each call, and notes on what could not be read as Python."""
    problems: dict[str, measure.Problem] = {}
    names = measure.find_files([path], problems)
    notes = [f"{name} could not be searched, so it was left out." for name in problems]
    sources, size = [], 0
    too_much = InputError(f"{path}: reading it would take more than {terminal.count(budget, 'model call')}; "
                          "give --from a smaller part, or raise --budget")
    for name in names:
        source = files.read_text(name, limits.SOURCE_FILE)
        try:
            source = recovery.bare(source, originals)
        except SyntaxError:
            notes.append(f"{name} is not valid Python, so it was read with its comments, which may quote stories.")
        sources.append(source)
        size += len(source)
        if size > budget * recovery.EXCERPT:
            raise too_much
    excerpts = recovery.excerpts(sources)
    if not excerpts:
        raise InputError(f"{path}: holds no code; --from takes a source file, or a folder of Python files")
    if len(excerpts) > budget:
        raise too_much
    return excerpts, notes


def _recover(result: Result, excerpts: Sequence[str], model: Model, settings: agents.Settings) -> None:
    """Add the estimate to `result`, with what it cost."""
    replies = []
    for number, excerpt in enumerate(excerpts, 1):
        terminal.note(f"Recovering stories from the code, {number} of {len(excerpts)}")
        reply = recovery.ask(excerpt, model, settings)
        replies.append(reply)
        for key, cost in zip(building.USAGE, (1, reply.prompt_tokens, reply.completion_tokens, reply.seconds)):
            result["usage"][key] += cost
    if any(reply.cut for reply in replies):
        result["notes"] = [*result["notes"], "The token limit cut the recovered stories short, so too many may seem "
                                             "missing; raise --max-tokens."]
    result["estimate"] = recovery.estimate([story["text"] for story in result["stories"]], replies)


def _recorded(model: Model, folder: str) -> Model:
    """One transcript for the whole run, which --replay takes, beside each part's own."""
    return transcript.Recorder(model, os.path.join(folder, "transcript.jsonl"))


def _blank(backlog: reading.Backlog, model: Model, folder: str) -> Result:
    """A result before anything is built or recovered."""
    no_checks = {"passed": 0, "total": 0, "outcomes": []}
    return {
        "format": record.FORMAT, "kind": "stories", "task": backlog.name, "model": model.name, "source": model.source,
        "run_dir": folder, "stories": [story._asdict() for story in backlog.stories], "notes": backlog.notes,
        "passed": None, "verified": False, "hidden": no_checks, "shown": no_checks, "coverage": None,
        "code": "", "parts": [], "checks": [], "renamed": [], "unresolved": [], "metrics": None, "estimate": None,
        "usage": dict.fromkeys(building.USAGE, 0),
    }


def _save(result: Result) -> None:
    files.replace_text(os.path.join(result["run_dir"], "result.json"), json.dumps(result, indent=1) + "\n")
    write_page(result, result["run_dir"])


def _show(result: Result, notice: str) -> None:
    if result["parts"]:
        _show_program(result)
    terminal.say(f"\n{stories_page.verdict(result)}", "red" if result["passed"] is False else "bold")
    terminal.say(stories_page.UNVERIFIED)
    if result["estimate"]:
        _show_estimate(result)
    terminal.say()
    for note in filter(None, [*result["notes"], notice]):
        terminal.say(note, "yellow")
    terminal.say(f"Report: {os.path.join(result['run_dir'], 'report.html')}")


def _show_program(result: Result) -> None:
    rows = [(part["part"], part["title"], len(part["stories"]), "no" if part["fault"] else "yes", part["tests"],
             f"{part['credibility']:.0f}") for part in result["parts"]]
    terminal.say("\n" + terminal.table([("part", "about", "stories", "loads", "tests", "credibility"), *rows], left=2))
    for check in result["checks"]:
        if not check["passed"]:
            terminal.say(f"Failed: {check['check']}: {check['fault']}", "red")
    for doubt in result["unresolved"]:
        terminal.say(doubt, "yellow")
    if measured := result["metrics"]:
        terminal.say(f"solution.py: {terminal.count(measured['lloc'], 'logical line')}, "
                     f"{terminal.count(len(result['renamed']), 'name')} changed to avoid a clash, "
                     f"credibility {result['credibility']['score']:.0f} of 100")


def _show_estimate(result: Result) -> None:
    estimate = result["estimate"]
    terminal.say(f"\n{stories_page.coverage_line(result)}", "bold")
    terminal.say(stories_page.ESTIMATE)
    for kind, texts in (("missing", [story["text"] for story in result["stories"]]),
                        ("invented", estimate["recovered"])):
        for match in estimate[kind][:LISTED]:
            terminal.say(f"  {kind + ':':10}{texts[match['story']][:300]}")
        if len(estimate[kind]) > LISTED:
            terminal.say(f"  The report has {len(estimate[kind]) - LISTED:,} more that seem {kind}.")
