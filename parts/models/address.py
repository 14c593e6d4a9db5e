"""Decides where a model's requests go, and which key may go with them.

A `.env` file can come with any folder that the user downloads, so it is trusted less than the
environment: an address in it receives only a key from that same file, and it cannot move Ollama.
"""

from __future__ import annotations

import ipaddress
import os
import re
from typing import NamedTuple
from urllib.parse import SplitResult, quote, urlsplit

from parts import files, limits
from parts.errors import EndpointError, InputError

KEY_NAME = "THREEHATS_API_KEY"  # The variable whose key goes to --base-url.
OLLAMA_PORT = 11434
DEFAULT_OLLAMA = f"http://127.0.0.1:{OLLAMA_PORT}"
PROVIDERS = {"openai": "https://api.openai.com/v1", "openrouter": "https://openrouter.ai/api/v1"}
AZURE = (".openai.azure.com", ".cognitiveservices.azure.com", ".services.ai.azure.com")
BIG_SERVICES = (".openai.com", ".openrouter.ai", ".anthropic.com", ".generativelanguage.googleapis.com")
ENV_LINE = re.compile(r"""(?:export\s+)?(\w+)\s*=\s*(?:"(.*?)"|'(.*?)'|(.*?)(?:(?<![^\s=])#|$))""")


class Address(NamedTuple):
    url: str  # Safe to print: it holds no password or query.
    native: bool  # Ollama's own API, not the OpenAI one.
    setting: str  # What the user changes to move it.
    query: str = ""
    key: str = ""
    key_advice: str = "give --base-url and set THREEHATS_API_KEY"

    def __repr__(self) -> str:
        return f"Address({self.url!r})"

    @property
    def host(self) -> str:
        return urlsplit(self.url).hostname or ""

    @property
    def azure(self) -> bool:
        """Azure's own model service, and not just a machine that is rented there."""
        return self.host.endswith(AZURE) or "api-version=" in self.query

    @property
    def big_service(self) -> bool:
        """One that is known not to be llama-server or vLLM."""
        return self.azure or f".{self.host}".endswith(BIG_SERVICES)

    @property
    def loopback(self) -> bool:
        try:
            return ipaddress.ip_address(self.host).is_loopback
        except ValueError:
            return self.host.rstrip(".") == "localhost"


def resolve(name: str | None, base_url: str | None, key_name: str = KEY_NAME) -> tuple[Address, str]:
    """The address for `--model name --base-url base_url`, and what the model is called there ("" if unnamed)."""
    provider, slash, rest = (name or "").partition("/")
    prefixed = base_url is None and bool(slash) and provider in ("ollama", *PROVIDERS)
    model = rest if prefixed else name
    if model is not None and not model.strip():
        raise InputError("--model needs a model's name, such as qwen2.5-coder:7b or openai/gpt-4o-mini")
    if base_url is not None:
        key = _key(key_name, setting(key_name))
        return _address(base_url, "--base-url")._replace(key=key, key_advice=f"check {key_name}"), model or ""
    return _provider(provider) if prefixed and provider in PROVIDERS else _ollama(), model or ""


def ollama_host() -> str:
    return os.environ.get("OLLAMA_HOST", "").strip(" \t\r\n\"'")


def _ollama() -> Address:
    """OLLAMA_HOST, read as Ollama reads it: without a scheme, the port is 11434."""
    text = ollama_host() or DEFAULT_OLLAMA
    if "://" not in text:
        host, slash, path = text.partition("/")
        if host.count(":") > 1 and "[" not in host and "@" not in host:
            host = f"[{host}]"
        if host == "ollama.com":
            text = f"https://{text}"
        else:
            host = host if re.search(r":[^\]]+$", host) else f"{host.removesuffix(':')}:{OLLAMA_PORT}"
            text = f"http://{'127.0.0.1' if host.startswith(':') else ''}{host}{slash}{path}"
    address = _address(text, "OLLAMA_HOST")._replace(native=True)
    if address.host != "ollama.com":
        return address
    return address._replace(key=_key("OLLAMA_API_KEY", setting("OLLAMA_API_KEY")), key_advice="check OLLAMA_API_KEY")


def _provider(provider: str) -> Address:
    key_name, url_name = f"{provider.upper()}_API_KEY", f"{provider.upper()}_BASE_URL"
    url = setting(url_name)
    if url and not os.environ.get(url_name, "").strip():
        key, advice = _dotenv().get(key_name, ""), f"check {key_name} in .env: an address from there gets no other key"
    else:
        key, advice = setting(key_name), f"check {key_name}"
    if not url and not key:
        raise EndpointError(f"{provider} needs a key; set {key_name} in the environment or in .env", lasting=True)
    return _address(url or PROVIDERS[provider], url_name)._replace(key=_key(key_name, key), key_advice=advice)


def setting(name: str) -> str:
    """A variable from the environment, or else from .env."""
    return os.environ.get(name, "").strip() or _dotenv().get(name, "")


def _dotenv() -> dict[str, str]:
    if not os.path.isfile(".env"):  # It is also a common name for a virtual environment.
        return {}
    lines = (ENV_LINE.match(line.strip()) for line in files.read_text(".env", limits.ENV_FILE).split("\n"))
    return {line[1]: (line[2] or line[3] or line[4] or "").strip() for line in lines if line}


def _key(name: str, key: str) -> str:
    """Checked here because urllib's own complaint about a bad header would print it."""
    if re.search(r"""[^!-~]|["']""", key):
        raise InputError(f"{name} holds a space, a quote or a character that no key has; copy the key again")
    return key


def _address(text: str, setting: str) -> Address:
    parts = _split(text.strip(), setting)
    # A server binds to 0.0.0.0 or :: to listen everywhere; a client reaches it on loopback.
    place = re.sub(r"^\[::\]", "[::1]", re.sub(r"^0\.0\.0\.0(?=:|$)", "127.0.0.1", parts.netloc))
    path = quote(parts.path.rstrip("/").removesuffix("/chat/completions"), safe="/%:@")
    return Address(f"{parts.scheme}://{place}{path}", False, setting, quote(parts.query, safe="=&%+"))


def _split(text: str, setting: str) -> SplitResult:
    """The parts of a usable URL. No error repeats the text, which may hold a password."""
    try:
        parts = urlsplit(text)
        if "@" in parts.netloc:
            raise InputError(f"{setting} holds a user name or password; remove it, and give the key in its variable")
        host = (parts.hostname or "").encode("idna")
        if parts.scheme in ("http", "https") and re.fullmatch(rb"[\w.:%-]+", host) and parts.port != 0:
            return parts
    except ValueError:
        pass
    raise InputError(f"{setting} is not an address; write it like http://127.0.0.1:8080"
                     + ("" if setting == "OLLAMA_HOST" else "/v1"))
