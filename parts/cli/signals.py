"""Makes `kill` and a closed terminal end a command as Ctrl-C does, so that the work so far is kept."""

from __future__ import annotations

import signal
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress


class Terminated(KeyboardInterrupt):
    def __init__(self, number: int) -> None:
        super().__init__()
        self.status = 128 + number  # as a shell would report it


@contextmanager
def as_interrupts() -> Iterator[None]:
    """A signal that is ignored, as under `nohup`, stays ignored."""
    numbers = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    heeded = [number for number in numbers if signal.getsignal(number) == signal.SIG_DFL]

    def interrupt(number: int, frame: object) -> None:
        for each in heeded:  # A closing terminal sends a second one, which must not stop the saving.
            signal.signal(each, signal.SIG_IGN)
        raise Terminated(number)

    with ExitStack() as stack:
        with suppress(ValueError):  # Only the main thread may handle signals.
            for number in heeded:
                stack.callback(signal.signal, number, signal.signal(number, interrupt))
        yield
