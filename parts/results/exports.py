"""Writes the files that let a solution leave its run folder: tests, requirements and a Dockerfile.

A test must pass out there as it did in the sandbox, so the exported file sets the same scene: the
same `run` and `raises`, the same seeds, and a scratch folder that no earlier run has written to.

Each check becomes a test method that reads as if a person had typed it. Checks are parsed and
printed again, never pasted, so nothing in one can reach outside its method.
"""

from __future__ import annotations

import ast
import json
import os
import posixpath
import re
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from parts import files
from parts.analysis import statements, syntax
from parts.analysis.packages import imported, requirements, third_party
from parts.box.checks import Check, Files, Outcome, Suite
from parts.results import exported_suites, scene

# Code that imports nothing else, and never says `open`, leaves no file behind.
PURE = frozenset({"__future__", "abc", "bisect", "collections", "copy", "dataclasses", "datetime", "decimal", "enum",
                  "fractions", "functools", "heapq", "itertools", "json", "math", "operator", "random", "re",
                  "statistics", "string", "typing"})
SETS = re.compile(r"\b(set|frozenset|hash)\(|\{[^:{}]+\}|\.keys\(\) *[-&|^]")

COMPILES = '''\
    def test_it_compiles(self):
        with open(SOLUTION, "rb") as file:
            compile(file.read(), SOLUTION, "exec")'''

RUNNERS = {"unittest": ["python3", "-m", "unittest", "discover", "-v", "-s", "/app"],
           "pytest": ["python3", "-m", "pytest", "-v", "/app"]}
DOCKERFILE = """\
# Runs the tests (podman takes the same words):
#   docker build -t solution . && docker run --rm --network none solution
ARG BASE=python:{version}-slim
FROM ${{BASE}}
COPY requirements.txt /app/
RUN ["python3", "-m", "pip", "install", "--no-cache-dir", "-r", "/app/requirements.txt"]
{copies}
USER 65534:65534
ENV PYTHONHASHSEED=0
WORKDIR /tmp
CMD {command}
"""


def kept(checks: Sequence[Check], outcomes: Sequence[Outcome],
         rerun: Callable[[Sequence[Check]], Sequence[Outcome]] | None = None) -> list[Check]:
    """The checks that passed, and of a suite only the tests that did.

    A check may owe its pass to what a failed one left behind. So what remains is `rerun` until all of it passes.
    """
    while True:
        found: list[Check] = []
        for number, check in enumerate(checks):
            passed = tuple(outcome.check for outcome in outcomes if outcome.number == number and outcome.passed)
            if passed:
                found.append(check._replace(select=passed) if isinstance(check, Suite) else check)
        if not (rerun and found and any(outcome.failed for outcome in outcomes)) or found == list(checks):
            return found
        checks, outcomes = found, rerun(found)


def write(folder: files.PathLike, code: Files, checks: Sequence[Check], names: Sequence[str] = (), setup: str = "",
          packages: Sequence[str] = (), module: str = "solution") -> None:
    """Write the tests, requirements.txt and Dockerfile into `folder`, beside `code`, whose main file is `module`."""
    plain = [check for check in checks if isinstance(check, str)]
    suites = [check for check in checks if isinstance(check, Suite)]
    is_taken = any("test_solution.py" in paths for paths in [code, *(suite.files for suite in suites)])
    own = "test_checks" if is_taken else "test_solution"
    theirs = exported_suites.laid_out(suites, code, own)
    sources = [setup, *plain, *(text for path, text in code.items() if path.endswith(".py")),
               *(data.decode(errors="replace") for path, data in theirs.files.items() if path.endswith(".py"))]
    local = {part.removesuffix(".py") for path in [*code, *theirs.files] for part in path.split("/")}
    modules = third_party(sources, own={own, "solution", *local})
    runner = "pytest" if any(suite.runner == "pytest" for suite in suites) else "unittest"
    texts = {
        f"{own}.py": _test_file(code, plain, names, setup, module, theirs),
        "requirements.txt": requirements(modules, packages, runner == "pytest" or "pytest" in modules),
        "Dockerfile": DOCKERFILE.format(version=f"{sys.version_info.major}.{sys.version_info.minor}",
                                        copies=_copies([*code, f"{own}.py", *theirs.files]),
                                        command=json.dumps(RUNNERS[runner])),
    }
    for path, data in theirs.files.items():
        target = os.path.join(folder, *path.split("/"))
        with files.writing(target):
            os.makedirs(os.path.dirname(target), exist_ok=True)
            with open(target, "wb") as file:
                file.write(data)
    for name, text in texts.items():
        files.replace_text(os.path.join(folder, name), text)


def _copies(paths: Iterable[str]) -> str:
    """The Dockerfile's lines that copy `paths`, and not the transcript or the report beside them."""
    folders: dict[str, list[str]] = {}
    for path in paths:
        folders.setdefault(posixpath.join("/app", posixpath.dirname(path), ""), []).append(path)
    return "\n".join(f"COPY --chown=65534:65534 {json.dumps([*inside, target])}" for target, inside in folders.items())


