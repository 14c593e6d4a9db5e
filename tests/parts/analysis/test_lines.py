"""parts.lines shows the tokenizer only some lines. That must give the same answer as showing it all of them."""

import io
import random
import tokenize
import unittest

from parts.analysis import lines, syntax

PIECES = ("x", "x = ", " + ", ", ", "()", '"a"', "'#'", '"""', "'''", "\\\n", *"()[]\"'#\n\n")


def parsing_programs(count):
    rng = random.Random(4)
    while count:
        source = "".join(rng.choices(PIECES, k=rng.randint(3, 12))) + "\n"
        try:
            syntax.parse(source)
        except SyntaxError:
            continue
        count -= 1
        yield source


class Skipping(unittest.TestCase):
    def test_random_programs(self):
        pieces = list(parsing_programs(600))
        for source in map("".join, zip(pieces, pieces[1:], pieces[2:])):
            tokens = tokenize.generate_tokens(io.StringIO(source).readline)
            comments = [token.start[0] for token in tokens if token.type == tokenize.COMMENT]
            self.assertEqual(list(lines.read(source).comments), comments, source)

    def test_a_skipped_line_does_not_turn_its_neighbour_into_a_docstring(self):
        source = 'x = \\\n"a"\nf(\n 1,\n "b"\n)\n"c"\n"""\nf(1)\n"""\n'
        self.assertEqual(lines.read(source).kinds, [lines.CODE] * 6 + [lines.SINGLE] + [lines.MULTI] * 3)
