"""`report DIR...`: rebuilds a report from stored results, or merges the folders of shards. It calls no model."""

from __future__ import annotations

import argparse
import os
import shutil
from collections.abc import Sequence
from contextlib import suppress

from lab.experiments import page, results, sheet, store, wording
from lab.experiments.plan import Run
from lab.experiments.store import Store
from lab.experiments.summary import Contender, Summary, summarize
from lab.grade import grades
from parts import files, terminal
from parts.cli import options
from parts.errors import InputError
from parts.results import folders

LISTED_TASKS = 50  # with more, the terminal gives only the totals
KINDS = {"an experiment": store.is_experiment, "a grade": grades.is_grade_folder, "a run": results.is_run_folder}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folders", nargs="+", metavar="DIR",
                        help="a run or an experiment to rebuild, or the shards of an experiment or a grade to merge")
    options.add_out(parser)


def run(args: argparse.Namespace) -> tuple[dict[str, object], int]:
    """The status is 1 if anything is missing or damaged."""
    kind, *others = kinds = [_kind(folder) for folder in args.folders]
    if set(others) - {kind}:
        odd = next(index for index, other in enumerate(kinds) if other != kind)
        raise InputError(f"{args.folders[0]} holds {kind} and {args.folders[odd]} {kinds[odd]}; give one kind only")
    if kind == "a grade":
        return grades.merge(args.folders, args.out)
    if kind == "a run":
        return _rebuild_runs(args.folders, args.out)
    sources = [Store(folder) for folder in args.folders]
    target, damaged = _merge(sources, args.out) if others or args.out else (sources[0], [])
    summary = publish(target, damaged)
    contents = summary.contents
    return show(summary, target), 1 if contents.missing or contents.errors or contents.damaged else 0


def _kind(folder: str) -> str:
    for kind, holds in KINDS.items():
        if holds(folder):
            return kind
    why = "holds no results" if os.path.isdir(folder) else "is not a folder"
    raise InputError(f"{folder} {why}; give a folder that a solve, `compare` or `grade` wrote")


def _rebuild_runs(run_folders: Sequence[str], out: str | None) -> tuple[dict[str, object], int]:
    if out:
        raise InputError("a run's report is rebuilt in its own folder; leave out --out")
    pages, damaged = [], []
    for folder in run_folders:
        try:
            rating = results.read_rating(folder)
            results.rebuild_page(folder, rating.ux if rating else None)
        except InputError as error:
            damaged.append(str(error))
            terminal.say(f"Damaged: {error}", "yellow")
        else:
            pages.append(os.path.join(folder, results.PAGE))
            terminal.say(f"Report: {pages[-1]}")
    return {"reports": pages, "damaged": damaged}, 1 if damaged else 0


def _merge(sources: Sequence[Store], out: str | None) -> tuple[Store, list[str]]:
    """Copy the sources' runs into `out`, which may hold some already. Also return what is damaged in the sources."""
    first = sources[0]
    for source in sources:
        if differences := "; ".join(source.experiment.differences(first.experiment)):
            raise InputError(f"{source.folder} holds a different experiment from {first.folder}: {differences}")
    experiment = first.experiment._replace(shards=max(source.experiment.shards for source in sources))
    target = Store(out or folders.new_folder(None, "merged"), experiment)
    damaged = []
    for source in sources:
        if os.path.samefile(source.folder, target.folder):
            continue
        contents = source.load()
        damaged += contents.damaged
        for row in contents.rows:
            _copy(row.run, source, target)
        for failed, message in contents.errors.items():
            if not target.has(failed):
                target.record_error(failed, message)
    return target, damaged


def _copy(run: Run, source: Store, target: Store) -> None:
    """Of two copies of a run, the one rated last stays: a rating is about that copy's code."""
    if target.has(run) and _rated_at(source.home(run)) <= _rated_at(target.home(run)):
        return
    target.set_aside(run)

    def copy(old: str, new: str) -> None:
        with files.writing(f"a copy of {old} in {target.folder}"):
            shutil.copyfile(old, new)

    with target.writing(run) as draft:
        shutil.copytree(source.home(run), draft, symlinks=True, copy_function=copy, dirs_exist_ok=True)


