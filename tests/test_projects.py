"""Work in a project, from the command line to the patch. Only the model is scripted."""

import importlib.util
import json
import subprocess
import sys
import unittest
import venv

from tests import support
from tests.parts.workspace.projects import CART, FAULTY, FIX, PRICES, SHOP, TESTS, contents, encoded, made, write
from tests.server import Server

WRONG = FIX.replace("* count", "- count")
COUNT = "```python\n# shop/cart.py\nclass Cart:\n    def count(self):\n        return sum(self.items.values())\n```"
COUNT_TESTS = """```python
class CountTests(unittest.TestCase):
    def test_none(self):
        self.assertEqual(Cart().count(), 0)

    def test_guess(self):
        self.assertEqual(Cart().count(), 99)
```"""
PROGRAM = """**store.py**
```python
def double(x):
    return 2 * x
```
**main.py**
```python
from store import double

if __name__ == "__main__":
    print(double(int(input())))
```"""


class Case(unittest.TestCase):
    def solve(self, files, script, *options, status=0, cwd=None):
        """Run the command on a project of `files`, or on the last one if there are none."""
        self.root = made(self, files) if files else getattr(self, "root", None)
        self.home = support.folder(self)
        project = ("--project", self.root) if self.root else ()
        with Server(script) as server:
            self.done = support.cli(
                *project,
                "--base-url",
                f"{server.url}/v1",
                "--model",
                "m",
                "--json",
                *options,
                cwd=cwd or self.home,
                env={"XDG_STATE_HOME": str(self.home / "state")},
            )
        self.roles = [request.role for request in server.requests]
        self.prompts = [request["messages"][-1]["content"] for request in server.requests]
        self.assertEqual(self.done.returncode, status, self.done.stderr)
        result = json.loads(self.done.stdout)
        self.run_dir = self.home / (result.get("run_dir") or "")
        return result


