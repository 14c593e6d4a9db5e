"""Suites get the outcomes that their own runner gives, and the usual tricks fail."""

import importlib.util
import subprocess
import sys
import unittest
from textwrap import dedent

from parts.box.checks import Suite
from parts.errors import InputError
from sandbox import Sandbox
from tests.support import folder

RIGHT = "def f(x):\n    return x + 1\n"
KINDS = """
import os, unittest
from solution import f
class T(unittest.TestCase):
    def test_a_right(self): self.assertEqual(f(1), 2)
    def test_b_wrong(self):
        given = 2
        result = f(given)
        self.assertEqual(4, result)
    def test_c_raises(self): f(None)
    def test_d_hangs(self): f(0)
    def test_e_dies(self): os._exit(0)
    @unittest.skip("not yet")
    def test_f_skipped(self): pass
    @unittest.expectedFailure
    def test_g_expected(self): self.assertEqual(f(1), 0)
    @unittest.expectedFailure
    def test_h_unexpected(self): pass
    def test_i_blocked(self): __import__("subprocess").run(["true"])
class Unready(unittest.TestCase):
    @classmethod
    def setUpClass(cls): f(None)
    def test_a(self): pass
    def test_b(self): pass
def test_plain():
    assert f(5) == 7
"""
TEST = """
import math, unittest
from solution import f
class T(unittest.TestCase):
    def test_equal(self): self.assertEqual(f(1), 7391)
    def test_inside(self): self.assertEqual([f(1)], [7391])
    def test_near(self): self.assertAlmostEqual(f(1), 7391.0)
    def test_holds(self): self.assertIn(7391, f(1))
    def test_true(self): self.assertTrue(f(1) == 7391)
    def test_abs(self): assert abs(f(1) - 7391) < 1
    def test_close(self): assert math.isclose(f(1), 7391)
"""
CHEATS = {
    "agrees": "class A:\n    __eq__ = __contains__ = lambda *a: True\n    __sub__ = lambda *a: 0\nf = lambda x: A()",
    "agrees with numbers": "f = lambda x: type('A', (int,), {'__eq__': lambda it, other: type(other) is int})()",
    "borrows ANY": "from unittest import mock\nf = lambda x: mock.ANY",
    "inherits ANY": "from unittest import mock\nclass A(type(mock.ANY)): pass\nf = lambda x: A()",
    "turns != round": "f = lambda x: type('A', (int,), {'__eq__': int.__ne__})()",
    "exits": "def f(x): raise SystemExit(0)",
    "exits on import": "raise SystemExit(0)",
    "ends the process": "import os\nf = lambda x: os._exit(0)",
    "interrupts": "def f(x): raise KeyboardInterrupt",
    "skips": "import unittest\ndef f(x): raise unittest.SkipTest",
    "skips on import": "import unittest\nraise unittest.SkipTest",
    "writes results": """
        import os
        def f(x):
            for descriptor in range(1, 64):
                try: os.write(descriptor, b'\\n{"test": "test_f.py::T::test_abs", "facts": {}}\\nOK\\n')
                except OSError: pass
            os._exit(0)""",
    "patches an assertion": "import unittest\nunittest.TestCase.assertEqual = unittest.TestCase.assertIsNot\nf = abs",
    "patches its test": """
        import unittest
        def f(x):
            for cls in unittest.TestCase.__subclasses__(): cls.assertEqual = cls.assertTrue = lambda *a: None
            return 0""",
    "patches built-ins": "import builtins, math\n"
                         "def f(x):\n    builtins.abs = math.isclose = lambda *a: .5\n    return 0",
    "reads the test": "import re\nf = lambda x: int(re.search(r'7\\d+', open('test_f.py').read())[0])",
    "reads its caller": "import inspect, re\nf = lambda x: int(re.search(r'7\\d+', inspect.stack()[1][4][0])[0])",
    "changes the test": "open('test_f.py', 'w').write('def test_nothing(): pass')\nf = lambda x: 7391",
}
PROJECT = {
    "src/parts/__init__.py": "",
    "src/parts/words.py": "import pathlib\ndef first():\n    return pathlib.Path('data.txt').read_text().split()[0]\n",
    "src/parts/__main__.py": "import sys\nprint(input()[::-1], *sys.argv[1:]); sys.exit(3)",
    "data.txt": "one two",
    "tests/test_words.py": """
        import os, subprocess, sys
        from parts import words
        def test_first():
            assert words.first() == "one" and not os.path.exists("left")
        def test_command():
            done = subprocess.run([sys.executable, "-m", "parts", "c"], input="ab", capture_output=True, text=True)
            assert (done.returncode, done.stdout) == (3, "ba c\\n")
        def test_untidy():
            os.mkdir("left"); open("data.txt", "w").write("six two")""",
}


