"""The README, the lesson and the other pages: their commands, their output, their exercises and their links."""

import doctest
import re
import shlex
import shutil
import unittest

from tests.support import ROOT, folder, offline

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
SESSION = re.compile(r"```console\n\$ python main\.py (.*)\n((?:.*\n)*?)```\n")
PATCH = re.compile(r"```diff\n((?:.*\n)*?)```\n")


def load_tests(loader, tests, pattern):
    for page in PAGES:
        if "```pycon" in page.read_text("utf-8"):
            tests.addTests(doctest.DocFileSuite(str(page), module_relative=False, encoding="utf-8"))
    return tests


class Docs(unittest.TestCase):
    def copy(self):
        ignored = shutil.ignore_patterns(".*", "runs", "tests", "venv")
        return shutil.copytree(ROOT, folder(self) / "threehats", ignore=ignored)

    def follow(self, text, root):
        """Run each `console` block, in which "..." stands for anything. Return how many there were."""
        sessions = SESSION.findall(text)
        for arguments, shown in sessions:
            done = offline(*shlex.split(arguments), cwd=root, root=root)
            self.assertTrue(doctest.OutputChecker().check_output(shown, done.stdout, doctest.ELLIPSIS),
                            f"{arguments}\n{done.stdout}{done.stderr}")
        return len(sessions)

    def apply(self, text, root):
        """Make the edits in each `diff` block. Return how many places they touch."""
        places = [place for patch in PATCH.findall(text) for place in patch.split("--- ")[1:]]
        for place in places:
            name, *lines = place.splitlines(keepends=True)
            old, new = ("".join(line[1:] for line in lines if line[0] != other) for other in "+-")
            path = root / name.strip()
            source = path.read_text("utf-8")
            self.assertEqual(source.count(old), 1, old)
            path.write_text(source.replace(old, new), "utf-8")
        return len(places)

    def test_commands_print_what_the_pages_show(self):
        root = self.copy()
        followed = {page.name: self.follow(page.read_text("utf-8").partition("## Exercises")[0], root)
                    for page in PAGES}
        self.assertTrue(followed["README.md"] and followed["lesson.md"])

    def test_each_exercise_takes_at_most_two_edits(self):
        root = self.copy()
        exercises = (ROOT / "docs/lesson.md").read_text("utf-8").partition("## Exercises")[2].split("\n### ")[1:]
        self.assertEqual(len(exercises), 5)
        for exercise in exercises:
            self.assertLessEqual(self.apply(exercise, root), 2)
            self.assertEqual(self.follow(exercise, root), 1)
        self.assertEqual(self.follow("".join(exercises), root), 5)  # No answer breaks an earlier one.

    def test_links_lead_somewhere(self):
        for page in PAGES:
            for target, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text("utf-8")):
                path = page.parent / target if target else page
                self.assertTrue(path.exists(), f"{page.name}: {target}")
                if anchor:
                    headings = re.findall(r"(?m)^#+ (.*)", path.read_text("utf-8").lower())
                    self.assertIn(anchor, [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings])
