"""The architect, the engineer, the tester, and the loop that joins them.

    brief -> architect -> plan -> engineer -> code -> tester -> report
                                     ^                            |
                                     +-- repair, or start afresh -+

Each agent is a function that sends one prompt (parts/dialogue/prompts.py) and reads plain text back. A small
model is usually wrong but cheap to ask again, so the work is in telling good code from bad: the
tester *runs* every attempt, and `best` keeps the one with the most evidence for it.

Nothing here can see a hidden check. A `Run` holds a `Brief`, never the `Task` around it.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

import metrics
from parts.box.checks import Outcome
from parts.cli.watcher import Watcher
from parts.dialogue import extract, prompts, proposals
from parts.models.chat import Model, Reply, Request
from sandbox import Sandbox
from tasks import Brief


class Strategy(NamedTuple):
    """A way of asking. Each is the same loop, with some steps switched off."""

    budget: int = 1  # most model calls, unless the user says otherwise
    shows_examples: bool = True
    reasons: bool = False  # think aloud before the code
    plans: bool = False  # the architect speaks
    tests: bool = False  # the tester writes tests, and says how to fix a failure
    repairs: bool = False  # show the engineer what failed
    resamples: bool = False  # ask again from the start


STRATEGIES = {
    "team": Strategy(budget=20, plans=True, tests=True, repairs=True, resamples=True),
    "direct": Strategy(shows_examples=False),
    "examples": Strategy(),
    "cot": Strategy(reasons=True),
    "repair": Strategy(budget=5, repairs=True),
    "sample": Strategy(budget=26, resamples=True),  # about as many tokens as the team writes
}
PROGRAM_BUDGET = 10  # A whole program costs ten times the tokens of a function.
VOTES = 2  # This many attempts that behave alike outweigh the tester's own tests.
PATIENCE = 4  # Attempts to spend on looking for better code, once some passes the examples.


class Settings(NamedTuple):
    """What the user chose. None leaves the choice to the strategy or to the agent."""

    strategy: str = "team"
    budget: int | None = None
    temperature: float | None = None
    max_tokens: int | None = None
    seed: int | None = None
    packages: tuple[str, ...] = ()
    think: str = "auto"
    linters: bool = False
    questions: int = 0  # most that may be put to the user
    greedy: bool = True  # whether the first drafts are the model's likeliest answer; repeated runs must sample


class Report(NamedTuple):
    """What the tester found by running the code. No model has a say in `passed` or `results`."""

    passed: bool = False
    results: Sequence[str] = ("The code has not been run.",)
    fix: str = ""  # the tester's suggestion, if it was asked for one
    examples: Sequence[Outcome] = ()
    tests: Sequence[Outcome] = ()
    sound: bool = False  # The code parses, and uses no undefined name.
    cpu_seconds: float = 0

    @property
    def merit(self) -> tuple[int, bool]:
        """The evidence that cannot be wrong, as the tester's own tests can."""
        return sum(outcome.passed for outcome in self.examples), self.sound

    @property
    def support(self) -> float:
        """A point for each of the tester's tests passed, and up to one more for giving answers at all."""
        passed = sum(outcome.passed and not proposals.is_probe(outcome.check) for outcome in self.tests)
        answered = sum(outcome.got not in ("", "None") for outcome in self.tests)
        return passed + answered / max(len(self.tests), 1)

    @property
    def behaviour(self) -> tuple[object, ...]:
        return self.merit, *((outcome.passed, outcome.got) for outcome in self.tests)


class Attempt(NamedTuple):
    code: str
    reply: Reply
    parent: int | None = None  # the index of the attempt that this one repairs
    report: Report = Report()


