"""`cluster STORIES`: groups a backlog by subject, and flags near-duplicates. The method is in this folder."""

from __future__ import annotations

import argparse
import json
import os
from random import Random
from typing import Any

from lab.cluster import cluster_page, grouping, matching, reading, vectors
from parts import files, terminal
from parts.cli import options
from parts.results import folders

DUPLICATES_SHOWN = 10


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_backlog(parser)
    parser.add_argument("--base-url", metavar="URL", help="any OpenAI-compatible server, for --embed")
    options.add_seed(parser)
    options.add_out(parser)


def add_backlog(parser: argparse.ArgumentParser) -> None:
    """What to read and how to group it."""
    parser.add_argument("backlog", metavar="STORIES", help="a text file with one story a line, or a CSV export")
    parser.add_argument("--column", metavar="NAME", help="the CSV column that holds the stories")
    parser.add_argument("--k", type=options.number(int, 1, 100), metavar="N",
                        help="how many clusters (default: chosen from the stories)")
    parser.add_argument("--embed", metavar="MODEL",
                        help="take vectors from this embedding model (default: learn them from the stories)")


def run(args: argparse.Namespace) -> tuple[dict[str, Any], int]:
    backlog = reading.read(args.backlog, args.column)
    grouped = group(backlog, args)
    folder = folders.new_folder(args.out, f"cluster-{backlog.name}")
    result = {**describe(backlog, grouped), "vectors": args.embed or "learned", "seed": args.seed or 0,
              "run_dir": folder}
    files.replace_text(os.path.join(folder, "clusters.json"), json.dumps(result, ensure_ascii=False, indent=1) + "\n")
    cluster_page.write(result, folder)
    _show(result)
    return result, 0


def group(backlog: reading.Backlog, args: argparse.Namespace) -> grouping.Grouping:
    """The clusters that the options of `add_backlog` ask for."""

    def embed(texts: list[str]) -> list[list[float]]:
        from parts import models

        return models.embed(args.embed, args.base_url, texts)

    return grouping.group(backlog.texts, args.k, args.seed or 0, embed if args.embed else None)


def describe(backlog: reading.Backlog, grouped: grouping.Grouping) -> dict[str, Any]:
    """The result. Clusters count from 1; "typical", "story" and "nearest" are places in "stories"."""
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
        "duplicates": [match._asdict() for match in matching.duplicates(backlog.texts)],
        "notes": backlog.notes + _doubts(backlog, grouped),
    }


def _doubts(backlog: reading.Backlog, grouped: grouping.Grouping) -> list[str]:
    if len(grouped.clusters) == 1 and len(set(backlog.texts)) > 1:
        return ["All the stories are in one cluster. To split them anyway, give --k a number above 1."]
    return reading.note("Placed by guess, since no other story shares a word",
                        [backlog.stories[index] for index in grouped.strangers])


def _show(result: dict[str, Any]) -> None:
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
    for note in result["notes"]:
        terminal.say(note, "yellow")
    terminal.say(f"Report: {os.path.join(result['run_dir'], 'report.html')}")
