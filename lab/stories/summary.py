"""The closing summary of `stories`, in the terminal."""

from __future__ import annotations

import os

from lab.stories import stories_page
from lab.stories.result import Estimate, Result, texts
from parts import terminal
from parts.analysis.entry import shown_halstead
from parts.results import wording
from parts.terminal import count, say

LISTED = 10  # stories of each kind


def show(result: Result, notice: str) -> None:
    if result["parts"]:
        _program(result)
    say(f"\n{stories_page.verdict(result)}", "red" if result["passed"] is False else "bold")
    if result["code"] or not result["parts"]:
        say(stories_page.UNVERIFIED)
    if result["estimate"]:
        _estimate(result, result["estimate"])
    say(f"\n{count(result['usage']['calls'], 'model call')}, {wording.tokens(result['usage'])}")
    for note in filter(None, [*result["notes"], notice]):
        say(note, "yellow")
    if result["code"]:
        say(f"Try it, confined: python main.py rate {result['run_dir']}")
    say(f"Report: {os.path.join(result['run_dir'], 'report.html')}")


def _program(result: Result) -> None:
    rows = [(part["part"], part["title"], len(part["stories"]), "no" if part["fault"] else "yes", part["tests"],
             f"{part['credibility']:.0f}") for part in result["parts"]]
    say("\n" + terminal.table([("part", "about", "stories", "kept", "tests", "credibility"), *rows], left=2))
    for check in result["checks"]:
        if not check["passed"]:
            say(f"Failed: {check['check']}: {check['fault']}", "red")
    if measured := result["metrics"]:
        volume = shown_halstead(measured).figures["volume"]
        say(f"{count(len(result['commands']), 'command')}, {count(measured['lloc'], 'logical line')}, "
            f"Halstead volume {volume:,.0f}, credibility {result['credibility']['score']:.0f} of 100")


def _estimate(result: Result, estimate: Estimate) -> None:
    say(f"\n{stories_page.coverage_line(result, estimate)}", "bold")
    say(stories_page.ESTIMATE)
    for kind, matches, stories in (("missing", estimate["missing"], texts(result)),
                                   ("invented", estimate["invented"], estimate["recovered"])):
        for match in matches[:LISTED]:
            say(f"  {kind + ':':10}{stories[match['story']][:300]}")
        if len(matches) > LISTED:
            say(f"  The report has {len(matches) - LISTED:,} more that seem {kind}.")
