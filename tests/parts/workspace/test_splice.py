"""A reply's definitions go into a file, and every other byte stays."""

import ast
import inspect
import random
import textwrap
import unittest

from parts.analysis import syntax
from parts.workspace import source
from parts.workspace.splice import revise, splice

OLD = '''\
#!/usr/bin/env python
"""Shapes."""
import math  # for pi

LIMIT = 10


# The area.
def area(r):
    """The area of a circle.

    >>> area(0)
    0.0
    """
    return math.pi * r  # wrong


class Box(Base):
    """A box."""

    @property
    def size(self):
        return self._size

    @size.setter
    def size(self, value):
        self._size = value

    def grow(self, by):
        self.size -= by
        return self


if __name__ == "__main__":
    main()
'''
GROWN = OLD.replace("-= by", "+= by")
GROW = "def grow(self, by):\n    self.size += by\n    return self\n"


class Replacing(unittest.TestCase):
    def test_a_method_never_replaces_the_function_of_its_name(self):
        old = "class S:\n    def idle(self):\n        return 1\n\n\ndef idle():\n    return S().idle()\n"
        spliced = splice(old, "def idle(self):\n    return 2\n", focus=["idle", "S.idle"])
        self.assertEqual(spliced.text, old.replace("1", "2"))

    def test_a_method_in_every_form_that_models_write(self):
        inside = textwrap.indent(GROW, "    ")
        for reply in (
            GROW,
            inside,
            inside.lstrip(),
            f"class Box:\n{inside}",
            GROW.replace("    ", "  "),
            f"class Box(Base):\n    # ... other methods unchanged\n{inside}    ...\n",
            f"class Box:\n    def size(self):\n        # unchanged\n\n{inside}",
            f"import math\ndef area(...): ...\nclass Box(...):\n    def size(self): pass\n{inside}",
            f"{GROW}\nbox = Box()\nprint(box.grow(1))\n",
        ):
            with self.subTest(reply):
                self.assertEqual(splice(OLD, reply).text, GROWN)

    def test_endings_tabs_and_the_mark_stay(self):
        for dress in (
            lambda text: text.replace("\n", "\r\n"),
            lambda text: text.replace("    ", "\t"),
            lambda text: "\ufeff" + text,
            lambda text: text.replace("\n", "\r"),
            lambda text: text.partition("\n\n\nif __name")[0],
            lambda text: "\f\n" + text,
            lambda text: text.replace("return self\n", "return self\r\n"),
        ):
            self.assertEqual(splice(dress(OLD), GROW).text, dress(GROWN))

    def test_a_docstring_and_decorators_need_no_repeating(self):
        fixed = OLD.replace("r  # wrong", "r * r")
        for reply in (
            "def area(r):\n    return math.pi * r * r",
            "def area(r): return math.pi * r * r",
            'def area(r):\n    """The area of a circle."""\n    return math.pi * r * r',
            'def area(r):\n    """>>> area(0)\n    1"""\n    return math.pi * r * r',
        ):
            self.assertEqual(splice(OLD, reply).text, fixed)
        self.assertEqual(
            splice(OLD, "def size(self):\n    return 1").text, OLD.replace("return self._size", "return 1")
        )

    def test_a_setter_is_not_its_getter(self):
        reply = "@size.setter\ndef size(self, value):\n    self._size = abs(value)"
        self.assertEqual(splice(OLD, reply).text, OLD.replace("= value", "= abs(value)"))

    def test_a_placeholder_never_replaces_code(self):
        for reply in (
            "def area(r): pass",
            "def area(r):\n    raise NotImplementedError",
            "class Box: ...",
            "def grow(self, by):\n    by = 1\n    # ... as before",
            "LIMIT = ...",
            "def grow(self, by):\n    by = 1\n    ...\n    return self",
            "LIMIT = [1, ...]",
            "def grow(self, by):\n    by = 1\n    # rest of the method\n",
        ):
            with self.subTest(reply):
                self.assertEqual(splice(OLD, reply).text, OLD)
        self.assertIn("Box.grow", splice(OLD, "def grow(self, by):\n    by = 1\n    ...").problems[0])

    def test_the_shown_method_is_the_one_meant(self):
        old = "class A:\n    def f(self):\n        return 1\nclass B:\n    def f(self):\n        return 2\n"
        self.assertEqual(splice(old, "def f(self):\n    return 3", focus=["A.f"]).text, old.replace("1", "3"))

    def test_a_string_keeps_its_value(self):
        text = splice(OLD, 'def grow(self, by):\n    return """a\n  b"""').text
        self.assertIn('        return """a\n  b"""\n', text)

    def test_a_function_with_a_syntax_error_can_be_replaced(self):
        self.assertEqual(splice(OLD.replace("-= by", "-= (by"), GROW).text, GROWN)

    def test_any_emptied_function_of_a_real_module_comes_back_byte_for_byte(self):
        draw = random.Random(1)
        for module in (textwrap, random, ast):
            text = inspect.getsource(module)
            file = source.read(text)
            names = [name for name, _ in file.definitions]
            functions = [
                (name, node)
                for name, node in file.definitions
                if isinstance(node, syntax.FUNCTIONS) and not source.is_one_liner(file, node) and names.count(name) == 1
            ]
            for name, node in draw.sample(functions, 8):
                body = [file.indent(node.body[0]) + "raise NotImplementedError\n"]
                emptied = "".join(file.lines[: source.header_end(file, node)] + body + file.lines[node.end_lineno :])
                self.assertEqual(splice(emptied, file.text(node), focus=[name]).text, text, name)


