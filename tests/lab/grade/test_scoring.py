"""`grade` through the real command line, and the merging of its shards."""

import contextlib
import io
import itertools
import json
import os
import signal
import subprocess
import unittest
from xml.etree import ElementTree

from lab.grade import grades
from parts.errors import InputError
from tests.support import cli, command, environment, folder, heed_ctrl_c, wait_for

HUMANEVAL = [
    {"task_id": "T/0", "prompt": 'def add(a, b):\n    """Add."""\n', "entry_point": "add",
     "test": "def check(candidate):\n    assert candidate(2, 3) == 5\n"},
    {"task_id": "T/1", "prompt": 'def twice(x):\n    return 2 * x\n\ndef half(x):\n    """Undo twice."""\n',
     "entry_point": "half", "test": "def check(candidate):\n    assert candidate(twice(4)) == 4\n"},
    {"task_id": "T/2", "prompt": "", "entry_point": "unused", "test": "def check(candidate): pass"},
]
SAMPLES = [
    {"task_id": "T/0", "completion": "    return a + b\n", "model": "mine"},
    {"task_id": "T/1", "solution": "twice = half = lambda x: x"},
    {"task_id": "T/0", "completion": "    while True: pass\n"},
    {"task_id": "T/1", "solution": "def half(x): return x // 2"},
    {"task_id": "T/0", "completion": "    return a +\n"},
]
PLUS = {"task_id": "Mbpp/900", "entry_point": "neg", "prompt": '"""\nNegate.\n"""\n', "atol": 0,
        "canonical_solution": "def neg(x): return -x", "base_input": [[0]], "plus_input": [[1]]}
SUITE = '''import unittest
def double(x):
    "Twice x."
class T(unittest.TestCase):
    def test_two(self): self.assertEqual(double(2), 4)
    def test_zero(self): self.assertEqual(double(0), 0)
    @unittest.skip("later")
    def test_later(self): pass
'''


