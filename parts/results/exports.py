"""Writes the files that let a solution leave its run folder: tests, requirements and a Dockerfile.

Each check becomes a test method that reads as if a person had typed it. Checks are parsed and
printed again, never pasted, so nothing in one can reach outside its method.
"""

from __future__ import annotations

import ast
import os
import sys
from collections import Counter
from collections.abc import Sequence

from parts import files
from parts.analysis import statements, syntax
from parts.analysis.packages import requirements, third_party

HEADER = '''\
"""Tests for solution.py. Run them with `python -m unittest` or `pytest`.

A model wrote the code and the checks, and here no sandbox confines them: read both first, or use the Dockerfile.
"""

import os
import sys
import unittest

HERE = os.path.dirname(os.path.abspath(__file__))
SOLUTION = os.path.join(HERE, "solution.py")
sys.path.insert(0, HERE)'''

HELPERS = {
    "raises": '''\
def raises(kind, function, /, *args, **kwargs):
    """Whether the call raises `kind`."""
    try:
        function(*args, **kwargs)
    except kind:
        return True
    return False''',
    "run": '''\
def run(stdin_text="", *argv):
    """What solution.py prints when it is run as a program."""
    import subprocess

    done = subprocess.run([sys.executable, SOLUTION, *map(str, argv)], input=stdin_text, capture_output=True,
                          encoding="utf-8", env={**os.environ, "PYTHONIOENCODING": "utf-8"}, timeout=60)
    assert "Traceback (most recent call last)" not in done.stderr, done.stderr
    return done.stdout''',
}

COMPILES = '''\
    def test_it_compiles(self):
        with open(SOLUTION, "rb") as file:
            compile(file.read(), SOLUTION, "exec")'''

DOCKERFILE = """\
# Runs the tests (podman takes the same words):
#   docker build -t solution . && docker run --rm --network none solution
ARG BASE=python:{version}-slim
FROM ${{BASE}}
COPY requirements.txt /app/
RUN ["python3", "-m", "pip", "install", "--no-cache-dir", "-r", "/app/requirements.txt"]
COPY --chown=65534:65534 solution.py test_solution.py /app/
USER 65534:65534
WORKDIR /tmp
CMD ["python3", "-m", "unittest", "discover", "-v", "-s", "/app"]
"""


def write(folder: files.PathLike, code: str, tests: Sequence[str], names: Sequence[str] = (), setup: str = "",
          packages: Sequence[str] = ()) -> None:
    """Write test_solution.py, requirements.txt and Dockerfile into a run's `folder`, for `code` in solution.py."""
    modules = third_party([code, setup, *tests], own=("solution", "test_solution"))
    exports = {
        "test_solution.py": suite(code, tests, names, setup),
        "requirements.txt": requirements(modules, packages),
        "Dockerfile": DOCKERFILE.format(version=f"{sys.version_info.major}.{sys.version_info.minor}"),
    }
    for name, text in exports.items():
        files.replace_text(os.path.join(folder, name), text)


def suite(code: str, checks: Sequence[str], names: Sequence[str] = (), setup: str = "") -> str:
    """The text of a test file, in which names mean what they mean in the sandbox."""
    prepared, parsed = statements.parsed(setup), [statements.parsed(check) for check in checks]
    unknown = statements.missing([*prepared, *(each for check in parsed for each in check)]) - set(names)
    # A whole program may read its input as it loads, so it is imported only if a check needs something from it.
    imported = [*names, *sorted(unknown.intersection(statements.bound(statements.parsed(code))) - set(HELPERS))]
    sections = [HEADER, *(text for name, text in HELPERS.items() if name in unknown)]
    if imported:
        sections.append(_import(imported))
    if prepared:
        sections.append(_embedded(setup, "", set()))
        if shadowed := sorted(statements.bound(prepared).intersection(names)):
            sections.append(_import(shadowed))
    # pytest would take a function of the solution for a test, if its name looks like one.
    sections += [f"{name}.__test__ = False" for name in imported if name.startswith(("test", "Test"))]
    methods = _methods(checks, parsed, statements.used(prepared) | statements.bound(prepared) | set(imported))
    sections.append("class SolutionTests(unittest.TestCase):\n" + "\n\n".join(methods or [COMPILES]))
    return "\n\n\n".join([*sections, 'if __name__ == "__main__":\n    unittest.main()\n'])


def _import(names: Sequence[str]) -> str:
    return f"from solution import {', '.join(names)}"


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
