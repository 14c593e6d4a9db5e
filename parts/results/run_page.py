"""Tells the story of one run as report.html: the verdict first, then how the code came to be and how good it is.

Every solve ends here, so this module imports little.
"""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import Any

from parts import files, terminal
from parts.analysis.entry import Entry, shown_halstead
from parts.box.checks import Outcome
from parts.results import changes, project_page, record, wording
from parts.results.pages import listings, markup
from parts.results.pages.markup import Html, badge, join, note, section, tag
from parts.results.record import Dispute, Result

VERDICTS = {True: ("passed", "good"), False: ("failed", "bad"), None: ("unverified", "warn")}
ROUTES = {"draft": "draft", "plan": "draft from the plan", "tester": "the tester's own", "repair": "repair"}
GIST = 70  # characters of a folded attempt's first fault that stay in sight
METRICS = (  # label, where it is in a metrics entry, format
    ("Logical lines", ("lloc",), ",.0f"),
    ("Mean complexity", ("complexity", "average"), ".1f"),
    ("Max complexity", ("complexity", "max"), ".0f"),
    ("Volume", ("halstead", "volume"), ",.0f"),
    ("Difficulty", ("halstead", "difficulty"), ".1f"),
    ("Time (s)", ("halstead", "time"), ",.1f"),
    ("Bugs", ("halstead", "bugs"), ".3f"),
)


def write(result: Result, folder: files.PathLike, ux: int | None = None) -> None:
    """Save the page of `result` in `folder`. `ux` is the user's rating."""
    project = result.get("project")
    markup.write(
        os.path.join(folder, "report.html"),
        f"{result['task']}: {VERDICTS[result['passed']][0]}",
        _top(result, ux),
        section("Task", markup.prose(result["description"] or "Make the failing tests pass, and break no other.")),
        project_page.change(result, project) if project else None,
        section("The architect's plan", markup.prose(result["plan"])) if result["plan"] else None,
        _disputes(result),
        _attempts(result),
        _verdict(result),
        None if project else _solution(result),
        project_page.metrics(project) if project else measurements(result["metrics"], result.get("previous_metrics")),
        credibility(result["credibility"]),
    )


def _top(result: Result, ux: int | None) -> Html:
    usage, hidden = result["usage"], result["hidden"]
    run = hidden["total"] - hidden["skipped"]
    facts = [
        ("Hidden checks", f"{hidden['passed']} of {run}" if result["verified"] else "none"),
        ("Credibility", f"{result['credibility']['score']:.0f} of 100"),
        ("Model calls", usage["calls"]),
        ("Tokens in / out" + ", estimated" * usage["estimated"],
         f"{usage['prompt_tokens']:,} / {usage['completion_tokens']:,}"),
        ("Time", terminal.duration(usage["seconds"])),
    ]
    if ux:
        facts.append(("Your UX score", f"{ux} of 5"))
    sureness, cut_short = wording.sureness(result), wording.cut_short(result)
    word, tone = VERDICTS[result["passed"]]
    seed = "" if result["seed"] is None else f" · seed {result['seed']}"
    return markup.header(
        "run", result["task"],
        note(f"{result['model']} · {result['strategy']} strategy{seed} · {result['isolation']} isolation"),
        markup.callout(tag("strong", f"{word.capitalize()}. "), _reason(result), tone=tone),
        markup.callout(sureness, tone="good" if result["sure"] and result["passed"] is not False else "warn")
        if sureness else None,
        markup.callout(cut_short, tone="warn") if cut_short and result["passed"] is False else None,
        markup.callout("No model was called: the replies were replayed from a transcript.")
        if result["source"] == "replay" else None,
        markup.tiles(facts),
    )


