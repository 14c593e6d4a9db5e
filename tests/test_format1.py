"""What release c94ed11 stored opens whole. Only the command line is used, as that is all that users rely on."""

import json
import shutil
import unittest

from tests import support
from tests.pages import Page, sheet
from tests.server import Server

RIGHT = "def scale(x):\n    return x * 2\n"
COMPARE = ("compare", "--task", "tasks/double.py", "--task", "tasks/triple.py", "--model", "model-written",
           "--strategy", "direct", "--strategy", "team", "--out", "experiment")


class Stored(unittest.TestCase):
    def setUp(self):
        self.root = shutil.copytree(support.ROOT / "tests" / "data" / "format1", support.folder(self) / "copy")
        for page in self.root.rglob("report.html"):
            page.unlink()

    def cli(self, *args, reply=RIGHT, status=0):
        with Server([f"```python\n{reply}```"]) as server:
            done = support.cli(*args, "--json", cwd=self.root, env={"OLLAMA_HOST": server.url})
        self.assertEqual(done.returncode, status, done.stderr)
        self.requests = server.requests
        return json.loads(done.stdout)

    def assertShows(self, folder, *pieces):
        text = Page(self.root / folder / "report.html").text
        self.assertEqual([piece for piece in pieces if piece not in text], [])

    def stored(self):
        return {path: path.read_bytes() for path in self.root.rglob("*.json*")}

    def test_a_run_keeps_its_whole_story(self):
        self.cli("report", "run")
        self.assertShows("run", "Multiply x by 2.", "Return twice the argument.", "return x * x", "return x * 2",
                         "scale(1) returned 1, expected 2", "Multiply by 2, not by x.", "assert scale(-1) == -2",
                         "assert scale(3) == 6", "perplexity 1.28", "model-written")

    def test_a_run_is_rated(self):
        self.assertEqual(self.cli("rate", "run", 4)["ux"], 4)
        self.assertShows("run", "4 of 5")

    def test_a_run_is_revised_with_its_code_and_tests(self):
        result = self.cli("--from", "run", "--describe", "Add a docstring.", "--strategy", "repair", "--model", "m")
        self.assertIn("return x * 2", self.requests[0]["messages"][-1]["content"])
        self.assertIn("assert scale(3) == 6", result["tests"])

    def test_a_transcript_replays_to_the_same_code(self):
        result = self.cli("--task", "tasks/double.py", "--replay", "run/transcript.jsonl")
        self.assertEqual((result["passed"], result["code"], result["source"]), (True, RIGHT, "replay"))

    def test_an_experiment_keeps_every_cell_of_its_sheet_and_its_rating(self):
        before = sheet(self.root / "experiment")
        for args, folder in (((), "experiment"), (("--out", "merged"), "merged")):
            found = self.cli("report", "experiment", *args)
            self.assertEqual([(one["strategy"], one["solved"]) for one in found["contenders"]],
                             [("team", 1), ("direct", 0.5)])
            self.assertEqual([{column: line[column] for column in before[0]} for line in sheet(self.root / folder)],
                             before)
            self.assertShows(f"{folder}/{before[0]['folder']}", "5 of 5", "x + x + 0")

    def test_a_new_rating_ranks_an_experiment_again(self):
        best = sheet(self.root / "experiment")[0]["folder"]
        self.assertEqual(self.cli("rate", f"experiment/{best}", 1)["rank"], 2)

    def test_an_experiment_resumes(self):
        before = self.stored()
        found = self.cli("compare", "--task", "tasks/plain.py", "--model", "model-written", "--strategy", "direct",
                         "--strategy", "cot", "--out", "unfinished")
        self.assertEqual(([one["solved"] for one in found["contenders"]], len(self.requests)), ([1, 1], 1))
        self.assertLessEqual(before.items(), self.stored().items())

    def test_an_experiment_whose_checks_are_now_stricter_is_not_added_to(self):
        before = self.stored()
        self.assertIn("another release's reading of the same file", self.cli(*COMPARE, status=2)["error"])
        self.assertEqual((self.requests, self.stored()), ([], before))

    def test_samples_are_never_added_to_repeats_at_temperature_0(self):
        manifest = self.root / "experiment" / "experiment.json"
        manifest.write_text(manifest.read_text().replace('"runs": 1', '"runs": 2'))
        self.assertIn("all start at temperature 0", self.cli(*COMPARE, "--runs", 2, status=2)["error"])

    def test_shards_of_a_grade_merge(self):
        found = self.cli("report", "grade1", "grade2", "--out", "whole")
        self.assertEqual([result["passed"] for result in found["results"]], [True, True, False, False, True])
        self.assertEqual((found["pass@1"], found["missing"]), (0.6, []))

    def test_a_backlogs_run_keeps_its_stories_and_its_code(self):
        self.assertEqual(self.cli("rate", "stories", 3)["ux"], 3)
        self.cli("report", "stories", "stories/parts/1")
        self.assertShows("stories", "I want to cancel a room", "I want to order pizza", "take_2", "3 of 5")
        self.assertShows("stories/parts/1", "Keep a list, and print it.")

    def test_a_backlogs_experiment_opens(self):
        found = self.cli("report", "stories-experiment")
        self.assertEqual((found["finished"], found["damaged"]), (1, []))
        self.assertShows(found["best"]["library"], "I want to borrow a book")

    def test_reporting_changes_nothing_that_was_stored(self):
        before = self.stored()
        for folder in ("run", "experiment", "stories", "stories-experiment"):
            self.cli("report", folder)
        self.assertEqual(self.stored(), before)
