"""Whatever a server sends is read as an answer only if it is one."""

import itertools
import json
import os
import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from email.utils import formatdate
from unittest import mock

from parts import limits, models
from parts.errors import EndpointError, InputError
from tests.parts.models.endpoints import CODE, KEY, REQUEST, EndpointCase, error, finished, said
from tests.server import Raw, Text, delta, lines, nobody, sse

DONE = {"done": True, "prompt_eval_count": 5, "eval_count": 2}


class Streams(EndpointCase):
    def test_both_protocols_stream_text_counts_and_logprobs(self):
        for connect in self.ollama, self.openai:
            shown = []
            reply = connect("one\u2028two é").ask(REQUEST, shown.append)
            self.assertEqual(reply[:4], ("one\u2028two é", 11, 3, False))
            self.assertEqual(shown, ["one", "\u2028two", " é"])
            self.assertEqual(reply.tokens, [(word, -0.25) for word in shown])

    def test_what_is_sent(self):
        self.ollama().ask(REQUEST)
        body = self.server.requests[0]
        self.assertEqual(body["options"],
                         {"temperature": 0.5, "seed": 7, "num_predict": 100, "num_ctx": 16384, "repeat_penalty": 1})
        self.assertEqual((body["truncate"], body["shift"]), (False, False))
        self.openai().ask(REQUEST)
        self.assertLessEqual({"model": "m", "max_tokens": 100, "seed": 7, "top_logprobs": 1}.items(),
                             self.server.requests[0].items())

    def test_every_dialect_of_the_openai_stream(self):
        usage = {"usage": {"prompt_tokens": 5, "completion_tokens": 2}}
        whole = {"choices": [{"message": {"content": "ab"}, "finish_reason": "stop"}], **usage}
        for name, body in {
            "Azure": sse({"choices": []}, delta("a"), delta("b", "stop"), {"choices": [{}], **usage}, "[DONE]"),
            "usage on every chunk": sse({**delta("a"), **usage}, {**delta("b", "stop"), **usage}, "[DONE]"),
            "pings": ": ping\n\ndata:\n\n" + sse(delta("ab", "eos")) + ": ping\n\nevent: x\n" + sse(usage),
            "CRLF, no space": sse(delta("ab"), usage, "[DONE]").replace("\n", "\r\n").replace("data: ", "data:"),
            "data on several lines": sse(json.dumps(whole, indent=1).replace("\n", "\ndata: ")),
            "no blank lines": sse(delta("a"), delta("b", "stop"), usage, "[DONE]").replace("\n\n", "\n"),
            "a refusal": sse(delta(refusal="ab"), delta(finish="stop"), usage),
            "typed parts": sse(delta([{"type": "text", "text": "ab"}], "stop"), usage),
            "not streamed": json.dumps(whole),
            "not streamed, indented": "\n \n" + json.dumps(whole, indent=2),
        }.items():
            with self.subTest(name):
                self.assertEqual(self.openai(Raw(200, body)).ask(REQUEST)[:3], ("ab", 5, 2))

    def test_it_does_not_matter_where_the_bytes_are_split(self):
        body, rng = lines(said("é€"), said("😀\x85"), DONE).encode(), random.Random(1)

        def chopped(request):
            cuts = [0, *sorted(rng.sample(range(1, len(body)), 30)), None]
            return Raw(200, (body[start:end] for start, end in zip(cuts, cuts[1:])))

        model = self.ollama(chopped)
        self.assertEqual({model.ask(REQUEST).text for _ in range(10)}, {"é€😀\x85"})

    def test_logprobs_that_mean_nothing_are_left_out(self):
        for logprob, expected in [(None, []), (0.0, []), (float("nan"), []), (-9999.0, [-30]), (-3.4e38, [-30])]:
            reply = self.openai(Text("a", logprob=logprob)).ask(REQUEST)
            self.assertEqual([value for _, value in reply.tokens], expected)

    def test_missing_counts_are_estimated_and_marked(self):
        reply = self.openai(Raw(200, sse(delta("one two three", "stop")))).ask(REQUEST)
        self.assertEqual((reply.completion_tokens, reply.estimated), (3, True))

    def test_a_key_echoed_in_pieces_is_hidden_everywhere(self):
        os.environ["THREEHATS_API_KEY"] = KEY
        chunks = [{"choices": [{"delta": {field: part}, "logprobs": {"content": [{"token": part, "logprob": -1}]}}]}
                  for field in ("reasoning", "content") for part in f"a {KEY} sk"]
        shown = []
        reply = self.openai(Raw(200, sse(*chunks, "[DONE]"))).ask(REQUEST, shown.append)
        self.assertEqual(("".join(shown), reply.text, reply.reasoning, reply.tokens),
                         ("a [key] ska [key] sk", "a [key] sk", "a [key] sk", []))

    def test_threads_get_their_own_replies(self):
        model = self.openai(lambda body: f"seed {body['seed']}")
        with ThreadPoolExecutor(4) as pool:
            texts = list(pool.map(lambda seed: model.ask(REQUEST._replace(seed=seed)).text, range(12)))
        self.assertEqual(texts, [f"seed {seed}" for seed in range(12)])


