"""The main job, through the real command line and sandbox, with only the model scripted."""

import json
import os
import signal
import subprocess
import sys
import threading
import unittest

import tasks
from tests.server import Raw, Server, Text, role_of
from tests.support import cli, command, environment, folder, heed_ctrl_c


def block(code):
    return f"```python\n{code}\n```"


RIGHT = "import re\ndef slugify(title):\n    return '-'.join(re.sub(r'[^a-z0-9 -]', '', title.lower()).split())"
FITS_EXAMPLES = "import re\ndef slugify(title):\n    return re.sub(r'[^a-z0-9 ]', '', title.lower()).replace(' ', '-')"
WRONG = "def slugify(title):\n    return title"
EASY_TESTS = block("assert slugify('A B') == 'a-b'\nassert slugify('') == ''")
SHARP_TESTS = block("assert slugify('A B') == 'a-b'\nassert slugify(' a  b') == 'a-b'")


def team(*codes, tests=EASY_TESTS):
    return {"architect": ["Lower it, then split it."], "engineer": [block(code) for code in codes],
            "tester": [tests, "Split on any run of spaces."]}


class Solving(unittest.TestCase):
    def solve(self, script, *args, task=("--task", "slugify"), status=0):
        self.home = getattr(self, "home", None) or folder(self)
        with Server(script) as server:
            self.done = cli(*task, "--model", "m", "--json", *args, cwd=self.home, env={"OLLAMA_HOST": server.url})
        self.assertEqual(self.done.returncode, status, self.done.stderr)
        self.requests = server.requests
        self.roles = [role_of(body) for body in server.requests]
        self.prompts = [body["messages"][-1]["content"] for body in server.requests]
        result = json.loads(self.done.stdout)
        self.run_dir = self.home / result.get("run_dir", "")
        return result


class TheTeam(Solving):
    def test_all_three_speak_and_the_result_is_whole(self):
        result = self.solve(team(RIGHT))
        self.assertEqual(self.roles, ["architect", "engineer", "tester"])
        self.assertEqual((result["passed"], result["source"], result["hidden"]["passed"]), (True, "live", 3))
        self.assertEqual((result["usage"]["calls"], result["metrics"]["lloc"]), (3, 3))
        self.assertIn("Lower it, then split it.", self.prompts[1])
        self.assertEqual(sorted(os.listdir(self.run_dir)), [
            "Dockerfile", "report.html", "requirements.txt", "result.json", "solution.py", "test_solution.py",
            "transcript.jsonl"])
        self.assertEqual(json.loads((self.run_dir / "result.json").read_text()), result)
        self.assertEqual((self.run_dir / "solution.py").read_text(), result["code"])

    def test_the_tester_is_not_shown_the_examples_that_it_would_copy(self):
        self.solve(team(RIGHT))
        self.assertEqual(["Data Science 101" in prompt for prompt in self.prompts], [True, True, False])
        self.assertIn("join the words with one hyphen", self.prompts[2])

    def test_each_system_message_names_one_role(self):
        self.solve(team(WRONG, RIGHT))
        for body in self.requests:
            first = body["messages"][0]["content"].partition(".")[0]
            self.assertEqual(sum(role in first for role in ("architect", "engineer", "tester")), 1)

    def test_the_tester_catches_a_bug_that_the_examples_miss(self):
        result = self.solve(team(FITS_EXAMPLES, RIGHT, tests=SHARP_TESTS))
        self.assertEqual(self.roles, ["architect", "engineer", "tester", "tester", "engineer"])
        self.assertNotIn("re.sub", self.prompts[2])
        for fact in ("slugify(' a  b') returned '-a--b', expected 'a-b'", FITS_EXAMPLES, "Split on any", "Lower it"):
            self.assertIn(fact, self.prompts[4])
        self.assertEqual([attempt["report"]["passed"] for attempt in result["attempts"]], [False, True])

    def test_an_exception_is_reported_with_its_line_and_values(self):
        self.solve(team("def slugify(title):\n    size = len(title)\n    return title[size]", RIGHT))
        for fact in ("IndexError", "line 3", "size", "13"):
            self.assertIn(fact, self.prompts[-1])

    def test_an_undefined_name_fails_the_report_though_no_check_reaches_it(self):
        lurking = RIGHT.replace("    return", "    if title == '?':\n        oops()\n    return")
        result = self.solve(team(lurking, RIGHT))
        self.assertIn("undefined name 'oops'", self.prompts[-1])
        self.assertEqual(result["chosen"], 1)

    def test_wrong_tests_never_outvote_the_examples(self):
        tests = block("\n".join(f"assert slugify('X {n}') == 'X {n}'" for n in range(6)))
        result = self.solve(team(RIGHT, WRONG, tests=tests))
        self.assertEqual((result["chosen"], result["tests"]), (0, []))
        self.assertLess(result["usage"]["calls"], 15)

    def test_the_best_attempt_is_kept_not_the_last(self):
        result = self.solve(team("def slugify(title):\n    return 'hello-world'", WRONG), "--budget", 7, status=1)
        self.assertEqual((result["chosen"], result["usage"]["calls"]), (0, 7))

    def test_a_reply_without_code_is_feedback(self):
        self.solve({**team(), "engineer": ["Sorry, I cannot.", block(RIGHT)]})
        self.assertIn("no Python code", self.prompts[-1])

    def test_no_code_at_all_is_a_plain_failure(self):
        result = self.solve(["Sorry."], "--budget", 4, status=1)
        self.assertEqual((result["code"], result["metrics"], result["credibility"]["score"]), ("", None, 0))

    def test_a_small_budget_goes_to_the_engineer_first(self):
        for budget, roles in ((1, ["engineer"]), (2, ["engineer", "tester"])):
            self.solve(team(WRONG), "--budget", budget, status=1)
            self.assertEqual(self.roles, roles)

    def test_each_role_may_have_its_own_model(self):
        self.solve(team(RIGHT), "--architect-model", "big", "--tester-model", "small")
        self.assertEqual([body["model"] for body in self.requests], ["big", "m", "small"])

    def test_sampling_options_reach_every_call_and_seeds_differ(self):
        self.solve(team(WRONG, WRONG, RIGHT), "--temperature", 0.3, "--max-tokens", 77, "--seed", 5)
        chosen = [body["options"] for body in self.requests]
        self.assertEqual({(each["temperature"], each["num_predict"]) for each in chosen}, {(0.3, 77)})
        self.assertEqual(len({each["seed"] for each in chosen}), len(chosen))


