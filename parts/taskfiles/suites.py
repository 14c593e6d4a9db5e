"""Gathers test files into suites, and finds the module that they test.

A suite holds the tests, the modules beside them that they import, and the data that they name. It never holds
the module under test or any other Python file, so a solution that lies beside the tests stays where it is.
"""

from __future__ import annotations

import ast
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from parts import files, limits
from parts.analysis import packages, statements, syntax
from parts.analysis.syntax import DEFINITIONS
from parts.box.checks import Suite
from parts.errors import InputError
from parts.taskfiles import flow, testfiles, vacuous
from parts.taskfiles.sections import parse

Chosen = dict[Path, list[str]]  # each file, and the names of the tests that were asked for; "" stands for all


class Tests(NamedTuple):
    shown: tuple[Suite, ...]
    hidden: tuple[Suite, ...]
    module: str
    names: tuple[str, ...]  # what the tests take from that module


def read(shown: Sequence[str], hidden: Sequence[str], names: Sequence[str] = (), module: str = "") -> Tests:
    """The tests at these paths. `names` are those that the task asks for, and `module` is given where it is known.

    A test that is among both is hidden, unless it was named more exactly as one to show.
    """
    to_show, to_hide = _choose(shown), _choose(hidden)
    trees = {path: parse(_text(path), str(path)) for path in (*to_show, *to_hide)}
    for path, tests in (*to_show.items(), *to_hide.items()):
        _refuse_missing(path, tests, trees[path])
        for line, fault in vacuous.in_test_file(trees[path]):
            raise InputError(f"{path}:{line}: {fault}")
    to_show = {path: tests for path, tests in to_show.items()
               if any(map(testfiles.is_test, _tests(parse(_only(path, tests, to_hide.get(path, [])), "")).values()))
               or path not in to_hide}
    if shown and not to_show:
        raise InputError(f"{shown[0]}: these tests are all hidden too; give each to --tests or to --hidden")
    module = module or _module_under_test(trees, names)
    taken = [name for tree in trees.values() for name in testfiles.imports(tree).get(module, ())]
    return Tests(tuple(_suites(to_show, module, to_hide)), tuple(_suites(to_hide, module, {})), module,
                 tuple(dict.fromkeys(taken)))


def test_files(folder: Path) -> list[Path]:
    """The files in `folder` and below it that are named as tests are."""
    return [path for path in _files(folder) if path.suffix == ".py" and (
        path.stem.startswith("test_") or path.stem.endswith(("_test", "_tests")) or path.stem in ("test", "tests"))]


def _choose(specs: Sequence[str]) -> Chosen:
    chosen: Chosen = {}
    for spec in specs:
        given, _, name = spec.partition("::")
        path = Path(os.path.normpath(given))
        if path.is_dir():
            found = [each for each in test_files(path) if _tests(parse(_text(each), str(each)))]
            if name or not found:
                raise InputError(f"{spec}: no tests are in this folder; name its files test_*.py or *_test.py")
        elif path.suffix != ".py":
            raise InputError(f"{spec}: tests are a .py file, a folder of them, or FILE::NAME")
        else:
            found = [path]
        for each in found:
            chosen.setdefault(each.parent.resolve() / each.name, []).append(name)
    return chosen


def _tests(tree: ast.Module) -> dict[str, ast.stmt]:
    """Each test function, test class and test method, by the name that follows FILE::."""
    found: dict[str, ast.stmt] = {}
    for node in syntax.defined_in(tree):
        if testfiles.is_test(node) or testfiles.is_test_class(node):
            found[node.name] = node
            found |= {f"{node.name}::{part.name}": part for part in node.body if testfiles.is_test(part)}
    return found


def _refuse_missing(path: Path, names: list[str], tree: ast.Module) -> None:
    known = _tests(tree)
    if not known:
        raise InputError(f"{path}: there is no test in it; put its assertions in a function named test_...")
    for name in filter(None, names):
        holder = known.get(name.partition("::")[0])
        inherits = isinstance(holder, ast.ClassDef) and flow.names_in(holder.bases) - {"unittest", "TestCase"}
        if name.partition("[")[0] not in known and not inherits:
            raise InputError(f"{path}: there is no test {name}; write one as {path.name}::{list(known)[-1]}")


