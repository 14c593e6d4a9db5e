"""The rules that choose, repair and stop, as tables. No process and no model is needed."""

import unittest

import agents
from agents import Attempt, Report, Settings
from parts.box.checks import Outcome
from parts.cli.watcher import Watcher
from parts.models.chat import Reply
from parts.transcript import Replay
from tasks import Brief

BRIEF = Brief("f", "Do it.", "def f(x): ...", ("f",), ("assert f(1) == 1",))


def attempt(text):
    """ "+a" passes the example and answers the tester's test with "a", "+a!" passes that too, "-a<0" repairs 0."""
    text, _, parent = text.partition("<")
    example = Outcome("assert f(1) == 1", "passed" if text[0] == "+" else "wrong value")
    test = Outcome("assert f(2) == 2", "passed" if "!" in text else "wrong value", got=text[1])
    report = Report(example.passed and test.passed, examples=[example], tests=[test], sound=True)
    return Attempt(text, Reply(""), int(parent) if parent else None, report)


def run_with(attempts, strategy="team", budget=20, model=None):
    run = agents.Run(BRIEF, model, None, Settings(strategy, budget), Watcher())
    run.attempts = [attempt(text) for text in attempts.split()]
    run.replies = [Reply("")] * len(run.attempts)
    return run


class Rules(unittest.TestCase):
    def test_the_best_attempt(self):
        for attempts, index in [("-a +b", 1), ("+a +b", 0), ("+a +b!", 1), ("+a +b +b", 1), ("-a -a -a +b", 3),
                                ("+a +b +b<1", 0)]:
            self.assertEqual(agents.best(run_with(attempts).attempts), index, attempts)

    def test_what_is_repaired(self):
        for attempts, strategy, index in [("", "team", None), ("-a", "team", 0), ("-a -b<0", "team", None),
                                          ("-a -b<0 +c", "team", 2), ("+a!", "team", None), ("-a", "sample", None),
                                          ("-a -b<0", "repair", 1)]:
            self.assertEqual(agents.worth_repairing(run_with(attempts, strategy)), index, attempts)

    def test_when_to_stop(self):
        for attempts, strategy, budget, reason in [
                ("+a!", "team", 20, "every check"), ("+a", "team", 20, ""), ("+a +a", "team", 20, "2 attempts"),
                ("+a +a<0", "team", 20, ""), ("-a -a", "team", 20, ""), ("+a +b +c +d", "team", 20, ""),
                ("+a +b +c +d +e", "team", 20, "the examples pass"), ("-a", "direct", 20, "this strategy"),
                ("-a -b", "team", 2, "the budget")]:
            found = agents.reason_to_stop(run_with(attempts, strategy, budget))
            self.assertTrue(found.startswith(reason) and bool(found) == bool(reason), (attempts, found))

    def test_only_the_first_draft_is_greedy(self):
        asked = []

        class Listening(Replay):
            def ask(self, request, *rest):
                asked.append(request.temperature)
                return Reply("")

        for attempts in ("", "-a"):
            agents.engineer(run_with(attempts, model=Listening([])), None)
        self.assertEqual(asked, [0, 0.8])
