"""The `tasks` command: lists the built-in tasks."""

from __future__ import annotations

import argparse

import tasks
from parts import terminal


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """It has none of its own."""


def run(args: argparse.Namespace) -> tuple[dict[str, object], int]:
    # The first line of each docstring. Loading the tasks whole would take longer than the rest of the command.
    summaries = {name: source.split('"""')[1].partition("\n")[0] for name, source in tasks.BUILT_IN.items()}
    terminal.say(terminal.table(list(summaries.items()), left=2))
    return {"tasks": [{"name": name, "summary": summary} for name, summary in summaries.items()]}, 0
