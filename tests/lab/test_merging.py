"""A joined program imports quietly, and each part of it behaves as it did alone."""

import ast
import textwrap
import unittest

import sandbox
from lab.stories import merging, renaming

PROGRAMS = [textwrap.dedent(source) for source in ('''
    import datetime
    items = []
    def add(item): items.append(item)
    def sum(values): return "mine"
    def main():
        add(input())
        print(items, sum([]), datetime.date.min)
    if __name__ == "__main__":
        main()
    ''', '''
    from __future__ import annotations
    from datetime import datetime
    items = {}
    count = 0
    class Store:
        items = items
        def add(self, item): return add(item, items=self.items)
    def add(item, items):
        global count
        count += 1
        items[item] = [count for count in range(count + 1)]
    Store().add(input())
    first = items["x"]
    def show(value=first): print(f"{items} {value} {sum([1, 2])} {datetime.min}")
    show()
    count = 9
    print(count)
    ''', '''
    import sys as PART
    try:
        import json as items
    except ImportError:
        items = None
    def main(): return input()
    sys = main()
    print = lambda *words: PART.stdout.write(items.dumps(words))
    for count in range(2):
        print(sys, count, PART.argv[1:])
    ''')]


def merged(*sources):
    return merging.merge([merging.Part(number, "a\ntitle", source) for number, source in enumerate(sources, 1)])


class Merging(unittest.TestCase):
    def test_each_part_behaves_as_it_did_alone_in_any_order(self):
        with sandbox.Sandbox() as box:
            alone = {source: box.check(source, [r"run('x\n', 'arg')"]).outcomes[0] for source in PROGRAMS}
            self.assertTrue(all(outcome.passed for outcome in alone.values()), alone)
            for order in (PROGRAMS, PROGRAMS[::-1]):
                checks = [rf"assert run('x\n', '{number}', 'arg') == {alone[source].got}"
                          for number, source in enumerate(order, 1)]
                verdict = box.check(merged(*order).code, [*checks, "assert 'NUMBER' in run('')"])
                self.assertTrue(verdict.passed, verdict.outcomes)

    def test_importing_only_defines_things(self):
        with sandbox.Sandbox() as box:
            verdict = box.check(merged(*PROGRAMS).code, ["assert sum_1([]) == 'mine'"], names=("sum_1", "add_2"))
        self.assertEqual((verdict.passed, verdict.output), (True, ""))

    def test_only_real_clashes_are_renamed(self):
        found = merged("import os\nfrom re import sub\nx = x_2 = 1", "import os.path\nfrom re import sub\nx = y = 2")
        self.assertEqual((found.renamed, found.unresolved), ({1: {}, 2: {"x": "x_2_"}}, []))

    def test_what_renaming_cannot_settle_is_reported(self):
        doubts = merged("from os import *\nx = 1", "x = 2\nprint(globals()['x'])").unresolved
        self.assertRegex("".join(doubts), r"Part 1 uses `import \*`.*Part 2 calls globals")


class Renaming(unittest.TestCase):
    def test_scopes(self):
        """X is the module's name, and x is some other."""
        for marked in ("def f(x=X):\n    return x.x", "[x for x in X]", "[(X := y) for y in z]", "lambda *x: x",
                       "f(x=X)", "@X\ndef X(y: X) -> X:\n    return X", "def f():\n    import x\n    return x",
                       "def f():\n    x = 1\n\n    def g():\n        global X\n        return X\n    return lambda: x",
                       "class A(X):\n    x = X\n    y = x\n\n    def f(self):\n        return X",
                       "try:\n    pass\nexcept E as X:\n    del X"):
            with self.subTest(marked):
                tree = ast.parse(marked.replace("X", "x"))
                renaming.rename(tree.body, {"x": "X"})
                self.assertEqual(ast.dump(tree), ast.dump(ast.parse(marked)))
