"""The main job, through the real command line and sandbox, with only the model scripted."""

import json
import os
import signal
import subprocess
import sys
import threading
import unittest

import tasks
from tests.scripts import FITS_EXAMPLES, RIGHT, SHARP_TESTS, WRONG, block, team
from tests.server import Raw, Server, Text, delta, role_of, sse
from tests.support import cli, command, environment, folder, heed_ctrl_c


def argument(lines):
    """A reply that gives wrong code, doubts it for so many lines, and then mends it."""
    doubts = "".join(f"Let me think about case {number} again.\n" for number in range(lines))
    return f"{block(WRONG)}\n{doubts}{block(RIGHT)}"


class Solving(unittest.TestCase):
    def solve(self, script, *args, task=("--task", "slugify"), status=0, stdin=""):
        self.home = getattr(self, "home", None) or folder(self)
        with Server(script) as server:
            self.done = cli(*task, "--model", "m", "--json", *args, cwd=self.home, stdin=stdin,
                            env={"OLLAMA_HOST": server.url})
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
        self.assertEqual(self.roles, ["architect", "engineer", "tester", "engineer", "engineer", "engineer"])
        self.assertEqual((result["sure"], result["disputes"], result["judged"]), (True, [], "apart"))
        self.assertEqual(result["files"], {"solution.py": result["code"]})
        self.assertEqual((result["passed"], result["source"], result["hidden"]["passed"]), (True, "live", 3))
        self.assertEqual((result["usage"]["calls"], result["metrics"]["lloc"]), (6, 3))
        self.assertEqual(["Lower it" in prompt for prompt in self.prompts], [False, True] + [False] * 4)
        self.assertEqual(sorted(os.listdir(self.run_dir)), [
            "Dockerfile", "report.html", "requirements.txt", "result.json", "solution.py", "test_solution.py",
            "transcript.jsonl"])
        self.assertEqual(json.loads((self.run_dir / "result.json").read_text()), result)
        self.assertEqual((self.run_dir / "solution.py").read_text(), result["code"])

    def test_every_prompt_starts_with_the_whole_task(self):
        self.solve(team(WRONG, RIGHT))
        self.assertEqual(len({body["messages"][0]["content"] for body in self.requests}), 1)
        self.assertIn("data-science-101", os.path.commonprefix(self.prompts))

    def test_each_fresh_draft_is_asked_for_in_other_words(self):
        self.solve(team(RIGHT))
        self.assertEqual(len(set(self.prompts)), 6)

    def test_a_lone_pass_among_failures_ends_the_run_unsure(self):
        result = self.solve(team(RIGHT, WRONG))
        self.assertEqual((result["chosen"], len(result["attempts"]), result["sure"]), (0, 5, False))

    def test_the_testers_own_solution_is_an_attempt(self):
        result = self.solve(team(RIGHT, tests=block(f"{RIGHT}\nassert slugify('A') == 'a'")))
        self.assertEqual([attempt["kind"] for attempt in result["attempts"]], ["plan", "tester"])
        self.assertEqual((result["sure"], result["usage"]["calls"]), (True, 3))

    def test_an_input_exposes_a_bug_that_the_examples_miss(self):
        result = self.solve(team(FITS_EXAMPLES, RIGHT, tests=SHARP_TESTS))
        self.assertNotIn("re.sub", "".join(self.prompts))
        self.assertEqual((result["chosen"], result["sure"]), (1, False))
        disputed = {dispute["call"]: dispute["answers"] for dispute in result["disputes"]}
        self.assertEqual(disputed["slugify(' a  b')"], [{"answer": "'a-b'", "attempts": [1, 2, 3]},
                                                        {"answer": "'-a--b'", "attempts": [0]}])
        self.assertRegex(self.done.stderr, r"Not sure.*\n  - slugify\(.*: 3 attempts give .*; 1 attempt gives")
        self.assertIn("Where attempts differ", (self.run_dir / "report.html").read_text("utf-8"))
        self.assertLess(result["credibility"]["score"], self.solve(team(WRONG, RIGHT))["credibility"]["score"] - 15)

    def test_an_input_that_was_never_tried_is_no_dispute(self):
        hangs = RIGHT.replace("    return", "    while title.startswith('slow'):\n        pass\n    return")
        slow = [f"slugify('slow {number}')" for number in range(4)]
        result = self.solve(team(hangs, RIGHT, tests=block("\n".join([*slow, "slugify('a')"]))))
        self.assertEqual([dispute["call"] for dispute in result["disputes"]], slow)

    def test_attempts_that_failed_cost_no_credibility(self):
        first, later = (self.solve(team(*codes))["credibility"]["score"] for codes in ([RIGHT], [WRONG, WRONG, RIGHT]))
        self.assertAlmostEqual(first, later, delta=1)

    def test_an_exception_is_reported_with_its_line_and_values(self):
        self.solve(team("def slugify(title):\n    size = len(title)\n    return title[size]", RIGHT))
        for fact in ("IndexError", "line 3", "size", "13"):
            self.assertIn(fact, self.prompts[3])

    def test_an_undefined_name_counts_only_when_it_is_reached(self):
        lurking = RIGHT.replace("    return", "    if title == 'Ω':\n        oops()\n    return")
        self.assertEqual(self.solve(team(lurking, RIGHT))["chosen"], 0)
        result = self.solve(team(lurking, RIGHT, tests="assert slugify('Ω') == ''"))
        self.assertIn("oops", result["attempts"][0]["report"]["results"][0])
        self.assertEqual(result["chosen"], 1)

    def test_wrong_tests_neither_fail_code_nor_order_a_repair(self):
        tests = block("\n".join(f"assert slugify('X {n}') == 'X {n}'" for n in range(6)))
        result = self.solve(team(RIGHT, tests=tests))
        self.assertEqual((result["sure"], result["tests"], result["usage"]["calls"]), (True, [], 6))

    def test_an_input_that_raises_fails_nothing(self):
        code = "def root(x):\n    if x < 0:\n        raise ValueError(x)\n    return x ** 0.5"
        result = self.solve(team(code, tests="print(root(-1))\nprint(root(4))"),
                            task=("--describe", "a function `root(x)`, which raises ValueError below 0"))
        self.assertEqual((result["passed"], result["sure"]), (None, True))

    def test_identical_failures_end_the_run(self):
        self.assertEqual(len(self.solve(team(WRONG), status=1)["attempts"]), 6)

    def test_what_needs_no_judgement_is_mended_without_a_call(self):
        careless = RIGHT.replace("import re\n", "").replace("slugify", "make_slug")
        result = self.solve(team(careless), "--strategy", "direct")
        self.assertEqual(len(result["attempts"][0]["mends"]), 2)
        self.assertIn("import re", (self.run_dir / "report.html").read_text("utf-8"))

    def test_a_draft_that_the_model_rejects_is_not_its_answer(self):
        reply = f"{block(WRONG)}\nNo, that is wrong:\n{block(RIGHT)}"
        for strategy in ("direct", "sample"):
            self.assertEqual(len(self.solve([reply], "--strategy", strategy)["attempts"]), 1)

    def test_a_long_argument_is_heard_out_until_an_attempt_has_passed(self):
        result = self.solve({**team(), "engineer": [argument(60)]}, "--budget", 4)
        self.assertEqual([attempt["report"]["passed"] for attempt in result["attempts"]], [True, False])
        self.assertTrue(self.solve({**team(), "engineer": [argument(20)]})["sure"])

    def test_a_very_long_one_gives_way_to_the_next_draft_if_there_is_one(self):
        result = self.solve([block(WRONG), argument(130), block(RIGHT)], "--strategy", "sample")
        self.assertEqual([attempt["report"]["passed"] for attempt in result["attempts"]], [False, False, True])

    def test_a_model_that_always_argues_at_length_is_heard_out_in_the_end(self):
        for options, attempts in ((), 6), (("--budget", 5), 4), (("--strategy", "direct"), 1):
            result = self.solve({**team(tests=block(WRONG)), "engineer": [argument(130)]}, "--think", "off",
                                *options)
            self.assertEqual(result["chosen"] + 1, attempts)

    def test_the_plan_ends_with_its_list(self):
        steps = "1. Lower it.\n2. Clean it.\n3. Split it.\n4. Join it."
        pieces = delta(f"{steps}\n\n"), delta("In"), delta(" short.", "stop")
        with Server({**team(RIGHT), "architect": [Raw(200, sse(*pieces))]},
                    props={"total_slots": 1, "chat_template": "enable_thinking"}) as server:
            done = cli("--task", "slugify", "--model", "m", "--base-url", f"{server.url}/v1", "--json",
                       cwd=folder(self))
        self.assertEqual(json.loads(done.stdout)["plan"], steps)

    def test_a_tester_that_runs_on_within_a_line_is_not_asked_again(self):
        result = self.solve(team(RIGHT, tests="```python\nassert slugify('A') == 'a'\nassert slugify('" + "c5 " * 900))
        self.assertEqual((self.roles.count("tester"), result["tests"]), (1, ["assert slugify('A') == 'a'"]))

    def test_a_cut_that_remains_is_named(self):
        result = self.solve([Text("```python\ndef slugify(title", "length")], "--strategy", "direct", "--max-tokens", 9,
                            status=1)
        self.assertEqual((result["usage"]["cut"], result["attempts"][0]["ending"]), (1, "cut off"))
        self.assertIn("cut off at the token limit", self.done.stderr)

    def test_the_best_attempt_is_kept_not_the_last(self):
        result = self.solve(team("def slugify(title):\n    return 'hello-world'", WRONG), "--budget", 7, status=1)
        self.assertEqual((result["chosen"], result["usage"]["calls"]), (0, 7))

    def test_a_reply_without_code_is_feedback(self):
        self.solve({**team(), "engineer": ["Sorry, I cannot.", block(RIGHT)]})
        self.assertIn("no Python code", self.prompts[3])

    def test_no_code_at_all_is_a_plain_failure(self):
        result = self.solve(["Sorry."], "--budget", 4, status=1)
        self.assertEqual((result["code"], result["metrics"], result["credibility"]["score"]), ("", None, 0))

    def test_a_small_budget_goes_to_the_engineer_first(self):
        for budget, roles in ((1, ["engineer"]), (2, ["engineer", "tester"])):
            self.solve(team(WRONG), "--budget", budget, status=1)
            self.assertEqual(self.roles, roles)

    def test_each_role_may_have_its_own_model(self):
        self.solve(team(RIGHT), "--architect-model", "big", "--tester-model", "small")
        self.assertEqual([body["model"] for body in self.requests], ["big", "m", "small", "m", "m", "m"])

    def test_sampling_options_reach_every_call_and_seeds_differ(self):
        self.solve(team(WRONG, WRONG, RIGHT), "--temperature", 0.3, "--max-tokens", 77, "--seed", 5)
        chosen = [body["options"] for body in self.requests]
        self.assertEqual({(each["temperature"], each["num_predict"]) for each in chosen}, {(0.3, 77)})
        self.assertEqual(len({each["seed"] for each in chosen}), len(chosen))


