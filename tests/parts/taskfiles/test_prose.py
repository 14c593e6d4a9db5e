"""A description gives only the examples that can be read in one way."""

import random
import unittest

import tasks
from parts.taskfiles import prose

UNCLEAR = """\
f(6) gives 1, 2, 3, 6
f(6) gives 1, 2, 3 and 6.
f(6) gives 2 and 3
f(6) gives 2 or 3
f(6) gives 2 (or 3)
f(6) gives 1; 2; 3
f(6) gives 1 2 3
f(6) returns 1,000
f(6) returns 1 000
f(6) returns 1.000.000
f(6) returns 5 items
f(6) returns 50%
f(6) returns 3/4
f(6) returns 1:30
f(6) returns 2024-01-31
f(6) returns 0110
f(6) returns 3.14...
f(6) returns 2 million
f(6) returns 1 if the list is empty
f(6) returns 'a' followed by 'b'
f(6) returns [1, 2, ...]
f(6) returns [1] + [2]
f(6) returns about 3
f(6) returns ('a')
f(6) is not 5
f(6) != 5
f(6) >= 5
f(6) should not return 5
f(6) currently returns 5, which is wrong
Currently, f(6) returns 5.
f(6) returns 5. That is wrong.
Bug: f(6) == 5
Counterexample: f(6) == 5
f(6) returns 5. It should be 4.
f(6) returns 5 (expected 4)
If the cache is cold, f(6) is 5
f(6) returns 5, but should return 6
It is not true that f(6) == 5
If f(6) == 5, stop.
The length of f(6) is 2
len(f(6)) == 2
2 * f(6) == 24
f(1) + f(6) == 14
assert not f(6) == 5
f(6) == 5. And f(6) == 6.
f(n) = 3
f(4) = 2 * f(3)
self.f(1) == 2
f(2) is even"""
ACROSS_LINES = ["f(6) gives 1\n2\n3", "f(6) gives 1,\n2", "Input: 6\nOutput: 1, 2, 3"]


class Prose(unittest.TestCase):
    def test_any_value_survives_any_way_of_writing_it(self):
        draw = random.Random(2)
        values = [0, -3, 2.5, "a, b.", "it's (so)", "a, b=1", [1, [2]], (1, "x"), {"k": None}, True, None, ""]
        forms = ["f({}) == {}", "so f({}) => {}.", "f({}) ➞ {}  # why", ">>> f({})\n{}", "`f({})` returns `{}`",
                 "* f({}) should return {}. Always.", "Input: x = {}\nOutput: {}", "It doubles (e.g. f({}) is {}).",
                 "For x = {} the output should be {}.", "It is never odd: f({}) gives {}, because it is."]
        for _ in range(400):
            given, result = draw.choice(values), draw.choice(values)
            text = draw.choice(forms).format(repr(given), repr(result))
            self.assertEqual(prose.examples(text, ("f",)), (f"assert f({given!r}) == {result!r}",), text)

    def test_what_could_mean_something_else_is_left(self):
        self.assertEqual([text for text in UNCLEAR.split("\n") + ACROSS_LINES if prose.examples(text, ("f",))], [])

    def test_a_fault_report_gives_only_what_should_be(self):
        text = "Currently f(1) returns 5. f(1) should return 2."
        self.assertEqual(prose.examples(text, ("f",)), ("assert f(1) == 2",))

    def test_curled_quotes_are_quotes(self):
        self.assertEqual(prose.examples("f(“ab”) gives “ba”.", ("f",)), ("assert f('ab') == 'ba'",))

    def test_several_in_a_sentence(self):
        self.assertEqual(len(prose.examples("f(1) == 2, f(2) == 4 and f(3) == 6; f(4) is 8.", ("f",))), 4)

    def test_a_function_is_named_in_plain_words_or_by_its_examples(self):
        for text in ("Write a function is_leap that knows leap years... is_leap(1900) == False",
                     "Write a function is_leap that says if a year is leap, so is_leap(1900) == False",
                     "Write a function called is_leap. For example, is_leap(1900) returns False.",
                     "Tell leap years, using the function divmod(). is_leap(1900) == False"):
            brief = tasks.from_description(text).brief
            self.assertEqual((brief.names, brief.examples), (("is_leap",), ("assert is_leap(1900) == False",)), text)

    def test_other_words_are_no_names(self):
        for text in ("Write a function that adds.", "A function to add, as sum([1]) == 1", "A CLI where f(1) == 2"):
            self.assertEqual(prose.function_names(text), (), text)
