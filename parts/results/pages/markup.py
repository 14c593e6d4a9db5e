"""Builds a report as one HTML file that fetches nothing and runs no script.

Text is escaped unless it is `Html`, and only `tag` and `join` make `Html`. So there is no escaping
to forget: whatever a model or a user wrote stays text.

>>> print(tag("p", "1 < 2 ", tag("b", "always"), class_="note"))
<p class="note">1 &lt; 2 <b>always</b></p>
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from html import escape

from parts import files, terminal
from parts.results.pages.style import CSS

# The browser's own guard, behind the escaping: no script, and no request of any kind.
POLICY = "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'"
HEAD = f"""<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="generator" content="threehats">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{POLICY}">
"""


class Html(str):
    """Markup that is safe to put in a page as it is."""


def join(*children: object) -> Html:
    """Children one after another. Each is text, a number, Html, None (skipped) or an iterable of those."""
    return Html("".join(map(_markup, children)))


def _markup(child: object) -> str:
    if isinstance(child, Html):
        return child
    if isinstance(child, (str, int, float)):
        return escape(terminal.clean(str(child)))
    return join(*child) if isinstance(child, Iterable) else ""


def tag(name: str, *children: object, **attributes: object) -> Html:
    """An element. `class_` and `text_anchor` become `class` and `text-anchor`; None leaves an attribute out."""
    pairs = "".join(
        f' {key.rstrip("_").replace("_", "-")}="{_markup(str(value))}"'
        for key, value in attributes.items()
        if value is not None
    )
    return Html(f"<{name}{pairs}>{join(*children)}</{name}>")


def write(path: files.PathLike, title: str, *body: object) -> None:
    """Save a whole page."""
    files.replace_text(path, f"{HEAD}{tag('title', title)}\n<style>{CSS}</style>\n{tag('main', *body)}\n</html>\n")


def header(kind: str, title: str, *body: object) -> Html:
    """The top of a page: what `kind` of report it is, then its `title`."""
    return tag("header", tag("p", f"threehats · {kind}", class_="kind"), tag("h1", title), *body)


def section(title: str, *body: object) -> Html:
    return tag("section", tag("h2", title), *body)


def note(*body: object) -> Html:
    """A quiet remark, such as how to read a table."""
    return tag("p", *body, class_="note")


def callout(*body: object, tone: str = "") -> Html:
    """A box that stands out. A tone is "good", "bad", "warn" or none."""
    return tag("div", *body, class_=f"callout {tone}")


def badge(text: str, tone: str = "") -> Html:
    return tag("span", text, class_=f"badge {tone}")


def prose(text: str) -> Html:
    """Someone's text, with its own line breaks."""
    return tag("div", text.strip("\n"), class_="prose")


def bullets(items: Iterable[object]) -> Html:
    return tag("ul", (tag("li", item) for item in items))


def details(summary: object, *body: object, opened: bool = False) -> Html:
    """A part that folds away."""
    return tag("details", tag("summary", summary), *body, open="" if opened else None)


def tiles(facts: Iterable[tuple[str, object]]) -> Html:
    """A row of headline figures, each a (label, value)."""
    return tag("dl", (tag("div", tag("dt", label), tag("dd", value)) for label, value in facts), class_="tiles")


def table(head: Sequence[object], rows: Iterable[Sequence[object]], left: int = 1) -> Html:
    """The first `left` columns hold words and the others figures. On a narrow screen it scrolls sideways."""

    def line(kind: str, cells: Sequence[object]) -> Html:
        return tag("tr", (tag(kind, cell, class_="words" if n < left else None) for n, cell in enumerate(cells)))

    grid = tag("table", tag("thead", line("th", head)), tag("tbody", (line("td", row) for row in rows)))
    return tag("div", grid, class_="scroll", tabindex=0)
