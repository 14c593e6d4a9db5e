"""An experiment's folder, which survives a kill at any moment and any number of processes.

    experiment.json    what the experiment is
    runs/NAME/         a finished run
    errors/NAME.txt    why a run has no result yet
    work/              runs in flight
    aside/             runs that were damaged or replaced

A run is written in work/ and then renamed into runs/. A rename happens whole or not at all, so
whatever is in runs/ is finished. Locks only save two processes from doing the same run, so nothing
breaks on a file system that has none.
"""

from __future__ import annotations

import glob
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from lab.experiments import plan, results
from lab.experiments.locks import Locks
from lab.experiments.plan import Experiment, Run
from parts import files, limits
from parts.errors import InputError

MANIFEST, LOCKS = "experiment.json", ".locks"


class Contents(NamedTuple):
    """Every planned run is in one of `rows`, `errors` and `missing`."""

    rows: list[results.Row]
    errors: dict[Run, str]
    missing: list[Run]
    damaged: list[str]  # what is wrong with which file; a run with a damaged result counts as missing


def is_experiment(folder: str) -> bool:
    return os.path.isfile(os.path.join(folder, MANIFEST))


class Store:
    def __init__(self, folder: str, experiment: Experiment | None = None) -> None:
        """The experiment in `folder`. Given an `experiment`, the folder must hold that one, or nothing yet."""
        self.folder = folder
        self._locks = Locks(self.path(LOCKS))
        if experiment:
            self._create(experiment)
        self.experiment = plan.read(self.path(MANIFEST))
        self._shown_decide = set(self.experiment.shown_decide)
        if experiment and (differences := "; ".join(self.experiment.differences(experiment))):
            raise InputError(f"{folder} holds a different experiment: {differences}; give --out another folder")

    def path(self, *names: str) -> str:
        return os.path.join(self.folder, *names)

    def home(self, run: Run) -> str:
        return self.path("runs", run.folder)

    def load(self) -> Contents:
        found = Contents([], {}, [], [])
        for run in self.experiment.planned():
            try:
                if os.path.exists(home := self.home(run)):
                    found.rows.append(_rated(self._row(run), home, found.damaged))
                    continue
                if os.path.exists(path := self._error_file(run)):
                    found.errors[run] = files.read_text(path, limits.RESULT_FILE).strip()
                    continue
            except InputError as error:
                found.damaged.append(str(error))
            found.missing.append(run)
        return found

    def has(self, run: Run) -> bool:
        """Whether `run` has a result that can be read."""
        try:
            self._row(run)
        except InputError:
            return False
        return True

    @contextmanager
    def claim(self, run: Run) -> Iterator[bool]:
        """Whether this process may work on `run`, which it may not while another does."""
        with self._locks.hold(1 + int(plan.digest(run)[:7], 16), wait=False) as locked:
            if locked:  # So whoever left these is dead.
                for stale in glob.glob(glob.escape(self.path("work", run.folder)) + ".*"):
                    shutil.rmtree(stale, ignore_errors=True)
            yield locked is not False

    @contextmanager
    def alone(self) -> Iterator[None]:
        """Take turns with other processes."""
        with self._locks.hold(0, wait=True):
            yield

    @contextmanager
    def writing(self, run: Run) -> Iterator[str]:
        """An empty folder, which becomes the run's if the block ends well."""
        with files.writing(self.folder):
            draft = self._spare("work", run)
            os.mkdir(draft)
        try:
            yield draft
            with files.writing(self.home(run)):
                self._keep(run, draft)
        finally:
            shutil.rmtree(draft, ignore_errors=True)

    def record_error(self, run: Run, message: str) -> None:
        os.makedirs(self.path("errors"), exist_ok=True)
        files.replace_text(self._error_file(run), message + "\n")

    def set_aside(self, run: Run) -> None:
        """Make room for another result of `run`, and delete nothing."""
        if os.path.exists(self.home(run)):
            os.rename(self.home(run), self._spare("aside", run))

    def _row(self, run: Run) -> results.Row:
        row = results.read_row(run, self.home(run))
        return row._replace(verified=True) if run.task in self._shown_decide else row

    def _keep(self, run: Run, draft: str) -> None:
        os.makedirs(self.path("runs"), exist_ok=True)
        try:
            os.rename(draft, self.home(run))
        except OSError:
            if not self.has(run):  # If it has, another process finished first, and its result stands.
                raise
        with suppress(FileNotFoundError):
            os.remove(self._error_file(run))

    def _error_file(self, run: Run) -> str:
        return self.path("errors", f"{run.folder}.txt")

    def _spare(self, place: str, run: Run) -> str:
        os.makedirs(self.path(place), exist_ok=True)
        return self.path(place, f"{run.folder}.{os.urandom(4).hex()}")

    def _create(self, experiment: Experiment) -> None:
        os.makedirs(self.folder, exist_ok=True)
        others = [name for name in os.listdir(self.folder) if not name.startswith((LOCKS, f"{MANIFEST}."))]
        if is_experiment(self.folder):
            return
        if others:
            raise InputError(f"{self.folder} holds files but no experiment ({plan.some(sorted(others))}); "
                             "give --out a new or empty folder")
        with self.alone():
            if not is_experiment(self.folder):
                plan.write(experiment, self.path(MANIFEST))


def _rated(row: results.Row, folder: str, damaged: list[str]) -> results.Row:
    try:
        rating = results.read_rating(folder)
    except InputError as error:
        damaged.append(f"{error}; rate the run again")
        return row
    return row._replace(ux=rating.ux) if rating else row
