"""A reply gets the room that it needs, a loop does not, and every try is counted."""

import itertools
import random
import string

from parts.models import loops
from tests.parts.models.endpoints import CODE, REQUEST, EndpointCase, error, said
from tests.server import Raw, Text, delta, lines, sse, words

GROWS = REQUEST._replace(grows=True)
IMPORTS = "import re\nfrom typing import List\nimport math\n"


def obeying(text):
    """A model that wants to say `text`, on a server that keeps to the cap."""
    def script(body):
        cap = body.get("max_tokens") or body["options"]["num_predict"]
        return Text("".join(words(text)[:cap]), "length" if len(words(text)) > cap else "stop", logprob=None)
    return script


def methods(count):
    return "class A:\n" + "".join(f"    def m{number}(self):\n        return {number}\n" for number in range(count))


def endless(text, field="content"):
    return Raw(200, itertools.repeat(sse({"choices": [{"delta": {field: text}}]})))


class Growing(EndpointCase):
    def test_a_long_answer_is_paid_for_once(self):
        for connect in self.ollama, self.openai:
            reply = connect(obeying(methods(275))).ask(GROWS)
            self.assertEqual((reply.text, reply.cut, len(self.server.requests)), (methods(275), False, 1))

    def test_a_longer_one_gets_more_room_and_both_tries_are_counted(self):
        reply = self.openai(obeying(methods(1100))).ask(GROWS)
        self.assertEqual((reply.text, reply.cut, reply.completion_tokens), (methods(1100), False, 4096 + 4403))
        self.assertEqual(self.values_of("max_tokens"), [4096, 16384])

    def test_talk_after_the_code_earns_no_more_room_but_a_second_block_does(self):
        talk = "".join(f"Or perhaps {number}.\n" for number in range(1500))
        for rest, caps in (talk, [4096]), (f"```python\n{methods(1100)}```", [4096, 16384]):
            self.openai(obeying(f"{CODE}\n{rest}")).ask(GROWS)
            self.assertEqual(self.values_of("max_tokens"), caps)

    def test_growth_ends_and_the_cut_is_named(self):
        reply = self.openai(Text("and so", "length")).ask(GROWS._replace(max_tokens=2000))
        self.assertEqual((reply.cut, reply.still_thinking, self.values_of("max_tokens")), (True, False, [8000, 32000]))

    def test_a_firm_cap_or_a_reply_that_does_not_grow_is_only_marked(self):
        for request in REQUEST, GROWS._replace(firm_cap=True):
            reply = self.openai(Text("and so", "length")).ask(request)
            self.assertEqual((reply.text, reply.cut, self.values_of("max_tokens")), ("and so", True, [100]))

    def test_no_second_try_where_the_context_has_no_more(self):
        self.assertTrue(self.llama_server(Text("and so", "length"), context=4096).ask(GROWS).cut)
        self.assertEqual(len(self.server.requests), 1)

    def test_a_ceiling_that_the_server_names_is_kept(self):
        for complaint in [error(400, "max_tokens is too large: 4096. This model supports at most 2048 tokens"),
                          error(400, "max_tokens: 4096 > 2048, which is the maximum allowed"),
                          error(400, "Invalid max_tokens value, the valid range of max_tokens is [1, 2048]"),
                          error(402, "Needs more credits, or fewer max_tokens. You can only afford 2,048")]:
            model = self.openai(complaint, "ok")
            self.assertEqual([model.ask(GROWS).text, model.ask(GROWS).text], ["ok", "ok"])
            self.assertEqual(self.values_of("max_tokens"), [4096, 2048, 2048])

    def test_without_a_figure_the_cap_falls_until_it_fits(self):
        full = error(400, "The context is full", code="context_length_exceeded")
        self.assertEqual(self.openai(lambda body: full if body["max_tokens"] > 2000 else "ok").ask(GROWS).text, "ok")
        self.failure(self.openai(full), "does not fit", GROWS)


