"""`compare` through the real command line and sandbox, against a scripted server."""

import itertools
import json
import os
import shutil
import signal
import subprocess
import threading
import unittest
from concurrent.futures import ThreadPoolExecutor

from tests import support
from tests.pages import sheet
from tests.server import Raw, Server, role_of
from tests.support import cli

TASK = 'def f(x):\n    """Multiply x by {0}.\n\n    >>> f(0)\n    0\n    """\nassert f(1) == {0}\n'
RIGHT, WRONG = (f"```python\ndef f(x):\n    return x * {factor}\n```" for factor in (2, 7))
SUITE = """import unittest
from {0} import f

class Test(unittest.TestCase):
    def test_zero(self):
        self.assertEqual(f(0), 0)

    def test_more(self):
        self.assertEqual(f(31337), 31337 * {1})

    @unittest.skip("later")
    def test_later(self):
        self.fail()
"""


def by_seed(body):
    """The same reply whenever the same run asks. It is right for some runs of "double", and never for "triple"."""
    if role_of(body) != "engineer":
        return "```python\nassert f(0) == 0\n```"
    return RIGHT if body["options"]["seed"] % 3 else WRONG


def untimed(folder):
    return [{**line, "seconds": ""} for line in sheet(folder)]


class Compare(unittest.TestCase):
    def setUp(self):
        self.root = support.folder(self)
        for name, factor in (("double", 2), ("triple", 3)):
            (self.root / f"{name}.py").write_text(TASK.format(factor))
        self.args = ["compare", "--task", "double.py", "--task", "triple.py", "--model", "m", "--strategy", "direct"]

    def compare(self, server, *args):
        return cli(*self.args, *args, cwd=self.root, env={"OLLAMA_HOST": server.url})

    def start(self, server, *args, stderr=subprocess.PIPE):
        process = subprocess.Popen(support.command(*self.args, *args), cwd=self.root, text=True, stderr=stderr,
                                   env=support.environment(OLLAMA_HOST=server.url), stdout=subprocess.DEVNULL,
                                   preexec_fn=support.heed_ctrl_c)
        self.addCleanup(process.communicate)
        self.addCleanup(process.kill)
        return process

    def test_the_tables_and_the_order_of_work(self):
        with Server(lambda body: RIGHT if body["model"] == "m" else WRONG) as server:
            done = self.compare(server, "--model", "weak", "--strategy", "team", "--budget", 3, "--out", "out")
        self.assertEqual(done.returncode, 0, done.stderr)
        lines = [" ".join(line.split()) for line in done.stdout.splitlines()]
        first = lines.index("m: checks passed")
        self.assertEqual(lines[first + 1:first + 6], [
            "task direct team", "double 2 of 2 2 of 2", "triple 1 of 2 1 of 2", "all checks 3 of 4 3 of 4",
            "tasks solved 1 of 2 1 of 2"])
        self.assertIn("m direct 50% 9-91%", lines)
        self.assertIn("weak direct 0% 0-66% within noise, p = 1.000", lines)
        self.assertEqual([model for model, _ in itertools.groupby(body["model"] for body in server.requests)],
                         ["m", "weak"])
        self.assertEqual(len({body["options"]["seed"] for body in server.requests}), len(server.requests))

    def test_it_resumes_after_a_kill_and_after_ctrl_c(self):
        stuck, release = threading.Semaphore(0), threading.Event()
        self.addCleanup(release.set)

        def script(body):
            if len(server.requests) in (4, 6):
                stuck.release()
                release.wait()
            return by_seed(body)

        with Server(script) as server:
            for finished, ending, status in ((3, signal.SIGKILL, -9), (4, signal.SIGINT, 130)):
                process = self.start(server, "--runs", 3)
                self.assertTrue(stuck.acquire(timeout=120))
                process.send_signal(ending)
                self.assertEqual(process.wait(), status)
                self.assertEqual(len(list(self.root.glob("runs/*/runs/*/result.json"))), finished)
            resumed = json.loads(self.compare(server, "--runs", 3, "--json").stdout)
            self.assertEqual((resumed["finished"], len(server.requests)), (6, 6 + 2))
            self.compare(server, "--runs", 3, "--out", "unbroken")
        self.assertEqual(untimed(self.root / resumed["run_dir"]), untimed(self.root / "unbroken"))
        self.assertEqual(list(self.root.glob("runs/*/work/*")), [])

    def test_a_closed_terminal_or_a_request_to_end_is_like_ctrl_c(self):
        stuck, release = threading.Semaphore(0), threading.Event()
        self.addCleanup(release.set)

        def script(body):
            if len(server.requests) % 2 == 0:
                stuck.release()
                release.wait()
            return RIGHT

        with Server(script) as server:
            for finished, ending in enumerate((signal.SIGTERM, signal.SIGHUP), 1):
                window, line = os.openpty()
                process = self.start(server, "--runs", 2, "--out", "out", stderr=line)
                os.close(line)
                self.assertTrue(stuck.acquire(timeout=120))
                os.close(window)
                process.send_signal(ending)
                self.assertEqual(process.wait(), 128 + ending)
                self.assertEqual(len(list(self.root.glob("out/runs/*/result.json"))), finished)

    def test_repeated_runs_are_samples_unless_the_user_says_otherwise(self):
        for args, sampled in (((), False), (("--runs", 3), True), (("--runs", 3, "--temperature", 0), False)):
            with Server([RIGHT]) as server:
                done = self.compare(server, *args)
            self.assertEqual({body["options"]["temperature"] > 0 for body in server.requests}, {sampled}, args)
            self.assertEqual("pass@3" in done.stdout, sampled)

    def exercises(self, imports=""):
        """A folder of two exercises, of which RIGHT solves one."""
        for name, factor in (("double", 2), ("triple", 3)):
            (folder := self.root / "set" / name).mkdir(parents=True)
            (folder / "instructions.md").write_text(f"Multiply x by {factor}.")
            (folder / f"{name}.py").write_text("def f(x):\n    pass\n")
            (folder / f"{name}_test.py").write_text(imports + SUITE.format(name, factor))
        self.args[1:5] = ["--task", "set"]

    def test_a_folder_of_exercises_with_their_tests_hidden_or_shown(self):
        self.exercises()
        self.args[-1] = "examples"
        for out, args in (("hidden", ()), ("shown", ("--show-tests",))):
            with Server([RIGHT]) as server:
                found = json.loads(self.compare(server, "--out", out, "--json", *args).stdout)
            self.assertEqual(found["contenders"][0]["solved"], 0.5)
            cells = [(line["checks_passed"], line["checks"], line["skipped"], line["failure"])
                     for line in sheet(self.root / out)]
            self.assertEqual(cells, [("2", "2", "1", ""), ("1", "2", "1", "wrong value")])
            self.assertEqual("31337" in str(server.requests), out == "shown")

    def test_tests_that_are_given_decide_a_description(self):
        (self.root / "double.txt").write_text("Write f, which multiplies x by 2.")
        (self.root / "test_double.py").write_text(SUITE.format("double", 2))
        self.args[1:5] = ["--task", "double.txt"]
        for option in ("--tests", "--hidden"):
            with Server([RIGHT, WRONG]) as server:
                found = json.loads(self.compare(server, option, "test_double.py", "--runs", 2, "--json").stdout)
            self.assertEqual(found["contenders"][0]["solved"], 0.5, option)

    def test_a_package_that_a_test_lacks_is_no_failed_run(self):
        self.exercises("import no_such_package\n")
        with Server([RIGHT]) as server:
            done = self.compare(server, "--out", "out")
        self.assertEqual((done.returncode, server.requests), (2, []))
        self.assertIn("no_such_package", done.stderr)

    def test_shards_give_the_same_tables(self):
        with Server(by_seed) as server:
            self.compare(server, "--runs", 4, "--out", "whole")
            if shutil.which("parallel"):
                shard = support.command(*self.args, "--runs", 4, "--shard", "{}/3", "--out", "part{}")
                subprocess.run(["parallel", "--quote", *shard, ":::", "1", "2", "3"], cwd=self.root, check=True,
                               env=support.environment(OLLAMA_HOST=server.url), capture_output=True, input=b"")
            else:
                for number in (1, 2, 3):
                    self.compare(server, "--runs", 4, "--shard", f"{number}/3", "--out", f"part{number}")
        self.assertEqual(len(server.requests), 2 * 8)
        partial = cli("report", "part1", "part3", "--out", "merged", cwd=self.root)
        self.assertEqual(partial.returncode, 1)
        self.assertIn("Missing: 3 runs in shard 2/3 (triple, m, direct, run 1;", partial.stdout)
        self.assertEqual(cli("report", "part2", "--out", "merged", cwd=self.root).returncode, 0)
        self.assertEqual(untimed(self.root / "merged"), untimed(self.root / "whole"))
        self.assertEqual({line["status"] for line in sheet(self.root / "whole")}, {"passed", "failed"})

    def test_two_processes_share_the_work_of_one_folder(self):
        both = threading.Barrier(2)

        def script(body):
            if len(server.requests) <= 2:
                both.wait(120)
            return by_seed(body)

        with Server(script) as server, ThreadPoolExecutor() as pool:
            ends = list(pool.map(lambda _: self.compare(server, "--runs", 3, "--out", "out", "--json"), range(2)))
        self.assertEqual([(end.returncode, json.loads(end.stdout)["finished"]) for end in ends], [(0, 6), (0, 6)])
        self.assertEqual(len(server.requests), 6)

    def test_jobs_run_at_once(self):
        together = threading.Barrier(4)
        with Server(lambda body: [together.wait(120), RIGHT][1]) as server:
            self.assertEqual(self.compare(server, "--runs", 2, "--jobs", 4).returncode, 0)

    def test_faults_and_damage_are_left_out_and_done_again(self):
        def faulty(body):
            if body["model"] == "broke":
                return Raw(401, {"error": "bad key"})
            return Raw(400, {"error": "the prompt exceeds the context length"}) if "by 3" in str(body) else RIGHT

        args = "--model", "broke", "--runs", 2, "--out", "out", "--json"
        with Server(faulty) as server:
            done = self.compare(server, *args)
        found = json.loads(done.stdout)
        self.assertEqual(done.returncode, 3)
        self.assertEqual((found["finished"], len(found["errors"]), len(found["missing"])), (2, 3, 3))
        self.assertEqual([(one["model"], one["solved"]) for one in found["contenders"]], [("m", 1)])
        self.assertEqual([body["model"] for body in server.requests].count("broke"), 1)
        self.assertIn("Stopped broke", done.stderr)
        next(self.root.glob("out/runs/*/result.json")).write_text("{")
        with Server([RIGHT]) as server:
            found = json.loads(self.compare(server, *args).stdout)
        self.assertEqual((found["finished"], found["errors"], found["damaged"], len(server.requests)), (8, [], [], 7))
        self.assertEqual([path.read_text() for path in self.root.glob("out/aside/*/result.json")], ["{"])

    def test_a_different_experiment_is_refused_with_the_difference(self):
        (self.root / "examples.jsonl").write_text('{"task_id": "double", "tests": ["assert f(5) == 10"]}\n')
        with Server([RIGHT]) as server:
            self.compare(server, "--out", "out")
            refusals = [(self.compare(server, *args, *(() if "--out" in args else ("--out", "out"))), words)
                        for args, words in (
                (("--model", "n", "--seed", 5), "--model is m, not m, n; --seed is 0, not 5"),
                (("--think", "on"), "--think is auto, not on"),
                (("--limit", 1), "its tasks include triple"),
                (("--examples", "examples.jsonl"), "it has no --examples"),
                (("--out", "."), "holds files but no experiment"),
                (("--strategy", "magic"), "unknown strategy 'magic'"),
                (("--ids", "half"), "no task is named half"),
            )]
            (self.root / "triple.py").write_text(TASK.format(3) + "assert f(2) == 6\n")
            refusals.append((self.compare(server, "--out", "out"), "another version of triple"))
        for done, words in refusals:
            self.assertEqual((done.returncode, len(done.stderr.splitlines())), (2, 1), done.stderr)
            self.assertIn(words, done.stderr)
        self.assertEqual(len(server.requests), 2)

    def test_picking_tasks_of_a_benchmark(self):
        (self.root / "set.jsonl").write_text("".join(json.dumps({
            "task_id": f"Set/{number}", "prompt": 'def f(x):\n    """Twice x."""\n', "entry_point": "f",
            "test": "def check(candidate):\n    assert candidate(1) == 2\n"}) + "\n" for number in range(12)))
        self.args[1:5] = ["--task", "set.jsonl"]
        with Server([RIGHT]) as server:
            for args, names in ((("--offset", 1, "--every", 4, "--limit", 2), ["Set/1", "Set/5"]),
                                (("--ids", "11,Set/1"), ["Set/1", "Set/11"])):
                self.assertEqual(list(json.loads(self.compare(server, *args, "--json").stdout)["best"]), names)
