"""Code is found in every shape that models wrap it in. Nothing here runs it."""

import ast
import random
import unittest
import warnings

from parts.dialogue import extract
from parts.models.chat import split_reasoning

F = "```"
ADD = "def add(a, b):\n    return a + b\n"
WRONG = "def add(a, b):\n    return a - b\n"
STUB = 'def add(a, b):\n    """Add."""\n'
PROGRAM = 'def main():\n    print(input())\n\n\nif __name__ == "__main__":\n    main()\n'


def block(text, language="python", fence=F):
    return f"{fence}{language}\n{text}{fence}\n"


def indented(text):
    return "".join("   " + line for line in text.splitlines(True))


SHAPES = {
    "plain": f"Here it is:\n\n{block(ADD)}\nIt adds.",
    "four backticks": block(ADD, fence="````"),
    "a block in a Markdown block": block("Here:\n" + block(ADD), "markdown", "````"),
    "a block in an unmarked one": block(block(ADD), ""),
    "draft first": f"{block(WRONG)}No, rather:\n{block(ADD)}",
    "example first": f"Call it so:\n{block('print(add(1, 2))' + chr(10))}{block(ADD)}",
    "example last": block(ADD) + block("from calc import add\nprint(add(1, 2))\n"),
    "stub echoed first": block(STUB) + block(ADD),
    "stub echoed last": block(ADD) + block(STUB + "    pass\n"),
    "stub echoed in the same block": block(ADD + STUB),
    "space before the language": block(ADD, " python"),
    "space after the language": block(ADD, "python  "),
    "a title after the language": block(ADD, 'python title="add.py"'),
    "no language": block(ADD, ""),
    "py": block(ADD, "py"),
    "Python3": block(ADD, "Python3"),
    "the wrong language": block(ADD, "text"),
    "tildes": block(ADD, fence="~~~"),
    "CRLF": f"Here:\n{block(ADD)}".replace("\n", "\r\n"),
    "closing fence only": f"{ADD}{F}\nThat adds.",
    "code glued to the opening fence": f"{F}{ADD}{F}",
    "code on the language's line": f"{F}python {ADD}{F}",
    "opening fence after prose": f"Here it is: {block(ADD)}",
    "no closing fence": f"{F}python\n{ADD}",
    "no closing fence, then prose": f"{F}python\n{ADD}\nThat's all, it adds.",
    "no newline before the closing fence": f"{F}python\n{ADD.rstrip()}{F}\nDone.",
    "prose glued to the closing fence": f"{F}python\n{ADD}{F} That adds.",
    "file name in a fence": f"{F}add.py{F}\n{block(ADD)}",
    "fence in a sentence": f"I use {F} marks, as you asked.\n{block(ADD)}",
    "in a list": "1. Write it:\n" + indented(block(ADD)) + "2. Run it.",
    "shell and output": block("pip install add\n", "bash") + block(ADD) + block("3\n", "") + block("x = 3\n", "output"),
    "a session after it": block(ADD) + block(">>> add(1, 2)\n3\n"),
    "reasoning": f"<think>\n{block(WRONG)}</think>\n{block(ADD)}",
    "reasoning after which only bare code comes": f"<think>{block(WRONG)}</think>{ADD}",
    "only the closing tag": f"Hmm.\n{block(WRONG)}No.</think>\n{ADD}",
    "a tag that never closes": f"<think>\n{block(ADD)}",
    "no fence": f"Sure! Here's the code:\n\n{ADD}\nIt returns a + b.\n- a: the first\n1. Call it.",
    "no fence, and lower-case prose": f"here you go\n{ADD}hope that helps!",
    "bare": ADD,
    "cut in the demo": f"{F}python\n{ADD}\nprint(add(1,",
    "cut in a string": f'{F}python\n{ADD}\ndef test_add():\n    """Check th',
    "cut after a guard": f'{F}python\n{ADD}\nif __name__ == "__main__":\n',
    "cut in a second version": f"{block(ADD)}Or:\n{F}python\ndef add(a, b):\n    total = a",
    "cut in a repeat": f"{F}python\n{ADD}\ndef add(a, b):\n    total = a",
    "broken second version": block(ADD) + block("def add(a, b)\n    return a\n"),
    "in HTML": f'Here:\n<pre><code class="python">{ADD.rstrip()}</code></pre>\nIt adds.',
    "in square tags": f"[PYTHON]\n{ADD}[/PYTHON]\n",
    "a closing tag alone": f"{ADD}</code>",
    "a closing tag inside the fence": block(f"{ADD}</code>\n"),
    "another text after the end of the text": f"{ADD}<|endoftext|>{WRONG}",
    **{f"ends in {token}": ADD.rstrip() + token for token in [
        "<|endoftext|>", "<|im_end|>", "</s>", "<|eot_id|>", "<end_of_turn>", " <EOT>", "<｜end▁of▁sentence｜>"]},
    "a tag after an apostrophe": f"Here's the code: <code>{ADD}</code>",
    "a token mentioned before it": f"Mind the (rare) </s> token.\n{block(ADD)}",
    "corrected without a fence": f"{block(WRONG)}Wait, that subtracts. It should be:\n\n{ADD}",
    "corrected in a block left open": f"{block(WRONG)}No:\n{F}python\n{ADD}",
    "cut in the last line of a repeat": f"{block(ADD)}Again:\n{F}python\n{ADD[:-4]}",
    "imports itself": block(f"from solution import add\n{ADD}"),
    "an unclosed string in the draft": block('def add(a, b):\n    """Oops\n') + block(ADD) + block('x = """a"""\n'),
}


