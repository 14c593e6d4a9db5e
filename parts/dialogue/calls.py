"""A run's calls to its model: their budget, their numbers and seeds, reasoning, and making several at once."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, NamedTuple

from parts import transcript
from parts.dialogue import prompts
from parts.models import chat
from parts.models.chat import Model, Reply, Request, Think

if TYPE_CHECKING:
    from agents import Settings
    from parts.cli.watcher import Watcher
    from parts.results.record import Dispute

FAST = 30  # tokens a second. Below this, a thousand tokens of reasoning cost more than several fresh drafts.
POLL = 0.2  # seconds; on Windows, Ctrl-C cannot interrupt a wait that has no end


class Call(NamedTuple):
    """What an agent wants to ask. The user's settings have the last word."""

    role: str
    doing: str  # for the screen
    prompt: str
    temperature: float
    room: int  # tokens
    grows: bool = False  # The reply is of use only when whole.
    hard: bool = False  # Plain replies keep failing, so reasoning may pay.
    enough: Callable[[str], bool] | None = None  # may end the reply early, as every token costs time


class Calls:
    def __init__(self, model: Model, settings: Settings, watcher: Watcher, usual_budget: int) -> None:
        self.model, self.settings, self.watcher = model, settings, watcher
        recorded = model.model if isinstance(model, transcript.Recorder) else model
        # A replay goes as far as its recording did, without being told how far that was.
        calls, questions = (recorded.calls, recorded.questions) if isinstance(recorded, transcript.Replay) else (0, 0)
        self.budget = settings.budget or max(usual_budget, calls if usual_budget > 1 else 0)
        self.questions = settings.questions or questions
        self.asked: list[str] = []  # the calls that were put to the user
        self.started = 0
        self.replies: list[Reply] = []

    @property
    def left(self) -> int:
        return self.budget - self.started

    @property
    def questions_left(self) -> int:
        return self.questions - len(self.asked)

    def ask(self, call: Call) -> Reply:
        return next(self.ask_all([call]))

    def ask_all(self, calls: Sequence[Call]) -> Iterator[Reply]:
        """The replies in the order of `calls`. What is asked never depends on how many the server takes at once."""
        requests = [self._request(call) for call in calls]
        width = chat.at_once(self.model) if self._together_pays() else 1
        for start in range(0, len(calls), width):
            first, *others = zip(calls[start:start + width], requests[start:start + width])
            waiting = [(call, request, self._in_background(call, request)) for call, request in others]
            with self._shown(*first) as on_text:
                self.replies.append(self.model.ask(first[1], on_text, first[0].enough))
            yield self.replies[-1]
            for call, request, wait in waiting:
                with self._shown(call, request) as on_text:
                    self.replies.append(wait())
                    on_text(self.replies[-1].text)
                yield self.replies[-1]

    def consult(self, dispute: Dispute) -> str:
        """What the user says to a dispute. It goes into the transcript, and a replay takes it from there."""
        def ask_user() -> str:
            return self.watcher.question(dispute) if self.settings.questions else ""

        self.asked.append(dispute["call"])
        return transcript.consult(self.model, dispute["call"], ask_user)

    def _request(self, call: Call) -> Request:
        chosen = self.settings
        seed = ((chosen.seed or 0) * 1009 + self.started) % 2**31  # Each call needs its own.
        self.started += 1
        # Room follows the task: code is seldom much longer than all that was said about it.
        room = max(call.room, len(call.prompt) // 2) if call.grows else call.room
        return Request(call.role, prompts.SYSTEM, call.prompt,
                       call.temperature if chosen.temperature is None else chosen.temperature,
                       seed, chosen.max_tokens or room, firm_cap=chosen.max_tokens is not None,
                       number=self.started, think=self._think(call), grows=call.grows)

    def _think(self, call: Call) -> Think:
        if self.settings.think == "auto":
            return "on" if call.hard and self._is_fast() else "off"
        return "on" if self.settings.think == "on" else "off"

    def _is_fast(self) -> bool:
        written = sum(reply.completion_tokens for reply in self.replies)
        return written >= FAST * sum(reply.seconds for reply in self.replies)

    def _together_pays(self) -> bool:
        """A server on a CPU reads the prompt again for each call made at once, which only long replies make up for."""
        are_long = all(reply.completion_tokens > reply.prompt_tokens for reply in self.replies[-2:])
        return not self.model.local or self._is_fast() or are_long

    def _shown(self, call: Call, request: Request) -> AbstractContextManager[Callable[[str], None]]:
        return self.watcher.speaking(request, f"{call.doing} (call {request.number} of {self.budget})")

    def _in_background(self, call: Call, request: Request) -> Callable[[], Reply]:
        """Start a call, and return the function that waits for it. Ctrl-C does not wait."""
        ended: list[Reply | Exception] = []

        def work() -> None:
            try:
                ended.append(self.model.ask(request, None, call.enough))
            except Exception as error:
                ended.append(error)

        def wait() -> Reply:
            while thread.is_alive():
                thread.join(POLL)
            found = ended[0]
            if isinstance(found, Exception):
                raise found
            return found

        thread = threading.Thread(target=work, daemon=True)
        thread.start()
        return wait