def _module_under_test(trees: dict[Path, ast.Module], names: Sequence[str]) -> str:
    """The one import that is the code to write. The first of these signs that any import has decides."""
    taken: dict[str, set[str]] = {}
    for tree in trees.values():
        for module, words in testfiles.imports(tree).items():
            taken.setdefault(module, set()).update(words)
    stems = {path.stem.removeprefix("test_").removesuffix("_tests").removesuffix("_test") for path in trees}
    own = [module for module in taken if not packages.is_standard(module.partition(".")[0])
           and module.partition(".")[0] not in ("pytest", "conftest") and not module.startswith(("test", "."))]
    beside = [module for module in own if any(_local(module, path) for path in trees)]
    where = next(iter(trees))
    found = ([module for module in own if taken[module].intersection(names)]
             or [module for module in taken if module in stems]
             or [module for module in own if module == "solution"]
             or [module for module in own if module not in beside and not _is_installed(module)]
             or [module for module in _started(trees) if module in stems]
             or beside or _started(trees) or own)
    if not found:
        raise InputError(f"{where}: the tests import no code; add a line such as: from solution import my_function")
    if len(found) > 1:
        raise InputError(f"{where}: the code to write could be {' or '.join(sorted(found))}; name the test file "
                         "after it, as test_MODULE.py, or use --project for several modules")
    if "." in found[0]:
        raise InputError(f"{where}: {found[0]} is part of a package; use --project, or import a plain module")
    return found[0]


def _started(trees: dict[Path, ast.Module]) -> list[str]:
    """The programs that the tests start, with `subprocess` or with `run`, instead of importing them."""
    found = set()
    for tree in trees.values():
        if "subprocess" in testfiles.imports(tree):
            text = ast.unparse(tree)
            found.update(re.findall(r"[/'](\w+)\.py'", text) or re.findall(r"'-m', '(\w+)'", text))
        elif "run" in statements.missing(statements.parsed(ast.unparse(tree))):
            found.add("solution")
    return sorted(found)


def _is_installed(module: str) -> bool:
    import sysconfig
    from importlib.machinery import PathFinder

    places = [sysconfig.get_path("purelib"), sysconfig.get_path("platlib")]
    return bool(PathFinder.find_spec(module.partition(".")[0], places))


def _suites(chosen: Chosen, module: str, secret: Chosen) -> Iterator[Suite]:
    """One for each folder that tests import from."""
    for root in dict.fromkeys(map(_root, chosen)):
        own = {path: names for path, names in chosen.items() if _root(path) == root}
        texts = _with_helpers({path: _only(path, names, secret.get(path, [])) for path, names in own.items()},
                              root, module, secret)
        trees = {path: parse(text, str(path)) for path, text in texts.items()}
        content = {path: text.encode() for path, text in texts.items()}
        data = {root / name: name for tree in trees.values() for name in _from_here(tree)}
        data |= {each: each for source, tree in trees.items() for each in _data(tree, source, root)}
        size = 0
        for place, path in data.items():
            size += path.stat().st_size
            if size > limits.TEST_FILES:
                raise InputError(f"{path}: the tests' data is larger than the limit of "
                                 f"{limits.TEST_FILES // limits.MB} MB")
            content[place] = path.read_bytes()
        select = (path.relative_to(root).as_posix() + (name and f"::{name}")
                  for path, names in own.items() for name in ([""] if "" in names else dict.fromkeys(names)))
        needs_pytest = any(path.name == "conftest.py" and tree.body for path, tree in trees.items())
        yield Suite({path.relative_to(root).as_posix(): data for path, data in content.items()}, tuple(select),
                    module, "pytest" if needs_pytest else testfiles.runner(trees.values()))


def _only(path: Path, names: list[str], secret: list[str]) -> str:
    """The file's text, with blank lines in place of its `secret` tests and of what only they use."""
    text = _text(path)
    tree = parse(text, str(path))
    tests = _tests(tree)

    def among(name: str, asked: list[str]) -> bool:
        return any(f"{name}::".startswith(f"{each.partition('[')[0]}::") for each in asked)

    gone = {node for name, node in tests.items() if not isinstance(node, ast.ClassDef) and (
        among(name, secret) and name not in names or "" in secret and not among(name, names))}
    if not gone:
        return text
    gone |= _members_used_only_by(gone, tree)
    lines = _without_loose_comments(text, tree)
    _blank(lines, gone)
    for block in (getattr(node, clause, []) for node in syntax.statements(tree.body) for clause in syntax.CLAUSES):
        if block and gone.issuperset(block):
            lines[block[0].lineno - 1] = text.split("\n")[block[0].lineno - 1][:block[0].col_offset] + "pass"
    left = parse("\n".join(lines), str(path))
    made = flow.Flow(tree.body, ())
    roots = [node for node in left.body if not isinstance(node, (ast.Assign, ast.AnnAssign, *DEFINITIONS))
             or node in _tests(left).values() or getattr(node, "decorator_list", None)]
    unused = flow.reach(flow.names_in(gone), made.sources) - flow.reach(
        flow.names_in(roots), flow.Flow(left.body, ()).sources)
    _blank(lines, {node for node in left.body if node not in roots
                   and {getattr(node, "name", ""), *flow.changed(node)} & unused})
    return "\n".join(lines)


