"""Which model is called, where, and with which key. Every address here belongs to the test."""

import os
import shutil
import ssl
import subprocess
import sys
import unittest
from unittest import mock

from parts import models
from parts.errors import EndpointError, InputError
from parts.models import address, embedding, listing
from tests import support
from tests.parts.models.endpoints import KEY, REQUEST, EndpointCase
from tests.server import Raw, nobody, vector

OTHER_KEY = "sk-other-fedcba9876543210"


class Addresses(EndpointCase):
    def test_ollama_host_is_read_as_ollama_reads_it(self):
        for value, url in {
            "": address.DEFAULT_OLLAMA, "host": "http://host:11434", ' "host:9" ': "http://host:9",
            "host/path/": "http://host:11434/path", "http://host": "http://host", "https://host": "https://host",
            ":9": "http://127.0.0.1:9", "[::1]": "http://[::1]:11434", "[::1]:9": "http://[::1]:9",
            "::1": "http://[::1]:11434", "0.0.0.0": "http://127.0.0.1:11434", "http://0.0.0.0:9": "http://127.0.0.1:9",
            "::": "http://[::1]:11434", "ollama.com": "https://ollama.com", "host:": "http://host:11434",
        }.items():
            os.environ["OLLAMA_HOST"] = value
            self.assertEqual(address.resolve("m", None)[0].url, url, value)

    def test_a_prefix_picks_the_provider(self):
        os.environ.update(OPENAI_API_KEY=KEY, OPENROUTER_API_KEY=OTHER_KEY)
        for name, base_url, expected in [
            ("ollama/a:1b", None, (address.DEFAULT_OLLAMA, "", "a:1b")),
            ("hf.co/a/b", None, (address.DEFAULT_OLLAMA, "", "hf.co/a/b")),
            ("openai/gpt", None, ("https://api.openai.com/v1", KEY, "gpt")),
            ("openrouter/openai/gpt", None, ("https://openrouter.ai/api/v1", OTHER_KEY, "openai/gpt")),
            ("openai/gpt", "http://host/v1/chat/completions/", ("http://host/v1", "", "openai/gpt")),
        ]:
            place, model = address.resolve(name, base_url)
            self.assertEqual((place.url, place.key, model), expected)
            self.assertNotIn("sk-", repr(place))

    def test_a_bad_address_or_name_is_bad_input(self):
        for url in ["", "localhost:8080", "file:///x", "http://", "http://a:port", "http://a:99999", "http://[x",
                    "http://a b", "http://a..b", f"http://me:{KEY}@host"]:
            with self.subTest(url), self.assertRaisesRegex(InputError, "--base-url") as caught:
                models.connect("m", url)
            self.assertNotIn(KEY, str(caught.exception))
        for name in "", " ", "openai/":
            self.assertRaisesRegex(InputError, "--model", models.connect, name)

    def test_only_a_model_on_this_machine_is_local(self):
        self.assertEqual([models.connect(name, url).local for name, url in [
            ("m", None), ("m", "http://localhost:1"), ("m", "http://[::1]:1"), ("m:cloud", None), ("m", "http://host"),
        ]], [True, True, True, False, False])

    def test_azure_keeps_its_query_and_takes_its_own_header(self):
        os.environ["THREEHATS_API_KEY"] = KEY
        models.connect("m", self.serve().url + "/openai/deployments/m?api-version=1").ask(REQUEST)
        path, headers = self.server.seen[-1]
        self.assertEqual((path, headers["api-key"]), ("/openai/deployments/m/chat/completions?api-version=1", KEY))


