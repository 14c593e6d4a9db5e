"""Ranks the places where a change may belong, without a model.

The main clue is what the tests ran. A line is suspect when many failing tests run it and few passing ones do
(Ochiai's measure). Tracebacks, stubs and names add to that. Only files that some clue points at are parsed.
"""

from __future__ import annotations

import ast
import math
import posixpath
import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence

from parts.analysis import statements, syntax
from parts.box.checks import Outcome
from parts.workspace import blocks, outline, removals, source
from parts.workspace.outline import Place
from parts.workspace.snapshot import Project

Lines = Mapping[str, Mapping[str, Collection[int]]]  # by test, then by path

# What each clue adds. The lines that tests ran give up to 1.
DESCRIBED = 1.5  # The description names it.
STUB = 1.0  # It is empty, and another clue points at it.
BROKEN = 2.0  # It has a syntax error, or is a module that does not exist.
RAISED = 0.3  # A test failed in it.
TESTED = 0.3  # A failing test is named after it.
MENTIONED = 0.15  # A failing test mentions it.
READ = 0.7  # A constant runs before any test, so it gets this share of the score of code that reads it.
MOST_FILES = 30  # that are parsed
NO_MODULE = re.compile(r"No module named '([\w.]+)'")
WORD = re.compile(r"[A-Za-z_]\w*")


def rank(project: Project, failures: Sequence[Outcome] = (), lines: Lines | None = None,
         description: str = "") -> list[tuple[Place, float]]:
    """Every place that a clue points at, with its score, likeliest first."""
    suspect = _suspect_lines(lines or {}, {outcome.check for outcome in failures})
    sources = [test_source(project, outcome.check) for outcome in failures]
    mentioned = Counter(word for text, outcome in zip(sources, failures)
                        for word in set(WORD.findall(f"{text} {outcome.call} {outcome.error}")))
    titles = [_squeezed(outcome.check.partition("[")[0].rpartition("/")[2]) for outcome in failures]
    described = set(WORD.findall(description))
    going = removals.asked(description)  # The code that uses these must change too.
    scores = {Place(path): BROKEN for path in _unwritten(project, failures, description)}
    for path in _files(project, failures, suspect, described, description):
        file = source.read(project.text(path))
        found = outline.units(file)
        for name, node in found:
            span, short = range(syntax.first_line(node), syntax.last_line(node) + 1), name.rpartition(".")[2]
            is_code = isinstance(node, syntax.FUNCTIONS)
            ran = max((suspect.get(path, {}).get(line, 0) for line in span), default=0) if is_code else 0
            score = ran + RAISED * any(each.path == path and each.line in span for each in failures)
            named = TESTED * _share([_is_named(name, title) for title in titles])
            named += MENTIONED * mentioned[short] / max(len(failures), 1)
            score += named * (1 if ran or not suspect else 0.5) + BROKEN * (file.broken in span)
            score += DESCRIBED * _is_described(name, described, description)
            score += READ * DESCRIBED * bool(going and going & removals.used(node))
            if is_code and statements.is_hollow(node) and not _is_abstract(node):
                score += STUB * (ran > 0 or score >= MENTIONED) + 0.05
            scores[Place(path, name)] = max(score, scores.get(Place(path, name), 0))
        _credit_constants(path, found, scores)
        _credit_builders(path, file, scores)
        if not any(scores[Place(path, name)] for name, _ in found):
            scores[Place(path)] = BROKEN if file.broken else 0.01
    return sorted(((place, score) for place, score in scores.items() if score), key=lambda each: -each[1])


def _unwritten(project: Project, failures: Sequence[Outcome], description: str) -> list[str]:
    """The files that a test imports, or that the user named for a described change, and nobody has written."""
    folder = "src/" * any(path.startswith("src/") for path in project.files)
    found = [NO_MODULE.search(each.error) for each in failures if not each.path]
    paths = [f"{folder}{each[1].replace('.', '/')}.py" for each in found if each]
    paths += project.edit if description else ()
    return [path for path in paths if path not in project.files and not project.refusal(path)]


def _suspect_lines(lines: Lines, failing: Collection[str]) -> dict[str, dict[int, float]]:
    failed: Counter[tuple[str, int]] = Counter()
    ran: Counter[tuple[str, int]] = Counter()
    for test, paths in lines.items():
        run = [(path, line) for path, numbers in paths.items() for line in numbers]
        ran.update(run)
        failed.update(run if test in failing else ())
    total = sum(test in failing for test in lines)
    found: dict[str, dict[int, float]] = {}
    for (path, line), count in failed.items():
        found.setdefault(path, {})[line] = count / math.sqrt(total * ran[path, line])
    return found


