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

from tests.benchmarks.metrics_agreement import corpus_folder
from tests.support import ROOT, command


def seconds(commands, runs):
    """The median wall time of running `commands` one after another."""
    times = []
    for _ in range(runs):
        started = time.perf_counter()
        for each in commands:
            subprocess.run(each, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
        times.append(time.perf_counter() - started)
    return statistics.median(times)


def radon(name, path):
    return [sys.executable, "-m", "radon", name, "--json", str(path)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="*")
    parser.add_argument("--runs", type=int, default=3)
    args = parser.parse_args()
    for part in ROOT, ROOT / "parts", ROOT / "parts" / "lint", ROOT / "lab":  # pip did the same for radon.
        compileall.compile_dir(part, maxlevels=0, quiet=2)
    for corpus in args.corpora:
        with corpus_folder(corpus) as folder:
            theirs = seconds([radon(name, folder) for name in ("raw", "cc", "hal", "mi")], args.runs)
            print(f"{corpus}: radon's four commands {theirs:.2f} s")
            for options in [], ["--jobs", "1"]:
                ours = seconds([command("metrics", folder, "--json", *options)], args.runs)
                print(f"  metrics {' '.join(options):8} {ours:.2f} s, {theirs / ours:.1f}x faster")

    small = ROOT / "parts" / "folders.py"
    ours, theirs = seconds([command("metrics", small)], 21), seconds([radon("cc", small)], 21)
    print(f"one small file: {ours * 1000:.0f} ms, radon cc {theirs * 1000:.0f} ms, ratio {ours / theirs:.2f}")

    with tempfile.TemporaryDirectory() as folder:
        literal = Path(folder, "literal.py")
        for lines in 12_500, 25_000, 50_000:
            literal.write_text("table = [\n" + '    (1, "one"),\n' * lines + "]\n")
            print(f"a literal of {lines:,} lines: {seconds([command('metrics', literal)], args.runs):.2f} s")


if __name__ == "__main__":
    main()
