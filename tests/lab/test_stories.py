"""`stories` in both directions, with a scripted model and the real sandbox."""

import json
import re
import unittest

import sandbox
from lab.cluster import grouping
from lab.stories import building, prompts, recovery
from lab.stories.program import Program
from parts.models.chat import Reply
from tests import support
from tests.pages import HOSTILE, Page, sheet
from tests.scripts import block
from tests.server import Raw, Server, Text, role_of

SAMPLE = support.ROOT / "docs" / "examples" / "library.txt"
RECOVERED = "Here they are:\n1. As a user, I want to borrow books.\n2. As a user, I want to order pizza.\n"
LEDGER = "# ledger.py\nclass Ledger:\n    def __init__(self):\n        self.lines = []"
APP = """\
# main.py
from ledger import Ledger

class App:
    def __init__(self):
        self.ledger = Ledger()
"""
METHOD = '''
    def {subject}(self, name):
        """As a member, I want to renew the loan of a book."""
        self.ledger.lines.append(name)  # so that I can finish reading it
        return self.ledger.lines
'''
FORGETS = "class App:\n    def __init__(self):\n        self.rooms = []\n    def room(self):\n        return self.rooms"
CRASHES = "class App:\n    def room(self, name):\n        return self.ledger.rooms"


def team(**replies):
    """A model that adds a method named after the subject of its stories, unless `replies` has one for that subject."""

    def reply(body):
        prompt = body["messages"][-1]["content"]
        if "Write the user stories" in prompt:
            return RECOVERED
        asked = " ".join(re.findall("(?m)^- .*", prompt))
        subject = max(("book", "room", "fine"), key=asked.count) if asked else "mend"
        start = f"{block(LEDGER)}\n```python\n{APP}" if "small program" in prompt else "```python\nclass App:"
        return {"architect": "ledger.py: Ledger\nmain.py: App",
                "engineer": replies.get(subject) or f"{start}{METHOD.format(subject=subject)}```",
                "tester": block(f"assert App().{subject}('a') == ['a']")}[role_of(body)]

    return reply


