"""A folder for results belongs to one command, from the start."""

import os
import subprocess
import sys
import unittest
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

from parts.errors import InputError
from parts.results import folders
from tests import support

HOLDER = ("import sys; from parts.results import folders; "
          "folders.new_folder(sys.argv[1], 'x'); print(flush=True); input()")


class Claims(unittest.TestCase):
    def setUp(self):
        self.out = str(support.folder(self) / "out")

    def holder(self):
        process = subprocess.Popen([sys.executable, "-c", HOLDER, self.out], cwd=support.ROOT, stdin=subprocess.PIPE,
                                   stdout=subprocess.PIPE)
        process.stdout.readline()
        return process

    def test_an_empty_folder_in_use_is_refused_and_left_to_its_owner(self):
        holder = self.holder()
        for _ in range(2):
            with self.assertRaisesRegex(InputError, "in use by another command"), folders.for_run(self.out, "x"):
                self.fail()
        holder.communicate(b"\n")
        self.assertEqual(os.listdir(self.out), [])

    def test_of_many_at_once_one_gets_the_folder(self):
        def claim(_):
            try:
                return bool(folders.new_folder(self.out, "x"))
            except InputError:
                return False

        with ThreadPoolExecutor(8) as pool:
            self.assertEqual(sum(pool.map(claim, range(32))), 1)

    def test_a_killed_command_frees_its_folder(self):
        holder = self.holder()
        holder.kill()
        holder.communicate()
        with mock.patch.dict(sys.modules, fcntl=None):
            self.assertRaisesRegex(InputError, r"killed, delete .*\.in-use", folders.new_folder, self.out, "x")
        with folders.for_run(self.out, "x") as folder:
            self.assertEqual(folder, self.out)
        self.assertEqual(os.listdir(self.out), [])

    def test_a_run_that_ends_with_nothing_leaves_nothing(self):
        with self.assertRaises(KeyboardInterrupt), folders.for_run(self.out, "x"):
            raise KeyboardInterrupt
        self.assertFalse(os.path.exists(self.out))

    def test_a_folder_with_files_is_refused_and_not_touched(self):
        os.makedirs(os.path.join(self.out, "mine"))
        self.assertRaisesRegex(InputError, "already holds files", folders.new_folder, self.out, "x")
        self.assertEqual(os.listdir(self.out), ["mine"])
