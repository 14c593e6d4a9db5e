"""What is in the copy, and what the agents may change."""

import os
import random
import shutil
import subprocess
import unittest
from unittest import mock

from parts.errors import InputError
from parts.workspace import snapshot
from parts.workspace.snapshot import Project
from tests import support
from tests.parts.workspace.projects import SHOP, encoded, made, write


class TheCopy(unittest.TestCase):
    def setUp(self):
        self.home = support.folder(self)
        patched = mock.patch.dict(os.environ, HOME=str(self.home), XDG_CONFIG_HOME="")
        patched.start()
        self.addCleanup(patched.stop)

    def test_secrets_environments_and_ignored_files_are_left_out(self):
        left = [
            ".env",
            "shop/.env.local",
            "prod.env",
            ".git/config",
            "any/pyvenv.cfg",
            "any/lib/x.py",
            "a.log",
            "shop/__pycache__/cart.pyc",
            "shop/local.py",
            "mine.txt",
            "old/change.patch",
            "old/transcript.jsonl",
            "excluded.py",
        ]
        rules = {".gitignore": "\ufeff*.log\r\n", "shop/.gitignore": "/local.py"}
        write(self.home, {".gitconfig": "[core]\n\texcludesFile = ~/rules\n", "rules": "mine.txt"})
        root = made(self, {**SHOP, **rules, **dict.fromkeys(left, "x"), ".git/info/exclude": "excluded.py"})
        self.assertEqual(set(snapshot.take(root)[0].files), {*SHOP, *rules})

    def test_a_repositorys_rules_reach_a_project_inside_it(self):
        root = made(self, {".git/HEAD": "", ".gitignore": "*.key\n/out", "in/a.py": "", "in/b.key": "", "out/a.py": ""})
        for folder in ("in", "out"):
            self.assertEqual(set(snapshot.take(root / folder)[0].files), {"a.py"})

    @unittest.skipUnless(shutil.which("git"), "needs git")
    def test_the_rules_mean_what_they_mean_to_git(self):
        draw = random.Random(3)
        parts = ["a", "b", "*", "**", "?", "*.x", "[ab]", "[!a]", "a*", "c.x", "[a-c].x", r"\#"]
        paths = [f"{folder}{name}" for folder in ("", "a/", "b/", "a/b/", "b/a/a/") for name in ("c.x", "ab", "#", "d")]
        root = made(self, dict.fromkeys(paths, ""))
        subprocess.run(["git", "init", "-q"], cwd=root, check=True)
        for _ in range(60):
            rules = [
                "".join(
                    [
                        draw.choice(["", "", "!"]),
                        draw.choice(["", "/"]),
                        "/".join(draw.choices(parts, k=draw.randint(1, 3))),
                        draw.choice(["", "", "/", " "]),
                    ]
                )
                for _ in range(5)
            ]
            write(root, {".gitignore": "\n".join(rules[:3]), "a/.gitignore": "\n".join(rules[3:])})
            listed = subprocess.check_output(["git", "ls-files", "-o", "--exclude-standard"], cwd=root, text=True)
            self.assertEqual(set(snapshot.take(root)[0].files), set(listed.split()), rules)

    def test_no_link_is_followed_out_or_to_what_is_left_out(self):
        root = made(self, {**SHOP, ".env": "KEY=1"})
        write(root.parent, {"outside/a.py": "x = 1", "outside/b.txt": "b"})
        for name, target in {
            "out": "../outside",
            "b.txt": "../outside/b.txt",
            "key.txt": ".env",
            "loop": "loop",
            "data.json": "shop/prices.json",
        }.items():
            (root / name).symlink_to(target)
        os.mkfifo(root / "pipe")
        project = snapshot.take(root)[0]
        self.assertEqual(set(project.files), {*SHOP, "data.json"})
        self.assertTrue(project.refusal("out/a.py") and project.refusal("out/new.py"))

    def test_an_earlier_solve_and_its_tests_are_left_out(self):
        run = {f"runs/1/{name}": "" for name in ("transcript.jsonl", "result.json", "test_solution.py")}
        self.assertEqual(set(snapshot.take(made(self, {**SHOP, **run}))[0].files), set(SHOP))

    def test_hidden_tests_are_only_in_the_copy_that_grades(self):
        root = made(self, {**SHOP, "tests/secret/test_a.py": "def test(): ...", "tests/secret/data.txt": "2"})
        write(root.parent, {"test_far.py": "3"})
        project, graded = snapshot.take(root, hidden=["tests/secret", str(root.parent / "test_far.py")])
        self.assertEqual(set(project.files), set(SHOP))
        self.assertEqual(graded.tests, ("tests/secret", "test_far.py"))
        self.assertEqual(
            set(graded.files) - set(SHOP), {"tests/secret/test_a.py", "tests/secret/data.txt", "test_far.py"}
        )

    def test_bad_options_are_refused_by_name(self):
        root = made(self, SHOP)
        for options, words in (
            ({"edit": ["tests/test_cart.py"]}, "tests and"),
            ({"edit": [".."]}, "outside"),
            ({"tests": ["nope.py"]}, "nope.py"),
            ({"edit": ["shop/prices.json"]}, "not Python"),
            ({"tests": ["tests/test_cart.py::A"], "hidden": ["tests/test_cart.py::B"]}, "by the file"),
        ):
            with self.assertRaisesRegex(InputError, words):
                snapshot.take(root, **options)

    def test_a_project_past_the_limit_is_refused_before_it_is_read(self):
        root = made(self, SHOP)
        with open(root / "huge.bin", "wb") as file:
            file.truncate(2**30)
        with mock.patch.object(snapshot, "_bytes") as read, self.assertRaisesRegex(InputError, "limit of"):
            snapshot.take(root)
        read.assert_not_called()


class WhatMayChange(unittest.TestCase):
    PROJECT = Project(
        "",
        encoded({**SHOP, "tests/helper.py": "", "checks/a.py": "", "setup.cfg": "", "latest/a.py": ""}),
        tests=("checks",),
        closed=("ignored",),
    )

    def test_source_may(self):
        for path in ("shop/cart.py", "shop/new.py", "shop/json.py", "new/deep/file.py", "latest/a.py"):
            self.assertEqual(self.PROJECT.refusal(path), "", path)

    def test_tests_data_configuration_and_other_places_may_not(self):
        for path in (
            "tests/test_cart.py",
            "tests/helper.py",
            "tests/new.py",
            "shop/test_new.py",
            "checks/a.py",
            "conftest.py",
            "shop/conftest.py",
            "setup.cfg",
            "pytest.ini",
            "shop/prices.json",
            "../a.py",
            "/a.py",
            "shop/../../a.py",
            ".git/a.py",
            "ignored/a.py",
            "unittest.py",
            "pytest/__init__.py",
            "helper.py",
            "src/json.py",
            "sitecustomize.py",
            "shop.py",
            "shop/Cart.py",
        ):
            self.assertTrue(self.PROJECT.refusal(path), path)

    def test_edit_narrows_it(self):
        self.assertEqual(self.PROJECT._replace(edit=("shop/cart.py",)).sources(), ["shop/cart.py"])
