"""Puts a summary into sentences and tables, once, for both the terminal and the page."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from lab.experiments import stats
from lab.experiments.plan import some
from lab.experiments.summary import Cell, Contender, Summary
from parts.terminal import count

Table = list[list[str]]  # the first row is the heading

NONE = "-"
LISTED = 5  # of each kind of trouble


def answer(summary: Summary) -> list[str]:
    """The finding, and then how far to trust it."""
    if not summary.contenders:
        return ["No run has finished."]
    leader, *others = summary.contenders
    if leader.solved is None:
        return ["Nothing is verified: these tasks have no hidden checks.",
                f"The highest credibility, only an estimate, is {leader.credibility:.0f} of 100, from {leader.name}."]
    if not leader.solved:
        return ["No task was solved.", "The checks passed in each task show how close the runs came."]
    level = [one for one in others if one.gap and one.gap.within_noise]
    behind = [one.name for one in others if one.gap and not one.gap.within_noise and one.gap.points > 0]
    tied = any(one.solved == leader.solved for one in others)
    verb = "ties for the lead, at" if tied else "leads, solving" if others else "solves"
    lines = [f"{leader.name} {verb} {leader.solved:.0%} of {count(leader.tasks, 'task')}.",
             f"The 95% interval for tasks like these is {percents(leader.interval)}."]
    if behind:
        lines.append(f"It is clearly ahead of {_among(behind, others)}.")
    if level:
        lines.append(f"The difference from {_among([one.name for one in level], others)} is within noise: "
                     "it would take more tasks to tell them apart.")
    thrifty = min(level, key=lambda one: one.completion_tokens, default=leader)
    if thrifty.solved and thrifty.completion_tokens < 0.8 * leader.completion_tokens:
        lines.append(f"At less cost, {thrifty.name} solves {thrifty.solved:.0%} and writes "
                     f"{tokens_out(thrifty)} tokens a run, against {tokens_out(leader)}.")
    return lines


def _among(names: list[str], others: list[Contender]) -> str:
    return "each of the others" if len(names) == len(others) > 1 else some(names)


def scope(summary: Summary) -> str:
    experiment = summary.experiment
    strategies = len(experiment.strategies)
    return (f"{count(len(experiment.tasks), 'task')} x {count(len(experiment.models), 'model')} x "
            f"{strategies} {'strategy' if strategies == 1 else 'strategies'} x {count(experiment.runs, 'run')}: "
            f"{len(summary.contents.rows):,} of {experiment.size:,} finished")


def troubles(summary: Summary) -> list[str]:
    """What the figures leave out."""
    contents = summary.contents
    faults = defaultdict(list)
    for run, message in contents.errors.items():
        faults[message].append(str(run))
    errors = [f"Error in {count(len(runs), 'run')} ({some(runs, 2, '; ')}), not counted: {message}"
              for message, runs in faults.items()]
    lines = _first(errors, "other error") + _first([f"Damaged: {why}" for why in contents.damaged], "more damaged file")
    if contents.missing:
        shards = f" in {some(names, 8)}" if (names := missing_shards(summary)) else ""
        runs = some([str(run) for run in contents.missing], between="; ")
        lines.append(f"Missing: {count(len(contents.missing), 'run')}{shards} ({runs}).")
    if contents.errors or contents.missing:
        lines.append("The same `compare` command does the runs that have no result.")
    unverified = [task for task, rows in summary.ranked.items() if not all(row.verified for row in rows)]
    if unverified and any(one.tasks for one in summary.contenders):
        lines.append(f"Left out of the share solved, for having no hidden checks: {some(unverified)}.")
    return lines + list(_cautions(summary))


def _cautions(summary: Summary) -> Iterator[str]:
    """Where a figure does not mean all that it seems to."""
    rows = summary.contents.rows
    if summary.experiment.repeats_itself:
        yield "The runs of a task all start at temperature 0, so they are not samples, and pass@k is left out."
    if summary.experiment.shown_decide:
        yield "The agents saw tests that decide a pass, and those say less about other inputs than hidden ones."
    if limited := sum(row.failure in ("cut off", "still thinking") for row in rows):
        fix = "raise or leave out --max-tokens" if summary.experiment.max_tokens else "--max-tokens gives more"
        yield f"{count(limited, 'run')} failed for lack of room to answer, which may not be the model's fault; {fix}."
    if skipped := sum(row.skipped for row in rows):
        yield f"Skipped, and counted as neither passed nor failed: {count(skipped, 'test')}, over all runs."
    if older := sum(row.halstead == "radon" for row in rows):
        yield ("Stored with only radon's Halstead count, which takes in arithmetic and logic alone: "
               f"{count(older, 'run')}. A task with runs of both counts is ranked without Halstead time.")


def _first(lines: list[str], noun: str) -> list[str]:
    return lines if len(lines) <= LISTED else [*lines[:LISTED], f"And {count(len(lines) - LISTED, noun)}; see --json."]


def missing_shards(summary: Summary) -> list[str]:
    experiment, missing = summary.experiment, set(summary.contents.missing)
    if experiment.shards == 1:
        return []
    lacking = Counter(index % experiment.shards for index, run in enumerate(experiment.planned()) if run in missing)
    return [f"shard {index + 1}/{experiment.shards}" for index in sorted(lacking)]


def percents(interval: tuple[float, float]) -> str:
    """
    >>> percents((0.3, 0.903))
    '30-90%'
    """
    return f"{interval[0] * 100:.0f}-{interval[1]:.0%}"


def figure(value: float | None, digits: int = 1) -> str:
    """
    >>> figure(4.0), figure(3.66), figure(1200, 0), figure(None)
    ('4', '3.7', '1,200', '-')
    """
    return NONE if value is None else f"{value:,.{digits}f}".removesuffix(".0")


def out_of(part: float, whole: int) -> str:
    """Rounding never turns some into all or none.

    >>> out_of(4, 5), out_of(4.98, 5), out_of(0.01, 5)
    ('4 of 5', '4.9 of 5', '0.1 of 5')
    """
    return f"{figure(min(max(part, 0.1), whole - 0.1) if 0 < part < whole else part)} of {whole:,}"


def checks(cell: Cell | None) -> str:
    if cell is None:
        return NONE
    if cell.verified:
        return out_of(cell.checks_passed, cell.checks)
    failed = sum(row.passed is False for row in cell.rows)
    return "unverified" if not failed else "failed" if failed == len(cell.rows) else f"unverified, {failed} failed"


def totals(contenders: Sequence[Contender]) -> Table:
    """The last rows of a table of tasks. Where each task is one check, as in HumanEval, one row says it all."""
    judged = [[cell for cell in one.cells.values() if cell.verified] for one in contenders]
    passed = (out_of(sum(cell.checks_passed for cell in cells), sum(cell.checks for cell in cells)) for cells in judged)
    solved = (out_of(sum(cell.share for cell in cells), len(cells)) for cells in judged)
    rows = [["all checks", *passed], ["tasks solved", *solved]] if any(judged) else []
    return rows if any(cell.checks > 1 for cells in judged for cell in cells) else rows[1:]


def standings(summary: Summary) -> Table:
    """How much each contender solves."""
    ks = [k for k in summary.contenders[0].pass_at if k > 1]
    labels = dict.fromkeys(label for one in summary.contenders for label in one.labels)
    head = ["model", "strategy", "solved", "95% interval", *labels, *(f"pass@{k}" for k in ks), "against the first"]
    rows = [head] + [
        [one.model, one.strategy, f"{one.solved:.0%}", percents(one.interval),
         *(f"{one.labels[label]:.0%}" if label in one.labels else NONE for label in labels),
         *(f"{one.pass_at[k]:.0%}" for k in ks), _against(one)]
        for one in summary.contenders if one.solved is not None
    ]
    return rows if len(rows) > 2 else [row[:-1] for row in rows]


def _against(one: Contender) -> str:
    if one.gap is None:
        return ""
    word = "within noise" if one.gap.within_noise else "behind" if one.gap.points > 0 else "ahead"
    return f"{word}, p {'< 0.001' if one.gap.p < 0.001 else f'= {one.gap.p:.3f}'}"


def failures(summary: Summary) -> Table:
    """Why each contender's runs failed, and how many replies were cut. It is empty if there is nothing to tell."""
    contenders = summary.contenders
    reasons = sum((Counter(one.failures) for one in contenders), Counter[str]()).most_common()
    any_cut = any(one.cuts for one in contenders)
    rows = [["model", "strategy", "failed", *(reason for reason, _ in reasons), "replies cut"]] + [
        [one.model, one.strategy, out_of(sum(one.failures.values()), one.runs),
         *(figure(one.failures.get(reason)) for reason, _ in reasons), figure(one.cuts)]
        for one in contenders
    ]
    return rows if any_cut else [row[:-1] for row in rows] if reasons else []


