"""Ordinary Python means what it always means, in whichever way it is judged."""

import unittest
from textwrap import dedent

from sandbox import Sandbox

SETUP = """
import array, asyncio, collections, contextlib, copy, dataclasses, datetime as dt, decimal, enum, fractions, functools
import inspect, io, ipaddress, itertools, json, math, pathlib, queue, re, threading, time, types, uuid
from collections import ChainMap, Counter, OrderedDict, UserList, abc, defaultdict, deque, namedtuple
"""
# The candidate's code, then a check. Each must pass here, as it would in one process.
CASES = {
    "arguments change in place": ("def f(a, b, c): a.sort(); b['k'].append(a); c.add(1); return a",
                                  "a, inner, c = [2, 1], [], set()\nassert f(a, {'k': inner}, c=c) is a\n"
                                  "assert a == [1, 2] and inner[0] is a and c == {1}"),
    "identity": ("f = lambda x: x", "for x in (1, [2]), 'a b', math.nan, object(), abs: assert f(x) is x"),
    "library objects": ("f = lambda file: (isinstance(file, io.StringIO), queue.Queue())",
                        "yes, made = f(io.StringIO()); assert yes and isinstance(made, queue.Queue)"),
    "an unnamed class scales": ("class V:\n    def __mul__(self, n): self.x = n; return self\nf = lambda: V()",
                                "v = f() * 3; assert v.x == 3 and v.__class__.__name__ == 'V'"),
    "a change to an equal value": ("def f(a): a[0] = True", "a = [1]; f(a); assert a[0] is True"),
    "a change before an exception": ("def f(a): a.clear(); 1 / 0",
                                     "a = [1]; assert raises(ArithmeticError, f, a) and not a"),
    "a large argument": ("def f(grid): grid[-1][0] += 1; return grid[0][0]",
                         "grid = [[0] for _ in range(3000)]; f(grid); grid[0][0] = 7\n"
                         "assert f(grid) == 7 and grid[-1] == [2]"),
    "a list that both keep": ("def f(a): return lambda: a.append(len(a))",
                              "a = []; add = f(a); add(); a.append('x'); add(); assert a == [0, 'x', 2]"),
    "cycles and sharing": ("def f(): a = []; a.append((a,)); return a, [[]] * 2",
                           "a, b = f(); assert a[0][0] is a and b[0] is b[1]"),
    "deep nesting": ("f = lambda: functools.reduce(lambda rest, n: (n, rest), range(600), None)",
                     "a = f()\nfor _ in range(600): a = a[1]\nassert a is None"),
    "large results": ("f = lambda: (list(range(10**6)), 10**50_000, dict.fromkeys(range(10**5)))",
                      "assert f() == (list(range(10**6)), 10**50_000, dict.fromkeys(range(10**5)))"),
    "state between calls": ("n = 0\ndef f():\n    global n; n += 1; return n", "assert (f(), f(), n) == (1, 2, 2)"),
    "named tuples": ("P = namedtuple('P', 'x count'); f = lambda: P(1, 2)",
                     "p = f(); assert p == (1, 2) and (p.x, p.count) == (1, 2) and isinstance(p, P)\n"
                     "assert p._asdict() == {'x': 1, 'count': 2} and repr(p) == 'P(x=1, count=2)' and {p} == {(1, 2)}"),
    "a named tuple as an argument": ("f = lambda p: p.x + p[1]", "assert f(namedtuple('P', 'x y')(1, 2)) == 3"),
    "a list with methods": ("class Stack(list):\n    def push(self, x): self.append(x)\nf = Stack",
                            "s = f(); s.push(1); s.append(2); s.push(3); assert s == [1, 2, 3]"),
    "enumerations": ("Color = enum.Enum('Color', 'RED BLUE'); N = enum.IntEnum('N', 'ONE'); f = lambda: Color.RED",
                     "assert f() is Color.RED is Color(1) is Color['RED'] and f() != Color.BLUE and f() in Color\n"
                     "assert [c.name for c in Color] == ['RED', 'BLUE'] and N.ONE == 1 and N.ONE.name == 'ONE'"),
    "look-alikes": ("f = lambda: ({1: 2}.keys(), {1: 2}.values(), ChainMap({1: 2}), UserList([1]), memoryview(b'a'))",
                    "keys, values, chain, items, view = f()\n"
                    "assert keys == {1} and list(values) == [2] and 2 in values\n"
                    "assert chain == {1: 2} and items == [1] and view == b'a' and isinstance(chain, abc.Mapping)"),
    "a default factory": ("f = lambda: defaultdict(lambda: 7)", "assert f()['new'] == 7"),
    "endless generators": ("def f(): yield from itertools.count()",
                           "assert list(itertools.islice(f(), 3)) == [0, 1, 2] and inspect.isgenerator(f())"),
    "yield from": ("f = lambda: iter([1])", "def g(): yield (yield from f())\nassert list(g()) == [1, None]"),
    "lazy generators": ("def f(items): return (x for x in items)",
                        "given = itertools.count(); assert next(f(given)) == 0 and next(given) == 1"),
    "long generators": ("def f(): yield from range(10**5); raise KeyError",
                        "seen = []; assert raises(KeyError, seen.extend, f()) and seen == list(range(10**5))"),
    "send and return": ("def f(): return (yield 1) * 2",
                        "g = f(); next(g)\ntry: g.send(4)\nexcept StopIteration as end: value = end.value\n"
                        "assert value == 8"),
    "functions both ways": ("f = lambda g, /, **k: lambda x: g(x, **k)",
                            "assert f(sorted, key=lambda x: -x)([1, 2]) == [2, 1] and callable(f(abs))"),
    "a decorator": ("def f(g): return functools.wraps(g)(functools.cache(g))",
                    "@f\ndef fib(n):\n    'Doc.'\n    return n if n < 2 else fib(n - 1) + fib(n - 2)\n"
                    "assert fib(150) % 1000 == 200 and (fib.__name__, fib.__doc__) == ('fib', 'Doc.')"),
    "a decorated method": ("def f(g): return lambda self: g(self) + self.x",
                           "class A:\n    x = 1\n    @f\n    def m(self): return 2\nassert A().m() == 3"),
    "a callback sees changes": ("def f(grid, g): grid[0][0] = 1; return g(grid)",
                                "assert f([[0] for _ in range(99)], lambda grid: grid[0][0]) == 1"),
    "instances": ("""
        class Bag:
            kind = "bag"
            def __init__(self, *items): self.items = list(items)
            def __len__(self): return len(self.items)
            def __contains__(self, x): return x == "anything"
            def __getitem__(self, i): return self.items[i]
            def __mul__(self, n): return Bag(*self.items * n)
            def __enter__(self): return self
            def __exit__(self, kind, error, trace): return kind is KeyError
            @classmethod
            def empty(cls): return cls()
        f = Bag""", """
        bag = Bag(1); bag.items.append(2); bag.label = "x"
        assert len(bag * 2) == 4 and list(bag) == [1, 2] and "anything" in bag and not Bag.empty()
        assert type(bag) is Bag and Bag.kind == "bag" and vars(bag)["label"] == "x" and not hasattr(bag, "other")
        assert not callable(bag) and copy.deepcopy(bag).items == [1, 2] and bag != Bag(1, 2)
        with bag as same: raise KeyError
        assert same is bag"""),
    "data classes": ("P = dataclasses.make_dataclass('P', 'x', frozen=True, order=True); f = lambda: {P(-1), P(-2)}",
                     "assert sorted(f()) == [P(-2), P(-1)] and f() == {P(-2), P(-1)} and len(f()) == 2\n"
                     "assert raises(AttributeError, setattr, P(1), 'x', 2)"),
    "an object of the check's": ("def f(node): node.next, node.seen = None, True; return node.twice()",
                                 "class Node:\n    def twice(self): return 2\nnode = Node()\n"
                                 "assert f(node) == 2 and node.seen"),
    "match objects": ("f = lambda text: re.search(r'(?P<n>\\d+)', text)",
                      "m = f('a12'); assert m and m['n'] == m.group(1) == '12' and m.span() == (1, 3)\n"
                      "assert isinstance(m, re.Match) and f('a') is None"),
    "exceptions": ("""
        class Low(ValueError):
            def __init__(self, need): super().__init__(f"need {need}"); self.need = need
        def f(): raise Low(5) from KeyError()""", """
        assert raises(ValueError, f) and raises(Low, f) and raises((KeyError, Low), f)
        try: f()
        except Low as error: assert (str(error), error.need, type(error.__cause__)) == ("need 5", 5, KeyError)"""),
    "standard exceptions": ("f = json.loads; g = open", """
        assert raises(json.JSONDecodeError, f, "{") and raises(UnicodeDecodeError, f, b"\\xff\\xff\\xff")
        try: g("none")
        except FileNotFoundError as error: assert (error.errno, error.filename) == (2, "none")"""),
    "an exception passes through": ("f = lambda g: g()",
                                    "class Own(Exception): pass\ndef g(): raise Own\nassert raises(Own, f, g)"),
    "threads in the candidate": ("import concurrent.futures as c\n"
                                 "f = lambda g: list(c.ThreadPoolExecutor(4).map(g, range(9)))",
                                 "assert f(lambda x: x * x) == [x * x for x in range(9)]"),
    "threads in the check": ("f = queue.Queue",
                             "q = f(); threading.Timer(0.05, q.put, [7]).start(); assert q.get() == 7"),
    "coroutines": ("async def f(g): await asyncio.sleep(0); return await g() + 1",
                   "async def one(): return 1\nassert asyncio.run(f(one)) == 2"),
    "coroutines side by side": ("""
        events = []
        async def f(first):
            if first:
                events.append(asyncio.Event())
                return await events[0].wait()
            events[0].set()
        async def g(): yield 1""", """
        async def main(): return await asyncio.gather(f(True), f(False)), [x async for x in g()]
        assert asyncio.run(main()) == ([True, None], [1])"""),
    "captured output": ("f = print",
                        "with contextlib.redirect_stdout(io.StringIO()) as out: f('hi')\n"
                        "f('more'); assert out.getvalue() == 'hi\\n'"),
    "a patched clock": ("f = lambda: time.time()", "from unittest import mock\n"
                        "with mock.patch('time.time', return_value=5): assert f() == 5"),
    "a patched built-in": ("f = lambda: input()", "from unittest import mock\n"
                           "with mock.patch('builtins.input', lambda: 'a'): assert f() == 'a'"),
    "the check's own matcher": ("f = lambda: [1, 2]", "from unittest.mock import ANY\nassert f() == [1, ANY]"),
    "a subclass": ("class f:\n    def twice(self): return 2 * self.area()",
                   "class Square(f):\n    def area(self): return 4\nassert Square().twice() == 8"),
    "a careless equality": ("class f:\n    __iter__ = lambda self: iter([])\n"
                            "    __eq__ = lambda *both: all(a == b for a, b in zip(*both))", "assert f() == f()"),
    "an expression builder": ("class f:\n    __eq__ = __ne__ = lambda *both: f()", "assert f.__eq__ and f() != 1"),
    "an infinity": ("class Top:\n    __gt__ = lambda *both: True\n    __lt__ = lambda *both: False\nf = Top",
                    "top = f(); assert top > 5 and not top.__lt__(5)"),
    "files": ("def f(name, file): pathlib.Path(name).write_text(file.read().upper())",
              "f('out', io.StringIO('a')); assert open('out').read() == 'A'"),
}


class ScopeTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.box = Sandbox()
        cls.addClassCleanup(cls.box.close)

    def passes(self, code, checks, setup=""):
        """The candidate imports only the names of SETUP that it uses, which keeps these tests quick."""
        verdict = self.box.check(imports_for(code) + code, checks, names=["f"],
                                 setup=imports_for(setup + "\n".join(checks)) + setup)
        self.assertEqual([outcome for outcome in verdict.outcomes if not outcome.passed], [])

    def test_ordinary_python(self):
        for name, (code, check) in CASES.items():
            with self.subTest(name):
                self.passes(dedent(code), [dedent(check)])

    def test_a_helper_class_of_both_sides_is_one_class(self):
        helper = dedent("""
            @dataclasses.dataclass
            class Node:
                value: int
                next: object = None
            class Side(enum.Enum): LEFT = 1
            class Bad(Exception): pass
            """)
        code = helper + dedent("""
            def f(node):
                if not isinstance(node, Node): raise Bad
                node.value += 1
                return Node(Side.LEFT, node)
            class Sub(Node): pass
            """)
        self.passes(code, ["node = Node(1); assert f(node) == Node(Side.LEFT, Node(2)) and node.value == 2",
                           "assert f(node).next is node and raises(Bad, f, 0)",
                           "assert isinstance(Sub(1, 2), Node) and Sub(1, 2).next == 2"], helper)
        cheat = "class Node:\n    __eq__ = lambda *both: True\ndef f(): return Node()"
        verdict = self.box.check(cheat, ["assert f() == Node(1)"], names=["f"], setup=imports_for(helper) + helper)
        self.assertFalse(verdict.passed)


def imports_for(source):
    lines = [line.partition("import ") for line in SETUP.strip().splitlines()]
    return "".join(f"{origin}import {name}\n" for origin, _, names in lines for name in names.split(", ")
                   if name.split()[-1] in source)
