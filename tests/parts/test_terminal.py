"""Writing to a terminal, also to one that has gone."""

import os
import unittest

from parts import terminal


class Terminal(unittest.TestCase):
    @unittest.skipUnless(hasattr(os, "openpty"), "needs a pseudo-terminal")
    def test_a_closed_terminal_is_no_fault(self):
        window, line = os.openpty()
        with open(line, "w") as stream:
            os.close(window)
            terminal.say("nobody reads this", "bold", stream=stream)
            self.assertTrue(os.path.samestat(os.fstat(line), os.stat(os.devnull)))

    def test_columns_line_up_under_wide_names(self):
        self.assertEqual(terminal.table([("李雷", 1), ("Annie", 20)]), "李雷    1\nAnnie  20")
