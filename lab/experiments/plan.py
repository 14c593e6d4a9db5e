"""What an experiment is: tasks x models x strategies x runs, and the settings that they share.

A run's seed, folder name and shard follow from the experiment alone. That is all the agreement that
resuming and sharding need, so processes never have to talk to each other.
"""

from __future__ import annotations

import hashlib
import itertools
import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from parts import files, limits
from parts.errors import InputError
from parts.results.folders import safe_name
from parts.results.record import FORMAT

SEEDS = 2**30  # half of what servers take, which leaves room for a run to count on from its seed
STRIDE = 663_608_943  # odd, so that the runs of one task never share a seed
OPTIONS = {"models": "--model", "strategies": "--strategy", "runs": "--runs", "seed": "--seed", "budget": "--budget",
           "temperature": "--temperature", "max_tokens": "--max-tokens", "timeout": "--timeout",
           "packages": "--packages", "think": "--think", "linters": "--linters"}


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, default=_file_digest).encode()).hexdigest()[:16]


def _file_digest(value: bytes | Mapping[str, bytes]) -> object:
    """What JSON cannot hold: the files of a test suite."""
    return hashlib.sha256(value).hexdigest() if isinstance(value, bytes) else dict(value)


class Run(NamedTuple):
    """One attempt by one model and strategy at one task."""

    task: str
    model: str
    strategy: str
    number: int  # from 1

    def __str__(self) -> str:
        return f"{self.task}, {self.model}, {self.strategy}, run {self.number}"

    @property
    def folder(self) -> str:
        """The digest tells apart names that differ only in case or punctuation.

        >>> Run("HumanEval/0", "llama3.2", "team", 1).folder
        'HumanEval-0.llama3-2.team.1.cd1d9021'
        """
        return ".".join([*(safe_name(name)[:32] for name in self[:3]), str(self.number), digest(self)[:8]])

    def seed(self, base: int) -> int:
        return (int(digest([base, *self[:3]]), 16) + self.number * STRIDE) % SEEDS


class Experiment(NamedTuple):
    tasks: dict[str, str]  # each name, and a digest of what is shown and checked
    models: list[str]
    strategies: list[str]
    runs: int
    seed: int
    budget: int | None
    temperature: float | None
    max_tokens: int | None
    timeout: float
    packages: list[str]
    examples: str | None  # a digest of those that --examples gave
    shards: int = 1  # only for naming what is missing: an experiment is the same however it is split
    # A stored experiment may lack the rest, and then ran with these values.
    greedy: bool = True  # First drafts are at temperature 0. Repeated runs are not, or they would be one answer.
    think: str = "auto"
    linters: bool = False
    shown_decide: Sequence[str] = ()  # the tasks whose tests the user chose to show, with --tests or --show-tests

    @property
    def repeats_itself(self) -> bool:
        """Whether the runs of a task start from the same answer, so that they are no samples."""
        return self.runs > 1 and (self.greedy if self.temperature is None else self.temperature == 0)

    @property
    def size(self) -> int:
        return len(self.tasks) * len(self.models) * len(self.strategies) * self.runs

    def planned(self) -> list[Run]:
        """Shard I of N is every Nth of these. Tasks vary fastest, so each shard gets its share of a slow strategy."""
        combinations = itertools.product(self.models, self.strategies, range(1, self.runs + 1), self.tasks)
        return [Run(task, model, strategy, number) for model, strategy, number, task in combinations]

    def differences(self, other: Experiment) -> Iterator[str]:
        """How this experiment is not the `other`, in the words of the command line."""
        for field, option in OPTIONS.items():
            ours, theirs = getattr(self, field), getattr(other, field)
            if ours != theirs:
                yield f"{option} is {spelled(ours)}, not {spelled(theirs)}"
        if self.runs == other.runs and self.temperature is other.temperature is None and self.greedy != other.greedy:
            yield "its repeated runs " + ("all start at temperature 0" if self.greedy else "are samples")
        added = [name for name in self.tasks if name not in other.tasks]
        dropped = [name for name in other.tasks if name not in self.tasks]
        changed = [name for name, content in self.tasks.items() if other.tasks.get(name, content) != content]
        if added:
            yield f"its tasks include {some(added)}"
        if dropped:
            yield f"its tasks lack {some(dropped)}"
        if not added and not dropped and list(self.tasks) != list(other.tasks):
            yield "its tasks are in another order"
        if self.examples != other.examples and not added and not dropped:
            yield "it has other --examples" if self.examples else "it has no --examples"
        elif set(changed) & (set(self.shown_decide) ^ set(other.shown_decide)):
            yield "its agents see the tests" if self.shown_decide else "its agents do not see the tests"
        elif changed:
            yield f"it has another version of {some(changed)}, or another release's reading of the same file"


def spelled(value: object) -> str:
    if isinstance(value, list):
        return ", ".join(value) or "not given"
    return "not given" if value is None or value is False else "given" if value is True else str(value)


def some(names: list[str], most: int = 3, between: str = ", ") -> str:
    """
    >>> some(["a", "b"]), some(["a", "b", "c", "d", "e"])
    ('a and b', 'a, b, c and 2 more')
    """
    *first, last = names if len(names) <= most else [*names[:most], f"{len(names) - most:,} more"]
    return f"{between.join(first)} and {last}" if first else last


def write(experiment: Experiment, path: str) -> None:
    files.replace_text(path, json.dumps({"format": FORMAT, **experiment._asdict()}, indent=1) + "\n")


def read(path: str) -> Experiment:
    stored = files.parse_json(files.read_text(path, limits.RESULT_FILE), path)
    try:
        if stored.pop("format") > FORMAT or set(stored) > set(Experiment._fields):
            raise InputError(f"{path}: written by a newer threehats; upgrade to open it")
        if _sound(experiment := Experiment(**stored)):
            return experiment
    except (AttributeError, KeyError, TypeError):
        pass
    raise InputError(f"{path}: the file is damaged; copy it from a folder made by the same `compare` command")


def _sound(stored: Any) -> bool:
    lists = (stored.models, stored.strategies, stored.packages, stored.shown_decide or [])
    return (isinstance(stored.tasks, dict)
            and all(isinstance(names, list) and all(isinstance(name, str) for name in names) for names in lists)
            and all(type(number) is int for number in (stored.runs, stored.seed, stored.shards))
            and stored.shards > 0 and 0 < stored.size <= limits.RUNS)
