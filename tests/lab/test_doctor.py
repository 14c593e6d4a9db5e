"""`doctor` proves the guards, and says what is wrong when something is."""

import json
import unittest
from unittest import mock

from lab.doctor import probes
from sandbox import Sandbox
from tests.server import Server
from tests.support import cli, folder


class DoctorTest(unittest.TestCase):
    def test_a_sound_machine(self):
        with Server([]) as server:
            done = cli("doctor", "--json", env={"OLLAMA_HOST": server.url})
        found = json.loads(done.stdout)
        self.assertEqual((done.returncode, found["ok"]), (0, True), done.stderr)
        self.assertTrue(found["models"])
        self.assertIn("there is no network", [check["text"] for check in found["checks"]])
        self.assertEqual(server.requests, [])

    def test_a_missing_tier_and_a_missing_model_are_both_named(self):
        with Server([]) as server:
            done = cli("doctor", "--isolation", "container", "--model", "absent",
                       env={"OLLAMA_HOST": server.url, "PATH": str(folder(self))})
        self.assertEqual(done.returncode, 3)
        self.assertIn("FAIL  container isolation is not available", done.stdout)
        self.assertIn("FAIL  absent is not among", done.stdout)

    def test_a_guard_that_does_not_hold_is_noticed(self):
        unguarded = (probes.Probe("nothing stops this", "return 42"),)
        with mock.patch.object(probes, "PROBES", unguarded), Sandbox() as box:
            self.assertEqual(list(probes.run(box)),
                             [("nothing stops this", "judged apart, wanted 'blocked action', got 'passed'")])
