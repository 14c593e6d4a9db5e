"""`rate DIR [SCORE]`: records how good a run's program is to use, from 1 to 5.

The score orders the candidates in a report. No agent ever sees it.
"""

from __future__ import annotations

import argparse
import os
import sys

from lab import report
from lab.experiments import results, store
from parts import terminal
from parts.box.checks import Files
from parts.cli import options
from parts.errors import InputError
from parts.results import record

SCORE = options.number(int, 1, 5)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", help="a run's folder, or its report.html")
    parser.add_argument("score", nargs="?", type=SCORE, metavar="SCORE",
                        help="1 (unusable) to 5 (a pleasure); leave it out to try the program first, confined")
    options.add_sandbox(parser)


def run(args: argparse.Namespace) -> tuple[dict[str, object], int]:
    folder = _run_folder(args.folder)
    result = record.read(folder)
    if not result["code"] or not isinstance(result["code"], str):
        raise InputError(f"{folder}: this run has no program to rate")
    program = result["files"] if len(result["files"]) > 1 else result["code"]
    score = args.score or _trial(program, args.isolation, args.timeout, args.packages, args.python)
    if score is None:
        terminal.say("Not rated.")
        return {"run_dir": folder, "ux": None}, 0
    results.write_rating(folder, score)
    results.rebuild_page(folder, score)
    terminal.say(f"Rated {score} of 5: {os.path.join(folder, results.PAGE)}")
    return {"run_dir": folder, "ux": score, "rank": _rank_again(folder)}, 0


def _run_folder(given: str) -> str:
    folder = (os.path.dirname(given) or ".") if os.path.isfile(given) else given
    if store.is_experiment(folder):
        raise InputError(f"{folder} is a whole experiment; give one of the folders in {os.path.join(folder, 'runs')}")
    if not results.is_run_folder(folder):
        raise InputError(f"{folder} holds no {record.FILE}; give the folder of a finished run")
    return folder


def _trial(code: str | Files, isolation: str, timeout: float, packages: tuple[str, ...],
           python: str | None) -> int | None:
    """Let the user try the program, then ask for its score."""
    if not sys.stdin.isatty():
        raise InputError("trying a program needs a terminal; to rate it without, give a score from 1 to 5")
    from sandbox import Sandbox

    with Sandbox(isolation, timeout, packages, python) as box:
        terminal.say(f"Running the program with {box.isolation} isolation. Ctrl-C ends it.", "dim")
        ending = box.interact(code)
    terminal.say("\nThe program ended" + ("." if ending.passed else f": {ending.status}: {ending.error}"), "dim")
    while True:
        terminal.say("Your score, from 1 (unusable) to 5 (a pleasure), or Enter for none: ", end="")
        typed = sys.stdin.readline().strip()
        try:
            return int(SCORE(typed)) if typed else None
        except argparse.ArgumentTypeError as error:
            terminal.say(str(error), "yellow")


def _rank_again(folder: str) -> int | None:
    """If the run belongs to an experiment, bring that report up to date and return the run's place in it."""
    runs, name = os.path.split(os.path.realpath(folder))
    if not store.is_experiment(os.path.dirname(runs)):
        return None
    source = store.Store(os.path.dirname(runs))
    for task, rows in report.publish(source).ranked.items():
        for rank, row in enumerate(rows, 1):
            if row.run.folder == name:
                terminal.say(f"It ranks {rank} of {len(rows)} for {task}: {source.path(results.PAGE)}")
                return rank
    return None
