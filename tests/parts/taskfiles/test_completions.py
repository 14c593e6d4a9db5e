"""A completion follows any form of stub."""

import unittest

import tasks
from parts.taskfiles.completions import joined


def result(code, call="f(3)"):
    names = {}
    exec(code, names)  # The code is written below.
    return eval(call, names)


class Completions(unittest.TestCase):
    def test_every_documented_stub_takes_a_body(self):
        for gap in ("", "...", "pass", "raise NotImplementedError", "raise NotImplementedError(\n'later')"):
            for source in (f'def f(x):\n    "Twice x."\n    {gap}', f'"Twice x."\ndef f(x): {gap or "..."}',
                           f'def f(x):\n    """Twice x.\n    >>> f(N)\n    2\n    """\n    {gap}\nN = 1\n'):
                for stub in (source, tasks.from_source(source, "task").brief.stub):
                    with self.subTest(stub):
                        self.assertEqual(result(joined(stub, "    return 2 * x")), 6)
                        self.assertEqual(result(joined(stub, "def f(x):\n    return 2 * x")), 6)

    def test_a_method_takes_one(self):
        stub = "class A:\n    def f(self): raise NotImplementedError\n    def g(self): return 1"
        self.assertEqual(result(joined(stub, "        return 6"), "A().f() + A().g()"), 7)

    def test_a_published_prompt_is_followed_letter_for_letter(self):
        for prompt in ('def f(x):\n    """Twice x."""\n', '\ndef f(x):\n    """Twice x."""\n\n', "def f(x):", ""):
            self.assertEqual(joined(prompt, "    return 2 * x\n"), prompt + "    return 2 * x\n")
