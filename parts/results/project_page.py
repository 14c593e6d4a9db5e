"""The sections of report.html that only work in a project has."""

from __future__ import annotations

from parts.results import changes
from parts.results.pages import listings, markup
from parts.results.pages.markup import Html, note, section, tag
from parts.results.record import Changes, Result


def patch(text: str) -> Html:
    return listings.patch(changes.lines(text)) if changes.lines(text) else note("The reply changed no code.")


def change(result: Result, project: Changes) -> Html:
    command = changes.to_apply(result, project)
    lists = (("Set aside, as they cannot run in the sandbox", project["aside"]),
             ("Failing already, and not counted", project["failed_already"]),
             ("The tester's tests that disagree, and were left out", project["unmet"]))
    return section(
        "The change", patch(project["patch"]),
        note(f"Tests {changes.tests(project)}.") if project["root"] else None,
        note("To apply it: ", tag("code", command)) if command else None,
        note("It was written into the project.") if project["applied"] else None,
        (markup.details(f"{title}: {len(names)}", markup.bullets(names)) for title, names in lists if names),
    )


def metrics(project: Changes) -> Html | None:
    rows = [(path, *figures) for path, figures in changes.metrics(project)]
    headings = ("File", "Logical lines", "Max complexity", "Halstead volume")
    return section("Metrics, before and after", markup.table(headings, rows)) if rows else None