class GradeTest(unittest.TestCase):
    def setUp(self):
        self.folder = folder(self)
        self.tasks = self.write("tasks.jsonl", HUMANEVAL)

    def write(self, name, records):
        path = self.folder / name
        path.write_text("".join(json.dumps(record) + "\n" for record in records), encoding="utf-8")
        return path

    def grade(self, samples, *more, task=None):
        done = cli("grade", self.write("samples.jsonl", samples), "--task", task or self.tasks, "--json", *more,
                   cwd=self.folder)
        self.assertEqual(done.returncode, 0, done.stderr)
        return json.loads(done.stdout)

    def results(self, name):
        return [json.loads(line) for line in (self.folder / name / "results.jsonl").read_text().splitlines()]

    def merge(self, names, out):
        with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
            return grades.merge([str(self.folder / name) for name in names], str(self.folder / out))

    def test_results_are_in_order_and_in_human_evals_form(self):
        summary = self.grade(SAMPLES, "--timeout", "0.2", "--jobs", "3", "--k", "2,3")
        self.assertEqual([(result["task_id"], result["passed"]) for result in summary["results"]],
                         [("T/0", True), ("T/1", False), ("T/0", False), ("T/1", True), ("T/0", False)])
        self.assertAlmostEqual(summary["pass@1"], (1 / 3 + 1 / 2) / 2)
        self.assertAlmostEqual(summary["pass@2"], (2 / 3 + 1) / 2)
        self.assertNotIn("pass@3", summary)
        written = self.results(summary["run_dir"])
        self.assertEqual([result["result"] for result in written[:3]],
                         ["passed", "failed: wrong value: half(twice(4)) gave 8, expected 4", "timed out"])
        self.assertTrue(all(sample.items() <= result.items() for sample, result in zip(SAMPLES, written)))

    def test_many_samples_of_tasks_in_turn_keep_their_order(self):
        bodies = {"T/0": "def add(a, b): return a + b + {}", "T/1": "def half(x): return x // 2 + {}"}
        samples = [{"task_id": task, "solution": code.format(n % 3)}
                   for n in range(40) for task, code in bodies.items()]
        self.grade(samples, "--jobs", "2", "--shard", "2/3", "--out", "out")
        self.assertEqual([(result["sample_index"], result["passed"]) for result in self.results("out")],
                         [(index, index // 2 % 3 == 0) for index in range(1, 80, 3)])

    def test_pass_at_k_equals_counting_every_draw(self):
        for samples, passed, k in itertools.product(range(3, 8), range(4), range(1, 4)):
            draws = [min(draw) < passed for draw in itertools.combinations(range(samples), k)]
            self.assertAlmostEqual(grades.pass_at(k, samples, passed), sum(draws) / len(draws))

    def test_mbpp_task_files_and_built_in_names(self):
        mbpp = self.write("mbpp.jsonl", [{"task_id": 7, "text": "One.", "code": "def check(): return 1",
                                          "test_list": ["assert check() >= 1", "assert check() <= 1"]}])
        (self.folder / "double.py").write_text('def double(x):\n    "Twice x."\nassert double(2) == 4\n')
        samples = [{"task_id": 7, "completion": "check = lambda: 1"}, {"task_id": "7", "solution": "check = int"},
                   {"task_id": "double", "completion": "    return 2 * x"},
                   {"task_id": "slugify", "solution": "slugify = str.lower"}]
        summary = self.grade(samples, "--task", "double.py", "--task", "slugify", task=mbpp)
        self.assertEqual([result["passed"] for result in summary["results"]], [True, False, True, False])
        self.assertEqual(summary["tasks"], 3)

    def refused(self, samples, task):
        done = cli("grade", self.write("samples.jsonl", samples), "--task", task, cwd=self.folder)
        self.assertEqual(done.returncode, 2, done.stdout)
        return done.stderr

    def test_base_and_plus_are_reported_also_after_a_merge(self):
        samples = [{"task_id": "Mbpp/900", "completion": f"def neg(x): return {body}"} for body in ("-x", 0, 1, 0)]
        plus = self.write("plus.jsonl", [PLUS])
        for shard in "12":
            self.grade(samples, "--shard", f"{shard}/2", "--out", shard, task=plus)
        summary = self.merge("12", "all")[0]
        self.assertEqual((summary["base"], summary["plus"], summary["pass@1"]),
                         ({"pass@1": 0.75}, {"pass@1": 0.25}, 0.25))
        self.assertEqual([(result["base_passed"], result["plus_passed"]) for result in self.results("all")],
                         [(True, True), (True, False), (False, False), (True, False)])

    def test_evalpluss_folders_are_read_in_order(self):
        (task := self.folder / "samples/Mbpp_900").mkdir(parents=True)
        for name, body in (("10.py", "0"), ("2.py", "-x"), ("notes.txt", "")):
            (task / name).write_text(f"def neg(x): return {body}")
        done = cli("grade", task.parent, "--task", self.write("plus.jsonl", [PLUS]), "--out", "out", cwd=self.folder)
        self.assertIn("base pass@1  100.0%\nplus pass@1   50.0%", done.stdout)
        self.assertEqual([(result["file"], result["passed"]) for result in self.results("out")],
                         [("Mbpp_900/2.py", True), ("Mbpp_900/10.py", False)])

    def test_mbpp_plus_samples_are_refused_against_the_original(self):
        mbpp = self.write("mbpp.jsonl", [{"task_id": 7, "text": "", "code": "", "test_list": ["assert 1"]}])
        self.assertIn("signatures differ", self.refused([{"task_id": "Mbpp/7", "solution": ""}], mbpp))

    def test_a_broken_reference_is_no_fault_of_a_samples(self):
        broken = self.write("broken.jsonl", [{**PLUS, "plus_input": [[None]]}])
        self.assertIn("reference", self.refused([{"task_id": "Mbpp/900", "solution": "neg = abs"}], broken))
        posing = {"task_id": "Mbpp/900", "solution": "class BrokenReference(Exception): pass\nraise BrokenReference(1)"}
        self.assertEqual(self.grade([posing], task=self.write("plus.jsonl", [PLUS]))["pass@1"], 0)

    def test_each_test_of_a_suite_has_its_outcome(self):
        (self.folder / "double.py").write_text(SUITE)
        samples = [{"task_id": "double", "completion": f"    return {body}"} for body in ("2 * x", "x * x * x")]
        summary = self.grade(samples, "--junit", "junit.xml", task="double.py")
        self.assertEqual((summary["pass@1"], summary["tests"]), (0.5, {"passed": 3, "skipped": 2, "wrong value": 1}))
        totals = ElementTree.parse(self.folder / "junit.xml").getroot().attrib
        self.assertEqual((totals["tests"], totals["failures"], totals["skipped"]), ("6", "1", "2"))

    def test_a_package_that_a_test_lacks_is_the_users_set_up(self):
        (self.folder / "double.py").write_text("import no_such_package\n" + SUITE + "no_such_package.go()\n")
        samples = [{"task_id": "double", "solution": "def double(x): return 2 * x"}]
        self.assertIn("no_such_package", self.refused(samples, "double.py"))

    def test_a_sample_is_not_mended(self):
        self.assertEqual(self.grade([{"task_id": "T/0", "completion": "    return a + b\ninput()"}])["pass@1"], 0)

    def test_credibility_comes_from_the_shown_examples_alone(self):
        (self.folder / "double.py").write_text('def double(x):\n    """\n    >>> double(2)\n    4\n    """\n'
                                               "assert double(3) == 6\n")
        samples = [{"task_id": "double", "solution": f"def double(x):\n    return x {rest}\n"}
                   for rest in ("* 2", "+ 2", "- 2", "+")]
        right, lucky, wrong, broken = self.grade(samples, "--credibility", task="double.py")["results"]
        self.assertEqual((right["passed"], lucky["passed"]), (True, False))
        self.assertAlmostEqual(right["credibility"], lucky["credibility"], delta=1)
        self.assertGreater(lucky["credibility"], wrong["credibility"])
        self.assertEqual(broken["credibility"], 0)

    def test_a_bad_line_is_named_before_anything_runs(self):
        good = json.dumps(SAMPLES[0]) + "\n\n"
        for line, cause in (("{", "not valid JSON"), ('{"task_id": "T/9", "solution": ""}', "unknown task 'T/9'"),
                            ('{"solution": ""}', "no task_id"), ('{"task_id": "T/0", "completion": null}', "no code")):
            (self.folder / "bad.jsonl").write_text(good + line)
            done = cli("grade", "bad.jsonl", "--task", self.tasks, cwd=self.folder)
            self.assertEqual(done.returncode, 2)
            self.assertIn(f"bad.jsonl:3: {cause}", done.stderr)
        self.assertFalse((self.folder / "runs").exists())

    def test_a_task_without_checks_passes_nothing(self):
        (self.folder / "idea.txt").write_text("A calculator.")
        done = cli("grade", self.write("s.jsonl", [{"task_id": "idea", "solution": ""}]), "--task",
                   self.folder / "idea.txt")
        self.assertEqual(done.returncode, 2)
        self.assertIn("no checks", done.stderr)

    @unittest.skipUnless(os.path.exists("/dev/stdin"), "there is no /dev/stdin")
    def test_samples_may_come_through_a_pipe(self):
        done = cli("grade", "/dev/stdin", "--task", self.tasks, stdin=json.dumps(SAMPLES[0]))
        self.assertIn("pass@1  100.0%", done.stdout)

    def test_shards_merge_into_the_whole_and_gaps_are_named(self):
        samples = [*SAMPLES[:2], *SAMPLES[3:]]
        whole = self.grade(samples, "--out", "whole")
        for shard in "123":
            self.grade(samples, "--shard", f"{shard}/3", "--out", shard)
        summary, status = self.merge(["3", "1", "1"], "part")
        self.assertEqual((summary["missing"], status), (["shard 2/3"], 1))
        summary, status = self.merge(["part", "2"], "all")
        self.assertEqual((summary["pass@1"], summary["results"], status), (whole["pass@1"], whole["results"], 0))
        self.assertEqual(self.results("all"), self.results("whole"))

        cut = self.folder / "1" / "results.jsonl"
        cut.write_text(cut.read_text()[:-9])
        self.assertEqual(self.merge("123", "cut")[0]["missing"], ["1 of the 2 samples of shard 1/3"])
        self.grade(samples[::-1], "--shard", "2/3", "--out", "other")
        with self.assertRaisesRegex(InputError, "other samples"):
            self.merge(["1", "other"], "mixed")

    @unittest.skipUnless(os.name == "posix", "it sends a signal")
    def test_ctrl_c_keeps_the_results_so_far(self):
        samples = self.write("s.jsonl", [SAMPLES[0], {"task_id": "T/0", "solution": "import time; time.sleep(25)"}])
        (temporary := self.folder / "tmp").mkdir()
        results = self.folder / "out" / "results.jsonl"
        with subprocess.Popen(command("grade", samples, "--task", self.tasks, "--out", results.parent),
                              env=environment(TMPDIR=str(temporary)), stderr=subprocess.DEVNULL,
                              preexec_fn=heed_ctrl_c) as process:
            wait_for(lambda: results.exists() and results.stat().st_size)
            process.send_signal(signal.SIGINT)
        self.assertEqual((process.returncode, len(self.results("out")), os.listdir(temporary)), (130, 1, []))
