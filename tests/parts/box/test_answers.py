"""Probes: each has its own clock, and its fingerprint is equal exactly when the answers are."""

import unittest

from sandbox import Sandbox

CLASSES = """
import collections, decimal, enum, fractions, itertools
class Box:
    def __init__(self, item): self.item, self._id = item, object()
Color = enum.Enum("Color", "RED BLUE")
ring = []; ring.append(ring)
"""
ALIKE = (
    ("1", "1.0", "fractions.Fraction(2, 2)", "0.9999999999999"),
    ("0.3", "0.1 + 0.2", "decimal.Decimal('0.3')"),
    ("0.3001",), ("10**20",), ("10**20 + 1",), ("float('nan')", "-float('nan')"), ("'1'",), ("None",), ("b''",),
    ("{'a': 1, 'b': 2}", "{'b': 2, 'a': 1}", "collections.Counter('abb')"),
    ("{8, 0}", "{0, 8}", "frozenset([0, 8])"),
    ("[0, 1]", "iter([0, 1])"), ("(0, 1)",), ("itertools.count()", "list(range(1000))"),
    ("[0] * 999 + [1]",), ("[0] * 999 + [2]",), ("ring",), ("[0] * 10**5 + [1]",), ("[0] * 10**5 + [2]",),
    ("box = Box([1]); box", "box = Box([]); box.item.append(1); box"), ("box = Box([2]); box",),
    ("Color.RED",), ("Color.BLUE",),
    ("int('a')", "float('b')"), ("1 / 0",),
)


class ProbeTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.box = Sandbox()
        cls.addClassCleanup(cls.box.close)

    def test_equal_answers_have_one_fingerprint(self):
        groups = {}
        for outcome in self.box.probe(CLASSES, [probe for group in ALIKE for probe in group], names=["Box"]):
            groups.setdefault(outcome.answer, []).append(outcome.check)
        self.assertEqual(tuple(map(tuple, groups.values())), ALIKE)

    def test_a_probe_that_hangs_or_dies_fails_alone(self):
        code = "import os\ndef f(x):\n    while x == 1: pass\n    return os._exit(0) if x == 2 else bytearray(x)"
        outcomes = self.box.probe(code, ["f(1)", "f(2)", "f(2**40)", "f(0)"], names=["f"])
        self.assertEqual([outcome.answer for outcome in outcomes], ["timeout", "crash", "memory", "b''"])

    def test_after_a_few_timeouts_the_rest_are_given_up(self):
        outcomes = self.box.probe("def f(x):\n    while x: pass", ["f(1)"] * 4 + ["f(0)"], names=["f"])
        self.assertEqual([outcome.status for outcome in outcomes], ["timeout"] * 5)

    def test_code_that_does_not_load_fails_every_probe(self):
        self.assertEqual([outcome.status for outcome in self.box.probe("def f(", ["f(1)", "f(2)"], names=["f"])],
                         ["syntax error"] * 2)

    def test_programs(self):
        outcomes = self.box.probe("print(10 // int(input()))", ["run('5')", "run('0')"])
        self.assertEqual([outcome.answer for outcome in outcomes], [r"'2\n'", "raises ZeroDivisionError"])
