"""Statistics, `report` and `rate`, on made-up results whose right answers can be worked by hand."""

import itertools
import json
import random
import shutil
import unittest
from pathlib import Path

from lab import report
from lab.experiments import plan, results, stats, wording
from lab.experiments.plan import Run
from lab.experiments.store import Store
from lab.experiments.summary import summarize
from parts.errors import InputError
from tests import support
from tests.made_up import experiment, result, stored
from tests.pages import HOSTILE, Page, sheet
from tests.support import cli


class Statistics(unittest.TestCase):
    def test_the_interval_is_wilsons(self):
        for solved, tasks, expected in ((0, 6, (0, 0.3903)), (6, 6, (0.6097, 1)), (13, 41, (0.1956, 0.4698))):
            self.assertEqual(tuple(round(end, 4) for end in stats.interval(solved / tasks, tasks)), expected)

    def test_the_p_value_is_that_of_trying_every_choice_of_signs(self):
        chance = random.Random(3)
        for _ in range(60):
            fifths = [chance.randint(-5, 5) for _ in range(chance.randint(1, 8))]
            totals = [abs(sum(signed)) for signed in itertools.product(*((gap, -gap) for gap in fifths))]
            expected = sum(total >= abs(sum(fifths)) for total in totals) / len(totals)
            self.assertAlmostEqual(stats.chance_of_gap([gap / 5 for gap in fifths]), expected)

    def test_many_tasks_give_the_binomial_p_value(self):
        self.assertAlmostEqual(stats.chance_of_gap([1] * 60 + [-1] * 40), 0.0569, delta=0.001)

    def test_seeds_and_folders_are_distinct(self):
        runs = experiment(["a/b", "a-b", "A-b"], ["m", "M"], ["team", "cot"], 200).planned()
        self.assertEqual(len({run.seed(0) for run in runs} | {run.seed(1) for run in runs}), 2 * len(runs))
        self.assertEqual(len({run.folder.lower() for run in runs}), len(runs))


class Findings(unittest.TestCase):
    def summary(self, planned, outcome):
        store = stored(support.folder(self), planned, outcome)
        return summarize(store.experiment, store.load())

    def test_the_task_is_the_unit_and_errors_are_left_out(self):
        def outcome(run):
            if run.task == "a":
                return result("a", passed=run.number == 1)
            return result("b") if run.number <= 2 else "busy"

        (only,) = self.summary(experiment(runs=4), outcome).contenders
        self.assertEqual((only.runs, only.solved, only.pass_at), (6, (1 / 4 + 1) / 2, {1: 0.625, 2: 0.75}))
        self.assertEqual(only.interval, stats.interval(0.625, 2))

    def test_many_runs_of_few_tasks_are_still_within_noise(self):
        summary = self.summary(experiment(strategies=["direct", "team"], runs=15),
                               lambda run: result(run.task, run.strategy == "team"))
        self.assertIn("m with direct is within noise", " ".join(wording.answer(summary)))

    def test_a_gap_on_many_tasks_is_clear(self):
        summary = self.summary(experiment("abcdefgh", strategies=["direct", "team"]),
                               lambda run: result(run.task, run.strategy == "team"))
        self.assertEqual(wording.answer(summary), ["m with team leads, solving 100% of 8 tasks.",
                                                   "The 95% interval for tasks like these is 68-100%.",
                                                   "It is clearly ahead of m with direct."])

    def test_finishing_one_easy_task_does_not_win(self):
        def outcome(run):
            return "no credit" if run.model == "broke" and run.task != "a" else result(run.task, run.task != "f")

        self.assertEqual(self.summary(experiment("abcdef", ["broke", "m"]), outcome).contenders[0].model, "m")

    def test_unverified_is_never_solved(self):
        mixed = self.summary(experiment(), lambda run: result("a", False) if run.task == "a" else
                             result("b", None, verified=False))
        self.assertEqual((mixed.contenders[0].solved, mixed.contenders[0].tasks), (0, 1))
        self.assertIn("for having no hidden checks: b", wording.troubles(mixed)[0])
        alone = self.summary(experiment(), lambda run: result(run.task, None, verified=False))
        self.assertIsNone(alone.contenders[0].solved)
        self.assertIn("Nothing is verified", wording.answer(alone)[0])

    def test_ranking_is_by_verdict_then_ux_then_time_then_complexity(self):
        made = [result("a", False, time=1), result("a", time=9, complexity=2), result("a", time=9), result("a", time=5),
                result("a", time=99), result("a", time=1), result("a", False, metrics=None)]
        store = stored(support.folder(self), experiment("a", runs=7), lambda run: made[run.number - 1])
        for number, ux in ((1, 5), (5, 4), (6, 1)):
            results.write_rating(store.home(Run("a", "m", "team", number)), ux)
        self.assertEqual([row.run.number for row in report.publish(store).ranked["a"]], [5, 4, 3, 2, 6, 1, 7])


