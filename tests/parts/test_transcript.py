"""A recorded run plays back the same, and a broken transcript is named with its line."""

import json
import unittest
from concurrent.futures import ThreadPoolExecutor

from parts import transcript
from parts.errors import InputError
from parts.models.chat import Reply, Request
from tests import support


def request(role, prompt="Do it."):
    return Request(role, f"You are the {role}.", prompt, 0.5, 1, 100)


class Echo:
    name, source, local = "echo", "live", True

    def ask(self, asked, on_text=None, enough=None):
        return Reply(asked.prompt, 3, 2, True, [("a", -0.5), ("b", 0.0)], 1.5, "hmm", True)


class Transcripts(unittest.TestCase):
    def setUp(self):
        self.path = support.folder(self) / "transcript.jsonl"

    def test_a_recording_plays_back_the_same(self):
        asked = request("engineer", "é\u2028\r\n\ud800\0")
        reply = transcript.Recorder(Echo(), self.path).ask(asked)
        replay, shown = transcript.read(self.path), []
        self.assertEqual(replay.ask(request("engineer", "reworded"), shown.append), reply)
        self.assertEqual((replay.name, replay.source, shown), ("echo", "replay", [reply.text]))
        self.assertEqual(json.loads(self.path.read_text())["system"], asked.system)

    def test_replies_go_by_role_and_order_and_need_nothing_else(self):
        replay = transcript.Replay([{"role": "engineer", "reply": "1"}, {"role": "tester", "reply": "t"},
                                    {"role": "engineer", "reply": "2"}], "trimmed")
        texts = [replay.ask(request(role)).text for role in ("tester", "engineer", "engineer")]
        self.assertEqual(texts, ["t", "1", "2"])
        self.assertRaisesRegex(transcript.Exhausted, "engineer", replay.ask, request("engineer"))

    def test_recorders_share_a_file(self):
        prompts = [str(number) * 20_000 for number in range(8)]
        with ThreadPoolExecutor(4) as pool:
            pool.map(lambda prompt: transcript.Recorder(Echo(), self.path).ask(request("tester", prompt)), prompts)
        self.assertEqual(sorted(json.loads(line)["reply"] for line in self.path.read_text().splitlines()), prompts)

    def test_a_broken_line_is_named(self):
        good = {"role": "tester", "reply": ""}
        for change in [{"role": "chef"}, {"role": []}, {"reply": None}, {"usage": 3}, {"usage": {"seconds": -1}},
                       {"usage": {"prompt_tokens": float("inf")}}, {"tokens": [1]}, {"tokens": [["a", float("nan")]]}]:
            self.path.write_text(f"{json.dumps(good)}\n\n{json.dumps({**good, **change})}\n")
            self.assertRaisesRegex(InputError, f'jsonl:3: .*"{next(iter(change))}"', transcript.read, self.path)

    def test_an_empty_file_is_refused(self):
        self.path.write_text("\n")
        self.assertRaisesRegex(InputError, "no replies", transcript.read, self.path)

    def test_a_transcript_that_cannot_be_written_is_one_line(self):
        recorder = transcript.Recorder(Echo(), self.path / "absent")
        self.assertRaisesRegex(InputError, "cannot write", recorder.ask, request("tester"))