class Rambling(unittest.TestCase):
    def test_only_talk_long_after_whole_code_counts(self):
        code, talk = "```python\ndef f(x):\n    return x\n```\n", "Or not.\n" * 20
        program = "```python\nif __name__ == '__main__':\n    print(1)\n```\n"
        for why, text, names, expected in [
                ("talk after the code", code + talk, ["f"], True),
                ("still short", code + talk[:40], ["f"], False),
                ("talk before the code", talk + code, ["f"], False),
                ("another name is still to come", code + talk, ["f", "g"], False),
                ("a block has begun", code + talk + code[:20], ["f"], False),
                ("a program may have more files", program + talk, [], False)]:
            self.assertEqual(extract.rambles(text, 100, names), expected, why)


class Shapes(unittest.TestCase):
    def test_every_shape_gives_the_function(self):
        for shape, reply in SHAPES.items():
            with self.subTest(shape):
                self.assertEqual(extract.code(reply, ["add"], STUB), ADD)

    def test_fences_and_tags_inside_the_code_are_kept(self):
        for body in [f'    return "{F}" + a\n', f'    """Use:\n{F}python\nadd(1)\n{F}\n    """\n    return a\n',
                     f"    return '''\n{F}\n'''\n", f"    # like {F} or {F}python\n    return a\n",
                     '    return a.split("</think>")\n', '    return "<think>x</think>"\n', "    return '\u2028'\n",
                     '    return "<|endoftext|>"  # </code>\n', '    return """\n<p>\n</s>\n"""\n',
                     "    return '''\n  \nNote this\n'''\n"]:
            source = "def add(a, b):\n" + body
            for reply in block(source), source, *([] if F in source else [f"Here:\n{source}Done."]):
                with self.subTest(reply):
                    self.assertEqual(extract.code(reply, ["add"]), source)

    def test_no_code_is_empty(self):
        for reply in ["", "I cannot help.", "Yes", block("ls -l\n", "sh"), block("", ""), "<think>x = 1</think>",
                      "First, read the input.\nThen return the sum."]:
            self.assertEqual((extract.code(reply, ["add"], STUB), extract.code(reply)), ("", ""), reply)

    def test_code_that_is_wrong_comes_back_as_feedback(self):
        for source in ["def add(a, b)\n    return a\n", "def add(a, b):\n    c = a\n   return c\n",
                       "def plus(a, b):\n    return a + b\n", STUB, "def add(a, b):\n    c = a\nreturn c +\n",
                       "def add(a, b):\n    return helper(a)\ndef helper(a:\n"]:
            self.assertEqual(extract.code(block(source), ["add"], STUB), source)

    def test_blocks(self):
        reply = f"<think>{block(WRONG)}</think>" + block("a = 1\n") + block("ls\n", "sh") + block("b\n", "")
        self.assertEqual(extract.blocks(reply), ["a = 1", "b"])

    def test_an_odd_escape_warns_nobody(self):
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            self.assertIn(r"\d", extract.code('def add(a, b):\n    return "\\d"\n', ["add"]))
        self.assertEqual(caught, [])

    def test_any_mixture_is_read_without_a_crash(self):
        rng = random.Random(1)
        bits = [F, "~~~", "python", "\n", "\n", "    ", ADD, STUB, '"""', "'", "<think>", "</think>", "return a", "\0",
                "(" * 300, "\ud800", "Some prose. ", "import os\n", "x = 1; y = x", "\\", "\r", "\f", "nonlocal x\n",
                "print(add(1, 2))\n", "@cache\n", "from __future__ import annotations\n", "1+" * 2000 + "1",
                "</code>", "<|im_end|>", "class A:\n", "def test_a():\n", "    assert add(x, 1)\n"]
        for _ in range(600):
            reply = "".join(rng.choices(bits, k=rng.randint(1, 12)))
            self.assertIsInstance(extract.code(reply) + extract.code(reply, ["add"], STUB), str)
            if extract.finished(reply, ["add"], STUB) and split_reasoning(reply)[1] == reply:
                with warnings.catch_warnings():
                    warnings.simplefilter("ignore")
                    ast.parse(extract.code(reply, ["add"], STUB))


