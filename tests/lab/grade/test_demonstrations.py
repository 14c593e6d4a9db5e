"""What is left out of a submission, for any mixture of work and demonstration."""

import ast
import random
import unittest

from lab.grade import demonstrations

WORK = ["import math", "TABLE = {}", "def helper(x):\n    return TABLE.get(x, math.pi)",
        "@staticmethod\ndef f(x):\n    return helper(x)"]
OTHERS = ["n = input()", "print(f(1),\n      f(2))", "TABLE[1] = 2", "a = 1; print(a)", "# a comment", "import os",
          "while True:\n    print(f(input()))", "if __name__ == '__main__':\n    f(1)", "'''text\nof two lines'''"]


class Versions(unittest.TestCase):
    def test_lines_are_only_ever_blanked_and_the_work_stays(self):
        draw = random.Random(5)
        for _ in range(200):
            pieces = WORK + draw.choices(OTHERS, k=draw.randrange(5))
            draw.shuffle(pieces)
            code = "\n".join(pieces)
            for version in demonstrations.module_versions(code, draw.choice([["f"], []])):
                ast.parse(version)
                self.assertEqual(version.count("\n"), code.count("\n"))
                self.assertTrue(all(new in (old, "") for old, new in zip(code.split("\n"), version.split("\n"))))
                self.assertTrue(all(piece in version for piece in WORK), version)
                self.assertNotIn("input", version)

    def test_a_program_loses_only_a_last_bare_input(self):
        for program in ("input()\nprint(1)\n", "print(input())\n", "name = input()\n", "input().split(); go(1)\n"):
            self.assertEqual(demonstrations.without_pause(program), program)
        self.assertEqual(demonstrations.without_pause("if True:\n    input('(Enter)')  # wait\n\n"),
                         "if True:\n    pass\n")
