"""The exported tests really run, and requirements name only what the user allowed."""

import importlib.util
import subprocess
import sys
import unittest

from parts.analysis import packages
from parts.box.checks import Suite
from parts.dialogue import proposals
from parts.results import exports
from sandbox import Sandbox
from tests import support

DOUBLE = 'def double(x):\n    if x is None:\n        raise ValueError("no number")\n    return 2 * x\n'
TODO = '''\
import sqlite3
import sys

db = sqlite3.connect("todo.db")
db.execute("create table if not exists todo (id integer primary key, text)")
if sys.argv[1:2] == ["add"]:
    print("added", db.execute("insert into todo (text) values (?)", sys.argv[2:3]).lastrowid)
    db.commit()
elif sys.argv[1:] == ["list"]:
    for row in db.execute("select * from todo"):
        print(*row)
else:
    sys.exit("usage: todo add TEXT | list")
'''
TODO_TESTS = '''\
assert run("", "add", "milk") == "added 1\\n"
assert run("", "list") == ""
assert "milk" in run("", "list")
assert "usage" in run("", status=1).stderr
assert list(run("", "add", "é", files={"a/b.txt": "x"}).files) == ["todo.db"]

class Todo(unittest.TestCase):
    def setUp(self):
        run("", "add", "tea")

    def test_add(self):
        self.assertEqual(run("", "add", "jam"), "added 2\\n")

    def test_list(self):
        self.assertEqual(run("", "list"), "1 tea\\n")

    def test_wrong(self):
        self.assertEqual(run("", "list"), "tea")
'''
COUNTER = "seen = []\ndef count():\n    seen.append(1)\n    return len(seen)\n"
NEEDS_PYTEST = unittest.skipUnless(importlib.util.find_spec("pytest"), "needs pytest")


class Exporting(unittest.TestCase):
    def export(self, code, checks, **options):
        self.folder = support.folder(self) / "a run"
        code = {f"{options.get('module', 'solution')}.py": code} if isinstance(code, str) else code
        for path, text in code.items():
            (self.folder / path).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / path).write_text(text, encoding="utf-8")
        exports.write(self.folder, code, checks, **options)
        return "".join(path.read_text(encoding="utf-8") for path in self.folder.glob("test_solution.py"))

    def run_with(self, *args, cwd=None):
        done = subprocess.run([sys.executable, *args], cwd=cwd or self.folder, input="", capture_output=True, text=True)
        return done.stdout + done.stderr

    def assert_passes(self, count):
        self.assertRegex(self.run_with("-m", "unittest"), rf"Ran {count} tests? in \S+\n\nOK")
        if importlib.util.find_spec("pytest"):
            self.assertRegex(self.run_with("-m", "pytest", "-q"), rf"\n{count} passed in")


