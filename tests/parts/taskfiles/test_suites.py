"""Test files and exercise folders: what is found in them, and what stays out of sight."""

import json

import tasks
from parts.errors import InputError
from tests.parts.taskfiles.reading import Reading, needs_pytest

RIGHT, WRONG = "def double(x): return 2 * x", "def double(x): return x * x"
REFERENCE = "def double(x):\n    return x * 31337 * 2 // 31337\n"
STUB = "def double(x):\n    pass\n"
PLAIN = "from calc import double\n\ndef test_three():\n    assert double(3) == 6\n"
UNITTEST = """\
import unittest
import calc

BIG = 31337

class Double(unittest.TestCase):
    def test_two(self):
        self.assertEqual(calc.double(2), 4)

    def test_big(self):
        self.assertEqual(calc.double(BIG), 62674)
"""
CONFIG = json.dumps({"files": {"solution": ["calc.py"], "test": ["calc_test.py"], "example": [".meta/example.py"]}})
EXERCISM = {".docs/instructions.md": "Double it.", ".docs/instructions.append.md": "Be quick.", "calc.py": STUB,
            ".docs/hints.md": "31337", ".meta/config.json": CONFIG, ".meta/example.py": REFERENCE,
            "calc_test.py": UNITTEST}
README = {"README.md": "Double it.", "calc.py": STUB, "test_calc.py": PLAIN, "reference.py": REFERENCE}


class TestFiles(Reading):
    def load(self, texts, shown=(), hidden=(), description="Double a number."):
        root = self.written(texts)
        return tasks.with_tests(tasks.from_description(description), [f"{root}/{path}" for path in shown],
                                [f"{root}/{path}" for path in hidden])

    def test_the_module_and_names_come_from_the_imports(self):
        for text in (PLAIN, UNITTEST, PLAIN.replace("import double", "import *"),
                     "\ufeff" + PLAIN.replace("\n", "\r\n"),
                     UNITTEST.replace("import calc", "import calc as c").replace("calc.", "c.")):
            with self.subTest(text):
                task = self.load({"checks.py": text, "calc.py": REFERENCE}, hidden=["checks.py"])
                self.assertEqual((task.brief.module, task.brief.names), ("calc", ("double",)))
                self.assertEqual((list(task.hidden[0].files), task.hidden[0].runner), (["checks.py"], "unittest"))
                self.assert_tells_apart(task, RIGHT, WRONG)

    def test_helpers_and_data_come_along_and_nothing_else(self):
        test = ("from calc import double\nfrom .tools import cases\n"
                "def test_all():\n    assert all(double(x) == y for x, y in cases())\n")
        tools = ("import json, pathlib\n"
                 "def cases(): return json.loads((pathlib.Path(__file__).parent / 'data/cases.json').read_text())")
        task = self.load({"tests/__init__.py": "", "tests/test_all.py": test, "tests/tools.py": tools,
                          "tests/data/cases.json": "[[3, 6]]", "tests/answer.py": REFERENCE, "calc.py": REFERENCE,
                          "tests/data/other.json": "31337"}, shown=["tests"])
        self.assertNotIn("31337", repr(task.brief))
        self.assert_tells_apart(task, RIGHT, WRONG)

    def test_a_hidden_test_is_cut_from_what_is_shown(self):
        texts = {"t/test_calc.py": UNITTEST, "t/test_zero.py": PLAIN.replace("(3) == 6", "(0) == 0")}
        file, two, big = (f"t/test_calc.py{name}" for name in ("", "::Double::test_two", "::Double::test_big"))
        for shown, hidden in ((file, big), (two, big), (two, file), ("t", file), ("t", big), (two, "t")):
            with self.subTest(shown=shown, hidden=hidden):
                task = self.load(texts, [shown], [hidden])
                self.assertNotIn("31337", repr(task.brief))
                self.assertTrue(self.box.check(WRONG, task.brief.examples).passed)
                self.assert_tells_apart(task, RIGHT, WRONG)

    def test_a_class_may_lose_all_its_tests(self):
        task = self.load({"t.py": UNITTEST + PLAIN}, ["t.py"], ["t.py::Double"])
        self.assertNotIn("31337", repr(task.brief))
        self.assertEqual([each.check for each in self.box.check(RIGHT, task.brief.examples).outcomes],
                         ["t.py::test_three"])

    def test_something_must_be_left_to_show(self):
        with self.assertRaisesRegex(InputError, "all hidden too"):
            self.load({"t.py": PLAIN}, ["t.py"], ["t.py::test_three"])

    def test_they_add_to_a_task_file(self):
        task = tasks.from_source('def double(x):\n    "Twice x."\nassert double(2) == 4', "task")
        task = tasks.with_tests(task, hidden=[str(self.written({"test_it.py": PLAIN}) / "test_it.py")])
        self.assertEqual([each.passed for each in self.verdict(task, WRONG).outcomes], [True, False])

    @needs_pytest
    def test_a_fixture_from_conftest(self):
        task = self.load({"conftest.py": "import pytest\n@pytest.fixture\ndef three(): return 3",
                          "test_calc.py": PLAIN.replace("three()", "it(three)").replace("(3)", "(three)")}, hidden=[""])
        self.assert_tells_apart(task, RIGHT, WRONG)

    def test_what_is_unclear_is_refused(self):
        cases = {("t.py", "assert 1"): "no test in it", ("t.py", "def test_it(): assert 1"): "import no code",
                 ("t.py", "import other\n" + PLAIN): "calc or other", ("t.py", "def test_it(:"): "t.py:1: not valid",
                 ("t.py", PLAIN.replace("calc", "app.calc")): "--project", ("t.py::test_four", PLAIN): "no test test_f",
                 ("none.py", PLAIN): "cannot be read", ("", PLAIN): "no tests are in", ("t.txt", PLAIN): "a .py file"}
        for (path, text), message in cases.items():
            with self.subTest(message), self.assertRaisesRegex(InputError, message):
                self.load({"t.py": text}, hidden=[path])


