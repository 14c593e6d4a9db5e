"""Reasoning is asked for in each server's own way, kept apart from the answer, and never hung up on."""

import itertools
import os
import random
import unittest

from parts import models
from parts.models.chat import at_once, split_reasoning
from tests.parts.models.endpoints import CODE, KEY, REQUEST, EndpointCase, error, finished
from tests.server import Raw, Text, delta, sse

ON, GREEDY = REQUEST._replace(think="on"), REQUEST._replace(temperature=0)
THINKS = ["completion", "thinking"]


class Asking(EndpointCase):
    def both(self, model, field):
        for request in REQUEST, ON:
            self.assertEqual(model.ask(request).text, "ok")
        return self.values_of(field)

    def test_each_server_is_told_in_its_own_way(self):
        switch = [{"enable_thinking": False}, {"enable_thinking": True}]
        self.assertEqual(self.both(self.ollama(capabilities=THINKS), "think"), [False, True])
        self.assertEqual(self.both(self.llama_server(), "chat_template_kwargs"), switch)
        self.assertEqual(self.values_of("reasoning_effort"), [None, None])
        self.assertEqual(self.both(self.openai(), "chat_template_kwargs"), switch)
        self.assertEqual(self.values_of("reasoning_effort"), ["none", "medium"])

    def test_the_least_is_asked_for_where_it_cannot_be_turned_off(self):
        model = self.ollama(capabilities=THINKS, details={"family": "gptoss"})
        self.assertEqual((self.both(model, "think"), self.values_of("num_predict")), (["low", "medium"], [8292] * 2))
        self.assertEqual(self.both(self.llama_server(template="{{ reasoning_effort }}"), "chat_template_kwargs")[0],
                         {"reasoning_effort": "low"})
        for refusal in [error(400, "Unsupported value", param="reasoning_effort"),
                        error(400, "Reasoning is mandatory for this endpoint"), error(400, "Only in thinking mode")]:
            self.assertEqual(self.both(self.openai(refusal, refusal, "ok"), "reasoning_effort"),
                             ["none", "minimal", "low", "medium"])
            self.assertEqual(self.values_of("max_tokens"), [100, 8292, 8292, 8292])

    def test_a_server_that_ignores_none_is_asked_for_low(self):
        model = self.openai(Text("ok", reasoning="hmm"))
        model.ask(REQUEST)
        self.assertEqual(self.both(model, "reasoning_effort"), ["none", "low", "medium"])

    def test_a_refusal_of_on_does_not_lose_off(self):
        model = self.openai(error(400, 'think value "medium" is not supported for this model'), "ok")
        model.ask(ON)
        self.assertEqual(self.both(model, "reasoning_effort"), ["medium", None, "none", None])

    def test_it_is_harmless_on_a_model_that_cannot_reason(self):
        self.assertEqual(self.both(self.ollama(capabilities=["completion"]), "think"), [None, None])
        self.assertEqual(self.values_of("num_predict"), [100, 100])
        old = self.ollama(lambda body: Raw(400, {"error": "does not support thinking"}) if body.get("think") else "ok")
        self.assertEqual(self.both(old, "think"), [False, True, None])
        for named in True, False:
            def strict(body, named=named):
                unknown = sorted({"reasoning_effort", "chat_template_kwargs"}.intersection(body))
                return error(400, f"Unrecognized request argument: {unknown[0] * named}") if unknown else "ok"
            self.assertEqual(self.both(self.openai(strict), "max_tokens")[-2:], [100, 8292])
            self.assertEqual(self.server.requests[-1]["messages"][0]["role"], "system")

    def test_how_many_requests_a_server_gains_from(self):
        vllm = [{"name": "m", "owned_by": "vllm", "max_model_len": 4096}]
        found = [at_once(model) for model in (self.llama_server(), self.openai(models=vllm), self.openai(),
                                              self.ollama(), self.ollama(remote_host="https://x"))]
        os.environ["OPENAI_API_KEY"] = KEY
        os.environ["http_proxy"] = self.serve().url
        os.environ["OPENAI_BASE_URL"] = "http://models.invalid/v1"
        self.assertEqual([*found, at_once(models.connect("openai/m"))], [3, 4, 1, 1, 4, 4])

    def test_a_server_that_describes_itself_badly_is_still_used(self):
        for body in [], {"data": [1]}, {"data": None}, "<html>", {"template": 3, "capabilities": 4}:
            self.assertEqual(self.openai(models=Raw(200, body)).ask(REQUEST).text, "ok")
            os.environ["OLLAMA_HOST"] = self.server.url
            self.assertEqual(models.connect("m").ask(REQUEST).text, "ok")


