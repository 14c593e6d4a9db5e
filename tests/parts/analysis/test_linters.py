"""The real flake8 and mypy, on code that is held as text."""

import os
import shutil
import unittest
from importlib.util import find_spec
from unittest import mock

from parts.analysis import linters
from parts.errors import InputError
from tests.support import folder


@unittest.skipUnless(all(shutil.which(name) or find_spec(name) for name in linters.ARGUMENTS), "needs both")
class Installed(unittest.TestCase):
    def test_findings_are_given_and_no_setting_or_code_takes_effect(self):
        canary = folder(self) / "ran"
        touch = f"open(\n    {str(canary)!r}, 'w')  # noqa\n"
        settings = "[flake8]\nignore = F401\n[flake8:local-plugins]\nextension = X = plugin:X\npaths = .\n" \
                   "[mypy]\nplugins = plugin.py\nignore_errors = True\n"
        found = linters.findings({
            "shop/__init__.py": "", "shop/café.py": "import os\nx: int = 'é'\n",
            **dict.fromkeys(("setup.cfg", ".flake8", "mypy.ini"), settings),
            **dict.fromkeys(("plugin.py", "flake8.py", "mypy.py", "sitecustomize.py"), touch),
        })
        self.assertEqual([each[:4] for each in found],
                         [("flake8", "shop/café.py", "F401", 1), ("mypy", "shop/café.py", "assignment", 2)])
        self.assertEqual(found[0].message, "'os' imported but unused")
        self.assertFalse(canary.exists())

    def test_code_that_does_not_parse_is_a_finding(self):
        self.assertEqual({each.code for each in linters.findings({"a.py": "def f(:\n"})}, {"E999", "syntax"})

    def test_a_path_outside_is_refused(self):
        outside = folder(self) / "a.py"
        self.assertRaisesRegex(InputError, "outside", linters.findings, {str(outside): "x = 1\n"})
        self.assertFalse(outside.exists())


class Missing(unittest.TestCase):
    @unittest.skipIf(find_spec("flake8") or find_spec("mypy"), "one is installed")
    def test_the_error_says_what_to_install(self):
        with mock.patch.dict(os.environ, PATH=""):
            self.assertRaisesRegex(InputError, "pip install flake8 mypy", linters.findings, {"a.py": ""})
