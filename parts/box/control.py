"""The checker's line to the server, which alone can start a process. `Child` is a candidate's process, seen from here.

A request is a letter and up to three numbers:

    s SLOT        start a fresh candidate
    e SLOT        end it, and say how it ended
    t THEIRS OURS a new test begins, with so many CPU milliseconds for the candidate and for the checker
    m FILE MODE   change the mode of a file that it has open, if that is in the scratch folder
    u FILE A M    the same for its times
    + or -        the job is done, and the checker is as good as new, or not
"""

from __future__ import annotations

import os
from _pickle import dumps
from io import BufferedReader, FileIO
from os import close, fstat, lseek, read
from struct import Struct, unpack
from typing import Any, BinaryIO

from parts.box import wire

REQUEST = Struct("=cqqq")
ANSWER = Struct("=q")
FUNCTIONS, PROGRAM = 0, 1  # the slots
KEPT_OUTPUT = 4000  # bytes from each end


class Control:
    """For the fork server, which passes a new process's descriptors through a socket."""

    def __init__(self, socket: Any) -> None:
        self.socket = socket
        self.pipes: dict[int, tuple[BinaryIO, int]] = {}  # by slot: for replies, and for requests

    def tell(self, letter: bytes, first: int = 0, second: int = 0, third: int = 0) -> None:
        self.socket.send(REQUEST.pack(letter, first, second, third))

    def ask(self, letter: bytes, *numbers: int) -> int:
        self.tell(letter, *numbers)
        return int(ANSWER.unpack(self.socket.recv(ANSWER.size))[0])

    def start(self, slot: int) -> tuple[int, ...]:
        """Return the files that its standard output and its standard error go to."""
        self.tell(b"s", slot)
        replies, requests, *outputs = unpack("4i", self.socket.recvmsg(1, 64)[1][0][2])
        self.pipes[slot] = BufferedReader(FileIO(replies)), requests
        return tuple(outputs)

    def send(self, slot: int, data: bytes) -> None:
        wire.send(self.pipes[slot][1], data)

    def receive(self, slot: int) -> bytes:
        return wire.receive(self.pipes[slot][0])

    def end(self, slot: int) -> int:
        """The exit status, which is its own if it had ended already."""
        status = self.ask(b"e", slot)
        replies, requests = self.pipes.pop(slot)
        replies.close()
        close(requests)
        return status


class Child:
    """A fresh, confined process that waits for the code."""

    def __init__(self, control: Control, slot: int) -> None:
        self.control, self.slot = control, slot
        self.outputs = control.start(slot)
        try:
            self.receive()
        except EOFError:
            raise Fault(f"the candidate's process did not start: {self.printed()}") from None

    def send(self, *request: Any) -> None:
        self.control.send(self.slot, wire.framed(wire.deeply(dumps, request, 5)))

    def receive(self) -> bytes:
        return self.control.receive(self.slot)

    def end(self) -> int:
        return self.control.end(self.slot)

    def printed(self) -> str:
        return "".join(map(head_and_tail, self.outputs))

    def close(self) -> None:
        for descriptor in self.outputs:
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
