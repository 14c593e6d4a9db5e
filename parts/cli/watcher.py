"""Shows the agents at work. The plain `Watcher` shows nothing, which is what experiments want."""

from __future__ import annotations

import sys
import textwrap
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from parts import terminal
from parts.models.chat import Request

COLOURS = {"architect": "magenta", "engineer": "blue", "tester": "cyan"}
MARGIN = "  | "  # Marks a model's words, so that none can pass for a verdict.


class Watcher:
    @contextmanager
    def speaking(self, request: Request, doing: str) -> Iterator[Callable[[str], None] | None]:
        """Stands around one model call, and gives the function that is handed the reply as it streams."""
        yield None

    def tested(self, number: int, passed: bool, results: Sequence[str]) -> None:
        """Is told the tester's report on each attempt."""


class Screen(Watcher):
    """Prints who is working and what they say. With `prompts`, also what they were asked."""

    def __init__(self, prompts: bool = False) -> None:
        self.prompts = prompts

    @contextmanager
    def speaking(self, request: Request, doing: str) -> Iterator[Callable[[str], None] | None]:
        terminal.say(f"\n{request.role}: {doing}", COLOURS.get(request.role, "bold"))
        if self.prompts:
            asked = "\n".join(f"[{speaker}] {said}" for speaker, said in request.turns)
            terminal.say("\n".join(f"  > {line}".rstrip() for line in asked.split("\n")), "dim")
        stream = _Stream()
        try:
            yield stream.write
        finally:
            stream.close()

    def tested(self, number: int, passed: bool, results: Sequence[str]) -> None:
        terminal.say(f"\ntester: attempt {number} {'passes' if passed else 'fails'}", "green" if passed else "yellow")
        for line in results:
            terminal.say(textwrap.indent(line, "  - "))


class _Stream:
    """One reply on its way to the screen. Until its first word comes, a clock shows that we are waiting."""

    def __init__(self) -> None:
        self.line_begun = False
        self.heard = threading.Event()
        self.clock = threading.Thread(target=self._tick, daemon=True)
        self.clock.start()

    def write(self, text: str) -> None:
        self._stop_clock()
        *whole, rest = text.split("\n")
        for line in whole:
            terminal.say(line if self.line_begun else (MARGIN + line).rstrip())
            self.line_begun = False
        if rest:
            terminal.say(rest if self.line_begun else MARGIN + rest, end="")
            self.line_begun = True

    def close(self) -> None:
        self._stop_clock()
        if self.line_begun:
            terminal.say()

    def _stop_clock(self) -> None:
        self.heard.set()
        self.clock.join()

    def _tick(self) -> None:
        started, live = time.monotonic(), terminal.is_live(sys.stderr)
        while not self.heard.wait(1 if live else 30):
            terminal.erase_line()
            waited = f"  waiting for the model to load and read the prompt: {time.monotonic() - started:.0f} s"
            terminal.say(waited, "dim", end="" if live else "\n", stream=sys.stderr)
        terminal.erase_line()