def _reason(result: Result) -> str:
    hidden = result["hidden"]
    if project := result.get("project"):
        sentence = changes.verdict(result, project)
        return f"{sentence[0].upper()}{sentence[1:]}."
    if not result["code"]:
        return "The model gave no usable code."
    if wording.all_skipped(result):
        return "Every test was skipped, which proves nothing."
    if result["passed"] is None:
        return "Nothing that was run failed, but this task has no hidden checks to prove the code right."
    if not result["verified"] and result["passed"]:
        return f"The code passes {wording.tallied(result['shown'], 'check')}. The agents could see them all."
    if not result["verified"]:
        return "The code fails checks that the agents could see. This task has no hidden checks."
    seen = f"The code passes {wording.tallied(hidden, 'check')} that the agents never saw"
    only_examples_fail = 0 < hidden["passed"] == hidden["total"] - hidden["skipped"] and not result["passed"]
    return f"{seen}, but fails an example." if only_examples_fail else f"{seen}."


def _disputes(result: Result) -> Html | None:
    def table(found: Sequence[Dispute]) -> Html:
        return tag("ul", (tag("li", tag("code", dispute["call"]), (
            note(tag("code", each["answer"]), " from attempt ", ", ".join(str(n + 1) for n in each["attempts"]))
            for each in dispute["answers"])) for dispute in found), class_="checks")

    found, body = result["disputes"], []
    if found:
        body += [note("These attempts all pass the examples, so some are wrong, or the description leaves the answer "
                      "open. The simplest call comes first; --ask lets you settle it."), table(found[:1])]
    if found[1:]:
        body.append(markup.details(terminal.count(len(found) - 1, "more call"), table(found[1:])))
    if result["answers"]:
        body += [tag("h3", "Your answers"), listings.code("\n".join(result["answers"]))]
    return section("Where attempts differ", body) if body else None


def _attempts(result: Result) -> Html:
    count = len(result["attempts"])
    return section("Attempts", (_attempt(result, index) for index in range(count)), note(f"Stopped: {result['stop']}."))


def _attempt(result: Result, index: int) -> Html:
    """A repair is shown against what it repairs, and a fresh draft against the attempt before it."""
    attempts = result["attempts"]
    attempt, chosen = attempts[index], index == result["chosen"]
    report, parent = attempt["report"], attempt["parent"]
    base = index - 1 if parent is None else parent
    summary = join(
        tag("strong", f"Attempt {index + 1}"), f" · {ROUTES[attempt['kind']]} ",
        None if parent is None else f"of {parent + 1} ",
        badge("no fault found", "good") if report["passed"] else badge("fault found", "bad"),
        join(" ", badge(attempt["ending"], "warn")) if attempt["ending"] else None,
        join(" ", badge("kept")) if chosen else None,
        tag("small", " ", _gist(report["results"][0]), class_="gist") if report["results"] else None,
    )
    if not attempt["code"]:
        shown = note("The reply held no code.")
    elif result.get("project"):
        shown = project_page.patch(attempt["code"])
    elif base >= 0 and attempts[base]["code"]:
        shown = join(note(f"Changes from attempt {base + 1}:"), listings.diff(attempts[base]["code"], attempt["code"]))
    else:
        shown = listings.code(attempt["code"])
    faults = (tag("li", tag("code", line)) for line in report["results"])
    found = join(tag("h3", "The tester's report"), tag("ul", faults, class_="checks"))
    suggested = report.get("fix")  # Stored runs may have one.
    fix = tag("p", tag("strong", "Suggested fix: "), suggested) if suggested else None
    mends = (note(f"Mended without a model: {mend}") for mend in attempt["mends"])
    opened = chosen or len(attempts) <= 3
    return markup.details(summary, shown, mends, found if report["results"] else None, fix, opened=opened)


def _gist(text: str) -> str:
    line = text.strip().partition("\n")[0]
    return line if line == text.strip() and len(line) <= GIST else f"{line[:GIST]}…"


def _verdict(result: Result) -> Html | None:
    groups = (("Hidden checks", result["hidden"]), ("Examples that the agents saw", result["shown"]))
    if result.get("project"):
        groups = (groups[0], ("The project's tests", result["shown"]))
    lists = [
        join(tag("h3", f"{title}: {wording.tallied(group, 'check')}"),
             tag("ul", map(_outcome, _worth_listing(result, group)), class_="checks"))
        for title, group in groups
        if group["outcomes"]
    ]
    way = note(f"Judged {result['judged']}: {wording.JUDGED[result['judged']]}.")
    return section("Verdict", way, lists) if lists else None


