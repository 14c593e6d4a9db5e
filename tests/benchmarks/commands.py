"""Times every command as a whole process, at a usual size and at ten times that.

    python -m tests.benchmarks.commands DATA

DATA is a folder with HumanEval.jsonl.gz, samples/canonical.jsonl, model-written.jsonl.gz and stories/*.txt.
The endpoint is scripted and instant, so all of the time is ours. Run it on an idle machine.
"""

import json
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from parts import files, terminal
from tests.scripts import RIGHT, WRONG, grower, team
from tests.server import Server
from tests.support import ROOT, command, environment


def seconds(words, folder, runs, script=None):
    """The median, after one run that writes the bytecode. Each run gets a new server and output folder."""
    taken = []
    for _ in range(runs + 1):
        with Server(script or team(RIGHT)) as server, tempfile.TemporaryDirectory(dir=folder) as home:
            settings = environment(OLLAMA_HOST=server.url, PYTHONDONTWRITEBYTECODE="")
            started = time.perf_counter()
            done = subprocess.run(words, cwd=home, env=settings, capture_output=True, text=True, check=False)
            taken.append(time.perf_counter() - started)
        assert done.returncode in (0, 1) and "Traceback" not in done.stderr, done.stderr
    return statistics.median(taken[1:])


def inputs(data, folder, times):
    """Samples, source files and a backlog, each `times` the usual size and with no two items the same."""
    folder.mkdir()
    samples = [record for _, record in files.read_jsonl(data / "samples/canonical.jsonl")]
    (folder / "samples.jsonl").write_text("".join(
        json.dumps({**sample, "completion": f"{sample['completion']}\n# {copy}"}) + "\n"
        for copy in range(times) for sample in samples))
    (folder / "source").mkdir()
    programs = [max(map(str, record.values()), key=len)
                for _, record in files.read_jsonl(data / "model-written.jsonl.gz")]
    for number, program in enumerate(programs * times):
        (folder / f"source/{number}.py").write_text(program, "utf-8")
    stories = [line for path in sorted(data.glob("stories/*.txt"))
               for line in path.read_text("utf-8-sig").splitlines() if line.strip()]
    draw = random.Random(0)
    (folder / "stories.txt").write_text("".join(
        f"{draw.choice(stories)} {draw.choice(draw.choice(stories).split())}\n" for _ in range(200 * times)), "utf-8")
    few = (folder / "stories.txt").read_text("utf-8").splitlines(keepends=True)[:20 * times]
    (folder / "few.txt").write_text("".join(few), "utf-8")
    with Server(team(RIGHT)) as server:
        subprocess.run(command("compare", "--task", "slugify", "--runs", 10 * times, "--out", folder / "trial"),
                       env=environment(OLLAMA_HOST=server.url), capture_output=True, check=True)


def cases(data, folder):
    """(label, arguments, runs, script)"""
    yield from ((f"`{word}`", [word], 20, None) for word in ("--help", "tasks"))
    solve = ["--task", "slugify", "--model", "m"]
    yield "solve slugify, `team`, 6 calls", solve, 20, None
    wrong = team(*(f"{WRONG} + '{number}'" for number in range(12)))
    yield "the same, 12 calls that fail", solve, 5, wrong
    yield "solve by replay", ["--task", "slugify", "--replay", ROOT / "parts/cli/slugify.jsonl"], 5, None
    yield "`doctor`", ["doctor"], 2, None
    for times in 1, 10:
        made = folder / str(times)
        inputs(data, made, times)
        yield (f"`grade`, {164 * times:,} samples",
               ["grade", made / "samples.jsonl", "--task", data / "HumanEval.jsonl.gz"], 1, None)
        yield f"`metrics`, {154 * times:,} files", ["metrics", made / "source"], 1, None
        yield f"`compare`, {10 * times} runs", ["compare", *solve, "--runs", 10 * times], 1, None
        yield f"`report`, {10 * times} runs", ["report", made / "trial"], 3, None
        yield f"`rate`, among {10 * times} runs", ["rate", next(made.glob("trial/runs/*")), 4], 3, None
        yield f"`cluster`, {200 * times:,} stories", ["cluster", made / "stories.txt"], 1, None
        yield (f"`stories --clustered`, {20 * times:,} stories",
               ["stories", made / "few.txt", "--clustered", "--model", "m"], 1, grower())


def main(data):
    with tempfile.TemporaryDirectory() as folder:
        bare = seconds([sys.executable, "-c", ""], folder, 30)
        rows = [("`python -c ''`", bare)]
        rows += [(label, seconds(command(*words), folder, runs, script))
                 for label, words, runs, script in cases(Path(data).resolve(), Path(folder))]
    print(terminal.table([("command", "seconds", "starts"),
                          *((label, f"{taken:.3f}", f"{taken / bare:.1f}") for label, taken in rows)]))


if __name__ == "__main__":
    main(*sys.argv[1:])