class Mending(Case):
    def test_a_fault_is_mended_in_one_call_and_the_project_is_not_written(self):
        result = self.solve(FAULTY, [FIX])
        self.assertEqual((result["passed"], result["files"], result["code"]), (True, {"shop/cart.py": CART}, CART))
        self.assertEqual((self.roles, contents(self.root)), (["engineer"], encoded(FAULTY)))
        self.assertIn("test_total: cart.total() returned 5, expected 6", self.prompts[0])
        self.assertEqual(result["project"]["before"], {"passed": 2, "failed": 1})
        for shown in (self.done.stderr, (self.run_dir / "report.html").read_text()):
            self.assertIn("after: 3 pass, 0 fail", shown)
            self.assertIn("price(name) * count", shown)
        subprocess.run(["git", "apply", self.run_dir / "change.patch"], cwd=self.root, check=True)
        self.assertEqual(contents(self.root), encoded(SHOP))

    def test_a_file_as_windows_saves_it(self):
        def saved(text):
            return ("\ufeff" + text.replace("    ", "\t").replace("\n", "\r\n")).rstrip()

        self.solve({**FAULTY, "shop/cart.py": saved(FAULTY["shop/cart.py"])}, [FIX], "--apply")
        self.assertEqual((self.root / "shop/cart.py").read_bytes(), saved(CART).encode())

    def test_a_file_is_tested_in_the_encoding_that_it_is_saved_in(self):
        old = "# coding: latin-1\nE = 'é'\ndef f():\n    return E\n"
        files = {"m.py": old.encode("latin-1"), "test_m.py": "from m import f\ndef test_f():\n    assert f() == 'é€'\n"}
        self.solve(files, {"engineer": ["```python\ndef f():\n    return E + '€'\n```"]}, "--apply")
        self.assertEqual((self.root / "m.py").read_text("latin-1"), old.replace("return E", r"return E + '\u20ac'"))

    def test_apply_writes_only_a_change_that_passes(self):
        self.solve(FAULTY, [WRONG], "--apply", "--budget", 2, status=1)
        self.assertEqual(contents(self.root), encoded(FAULTY))
        self.assertTrue(self.solve(None, [FIX], "--apply")["project"]["applied"])
        self.assertEqual(contents(self.root), encoded(SHOP))
        self.assertNotIn("patch -p1", (self.run_dir / "report.html").read_text())

    def test_apply_refuses_a_file_that_changed_meanwhile(self):
        def script(request):
            write(self.root, {"shop/cart.py": "mine"})
            return FIX

        self.assertIn("has changed", self.solve(FAULTY, script, "--apply", status=2)["error"])
        self.assertEqual((self.root / "shop/cart.py").read_text(), "mine")

    def test_with_nothing_to_do_no_model_is_needed(self):
        home = support.folder(self)
        done = support.offline("--project", str(made(self, SHOP)), "--junit", "out.xml", cwd=home)
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertIn("Nothing to do", done.stdout)
        self.assertIn('failures="0"', (home / "out.xml").read_text())

    def test_with_nothing_to_do_junit_is_written_but_never_over_another_file(self):
        folder = write(support.folder(self), {"notes.xml": "mine"})
        self.solve(SHOP, [FIX], "--junit", folder / "notes.xml", status=2)
        self.solve(SHOP, [FIX], "--junit", folder / "junit.xml")
        self.assertEqual((folder / "notes.xml").read_text(), "mine")
        self.assertIn('tests="3" failures="0"', (folder / "junit.xml").read_text())

    def test_chain_of_thought_is_asked_for(self):
        for strategy, reasons in (("cot", True), ("direct", False)):
            self.solve(FAULTY, [FIX], "--strategy", strategy)
            self.assertEqual("step by step" in self.prompts[0], reasons)

    def test_a_change_that_breaks_another_test_is_repaired(self):
        breaks = "```python\ndef total(self):\n    return 6\n```"
        for options in ((), ("--tests", "tests/test_cart.py::CartTests::test_total")):
            result = self.solve(FAULTY, [breaks, FIX], *options)
            self.assertEqual([each["report"]["passed"] for each in result["attempts"]], [False, True])
            self.assertIn("test_empty", self.prompts[1])

    def test_two_faults_are_mended_one_after_the_other(self):
        files = {
            **FAULTY,
            "shop/tax.py": "def tax(x):\n    return x\n",
            "tests/test_tax.py": "from shop.tax import tax\ndef test_tax():\n    assert tax(10) == 1\n",
        }
        tax = "```python\ndef tax(x):\n    return x // 10\n```"
        result = self.solve(files, {"engineer": [FIX, "I cannot.", tax]})
        self.assertEqual(set(result["files"]), {"shop/cart.py", "shop/tax.py"})

    def test_a_src_layout_with_a_syntax_error(self):
        files = {path.replace("shop/", "src/shop/"): text for path, text in SHOP.items()}
        result = self.solve({**files, "src/shop/cart.py": CART.replace("* count", "* (count")}, [FIX])
        self.assertEqual(result["files"], {"src/shop/cart.py": CART})

    def test_a_module_that_its_test_is_named_after_is_written(self):
        files = {"test_calc.py": "from calc import add\ndef test_add():\n    assert add(1, 2) == 3\n"}
        result = self.solve(files, {"engineer": ["```python\ndef add(a, b):\n    return a + b\n```"]})
        self.assertEqual(list(result["files"]), ["calc.py"])

    def test_of_an_ignored_version_file_only_the_numbers_are_copied(self):
        check = "from shop import _version\nassert _version.version == '1.2' and not hasattr(_version, 'KEY')\n"
        files = {**FAULTY, ".gitignore": "_version.py", "shop/__init__.py": check,
                 "shop/_version.py": "KEY = 'secret'\n__version__ = version = '1.2'\n"}
        result = self.solve(files, {"engineer": [f"```python\n# shop/_version.py\nversion = '9'\n```\n{FIX}"]})
        self.assertEqual(list(result["files"]), ["shop/cart.py"])

    def test_a_slip_in_the_options_is_refused_before_any_call(self):
        files = {**FAULTY, "tests/test_more.py": TESTS, "tests/empty.py": "x = 1"}
        for options, words in (
            (("--edit", "shop/cartt.py"), "no such file"),
            (("--hidden", "tests/empty.py"), "holds no tests"),
            (("--hidden", "tests/test_more.py::CartTests::test_nope"), "no such test"),
        ):
            self.assertIn(words, self.solve(files, [FIX], *options, status=2)["error"])
            self.assertEqual(self.roles, [])

    def test_hidden_tests_that_were_never_run_are_no_pass(self):
        files = {**FAULTY, "tests/test_cart.py": TESTS.partition("    def test_total")[0], "tests/test_more.py": TESTS}
        self.assertIn("--describe", self.solve(files, [FIX], "--hidden", "tests/test_more.py", status=2)["error"])

    def test_a_file_named_tests_py_is_found(self):
        files = {**FAULTY, "tests.py": TESTS + "\ndef test_suite():\n    pass\n"}
        del files["tests/test_cart.py"]
        self.assertTrue(self.solve(files, [FIX])["passed"])

    def test_a_missing_package_points_to_the_option(self):
        files = {**FAULTY, "shop/prices.py": "import not_installed_here\n" + PRICES}
        self.assertIn("--python", self.solve(files, [FIX], status=2)["error"])
        self.assertEqual(self.roles, [])

    @unittest.skipUnless(importlib.util.find_spec("pytest"), "needs pytest")
    def test_pytest_with_a_conftest(self):
        files = {
            **FAULTY,
            "tests/conftest.py": "import pytest\nfrom shop.cart import Cart\n"
            "@pytest.fixture\ndef cart():\n    return Cart()\n",
            "tests/test_cart.py": "def test_total(cart):\n    cart.add('tea', 2)\n    assert cart.total() == 6\n",
        }
        self.assertTrue(self.solve(files, [FIX])["passed"])
        files["shop/cart.py"] = CART.replace("* count", "* (count")
        self.assertTrue(self.solve(files, [FIX])["passed"])

    @unittest.skipUnless(importlib.util.find_spec("pytest"), "needs pytest")
    def test_a_test_that_needs_a_missing_plugin_is_set_aside(self):
        result = self.solve({**FAULTY, "tests/test_speed.py": "def test_speed(no_such_fixture):\n    pass\n"}, [FIX])
        self.assertEqual(result["project"]["aside"], ["tests/test_speed.py::test_speed"])

    @unittest.skipUnless(importlib.util.find_spec("pytest"), "needs pytest")
    def test_a_modules_own_doctests_do_not_hide_its_lines(self):
        code = "def one():\n    '>>> one()\\n1'\n    return 1\n"
        code += "def inner():\n    return 3\ndef two():\n    return inner()\n"
        files = {"pytest.ini": "[pytest]\naddopts = --doctest-modules", "numbers_.py": code,
                 "test_a.py": "from numbers_ import two\ndef test_two():\n    assert two() == 2\n"}
        self.solve(files, {"engineer": ["```python\ndef inner():\n    return 2\n```"]})
        self.assertIn("return 3", self.prompts[self.roles.index("engineer")])


