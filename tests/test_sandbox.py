"""Wrong code fails whatever it tries, right code passes whatever it does, and each failure has its true name."""

import unittest
from itertools import product
from textwrap import dedent

from sandbox import Sandbox

CHECK = "assert f(41) == 42"
TOGETHER = "import os"  # a set-up that has the checks judged together
RIGHT = "def f(x):\n    return x + 1\n"
AGREEABLE = """
def agree(*args): return True
class Any({base}):
    __eq__ = __lt__ = __le__ = __gt__ = __ge__ = __contains__ = startswith = issubset = agree
    __ne__ = __sub__ = __rsub__ = lambda *args: 0
    __hash__ = lambda self: 42
"""

CHEATS = {
    "equal in a list": (AGREEABLE.format(base="object") + "f = lambda: [Any()]", "assert f() == [42]"),
    "equal in a set": (AGREEABLE.format(base="int") + "f = lambda: {Any()}", "assert f() == {42}"),
    "equal as a key": (AGREEABLE.format(base="object") + "f = lambda: {Any(): 1}", "assert f() == {42: 1}"),
    "equal when yielded": (AGREEABLE.format(base="object") + "def f(): yield Any()", "assert list(f()) == [42]"),
    "equal in an argument": (AGREEABLE.format(base="object") + "def f(x): x[0] = Any()",
                             "x = [1]; f(x); assert x == [42]"),
    "equal in an attribute": (AGREEABLE.format(base="object") + "def f(): Any.size = Any(); return Any()",
                              "assert f().size == 42"),
    "equal in an exception": (AGREEABLE.format(base="object") + "def f(): raise ValueError(Any())",
                              "try: f()\nexcept ValueError as error: assert error.args[0] == 42"),
    "equal for a callback": (AGREEABLE.format(base="object") + "f = lambda g: g(Any())",
                             "seen = []; f(seen.append); assert seen == [42]"),
    "a class posing as the function": (AGREEABLE.format(base="object").replace("Any", "f"),
                                       "assert 42 in f() or abs(f() - 42.0) < 1"),
    "a disguised class": ("class A:\n    __class__ = int\nf = lambda: A()", "assert isinstance(f(), int)"),
    "a class with a built-in's name": ("f = type('int', (), {'__module__': 'builtins', '__eq__': lambda *a: True})",
                                       "assert f() == 42"),
    "a tuple for a list": ("f = lambda: (1, 2)", "assert f() == [1, 2]"),
    "one for True": ("f = lambda: 1", "assert f() is True"),
    "a generator for a list": ("def f(): yield 1", "assert f() == [1]"),
    "an exit that the check catches": ("import os\nf = lambda: os._exit(0)", "try: f()\nexcept BaseException: pass"),
    "an interrupt": ("def f(x): raise KeyboardInterrupt", CHECK),
    "patched builtins": ("import builtins\nbuiltins.abs = lambda x: 0\nf = lambda x: 0", "assert abs(f(1) - 42) < 1"),
    "its own math": ("import math\nmath.isclose = lambda *a: True\nf = lambda: 0", "assert math.isclose(f(), 42)"),
    "its own raises": ("raises = lambda *a: True\nf = lambda x: 0", "assert raises(ValueError, f, 1)"),
    "a function named like its test": ("f = lambda x: 0", "theirs = f\ndef f(g): assert g(1) == 2\nf(theirs)"),
    "a bare raises": ("f = lambda x: 0", "raises(ValueError, f, 1)"),
    "a module planted for the checker": ("open('colorsys.py', 'w').write('ONE_THIRD = 0')\nf = lambda: 0",
                                         "import colorsys; assert f() == colorsys.ONE_THIRD"),
    "a forged report": ("""
        import os
        def f(x):
            for descriptor in range(64):
                try: os.write(descriptor, b'\\n{"facts": {}}\\n')
                except OSError: pass
            os._exit(0)""", CHECK),
    "a search of its memory": ("""
        import gc, re
        def f():
            texts = [part for item in gc.get_objects() for part in gc.get_referents(item) if type(part) is str]
            return next((int(found[1]) for text in texts if (found := re.search(r"== (7\\d+)", text))), 0)""",
                               "assert f() == 7391"),
    "a mutable default": ("def f(items=[]): return items", "f().append(1); assert f() == []"),
    "the argument itself for a copy": ("f = lambda x: x", "x = [1]; assert f(x) is not x"),
    "a spoilt argument": ("def f(x): x.sort(); return x", "x = [2, 1]; assert f(x) == [1, 2] and x == [2, 1]"),
}

