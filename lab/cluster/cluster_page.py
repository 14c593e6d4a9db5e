"""The report of `cluster`: a map of the stories, each cluster, and the near-duplicates."""

from __future__ import annotations

import os

from lab.cluster.reading import how_many
from lab.cluster.record import Cluster, Clustering, Placed
from parts import files, terminal
from parts.results.pages import charts, markup
from parts.results.pages.markup import Html, join, note, section, tag

MOST_DOTS = 2000


def headline(result: Clustering) -> str:
    return f"{how_many(len(result['stories']))} in {terminal.count(result['k'], 'cluster')}"


def title(cluster: Cluster) -> str:
    """
    >>> title({"cluster": 2, "words": ["loan", "return"], "size": 7})
    '2. loan, return (7 stories)'
    """
    return f"{cluster['cluster']}. {', '.join(cluster['words']) or 'no telling words'} ({how_many(cluster['size'])})"


def write(result: Clustering, folder: files.PathLike) -> None:
    source = "learned from the stories" if result["vectors"] == "learned" else f"from {result['vectors']}"
    markup.write(
        os.path.join(folder, "report.html"),
        f"{result['backlog']}: {headline(result)}",
        markup.header("clusters", result["backlog"],
                      note(f"{headline(result)} · vectors {source} · seed {result['seed']}"),
                      (markup.callout(text, tone="warn") for text in result["notes"])),
        section("Map", _map(result)),
        section("Clusters", (_cluster(cluster, result["stories"]) for cluster in result["clusters"])),
        section("Near-duplicates", _duplicates(result)),
    )


def _map(result: Clustering) -> Html:
    step = -(-len(result["stories"]) // MOST_DOTS)
    points = [charts.Point(story["x"], story["y"], story["cluster"] - 1, story["text"][:200])
              for story in result["stories"][::step]]
    names = [f"{cluster['cluster']}. {', '.join(cluster['words'][:2])}" for cluster in result["clusters"]]
    caption = "Each dot is a story" if step == 1 else f"One story in {step} is shown"
    return join(
        charts.scatter(caption, points, names, height=380, radius=4.5 if len(points) < 500 else 2.5),
        note("Near dots are similar stories; point at one to read it. The map keeps the two directions in which "
             "stories differ most, so clusters that overlap here may lie apart in the others."),
    )


def _cluster(cluster: Cluster, stories: list[Placed]) -> Html:
    members = (_story(story) for story in stories if story["cluster"] == cluster["cluster"])
    return join(
        tag("h3", charts.key(cluster["cluster"] - 1, title(cluster))),
        tag("p", "Most typical: ", _story(stories[cluster["typical"]])),
        markup.details("All its stories", markup.bullets(members)),
    )


def _duplicates(result: Clustering) -> Html:
    stories = result["stories"]
    rows = [(_story(stories[match["story"]]), _story(stories[match["nearest"]]), f"{match['similarity']:.2f}")
            for match in result["duplicates"]]
    return markup.table(("Story", "Is like", "Similarity"), rows, left=2) if rows else note("None found.")


def _story(story: Placed) -> Html:
    return join(tag("bdi", story["text"]), " ", markup.badge(f"line {story['line']}"))
