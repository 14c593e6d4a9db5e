"""The architect, the engineer, the tester, and the loop that joins them.

    architect -> plan -> engineer -> attempt --+                          +-> they agree: sure
                         engineer -> attempt --+-> run on the examples,  -+
                           tester -> attempt --+   then on the inputs     +-> they differ: a dispute
                                  -> inputs

Each agent is a function that sends one prompt (parts/dialogue/prompts.py) and reads plain text back.
A small model is often wrong but cheap to ask again, so the work is in telling good code from bad.
A failed example is a *fact*, and earns a repair. A value that a model expects is an *opinion*, and
only breaks ties. In between lies agreement: right programs all behave alike, while wrong ones tend
to go wrong each in its own way.

Nothing here can see a hidden check. A `Run` holds a `Brief`, never the `Task` around it.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from parts.cli.watcher import Watcher
from parts.dialogue import disputes, plans, project_prompts, prompts
from parts.dialogue.calls import Call, Calls
from parts.dialogue.trial import Report, Trial, trial_for
from parts.models.chat import Model, Reply
from parts.results.record import Route
from sandbox import Sandbox
from tasks import Brief


class Strategy(NamedTuple):
    """A way of asking. Each is the same loop, with some steps switched off."""

    budget: int = 1  # most model calls, unless the user says otherwise
    shows_examples: bool = True
    reasons: bool = False  # think aloud before the code
    plans: bool = False  # the architect speaks
    tests: bool = False  # the tester speaks, and attempts are compared
    repairs: bool = False  # show the engineer what failed
    resamples: bool = False  # ask again from the start


STRATEGIES = {
    "team": Strategy(budget=12, plans=True, tests=True, repairs=True, resamples=True),
    "direct": Strategy(shows_examples=False),
    "examples": Strategy(),
    "cot": Strategy(reasons=True),
    "repair": Strategy(budget=5, repairs=True),
    "sample": Strategy(budget=26, resamples=True),
}


class Size(NamedTuple):
    """What a kind of task is worth spending."""

    budget: int  # most calls, whatever the strategy would allow
    room: int  # tokens for a reply with code, to begin with
    votes: int  # This many attempts that behave alike make a run sure, if all are the engineer's.
    jury: int  # most attempts to compare when they do not


FUNCTION = Size(budget=26, room=1000, votes=4, jury=4)
PROGRAM = Size(budget=10, room=3000, votes=2, jury=3)  # It costs ten times the tokens.
PROJECT = Size(budget=6, room=1500, votes=2, jury=2)  # Its own tests decide, so few attempts are compared.
STUCK = 6  # After this many attempts in a row that are alike, another will be too.
PLAIN_TRIES = 3  # failed attempts before `--think auto` turns reasoning on
PLAN_ROOM = 120  # tokens
VARIED = 0.8  # the temperature of a draft that must differ from the last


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
    modules: bool = False  # No check expects one file, so the code may be several.
    greedy: bool = True  # Each prompt's first reply is the likeliest one. Repeated runs must sample instead.


class Attempt(NamedTuple):
    code: str
    reply: Reply
    route: Route = "draft"
    parent: int | None = None  # the index of the attempt that this one repairs
    mends: Sequence[str] = ()  # what was put right without a model
    report: Report = Report()


class Run:
    """What the agents share while they work on one brief."""

    def __init__(self, brief: Brief, model: Model, box: Sandbox, settings: Settings, watcher: Watcher) -> None:
        self.settings, self.watcher = settings, watcher
        self.strategy = STRATEGIES[settings.strategy]
        self.size = PROJECT if brief.project else FUNCTION if brief.kind == "function" else PROGRAM
        self.calls = Calls(model, settings, watcher, min(self.strategy.budget, self.size.budget))
        self.trial = trial_for(brief, box, None if model.local else watcher.quoting, edges=bool(self.calls.questions))
        self.plan = ""
        self.attempts: list[Attempt] = []

    @property
    def brief(self) -> Brief:
        """It grows with the user's answers."""
        return self.trial.brief

    def notice_files(self, reply: str) -> None:
        """A program from free text becomes a new project, if its plan or first draft is of several files."""
        if self.settings.modules and not (self.attempts or self.brief.project):
            self.trial = trial_for(self.brief, self.trial.box, reply=reply, edges=bool(self.calls.questions))


# The loop