class AsInTheSandbox(Exporting):
    def export_passed(self, code, checks, names=(), **options):
        """Export what passes in the sandbox, and say how many tests that is."""
        with Sandbox() as box:
            def outcomes(checks):
                return box.check(code, checks, names=names).outcomes

            passed = exports.kept(checks, outcomes(checks), outcomes)
            self.export(code, passed, names=names, **options)
            return len(outcomes(passed))

    def test_a_to_do_program_passes_every_time_and_leaves_no_database(self):
        self.assertEqual(self.export_passed(TODO, proposals.tests(TODO_TESTS, [])), 6)
        self.assert_passes(6)
        self.assert_passes(6)
        self.assertEqual(list(self.folder.rglob("*.db")), [])

    def test_a_test_may_start_the_program_itself(self):
        reply = ("class T(unittest.TestCase):\n    def test_add(self):\n"
                 "        done = subprocess.run([sys.executable, 'solution.py', 'add', 'x'], capture_output=True)\n"
                 "        self.assertEqual(done.stdout.split(), [b'added', b'1'])\n")
        self.assertEqual(self.export_passed(TODO, ["run('', 'list')", *proposals.tests(reply, [])]), 2)
        self.assert_passes(2)

    def test_a_pass_that_is_owed_to_a_failed_check_is_not_kept(self):
        checks = ["assert count() == 0", "assert count() == 2", "assert count() > 0"]
        self.assertEqual(self.export_passed(COUNTER, checks, ["count"]), 1)
        self.assert_passes(1)

    def test_each_file_gets_the_code_afresh_with_its_data(self):
        test = (b'"""Doc."""\r\nimport unittest\r\nfrom unittest import mock\r\nfrom tally import count\r\n'
                b"class T(unittest.TestCase):\r\n    def test_1(self):\r\n"
                b"        self.assertEqual(count(), int(open('data/n.txt').read()))\r\n"
                b"    def test_2(self):\r\n        with mock.patch('tally.seen', [1] * 5):\r\n"
                b"            self.assertEqual(count(), 6)\r\n"
                b"if __name__ == '__main__':\r\n    unittest.main()\r\n")
        suites = [Suite({path: test, "data/n.txt": b"1"}, (path,), "tally")
                  for path in ("test_solution.py", "test_solution.py", "tests/tally_test.py")]
        self.assertEqual(self.export_passed(COUNTER, ["assert count() == 1", *suites], ["count"], module="tally"), 7)
        self.assert_passes(7)

    def test_an_inherited_test_is_kept_where_it_passed(self):
        test = (b"import unittest\nfrom solution import double\nclass A(unittest.TestCase):\n    n = 1\n"
                b"    def test_a(self): assert double(self.n) == 4\n    def test_b(self): assert double(self.n) == 2\n"
                b"class B(A):\n    n = 2\n")
        self.assertEqual(self.export_passed(DOUBLE, ["double(1)", Suite({"test_it.py": test})], ["double"]), 3)
        self.assert_passes(3)

    @NEEDS_PYTEST
    def test_only_the_rows_that_passed_run(self):
        reply = ("@pytest.mark.parametrize('x, y', [(1, 2), (2, 5)])\ndef test_rows(x, y):\n    assert double(x) == y\n"
                 "def test_wrong(tmp_path):\n    assert double(1) == 3\n")
        self.assertEqual(self.export_passed(DOUBLE, proposals.tests(reply, ["double"]), ["double"]), 1)
        self.assertRegex(self.run_with("-m", "pytest", "-q", "test_proposed.py"), r"\n1 passed, 1 skipped in")
        self.assertIn("\npytest\n", (self.folder / "requirements.txt").read_text())

    def test_a_sets_order_is_the_sandboxs(self):
        code = "def letters(text):\n    return ''.join(set(text))\n"
        with Sandbox() as box:
            order = box.check(code, ["letters('abcdefgh')"], names=["letters"]).outcomes[0].got
        self.export(code, [f"assert letters('abcdefgh') == {order}"], names=["letters"])
        self.assert_passes(1)
        self.export(code, ["assert letters('ab') == 'x'"], names=["letters"])
        self.assertIn("FAILED (failures=1)", self.run_with("-m", "unittest"))

    def test_a_program_of_several_modules(self):
        code = {"main.py": "from shop.prices import PRICE\nprint(PRICE)\n", "shop/__init__.py": "",
                "shop/prices.py": "PRICE = 3\n"}
        self.assertEqual(self.export_passed(code, ["assert run('') == '3\\n'"], module="main"), 1)
        self.assert_passes(1)
        self.assertIn('["shop/__init__.py", "shop/prices.py", "/app/shop/"]', (self.folder / "Dockerfile").read_text())
        self.assertIn("only the standard library", (self.folder / "requirements.txt").read_text())


