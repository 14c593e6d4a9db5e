"""A project's side of the loop in agents.py: it gives the prompts, reads the replies, and runs the tests.

It stands in for parts/dialogue/trial.py. An attempt's code is its patch, and the user's tests are the facts.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Literal

from parts.analysis.packages import third_party
from parts.box.checks import Check, Outcome, Suite
from parts.dialogue import plans
from parts.dialogue import project_prompts as words
from parts.dialogue.trial import DOES_NOTHING, OPINION_SECONDS, Report
from parts.results import record
from parts.workspace import edits, focus, new_tests, patch, suite
from parts.workspace.edits import Change
from parts.workspace.focus import View
from parts.workspace.outline import Place
from parts.workspace.snapshot import Project, is_under

if TYPE_CHECKING:
    from sandbox import Sandbox
    from tasks import Brief


class ProjectTrial:
    def __init__(self, brief: Brief, box: Sandbox, quoting: Callable[[Sequence[str]], None] | None = None) -> None:
        """With no project in `brief`, the work is a new program. `quoting` is told of each file that a prompt uses."""
        project = brief.project or Project()
        self.brief, self.project, self.box = brief._replace(project=project), project, box
        self.baseline = suite.Baseline(project, box, brief.description)
        self.focus = focus.Focus(brief.description, quoting or (lambda paths: None))
        self.inputs: list[str] = []  # The user's tests settle it, so attempts are not compared.
        self.test_path = self.test_text = self._example = ""  # the tester's file
        self.changes: dict[str, Change] = {"": Change({}, [], [])}  # by an attempt's code
        self._reports: dict[str, Report] = {}
        self._opinions: dict[str, Sequence[Outcome]] = {}
        self._views: dict[str, View] = {}
        self._ground = ""  # the attempt that fresh drafts start from
        self._drafts = 0  # that have started from it

    # Prompts

    def plan_prompt(self) -> str:
        return self.focus.architect(self._view(""))

    def take_plan(self, reply: str, cut: bool) -> str:
        plan = plans.read(reply, cut)
        self._views[""] = self.focus.heed(self._view(""), plan if self.project.is_empty else reply)
        return plan

    def draft_prompt(self, best: str, plan: str, turn: int, packages: Sequence[str]) -> str:
        """Drafts start from the project as it was, until `best` has finished one part of the work."""
        if best != self._ground and self._has_finished_a_part(best):
            self._ground, self._drafts = best, 0
        self._drafts += 1
        return self.focus.engineer(self._view(self._ground), (), self._drafts - 1, packages)

    def repair_prompt(self, code: str, packages: Sequence[str]) -> str:
        return self.focus.engineer(self._view(code), self._faults(code), 0, packages)

    def tests_prompt(self, code: str, packages: Sequence[str]) -> str:
        """Where failing tests say what is wanted, the tester has nothing to add."""
        if self.baseline.goal:
            return ""
        files = self.changes[code].files
        places = edits.changed_places(self.project, files) or self._view("").shown()
        self._example = new_tests.nearest(self.project, places)
        self.test_path = new_tests.path_for(self.project, self._example, places)
        return self.focus.tester(self.project.changed(files), places, self._example,
                                 new_tests.style(self.project, self._example))

    # Replies

    def read(self, reply: str, parent: str | None = None) -> tuple[str, list[str]]:
        """The patch that `reply` makes, on top of the attempt that it repairs, and notes for the user."""
        view = self._view(self._ground if parent is None else parent)
        editor = edits.Editor(self.project, view.shown(wide=True), self.brief.description,
                              [*self.focus.planned, *(path for path in self.project.edit if path.endswith(".py"))])
        change = editor.read(reply, view.files)
        code = "".join(f"{problem}\n" for problem in change.problems)
        code += patch.diff(self.project, change.files).decode(errors="replace")
        self.changes[code] = change
        return code, change.notes

    def has_code(self, reply: str, parent: str | None = None) -> bool:
        """Whether a reply that is still streaming has done the work. Only tests can show that."""
        return _has_closed(reply) and not self.brief.description and self.report(self.read(reply, parent)[0]).passed

    def has_tests(self, reply: str) -> bool:
        return _has_closed(reply) and "def test" in reply

    def add_tests(self, reply: str, code: str) -> str:
        """Take the tester's file. It gives no attempt of its own, so nothing is returned."""
        self.test_text = new_tests.written(reply, self.project, self.changes[code].files, self._example,
                                           self.baseline.suite.runner)
        return ""

    # Tests

    def report(self, code: str) -> Report:
        if code not in self._reports:
            self._reports[code] = self._report(code)
        report = self._reports[code]
        if self.test_text and report.passed and code not in self._opinions:
            self._opinions[code] = self._run_own(self.test_path, self.test_text, code, OPINION_SECONDS)
        return report._replace(opinions=self._opinions.get(code, ()))

    def is_settled(self, passing: Sequence[Report], jury: int) -> bool:
        """The tester's tests never fail an attempt, but while none meets them all, a few more are drawn."""
        return len(passing) >= jury or any(not any(each.failed for each in report.opinions) for report in passing)

    def _report(self, code: str) -> Report:
        files = self.changes[code].files
        if not files:
            return Report(faults=self._faults(code))
        facts = self.baseline.judge(files)
        failures = [each for each in facts if each.failed]
        if not failures and self.brief.description:
            failures = self._unloadable(code)
        # Where tests show the work done, they outrank what reading the reply suggests.
        faults = self._faults(code) if failures or self.brief.description else []
        return Report(not failures and not faults, [*focus.in_words(self.project.changed(files), failures), *faults],
                      [*facts, *(each for each in failures if each not in facts)], parses=True)

    def _faults(self, code: str) -> list[str]:
        """What is wrong with an attempt, that no test may show."""
        files, notes, problems = self.changes[code]
        if not files:
            return problems or [" ".join([words.NO_CHANGE, *notes[:1]])]
        if edits.does_nothing(self.project, files):
            return [*problems, DOES_NOTHING]
        if self.project.is_empty and not (self.box.packages or self.box.python):
            own = [part.removesuffix(".py") for path in [*files, *self.project.files] for part in path.split("/")]
            if foreign := third_party(files.values(), own):
                problems = [*problems, words.NOT_STANDARD.format(names=", ".join(foreign))]
        unknown = {path: edits.undefined(self.project, path, text) for path, text in files.items()}
        return problems + [words.UNDEFINED.format(path=path, names=", ".join(sorted(names)))
                           for path, names in unknown.items() if names]

    def _unloadable(self, code: str) -> list[Outcome]:
        """No test may import the changed files, so that is tried. One that never could be imported is excused."""
        def failures(paths: Sequence[str], code: str) -> list[Outcome]:
            names = [name for name in map(new_tests.module, paths) if not name.endswith("__main__")]
            text = new_tests.LOADS.format(names=names)
            found = self._run_own("test_threehats_loads.py", text, code, runner="unittest")
            return [each for each in found if each.failed and not each.error.startswith(("EOFError", "SystemExit"))]

        paths = list(self.changes[code].files)
        found = failures(paths, code)
        return [] if found and failures([path for path in paths if path in self.project.files], "") else found

    def _run_own(self, path: str, text: str, code: str, seconds: float | None = None,
                 runner: Literal["unittest"] | None = None) -> list[Outcome]:
        """Run a test file that is not the user's, apart from theirs."""
        tests = Suite({**self.project.files, path: text.encode()}, (path,), runner=runner or self.baseline.suite.runner)
        return self.box.check(self.changes[code].files or suite.UNCHANGED, [tests], timeout=seconds).outcomes

    def files(self, code: str) -> dict[str, str]:
        return dict(self.changes[code].files)

    def kept_tests(self, code: str) -> dict[str, str]:
        """The tester's file, with the tests that `code` passes; nothing, if it would upset the user's own."""
        opinions = self.report(code).opinions
        text = new_tests.without(self.test_text, [each.check for each in opinions if each.failed]) if opinions else ""
        if not text or (self.project.edit and not is_under(self.test_path, self.project.edit)):
            return {}
        outcomes = self._run_own(self.test_path, text, code, OPINION_SECONDS)
        outcomes += self.baseline.judge({**self.changes[code].files, self.test_path: text})
        return {} if any(each.failed for each in outcomes) else {self.test_path: text}

    # The end

    def verdict(self, code: str, hidden: Sequence[Check]) -> record.Graded:
        """Run the hidden tests, for the first and only time. The others have been run on this very change."""
        report, changed = self.report(code), self.changes[code].files
        graded = self.box.check(changed, hidden) if hidden and changed else None
        decided = bool(hidden or self.baseline.goal)  # That nothing broke does not show a described change to be right.
        passed = report.passed and (graded is None or graded.passed)
        return {
            "passed": passed if decided or not passed else None,
            "verified": bool(hidden),
            "shown": record.tally(report.facts if changed else self.baseline.goal),
            "hidden": record.tally(graded.outcomes if graded else []),
            "labels": [],
            "isolation": self.box.isolation,
            "judged": "together",
        }

    def written(self, code: str) -> str:
        return edits.written(self.project, self.changes[code].files)

    def met(self, code: str) -> list[Check]:
        """A project keeps its tests in its own files, so none is exported."""
        return []

    def coverage(self, code: str) -> None:
        """Counting lines would slow a whole suite several times over."""

    # Where the work stands

    def _view(self, code: str) -> View:
        files = self.changes[code].files
        if not files:
            code = ""
        if code not in self._views:
            failures = [each for each in self.report(code).facts if each.failed] if files else self.baseline.goal
            if not files or self._mends_some(code):
                view = focus.look(self.baseline, files, failures, self.brief.description)
            else:
                view = self._view(self._ground)._replace(
                    project=self.project.changed(files), files=files, failures=suite.spread(failures, suite.TRACED),
                    picked=self._changed(code))
            self._views[code] = view
        return self._views[code]

    def _changed(self, code: str) -> list[Place]:
        """The places that an attempt changed, beyond its ground."""
        return edits.changed_places(self._view(self._ground).project, self.changes[code].files)

    def _mends_some(self, code: str) -> bool:
        """Whether some test that failed on the ground now passes, and none has broken."""
        facts = self.report(code).facts
        before = self.report(self._ground).facts if self._ground else self.baseline.outcomes
        passed = {each.check for each in before if each.passed}
        return any(each.passed and each.check not in passed for each in facts) and not any(
            each.failed and each.check in passed for each in facts)

    def _has_finished_a_part(self, code: str) -> bool:
        """Whether what still fails points away from all that an attempt changed."""
        if not self.changes[code].files or self.report(code).passed or not self._mends_some(code):
            return False
        return not set(self._view(code).likely()[:1]) <= set(self._changed(code))


def _has_closed(reply: str) -> bool:
    return reply.rstrip().endswith("```") and reply.count("```") % 2 == 0