def sureness(summary: Summary) -> Table:
    """How far `sure` could be trusted. It is empty if no answer was sure."""
    rows = [[one.model, one.strategy, out_of(one.sure, one.runs), figure(one.sure_wrong if one.tasks else None),
             figure(sum(one.failures.values()) - one.sure_wrong if one.tasks else None)]
            for one in summary.contenders if one.sure]
    return [["model", "strategy", "sure", "sure and wrong", "unsure and wrong"], *rows] if rows else []


def tokens_out(one: Contender) -> str:
    return _tokens(one.completion_tokens, one)


def _tokens(amount: float, one: Contender) -> str:
    return ("~" if one.estimated else "") + figure(amount, 0)


def costs_key(summary: Summary) -> str:
    estimated = " ~ marks an estimate: the server gave no count." * any(one.estimated for one in summary.contenders)
    return f"Means for one run. LLOC and complexity are medians, with the middle half in brackets.{estimated}"


def costs(summary: Summary) -> Table:
    """What a run costs each contender, and what its code is like."""
    head = ["model", "strategy", "calls", "tokens in", "tokens out", "seconds", "credibility", "LLOC", "complexity"]
    return [head] + [
        [one.model, one.strategy, figure(one.calls), _tokens(one.prompt_tokens, one), tokens_out(one),
         f"{one.seconds:,.1f}", figure(one.credibility, 0), middle(one.spreads["lloc"], 0),
         middle(one.spreads["complexity"])]
        for one in summary.contenders
    ]


def middle(spread: stats.Spread | None, digits: int = 1) -> str:
    """The median, and the range of the middle half."""
    if spread is None:
        return NONE
    lower, median, upper = (figure(value, digits) for value in (spread.lower, spread.median, spread.upper))
    return median if lower == upper else f"{median} ({lower}-{upper})"
