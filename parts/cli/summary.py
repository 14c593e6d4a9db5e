"""Prints how a solve ended: the code, the verdict, the metrics and the cost."""

from __future__ import annotations

import difflib
import textwrap
from typing import Any

from parts.box.checks import Outcome
from parts.terminal import count, duration, say

Result = dict[str, Any]


def show(result: Result) -> None:
    say(f"\nStopped: {result['stop']}.")
    if result["code"]:
        say(f"\nKept attempt {result['chosen'] + 1} of {len(result['attempts'])}:\n", "bold")
        say(textwrap.indent(result["code"].rstrip(), "    "))
    if result.get("previous") and result["code"]:
        _changes(result)
    _verdict(result)
    say()
    for label, text in _facts(result):
        say(f"{label:<14}{text}")


def _changes(result: Result) -> None:
    say("\nChanges:\n", "bold")
    old, new = (result[key].rstrip().split("\n") for key in ("previous", "code"))
    for line in list(difflib.unified_diff(old, new, lineterm=""))[2:] or ["none"]:
        say(f"    {line}", {"+": "green", "-": "red"}.get(line[0], ""))


def _verdict(result: Result) -> None:
    hidden, shown = result["hidden"], result["shown"]
    if not result["verified"]:
        found = "nothing that was run failed" if result["passed"] is None else "the tester's report has failures"
        say(f"\nUNVERIFIED: this task has no hidden checks, and {found}", "yellow")
        failures = [] if result["passed"] is None else result["attempts"][result["chosen"]]["report"]["results"]
    else:
        examples = f", {shown['passed']} of {count(shown['total'], 'example')}" if shown["total"] else ""
        say(f"\n{'PASSED' if result['passed'] else 'FAILED'}: {hidden['passed']} of "
            f"{count(hidden['total'], 'hidden check')}{examples}", "green" if result["passed"] else "red")
        failures = [Outcome(**outcome).describe(result["code"])
                    for outcome in shown["outcomes"] + hidden["outcomes"] if outcome["status"] != "passed"]
    for line in dict.fromkeys(failures) if result["code"] else ["The model gave no code."]:
        say(textwrap.indent(line, "  - "))


def _facts(result: Result) -> list[tuple[str, str]]:
    usage, facts = result["usage"], []
    if result["metrics"]:
        facts.append(("metrics", _metrics(result["metrics"])))
    if result.get("previous_metrics"):
        facts.append(("before", _metrics(result["previous_metrics"])))
    if result.get("kept"):
        kept = result["kept"]
        facts.append(("old tests", f"{sum(test in result['tests'] for test in kept)} of {len(kept)} still pass"))
    if result["coverage"]:
        facts.append(("tests", f"{len(result['tests'])} kept; with the examples they run "
                               f"{result['coverage']['percent']:.0f}% of the lines"))
    return [
        *facts,
        *_credibility(result["credibility"]),
        ("cost", f"{count(usage['calls'], 'call')}, {usage['prompt_tokens']:,} tokens read and "
                 f"{usage['completion_tokens']:,} written, {duration(usage['seconds'])}"),
        ("isolation", result["isolation"]),
        ("saved in", result["run_dir"]),
    ]


def _metrics(entry: dict[str, Any]) -> str:
    halstead = entry["halstead"]
    return (f"LLOC {entry['lloc']}, complexity {entry['complexity']['max']}, Halstead volume {halstead['volume']:.0f}, "
            f"difficulty {halstead['difficulty']:.1f}, time {halstead['time']:.0f} s, bugs {halstead['bugs']:.3f}")


def _credibility(scored: dict[str, Any]) -> list[tuple[str, str]]:
    gate = scored["gate"]
    rows = [("credibility", f"{scored['score']:.0f} of 100" + (f" ({gate['note']})" if gate["note"] else ""))]
    for pillar in scored["pillars"]:
        points = "-" if pillar["points"] is None else f"{pillar['points']:.0f}"
        rows.append((f"  {pillar['name']}", f"{points:>3}  {'; '.join(pillar['notes'])}".rstrip()))
    return rows