class Corrections(unittest.TestCase):
    def test_a_later_block_corrects_a_helper(self):
        main = "def add(a, b):\n    return total(a, b)\n"
        wrong, right = WRONG.replace("add", "total"), ADD.replace("add", "total")
        self.assertEqual(extract.code(f"{block(main + wrong)}Oops:\n{block(right)}", ["add"]), f"{main}\n\n{right}")

    def test_a_later_block_corrects_one_of_two_names(self):
        other = "def one():\n    return 1\n"
        self.assertEqual(extract.code(block(other + WRONG) + block(ADD), ["one", "add"]), f"{other}\n\n{ADD}")

    def test_a_later_block_corrects_a_constant_but_a_sample_does_not(self):
        main = "def add(a, b):\n    return N\n"
        self.assertEqual(extract.code(block("N = 1\n" + main) + block("N = 2\n"), ["add"]), "N = 2\n" + main)
        self.assertIn("N = 1", extract.code(block("N = 1\n" + main) + block("N = 2\nadd(N, 1)\n"), ["add"]))

    def test_a_later_part_of_a_class_replaces_only_that_part(self):
        one, two = "    def one(self):\n        return 1\n", "    def two(self):\n        return 2\n"
        reply = block(f"class A:\n{one.replace('1', '0')}{two}") + "No, so:\n" + block(f"class A:\n{one}")
        self.assertEqual(extract.code(reply, ["A"]), f"class A:\n{one}\n{two}")


class Exercises(unittest.TestCase):
    GAME = ("class Game:\n    LIVES = 9\n\n    def __init__(self):\n        self.left = self.LIVES\n\n"
            "    def guess(self):\n        pass\n")
    GUESS = "def guess(self):\n    return self.left\n"

    def test_a_class_keeps_the_members_that_it_was_given(self):
        expected = ("class Game:\n   def guess(self):\n       return self.left\n\n   LIVES = 9\n\n"
                    "   def __init__(self):\n       self.left = self.LIVES\n")
        self.assertEqual(extract.code(block("class Game:\n" + indented(self.GUESS)), ["Game"], self.GAME), expected)

    def test_methods_alone_go_into_their_class(self):
        for reply in block(self.GUESS), indented(self.GUESS):
            [game] = ast.parse(extract.code(reply, ["Game"], self.GAME)).body
            self.assertEqual([getattr(node, "name", "") for node in game.body], ["guess", "", "__init__"])

    def test_a_constant_is_put_back_but_not_a_blank(self):
        found = extract.code(ADD, ["add", "WIN", "EQUAL"], f"WIN = 'win'\nEQUAL = None\nUNEQUAL = None\n{STUB}")
        self.assertEqual(found, f"WIN = 'win'\n\n\n{ADD}")

    def test_given_code_that_builds_on_the_answer_goes_below_it(self):
        table = "OPS = {'+': add}\n"
        self.assertEqual(extract.code(ADD, ["add"], STUB + table), f"{ADD}\n\n{table}")

    def test_given_code_that_was_repeated_runs_once(self):
        given = "T = []\nT.append(1)\n"
        self.assertEqual(extract.code(given + ADD, ["add"], given + STUB), given + ADD)


