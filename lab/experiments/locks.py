"""Numbered locks between processes, as bytes of one file. The system lets go of them when a process dies."""

from __future__ import annotations

import errno
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager


class Locks:
    """Threads share their process's locks, so each must ask for a number of its own."""

    def __init__(self, path: str) -> None:
        self.path = path
        self._file = self._users = 0
        self._counting = threading.Lock()

    @contextmanager
    def hold(self, number: int, wait: bool) -> Iterator[bool | None]:
        """True if the lock is ours, False if another process has it, and None where there are no locks."""
        try:
            import fcntl
        except ImportError:
            yield None
            return
        with self._opened() as file:
            try:
                fcntl.lockf(file, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB), 1, number)
                held: bool | None = True
            except OSError as error:
                held = False if error.errno in (errno.EACCES, errno.EAGAIN) else None
            try:
                yield held
            finally:
                if held:
                    fcntl.lockf(file, fcntl.LOCK_UN, 1, number)

    @contextmanager
    def _opened(self) -> Iterator[int]:
        """One descriptor for all threads, because closing any would drop every lock of the process."""
        with self._counting:
            if not self._users:
                self._file = os.open(self.path, os.O_RDWR | os.O_CREAT, 0o666)
            self._users += 1
        try:
            yield self._file
        finally:
            with self._counting:
                self._users -= 1
                if not self._users:
                    os.close(self._file)
