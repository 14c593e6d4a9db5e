"""What is said to a model and what comes back, whichever server or transcript stands behind it."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple, Protocol

Think = Literal["on", "off"]

THINK_OPENS = re.compile(r"\s*<(think(?:ing)?)>")
THINK_CLOSES = re.compile(r"""(?<!["'`])</think>(?!["'])""")


class Request(NamedTuple):
    role: str
    system: str
    prompt: str
    temperature: float
    seed: int
    max_tokens: int
    firm_cap: bool = False  # The user set the cap, so it is never raised to make room for reasoning.
    demonstration: Sequence[str] = ()  # An earlier prompt and its reply, which show the form that is wanted.
    number: int = 0  # The call's place in its run, from 1. It is taken before the call starts.
    think: Think = "off"
    grows: bool = False  # The reply is of use only when whole, so a cut while making progress earns more room.

    @property
    def turns(self) -> list[tuple[str, str]]:
        """The whole conversation, as who speaks and what they say."""
        return [("system", self.system), *zip(("user", "assistant"), self.demonstration), ("user", self.prompt)]


class Reply(NamedTuple):
    text: str
    prompt_tokens: int = 0
    completion_tokens: int = 0
    cut: bool = False  # The token cap ended it.
    tokens: Sequence[tuple[str, float]] = ()  # Each token with its log-probability, where offered.
    seconds: float = 0
    reasoning: str = ""
    estimated: bool = False  # The server's token counts never came, so these were made here.
    looped: bool = False  # It was stopped for repeating itself.
    still_thinking: bool = False  # Its room ended before its reasoning did.


class Model(Protocol):
    name: str
    source: str  # "live" or "replay"
    local: bool  # Whether it runs on this machine.

    def ask(self, request: Request, on_text: Callable[[str], None] | None = None,
            enough: Callable[[str], bool] | None = None) -> Reply:
        """One reply. Safe to call from many threads; raises EndpointError.

        `on_text` is handed the text as it arrives. `enough` is shown the answer so far at line ends
        and fences, and ends the stream by returning True.
        """


def at_once(model: Model) -> int:
    """How many requests it pays to send together. A model may say so in an attribute of this name."""
    return int(getattr(model, "at_once", 1))


def split_reasoning(text: str, whole: bool = True) -> tuple[str, str]:
    """The reasoning that leads `text`, and the answer. A tag inside the answer is left alone.

    >>> split_reasoning("<think>Hmm.</think>Yes."), split_reasoning("Hmm.</think>Yes.")
    (('Hmm.', 'Yes.'), ('Hmm.', 'Yes.'))

    A tag that is never closed holds the answer if the reply is `whole`, and only reasoning if not.

    >>> split_reasoning("<think>Yes."), split_reasoning("<think>Hmm", whole=False)
    (('', 'Yes.'), ('Hmm', ''))
    """
    if opener := THINK_OPENS.match(text):
        reasoning, closer, answer = text[opener.end():].partition(f"</{opener[1]}>")
        return ("", reasoning) if whole and not closer else (reasoning.strip(), answer.lstrip("\r\n"))
    # Some chat templates put the opening tag in the prompt, so the reply holds only the closing one.
    if found := THINK_CLOSES.search(text):
        before = text[:found.start()]
        if "<think>" not in before and before.count("```") % 2 == 0:
            return before.strip(), text[found.end():].lstrip("\r\n")
    return "", text
