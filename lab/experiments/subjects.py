"""What an experiment's runs work on: tasks, or backlogs. Only here does `compare` know the difference."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple, Union

import agents
import main
import tasks
from lab.experiments import plan
from lab.pool import Pool
from parts import terminal
from parts.errors import InputError
from parts.models.chat import Model
from sandbox import Sandbox

if TYPE_CHECKING:
    from lab.cluster.reading import Backlog

CLUSTERED = "clustered-"  # before a strategy's name, it builds a backlog cluster by cluster


class OneTask(NamedTuple):
    task: tasks.Task

    @property
    def name(self) -> str:
        return self.task.brief.name

    @property
    def shown_decide(self) -> bool:
        return self.task.shown_decide

    @property
    def strategies(self) -> dict[str, str]:
        """Each name that --strategy takes, and the strategy of the agents behind it."""
        return {name: name for name in agents.STRATEGIES}

    def fingerprint(self) -> str:
        task, brief = self.task, self.task.brief
        return plan.digest([brief.description, brief.stub, brief.names, brief.examples, brief.setup, task.setup,
                            task.shown, task.hidden])

    def solve(self, strategy: str, model: Model, box: Sandbox, settings: agents.Settings,
              folder: str) -> Mapping[str, object]:
        return main.solve(self.task, model, box, settings, folder)


class OneBacklog(NamedTuple):
    backlog: Backlog

    @property
    def name(self) -> str:
        return self.backlog.name

    @property
    def shown_decide(self) -> bool:
        return False

    @property
    def strategies(self) -> dict[str, str]:
        return {way + name: name for way in ("", CLUSTERED) for name in agents.STRATEGIES}

    def fingerprint(self) -> str:
        return plan.digest(self.backlog.texts)

    def solve(self, strategy: str, model: Model, box: Sandbox, settings: agents.Settings,
              folder: str) -> Mapping[str, object]:
        from lab.stories import running

        return running.build(self.backlog, strategy.startswith(CLUSTERED), model, box, settings, folder)


Subject = Union[OneTask, OneBacklog]


def read_tasks(specs: Sequence[str], examples: str | None, shown: Sequence[str], hidden: Sequence[str],
               show_tests: bool) -> list[Subject]:
    found = (task for spec in specs for task in tasks.load(spec, examples=examples))
    return [OneTask(tasks.with_tests(tasks.showing_tests(task) if show_tests else task, shown, hidden))
            for task in found]


def read_backlogs(paths: Sequence[str], column: str | None) -> list[Subject]:
    from lab.cluster import reading

    backlogs = [reading.read(path, column) for path in paths]
    for path, backlog in zip(paths, backlogs):
        for note in backlog.notes:
            terminal.note(f"{path}: {note}")
    return [OneBacklog(backlog) for backlog in backlogs]


def check_set_up(chosen: Iterable[Subject], box: Sandbox, threads: int) -> None:
    """Name a package that some task's tests lack, before any model is called."""

    def check(subject: OneTask) -> None:
        try:
            main.check_set_up(subject.task, box, None)
        except InputError as error:
            raise InputError(f"{subject.name}: {error}") from None

    with Pool(check, (subject for subject in chosen if isinstance(subject, OneTask)), threads) as pool:
        list(pool.as_finished())


def examples_digest(chosen: Iterable[Subject]) -> str:
    return plan.digest([subject.task.brief.examples for subject in chosen if isinstance(subject, OneTask)])


def pick(found: Sequence[Subject], ids: Sequence[str], offset: int, every: int,
         limit: int | None) -> dict[str, Subject]:
    """Those that the options of the same names leave, by name."""
    named: dict[str, Subject] = {}
    for subject in found:
        if named.setdefault(subject.name, subject) != subject:
            raise InputError(f"two different tasks are named {subject.name}; rename one, or give only one")
    names = list(named)
    if ids:
        spellings = {name: {name, name.rpartition("/")[2]} for name in names}
        if unknown := sorted(set(ids).difference(*spellings.values())):
            raise InputError(f"--ids: no task is named {plan.some(unknown)}; there are {plan.some(names)}")
        names = [name for name in names if spellings[name].intersection(ids)]
    if offset >= len(names):
        raise InputError(f"--offset {offset} leaves none of {terminal.count(len(names), 'task')}; lower it")
    return {name: named[name] for name in names[offset::every][:limit]}
