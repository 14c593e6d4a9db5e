"""The metrics, against figures worked out from their definitions and figures recorded from radon 6.0.1."""

import ast
import random
import sys
import unittest
import warnings

import metrics

PROGRAM = '''\
"""Orders.

Totals and discounts.
"""
import math


class Order:
    """One order."""

    def __init__(self, prices):
        self.prices = [p for p in prices if p > 0]  # drop refunds

    def total(self, coupon=None):
        # A coupon is a share.
        total = 0
        for price in self.prices:
            total += price
        if coupon and 0 < coupon < 1:
            total *= 1 - coupon
        return math.floor(total * 100) / 100


def describe(order):
    try:
        return "free" if not order.total() else "paid"
    except TypeError:
        return "broken"
'''
STATEMENTS = ("x = a + b", "y = x[1:]", "f(lambda: 0)", "z: int = {1: -x}", 's = f"{x:>3}#"', "assert a or b")


def function(body):
    return ast.parse("async def f():\n " + body.replace("\n", "\n ")).body[0]


def random_block(rng, indent=""):
    """Lines of a random program, with the number of `if`s and loops that went into it."""
    lines, branches = [], 0
    for _ in range(rng.randint(1, 3)):
        if len(indent) < 4 and rng.random() < 0.5:
            inner, more = random_block(rng, indent + " ")
            lines += [indent + rng.choice(("if a:", "while b:", "for i in c:")), *inner]
            branches += 1 + more
        else:
            lines.append(indent + rng.choice(STATEMENTS))
    return lines, branches


class RecordedFromRadon(unittest.TestCase):
    def test_line_counts(self):
        entry = metrics.measure(PROGRAM)
        counts = [entry[key] for key in ("loc", "sloc", "blank", "comments", "multi", "single_comments")]
        self.assertEqual(counts, [28, 16, 7, 2, 3, 2])

    def test_complexity(self):
        entry = metrics.measure(PROGRAM)
        scores = [(each["name"], each["complexity"]) for each in entry["functions"]]
        self.assertEqual(scores, [("Order.__init__", 3), ("Order.total", 4), ("describe", 3)])
        self.assertEqual(entry["complexity"], {"average": 3.75, "max": 4, "total": 10})

    def test_halstead_and_maintainability(self):
        entry = metrics.measure(PROGRAM)
        recorded = [8, 12, 10, 18, 20, 28, 67.0196, 121.014, 6.0, 726.0839, 40.338, 0.0403, 83.476]
        for ours, radons in zip([*entry["halstead"].values(), entry["maintainability"]], recorded):
            self.assertAlmostEqual(ours, radons, places=3)


class LogicalLines(unittest.TestCase):
    def test_each_statement_and_clause_counts_once(self):
        cases = {
            "": 0,
            "y = x[1:]": 1,
            "x: int = {1: lambda: 2}": 1,
            "x = (\n 1,\n 2,\n)": 1,
            "if a: b\nelif c: d": 4,
            "if a: b\nelse:\n if c: d": 5,
            "for a in b: c\nelse: d": 4,
            "try: a\nexcept E: b\nelse: c\nfinally: d": 8,
            "@a\n@b\nclass C:\n 'Doc.'": 4,
        }
        for source, expected in cases.items():
            with self.subTest(source):
                self.assertEqual(metrics.lloc(ast.parse(source)), expected)


class Complexity(unittest.TestCase):
    def check(self, cases):
        for body, expected in cases.items():
            with self.subTest(body):
                self.assertEqual(metrics.complexity(function(body)), expected)

    def test_decisions(self):
        self.check({
            "with a: 1 < b < 3": 1,
            "if a: b\nelif c: d\nelse: e": 3,
            "a and b and c or d": 4,
            "while a: b\nelse: c": 3,
            "async for a in b: c": 2,
            "try: a\nexcept A: b\nexcept B: c\nelse: d\nfinally: e": 4,
            "[x for a in b for x in a if x if a]": 5,
            "assert all(x for x in a if x) or b": 2,
            "g = lambda: a if b else c": 2,
            "@d(a or b)\ndef g(x=a or b):\n if x: y": 1,
        })

    @unittest.skipIf(sys.version_info < (3, 11), "needs match and except*")
    def test_newer_syntax(self):
        self.check({
            "match a:\n case 1 | 2: b\n case _: c": 2,
            "match a:\n case 1: b\n case n if n > 1: c": 3,
            "try: a\nexcept* A: b\nexcept* B: c": 3,
        })

    def test_the_maximum_sees_closures_and_the_module(self):
        closure = metrics.measure("def f():\n def g():\n  return a or b or c\n return g")
        self.assertEqual((closure["complexity"]["average"], closure["complexity"]["max"]), (1, 3))
        self.assertEqual([each["name"] for each in closure["functions"]], ["f", "f.g"])
        self.assertEqual(metrics.measure("if a or b: c")["complexity"], {"average": 0, "max": 3, "total": 3})


