"""`stories` in both directions, with a scripted model and the real sandbox."""

import contextlib
import io
import json
import re
import unittest

import agents
import sandbox
from lab import stories
from lab.cluster import grouping, reading
from lab.stories import building, recovery
from parts import transcript
from parts.models.chat import Reply
from tests import support
from tests.server import Raw, Server, Text, role_of

SAMPLE = support.ROOT / "docs" / "examples" / "library.txt"
RECOVERED = "Here they are:\n1. As a user, I want to borrow books.\n2. As a user, I want to order pizza.\n"
PROGRAM = '''```python
def handle():
    """As a member, I want to renew the loan of a book."""
    return "{subject}"  # so that I can finish reading it

if __name__ == "__main__":
    print(handle())
```'''


def team(broken=None):
    """A model whose program prints the subject of the stories that it is shown."""

    def reply(body):
        prompt = body["messages"][-1]["content"]
        if "Write the user stories" in prompt:
            return RECOVERED
        subject = max(("book", "room", "fine"), key=prompt.count)
        code = PROGRAM.format(subject=subject).replace("def ", "@missing\ndef " if subject == broken else "def ")
        tests = f"```python\nassert handle() == '{subject}'\n```"
        return {"architect": "Print the subject.", "engineer": code, "tester": tests}[role_of(body)]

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

    def test_cluster_by_cluster_and_back(self):
        result = self.stories(team(), "--clustered")
        self.assertEqual((self.done.returncode, result["passed"], result["verified"]), (0, None, False))
        self.assertEqual(sorted(n for part in result["parts"] for n in part["stories"]), list(range(18)))
        self.assertEqual([each["new"] for each in result["renamed"]], ["handle_2", "handle_3"])
        self.assertIn({"check": "Part 2 still passes its 1 test", "passed": True, "fault": ""}, result["checks"])
        self.assertEqual(result["usage"]["calls"], len(self.requests))
        with sandbox.Sandbox() as box:
            code = (self.out / "solution.py").read_text(encoding="utf-8")
            self.assertTrue(box.check(code, [r"assert run('', '3') == 'fine\n'"]).passed)
        self.assertIn(0, [match["story"] for match in result["estimate"]["covered"]])
        self.assertIn(1, [match["story"] for match in result["estimate"]["missing"]])
        self.assertEqual([match["story"] for match in result["estimate"]["invented"]], [1])
        self.assertRegex((self.out / "report.html").read_text(encoding="utf-8"), "(?s)Not verified.*not a test")
        self.assertNotRegex(json.dumps(self.requests[-1]), "renew|finish reading|member")
        for system, *_ in self.requests:
            self.assertEqual(len(re.findall("architect|engineer|tester", system["content"].split(".")[0])), 1)

    def test_a_part_that_does_not_load_is_left_out_and_named(self):
        result = self.stories(team(broken="room"), "--clustered", "--strategy", "direct")
        self.assertEqual((self.done.returncode, result["passed"]), (1, False))
        self.assertEqual([bool(part["fault"]) for part in result["parts"]], [False, True, False])
        self.assertIn("no code that loads for 6 of 18 stories", self.done.stderr)
        self.assertNotIn("missing", result["code"])

    def test_the_whole_backlog_and_its_replay(self):
        live = self.stories(team(), "--strategy", "cot")
        self.assertEqual(self.requests[0][-1]["content"].count("- As a"), 18)
        again = self.stories([""], "--strategy", "cot", "--replay", self.out / "transcript.jsonl")
        self.assertEqual((again["code"], again["estimate"]), (live["code"], live["estimate"]))
        self.assertEqual((again["source"], self.requests), ("replay", []))

    def test_a_model_that_gives_no_code(self):
        for way in ((), ("--clustered",)):
            result = self.stories(["I cannot."], "--strategy", "direct", *way)
            self.assertEqual((self.done.returncode, result["estimate"], result["credibility"]), (1, None, {"score": 0}))

    def test_the_token_limit_is_named_as_a_cause(self):
        half = Text("```python\ndef lend(book):\n    if book ==", finish="length")
        result = self.stories([half], "--strategy", "cot")
        self.assertRegex(result["checks"][0]["fault"], "syntax error.*token limit")
        result = self.stories([Text(RECOVERED, finish="length")], "--from", SAMPLE)
        self.assertIn("raise --max-tokens", result["notes"][-1])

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
        for args, message in ((("--from", folder / "no.py"), "cannot be read"), (("--k", 2), "add --clustered"),
                              (("--from", support.folder(self)), "holds no code"),
                              (("--from", folder, "--budget", 1), "more than 1 model call")):
            self.stories([""], *args)
            self.assertEqual((self.done.returncode, self.requests, self.out.exists()), (2, [], False))
            self.assertIn(message, self.done.stderr)


class Parts(unittest.TestCase):
    def test_solve_as_compare_calls_it(self):
        model = transcript.Replay([{"role": "engineer", "reply": PROGRAM}] * 3)
        folder = support.folder(self)
        with sandbox.Sandbox() as box, contextlib.redirect_stderr(io.StringIO()):
            result = stories.solve(reading.read(str(SAMPLE)), True, model, box,
                                   agents.Settings(strategy="direct"), str(folder))
        self.assertEqual((result["strategy"], result["usage"]["calls"]), ("clustered-direct", 3))
        self.assertEqual(json.loads((folder / "result.json").read_text())["code"], result["code"])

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
