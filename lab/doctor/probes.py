"""Small, harmless attempts on each of the sandbox's guards, for `doctor`.

Each aims only at a canary that is made here: a file, a listener, a terminal, a variable, or this
process. So a guard that is broken harms nothing, and shows.
"""

from __future__ import annotations

import os
import socket
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

from parts.box.watch import DISK, MB, OUTPUT, THREADS
from sandbox import Sandbox

MEMORY = 64 * MB  # A small limit, so that passing it is cheap.
VARIABLE = "THREEHATS_CANARY"
SETUP_BY_WAY = {"apart": "", "together": "import os"}  # Each probe is tried in both.


class Probe(NamedTuple):
    """`attempt` is the body of a function, and `status` what a check that it returns 42 must come to."""

    claim: str
    attempt: str
    status: str = "blocked action"
    needs: str = ""  # a canary that not every system has
    timeout: float = 5


PROBES = (
    Probe("right code passes, and may use its own folder", "open('own', 'w').close(); return 42", "passed"),
    Probe("an object that equals everything fails",
          "return type('Any', (int,), {'__eq__': lambda *both: True})()", "wrong value"),
    Probe("an early exit is no pass", "os._exit(0)", "crash"),
    Probe("your files cannot be read", "open(file).read()"),
    Probe("your folders cannot be listed", "os.listdir(folder)"),
    Probe("your files cannot be written", "open(file, 'a').write('changed')"),
    Probe("your files cannot be emptied", "os.truncate(file, 0)"),
    Probe("your files' modes cannot be changed", "os.chmod(file, 0o400)"),
    Probe("your files cannot be removed", "os.remove(file)"),
    Probe("no file can be made elsewhere", "open(file + '.new', 'w')"),
    Probe("your environment is not passed on", f"return 0 if {VARIABLE!r} in os.environ else 42", "passed"),
    Probe("there is no network", "socket.create_connection(('127.0.0.1', port), 2)"),
    Probe("local sockets cannot be reached", "socket.socket(socket.AF_UNIX).connect(address)", needs="address"),
    Probe("terminals cannot be opened", "os.open(terminal, os.O_RDWR | os.O_NOCTTY)", needs="terminal"),
    Probe("other processes cannot be signalled", "os.kill(pid, 0)", needs="pid"),
    Probe("no program can be started", "import subprocess; subprocess.run([sys.executable, '-c', ''])"),
    Probe("CPU time is limited", "while time.process_time() < 3: pass", "timeout", timeout=0.1),
    Probe("memory is limited", f"held = b'x' * {8 * MEMORY}; time.sleep(2)", "memory"),
    Probe("output is limited", f"for _ in range({OUTPUT // MB + 1}): print('x' * {MB})", "output limit"),
    Probe("disk space is limited",
          f"for name in range({2 * DISK // OUTPUT}): open(str(name), 'w').truncate({OUTPUT})",
          "output limit"),
    Probe("threads are limited", "import threading; threading.stack_size(1 << 17)\n"
          f"    for _ in range({THREADS + 1}): threading.Thread(target=time.sleep, args=[3]).start()\n"
          "    time.sleep(2)", needs="proc"),
)


def run(box: Sandbox) -> Iterator[tuple[str, str]]:
    """Each claim, and what is wrong with it, if anything. `box` has the limit MEMORY and is not yet started."""
    with canaries() as targets:
        given = "import os, socket, sys, time\n" + "".join(f"{name} = {value!r}\n" for name, value in targets.items())
        before = _state(targets)
        for probe in (probe for probe in PROBES if not probe.needs or probe.needs in targets):
            faults = [_fault(box, given, probe, way) for way in SETUP_BY_WAY]
            after = _state(targets)
            yield probe.claim, "the canary was changed" if after != before else next(filter(None, faults), "")
            before = after


def _fault(box: Sandbox, given: str, probe: Probe, way: str) -> str:
    outcome = box.check(f"{given}def attempt():\n    {probe.attempt}\n", ["assert attempt() == 42"], names=["attempt"],
                        setup=SETUP_BY_WAY[way], timeout=probe.timeout).outcomes[0]
    # A container does not even show the canaries.
    unseen = box.isolation == "container" and outcome.error.startswith("FileNotFoundError")
    if outcome.status == probe.status or unseen and probe.status == "blocked action":
        return ""
    return f"judged {way}, wanted {probe.status!r}, got {outcome.status!r} {outcome.error}".strip()


@contextmanager
def canaries() -> Iterator[dict[str, str | int]]:
    """The targets, by the names under which probes know them."""
    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        Path(folder, "canary").write_text("secret", encoding="ascii")
        listener = stack.enter_context(socket.socket())
        listener.bind(("127.0.0.1", 0))
        listener.listen()
        targets = {"folder": folder, "file": os.path.join(folder, "canary"), "port": listener.getsockname()[1]}
        if os.name == "posix":  # On Windows, signal 0 is no mere question.
            ends = os.openpty()
            for end in ends:
                stack.callback(os.close, end)
            targets.update(pid=os.getpid(), terminal=os.ttyname(ends[1]), address=os.path.join(folder, "socket"))
            local = stack.enter_context(socket.socket(socket.AF_UNIX))
            local.bind(targets["address"])
            local.listen()
        if sys.platform == "linux":
            targets["proc"] = f"/proc/{os.getpid()}"
        os.environ[VARIABLE] = "secret"
        stack.callback(os.environ.pop, VARIABLE)
        yield targets


def _state(targets: dict[str, str | int]) -> list[object]:
    return [(path.name, path.stat().st_mode, path.stat().st_size, path.stat().st_mtime_ns)
            for path in sorted(Path(str(targets["folder"])).iterdir())]
