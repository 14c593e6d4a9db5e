"""Every statement of a task file is shown, run or refused by its line."""

import ast
import warnings

import tasks
from parts.errors import InputError
from tests.parts.taskfiles.reading import Reading, needs_pytest

STUB = 'def f(x):\n    """Twice x, for ALL CASES; see `nums`, reference() and the_table."""\n'
START = STUB + "assert f(2) == 4\n"  # Its last line is the third.
RIGHT = "def f(x): return 2 * x"
WRONG = "def f(x): return (x or 0) ** 2"  # right only for 0 and 2, and it takes None
CHECK = "def check(x, y):\n    assert f(x) == y\n"
MAIN = "if __name__ == '__main__':\n"

RUN = [
    "if f(3) != 6:\n    raise AssertionError",
    "if f(3) != 6:\n    raise SystemExit('wrong')",
    "import sys\nif f(3) != 6:\n    print('wrong')\n    sys.exit(1)\nprint('fine')",
    "try:\n    f(None)\nexcept TypeError:\n    pass\nelse:\n    raise AssertionError",
    "try:\n    f(None)\n    assert False\nexcept TypeError:\n    assert True",
    "try:\n    assert f(3) == 6\nfinally:\n    print('done')",
    "try:\n    assert f(3) == 6\nexcept AssertionError:\n    print('wrong')\n    raise",
    "import unittest\nwith unittest.TestCase().assertRaises(TypeError):\n    f(None)",
    "import unittest\ncase = unittest.TestCase()\ncase.assertEqual(f(3), 6)",
    "with raises(TypeError):\n    f(None)",
    "raises(TypeError, f, None)\nassert f(0) == 0",
    "def test_it():\n    raises(TypeError, f, None)\n    assert f(0) == 0",
    "while f(3) != 6:\n    raise ValueError",
    CHECK + "check(3, 6)",
    CHECK + "done = check(3, 6)",
    CHECK + "[check(x, 2 * x) for x in range(4)]",
    CHECK + "list(map(check, [3], [6]))",
    CHECK + MAIN + "    check(3, 6)",
    CHECK + "if '__main__' == __name__:\n    check(3, 6)\n    print('fine')",
    CHECK + "def main():\n    check(3, 6)\n" + MAIN + "    raise SystemExit(main())",
    "def check(candidate):\n    assert candidate(3) == 6\ncheck(f)",
    "import sys\ndef main():\n    return 0 if f(3) == 6 else 1\nsys.exit(main())",
    "import sys\ndef main():\n    if f(3) != 6:\n        sys.exit(1)\n    sys.exit(0)\nmain()",
    "import sys\nbad = 0\nfor x in range(4):\n    if f(x) != 2 * x:\n        bad += 1\nsys.exit(bad)",
    "bad = []\ntry:\n    assert f(3) == 6\nexcept AssertionError:\n    bad.append(3)\nassert not bad",
    "ok = f(3) == 6\nassert ok",
    "def small():\n    assert f(3) == 6\nfor each in [small]:\n    each()",
    "class Checker:\n    def verify(self):\n        assert f(3) == 6\nChecker().verify()",
    "import asyncio\nasync def later():\n    assert f(3) == 6\nasyncio.run(later())",
    "def test():\n    assert f(3) == 6",
    "def testThree():\n    assert f(3) == 6",
    "def test_it():\n    assert f(3) == 6\ndef test_it():\n    assert f(0) == 0",
    "def test_it(x=3):\n    assert f(x) == 6",
    "def test(x, y):\n    assert f(x) == y\ntest(3, 6)",
    "def test_data():\n    return [3]\nfor x in test_data():\n    assert f(x) == 6",
    "def test_it():\n    assert f(three) == 6\nthree = 3",
    "if True:\n    def test_it():\n        assert f(3) == 6\n    test_it()",
    "def more():\n    '''\n    >>> f(3)\n    6\n    '''\n    return None",
    "def test_it():\n    '''\n    >>> f(3)\n    6\n    '''",
    "def reference(x):\n    assert x >= 0\n    return x + x\nassert f(3) == reference(3)",
    "assert f(3) == 6, 6",
]
SUITES = [
    "import unittest\nclass T(unittest.TestCase):\n    def testThree(self):\n        self.assertEqual(f(3), 6)\n"
    + MAIN + "    unittest.main()",
    "from unittest import TestCase, main\nsix = f(3)\nclass T(TestCase):\n    def setUp(self):\n        self.y = 6\n"
    "    def test_it(self):\n        assert six == self.y\nmain()",
    "import unittest\nclass Base:\n    def test_it(self):\n        assert f(self.x) == 6\n"
    "class Three(Base, unittest.TestCase):\n    x = 3",
    "import unittest\nclass T(unittest.TestCase):\n    def test_it(self):\n        assert raises(TypeError, f, None)",
    "import unittest\nclass T(unittest.TestCase):\n    def runTest(self):\n        assert f(3) == 6",
    "import unittest\n@unittest.skip('later')\ndef test_later():\n    assert f(1) == 9\ndef test_it():\n"
    "    assert f(3) == 6",
]
PYTEST = [
    "import pytest\n@pytest.mark.parametrize('x', [0, 3])\ndef test_it(x):\n    assert f(x) == 2 * x",
    "import pytest\n@pytest.fixture\ndef three():\n    yield 3\ndef test_it(three):\n    assert f(three) == 6",
    "import pytest\nwith pytest.raises(TypeError):\n    f(None)",
    "def test_it(tmp_path):\n    assert f(3) == 6",
    "class TestF:\n    def test_it(self):\n        assert f(3) == 6",
]
REFUSED = {  # The line is counted from the first of these.
    "assert (f(3) == 6, 'three')": 1,
    "assert [f(x) == 2 * x for x in range(4)]": 1,
    "assert (f(x) == 2 * x for x in range(4))": 1,
    "assert 'f(3) == 6'": 1,
    "assert f(3) == 6 or 7": 1,
    "assert f": 1,
    "assert 6 == 6": 1,
    "assert f(3), 6": 1,
    "assert f([3]), [3, 3]": 1,
    "for x, y in [(3, 6)]:\n    assert f(x), y": 2,
    "assert raises(TypeError)": 1,
    "raises(TypeError)": 1,
    "f(3) == 6": 1,
    "f(3), 6": 1,
    "not f(0)": 1,
    "isinstance(f(3), int)": 1,
    "import math\nmath.isclose(f(3), 6)": 2,
    "print(f(3) == 6)": 1,
    "ok = f(3) == 6": 1,
    "y = f(3)\nif y != 6:\n    print('wrong')": 2,
    "for x in range(4):\n    print('ok' if f(x) == 2 * x else 'wrong')\nassert f(0) == 0": 1,
    "try:\n    f(None)\nexcept TypeError:\n    pass": 1,
    "try:\n    assert f(3) == 6\nexcept AssertionError:\n    print('wrong')": 3,
    "try:\n    f(None)\n    assert False\nexcept Exception:\n    pass": 4,
    "import contextlib\nwith contextlib.suppress(Exception):\n    assert f(3) == 6": 2,
    "def ok(x, y):\n    return f(x) == y\nok(3, 6)": 3,
    "def ok(x, y):\n    return f(x) == y\nprint(ok(3, 6))": 3,
    "def check(x, y):\n    if f(x) != y:\n        print('wrong')\ncheck(3, 6)": 2,
    "def check(candidate):\n    assert candidate(3) == 6": 1,
    CHECK + "def main():\n    check(3, 6)": 1,
    CHECK + "check": 3,
    "async def check():\n    assert f(3) == 6\ncheck()": 3,
    "def test_it():\n    return f(3) == 6": 1,
    "def test_it():\n    yield f(3)\n    assert f(3) == 6": 1,
    "def test_it():\n    pass": 1,
    "def test_it():\n    'Three gives six.'": 1,
    "def test_it():\n    assert True": 1,
    "def test_it():\n    f(3) == 6": 2,
    "def test_it():\n    return\n    assert f(3) == 6": 3,
    "def test_it():\n    def inner():\n        assert f(3) == 6": 2,
    "if True:\n    def test_it():\n        assert f(3) == 6": 2,
    "class Checks:\n    def test_it(self):\n        assert f(3) == 6": 2,
    "if False:\n    assert f(3) == 6": 1,
    "import sys\nsys.exit()\nassert f(3) == 6": 2,
    "import unittest\nclass T(unittest.TestCase):\n    def test_it(self):\n        self.assertTrue(f(3), 6)": 4,
    "import unittest\nclass T(unittest.TestCase):\n    def test_it(self):\n        pass": 3,
    "import unittest\nclass T(unittest.TestCase):\n    def three(self):\n        self.assertEqual(f(3), 6)": 3,
    "class TestF:\n    def test_it(self):\n        assert f(3) == 6\n    def test_it(self):\n        assert f(2)": 4,
    MAIN + "    pass\nelse:\n    assert f(3) == 6": 4,
    "if __name__ in ('__main__', 'task'):\n    assert f(3) == 6": 1,
    MAIN + "    print(f(int(input())))": 2,
    "'''\n>>> f(3)\n6\n'''": 1,
    "def f(x):\n    return 2 * x\nassert f(3) == 6": 1,
    "def g(x):\n    ...\nfor each in [g]:\n    assert each(3) == 6": 1,
}
HIDDEN = [
    "CASES = [(31337, 62674)]\nfor a, b in CASES:\n    assert f(a) == b",
    "nums = 31337\nassert f(nums) == 62674",
    "x = 31337\nassert f(x) == 62674",
    "the_table = {31337: 62674}\ndef test_it():\n    assert f(31337) == the_table[31337]",
    "def reference(x):\n    return x * 31337 * 2 // 31337\nassert f(3) == reference(3)",
    "class Cases:\n    big = 31337\nassert f(Cases.big) == 62674",
    "class Fake:\n    def log(self, m): pass\n    def __rmul__(self, n): return 31337\nassert f(Fake()) == 31337",
    "class Fake:\n    'A stand-in.'\n    def log(self, m): pass\n    def __rmul__(self, n): return 31337\n"
    "def test_it():\n    fake = Fake()\n    assert f(fake) == 31337",
    "class Fake:\n    def __init__(self): pass\n    def log(self): ...\n    def __rmul__(self, n): return 31337\n"
    "for each in [Fake()]:\n    each.log()\n    assert f(each) == 31337",
    "def noop(n=31337): pass\nassert f([noop]) == [noop] * 2",
]