class Context(EndpointCase):
    def test_ollama_keeps_one_context_through_a_run(self):
        for capabilities, context in (["completion"], 8192), (["completion", "thinking"], 16384):
            model = self.ollama(Text("and so", "length"), capabilities=capabilities)
            for request in REQUEST, GROWS._replace(prompt="word " * 2000), GROWS._replace(think="on"), REQUEST:
                model.ask(request)
            self.assertEqual(set(self.values_of("num_ctx")), {context})

    def test_only_a_prompt_that_cannot_fit_makes_it_grow(self):
        model = self.ollama(capabilities=["completion"])
        for request in REQUEST, REQUEST._replace(prompt="word " * 7900), REQUEST:
            model.ask(request)
        self.assertEqual(self.values_of("num_ctx"), [8192, 24576, 24576])
        self.assertIn("reloads", self.notes[0])

    def test_an_overflow_gets_one_larger_context(self):
        overflow = Raw(400, {"error": "the input length exceeds the context length"})
        self.assertFalse(self.failure(self.ollama(overflow), "does not fit").lasting)
        self.assertEqual(self.values_of("num_ctx"), [16384, 32768])


class Loops(EndpointCase):
    def test_a_loop_is_stopped_and_drawn_again_with_another_seed_and_some_temperature(self):
        for loop in endless(IMPORTS), endless("Wait, let me check that. ", "reasoning"), endless("\n"), endless("0, "):
            reply = self.openai(loop, CODE).ask(GROWS._replace(temperature=0))
            self.assertEqual((reply.text, reply.looped, reply.cut, reply.estimated), (CODE, False, False, True))
            self.assertGreater(reply.completion_tokens, 200)
            self.assertEqual((self.values_of("temperature"), len(set(self.values_of("seed")))), ([0, 0.6], 2))

    def test_a_second_loop_is_reported_and_gets_no_more_room(self):
        for loop in endless(IMPORTS), Raw(200, sse(delta(IMPORTS * 200, "length"))):
            reply = self.openai(loop).ask(GROWS)
            self.assertEqual((reply.looped, reply.cut, self.values_of("max_tokens")), (True, False, [4096, 4096]))

    def test_ollamas_own_guard_counts_as_a_loop(self):
        for loop in Raw(200, lines(said(CODE), *[said(" a")] * 31)), Raw(500, {"error": "token repeat limit reached"}):
            self.assertEqual(self.ollama(loop, "good").ask(REQUEST).text, "good")
            self.assertEqual((self.ollama(loop).ask(REQUEST).looped, len(self.server.requests)), (True, 2))

    def test_an_answer_that_really_repeats_gets_through_the_second_time(self):
        text = "    self.items.append(0)\n" * 100
        self.assertEqual(self.openai(text).ask(GROWS).text, text)

    def test_honest_repetition_is_no_loop(self):
        for text in [methods(500), "[0, 0, 0, 0, 0, 0, 0, 0],\n" * 200, "[None, None, False, 'empty'],\n" * 150,
                     '    "....##....",\n' * 200, "    game.roll(0)\n" * 21, f"# {'-' * 100}\n" * 3,
                     "".join(f"{n} bottles of beer on the wall, {n} bottles of beer.\n" for n in range(99)),
                     methods(40) * 3]:
            self.assertFalse(any(map(loops.Watch().loops_after, words(text))), text[:60])

    def test_any_text_said_over_and_over_is_soon_a_loop(self):
        rng = random.Random(3)
        for _ in range(60):
            unit = "go " + "".join(rng.choices(string.ascii_letters + " \n(),", k=rng.choice([1, 9, 90, 900, 3000])))
            text, watch = methods(rng.randrange(30)) + unit * max(5, 1400 // len(unit)), loops.Watch()
            self.assertTrue(any(watch.loops_after(text[at:at + 4]) for at in range(0, len(text), 4)), unit[:60])