class Restoring(unittest.TestCase):
    def test_a_body_finishes_the_stub(self):
        body = "total = a\nif b:\n    total += b\nreturn total\n"
        inside = "".join("    " + line for line in body.splitlines(True))
        for reply in [inside, block(inside), block(body), inside.lstrip(), f"The body:\n{inside}\nThat adds.",
                      block(inside + "\nprint(add(1, 2))\n"), f"{inside}{F}\nDone."]:
            with self.subTest(reply):
                self.assertEqual(extract.code(reply, ["add"], STUB + "    raise NotImplementedError\n"), STUB + inside)

    def test_a_body_finishes_any_form_of_stub(self):
        for stub in ["def add(a, b):", "def add(a, b): ...", "def add(a, b): pass", "def add(a, b):\n\tpass  # to do",
                     "def add(\n    a,\n    b,\n):\n    raise NotImplementedError('to do')\n"]:
            with self.subTest(stub):
                self.assertEqual(extract.code("    return a + b", ["add"], stub), ADD)

    def test_a_body_may_work_in_place(self):
        self.assertEqual(extract.code("    a.extend(b)\n", ["add"], STUB), f"{STUB}    a.extend(b)\n")

    def test_a_table_from_another_block_comes_filled(self):
        table, main = "T = []\nfor i in range(3):\n    T.append(i)\n", "def add(a, b):\n    return T[a]\n"
        found = extract.code(block(table + "print('ready')\n") + block(main), ["add"])
        self.assertEqual(ast.dump(ast.parse(found)), ast.dump(ast.parse(table + main)))

    def test_an_import_inside_the_stub_stays(self):
        stub = "def add(a, b):\n    import math\n"
        self.assertEqual(extract.code("return math.e", ["add"], stub + "    ...\n"), stub + "    return math.e\n")

    def test_the_stubs_imports_and_helpers_come_back(self):
        stub = f"from typing import List\nimport math\n\ndef half(x: List):\n    return x / 2\n\n{STUB}"
        self.assertEqual(extract.code(block(f"import math\n\n{ADD}"), ["add"], stub),
                         f"import math\nfrom typing import List\n\n\ndef half(x: List):\n    return x / 2\n\n\n{ADD}")

    def test_the_replys_own_helper_wins(self):
        source = f"def half(x):\n    return x * 0.5\n{ADD}"
        self.assertEqual(extract.code(source, ["add"], f"def half(x):\n    return x / 2\n{STUB}"), source)

    def test_a_helper_echoed_without_its_body_does_not(self):
        found = extract.code(f"def half(x):\n    ...\n{ADD}", ["add"], f"def half(x):\n    return x / 2\n{STUB}")
        self.assertEqual(found, f"def half(x):\n    return x / 2\n\n\n{ADD}")

    def test_a_future_import_stays_first(self):
        future = "from __future__ import annotations\n"
        for reply, stub in [(f'"""Doc."""\n{future}', "import os\n"), ('"""Doc."""\nimport os\n', future)]:
            self.assertEqual(extract.code(block(reply + ADD), ["add"], stub + STUB),
                             f'"""Doc."""\n{future}import os\n\n\n{ADD}')

    def test_what_it_needs_is_taken_from_other_blocks(self):
        main = "def add(a, b):\n    return fsum(pair(a, b))\n"
        helper = "def pair(a, b):\n    return [a, b, ZERO]\n"
        reply = block("from math import fsum\nZERO = 0\nunused = 1\n") + block(main) + block(helper + "print(1)\n")
        self.assertEqual(extract.code(reply, ["add"]), f"from math import fsum\n\n\nZERO = 0\n\n\n{helper}\n\n{main}")

    def test_names_in_separate_blocks_are_joined_in_order(self):
        first, second = "class A:\n    x = 1\n", "class B(A):\n    y = 2\n"
        for reply in block(first) + block(second), block(second) + block(first):
            self.assertEqual(extract.code(reply, ["A", "B"]), f"{first}\n\n{second}")

    def test_an_empty_class_that_was_asked_for_is_kept(self):
        error = "class Overflow(Exception):\n    pass\n"
        self.assertEqual(extract.code(block(error + ADD), ["Overflow", "add"], error + STUB), error + ADD)
        self.assertEqual(extract.code(block(ADD), ["Overflow", "add"], error + STUB), f"{error}\n\n{ADD}")


