"""Makes a file of the tester's tests for a described change, beside the project's own and in their style.

A model's expected values are opinions. They rank attempts and never fail one, and only the tests that the chosen
code passes are handed over.
"""

from __future__ import annotations

import ast
import posixpath
import textwrap
from collections.abc import Collection, Sequence

from parts.analysis import statements, syntax
from parts.analysis.statements import IMPORTS
from parts.box.checks import Files
from parts.dialogue import imports as standard
from parts.dialogue import salvage
from parts.workspace import blocks, locate, outline, source
from parts.workspace.outline import Place
from parts.workspace.snapshot import Project

STYLE = 400  # characters of a test that is shown as an example
LOADS = """\
import importlib
import unittest


class Loads(unittest.TestCase):
    def test_the_changed_files_can_be_imported(self):
        for name in {names!r}:
            importlib.import_module(name)
"""


def module(path: str) -> str:
    """
    >>> module("src/shop/cart.py"), module("shop/__init__.py")
    ('shop.cart', 'shop')
    """
    return path.removeprefix("src/").removesuffix(".py").removesuffix("/__init__").replace("/", ".")


def nearest(project: Project, places: Sequence[Place]) -> str:
    """The test file that has most to do with `places`, or "" if there is none."""
    words = {locate.module_word(place.path) for place in places}

    def closeness(path: str) -> tuple[bool, bool]:
        named = any(word in posixpath.basename(path) for word in words)
        return named, bool(words & locate.imported_words(project.files[path]))

    return max(filter(project.is_readable, project.test_files()), default="", key=closeness)


def style(project: Project, path: str) -> str:
    """The first imports of the test file at `path`, and its shortest test that needs none of the file's helpers."""
    file = source.read(project.text(path))
    tests = _tests(file)
    if not tests:
        return ""
    helpers = {name for name, _ in outline.units(file)}
    name, node = min(tests, key=lambda test: (bool(helpers & source.names_in(test[1])), len(file.text(test[1]))))
    owners = [each for dotted, each in file.definitions if name.startswith(f"{dotted}.")]
    used = source.names_in(node, *(base for each in owners for base in getattr(each, "bases", ())))
    lines = [ast.unparse(each)[:STYLE // 2] for each in file.tree.body
             if isinstance(each, IMPORTS) and statements.binds(each) & used]
    return "\n".join([*lines, "", *(file.lines[each.lineno - 1].rstrip() for each in owners), file.text(node)[:STYLE]])


def path_for(project: Project, example: str, places: Sequence[Place]) -> str:
    """A name that no file has, beside the test file `example`."""
    subject = places[0].name.rpartition(".")[2].strip("_").lower() if places and not project.is_empty else "program"
    folder, stem = posixpath.dirname(example), f"test_{subject if subject.isidentifier() else 'change'}"
    taken = {posixpath.basename(path) for path in [*project.files, *project.closed]}
    names = (f"{stem}{f'_{number}' * (number > 1)}.py" for number in range(1, len(taken) + 2))
    return posixpath.join(folder, next(name for name in names if name not in taken))


def written(reply: str, project: Project, files: Files, example: str, runner: str) -> str:
    """The test file in `reply`, or "". It is made to import the code, where the tester forgot to or wrote its own."""
    theirs = {name: path for path, text in files.items() for name, _ in source.read(text).definitions}
    code = [each for block in blocks.read(reply) for each in salvage.readable(block.code)[0]
            if not statements.is_main_guard(each.node)
            and not (isinstance(each.node, syntax.DEFINITIONS) and each.node.name in theirs)]
    loose = [each for each in code if isinstance(each.node, ast.Assert) or runner == "unittest" and _is_bare(each.node)]
    kept = [each for each in code if each not in loose]
    text = statements.join(kept) + _as_tests(loose, runner)
    offered = [node for node in source.read(project.text(example)).tree.body if isinstance(node, IMPORTS)]
    lines = []
    for name in sorted(statements.missing(statements.parsed(text))):
        found = [ast.unparse(node) for node in offered if name in statements.binds(node)]
        lines += [f"from {module(theirs[name])} import {name}"] if name in theirs else found[:1]
        lines += [f"import {name}"] * (not found and name in ("pytest", *map(module, files)))
    text = "\n".join([*dict.fromkeys(lines), text])
    text = "\n".join([*standard.lacking(statements.parsed(text)), text]).strip("\n") + "\n"
    return text if _tests(source.read(text)) else ""


def _is_bare(node: ast.stmt) -> bool:
    """Whether this is a test function of pytest's kind, which unittest would not find."""
    return isinstance(node, ast.FunctionDef) and node.name.startswith("test") and not node.args.args


def _as_tests(loose: Sequence[statements.Statement], runner: str) -> str:
    tests, parameter = [], "self" * (runner == "unittest")
    for number, each in enumerate(loose, 1):
        name, body = getattr(each.node, "name", f"test_{number}"), getattr(each.node, "body", [each.node])
        tests.append(f"def {name}({parameter}):\n" + textwrap.indent("\n".join(map(ast.unparse, body)), "    "))
    if tests and parameter:
        return "\n\nclass Tests(unittest.TestCase):\n" + textwrap.indent("\n\n".join(tests), "    ") + "\n"
    return "".join(f"\n\n{test}\n" for test in tests)


def _tests(file: source.Source) -> list[tuple[str, ast.stmt]]:
    return [(name, node) for name, node in outline.units(file)
            if isinstance(node, syntax.FUNCTIONS) and node.name.startswith("test")]


def without(text: str, failed: Collection[str]) -> str:
    """The test file without the tests that are named FILE::NAME in `failed`; "" if none is left."""
    file = source.read(text)
    names = {test.partition("[")[0].partition("::")[2].replace("::", ".") for test in failed}
    kept = [name for name, _ in _tests(file) if name not in names]
    gone = [node for name, node in file.definitions if name in names or (
        any(each.startswith(f"{name}.") for each in names) and not any(each.startswith(f"{name}.") for each in kept))]
    edits = []
    for node in gone:
        start = syntax.first_line(node) - 1
        while start and not file.lines[start - 1].strip():
            start -= 1
        edits.append(source.Edit(start, syntax.last_line(node), []))
    return file.edited(edits) if kept and "" not in names else ""
