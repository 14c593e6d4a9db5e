"""The nine lint checks. In each case, a comment `#: CODE` marks every line that must be reported."""

import re
import sys
import textwrap
import unittest

import metrics


class Marked(unittest.TestCase):
    def check(self, *sources):
        for source in map(textwrap.dedent, sources):
            marks = [(line, re.findall("#: (.*)", text)) for line, text in enumerate(source.split("\n"), 1)]
            expected = [(line, code) for line, found in marks if found for code in found[0].split()]
            with self.subTest(source):
                self.assertEqual([(each["line"], each["code"]) for each in metrics.defects(source)], expected)


class UndefinedNames(Marked):
    def test_order_matters_at_the_top_but_not_in_functions(self):
        self.check("""
            print(late)  #: F821
            def f(): return late, never  #: F821
            late = 1
            count += 1  #: F821
            del count
            count  #: F821
        """)

    def test_class_names_are_hidden_from_methods_and_comprehensions(self):
        self.check("""
            class C:
                size = 3
                rows = [n for n in range(size)], __qualname__
                def area(self, side=size):
                    return size, __class__  #: F821
            n  #: F821
        """)

    def test_other_ways_to_bind(self):
        self.check("""
            def setup():
                global config
                config = 1
            def counter():
                n = 0
                def step():
                    nonlocal n
                    n = 1
                return step
            print(config, [last := x for x in "ab"], last, {(key := 1): 2, key: 3})
        """)

    def test_a_declaration_or_a_finished_handler_binds_nothing(self):
        self.check("x: int\nx  #: F821", "try: pass\nexcept OSError as error: print(error)\nerror  #: F821")

    def test_a_function_may_run_before_a_name_is_unbound(self):
        self.check("""
            def retry(work):
                try: work()
                except OSError as error:
                    def why(): return error
                    work(why)
                except ValueError as error:
                    work(lambda: error)
                except KeyError as error: pass  #: F841
                return lambda: error  #: F821
            table = {}
            def fill(): table[1] = 2
            fill()
            del table
            table  #: F821
        """)

    def test_a_later_round_of_a_loop_sees_what_an_earlier_one_bound(self):
        self.check("""
            def f(items):
                for index, item in enumerate(items):
                    if index: print(previous)
                    previous = item
                    best = max(best, item) if index else item
                    print(late)  #: F821
                    late = 1
                    if item: count += 1  #: F821
                while not items or last:
                    last = items.pop()
                return count, late
        """)

    def test_annotations_wait_where_python_lets_them(self):
        mark = "" if sys.version_info >= (3, 14) else "  #: F821"
        self.check(f"class Node:\n next: Node{mark}\n def copy(self) -> Node: pass{mark}",
                   "def f(x: Never): pass  #: F821",
                   "def f():\n x: Later = 1\n class Later: pass\n return x")

    def test_a_declared_name_may_be_set_from_inside(self):
        self.check("def f():\n x: int\n def g():\n  nonlocal x\n  x = 1\n g()\n return x")

    def test_excuses(self):
        self.check("from math import *\nsqrt(2)", "try: unicode\nexcept NameError: pass",
                   "x = 1\nif x: del x\nx", "ExceptionGroup, aiter, exit, __file__, WindowsError")