def _members_used_only_by(gone: set[ast.stmt], tree: ast.Module) -> set[ast.stmt]:
    """The test classes' tables and helper methods that nothing else leads to."""
    members = {part: {getattr(part, "name", ""), *statements.binds(part)}
               for node in tree.body if testfiles.is_test_class(node) for part in getattr(node, "body", ())
               if isinstance(part, (ast.Assign, ast.AnnAssign, *DEFINITIONS)) and not _runner_calls(part)}

    def reached(nodes: set[ast.stmt]) -> set[ast.stmt]:
        words = {getattr(part, "attr", None) or getattr(part, "id", None) or getattr(part, "arg", None)
                 for part in syntax.walk(list(nodes))}
        more = {member for member, names in members.items() if names & words} - nodes
        return reached(nodes | more) if more else nodes

    theirs = reached(gone)
    parts = {part for node in tree.body for part in (node.body if isinstance(node, ast.ClassDef) else [node])}
    return theirs - reached(parts - theirs)


def _runner_calls(member: ast.stmt) -> bool:
    return (getattr(member, "name", "").lower().startswith(("test", "setup", "teardown"))
            or any("autouse" in ast.unparse(each) for each in getattr(member, "decorator_list", ())))


def _without_loose_comments(text: str, tree: ast.Module) -> list[str]:
    """The lines of `text`. A comment between statements may be about any test, so it is blank."""
    parts = (part for node in tree.body for part in (node.body if isinstance(node, ast.ClassDef) else [node]))
    inside = {number for part in parts for number in range(syntax.first_line(part), syntax.last_line(part) + 1)}
    return ["" if number not in inside and line.lstrip().startswith("#") else line
            for number, line in enumerate(text.split("\n"), 1)]


def _blank(lines: list[str], nodes: set[ast.stmt]) -> None:
    for node in nodes:
        first, last = syntax.first_line(node), syntax.last_line(node)
        lines[first - 1:last] = [""] * (last - first + 1)


def _with_helpers(texts: dict[Path, str], root: Path, module: str, secret: Chosen) -> dict[Path, str]:
    waiting = list(texts)
    for path in waiting:
        folders = [folder for folder in path.parents if folder == root or root in folder.parents]
        found = [folder / name for folder in folders for name in ("conftest.py", "__init__.py")]
        for name, words in testfiles.imports(parse(texts[path], str(path))).items():
            if name.lstrip(".") != module:
                found += [each for word in ("", *words) if word != module
                          for each in _local(f"{name}.{word}" if name.strip(".") else name + word, path)]
        for each in found:
            if each not in texts and each.is_file() and root in each.parents:
                texts[each] = _only(each, [], secret.get(each, []))
                waiting.append(each)
    return texts


def _local(module: str, importer: Path) -> list[Path]:
    """The files near `importer` that may be this module."""
    level = len(module) - len(module.lstrip("."))
    starts = list(importer.parents)[level - 1:level] if level else [importer.parent, _root(importer)]
    places = [start.joinpath(*module.split(".")) for start in starts]
    return [path for place in places for path in (Path(f"{place}.py"), place / "__init__.py") if path.is_file()]


def _data(tree: ast.Module, path: Path, root: Path) -> Iterator[Path]:
    """The files other than Python that a string in the tests names, or whose folder it names or begins with."""
    words = {node.value.removeprefix("./") for node in syntax.walk(tree.body)
             if isinstance(node, ast.Constant) and isinstance(node.value, str)}
    for folder in dict.fromkeys([path.parent, root]):
        listed = {name for name in os.listdir(folder) if not name.startswith(".")}
        for word in sorted(word for word in words if word.partition("/")[0] in listed and ".." not in word):
            named = folder / word if os.path.exists(folder / word) else folder / word.partition("/")[0]
            inside = _files(named) if named.is_dir() else [named]
            yield from (each for each in inside if each.suffix not in (".py", ".pyc") and each.is_file())


def _from_here(tree: ast.Module) -> list[Path]:
    """The data files that the tests name from the current folder, where a runner would be started."""
    named = {Path(node.value) for node in syntax.walk(tree.body)
             if isinstance(node, ast.Constant) and isinstance(node.value, str)}
    return sorted(path for path in named if not path.anchor and path.suffix not in ("", ".py", ".pyc")
                  and not any(part.startswith(".") for part in path.parts) and os.path.isfile(path))


def _root(path: Path) -> Path:
    """The folder that the file's imports start from: the nearest that is no package."""
    return next(folder for folder in path.parents if folder == folder.parent or not (
        (folder / "__init__.py").exists() and folder.name.isidentifier()))


def _files(folder: Path) -> list[Path]:
    found: list[Path] = []
    for place, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if not name.startswith((".", "__"))
                            and not os.path.exists(os.path.join(place, name, "pyvenv.cfg")))
        found += (Path(place, name) for name in sorted(names) if not name.startswith("."))
    return found


def _text(path: Path) -> str:
    return files.read_text(path, limits.TASK_FILE)
