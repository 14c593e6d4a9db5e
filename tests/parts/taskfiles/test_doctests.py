"""Examples get the verdict that `doctest` itself gives."""

import doctest
import itertools

import tasks
from tests.parts.taskfiles.reading import Reading

TRACEBACK = "\nTraceback (most recent call last):\n  ...\n"
EXAMPLES = [
    ">>> f(2)", ">>> f(2)\n4", ">>> f(2)\n1", ">>> f(2)\nTrue", ">>> f(2)\n'4'", ">>> f(2)\n[0, 1, 2]",
    ">>> f(2) == 4\nTrue", ">>> print(f(2))\n4", ">>> print(f(2), 1)\n4 1", ">>> f(2)\nDecimal('4')",
    ">>> y = f(2)\n>>> y\n4", ">>> f(2)\n4\n>>> _ + 1\n5", ">>> for x in f(2):\n...     x\n0\n1\n2",
    ">>> f(2)  # doctest: +ELLIPSIS\n[0, ..., 2]", ">>> f(2)  # doctest: +NORMALIZE_WHITESPACE\n[0,   1,\n 2]",
    ">>> f(2)\ntwo\n<BLANKLINE>\nlines", ">>> f(2)\n4\n>>> f(3)  # doctest: +SKIP\n9",
    ">>> f(2)" + TRACEBACK + "ValueError: too big", ">>> y = f(2)" + TRACEBACK + "ValueError: too big",
    ">>> f(2)  # doctest: +IGNORE_EXCEPTION_DETAIL" + TRACEBACK + "ValueError: other",
    ">>> f(2)  # doctest: +ELLIPSIS" + TRACEBACK + "ValueError: too ...",
]
BODIES = ["return None", "return 4", "return 4.0", "return True", "return '4'", "return [0, 1, 2]",
          "return __import__('decimal').Decimal(4)", "raise ValueError('too big')", "raise ValueError('no')",
          "raise KeyError('too big')"]
PRINTS = "print('two\\n\\nlines')"


def passes_doctest(examples, code):
    names = {}
    exec(code, names)  # The code is one of the lines above.
    test = doctest.DocTestParser().get_doctest(examples, names, "f", None, 0)
    return not doctest.DocTestRunner(verbose=False).run(test, out=lambda text: None).failed


def task_with(examples, returns=""):
    return tasks.from_source(f"def f(x){returns}:\n    {'Do it.' + chr(10) * 2 + examples!r}", "task")


class Doctests(Reading):
    def test_the_verdict_is_that_of_doctest(self):
        for examples, body in [*itertools.product(EXAMPLES, BODIES), (EXAMPLES[15], PRINTS)]:
            code = f"def f(x): {body}"
            with self.subTest(examples=examples, body=body):
                self.assertEqual(self.verdict(task_with(examples), code).passed, passes_doctest(examples, code))

    def test_a_function_that_returns_nothing_is_judged_by_what_it_prints(self):
        self.assert_tells_apart(task_with(">>> f(2)\n4", " -> None"), "def f(x): print(4)", "def f(x): print(5)")

    def test_a_value_that_python_would_spell_otherwise_is_compared_as_a_value(self):
        self.assert_tells_apart(task_with('>>> f(2)\n["a","b"]'), "def f(x): return ['a', 'b']", "def f(x): return []")

    def test_the_agents_read_plain_assertions(self):
        task = task_with(">>> from task import f\n>>> f(2)\n4\n>>> f(-1)\n>>> f(9)" + TRACEBACK + "OSError: no")
        self.assertEqual(task.brief.examples,
                         ("assert f(2) == 4", "assert f(-1) is None", "assert _raised(lambda: f(9)) == 'OSError: no'"))
