"""Tests for solution.py. Run them with `python -m unittest` or `pytest`.

A model wrote the code and the checks, and here no sandbox confines them: read both first, or use the Dockerfile.
"""

import os
import sys
import unittest

HERE = os.path.dirname(os.path.abspath(__file__))
SOLUTION = os.path.join(HERE, "solution.py")
sys.path.insert(0, HERE)


from solution import scale


class SolutionTests(unittest.TestCase):
    def test_it_compiles(self):
        with open(SOLUTION, "rb") as file:
            compile(file.read(), SOLUTION, "exec")


if __name__ == "__main__":
    unittest.main()
