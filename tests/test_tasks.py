"""Reading tasks: what is shown, what is hidden, and what is refused."""

import ast
import random
import re
import unittest

import tasks
from parts.errors import InputError
from sandbox import Sandbox
from tests.support import ROOT, folder

CLAMP = '''
def clamp(x: float, low: float, high: float) -> float:
    """Limit x to the range low..high. Raise ValueError if low > high.

    >>> clamp(7, 0, 5)
    5
    """

assert clamp(-1, 0, 5) == 0
assert raises(ValueError, clamp, 1, 5, 0)
'''
STACK = '''
from collections import deque
import json

__all__ = ["LIMIT"]
LIMIT = 2

class Stack:
    """Holds at most LIMIT items.

    >>> stack = Stack()
    >>> stack.push(1)
    >>> print(stack.pop())
    1
    >>> stack.pop()
    Traceback (most recent call last):
    IndexError: pop from empty list
    """
    def push(self, item): ...
    def pop(self):
        raise NotImplementedError

def test_order():
    assert filled(1, 2).pop() == 2

def filled(*items):
    made = Stack()
    for item in items:
        made.push(item)
    return made

one = filled(1)
assert one.pop() == 1
one.push(5)
for _ in range(1):
    assert one.pop() == json.loads("5")

async def test_later():
    assert filled(3).pop() == 3

if __name__ == "__main__":
    test_order()
'''
SOLUTIONS = {  # model-written
    "slugify": "import re\ndef slugify(t): return '-'.join(re.sub('[^a-z0-9 -]', '', t.lower()).split())",
    "parse_duration": "import re\ndef parse_duration(t):\n if not re.fullmatch(r'(\\d+[hms])+', t): raise ValueError\n"
                      " return sum(int(n) * 60 ** 'smh'.index(u) for n, u in re.findall(r'(\\d+)(.)', t))",
    "merge_intervals": "def merge_intervals(spans):\n out = []\n for a, b in sorted(spans):\n"
                       "  if out and a <= out[-1][1]: out[-1] = (out[-1][0], max(b, out[-1][1]))\n"
                       "  else: out.append((a, b))\n return out",
    "roman_to_int": "def roman_to_int(s):\n v = [dict(I=1, V=5, X=10, L=50, C=100, D=500, M=1000)[c] for c in s]\n"
                    " return sum(-a if a < b else a for a, b in zip(v, v[1:] + [0]))",
    "top_words": "from collections import Counter\ndef top_words(t, n):\n"
                 " return sorted(Counter(t.lower().split()).items(), key=lambda p: (-p[1], p[0]))[:n]",
    "is_valid_isbn10": "def is_valid_isbn10(c):\n d = ['0123456789X'.index(x) for x in c.replace('-', '')]\n"
                       " return len(d) == 10 and sum(i * x for i, x in enumerate(d, 1)) % 11 == 0",
    "calculator": "print('Calculator 1.0')\nwhile True:\n try: line = input('calc> ')\n except EOFError: break\n"
                  " try: print('Type a sum' if line == 'help' else eval(line))\n except Exception: print('Error')",
}


class Reading(unittest.TestCase):
    def load(self, name, content):
        path = folder(self) / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return tasks.load(str(path))

    def statuses(self, task, code):
        with Sandbox() as box:
            verdict = box.check(code, task.checks, names=task.brief.names, setup=task.setup)
        return [outcome.status for outcome in verdict.outcomes]


class BuiltIn(Reading):
    def test_the_six_functions_have_27_cases(self):
        self.assertEqual([len(task.checks) for task in tasks.load("all") if task.brief.names], [5, 5, 4, 4, 4, 5])

    def test_each_can_be_solved(self):
        for task in tasks.load("all"):
            self.assertEqual(set(self.statuses(task, SOLUTIONS[task.brief.name])), {"passed"}, task.brief.name)

    def test_a_calculator_that_prints_every_number_or_stays_silent_fails(self):
        silent = SOLUTIONS["calculator"].replace("print('Error')", "0")
        for code in ("print(*range(-1000, 1000), 3.5, 'error')", silent):
            self.assertIn("wrong value", self.statuses(tasks.load("calculator")[0], code))