class Adding(unittest.TestCase):
    def test_a_helper_a_constant_and_the_imports_that_they_need(self):
        reply = (
            "import os, math\nfrom cmath import tau\nHALF = tau / 2\ndef sq(r):\n  return r * r\n"
            "def area(r):\n  return HALF * sq(r)"
        )
        self.assertEqual(
            splice(OLD, reply).text,
            OLD.replace("pi\n\n", "pi\nfrom cmath import tau\n\n")
            .replace("# The area.", "HALF = tau / 2\n\n\ndef sq(r):\n    return r * r\n\n\n# The area.")
            .replace("math.pi * r  # wrong", "HALF * sq(r)"),
        )

    def test_a_function_goes_above_the_guard_and_a_method_into_its_class(self):
        self.assertIn("self\n\n\ndef f():\n    return 1\n\n\nif __name__", splice(OLD, "def f():\n    return 1").text)
        self.assertIn(
            "self\n\n    def f(self):\n        return 1\n\n\nif", splice(OLD, "def f(self):\n  return 1").text
        )

    def test_a_first_import_goes_below_the_docstring(self):
        text = splice('"""D."""\n\ndef f():\n    pass\n', "import re\ndef f():\n    return re").text
        self.assertEqual(text, '"""D."""\n\nimport re\n\ndef f():\n    return re\n')

    def test_a_guessed_import_does_not_displace_the_files_own(self):
        old = "from .util import g\n\ndef f():\n    return g(1)\n"
        self.assertEqual(splice(old, "from util import g\ndef f():\n    return g(2)").text, old.replace("1", "2"))
        self.assertEqual(splice(old, "from .tools import g").text, old.replace("util", "tools"))

    def test_an_empty_class_loses_its_placeholder(self):
        for old in ("class A:\n    pass\n", "class A: ...\n"):
            self.assertEqual(
                splice(old, "def f(self):\n  return 1").text, "class A:\n    def f(self):\n        return 1\n"
            )

    def test_a_new_call_in_a_row_of_calls_replaces_none(self):
        old = "add('x', 1)\nadd('y', 2)\n"
        self.assertEqual(splice(old, "add('z', 2)").text, old + "add('z', 2)\n")
        self.assertEqual(splice(old, "add('x', 5)").text, old.replace("1", "5"))

    def test_a_package_passes_a_new_name_on(self):
        self.assertIn("from .a import c", splice("from .a import b\n", "from .a import b, c\nVERSION = 2").text)

    def test_what_was_left_out_of_the_reply_is_said(self):
        self.assertIn("print(area(1))", splice(OLD, "print(area(1))").notes[0])


class Revising(unittest.TestCase):
    OLD = "def a():\n    return 1\n\n\ndef old_b():\n    return 2\n"

    def test_what_is_not_repeated_stays(self):
        self.assertEqual(revise(self.OLD, "def c():\n    return 3\n").text, self.OLD + "\n\ndef c():\n    return 3\n")

    def test_a_definition_goes_only_when_that_is_asked(self):
        for wish, gone in (
            ("Remove old_b", True),
            ("rename old_b to b", True),
            ("do not remove old_b", False),
            ("remove spaces from old_b", False),
            ("drop old_b's check", False),
            ("In a, remove the `old_b` check", False),
            ("Drop `old_b` from the result", False),
            ("Delete `old_b` from shapes.py and tidy up", True),
            ("Remove old_b, as nothing calls it", True),
        ):
            self.assertEqual("old_b" not in revise(self.OLD, "def a():\n    return 1", wish).text, gone, wish)

    def test_a_reply_that_breaks_off_is_a_problem(self):
        self.assertIn("broke off", revise(self.OLD, "```python\ndef a():\n    x = 1").problems[0])

    def test_a_scripts_lines_are_replaced_and_not_run_twice(self):
        old = "def a():\n    return 1\n\n\nn = int(input())\nprint(a() + n)\n"
        for new in (
            "n = float(input())\nprint(a() * n)\n",
            "def main():\n    print(a())\nif __name__ == '__main__':\n    main()",
        ):
            text = revise(old, f"```\n{new}\n```", program=True).text
            self.assertEqual((text.count("print"), text.count("int(input"), text.count("def a")), (1, 0, 1), text)
            self.assertEqual(
                [ast.dump(node) for node in ast.parse(text).body[1:]], [ast.dump(node) for node in ast.parse(new).body]
            )
