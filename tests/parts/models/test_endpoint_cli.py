"""The real command line against a server that misbehaves: one line, the right exit status, and never the key."""

import json
import unittest

from tests import support
from tests.server import Raw, Server, Text, lines, nobody

KEY = "sk-test-0123456789abcdef"
TASK = 'def double(x):\n    """Twice x.\n\n    >>> double(1)\n    2\n    """\n\nassert double(4) == 8\n'
GOOD = "```python\ndef double(x):\n    return 2 * x\n```"


class CommandLine(unittest.TestCase):
    def setUp(self):
        self.folder = support.folder(self)
        (self.folder / "double.py").write_text(TASK)

    def solve(self, *args, **env):
        done = support.cli("--task", "double.py", *args, cwd=self.folder, env={"THREEHATS_API_KEY": KEY, **env})
        written = [path.read_text(errors="replace") for path in self.folder.glob("runs/**/*") if path.is_file()]
        for text in done.stdout, done.stderr, *written:
            self.assertNotIn(KEY, text)
        self.assertNotIn("Traceback", done.stderr)
        return done

    def assert_fails(self, done, status, pattern):
        self.assertEqual(done.returncode, status, done.stderr)
        self.assertRegex(done.stderr.splitlines()[-1], pattern)
        self.assertEqual(list(self.folder.glob("runs/*/result.json")), [], "a fault is not the model's failure")

    def test_no_server(self):
        with nobody() as url:
            self.assert_fails(self.solve("--model", "m", OLLAMA_HOST=url), 3, "no Ollama answers.*ollama serve")
            self.assert_fails(self.solve("--model", "m", "--base-url", url), 3, "no server answers.*--base-url")
            self.assert_fails(support.cli("--task", "slugify", env={"OLLAMA_HOST": url}), 3, "no Ollama answers")

    def test_an_unknown_model(self):
        with Server([Raw(404, {"error": "model 'm' not found"})]) as server:
            self.assert_fails(self.solve("--model", "m", OLLAMA_HOST=server.url), 3, "no model m.*ollama pull m")

    def test_a_bad_key_that_the_server_echoes(self):
        with Server([Raw(401, {"error": {"message": f"Incorrect key: {KEY}"}})]) as server:
            done = self.solve("--model", "openai/m", OPENAI_BASE_URL=server.url + "/v1", OPENAI_API_KEY=KEY)
        self.assert_fails(done, 3, "refused the key.*check OPENAI_API_KEY")

    def test_a_missing_key(self):
        self.assert_fails(self.solve("--model", "openrouter/m"), 3, "set OPENROUTER_API_KEY")

    def test_a_reply_that_is_not_the_protocol(self):
        with Server([Raw(200, "<html>\x1b[2JSign in\n</html>")]) as server:
            done = self.solve("--model", "m", "--base-url", server.url + "/v1")
        self.assert_fails(done, 3, "does not speak the OpenAI API.*check --base-url")
        self.assertNotIn("\x1b", done.stderr)

    def test_a_bad_address(self):
        self.assert_fails(self.solve("--model", "m", "--base-url", f"http://me:{KEY}@127.0.0.1"), 2, "password")

    def test_a_key_in_a_reply_reaches_no_file(self):
        with Server([Text(f"Your key is {KEY}.\n{GOOD}", reasoning=KEY)]) as server:
            self.assertEqual(self.solve("--model", "m", "--base-url", server.url + "/v1").returncode, 0)
        self.assertEqual(server.seen[0][1]["Authorization"], f"Bearer {KEY}")

    def test_a_cut_stream_and_a_reply_without_code_are_survived(self):
        cut = Raw(200, lines({"message": {"content": GOOD.replace("2 *", "1 +")}}))
        with Server({"architect": ["Multiply."], "engineer": [cut, "I would rather not.", GOOD]}) as server:
            done = self.solve("--json", OLLAMA_HOST=server.url)
        result = json.loads(done.stdout)
        self.assertEqual((done.returncode, result["passed"], result["model"]), (0, True, "scripted:latest"))

    def test_a_run_replays_to_the_same_result(self):
        with Server([GOOD]) as server:
            live = json.loads(self.solve("--json", OLLAMA_HOST=server.url).stdout)
        again = json.loads(self.solve("--json", "--replay", f"{live['run_dir']}/transcript.jsonl").stdout)
        self.assertEqual((live["source"], again["source"]), ("live", "replay"))
        for key in "code", "passed", "model", "tokens":
            self.assertEqual(again[key], live[key])

    def test_a_transcript_that_cannot_be_played(self):
        for text, pattern in ('{"role": "tester"}', r"bad\.jsonl:1"), ('{"role": "tester", "reply": ""}', "no reply"):
            (self.folder / "bad.jsonl").write_text(text)
            self.assert_fails(self.solve("--replay", "bad.jsonl"), 2, pattern)

    def test_only_slugify_with_nothing_configured_falls_back_to_the_replay(self):
        self.assert_fails(support.offline("--task", "double.py", cwd=self.folder), 3, "no Ollama answers")
        self.assert_fails(support.offline("--task", "slugify", "--model", "m", cwd=self.folder), 3, "no Ollama")
        done = support.offline("--task", "slugify", "--json", cwd=self.folder)
        self.assertEqual((done.returncode, json.loads(done.stdout)["source"]), (0, "replay"))
