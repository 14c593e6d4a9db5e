"""Reading the tester's reply: its inputs, its opinions and its solution."""

import ast
import importlib.util
import random
import unittest

from parts.box.checks import Suite
from parts.dialogue import proposals
from sandbox import Sandbox

F = "def f(x):\n    return x + 1\n"
STACK = ("class Stack(list):\n    def push(self, x):\n        self.append(x)\n")
FIXTURES = '''\
import pytest
from stack import Stack

@pytest.fixture
def stack():
    made = Stack()
    made.push(0)  # the floor
    yield made

@pytest.mark.parametrize("x", [1, pytest.param("a", id="text")])
def test_push(stack, x):
    stack.push(x)
    assert stack.pop() == x

def test_empty():
    with pytest.raises(IndexError, match="empty"):
        Stack().pop()
'''
CASE = '''\
import unittest

class StackTests(unittest.TestCase):
    def setUp(self):
        self.stack = Stack()
        self.stack.push(1)

    def test_pop(self):
        self.assertEqual(self.stack.pop(), 1)
        self.assertEqual(len(self.stack), 0)

    def test_wrong(self):
        self.assertIn(2, self.stack)
'''


def block(text):
    return f"```python\n{text}```\n"


def plain(*sources):
    return [ast.unparse(ast.parse(source)) for source in sources]


class Inputs(unittest.TestCase):
    def test_each_way_of_naming_an_input(self):
        for reply in [
            "assert f(1) == 2\nassert 3 == f([]), 'why'", "print(f(1))  # 2\nprint('empty:', f([]))", "f(1)\nf([])",
            "calls = [f(1), f([])]", "- `f(1)` gives 2\n2. Then f([]) should fail, as f(x) needs a number.",
            ">>> f(1)\n2\n>>> f([])", "assert f(1) == ___\nassert f([]) == ", "assert f(1)\n[f([]),\n f(",
            "got = f(1)\nassert len(got) == 1\nassert got[0]\nassert abs(f([]) - 2) < 0.1",
            "assert f(1)\ntry:\n    f([])\n    assert False\nexcept TypeError:\n    pass",
            "assert raises(KeyError, f, 1)\nwith pytest.raises(TypeError):\n    f([])",
            "for args, want in [((1,), 2), (([],), 0)]:\n    assert f(*args) == want",
            "rows = [{'in': 1, 'out': 2}, {'in': [], 'out': 0}]\nfor n, row in enumerate(rows):\n"
            "    print(n, f(row['in']) == row['out'])",
            "def test_one(x):\n    assert f(x)\ntest_one(1)\nif __name__ == '__main__':\n    test_one(x=[])",
            "import calc\nclass T(TestCase):\n    def test_a(self):\n        self.assertEqual(calc.f(1), 2)\n"
            "        self.assertRaises(TypeError, calc.f, [])\n        self.assertEqual(calc.f(",
            "@pytest.mark.parametrize('x, y', [(1, 2), ([], 0)])\ndef test_f(x, y):\n    assert f(x) == y",
            block("def f(x):\n    assert f(0)\n    return f(2)\n") + block("assert f(1)\nassert f([])\nassert f(y)\n"),
            "<think>f(9)</think>assert f(1)\nassert f([])\nassert f(1) == 2",
        ]:
            self.assertEqual(proposals.inputs(reply, ["f"]), ["f(1)", "f([])"], reply)

    def test_an_object_comes_with_what_was_done_to_it(self):
        start = "stack = Stack()\nstack.push(1)\n"
        self.assertEqual(proposals.inputs(CASE, ["Stack"]),
                         [f"{start}stack.pop()", f"{start}stack.pop()\nlen(stack)", f"{start}2 in stack"])
        reply = "a = Stack()\nb = Stack()\nc = Stack()\nb.push(a)\na.push(1)\nc.push(2)\nassert b.pop() == [1]"
        self.assertIn("a = Stack()\nb = Stack()\nb.push(a)\na.push(1)\nb.pop()", proposals.inputs(reply, ["Stack"]))

    def test_a_change_to_an_argument_is_looked_at(self):
        self.assertIn("a = [2, 1]\nf(a)\na", proposals.inputs("a = [2, 1]\nf(a)\nassert a == [1, 2]", ["f"]))

    def test_the_runs_of_one_test_stay_together(self):
        reply = "def test_a():\n    assert run('', 'add')\n    out = run('', 'list')\n    assert 'x' in out\n"
        self.assertEqual(proposals.inputs(reply + "assert run('1').strip() == '2'", []),
                         ["run('1')", "run('', 'add')", "run('', 'add')\nrun('', 'list')"])

    def test_a_forgotten_import_is_added(self):
        self.assertEqual(proposals.inputs("f(math.inf)", ["f"]), ["import math\nf(math.inf)"])


