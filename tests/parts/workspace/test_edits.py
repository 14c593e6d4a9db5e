"""A reply's blocks reach the files that they are meant for, and no others."""

import unittest

from parts.workspace.edits import Editor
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
