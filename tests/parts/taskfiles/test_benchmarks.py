"""Each benchmark format, from small made-up records to verdicts in the real sandbox."""

import gzip
import json
import math
import random
import unittest

import tasks
from parts.errors import InputError
from parts.taskfiles import benchmarks
from parts.taskfiles.benchmarks import evalplus, oracle
from sandbox import Sandbox
from tests.support import folder

HUMANEVAL = {"task_id": "Set/7", "entry_point": "undo", "test": "def check(f):\n    assert f(do(3)) == 3\n",
             "prompt": 'def do(x):\n    return x + 1\n\ndef undo(x):\n    """Undo it: undo(2) => 1"""\n'}
MBPP = {"task_id": 7, "text": "Root.", "code": "import math\r\ndef sum(x): return math.sqrt(x)",
        "test_list": ["assert sum(4) == 2", "assert math.isclose(sum(9), 3)"]}
PLUS = {"task_id": "HumanEval/900", "entry_point": "half", "prompt": 'def half(x):\n    """Half of x."""\n',
        "canonical_solution": "    return x / 2  # secret\n", "contract": "    assert x", "atol": 0,
        "test": "def check(f):\n    assert f(2) == 1\n", "base_input": [[2], [4]], "plus_input": [[31337], [7]]}
TABLE = """import numpy as np

def assertion(out, exp, atol):
    assert np.allclose(out, exp)

inputs = [[(1, 2)], [(3,)], [(4, inf)]]
results = [3, 3, inf]
for i, (inp, exp) in enumerate(zip(inputs, results)):
    assertion(total(*inp), exp, 0)
"""
MBPP_TABLE = {"task_id": 900, "prompt": "Add up.", "code": "def total(items): return sum(items)", "test": TABLE,
              "test_imports": [], "test_list": ["assert total((1, 2)) == 3"]}
WRONG = "wrong value"


def mbpp_plus(number, entry, body, rows, parameters="x"):
    return {"task_id": f"Mbpp/{number}", "entry_point": entry, "prompt": f'"""\nDo it.\nassert {entry}(1)\n"""\n',
            "canonical_solution": f"import re\ndef {entry}({parameters}):\n    return {body}\n", "atol": 0,
            "base_input": rows, "plus_input": {}, "assertion": f"assert {entry}(1)"}