class Asking(Solving):
    SCRIPT = team(FITS_EXAMPLES, FITS_EXAMPLES, FITS_EXAMPLES, RIGHT, tests=SHARP_TESTS)

    def test_an_answer_overrules_the_majority_and_is_kept(self):
        self.assertEqual(self.solve(self.SCRIPT, status=1)["answers"], [])
        result = self.solve(self.SCRIPT, "--ask", 1, stdin="what?\nb\n")
        answer, = result["answers"]
        self.assertEqual((result["chosen"], result["sure"]), (3, True))
        self.assertIn(answer, self.prompts[-1])
        self.assertIn(answer, (self.run_dir / "test_solution.py").read_text())
        again = json.loads(cli("--task", "slugify", "--replay", self.run_dir / "transcript.jsonl", "--json").stdout)
        self.assertEqual((again["answers"], again["attempts"]), ([answer], result["attempts"]))
        later = self.solve(team(RIGHT), "--from", self.run_dir, task=("--describe", "make it faster"))
        self.assertEqual(later["answers"], [answer])

    def test_a_skipped_question_changes_nothing(self):
        result = self.solve(self.SCRIPT, "--ask", 2, status=1)
        self.assertEqual((result["answers"], self.done.stderr.count("What should this give?")), ([], 2))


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
        result = self.solve(team(FITS_EXAMPLES), status=1)
        self.assertEqual(len(self.roles), 6)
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

    def test_code_that_cannot_load_or_does_nothing_is_a_failure(self):
        for description in ("a CLI that greets", "a function `greet(name)`", "greet somebody"):
            for code in ("from os import hello\ndef greet(name): return hello", "import os", "def greet(name): pass"):
                result = self.solve(team(code, tests=""), "--budget", 3, task=("--describe", description), status=1)
                self.assertIs(result["passed"], False)

    def test_shown_tests_are_read_and_decide(self):
        result = self.solve(team(FITS_EXAMPLES, RIGHT), "--show-tests")
        self.assertIn("cest-la-vie", self.prompts[1])
        self.assertEqual((result["passed"], result["verified"], result["shown"]["passed"]), (True, False, 5))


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

    @unittest.skipIf(os.name == "nt", "sends signals")
    def test_a_signal_keeps_the_transcript_and_the_best_attempt(self):
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            self.end_with(number)

    def end_with(self, number):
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
            process.send_signal(number)
            _, errors = process.communicate(timeout=60)
            released.set()
        self.assertEqual((process.returncode, errors), (128 + number, "threehats: interrupted\n"))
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
        self.assertIn("  > As the tester,", done.stdout)

    def test_bad_usage_is_one_line_and_status_2(self):
        cases = {("--task", "nope"): "slugify, parse_duration", ("--task", "all"): "compare", (): "--task slugify",
                 ("--task", "slugify", "--strategy", "x"): "team, direct", ("--budget", "0"): "whole number",
                 ("--describe", " "): "empty", ("--task", "gone.py"): "gone.py", ("grde",): "grde",
                 ("--task", "slugify", "--task", "calculator"): "twice", ("@gone.txt",): "gone.txt"}
        for args, hint in cases.items():
            done = cli(*args)
            self.assertEqual((done.returncode, done.stdout, done.stderr.count("\n")), (2, "", 1), args)
            self.assertIn(hint, done.stderr)

    def test_options_come_from_a_file(self):
        home = folder(self)
        (home / "my replies.jsonl").write_text(json.dumps({"role": "engineer", "reply": RIGHT}))
        (home / "options").write_bytes(b'\xef\xbb\xbf# what\'s run\r\n--task slugify  # built in\r\n\r\n'
                                       b'--replay "my replies.jsonl" \\\r\n --strategy=direct --json')
        self.assertTrue(json.loads(cli("@options", cwd=home).stdout)["passed"])

    def test_tasks_lists_every_built_in_one(self):
        listed = json.loads(cli("tasks", "--json").stdout)["tasks"]
        self.assertEqual([(each["name"], each["summary"]) for each in listed],
                         [(task.brief.name, task.brief.description.split("\n")[0]) for task in tasks.load("all")])
