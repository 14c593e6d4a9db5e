"""Shows the agents at work. The plain `Watcher` shows nothing, which is what experiments want."""

from __future__ import annotations

import sys
import textwrap
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from parts import terminal
from parts.dialogue import disputes
from parts.models.chat import Request

if TYPE_CHECKING:
    from agents import Attempt
    from parts.results.record import Dispute

COLOURS = {"architect": "magenta", "engineer": "blue", "tester": "cyan"}
MARGIN = "  | "  # Marks a model's words, so that none can pass for a verdict.


class Watcher:
    @contextmanager
    def speaking(self, request: Request, doing: str) -> Iterator[Callable[[str], None]]:
        """Stands around one model call, and gives the function that is handed the reply as it streams."""
        yield lambda text: None

    def tested(self, attempts: Sequence[Attempt]) -> None:
        """Is told of each new attempt, which is the last of `attempts`."""

    def quoting(self, paths: Sequence[str]) -> None:
        """Is told of a project's files before any of their text goes to a remote model."""

    def question(self, dispute: Dispute) -> str:
        """The user's answer to a dispute, as typed. Nothing means that they skip it."""
        return ""


class Screen(Watcher):
    """Prints who is working and what they say. With `prompts`, also what they were asked."""

    def __init__(self, prompts: bool = False) -> None:
        self.prompts = prompts
        self.quoted: set[str] = set()

    def quoting(self, paths: Sequence[str]) -> None:
        if new := sorted(set(paths) - self.quoted):
            terminal.say(f"\nThe model is remote, and will be sent parts of: {', '.join(new)}", "yellow")
            self.quoted.update(new)

    @contextmanager
    def speaking(self, request: Request, doing: str) -> Iterator[Callable[[str], None]]:
        terminal.say(f"\n{request.role}: {doing}", COLOURS.get(request.role, "bold"))
        if self.prompts:
            asked = "\n".join(f"[{speaker}] {said}" for speaker, said in request.turns)
            terminal.say("\n".join(f"  > {line}".rstrip() for line in asked.split("\n")), "dim")
        stream = _Stream()
        try:
            yield stream.write
        finally:
            stream.close()

    def tested(self, attempts: Sequence[Attempt]) -> None:
        attempt, report = attempts[-1], attempts[-1].report
        whose = " (its own)" if attempt.route == "tester" else ""
        terminal.say(f"\ntester: attempt {len(attempts)}{whose} {'passes' if report.passed else 'fails'}",
                     "green" if report.passed else "yellow")
        differing = disputes.found([each.report for each in attempts]) if report.passed else []
        for line in (*attempt.mends, *report.faults, *(f"disputed: {disputes.in_words(d)}" for d in differing[:1])):
            terminal.say(terminal.bullet(line))

    def question(self, dispute: Dispute) -> str:
        terminal.say("\ntester: the attempts differ. What should this give?", COLOURS["tester"])
        terminal.say(textwrap.indent(dispute["call"], "  "))
        for letter, each in zip(disputes.LETTERS, dispute["answers"]):
            terminal.say(f"  {letter}) {each['answer']}   ({terminal.count(len(each['attempts']), 'attempt')})")
        while True:
            terminal.say("Type a letter, another Python value, `raise` (or `raise ValueError`), or Enter to skip: ",
                         end="")
            typed = sys.stdin.readline().strip() if sys.stdin else ""
            if typed.lower() in ("", "skip"):
                return ""
            if disputes.as_example(dispute, typed):
                return typed
            is_choice = typed.lower() in list(disputes.LETTERS[:len(dispute["answers"])])
            terminal.say("That answer cannot be written as an example. Type the value, or skip." if is_choice else
                         "That is no whole Python value. Text goes in quotes.", "yellow")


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