class Command(unittest.TestCase):
    def stories(self, script, *args):
        self.out = support.folder(self) / "out"
        with Server(script) as server:
            self.done = support.cli("stories", SAMPLE, "--json", "--out", self.out, *args,
                                    env={"OLLAMA_HOST": server.url})
        self.requests = [body["messages"] for body in server.requests]
        self.assertNotIn("Traceback", self.done.stderr)
        return json.loads(self.done.stdout or "{}")

    def typed(self, text):
        """What the saved program answers."""
        saved = {path.name: path.read_text(encoding="utf-8") for path in self.out.glob("*.py")}
        with sandbox.Sandbox() as box:
            return box.probe(saved, [f"str(run({text!r}))"])[0].got

    def test_clusters_grow_one_program_whose_parts_share_their_data(self):
        result = self.stories(team(), "--clustered")
        self.assertEqual((self.done.returncode, result["passed"], result["verified"]), (0, None, False))
        self.assertEqual(sorted(n for part in result["parts"] for n in part["stories"]), list(range(18)))
        self.assertEqual(([part["tests"] for part in result["parts"]], result["usage"]["calls"]),
                         ([1, 1, 1], len(self.requests)))
        self.assertEqual(json.loads((self.out / "result.json").read_text()), result)
        self.assertEqual(self.typed("book 1\nroom 2\nfine 3\n").count("[1, 2, 3]"), 1)
        self.assertIn(0, [match["story"] for match in result["estimate"]["covered"]])
        self.assertIn(1, [match["story"] for match in result["estimate"]["missing"]])
        self.assertEqual([match["story"] for match in result["estimate"]["invented"]], [1])
        self.assertRegex(Page(self.out / "report.html").text, "(?s)Not verified.*not a test.*ledger.py.*Halstead")
        self.assertNotRegex(json.dumps(self.requests[-1]), "renew|finish reading|member|unittest|shlex")

    def test_a_step_that_fails_leaves_the_last_working_version(self):
        for code, why in (("import os", "does nothing"), ("def room(): return 1", "does nothing"),
                          (FORGETS, "no attribute 'ledger'"), (CRASHES, "App.room failed: AttributeError")):
            with self.subTest(code):
                result = self.stories(team(room=block(code), mend="No."), "--clustered", "--budget", 3)
                self.assertEqual((self.done.returncode, result["passed"]), (1, False))
                self.assertEqual([bool(part["fault"]) for part in result["parts"]], [False, True, False])
                self.assertIn(why, result["parts"][1]["fault"])
                self.assertIn("no working code for 6 of 18 stories", self.done.stderr)
                self.assertEqual(result["commands"], ["book", "fine"])
                self.assertEqual((self.out / "main.py").read_text(), result["code"])

    def test_a_command_that_crashes_is_mended_within_the_budget(self):
        script = team(room=block(CRASHES), mend=block("class App:" + METHOD.format(subject="room")))
        result = self.stories(script, "--clustered", "--strategy", "repair")
        self.assertEqual((result["passed"], result["commands"]), (None, ["book", "room", "fine"]))
        self.assertIn("self.lines = []", self.requests[2][-1]["content"])
        self.assertTrue(all((self.out / link).exists() for link in Page(self.out / "report.html").values("href")))
        for stingy in (("--strategy", "repair", "--budget", 1), ("--strategy", "direct", "--budget", 5)):
            self.assertEqual(self.stories(script, "--clustered", *stingy)["commands"], ["book", "fine"])

    def test_a_test_by_the_tester_fails_nothing_but_is_told(self):
        result = self.stories(team(book=block("class App:\n    def book(self, name): return 7")), "--clustered")
        self.assertEqual(result["parts"][0]["fault"], "")
        self.assertIn("Part 1 fails a test by the tester", self.done.stderr)

    def test_after_a_failed_first_step_the_next_begins_the_program(self):
        result = self.stories(team(book="I cannot."), "--clustered", "--strategy", "direct")
        self.assertEqual(result["commands"], ["room", "fine"])

    def test_a_dead_server_costs_only_the_step_under_way(self):
        self.stories(team(room=Raw(400, {"error": "no"})), "--clustered", "--strategy", "direct")
        self.assertEqual(self.done.returncode, 3)
        self.assertIn("[1]", self.typed("book 1\n"))

    def test_the_whole_backlog_and_a_replay(self):
        self.stories(team(), "--strategy", "cot")
        self.assertEqual(self.requests[0][-1]["content"].count("- As a"), 18)
        self.assertIn("step by step", self.requests[0][-1]["content"])
        live = self.stories(team(), "--clustered")
        again = self.stories([""], "--clustered", "--replay", self.out / "transcript.jsonl")
        self.assertEqual((again["files"], again["estimate"]), (live["files"], live["estimate"]))
        self.assertEqual((again["source"], self.requests), ("replay", []))

    def test_nothing_is_recovered_from_code_that_does_nothing(self):
        cut = Text("```python\nimport os\nimport sys\n", finish="length")
        for reply in ("I cannot.", block("class App:\n    def lend(self): pass"), cut):
            for way in ((), ("--clustered",)):
                result = self.stories([reply], "--strategy", "direct", "--max-tokens", 50, *way)
                self.assertEqual((self.done.returncode, result["estimate"], result["files"], result["credibility"]),
                                 (1, None, {}, {"score": 0}))
                self.assertNotIn("Write the user stories", json.dumps(self.requests))
        self.assertIn("cut off at the token limit", self.done.stderr)

    def test_a_placeholder_among_commands_fails_and_is_not_recovered(self):
        code = f"class App:\n    def lend(self): pass\n    def count(self): return {HOSTILE!r}"
        result = self.stories([block(code), RECOVERED], "--strategy", "direct")
        self.assertEqual((result["passed"], result["checks"][-1]["fault"]),
                         (False, "Only a placeholder was written for lend."))
        self.assertNotIn("lend", self.requests[-1][-1]["content"])
        self.assertEqual(Page(self.out / "report.html").active(), [])

    def test_the_token_limit_is_named_when_it_cuts_the_recovery(self):
        result = self.stories([Text(RECOVERED, finish="length")], "--from", SAMPLE)
        self.assertIn("raise --max-tokens", result["notes"][-1])

    def test_a_comparison_builds_and_says_why_a_build_failed(self):
        out = support.folder(self) / "out"
        with Server(team(fine=block("import os"))) as server:
            support.cli("compare", "--stories", SAMPLE, "--strategy", "direct", "--strategy", "clustered-direct",
                        "--model", "m", "--out", out, env={"OLLAMA_HOST": server.url})
        self.assertEqual({row["strategy"]: (row["calls"], row["failure"]) for row in sheet(out)},
                         {"direct": ("1", ""), "clustered-direct": ("3", "the agents' checks")})

    def test_a_backlog_beyond_the_context(self):
        self.stories([Raw(400, {"error": "the input length exceeds the context length"})], "--strategy", "direct")
        self.assertEqual(self.done.returncode, 3)
        self.assertIn("add --clustered", self.done.stderr)
        self.assertFalse((self.out / "result.json").exists())

    def test_from_a_folder(self):
        folder = support.folder(self)
        (folder / "loans.py").write_text("def lend(): pass  # a secret\n")
        (folder / "old.py").write_text("print 'hello'\n")
        result = self.stories([RECOVERED], "--from", folder)
        self.assertEqual((self.done.returncode, len(self.requests), len(result["estimate"]["recovered"])), (0, 1, 2))
        self.assertRegex(self.requests[0][-1]["content"], r"lend\(\):\s+pass\s+print 'hello'")
        self.assertIn("old.py is not valid Python", result["notes"][-1])

    def test_bad_usage_calls_no_model(self):
        folder = support.folder(self)
        (folder / "big.py").write_text("x = 1\n" * 3000)
        (folder / "idle.py").write_text("import os\ndef lend(): pass\n")
        for args, message in ((("--from", folder / "no.py"), "cannot be read"), (("--k", 2), "add --clustered"),
                              (("--from", support.folder(self)), "holds no code"),
                              (("--from", folder / "idle.py"), "no code that does anything"),
                              (("--from", folder, "--budget", 1), "more than 1 model call")):
            self.stories([""], *args)
            self.assertEqual((self.done.returncode, self.requests, self.out.exists()), (2, [], False))
            self.assertIn(message, self.done.stderr)


