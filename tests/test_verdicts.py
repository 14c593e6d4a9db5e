"""What a solve says about its verdict and its doubts, through the real command line, with only the model scripted."""

import json
import random
import subprocess
import sys
import unittest

import tasks
from parts.dialogue import prompts
from tests.scripts import block, team
from tests.server import Server
from tests.support import cli, folder

DOUBLE = "def f(x):\n    return x * 2"
CASE = "import unittest\nfrom twice import f\nclass T(unittest.TestCase):\n"


class Solving(unittest.TestCase):
    def setUp(self):
        self.home = folder(self)

    def solve(self, script, *args, status=0, stdin="", tests="", wish="Write a function f(x)."):
        (self.home / "test_twice.py").write_text(tests)
        with Server(script) as server:
            done = cli("--describe", wish, "--model", "m", "--json", *args, cwd=self.home, stdin=stdin,
                       env={"OLLAMA_HOST": server.url})
        self.assertEqual(done.returncode, status, done.stderr)
        self.said, self.calls = done.stderr, len(server.requests)
        return json.loads(done.stdout)


class TestFiles(Solving):
    def hidden(self, tests, status, code=DOUBLE, **more):
        return self.solve(team(code, tests=block("assert f(1) == 2")), "--hidden", "test_twice.py", tests=tests,
                          status=status, **more)

    def test_each_failure_names_its_test_and_agreement_is_no_comfort(self):
        self.hidden(CASE + "".join(f"    def test_{name}(self): self.assertEqual(f(1), 3)\n" for name in "ab"), 1)
        for name in "ab":
            self.assertIn(f"  - test_twice.py::T::test_{name}: f(1) returned 2, expected 3", self.said)
        self.assertIn("Sure, but wrong", self.said)

    def test_a_suite_that_is_all_skipped_says_so(self):
        self.hidden(CASE + "    @unittest.skip('not yet')\n    def test_a(self): self.assertEqual(f(1), 2)", 1)
        self.assertRegex(self.said, "FAILED: every test was skipped.*\n.*test_a was skipped: not yet")

    def test_what_a_runner_would_pass_without_looking_is_refused_by_its_line(self):
        for line, rest in ((4, "    def test_a(self): assert (f(1) == 3, 'why')"),
                           (4, "    def test_a(self): return f(1) == 3"),
                           (4, "    def test_a(self): yield self.assertEqual(f(1), 3)"),
                           (4, "    async def test_a(self): self.assertEqual(f(1), 3)"),
                           (6, "    def test_a(self): f(1)\nif __name__ == '__main__':\n    assert f(1) == 3")):
            with self.subTest(rest):
                self.assertIn(f"test_twice.py:{line}: ", self.hidden(CASE + rest, 2)["error"])

    def test_a_missing_package_is_named_before_any_call(self):
        result = self.hidden("from twice import f\nimport absent_package\ndef test_a(): assert f(1) == 2", 2)
        self.assertIn("absent_package", result["error"])
        self.assertEqual(self.calls, 0)

    def test_a_programs_tests_need_import_nothing(self):
        for tests in ("def test_a(): assert run('2') == '4\\n'",
                      "import subprocess, sys\ndef test_a():\n"
                      "    assert subprocess.check_output([sys.executable, 'cli.py'], input=b'2') == b'4\\n'"):
            for factor, status in (2, 0), (3, 1):
                with self.subTest(tests, factor=factor):
                    result = self.hidden(tests, status, f"print(int(input()) * {factor})", wish="Double it.")
                    self.assertEqual(result["hidden"]["total"], 1)

    def test_a_revision_keeps_the_modules_name_and_says_which_tests_it_lacks(self):
        first = self.solve(team(DOUBLE), "--tests", "test_twice.py",
                           tests=CASE + "    def test_a(self): self.assertEqual(f(1), 2)")
        second = self.solve(team(DOUBLE), "--from", first["run_dir"])
        self.assertEqual(list(second["files"]), ["twice.py"])
        self.assertIn("test_twice.py are not run again", self.said)

    def test_a_program_gets_the_encoding_that_its_test_asks_for(self):
        tests = ("import subprocess, sys\ndef test_a():\n    assert b'\\xe9\\n' == subprocess.check_output("
                 "[sys.executable, 'cli.py'], env={'PYTHONIOENCODING': 'latin-1'})")
        self.assertTrue(self.hidden(tests, 0, "print(chr(233))", wish="Print a letter.")["passed"])

    def test_what_only_hidden_tests_use_is_cut_from_their_class(self):
        tests = CASE + """
    ROWS, ONE = [7717], 1
    SECRET = 6623
    def helper(self): return self.SECRET
    def both(self, x): self.assertEqual(f(x), 2 * x)
    def test_a(self): self.both(1)
    # 5512 is tricky.
    def test_b(self): self.both(self.helper() + self.ROWS[0])
"""
        result = self.solve(team(DOUBLE), "--tests", "test_twice.py::T::test_a", "--hidden", "test_twice.py",
                            tests=tests)
        for name in "transcript.jsonl", "test_twice.py":
            text = (self.home / result["run_dir"] / name).read_text()
            self.assertIn("def both", text)
            self.assertNotRegex(text, r"\[7717|= 6623|# 5512")

    def test_data_may_be_named_from_the_current_folder(self):
        (self.home / "tests").mkdir()
        (self.home / "tests/n.txt").write_text("4")
        (self.home / "tests/test_a.py").write_text(
            "from twice import f\ndef test_a(): assert f(int(open('tests/n.txt').read())) == 8")
        self.assertTrue(self.solve(team(DOUBLE), "--hidden", "tests")["passed"])

    def test_shown_checks_come_with_their_data(self):
        task = tasks.from_source("class A:\n 'An A.'\n def f(self): ...\nROWS = [4471]\nassert A().f() == ROWS", "a")
        self.assertEqual(["4471" in prompts.draft(each.brief, ()) for each in (task, tasks.showing_tests(task))],
                         [False, True])