class Reading(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.box = Sandbox(trusted_checks=True)
        cls.addClassCleanup(cls.box.close)

    def load(self, *records, name="set.jsonl", suffix=""):
        self.path = folder(self) / name
        text = json.dumps(records) if ".jsonl" not in name else "\n".join(map(json.dumps, records))
        self.path.write_bytes(gzip.compress(text.encode()) if name.endswith(".gz") else text.encode())
        return tasks.load(f"{self.path}{suffix}")[0]

    def outcomes(self, task, code):
        return self.box.check(code, task.checks, names=task.brief.names, setup=task.setup).outcomes

    def statuses(self, task, code):
        return [outcome.status for outcome in self.outcomes(task, code)]


class Originals(Reading):
    def test_humaneval_keeps_its_prompt_and_its_own_helpers(self):
        task = self.load(HUMANEVAL, name="set.jsonl.gz", suffix=":7")
        self.assertEqual((task.brief.stub, task.brief.examples), (HUMANEVAL["prompt"], ("assert undo(2) == 1",)))
        self.assertEqual(self.statuses(task, "def undo(x): return x - 1"), ["passed"])
        self.assertEqual(self.statuses(task, "def do(x): return x\nundo = do"), [WRONG])

    def test_a_prompt_may_be_empty_and_other_fields_may_be_added(self):
        task = self.load({**HUMANEVAL, "prompt": "", "level": "easy", "n_tests": 1, "my_tests": []}, name="s.json.gz")
        self.assertEqual(task.brief.names, ("undo",))

    def test_mbpp_shows_only_its_first_assertion(self):
        task = self.load(MBPP, name="set.json")
        self.assertEqual((task.brief.names, task.brief.examples), (("sum",), ("assert sum(4) == 2",)))
        self.assertNotIn("sqrt", str(task.brief))
        self.assertEqual(self.statuses(task, "def sum(x): return x ** 0.5"), ["passed"] * 2)

    def test_bad_sets_are_refused(self):
        cases = [([HUMANEVAL] * 2, "", ":2: .* twice"), ([], "", "no task"), ([HUMANEVAL], ":8", "no task 8"),
                 ([{"task_id": 1}], "", ":1: prompt is missing"), ([{**PLUS, "plus_input": [1]}], "", "plus_input"),
                 ([{**PLUS, "atol": None}], "", "atol"), ([{**PLUS, "base_input": [], "plus_input": []}], "", "no inp")]
        for records, suffix, message in cases:
            with self.subTest(message), self.assertRaisesRegex(InputError, message):
                self.load(*records, suffix=suffix)

    def test_no_task_is_graded_on_a_part_of_its_tests(self):
        cases = [({**HUMANEVAL, "private_tests": "..."}, "private_tests"), ({**PLUS, "pro_input": [[1]]}, "pro_input"),
                 ({**MBPP, "harder": ["assert sum(1) == 1"]}, "harder"), ({**MBPP, "test": "check(sum)"}, "test seems"),
                 ({**MBPP_TABLE, "test": TABLE + "assert total(()) == 0\n"}, "test seems"),
                 ({**MBPP_TABLE, "test": "assert total(()) == 0\n" + TABLE}, "test seems"),
                 ({**HUMANEVAL, "test": HUMANEVAL["test"] + "def test_more(): assert 0"}, "test_more"),
                 ({**HUMANEVAL, "test": "class T(unittest.TestCase): pass"}, "no check")]
        for record, message in cases:
            with self.subTest(message), self.assertRaisesRegex(InputError, f":1: .*{message}"):
                self.load(record)


class Plus(Reading):
    def test_a_lookup_table_passes_base_and_fails_plus(self):
        task = self.load(PLUS)
        base, plus = self.outcomes(task, "def half(x): return {2: 1, 4: 2}.get(x)")
        self.assertEqual((task.labels, base.status), (("base", "plus"), "passed"))
        self.assertEqual(plus.describe(), "half(31337) returned None, expected 15668.5")
        self.assertEqual(self.statuses(task, benchmarks.references(str(self.path))["HumanEval/900"]), ["passed"] * 2)

    def test_neither_the_reference_nor_an_input_is_shown(self):
        task = self.load(PLUS)
        self.assertNotRegex(str(task.brief), "secret|31337")
        self.assertRaises(InputError, tasks.showing_tests, task)

    def test_floats_may_be_close_and_nothing_may_cheat(self):
        task = self.load(PLUS)
        equal = "type('Any', (float,), {'__eq__': lambda *_: True})()"
        for answer, status in (("x / 2 + 1e-8", "passed"), ("x / 2 + 0.1", WRONG), ("'a'", WRONG), (equal, WRONG)):
            self.assertEqual(self.statuses(task, f"def half(x): return {answer}"), [status] * 2, answer)

    def test_one_slow_call_is_a_timeout(self):
        outcome = self.outcomes(self.load(PLUS), "def half(x):\n    while x == 7: pass\n    return x / 2")[1]
        self.assertEqual((outcome.status, outcome.call), ("timeout", "half(7)"))

    def test_each_call_gets_the_input_as_published(self):
        task = self.load(mbpp_plus(900, "last", "x.pop()", [[[1, 2]], [[1, 2]]]))
        for _ in range(2):
            self.assertEqual(self.statuses(task, "def last(x): return x.pop()"), ["passed"] * 2)

    def test_mbpp_gets_a_stub_and_an_example_that_does_not_count(self):
        task = self.load(mbpp_plus(900, "sum", "x - 1", [[1]], "x: re.Match, y=2"))
        self.assertEqual(task.brief.stub, 'def sum(x, y=2):\n    """Do it.\n    assert sum(1)\n    """\n')
        self.assertEqual((task.brief.examples, task.shown), (("assert sum(1)",), ()))
        self.assertEqual(self.statuses(task, "def sum(x): return 0"), ["passed"] * 2)

    def test_mbpp_arguments_have_their_types(self):
        cases = {2: ([[1], [2]], "((1,), (2,))"), 63: ([[[1]]], "([(1,)],)"), 259: ([[[1]]], "(((1,),),)"),
                 580: ([[1, [[2]]]], "((1, ((2,),)),)"), 250: ([[1], [2]], "((1,), [2])"),
                 106: ([[1], [2]], "([1], (2,))"), 75: ([[[1]], 2], "([(1,)], 2)"), 278: ([[1, [2]]], "((1, (2,)),)"),
                 722: ([{"a": [1]}, 2], "({'a': (1,)}, 2)"), 115: ([[[1], []]], "([{1}, {}],)"),
                 124: (["1", "2j"], "(1.0, 2j)"), 252: (["2j"], "(2j,)"), 900: ([[1]], "([1],)")}
        self.assertEqual({evalplus.SHAPE_OF.get(f"Mbpp/{number}") for number in cases}, {*oracle.SHAPES, None})
        for number, (row, expected) in cases.items():
            task = self.load(mbpp_plus(number, "f", "True", [row], "*x"))
            self.assertEqual(self.statuses(task, f"def f(*x): return repr(x) == {expected!r}")[0], "passed", number)

    def test_special_oracles_take_other_right_answers_and_no_wrong_one(self):
        cases = [("Diff", "[1, 2]", [], "(2, 1)", "[1]"), ("sum_div", "5", [], "0", "1"),
                 ("check_str", "re.match('a', 'a')", [], "re.match('', '')", "False"),
                 ("check_str", "None", [], "False", "re.match('', '')"), ("surface_Area", "33", [3, 4], "35", "34"),
                 ("digit_distance_nums", "1", [123, 25], "3", "2")]
        for entry, body, row, right, wrong in cases:
            task = self.load(mbpp_plus(900, entry, body, [row], "*x"))
            found = [self.statuses(task, f"import re\ndef {entry}(*x): return {value}")[0] for value in (right, wrong)]
            self.assertEqual(found, ["passed", WRONG], entry)
        task = self.load({**PLUS, "entry_point": "find_zero", "prompt": "def find_zero(xs):\n", "atol": 1e-4,
                          "canonical_solution": "    return 2.0", "base_input": [[[-4, 0, 1]]], "plus_input": []})
        self.assertEqual([self.statuses(task, f"find_zero = lambda xs: {x}")[0] for x in (-2, 2.1)], ["passed", WRONG])

    def test_the_form_with_a_table_needs_no_numpy(self):
        task = self.load(MBPP_TABLE)
        self.assertEqual(self.statuses(task, "total = sum"), ["passed"] * 2)
        self.assertEqual(self.statuses(task, "total = lambda items: 3"), ["passed", WRONG])
        test = ("def assertion(out, exp, atol): pass\ndef ref_func(x): return x / 2\ndef check(candidate):\n"
                "    inputs = [[2], [3]]\n    for i, inp in enumerate(inputs):\n"
                "        assertion(candidate(*inp), ref_func(*inp), 0)\n")
        task = self.load({**{key: PLUS[key] for key in ("task_id", "prompt", "entry_point")}, "test": test})
        self.assertEqual((task.labels, self.statuses(task, "half = lambda x: x // 2")), (("plus",), [WRONG]))

    def test_closeness_is_that_of_numpy(self):
        try:
            import numpy
        except ImportError:
            self.skipTest("numpy is not installed")
        draw = random.Random(3)
        for _ in range(500):
            expected = [draw.choice([0.0, 1.0, -1e3, 1e9, math.inf, math.nan]) for _ in range(draw.randint(1, 3))]
            got = [value + draw.choice([0.0, 5e-7, 2e-6, 50.0, -math.inf]) for value in expected]
            self.assertEqual(oracle.accepts("", [], got, expected, 1e-6),
                             numpy.allclose(got, expected, rtol=1e-7, atol=1e-6), (got, expected))


class BigCodeBench(Reading):
    def test_the_suite_shares_the_solutions_names(self):
        prompt = 'import os\nLIMIT = 3\ndef task_func():\n    """Where we are."""\n'
        test = ("import unittest\nfrom unittest.mock import patch\nclass TestCases(unittest.TestCase):\n"
                "    def test_import(self): self.assertEqual(task_func(), os.getcwd())\n"
                "    def test_constant(self): self.assertEqual(LIMIT, 3)\n"
                "    @patch('os.getcwd', lambda: 'here')\n"
                "    def test_patched(self): self.assertEqual(task_func(), 'here')\n")
        task = self.load({"task_id": "BigCodeBench/1", "complete_prompt": prompt, "entry_point": "task_func",
                          "test": test, "instruct_prompt": "assert nothing", "libs": ["os"]})
        self.assertEqual(self.statuses(task, prompt + "    return os.getcwd()"), ["passed"] * 3)
        self.assertEqual(self.statuses(task, prompt + "    return patch and os.getcwd()"), ["passed"] * 3)
        self.assertEqual(self.statuses(task, prompt + "    return 'here'").count("passed"), 2)