class Reading(EndpointCase):
    def test_it_is_kept_apart_from_the_answer(self):
        for connect, sent in itertools.product((self.ollama, self.openai), [
                Text("yes", reasoning="hmm"), "<think> hmm </think>\nyes", "hmm </think>\nyes"]):
            reply = connect(sent).ask(REQUEST)
            self.assertEqual((reply.text, reply.reasoning), ("yes", "hmm"))
            self.assertEqual([token.strip() for token, _ in reply.tokens], ["yes"])
        for first in delta(reasoning_content="hmm"), delta([{"type": "thinking", "thinking": [{"text": "hmm"}]}]):
            self.assertEqual(self.openai(Raw(200, sse(first, delta("yes", "stop")))).ask(REQUEST).reasoning, "hmm")

    def test_a_model_that_reasons_unasked_gets_room_and_temperature_from_then_on(self):
        for spent in Text("", "length", "hmm hmm"), Text("<think> hmm", "length"), Text("", "length"):
            model = self.openai(spent, "yes")
            self.assertEqual(model.ask(GREEDY)[:2], ("yes", 22))
            model.ask(GREEDY)
            self.assertEqual(self.values_of("max_tokens"), [100, 8292, 8292])
            self.assertEqual(self.values_of("temperature"), [0, 0.6, 0.6])

    def test_a_hint_earns_room_only_once(self):
        model = self.openai(Text("Okay, so I need to", "length"), "yes")
        self.assertEqual([model.ask(REQUEST).text, model.ask(REQUEST).text], ["yes", "yes"])
        self.assertEqual(self.values_of("max_tokens"), [100, 8292, 100])

    def test_still_thinking_is_reported_and_not_paid_for_again(self):
        reply = self.openai(Text("", "length", "hmm")).ask(ON._replace(grows=True))
        self.assertEqual((reply.text, reply.cut, reply.still_thinking), ("", True, True))
        self.assertEqual(self.values_of("max_tokens"), [4096 + 8192])

    def test_a_cap_that_the_user_set_stays(self):
        reply = self.openai(Text("", "length", "hmm")).ask(REQUEST._replace(firm_cap=True))
        self.assertEqual((reply.still_thinking, self.values_of("max_tokens")), (True, [100]))
        self.assertIn("--max-tokens", self.notes[0])


class Marks(unittest.TestCase):
    def test_reasoning_may_quote_its_own_mark(self):
        self.assertEqual(split_reasoning("<think>Find '</think>'.</think>Yes."), ("Find '</think>'.", "Yes."))

    def test_splitting_loses_nothing_but_marks_and_space(self):
        rng = random.Random(4)
        bits = ["<think>", "</think>", "[THINK]", "[/THINK]", "```", "\n", " ", "'", "x", "x.", "def x"]
        for _ in range(2000):
            text = "".join(rng.choices(bits, k=rng.randrange(9)))
            reasoning, answer = split_reasoning(text, rng.random() < 0.5)
            self.assertTrue(text.endswith(answer))
            self.assertEqual((reasoning + answer).count("x"), text.count("x"))


class StoppingEarly(EndpointCase):
    def test_the_stream_is_closed_after_the_code(self):
        endless = itertools.chain([sse(delta(CODE))], itertools.repeat(sse(delta(" and"))))
        reply = self.llama_server(Raw(200, endless)).ask(REQUEST, enough=finished)
        self.assertEqual((reply.text, reply.cut, reply.estimated), (CODE, False, True))
        self.assertGreater(min(reply.prompt_tokens, reply.completion_tokens), 5)

    def test_running_counts_outlast_it(self):
        chunks = [{**delta(text), "timings": {"cache_n": 30, "prompt_n": 5, "predicted_n": count}}
                  for text, count in ((CODE, 9), (" and", 10), (" more", 11))]
        reply = self.llama_server(Raw(200, sse(*chunks))).ask(REQUEST, enough=finished)
        self.assertEqual((reply[:3], reply.estimated), ((CODE, 35, 10), False))

    def test_a_reply_that_ends_there_keeps_the_servers_counts(self):
        reply = self.llama_server(CODE + "\n").ask(REQUEST, enough=finished)
        self.assertEqual((reply.prompt_tokens, reply.estimated), (11, False))

    def test_an_unknown_model_is_heard_out_until_it_has_answered_plainly(self):
        musing = f"My attempt:\n{CODE.replace('1', '0')}\nNo.</think>{CODE}"
        model = self.ollama(CODE + "\nMore.", CODE + "\nMore.", musing)
        self.assertEqual([model.ask(REQUEST, enough=finished).text for _ in range(3)], [CODE + "\nMore.", CODE, CODE])

    def test_a_model_known_to_omit_the_opening_tag_is_heard_out(self):
        model = self.llama_server("Hmm.</think>Plan.", f"{CODE.replace('1', '0')}\nNo.</think>{CODE}")
        model.ask(REQUEST)
        self.assertEqual(model.ask(REQUEST, enough=finished).text, CODE)