class Versions(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.box = sandbox.Sandbox()
        cls.addClassCleanup(cls.box.close)

    def fault(self, code):
        return Program({"main.py": code}).fault(Program({}), self.box)

    def test_code_that_only_prepares_does_nothing(self):
        for code in ("import os", "GAMES = {}", "class App:\n    def __init__(self): self.games = {}",
                     "def main(): ...\nif __name__ == '__main__': main()",
                     "def helper(): return 1\nclass App:\n    def play(self): return None"):
            self.assertEqual(self.fault(code), prompts.DOES_NOTHING, code)

    def test_a_command_may_refuse_its_arguments(self):
        for body in ("raise ValueError('no game')", "return {}[name]", "return name.strip()", "return {}.get(name).x"):
            self.assertEqual(self.fault(f"class App:\n    def play(self, name): {body}"), "", body)

    def test_a_crash_that_no_argument_excuses_is_a_fault(self):
        for body, why in (("return games", "NameError"), ("return [].add(name)", "AttributeError"),
                          ("return self.play()", "TypeError"), ("return {}.keys()[0]", "TypeError"),
                          ("raise SystemExit(3)", "does not run")):
            self.assertIn(why, self.fault(f"class App:\n    def play(self, name): {body}"))
        self.assertIn("does not run", self.fault("class App:\n  def __init__(self, x): pass\n  def go(self): return 1"))

    def test_a_program_without_app_is_started_as_it_is(self):
        for code in ("print(input())", "import argparse\nargparse.ArgumentParser().error('give a name')"):
            self.assertEqual(self.fault(code), "", code)
        self.assertIn("ZeroDivisionError", self.fault("if __name__ == '__main__': print(1 / 0)"))

    def test_the_console(self):
        code = ("class Game:\n    def __init__(self, name): self.name = name\n"
                "class App:\n    def new(self, name: str, size=2): return [Game(name), size]\n"
                "    def drop(self, name): {1: 0}.pop(name)\n    def _hidden(self): return 1")
        answers = {"new 7 8": "[{'name': '7'}, 8]", "new 'a b'": "[{'name': 'a b'}, 2]", "drop 1": "Done.",
                   "new": "Usage: new NAME [SIZE]", "drop x": "drop failed: KeyError: 'x'",
                   "new 'a": "No closing quotation.", "_hidden": "The commands are:\n  new NAME [SIZE]\n  drop NAME"}
        typed = "\n".join([*answers, "quit", "drop 1"])
        check = f"assert run({typed!r}).split('\\n> ')[1:] == {[*answers.values(), '']!r}"
        verdict = self.box.check(Program({"poker/app.py": code}).runnable(), [check])
        self.assertTrue(verdict.passed, verdict.outcomes)


class Parts(unittest.TestCase):
    def test_a_step_names_a_few_methods_however_many_there_are(self):
        names = [*(f"step_{number}" for number in range(200)), "pay_fine"]
        program = Program({"main.py": "class App:\n" + "".join(f"    def {name}(self): return 1\n" for name in names)})
        named = re.findall(r"App\.(\w+)", building.describe(["I want to waive a fine"], program))
        self.assertEqual((named[:3], len(named)), (["__init__", "step_0", "pay_fine"], building.KNOWN + 1))

    def test_pieces_follow_the_backlog(self):
        pieces = building.by_cluster([grouping.Cluster([3, 1, 2], ["room"], 1), grouping.Cluster([0], ["book"], 0)])
        self.assertEqual(pieces, [("book", [0]), ("room", [1, 2, 3])])

    def test_a_large_cluster_is_split_evenly(self):
        pieces = building.by_cluster([grouping.Cluster(list(range(25)), ["loan"], 0)])
        self.assertEqual([piece.members for piece in pieces], [[*range(8)], [*range(8, 16)], [*range(16, 25)]])

    def test_excerpts_are_small_and_lose_nothing(self):
        sources = ["def f():\n" + "    x = 1\n" * 2000, "y" * 15000, "a = 1\n\n\nb = 2"]
        excerpts = recovery.excerpts(sources)
        self.assertLessEqual(max(map(len, excerpts)), recovery.EXCERPT + 2)
        self.assertEqual("".join("".join(excerpts).split()), "".join("".join(sources).split()))

    def test_a_quoted_story_without_the_template_is_removed_too(self):
        story = "Let the cook print any recipe on paper"
        self.assertEqual(recovery.bare(f"print({story!r}, 'recipe')", [story]), "print('', 'recipe')")

    def test_half_a_story_at_the_token_cap_is_not_counted(self):
        reply = Reply("As a cook, I want to print.\nAs a cook, I want to ra", cut=True)
        self.assertEqual(recovery.estimate(["Print"], [reply])["recovered"], ["As a cook, I want to print."])
