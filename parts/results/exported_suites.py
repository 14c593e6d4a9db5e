"""Copies a suite's files for export: as they were written, less the tests that did not pass."""

from __future__ import annotations

import ast
import posixpath
import re
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from parts.analysis import statements, syntax
from parts.box.checks import Suite
from parts.results import scene

OURS = ("solution.py", "requirements.txt", "Dockerfile", "result.json", "report.html", "transcript.jsonl")
TEST_FILE = re.compile(r"(.*/)?(test[^/]*|[^/]*_test)\.py")
USES_RUN = re.compile(rb"(?<![\w.])run\(")
NOTE = "  # Added on export."
SOME_ROWS = '''\
@pytest.fixture(autouse=True)
def only_rows_that_passed(request):
    name = request.node.nodeid.partition("::")[2]
    if "[" in name and name not in {passed!r}:
        pytest.skip("it did not pass in the sandbox")'''


class Exported(NamedTuple):
    files: dict[str, bytes]
    tests: list[str]  # the paths of those files that hold tests


def laid_out(suites: Sequence[Suite], code: Collection[str], helper: str) -> Exported:
    """The files of `suites`, to stand beside those of `code`. Their tests get their scene from the module `helper`."""
    taken = {*code, f"{helper}.py", *OURS}
    found = Exported({}, [])
    for suite in suites:
        chosen = _chosen(suite)
        data = [*code, *(path for path in suite.files
                         if not (path in taken or path in chosen or TEST_FILE.fullmatch(path)))]
        for path, content in suite.files.items():
            if path in chosen:
                target = path
                while target in taken or target in found.files:
                    target = f"{target.removesuffix('.py')}_2.py"
                found.files[target] = _rewritten(content, chosen[path], helper, data)
                found.tests.append(target)
            elif path not in taken and not _is_unwanted(path, suite):
                found.files.setdefault(path, content)
    if any("/" in path for path in found.tests):  # With this file at the top, pytest can import from there.
        found.files.setdefault("conftest.py", b"")
    return found


def undiscovered(exported: Exported) -> list[str]:
    """The test files that `python -m unittest` would not find."""
    def is_found(path: str) -> bool:
        *folders, name = path.split("/")
        packages = (posixpath.join(*folders[:depth + 1], "__init__.py") for depth in range(len(folders)))
        return name.startswith("test") and all(package in exported.files for package in packages)

    return [path for path in exported.tests if not is_found(path)]


def _chosen(suite: Suite) -> dict[str, set[str]]:
    """The names of the selected tests, by file. An empty name stands for the whole file."""
    found: dict[str, set[str]] = {}
    for selected in suite.select or (".",):
        place, _, name = selected.partition("::")
        place = posixpath.normpath(place)
        for path in suite.files:
            if path == place or (TEST_FILE.fullmatch(path) and (place == "." or path.startswith(f"{place}/"))):
                found.setdefault(path, set()).add(name)
    return found


def _is_unwanted(path: str, suite: Suite) -> bool:
    """Whether it is a test file of which nothing is kept, and which no other file imports."""
    module = posixpath.basename(path).removesuffix(".py").encode()
    return bool(TEST_FILE.fullmatch(path)) and not any(
        module in content for other, content in suite.files.items() if other != path and other.endswith(".py"))


def _rewritten(content: bytes, passed: set[str], helper: str, data: Sequence[str]) -> bytes:
    """A test file with only the `passed` tests, between the lines that open and close its scene."""
    content = content.removeprefix(b"\xef\xbb\xbf")
    tree = syntax.parse(content.decode(errors="replace"))
    lines = content.splitlines()
    unwanted, ending = ([], []) if "" in passed else _unwanted(tree, passed)
    for node in unwanted:
        first, last = syntax.first_line(node), syntax.last_line(node)
        indent = lines[node.lineno - 1][:node.col_offset]
        gone = indent + f"pass  # {node.name} did not pass in the sandbox.".encode()
        lines[first - 1:last] = [gone, *[b"\0"] * (last - first)]
    if any("[" in name for name in passed):
        ending += ["import pytest", SOME_ROWS.format(passed=sorted(name for name in passed if "[" in name))]
    helpers = sorted(statements.missing(statements.parsed(content.decode(errors="replace"))) & set(scene.HELPERS))
    opening = [f"from {helper} import {', '.join(['Scene', *helpers])}{NOTE}",
               scene.OPENING.format(data=", ".join(map(repr, data)))]
    ending.append(scene.CLOSING.format(fresh=bool(USES_RUN.search(content))) + NOTE)
    head = [node for node in tree.body[:2] if getattr(node, "module", "") == "__future__"
            or (node is tree.body[0] and statements.is_text(node))]
    top = syntax.last_line(head[-1]) if head else sum(line.startswith(b"#") for line in lines[:2])
    end = tree.body[-1].lineno - 1 if tree.body and statements.is_main_guard(tree.body[-1]) else len(lines)
    parts = [*lines[:top], *map(str.encode, opening), *lines[top:end], b"", *map(str.encode, ending), *lines[end:]]
    return b"".join(line + b"\n" for line in parts if line != b"\0")


def _unwanted(tree: ast.Module, passed: set[str]) -> tuple[list[syntax.Function], list[str]]:
    """The tests to cut out, and lines that switch off those which a class inherits."""
    names = {name.partition("[")[0] for name in passed}
    classes = {node.name: node for node in tree.body if isinstance(node, ast.ClassDef)}
    mentioned = {getattr(node, "id", None) or getattr(node, "attr", "") for node in syntax.walk([tree])}
    bases = {getattr(base, "id", "") for node in classes.values() for base in node.bases}
    cut, keep, off = [], [], []
    for test in _tests(tree):
        if test.name in mentioned - names:
            off.append(f"{test.name}.__test__ = False")
        elif test.name not in names:
            cut.append(test)
    for name, test, is_own in _methods(classes):
        method = f"{name}.{test.name}"
        if names & {name, f"{name}::{test.name}"}:
            keep += [] if is_own else [f"{method} = {method}"]  # Its base may be about to lose it.
        elif is_own and name not in bases and test.name not in mentioned:
            cut.append(test)
        else:
            off.append(f"{method} = None")
    return cut, keep + off


def _methods(classes: dict[str, ast.ClassDef]) -> Iterator[tuple[str, syntax.Function, bool]]:
    """Each test class's name with each of its tests, and whether it is the class's own."""
    for name, node in classes.items():
        family = _family(node, classes)
        if name.startswith("Test") or any("TestCase" in ast.unparse(base) for each in family for base in each.bases):
            yield from ((name, test, owner is node) for owner in family for test in _tests(owner))


def _tests(block: ast.Module | ast.ClassDef) -> list[syntax.Function]:
    return [node for node in block.body if isinstance(node, syntax.FUNCTIONS) and node.name.startswith("test")
            and not any("fixture" in ast.unparse(each) for each in node.decorator_list)]


def _family(node: ast.ClassDef, classes: dict[str, ast.ClassDef]) -> list[ast.ClassDef]:
    """A class, and those of the same file that it inherits from."""
    found = [node]
    for each in found:
        parents = (classes.get(getattr(base, "id", "")) for base in each.bases)
        found += [parent for parent in parents if parent and parent not in found]
    return found
