"""Runs the real flake8 and mypy, when the user asks for them with `--linters`.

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
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from parts import terminal
from parts.errors import Failure, InputError

if TYPE_CHECKING:
    from parts.box.checks import Files

ARGUMENTS = {
    "flake8": ["--isolated", "--format=%(path)s:%(row)d: error: %(text)s  [%(code)s]"],
    "mypy": ["--config-file=", "--show-absolute-path", "--ignore-missing-imports", "--follow-imports=silent",
             "--scripts-are-modules", "--no-color-output"],
}
FINDING = re.compile(r"^(?P<path>.+?)(?::(?P<line>\d+))?: error: (?P<message>.*)  \[(?P<code>[\w-]+)\]$", re.MULTILINE)
BATCH = 200  # paths on one command line


class Found(NamedTuple):
    linter: str  # "flake8" or "mypy"
    path: str
    code: str  # such as "F821" or "arg-type"
    line: int  # 0 if it is about the whole file
    message: str


def require() -> None:
    """Raise an InputError unless both linters are installed. Call it before the work that will need them."""
    missing = [name for name in ARGUMENTS if not _program(name)]
    if missing:
        raise InputError(f"--linters needs {' and '.join(missing)}; install with `pip install {' '.join(missing)}`")


def findings(files: Files) -> list[Found]:
    """What both linters find in the Python files among `files`. A linter that breaks raises a Failure."""
    require()
    with tempfile.TemporaryDirectory() as folder:
        copies = {_copy(path, text, folder): path for path, text in files.items() if path.endswith(".py")}
        found = []
        for name in ARGUMENTS:
            try:
                found += _lint(name, copies)
            except (Failure, OSError) as error:
                raise Failure(f"{name}: {error}") from None
    return found


def _copy(path: str, text: str, folder: str) -> str:
    root = Path(folder).resolve()
    copy = (root / path).resolve()
    if root not in copy.parents:
        raise InputError(f"{path}: cannot be linted, as it lies outside the code's folder")
    copy.parent.mkdir(parents=True, exist_ok=True)
    copy.write_bytes(text.encode(errors="backslashreplace"))
    return str(copy)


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
    try:
        found = _lint(name, {os.path.abspath(path): path for path in paths})
    except (Failure, OSError) as error:
        return {"count": None, "error": str(error)}
    return {
        "count": len(found),
        "codes": dict(Counter(each.code for each in found).most_common()),
        "files": dict.fromkeys(paths, 0) | Counter(each.path for each in found),
    }


def _lint(name: str, paths: dict[str, str]) -> list[Found]:
    """Run one linter. `paths` maps each file's absolute path to the path that it is reported under."""
    program = _program(name)
    if not program:
        raise Failure(f"not installed; `pip install {name}` adds it")
    with tempfile.TemporaryDirectory() as empty:
        batches = _batches(list(paths), by_project=name == "mypy")
        matches = [match for batch in batches for match in _run([*program, *ARGUMENTS[name], *batch], empty)]
    return [Found(name, paths[match["path"]], match["code"], int(match["line"] or 0), match["message"])
            for match in matches if match["path"] in paths]


def _program(name: str) -> list[str]:
    """The command that starts a linter, or nothing if it is not installed."""
    if path := shutil.which(name):
        return [os.path.abspath(path)]
    return [sys.executable, "-m", name] if find_spec(name) else []


def _run(command: list[str], folder: str) -> list[re.Match[str]]:
    """Both linters exit with 1 when they find something, but so does Python when it crashes."""
    done = subprocess.run(command, cwd=folder, env={**os.environ, "PYTHONIOENCODING": "utf-8:surrogateescape"},
                          input="", capture_output=True, encoding="utf-8", errors="surrogateescape")
    matches = list(FINDING.finditer(done.stdout))
    unparsed = any(match["code"] == "syntax" for match in matches)  # mypy stops there, with status 2.
    if done.returncode == 0 or (done.returncode == 1 and matches) or unparsed:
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