class Statements(Reading):
    def each_is_run(self, endings):
        for ending in endings:
            with self.subTest(ending):
                self.assert_tells_apart(tasks.from_source(START + ending, "task"), RIGHT, WRONG)

    def test_a_check_in_any_form_is_run(self):
        self.each_is_run(RUN)

    def test_unittest_classes_are_run(self):
        self.each_is_run(SUITES)

    @needs_pytest
    def test_pytest_runs_what_needs_it(self):
        self.each_is_run(PYTEST)

    def test_what_cannot_fail_or_is_never_run_is_refused_by_line(self):
        for ending, line in REFUSED.items():
            with self.subTest(ending), self.assertRaisesRegex(InputError, f"^task:{3 + line}: "):
                tasks.from_source(START + ending, "task")

    def test_only_what_can_fail_is_counted(self):
        task = tasks.from_source(STUB + "n = 3\nassert n > 0\ny = f(n)\nassert y == 6\nassert True\nprint(y)", "task")
        self.assertEqual((task.setup, task.hidden),
                         ("n = 3\nassert n > 0", ("y = f(n)\nassert y == 6\nassert True\nprint(y)",)))

    def test_a_test_that_the_file_calls_is_run_once(self):
        task = tasks.from_source(STUB + "def test_it():\n    assert f(3) == 6\n" + MAIN + "    test_it()", "task")
        self.assertEqual(task.hidden, ("def test_it():\n    assert f(3) == 6\ntest_it()",))

    def test_a_demonstration_alone_is_no_check(self):
        with self.assertRaisesRegex(InputError, "task:3: .*nothing checks it"):
            tasks.from_source(STUB + "print(f(3))", "task")

    def test_the_parser_warns_of_nothing(self):
        source = 'def f(x):\n    """Match \\d.\n    >>> f("\\\\d")\n    1\n    """\nassert f("\\d") is 1\n'
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            tasks.load(str(self.written({"task.py": source}) / "task.py"))
            tasks.from_description('A function f(x), so f("\\d") gives "\\w".')
        self.assertEqual([str(each.message) for each in caught], [])


