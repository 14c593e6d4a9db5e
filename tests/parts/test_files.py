"""A write that fails loses nothing, leaves nothing, and names the file."""

import os
import subprocess
import sys
import unittest

from tests import support

FULL = """
import resource, sys
from parts import errors, files
resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
try:
    files.replace_text(sys.argv[1], "x" * 1000)
except errors.WriteError as error:
    print(error)
"""


class Writing(unittest.TestCase):
    @unittest.skipIf(os.name == "nt", "needs a limit on the size of files")
    def test_with_no_room_the_old_text_stays(self):
        path = support.folder(self) / "result.json"
        path.write_text("old")
        said = subprocess.check_output([sys.executable, "-c", FULL, path], cwd=support.ROOT, text=True)
        self.assertIn(f"cannot write {path}: ", said)
        self.assertEqual((list(path.parent.iterdir()), path.read_text()), ([path], "old"))
