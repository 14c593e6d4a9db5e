"""The figures beside the share solved: reasons, cuts, estimates, labels, skips, sureness and Halstead's count."""

import contextlib
import io
import unittest

from lab import report
from lab.experiments import wording
from parts.box.checks import Outcome
from parts.results import record
from tests import support
from tests.made_up import CODE, attempt, experiment, result, stored
from tests.pages import Page, sheet


def graded(*statuses, **changes):
    hidden = record.tally([Outcome("a check", status, number=number) for number, status in enumerate(statuses)])
    passed = "passed" in statuses and set(statuses) <= {"passed", "skipped"}
    return result("a", passed, hidden=hidden, **changes)


def ended(ending, code=CODE):
    made = graded("syntax error", code=code, attempts=[attempt(code, ending=ending)])
    made["usage"]["cut"] = int(bool(ending))
    return made


class Figures(unittest.TestCase):
    def publish(self, made, **changes):
        """Report on one task, with a run for each of `made`."""
        root = support.folder(self)
        planned = experiment("a", runs=len(made), **changes)
        store = stored(root, planned, lambda run: made[run.number - 1])
        summary = report.publish(store)
        with contextlib.redirect_stdout(io.StringIO()) as screen:
            report.show(summary, store)
        self.screen = [" ".join(line.split()) for line in screen.getvalue().splitlines()]
        self.page, self.lines = Page(root / "report.html").text, sorted(sheet(root), key=lambda line: int(line["run"]))
        return summary

    def column(self, name):
        return [line[name] for line in self.lines]

    def test_each_failed_run_has_one_reason(self):
        self.publish([graded("passed"), graded("passed", "wrong value", "timeout"), graded("wrong value"),
                      graded("skipped", "exception"), graded("timeout"), ended("", ""), ended("cut off"),
                      ended("still thinking", ""), graded("skipped")])
        self.assertEqual(self.column("failure"), ["", "wrong value", "wrong value", "exception", "timeout", "no code",
                                                  "cut off", "still thinking", "no test ran"])
        self.assertIn("model strategy failed wrong value exception timeout no code cut off still thinking no test ran "
                      "replies cut", self.screen)
        self.assertIn("m team 8 of 9 2 1 1 1 1 1 1 2", self.screen)
        self.assertIn("2 runs failed for lack of room", self.page)

    def test_a_cut_is_counted_in_a_run_that_passed(self):
        made = graded("passed", attempts=[attempt("", ending="cut off"), attempt(CODE)], chosen=1)
        made["usage"]["cut"] = 1
        self.publish([made])
        self.assertIn("m team 0 of 1 1", self.screen)

    def test_an_estimate_is_marked_wherever_it_is_shown(self):
        guessed = result("a", tokens_out=700)
        guessed["usage"]["estimated"] = True
        self.publish([guessed, result("a", tokens_out=854)])
        for text in (self.page, "\n".join(self.screen)):
            self.assertEqual(text.count("777"), text.count("~777"))
            self.assertIn("~ marks an estimate", text)
        self.assertEqual(self.column("tokens_estimated"), ["True", "False"])
        self.publish([result("a")])
        self.assertNotIn("~", "".join(self.screen))

    def test_plus_needs_base_too(self):
        pairs = ("passed", "passed"), ("passed", "timeout"), ("wrong value", "passed"), ("passed",)
        summary = self.publish([graded(*pair, labels=["base", "plus"]) for pair in pairs])
        self.assertEqual(self.column("labels_passed"), ["base plus", "base", "", "base"])
        head, row = wording.standings(summary)
        self.assertEqual(list(zip(head, row))[4:6], [("base", "75%"), ("plus", "25%")])

    def test_a_skip_is_neither_passed_nor_failed(self):
        self.publish([graded("passed", "skipped", "passed")])
        self.assertIn("a 2 of 2", self.screen)
        self.assertIn("neither passed nor failed: 1 test", self.page)

    def test_sure_answers_and_the_wrong_ones_among_them(self):
        pairs = (True, True), (True, True), (False, True), (False, False), (False, False), (True, False)
        summary = self.publish([result("a", passed, sure=sure) for passed, sure in pairs])
        self.assertEqual(wording.sureness(summary)[1], ["m", "team", "3 of 6", "1", "2"])

    def test_the_textbook_count_ranks_and_is_never_weighed_against_radons(self):
        slow = result("a", time=9)
        slow["metrics"]["halstead"]["time"] = 0
        self.publish([slow, result("a", time=3)])
        self.assertEqual((self.column("rank"), self.column("halstead_time")), (["2", "1"], ["9", "3"]))
        older = result("a", time=0, complexity=2)
        del older["metrics"]["textbook"]
        self.publish([older, result("a", time=9)])
        self.assertEqual((self.column("rank"), self.column("halstead_count")), (["2", "1"], ["radon", "textbook"]))
        self.assertIn("only radon's Halstead count", self.page)

    def test_runs_at_temperature_0_give_no_pass_at_k(self):
        for changes, sampled in (({}, True), ({"greedy": True}, False), ({"temperature": 0}, False),
                                 ({"greedy": True, "temperature": 0.5}, True)):
            self.publish([result("a")] * 2, **changes)
            self.assertEqual(("pass@2" in self.page, "not samples" in self.page), (sampled, not sampled), changes)
