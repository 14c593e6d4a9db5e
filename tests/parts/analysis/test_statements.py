"""What a statement binds and uses, and what a placeholder is."""

import ast
import unittest

from parts.analysis import statements


def first(source):
    return ast.parse(source).body[0]


class Names(unittest.TestCase):
    def test_what_is_bound_is_what_running_it_would_bind(self):
        for source in ["a, (b, *c) = d = 1, (2, 3)", "import os.path, re as r", "from os import sep as s, name",
                       "x = [i for i in range(2) if (j := i)]", "f = lambda a, b=(c := 1): (d := a)",
                       "def f(a):\n    b = 1", "class A:\n    b = 1", "for i in [1]:\n    k: int = i",
                       "with memoryview(b'') as m:\n    n = {}\n    n[0] = 1", "a = 1; b = 2"]:
            space = {}
            exec(source, space)
            bound = {name for name in space if not name.startswith("__")}
            self.assertEqual(statements.bound(statements.parse(source)), bound, source)

    def test_missing_names(self):
        code = statements.parse("def f(a):\n    global n\n    n = [a + b for b in c]\n    return len(g(n))\ndef g(): h")
        self.assertEqual(statements.missing(code), {"c", "h"})


class Placeholders(unittest.TestCase):
    def test_hollow_and_stub(self):
        for source, expected in {
            "def f():\n    'Doc.'\n    raise NotImplementedError('x')": (True, True),
            "def f():\n    raise ValueError('NotImplementedError')": (False, False),
            "class A:\n    def f(self): ...": (True, True),
            "class A:\n    def f(self): ...\n    def g(self): return 1": (False, True),
            "class Late(errors.BaseError): pass": (False, False),
            "pass": (True, False),
        }.items():
            self.assertEqual((statements.is_hollow(first(source)), statements.is_stub(first(source))), expected, source)
