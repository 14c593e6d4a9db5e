"""Tries attempts on all that the agents may see: the examples, the tester's inputs and the tester's own tests."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from parts.analysis import packages, shape, statements, syntax
from parts.box.answers import UNTOLD
from parts.box.checks import Check, Outcome, Suite
from parts.dialogue import extract, mending, mutation, plans, prompts, proposals
from parts.errors import InputError
from parts.results import exports

if TYPE_CHECKING:
    from parts.workspace.trial import ProjectTrial
    from sandbox import Sandbox, Verdict
    from tasks import Brief

NO_CODE = "The reply held no Python code. Reply with all of the code in one ```python block."
DOES_NOTHING = "The code does nothing. Write all of it."
MOST_FAULTS = 3
OPINION_SECONDS = 2.0  # A model's test may ask for far too much.
# Characters of a reply that argues with its own code. SmolLM3-3B's go on for thousands of tokens, and end wrong.
RAMBLE, RAMBLE_FOR_A_VOTE = 4000, 1200
NEVER_MEANT = ("NameError", "ImportError", "ModuleNotFoundError")  # No input excuses these.


class Report(NamedTuple):
    """What running one attempt showed. No model has a say in `passed` or `faults`."""

    passed: bool = False
    faults: Sequence[str] = ("The code has not been run.",)
    facts: Sequence[Outcome] = ()  # of the examples
    answers: Sequence[Outcome] = ()  # to the inputs
    opinions: Sequence[Outcome] = ()  # of the tester's tests, and of those kept from an earlier run
    parses: bool = False
    cpu_seconds: float = 0

    @property
    def merit(self) -> tuple[bool, int, bool]:
        """The evidence that cannot be wrong."""
        return self.passed, sum(outcome.passed for outcome in self.facts), self.parses

    @property
    def failure(self) -> tuple[object, ...]:
        """How it fails, wherever in the code that happens."""
        return self.parses, *((outcome.status, outcome.got, outcome.error) for outcome in self.facts)

    @property
    def behaviour(self) -> tuple[str, ...]:
        return tuple(outcome.answer for outcome in self.answers)

    @property
    def answered(self) -> bool:
        """Attempts that raise or give nothing on every input agree, but that says nothing."""
        return any(outcome.passed and outcome.answer not in ("None", "''", UNTOLD) for outcome in self.answers)

    @property
    def opinions_met(self) -> int:
        return sum(outcome.passed for outcome in self.opinions)

    def shared_answers(self, other: Report) -> int:
        """On how many inputs both give the same value."""
        return sum(ours.passed and ours.answer == theirs.answer for ours, theirs in zip(self.answers, other.answers))


class Trial:
    """The checks and inputs so far, and what each piece of code did on them."""

    def __init__(self, brief: Brief, box: Sandbox, edges: bool = False) -> None:
        self.brief, self.box, self.edges = brief, box, edges
        self.inputs: list[str] = []
        self.tests: list[Check] = list(brief.kept)
        self._problems: dict[str, Sequence[str]] = {}  # why some of a revision's reply could not be used
        self._verdicts: dict[str, Verdict] = {}
        self._reports: dict[str, Report] = {}

    def plan_prompt(self) -> str:
        return prompts.plan(self.brief)

    def take_plan(self, reply: str, cut: bool) -> str:
        return plans.read(reply, cut)

    def draft_prompt(self, best: str, plan: str, turn: int, packages: Sequence[str]) -> str:
        """A draft starts afresh, whatever the `best` attempt so far is. `turn` drafts came before it."""
        return prompts.draft(self.brief, packages, plan, turn)

    def repair_prompt(self, code: str, packages: Sequence[str]) -> str:
        return prompts.repair(self.brief, packages, code, self.report(code).faults)

    def tests_prompt(self, code: str, packages: Sequence[str]) -> str:
        self.adopt_names(code)
        return prompts.tests(self.brief, packages)

    def has_tests(self, reply: str) -> bool:
        return proposals.enough(reply, self.brief.names, self.brief.examples)

    def add_tests(self, reply: str, code: str) -> str:
        """Take the tester's inputs, and return its own solution, if it wrote one."""
        self.add_inputs(reply)
        return proposals.solution(reply, self.brief.names, self.brief.stub)

    def is_settled(self, passing: Sequence[Report], jury: int) -> bool:
        """Whether passing is all that can be asked, as there is nothing to compare attempts on."""
        return not self.inputs

    def written(self, code: str) -> str:
        """The Python that the agents wrote, which here is all of it."""
        return code

    def files(self, code: str) -> dict[str, str]:
        return {f"{self.brief.module}.py": code} if code else {}

    def read(self, reply: str, parent: str | None = None) -> tuple[str, list[str]]:
        """The code in `reply`, and a sentence for each mend that it needed. A revision is spliced into the old code."""
        brief, names, stub = self.brief, self.brief.names, self.brief.stub
        if brief.previous:
            from parts.workspace.splice import revise

            wish = brief.description.rpartition("\n\n")[2] if brief.kept else brief.description
            spliced = revise(parent or brief.previous, reply, wish, program=not names)
            code, mends = mending.mended(spliced.text, (), stub)
            self._problems[code] = spliced.problems
            self._reports.pop(code, None)
            return code, [*spliced.notes, *mends]
        code, mends = mending.mended(extract.code(reply, names, stub), names, stub)
        if code and not self._verdict(code).passed:
            code, dropped = mending.loadable(code, names, lambda text: self._check(text, []).outcomes[0])
            mends += dropped
        return code, mends

    def has_code(self, reply: str, parent: str | None = None) -> bool:
        """Whether a reply that is still streaming can end: it holds whole code that passes the examples, or it rambles.

        One that doubts its code may yet mend it. That is worth less once another attempt has passed.
        """
        brief, has_one = self.brief, any(report.passed for report in [*self._reports.values()])
        if extract.rambles(reply, RAMBLE_FOR_A_VOTE if has_one else RAMBLE, brief.names, brief.stub):
            return True
        return (bool(brief.examples) and extract.finished(reply, brief.names, brief.stub)
                and self._verdict(self.read(reply, parent)[0]).passed)

    def adopt_names(self, code: str) -> None:
        """Where nobody has named the functions, those in `code` stand, so that attempts can be compared."""
        if self.brief.kind == "open":
            names, stub = proposals.interface(code)
            self._revise(self.brief._replace(names=names, stub=stub, program=not names))

    def add_inputs(self, reply: str) -> None:
        """Take the tester's inputs and tests from its reply, and vary all known calls to make more inputs."""
        brief = self.brief
        written = [check for check in (*brief.examples, *brief.kept) if isinstance(check, str)]
        self.tests += proposals.tests(reply, brief.names, written, brief.module, self._is_installed)
        if not any(isinstance(check, Suite) for check in brief.examples):  # The user's own tests settle it.
            proposed = [call for text in (*brief.kept, reply) for call in proposals.inputs(text, brief.names)]
            varied = mutation.inputs(written, proposed, brief.names, self.edges, brief.description)
            self.inputs = list(dict.fromkeys([*proposed, *varied]))
        self._reports = {}

    def add_example(self, check: str) -> None:
        brief = self.brief
        self._revise(brief._replace(examples=(*brief.examples, check), answers=(*brief.answers, check)))

    def report(self, code: str) -> Report:
        if code not in self._reports:
            self._reports[code] = self._report(code)
        return self._reports[code]

    def met(self, code: str) -> list[Check]:
        """The examples and tests that `code` passes. Of a suite, those are its passing tests."""
        report = self.report(code)
        examples = self.brief.examples
        outcomes = [*report.facts, *(each._replace(number=len(examples) + each.number) for each in report.opinions)]
        return exports.kept([*examples, *self.tests], outcomes, lambda checks: self._check(code, checks).outcomes)

    def coverage(self, code: str) -> dict[str, Any] | None:
        """The share of the lines that those run."""
        checks = self.met(code)
        return self._check(code, checks, coverage=True).coverage if checks else None

    def _is_installed(self, module: str) -> bool:
        """With --python, only the sandbox knows."""
        if not self.box.python:
            return packages.is_installed(module)
        return self.box.check({"empty.py": ""}, [f"import {module}"]).passed

    def _check(self, code: str, checks: Sequence[Check], timeout: float | None = None,
               coverage: bool = False) -> Verdict:
        return self.box.check(code, checks, names=self.brief.names, setup=self.brief.setup, timeout=timeout,
                              coverage=coverage)

    def _revise(self, brief: Brief) -> None:
        self.brief, self._verdicts, self._reports = brief, {}, {}

    def _verdict(self, code: str) -> Verdict:
        """Of the examples. Without any, the code must at least load and define what was asked for."""
        if code not in self._verdicts:
            self._verdicts[code] = self._check(code, self.brief.examples or self.brief.names)
        return self._verdicts[code]

    def _report(self, code: str) -> Report:
        if not code:
            return Report(faults=[NO_CODE])
        if self._problems.get(code):
            return Report(faults=self._problems[code])
        brief, verdict = self.brief, self._verdict(code)
        report = Report(facts=verdict.outcomes if brief.examples else (), parses=bool(statements.parsed(code)),
                        cpu_seconds=verdict.cpu_seconds)
        if not verdict.passed:
            return report._replace(faults=_in_words([each for each in verdict.outcomes if each.failed], code))
        if not brief.examples and shape.is_empty(syntax.parse(code)):
            return report._replace(faults=[DOES_NOTHING])
        answers = self.box.probe(code, self.inputs, names=brief.names, setup=brief.setup) if self.inputs else []
        # Importing a program runs little of it, so one that nothing else starts is started without any input.
        is_idle = brief.kind == "program" and not (answers or brief.examples)
        tried = self.box.probe(code, ["run('')"], setup=brief.setup) if is_idle else answers
        crashes = [outcome for outcome in tried if outcome.line and outcome.error.startswith(NEVER_MEANT)]
        return report._replace(passed=not crashes, faults=_in_words(crashes[:1], code), answers=answers,
                               opinions=self._opinions(code))

    def _opinions(self, code: str) -> list[Outcome]:
        try:
            return self._check(code, self.tests, min(self.box.timeout, OPINION_SECONDS)).outcomes if self.tests else []
        except InputError:  # An import that a model made up is not the user's to install.
            return []


def trial_for(brief: Brief, box: Sandbox, quoting: Callable[[Sequence[str]], None] | None = None,
              reply: str = "", edges: bool = False) -> Trial | ProjectTrial:
    """A project has a trial of its own, with the same methods. So has a `reply` that names several files."""
    if not (brief.project or extract.names_files(reply)):
        return Trial(brief, box, edges)
    from parts.workspace.trial import ProjectTrial

    return ProjectTrial(brief, box, quoting)


def _in_words(failures: Sequence[Outcome], code: str) -> list[str]:
    return list(dict.fromkeys(outcome.describe(code) for outcome in failures))[:MOST_FAULTS]