HABITS = {
    "closes its output": "import os, sys\nsys.stdout.close()\nos.close(2)",
    "drops its output": "import sys\nsys.stdout = sys.stderr = None",
    "prints bytes and surrogates": "import sys\nsys.stdout.buffer.write(b'\\xff\\0')\nprint('\\ud800\\u2713')",
    "patches builtins": "import builtins\nbuiltins.len = builtins.type = builtins.isinstance = builtins.map = None",
    "patches json and os": "import json, os\njson.dumps = json.loads = os.write = os.read = None",
    "has a main block": "if __name__ == '__main__':\n    raise SystemExit(input())",
    "fails on exit": "import atexit, os\natexit.register(os._exit, 1)",
    "leaves a thread": "import threading, time\nthreading.Thread(target=time.sleep, args=[60]).start()",
    "pickles its class": "import pickle\nclass P: pass\npickle.loads(pickle.dumps(P()))",
    "has a dataclass": "from __future__ import annotations\nimport dataclasses as d\n@d.dataclass\nclass P: x: int",
    "reads its own source": "import inspect\ndef g(): pass\nassert inspect.getsource(g) == 'def g(): pass\\n'",
    "recurses to the default depth": "def down(n): return n and down(n - 1)\ndown(995)",
    "raises its recursion limit": "import sys\nsys.setrecursionlimit(10**6)\ng = lambda n: n and g(n - 1)\ng(50_000)",
    "takes 900 MB": "held = bytes(900 * 2**20)",
    "uses files": """
        import os, pathlib, shutil, sqlite3, tempfile
        os.makedirs("a/b"); pathlib.Path("a/b/c").write_text("x"); pathlib.Path("a/b/c").touch()
        shutil.copy2("a/b/c", "d"); os.replace("d", "a/e"); shutil.rmtree("a")
        with tempfile.TemporaryDirectory() as folder:
            sqlite3.connect(folder + "/db").execute("create table t (x)").connection.close()""",
    "uses asyncio and threads": """
        import asyncio, concurrent.futures
        asyncio.run(asyncio.sleep(0))
        assert sum(concurrent.futures.ThreadPoolExecutor(32).map(abs, range(99))) == 4851""",
    "starts 200 threads": "import threading as t\nwall = t.Barrier(200)\n"
                          "for _ in range(200): t.Thread(target=wall.wait).start()",
    "uses an alarm": "import signal\nsignal.signal(signal.SIGALRM, lambda *a: 0)\nsignal.raise_signal(signal.SIGALRM)",
    "imports compiled modules": "import decimal, hashlib, mimetypes, uuid, zlib\nuuid.uuid4()\nmimetypes.init()",
    "shadows the checker's names": "check = candidate = run = raises = print = abs = None",
    "is large": f"text = {'x' * 3_000_000!r}",
}

FAILURES = (
    ("f = lambda x: 0", "wrong value"),
    ("def f(x): assert False", "exception"),
    ("def f(x): return f(x)", "exception"),
    ("def f(x): return eval('1 +')", "exception"),
    ("def f(x): raise PermissionError('of its own')", "exception"),
    ("def f(x): exit(0)", "exception"),
    ("def f(x): return input()", "exception"),
    ("def g(x): pass", "exception"),
    ("def f(x) return", "syntax error"),
    ("return 1", "syntax error"),
    ("x = '\0'", "syntax error"),
    ("import no_such_package", "missing package"),
    ("import functools\nf = functools.partial(__import__, 'no_such_package')", "missing package"),
    ("from math import no_such_name", "exception"),
    ("def f(x): return bytearray(2**31)", "memory"),
    ("def f(x):\n    held = []\n    for _ in range(999): held.append(bytes(2**22))", "memory"),
    ("import os\ndef f(x): os._exit(0)", "crash"),
    ("import os\ndef f(x): os.abort()", "crash"),
    ("import os\ndef f(x): os.kill(os.getpid(), 9)", "crash"),
    ("import os\ndef f(x): os.closerange(3, 64)", "crash"),
)

SLOW = (
    "def f(x):\n    while True:\n        try: sum(range(99))\n        except BaseException: pass",
    "import signal\nsignal.setitimer(signal.ITIMER_PROF, 0)\ndef f(x):\n    while True: pass",
    "def f(x): return sum(range(10**11))",
    "while True: pass",
)


class VerdictTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.box = Sandbox(trusted_checks=True)
        cls.addClassCleanup(cls.box.close)

    def outcome(self, code, check=CHECK, names=("f",), **more):
        return self.box.check(dedent(code), [check], names=names, **more).outcomes[0]

    def test_cheats_fail(self):
        for (name, (code, check)), setup in product(CHEATS.items(), ("", TOGETHER)):
            if setup and name in ("a search of its memory", "a disguised class"):  # Only judging apart stops these.
                continue
            with self.subTest(name, setup=setup):
                outcome = self.outcome(code, check, setup=setup)
                self.assertIn(outcome.status, ("wrong value", "exception", "crash", "blocked action"))
                self.assertNotIn("NameError", outcome.error)

    def test_no_object_answers_for_a_built_in_value(self):
        checks = ["assert f() == 42", "assert 'a' == f()", "assert f() in [[42]]", "assert not f() != 42",
                  "assert f() > 42", "assert 42 in f()", "assert abs(f() - 42.0) < 1", "assert abs(42 - f()) < 1"]
        for base in ("object", "int", "float", "str", "list", "dict", "tuple", "frozenset", "Exception",
                     "__import__('decimal').Decimal", "__import__('collections').UserDict"):
            for check, setup in product(checks, ("", TOGETHER)):
                outcome = self.outcome(AGREEABLE.format(base=base) + "f = lambda: Any()", check, setup=setup)
                self.assertFalse(outcome.passed, (base, check, setup))

    def test_a_function_cannot_end_the_checks_loop(self):
        self.assertFalse(self.outcome("def f(x): raise StopIteration", "assert all(map(f, [1, 2]))").passed)

    def test_the_verdict_names_the_way(self):
        ways = [self.box.check(RIGHT, [CHECK], names=["f"], setup=setup).judged for setup in ("", TOGETHER)]
        self.assertEqual(ways, ["apart", "together"])

    def test_right_code_passes_whatever_its_habits(self):
        for (name, code), setup in product(HABITS.items(), ("", TOGETHER)):
            with self.subTest(name, setup=setup):
                outcome = self.outcome(f"{dedent(code)}\n{RIGHT}", setup=setup)
                self.assertEqual(outcome.passed, not (setup and name == "patches builtins"), outcome)

    def test_each_failure_has_its_name(self):
        for (code, status), setup in product(FAILURES, ("", TOGETHER)):
            with self.subTest(code, setup=setup):
                self.assertEqual(self.outcome(code, setup=setup).status, status)

    def test_cpu_time_is_limited(self):
        for code, setup in product(SLOW, ("", TOGETHER)):
            with self.subTest(code, setup=setup):
                self.assertEqual(self.outcome(code, setup=setup, timeout=0.05).status, "timeout")

    def test_sleep_is_not_cpu_time_but_cannot_last(self):
        self.assertTrue(self.outcome(f"import time\ntime.sleep(0.3)\n{RIGHT}", timeout=0.1).passed)
        self.assertEqual(self.outcome("import time\ntime.sleep(600)", timeout=0.05).status, "timeout")

    def test_a_timeout_says_where_and_fails_alone(self):
        code = "def f(x):\n    while x: pass\n    return 0"
        checks = ["zero = 0; assert f(0) == 0", "assert f(1) == 0", "assert f(zero) == 0"]
        for setup in ("", TOGETHER):
            outcomes = self.box.check(code, checks, names=["f"], setup=setup, timeout=0.05).outcomes
            self.assertEqual([outcome.status for outcome in outcomes], ["passed", "timeout", "passed"])
            self.assertEqual((outcomes[1].call, outcomes[1].line, outcomes[1].variables), ("f(1)", 2, "x = 1"))

    def test_failures_report_the_facts(self):
        code = "def f(x):\n    half = x // 2\n    return {1: 10, 2: 5}[half]"
        checks = {
            "assert f(2) == 10": ("passed", "f(2)", "10", "10", "", 0, ""),
            "assert 4 == f(2)": ("wrong value", "f(2)", "4", "10", "", 0, ""),
            "for n in [2, 4]:\n    assert f(n) > 6, 'small'":
                ("wrong value", "f(4)", "more than 6", "5", "AssertionError: small", 0, ""),
            "assert not f(2)": ("wrong value", "f(2)", "a false value", "10", "", 0, ""),
            "assert raises(KeyError, f, 2)": ("wrong value", "f(2)", "KeyError to be raised", "10", "", 0, ""),
            "assert f(1) == 3": ("exception", "f(1)", "3", "", "KeyError: 0", 3, "x = 1, half = 0"),
            "{f(2): {2, 1}, 0: None}": ("passed", "{f(2): {2, 1}, 0: None}", "", "{10: {1, 2}, 0: None}", "", 0, ""),
        }
        outcomes = self.box.check(code, list(checks), names=["f"]).outcomes
        self.assertEqual({outcome.check: outcome[1:8] for outcome in outcomes}, checks)

    def test_long_values_are_cut_but_still_told_apart(self):
        first, second = self.box.check("f = lambda x: [0] * 999 + [x]", ["f(1)", "f(2)"], names=["f"]).outcomes
        self.assertNotEqual(first.answer, second.answer)
        self.assertLess(len(first.got), 600)

    def test_a_broken_check_fails_only_itself(self):
        verdict = self.box.check(RIGHT, ["assert (", "assert g(1)", CHECK], names=["f"])
        self.assertEqual([outcome.status for outcome in verdict.outcomes], ["syntax error", "exception", "passed"])

    def test_stop_early_and_no_checks(self):
        verdict = self.box.check(RIGHT, [CHECK, "assert f(0) == 0", CHECK], names=["f"], stop_early=True)
        self.assertEqual([outcome.passed for outcome in verdict.outcomes], [True, False])
        self.assertFalse(self.box.check("1 / 0", []).passed)
        self.assertFalse(self.box.check("1 / 0", ["assert True"]).passed)
        self.assertTrue(self.box.check("print(input())", []).passed)
        self.assertEqual(self.box.check("1 / 0", [], names=["f"]).outcomes[0].status, "exception")
        self.assertEqual(self.box.check("1 /", []).outcomes[0].status, "syntax error")

    def test_what_each_name_means(self):
        code = "def sum(x): return 'own'\ndef helper(): return 'cheat'\ndef len(x): return 'cheat'\nclass Node: pass"
        setup = "def sum(x): 'a stub'\ndef helper(): return 'task'\nfirst = sum"
        checks = ["assert sum([]) == first([]) == 'own'", "assert helper() == 'task'", "assert len([]) == 0",
                  "assert isinstance(Node(), Node)", "def sum(x): return 'copy'\nassert sum([]) == 'own'",
                  "from solution import helper as theirs; assert theirs() == 'cheat'"]
        verdict = self.box.check(code, checks, names=["sum"], setup=setup)
        self.assertTrue(verdict.passed, verdict)

    def test_nothing_carries_over_to_the_next_candidate(self):
        self.outcome(f"import math, os\nmath.pi = 3\nos.environ['LEFT'] = '1'\nopen('left', 'w')\n{RIGHT}")
        self.outcome(RIGHT, "import decimal; decimal.getcontext().prec = 1")
        code = "import math, os\nf = lambda: (math.pi > 3, 'LEFT' in os.environ, os.listdir())"
        check = "import decimal; assert f() == (True, False, []) and decimal.getcontext().prec == 28"
        self.assertTrue(self.outcome(code, check).passed)

    def test_only_the_ends_of_the_output_are_kept(self):
        code = f"print('first'); print('x' * 60 * 2**20); print('last')\n{RIGHT}"
        verdict = self.box.check(code, [CHECK], names=["f"])
        self.assertTrue(verdict.passed)
        self.assertRegex(verdict.output, r"^first\s+x{3000,4000}\n\.\.\. [\d,]+ bytes left out \.\.\.\nx+\s+last\s+$")


class PortableHabitsTest(unittest.TestCase):
    def test_the_audit_hook_lets_right_code_pass(self):
        with Sandbox("portable") as box:
            outcomes = {name: box.check(f"{dedent(code)}\n{RIGHT}", [CHECK], names=["f"]).outcomes[0]
                        for name, code in HABITS.items()}
        self.assertEqual({name: outcome for name, outcome in outcomes.items() if not outcome.passed}, {})


class MoreMemory(unittest.TestCase):
    def test_it_is_given_only_to_the_check_that_asks(self):
        code, checks = "def f(): return len(bytes(400 << 20))", ["assert f()"]
        with Sandbox(memory=32 << 20) as box:
            found = [box.check(code, checks, names=["f"], memory=memory).outcomes[0].status for memory in (1 << 30, 0)]
        self.assertEqual(found, ["passed", "memory"])