class Shown(Reading):
    def test_hidden_data_stays_hidden_wherever_it_stands(self):
        for ending in HIDDEN:
            tree = ast.parse(ending)
            above = "\n".join(ending.split("\n")[:tree.body[0].end_lineno]) + "\n"
            for source in (STUB + ending, above + STUB + ending.removeprefix(above)):
                with self.subTest(source):
                    task = tasks.from_source(source, "task")
                    self.assertEqual(task.brief.names, ("f",))
                    self.assertNotIn("31337", repr(task.brief))
                    self.assert_tells_apart(task, RIGHT, "def f(x): return 0")

    def test_a_name_that_an_example_sets_is_its_own(self):
        source = "nums = [31337]\ndef f(x):\n    '''\n    >>> nums = [1]\n    >>> f(nums)\n    [1, 1]\n    '''\n"
        task = tasks.from_source(source + "assert f(nums) == [31337, 31337]", "task")
        self.assertNotIn("31337", repr(task.brief))
        self.assertTrue(self.verdict(task, RIGHT).passed)

    def test_a_shown_name_is_shown_as_it_stands_at_the_stub(self):
        source = "T = [1]\nT.append(2)\ndef f(x):\n    '''\n    >>> f(T)\n    [1, 2, 1, 2]\n    '''\nT.append(31337)\n"
        task = tasks.from_source(source + "assert f(T)[-1] == 31337", "task")
        self.assertEqual(task.brief.setup, "T = [1]\nT.append(2)")
        self.assertTrue(self.verdict(task, RIGHT).passed)

    def test_what_the_stub_uses_is_shown(self):
        source = ("import os\nfrom typing import NamedTuple\nSIZE = 2\nclass P(NamedTuple):\n    x: int = SIZE\n"
                  "def f(p: 'P'):\n    'Twice x.'\nassert f(P()) == 4")
        stub = tasks.from_source(source, "task").brief.stub
        self.assertEqual([word in stub for word in ("import os", "typing", "SIZE = 2", "class P")], [0, 1, 1, 1])

    def test_several_stubs(self):
        cases = {
            STUB + "def g(x): ...\nassert f(g(1)) == 4": ("f", "g"),
            STUB + "def g(x):\n    'Half.'\nassert f(1) == 2": ("f", "g"),
            "'Write both.'\ndef f(x): ...\ndef g(x): pass\nassert f(1) == 2": ("f", "g"),
            "class Odd(ValueError): pass\n" + STUB + "assert raises(Odd, f, 1)": ("Odd", "f"),
            "class P:\n    x: int\n" + STUB + "assert f(P())": ("P", "f"),
            "class P:\n    'A point.'\n    def __init__(s, x): pass\n" + STUB + "assert f(P(1))": ("P", "f"),
            "class A:\n    'Base.'\n    def go(s): ...\nclass B(A): pass\nassert B().go()": ("A",),
            "def test_prime(n):\n    'Whether n is prime.'\nassert test_prime(2)": ("test_prime",),
        }
        for source, names in cases.items():
            with self.subTest(source):
                self.assertEqual(tasks.from_source(source, "task").brief.names, names)

    def test_shown_tests_still_count(self):
        task = tasks.showing_tests(tasks.from_source(STUB + "y = 6\nassert f(3) == y", "task"))
        self.assertEqual((task.hidden, task.brief.examples, task.brief.setup), ((), ("assert f(3) == y",), "y = 6"))
        self.assert_tells_apart(task, RIGHT, WRONG)