class Textbook(unittest.TestCase):
    def check(self, cases):
        """Each case lists its operators and its operands, as docs/metrics.md has them."""
        for source, (operators, operands) in cases.items():
            with self.subTest(source):
                figures = metrics.textbook(ast.parse(source))
                listed = operators.split(), operands.split()
                self.assertEqual([figures[key] for key in ("h1", "h2", "N1", "N2")],
                                 [len(set(words)) for words in listed] + [len(words) for words in listed])
                self.assertEqual(metrics.measure(source)["textbook"], figures)

    def test_expressions(self):
        self.check({
            "": ("", ""),
            "pass": ("pass", ""),
            "x": ("", "x"),
            "x = y = f(a, *b, k=1, **c)[0].k": ("= = call * = ** index .", "x y f a b k 1 c 0 k"),
            "x += -x - (1)": ("+= negative -", "x x 1"),
            "a < b <= c and a and not b": ("< <= and and not", "a b c a b"),
            "[1, 1.0, True, '1', 1, a, 'a']": ("list", "1 1.0 True '1' 1 a 'a'"),
            "{a: b[1:], **c}, {a}": ("tuple dict index slice ** set", "a b 1 c a"),
            "[x if x else 0 for x in a if x]": ("list if else for if", "x x 0 x a x"),
            "f'a{x!r}b{x:>{w}}'": ("f-string field field f-string field", "'ab' x x '>' w"),
        })

    def test_statements(self):
        self.check({
            "if a: b\nelif c: d\nelse:\n if e: f": ("if elif else if", "a b c d e f"),
            "for a in b: break\nelse: del a": ("for break else del", "a b a"),
            "try: a\nexcept E as e: raise F from e\nfinally: b": ("try except as raise from finally", "a E e F e b"),
            "with a as b, c: assert b": ("with as assert", "a b c b"),
            "import a.b as c\nfrom .a import *": ("import . as from . import *", "a b c a"),
            "@d\ndef f(a: int, /, b=1, *, c, **e) -> int:\n 'Doc.'": ("@ def : / = * ** ->", "d f a int b 1 c e int"),
            "class C(B):\n x: int = lambda: 0": ("class : = lambda", "C B x int 0"),
        })

    @unittest.skipIf(sys.version_info < (3, 12), "needs match and type parameters")
    def test_newer_syntax(self):
        self.check({
            "match a:\n case [1 | None, *b] as c if b: d\n case P(x=_): d":
                ("match case list | * as if case call =", "a 1 None b c b d P x _ d"),
            "type A[T: int] = T": ("type : =", "A T int T"),
        })

    def test_the_example_that_the_docs_work_by_hand(self):
        source = "def shipping(weight):\n if weight > 20 or weight < 0:\n  return None\n return weight * 2"
        figures = metrics.measure(source)["functions"][0]["textbook"]
        self.assertEqual([round(figures[key], 2) for key in ("h1", "h2", "N1", "N2", "volume", "difficulty", "time")],
                         [7, 6, 8, 9, 62.91, 5.25, 18.35])

    def test_lengths_add_up_and_layout_changes_nothing(self):
        rng = random.Random(5)
        for _ in range(50):
            first, second = ("\n".join(random_block(rng)[0]) + "\n" for _ in range(2))
            one, other, both = (metrics.textbook(ast.parse(source)) for source in (first, second, first + second))
            self.assertEqual(both["length"], one["length"] + other["length"])
            self.assertEqual(metrics.textbook(ast.parse(ast.unparse(ast.parse(first)))), one)


