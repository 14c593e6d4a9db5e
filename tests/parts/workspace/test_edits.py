"""A reply's blocks reach the files that they are meant for, and no others."""

import unittest

import metrics
from parts.workspace.edits import Editor, written
from parts.workspace.outline import Place
from parts.workspace.snapshot import Project
from tests.parts.workspace.projects import CART, FAULTY, FIX, PRICES, encoded

CODE = FIX.split("\n", 1)[1].removesuffix("```")
EDITOR = Editor(Project("/home/store", encoded(FAULTY)), [Place("shop/cart.py", "Cart.total")])


class Routing(unittest.TestCase):
    def test_every_way_of_naming_the_file(self):
        for reply in (
            FIX,
            CODE,
            f"shop/cart.py\n{FIX}",
            f"### `cart.py`\n{FIX}",
            f"**File: ./shop/cart.py**\n{FIX}",
            f"```python\n# shop/cart.py\n{CODE}```",
            f"```python:shop/cart.py\n{CODE}```",
            f'```python title="store/shop/cart.py"\n{CODE}```',
            f"```\nshop/cart.py\n{CODE}```",
            f"To pass tests/test_cart.py, use this:\n{FIX}",
            f"```python\n# solution.py\n{CODE}```",
            f"This is wrong:\n```python\nreturn price(name) + count\n```\nSo:\n{FIX}\nRun:\n```sh\nls\n```",
            f"{FIX}\nUse it:\n```python\nfrom shop.cart import Cart\ncart = Cart()\ncart.add('tea')\n```",
            f"<think>\n```python\ndef add(self): return 1\n```</think>{FIX}",
            FIX.replace("\n", "\r\n"),
            f"It adds.\n\n{CODE}\nThis mends it.",
            f'<file path="shop/cart.py">\n{CODE}</file>',
            f"{FIX}\nIt was:\n{FIX.replace('* count', '+ count')}",
            f"```python\n{CODE}\ncart = Cart()\nfor _ in range(2):\n    cart.total()\n```",
            f"```python\nimport unittest\n{CODE}\nclass CartTests(unittest.TestCase):\n    x = 1\n```",
        ):
            with self.subTest(reply):
                self.assertEqual(EDITOR.read(reply)[::2], ({"shop/cart.py": CART}, []))

    def test_one_block_for_two_files(self):
        files = EDITOR.read(f"```python\n{CODE}\ndef price(name):\n    return 3\n```").files
        self.assertEqual(files["shop/cart.py"], CART)
        self.assertEqual(files["shop/prices.py"], PRICES.partition("    return")[0] + "    return 3\n")

    def test_new_files_and_a_forgotten_import(self):
        change = EDITOR.read(
            "```python\n# shop/tax.py\ndef tax(x):\n    return math.ceil(x)\n\n# shop/b.py\nB = 1\n```"
        )
        self.assertEqual(
            change.files,
            {"shop/tax.py": "import math\n\n\ndef tax(x):\n    return math.ceil(x)\n", "shop/b.py": "B = 1\n"},
        )

    def test_what_may_not_change_is_refused_by_name(self):
        for path in ("tests/test_cart.py", "conftest.py", "../x.py", "/tmp/x.py"):
            change = EDITOR.read(f"{path}\n```python\ndef total(self): return 6\n```")
            self.assertEqual(change.files, {})
            self.assertIn(path, change.notes[0])

    def test_a_syntax_error_is_feedback(self):
        change = EDITOR.read("```python\ndef total(self:\n    return 1\n```")
        self.assertEqual(change.files, {})
        self.assertIn("SyntaxError", change.problems[0])

    def test_a_string_in_an_indented_method_keeps_its_margin(self):
        method = '    def total(self):\n        return """\n        a\n        """\n'
        self.assertTrue(EDITOR.read(f"```python\n{method}```").files["shop/cart.py"].endswith(method))


class Described(unittest.TestCase):
    def read(self, wish, code, end="\n```"):
        return EDITOR._replace(description=wish).read(f"```python\n{code}{end}")

    def test_a_reply_that_breaks_off_is_a_fault(self):
        self.assertIn("broke off", self.read("Round it", "def total(self):\n    exact = 1", end="").problems[0])

    def test_a_comment_in_place_of_code_replaces_nothing(self):
        for comment in ("same sum as above", "(keep existing sum)", "TODO: the sum"):
            change = self.read("Round it", f"def total(self):\n    # {comment}\n    return 1")
            self.assertEqual((change.files, len(change.problems)), ({}, 1), comment)

    def test_a_rename_is_finished_in_every_file_or_is_a_fault(self):
        cost = "# shop/prices.py\ndef cost(name):\n    return 3\n"
        half = self.read("Rename price to cost", cost)
        self.assertIn("def price", half.files["shop/prices.py"])
        self.assertIn("still used in shop/cart.py", half.problems[0])
        user = "# shop/cart.py\nfrom shop.prices import cost\n" + CODE.replace("price", "cost")
        whole = self.read("Rename price to cost", cost + user)
        self.assertNotIn("def price", whole.files["shop/prices.py"])
        self.assertEqual((whole.files["shop/cart.py"], whole.problems), (CART.replace("price(", "cost(").replace(
            "import price", "import cost"), []))

    def test_a_name_leaves_all_only_if_the_wish_names_it(self):
        project = Project(files=encoded({"m.py": "__all__ = ['old']\nold = new = 1\n"}))
        for wish, problems in (("Export new", 1), ("Export new in place of old", 0)):
            change = Editor(project, [Place("m.py")], wish).read("```python\n__all__ = ['new']\n```")
            self.assertEqual(len(change.problems), problems)

    def test_names_that_several_files_use_are_no_finding(self):
        files = {"a.py": "from b import f\ndef main(): f()\n", "b.py": "def f(): return 1\ndef main(): f()\n"}
        self.assertEqual(metrics.measure(written(Project(), files))["findings"], [])
