"""Turns an experiment's runs into its findings. A contender is one model with one strategy.

Only finished runs count, and only tasks with hidden checks count towards "solved". Every mean is a
mean of the tasks' means, so a task that lost runs to errors weighs as much as any other.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from statistics import fmean
from typing import NamedTuple

from lab.experiments import results, stats
from lab.experiments.plan import Experiment
from lab.experiments.results import Row
from lab.experiments.store import Contents
from lab.grade.grades import DEFAULT_KS, pass_at


class Cell(NamedTuple):
    """One contender's finished runs of one task."""

    rows: list[Row]

    @property
    def verified(self) -> bool:
        return all(row.verified for row in self.rows)

    @property
    def passes(self) -> int:
        return sum(row.passed is True for row in self.rows)

    @property
    def share(self) -> float:
        return self.passes / len(self.rows)

    @property
    def checks(self) -> int:
        return max(row.checks for row in self.rows)

    @property
    def checks_passed(self) -> float:
        return fmean([row.checks_passed for row in self.rows])


class Gap(NamedTuple):
    """The leader against another contender, on the tasks that both have finished."""

    wins: int  # tasks on which the leader did better
    losses: int
    points: float  # the leader's share of tasks solved, less the other's
    p: float
    within_noise: bool = True


class Contender(NamedTuple):
    model: str
    strategy: str
    cells: dict[str, Cell]  # by task
    runs: int
    tasks: int  # those that have hidden checks and a finished run
    solved: float | None  # the share of those; None if there are none
    interval: tuple[float, float]
    pass_at: dict[int, float]
    calls: float  # this and the next three are for one run
    prompt_tokens: float
    completion_tokens: float
    seconds: float
    credibility: float
    spreads: dict[str, stats.Spread | None]  # of credibility, lloc and complexity
    labels: dict[str, float]  # the share solved by each label of the checks, over the tasks that have it
    failures: dict[str, int]  # failed runs by their reason, the commonest first
    cuts: int  # replies that ended before they were whole; this and the next three are totals
    skipped: int
    sure: int
    sure_wrong: int
    estimated: bool  # Some of its token counts are not the server's.
    gap: Gap | None = None

    @property
    def name(self) -> str:
        return f"{self.model} with {self.strategy}"


class Summary(NamedTuple):
    experiment: Experiment
    contents: Contents
    contenders: list[Contender]  # the leader first
    ranked: dict[str, list[Row]]  # each task's candidates, the best first

    def in_given_order(self) -> list[Contender]:
        models, strategies = self.experiment.models, self.experiment.strategies
        return sorted(self.contenders, key=lambda one: (models.index(one.model), strategies.index(one.strategy)))


def summarize(experiment: Experiment, contents: Contents) -> Summary:
    grouped: dict[tuple[str, str], dict[str, Cell]] = defaultdict(lambda: defaultdict(lambda: Cell([])))
    ranked: dict[str, list[Row]] = {task: [] for task in experiment.tasks}
    for row in contents.rows:
        grouped[row.run.model, row.run.strategy][row.run.task].rows.append(row)
        ranked[row.run.task].append(row)
    ranked = {task: results.ranked(rows) for task, rows in ranked.items()}
    fewest = min((len(cell.rows) for cells in grouped.values() for cell in cells.values()), default=1)
    ks = [1] if experiment.repeats_itself else sorted({k for k in (*DEFAULT_KS, fewest) if k <= fewest})
    contenders = [_contender(*names, dict(cells), ks) for names, cells in grouped.items()]
    contenders.sort(key=_merit)
    return Summary(experiment, contents, _with_gaps(contenders), ranked)


def _merit(one: Contender) -> tuple[float, float]:
    """By the interval's low end. That is the order of tasks solved, unless one has finished only a few easy ones."""
    if one.solved is None:
        return 1, -one.credibility
    return -round(one.interval[0], 9), one.completion_tokens


def _contender(model: str, strategy: str, cells: dict[str, Cell], ks: Iterable[int]) -> Contender:
    def mean(figure: Callable[[Row], float]) -> float:
        return fmean([fmean([figure(row) for row in cell.rows]) for cell in cells.values()])

    rows = [row for cell in cells.values() for row in cell.rows]
    judged = [cell for cell in cells.values() if cell.verified]
    solved = fmean([cell.share for cell in judged]) if judged else None
    return Contender(
        model, strategy, cells, len(rows), len(judged), solved,
        interval=(0, 1) if solved is None else stats.interval(solved, len(judged)),
        pass_at={k: fmean([pass_at(k, len(cell.rows), cell.passes) for cell in judged]) for k in ks if judged},
        calls=mean(lambda row: row.calls),
        prompt_tokens=mean(lambda row: row.prompt_tokens),
        completion_tokens=mean(lambda row: row.completion_tokens),
        seconds=mean(lambda row: row.seconds),
        credibility=mean(lambda row: row.credibility),
        spreads={name: stats.spread([value for row in rows if (value := getattr(row, name)) is not None])
                 for name in ("credibility", "lloc", "complexity")},
        labels=_by_label(judged),
        failures=dict(Counter(row.failure for row in rows if row.failure).most_common()),
        cuts=sum(row.cuts for row in rows),
        skipped=sum(row.skipped for row in rows),
        sure=sum(row.sure for row in rows),
        sure_wrong=sum(row.sure and row.passed is False for row in rows),
        estimated=any(row.estimated for row in rows),
    )


def _by_label(cells: Iterable[Cell]) -> dict[str, float]:
    shares = defaultdict(list)
    for cell in cells:
        for label, _ in cell.rows[0].labels:
            shares[label].append(fmean([(label, True) in row.labels for row in cell.rows]))
    return {label: fmean(found) for label, found in shares.items()}


def _with_gaps(contenders: list[Contender]) -> list[Contender]:
    gaps = {index: gap for index, other in enumerate(contenders) if index and (gap := _gap(contenders[0], other))}
    for (index, gap), stands in zip(gaps.items(), stats.beyond_noise([gap.p for gap in gaps.values()])):
        contenders[index] = contenders[index]._replace(gap=gap._replace(within_noise=not stands))
    return contenders


def _gap(leader: Contender, other: Contender) -> Gap | None:
    gaps = [cell.share - other.cells[task].share for task, cell in leader.cells.items()
            if cell.verified and task in other.cells]
    if not gaps:
        return None
    return Gap(sum(gap > 0 for gap in gaps), sum(gap < 0 for gap in gaps), fmean(gaps), stats.chance_of_gap(gaps))
