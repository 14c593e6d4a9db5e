"""The rules that choose, repair and stop, as tables. No process and no model is needed."""

import unittest

import agents
from agents import Attempt, Settings
from parts.box.checks import Outcome
from parts.cli.watcher import Watcher
from parts.dialogue.trial import Report
from parts.models.chat import Reply
from parts.transcript import Replay
from tasks import Brief

BRIEF = Brief("f", "Do it.", "def f(x): ...", ("f",), ("assert f(1) == 1", "assert f(2) == 2"))


def attempt(text):
    """An attempt in short.

    "+" passes both examples, "~" one and "-" none. The letters are its answers to the inputs, where "x" raises.
    "!" meets the tester's opinion, and "<0" repairs attempt 0. A "P" or "T" in front is its route.
    """
    route = {"P": "plan", "T": "tester"}.get(text[0], "repair" if "<" in text else "draft")
    text, _, parent = text.lstrip("PT").partition("<")
    letters, passes = text[1:].rstrip("!"), "-~+".index(text[0])
    facts = [Outcome("", "passed" if index < passes else "wrong value", got=letters) for index in range(2)]
    answers = [Outcome("", "exception" if letter == "x" else "passed", answer=letter) for letter in letters]
    opinions = [Outcome("", "passed" if "!" in text else "wrong value")]
    report = Report(passes == 2, (), facts, *((answers, opinions) if passes == 2 else ((), ())), parses=True)
    return Attempt(text, Reply(""), route, int(parent) if parent else None, report=report)


def run_with(attempts, inputs=("f(3)",), brief=BRIEF, **settings):
    run = agents.Run(brief, Replay([]), None, Settings(**settings), Watcher())
    run.attempts = [attempt(text) for text in attempts.split()]
    run.calls.started = len(run.attempts)
    run.trial.inputs = list(inputs) if run.strategy.tests else []
    return run


class Rules(unittest.TestCase):
    def test_the_best_attempt(self):
        for why, attempts, index in [
                ("examples come first", "-a -a -a ~b +c", 4),
                ("more of them is better", "-a ~b", 1),
                ("the earliest of equals", "+a +b", 0),
                ("agreement", "+a +b +b", 1),
                ("an opinion breaks a tie", "+a +b!", 1),
                ("an opinion never outvotes agreement", "+a! +b +b", 1),
                ("failed attempts have no vote", "+a -b -b +b", 0),
                ("with no two alike, the one nearest to the others", "+aaa +bbc +bbd", 1),
                ("an answer beats an error", "+ax +ab", 1)]:
            self.assertEqual(agents.best(run_with(attempts).attempts), index, why)

    def test_what_is_repaired(self):
        for why, attempts, strategy, index in [
                ("nothing yet", "", "team", None),
                ("a failed example", "-a", "team", 0),
                ("only once", "-a -b<0", "team", None),
                ("and again when it gets further", "-a -b<0 ~c", "team", 2),
                ("never for an opinion or an error on an input", "+x", "team", None),
                ("not once another passes", "-a +b", "team", None),
                ("never", "-a", "sample", None),
                ("always the last", "~a -b<0", "repair", 1)]:
            self.assertEqual(agents.worth_repairing(run_with(attempts, strategy=strategy)), index, why)

    def test_when_to_stop(self):
        for attempts, settings, reason in [
                ("+a!", {}, ""),
                ("+a +a", {}, ""),
                ("+a T+a +a", {}, "3 independent attempts agree"),
                ("+a T-b +a +a", {}, ""),
                ("+a T-b +a +a +a", {}, "4 independent attempts agree"),
                ("+a T+a +a", {"questions": 1}, ""),
                ("+a -b -c -d", {}, ""),
                ("+a -b -c -d -e", {}, "only 1 of 5"),
                ("+a -b -c -d -e", {"questions": 1}, ""),
                ("-b -c -d -e +a", {}, ""),
                ("-b -c -d -e +a -f", {}, "only 1 of 6"),
                ("-b -c -d -e +a +a -f", {}, ""),
                ("+a +a! +a +a! +a +a", {"questions": 1}, ""),
                ("+a " * 6, {"questions": 1}, "6 independent"),
                ("+a +a +b", {}, ""),
                ("+a +b +a +a", {}, "3 of 4 attempts"),
                ("+a +b +c", {}, ""),
                ("+a +b +c +d", {}, "1 of 4 attempts"),
                ("+x +x +x +x", {}, "no input gave an answer"),
                ("+a", {"inputs": ()}, "every check"),
                ("-a " * 5, {}, ""),
                ("-a " * 6, {}, "6 attempts in a row"),
                ("-a " * 5 + "-b", {}, ""),
                ("-a -b", {"budget": 2}, "the budget"),
                ("-a", {"strategy": "direct", "budget": 9}, "this strategy"),
                ("-a +b", {"strategy": "sample"}, "every check")]:
            found = agents.reason_to_stop(run_with(attempts, **settings))
            self.assertTrue(found.startswith(reason) and bool(found) == bool(reason), (attempts, found))

    def test_sure_means_that_all_who_pass_agree(self):
        for attempts, sure in [("+a T+a +a", True), ("+a +a +a", False), ("-b +a T~c +a +a +a", True),
                               ("P+a T+a", True), ("P+a T+b", False), ("P+a +a +a", False), ("P-a T+a +a", False),
                               ("T+a", False), ("+ax T+ax +ax", True), ("+a T+a +a +a +b", False),
                               ("+x T+x +x", False), ("-a T-a -a", False)]:
            self.assertEqual(agents.is_sure(run_with(attempts)), sure, attempts)

    def test_one_attempt_alone_is_never_sure(self):
        run = run_with("T+a")
        run.size = agents.PROGRAM
        self.assertFalse(agents.is_sure(run))

    def test_agreement_counts_only_attempts_that_pass(self):
        for attempts, share in [("+a", None), ("+a -b -c", None), ("+a -b +a", 1), ("+a +b +a", 0.5)]:
            found = run_with(attempts).attempts
            self.assertEqual(agents.agreement(found, found[0]), share, attempts)

    def test_how_a_draft_is_asked_for(self):
        for attempts, later, settings, expected in [
                ("", 0, {}, (0, False, True)),
                ("", 1, {}, (agents.VARIED, False, True)),
                ("", 0, {"greedy": False}, (agents.VARIED, False, True)),
                ("-a", 0, {}, (agents.VARIED, False, True)),
                ("-a -b -c", 0, {}, (agents.VARIED, True, True)),
                ("-a -b +c", 0, {}, (agents.VARIED, False, True)),
                ("", 0, {"strategy": "direct"}, (0, False, False))]:
            call = agents.engineer_call(run_with(attempts, **settings), "draft", None, later)
            self.assertEqual((call.temperature, call.hard, bool(call.enough)), expected, (attempts, later, settings))