def _rated_at(folder: str) -> float:
    with suppress(InputError):  # Loading the folder names the damage.
        if rating := results.read_rating(folder):
            return rating.time
    return -1


def publish(source: Store, damaged: Sequence[str] = ()) -> Summary:
    """Write the experiment's page and CSV, and any run's page that has gone."""
    with source.alone():  # Otherwise a slow process could write its older view over a newer one.
        contents = source.load()
        contents.damaged.extend(damaged)
        for row in contents.rows:
            if not os.path.exists(os.path.join(home := source.home(row.run), results.PAGE)):
                try:
                    results.rebuild_page(home, row.ux)
                except InputError as error:
                    contents.damaged.append(str(error))
        summary = summarize(source.experiment, contents)
        page.write(summary, source.path(results.PAGE))
        sheet.write(summary, source.path(page.SHEET))
    return summary


def show(summary: Summary, source: Store) -> dict[str, object]:
    """Print the tables and the answer, and return the --json object."""
    terminal.say(wording.scope(summary))
    for model in summary.experiment.models:
        _show_tasks(summary, model)
    if any(one.tasks for one in summary.contenders):
        terminal.say("\n" + terminal.table(wording.standings(summary), left=2))
    for title, rows in (("Why runs failed", wording.failures(summary)), ("Sure answers", wording.sureness(summary))):
        if rows:
            terminal.say(f"\n{title}", "bold")
            terminal.say(terminal.table(rows, left=2))
    if summary.contenders:
        terminal.say(f"\n{wording.costs_key(summary)}", "dim")
        terminal.say(terminal.table(wording.costs(summary), left=2))
    finding, *caveats = wording.answer(summary)
    terminal.say(f"\n{finding}", "bold")
    for line in caveats:
        terminal.say(line)
    for line in wording.troubles(summary):
        terminal.say(line, "yellow")
    terminal.say(f"\nReport: {source.path(results.PAGE)}")
    return _as_json(summary, source)


def _show_tasks(summary: Summary, model: str) -> None:
    contenders = [one for one in summary.in_given_order() if one.model == model]
    if not contenders:
        return
    tasks = summary.experiment.tasks if len(summary.experiment.tasks) <= LISTED_TASKS else ()
    rows = [[task, *(wording.checks(one.cells.get(task)) for one in contenders)] for task in tasks]
    mean = ", as a mean of the runs" if summary.experiment.runs > 1 else ""
    terminal.say(f"\n{model}: checks passed{mean}", "bold")
    terminal.say(terminal.table([["task", *(one.strategy for one in contenders)], *rows, *wording.totals(contenders)]))


def _as_json(summary: Summary, source: Store) -> dict[str, object]:
    contents = summary.contents
    return {
        "run_dir": source.folder, "planned": summary.experiment.size, "finished": len(contents.rows),
        "answer": wording.answer(summary), "contenders": [_contender_as_json(one) for one in summary.contenders],
        "best": {task: source.home(rows[0].run) for task, rows in summary.ranked.items() if rows},
        "errors": [{**failed._asdict(), "error": message} for failed, message in contents.errors.items()],
        "missing": [absent._asdict() for absent in contents.missing], "missing_shards": wording.missing_shards(summary),
        "damaged": contents.damaged,
    }


def _contender_as_json(one: Contender) -> dict[str, object]:
    cells = {task: {"runs": len(cell.rows), "passed": cell.passes, "verified": cell.verified, "checks": cell.checks,
                    "checks_passed": cell.checks_passed} for task, cell in one.cells.items()}
    return {**one._asdict(), "cells": cells, "gap": one.gap._asdict() if one.gap else None,
            "spreads": {name: spread._asdict() if spread else None for name, spread in one.spreads.items()}}