class TaskFiles(Reading):
    def test_the_stub_and_examples_are_shown_and_the_asserts_hidden(self):
        [task] = self.load("clamp.py", CLAMP)
        self.assertEqual((task.brief.names, task.brief.examples), (("clamp",), ("assert clamp(7, 0, 5) == 5",)))
        self.assertEqual(task.hidden, ("assert clamp(-1, 0, 5) == 0", "assert raises(ValueError, clamp, 1, 5, 0)"))
        self.assertNotIn(">>>", task.brief.stub)

    def test_it_reads_the_same_however_it_was_saved(self):
        for content in ("\ufeff" + CLAMP, CLAMP.replace("\n", "\r\n"), CLAMP.strip()):
            self.assertEqual(self.load("clamp.py", content), self.load("clamp.py", CLAMP))

    def test_it_is_never_run(self):
        canary = folder(self) / "canary"
        self.load("task.py", f"open({str(canary)!r}, 'w')\n{CLAMP}")
        self.assertFalse(canary.exists())

    def test_a_class_with_state_helpers_and_test_functions(self):
        [task] = self.load("stack.py", STACK)
        self.assertTrue(task.brief.stub.startswith("LIMIT = 2\n\nclass Stack"))
        self.assertEqual(self.statuses(task, "class Stack(list):\n    push = list.append"), ["passed"] * 6)
        queue = "class Stack(list):\n    def push(s, x): s.insert(0, x)"
        self.assertEqual(self.statuses(task, queue)[4], "wrong value")

    def test_a_broken_file_is_named_with_its_line(self):
        cases = {
            CLAMP + "assert clamp(1, 2": ":11: not valid Python",
            CLAMP + "return 1": ":11: not valid Python",
            CLAMP + "assert clmap(1, 2, 3)": ":11: undefined name 'clmap'",
            CLAMP.replace("(7, 0, 5)", "(7, 0"): ":5: the example is not",
            CLAMP.replace("    5\n", "    Traceback:\n    ValueError\n"): ":5: begin with 'Traceback",
            CLAMP.replace(">>> ", ">>>"): ":5: the example lacks blank",
            CLAMP.replace("    5\n", "    five or so\n"): ":5: clamp returns a value",
            "def f(x):\n    pass\nassert f(1)": ":1: f has no docstring",
            "def f(x):\n    'Done.'\n    return x\nassert f(1)": ":1: no stub",
            "": ":1: no stub",
            CLAMP.encode("utf-16"): "UTF-8",
            "#" * 2**21: "limit",
        }
        for content, message in cases.items():
            with self.subTest(message), self.assertRaisesRegex(InputError, f"task.py.*{message}"):
                self.load("task.py", content)

    def test_mangled_files_load_or_are_refused(self):
        draw = random.Random(1)
        loaded = 0
        for _ in range(300):
            lines = draw.choice([CLAMP, STACK]).split("\n")
            for _ in range(draw.randint(1, 3)):
                lines[draw.randrange(len(lines))] = draw.choice(lines)
            try:
                task = tasks.from_source("\n".join(lines), "task")
            except InputError:
                continue
            loaded += 1
            for source in (*task.checks, task.setup, task.brief.stub):
                self.assertIsInstance(ast.parse(source), ast.Module)
        self.assertGreater(loaded, 20)

    def test_the_documented_program_is_checked_by_its_files_and_status(self):
        blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs/tasks.md").read_text("utf-8"), re.DOTALL)
        [task] = self.load("sum.py", next(block for block in blocks if "run(" in block))
        code = ("import os, sys\nif not os.path.exists(sys.argv[1]):\n    print('No file', file=sys.stderr)\n"
                "    sys.exit(2)\ntotal = sum(map(int, open(sys.argv[1]).read().split()))\nprint(total)\n"
                "with open('sum.txt', 'w') as file:\n    print(total, file=file)")
        self.assertEqual((task.brief.kind, self.statuses(task, code)), ("program", ["passed", "passed"]))
        self.assertEqual(self.statuses(task, code.replace("exit(2)", "exit(1)")), ["passed", "crash"])

    def test_the_documented_examples_load(self):
        for path in ROOT.glob("docs/examples/*.py"):
            self.assertTrue(tasks.load(str(path))[0].hidden, path)