class Keys(EndpointCase):
    def sent(self, name="openai/m", base_url=None, dotenv="", **environment):
        """The Authorization header that reaches the server. URL stands for its address."""
        url = self.serve().url
        (self.folder / ".env").write_bytes(dotenv.replace("URL/", url + "/").encode())
        with mock.patch.dict(os.environ, {key: value.replace("URL", url) for key, value in environment.items()}):
            models.connect(name, base_url and url).ask(REQUEST)
        return (self.server.seen[-1][1]["Authorization"] or "").removeprefix("Bearer ")

    def test_the_environment_wins_over_the_file(self):
        dotenv = f"OPENAI_API_KEY={OTHER_KEY}\nOPENAI_BASE_URL={address.DEFAULT_OLLAMA}"
        self.assertEqual(self.sent(dotenv=dotenv, OPENAI_BASE_URL="URL", OPENAI_API_KEY=KEY + "\n"), KEY)
        self.assertEqual(self.sent(dotenv=dotenv, OPENAI_BASE_URL="URL"), OTHER_KEY)

    def test_an_address_from_the_file_gets_only_a_key_from_the_file(self):
        self.assertEqual(self.sent(dotenv="OPENAI_BASE_URL=URL/v1", OPENAI_API_KEY=KEY), "")
        self.assertEqual(self.sent(dotenv="OPENAI_BASE_URL=URL/v1\nOPENAI_API_KEY=${OPENAI_API_KEY}",
                                   OPENAI_API_KEY=KEY), "${OPENAI_API_KEY}")
        self.assertEqual(self.sent(dotenv=f"OPENAI_BASE_URL=URL/v1\nOPENAI_API_KEY={OTHER_KEY}", OPENAI_API_KEY=KEY),
                         OTHER_KEY)

    def test_a_key_goes_to_its_own_provider_only(self):
        keys = {"OPENAI_API_KEY": KEY, "OPENROUTER_API_KEY": OTHER_KEY, "THREEHATS_API_KEY": "own"}
        self.assertEqual(self.sent("openrouter/m", OPENROUTER_BASE_URL="URL", **keys), OTHER_KEY)
        self.assertEqual(self.sent("openai/m", "URL", **keys), "own")
        self.assertEqual(self.sent("openai/m", "URL", OPENAI_API_KEY=KEY), "")
        self.assertEqual(self.sent("m", OLLAMA_HOST="URL", **keys), "")

    def test_an_address_may_have_a_key_variable_of_its_own(self):
        os.environ.update(THREEHATS_API_KEY=KEY, SECOND=OTHER_KEY)
        self.failure(models.connect("m", self.serve(Raw(401)).url, key_name="SECOND"), "check SECOND")
        self.assertEqual({headers["Authorization"] for _, headers in self.server.seen}, {f"Bearer {OTHER_KEY}"})

    def test_the_file_cannot_move_ollama(self):
        (self.folder / ".env").write_text(f"OLLAMA_HOST={self.serve().url}\nOPENAI_BASE_URL={self.server.url}\n")
        self.assertRaises(models.NothingConfigured, models.connect, None)
        self.failure(models.connect("m"), "no Ollama answers")
        self.assertEqual(self.server.seen, [])

    def test_the_file_as_people_write_it(self):
        for line in ["THREEHATS_API_KEY=%s", "\ufeffexport THREEHATS_API_KEY = '%s'\r\n", ' THREEHATS_API_KEY="%s" # a',
                     "# THREEHATS_API_KEY=old\nnonsense\nTHREEHATS_API_KEY=%s  # note\nB=\n",
                     "THREEHATS_API_KEY=old\rTHREEHATS_API_KEY=%s\r", "\u00a0THREEHATS_API_KEY=\u00a0%s\u00a0\n"]:
            self.assertEqual(self.sent("m", "URL", dotenv=line % KEY), KEY, line)

    def test_a_folder_called_env_is_not_read(self):
        (self.folder / ".env").mkdir()
        self.assertEqual(self.openai().ask(REQUEST).text, "ok")

    def test_a_missing_or_mangled_key_is_named_and_not_shown(self):
        self.assertRaisesRegex(EndpointError, "set OPENAI_API_KEY", models.connect, "openai/m")
        for value in f"{KEY}é", f'"{KEY}', f"Bearer {KEY}":
            (self.folder / ".env").write_text(f"OPENAI_API_KEY={value}\n", encoding="utf-8")
            with self.assertRaisesRegex(InputError, "OPENAI_API_KEY") as caught:
                models.connect("openai/m")
            self.assertNotIn(KEY, str(caught.exception))

    def test_an_echoed_key_is_in_no_error(self):
        os.environ["THREEHATS_API_KEY"] = KEY
        for reply in [Raw(401, {"error": {"message": f"Bad key {KEY}."}}), Raw(500, "x " * 97 + KEY), Raw(200, KEY),
                      Raw(200, {"error": KEY}), Raw(200, {"echo": KEY}), Raw(200, f"data: {KEY}\n\n"),
                      Raw(302, "", {"Location": f"/{KEY}"}), Raw(401, f"Wrong: {KEY[:10]}***{KEY[-4:]}")]:
            self.assertNotIn(KEY[:6], str(self.failure(self.openai(reply), "")) + str(self.notes))

    def test_a_redirect_is_reported_and_not_followed(self):
        os.environ["THREEHATS_API_KEY"] = KEY
        elsewhere = self.serve()
        for status in 301, 302, 303, 307, 308:
            self.failure(self.openai(Raw(status, "", {"Location": elsewhere.url})), f"redirects to {elsewhere.url}")
        self.assertEqual(elsewhere.seen, [])