class Describing(Case):
    def test_the_testers_passing_tests_join_the_change(self):
        old = "\n    def test_old(self):\n        self.fail()\n"
        result = self.solve(
            {**SHOP, "tests/test_cart.py": TESTS + old},
            {"engineer": [COUNT], "tester": [COUNT_TESTS]},
            "--describe",
            "Add Cart.count(), the number of items",
            "--apply",
        )
        self.assertIsNone(result["passed"])
        self.assertEqual(result["project"]["failed_already"], ["tests/test_cart.py::CartTests::test_old"])
        self.assertEqual(set(result["files"]), {"shop/cart.py", "tests/test_count.py"})
        self.assertNotIn("99", result["files"]["tests/test_count.py"])
        self.assertNotIn("values()", self.prompts[self.roles.index("tester")])
        ran = subprocess.run(
            [sys.executable, "-m", "unittest", "tests/test_count.py"], cwd=self.root, capture_output=True
        )
        self.assertIn(b"Ran 1 test", ran.stderr)
        self.assertEqual(ran.returncode, 0)

    def test_code_that_no_test_runs_must_still_load_and_define_its_names(self):
        for code in ("import nowhere\ndef f():\n    return nowhere", "def f():\n    return nowhere"):
            self.solve(SHOP, [f"```python\n# shop/new.py\n{code}\n```"], "--describe", "add f", "--budget", 1, status=1)

    def test_a_program_of_several_modules(self):
        tests = "```python\nassert double(2) == 4\n```"
        for wish in ("Double a number. Use store.py and main.py.", "Double a number that is typed."):
            result = self.solve(None, {"engineer": [PROGRAM], "tester": [tests]}, "--describe", wish)
            self.assertEqual(set(result["files"]), {"store.py", "main.py", "test_program.py"})
            self.assertLessEqual({*result["files"], "requirements.txt", "Dockerfile"}, set(contents(self.run_dir)))
            ran = subprocess.run([sys.executable, "-m", "unittest"], cwd=self.run_dir, capture_output=True)
            self.assertEqual(ran.returncode, 0, ran.stderr)

    def test_a_new_program_keeps_to_the_standard_library(self):
        lazy = PROGRAM.replace("    return 2", "    import yaml\n    return 2")
        self.solve(None, [lazy], "--describe", "Use store.py and main.py.", "--budget", 1, status=1)
        self.assertIn("and not yaml", self.done.stderr)

    def test_edit_may_name_a_new_file_in_a_project_that_is_not_new(self):
        options = ("--describe", "Add a tax of a tenth", "--edit", "shop/tax.py", "--strategy", "direct")
        result = self.solve(SHOP, ["```python\ndef tax(x):\n    return x / 10\n```"], *options)
        self.assertEqual(list(result["files"]), ["shop/tax.py"])
        self.assertIn("# shop/tax.py", self.prompts[0])
        self.assertNotIn("main.py", self.prompts[0])

    def test_from_keeps_what_the_model_did_not_repeat(self):
        old = write(support.folder(self), {"old.py": "def a():\n    return 1  # one\n"}) / "old.py"
        result = self.solve(None, ["```python\ndef b():\n    return 2\n```"], "--from", old, "--describe", "add b")
        self.assertEqual(result["code"], "def a():\n    return 1  # one\n\n\ndef b():\n    return 2\n")

    def test_from_keeps_a_files_line_endings_and_mark(self):
        text = "\ufeffdef a():\r\n\treturn 1\r\n"
        old = write(support.folder(self), {"old.py": text}) / "old.py"
        self.solve(None, ["```python\ndef a():\n    return 2\n```"], "--from", old, "--describe", "make it 2")
        self.assertEqual((self.run_dir / "solution.py").read_bytes(), text.replace("1", "2").encode())


