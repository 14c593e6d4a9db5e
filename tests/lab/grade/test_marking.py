"""`grade` on a class's folder, through the real command line."""

import csv
import json
import os
import unittest
from xml.etree import ElementTree

from tests.support import cli, folder

TASK = '''def double(x):
    """Twice x."""
assert double(2) == 4
assert double(0) == 0
assert double(-3) == -6
'''
RIGHT = "def double(x):\n    return 2 * x\n"


class Classroom(unittest.TestCase):
    def setUp(self):
        self.folder = folder(self)
        self.write({"double.py": TASK})

    def write(self, files, under=""):
        for name, content in files.items():
            path = self.folder / under / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())

    def grade(self, files, *options):
        self.write(files, "class")
        self.done = cli("grade", "class", *(options or ("--task", "double.py")), "--out", "out", "--json",
                        cwd=self.folder)
        self.assertEqual(self.done.returncode, 0, self.done.stderr)
        self.summary = json.loads(self.done.stdout)
        return {row["student"]: row for row in self.summary["results"]}

    def assert_all_pass(self, rows, count):
        self.assertEqual({name: row["failures"] for name, row in rows.items() if not row["passed"]}, {})
        self.assertEqual(len(rows), count)


class Marks(Classroom):
    def test_every_failure_and_the_metrics_are_in_all_four_places(self):
        rows = self.grade({"Ana María.py": RIGHT, "bo/hw 1.PY": "def double(x):\n    return x + 2\n"},
                          "--task", "double.py", "--junit", "ci/junit.xml")
        failures = ["double(0) returned 2, expected 0", "double(-3) returned -1, expected -6"]
        self.assertEqual((rows["bo"]["checks_passed"], rows["bo"]["checks_total"], rows["bo"]["failures"]),
                         (1, 3, failures))
        with open(self.folder / "out/results.csv", encoding="utf-8-sig", newline="") as file:
            ana, bo = csv.DictReader(file)
        self.assertEqual((ana["student"], ana["status"], ana["lloc"], bo["failures"]),
                         ("Ana María", "passed", "2", "\n".join(failures)))
        self.assertEqual(int(ana["volume"]), round(rows["Ana María"]["metrics"]["textbook"]["volume"]))
        for shown in (self.done.stderr, (self.folder / "out/report.html").read_text("utf-8")):
            for text in (*failures, "1 of 3"):
                self.assertIn(text, shown)
        report = ElementTree.parse(self.folder / "ci/junit.xml")
        self.assertEqual([failure.get("message") for failure in report.iterfind("testsuite[@name='bo']//failure")],
                         failures)

    def test_what_cannot_be_read_is_a_row(self):
        rows = self.grade({"a.py": "def double(x)\n", "b.py": RIGHT.encode("utf-16"), "c.py": b"# caf\xe9\n",
                           "d/essay.docx": "", "e.py": "", "f.py": "#" * 1_100_000, "g.py": RIGHT, "h.zip": "",
                           "i/one.py": RIGHT, "i/two.py": RIGHT})
        self.assertEqual([row["status"] for row in rows.values()],
                         ["syntax error", *["unreadable"] * 3, "failed", "unreadable", "passed", "unreadable"])
        for name, cause in zip("abcdefi", ("line 1", "UTF-8", "UTF-8", "no .py", "not define", "limit", "one.py, two")):
            self.assertIn(cause, rows[name]["failures"][0])
        self.assertEqual((len(rows["a"]["failures"]), rows["b"]["checks_total"]), (1, 3))
        self.assertEqual(self.summary["ignored"], ["h.zip"])

    def test_files_as_they_are_saved(self):
        self.assert_all_pass(self.grade({
            "bom.py": "\ufeff" + RIGHT.replace("\n", "\r\n"), "mac.py": RIGHT.replace("\n", "\r") + "input()\r",
            "latin.py": b"# coding: latin-1\n# caf\xe9\n" + RIGHT.encode(), "._bom.py": b"\0", "__MACOSX/x.py": "",
            "twice.py": RIGHT, "twice/x.py": RIGHT}), 5)

    def test_names_and_answers_stay_text(self):
        self.grade({"=1+1.py": "def double(x): return '<script>' + chr(27)"})
        self.assertIn("'=1+1,", (self.folder / "out/results.csv").read_text("utf-8"))
        self.assertNotIn("<script>", (self.folder / "out/report.html").read_text("utf-8"))

    def test_the_teachers_own_files_are_no_students(self):
        self.write({"ana.py": RIGHT})
        for _ in range(2):
            summary = json.loads(cli("grade", ".", "--task", "double.py", "--json", cwd=self.folder).stdout)
            self.assertEqual([row["student"] for row in summary["results"]], ["ana"])

    def test_what_makes_no_sense_for_a_class_is_refused(self):
        self.write({"class/ana.py": RIGHT, "empty/notes.txt": "", "idea.txt": "Double it."})
        cases = {"class --task all": "one task at a time", "class --task double.py --k 2": "for samples",
                 "empty --task double.py": "no .py file", "class --task idea.txt": "no checks", "class": "--task",
                 "class --task double.py --junit double.py": "holds something else", "x.py --task double.py": "no such"}
        for words, cause in cases.items():
            done = cli("grade", *words.split(), cwd=self.folder)
            self.assertEqual(done.returncode, 2, words)
            self.assertIn(cause, done.stderr)
        self.assertEqual((self.folder / "double.py").read_text(), TASK)


