"""The three kinds of run on a backlog: building, recovering, and both. Each saves its result and its page."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING

from lab.cluster import grouping
from lab.cluster.reading import Backlog
from lab.stories import recovery, stories_page
from lab.stories.building import Builder
from lab.stories.result import Result, blank, spend, texts
from parts import terminal, transcript
from parts.cli.watcher import Screen
from parts.models.chat import Model
from parts.results import record

if TYPE_CHECKING:
    from agents import Settings
    from sandbox import Sandbox


def build(backlog: Backlog, clustered: bool, model: Model, box: Sandbox, settings: Settings, folder: str) -> Result:
    """Like `main.solve`, for a backlog in a comparison. Nothing is shown or recovered."""
    result = blank(backlog, model, settings.seed, folder)
    clusters = grouping.group(backlog.texts).clusters if clustered else None
    Builder(result, _recorded(model, folder), box, settings).build(clusters)
    _save(result)
    return result


def there_and_back(backlog: Backlog, clusters: Sequence[grouping.Cluster] | None, model: Model, box: Sandbox,
                   settings: Settings, folder: str) -> Result:
    """Build in sight of the user, then recover stories from the code that works, if any does."""
    result, model = blank(backlog, model, settings.seed, folder), _recorded(model, folder)
    builder = Builder(result, model, box, settings, Screen())
    program = builder.build(clusters, lambda line: terminal.say(f"\n{line}", "bold"))
    _save(result)  # An endpoint that fails from here on costs only the estimate.
    if excerpts := recovery.excerpts(recovery.bare(text, backlog.texts, placeholders=False)
                                     for text in program.sources.values()):
        _recover(result, excerpts, model, settings)
    return result


def read_back(backlog: Backlog, path: str, model: Model, settings: Settings, folder: str) -> Result:
    """Recover stories from the user's code at `path`."""
    result = blank(backlog, model, settings.seed, folder)
    excerpts, notes = recovery.read_code(path, backlog.texts, settings.budget or recovery.MOST_CALLS)
    result["from"] = path
    result["notes"] += notes
    _recover(result, excerpts, _recorded(model, folder), settings)
    return result


def _recover(result: Result, excerpts: Sequence[str], model: Model, settings: Settings) -> None:
    """Save `result` with the estimate, and what that cost."""
    replies = []
    for number, excerpt in enumerate(excerpts, 1):
        terminal.note(f"Recovering stories from the code, {number} of {len(excerpts)}")
        reply = recovery.ask(excerpt, model, settings)
        replies.append(reply)
        spend(result["usage"], {"calls": 1, "prompt_tokens": reply.prompt_tokens, "seconds": reply.seconds, "cut": 0,
                                "completion_tokens": reply.completion_tokens, "estimated": reply.estimated})
    if any(reply.cut for reply in replies):
        result["notes"].append("The token limit cut the recovered stories short, so too many may seem missing; "
                               "raise --max-tokens.")
    result["estimate"] = recovery.estimate(texts(result), replies)
    _save(result)


def _recorded(model: Model, folder: str) -> Model:
    """One transcript for the whole run, which --replay takes, beside each part's own."""
    return transcript.Recorder(model, os.path.join(folder, "transcript.jsonl"))


def _save(result: Result) -> None:
    record.write(result["run_dir"], result)
    stories_page.write(result, result["run_dir"])
