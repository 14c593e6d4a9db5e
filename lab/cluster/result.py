"""The result of `cluster`, as it is saved and as the terminal shows it."""

from __future__ import annotations

import os
from random import Random

from lab.cluster import cluster_page, grouping, matching, reading, vectors
from lab.cluster.record import Clustering
from lab.cluster.story import note
from parts import terminal

DUPLICATES_SHOWN = 10


def describe(backlog: reading.Backlog, grouped: grouping.Grouping, embed: str | None, seed: int,
             folder: str) -> Clustering:
    k = len(grouped.clusters)
    places = vectors.principal_components([vectors.unit(point[:k + 1]) for point in grouped.points], Random(0), 2)
    return {
        "format": 1,
        "backlog": backlog.name,
        "k": k,
        "stories": [{"text": story.text, "cluster": label + 1, "line": story.line, "x": round(x, 3), "y": round(y, 3)}
                    for story, label, (x, y) in zip(backlog.stories, grouped.labels, places)],
        "clusters": [{"cluster": number, "size": len(each.members), "words": each.words, "typical": each.typical}
                     for number, each in enumerate(grouped.clusters, 1)],
        "duplicates": [{"story": match.story, "nearest": match.nearest, "similarity": match.similarity}
                       for match in matching.duplicates(backlog.texts) if match.nearest is not None],
        "notes": backlog.notes + _doubts(backlog, grouped),
        "vectors": embed or "learned",
        "seed": seed,
        "run_dir": folder,
    }


def _doubts(backlog: reading.Backlog, grouped: grouping.Grouping) -> list[str]:
    if len(grouped.clusters) == 1 and len(set(backlog.texts)) > 1:
        return ["All the stories are in one cluster. To split them anyway, give --k a number above 1."]
    return note("Placed by guess, since no other story shares a word",
                [backlog.stories[index] for index in grouped.strangers])


def show(result: Clustering) -> None:
    stories, duplicates = result["stories"], result["duplicates"]
    terminal.say(cluster_page.headline(result), "bold")
    for cluster in result["clusters"]:
        terminal.say(f"\n{cluster_page.title(cluster)}", "cyan")
        terminal.say(f"   {stories[cluster['typical']]['text'][:300]}")
    if duplicates:
        terminal.say(f"\n{terminal.count(len(duplicates), 'near-duplicate')}", "yellow")
    for match in duplicates[:DUPLICATES_SHOWN]:
        story, earlier = stories[match["story"]], stories[match["nearest"]]
        terminal.say(f"   line {story['line']} is like line {earlier['line']} ({match['similarity']:.2f}): "
                     f"{story['text'][:300]}")
    if len(duplicates) > DUPLICATES_SHOWN:
        terminal.say("   The report lists the rest.")
    terminal.say()
    for remark in result["notes"]:
        terminal.say(remark, "yellow")
    terminal.say(f"Report: {os.path.join(result['run_dir'], 'report.html')}")
