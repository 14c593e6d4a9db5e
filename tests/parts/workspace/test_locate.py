"""The clues point at the right place, and what is quoted of it stays small."""

import unittest

from parts.box.checks import Outcome
from parts.workspace import excerpts, locate, outline
from parts.workspace.outline import Place
from parts.workspace.snapshot import Project
from tests.parts.workspace.projects import encoded

BIG = "import re\nimport os\n\nLIMIT = 3\n\n\n" + "".join(
    f'def f{n}(x):\n    """Number {n}."""\n    return re.sub(x, LIMIT + {n})\n\n\n' for n in range(1000)
)
PROJECT = Project("", encoded({"big.py": BIG, "other.py": "def tidy_up():\n    pass\n", "test_a.py": ""}))


def line_of(number):
    return 9 + 5 * number


def ranked(*clues, **more):
    return [place.name for place, _ in locate.rank(PROJECT, *clues, **more)]


class Ranking(unittest.TestCase):
    FAILED = Outcome("test_a.py::test_x", "wrong value")

    def test_lines_that_only_failing_tests_run_come_first_then_the_constants_that_they_read(self):
        lines = {
            self.FAILED.check: {"big.py": [line_of(1), line_of(700)]},
            **{f"test_a.py::test_{n}": {"big.py": [line_of(1), line_of(2)]} for n in range(4)},
        }
        self.assertEqual(ranked([self.FAILED], lines)[:3], ["f700", "LIMIT", "f1"])

    def test_a_function_that_fills_a_table_on_import(self):
        text = "T = []\ndef add(x):\n    T.append(x)\ndef get():\n    return T\ndef other():\n    return 1\nadd(1)\n"
        found = locate.rank(Project("", encoded({"a.py": text})), [self.FAILED], {self.FAILED.check: {"a.py": [5]}})
        self.assertEqual([place.name for place, _ in found], ["get", "T", "add"])

    def test_a_traceback(self):
        self.assertEqual(ranked([self.FAILED._replace(status="exception", path="big.py", line=line_of(9))])[0], "f9")

    def test_a_name_in_the_description(self):
        self.assertEqual(ranked(description="Make `f31` quicker")[0], "f31")

    def test_a_described_class_is_shown_by_how_it_is_made(self):
        text = "class Box:\n    def open(self): return 1\n    def __init__(self): self.size = 1\n"
        found = locate.rank(Project("", encoded({"a.py": text})), description="Give a Box a length")
        self.assertEqual(found[0][0].name, "Box.__init__")

    def test_the_users_of_a_name_that_is_to_go(self):
        text = "def one(): return 1\ndef other(): return 2\ndef user(): return one()\n"
        found = locate.rank(Project("", encoded({"a.py": text})), description="Rename one to unit")
        self.assertEqual({place.name for place, _ in found}, {"one", "user"})

    def test_a_stub_that_a_test_calls(self):
        self.assertEqual(ranked([self.FAILED._replace(call="f3(tidy_up())")])[:2], ["tidy_up", "f3"])


class Quoting(unittest.TestCase):
    def test_a_place_comes_with_the_imports_and_constants_that_it_uses(self):
        self.assertEqual(
            excerpts.quote(PROJECT.text, [Place("big.py", "f7")])[0].code,
            'import re\n\nLIMIT = 3\n\ndef f7(x):\n    """Number 7."""\n    return re.sub(x, LIMIT + 7)',
        )

    def test_the_budget_holds_but_the_first_place_is_always_shown(self):
        places = [Place("big.py", f"f{n}") for n in range(1000)]
        chosen = excerpts.choose(PROJECT.text, places, 80)
        self.assertLessEqual(outline.tokens(excerpts.quote(PROJECT.text, chosen)[0].code), 80)
        self.assertGreater(len(chosen), 2)
        self.assertEqual(excerpts.choose(PROJECT.text, places, 1), places[:1])
        self.assertLess(outline.tokens(outline.listing(places, 400)), 400)

    def test_a_long_docstring_is_cut_and_the_code_is_not(self):
        text = 'def f():\n    """Top.\n' + "    More words.\n" * 200 + '    """\n    return 1\n'
        code = excerpts.quote(lambda path: text, [Place("a.py", "f")])[0].code
        self.assertLess(len(code), 700)
        self.assertTrue(code.endswith('    More words.\n    """\n    return 1'))
