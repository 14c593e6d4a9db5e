"""A recorded run plays back the same, and a broken transcript is named with its line."""

import itertools
import json
import unittest
from concurrent.futures import ThreadPoolExecutor

from parts import transcript
from parts.errors import InputError, WriteError
from parts.models.chat import Reply, Request, at_once
from parts.models.roles import Cast
from tests import support


def request(role, prompt="Do it."):
    return Request(role, f"You are the {role}.", prompt, 0.5, 1, 100)


class Echo:
    name, source, local = "echo", "live", True

    def ask(self, asked, on_text=None, enough=None):
        return Reply(asked.prompt, 3, 2, True, [("a", -0.5), ("b", 0.0)], 1.5, "hmm", True, True, True)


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

    def test_numbered_calls_replay_exactly_in_whatever_order_they_ended_or_arrive(self):
        for ended, arrive in itertools.product(itertools.permutations((1, 2, 3)), repeat=2):
            replay = transcript.Replay({"role": "engineer", "number": n, "reply": str(n)} for n in ended)
            texts = [replay.ask(request("engineer")._replace(number=n)).text for n in arrive]
            self.assertEqual(texts, list(map(str, arrive)))

    def test_the_numbers_of_another_loop_give_way_to_order(self):
        recorded = [("engineer", 3), ("engineer", 1), ("tester", 2), ("engineer", 4)]
        replay = transcript.Replay({"role": role, "number": n, "reply": str(n)} for role, n in recorded)
        asked = [("tester", 1), ("engineer", 3), ("engineer", 4), ("engineer", 5)]
        self.assertEqual([replay.ask(request(role)._replace(number=n)).text for role, n in asked], list("2134"))

    def test_two_runs_in_one_file_stay_apart(self):
        replay = transcript.Replay({"role": "tester", "number": n, "reply": text}
                                   for n, text in zip((2, 1, 2, 1), "badc"))
        self.assertEqual([replay.ask(request("tester")).text for _ in range(4)], list("abcd"))

    def test_number_and_think_are_recorded(self):
        transcript.Recorder(Echo(), self.path).ask(request("tester")._replace(number=3, think="on"))
        self.assertLessEqual({"number": 3, "think": "on"}.items(), json.loads(self.path.read_text()).items())

    def test_a_replay_asks_the_user_only_what_was_not_answered(self):
        recorder = transcript.Recorder(Echo(), self.path)
        self.assertEqual([recorder.consult("f(1)", lambda: "2"), recorder.consult("f(2)", str)], ["2", ""])
        again = transcript.Recorder(transcript.read(self.path), self.path.with_name("again.jsonl"))
        self.assertEqual([again.consult(call, lambda: "new") for call in ("f(3)", "f(2)", "f(1)")], ["new", "", "2"])
        self.assertEqual(transcript.read(again.path).consult("f(1)", str), "2")
        self.assertEqual((again.model.calls, again.model.questions), (0, 2))

    def test_how_many_at_once_passes_through_a_recorder_and_a_cast(self):
        wide = Echo()
        wide.at_once = 4
        for model, expected in (Echo(), 1), (transcript.Replay([]), 1), (Cast({"tester": Echo(), "engineer": wide}), 4):
            self.assertEqual(at_once(transcript.Recorder(model, self.path)), expected)

    def test_recorders_share_a_file(self):
        prompts = [str(number) * 20_000 for number in range(8)]
        with ThreadPoolExecutor(4) as pool:
            pool.map(lambda prompt: transcript.Recorder(Echo(), self.path).ask(request("tester", prompt)), prompts)
        self.assertEqual(sorted(json.loads(line)["reply"] for line in self.path.read_text().splitlines()), prompts)

    def test_a_broken_line_is_named(self):
        good = {"role": "tester", "reply": ""}
        for change in [{"number": "1"}, {"number": -1},
                       {"role": ""}, {"role": []}, {"reply": None}, {"usage": 3}, {"usage": {"seconds": -1}},
                       {"usage": {"prompt_tokens": float("inf")}}, {"tokens": [1]}, {"tokens": [["a", float("nan")]]}]:
            self.path.write_text(f"{json.dumps(good)}\n\n{json.dumps({**good, **change})}\n")
            self.assertRaisesRegex(InputError, f'jsonl:3: .*"{next(iter(change))}"', transcript.read, self.path)

    def test_an_empty_file_is_refused(self):
        self.path.write_text("\n")
        self.assertRaisesRegex(InputError, "no replies", transcript.read, self.path)

    def test_a_transcript_that_cannot_be_written_is_one_line(self):
        recorder = transcript.Recorder(Echo(), self.path / "absent")
        self.assertRaisesRegex(WriteError, "cannot write", recorder.ask, request("tester"))