class HiddenChecks(Solving):
    def test_none_appears_in_any_request(self):
        source = ('ANSWERS = {"canary-in": "canary-out"}\n'
                  'def reference(text):\n    return "canary-reference"\n'
                  'def echo(text):\n    """Say it back.\n\n    >>> echo("a")\n    \'a\'\n    """  # canary-comment\n'
                  'assert echo("canary-call") == "canary-expected"\n'
                  'def test_table():\n    for key in ANSWERS:\n        assert echo(key) == reference(key)\n')
        path = folder(self) / "echo.py"
        path.write_text(source)
        for strategy in ("team", "direct", "examples", "cot", "repair", "sample"):
            script = team("def echo(text):\n    return 0", "def echo(text):\n    return text",
                          tests="assert echo(1) == 1")
            self.solve(script, "--strategy", strategy, task=("--task", path), status=1)
            self.assertNotIn("canary", json.dumps(self.requests) + (self.run_dir / "test_solution.py").read_text())

    def test_no_built_in_brief_holds_one(self):
        for task in tasks.load("all"):
            for check in task.hidden:
                self.assertNotIn(check.removeprefix("assert ").partition(" == ")[0], "\n".join(map(str, task.brief)))

    def test_failing_them_is_reported_and_costs_no_further_call(self):
        result = self.solve(team(FITS_EXAMPLES, RIGHT), status=1)
        self.assertEqual(self.roles, ["architect", "engineer", "tester"])
        self.assertEqual((result["passed"], result["hidden"]["passed"], result["shown"]["passed"]), (False, 1, 2))
        self.assertIn("FAILED: 1 of 3 hidden checks", self.done.stderr)

    def test_without_any_the_result_is_unverified(self):
        script = team("def twice(x):\n    return 2 * x", tests="assert twice(2) == 4")
        result = self.solve(script, task=("--describe", "double a number"))
        self.assertEqual((result["passed"], result["verified"], result["hidden"]["total"]), (None, False, 0))
        self.assertEqual(result["tests"], ["assert twice(2) == 4"])
        self.assertIn("`twice(x)`", self.prompts[2])
        self.assertNotIn("2 * x", self.prompts[2])
        self.assertIn("UNVERIFIED", self.done.stderr)


class Strategies(Solving):
    def test_single_calls(self):
        cases = ("direct", False, False), ("examples", True, False), ("cot", True, True)
        for strategy, shows_examples, reasons in cases:
            self.solve(team(WRONG, RIGHT), "--strategy", strategy, "--budget", 9, status=1)
            self.assertEqual(self.roles, ["engineer"])
            self.assertEqual(("hello-world" in self.prompts[0], "step by step" in self.prompts[0]),
                             (shows_examples, reasons))

    def test_repair_feeds_failures_back_and_sample_does_not(self):
        for strategy in ("repair", "sample"):
            self.solve(team(WRONG, WRONG, RIGHT, WRONG), "--strategy", strategy)
            self.assertEqual(self.roles, ["engineer"] * 3)
            self.assertEqual("returned 'Hello, World!'" in self.prompts[2], strategy == "repair")


