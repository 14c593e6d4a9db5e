"""Runs the real command line, as a user would, away from this machine's models and keys."""

import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.server import nobody

ROOT = Path(__file__).resolve().parent.parent
SETTINGS = ("OLLAMA_", "OPENAI_", "OPENROUTER_", "THREEHATS_", "NO_COLOR")


def environment(**extra):
    kept = {name: value for name, value in os.environ.items() if not name.startswith(SETTINGS)}
    return {**kept, **extra}


def command(*args):
    return [sys.executable, str(ROOT / "main.py"), *map(str, args)]


def heed_ctrl_c():
    """A `preexec_fn`. Tests that run as a background job ignore Ctrl-C, and their children would too."""
    for number in (signal.SIGINT, signal.SIGHUP):
        signal.signal(number, signal.SIG_DFL)


def cli(*args, cwd=None, env=None, stdin=""):
    """Run main.py in `cwd`, or in a folder that is removed afterwards."""
    with tempfile.TemporaryDirectory() as scratch:
        return subprocess.run(command(*args), cwd=cwd or scratch, env=environment(**(env or {})), input=stdin,
                              capture_output=True, encoding="utf-8", timeout=300, check=False)


def offline(*args, cwd, root=ROOT):
    """Run as on a machine with no Ollama. The default address is moved, since the real one may belong to somebody."""
    with nobody() as url:
        launcher = (f"import sys; sys.path.insert(0, {str(root)!r}); "
                    f"from parts.models import address; address.DEFAULT_OLLAMA = {url!r}; "
                    "import main; sys.exit(main.main())")
        return subprocess.run([sys.executable, "-c", launcher, *args], cwd=cwd, env=environment(),
                              capture_output=True, encoding="utf-8", timeout=300, check=False)


def folder(test):
    """A new folder that is removed when `test` ends."""
    scratch = tempfile.TemporaryDirectory()
    test.addCleanup(scratch.cleanup)
    return Path(scratch.name)


def wait_for(condition):
    deadline = time.monotonic() + 30
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.01)
    return condition()
