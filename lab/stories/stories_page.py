"""The report of `stories`: what was and was not verified, the estimate of coverage, and the code."""

from __future__ import annotations

import os
from typing import Any

from lab.cluster.reading import how_many
from parts import files, terminal
from parts.results import run_page
from parts.results.pages import listings, markup
from parts.results.pages.markup import Html, badge, join, note, section, tag

Result = dict[str, Any]

ESTIMATE = "This is an estimate from text similarity, not a test."
UNVERIFIED = "Not verified: that the code does what any story asks. A backlog has no hidden checks."


def verdict(result: Result) -> str:
    if not result["parts"]:
        return "The code was read, and never run."
    if result["passed"] is None:
        return "The program loads and starts, and nothing that was run failed."
    lost = sum(len(part["stories"]) for part in result["parts"] if part["fault"])
    if lost:
        return f"There is no code that loads for {lost:,} of {how_many(len(result['stories']))}."
    return "The program was written, but a check on it failed."


def coverage_line(result: Result) -> str:
    estimate = result["estimate"]
    covered, missing, invented, recovered = (
        f"{len(estimate[key]):,}" for key in ("covered", "missing", "invented", "recovered"))
    return (f"The code seems to cover {covered} of {how_many(len(result['stories']))} and to miss {missing}. "
            f"Seemingly invented: {invented} of the {recovered} recovered.")


def write(result: Result, folder: files.PathLike) -> None:
    markup.write(
        os.path.join(folder, "report.html"),
        f"{result['task']}: stories",
        _top(result),
        _estimate(result) if result["estimate"] else None,
        (_checks(result), _parts(result), _clashes(result)) if result["parts"] else None,
        section("The code", listings.code(result["code"])) if result["code"] else None,
        run_page.measurements(result["metrics"]),
    )


def _top(result: Result) -> Html:
    usage, estimate = result["usage"], result["estimate"]
    facts: list[tuple[str, object]] = [("Stories", f"{len(result['stories']):,}")]
    if estimate:
        facts.append(("Seem covered", f"{len(estimate['covered']):,}"))
    if result["parts"]:
        facts.append(("Credibility", f"{result['credibility']['score']:.0f} of 100"))
    facts += [("Model calls", usage["calls"]), ("Time", terminal.duration(usage["seconds"])),
              ("Tokens in / out", f"{usage['prompt_tokens']:,} / {usage['completion_tokens']:,}")]
    if result.get("ux"):
        facts.append(("Your UX score", f"{result['ux']} of 5"))
    how = f"{result['strategy']} · {result['isolation']} isolation" if result["parts"] else f"from {result['from']}"
    return markup.header(
        "stories", result["task"], note(f"{result['model']} · {how}"),
        markup.callout(tag("strong", verdict(result)), " ", UNVERIFIED,
                       tone="bad" if result["passed"] is False else "warn"),
        markup.callout("No model was called: the replies were replayed from a transcript.")
        if result["source"] == "replay" else None,
        map(markup.callout, result["notes"]),
        markup.tiles(facts),
    )


def _estimate(result: Result) -> Html:
    estimate, originals = result["estimate"], [story["text"] for story in result["stories"]]
    recovered = estimate["recovered"]

    def listed(kind: str, stories: list[str], others: list[str], label: str) -> Html | None:
        items = [tag("li", tag("bdi", stories[match["story"]]), _nearest(match, others, label))
                 for match in estimate[kind]]
        title = tag("strong", f"{kind.capitalize()} ({len(items):,})")
        return markup.details(title, tag("ul", items, class_="checks"), opened=len(items) <= 20) if items else None

    return section(
        "Back to stories",
        tag("p", coverage_line(result)),
        note(f"{ESTIMATE} A model wrote stories from the code alone, without its comments. Two stories match when "
             f"their words have a similarity of {estimate['threshold']} or more."),
        listed("missing", originals, recovered, "Nearest recovered"),
        listed("covered", originals, recovered, "Recovered as"),
        listed("invented", recovered, originals, "Nearest original"),
    )


def _nearest(match: Result, others: list[str], label: str) -> Html | None:
    if match["nearest"] is None:
        return None
    return note(f"{label} ({match['similarity']:.2f}): ", tag("bdi", others[match["nearest"]]))


def _checks(result: Result) -> Html:
    items = (tag("li", badge("passed", "good") if check["passed"] else badge("failed", "bad"), " ", check["check"],
                 note(check["fault"]) if check["fault"] else None) for check in result["checks"])
    return section("What was run", tag("ul", items, class_="checks"))


def _parts(result: Result) -> Html:
    def part(each: Result) -> Html:
        number = int(each["part"])
        state = badge("does not load", "bad") if each["fault"] else badge(f"credibility {each['credibility']:.0f}")
        link = tag("a", "How it was written and scored", href=f"parts/{number}/report.html")
        return markup.details(
            join(tag("strong", f"Part {number}"), f" · {each['title']} · {how_many(len(each['stories']))} ", state),
            markup.bullets(tag("bdi", result["stories"][index]["text"]) for index in each["stories"]),
            tag("p", link, f". It passes {terminal.count(each['tests'], 'test')} by the tester."))

    return section("Parts", map(part, result["parts"]),
                   note("The program's credibility is the mean over its stories. A part that does not load counts 0."))


def _clashes(result: Result) -> Html | None:
    if not result["renamed"] and not result["unresolved"]:
        return None
    renamed = (join(f"In part {each['part']}, ", tag("code", each["old"]), " is now ", tag("code", each["new"]), ".")
               for each in result["renamed"])
    return section("Name clashes", markup.bullets([*renamed, *result["unresolved"]]))