def _test_file(code: Files, checks: Sequence[str], names: Sequence[str], setup: str, module: str,
               suites: exported_suites.Exported) -> str:
    """The text of a test file, in which names mean what they mean in the sandbox."""
    main = next((path for path in ("solution.py", f"{module}.py", "main.py") if path in code), min(code))
    setup = setup if checks else ""
    prepared, parsed = statements.parsed(setup), [statements.parsed(check) for check in checks]
    unknown = statements.missing([*prepared, *(each for check in parsed for each in check)]) - set(names)
    # A whole program may read its input as it loads, so it is imported only if a check needs something from it.
    theirs = [*names, *sorted(unknown & statements.bound(statements.parsed(code[main])) - set(scene.HELPERS))]
    theirs = theirs if checks else []
    loading = _loading(_module(main), theirs, names, setup)
    if "random" in imported([setup, *checks]):
        loading.insert(bool(theirs), "import random\n\nrandom.seed(0)")
    if theirs and "random" in imported(list(code.values())):
        loading.insert(0, "import random\n\nrandom.seed(0)")
    is_seeded = bool(checks) and any(map(SETS.search, code.values()))
    methods = _methods(checks, parsed, statements.used(prepared) | statements.bound(prepared) | set(theirs))
    body = "\n\n".join("    @seeded\n" * is_seeded + method for method in methods) or COMPILES
    sections = [*loading, f"class SolutionTests(unittest.TestCase):\n{body}"]
    pieces = _helpers(unknown, suites) + [scene.SEEDED] * is_seeded
    if suites.tests or "run" in unknown or _may_write([setup, *checks, *code.values()]):
        pieces.append(scene.SCENE.format(modules=sorted({"solution", *(_module(path) for path in code)})))
        is_program = "run" in unknown and not names
        data = ", ".join(map(repr, code)) if len(code) > 1 else ""
        sections = [scene.OPENING.format(data=data), *sections, scene.CLOSING.format(fresh=is_program)]
    ending = 'if __name__ == "__main__":\n    unittest.main()\n'
    return "\n\n\n".join([scene.header(main, pieces), *pieces, *sections, ending])


def _loading(module: str, theirs: Sequence[str], names: Sequence[str], setup: str) -> list[str]:
    """The sections that import `theirs` and run the set-up, which may not replace what was asked for."""
    sections = [_import(module, theirs)] if theirs else []
    if prepared := statements.parsed(setup):
        sections.append(_embedded(setup, "", set()))
        if shadowed := sorted(statements.bound(prepared).intersection(names)):
            sections.append(_import(module, shadowed))
    # pytest would take a function of the solution for a test, if its name looks like one.
    return sections + [f"{name}.__test__ = False" for name in theirs if name.startswith(("test", "Test"))]


def _module(path: str) -> str:
    return path.removesuffix(".py").removesuffix("/__init__").replace("/", ".")


def _helpers(wanted: set[str], suites: exported_suites.Exported) -> list[str]:
    """The helpers that are `wanted` or that a suite calls, and a loader for the suites that need one."""
    texts = b"\n".join(suites.files[path] for path in suites.tests)
    found = [text for name, text in scene.HELPERS.items()
             if name in wanted or re.search(rf"(?<![\w.]){name}\b".encode(), texts)]
    missed = exported_suites.undiscovered(suites)
    return [*found, scene.LOAD_TESTS.format(paths=missed)] if missed else found


def _may_write(sources: Sequence[str]) -> bool:
    return not imported(sources) <= PURE or any("open" in source for source in sources)


def _import(module: str, names: Sequence[str]) -> str:
    return f"from {module} import {', '.join(names)}"


def _methods(checks: Sequence[str], parsed: Sequence[Sequence[statements.Statement]], outer: set[str]) -> list[str]:
    """Checks share one namespace and run in order, so the numbers are padded and shared names are global."""
    readers = Counter(name for check in parsed for name in statements.used(check))
    methods = []
    for number, (source, check) in enumerate(zip(checks, parsed), 1):
        own = statements.used(check)
        shared = {name for name in statements.bound(check) if readers[name] > (name in own) or name in outer}
        methods.append(f"    def test_{number:0{len(str(len(checks)))}}(self):\n{_embedded(source, ' ' * 8, shared)}")
    return methods


def _embedded(source: str, indent: str, shared: set[str]) -> str:
    """`source` as lines at `indent`. What cannot stand there, such as `import *`, goes through exec."""
    declared = f"global {', '.join(sorted(shared))}\n" if shared else ""
    try:
        tree = syntax.parse(declared + source)
        text = "\n".join(indent + line if line else "" for line in ast.unparse(tree).split("\n"))
        wrapped = syntax.parse(f"def _():\n{text}" if indent else f"pass\n{text}")
        compile(wrapped, syntax.FILENAME, "exec", dont_inherit=True)
        compile(tree, syntax.FILENAME, "exec", dont_inherit=True)
        inside = getattr(wrapped.body[0], "body", []) if indent else wrapped.body[1:]
        if list(map(ast.dump, inside)) == list(map(ast.dump, tree.body)):  # Indenting changes a multi-line string.
            return text
    except (RecursionError, SyntaxError, ValueError):
        pass
    return f"{indent}exec({source!r}, globals())"