class Network(EndpointCase):
    def test_loopback_bypasses_the_proxy_and_other_hosts_use_it(self):
        proxy = self.serve("proxied")
        os.environ["http_proxy"] = proxy.url
        self.assertEqual(self.openai("direct").ask(REQUEST).text, "direct")
        self.assertEqual(models.connect("m", "http://models.invalid/v1").ask(REQUEST).text, "proxied")
        self.assertEqual(proxy.seen[-1][0], "http://models.invalid/v1/chat/completions")

    def test_a_dead_proxy_is_blamed(self):
        os.environ["http_proxy"] = self.enter(nobody())
        self.failure(models.connect("m", "http://models.invalid/v1"), "proxy variables")

    def test_the_agent_is_not_urllib(self):
        self.openai().ask(REQUEST)
        self.assertEqual(self.server.seen[-1][1]["User-Agent"], "threehats")

    def test_a_request_names_its_role(self):
        for connect in self.ollama, self.openai:
            connect().ask(REQUEST._replace(role="tester"))
            self.assertEqual([headers["X-Agent-Role"] for _, headers in self.server.seen][-2:], ["none", "tester"])

    def test_plain_http_loads_no_certificates(self):
        with mock.patch("ssl.SSLContext.load_default_certs", side_effect=AssertionError):
            self.assertEqual(self.openai().ask(REQUEST).text, "ok")

    @unittest.skipUnless(shutil.which("openssl"), "needs openssl to make a certificate")
    def test_a_private_ca(self):
        subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1",
                        "-nodes", "-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1",
                        "-keyout", "key.pem", "-out", "ca.pem"], check=True, capture_output=True)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain("ca.pem", "key.pem")
        model = models.connect("m", self.serve(tls=context).url + "/v1")
        self.assertTrue(self.failure(model, "not trusted.*SSL_CERT_FILE").lasting)
        self.assertEqual(self.waits, [])
        for name in "SSL_CERT_FILE", "REQUESTS_CA_BUNDLE":
            with mock.patch.dict(os.environ, {name: str(self.folder / "ca.pem")}):
                self.assertEqual(model.ask(REQUEST).text, "ok")
        os.environ["SSL_CERT_FILE"] = "absent.pem"
        self.assertRaisesRegex(InputError, "SSL_CERT_FILE", model.ask, REQUEST)

    def test_the_parts_that_a_replay_needs_do_not_import_urllib(self):
        code = "import sys, parts.models.roles, parts.transcript; print('urllib.request' in sys.modules)"
        done = subprocess.run([sys.executable, "-S", "-c", code], cwd=support.ROOT, capture_output=True, text=True)
        self.assertEqual(done.stdout, "False\n")


class Choice(EndpointCase):
    def install(self, *entries):
        address.DEFAULT_OLLAMA = self.serve(models=list(entries)).url

    def test_the_best_local_chat_model_is_chosen(self):
        self.install({"name": "huge:cloud", "size": 900}, {"name": "far", "size": 900, "remote_host": "https://x"},
                     {"name": "vectors", "size": 900, "capabilities": ["embedding"]},
                     {"name": "older", "size": 900, "show": {"capabilities": ["embedding"]}},
                     {"name": "oldest", "size": 900, "details": {"family": "nomic-bert"}},
                     {"name": "coder:7b-base", "size": 900}, {"name": "general:8b", "size": 50},
                     {"name": "coder:7b", "size": 45}, {"name": "coder:1b", "size": 7})
        self.assertEqual(models.connect(None).name, "coder:7b")
        listed = [(model.name, model.kind) for model in listing.available().models]
        self.assertEqual([name for name, kind in listed if kind == "chat"],
                         ["coder:7b", "general:8b", "coder:1b", "coder:7b-base"])
        self.assertIn(("far", "cloud"), listed)

    def test_a_named_model_costs_no_request(self):
        self.ollama()
        self.assertEqual(self.server.seen, [])

    def test_only_an_absent_default_ollama_is_nothing_configured(self):
        self.assertRaises(models.NothingConfigured, models.connect, None)
        self.install({"name": "big-cloud"})
        with self.assertRaisesRegex(EndpointError, "ollama pull") as empty:
            models.connect(None)
        os.environ["OLLAMA_HOST"] = self.enter(nobody())
        with self.assertRaisesRegex(EndpointError, "ollama serve") as named:
            models.connect(None)
        for caught in empty, named:
            self.assertNotIsInstance(caught.exception, models.NothingConfigured)

    def test_another_server_is_used_unasked_only_if_it_has_one_model(self):
        self.assertEqual(models.connect(None, self.serve().url + "/v1").name, "scripted:latest")
        url = self.serve(models=[{"name": "a"}, {"name": "b"}]).url + "/v1"
        self.assertRaisesRegex(InputError, "--model: a, b", models.connect, None, url)

    def test_a_listing_of_another_shape_is_an_error(self):
        for body in "<html>", {"models": [1]}, {"models": [{"name": 3}]}, [], {"models": "x"}, "":
            os.environ["OLLAMA_HOST"] = self.serve(models=Raw(200, body)).url
            self.assertRaises(EndpointError, listing.available)


class Embedding(EndpointCase):
    def test_vectors_come_in_order_from_both_protocols(self):
        texts = [f"story {number}" for number in range(70)]
        os.environ["OLLAMA_HOST"] = self.serve().url
        for url in None, self.server.url + "/v1":
            self.assertEqual(embedding.embed("m", url, texts), [vector(text) for text in texts])

    def test_unusable_vectors_are_an_error(self):
        for rows in [[1.0]], [[1.0], [1.0, 2.0]], [[1.0], ["a"]], [[1.0], [float("nan")]], [[], []], None:
            os.environ["OLLAMA_HOST"] = self.serve(models=Raw(200, {"embeddings": rows})).url
            self.assertRaises(EndpointError, embedding.embed, "m", None, ["a", "b"])
