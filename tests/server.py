"""A scripted model server on loopback that speaks Ollama's own API and the OpenAI one under /v1.

    with Server(["first reply", Raw(503, "busy"), "second reply"]) as server:
        ...  # OLLAMA_HOST=server.url, or --base-url server.url + "/v1"

The script is a list of replies, a dict of role -> list, or a function of the request's body. The last
reply of a list repeats. A reply is text, a `Text` or a `Raw`.
"""

import contextlib
import json
import re
import socket
import threading
import zlib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, NamedTuple

MODELS = [{"name": "scripted:latest", "size": 10**9, "capabilities": ["completion"]}]


class Text(NamedTuple):
    """A well-formed reply, streamed a word at a time."""

    text: str
    finish: str = "stop"
    reasoning: str = ""
    logprob: Any = -0.25  # None leaves log-probabilities out.
    prompt_tokens: int = 11


class Raw(NamedTuple):
    """Exactly this response. `body` is text, bytes, a value to send as JSON, or an iterator of chunks."""

    status: int  # 0 hangs up without a response.
    body: Any = ""
    headers: Any = None
    broken: bool = False  # Hang up in the middle of the body.


def lines(*events):
    """Ollama's framing."""
    return "".join(json.dumps(event, ensure_ascii=False) + "\n" for event in events)


def sse(*events):
    """OpenAI's framing. Text is sent as it is."""
    return "".join(f"data: {each if isinstance(each, str) else json.dumps(each)}\n\n" for each in events)


def delta(text=None, finish=None, **fields):
    """One OpenAI chunk."""
    return {"choices": [{"index": 0, "delta": {"content": text, **fields}, "finish_reason": finish}]}


class Body(dict):
    """A request's JSON, which also knows the role in its X-Agent-Role header."""

    role = ""


def role_of(body):
    return body.role


def words(text):
    return re.findall(r"\s*\S+|\s+", text)


class Server(ThreadingHTTPServer):
    """`requests` holds the body of each chat request, and `seen` the (path, headers) of every request.

    With `props`, it answers /props as llama-server does.
    """

    def __init__(self, script=("",), models=MODELS, tls=None, props=None):
        super().__init__(("127.0.0.1", 0), Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.script, self.models, self.props = script, models, props
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        self.requests, self.seen, self.turns = [], [], {}
        self.lock = threading.Lock()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.005,), daemon=True).start()
        return self

    def __exit__(self, *details):
        self.shutdown()
        self.server_close()

    def next_reply(self, body):
        with self.lock:
            self.requests.append(body)
            if not callable(self.script):
                role = role_of(body) if isinstance(self.script, dict) else None
                replies = self.script if role is None else self.script.get(role, [""])
                self.turns[role] = self.turns.get(role, -1) + 1
                return replies[min(self.turns[role], len(replies) - 1)]
        return self.script(body)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *details):
        pass

    def do_POST(self):
        body = Body(json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}"))
        body.role = self.headers.get("X-Agent-Role", "")
        self.server.seen.append((self.path, self.headers))
        self.close_connection = True
        with contextlib.suppress(OSError):  # The client may have heard enough.
            self.send(self.route(self.path.partition("?")[0], body))

    do_GET = do_CONNECT = do_POST

    def route(self, path, body):
        models = self.server.models
        if path.endswith(("/api/chat", "/chat/completions")):
            reply = self.server.next_reply(body)
            if isinstance(reply, Raw):
                return reply
            reply = Text(reply) if isinstance(reply, str) else reply
            return Raw(200, ollama_stream(reply) if path.endswith("/api/chat") else openai_stream(reply))
        if isinstance(models, Raw):
            return models
        if path == "/api/tags":
            return Raw(200, {"models": [{k: v for k, v in model.items() if k != "show"} for model in models]})
        if path == "/api/show":
            shown = [{"capabilities": model.get("capabilities"), **model.get("show", {})}
                     for model in models if model["name"] == body["model"]]
            return Raw(200, shown[0]) if shown else Raw(404, {"error": "model not found"})
        if path == "/props" and self.server.props:
            return Raw(200, self.server.props)
        if path == "/v1/models":
            return Raw(200, {"data": [{"id": model["name"], **model} for model in models]})
        if path == "/api/embed":
            return Raw(200, {"embeddings": [vector(text) for text in body["input"]]})
        if path == "/v1/embeddings":
            return Raw(200, {"data": [{"index": i, "embedding": vector(t)} for i, t in enumerate(body["input"])][::-1]})
        return Raw(404, "404 page not found")

    def send(self, reply):
        if not reply.status:
            return
        self.send_response(reply.status)
        for name, value in {"Transfer-Encoding": "chunked", **(reply.headers or {})}.items():
            self.send_header(name, value)
        self.end_headers()
        body = json.dumps(reply.body) if isinstance(reply.body, (dict, list)) else reply.body
        for chunk in filter(None, [body] if isinstance(body, (str, bytes)) else body):
            data = chunk.encode() if isinstance(chunk, str) else chunk
            self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))
        self.wfile.write(b"ff\r\npart of a chunk" if reply.broken else b"0\r\n\r\n")


@contextlib.contextmanager
def nobody():
    """The URL of a port that is held but not listened on, so that no other program can be there."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"


def vector(text):
    """A bag of hashed words, so that texts which share words lie close together."""
    counts = [0.0] * 64
    for word in re.findall(r"\w+", text.lower()):
        counts[zlib.crc32(word.encode()) % 64] += 1
    return counts


def scored(reply, word):
    return None if reply.logprob is None else [{"token": word, "logprob": reply.logprob}]


def ollama_stream(reply):
    for field, text in (("thinking", reply.reasoning), ("content", reply.text)):
        for word in words(text):
            yield lines({"message": {field: word}, "done": False, "logprobs": scored(reply, word)})
    yield lines({"message": {"content": ""}, "done": True, "done_reason": reply.finish,
                 "prompt_eval_count": reply.prompt_tokens, "eval_count": len(words(reply.reasoning + reply.text))})


def openai_stream(reply):
    for field, text in (("reasoning", reply.reasoning), ("content", reply.text)):
        for word in words(text):
            yield sse({"choices": [{"delta": {field: word}, "logprobs": {"content": scored(reply, word)}}]})
    usage = {"prompt_tokens": reply.prompt_tokens, "completion_tokens": len(words(reply.reasoning + reply.text))}
    yield sse(delta(finish=reply.finish), {"choices": [], "usage": usage}, "[DONE]")
