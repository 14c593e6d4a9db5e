"""Ways in which real services and models differ from the plain protocol, as their users report them."""

import json
import os

from parts import models
from parts.errors import EndpointError
from parts.models import address, transport
from tests.parts.models.endpoints import CODE, KEY, REQUEST, EndpointCase, error, finished
from tests.server import Raw, Text, delta, sse

DRAFT = CODE.replace("1", "0")


class Counts(EndpointCase):
    def test_reasoning_that_shows_only_in_the_total(self):
        spent = Raw(200, sse({**delta("```py", "length"),
                              "usage": {"prompt_tokens": 10, "completion_tokens": 3, "total_tokens": 110}}))
        model = self.openai(spent, "yes")
        self.assertEqual(model.ask(REQUEST)[:4], ("yes", 21, 101, False))
        model.ask(REQUEST)
        self.assertEqual(self.values_of("max_tokens"), [100, 8292, 8292])

    def test_a_paid_service_is_read_to_its_counts(self):
        url = self.serve(Text(CODE + "\nMore words.", reasoning="hmm")).url + "/v1"
        for name, base_url, variable, value in [("openai/m", None, "OPENAI_BASE_URL", url),
                                                ("m", url, "THREEHATS_API_KEY", KEY)]:
            os.environ[variable] = value
            reply = models.connect(name, base_url).ask(REQUEST, enough=finished)
            self.assertEqual((reply.text, reply.prompt_tokens, reply.estimated), (CODE + "\nMore words.", 11, False))

    def test_a_prompt_that_was_silently_cut_is_noticed_also_when_rich_in_symbols(self):
        for prompt in "word " * 7900, "grid[x+1][y-1]=(a*b)//c;" * 400:
            for connect in self.ollama, self.openai:
                with self.assertRaisesRegex(EndpointError, "only 2,050 tokens"):
                    connect(Text("ok", prompt_tokens=2050)).ask(REQUEST._replace(prompt=prompt))
        whole = REQUEST._replace(prompt="    total = compute(first_value, other)\n" * 200)
        self.assertEqual(self.openai(Text("ok", prompt_tokens=2050)).ask(whole).text, "ok")

    def test_a_long_prompt_is_read_to_its_counts_so_that_stopping_early_hides_no_cut(self):
        with self.assertRaisesRegex(EndpointError, "only 2,050"):
            self.openai(Text(CODE + "\nMore words.", reasoning="a", prompt_tokens=2050)).ask(
                REQUEST._replace(prompt="a+b;" * 3000), enough=finished)


class Limits(EndpointCase):
    def test_ollama_is_told_not_to_think_from_the_first_call(self):
        model = self.ollama(lambda body: "ok" if body.get("think") is False else Text("", "length", "hmm"),
                            capabilities=["completion", "thinking"])
        self.assertEqual((model.ask(REQUEST).text, len(self.server.requests)), ("ok", 1))

    def test_no_greedy_decoding_while_a_model_reasons(self):
        model = self.ollama(capabilities=["completion", "thinking"])
        for think, temperature in ("off", 0), ("on", 0), ("on", 0.8):
            model.ask(REQUEST._replace(think=think, temperature=temperature))
        self.assertEqual(self.values_of("temperature"), [0, 0.6, 0.8])

    def test_the_cap_falls_only_as_far_as_the_context_needs(self):
        full = error(400, "This model's maximum context length is 8192 tokens. However, you requested 8310 tokens")
        for listed, tries in ({}, 3), ({"owned_by": "vllm", "max_model_len": 8192}, 2):
            model = self.openai(lambda body: full if body["max_tokens"] > 8174 else "ok",
                                models=[{"name": "m", **listed}])
            self.assertEqual([model.ask(REQUEST._replace(think="on")).text for _ in range(2)], ["ok", "ok"])
            self.assertEqual(len(self.server.requests), tries)
            self.assertGreater(self.values_of("max_tokens")[-1], 8000)

    def test_a_400_for_a_spent_cap_earns_more_room(self):
        spent = error(400, "Could not finish the message because max_tokens or model output limit was reached.")
        reply = self.openai(spent, "yes").ask(REQUEST)
        self.assertEqual((reply.text, self.values_of("max_tokens")), ("yes", [100, 8292]))
        self.assertTrue(self.openai(spent).ask(REQUEST).still_thinking)


class Endings(EndpointCase):
    def test_only_a_reason_that_says_done_is_taken_for_done(self):
        for finish in "stop", "STOP", "eos_token", "end_turn", "stop_sequence", "COMPLETE":
            self.assertEqual((self.openai(Text("a", finish)).ask(REQUEST).cut, len(self.server.requests)), (False, 1))
        for finish in "length", "MAX_TOKENS", "model_length":
            self.assertTrue(self.openai(Text("a", finish)).ask(REQUEST).cut)
        for finish in "content_filter: RECITATION", "insufficient_system_resource", "incomplete", "OTHER":
            reply = self.openai(Text("half", finish), "whole").ask(REQUEST)
            self.assertEqual((reply.text, reply.completion_tokens), ("whole", 2))
            self.failure(self.openai(Text("half", finish)), finish)
        self.failure(self.openai(Text("half", "SAFETY")), "content filter")


