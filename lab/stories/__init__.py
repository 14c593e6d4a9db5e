"""`stories STORIES`: builds a program from a backlog, then recovers stories from the code and compares the two."""

from __future__ import annotations

import argparse

import agents
import main
from lab import cluster
from lab.cluster import grouping, reading
from lab.stories import running, summary
from lab.stories.building import CLUSTERED
from lab.stories.result import Result
from parts.cli import casting, options
from parts.errors import InputError
from parts.results import folders
from sandbox import Sandbox


def add_arguments(parser: argparse.ArgumentParser) -> None:
    cluster.add_backlog(parser)
    way = parser.add_mutually_exclusive_group().add_argument
    way("--clustered", action="store_true", help="build cluster by cluster, so that a small context is enough")
    way("--from", dest="source", metavar="PATH", help="build nothing: recover stories from this file or folder")
    parser.add_argument("--replay", metavar="FILE", help="take the replies from a transcript instead of a model")
    options.add_endpoint(parser, by_role=True)
    options.add_solving(parser)
    options.add_sandbox(parser)
    options.add_out(parser)


def run(args: argparse.Namespace) -> tuple[Result, int]:
    strategy = args.strategy or agents.Settings().strategy
    clustered = args.clustered or strategy.startswith(CLUSTERED)
    if (args.k or args.embed) and not clustered:
        raise InputError("--k and --embed choose the clusters; add --clustered")
    settings = main.settings_from(args, strategy.removeprefix(CLUSTERED))
    backlog = reading.read(args.backlog, args.column)
    model, notice = casting.choose(args.model, args.base_url, options.role_models(args), args.replay)
    with folders.for_run(args.out, f"stories-{backlog.name}") as folder:
        if args.source is not None:
            result = running.read_back(backlog, args.source, model, settings, folder)
        else:
            embed = cluster.embedder(args.embed, args.base_url)
            clusters = grouping.group(backlog.texts, args.k, args.seed or 0, embed).clusters if clustered else None
            with Sandbox(args.isolation, args.timeout, args.packages, args.python) as box:
                result = running.there_and_back(backlog, clusters, model, box, settings, folder)
    summary.show(result, notice)
    return result, int(result["passed"] is False)
