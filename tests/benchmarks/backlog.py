"""What `stories --clustered` costs as a backlog grows, with a scripted model that answers at once.

    python -m tests.benchmarks.backlog [STORIES ...]

The longest prompt should stay the same, however large the program gets.
"""

import random
import sys
import tempfile
import time
from pathlib import Path

from parts import terminal
from tests import support
from tests.scripts import grower
from tests.server import Server, role_of

VERBS = ("add", "list", "remove", "rename", "export", "share", "archive", "approve")
THINGS = ("book", "room", "fine", "member", "event", "shelf", "invoice", "report")


def row(size):
    draw = random.Random(0)
    with tempfile.TemporaryDirectory() as folder, Server(grower()) as server:
        Path(folder, "backlog.txt").write_text("".join(
            f"As a user, I want to {draw.choice(VERBS)} {draw.choice(THINGS)} {number}.\n" for number in range(size)))
        started = time.perf_counter()
        done = support.cli("stories", "backlog.txt", "--clustered", cwd=folder, env={"OLLAMA_HOST": server.url})
        seconds = time.perf_counter() - started
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr
    longest = max(len(body["messages"][-1]["content"]) for body in server.requests if role_of(body) == "engineer")
    return size, f"{seconds:.1f}", len(server.requests), longest


if __name__ == "__main__":
    sizes = map(int, sys.argv[1:] or (20, 200))
    print(terminal.table([("stories", "seconds", "calls", "engineer's longest prompt, characters"), *map(row, sizes)]))
