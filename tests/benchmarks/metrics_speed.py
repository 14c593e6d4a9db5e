"""Times the whole `metrics` command beside radon's, and against the size of a literal.

    python -m tests.benchmarks.metrics_speed CORPUS... [--runs N]

A CORPUS is a folder, or a JSON-lines file of {"name", "code"}. radon must be importable.
"""

import argparse
import compileall
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.corpus import corpus_folder
from tests.support import ROOT, command


def seconds(commands):
    started = time.perf_counter()
    for each in commands:
        subprocess.run(each, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
    return time.perf_counter() - started


def race(contenders, runs):
    """Print the median wall time of each contender's commands. They take turns, so that load hits all alike."""
    rounds = [[seconds(commands) for commands in contenders.values()] for _ in range(runs)]
    medians = [statistics.median(times) for times in zip(*rounds)]
    for name, median in zip(contenders, medians):
        print(f"  {name:32}{median:7.3f} s{median / medians[0]:7.2f} of the first")


def radon(name, path):
    return [sys.executable, "-m", "radon", name, "--json", str(path)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="*")
    parser.add_argument("--runs", type=int, default=3)
    args = parser.parse_args()
    for part, depth in (ROOT, 0), (ROOT / "parts", 3), (ROOT / "lab", 0):  # pip did the same for radon.
        compileall.compile_dir(part, maxlevels=depth, quiet=2)
    for corpus in args.corpora:
        with corpus_folder(corpus) as folder:
            print(corpus)
            race({
                "radon raw, cc, hal and mi": [radon(name, folder) for name in ("raw", "cc", "hal", "mi")],
                "metrics": [command("metrics", folder, "--json")],
                "metrics --jobs 1": [command("metrics", folder, "--json", "--jobs", 1)],
            }, args.runs)

    print("one small file")
    small = ROOT / "parts" / "results" / "folders.py"
    race({
        "radon cc": [radon("cc", small)],
        "metrics": [command("metrics", small)],
        "only the standard imports": [[sys.executable, "-c", "import argparse, ast, tokenize, typing"]],
    }, 10 * args.runs)

    print("one literal")
    with tempfile.TemporaryDirectory() as folder:
        paths = {lines: Path(folder, f"{lines}.py") for lines in (12_500, 25_000, 50_000)}
        for lines, path in paths.items():
            path.write_text("table = [\n" + '    (1, "one"),\n' * lines + "]\n")
        race({f"{lines:,} lines": [command("metrics", path)] for lines, path in paths.items()}, args.runs)


if __name__ == "__main__":
    main()
