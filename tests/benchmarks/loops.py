"""Shows which Python files the loop guard would stop, were a model to write them, and what watching costs.

    python -m tests.benchmarks.loops [--quick] [FOLDER]

The default folder is Python's own standard library, with its tables and tests. Each file is honest code, so each
alarm is a false one.
"""

import argparse
import sysconfig
import time
from pathlib import Path

from parts.models import loops

PIECE = 20  # Characters that arrive together.


def stops(text, patience):
    watch = loops.Watch(patience)
    return any(watch.loops_after(text[at:at + PIECE]) for at in range(0, len(text), PIECE))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", default=sysconfig.get_path("stdlib"))
    parser.add_argument("--quick", action="store_true", help="every tenth file")
    args = parser.parse_args()
    paths = [path for path in sorted(Path(args.folder).rglob("*.py")) if "site-packages" not in path.parts]
    texts = {path: path.read_text("utf-8", "replace") for path in paths[::10 if args.quick else 1]}
    started = time.process_time()
    alarms = [path for path, text in texts.items() if stops(text, 1)]
    seconds, size = time.process_time() - started, sum(map(len, texts.values()))
    for path in alarms:
        print(f"{path}: stopped {'on both draws' if stops(texts[path], 3) else 'once'}")
    print(f"{len(alarms)} alarms in {len(texts):,} files; {seconds / size * 1e6:.2f} s for a million characters")


if __name__ == "__main__":
    main()