class Refusals(EndpointCase):
    def test_a_gateway_passes_on_its_providers_words(self):
        for raw in "logprobs is not supported", json.dumps({"error": {"message": "No", "param": "logprobs"}}):
            wrapped = error(400, "Provider returned error", code=400, metadata={"raw": raw})
            self.assertEqual(self.openai(wrapped, "ok").ask(REQUEST).text, "ok")
            self.assertEqual(self.values_of("logprobs"), [True, None])
        self.failure(self.openai(error(200, "Provider returned error", code=502, metadata={"raw": "GPU lost"})), "GPU")

    def test_an_account_that_may_not_stream_gets_whole_replies(self):
        whole = Raw(200, {"choices": [{"message": {"content": "ok"}, "finish_reason": "stop"}]})
        for param in "stream", None:
            refusal = error(400, "Your organization must be verified to stream this model.", param=param)
            self.assertEqual(self.openai(refusal, whole).ask(REQUEST).text, "ok")
            self.assertFalse({"stream", "stream_options"}.intersection(self.server.requests[1]))

    def test_a_template_with_no_system_role(self):
        for refusal in [error(400, "System role not supported"), error(400, "Conversation roles must alternate"),
                        Raw(500, "Internal Server Error"), Raw(400)]:
            model = self.openai(lambda body, no=refusal: no if body["messages"][0]["role"] == "system" else "ok")
            self.assertEqual(model.ask(REQUEST).text, "ok")
            self.server.requests.clear()
            model.ask(REQUEST)
            self.assertEqual(self.values_of("messages"),
                             [[{"role": "user", "content": f"{REQUEST.system}\n\n{REQUEST.prompt}"}]])

    def test_an_outage_changes_no_later_request(self):
        model = self.openai(*[Raw(500)] * 7, "ok")
        self.failure(model, "HTTP 500")
        model.ask(REQUEST)
        self.assertEqual(self.server.requests[-1], self.server.requests[0])


class Replies(EndpointCase):
    def test_no_draft_inside_reasoning_is_offered_for_an_early_stop(self):
        for opener, closer in [
            ("<think>", "</think>"), ("[THINK]", "[/THINK]"), ("<thought>", "</thought>"), ("", "</think>"),
            ("\n<seed:think>", "</seed:think>"), ("My attempt:", "[/THINK]"), ("analysisWe try.", "assistantfinal"),
            ("<|channel|>analysis<|message|>", "<|end|><|start|>assistant<|channel|>final<|message|>"),
        ]:
            offered = []
            reply = self.openai(f"{opener}\n{DRAFT}\nNo.\n{closer}\n{CODE}\nMore.").ask(
                REQUEST, enough=lambda text, seen=offered: seen.append(text) or finished(text))
            self.assertEqual(reply.text, CODE, opener)
            self.assertIn(DRAFT, reply.reasoning)
            self.assertNotIn("return 0", "".join(offered))

    def test_a_block_that_is_not_enough_is_read_past(self):
        text = f"{DRAFT}\nThat is wrong.\n{CODE}"
        reply = self.llama_server(text + "\nMore.").ask(REQUEST, enough=lambda answer: CODE in answer)
        self.assertEqual(reply.text, text)

    def test_a_mention_of_the_closing_tag_is_part_of_the_answer(self):
        for text in [f"{CODE}\nIt drops all before </think> in the text.", f"{CODE}\n</think>\nDone.",
                     f"{CODE}\nIt looks for </think>\n{DRAFT}", "Find the </think> tag, and cut there.",
                     "analysisResult = 1", "def f(s):\n    return s.split('a</think>b')",
                     f"{CODE}\nSee `</think>`.\n{DRAFT}"]:
            self.assertEqual(self.openai(text).ask(REQUEST).text, text)

    def test_an_answer_that_came_in_the_reasoning_field(self):
        for connect in self.ollama, self.openai:
            self.assertEqual(connect(Text("", reasoning=CODE)).ask(REQUEST).text, CODE)
            self.assertEqual(connect(Text("", "length", CODE)).ask(REQUEST).text, "")


class Choices(EndpointCase):
    def test_a_model_that_only_completes_text_comes_last(self):
        bare = {"template": "{{ if .Suffix }}<PRE>{{ .Prompt }}<SUF>{{ .Suffix }}{{ else }}{{ .Prompt }}{{ end }}"}
        for chat in {"template": "{{ range .Messages }}"}, {"template": "{{ .Prompt }}", "modelfile": "\nRENDERER a"}:
            address.DEFAULT_OLLAMA = self.serve(models=[
                {"name": "codellama:7b-code", "size": 90}, {"name": "starcoder2:3b", "size": 90},
                {"name": "my-coder", "size": 90, "capabilities": ["completion", "insert"], "show": bare},
                {"name": "small", "size": 1, "show": chat}]).url
            self.assertEqual(models.connect(None).name, "small")

    def headers_at(self, name, base_url=None):
        """The key's headers in a request that is built and never sent."""
        built = transport._request(address.resolve(name, base_url)[0], "", None, "engineer")
        return [built.get_header(header) for header in ("Authorization", "Api-key")]

    def test_only_azures_own_service_takes_api_key(self):
        os.environ["THREEHATS_API_KEY"] = KEY
        self.assertEqual(self.headers_at("m", "http://a.westus.cloudapp.azure.com/v1"), [f"Bearer {KEY}", None])
        self.assertEqual(self.headers_at("m", "http://a.openai.azure.com/openai/v1"), [None, KEY])

    def test_ollamas_key_goes_to_ollama_com_alone(self):
        os.environ["OLLAMA_API_KEY"] = KEY
        for host, sent in ("ollama.com", f"Bearer {KEY}"), ("http://models.invalid", None):
            os.environ["OLLAMA_HOST"] = host
            self.assertEqual(self.headers_at("m")[0], sent)
