"""Reads a project into memory, once. What is not in the snapshot can reach neither the sandbox nor a prompt.

It also says what the agents may change: Python source, and never a test, its data or its configuration.
"""

from __future__ import annotations

import io
import os
import posixpath
import re
import stat
import tokenize
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from parts import limits
from parts.analysis.packages import is_standard
from parts.box.checks import Outcome, Suite
from parts.errors import InputError
from parts.workspace import ignore

NEVER_READ = re.compile(r"(?i)\.env(\..*|rc)?|.*\.env|\.(git|hg|svn|tox|nox|netrc|pypirc|ssh|aws|\w+_cache)"
                        r"|__pycache__|__pypackages__|node_modules|site-packages|.*\.py[co]")
# A folder that holds one of these is an environment, a cache, or a run of ours.
MARKERS = frozenset({"pyvenv.cfg", "conda-meta", "CACHEDIR.TAG"})
RUN_FILES = frozenset({"transcript.jsonl", "change.patch", "result.json"})  # any two of them
TEST_FILE = re.compile(r"(?i)(test_.*|.*_tests?|tests?)\.py")
TEST_FOLDER = re.compile(r"(?i)(.*[_-])?(unit)?(test(s|cases|data|suite)?|fixtures)([_-].*)?")
OFTEN_FOR_TESTS = ("testing", "spec", "specs")  # at the top of a project; deeper down they are its own modules
CONFIGURATION = frozenset({"conftest.py", "setup.py", "noxfile.py", "sitecustomize.py", "usercustomize.py"})
RUNNERS = frozenset({"pytest", "_pytest", "pluggy", "py"})
VERSION_FILE = re.compile(r"(?:^|/)_*version_*\.py$")
VERSION_LINE = re.compile(rb"(?im)^(?:_*(?:version|commit)\w* *= *)+"
                          rb"(?:None|'[\w.+!-]*'|\"[\w.+!-]*\"|\([\w.+, '\"]*\))")
HAS_TESTS = re.compile(rb"(?i)test|>>>")
NEW_PATH = re.compile(r"(\w[\w-]*/)*\w[\w-]*\.py", re.ASCII)


class Ran(NamedTuple):
    """How a project's tests went before any change."""

    suite: Suite
    outcomes: Sequence[Outcome]
    seconds: float


