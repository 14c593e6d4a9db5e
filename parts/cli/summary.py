"""Prints how a solve ended: the code, the verdict, the metrics and the cost."""

from __future__ import annotations

import difflib
import textwrap
from typing import TYPE_CHECKING, Any

from parts.analysis.entry import Entry, shown_halstead
from parts.dialogue import disputes
from parts.results import changes, record, wording
from parts.results.record import Changes, Result
from parts.terminal import bullet, count, duration, say

if TYPE_CHECKING:
    from agents import Settings
    from tasks import Task

MOST_FAILURES = 10
VERDICTS = {True: ("PASSED", "green"), False: ("FAILED", "red"), None: ("UNVERIFIED", "yellow")}
COLOURS = {"file": "bold", "place": "dim", "added": "green", "removed": "red"}


def begin(task: Task, settings: Settings, model: str, isolation: str, notice: str) -> None:
    """Say what is about to run. Examples that were read out of prose are listed, as they may have been misread."""
    if notice:
        say(notice, "yellow")
    say(f"{task.brief.name}: {settings.strategy} strategy, {model}, {isolation} isolation", "bold")
    taken = [each for each in task.brief.examples if isinstance(each, str) and each not in task.brief.answers]
    if taken and not task.shown:
        say("Examples taken from the description:")
        say(textwrap.indent("\n".join(taken), "  "))
    if task.brief.left_out and not task.checks:
        paths = ", ".join(dict.fromkeys(test.partition("::")[0] for test in task.brief.left_out))
        say(f"The earlier run's tests in {paths} are not run again unless you give them to --tests.", "yellow")


def show(result: Result, notice: str = "") -> None:
    say(f"\nStopped: {result['stop']}.")
    if result["code"]:
        say(f"\nKept attempt {result['chosen'] + 1} of {len(result['attempts'])}:\n", "bold")
        if result["project"]:
            for kind, line in changes.lines(result["project"]["patch"]):
                say(f"    {line}".rstrip(), COLOURS.get(kind, ""))
        else:
            say(textwrap.indent(result["code"].rstrip(), "    "))
        for mend in result["attempts"][result["chosen"]]["mends"]:
            say(f"  - {mend}")
    if result["project"]:
        _project_verdict(result, result["project"])
    else:
        if result["previous"] and result["code"]:
            _changes(result)
        _verdict(result)
    _sureness(result)
    say()
    for label, text in _facts(result):
        say(f"{label:<14}{text}")
    if notice:
        say(f"\n{notice}", "yellow")


def _changes(result: Result) -> None:
    say("\nChanges:\n", "bold")
    old, new = (text.rstrip().split("\n") for text in (result["previous"], result["code"]))
    for line in list(difflib.unified_diff(old, new, lineterm=""))[2:] or ["none"]:
        say(f"    {line}", {"+": "green", "-": "red"}.get(line[0], ""))


def _verdict(result: Result) -> None:
    word, colour = VERDICTS[result["passed"]]
    say(f"\n{word}: {_grounds(result)}", colour)
    lines = wording.failures(result) if result["code"] else ["The model gave no code."]
    if len(lines) > MOST_FAILURES:
        lines[MOST_FAILURES:] = [f"The report has {len(lines) - MOST_FAILURES} more."]
    for line in filter(None, (*lines, wording.cut_short(result) if result["passed"] is False else "")):
        say(bullet(line))


def _grounds(result: Result) -> str:
    hidden, shown = result["hidden"], result["shown"]
    if result["passed"] is None:
        found = "nothing that was run failed" if wording.was_tried(result) else "nothing shows what the code does"
        return f"this task has no hidden checks, and {found}"
    if wording.all_skipped(result):
        return "every test was skipped, which proves nothing"
    if result["verified"]:
        examples = f", {wording.tallied(shown, 'example')}" if shown["total"] else ""
        return f"{wording.tallied(hidden, 'hidden check')}{examples}"
    if result["passed"] or any(outcome.failed for outcome in record.outcomes(shown)):
        return f"{wording.tallied(shown, 'check')} that the agents could see"
    return "the code fails what the agents could see"


def _project_verdict(result: Result, project: Changes) -> None:
    word, colour = VERDICTS[result["passed"]]
    say(f"\n{word}: {changes.verdict(result, project)}", colour)
    hidden = [wording.failure(each) for each in record.outcomes(result["hidden"]) if each.failed]
    unmet = [f"a test of the tester's disagrees, and was left out: {line}" for line in project["unmet"]]
    for line in (*result["attempts"][result["chosen"]]["report"]["results"], *hidden[:MOST_FAILURES], *unmet):
        say(bullet(line))


def _project_facts(result: Result, project: Changes) -> list[tuple[str, str]]:
    rows = [f"{path}: LLOC {lloc}, complexity {complexity}, volume {volume}"
            for path, (lloc, complexity, volume) in changes.metrics(project)]
    return [*([("tests", changes.tests(project))] if project["root"] else []),
            *(("" if number else "metrics", row) for number, row in enumerate(rows))]


def _sureness(result: Result) -> None:
    if sentence := wording.sureness(result):
        say(sentence, "" if result["sure"] and result["passed"] is not False else "yellow")
    for dispute in result["disputes"][:1]:
        say(bullet(disputes.in_words(dispute)))


def _facts(result: Result) -> list[tuple[str, str]]:
    usage, facts = result["usage"], []
    project = result["project"]
    if project:
        facts += _project_facts(result, project)
    elif result["metrics"]:
        facts.append(("metrics", _metrics(result["metrics"])))
    if result["previous_metrics"] and not project:
        facts.append(("before", _metrics(result["previous_metrics"])))
    if result["kept"]:
        kept = result["kept"]
        facts.append(("old tests", f"{sum(test in result['tests'] for test in kept)} of {len(kept)} still pass"))
    if result["coverage"]:
        facts.append(("tests", f"{len(result['tests'])} kept; with the examples they run "
                               f"{result['coverage']['percent']:.0f}% of the lines"))
    return [
        *facts,
        *_credibility(result["credibility"]),
        ("cost", f"{count(usage['calls'], 'call')}, {wording.tokens(usage)}, {duration(usage['seconds'])}"),
        *([("cut short", f"{usage['cut']} of {count(len(result['attempts']), 'attempt')}")] if usage["cut"] else []),
        ("isolation", f"{result['isolation']}, judged {result['judged']}"),
        ("saved in", result["run_dir"] or ""),
        *([("to apply", command)] if project and (command := changes.to_apply(result, project)) else []),
    ]


def _metrics(entry: Entry) -> str:
    halstead = shown_halstead(entry).figures
    return (f"LLOC {entry['lloc']}, complexity {entry['complexity']['max']}, Halstead volume {halstead['volume']:.0f}, "
            f"difficulty {halstead['difficulty']:.1f}, time {halstead['time']:.0f} s, bugs {halstead['bugs']:.3f}")


def _credibility(scored: dict[str, Any]) -> list[tuple[str, str]]:
    gate = scored["gate"]
    rows = [("credibility", f"{scored['score']:.0f} of 100" + (f" ({gate['note']})" if gate["note"] else ""))]
    for pillar in scored["pillars"]:
        points = "-" if pillar["points"] is None else f"{pillar['points']:.0f}"
        rows.append((f"  {pillar['name']}", f"{points:>3}  {'; '.join(pillar['notes'])}".rstrip()))
    return rows
