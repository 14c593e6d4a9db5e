"""The promises that the credibility score makes, whatever its exact numbers."""

import random
import unittest

import metrics
from parts.analysis import credibility

TIDY = "def f(x):\n    return x + 1\n"
PLAIN = """\
import os
def f(x):
    spare = 0
    for a in x:
        for b in x:
            if a and b or a > b:
                return a
"""
PASS, WRONG = "passed", "wrong value"
SURE, UNSURE = [-0.001] * 50, [-0.1, -1.2] * 25


def scored(code=TIDY, examples=(PASS,), **evidence):
    return credibility.score(metrics.measure(code), examples=examples, **evidence)


def score(*args, **evidence):
    return scored(*args, **evidence)["score"]


class Credibility(unittest.TestCase):
    def test_the_worked_example_of_the_docs(self):
        code = "def sign(x):\n    if x < 0:\n        return -1\n    return 1\n"
        result = scored(code, tests=[PASS, PASS, PASS, WRONG], agreement=0.25)
        self.assertEqual([pillar["points"] for pillar in result["pillars"]], [None, 80.8, 100, 75])
        self.assertEqual(result["score"], round(0.725 * (15 * 80.8 + 25 * 100 + 30 * 75) / 70, 1))
        self.assertEqual(result["pillars"][3]["notes"],
                         ["25% of the other attempts behave the same (-20)", "wrong value in 1 of 4 tests (-5)"])

    def test_tidy_code_that_fails_is_below_plain_code_that_passes(self):
        failing = score(TIDY, [PASS] * 99 + [WRONG], tests=[PASS] * 5, logprobs=SURE, agreement=1)
        self.assertLess(failing, score(PLAIN, tests=[WRONG] * 5, logprobs=UNSURE, agreement=0, cpu_seconds=5))

    def test_without_examples_the_tests_gate(self):
        failing, unchecked, passing = (score(TIDY, (), tests=tests) for tests in ([WRONG], [], [PASS]))
        self.assertTrue(failing < unchecked < passing < score(TIDY))
        self.assertLess(score(TIDY, (), tests=[PASS, WRONG], logprobs=SURE), score(PLAIN, (), tests=[PASS, PASS]))

    def test_code_that_does_nothing_or_does_not_parse_scores_zero(self):
        for code in "", "# a comment", "import os", "def f(x):\n 'To do.'", "class C:\n def f(self): return None":
            with self.subTest(code):
                self.assertEqual(score(code, logprobs=SURE), 0)
        self.assertEqual(credibility.score(None, examples=["syntax error"], logprobs=SURE)["score"], 0)
        self.assertGreater(score("print(input())"), 90)

    def test_useless_log_probabilities_are_left_out(self):
        for logprobs in [0.0] * 9, [-9999.0] * 9, [0, 0, -100], [float("nan")], [float("-inf")] * 2 + [-0.1]:
            with self.subTest(logprobs):
                self.assertEqual(scored(PLAIN, logprobs=logprobs), scored(PLAIN))
        self.assertIsNone(scored(PLAIN)["pillars"][0]["points"])
        self.assertEqual(scored(logprobs=[*UNSURE, -9999]), scored(logprobs=UNSURE))

    def test_every_term_moves_and_is_named(self):
        cases = {
            "perplexity": {"logprobs": [-0.3] * 9},
            "below even odds": {"logprobs": [-0.01] * 9 + [-0.8]},
            "complexity": {"code": "def f(x):\n return x or 1"},
            "nesting": {"code": "def f(x):\n with x: return 1"},
            "logical lines": {"code": "def f(x):\n" + " print(x)\n" * 9},
            "repeated import": {"code": "import os\nos.sep\nimport os\nos.sep"},
            "undefined name": {"code": "def f(x):\n return y"},
            "unused import": {"code": "import os\n" + TIDY},
            "exception in 1 of 1 test": {"tests": ["exception"]},
            "CPU time": {"cpu_seconds": 2},
            "other attempts": {"agreement": 0.5},
        }
        for words, change in cases.items():
            with self.subTest(words):
                result = scored(**change)
                self.assertLess(result["score"], score())
                self.assertIn(words, " ".join(note for pillar in result["pillars"] for note in pillar["notes"]))

    def test_whitespace_and_a_test_that_does_not_parse_cost_nothing(self):
        self.assertEqual(score("x = 1 \n" + TIDY, tests=[PASS, "syntax error"]), 100)

    def test_passing_one_more_check_never_lowers_the_score(self):
        rng, measured, statuses = random.Random(4), metrics.measure(PLAIN), (PASS, WRONG, "timeout")
        for _ in range(300):
            checks = {kind: rng.choices(statuses, k=rng.randint(0, 4)) for kind in ("examples", "tests")}
            before = credibility.score(measured, **checks)["score"]
            checks[rng.choice(list(checks))][:1] = [PASS]
            self.assertTrue(0 <= before <= credibility.score(measured, **checks)["score"] <= 100, checks)