class NotAnswers(EndpointCase):
    def test_a_broken_reply_is_retried_and_never_returned(self):
        start = sse(delta(CODE))
        for connect, broken, cause in [
            (self.ollama, Raw(200, lines(said(CODE))), "no end marker"),
            (self.ollama, Raw(200, lines(said(CODE), {"error": "runner died"})), "runner died"),
            (self.ollama, Raw(200, lines(said(CODE)) + '{"mess'), "not JSON"),
            (self.ollama, Raw(200, lines({"done": True, "done_reason": "load"})), "load"),
            (self.openai, Raw(200, start), "no end marker"),
            (self.openai, Raw(200, start, broken=True), "broke off"),
            (self.openai, Raw(0), "broke off"),
            (self.openai, Raw(200, ""), "empty"),
            (self.openai, Raw(200, sse("[DONE]")), "no reply"),
            (self.openai, Raw(200, {"choices": []}), "no reply"),
            (self.openai, error(200, "upstream down", code=502), "502: upstream down"),
            (self.openai, Raw(200, start + sse({"error": {"message": "lost"}}, "[DONE]")), "lost"),
            (self.openai, Raw(200, start + sse({"object": "error", "message": "lost"}, "[DONE]")), "lost"),
            (self.openai, Raw(200, start + 'error: {"message": "lost"}\n\n' + sse("[DONE]")), "lost"),
            (self.openai, Raw(200, start + "event: error\ndata: lost\n\n" + sse("[DONE]")), "lost"),
            (self.openai, Raw(200, start + sse(delta(finish="error"), delta(finish="stop"), "[DONE]")), "error"),
        ]:
            with self.subTest(broken):
                self.assertFalse(self.failure(connect(broken), cause).lasting)
                self.assertEqual(connect(broken, "good").ask(REQUEST, enough=finished).text, "good")

    def test_lasting_faults_fail_at_once(self):
        for connect, reply, advice in [
            (self.ollama, Raw(404, {"error": "model 'm' not found"}), "ollama pull m"),
            (self.ollama, Raw(400, {"error": '"m" does not support chat'}), "does not support chat.*--model"),
            (self.ollama, Raw(401, {"error": "unauthorized", "signin_url": "x"}), "ollama signin"),
            (self.ollama, Raw(403), "Host"),
            (self.ollama, Raw(404, "404 page not found"), "--base-url"),
            (self.openai, error(404, "The model `m` does not exist"), "no model m"),
            (self.openai, error(401, "Incorrect"), "THREEHATS_API_KEY"),
            (self.openai, Raw(400, [{"error": {"message": "API key not valid"}}]), "THREEHATS_API_KEY"),
            (self.openai, error(403, "Your input was flagged by moderation"), "flagged.*reword"),
            (self.openai, error(402, "No funds"), "credit"),
            (self.openai, error(429, "Over", code="insufficient_quota"), "credit"),
            (self.openai, error(429, "Quota exceeded, limit: 0"), "credit"),
            (self.openai, error(429, "Later", {"Retry-After": "3600"}), "3,600 s"),
            (self.openai, error(501, "Not supported"), "refused the request"),
            (self.openai, error(500, "No", {"x-should-retry": "false"}), "HTTP 500"),
            (self.openai, error(429, "Request too large for m on tokens per min"), "shorten"),
            (self.openai, error(500, "Too big", type="exceed_context_size_error"), "larger context"),
            (self.openai, Raw(200, 'error: {"code":400,"message":"over the context size"}\n\n'), "larger context"),
            (self.openai, Raw(200, {"error": "Unexpected endpoint or method."}), "does not speak"),
            (self.openai, Raw(200, "<html>Sign in</html>"), "does not speak the OpenAI API"),
            (self.openai, Raw(200, {"hello": "world"}), "does not speak"),
            (self.openai, Raw(200, sse(delta(7, "stop"))), "does not speak"),
            (self.openai, Text("Half of", finish="content_filter"), "content filter"),
        ]:
            with self.subTest(reply):
                self.failure(connect(reply), advice)
                self.assertEqual(len(self.server.requests), 1)

    def test_no_server(self):
        self.assertTrue(self.failure(models.connect("m", self.enter(nobody())), "no server answers").lasting)
        self.assertEqual(self.waits, [])

    def test_a_base_url_without_v1_is_pointed_out(self):
        self.failure(models.connect("m", self.serve(Raw(404)).url), "ends in /v1")

    def test_an_endless_reply_is_refused(self):
        with mock.patch.multiple(limits, REPLY=1000, RESPONSE=9000):
            for chunk in sse(delta("word " * 50)), ": ping\n\n", "{" * 100:
                self.failure(self.openai(Raw(200, itertools.repeat(chunk))), "larger than")

    def test_the_deadline_holds_against_silence_and_pings(self):
        over = threading.Event()
        self.addCleanup(over.set)
        os.environ["THREEHATS_DEADLINE"] = "0.1"
        pings = iter(lambda: over.wait(0.01) or ": ping\n\n", True)
        for script in lambda body: over.wait(30) and "late", Raw(200, pings):
            self.failure(self.openai(script), "in 0.1 s.*THREEHATS_DEADLINE")
        os.environ["THREEHATS_DEADLINE"] = "soon"
        self.assertRaisesRegex(InputError, "THREEHATS_DEADLINE", self.openai().ask, REQUEST)

    def test_any_json_gives_a_reply_or_an_endpoint_error(self):
        rng = random.Random(2)
        keys = ["choices", "delta", "message", "content", "usage", "logprobs", "error", "done", "code", "finish_reason"]

        def value(depth):
            kind = rng.randrange(4) if depth else 3
            if kind < 2:
                return {key: value(depth - 1) for key in rng.sample(keys, 2)}
            return [value(depth - 1)] if kind == 2 else rng.choice([None, True, 503, "text", 1e999, [], {}])

        for connect, frame in (self.ollama, lines), (self.openai, sse):
            model = connect(lambda body, frame=frame: Raw(rng.choice([200, 200, 400]), frame(value(4))))
            for _ in range(100):
                try:
                    self.assertIsInstance(model.ask(REQUEST).text, str)
                except EndpointError as fault:
                    self.assertNotIn("\n", str(fault))