class Reports(unittest.TestCase):
    def setUp(self):
        self.root = support.folder(self)
        self.first = Run("a", "m", "team", 1)

    def test_names_and_errors_stay_text_in_the_page_and_the_sheet(self):
        planned = experiment([HOSTILE, "=1+1", " @x", "a;-2"], [HOSTILE, "+m"])
        report.publish(stored(self.root, planned, lambda run: "\t=bad()" if run.task == " @x" else result(run.task)))
        page = Page(self.root / "report.html")
        self.assertEqual(page.active(), [])
        self.assertEqual([link for link in page.values("href") if not (self.root / link).is_file()], [])
        cells = {cell for line in sheet(self.root) for cell in line.values()}
        self.assertLessEqual({"'=1+1", "'@x", "a;'-2", "'+m", "'=bad()"}, cells)

    def test_each_kind_of_damage_is_named_and_the_rest_are_kept(self):
        store = stored(self.root, experiment())
        path = Path(store.home(self.first), "result.json")
        good = result("a")
        changes = [{"format": 2}, {"passed": "yes"}, {"task": "b"}, {"usage": None}, {"metrics": {"lloc": 1}},
                   {"credibility": {"score": float("nan")}}, {"hidden": {"passed": "1", "total": "1"}}]
        for damage in [b"", b"[]", b"\xff\xfe", path.read_bytes()[:90],
                       *(json.dumps({**good, **change}).encode() for change in changes)]:
            path.write_bytes(damage)
            contents = report.publish(store).contents
            self.assertEqual(([row.run.task for row in contents.rows], contents.missing), (["b"], [self.first]), damage)
            self.assertIn(str(path), contents.damaged[0])
        done = cli("report", self.root)
        self.assertEqual(done.returncode, 1)
        self.assertIn(f"Damaged: {path}", done.stdout)

    def test_a_damaged_rating_loses_no_run(self):
        store = stored(self.root, experiment())
        Path(store.home(self.first), "rating.json").write_text('{"ux": 9, "time": 1}')
        contents = store.load()
        self.assertEqual((len(contents.rows), len(contents.damaged)), (2, 1))

    def test_a_damaged_manifest_is_refused(self):
        path = self.root / "experiment.json"
        for change in ({"runs": 10**9}, {"runs": "1"}, {"models": [1]}, {"tasks": []}, {"shards": 0}):
            plan.write(experiment()._replace(**change), path)
            self.assertRaisesRegex(InputError, "damaged", Store, str(self.root))

    def test_a_newer_manifest_is_named_as_such(self):
        for change in ({"format": 99}, {"a_later_setting": 1}):
            (self.root / "experiment.json").write_text(json.dumps({"format": 1, **experiment()._asdict(), **change}))
            self.assertRaisesRegex(InputError, "newer threehats", Store, str(self.root))

    def test_a_rating_survives_rebuilding_and_merging(self):
        planned = experiment(runs=2)
        one, two = (stored(self.root / name, planned) for name in ("one", "two"))
        second = Run("a", "m", "team", 2)
        self.assertIn("It ranks 1 of 2 for a", cli("rate", two.home(second), 5).stdout)
        Path(two.home(second), "report.html").unlink()
        self.assertEqual(cli("report", two.folder).returncode, 0)
        self.assertEqual(cli("report", one.folder, two.folder, "--out", self.root / "all").returncode, 0)
        for folder in (two.folder, self.root / "all"):
            best = sheet(folder)[0]
            self.assertEqual((best["run"], best["ux"]), ("2", "5"))
            self.assertIn("Your UX score" "5 of 5", Page(Path(folder, best["folder"], "report.html")).text)

    def test_a_single_run_is_rebuilt_and_rated(self):
        store = stored(self.root / "experiment", experiment())
        folder = shutil.copytree(store.home(self.first), self.root / "run")
        self.assertEqual(json.loads(cli("rate", folder / "report.html", 4, "--json").stdout)["ux"], 4)
        (folder / "report.html").unlink()
        self.assertEqual(cli("report", folder).returncode, 0)
        self.assertIn("4 of 5", Page(folder / "report.html").text)

    def test_bad_input_gets_one_line(self):
        one, other = stored(self.root / "one", experiment()), stored(self.root / "other", experiment(runs=2))
        run = one.home(self.first)
        for args, words in (
            (("report", one.folder, other.folder), "--runs is 2, not 1"),
            (("report", one.folder, run), "one kind"),
            (("report", self.root), "holds no results"),
            (("report", one.folder, "--out", self.root), "holds files but no experiment"),
            (("rate", one.folder, 3), "whole experiment"),
            (("rate", run), "needs a terminal"),
        ):
            done = cli(*args)
            self.assertEqual((done.returncode, len(done.stderr.splitlines())), (2, 1), done.stderr)
            self.assertIn(words, done.stderr)
        self.assertEqual(cli("rate", run, 6).returncode, 2)
        self.assertIsNone(results.read_rating(run))
