"""Checks are judged apart only where no copy could show, and the code has no say."""

import unittest

from parts.box import ways

APART = (
    "assert f([3, 1], key='a') == [1, 3]",
    "assert f(1) is None and not f(2) and f(3) in (1, 2)",
    "assert abs(f(1) - 0.5) < 1e-6",
    "import math\nassert math.isclose(f(1), math.pi)",
    "assert sorted(f('a b'.split())) == ['a', 'b'] and len(f({})) == 0 and set(f(1)) == {1}",
    "assert repr(f(2)) == '4' and isinstance(f(2), (int, float))",
    "result = f([1]); assert result[0] == 1 and len(result) == 1",
    "low, high = f(1); assert low < high",
    "for given, want in [([1], [2]), ([], [])]:\n    assert f(given) == want, given",
    "for n in range(100): assert f(n) == n + 1",
    "assert all(f(n) > 0 for n in range(9))",
    "assert raises(ValueError, f, -1) and raises((KeyError, TypeError), lambda: f([]))",
    "with raises(ValueError): f(1)",
    "try: f(1)\nexcept ValueError as error: assert str(error) == 'no'\nelse: raise AssertionError",
    "candidate = f\nMETADATA = {}\ndef check(candidate):\n    assert candidate(1) == 2\ncheck(candidate)",
    "def near(a, b): return abs(a - b) < 0.1\nassert near(f(1), 2)",
    "import sqlite3\nrun('add'); assert sqlite3.connect('db').execute('select 1').fetchall()",
    "import json\nassert [got.count(1) for got in calls('f', json.loads('[[1]]'))] == [1]",
    "assert (",
)
TOGETHER = (
    "x = [2, 1]; f(x); assert x == [1, 2]",
    "x = [2, 1]; assert x == f(x)",
    "x = [2, 1]; y = [x]; f(y); assert x",
    "x = [1]; assert f(x) is x",
    "x = [1]\nfor n in range(3): assert f(x, n)",
    "def same(x): return f(x) == x\nassert same([1])",
    "for x in [[1], [2]]: assert f(x) == x",
    "for x in [[1]] * 2: assert f(x)",
    "a = f(1); b = f(2); assert a == [1]",
    "assert f(1) == f(2)",
    "assert [f(n) for n in range(3)] == [0, 1, 2]",
    "assert f(f(1)) == 1",
    "assert f(1).x == 1",
    "assert f(1)(2) == 3",
    "assert 1 in f(1)",
    "assert next(f(1)) == 1",
    "for x in f(1): assert x",
    "assert f(abs) and f(1)",
    "assert f(lambda: 1) == 1",
    "assert f(x for x in [1]) == 1",
    "assert f.__doc__",
    "assert helper(1) == 2",
    "from solution import g\nassert g(1)",
    "import random; random.seed(1); assert f(1) == 1",
    "import math; assert f(1) == [math.nan]",
    "class Node: pass\nassert f(Node()) == 1",
    "assert raises(OwnError, f, 1)",
    "for n in range(10**6): assert f(n) == n",
    "def again(n): return again(n)\nassert f(again(1))",
    "assert open('made').read() and f(1)",
)


class WaysTest(unittest.TestCase):
    def test_each_check_gets_its_way(self):
        for way, checks in (("apart", APART), ("together", TOGETHER)):
            self.assertEqual([check for check in checks if ways.choose((check,), ("f",), "") != way], [])

    def test_the_set_up_and_the_other_checks_count(self):
        self.assertEqual(ways.choose(("f(x)",), ("f",), "def f(x): return x.y\nx = [1]"), "apart")
        self.assertEqual(ways.choose(("f(x)", "assert x"), ("f",), "x = [1]"), "together")

    def test_a_class_is_always_judged_together(self):
        self.assertEqual(ways.choose(("assert Frac(3) == 3",), ("Frac",), ""), "together")
        self.assertEqual(ways.choose(("assert frac(3) == 3",), ("frac",), "class frac: pass"), "together")
