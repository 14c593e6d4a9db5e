"""The exported tests really run, and requirements name only what the user allowed."""

import importlib.util
import subprocess
import sys
import unittest

from parts.analysis import packages
from parts.results import exports
from tests import support

DOUBLE = 'def double(x):\n    if x is None:\n        raise ValueError("no number")\n    return 2 * x\n'


class ExportedTests(unittest.TestCase):
    def export(self, code, checks, **options):
        self.folder = support.folder(self) / "a run"
        self.folder.mkdir()
        (self.folder / "solution.py").write_text(code, encoding="utf-8")
        exports.write(self.folder, code, checks, **options)
        return (self.folder / "test_solution.py").read_text(encoding="utf-8")

    def run_with(self, *args, cwd=None):
        done = subprocess.run([sys.executable, *args], cwd=cwd or self.folder, input="", capture_output=True, text=True)
        return done.stdout + done.stderr

    def assert_passes(self, count):
        self.assertRegex(self.run_with("-m", "unittest"), rf"Ran {count} tests? in \S+\n\nOK")
        if importlib.util.find_spec("pytest"):
            self.assertRegex(self.run_with("-m", "pytest", "-q"), rf"\n{count} passed in")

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