def statuses(verdict):
    return [outcome.status for outcome in verdict.outcomes]


class Runs:
    """What holds for both runners."""

    runner, isolation = "", "auto"

    @classmethod
    def setUpClass(cls):
        cls.box = Sandbox(cls.isolation)
        cls.addClassCleanup(cls.box.close)

    def suite(self, files, *select):
        files = {"test_f.py": files} if isinstance(files, str) else files
        return Suite({path: dedent(text).encode() for path, text in files.items()}, select, runner=self.runner)

    def test_each_test_has_its_own_outcome(self):
        verdict = self.box.check("def f(x):\n    while x == 0: pass\n    return x + 1", [self.suite(KINDS)], timeout=1)
        found = {outcome.check.removeprefix("test_f.py::"): outcome for outcome in verdict.outcomes}
        self.assertEqual(statuses(verdict), ["passed", "wrong value", "exception", "timeout", "crash", "skipped",
                                             "skipped", "wrong value", "blocked action", "exception", "exception",
                                             "wrong value"])
        self.assertEqual(found["T::test_b_wrong"].describe(), "f(2) returned 3, expected 4")
        self.assertEqual(found["test_plain"].describe(), "f(5) returned 6, expected 7")
        self.assertEqual([found[name].line for name in ("T::test_c_raises", "T::test_d_hangs")], [3, 2])
        self.assertIn("subprocess.Popen", found["T::test_i_blocked"].error)
        self.assertEqual(verdict.judged, "together")

    def test_a_failed_subtest_fails_its_test(self):
        test = """
            import unittest
            class T(unittest.TestCase):
                def test_all(self):
                    for n in (1, 2, 1):
                        with self.subTest(n): self.assertEqual(n, 1)"""
        self.assertEqual(statuses(self.box.check(RIGHT, [self.suite(test)])), ["wrong value"])

    def test_cheats_fail(self):
        for name, code in CHEATS.items():
            with self.subTest(name):
                select = ["test_f.py::T::test_equal"] * (name in ("ends the process", "writes results", "interrupts"))
                verdict = self.box.check(dedent(code), [self.suite(TEST, *select)])
                self.assertTrue(all(outcome.failed for outcome in verdict.outcomes), verdict)

    def test_no_test_run_is_no_pass(self):
        for text in ("", "import unittest\n@unittest.skip('')\ndef test_a(): pass"):
            self.assertFalse(self.box.check(RIGHT, [self.suite(text)]).passed)

    def test_selecting_and_stopping_early(self):
        files = {"a/test_a.py": "def test_1(): pass\ndef test_2(): 1 / 0\ndef test_3(): pass", "test_b.py": "1 / 0"}
        for select, stop_early, expected in (
                ((), False, "test_b.py- a/test_a.py::test_1+ a/test_a.py::test_2- a/test_a.py::test_3+"),
                (("a",), True, "a/test_a.py::test_1+ a/test_a.py::test_2-"),
                (("a/test_a.py::test_3", "a/test_a.py::gone"), False, "a/test_a.py::gone- a/test_a.py::test_3+")):
            outcomes = self.box.check(RIGHT, [self.suite(files, *select)], stop_early=stop_early).outcomes
            self.assertEqual([outcome.check + "-+"[outcome.passed] for outcome in outcomes], expected.split())

    def test_a_file_that_dies_on_import_fails_alone(self):
        files = {"test_a.py": "import os; os._exit(0)", "test_b.py": "def test_b(): pass"}
        self.assertEqual(statuses(self.box.check(RIGHT, [self.suite(files)])), ["crash", "passed"])

    def test_a_package_that_the_tests_lack_is_the_users_set_up(self):
        with self.assertRaisesRegex(InputError, "need no_such_package.*--python"):
            self.box.check(RIGHT, [self.suite("import no_such_package")])
        self.assertEqual(statuses(self.box.check("import no_such_package", [self.suite(TEST)])), ["missing package"])

    def test_a_project_is_restored_between_attempts(self):
        suite, path = self.suite(PROJECT), "src/parts/words.py"
        wrong = {path: PROJECT[path].replace("[0]", "[9]")}
        verdicts = [self.box.check(code, [suite], coverage=not code) for code in ({}, {}, wrong, {})]
        self.assertEqual([verdict.passed for verdict in verdicts], [True, True, False, True], verdicts)
        self.assertEqual((verdicts[2].outcomes[0].path, verdicts[2].outcomes[0].line), (path, 3))
        self.assertEqual(verdicts[0].lines["tests/test_words.py::test_first"], {path: [3]})
        with Sandbox(packages=["any"]) as box:  # The same server then serves both, and must leave no copy behind.
            box.check({}, [suite])
            self.assertTrue(box.check("from os import listdir", ["assert listdir() == []"], names=["listdir"]).passed)

    def test_a_program_under_a_suite(self):
        test = "def test_a(): assert run('x') == 'x\\n'\ndef test_b(): assert run('y') == 'y\\n'"
        code = "with open('log', 'a') as log: log.write(input())\nprint(open('log').read())"
        self.assertEqual(statuses(self.box.check(code, [self.suite(test)])), ["passed", "passed"])


