"""Reading the tester's reply."""

import ast
import random
import unittest

from parts.dialogue import proposals


class Proposals(unittest.TestCase):
    def test_each_way_of_writing_a_test(self):
        cases = {
            "Tests:\n`assert f(1) == 2`\nassert f(": ["assert f(1) == 2"],
            "```python\nfrom solution import f\ndef f(x):\n    assert f(0)\nassert f(1) == 2\n```":
                ["assert f(1) == 2"],
            "class TestF(TestCase):\n    def test_a(self):\n        self.assertEqual(f(1), 2)": ["assert f(1) == 2"],
            "def test_a():\n    with pytest.raises(KeyError):\n        f(1)": ["assert raises(KeyError, lambda: f(1))"],
            "print(f(1))  # 2\nassert f(1) == 3\nassert 1 == 1": ["f(1)"],
            "a = 1\nb = 2\nassert f(a) == b\nassert f(5)": ["a = 1\nb = 2\nassert f(a) == b", "assert f(5)"],
            "s = f()\ns.add(1)\nassert s.size == 1": ["s = f()\ns.add(1)\nassert s.size == 1"],
            "import math\nassert f(1)\nassert f(2) < math.pi": ["assert f(1)", "import math\nassert f(2) < math.pi"],
            "assert f(unknown) == 1": [],
            "def test_case(x):\n    x = f(x)\n    assert x == 1\ntest_case(2)": [],
        }
        for reply, expected in cases.items():
            self.assertEqual(proposals.tests(reply, ["f"]), [ast.unparse(ast.parse(each)) for each in expected], reply)

    def test_any_reply_gives_valid_checks(self):
        draw = random.Random(3)
        pieces = ["assert f(1) == 2", "```", "```python", "    ", "\n", "\n", "\n", "x = [", "]", "def test_a():",
                  "f(x)", "with raises():", "print()", "self.assertEqual(", ")", "\0", "x = 1", "assert run('')", "'''"]
        found = [check for _ in range(1500)
                 for check in proposals.tests("".join(draw.choices(pieces, k=draw.randint(0, 9))), ["f"])]
        self.assertGreater(len(found), 20)
        for check in found:
            self.assertTrue(ast.parse(check).body)