class Demos(unittest.TestCase):
    def test_the_demo_is_dropped(self):
        for demo in ["# Try it\nprint(add(1, 2))  # 3\n", "a = int(input())\nb = 2\nresult = add(a, b)\nresult.x\n",
                     "assert add(1, 2) == 4\n", "# Example usage\nadd(1)\n",
                     "for a in range(3):\n    print(add(a, a))\n",
                     "def main():\n    add(input(), 1)\nmain()\n", "add = add(1, 2)\n", "x = 1; print(x)\n",
                     "import unittest\nclass TestAdd(unittest.TestCase):\n    pass\nunittest.main()\n",
                     'if __name__ == "__main__":\n    import doctest\n    doctest.testmod()\n',
                     'if __name__ == "__main__":\n    a = 1\n    print(add(a, 2))\n',
                     "import sys\nfor line in sys.stdin:\n    pass\n",
                     "try:\n    add()\nexcept TypeError:\n    print(1)\n"]:
            with self.subTest(demo):
                self.assertEqual(extract.code(block(f"{ADD}\n{demo}"), ["add"]), ADD)

    def test_a_demo_may_not_replace_a_builtin_that_the_code_uses(self):
        source = "def add(a, b):\n    return sum(list((a, b)))\n"
        self.assertEqual(extract.code(source + "list = [1, 2]\nsum = add(*list)\n", ["add"]), source)

    def test_what_the_function_needs_is_kept(self):
        uses_table = "def add(a, b):\n    return TABLE[a] + b\n"
        for source in [f"{uses_table}TABLE = {{}}\nkeys = 'ab'\nfor key in keys:\n    TABLE[key] = 1\n",
                       f"import sys\n{ADD}sys.setrecursionlimit(5000)\n", f"{ADD}add.calls = 0\n",
                       f"from functools import cache\n{ADD}add = cache(add)\n", f"import os\nLIMIT = 3  # kept\n{ADD}",
                       f"def fill():\n    global TABLE\n    TABLE = [0]\nfill()\n{uses_table}",
                       f"def fill():\n    global TABLE\n    TABLE = [0]\n    print('ready')\nfill()\n{uses_table}",
                       "def check(a):\n    print(a)\ndef add(a, b):\n    return check(a)\n",
                       "def pow(a):\n    return a\ndef add(a, b):\n    return pow(a)\n",
                       f"try:\n    from x import TABLE\nexcept ImportError:\n    print('no')\n{uses_table}"]:
            with self.subTest(source):
                self.assertEqual(extract.code(block(source + "print(add(1, 2))\n"), ["add"]), source)

    def test_what_may_change_the_code_is_kept_however_much_it_shows(self):
        uses_table = "def add(a, b):\n    return T[a]\n"
        register = "T = {}\ndef register(g):\n    print(g)\n    T[g.__name__] = g\n    return g\n"
        for source in [f"T = []\ndef build(n):\n    assert n\n    T.append(n)\nbuild(9)\n{uses_table}",
                       f"{uses_table}T = []\nfor i in range(9):\n    assert i >= 0\n    T.append(i)\n",
                       f"{uses_table}T = [[]]\nrow = T[0]\nrow.append(1)\nprint(row)\n",
                       f"{uses_table}T = {{}}\ndef fill(table):\n    print(1)\n    table[0] = 1\nfill(T)\n",
                       f"{register}{uses_table}register(abs)\n",
                       f"{register}{uses_table}@register\ndef check(x):\n    print(x)\n",
                       f"{register}{uses_table}@register\ndef test_zero(x):\n    return add(x, 0)\n",
                       f"from functools import singledispatch\n@singledispatch\n{ADD}add.register(int, print)\n",
                       f"{ADD}def extend(f):\n    assert f\n    f.table = {{}}\nextend(add)\n",
                       f"import sys\n{ADD}def up():\n    print('up')\n    sys.setrecursionlimit(9999)\nup()\n",
                       f"{ADD}with open('table', 'w') as file:\n    print(1, file=file)\n",
                       f"{ADD}for i in range(999):\n    add(i, 0)\n", f"{ADD}ZERO = add(0, 0)\n",
                       f"{ADD}assert add.register(int)\n", f"{ADD}# Example operators\nadd('+', 1)\n",
                       "def add(a, b):\n    return a % max\nmax = 3\nprint(add(max, 1))\n",
                       "def add(a, b):\n    return globals()['check'](a)\ndef check(a):\n    return a\n",
                       "class Rule: pass\ndef add(a, b):\n    return Rule.__subclasses__()\n"
                       "class TestRule(Rule):\n    def apply(self):\n        return add(1, 2)\n",
                       f'{ADD}if __name__ == "__main__":\n    print(add(input(), input()))\n',
                       f'{ADD}if __name__ == "__main__":\n    for i in range(9):\n        print(add(i, i))\n']:
            with self.subTest(source):
                self.assertEqual(extract.code(block(source + "print(add(1, 2))\n"), ["add"]), source)

    def test_a_class_loses_its_demo(self):
        source = "class Stack:\n    def pop(self):\n        return self.items.pop()\n"
        self.assertEqual(extract.code(source + "s = Stack()\ns.pop()\nprint(s)\n", ["Stack"]), source)