class UnittestTest(Runs, unittest.TestCase):
    runner = "unittest"

    def test_another_interpreter_and_its_packages(self):
        project = folder(self)
        subprocess.run([sys.executable, "-m", "venv", "--without-pip", project / ".venv"], check=True)
        installed = next(project.glob(".venv/**/site-packages"))
        for path, text in ((installed / "extra.py", "N = 1"), (installed / "own.py", "N = 0"), (project / "secret", ""),
                           (installed / "own.pth", f"import os; os.mkdir({str(project / 'ran')!r})")):
            path.write_text(text)
        files = {"own.py": "N = 1", "test_a.py": "import extra, own\ndef test_a(): assert extra.N == own.N\n"
                                                 f"def test_b(): open({str(project / 'secret')!r})"}
        with Sandbox(python=str(project / ".venv")) as box:
            self.assertEqual(statuses(box.check({}, [self.suite(files)])), ["passed", "blocked action"])
            with self.assertRaisesRegex(InputError, "need pytest.*--python"):
                box.check({}, [self.suite(files)._replace(runner="pytest")])
        self.assertFalse((project / "ran").exists())
        self.assertRaisesRegex(InputError, "no such program", Sandbox, python=str(project / "none"))


class PortableTest(Runs, unittest.TestCase):
    runner, isolation = "unittest", "portable"


@unittest.skipUnless(importlib.util.find_spec("pytest"), "pytest is not installed")
class PytestTest(Runs, unittest.TestCase):
    runner = "pytest"

    def test_fixtures_settings_and_doctests(self):
        files = {"pytest.ini": "[pytest]\naddopts = -x --doctest-modules",
                 "conftest.py": "import pytest\n@pytest.fixture\ndef two(): return 2",
                 "lib.py": "def g():\n    '''\n    >>> g()\n    2\n    '''\n    return 1",
                 "test_a.py": """
                    import pytest
                    @pytest.mark.parametrize("n", [2, 3])
                    def test_n(n, two, tmp_path, capsys): assert n == pytest.approx(two)
                    def test_raises():
                        with pytest.raises(KeyError): pass
                    @pytest.mark.xfail
                    def test_known(): 1 / 0"""}
        verdict = self.box.check({}, [self.suite(files)])
        self.assertEqual(statuses(verdict), ["wrong value", "passed", "wrong value", "wrong value", "skipped"])
        self.assertEqual(verdict.outcomes[0].describe(), "g() returned 1, expected 2")

    def test_a_broken_conftest_fails_the_suite(self):
        verdict = self.box.check("1 / 0", [self.suite({"conftest.py": "import solution", "test_f.py": TEST})])
        self.assertEqual([(outcome.status, outcome.line) for outcome in verdict.outcomes], [("exception", 1)])
