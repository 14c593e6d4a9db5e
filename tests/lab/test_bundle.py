"""The one-file build."""

import json
import subprocess
import sys
import unittest

from lab import bundle
from tests.support import ROOT, environment, folder


class Bundle(unittest.TestCase):
    def test_it_is_small_and_always_the_same(self):
        first, second = folder(self) / "a.pyz", folder(self) / "b.pyz"
        bundle.build(first)
        bundle.build(second)
        self.assertEqual(first.read_bytes(), second.read_bytes())
        self.assertLess(first.stat().st_size, 600_000)

    def test_it_solves_beside_a_users_own_tasks_module(self):
        home = folder(self)
        bundle.build(home / "three hats.pyz")
        (home / "tasks.py").write_text("raise SystemExit(9)")
        done = subprocess.run([sys.executable, "-S", "three hats.pyz", "--task", "slugify", "--json", "--replay",
                               ROOT / "parts/cli/slugify.jsonl"], cwd=home, env=environment(), capture_output=True,
                              check=True)
        self.assertIs(json.loads(done.stdout)["passed"], True)
