"""Times `compare` and `report` as whole processes.

    python -m tests.benchmarks.compare overhead    our cost for a run, with an instant endpoint
    python -m tests.benchmarks.compare jobs        --jobs 16 against --jobs 1, with 1 s of latency
    python -m tests.benchmarks.compare report      a report and a merge of 10,000 runs

--quick does a tenth of the runs.
"""

import argparse
import json
import os
import random
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

from lab.experiments.store import Store
from tests import made_up, support
from tests.server import Server

SLUGIFY = r'''```python
import re


def slugify(title: str) -> str:
    kept = re.sub(r"[^a-z0-9 -]", "", title.lower())
    return "-".join(kept.replace("-", " ").split())
```'''
SCRIPT = {"architect": ["1. Lower the case.\n2. Drop other characters.\n3. Join the words."], "engineer": [SLUGIFY],
          "tester": ['```python\nassert slugify("A b") == "a-b"\nassert slugify("x!") == "x"\n```']}


def timed(*args, **env):
    """The seconds and the peak megabytes of one command."""
    started = time.perf_counter()
    with subprocess.Popen(support.command(*args), env=support.environment(**env), stdout=subprocess.DEVNULL,
                          stderr=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, f"{args} failed"
    return time.perf_counter() - started, usage.ru_maxrss / 1024


def compare(server, out, strategy, runs, jobs):
    return timed("compare", "--task", "slugify", "--model", "m", "--strategy", strategy, "--runs", runs,
                 "--jobs", jobs, "--out", out, OLLAMA_HOST=server.url)[0]


def overhead(root, runs):
    for strategy in ("direct", "team"):
        with Server(SCRIPT) as server:
            seconds = compare(server, root / strategy, strategy, runs, jobs=1)
        print(f"{strategy}: {seconds / runs * 1000:.0f} ms a run, of {len(server.requests) / runs:g} calls")


def jobs(root, runs):
    with Server(lambda body: time.sleep(1) or SLUGIFY) as server:
        many, one = (compare(server, root / str(count), "direct", runs, count) for count in (16, 1))
    print(f"{runs} runs: {one:.1f} s with --jobs 1, {many:.1f} s with --jobs 16: {one / many:.1f}x")


def report(root, runs):
    """Every run has the files of a real one, with its verdict and figures varied."""
    with Server(SCRIPT) as server:
        compare(server, root / "real", "team", runs=1, jobs=1)
    (real,) = (root / "real" / "runs").iterdir()
    planned = made_up.experiment([f"Task/{n}" for n in range(runs // 40)], ["small", "large"],
                                 ["direct", "repair", "sample", "team"], runs=5)
    store, chance = Store(str(root / "large"), planned), random.Random(0)
    for run in planned.planned():
        result = made_up.result(run.task, chance.random() < 0.5, time=chance.uniform(1, 99),
                                tokens=[[" token", -chance.random()] for _ in range(200)],
                                attempts=[made_up.attempt(SLUGIFY * 2, results=["a line of the report"] * 4)] * 6)
        shutil.copytree(real, store.home(run))
        Path(store.home(run), "result.json").write_text(json.dumps(result))
    for name, more in (("rebuild", ()), ("merge", ("--out", root / "merged"))):
        seconds, megabytes = timed("report", store.folder, *more)
        print(f"{name} of {planned.size:,} runs: {seconds:.1f} s, {megabytes:.0f} MB")
    print(f"report.html: {os.path.getsize(store.path('report.html')) / 2**20:.1f} MB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=("overhead", "jobs", "report"))
    parser.add_argument("--keep", type=Path, metavar="DIR", help="work in this folder, and leave it")
    parser.add_argument("--quick", action="store_true")
    args = parser.parse_args()
    measure, runs = {"overhead": (overhead, 100), "jobs": (jobs, 64), "report": (report, 10_000)}[args.what]
    with tempfile.TemporaryDirectory() as scratch:
        measure(args.keep or Path(scratch), runs // 10 if args.quick else runs)
