"""Does an experiment's unfinished runs, several at a time, and puts each on disk as it ends.

How one run is done is not known here: that is the `perform` function which the runner is handed.
"""

from __future__ import annotations

import os
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from lab.experiments.plan import Run
from lab.experiments.store import Store
from lab.pool import Pool
from parts import terminal
from parts.box.checks import Outcome
from parts.cli import options
from parts.errors import EndpointError, SandboxError
from parts.results import record
from sandbox import Sandbox, Verdict

Perform = Callable[[Run, str], Mapping[str, object]]  # does a run in an empty folder, and returns its result

PATIENCE = 0.1  # seconds before asking again for a run that another process has in hand
LONGEST_QUEUE = 2.0  # seconds that a check waits for a core, so that a few endless loops hold up nothing


class SharedSandbox(Sandbox):
    """Runs about one check to a core. Jobs mostly wait for a model, and need not each start a sandbox server."""

    def __init__(self, isolation: str, timeout: float, packages: Sequence[str], python: str | None) -> None:
        super().__init__(isolation, timeout, packages, python)
        self._cores = threading.Semaphore(options.cores())

    def check(self, *args: Any, **details: Any) -> Verdict:
        with self._core():
            return super().check(*args, **details)

    def probe(self, *args: Any, **details: Any) -> list[Outcome]:
        with self._core():
            return super().probe(*args, **details)

    @contextmanager
    def _core(self) -> Iterator[None]:
        has_core = self._cores.acquire(timeout=LONGEST_QUEUE)
        try:
            yield
        finally:
            if has_core:
                self._cores.release()


class Runner:
    """Workers do the runs. The thread that calls `work` does all the printing, and is the one that Ctrl-C reaches."""

    def __init__(self, store: Store, perform: Perform, total: int) -> None:
        self.store, self.perform = store, perform
        self.progress = terminal.Progress(total, "run")
        self.stopped: set[str] = set()  # models with a lasting fault
        self.ending = False

    def work(self, runs: Sequence[Run], jobs: int) -> None:
        """Return once each of `runs` has a result or an error, or its model has been stopped."""
        try:
            while runs := self._round(runs, jobs):
                time.sleep(PATIENCE)
        except BaseException:
            self.ending = True
            raise
        finally:
            self.progress.clear()

    def _round(self, runs: Sequence[Run], jobs: int) -> list[Run]:
        """Try each run once, and return those that another process has in hand."""
        taken = []
        with Pool(lambda run: (run, self._settle(run)), runs, min(jobs, len(runs)), self._tick) as pool:
            for run, news in pool.as_finished():
                if news is None:
                    taken.append(run)
                    continue
                if news:
                    self.progress.clear()
                    terminal.note(news, "yellow")
                self.progress.step()
        return taken

    def _tick(self) -> None:
        """A run on a slow model takes minutes, so keep the line on a terminal moving."""
        progress = self.progress
        if progress.live and progress.done:
            progress.step(0)
        elif progress.live:
            progress.clear()
            waited = terminal.duration(time.monotonic() - progress.started)
            terminal.say(f"The first run has taken {waited} so far", "dim", end="", stream=sys.stderr)

    def _settle(self, run: Run) -> str | None:
        """What the user should hear about `run`, if anything; None while another process has it."""
        if run.model in self.stopped:
            return ""
        with self.store.claim(run) as ours:
            if not ours:
                return None
            try:
                self._do(run)
            except (EndpointError, SandboxError) as fault:
                return self._record(run, fault)
        return ""

    def _do(self, run: Run) -> None:
        if os.path.exists(self.store.home(run)):
            if self.store.has(run):
                return
            self.store.set_aside(run)
        with self.store.writing(run) as draft:
            record.write(draft, {**self.perform(run, draft), "run_dir": self.store.home(run)})

    def _record(self, run: Run, fault: Exception) -> str:
        if self.ending:  # We closed the sandbox under it.
            return ""
        self.store.record_error(run, str(fault))
        if not getattr(fault, "lasting", False):
            return f"Error in {run}: {fault}"
        news = "" if run.model in self.stopped else f"Stopped {run.model}: {fault}"
        self.stopped.add(run.model)
        return news
