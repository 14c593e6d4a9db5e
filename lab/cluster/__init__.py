"""`cluster STORIES`: groups a backlog by subject, and flags near-duplicates.

- In: `reading` gives each `story`, through `table` and `columns` for a CSV, and without its `marks`.
- The method: `words` -> `vectors` -> `mixture`, joined by `grouping`. `matching` finds the near-duplicates.
- Out: `result` fills and prints the `record`, and `cluster_page` writes the report.
"""

from __future__ import annotations

import argparse
import json
import os

from lab.cluster import cluster_page, grouping, reading, result
from lab.cluster.record import Clustering
from parts import files
from parts.cli import options
from parts.results import folders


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


def run(args: argparse.Namespace) -> tuple[Clustering, int]:
    backlog = reading.read(args.backlog, args.column)
    seed = args.seed or 0
    grouped = grouping.group(backlog.texts, args.k, seed, embedder(args.embed, args.base_url))
    folder = folders.new_folder(args.out, f"cluster-{backlog.name}")
    found = result.describe(backlog, grouped, args.embed, seed, folder)
    files.replace_text(os.path.join(folder, "clusters.json"), json.dumps(found, ensure_ascii=False, indent=1) + "\n")
    cluster_page.write(found, folder)
    result.show(found)
    return found, 0


def embedder(model: str | None, base_url: str | None) -> grouping.Embed | None:
    """What `--embed` asks for. Without a model, the vectors are learned from the stories."""
    if not model:
        return None
    from parts.models import embedding

    return lambda texts: embedding.embed(model, base_url, texts)