class Programs(unittest.TestCase):
    def test_a_program_is_kept_whole(self):
        script = "name = input()\nassert name\nBase.create()\nRows: list[int] = []\nN += 1\nprint(name)\n"
        for source in PROGRAM, script, "print(1)\n":
            for reply in [block(source) + block("python main.py\n", "bash"), f"Here it is:\n\n{source}\nRun it.",
                          block(source, "") + block("$ python main.py\nhello\n", "")]:
                self.assertEqual(extract.code(reply), source)

    def test_a_broken_program_is_not_trimmed_or_swapped_for_its_example(self):
        broken = PROGRAM + "print(main(\n"
        self.assertEqual(extract.code(block(broken) + block("main()\n")), broken)

    def test_steps_are_joined_and_the_full_version_is_preferred(self):
        function, entry = PROGRAM.split("\n\n\n")
        steps = block(function + "\n") + block(entry)
        self.assertEqual(extract.code(steps), PROGRAM)
        self.assertEqual(extract.code(steps + block("import os\n" + PROGRAM)), "import os\n" + PROGRAM)


class Finished(unittest.TestCase):
    def test_it_is_finished_once_the_block_closes_or_the_demo_starts(self):
        for text in block(ADD), f"{F}python\n{ADD}{F}", f"{F}python\n{ADD}\nprint(add(1, 2))\n":
            self.assertTrue(extract.finished(text, ["add"]), text)
        self.assertTrue(extract.finished(block(PROGRAM), []))

    def test_it_is_not_finished_while_more_may_matter(self):
        for text in [f"{F}python\n{ADD}", f"{F}python\n{ADD}    print(a)\n", block(STUB), block("import os\n"),
                     block("def add(a, b):\n    return helper(a)\n"), f'{F}python\ndef add():\n    """\n{F}',
                     f'{F}python\ndef add():\n    x = """\nprint(1)\n', block("def add(a, b:\n"),
                     block("def add(a, b):\n    return TABLE[a]\n"), f"{F}python\n{ADD}print('loading')\n",
                     f'{F}python\n{ADD}if __name__ == "__main__":\n']:
            self.assertFalse(extract.finished(text, ["add"]), text)
        self.assertFalse(extract.finished(block(ADD), []))

    def test_the_stub_supplies_what_is_missing(self):
        text = block("def add(a, b):\n    return fsum([a])\n")
        self.assertTrue(extract.finished(text, ["add"], "from math import fsum"))
