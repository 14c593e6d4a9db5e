"""Reads a class's folder as it was handed in: one .py file or one sub-folder for each student, with any names."""

from __future__ import annotations

import ast
import os
import posixpath
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from importlib.util import decode_source
from typing import NamedTuple

from lab.grade.samples import in_order
from parts import limits
from parts.analysis import statements, syntax
from parts.errors import InputError
from tasks import Brief

TEST_FILE = re.compile(r"tests?|test_.*|.*_test|conftest")
TEST_SETTINGS = ("conftest.py", "pytest.ini", "pyproject.toml", "setup.cfg", "tox.ini")  # These could change a verdict.


class Unreadable(Exception):
    """One student's work cannot be graded. It becomes their row, and the others go on."""


class Entry(NamedTuple):
    student: str
    path: str


class Submission(NamedTuple):
    path: str  # of the main file
    code: str
    beside: dict[str, str]  # the modules and data that it names, by their paths from its folder


def find(path: str, own: Sequence[str]) -> tuple[list[Entry], list[str]]:
    """The students, and the names of all else in the folder. `own` are the teacher's task and tests."""
    if not os.path.isdir(path):
        if not os.path.lexists(path):
            raise InputError(f"{path}: there is no such file")
        return [Entry(os.path.basename(path)[:-3], path)], []
    try:
        names = in_order(os.listdir(path))
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from None
    teachers = {os.path.realpath(spec.partition("::")[0]) for spec in own}
    students = {}
    for name in names:
        inside = os.path.join(path, name)
        if os.path.realpath(inside) not in teachers and not _holds_results(inside):
            if os.path.isdir(inside):
                students[name] = name
            elif _is_python(name):
                students[name] = name[:-3]
    if not students:
        raise InputError(f"{path} holds no .py file and no sub-folder; unpack the submissions into it")
    times = Counter(students.values())
    found = [Entry(student if times[student] == 1 else name, os.path.join(path, name))
             for name, student in students.items()]
    return found, [name for name in names if name not in students]


def read(path: str, brief: Brief) -> Submission:
    """One student's work. Raises Unreadable."""
    if not os.path.isdir(path):
        return Submission(path, _text(path), {})
    paths = _files(path)
    main = _main(path, [name for name in paths if _is_python(name)], brief)
    home = posixpath.dirname(main)
    prefix = home and f"{home}/"
    near = {name.removeprefix(prefix) for name in paths if name != main and name.startswith(prefix)}
    code = _text(os.path.join(path, main))
    return Submission(os.path.join(path, main), code, _named(code, os.path.join(path, home), near))


def _is_python(name: str) -> bool:
    return name.lower().endswith(".py")


def _holds_results(path: str) -> bool:
    """Whether an earlier `grade` wrote this folder, or the folders in it, as it does under runs/."""
    def is_ours(folder: str) -> bool:
        return sorted(os.listdir(folder)) == ["report.html", "results.csv"]

    try:
        return is_ours(path) or os.path.samefile(path, "runs")
    except OSError:
        return False


def _text(path: str) -> str:
    """As Python reads a source file."""
    name = os.path.basename(path)
    try:
        if not os.path.isfile(path):  # Opening a pipe would wait for ever.
            raise Unreadable(f"{name} is not an ordinary file")
        with open(path, "rb") as file:
            data = file.read(limits.SUBMISSION_FILE + 1)
        if len(data) > limits.SUBMISSION_FILE:
            raise Unreadable(f"{name} is larger than the limit of {limits.SUBMISSION_FILE // limits.MB} MB")
        if b"\0" not in data:  # UTF-16 without a byte-order mark happens to be valid UTF-8.
            return decode_source(data)
    except OSError as error:
        raise Unreadable(f"{name} cannot be read: {error.strerror}") from None
    except (SyntaxError, ValueError, LookupError):
        pass
    raise Unreadable(f"{name} is not UTF-8 text, so Python cannot read it; save it again as UTF-8")