def solve(run: Run) -> str:
    """Make attempts until there is a reason to stop, and return that reason. `best` picks the winner."""
    if run.strategy.plans and run.calls.left >= 3:
        run.plan = architect(run)
    engineer(run)
    if run.strategy.tests and run.calls.left:
        tester(run)
    while True:
        reason = reason_to_stop(run)
        if not reason:
            engineer(run)
        elif not ask_user(run):
            return reason


def reason_to_stop(run: Run) -> str:
    """Why more calls would not change the outcome, or "" if they might."""
    passing = trusted(run.attempts)
    first, second = leaders(passing)
    if passing and run.trial.is_settled([attempt.report for attempt in passing], run.size.jury):
        return "every check that the agents can see passed"
    # While the user may still be asked, it pays to go on looking for a dispute to put to them.
    searching = run.calls.questions_left and run.calls.left and not is_stuck(run.attempts)
    if is_sure(run) and not searching:
        return f"{first} independent attempts agree on every input"
    if second and len(passing) >= run.size.jury:
        return f"{first} of {len(passing)} attempts that pass the examples agree"
    if len(passing) >= run.size.jury and not passing[0].report.answered:
        return "no input gave an answer to compare"
    if passing and not (searching or run.attempts[-1].report.passed) and patience(run.attempts) <= 0:
        return f"only {len(passing)} of {len(run.attempts)} attempts passed the examples"
    if is_stuck(run.attempts):
        return f"{STUCK} attempts in a row came out the same"
    if not (run.strategy.repairs or run.strategy.resamples):
        return "this strategy makes one attempt"
    return "" if run.calls.left else "the budget is spent"


def is_stuck(attempts: Sequence[Attempt]) -> bool:
    """Whether the latest attempts are all the same code, or all fail in the same way."""
    latest = [attempt.code if attempt.report.passed else attempt.report.failure for attempt in attempts[-STUCK:]]
    return len(latest) == STUCK and len(set(latest)) == 1


def patience(attempts: Sequence[Attempt]) -> int:
    """How many more may fail before agreement is out of reach: two, and two for each attempt that passed."""
    return 2 + 3 * len(trusted(attempts)) - len(attempts)


def worth_repairing(run: Run) -> int | None:
    """The attempt to repair next, or None for fresh drafts. Only a fact earns a repair.

    A small model asked twice to mend the same code gives the same code back. So where it may start
    afresh, each new best attempt gets one repair.
    """
    if not (run.attempts and run.strategy.repairs) or trusted(run.attempts):
        return None
    if not run.strategy.resamples:
        return len(run.attempts) - 1
    index = best(run.attempts)
    repaired = [run.attempts[each.parent].report.merit for each in run.attempts if each.parent is not None]
    return None if run.attempts[index].report.merit in repaired else index


# Weighing the evidence


def best(attempts: Sequence[Attempt]) -> int:
    """The index of the attempt to keep: the earliest of those with the most evidence."""
    peers = [attempt.report for attempt in trusted(attempts)]

    def evidence(index: int) -> tuple[object, ...]:
        report = attempts[index].report
        alike = sum(report.behaviour == peer.behaviour for peer in peers)
        return report.merit, alike, report.opinions_met, sum(map(report.shared_answers, peers))

    return max(range(len(attempts)), key=evidence)


def trusted(attempts: Sequence[Attempt]) -> list[Attempt]:
    """The attempts that no fact speaks against. Only these have a vote."""
    return [attempt for attempt in attempts if attempt.report.passed]


def leaders(attempts: Sequence[Attempt]) -> tuple[int, int]:
    """How many attempts show the commonest behaviour, and how many the next."""
    counts = sorted(Counter(attempt.report.behaviour for attempt in attempts).values(), reverse=True)
    first, second, *_ = *counts, 0, 0
    return first, second


def votes_needed(run: Run) -> int:
    """Agreement between different routes means more: the tester's own saves a vote, and with the plan's, two."""
    routes = {attempt.route for attempt in trusted(run.attempts)}
    return max(2, run.size.votes - ("tester" in routes) - ({"plan", "tester"} <= routes))


def is_sure(run: Run) -> bool:
    """Whether enough attempts pass all that the agents can see, and agree on every input."""
    passing = trusted(run.attempts)
    first, second = leaders(passing)
    return first >= votes_needed(run) and not second and passing[0].report.answered


def agreement(attempts: Sequence[Attempt], chosen: Attempt) -> float | None:
    """The share of the other voters that behave like `chosen`, if there is any to tell by."""
    others = [attempt.report for attempt in trusted(attempts) if attempt is not chosen]
    if not (others and chosen.report.answered):
        return None
    return sum(other.behaviour == chosen.report.behaviour for other in others) / len(others)


