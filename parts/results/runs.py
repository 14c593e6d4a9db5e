"""A run folder: writing one, and reading one back to build on it."""

from __future__ import annotations

import json
import os
from typing import Any, NamedTuple

from parts import files, limits
from parts.errors import InputError
from parts.results import exports

FORMAT = 1


class Earlier(NamedTuple):
    """Code to revise. Only a run folder knows more than the code."""

    code: str
    description: str = ""
    names: tuple[str, ...] = ()
    tests: tuple[str, ...] = ()
    setup: str = ""


def save_code(folder: str, code: str) -> None:
    files.replace_text(os.path.join(folder, "solution.py"), code)


def save(folder: str, result: dict[str, Any]) -> None:
    """Write everything but the transcript and the page. result.json comes last, and marks the run as whole."""
    save_code(folder, result["code"])
    exports.write(folder, result["code"], [*result["examples"], *result["tests"]], result["names"], result["setup"],
                  result["packages"])
    files.replace_text(os.path.join(folder, "result.json"), json.dumps(result) + "\n")


def earlier(path: str) -> Earlier:
    """What a run folder or a Python file has to build on. The folder's solution.py may have been edited."""
    if not os.path.isdir(path):
        return Earlier(files.read_text(path, limits.SOURCE_FILE))
    code = files.read_text(os.path.join(path, "solution.py"), limits.SOURCE_FILE)
    stored = os.path.join(path, "result.json")
    if not os.path.exists(stored):  # The run was interrupted.
        return Earlier(code)
    result = files.parse_json(files.read_text(stored, limits.RESULT_FILE), stored)
    try:
        if result["format"] > FORMAT:
            raise InputError(f"{stored}: written by a newer threehats; upgrade, or give --from its solution.py")
        return Earlier(code, str(result["description"]), tuple(map(str, result.get("names", ()))),
                       tuple(map(str, [*result.get("examples", ()), *result["tests"]])), str(result.get("setup", "")))
    except (AttributeError, KeyError, TypeError):
        raise InputError(f"{stored}: not a run's result; give --from the solution.py beside it") from None
