"""What `stories --clustered` costs as a backlog grows, with a scripted model that answers at once.

    python -m tests.benchmarks.backlog [STORIES ...]

The longest prompt should stay the same, however large the program gets.
"""

import itertools
import random
import sys
import tempfile
import time
from pathlib import Path

from parts import terminal
from tests import support
from tests.scripts import block
from tests.server import Server, role_of

VERBS = ("add", "list", "remove", "rename", "export", "share", "archive", "approve")
THINGS = ("book", "room", "fine", "member", "event", "shelf", "invoice", "report")


def grower():
    """A model that writes a method for each story that it is shown, and one test for each step."""
    numbers = itertools.count()

    def reply(body):
        if role_of(body) == "architect":
            return "main.py: App"
        if role_of(body) == "tester":
            return block("from main import App\nassert App().story_0('a') == 1")
        methods = [f"    def story_{next(numbers)}(self, name):\n        self.names.append(name)\n"
                   "        return len(self.names)\n" for _ in range(body["messages"][-1]["content"].count("\n- "))]
        return block("# main.py\nclass App:\n    def __init__(self):\n        self.names = []\n\n" + "\n".join(methods))

    return reply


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
