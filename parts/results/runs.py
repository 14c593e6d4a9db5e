"""A run folder: writing one, and reading one back to build on it."""

from __future__ import annotations

import codecs
import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from parts import files, limits
from parts.analysis import statements
from parts.box.checks import Check
from parts.errors import InputError
from parts.results import exports, record, run_page

if TYPE_CHECKING:
    from agents import Run


class Earlier(NamedTuple):
    """Code to revise. Only a run folder knows more than the code."""

    code: str
    description: str = ""
    names: tuple[str, ...] = ()
    tests: tuple[str, ...] = ()
    setup: str = ""
    answers: tuple[str, ...] = ()  # the examples that the user gave when asked
    left_out: tuple[str, ...] = ()  # the user's tests that are in files
    module: str = "solution"


def save_attempt(folder: str, run: Run, code: str) -> None:
    """A project's patch, or else the code."""
    if run.brief.project:
        from parts.workspace import handover

        handover.save(folder, run.brief.project, run.trial.files(code), run.settings.packages)
    else:
        save_code(folder, code, run.brief.module)


def save_code(folder: str, code: str, module: str = "solution") -> None:
    """solution.py is always there. Where tests import the code by another name, so is a file of that name."""
    for name in {"solution", module}:
        files.replace_text(os.path.join(folder, f"{name}.py"), code)


def save_like(revised: str, folder: str, result: record.Result) -> None:
    """Give a revision the line endings and the byte-order mark of the file, or the run, that it was made from."""
    path = os.path.join(revised, "solution.py") if os.path.isdir(revised) else revised
    if not os.path.isfile(path):  # It was a pipe, or has gone since.
        return
    with open(path, "rb") as file:
        first = file.readline()
    mark = "\ufeff" * first.startswith(codecs.BOM_UTF8)
    code = result["code"].replace("\n", "\r\n") if first.endswith(b"\r\n") else result["code"]
    save_code(folder, mark + code, result["module"])


def save(folder: str, result: record.Result, checks: Sequence[Check]) -> None:
    """Write all that the code's file and the transcript leave out. `checks` become its exported tests."""
    if not result["project"]:
        exports.write(folder, {f"{result['module']}.py": result["code"]}, checks, result["names"], result["setup"],
                      result["packages"], result["module"])
    record.write(folder, result)
    run_page.write(result, folder)


def earlier(path: str) -> Earlier:
    """What a run folder or a Python file has to build on. The folder's solution.py may have been edited."""
    if not os.path.isdir(path):
        return Earlier(files.read_text(path, limits.SOURCE_FILE))
    if os.path.exists(os.path.join(path, "change.patch")):
        raise InputError(f"{path} holds work on several files; give the folder of those files to --project")
    code = files.read_text(os.path.join(path, "solution.py"), limits.SOURCE_FILE)
    if not os.path.exists(os.path.join(path, record.FILE)):  # The run was interrupted.
        return Earlier(code)
    try:
        result = record.read(path)
        # A suite's test is listed by its name, and cannot be run from that.
        tests = [test for test in (*result["examples"], *result["tests"]) if statements.parsed(test)]
        return Earlier(code, str(result["description"]), tuple(map(str, result["names"])), tuple(tests),
                       str(result["setup"]), tuple(map(str, result["answers"])),
                       tuple(test for test in result["examples"] if test not in tests),
                       result["module"] if result["module"].isidentifier() else "solution")
    except InputError as error:
        raise InputError(f"{error}; or give --from the solution.py beside it") from None
    except (AttributeError, KeyError, TypeError):
        raise InputError(f"{path}: not a solve's result; give --from the solution.py in it") from None