class Project(NamedTuple):
    root: str = ""  # nothing, for a program that is yet to be written
    files: Mapping[str, bytes] = {}  # by path, with "/" between folders
    tests: tuple[str, ...] = ()  # the files, folders or FILE::NAME that the user named
    edit: tuple[str, ...] = ()  # the only files or folders that may change, if the user named any
    closed: tuple[str, ...] = ()  # what exists but is not in the copy, so that nothing is written over it
    hidden: tuple[str, ...] = ()  # those of them that the user hid
    collected: frozenset[str] = frozenset()  # the files in which the runner found tests, whatever their names
    ran: Ran | None = None

    def text(self, path: str) -> str:
        """A Python file's text, byte-order mark and line endings included; "" if it is new."""
        return self.files.get(path, b"").decode(self.encoding(path))

    def encoded(self, path: str, text: str) -> bytes:
        return text.encode(self.encoding(path), "backslashreplace")

    def writable(self, path: str, text: str) -> str:
        """`text` with an escape for each character that its encoding lacks, so that it is tested as it is saved."""
        return self.encoded(path, text).decode(self.encoding(path))

    def encoding(self, path: str) -> str:
        return tokenize.detect_encoding(io.BytesIO(self.files.get(path, b"")).readline)[0].removesuffix("-sig")

    def is_readable(self, path: str) -> bool:
        """Whether this is a Python file whose bytes survive being read and written again."""
        try:
            return path.endswith(".py") and self.encoded(path, self.text(path)) == self.files[path]
        except (KeyError, SyntaxError, UnicodeError):
            return False

    def is_test(self, path: str) -> bool:
        folders = path.split("/")[:-1]
        named = [each.partition("::")[0] for each in self.tests]
        named += [each for each in folders[:1] if each in OFTEN_FOR_TESTS]
        # A package may keep its tests beside its modules, so naming it does not make tests of them all.
        named = [each for each in named if each and f"{each}/__init__.py" not in self.files and each != "src"]
        return self._holds_tests(path) or any(map(TEST_FOLDER.fullmatch, folders)) or is_under(path, named)

    def _holds_tests(self, path: str) -> bool:
        """unittest also runs a testcart.py, but a testing.py with no tests in it is source."""
        name = posixpath.basename(path)
        return bool(TEST_FILE.fullmatch(name)) or path in self.collected or (
            name.startswith("test") and name.endswith(".py") and b"def test" in self.files.get(path, b""))

    def refusal(self, path: str) -> str:
        """Why the agents may not write `path`, or "" if they may."""
        if self.is_test(path) or posixpath.basename(path).lower() in CONFIGURATION:
            return "tests and their configuration stay as they are"
        if self.edit and not is_under(path, self.edit):
            return f"only {', '.join(self.edit)} may"
        if VERSION_FILE.search(path) and path in self.closed:
            return "it is ignored"
        if path in self.files:
            return "" if self.is_readable(path) else "it is not Python source"
        if not NEW_PATH.fullmatch(path) or is_under(path.lower(), [each.lower() for each in self.closed]):
            return "it is not a Python file of the project"
        return "its name is taken" if self._shadows(path) else ""

    def _shadows(self, path: str) -> bool:
        """Whether a new file would be imported in place of the test runner, the standard library or a test's helper."""
        top = path.removeprefix("src/").partition("/")[0].removesuffix(".py")
        taken = {each.lower() for each in self.files}
        if any(each.startswith((f"{top}/", f"src/{top}/")) for each in self.files if each.endswith(".py")):
            return path.removeprefix("src/") == f"{top}.py" or path.lower() in taken
        helpers = {posixpath.basename(each) for each in self.files if self.is_test(each)}
        return is_standard(top) or top in RUNNERS or f"{top}.py" in helpers or bool({path.lower(), top.lower()} & taken)

    def changed(self, files: Mapping[str, str]) -> Project:
        encoded = {path: self.encoded(path, text) for path, text in files.items()}
        return self._replace(files={**self.files, **encoded}) if files else self

    def test_files(self) -> list[str]:
        return list(filter(self._holds_tests, self.files))

    def sources(self) -> list[str]:
        """The files that may change."""
        return list(self._sources())

    @property
    def is_empty(self) -> bool:
        """Whether there is no source yet, so that the work is a new program."""
        return not any(self._replace(edit=())._sources())

    def _sources(self) -> Iterator[str]:
        return (path for path in self.files if path.endswith(".py") and not self.refusal(path))


def is_under(path: str, places: Sequence[str]) -> bool:
    return any(not place or path == place or path.startswith((f"{place}/", f"{place}::", f"{place}["))
               for place in places)


def take(folder: str, tests: Sequence[str] = (), hidden: Sequence[str] = (),
         edit: Sequence[str] = ()) -> tuple[Project, Project]:
    """The project as the agents get it, and as it is graded: with the hidden tests, which are then its `tests`."""
    root = os.path.realpath(folder)
    if not os.path.isdir(root):
        raise InputError(f"{folder}: {'not a' if os.path.exists(root) else 'no such'} folder")
    files, closed = _read(root)
    brought: dict[str, bytes] = {}
    shown = tuple(_test(root, each, files, files) for each in tests)
    graded = tuple(_test(root, each, files, brought) for each in hidden)
    absent = [each.partition("::")[0] for each in graded]
    if clash := next((each for each in shown if is_under(each, absent)), "." * ("" in absent)):
        raise InputError(f"{clash} is among the hidden tests, which are hidden by the file; move them to their own")
    seen = {path: data for path, data in files.items() if not is_under(path, absent)}
    project = Project(root, seen, shown, tuple(_inside(root, each) for each in edit), (*closed, *absent),
                      tuple(absent))
    for given, path in zip(edit, project.edit):
        if path.startswith(".."):
            raise InputError(f"--edit {given}: it is outside {folder}")
        if not any(is_under(each, [path]) for each in project.sources()) and (why := project.refusal(path)):
            raise InputError(f"--edit {given}: it cannot change, as {why}")
    whole = Project(root, {**files, **brought}, graded)
    _check_hidden(whole)
    return project, whole


def _check_hidden(whole: Project) -> None:
    """Hidden tests run last, so a slip in naming them would cost the whole run."""
    code = {path: data for path, data in whole.files.items() if path.endswith(".py")}
    places = [each.partition("::")[0] for each in whole.tests]
    texts = [data for path, data in whole.files.items() if is_under(path, places)]
    if places and not any(map(HAS_TESTS.search, texts)):
        raise InputError(f"--hidden {places[0]}: it holds no tests")
    for test in whole.tests:
        for name in test.partition("[")[0].split("::")[1:]:
            if not any(os.fsencode(name) in data for data in code.values()) and name.isidentifier():
                raise InputError(f"--hidden {test}: no such test was found")


