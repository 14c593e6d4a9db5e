"""Runs a suite with the user's own pytest, through a plugin that reports each test."""

from __future__ import annotations

import os
import sys
from collections.abc import Generator
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from parts.box import control, folders, loading, tricks
from parts.box.show import Raised

if TYPE_CHECKING:
    from parts.box.checker import Facts
    from parts.box.suites import Trial

RELATIONS = {"==": "", "is": "", "!=": "anything but ", "is not": "anything but ", "in": "one of ",
             "not in": "none of ", "<": "less than ", "<=": "at most ", ">": "more than ", ">=": "at least "}
# Outcomes come from the plugin, so pytest's own long reports would only cost time.
OPTIONS = ("-q", "--tb=no", "--no-header", "--maxfail=0", "--continue-on-collection-errors")
Wrapper = Generator[None, Any, None]


def run(trial: Trial, pytest: Any) -> None:
    folders.write(os.path.join(loading.SCRATCH[0], "pytest.ini"), b"")  # Its search for settings ends here.
    _vet_comparisons(trial)
    for name in ("pytest_make_collect_report", "pytest_runtest_makereport", "pytest_runtest_protocol",
                 "pytest_load_initial_conftests"):
        pytest.hookimpl(hookwrapper=True)(getattr(Plugin, name))
    plugin = Plugin(trial)
    trial.referee.watch(pytest)
    # A test that is named but gone would stop pytest, so it is given the files and the plugin picks the tests.
    targets = dict.fromkeys(chosen.partition("::")[0] for chosen in trial.select)
    status = pytest.main([*OPTIONS, f"--rootdir={trial.root}", f"--confcutdir={trial.root}", *targets], [plugin])
    if not (plugin.planned or trial.stopped):
        loading.flush()
        said = [line for line in control.head_and_tail(1).splitlines() if "rror" in line.lower()][-1:]
        reason = Raised(f"pytest stopped with status {int(status)}: {''.join(said).strip()}", "")
        trial.job.conclude(plugin.early or {"raised": reason}, "")


def _vet_comparisons(trial: Trial) -> None:
    """After pytest has rewritten a test file, so that its own messages stay as they are."""
    with suppress(KeyError, AttributeError):
        module: Any = sys.modules["_pytest.assertion.rewrite"]
        rewrite = module.rewrite_asserts

        def rewrite_and_vet(tree: Any, source: Any, path: Any = None, *more: Any, **keywords: Any) -> None:
            rewrite(tree, source, path, *more, **keywords)
            if str(path) in trial.tests:
                tricks.vetted(tree)

        module.rewrite_asserts = rewrite_and_vet


class Plugin:
    def __init__(self, trial: Trial) -> None:
        self.trial = trial
        self.planned = False
        self.early: Facts = {}  # a failure before any test was collected
        self.facts: Facts = {}
        self.called = False

    def pytest_load_initial_conftests(self, early_config: Any) -> Wrapper:
        early_config.known_args_namespace.no_cov = True  # Its tracer would slow every attempt, and displace ours.
        if raised := (yield).excinfo:
            self.early = self.trial.failure(_cause(raised[1]))

    def pytest_configure(self, config: Any) -> None:
        if config.pluginmanager.hasplugin("xdist"):  # Its workers are processes.
            vars(config.option).update(numprocesses=0, dist="no", tx=[])

    def pytest_make_collect_report(self, collector: Any) -> Wrapper:
        path = collector.nodeid
        is_file = "::" not in path and os.path.isfile(os.path.join(self.trial.root, path))
        if is_file and path in self.trial.done:
            collector.collect = list
        elif is_file:
            self.trial.begin_file(path)
        outcome = yield
        if outcome.excinfo:  # SystemExit or KeyboardInterrupt, which would end the whole run
            self.trial.end_file(path, self.trial.failure(outcome.excinfo[1]))
            outcome.force_result(sys.modules["_pytest.reports"].CollectReport(path, "failed", "", []))
            return
        report = outcome.get_result()
        raised = getattr(getattr(report, "call", None), "excinfo", None)
        facts: Facts = {}
        if report.skipped:
            facts = self.trial.skip(str(report.longrepr[-1]), raised and raised.value)
        elif report.failed:
            facts = self.trial.failure(_cause(raised.value)) if raised else {"raised": Raised(report.longreprtext, "")}
        if is_file or facts:
            self.trial.end_file(path, facts)

    def pytest_collection_finish(self, session: Any) -> None:
        chosen = set(self.trial.choose([item.nodeid for item in session.items]))
        session.items[:] = [item for item in session.items if item.nodeid in chosen]
        self.planned = True

    def pytest_runtest_protocol(self, item: Any) -> Wrapper:
        self.facts, self.called = {}, False
        self.trial.begin(item.nodeid)
        if raised := (yield).excinfo:  # KeyboardInterrupt, or pytest.exit()
            self.facts = self.trial.failure(raised[1])
        elif not (self.called or self.facts):
            self.facts = {"skipped": "it was not run"}
        self.trial.conclude(item.nodeid, self.facts)
        if self.trial.stopped:
            item.session.shouldstop = "no more is wanted"

    def pytest_runtest_makereport(self, item: Any, call: Any) -> Wrapper:
        report = (yield).get_result()
        error = call.excinfo and call.excinfo.value
        self.called = self.called or call.when == "call"
        if getattr(item, "instance", None) is not None and call.when == "call":
            self.trial.referee.inspect_case(item.instance)
        if "raised" in self.facts:
            return
        if report.skipped:
            reason = "an expected failure" if hasattr(report, "wasxfail") else str(report.longrepr[-1])
            self.facts = self.trial.skip(reason, error)
        elif report.failed:
            self.facts = self._failure(error) if error else {"raised": Raised(str(report.longrepr), "asserted")}

    def pytest_assertrepr_compare(self, op: str, left: Any, right: Any) -> None:
        if op in RELATIONS:
            self.trial.compared = RELATIONS[op], left, right

    def _failure(self, error: Any) -> Facts:
        kind = type(error).__name__
        if kind == "MultipleDoctestFailures":
            return self._failure(error.failures[0])
        if kind == "DocTestFailure":
            return {"call": error.example.source.strip(), "expected": error.example.want.strip() or "nothing",
                    "got": error.got.strip()[:1000] or "nothing", "raised": Raised("", "asserted")}
        if kind == "UnexpectedException":
            return {**self.trial.failure(error.exc_info[1]), "call": error.example.source.strip()}
        facts = self.trial.failure(error)
        if kind == "Failed":  # pytest.fail(), and a pytest.raises() with nothing raised
            facts["raised"] = facts["raised"]._replace(kinds="asserted")
        return facts


def _cause(error: BaseException) -> BaseException:
    """The exception behind pytest's report that a file could not be imported."""
    wrapped = type(error).__name__ in ("CollectError", "ConftestImportFailure")
    return (error.__cause__ or error) if wrapped else error