class Demonstrations(Classroom):
    def test_they_do_not_fail_right_work(self):
        endings = [
            "input('Press Enter')", "n = int(input())\nprint(double(n))", "assert double(1) == 3", "exit()",
            "def main():\n    print(double(int(input())))\nmain()", "import os\nos.system('pause')",
            "while True:\n    try:\n        print(double(int(input())))\n    except Exception:\n        print('again')",
            "import sys\nprint(double(int(sys.argv[1])))", "import sys\nfor line in sys.stdin:\n    int('x')",
            "double = double(int(input()))", "print(double(undefined))", "with open('cases.txt') as f:\n    f.read()",
        ]
        files = {f"s{number}.py": RIGHT + ending for number, ending in enumerate(endings)}
        files["before.py"] = "name = input()\nprint(name)\n" + RIGHT
        files["table.py"] = ("T = {}\ndef double(x): return T[x]\ndef fill():\n"
                             "    for i in range(-5, 5): T[i] = i + i\nfill()\nprint(double(int(input())), T)")
        files["setting.py"] = ("import sys\ndef double(x): return x * sys.factor\nsys.factor = 2\n"
                               "print(double(int(input())))")
        files["shares.py"] = "TWO = 2\ndef double(x): return TWO * x\nassert double(1) == TWO + 1"
        files["plots.py"] = RIGHT + "import no_such_plotter\nno_such_plotter.plot(double(1))"
        files["late.py"] = "def double(x): return mul(2, x)\nfrom operator import mul\ndouble(input())"
        files["lambda.py"] = "import sys; sys.k = 2\ndouble = lambda x: 2 * x\nexit(double(1))"
        self.assert_all_pass(self.grade(files), len(files))

    def test_nothing_is_corrected_and_lines_keep_their_numbers(self):
        rows = self.grade({"a.py": "x = input()\n\ndef double(x):\n    return 4 // x\n",
                           "b.py": "def Double(x): return 2 * x", "c.py": "def double(x): return math.prod([2, x])"})
        self.assertIn("at line 4 (return 4 // x)", rows["a"]["failures"][1])
        self.assertEqual((rows["a"]["left_out"], rows["b"]["checks_passed"], rows["c"]["checks_passed"]), ([1], 0, 0))

    def test_a_program_keeps_its_input_but_not_a_last_pause(self):
        self.write({"twice.py": '"""A program that prints twice its input."""\nassert run("4\\n").strip() == "8"\n'})
        program = "print(2 * int(input()))\n"
        rows = self.grade({"a.py": program, "b.py": program + "input('Press Enter')\n"}, "--task", "twice.py")
        self.assert_all_pass(rows, 2)


