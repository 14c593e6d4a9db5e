"""JUnit XML, read back with an XML parser."""

import random
import unittest
from xml.etree import ElementTree

from parts.box.checks import Outcome
from parts.errors import InputError
from parts.results import junit, record
from tests.support import ROOT, folder


class JUnit(unittest.TestCase):
    def setUp(self):
        self.path = str(folder(self) / "junit.xml")

    def read(self):
        return ElementTree.parse(self.path).getroot()

    def totals(self, element):
        return [int(element.get(name)) for name in ("tests", "failures", "errors", "skipped")]

    def test_each_status_has_its_element_and_is_counted(self):
        statuses = ("passed", "wrong value", "timeout", "crash", "skipped")
        outcomes = [Outcome("assert f()", status) for status in statuses]
        junit.write(self.path, {"one": junit.cases(outcomes), "two": junit.cases(outcomes[:1], labels=["base"])})
        one, two = root = self.read()
        self.assertEqual((self.totals(root), self.totals(one)), ([6, 1, 2, 1], [5, 1, 2, 1]))
        self.assertEqual([[child.tag for child in case] for case in one],
                         [[], ["failure"], ["error"], ["error"], ["skipped"]])
        self.assertEqual((len({case.get("name") for case in one}), two[0].get("name")), (5, "base"))

    def test_any_text_gives_a_file_that_parses(self):
        draw = random.Random(1)
        for _ in range(50):
            text = "".join(draw.choices("<>&\"']é\0\x0b\x1b\r\n\ud800\ufffe\uffff", k=8))
            junit.write(self.path, {text: [junit.Case(text, "exception", f"<a>{text}")]})
            self.assertTrue(self.read().find(".//error").text.startswith("<a>"))

    def test_a_solve_is_never_greener_than_its_verdict(self):
        result = record.read(ROOT / "tests/data/format1/run")
        checks = result["shown"]["total"] + result["hidden"]["total"]
        cases = {True: [checks, 0, 0, 0], False: [checks + 1, 1, 0, 0], None: [checks + 1, 0, 0, 1]}
        for passed, totals in cases.items():
            junit.write_solve(self.path, {**result, "passed": passed})
            self.assertEqual(self.totals(self.read()), totals)

    def test_only_an_earlier_report_may_be_replaced(self):
        junit.write(self.path, {})
        junit.check_path(self.path)
        for path in (__file__, str(ROOT)):
            self.assertRaises(InputError, junit.check_path, path)
