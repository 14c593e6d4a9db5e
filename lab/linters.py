"""Runs the real flake8 and mypy for `metrics --linters`. Their counts change no other figure.

Both run from an empty folder and read no configuration: a project's settings can name plug-ins, which would run
the measured code.
"""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from importlib.util import find_spec
from typing import Any

from parts import terminal

ARGUMENTS = {
    "flake8": ["--isolated", "--format=%(path)s:%(row)d: error: [%(code)s]"],
    "mypy": ["--config-file=", "--show-absolute-path", "--ignore-missing-imports", "--follow-imports=silent",
             "--scripts-are-modules", "--no-color-output"],
}
FINDING = re.compile(r"^(?P<path>.+?)(?::\d+)?: error: .*\[(?P<code>[\w-]+)\]$", re.MULTILINE)
BATCH = 200  # paths on one command line


def run_all(paths: Sequence[str]) -> dict[str, dict[str, Any]]:
    """Run each linter on `paths`, and print a line about it."""
    reports = {}
    for name in ARGUMENTS:
        report = reports[name] = _run(name, paths)
        if report["count"] is None:
            terminal.say(f"{name}: {report['error']}", "yellow")
        else:
            codes = ", ".join(f"{times:,} {code}" for code, times in list(report["codes"].items())[:6])
            terminal.say(f"{name}: {terminal.count(report['count'], 'finding')}{codes and ', mainly ' + codes}")
    return reports


def _run(name: str, paths: Sequence[str]) -> dict[str, Any]:
    program = shutil.which(name)
    if not program and not find_spec(name):
        return {"count": None, "error": f"not installed; `pip install {name}` adds it"}
    command = [os.path.abspath(program)] if program else [sys.executable, "-m", name]
    given = {os.path.abspath(path): path for path in paths}
    found = []
    with tempfile.TemporaryDirectory() as empty:
        for batch in _batches(list(given), by_project=name == "mypy"):
            try:
                done = subprocess.run([*command, *ARGUMENTS[name], *batch], cwd=empty, stdin=subprocess.DEVNULL,
                                      capture_output=True, text=True, errors="surrogateescape")
            except OSError as error:
                return {"count": None, "error": f"could not start: {error.strerror}"}
            matches = list(FINDING.finditer(done.stdout))
            if done.returncode not in (0, 1) or (done.returncode and not matches):
                said = done.stderr.strip().splitlines()[-1:] or done.stdout.splitlines()[:1] or ["no message"]
                return {"count": None, "error": f"failed: {said[0]}"}
            found += [match for match in matches if match["path"] in given]
    return {
        "count": len(found),
        "codes": dict(Counter(match["code"] for match in found).most_common()),
        "files": dict.fromkeys(paths, 0) | Counter(given[match["path"]] for match in found),
    }


def _batches(paths: Sequence[str], by_project: bool) -> Iterator[list[str]]:
    """mypy refuses two modules of one name, so it gets the files of one import root at a time."""
    groups: dict[str, list[str]] = {}
    for path in paths:
        groups.setdefault(_import_root(path) if by_project else "", []).append(path)
    for group in groups.values():
        for start in range(0, len(group), BATCH):
            yield group[start : start + BATCH]


def _import_root(path: str) -> str:
    folder = os.path.dirname(path)
    while os.path.exists(os.path.join(folder, "__init__.py")) and folder != os.path.dirname(folder):
        folder = os.path.dirname(folder)
    return folder
