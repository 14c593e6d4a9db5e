"""What needs no judgement is mended, and nothing else is."""

import unittest

from parts.dialogue import imports, mending
from sandbox import Sandbox

ADD = "def add(a, b):\n    return a + b\n"
STUB = 'def add(a, b):\n    """Add."""\n'


def added(body):
    return [mend.split("`")[1] for mend in mending.mended(f"def f(x):\n    {body}\n", ["f"])[1]]


class Imports(unittest.TestCase):
    def test_a_module_or_a_well_known_name_is_imported(self):
        for body, line in {"return math.sqrt(x)": "import math",
                           "return reduce(max, x)": "from functools import reduce",
                           "return datetime.now()": "from datetime import datetime",
                           "return datetime.date(*x)": "import datetime",
                           "return urllib.parse.quote(x)": "import urllib.parse",
                           "return List[int]": "from typing import List", "return 2 * pi": "from math import pi",
                           "return map(sqrt, x)": "from math import sqrt"}.items():
            self.assertEqual(added(body), [line])

    def test_nothing_is_guessed(self):
        for body in ["return string.lower()", "queue.append(x)", "return cache[x]", "return np.array(x)",
                     "return product(x)", "return time", "return this.x", "math = x; return math.e", "return date.x",
                     "return log(x)", "return math.no_such_thing(x)", "import math; return math.e"]:
            self.assertEqual(added(body), [], body)

    def test_a_name_that_comes_from_elsewhere_is_not_missing(self):
        for code in ["from math import *\nsqrt(2)\n", "from numpy import *\nsqrt(2)\n", "def broken(:\n    math.e\n",
                     "def set_up():\n    global pi\n    pi = 3\ndef f():\n    return pi\n",
                     "def f():\n    return gcd(1)\n"]:
            self.assertEqual(mending.mended(code, ["f", "gcd"]), (code, []))

    def test_the_import_goes_below_the_docstring_and_the_future(self):
        head = '"""Doc."""\nfrom __future__ import annotations\n'
        self.assertEqual(mending.mended(f"{head}x = re.A\n", [])[0], f"{head}import re\n\n\nx = re.A\n")

    def test_every_listed_name_exists(self):
        for name, module in imports.HOME.items():
            self.assertTrue(hasattr(__import__(module, fromlist=[name]), name), name)


class Names(unittest.TestCase):
    def test_the_only_function_is_renamed_with_its_recursion(self):
        code = 'def plus(a, b):\n    """é plus"""\n    return "é" and plus(a + 1, b - 1) if b else a  # plus\n'
        self.assertEqual(mending.mended(code + "print(plus(1, 2))\n", ["add"], f"import os\n{STUB}"),
                         ("import os\n\n\n" + code.replace("plus(", "add("),
                          ["Renamed `plus` to `add`, the name that was asked for."]))

    def test_its_helpers_keep_their_names(self):
        code = "def one(a):\n    return a\ndef plus(a, b):\n    return one(a) + b\n"
        self.assertEqual(mending.mended(code, ["add"], STUB)[0], code.replace("plus", "add"))

    def test_another_spelling_is_enough_among_several(self):
        code = "def isOdd(a):\n    return a % 2\ndef isEven(a):\n    return not isOdd(a)\n"
        self.assertEqual(mending.mended(code, ["is_odd", "is_even"])[0], code.replace("sO", "s_o").replace("sE", "s_e"))

    def test_a_name_with_two_meanings_is_left_and_a_second_one_added(self):
        code = "def plus(a, b):\n    add = 1\n    return plus(a + add, b - add) if b else a\n"
        self.assertEqual(mending.mended(code, ["add"], STUB)[0], f"{code}\n\nadd = plus\n")

    def test_a_doubt_is_left_to_the_model(self):
        plus = ADD.replace("add", "plus")
        for code in [plus + ADD.replace("add", "total"), "def one(a):\n    return a\n", "class Adder:\n    x = 1\n",
                     "def plus(a, b):\n    pass\n", plus + ADD, ""]:
            self.assertEqual(mending.mended(code, ["add"], STUB), (code, []))
        self.assertEqual(mending.mended(plus, ["add"], plus + STUB), (plus, []))


class Loading(unittest.TestCase):
    def loadable(self, code, names=("add",)):
        with Sandbox() as box:
            return mending.loadable(code, names, lambda code: box.check(code, [], names=names).outcomes[0])

    def test_only_the_lines_that_break_the_import_go(self):
        table = "T = []\nT.append(1)\ndef add(a, b):\n    return T[a]\n"
        code, mends = self.loadable(f"import no_such_thing\n{table}n = int(input())\nadd(n, 1)\nT.append(2)\nexit()\n")
        self.assertEqual(code, f"{table}T.append(2)\n")
        self.assertEqual([mend.split("`")[1] for mend in mends],
                         ["import no_such_thing", "n = int(input())", "add(n, 1)", "exit()"])
        self.assertIn("NameError", mends[2])

    def test_a_fault_in_what_is_needed_stays(self):
        for code in ["N = 1 / 0\ndef add(a, b):\n    return N\nadd(1)\n", "add(1)\nimport nothing\nadd = nothing.add\n",
                     f"{ADD}add(1, 2)\n", "def add(:\n"]:
            self.assertEqual(self.loadable(code), (code, []))

    def test_a_program_is_never_cut(self):
        self.assertEqual(self.loadable("print(1 / 0)\n", ()), ("print(1 / 0)\n", []))