class Run:
    """What the agents share while they work on one brief."""

    def __init__(self, brief: Brief, model: Model, box: Sandbox, settings: Settings, watcher: Watcher) -> None:
        self.brief, self.model, self.box, self.settings, self.watcher = brief, model, box, settings, watcher
        self.strategy = STRATEGIES[settings.strategy]
        usual = self.strategy.budget if brief.names else min(self.strategy.budget, PROGRAM_BUDGET)
        self.budget = settings.budget or usual
        self.plan = ""
        self.tests = list(brief.kept)
        self.attempts: list[Attempt] = []
        self.replies: list[Reply] = []

    @property
    def calls_left(self) -> int:
        return self.budget - len(self.replies)

    def ask(self, role: str, doing: str, prompt: prompts.Prompt, temperature: float, max_tokens: int,
            enough: Callable[[str], bool] | None = None) -> Reply:
        """One model call. `enough` may end the reply early, as every token costs time."""
        chosen = self.settings
        seed = ((chosen.seed or 0) * 1009 + len(self.replies)) % 2**31  # Each call needs its own.
        request = Request(role, prompts.SYSTEM[role], prompt.text,
                          temperature if chosen.temperature is None else chosen.temperature,
                          seed, chosen.max_tokens or max_tokens, chosen.max_tokens is not None, prompt.demonstration)
        with self.watcher.speaking(request, f"{doing} (call {len(self.replies) + 1} of {self.budget})") as on_text:
            self.replies.append(self.model.ask(request, on_text, enough))
        return self.replies[-1]


# The loop


def solve(run: Run) -> str:
    """Make attempts until there is a reason to stop, and return that reason. `best` picks the winner."""
    if run.strategy.plans and run.calls_left >= 3:
        run.plan = architect(run)
    while True:
        parent = worth_repairing(run)
        if parent is not None and run.strategy.tests and run.calls_left >= 2:
            file_report(run, parent, suggest_fix(run, run.attempts[parent]))
        run.attempts.append(engineer(run, parent))
        if len(run.attempts) == 1 and run.strategy.tests and run.calls_left:
            run.tests += write_tests(run)
        report = tester(run, run.attempts[-1])
        file_report(run, -1, report)
        run.watcher.tested(len(run.attempts), report.passed, report.results)
        if reason := reason_to_stop(run):
            return reason


def file_report(run: Run, index: int, report: Report) -> None:
    run.attempts[index] = run.attempts[index]._replace(report=report)


def worth_repairing(run: Run) -> int | None:
    """The attempt to repair next, or None for a fresh draft.

    A small model asked twice to mend the same code gives the same code back. So where it may start
    afresh, each new best attempt gets one repair.
    """
    if not (run.attempts and run.strategy.repairs):
        return None
    if not run.strategy.resamples:
        return len(run.attempts) - 1
    index = best(run.attempts)
    tried = any(attempt.parent is not None and run.attempts[attempt.parent].report.merit
                == run.attempts[index].report.merit for attempt in run.attempts)
    return None if tried or run.attempts[index].report.passed else index


def reason_to_stop(run: Run) -> str:
    """Why the work is over, or "" if it is not."""
    report = run.attempts[best(run.attempts)].report
    trusted = [attempt for attempt in run.attempts if attempt.report.merit == (len(run.brief.examples), True)]
    if report.passed:
        return "every check that the agents can see passed"
    if trusted and run.brief.examples:
        if votes(run.attempts)[report.behaviour] >= VOTES:
            return f"{VOTES} attempts pass the examples and agree with each other, against the tester's tests"
        if len(run.attempts) - run.attempts.index(trusted[0]) > PATIENCE:
            return f"the examples pass, and {PATIENCE} more attempts did not satisfy the tester's tests"
    if not (run.strategy.repairs or run.strategy.resamples):
        return "this strategy makes one attempt"
    return "" if run.calls_left else "the budget is spent"


def best(attempts: Sequence[Attempt]) -> int:
    """The index of the attempt to keep: the earliest of those with the most evidence.

    The task's examples come first. Then come the tester's tests and agreement, because right
    programs all behave alike, while wrong ones tend to go wrong each in its own way.
    """
    alike = votes(attempts)

    def evidence(index: int) -> tuple[object, ...]:
        report = attempts[index].report
        return report.merit, report.support * alike[report.behaviour], bool(attempts[index].code)

    return max(range(len(attempts)), key=evidence)


def votes(attempts: Sequence[Attempt]) -> Counter[tuple[object, ...]]:
    """How many attempts behave in each way. A repair that changed nothing is no second opinion."""
    return Counter(attempt.report.behaviour for attempt in attempts if attempt.parent is None
                   or attempt.report.behaviour != attempts[attempt.parent].report.behaviour)


