"""An experiment's report.html: the answer, the evidence for it, and then every task's candidates."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from lab.experiments import plan, results, wording
from lab.experiments.results import Row
from lab.experiments.summary import Cell, Contender, Summary
from lab.experiments.wording import figure
from parts.results import run_page
from parts.results.pages import charts, markup
from parts.results.pages.markup import Html, badge, join, note, section, tag
from parts.terminal import count

SHEET = "results.csv"
CANDIDATES = 3000  # rows of ranking in the whole page, which keeps a browser quick; the CSV has them all
OPEN_TASKS = 50  # a longer matrix starts folded
SPREADS = {"credibility": "Credibility of runs", "lloc": "Logical lines (LLOC)", "complexity": "Average complexity"}
RANKING = ("#", "candidate", "verdict", "checks", "UX", "Halstead time (s)", "complexity", "LLOC", "difficulty",
           "bugs", "coverage")


def write(summary: Summary, path: str) -> None:
    finding, *caveats = wording.answer(summary)
    troubles = wording.troubles(summary)
    evidence = (_solved, _failures, _sureness, _costs, _matrix, _rankings) if summary.contenders else ()
    markup.write(
        path, f"Comparison of {plan.some(summary.experiment.models)}",
        markup.header("comparison", finding, note(wording.scope(summary).replace(" x ", " × "))),
        markup.callout(tag("p", " ".join(caveats))) if caveats else None,
        markup.callout((tag("p", line) for line in troubles), tone="warn") if troubles else None,
        (part(summary) for part in evidence),
        _setup(summary),
    )


def _series(summary: Summary, one: Contender) -> int:
    return summary.experiment.models.index(one.model)


def _label(one: Contender) -> str:
    return f"{one.model} · {one.strategy}"


def _table(rows: wording.Table) -> Html:
    """The model and the strategy share a column, which a phone has room for."""
    head, *body = rows
    return markup.table(["model and strategy", *head[2:]], ([_named(*row[:2]), *row[2:]] for row in body))


def _named(model: str, strategy: object) -> Html:
    return join(model, " ", tag("strong", strategy))


def _solved(summary: Summary) -> Html | None:
    judged = [(one, one.solved) for one in summary.contenders if one.solved is not None]
    if not judged:
        return None
    ranges = [charts.Range(_label(one), f"{solved:.0%}", solved, *one.interval, _series(summary, one))
              for one, solved in judged]
    points = [charts.Point(one.completion_tokens, solved, _series(summary, one), label=one.strategy,
                           tip=f"{one.name}: {solved:.0%} for {wording.tokens_out(one)} tokens")
              for one, solved in judged]
    estimated = ", partly estimated" * any(one.estimated for one, _ in judged)
    tokens = charts.axis_to(max(point.x for point in points), f"output tokens a run{estimated}")
    return section(
        "Tasks solved",
        tag("div", charts.ranges("Solved, with 95% intervals", ranges),
            charts.scatter("Solved against tokens", points, summary.experiment.models, x=tokens, y=charts.PERCENT,
                           height=210), class_="columns"),
        _table(wording.standings(summary)),
        note("Each task counts once, so more tasks narrow an interval and more runs do not. pass@k is the chance that "
             "at least one of k runs passes. p is the chance of so large a gap, task by task, between equals; "
             "“within noise” allows for the number of comparisons."),
    )


def _failures(summary: Summary) -> Html | None:
    rows = wording.failures(summary)
    key = note("A run counts under its first failed check, or under how its reply ended if that was not whole.")
    return section("Why runs failed", _table(rows), key) if rows else None


def _sureness(summary: Summary) -> Html | None:
    rows = wording.sureness(summary)
    key = note("An answer is sure when independent attempts pass all the visible checks, and agree on every input.")
    return section("Whether “sure” can be trusted", _table(rows), key) if rows else None


def _costs(summary: Summary) -> Html:
    return section(
        "Cost and code",
        _table(wording.costs(summary)),
        note(wording.costs_key(summary)),
        tag("div", (_distribution(summary, name) for name in SPREADS), class_="columns thirds"),
        note("The dot is the median, the band holds the middle half of the runs, and the line reaches the extremes."),
    )


def _distribution(summary: Summary, name: str) -> Html | None:
    spreads = [(one, spread) for one in summary.contenders if (spread := one.spreads[name])]
    if not spreads:
        return None
    rows = [charts.Range(_label(one), figure(spread.median, int(name == "complexity")), spread.median, spread.lower,
                         spread.upper, _series(summary, one), (spread.least, spread.most)) for one, spread in spreads]
    largest = 100 if name == "credibility" else max(spread.most for _, spread in spreads)
    return charts.ranges(SPREADS[name], rows, charts.axis_to(largest))


def _matrix(summary: Summary) -> Html:
    contenders, tasks = summary.in_given_order(), summary.experiment.tasks
    head = ["task", *(join(tag("small", one.model), one.strategy) for one in contenders)]
    rows: list[Sequence[object]] = [[task, *(_cell(one.cells.get(task)) for one in contenders)] for task in tasks]
    totals = [[tag("strong", text) for text in row] for row in wording.totals(contenders)]
    if len(tasks) <= OPEN_TASKS:
        body = markup.table(head, rows + list(totals))
    else:
        body = join(markup.table(["", *head[1:]], totals),
                    markup.details(f"All {count(len(tasks), 'task')}", markup.table(head, rows)))
    key = join(badge("every run passed", "good"), " ", badge("some did", "warn"), " ", badge("none did", "bad"))
    return section("Task by task", note("Checks passed, shown and hidden, as a mean of the runs. A cell leads to its "
                                        "best run. ", key), body)


def _cell(cell: Cell | None) -> object:
    if cell is None:
        return wording.NONE
    tip = f"{cell.passes} of {count(len(cell.rows), 'run')} passed" if cell.verified else None
    best = results.ranked(cell.rows)[0]
    tone = {True: "good" if cell.share == 1 else "warn", None: "plain", False: "bad"}[best.passed]
    return tag("a", wording.checks(cell), href=_link(best), class_=f"badge {tone}", title=tip)


def _link(row: Row) -> str:
    return f"runs/{row.run.folder}/{results.PAGE}"


def _rankings(summary: Summary) -> Html:
    ranked = [(task, rows) for task, rows in summary.ranked.items() if rows][:CANDIDATES]
    most = CANDIDATES // len(ranked)
    return section(
        "Which solution to keep",
        note("Ranked by verdict, then your UX score, then Halstead time, then average complexity. Give a score with ",
             tag("code", "rate DIR 4"), ". Every run is in ", tag("a", SHEET, href=SHEET), "."),
        (_ranking(task, rows, most, opened=len(ranked) == 1) for task, rows in ranked),
    )


def _ranking(task: str, rows: list[Row], most: int, opened: bool) -> Html:
    best = rows[0]
    passes = f"{sum(row.passed is True for row in rows):,} of {count(len(rows), 'run')} passed" if best.verified else ""
    name = tag("strong", task, class_="name")
    title = join(name, " ", _verdict(best), " ", _candidate(best), " ", tag("small", passes))
    rest = note(f"The other {len(rows) - most:,} are in {SHEET}.") if len(rows) > most else None
    return markup.details(title, markup.table(RANKING, _candidates(rows[:most]), left=3), rest, opened=opened)


def _candidates(rows: list[Row]) -> Iterator[Sequence[object]]:
    for rank, row in enumerate(rows, 1):
        yield (rank, _candidate(row), _verdict(row),
               wording.out_of(row.checks_passed, row.checks) if row.checks else wording.NONE, figure(row.ux),
               _halstead(row, row.halstead_time), figure(row.complexity), figure(row.lloc),
               _halstead(row, row.difficulty), _halstead(row, row.bugs, 3),
               wording.NONE if row.coverage is None else f"{row.coverage:.0f}%")


def _halstead(row: Row, value: float | None, digits: int = 1) -> Html:
    return join(figure(value, digits), tag("small", " radon") if row.halstead == "radon" else None)


def _candidate(row: Row) -> Html:
    return tag("a", f"{row.run.model} · {row.run.strategy} · run\xa0{row.run.number}", href=_link(row))


def _verdict(row: Row) -> Html:
    word, tone = run_page.VERDICTS[row.passed]
    return badge(f"{word}: {row.failure}" if row.failure else word, tone)


def _setup(summary: Summary) -> Html:
    experiment = summary.experiment
    values = ((option, getattr(experiment, field)) for field, option in plan.OPTIONS.items())
    given = (join(tag("code", option), " ", None if value is True else plan.spelled(value))
             for option, value in values if value not in (None, []) and value is not False)
    sampled = experiment.temperature is None and not experiment.greedy
    return section("Settings", markup.bullets(given),
                   note("The runs are samples: no call was at temperature 0.") if sampled else None,
                   note("The examples came from a file, through --examples.") if experiment.examples else None)
