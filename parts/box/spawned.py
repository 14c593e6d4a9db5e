"""The server for systems without `fork`, which is to say Windows: each job gets two new interpreters.

It needs no signals and no `resource`, so every limit rests on the watch. The link is the two
children's standard input and output, and the job and its reports pass through files beside the
scratch folder, which the checker opens before it is confined.
"""

from __future__ import annotations

import json
import os
import queue
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from typing import Any

from parts.box import candidate, checker, paths, portable, usage, watch
from parts.box.link import Link

LONGEST_START = 60  # seconds


def serve(settings: dict[str, Any]) -> None:
    """Run jobs until the parent hangs up or dies."""
    lines: queue.Queue[bytes] = queue.Queue()

    def listen() -> None:
        for line in sys.stdin.buffer:
            lines.put(line)
        lines.put(b"")

    threading.Thread(target=listen, daemon=True).start()
    while line := lines.get():
        token, timeout, _ = line[:watch.HEADER].split()
        with tempfile.TemporaryDirectory(dir=os.path.dirname(settings["scratch"])) as private:
            with open(os.path.join(private, "job"), "wb") as job:
                job.write(line[watch.HEADER:])
            ending = _run({**settings, "private": private}, float(timeout), lines)
            reports = usage.contents(os.path.join(private, "reports"))
        watch.empty(settings["scratch"])
        sys.stdout.buffer.write(reports + b"\n" + checker.line_of({"token": token.decode(), **ending}))
        sys.stdout.buffer.flush()


def _run(settings: dict[str, Any], timeout: float, lines: queue.Queue[bytes]) -> dict[str, Any]:
    with open(os.path.join(settings["private"], "output"), "a+b") as output:

        def spawn(role: str, incoming: Any, outgoing: Any) -> subprocess.Popen[bytes]:
            command = [*settings["command"], json.dumps({**settings, "role": role})]
            return subprocess.Popen(command, stdin=incoming, stdout=outgoing, stderr=output)

        theirs: Any = spawn("candidate", subprocess.PIPE, subprocess.PIPE)
        with theirs.stdin, theirs.stdout:
            ours = spawn("checker", theirs.stdout, theirs.stdin)
        try:
            _await_start(ours, os.path.join(settings["private"], "reports"))
            startup = usage.of(theirs.pid).cpu_seconds  # Starting Python is not the code's doing.
            limit = _wait(ours, watch.Watch(theirs.pid, ours.pid, timeout + startup, settings), output.fileno(), lines)
            seconds = usage.of(theirs.pid).cpu_seconds - startup
        finally:
            for process in (theirs, ours):
                process.kill()
                process.wait()
    limit = limit or ("disk" if watch.disk_is_full(settings["scratch"]) else "checker" if ours.returncode else "")
    return {"limit": limit, "exit": (ours if limit == "checker" else theirs).returncode, "cpu_seconds": seconds}


def _await_start(ours: subprocess.Popen[bytes], reports: str) -> None:
    for _ in range(LONGEST_START * 200):
        if ours.poll() is not None or os.path.exists(reports) and os.path.getsize(reports):
            return
        time.sleep(1 / 200)


def _wait(ours: subprocess.Popen[bytes], watcher: watch.Watch, output: int, lines: queue.Queue[bytes]) -> str:
    while lines.empty():  # Only the parent's hanging up can come during a job.
        with suppress(subprocess.TimeoutExpired):
            ours.wait(watch.TICK)
        if os.fstat(output).st_size > watch.OUTPUT:
            return "output"
        if ours.returncode is not None:
            return ""
        if limit := watcher.exceeded():
            return limit
    raise SystemExit


def child(settings: dict[str, Any]) -> None:
    """Be the checker or the candidate of one job."""
    incoming, outgoing = os.dup(0), os.dup(1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    guard = portable.Guard(paths.find(settings))
    candidate.prepare(settings)
    if settings["role"] == "candidate":
        guard.confine()
        candidate.main(incoming, outgoing)
    job, reports = (os.path.join(settings["private"], name) for name in ("job", "reports"))
    with open(job, "rb") as jobs, open(reports, "wb") as written:
        guard.confine()
        checker.run_job(jobs, written, Link(incoming, outgoing, wary=True), os.dup(2))
    os._exit(0)
