"""What is said to a model and what comes back, whichever server or transcript stands behind it."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from itertools import islice
from typing import Literal, NamedTuple, Protocol

Think = Literal["on", "off"]

# The marks around reasoning: tags such as <think>, Mistral's brackets, and channels with or without their tokens.
_TAG = r"(?:\w+:)?(?:think|thinking|thought|reasoning)"
THINK_OPENS = re.compile(rf"<{_TAG}>|\[THINK]|◁think▷|<\|(?:begin_of_thought|START_THINKING)\|>|<\|channel>thought|"
                         r"(?:<\|start\|>assistant)?<\|channel\|>analysis<\|message\|>|"
                         r"^analysis(?=[A-Z][a-z']*,? [a-z])")
THINK_CLOSES = re.compile(rf"</{_TAG}>|\[/THINK]|◁/think▷|<\|(?:end_of_thought|END_THINKING)\|>|<channel\|>|"
                          r"(?:<\|end\|>\s*)?(?:<\|start\|>assistant)?<\|channel\|>final<\|message\|>|assistantfinal")
HOLDS_CODE = re.compile(r"(?m)```|~~~|^(?:def|class|import|assert) ")
MOST_MARKS = 50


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

        `on_text` is handed the text as it arrives. `enough` is shown the answer so far at line ends,
        at fences and within a line that runs on, and ends the stream by returning True. It is not asked
        about text that may be reasoning, nor where hanging up would lose the counts of a paid service.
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
    opener = THINK_OPENS.match(text, len(text) - len(text.lstrip()))
    start = opener.end() if opener else 0
    # Some chat templates put the opening mark in the prompt, so a reply may hold only the closing one.
    for closer in islice(THINK_CLOSES.finditer(text, start), MOST_MARKS):
        before, after = text[start:closer.start()], text[closer.end():]
        if not _mentioned(before, after) and (opener or _closes_unopened(before, after)):
            return before.strip(), after.lstrip("\r\n")
    if not opener:
        return "", text
    return ("", text[start:]) if whole else (text[start:].strip(), "")


def _mentioned(before: str, after: str) -> bool:
    """Whether the mark between these texts is in quotes, or is a word in a sentence."""
    quoted = before.endswith(("'", '"', "`")) and after.startswith(before[-1]) and not after.startswith("```")
    return quoted or bool(re.fullmatch(r"\w ", before[-2:]) and re.match(r" [a-z]|[.,;:)]", after))


def _closes_unopened(before: str, after: str) -> bool:
    """A lone mark ends reasoning only outside code, and not if it would leave a reply's only code behind."""
    if THINK_OPENS.search(before) or before.count("```") % 2 or after.startswith(("'", '"')):
        return False
    ends_sentence = re.fullmatch(r"[\w,:] ", before[-2:])
    return not HOLDS_CODE.search(before) or bool(HOLDS_CODE.search(after) and not ends_sentence)
