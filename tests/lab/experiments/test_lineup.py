"""Which model goes to which address, in which team, with which key."""

import json
import unittest

from lab.experiments import lineup
from parts.errors import InputError
from tests import support
from tests.server import Server, role_of

REPLY = "```python\ndef slugify(title):\n    return title\n```"
SHORT = {"u": "--base-url", "m": "--model", "a": "--architect-model", "t": "--tester-model"}


def teams(words):
    """ "uA mx" stands for --base-url A --model x."""
    found = lineup.teams([(SHORT[word[0]], word[1:]) for word in words.split()])
    return ["+".join(f"{name}@{url}" for name, url in (team.main, *team.guests.values())) for team in found]


class Order(unittest.TestCase):
    def test_each_model_gets_the_address_before_it(self):
        for words, expected in (
            ("", ["None@None"]),
            ("uA", ["None@A"]),
            ("uA mx my", ["x@A", "y@A"]),
            ("mx my uA", ["x@A", "y@A"]),
            ("uA mx uB my mz", ["x@A", "y@B", "z@B"]),
            ("mx uA my", ["x@None", "y@A"]),
            ("mx mx ap tq", ["x@None", "x@None+p@None+q@None"]),
            ("uA mx uB ap", ["x@A+p@B"]),
            ("ap mx uA", ["x@A+p@A"]),
        ):
            self.assertEqual(teams(words), expected, words)

    def test_what_could_be_meant_in_another_way_is_refused(self):
        for words, cause in (("mx uA my uB", "no --model after it"), ("uA uB mx", "no --model after it"),
                             ("uA mx uB", "no --model after it"), ("ap mx my", "before any --model"),
                             ("mx ap aq", "twice for one team")):
            self.assertRaisesRegex(InputError, cause, teams, words)


class Servers(unittest.TestCase):
    def compare(self, first, second, *args, **env):
        with Server([REPLY]) as self.one, Server([REPLY]) as self.two:
            self.done = support.cli("compare", "--task", "slugify", "--json", *args, "--base-url", f"{self.one.url}/v1",
                                    *first, "--base-url", f"{self.two.url}/v1", *second, env=env)
        self.assertEqual(self.done.returncode, 0, self.done.stderr)
        return sorted(one["model"] for one in json.loads(self.done.stdout)["contenders"])

    def test_a_key_reaches_only_its_own_server(self):
        names = self.compare(("--model", "x"), ("--model", "y"), "--strategy", "direct",
                             THREEHATS_API_KEY="whose", THREEHATS_API_KEY_2="second")
        self.assertEqual(names, ["x", "y"])
        for server, model, key in ((self.one, "x", None), (self.two, "y", "Bearer second")):
            self.assertEqual([body["model"] for body in server.requests], [model])
            self.assertEqual({headers["Authorization"] for _, headers in server.seen}, {key})
        self.assertIn("THREEHATS_API_KEY is sent to no server", self.done.stderr)

    def test_one_name_on_two_servers_is_two_rows(self):
        self.assertEqual(self.compare(("--model", "x"), ("--model", "x"), "--strategy", "direct"),
                         ["x (server 1)", "x (server 2)"])

    def test_a_mixed_team_is_a_row(self):
        names = self.compare(("--model", "small", "--model", "small"), ("--architect-model", "big"), "--budget", 6)
        self.assertEqual(names, ["small", "small + architect big"])
        self.assertEqual({(body["model"], role_of(body)) for body in self.two.requests}, {("big", "architect")})
        self.assertEqual({body["model"] for body in self.one.requests}, {"small"})