class RadonsHalstead(unittest.TestCase):
    def test_counts(self):
        cases = {
            "x = f(a, b)[0].c": (0, 0, 0, 0),
            "f(x) + f(x)": (1, 2, 1, 2),
            "a.v + b.v": (1, 1, 1, 2),
            "x += -x - 1": (3, 4, 3, 5),
            "a < b <= c": (2, 3, 2, 3),
            "def f(x=1 + 2): return -x\ndef g(x): return -x": (1, 2, 2, 2),
            "@skip(a == b)\nclass C: pass": (1, 2, 1, 2),
        }
        for source, expected in cases.items():
            with self.subTest(source):
                figures = metrics.halstead(ast.parse(source))
                self.assertEqual(tuple(figures[key] for key in ("h1", "h2", "N1", "N2")), expected)

    def test_no_volume_means_no_maintainability(self):
        self.assertIsNone(metrics.measure("if p(x): g(x)")["maintainability"])


class WholeFiles(unittest.TestCase):
    def test_a_function_has_figures_of_its_own(self):
        entry = metrics.measure(PROGRAM)
        total = entry["functions"][1]
        keys = ("line", "loc", "sloc", "lloc", "comments", "nesting", "ast_depth")
        self.assertEqual([total[key] for key in keys], [14, 8, 7, 7, 1, 1, 6])
        self.assertEqual(entry["function_size"], {"average": 14 / 3, "max": 7})

    def test_kinds_of_line(self):
        cases = {  # sloc, blank, single_comments, multi, comments
            'x = """\n# text\n\n"""': [3, 1, 0, 0, 0],
            "x = [\n # why\n 1]": [3, 0, 0, 0, 1],
            '"doc"  # why': [1, 0, 0, 0, 1],
            'f"""a\n{b}"""': [2, 0, 0, 0, 0],
            'x = "\u2028\f"\n\f\n# end': [1, 1, 1, 0, 1],
            "a\u00b7b = 1": [1, 0, 0, 0, 0],
            "x = [" + '"#,", ' * 500 + "]  # it's (" + "a, " * 500 + "\n'" + "b, " * 500 + "'": [1, 0, 1, 0, 1],
        }
        for source, expected in cases.items():
            with self.subTest(source[:30]):
                entry = metrics.measure(source)
                counts = [entry[key] for key in ("sloc", "blank", "single_comments", "multi", "comments")]
                self.assertEqual(counts, expected)

    def test_redundant_imports_are_repeats(self):
        source = "import os, re\nos.sep\nimport os, re\ndef f():\n import os\nif a:\n import io\nelse:\n import io"
        entry = metrics.measure(source)
        self.assertEqual((entry["redundant_imports"], entry["functions"][0]["redundant_imports"]), (3, 1))

    def test_line_endings_and_a_byte_order_mark_change_nothing(self):
        for source in PROGRAM.replace("\n", "\r\n"), PROGRAM.replace("\n", "\r"), "\ufeff" + PROGRAM, PROGRAM[:-1]:
            self.assertEqual(metrics.measure(source), metrics.measure(PROGRAM))

    def test_deep_code(self):
        self.assertEqual(metrics.measure("x = " + " + ".join("1" * 1200))["halstead"]["N1"], 1199)
        chain = metrics.measure("a = 1\nif a: pass\n" + "elif a: pass\n" * 600)
        self.assertEqual((chain["complexity"]["max"], chain["nesting"], chain["findings"]), (602, 1, []))

    def test_whatever_stops_the_parser_is_a_syntax_error(self):
        for source in "def f(:", "x = 1\0", "x = '\ud800'", "x = " + "-" * 100_000 + "1":
            with self.subTest(ascii(source[:10])):
                self.assertRaises(SyntaxError, metrics.measure, source)
                self.assertEqual(metrics.defects(source), [])

    def test_the_parser_stays_quiet(self):
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            metrics.measure('x = "\\d", f"\\{x}", 1if x else 2  # why\ndef f():\n try: pass\n finally: return')
        self.assertEqual(caught, [])

    def test_random_programs(self):
        rng = random.Random(4)
        for _ in range(100):
            lines, branches = random_block(rng)
            plain = metrics.measure("\n".join(lines))
            self.assertEqual(plain["lloc"], len(lines))
            self.assertEqual(plain["complexity"]["max"], 1 + branches + sum("assert" in line for line in lines))
            spaced = metrics.measure("".join(f"{line}  # it's \"why\"\n\n# note\n" for line in lines))
            for key in "lloc", "sloc", "complexity", "textbook", "halstead", "nesting", "ast_depth":
                self.assertEqual(spaced[key], plain[key])
            self.assertEqual((spaced["comments"], spaced["loc"]), (2 * len(lines), 3 * len(lines)))
