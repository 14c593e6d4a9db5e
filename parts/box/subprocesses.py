"""Lets a suite run `subprocess.run([sys.executable, ...])`, as tests of a command line do.

No confined process may start another. So the server starts a fresh confined interpreter, as it does
for `run`, and that runs the script, the `-m` module or the `-c` text. Any other program is refused,
and so is `Popen`, which would leave the process running beside the test.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Callable
from importlib.machinery import PathFinder
from typing import TYPE_CHECKING, Any

from parts.box import wire

if TYPE_CHECKING:
    from parts.box.checker import Job

IGNORED_FLAGS = ("-u", "-B", "-s", "-S", "-E", "-I", "-q")


def allow_python(job: Job) -> None:
    """Patch `subprocess`, now or when it is imported, which takes too long to do for every suite."""
    if "subprocess" in sys.modules:
        _patch(sys.modules["subprocess"], job)
    else:
        sys.meta_path.insert(0, _OnImport(lambda module: _patch(module, job)))


class _OnImport:
    def __init__(self, then: Callable[[Any], None]) -> None:
        self.then = then

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        spec: Any = PathFinder.find_spec(name, path) if name == "subprocess" else None
        if spec:
            execute = spec.loader.exec_module
            spec.loader.exec_module = lambda module: execute(module) or self.then(module)
        return spec


def _patch(subprocess: Any, job: Job) -> None:
    real_run, real_call = subprocess.run, subprocess.call

    def run(args: Any, *more: Any, **options: Any) -> Any:
        program = _program(args, options)
        return _complete(subprocess, job, program, args, options) if program else real_run(args, *more, **options)

    def call(args: Any, *more: Any, **options: Any) -> Any:
        return run(args, **options).returncode if _program(args, options) else real_call(args, *more, **options)

    subprocess.run, subprocess.call = run, call  # check_output and check_call go through these.


def _program(args: Any, options: dict[str, Any]) -> dict[str, Any] | None:
    """What `Remote.execute` needs, if `args` starts Python in a way that is understood here."""
    if not isinstance(args, (list, tuple)) or len(args) < 2 or options.get("shell"):
        return None
    python, *words = map(os.fsdecode, args)
    while words and words[0] in IGNORED_FLAGS:
        del words[0]
    if python not in (sys.executable, "python", "python3") or not words:
        return None
    folder = os.path.abspath(options.get("cwd") or ".")
    if words[0] in ("-m", "-c") and len(words) > 1:
        what = {"module": words[1]} if words[0] == "-m" else {"text": words[1], "filename": "<string>"}
        return {**what, "argv": [words[0], *words[2:]], "folder": folder, "path": [folder]}
    script = os.path.normpath(os.path.join(folder, words[0]))
    if not os.path.isfile(script):
        return None
    with open(script, "rb") as file:
        return {"text": file.read(), "filename": script, "argv": words, "folder": folder,
                "path": [os.path.dirname(script)]}


def _complete(subprocess: Any, job: Job, program: dict[str, Any], args: Any, options: dict[str, Any]) -> Any:
    encoding = options.get("encoding") or "utf-8"
    given = options.get("input") or b""
    if hasattr(options.get("stdin"), "read"):
        given = options["stdin"].read()
    environment = {str(name): str(value) for name, value in (options.get("env") or os.environ).items()}
    program["path"] += [*filter(None, environment.get("PYTHONPATH", "").split(os.pathsep)), *job.folders]
    status, out, err, _ = job.remote.execute(
        {**program, "environment": environment, "stdin": given.encode(encoding) if isinstance(given, str) else given})
    if options.get("stderr") == subprocess.STDOUT:
        out, err = out + err, b""
    captured: list[Any] = []
    for number, data in enumerate((out, err), 1):
        target = subprocess.PIPE if options.get("capture_output") else options.get(("stdout", "stderr")[number - 1])
        captured.append(data if target == subprocess.PIPE else None)
        if target not in (subprocess.PIPE, subprocess.DEVNULL, subprocess.STDOUT):
            wire.send(number if target is None else target if isinstance(target, int) else target.fileno(), data)
    if any(options.get(name) for name in ("text", "universal_newlines", "encoding", "errors")):
        captured = [None if data is None else data.decode(encoding, options.get("errors") or "strict")
                    .replace("\r\n", "\n") for data in captured]
    done = subprocess.CompletedProcess(args, status, *captured)
    if options.get("check"):
        done.check_returncode()
    return done