class Folders(Classroom):
    def test_the_file_to_grade_is_found_with_what_it_needs(self):
        self.assert_all_pass(self.grade({
            "deep/hw3/src/work.py": RIGHT, "deep/hw3/test_work.py": RIGHT, "deep/hw3/scratch.py": "def (",
            "helper/work.py": "from tools.sums import plus\ndef double(x): return plus(x, x)",
            "helper/tools/__init__.py": "", "helper/tools/sums.py": "from .base import plus",
            "helper/tools/base.py": "from operator import add as plus",
            "menu/main.py": "from work import double\nprint(double(input()))", "menu/work.py": RIGHT,
            "data/work.py": "def double(x): return x * int(open('factor.txt').read())", "data/factor.txt": "2",
            "named/solution.py": RIGHT, "named/old.py": "def double(x): pass",
            "venv/work.py": RIGHT, "venv/env/pyvenv.cfg": "", "venv/env/lib/other.py": RIGHT}), 6)

    def test_a_syntax_error_is_reported_though_another_file_parses(self):
        rows = self.grade({"ana/work.py": "def double(x)\n", "ana/notes.py": "x = 1"})
        self.assertEqual(rows["ana"]["status"], "syntax error")

    @unittest.skipUnless(os.name == "posix", "it makes a link and a pipe")
    def test_a_link_is_not_followed_and_a_pipe_is_not_waited_for(self):
        self.write({"class/ana/work.py": "def double(x): return open('key.txt').read()", "key.txt": "canary"})
        os.symlink(self.folder / "key.txt", self.folder / "class/ana/key.txt")
        os.mkfifo(self.folder / "class/bo.py")
        rows = self.grade({})
        self.assertEqual(("canary" in self.done.stdout, rows["bo"]["status"]), (False, "unreadable"))


class Suites(Classroom):
    TESTS = ("import unittest\nfrom hw import double\nclass T(unittest.TestCase):\n"
             "    def test_two(self): self.assertEqual(double(2), 4)\n"
             "    def test_zero(self):\n        self.assertEqual(double(0), 0)\n"
             "    @unittest.skip('later')\n    def test_later(self): pass\n")

    def test_each_test_counts_and_a_student_cannot_replace_them(self):
        self.write({"test_hw.py": self.TESTS})
        rows = self.grade({"a.py": RIGHT + "print(double(int(input())))", "b/x.py": "import test_hw\ndouble = str",
                           "b/test_hw.py": "", "c.py": "def double(x)", "d.py": "def double(x): return x + 2"},
                          "--tests", "test_hw.py")
        self.assertEqual([(row["status"], row["checks_passed"], row["checks_total"]) for row in rows.values()],
                         [("passed", 2, 3), ("failed", 0, 3), ("syntax error", 0, 3), ("failed", 1, 3)])
        self.assertEqual(rows["a"]["checks_skipped"], 1)
        self.assertEqual(rows["d"]["failures"], ["test_hw.py::T::test_zero: double(0) returned 2, expected 0"])

    def test_a_package_that_the_tests_lack_is_the_teachers_to_install(self):
        self.write({"test_hw.py": "import no_such_package\n" + self.TESTS, "class/a/x.py": "from y import double",
                    "class/a/y.py": "import z\n" + RIGHT, "class/a/z.py": ""})
        done = cli("grade", "class", "--tests", "test_hw.py", cwd=self.folder)
        self.assertEqual(done.returncode, 2, done.stdout)
        self.assertIn("no_such_package", done.stderr)

    def test_a_package_that_a_student_lacks_fails_only_that_student(self):
        self.write({"test_hw.py": self.TESTS})
        rows = self.grade({"a.py": "import no_such_package\n" + RIGHT, "b.py": RIGHT}, "--tests", "test_hw.py")
        self.assertEqual([row["passed"] for row in rows.values()], [False, True])
