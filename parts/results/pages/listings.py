"""Shows code in a page: numbered, as a diff, or shaded by how sure the model was of each token."""

from __future__ import annotations

import difflib
import itertools
import math
from collections.abc import Collection, Iterable, Sequence

from parts.results.pages.markup import Html, join, note, tag

Tokens = Sequence[tuple[str, float]]  # each token's text and log-probability
SHADES = ((0.3, "d3"), (0.6, "d2"), (0.9, "d1"))  # a token less likely than this gets that class


def code(source: str, tokens: Tokens = (), unrun: Collection[int] = ()) -> Html:
    """`source` with line numbers. `tokens` are those of the reply that it came from; lines in `unrun` are marked."""
    lines = _lines(source)
    chances = confidence(lines, tokens)
    return _listing(
        _line(number, _shaded(line, chances.get(number - 1)), "unrun" if number in unrun else "")
        for number, line in enumerate(lines, 1)
    )


def diff(before: str, after: str) -> Html:
    """What changed, with three lines around each change."""
    changes = list(difflib.unified_diff(_lines(before), _lines(after), lineterm=""))[3:]  # past the three headings
    if not changes:
        return note("The code is unchanged.")
    tones = {"+": "good", "-": "bad", " ": ""}
    return _listing(
        _line(line[0], line[1:], tones[line[0]]) if line[0] in tones else _line("", "⋯", "gap") for line in changes
    )


def patch(lines: Iterable[tuple[str, str]]) -> Html:
    """The lines of a patch, each with its kind."""
    tones = {"added": "good", "removed": "bad", "same": ""}
    return _listing(_line(line[:1], line[1:], tones[kind]) if kind in tones else _line("", line, "gap")
                    for kind, line in lines)


def shade_key() -> Html:
    samples = (join(" ", tag("span", f"\xa0under\xa0{limit:.0%}\xa0", class_=name)) for limit, name in reversed(SHADES))
    return note("Shading shows the probability that the model gave each token:", samples)


def confidence(lines: Sequence[str], tokens: Tokens) -> dict[int, list[float]]:
    r"""For each of `lines` that the model wrote, the probability of each character after the indent.

    A reply has prose and fences around its code, and the code may have gained imports or an indent
    since. So the two are matched line by line.

    >>> confidence(["import re", "  x=1"], [("Sure:\n", -3.0), ("x=", 0.0), ("1\n", -math.inf)])
    {1: [1.0, 1.0, 0.0]}
    """
    chances = [math.exp(min(logprob, 0)) for text, logprob in tokens for _ in text]
    written = "".join(text for text, _ in tokens).split("\n")
    starts = list(itertools.accumulate((len(line) + 1 for line in written), initial=0))
    matcher = difflib.SequenceMatcher(None, [line.strip() for line in lines], [line.strip() for line in written])
    found = {}
    for here, there, size in matcher.get_matching_blocks():
        for step in range(size):
            line, start = written[there + step], starts[there + step]
            found[here + step] = chances[start + _indent(line) : start + len(line.rstrip())]
    return found


def _shaded(line: str, chances: list[float] | None) -> object:
    if not chances:
        return line
    at = _indent(line)
    pieces: list[object] = [line[:at]]
    for chance, run in itertools.groupby(chances):
        text = line[at : at + len(list(run))]
        at += len(text)
        shade = next((name for limit, name in SHADES if chance < limit), None)
        pieces.append(tag("span", text, class_=shade, title=f"{chance:.0%}") if shade else text)
    return [*pieces, line[at:]]


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _lines(source: str) -> list[str]:
    """Not `splitlines`, which also breaks at form feeds and would put the line numbers out."""
    return source.rstrip("\n").split("\n")


def _line(mark: object, body: object, tone: str) -> Html:
    return tag("span", body, class_=f"line {tone}", data_mark=mark)


def _listing(lines: Iterable[Html]) -> Html:
    return tag("pre", tag("code", lines), tabindex=0)
