"""New inputs are valid calls, stay like the known ones, and are the same every time."""

import ast
import random
import unittest

from parts.dialogue import mutation


def arguments(source):
    call = ast.parse(source, mode="eval").body
    return [ast.literal_eval(each) for each in (*call.args, *(keyword.value for keyword in call.keywords))]


def any_value(chance, depth=0):
    plain = [0, -3, 10**400, 2.5, True, None, "", "a b", "é'\"\n", b"x", 1j]
    kind = chance.choice([None, list, tuple, dict, set]) if depth < 3 else None
    size = chance.randrange(4)
    if kind in (list, tuple):
        return kind(any_value(chance, depth + 1) for _ in range(size))
    if kind is dict:
        return {chance.choice(plain): any_value(chance, depth + 1) for _ in range(size)}
    return set(chance.sample([*plain, (1, "a", None)], size)) if kind else chance.choice(plain)


class Inputs(unittest.TestCase):
    def test_any_literal_keeps_its_type(self):
        chance = random.Random(1)
        for _ in range(60):
            first, second = any_value(chance), any_value(chance)
            for source in mutation.inputs([f"assert f({first!r}, key={second!r})"], [], ["f"], edges=True):
                self.assertEqual(list(map(type, arguments(source))), [type(first), type(second)], source)

    def test_edges_come_only_when_asked_for(self):
        examples = ["assert f([3, 1], 'ab', 4) == 1"]
        plain = [arguments(source) for source in mutation.inputs(examples, [], ["f"])]
        self.assertGreater(len(plain), 50)
        self.assertTrue(all(items and text and number > 0 for items, text, number in plain))
        self.assertLessEqual({"f([], 'ab', 4)", "f([3, 1], '', 4)", "f([3, 1], 'ab', 0)", "f([3, 1], 'ab', -4)"},
                             set(mutation.inputs(examples, [], ["f"], edges=True)))

    def test_a_list_gets_negative_items_unless_the_description_rules_them_out(self):
        for example, description, negative in [("f([3, 1], 2)", "Add them.", True), ("f([(3, 1)])", "Add them.", False),
                                               ("f([3, 1], 2)", "Add the non-negative numbers.", False)]:
            found = mutation.inputs([example], [], ["f"], description=description)
            self.assertEqual([source for source in found if "-" in source],
                             ["f([-3, 1], 2)", "f([3, -1], 2)"] * negative)

    def test_lengths_stay_equal_where_the_description_and_the_examples_say_so(self):
        for example, description, even in [("f([3, 1], [2, 2])", "Add lists of equal length.", True),
                                           ("f([3, 1], [2, 2])", "Add the lists.", False),
                                           ("f([3, 1], [2])", "Tell whether they have the same length.", False)]:
            found = [arguments(source) for source in mutation.inputs([example], [], ["f"], description=description)]
            self.assertEqual((all(len(one) == len(other) for one, other in found), len(found) > 40), (even, True))
        self.assertEqual(mutation.inputs([example], [], ["f"], description=description),
                         mutation.inputs([example], [], ["f"]))

    def test_they_are_the_same_every_time(self):
        self.assertEqual(*(mutation.inputs(["f({'a', 'b'})"], [], ["f"]) for _ in range(2)))

    def test_the_testers_inputs_serve_where_no_example_does(self):
        unusable = ["assert raises(ValueError, lambda: f('bad'))", "assert f(other)", "assert f(1e999)", "g('x')"]
        self.assertEqual(mutation.inputs(unusable, [], ["f"]), [])
        self.assertEqual({type(*arguments(source)) for source in mutation.inputs(unusable, ["f(5)"], ["f"])}, {int})