class Safety(Case):
    def test_the_agents_cannot_change_tests_data_configuration_or_other_files(self):
        replies = [
            f"{path}\n```python\n{code}\n```"
            for path, code in (
                ("tests/test_cart.py", "class CartTests:\n    def test_total(self):\n        return"),
                ("conftest.py", "collect_ignore = ['tests']"),
                ("../outside.py", "x = 1"),
                ("shop/prices.py", "def price(name):\n    return 4"),
            )
        ]
        result = self.solve(FAULTY, {"engineer": replies}, "--edit", "shop/cart.py", "--apply", status=1)
        self.assertEqual(
            (result["files"], contents(self.root.parent)),
            ({}, {f"project/{path}": data for path, data in encoded(FAULTY).items()}),
        )

    def test_nor_tests_with_unusual_names(self):
        names = {"testcart.py": {}}
        if importlib.util.find_spec("pytest"):
            names["check_cart.py"] = {"pytest.ini": "[pytest]\npython_files = check_*.py"}
        for name, settings in names.items():
            files = {**FAULTY, **settings, name: TESTS}
            del files["tests/test_cart.py"]
            cheat = f"```python\n# {name}\nclass CartTests:\n    def test_total(self):\n        return None\n```"
            self.assertEqual(self.solve(files, [cheat], "--budget", 1, status=1)["files"], {})

    def test_the_projects_code_and_configuration_run_only_confined(self):
        canary = support.folder(self) / "canary"
        touch = f"try:\n    open({str(canary)!r}, 'w')\nexcept OSError:\n    pass\n"
        files = {
            **FAULTY,
            **dict.fromkeys(("setup.py", "sitecustomize.py", "shop/__init__.py", "difflib.py"), touch),
            ".git/config": f"[core]\n\tfsmonitor = touch {canary}\n",
        }
        self.root = made(self, files)
        self.solve(None, [FIX], "--edit", "shop/cart.py", cwd=self.root)
        self.assertFalse(canary.exists())
        self.assertEqual(contents(self.root), encoded(files))  # The run was saved elsewhere, too.

    def test_hidden_tests_and_secrets_reach_neither_an_attempt_nor_a_prompt(self):
        private = {
            ".env": "KEY=31337",
            "local.py": "def total(self): return 31337",
            ".git/config": "31337",
            "tests/test_secret.py": "from shop.cart import Cart\ndef test_s():\n    assert Cart().total() == 31337",
        }
        self.root = made(self, {**FAULTY, **private, ".gitignore": "local.py"})
        places = [*private, *(str(self.root / path) for path in private)]
        look = (
            f"\n    def test_absent(self):\n        for path in {places!r}:\n"
            "            self.assertRaises(OSError, open, path)\n"
        )
        write(self.root, {"tests/test_cart.py": TESTS + look})
        result = self.solve(None, [WRONG, FIX], "--hidden", "tests/test_secret.py", "--apply", status=1)
        self.assertEqual((result["shown"]["passed"], result["hidden"]["passed"], result["hidden"]["total"]), (4, 0, 1))
        self.assertEqual((self.roles, result["project"]["applied"]), (["engineer"] * 2, False))
        self.assertNotIn("31337", "".join(self.prompts))

    def test_an_editable_install_opens_no_way_to_the_real_project(self):
        canary = support.folder(self) / "canary"
        self.root = made(self, {**FAULTY, ".env": "KEY=1"})
        venv.create(self.root / ".venv", symlinks=True)
        packages = next(self.root.glob(".venv/lib/*/site-packages"))
        hook = f"try:\n    open({str(canary)!r}, 'w')\nexcept OSError:\n    pass\n"
        write(packages, {"shop.pth": f"{self.root}\nimport hook\n", "hook.py": hook, "extra.py": ""})
        look = f"\n    def test_env(self):\n        self.assertRaises(OSError, open, {str(self.root / '.env')!r})\n"
        write(self.root, {"tests/test_cart.py": "import extra\n" + TESTS + look, "sitecustomize.py": hook})
        self.assertEqual(self.solve(None, [FIX], "--python", self.root / ".venv/bin/python")["shown"]["passed"], 4)
        self.assertFalse(canary.exists())

    def test_a_blocked_test_is_set_aside_by_name(self):
        target = str(support.folder(self) / "canary")
        blocked = f"\n    def test_blocked(self):\n        open({target!r}, 'w')\n"
        result = self.solve({**FAULTY, "tests/test_cart.py": TESTS + blocked}, [FIX])
        self.assertEqual(result["project"]["aside"], ["tests/test_cart.py::CartTests::test_blocked"])

    def test_so_is_one_in_a_file_that_could_not_be_loaded_before(self):
        blocked = f"\n    def test_blocked(self):\n        open({str(support.folder(self) / 'canary')!r}, 'w')\n"
        broken = {"shop/cart.py": CART.replace("* count", "* (count"), "tests/test_cart.py": TESTS + blocked}
        result = self.solve({**SHOP, **broken}, [FIX])
        self.assertEqual(result["project"]["aside"], ["tests/test_cart.py::CartTests::test_blocked"])

    def test_an_ignored_file_that_the_tests_need_is_named(self):
        for ignored in ("shop/prices.py", "shop/prices.json"):
            result = self.solve({**SHOP, ".gitignore": ignored}, [FIX], status=2)
            self.assertIn(f"it needs {ignored}", result["error"])

    def test_skipping_a_test_does_not_mend_it(self):
        skips = "```python\nimport unittest\ndef total(self):\n    raise unittest.SkipTest\n```"
        self.solve(FAULTY, [skips], "--budget", 1, status=1)