def _inside(root: str, given: str) -> str:
    """A path as the project knows it. The user may give it from the project's folder or from their own."""
    path = os.path.join(root, given)
    if not os.path.lexists(path) and (os.path.lexists(given) or os.path.realpath(given).startswith(root + os.sep)):
        path = given
    relative = os.path.relpath(os.path.realpath(path), root)
    return "" if relative == "." else relative


def _test(root: str, given: str, files: Mapping[str, bytes], into: dict[str, bytes]) -> str:
    """The name of some tests in the copy. Those that are not in it yet are put `into` it."""
    place, mark, name = given.partition("::")
    path = _inside(root, place)
    real = os.path.join(root, path)
    if not os.path.exists(real):
        raise InputError(f"{place}: no such file or folder, here or in the project")
    if not any(is_under(each, [path]) for each in files):
        path = os.path.basename(real) if path.startswith("..") else path
        while any(is_under(each, [path]) for each in [*files, *into]):
            path = "test_" + path
        if os.path.isdir(real):
            into.update({f"{path}/{each}": data for each, data in _read(os.path.realpath(real))[0].items()})
        else:
            into[path] = _bytes(real)
    return path + mark + name


def _read(root: str) -> tuple[dict[str, bytes], list[str]]:
    """The files of the copy, and the paths that were left out. Sizes are added up first, to refuse quickly."""
    found, closed, links, size = [], [], [], 0
    for entry, wanted in _walk(root, ignore.inherited(root)):
        path = entry.path[len(root.rstrip("/")) + 1:]
        if wanted and entry.is_file(follow_symlinks=False):
            found.append(path)
            size += entry.stat().st_size
        else:
            closed.append(path)
            links += [path] if wanted and entry.is_symlink() else []
        _check_size(root, len(found), size)
    files = {path: _bytes(os.path.join(root, path)) for path in sorted(found)}
    files |= {path: _version(os.path.join(root, path)) for path in closed if VERSION_FILE.search(path)
              and stat.S_ISREG(os.lstat(os.path.join(root, path)).st_mode)}
    # A link to data in the copy is read as that data. Links to source are left, as a change would miss them.
    for link in links:
        target = os.path.relpath(os.path.realpath(os.path.join(root, link)), root)
        files |= {link + path[len(target):]: files[path] for path in found
                  if is_under(path, [target]) and not path.endswith(".py")}
        _check_size(root, len(files), sum(map(len, files.values())))
    return files, closed


def _version(path: str) -> bytes:
    """A stand-in for the ignored file that a build writes and a package imports: its version numbers, and no more."""
    return b"".join(line + b"\n" for line in VERSION_LINE.findall(_bytes(path)))


def _check_size(root: str, files: int, size: int) -> None:
    if files > limits.PROJECT_FILES or size > limits.PROJECT:
        raise InputError(f"{root} holds more than the limit of {limits.PROJECT_FILES:,} files or "
                         f"{limits.PROJECT // limits.MB} MB; name a smaller folder, or list what the tests do not "
                         "need in .gitignore")


def _walk(root: str, rules: list[ignore.Rule]) -> Iterator[tuple[os.DirEntry[str], bool]]:
    """Every file, link and left-out folder, with whether it is wanted. No link is followed."""
    waiting = [(root, rules)]
    for folder, rules in waiting:
        rules = rules + ignore.within(folder)
        for entry in _entries(folder):
            is_folder = entry.is_dir(follow_symlinks=False)
            wanted = not (NEVER_READ.fullmatch(entry.name) or ignore.ignores(rules, entry.path, is_folder))
            if wanted and is_folder:
                names = {each.name for each in _entries(entry.path)}
                wanted = not (names & MARKERS or len(names & RUN_FILES) > 1)
            if wanted and is_folder:
                waiting.append((entry.path, rules))
            else:
                yield entry, wanted


def _entries(folder: str) -> list[os.DirEntry[str]]:
    try:
        return list(os.scandir(folder))
    except OSError as error:
        raise InputError(f"{folder}: cannot be read: {error.strerror}; list it in .gitignore") from None


def _bytes(path: str) -> bytes:
    try:
        with open(path, "rb") as file:
            return file.read()
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}; list it in .gitignore") from None
