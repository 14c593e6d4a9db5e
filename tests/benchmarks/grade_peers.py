"""What the benchmarks of `grade` share: timing a whole process, and running a peer confined.

The peers run samples with no sandbox of their own. So they get bubblewrap's: no network, nothing to write to but
one folder, no home folder, and a memory cap.
"""

import gzip
import json
import os
import resource
import subprocess
import sys
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PREFIXES = "import sys; print(sys.prefix); print(sys.base_prefix)"
MEMORY = 6 * 1024**3


def read(path):
    with (gzip.open if str(path).endswith(".gz") else open)(path, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def write(path, records):
    Path(path).write_text("".join(json.dumps(record) + "\n" for record in records), encoding="utf-8")


def timed(command, **options):
    started = time.perf_counter()
    done = subprocess.run(list(map(str, command)), capture_output=True, check=False, **options)
    if done.returncode:
        sys.exit(done.stderr.decode(errors="replace")[-2000:])
    return time.perf_counter() - started


def ours(*words):
    return timed([sys.executable, ROOT / "main.py", "grade", *words])


def peer(python, code, folder, **variables):
    """The seconds that `python` takes to run `code` in `folder`."""
    prefixes = subprocess.check_output([python, "-c", PREFIXES], text=True)
    command = ["bwrap", "--unshare-all", "--die-with-parent", "--dev", "/dev", "--proc", "/proc", "--tmpfs", "/tmp"]
    for path in ("/usr", "/bin", "/lib", "/lib64", "/etc/ld.so.cache", "/sys", *prefixes.splitlines()):
        command += ["--ro-bind-try", path, path]
    command += ["--bind", folder, folder, "--chdir", folder, os.path.abspath(python), "-c", code]
    return timed(command, env={"PATH": os.defpath, "HOME": str(folder), "OPENBLAS_NUM_THREADS": "1", **variables},
                 preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY)))