class Opinions(unittest.TestCase):
    def test_each_assertion_stands_alone(self):
        cases = {
            "Tests:\n`assert f(1) == 2`\nassert f(": ["assert f(1) == 2"],
            block("from solution import f\ndef f(x):\n    assert f(0)\nassert f(1) == 2\n"): ["assert f(1) == 2"],
            "def test_a():\n    assert f(1)\n    assert f(2)": ["assert f(1)", "assert f(2)"],
            "with pytest.raises(KeyError):\n    f(1)": ["assert raises(KeyError, lambda: f(1))"],
            "print(f(1))  # 2\nassert f(1) == 3\nassert f(1) == 4\nassert 1 == 1": ["assert f(1) == 3"],
            "a = 1\nb = 2\nassert f(a) == b\nassert f(a + 1)": ["assert f(1) == 2", "assert f(1 + 1)"],
            "s = f()\nassert s.add(1) == 9\nassert s.size == 1":
                ["assert f().add(1) == 9", "s = f()\ns.add(1)\nassert s.size == 1"],
            "import math\nassert f(1)\nassert f(2) < math.pi": ["assert f(1)", "import math\nassert f(2) < math.pi"],
            "import random\nrandom.seed(1)\nassert f(1)": ["import random\nrandom.seed(1)\nassert f(1)"],
            "run('', 'add')\nassert run('', 'list')": ["run('', 'add')\nassert run('', 'list')"],
            "assert f(unknown) == 1\nassert f(1) == ___\nimport nothing\nassert f(nothing.x)": [],
        }
        for reply, expected in cases.items():
            self.assertEqual(proposals.tests(reply, ["f"]), plain(*expected), reply)

    def test_an_examples_call_is_left_to_the_example(self):
        examples = ["assert f(1) == 2", Suite({})]
        self.assertEqual(proposals.tests("assert f(1) == 5\nassert f(2) == 3", ["f"], examples), ["assert f(2) == 3"])

    def passed(self, code, reply, **options):
        checks = proposals.tests(reply, ["Stack"], **options)
        with Sandbox() as box:
            return [outcome.passed for outcome in box.check(code, checks, names=["Stack"]).outcomes]

    def test_a_test_case_runs_as_written_against_the_candidate(self):
        reply = block(f"{STACK}\n{CASE}\nunittest.main()\n")
        [suite] = proposals.tests(reply, ["Stack"], module="stacks")
        self.assertEqual(suite.files[suite.select[0]].decode(), f"from stacks import Stack\n\n{CASE}")
        self.assertEqual(self.passed(STACK, reply), [True, False])
        self.assertEqual(self.passed(STACK.replace("append(x)", "append(2)"), reply), [False, True])

    @unittest.skipUnless(importlib.util.find_spec("pytest"), "needs pytest")
    def test_fixtures_run_as_written_against_the_candidate(self):
        self.assertEqual(self.passed(STACK, block(STACK) + block(FIXTURES)), [True, True, True])
        self.assertEqual(self.passed(STACK.replace("(x)", "(1)"), block(STACK) + block(FIXTURES)), [True, False, True])

    def test_without_pytest_they_are_laid_out(self):
        self.assertEqual(self.passed(STACK.replace("(x)", "(1)"), FIXTURES, installed=lambda module: False),
                         [True, False, True])

    def test_no_test_meets_the_testers_own_solution(self):
        inner = "class T(unittest.TestCase):\n    def test_a(self):\n        def f(x): return 2\n        assert f(1)\n"
        other = "def mine(x): return 2\nclass U(unittest.TestCase):\n    def test_b(self):\n        assert mine(1)\n"
        [suite] = proposals.tests(inner + other, ["f"])
        text = suite.files[suite.select[0]].decode()
        self.assertEqual(("def f" in text, "test_a" in text, "test_b" in text), (False, True, False))

    def test_any_reply_gives_valid_python(self):
        draw = random.Random(3)
        pieces = ["assert f(1) == 2", "```", "```python", "    ", *["\n"] * 6, "x = [", "]", "def test_a():",
                  "f(x)", "with raises():", "print()", "self.assertEqual(", ")", "\0", "x = 1", "assert run('')", "'''",
                  "for x in x:", "for x in [x]:", "x = [x]", "test_a()", F, CASE, FIXTURES, "1+" * 900,
                  "\ud800", "f(*x)", "x = f(x)"]
        count = 0
        for _ in range(500):
            reply = "".join(draw.choices(pieces, k=draw.randint(0, 12)))
            for probe in proposals.inputs(reply, ["f", "Stack"]):
                count += 1
                self.assertIsInstance(ast.parse(probe).body[-1], ast.Expr)
            for check in proposals.tests(reply, ["f", "Stack"], installed=lambda module: True):
                self.assertTrue(ast.parse(check if isinstance(check, str) else check.files[check.select[0]]).body)
            self.assertIsInstance(proposals.solution(reply, ["f"]) + proposals.solution(reply, []), str)
        self.assertGreater(count, 100)