def _files(project: Project, failures: Sequence[Outcome], suspect: Mapping[str, Mapping[int, float]],
           described: set[str], description: str) -> list[str]:
    """The files worth parsing, likeliest first."""
    sources = project.sources()
    tests = dict.fromkeys(outcome.check.partition("::")[0] for outcome in failures)
    imported = {word for path in tests for word in imported_words(project.files.get(path, b""))}
    said = tuple(f"/{path}" for path in blocks.PATH.findall(description))
    errors = " ".join(outcome.error for outcome in failures)
    defines = re.compile(rf"(?m)(?:\bdef +|\bclass +|^)(?:{'|'.join(described)}) *[(:=]".encode())

    def clues(path: str) -> float:
        name = module_word(path)
        return (3 * f"/{path}".endswith(said) + 2 * bool(described and defines.search(project.files[path]))
                + any(each.path == path for each in failures) + max(suspect.get(path, {}).values(), default=0)
                + 0.5 * (name in described or f"{name}'" in errors) + 0.2 * (name in imported)
                + 0.1 * (len(sources) <= MOST_FILES))

    scored = {path: clues(path) for path in sources}
    return sorted(filter(scored.__getitem__, scored), key=lambda path: -scored[path])[:MOST_FILES]


def _credit_constants(path: str, found: Sequence[tuple[str, ast.stmt]], scores: dict[Place, float]) -> None:
    constants = [Place(path, name) for name, node in found if source.assigned(node) and getattr(node, "value", None)]
    for name, node in found:
        if constants and (score := scores[Place(path, name)]) and isinstance(node, syntax.FUNCTIONS):
            read = source.names_in(node)
            for place in constants:
                if place.name.rpartition(".")[2] in read:
                    scores[place] = max(scores[place], READ * score)


def _credit_builders(path: str, file: source.Source, scores: dict[Place, float]) -> None:
    """A function that runs on import is suspect through what it fills, makes or decorates."""
    units = dict(outline.units(file))
    called = source.names_in(*(node for node in file.tree.body if isinstance(node, (ast.Expr, ast.For))))
    for name, node in units.items():
        if not (score := READ * scores[Place(path, name)]):
            continue
        builders = source.names_in(*getattr(node, "decorator_list", [node]))
        if source.assigned(node):
            builders |= {each for each in called & units.keys() if name in source.names_in(units[each])}
        for each in builders & units.keys():
            scores[Place(path, each)] = max(scores[Place(path, each)], score)


def _is_described(name: str, words: set[str], description: str) -> float:
    """A name that is also a plain word counts for less, unless it is written as code."""
    *owners, short = name.removesuffix(".__init__").split(".")  # That shows what a class holds.
    marked = f"`{short}" in description or f".{short}" in description or f"{short}(" in description
    as_code = marked or "_" in short or not short.islower()
    return (short in words) * (1 if as_code else 0.6) + 0.3 * bool(words.intersection(owners))


def _is_named(name: str, title: str) -> float:
    """How much of a dotted name stands in a test's name."""
    parts = [_squeezed(part) for part in name.split(".") if not part.startswith("__")]
    return _share([len(part) > 1 and part in title for part in parts])


def _is_abstract(node: ast.stmt) -> bool:
    return bool({"abstractmethod", "overload"} & source.names_in(*getattr(node, "decorator_list", ())))


def _share(values: Sequence[float]) -> float:
    return sum(values) / len(values) if values else 0


def _squeezed(text: str) -> str:
    return text.replace("_", "").lower()


def module_word(path: str) -> str:
    """The word by which a file is imported.

    >>> module_word("src/shop/cart.py"), module_word("src/shop/__init__.py")
    ('cart', 'shop')
    """
    return posixpath.basename(path.removesuffix(".py").removesuffix("/__init__"))


def imported_words(data: bytes) -> set[str]:
    """Every word in a file's import statements. This is many times quicker than parsing it."""
    found = re.findall(rb"(?m)^[ \t]*(?:from [\w. ]+ import *\([^)]*|(?:from|import) (?:.*\\\r?\n)*.*)", data)
    return set(WORD.findall(b" ".join(found).decode("ascii", "ignore")))


def test_source(project: Project, test: str) -> str:
    """The text of the test that is named FILE::NAME, or "" if it cannot be found."""
    path, _, name = test.partition("[")[0].partition("::")
    if not project.is_readable(path):
        return ""
    file = source.read(project.text(path))
    found = [node for dotted, node in file.definitions if dotted == name.replace("::", ".")]
    return "".join(file.lines[found[-1].lineno - 1:syntax.last_line(found[-1])]) if found else ""