def _files(top: str) -> list[str]:
    """The paths below `top`, outside any virtual environment. A link could lead to the answers, so none is followed."""
    def refuse(error: OSError) -> None:
        raise Unreadable(f"{os.path.basename(error.filename)} cannot be read: {error.strerror}")

    found: list[str] = []
    for folder, inner, names in os.walk(top, onerror=refuse):
        inner[:] = [name for name in in_order(inner) if not os.path.exists(os.path.join(folder, name, "pyvenv.cfg"))]
        paths = (os.path.join(folder, name) for name in in_order(names))
        found += [os.path.relpath(path, top).replace(os.sep, "/") for path in paths if not os.path.islink(path)]
        if len(found) > limits.SUBMISSION_FILES:
            raise Unreadable(f"the folder holds more than the limit of {limits.SUBMISSION_FILES:,} files")
    return found


def _main(top: str, paths: list[str], brief: Brief) -> str:
    """The file to grade. Each rule in turn narrows the choice, unless it would leave none."""
    if not paths:
        raise Unreadable("the folder holds no .py file")
    if len(paths) == 1:
        return paths[0]
    trees = {path: _tree(os.path.join(top, path)) for path in paths}
    imported = {module for tree in trees.values() if tree for module in _imports(tree)}
    stems = {path: posixpath.basename(path)[:-3] for path in paths}
    binding = {path: statements.binds(*tree.body) if tree else frozenset() for path, tree in trees.items()}
    rules = (
        lambda path: not TEST_FILE.fullmatch(stems[path]),
        lambda path: stems[path] == brief.module,
        lambda path: binding[path].issuperset(brief.names),
        lambda path: _defines(trees[path], brief.names),
        lambda path: trees[path] is None and not any(binding[other] & set(brief.names) for other in paths),
        lambda path: stems[path] not in imported,
        lambda path: stems[path] == "main" and not brief.names,
    )
    for rule in rules:
        paths = list(filter(rule, paths)) or paths
    if len(paths) > 1:
        raise Unreadable(f"it is not clear which file to grade: {', '.join(paths[:5])}; name it {brief.module}.py")
    return paths[0]


def _tree(path: str) -> ast.Module | None:
    try:
        return syntax.parse(_text(path))
    except (Unreadable, SyntaxError):
        return None


def _defines(tree: ast.Module | None, names: Sequence[str]) -> bool:
    return tree is not None and any(node.name in names for node in syntax.defined_in(tree))


def _imports(tree: ast.Module, package: str = "") -> set[str]:
    """Each module that may be imported, and the packages above it, with "/" for the dots."""
    dotted = []
    for node in syntax.statements(tree.body):
        if isinstance(node, ast.Import):
            dotted += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            above = package.split("/")[:package.count("/") + 2 - node.level] if node.level else []
            dotted += [".".join(filter(None, (*above, node.module, alias.name))) for alias in node.names]
    return {"/".join(name.split(".")[:end + 1]) for name in dotted for end in range(name.count(".") + 1)}


def _named(code: str, home: str, near: set[str]) -> dict[str, str]:
    """Of the files `near` the code, those that it imports or names in a string, and those that these import."""
    found: dict[str, str] = {}
    sources = [("", code)]
    for package, source in sources:
        try:
            tree = syntax.parse(source)
        except SyntaxError:
            continue
        modules = {module + ending for module in _imports(tree, package) for ending in (".py", "/__init__.py")}
        strings = {posixpath.basename(node.value) for node in syntax.walk([tree])
                   if isinstance(node, ast.Constant) and isinstance(node.value, str)}
        for path in sorted(near - found.keys()):
            if path in modules and posixpath.basename(path) not in TEST_SETTINGS:
                found[path] = _text(os.path.join(home, path))
                sources.append((posixpath.dirname(path), found[path]))
            elif posixpath.basename(path) in strings.difference(TEST_SETTINGS) and not _is_python(path):
                with suppress(Unreadable):  # It may be a picture that the code only mentions.
                    found[path] = _text(os.path.join(home, path))
    return found