def agreement(attempts: Sequence[Attempt], index: int) -> float | None:
    """The share of the other attempts that behave like the one at `index`, if there is any to tell by."""
    alike, report = votes(attempts), attempts[index].report
    others = sum(alike.values()) - 1
    return (alike[report.behaviour] - 1) / others if others and report.tests else None


# The three agents


def architect(run: Run) -> str:
    """A short plan, in words."""
    reply = run.ask("architect", "planning", prompts.plan(run.brief), 0.2, 120 if run.brief.names else 300,
                    enough=lambda text: "```" in text)
    return reply.text.partition("```")[0].strip()


def engineer(run: Run, parent: int | None) -> Attempt:
    """A fresh draft, or a repair of the attempt at index `parent`."""
    brief, strategy, number = run.brief, run.strategy, len(run.attempts) + 1
    packages, doing = run.settings.packages, f"writing attempt {number}"
    if parent is not None:
        old, doing = run.attempts[parent], f"repairing attempt {parent + 1}"
        prompt = prompts.repair(brief, packages, run.plan, old.code, old.report.results, old.report.fix)
    elif strategy.repairs or strategy.resamples:
        prompt = prompts.draft(brief, packages, run.plan, number)
    else:
        prompt = prompts.plain(brief, packages, strategy.shows_examples, strategy.reasons)
    # The first attempt is the model's likeliest answer. Later ones must differ to be of any use.
    reply = run.ask("engineer", doing, prompt, 0 if number == 1 else 0.8, room(run),
                    enough=None if strategy.reasons else lambda text: extract.finished(text, brief.names, brief.stub))
    return Attempt(extract.code(reply.text, brief.names, brief.stub), reply, parent)


def room(run: Run) -> int:
    """Tokens for the engineer's reply. One that is far longer than the first has lost its way."""
    least, most = (400, 1000) if run.brief.names else (2000, 3000)
    return min(most, max(least, 2 * run.attempts[0].reply.completion_tokens)) if run.attempts else most


def tester(run: Run, attempt: Attempt) -> Report:
    """Run the task's examples and the tester's tests, and report the facts."""
    brief = run.brief
    if not attempt.code:
        return Report(results=[prompts.NO_CODE])
    for earlier in run.attempts[:-1]:
        if earlier.code == attempt.code:
            return earlier.report._replace(fix="")
    verdict = run.box.check(attempt.code, [*brief.examples, *run.tests], names=brief.names, setup=brief.setup)
    examples, tests = verdict.outcomes[: len(brief.examples)], verdict.outcomes[len(brief.examples) :]
    # The tester's tests may be wrong, so they are only mentioned once the examples pass.
    failures = [outcome for outcome in examples if not outcome.passed] or [each for each in tests if not each.passed]
    defects = metrics.defects(attempt.code)
    sound = all(defect["code"] != "F821" for defect in defects) and not any(
        outcome.status == "syntax error" for outcome in verdict.outcomes)
    results = prompts.results(failures, defects, attempt.code, attempt.reply.cut)
    return Report(sound and not failures, results, "", examples, tests, sound, verdict.cpu_seconds)


def write_tests(run: Run) -> list[str]:
    """Tests from the description alone. A tester that read the code would bless its bugs."""
    brief = run.brief
    if not (brief.names or brief.program):  # Nobody named the functions, so the first draft's names stand.
        names, stub = proposals.interface(run.attempts[0].code)
        run.brief, brief = brief._replace(stub=stub), brief._replace(stub=stub, names=names)
    reply = run.ask("tester", "writing tests", prompts.tests(brief), 0.6, 250 if brief.names else 400,
                    enough=proposals.enough)
    return proposals.tests(reply.text, brief.names, [*brief.examples, *run.tests])


def suggest_fix(run: Run, attempt: Attempt) -> Report:
    """The attempt's report, with the tester's idea of what went wrong."""
    if not attempt.code:
        return attempt.report
    prompt = prompts.fix(run.brief, attempt.code, attempt.report.results)
    reply = run.ask("tester", "suggesting a fix", prompt, 0.2, 80, enough=lambda text: "```" in text)
    return attempt.report._replace(fix=reply.text.partition("```")[0].strip())
