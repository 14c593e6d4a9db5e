"""The checker's line to the server, which alone can start a process. `Child` is a candidate's process, seen from here.

A request is a letter and two numbers:

    s SLOT        start a fresh candidate
    e SLOT        end it, and say how it ended
    t THEIRS OURS a new test begins, with so many CPU seconds for the candidate and for the checker
    + or -        the job is done, and the checker is as good as new, or not
"""

from __future__ import annotations

import os
from _pickle import dumps
from os import close, fstat, lseek, read
from struct import Struct, unpack
from typing import Any, BinaryIO, NamedTuple

from parts.box import wire

REQUEST = Struct("=cdd")
ENDING = Struct("=q")
FUNCTIONS, PROGRAM = 0, 1  # the slots
KEPT_OUTPUT = 4000  # bytes from each end


class Pipes(NamedTuple):
    replies: BinaryIO
    requests: int
    outputs: tuple[int, ...]  # the files that its standard output and standard error go to


class Control:
    """For the fork server, which passes a new process's descriptors through a socket."""

    def __init__(self, socket: Any) -> None:
        self.socket = socket

    def tell(self, letter: bytes, first: float = 0, second: float = 0) -> None:
        self.socket.send(REQUEST.pack(letter, first, second))

    def start(self, slot: int) -> Pipes:
        self.tell(b"s", slot)
        replies, requests, *outputs = unpack("4i", self.socket.recvmsg(1, 64)[1][0][2])
        return Pipes(open(replies, "rb"), requests, tuple(outputs))  # noqa: SIM115

    def send(self, slot: int, pipes: Pipes, data: bytes) -> None:
        wire.send(pipes.requests, data)

    def end(self, slot: int, pipes: Pipes) -> int:
        """The exit status, which is its own if it had ended already."""
        self.tell(b"e", slot)
        status = ENDING.unpack(self.socket.recv(ENDING.size))[0]
        self.release(pipes)
        return int(status)

    def release(self, pipes: Pipes) -> None:
        pipes.replies.close()
        close(pipes.requests)


class Child:
    """A fresh, confined process that waits for the code."""

    def __init__(self, control: Control, slot: int) -> None:
        self.control, self.slot = control, slot
        self.pipes = control.start(slot)
        try:
            wire.receive(self.pipes.replies)
        except EOFError:
            raise Fault(f"the candidate's process did not start: {self.printed()}") from None

    def send(self, *request: Any) -> None:
        self.control.send(self.slot, self.pipes, wire.framed(dumps(request, 5)))

    def receive(self) -> bytes:
        return wire.receive(self.pipes.replies)

    def end(self) -> int:
        return self.control.end(self.slot, self.pipes)

    def printed(self) -> str:
        return "".join(map(head_and_tail, self.pipes.outputs))

    def close(self) -> None:
        for descriptor in self.pipes.outputs:
            close(descriptor)


class Fault(BaseException):
    """The sandbox itself failed, so nothing is known about the code."""


def whole(output: int) -> bytes:
    lseek(output, 0, os.SEEK_SET)
    return read(output, fstat(output).st_size)


def head_and_tail(output: int) -> str:
    """Both ends of what was printed."""
    size = fstat(output).st_size
    if size <= 2 * KEPT_OUTPUT:
        return whole(output).decode("utf-8", "replace") if size else ""
    lseek(output, 0, os.SEEK_SET)
    head = read(output, KEPT_OUTPUT)
    lseek(output, size - KEPT_OUTPUT, os.SEEK_SET)
    gap = f"\n... {size - 2 * KEPT_OUTPUT:,} bytes left out ...\n".encode()
    return (head + gap + read(output, KEPT_OUTPUT)).decode("utf-8", "replace")