class Retries(EndpointCase):
    def test_passing_faults_back_off_and_then_give_up(self):
        for status in 408, 409, 429, 500, 502, 503:
            self.assertEqual(self.openai(Raw(status), "ok").ask(REQUEST).text, "ok")
        self.waits.clear()
        self.failure(self.ollama(Raw(503, {"error": "server busy"})), "server busy")
        self.assertEqual([full * 0.75 <= wait <= full for wait, full in zip(self.waits, (0.5, 1, 2, 4))], [True] * 3)

    def test_the_servers_wait_is_kept(self):
        for reply, wait in [
            (Raw(429, "", {"Retry-After": "7"}), 7),
            (Raw(429, "", {"Retry-After": "9", "retry-after-ms": "1500"}), 1.5),
            (Raw(503, "", {"Retry-After": formatdate(time.time() + 100, usegmt=True)}), 100),
            (error(429, "Quota and billing", details=[{"retryDelay": "12s"}]), 12),
            (error(429, "By the minute", {"Retry-After": "3"}, code="insufficient_quota"), 3),
            (Raw(400, "", {"x-should-retry": "true"}), 0.44),
            *[(Raw(429, "", {"Retry-After": junk}), 0.44) for junk in ("0", "-1", "nan", "inf", "soon")],
        ]:
            self.assertEqual(self.openai(reply, "ok").ask(REQUEST).text, "ok")
            self.assertAlmostEqual(self.waits.pop(), wait, delta=wait * 0.2)
        self.assertRegex(self.notes[0], "limiting requests.*trying again in 7 s")

    def test_a_loading_model_is_waited_for(self):
        self.assertEqual(self.openai(*[error(503, "Loading model")] * 8, "ok").ask(REQUEST).text, "ok")

    def test_a_wait_past_the_deadline_is_not_begun(self):
        os.environ["THREEHATS_DEADLINE"] = "30"
        self.failure(self.openai(Raw(429, "", {"Retry-After": "60"})), "limiting")
        self.assertEqual(self.waits, [])

    def test_the_watcher_learns_that_a_reply_starts_again(self):
        shown = []
        self.openai(Raw(200, sse(delta("half"))), "whole").ask(REQUEST, shown.append)
        self.assertRegex("".join(shown), r"half\n\[.*\]\nwhole")


