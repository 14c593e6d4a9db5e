"""What the tests of parts/models share: a request, scripted servers of each kind, and an empty environment."""

import os
import unittest
from contextlib import ExitStack
from unittest import mock

from parts import models
from parts.errors import EndpointError
from parts.models import address
from parts.models.chat import Request
from tests import support
from tests.server import Raw, Server, nobody

REQUEST = Request("engineer", "You are the engineer.", "Write it.", 0.5, 7, 100)
KEY = "sk-test-0123456789abcdef"
CODE = "```python\ndef f():\n    return 1\n```"


def error(status, message, headers=None, **fields):
    return Raw(status, {"error": {"message": message, **fields}}, headers)


def said(text):
    return {"message": {"content": text}, "done": False}


def finished(text):
    return text.count("```") >= 2


class EndpointCase(unittest.TestCase):
    """An empty folder and environment, a default Ollama that is not there, and retries that do not sleep."""

    def setUp(self):
        stack = ExitStack()
        self.addCleanup(stack.close)
        self.enter, self.notes, self.waits = stack.enter_context, [], []
        self.folder = support.folder(self)
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(self.folder)
        self.enter(mock.patch.dict(os.environ, {"PATH": os.environ.get("PATH", "")}, clear=True))
        self.enter(mock.patch.object(address, "DEFAULT_OLLAMA", self.enter(nobody())))
        self.enter(mock.patch("time.sleep", self.waits.append))

    def serve(self, *script, **options):
        self.server = self.enter(Server(script[0] if script and callable(script[0]) else script or ["ok"], **options))
        return self.server

    def ollama(self, *script, **shown):
        """`shown` is what /api/show says of the model."""
        os.environ["OLLAMA_HOST"] = self.serve(*script, models=[{"name": "m", "show": shown}]).url
        return models.connect("m", notify=self.notes.append)

    def openai(self, *script, **options):
        return models.connect("m", self.serve(*script, **options).url + "/v1", notify=self.notes.append)

    def llama_server(self, *script, template="{{ enable_thinking }}", context=65536):
        return self.openai(*script, props={"total_slots": 3, "chat_template": template,
                                           "default_generation_settings": {"n_ctx": context}})

    def values_of(self, field):
        """What each chat request said for `field`, at its top or among Ollama's options."""
        return [{**body, **body.get("options", {})}.get(field) for body in self.server.requests]

    def failure(self, model, pattern, request=REQUEST):
        with self.assertRaisesRegex(EndpointError, pattern) as caught:
            model.ask(request)
        self.assertRegex(str(caught.exception), r"\A[^\n]+; [^\n]+\Z", "one line: the cause, then the fix")
        return caught.exception