class WithoutChecks(Solving):
    def test_a_program_is_started_even_if_the_tester_gives_nothing(self):
        program = "import sys\ndef main():\n    print({}(map(int, sys.stdin)))\nif __name__ == '__main__':\n    main()"
        self.solve(team(program.format("summ"), tests=""), wish="A program that adds.", status=1)
        self.assertIn("NameError", self.said)
        self.solve(team("print(int(input()))", tests=""), wish="A program that adds.")

    def test_code_that_was_only_loaded_is_not_said_to_have_been_run(self):
        self.solve(team("def f(x):\n    return y", tests=""))
        self.assertIn("nothing shows what the code does", self.said)

    def test_attempts_that_return_nothing_do_not_make_a_run_sure(self):
        script = team("def f(x):\n    print(x)", "def f(x):\n    print(-x)", tests=block("f(1)\nf(2)"))
        result = self.solve(script)
        self.assertGreater(result["inputs"], 0)
        self.assertFalse(result["sure"])

    def test_a_dispute_over_objects_shows_their_data_as_one_item(self):
        code = "class P:\n    def __init__(self, n):\n        self.n = n\ndef f(x):\n    return P(x[0] + {})"
        self.solve(team(code.format(0), code.format(1), tests=block("a = []\na.append(1)\nprint(f(a))")))
        self.assertRegex(self.said, r"  - a = \[\]\n    a.append\(1\)\n    f\(a\): .*<P with \{'n': 2\}>")


class Agreement(Solving):
    def test_what_must_be_used_to_be_known_is_used(self):
        for code, test in (("def f(x): return lambda y: x {} y", "assert f(1)(2) == 3"),
                           ("async def f(x): return x {} 2", "import asyncio\nassert asyncio.run(f(1)) == 3")):
            with self.subTest(code):
                result = self.solve(team(code.format("+"), code.format("-"), tests=block(test)))
                self.assertEqual([each["answer"] for each in result["disputes"][0]["answers"]], ["-1", "3"])
                self.assertFalse(self.solve(team(code.format("+"), tests=block("f(1)\nf(2)")))["sure"])

    def test_right_classes_may_name_their_data_differently(self):
        code = "class Box:\n    def __init__(self, x): self.{0} = x\n    def get(self): return self.{0}"
        script = team(code.format("a"), code.format("b"), tests=block("assert Box(1)\nassert Box(2).get() == 2"))
        self.assertTrue(self.solve(script, wish="Write a class Box.")["sure"])

    def test_tests_of_random_code_pass_outside_as_they_did_inside(self):
        tests = block(f"assert f(10**9) == {random.Random(0).randrange(10**9)}")
        result = self.solve(team("import random\ndef f(x): return random.randrange(x)", tests=tests))
        outside = subprocess.run([sys.executable, "-m", "unittest"], cwd=self.home / result["run_dir"],
                                 capture_output=True, text=True, check=False)
        self.assertEqual((len(result["tests"]), outside.returncode), (1, 0), outside.stderr)


class Asking(Solving):
    def test_the_answer_that_is_picked_keeps_its_attempts_and_rules_out_the_others(self):
        pairs = {"list(f(1))": ("def f(x): return iter([x, 0])", "def f(x): return iter([x, 1])"),
                 "repr(f(1))": ("from fractions import Fraction\ndef f(x): return Fraction(x, 7)",
                                "from fractions import Fraction\ndef f(x): return Fraction(x, 9)"),
                 "'Bad'": ("def f(x): return {1: 1}[x - 1] if x == 1 else 0",
                           "class Bad(Exception): pass\ndef f(x):\n    if x == 1: raise Bad\n    return 0")}
        for sign, (first, second) in pairs.items():
            with self.subTest(sign):
                result = self.solve(team(first, second, first, second, tests=block("f(1)\nf(2)")), "--ask", "1",
                                    stdin="b\n")
                self.assertIn(sign, result["answers"][0])
                self.assertEqual([each["report"]["passed"] for each in result["attempts"][:2]], [False, True])

    def test_a_replay_is_exact_although_questions_were_left(self):
        first = self.solve(team(DOUBLE, tests=block("f(1)\nf(2)")), "--ask", "2")
        done = cli("--describe", "Write a function f(x).", "--replay", f"{first['run_dir']}/transcript.jsonl", "--json",
                   cwd=self.home)
        again = json.loads(done.stdout)
        self.assertEqual((again["stop"], again["attempts"]), (first["stop"], first["attempts"]))