# The three agents


def architect(run: Run) -> str:
    """A short plan, in words. It gives the engineer a route of its own to the answer."""
    prompt, room = run.trial.plan_prompt(), PLAN_ROOM * run.size.room // FUNCTION.room
    if not prompt:  # In a project, the tests may have shown the place already.
        return ""
    reply = run.calls.ask(Call("architect", "planning", prompt, temperature(run, 0), room, enough=plans.is_over))
    run.notice_files(reply.text)
    return run.trial.take_plan(reply.text, reply.cut)


def engineer(run: Run) -> None:
    """Add a repair, or else as many fresh drafts as are certain to be needed."""
    parent = worth_repairing(run)
    route: Route = "repair" if parent is not None else "plan" if run.plan and not run.attempts else "draft"
    passing = len(trusted(run.attempts))
    wanted = max(1, min(votes_needed(run) - passing, patience(run.attempts), run.calls.left)) if passing else 1
    for reply in run.calls.ask_all([engineer_call(run, route, parent, later) for later in range(wanted)]):
        add_attempt(run, reply, reply.text, route, parent)


def engineer_call(run: Run, route: Route, parent: int | None, later: int) -> Call:
    """The request for one attempt, which has `later` others ahead of it in its batch."""
    brief, strategy, packages = run.brief, run.strategy, run.settings.packages
    doing = f"writing attempt {len(run.attempts) + later + 1}"
    alone = not (strategy.repairs or strategy.resamples)
    old = None if parent is None else run.attempts[parent].code
    earlier = later + sum(attempt.route == route for attempt in run.attempts)
    if parent is not None:
        prompt, doing = run.trial.repair_prompt(old or "", packages), f"repairing attempt {parent + 1}"
    elif alone and not brief.project:
        prompt = prompts.plain(brief, packages, strategy.shows_examples, strategy.reasons)
    else:
        so_far = run.attempts[best(run.attempts)].code if run.attempts else ""
        prompt = run.trial.draft_prompt(so_far, run.plan if route == "plan" else "", earlier, packages)
        prompt += project_prompts.REASON * strategy.reasons
    none_passed = not trusted(run.attempts)
    # A single call, or a last chance, gets the answer that its whole reply gives. Others may be ended early.
    last = none_passed and (run.calls.left == 1 or is_stuck(run.attempts + run.attempts[-1:]))
    return Call("engineer", doing, prompt, VARIED if parent is not None else temperature(run, earlier),
                run.size.room, grows=True, hard=none_passed and len(run.attempts) >= PLAIN_TRIES,
                enough=None if alone or last else lambda text: run.trial.has_code(text, old))


def tester(run: Run) -> None:
    """Add inputs to compare attempts on, and the tester's own attempt. Reading the code would bless its bugs."""
    first = run.attempts[0].code
    prompt = run.trial.tests_prompt(first, run.settings.packages)
    if not prompt:
        return
    doing = "writing tests" if run.brief.project else "finding inputs"
    reply = run.calls.ask(Call("tester", doing, prompt, temperature(run, 0), run.size.room, grows=True,
                               enough=run.trial.has_tests))
    if solution := run.trial.add_tests(reply.text, first):
        add_attempt(run, reply, solution, "tester")
    else:
        examine(run)


def ask_user(run: Run) -> bool:
    """Put the most telling dispute to the user, whose answer becomes an example. Say whether one was put."""
    dispute = disputes.most_telling([attempt.report for attempt in run.attempts], run.calls.asked)
    if dispute is None or not (run.calls.questions_left and isinstance(run.trial, Trial)):
        return False
    if example := disputes.as_example(dispute, run.calls.consult(dispute)):
        run.trial.add_example(example)
        examine(run)
    return True


def temperature(run: Run, earlier: int) -> float:
    """A prompt's first reply is the model's likeliest. Later ones must differ to be of any use."""
    return 0 if run.settings.greedy and not earlier else VARIED


def add_attempt(run: Run, reply: Reply, text: str, route: Route, parent: int | None = None) -> None:
    run.notice_files(text)
    code, mends = run.trial.read(text, None if parent is None else run.attempts[parent].code)
    run.attempts.append(Attempt(code, reply, route, parent, mends))
    examine(run)
    run.watcher.tested(run.attempts)


def examine(run: Run) -> None:
    """Bring every report up to date with the examples and inputs. Nothing is run twice."""
    run.attempts = [attempt._replace(report=run.trial.report(attempt.code)) for attempt in run.attempts]
