"""Runs the examples in the product's own docstrings."""

import doctest

from tests.support import ROOT


def load_tests(loader, tests, pattern):
    for path in sorted([*ROOT.glob("*.py"), *ROOT.glob("parts/**/*.py"), *ROOT.glob("lab/**/*.py")]):
        if ">>> " in path.read_text(encoding="utf-8"):
            module = ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
            tests.addTests(doctest.DocTestSuite(module))
    return tests
