"""Draws charts as inline SVG.

Positions are percentages across and pixels down, so a chart fits any screen while its text keeps
its size. Colours come from the style sheet.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from parts.results.pages.markup import Html, join, tag
from parts.results.pages.style import COLOURS

ROW = 46  # pixels for a label with its range below it
LABEL = 14  # pixels for a line of text
NARROWEST = 280  # pixels across a plot on a phone, where labels are most likely to collide


class Axis(NamedTuple):
    low: float
    high: float
    ticks: Sequence[float] = ()
    text: Callable[[float], str] = "{:,g}".format
    title: str = ""

    def share(self, value: float) -> float:
        """How far along the axis `value` lies, from 0 to 1."""
        return (value - self.low) / (self.high - self.low) if self.high > self.low else 0.5


class Range(NamedTuple):
    """A dot at `value` on a band from `low` to `high`, with a thin line out to any `extremes`."""

    label: str
    text: str
    value: float
    low: float
    high: float
    series: int = 0
    extremes: tuple[float, float] | None = None


class Point(NamedTuple):
    """`tip` shows on hover, and `label` always."""

    x: float
    y: float
    series: int = 0
    tip: str = ""
    label: str = ""


PERCENT = Axis(0, 1, (0, 0.25, 0.5, 0.75, 1), "{:.0%}".format)


def axis_to(largest: float, title: str = "") -> Axis:
    """An axis from zero to a round number at or past `largest`.

    >>> axis_to(1340).ticks
    [0, 500, 1000, 1500]
    """
    largest = max(largest, 1)
    unit = 10 ** max(0, math.floor(math.log10(largest / 4)))
    step = next(unit * factor for factor in (1, 2, 5, 10) if unit * factor * 4 >= largest)
    ticks = [step * n for n in range(math.ceil(largest / step) + 1)]
    return Axis(0, ticks[-1], ticks, "{:,}".format, title)


def ranges(title: str, rows: Sequence[Range], axis: Axis = PERCENT) -> Html:
    """One labelled range under another."""
    height = ROW * len(rows)
    marks = (_range(row, ROW * index, axis) for index, row in enumerate(rows))
    return _figure(title, "rows", height + 24, _ticks_across(axis, height, flush=True), marks)


def scatter(title: str, points: Sequence[Point], names: Sequence[str] = (), *, x: Axis | None = None,
            y: Axis | None = None, height: int = 260, radius: float = 5.5) -> Html:
    """Points coloured by series, with `names` as the legend. An axis that is not given fits the points, unmarked."""
    across = x or _fitted([point.x for point in points])
    down = y or _fitted([point.y for point in points])
    places = [(across.share(point.x), round(height * (1 - down.share(point.y)), 1)) for point in points]
    dots = (_dot(*place, point.series, radius, point.tip) for point, place in zip(points, places))
    axes = _ticks_across(across, height), _ticks_down(down, height)
    below = 44 if across.title else 24
    return _figure(title, "plot" if y else "rows", height + below, axes, dots, _labels(points, places), names=names)


def key(series: int, name: object) -> Html:
    """`name` behind the mark of its series."""
    return tag("span", name, class_=f"key c{series % COLOURS}{' ring' * _hollow(series)}")


def _figure(title: str, kind: str, height: int, *marks: object, names: Sequence[str] = ()) -> Html:
    drawing = tag("svg", *marks, width="100%", height=height, role="img", aria_label=title)
    legend = tag("p", (key(*pair) for pair in enumerate(names)), class_="legend") if names else None
    return tag("figure", tag("figcaption", title), tag("div", drawing, class_=kind), legend)


def _fitted(values: Sequence[float]) -> Axis:
    return Axis(min(values, default=0), max(values, default=0))


def _percent(share: float) -> str:
    return f"{share * 100:.2f}%"


def _hollow(series: int) -> bool:
    """When the colours run out, they come round again as rings."""
    return series // COLOURS % 2 == 1


def _dot(share: float, y: float, series: int, radius: float, tip: str) -> Html:
    style = f"dot c{series % COLOURS}{' hollow' * _hollow(series)}"
    return tag("circle", tag("title", tip) if tip else None, cx=_percent(share), cy=y, r=radius, class_=style)


def _range(row: Range, top: int, axis: Axis) -> Html:
    y = top + 27

    def stroke(kind: str, low: float, high: float) -> Html:
        return tag("line", x1=_percent(axis.share(low)), x2=_percent(axis.share(high)), y1=y, y2=y,
                   class_=f"{kind} c{row.series % COLOURS}")

    label = row.label if len(row.label) <= 32 else f"{row.label[:12]}…{row.label[-19:]}"
    return join(
        tag("text", label, tag("title", row.label), x=0, y=top + 16, class_="halo"),
        tag("text", row.text, x="100%", y=top + 16, text_anchor="end", font_weight=600, class_="halo"),
        stroke("track", axis.low, axis.high),
        stroke("whisker", *row.extremes) if row.extremes else None,
        stroke("span", row.low, row.high),
        _dot(axis.share(row.value), y, row.series, 6, f"{axis.text(row.low)} to {axis.text(row.high)}"),
    )


def _ticks_across(axis: Axis, height: int, flush: bool = False) -> Iterator[Html]:
    """With `flush`, the outer labels stay inside the plot's width."""
    for tick in axis.ticks:
        x = _percent(axis.share(tick))
        anchor = {axis.low: "start", axis.high: "end"}.get(tick, "middle") if flush else "middle"
        yield tag("line", x1=x, x2=x, y1=0, y2=height, class_="grid")
        yield tag("text", axis.text(tick), x=x, y=height + 18, text_anchor=anchor, class_="axis")
    if axis.title:
        yield tag("text", axis.title, x="50%", y=height + 38, text_anchor="middle", class_="axis")


def _ticks_down(axis: Axis, height: int) -> Iterator[Html]:
    for tick in axis.ticks:
        y = round(height * (1 - axis.share(tick)), 1)
        yield tag("line", x1=0, x2="100%", y1=y, y2=y, class_="grid")
        yield tag("text", axis.text(tick), x=-8, y=y + 4, text_anchor="end", class_="axis")


def _labels(points: Sequence[Point], places: Sequence[tuple[float, float]]) -> Iterator[Html]:
    """Each label goes beside its point, or as near as it can without covering another label or labelled point."""
    labelled = [(point, *place) for point, place in zip(points, places) if point.label]
    taken = [(share * NARROWEST - 5, share * NARROWEST + 5, y) for _, share, y in labelled]
    for point, share, y in labelled:
        width = 7 * len(point.label)
        for rise, side in ((rise, side) for rise in (0, -LABEL, LABEL) for side in (1, -1)):
            start = share * NARROWEST + (9 if side > 0 else -9 - width)
            covers = any(start < end and left < start + width and abs(y + rise - at) < LABEL for left, end, at in taken)
            if not covers and 0 <= start <= NARROWEST - width:
                taken.append((start, start + width, y + rise))
                yield tag("text", point.label, x=_percent(share), dx=9 * side, y=y + rise + 4, class_="halo",
                          text_anchor="start" if side > 0 else "end")
                break
