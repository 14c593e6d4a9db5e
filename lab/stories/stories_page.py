"""The report of `stories`: what was and was not verified, the estimate of coverage, and the code."""

from __future__ import annotations

import os

from lab.cluster.reading import how_many
from lab.stories.result import Estimate, Match, Part, Result, texts
from parts import files, terminal
from parts.results import run_page
from parts.results.pages import listings, markup
from parts.results.pages.markup import Html, badge, join, note, section, tag

ESTIMATE = "This is an estimate from text similarity, not a test."
UNVERIFIED = "Not verified: that the code does what any story asks. A backlog has no hidden checks."


def verdict(result: Result) -> str:
    if not result["parts"]:
        return "The code was read, and never run."
    if result["passed"] is None:
        return "The program loads and starts."
    lost = sum(len(part["stories"]) for part in result["parts"] if part["fault"])
    if lost:
        return f"There is no working code for {lost:,} of {how_many(len(result['stories']))}."
    return "The program was written, but a check on it failed."


def coverage_line(result: Result, estimate: Estimate) -> str:
    covered, missing, invented, recovered = (
        f"{len(estimate[key]):,}" for key in ("covered", "missing", "invented", "recovered"))
    return (f"The code seems to cover {covered} of {how_many(len(result['stories']))} and to miss {missing}. "
            f"Seemingly invented: {invented} of the {recovered} recovered.")


def write(result: Result, folder: files.PathLike, ux: int | None = None) -> None:
    """`ux` is the user's rating."""
    markup.write(
        os.path.join(folder, "report.html"),
        f"{result['task']}: stories",
        _top(result, ux),
        _estimate(result, result["estimate"]) if result["estimate"] else None,
        (_checks(result), _parts(result), _clashes(result)) if result["parts"] else None,
        _code(result) if result["code"] else None,
        run_page.measurements(result["metrics"]),
    )


def _top(result: Result, ux: int | None) -> Html:
    usage, estimate = result["usage"], result["estimate"]
    facts: list[tuple[str, object]] = [("Stories", f"{len(result['stories']):,}")]
    if estimate:
        facts.append(("Seem covered", f"{len(estimate['covered']):,}"))
    if result["parts"]:
        facts.append(("Credibility", f"{result['credibility']['score']:.0f} of 100"))
    facts += [("Model calls", usage["calls"]), ("Time", terminal.duration(usage["seconds"])),
              ("Tokens in / out" + ", estimated" * usage["estimated"],
               f"{usage['prompt_tokens']:,} / {usage['completion_tokens']:,}")]
    if ux:
        facts.append(("Your UX score", f"{ux} of 5"))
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


def _estimate(result: Result, estimate: Estimate) -> Html:
    originals, recovered = texts(result), estimate["recovered"]

    def listed(kind: str, matches: list[Match], stories: list[str], others: list[str], label: str) -> Html | None:
        items = [tag("li", tag("bdi", stories[match["story"]]), _nearest(match, others, label)) for match in matches]
        title = tag("strong", f"{kind} ({len(items):,})")
        return markup.details(title, tag("ul", items, class_="checks"), opened=len(items) <= 20) if items else None

    return section(
        "Back to stories",
        tag("p", coverage_line(result, estimate)),
        note(f"{ESTIMATE} A model wrote stories from the code alone, without its comments. Two stories match when "
             f"their words have a similarity of {estimate['threshold']} or more."),
        listed("Missing", estimate["missing"], originals, recovered, "Nearest recovered"),
        listed("Covered", estimate["covered"], originals, recovered, "Recovered as"),
        listed("Invented", estimate["invented"], recovered, originals, "Nearest original"),
    )


def _nearest(match: Match, others: list[str], label: str) -> Html | None:
    if match["nearest"] is None:
        return None
    return note(f"{label} ({match['similarity']:.2f}): ", tag("bdi", others[match["nearest"]]))


def _checks(result: Result) -> Html:
    items = (tag("li", badge("passed", "good") if check["passed"] else badge("failed", "bad"), " ", check["check"],
                 note(check["fault"]) if check["fault"] else None) for check in result["checks"])
    return section("What was run", tag("ul", items, class_="checks"))


def _parts(result: Result) -> Html:
    def part(each: Part) -> Html:
        number = int(each["part"])
        state = badge("left out", "bad") if each["fault"] else badge(f"credibility {each['credibility']:.0f}")
        link = tag("a", "How it was written and scored", href=f"parts/{number}/report.html")
        mend = tag("a", "The engineer was asked to mend a fault", href=f"parts/{number}/mend/report.html")
        return markup.details(
            join(tag("strong", f"Part {number}"), f" · {each['title']} · {how_many(len(each['stories']))} ", state),
            markup.bullets(tag("bdi", result["stories"][index]["text"]) for index in each["stories"]),
            tag("p", link, f". It passes {terminal.count(each['tests'], 'test')} by the tester."),
            tag("p", mend, f": {each['mended']}") if each["mended"] else None)

    return section("Parts", map(part, result["parts"]),
                   note("The program's credibility is the mean over its stories. A part that was left out counts 0."))


def _code(result: Result) -> Html:
    """The main file is open, and the others are folded."""
    files_in_order = sorted(result["files"].items(), key=lambda file: file[1] != result["code"])
    commands = ", ".join(result["commands"])
    return section("The code", note(f"solution.py starts it, with these commands: {commands}.") if commands else None, (
        markup.details(tag("code", path), listings.code(text), opened=text == result["code"])
        for path, text in files_in_order))


def _clashes(result: Result) -> Html | None:
    """Only stored runs have any."""
    renamed = (join(f"In part {each['part']}, ", tag("code", each["old"]), " is now ", tag("code", each["new"]), ".")
               for each in result.get("renamed", ()))
    found = [*renamed, *result.get("unresolved", ())]
    return section("Name clashes", markup.bullets(found)) if found else None