class Solution(unittest.TestCase):
    def test_it_comes_without_the_tests(self):
        table = "T = [1]\ndef f(x):\n    return T[x]\n"
        for reply in [block(table) + block("assert f(0)\n"), block(f"import pytest\n{table}assert f(T[0]) == 5\n"),
                      f"Mine:\n{table}def test_a():\n    assert f(0)\nassert f("]:
            self.assertEqual(proposals.solution(reply, ["f"], "def f(x): ..."), table, reply)

    def test_tests_or_an_echo_of_the_stub_are_no_solution(self):
        for reply in "x = 1\nassert f(x) == 2", block("def f(x):\n    pass\nassert f(1)\n"), "", "return 1":
            self.assertEqual(proposals.solution(reply, ["f"], "def f(x): ..."), "")

    def test_a_broken_or_cut_solution_is_none(self):
        start = "def f(x):\n    y = x\n"
        for reply in block(f"{start}    return y +\nassert f(1)\n"), f"```python\n{start}":
            self.assertEqual(proposals.solution(reply, ["f"]), "")

    def test_a_program(self):
        tests = block("assert run('a') == 'a'\n")
        self.assertEqual(proposals.solution(block("print(input())\n") + tests, []), "print(input())\n")
        self.assertEqual(proposals.solution(tests + block("print(run('a'))\n"), []), "")


class Enough(unittest.TestCase):
    def test_the_tests_may_follow_a_solution(self):
        tests = "assert f(1) == 2\nassert f(2) == 3\n"
        for text, expected in {block(F + tests): False, block(F): False, block(F) + block(tests): True,
                               f"{block(F)}```python\n{tests}": False, block("f(1)\nf(2)\n"): True,
                               block("f(1)\n"): False, block(F + tests * 2): True}.items():
            self.assertEqual(proposals.enough(text, ["f"]), expected, text)

    def test_repeats_end_it_but_a_sequence_does_not(self):
        self.assertTrue(proposals.enough("assert f(1) == 2\n" * 4, ["f"]))
        self.assertFalse(proposals.enough("s = f()\n" + "assert s.pop() == 1\n" * 9, ["f"]))

    def test_running_on_ends_it_but_copied_examples_do_not_count(self):
        lines = [f"assert f({number}) == 0\n" for number in range(13)]
        for count, examples, expected in (9, [], False), (10, [], True), (12, lines[:3], False), (13, lines[:3], True):
            self.assertEqual(proposals.enough("".join(lines[:count]), ["f"], examples), expected, count)

    def test_a_stutter_ends_it_but_a_long_assertion_or_a_table_does_not(self):
        for line, expected in [("assert f('a') == '9e" + "c5" * 80, True), ("assert f([" + "1, -1, " * 30, True),
                               ("assert f('" + "c5" * 30, False), (f"assert f({list(range(90))}", False),
                               ("TABLE = [" + "0, " * 90, False)]:
            self.assertEqual(proposals.enough(f"```python\n{line}", ["f"]), expected, line)