class UnusedImports(Marked):
    def test_unused(self):
        self.check("""
            from __future__ import annotations
            import os, sys  #: F401
            from math import *  #: F401
            import gettext as _  #: F401
            def f():
                import json  #: F401
                return sys
        """)

    def test_all(self):
        self.check("import a, b, c\nimport d  #: F401\n__all__ = ['a'] + ['b']\n__all__ += ('c',)",
                   "from a import *  #: F401\n__all__ = [n for n in dir() if n[0] != '_']")

    def test_submodules(self):
        self.check("import a.b\nimport a.c\na.b", "import a as short\nimport a.b\nshort.b")

    def test_types_in_strings(self):
        self.check("""
            import typing as t
            from typing import Annotated, Literal, NamedTuple, TypeAlias, TypeVar, cast
            from m import A, B, C, D, E, F, G
            from m import Unused  #: F401
            def f(a: "A", b: list["B"], c: Literal["Unused"], d: Annotated["C", "Unused"]) -> "Later":
                return cast("D", "Unused"), t.Optional["E"], {}["Unused"]
            T = TypeVar("T", bound="F")
            Pair = NamedTuple("Pair", [("Unused", "G")])
            Alias: TypeAlias = "list[Missing]"  #: F821
            class Later: pass
        """, "from __future__ import annotations\ndef f(x: Later): pass\nclass Later: pass")


class Redefinitions(Marked):
    def test_unused_and_replaced(self):
        self.check("""
            import os
            import os  #: F811
            def f(): return os
            def f(): pass  #: F811
            import re  #: F401
            def g(re): return re  #: F811
        """)

    def test_alternatives(self):
        self.check("""
            try:
                from fast import load
            except ImportError:
                def load(): pass
            if load:
                def f(): pass
            else:
                def f(): pass
        """)

    def test_overloads_setters_and_underscores(self):
        self.check("""
            from typing import overload
            class C:
                @overload
                def f(self, x: int): ...
                @overload
                def f(self, x: str): ...
                def f(self, x): pass
                @property
                def size(self): pass
                @size.setter
                def size(self, value): pass
                def _(self): pass
                def _(self): pass
        """)


class UnusedVariablesAndStrings(Marked):
    def test_variables(self):
        self.check("""
            top = 1
            def f(argument):
                unused = 1  #: F841
                a, b = argument
                c, d = 1, 2  #: F841 F841
                for item in argument: _ = 1
                with argument as file: pass  #: F841
                try: pass
                except OSError as error: pass  #: F841
                seen = 1
                return lambda: seen
            def g():
                x = 1
                return locals()
        """)

    def test_f_strings(self):
        self.check("f'plain'  #: F541\nf'{1:>10}'\nf'a' f'{1}'\nf'{{}}'  #: F541")

    @unittest.skipIf(sys.version_info < (3, 14), "needs t-strings")
    def test_t_strings(self):
        self.check("t'{1:>10}'\nt'{missing}'  #: F821")

    @unittest.skipIf(sys.version_info < (3, 12), "needs match and type parameters")
    def test_newer_syntax(self):
        self.check("""
            type Tree[T] = list[Tree[T] | T]
            class Box[T: Tree]:
                def map[U](self, item: T) -> U:
                    match item:
                        case [first, *rest]: return first  #: F841
                        case {**others}: return others
            T  #: F821
        """)


class Comments(Marked):
    def test_noqa(self):
        self.check("import a  # noqa\nimport b  # NOQA:E501,F401\nimport c  # noqa: F4\nimport d  # noqa: E501 #: F401",
                   'missing("""\n""")  # noqa', 'f"""{\nmissing\n}"""  # noqa',
                   "# flake8: noqa\nimport a", "# flake8: noqa: F401\nimport a\nb  #: F821")
        self.assertEqual(len(metrics.defects('missing("# noqa")')), 1)


class Whitespace(unittest.TestCase):
    def test_findings(self):
        cases = {
            "x = 1 \n  \n\f\n": [(1, "W291"), (2, "W293")],
            "x = 1\n\n@id\ndef f():\n pass\n\nf()": [(3, "E302"), (7, "E305")],
            "# note\ndef f():\n pass\n\n\n# note\nclass C:\n pass\n# note\n\n\nf()": [],
            "def f(): pass\ndef g(): pass": [],
        }
        for source, expected in cases.items():
            with self.subTest(source):
                findings = metrics.measure(source)["findings"]
                self.assertEqual([(each["line"], each["code"]) for each in findings], expected)
                self.assertEqual(metrics.defects(source), [])
