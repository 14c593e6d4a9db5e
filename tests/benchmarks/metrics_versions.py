"""Checks that several Pythons give the same figures for every file that all of them parse.

    python -m tests.benchmarks.metrics_versions CORPUS PYTHON PYTHON...
"""

import json
import subprocess
import sys

from tests.corpus import corpus_folder
from tests.support import ROOT


def measured(python, folder):
    done = subprocess.run([python, ROOT / "main.py", "metrics", folder, "--json"], capture_output=True, check=False)
    return json.loads(done.stdout)["files"]


def main(corpus, *pythons):
    with corpus_folder(corpus) as folder:
        first, *others = (measured(python, folder) for python in pythons)
    shared = [path for path in first if all(path in other for other in others)]
    differing = [path for path in shared if any(other[path] != first[path] for other in others)]
    for path in differing:
        print(path, *(key for key, value in first[path].items() if any(other[path][key] != value for other in others)))
    print(f"{len(shared) - len(differing)} of {len(shared)} files are the same on {len(pythons)} Pythons")
    return 1 if differing else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
