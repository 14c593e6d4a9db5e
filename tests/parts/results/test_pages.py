"""The page shell, the charts and a run's page."""

import math
import random
import unittest

from parts.results import run_page
from parts.results.pages import charts, listings, markup
from tests import made_up, support
from tests.pages import HOSTILE, Page


class Markup(unittest.TestCase):
    def test_any_text_comes_back_as_itself(self):
        chance = random.Random(1)
        for _ in range(300):
            text = "".join(chance.choices(["<", ">", "&", '"', "'", "b", "/", "=", " ", "&lt;", "<!--", "é"], k=12))
            page = Page(markup.tag("p", [[text]], title=text))
            self.assertEqual((page.text, page.elements), (text, [("p", {"title": text})]))

    def test_markup_that_is_spliced_into_text_is_text_again(self):
        self.assertEqual(Page(markup.join(markup.tag("b", "x") + "<i>")).elements, [])


class Listings(unittest.TestCase):
    def test_shading_never_changes_the_code(self):
        chance = random.Random(2)
        for _ in range(200):
            source = "x" + "".join(chance.choices(["a", "<", " ", "\n", "\t", "    b", "\f"], k=20)) + "y"
            reply = f"Here:\n```python\n{source}\n```"
            cuts = [0, *sorted(chance.sample(range(len(reply)), 8)), len(reply)]
            tokens = [(reply[start:end], -3 * chance.random()) for start, end in zip(cuts, cuts[1:])]
            self.assertEqual(Page(listings.code(source, tokens)).text, Page(listings.code(source)).text)

    def test_only_the_doubtful_token_is_shaded(self):
        tokens = [("I think x", -5), ("\n```\nx", 0), (" = ", 0), ("42", math.log(0.25)), ("\n```", -5)]
        shown = listings.code("import re\nx = 42\n", tokens)
        self.assertEqual(Page(shown).values("title"), ["25%"])
        self.assertIn('x = <span class="d3" title="25%">42</span>', shown)

    def test_a_diff_marks_lines_that_look_like_its_own_headings(self):
        page = Page(listings.diff("a\n-- b\n", "a\n++ c\n"))
        self.assertEqual((page.text, page.values("data-mark")), ("a-- b++ c", [" ", "-", "+"]))


class Charts(unittest.TestCase):
    def test_points_are_where_their_values_say(self):
        point = charts.Point(250, 0.75)
        page = Page(charts.scatter("t", [point], x=charts.axis_to(1000), y=charts.PERCENT, height=200))
        self.assertEqual((page.values("cx"), page.values("cy")), (["25.00%"], ["50.0"]))

    def test_an_axis_reaches_its_largest_value_in_few_ticks(self):
        for largest in (0, 0.3, 1, 4, 4.01, 7, 39.9, 100, 101, 123456):
            axis = charts.axis_to(largest)
            self.assertGreaterEqual(axis.high, largest)
            self.assertIn(len(axis.ticks), range(2, 7))

    def test_labels_of_points_in_one_place_do_not_cover_each_other(self):
        page = Page(charts.scatter("t", [charts.Point(1, 1, label=name) for name in ("cot", "team", "direct")]))
        places = {(found["y"], found["dx"]) for name, found in page.elements if name == "text"}
        self.assertEqual(len(places), 3)


class RunPage(unittest.TestCase):
    def page(self, result):
        folder = support.folder(self)
        run_page.write(result, folder)
        return Page(folder / "report.html")

    def test_it_tells_the_story(self):
        wrong = made_up.attempt("def double(x):\n    return x + 3\n", results=["double(2) gave 5"], fix="Use *.")
        scored = {"score": 40, "gate": {"factor": 0.5, "note": "no example was run"},
                  "pillars": [{"name": "structure", "weight": 15, "points": 86, "notes": ["too deep (-14)"]}]}
        attempts = [wrong, made_up.attempt(made_up.CODE, 0)]
        page = self.page(made_up.result(attempts=attempts, chosen=1, credibility=scored))
        for words in ("Passed.", "Multiply.", "double(2) gave 5", "Use *.", "repair of 1", "86 of 100",
                      "too deep (-14)", "scaled by 0.50, because no example was run", "assert double(2) == 4"):
            self.assertIn(words, page.text)
        self.assertEqual([mark for mark in page.values("data-mark") if mark in "+-"], ["-", "+"])

    def test_every_text_stays_text(self):
        outcome = dict.fromkeys(("check", "status", "expected", "got", "error", "variables"), HOSTILE)
        texts = dict.fromkeys(("description", "model", "strategy", "code", "plan", "stop", "previous"), HOSTILE)
        page = self.page(made_up.result(
            HOSTILE, False, **texts, tests=[HOSTILE], tokens=[[HOSTILE, -2]],
            attempts=[made_up.attempt(HOSTILE, results=[HOSTILE], fix=HOSTILE)],
            hidden={"passed": 0, "skipped": 0, "total": 1, "outcomes": [outcome]}))
        self.assertEqual(page.active(), [])
        self.assertIn("<script>alert(1)</script>", page.text)
        self.assertNotIn("\x1b", page.text)

    def test_unverified_is_never_called_passed(self):
        text = self.page(made_up.result(passed=None, verified=False)).text
        self.assertIn("Unverified.", text)
        self.assertNotIn("Passed.", text)

    def test_a_run_without_code(self):
        result = made_up.result(passed=False, code="", attempts=[made_up.attempt("")], metrics=None)
        self.assertIn("The model gave no usable code.", self.page(result).text)

    def test_a_revision_shows_its_diff_and_the_change_in_metrics(self):
        before = made_up.result(time=25.0)["metrics"]
        page = self.page(made_up.result(previous="def double(x):\n    return x + x\n", previous_metrics=before))
        self.assertIn("return x + x", page.text)
        self.assertIn("Time (s)" "25.0" "10.0" "-15.0", page.text)