class ExportedTests(Exporting):
    def test_checks_become_readable_tests_that_run_from_anywhere(self):
        text = self.export(DOUBLE, ["assert double(2) == 4", "assert raises(ValueError, double, None)",
                                    "assert not raises(ValueError, double, 1)"], names=["double"])
        self.assertIn("    def test_1(self):\n        assert double(2) == 4\n", text)
        self.assertNotIn("subprocess", text)
        self.assert_passes(3)
        self.assertIn("OK", self.run_with(str(self.folder / "test_solution.py"), cwd=self.folder.parent))

    def test_a_wrong_check_fails_alone(self):
        self.export(DOUBLE, ["assert double(2) == 5", "assert double(1) == 2", "assert ("], names=["double"])
        self.assertIn("FAILED (failures=1, errors=1)", self.run_with("-m", "unittest"))

    def test_a_program_is_run_and_never_imported(self):
        code = "import sys\nprint(input().upper(), *sys.argv[1:])\nsys.exit(0)\n"
        self.export(code, [r'assert run("é\n", "a b") == "É a b\n"'])
        self.assert_passes(1)

    def test_a_program_that_crashes_fails(self):
        self.export("print('hi')\n1 / 0\n", ['assert "hi" in run("")'])
        self.assertIn("ZeroDivisionError", self.run_with("-m", "unittest"))

    def test_checks_share_a_namespace_in_order(self):
        checks = ["seen = []\nn = 0", *["n += 1\nseen.append(double(n))"] * 10, "assert seen == list(range(2, 22, 2))"]
        self.export(DOUBLE, checks, names=["double"])
        self.assert_passes(12)

    def test_names_mean_what_they_mean_in_the_sandbox(self):
        code = ("class Node: pass\ndef test_sum(x): return 1\ndef run(): return 2\n"
                "def helper(): return 'theirs'\ndef abs(x): return 0\n")
        setup = "root = Node()\ndef helper(): return 'ours'\ndef test_sum(x): pass"
        checks = ["assert test_sum(root) + run() == 3", "assert helper() == 'ours'", "assert abs(-1) == 1"]
        self.export(code, checks, names=["test_sum", "run"], setup=setup)
        self.assert_passes(3)

    def test_awkward_text_stays_inside_its_test(self):
        checks = ['assert double("""a\n b""") == "a\\n ba\\n b"', "from math import *\nassert double(pi) == tau",
                  'def f():\n    """One.\nTwo."""\nassert f.__doc__ == "One.\\nTwo."', "# nothing but \"\"\" this",
                  "assert double('\\ud800\u2028\\0') == '\\ud800\\u2028\\x00' * 2", "if 1:\n\tassert double(0) == 0"]
        self.export(DOUBLE, checks, names=["double"], setup="from __future__ import annotations")
        self.assert_passes(6)

    def test_a_check_cannot_leave_its_test_early(self):
        self.export(DOUBLE, ["return\nassert False", "yield\nassert False"], names=["double"])
        self.assertIn("FAILED (errors=2)", self.run_with("-m", "unittest"))

    def test_without_checks_the_code_is_compiled(self):
        self.export("input()\n", [])
        self.assert_passes(1)

    def test_only_named_packages_are_active(self):
        self.export("import json, yaml, fastapi.responses\nfrom cv2 import imread\n", ["import httpx, solution"],
                    packages=["FastAPI", "yaml", "uvicorn"])
        lines = (self.folder / "requirements.txt").read_text().splitlines()
        self.assertEqual([line for line in lines if line[0] != "#"], ["FastAPI", "PyYAML", "uvicorn"])
        self.assertEqual(lines[-2:], ["# httpx", "# opencv-python"])
        self.assertIn("unittest", (self.folder / "Dockerfile").read_text())


class Packages(unittest.TestCase):
    def test_imports_come_from_the_tree(self):
        source = ('"import fake"\nfrom __future__ import annotations\nfrom . import sibling\nfrom .a import b\n'
                  "try:\n    import numpy as np\nexcept ImportError:\n    import os.path, _thread, math, tkinter\n")
        self.assertEqual(packages.third_party([source, "import broken ("]), ["numpy"])

    def test_either_name_of_a_package_allows_it(self):
        for named, line in [("pyyaml", "pyyaml"), ("yaml", "PyYAML"), ("PyYAML==6.0", "PyYAML==6.0")]:
            self.assertEqual(packages.requirements(["yaml"], [named]).splitlines()[1:], [line])

    def test_no_option_or_standard_module_is_written(self):
        self.assertEqual(packages.requirements([], ["json", "--pre", "a\nb"]),
                         "# The code needs only the standard library.\n")
