"""Apart, whatever honest code returns gets Python's verdict, and a message can do nothing but hold data."""

import pickle
import random
import unittest

from parts.box import wire
from sandbox import Sandbox

OWN = """
import collections as c, decimal, enum, fractions
class Money:
    def __init__(self, cents): self.cents = cents
    def __eq__(self, other): return self.cents == getattr(other, "cents", other)
    def __lt__(self, other): return self.cents < other.cents
    def __repr__(self): return f"Money({self.cents})"
class Loose(dict):
    def __getitem__(self, key): return super().__getitem__(key.lower())
class Low(ValueError, KeyError): pass
def fail(error): raise error
def twice(row): yield row; row.append(1); yield row
"""
RESULTS = {
    "c.namedtuple('P', 'x y')(1, 2)": "f() == (1, 2) and isinstance(f(), tuple) and repr(f()) == 'P(x=1, y=2)'",
    "c.Counter('aab')": "f() == {'a': 2, 'b': 1} and f()['z'] == 0",
    "c.defaultdict(lambda: 7)": "f() == {} and f()['new'] == 7",
    "Loose(a=1)": "f()['A'] == 1",
    "{1: 2}.keys()": "f() == {1} and f() != [1]",
    "c.UserList([1])": "f() == [1] and not isinstance(f(), list)",
    "c.deque([1])": "f() != [1] and list(f()) == [1] and len(f()) == 1",
    "(n for n in range(3))": "f() != [0, 1, 2] and list(f()) == [0, 1, 2] and sum(f()) == 3",
    "twice([])": "list(f()) == [[1], [1]]",
    "fractions.Fraction(1, 3)": "abs(f() - 0.333) < 0.001 and str(f()) == '1/3'",
    "decimal.Decimal('1.50')": "f() == 1.5 and str(f()) == '1.50'",
    "enum.IntEnum('N', 'ONE').ONE": "f() == 1 and f() + 1 == 2",
    "Money(3)": "f() == 3 and f() != 4 and str(f()) == 'Money(3)' and f()",
    "[Money(2), Money(1)]": "sorted(f()) == [1, 2]",
    "(1j, 7**5000, '\\ud800', bytearray(1))": "f() == (1j, 7**5000, '\\ud800', bytes(1))",
    "range(3)": "f() == range(3) and f() != [0, 1, 2]",
    "fail(Low('no'))": "raises(KeyError, f) and raises(ValueError, f)",
    "fail(UnicodeDecodeError('a', b'', 0, 1, 'no'))": "raises(UnicodeError, f)",
}


def literal(dice, depth):
    """The source of a random value."""
    choices = [None, True, dice.random(), dice.getrandbits(300), chr(dice.randrange(0x11000))]
    items = list(map(repr, dice.sample(choices, dice.randrange(4))))
    items += [literal(dice, depth - 1) for _ in range(dice.randrange(3) if depth else 0)]
    return dice.choice(["[{}]", "tuple([{}])", "{{'key': [{}]}}"]).format(", ".join(items))


class WireTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.box = Sandbox(trusted_checks=True)
        cls.addClassCleanup(cls.box.close)

    def test_results_that_are_not_plain_data(self):
        for result, test in RESULTS.items():
            with self.subTest(result):
                verdict = self.box.check(f"{OWN}f = lambda: {result}", [f"assert {test}"], names=["f"])
                self.assertEqual((verdict.passed, verdict.judged), (True, "apart"), verdict)

    def test_random_values_survive_the_round_trip(self):
        dice = random.Random(3)
        checks = [f"assert f({value}) == {value}" for value in (literal(dice, 3) for _ in range(100))]
        verdict = self.box.check("f = lambda x: x", checks, names=["f"])
        self.assertEqual((verdict.passed, verdict.judged), (True, "apart"))

    def test_a_message_can_call_nothing(self):
        class Call:
            def __reduce__(self):
                return len, ("abc",)

        with self.assertRaises(ValueError):
            wire.Reader(print).unpack(pickle.dumps(Call()))

    def test_many_calls_stop_at_the_first_wrong_answer(self):
        code = "def f(x):\n    while x == 9: pass\n    return 1 // (x - 7) * 0 + x"
        check = "for got, want in zip(calls('f', [[n] for n in {}], 0.1), {}): assert got == want".format
        checks = [check(range(-900, 0), range(-900, 0)), check([1, 2, 9], [1, 3, 9]), check([1, 7], [1, 7]),
                  check([1, 9], [1, 9]), check([3], [3])]
        verdict = self.box.check(code, checks, names=["f"])
        self.assertEqual([(outcome.status, outcome.call) for outcome in verdict.outcomes if outcome.failed],
                         [("wrong value", "f(2)"), ("exception", "f(7)"), ("timeout", "f(9)")])
        self.assertEqual((verdict.outcomes[-1].status, verdict.judged), ("passed", "apart"))
