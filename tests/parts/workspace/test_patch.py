"""A patch gives the same bytes through git, through patch, and through --apply."""

import os
import shutil
import subprocess
import unittest
from unittest import mock

from parts.errors import InputError
from parts.workspace import patch, snapshot
from tests.parts.workspace.projects import contents, made

BEFORE = {
    "crlf.py": b"a = 1\r\nb = 2\r\n",
    "mark.py": b"\xef\xbb\xbfa = 1\n",
    "open.py": b"b = 2\na = 1",
    "latin.py": b"# coding: latin-1\na = 1  # \xe9\n",
    "with space/é.py": b"a = 1\n\x0c\n-- x\n",
    "cr.py": b"a = 1\rb\r",
}
NEW = {"new/deep.py": "c = 3", "new/__init__.py": ""}
AFTER = {
    **{path: data.replace(b"= 1", b"= 5") for path, data in BEFORE.items()},
    **{path: text.encode() for path, text in NEW.items()},
}


class HandingOver(unittest.TestCase):
    def setUp(self):
        self.root = made(self, BEFORE)
        self.project = snapshot.take(self.root)[0]
        self.files = {**{path: self.project.text(path).replace("= 1", "= 5") for path in BEFORE}, **NEW}

    def through(self, *command):
        if not shutil.which(command[0]):
            self.skipTest(f"needs {command[0]}")
        subprocess.run(
            command, cwd=self.root, input=patch.diff(self.project, self.files), check=True, capture_output=True
        )
        self.assertEqual(contents(self.root), AFTER)

    def test_git_apply(self):
        self.through("git", "apply")

    @unittest.skipUnless(shutil.which("git"), "needs git")
    def test_git_apply_in_a_sub_folder_of_a_repository(self):
        subprocess.run(["git", "init", "-q"], cwd=self.root.parent, check=True)
        (self.root / "new").mkdir()
        (self.root / "new/__init__.py").touch()
        del self.files["new/__init__.py"]
        self.through("git", "apply")

    def test_patch(self):
        self.through("patch", "-p1")

    def test_apply_keeps_permissions(self):
        (self.root / "open.py").chmod(0o750)
        patch.apply(self.project, self.files)
        self.assertEqual((contents(self.root), (self.root / "open.py").stat().st_mode & 0o777), (AFTER, 0o750))

    def test_nothing_is_written_if_one_file_has_changed_or_appeared(self):
        for path in ("open.py", "new/deep.py"):
            self.setUp()
            (self.root / path).parent.mkdir(exist_ok=True)
            (self.root / path).write_bytes(b"mine")
            with self.assertRaisesRegex(InputError, path):
                patch.apply(self.project, self.files)
            self.assertEqual(contents(self.root), {**BEFORE, path: b"mine"})

    def test_nothing_is_written_through_a_link(self):
        (self.root.parent / "elsewhere").mkdir()
        (self.root / "new").symlink_to("../elsewhere")
        with self.assertRaisesRegex(InputError, "link"):
            patch.apply(self.project, self.files)
        self.assertEqual(os.listdir(self.root.parent / "elsewhere"), [])

    def test_a_failure_half_way_is_undone(self):
        real, calls = os.replace, []

        def failing(*paths):
            calls.append(paths)
            if len(calls) == len(self.files):
                raise OSError("the disk is full")
            real(*paths)

        with mock.patch("os.replace", failing), self.assertRaises(OSError):
            patch.apply(self.project, self.files)
        self.assertEqual(contents(self.root), BEFORE)
        self.assertFalse((self.root / "new").exists())