class RefusedParameters(EndpointCase):
    def test_they_are_dropped_or_renamed_and_remembered(self):
        refusals = {
            "max_tokens": error(400, "Use 'max_completion_tokens' instead of 'max_tokens'", param="max_tokens"),
            "temperature": error(400, "Only the default is supported", param="temperature", code="unsupported_value"),
            "logprobs": error(403, "You are not allowed to request logprobs from this model"),
            "stream_options": Raw(422, {"detail": [{"loc": ["body", "stream_options"], "msg": "Extra input"}]}),
        }
        model = self.openai(lambda body: next((refusals[field] for field in refusals if field in body), "ok"))
        self.assertEqual([model.ask(REQUEST).text, model.ask(REQUEST).text], ["ok", "ok"])
        self.assertEqual(len(self.server.requests), 6)
        self.assertEqual(set(self.server.requests[-1]),
                         {"model", "messages", "stream", "seed", "max_completion_tokens", "reasoning_effort",
                          "chat_template_kwargs"})
        self.assertEqual(self.notes, [f"m does not take {field}; going on without"
                                      for field in ("temperature", "logprobs")])

    def test_two_in_one_message(self):
        gemini = Raw(400, [{"error": {"code": 400, "message": 'Unknown name "seed". Unknown name "logprobs".'}}])
        self.assertEqual(self.openai(gemini, "ok").ask(REQUEST).text, "ok")
        self.assertFalse({"seed", "logprobs", "top_logprobs"} & set(self.server.requests[1]))

    def test_the_cap_is_never_dropped_and_the_asking_ends(self):
        self.failure(self.openai(error(400, "No max_tokens, max_completion_tokens or seed")), "refused the request")
        self.assertEqual(self.server.requests[-1]["max_completion_tokens"], 100)

    def test_a_cap_that_is_only_too_high_is_not_renamed(self):
        self.failure(self.openai(error(400, "max_tokens is too large: 100", param="max_tokens")), "--max-tokens")
        self.assertEqual(len(self.server.requests), 1)
