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
from parts.errors import Failure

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
        report = reports[name] = _report(name, paths)
        if report["count"] is None:
            terminal.say(f"{name}: {report['error']}", "yellow")
        else:
            codes = [f"{times:,} {code}" for code, times in report["codes"].items()]
            listed = f" ({', '.join(codes[:6])}{', ...' if codes[6:] else ''})" if codes else ""
            terminal.say(f"{name}: {terminal.count(report['count'], 'finding')}{listed}")
    return reports


def _report(name: str, paths: Sequence[str]) -> dict[str, Any]:
    given = {os.path.abspath(path): path for path in paths}
    try:
        command = [*_program(name), *ARGUMENTS[name]]
        with tempfile.TemporaryDirectory() as empty:
            batches = _batches(list(given), by_project=name == "mypy")
            found = [match for batch in batches for match in _run([*command, *batch], empty) if match["path"] in given]
    except (Failure, OSError) as error:
        return {"count": None, "error": str(error)}
    return {
        "count": len(found),
        "codes": dict(Counter(match["code"] for match in found).most_common()),
        "files": dict.fromkeys(paths, 0) | Counter(given[match["path"]] for match in found),
    }


def _program(name: str) -> list[str]:
    if path := shutil.which(name):
        return [os.path.abspath(path)]
    if find_spec(name):
        return [sys.executable, "-m", name]
    raise Failure(f"not installed; `pip install {name}` adds it")


def _run(command: list[str], folder: str) -> list[re.Match[str]]:
    """Both linters exit with 1 when they find something, but so does Python when it crashes."""
    done = subprocess.run(command, cwd=folder, input="", capture_output=True, text=True, errors="surrogateescape")
    matches = list(FINDING.finditer(done.stdout))
    if done.returncode == 0 or (done.returncode == 1 and matches):
        return matches
    said = done.stderr.strip().splitlines()[-1:] or done.stdout.splitlines()[:1] or ["no message"]
    raise Failure(f"failed: {said[0]}")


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
