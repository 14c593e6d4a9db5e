"""What the tests of the readers share: one sandbox, and files written into a fresh folder."""

import importlib.util
import unittest

from sandbox import Sandbox
from tests.support import folder

needs_pytest = unittest.skipUnless(importlib.util.find_spec("pytest"), "pytest is not installed")


class Reading(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.box = Sandbox()
        cls.addClassCleanup(cls.box.close)

    def verdict(self, task, code):
        return self.box.check(code, task.checks, names=task.brief.names, setup=task.setup)

    def assert_tells_apart(self, task, right, wrong):
        verdict = self.verdict(task, right)
        self.assertTrue(verdict.passed, verdict.outcomes)
        self.assertFalse(self.verdict(task, wrong).passed)

    def written(self, texts):
        root = folder(self)
        for name, text in texts.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_bytes(text.encode())
        return root