def _worth_listing(result: Result, group: record.Tally) -> list[Outcome]:
    """A project may have thousands of tests that pass."""
    return [each for each in record.outcomes(group) if each.failed or not result.get("project")]


def _outcome(outcome: Outcome) -> Html:
    lines = outcome.check.strip().count("\n") + 1
    long = lines > 3  # A benchmark's whole test function is one check.
    names = ("call",) * (long or "::" in outcome.check) + ("expected", "got", "error", "path", "line", "variables")
    facts = (note(f"{name}: ", tag("code", getattr(outcome, name)))
             for name in names if getattr(outcome, name) and not outcome.passed)
    check = f"A check of {lines:,} lines" if long else tag("code", outcome.check)
    whole = markup.details("The whole check", listings.code(outcome.check)) if long else None
    tone = "bad" if outcome.failed else "good" if outcome.passed else "warn"
    return tag("li", badge(outcome.status, tone), " ", check, facts, whole)


def _solution(result: Result) -> Html | None:
    if not result["code"]:
        return None
    coverage, tests = result["coverage"], result["tests"]
    unrun = set(coverage["missing"]) if coverage else set()
    body: list[object] = [listings.code(result["code"], result["tokens"], unrun)]
    if result["tokens"]:
        body.append(listings.shade_key())
    if coverage:
        marks = " A red edge marks the rest." if unrun else None
        body.append(note(f"The tests run {coverage['percent']:.0f}% of the lines.", marks))
    if tests:
        body.append(markup.details(f"{terminal.count(len(tests), 'test')} by the tester that this code passes",
                                   listings.code("\n".join(tests))))
    if result.get("previous"):
        body += [tag("h3", "Changes from the previous version"), listings.diff(result["previous"], result["code"])]
    return section("The code", body)


def measurements(now: Entry | None, before: Entry | None = None) -> Html | None:
    """A metrics entry and its findings, with the change from `before` if that is given."""
    if not now:
        return None
    if before:
        rows = [(label, _figure(before, path), _figure(now, path), form) for label, path, form in METRICS]
        figures = markup.table(("", "Before", "Now", "Change"), (
            (label, f"{old:{form}}", f"{new:{form}}", f"{new - old:+{form}}") for label, old, new, form in rows))
    else:
        figures = markup.tiles((label, f"{_figure(now, path):{form}}") for label, path, form in METRICS)
    findings = [join(f"Line {found['line']}: ", tag("code", found["code"]), f" {found.get('message', '')}")
                for found in now["findings"]]
    listed = markup.details(terminal.count(len(findings), "lint finding"), markup.bullets(findings),
                            opened=len(findings) <= 8)
    meaning = note(f"Volume, difficulty, time and bugs are estimates: {shown_halstead(now).label}.")
    return section("Metrics", figures, meaning, listed if findings else note("No lint findings."))


def _figure(entry: Entry, path: tuple[str, ...]) -> float:
    found: Any = {**entry, "halstead": shown_halstead(entry).figures}
    for key in path:
        found = found[key]
    return float(found)


def credibility(scored: dict[str, Any]) -> Html:
    """The score's pillars, and where each lost points."""
    gate = scored.get("gate") or {"factor": 1}
    return section(
        f"Credibility: {scored['score']:.0f} of 100",
        note("The weighted mean of these pillars, estimated without the hidden checks. It never decides a pass."),
        markup.callout(f"The mean is scaled by {gate['factor']:.2f}, because {gate['note']}.", tone="warn")
        if gate["factor"] < 1 else None,
        tag("ul", map(_pillar, scored["pillars"]), class_="checks"),
    )


def _pillar(pillar: dict[str, Any]) -> Html:
    points = pillar["points"]
    if points is None:
        earned = badge("not measured")
    else:
        earned = badge(f"{points:.0f} of 100", "good" if points >= 80 else "warn" if points >= 50 else "bad")
    weight = tag("small", f"weight {pillar['weight']:g}")
    return tag("li", tag("strong", pillar["name"].capitalize()), " ", earned, " ", weight, map(note, pillar["notes"]))