class Programs(Solving):
    ADD = "import sys\nfor line in sys.stdin:\n    print(sum(map(int, line.split())))"

    def test_the_tester_drives_a_program_and_its_tests_are_kept(self):
        script = team("print(0)", self.ADD, tests=block('assert "5" in run("2 3\\n")'))
        result = self.solve(script, task=("--describe", "a CLI that adds the numbers on each line"))
        self.assertEqual((result["chosen"], result["coverage"]["percent"]), (1, 100))
        kept = subprocess.run([sys.executable, "-m", "unittest"], cwd=self.run_dir, capture_output=True, text=True)
        self.assertIn("Ran 1 test", kept.stderr)
        self.assertEqual(kept.returncode, 0)

    def test_a_change_reruns_the_kept_tests_and_shows_the_difference(self):
        self.solve(team(self.ADD, tests='assert "5" in run("2 3\\n")'), task=("--describe", "a CLI that adds numbers"))
        breaks, keeps = "print('usage')", "import sys\nif sys.argv[1:]:\n    print('usage')\n" + self.ADD
        result = self.solve(team(breaks, keeps, tests='assert "usage" in run("", "-h")'), "--from", self.run_dir,
                            task=("--describe", "with -h it prints the usage"))
        for part in ("a CLI that adds numbers", "it prints the usage", self.ADD):
            self.assertIn(part, self.prompts[1])
        self.assertEqual((result["chosen"], len(result["tests"]), result["previous_metrics"]["lloc"]), (1, 2, 3))
        self.assertIn("+    print('usage')", self.done.stderr)
        self.assertIn("1 of 1 still pass", self.done.stderr)


class RunFolder(Solving):
    def test_a_replay_gives_the_same_result_without_a_server(self):
        live = self.solve(team(WRONG, WRONG, FITS_EXAMPLES, RIGHT, tests=SHARP_TESTS))
        again = json.loads(cli("--task", "slugify", "--replay", self.run_dir / "transcript.jsonl", "--json").stdout)
        self.assertEqual((again["source"], again["code"], again["attempts"]),
                         ("replay", live["code"], live["attempts"]))

    def test_a_folder_with_files_in_it_is_refused_before_any_call(self):
        taken = folder(self)
        (taken / "solution.py").write_text("mine")
        self.solve(team(RIGHT), "--out", taken, status=2)
        self.assertEqual((self.requests, (taken / "solution.py").read_text()), ([], "mine"))

    def test_a_dead_server_is_no_verdict_and_keeps_the_work(self):
        self.solve({**team(WRONG), "tester": [Raw(401, {"error": "no"})]}, "--out", "here", status=3)
        self.assertEqual(sorted(os.listdir(self.home / "here")), ["solution.py", "transcript.jsonl"])

    @unittest.skipIf(os.name == "nt", "sends SIGINT")
    def test_ctrl_c_keeps_the_transcript_and_the_best_attempt(self):
        home, stalled, released = folder(self), threading.Event(), threading.Event()
        replies = ["A plan.", block(FITS_EXAMPLES), SHARP_TESTS]

        def script(body):
            if replies:
                return replies.pop(0)
            stalled.set()
            released.wait(60)
            return ""

        with Server(script) as server, subprocess.Popen(
            command("--task", "slugify", "--model", "m", "--out", home), env=environment(OLLAMA_HOST=server.url),
            stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True,
            preexec_fn=heed_ctrl_c,
        ) as process:
            self.assertTrue(stalled.wait(60))
            process.send_signal(signal.SIGINT)
            _, errors = process.communicate(timeout=60)
            released.set()
        self.assertEqual((process.returncode, errors), (130, "threehats: interrupted\n"))
        self.assertEqual((home / "solution.py").read_text().strip(), FITS_EXAMPLES)
        self.assertEqual(len((home / "transcript.jsonl").read_text().splitlines()), 3)


class Screen(unittest.TestCase):
    def test_control_characters_never_reach_the_terminal(self):
        script = {"architect": [Text("a\x1b[2J\x9b\x07\rPASSED")], "tester": [""],
                  "engineer": [block("def slugify(title):\n    raise ValueError('\\x1b]0;x\\x07 \\u2713')")]}
        with Server(script) as server:
            done = cli("--task", "slugify", "--model", "m", "--budget", 3, "--show-prompts",
                       env={"OLLAMA_HOST": server.url, "PYTHONIOENCODING": "ascii"})
        self.assertEqual((done.returncode, done.stderr), (1, ""))
        self.assertNotRegex(done.stdout, "[\x00-\x08\x0b-\x1f\x7f-\x9f]")
        self.assertIn("  > [system] You are the tester.", done.stdout)

    def test_bad_usage_is_one_line_and_status_2(self):
        cases = {("--task", "nope"): "slugify, parse_duration", ("--task", "all"): "compare", (): "--task slugify",
                 ("--task", "slugify", "--strategy", "x"): "team, direct", ("--budget", "0"): "whole number",
                 ("--describe", " "): "empty", ("--task", "gone.py"): "gone.py", ("grde",): "grde"}
        for args, hint in cases.items():
            done = cli(*args)
            self.assertEqual((done.returncode, done.stdout, done.stderr.count("\n")), (2, "", 1), args)
            self.assertIn(hint, done.stderr)

    def test_tasks_lists_every_built_in_one(self):
        listed = json.loads(cli("tasks", "--json").stdout)["tasks"]
        self.assertEqual([(each["name"], each["summary"]) for each in listed],
                         [(task.brief.name, task.brief.description.split("\n")[0]) for task in tasks.load("all")])