class Exercises(Reading):
    def test_the_tests_are_hidden_and_the_reference_is_nowhere(self):
        in_folder = {"README.md": "Double it.", "calc.py": STUB, "tests/test_calc.py": PLAIN}
        for texts in (EXERCISM, README, in_folder):
            with self.subTest(list(texts)):
                [task] = tasks.load(str(self.written(texts)))
                self.assertEqual((task.brief.stub, task.brief.names, task.brief.examples), (STUB, ("double",), ()))
                self.assertNotIn("31337", repr(task.brief))
                self.assertNotIn("// 31337", repr(tasks.showing_tests(task)))
                self.assert_tells_apart(task, RIGHT, WRONG)

    def test_all_the_instructions_are_read(self):
        self.assertEqual(tasks.load(str(self.written(EXERCISM)))[0].brief.description, "Double it.\n\nBe quick.")

    def test_a_solution_in_place_of_the_stub_gives_only_its_outline(self):
        for texts in (EXERCISM, README):
            [task] = tasks.load(str(self.written({**texts, "calc.py": REFERENCE})))
            self.assertEqual(task.brief.stub, "def double(x):\n    ...")

    def test_published_code_to_mend_is_shown(self):
        self.assertEqual(tasks.load(str(self.written({**EXERCISM, "calc.py": WRONG})))[0].brief.stub, WRONG)

    def test_a_folder_of_exercises(self):
        texts = {f"{name}/{path}": text for name, files in (("a", README), ("b", EXERCISM))
                 for path, text in files.items()}
        self.assertEqual([task.brief.name for task in tasks.load(str(self.written({**texts, "README.md": "Two."})))],
                         ["a", "b"])
        with self.assertRaisesRegex(InputError, "c: an exercise needs instructions"):
            tasks.load(str(self.written({**texts, "c/test_calc.py": PLAIN})))
