"""The keys of clusters.json. Clusters count from 1; "typical", "story" and "nearest" are places in "stories"."""

from __future__ import annotations

from typing import TypedDict


class Placed(TypedDict):
    text: str
    cluster: int
    line: int
    x: float
    y: float


class Cluster(TypedDict):
    cluster: int
    size: int
    words: list[str]
    typical: int


class Duplicate(TypedDict):
    story: int
    nearest: int
    similarity: float


class Clustering(TypedDict):
    format: int
    backlog: str
    k: int
    stories: list[Placed]
    clusters: list[Cluster]
    duplicates: list[Duplicate]
    notes: list[str]
    vectors: str
    seed: int
    run_dir: str
