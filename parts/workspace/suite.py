"""Runs a project's tests in the sandbox, and says what a change must do: mend the failing ones, and break no other."""

from __future__ import annotations

import re
import time
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, TypeVar

from parts.box.checks import Files, Outcome, Suite
from parts.errors import InputError
from parts.taskfiles import testfiles
from parts.workspace import locate, source
from parts.workspace.snapshot import Project, Ran, is_under

if TYPE_CHECKING:
    from sandbox import Sandbox

Item = TypeVar("Item")

FIRST = 12  # failing tests that an attempt must pass before the whole suite is worth running
QUICK = 2.0  # seconds. A suite this short costs little more than starting it, so it is run whole at once.
TRACED = 8  # failing tests whose lines are recorded
BESIDE = 4  # passing tests recorded for each of those
HANG_SECONDS = 0.3  # A test that hangs has shown its lines by then.
NO_FILE = re.compile(r"No such file or directory: '(.*)'")
NO_PLUGIN = re.compile(r"FixtureLookupError: \(('\w+')|async def functions are not natively supported")
PYTEST_STYLE = re.compile(rb"(?m)^[ \t]*(?:import|from) pytest\b|^(?:async )?def test|^class Test\w*(?:\(object\))?:")
PYTEST_SETTINGS = re.compile(rb"(?m)^\[(?:tool[.:])?pytest")
SETTINGS = ("pyproject.toml", "setup.cfg", "tox.ini", "pytest.ini")
# With no file laid over it, the sandbox takes any module that a test lacks for a package to install.
UNCHANGED = {".threehats": ""}
HAS_PYTEST = "from importlib.util import find_spec\nassert find_spec('pytest')"
USE_PYTHON = "name an interpreter that has it with --python, as in --python .venv/bin/python"


def suite(project: Project, select: Sequence[str] = ()) -> Suite:
    """The project's tests, for pytest if they are written or configured for it, and otherwise for unittest."""
    is_pytest = (any(PYTEST_STYLE.search(project.files[path]) for path in _files(project, select))
                 or any(PYTEST_SETTINGS.search(project.files.get(name, b"")) for name in SETTINGS)
                 or any(f"/{path}".endswith("/conftest.py") for path in project.files))
    return Suite(project.files, tuple(filter(None, select)), runner="pytest" if is_pytest else "unittest")


def _files(project: Project, select: Sequence[str]) -> list[str]:
    named = [each.partition("::")[0] for each in select]
    return [*filter(project.is_readable, named),
            *(path for path in project.test_files() if not named or is_under(path, named))]


def runnable(tests: Suite, box: Sandbox) -> Suite:
    """`tests`, for unittest if pytest is missing and they can do without it."""
    if tests.runner == "unittest" or box.check({"empty.py": ""}, [HAS_PYTEST]).passed:
        return tests
    project = Project(files=tests.files)
    paths = filter(project.is_readable, _files(project, tests.select))
    trees = [source.read(project.text(path)).tree for path in paths]
    configured = any(b"--doctest" in project.files.get(name, b"") for name in SETTINGS) or any(
        data.strip() for path, data in project.files.items() if f"/{path}".endswith("/conftest.py"))
    if configured or testfiles.runner(trees) == "pytest":
        raise InputError(f"the tests need pytest, which is not installed; {USE_PYTHON}")
    return tests._replace(runner="unittest")


def _outcomes(box: Sandbox, tests: Suite, files: Files) -> list[Outcome]:
    found = box.check(files or UNCHANGED, [tests]).outcomes
    return [each for each in found if each.check or each.error != "no test ran"]


def tried(project: Project, box: Sandbox) -> Project:
    """`project`, with how its tests go before any change."""
    if project.ran:
        return project
    tests, outcomes, started = suite(project, project.tests), list[Outcome](), time.monotonic()
    if project.tests or tests.runner == "pytest" or project.test_files():
        tests = runnable(tests, box)
        outcomes = _outcomes(box, tests, {})
    if not (outcomes or project.tests) and tests.runner == "pytest" and project.test_files():
        tests = tests._replace(select=tuple(project.test_files()))  # Unasked, pytest passes over a tests.py.
        outcomes = _outcomes(box, tests, {})
    collected = frozenset(each.check.partition("::")[0] for each in outcomes if _is_written_out(each.check))
    return project._replace(collected=collected, ran=Ran(tests, outcomes, time.monotonic() - started))


def _is_written_out(test: str) -> bool:
    """Whether this names a test function, and not a whole file or a doctest, which is named after its module.

    >>> [_is_written_out(test) for test in ("a.py::check[1.5]", "a.py", "a.py::a", "a.py::a.f")]
    [True, False, False, False]
    """
    path, _, name = test.partition("[")[0].partition("::")
    return bool(name) and "." not in name and name != locate.module_word(path)


class Baseline:
    """How the tests went before any change, and so what each one counts for."""

    def __init__(self, project: Project, box: Sandbox, description: str = "") -> None:
        self.project, self.box = tried(project, box), box
        assert self.project.ran
        self.suite, self.outcomes, self.seconds = self.project.ran
        reasons = {each: self.obstacle(each, description) for each in self.outcomes if each.failed}
        self.aside = [each._replace(error=reason) for each, reason in reasons.items() if reason]
        failed = [each for each, reason in reasons.items() if not reason]
        self.goal = failed if project.tests or not description else []
        self.tolerated = failed if not self.goal else []
        self.first = spread(self.goal, FIRST)
        self._check_set_up(description)

    def _check_set_up(self, description: str) -> None:
        """What is the user's to mend is refused, where it leaves the agents nothing to go by."""
        project, runs = self.project, any(each.passed for each in self.outcomes)
        mendable = [each for each in self.aside if each.status != "blocked action"]
        in_the_way = mendable and not (description and runs) or self.aside and not (description or runs)
        # Where the project's own module cannot be imported, tests that fail in other ways fail for that too.
        unimportable = not runs and any(not project.refusal(each.check) for each in mendable)
        if unimportable or in_the_way and not self.goal:
            first = (mendable or self.aside)[0]
            raise InputError(f"{first.check or 'the tests'} cannot run: {first.error}")
        unknown = [name for name in project.tests if not any(
            is_under(each.check, [name]) or _holds(each, [name]) for each in self.outcomes)]
        if unknown:
            raise InputError(f"--tests {unknown[0] or '.'}: no such test was found")
        errors = " ".join(f"{each.check} {each.error}" for each in self.goal)
        for path in project.edit if self.goal and not (description or project.sources() or project.is_empty) else ():
            if locate.module_word(path) not in locate.WORD.findall(errors):
                raise InputError(f"--edit {path}: no such file, and no failing test asks for it")
        if not self.outcomes and not description:
            raise InputError(f"{project.root}: no tests were found; name them with --tests, or give --describe")

    def obstacle(self, outcome: Outcome, description: str) -> str:
        """Why a failing test cannot run here whatever the code does, or "" if it can."""
        if outcome.status == "blocked action":
            return outcome.error
        if plugin := NO_PLUGIN.search(outcome.error):
            return f"it needs a pytest plugin for {plugin[1] or 'async tests'}; {USE_PYTHON}"
        found = locate.NO_MODULE.search(outcome.error)
        lost = NO_FILE.search(outcome.error)
        wanted = f"/{found[1].replace('.', '/')}" if found else f"/{lost[1]}" if lost else ""
        for path in self.project.closed if wanted else ():
            if f"/{path}".removesuffix(".py").endswith(wanted) if found else f"/{path}/" in f"{wanted}/":
                why = "hidden" if path in self.project.hidden else "ignored, private or a link"
                return f"it needs {path}, which is {why}, and so is not in the sandbox's copy"
        # A module that a test is named after, or that the user names, is still to be written.
        top = found[1].partition(".")[0] if found else ""
        paths = [*self.project.files, *self.project.edit] if found else []
        own = {part.removesuffix(".py") for path in paths for part in path.split("/")}
        is_ours = top in own or f"test_{top}" in own or f"{top}.py" in description or f"`{top}`" in description
        return f"{outcome.error}; {USE_PYTHON}" if found and not is_ours else ""

    def run(self, files: Files, select: Sequence[str] = ()) -> list[Outcome]:
        tests = self.suite._replace(select=tuple(select)) if select and all(select) else self.suite
        return _outcomes(self.box, tests, files)

    def judge(self, files: Files) -> list[Outcome]:
        """The outcomes that count for a change: of the first failing tests if one still fails, or else of all."""
        if not self.outcomes:
            return []
        names = [each.check for each in self.first]
        at_once = not names or self.seconds < QUICK or len(names) == len(self.outcomes)
        outcomes = self._unblocked(self.run(files, () if at_once else names), files)
        first = _counted([each for each in outcomes if is_under(each.check, names) or _holds(each, names)], self.first)
        if any(each.failed for each in first):
            return first
        excused = {each.check for each in (*self.aside, *self.tolerated)}
        outcomes = [each for each in (outcomes if at_once else self._unblocked(self.run(files), files))
                    if each.passed or not {each.check, each.check.partition("::")[0]} & excused]
        outcomes = _counted(outcomes, [*self.goal, *(each for each in self.outcomes if each.passed)])
        return outcomes if any(each.failed for each in outcomes) else outcomes + self.broken_elsewhere(files)

    def _unblocked(self, outcomes: Sequence[Outcome], files: Files) -> list[Outcome]:
        """A file that could not be loaded before may hold tests that the sandbox blocks. They are set aside too."""
        known = {each.check for each in self.outcomes}
        return [each._replace(status="skipped") if each.status == "blocked action" and each.check not in known
                and "PermissionError" in each.error and each.path not in files else each for each in outcomes]

    def broken_elsewhere(self, files: Files) -> list[Outcome]:
        """Where the user named some tests, those others that import what changed, and fail only with the change."""
        whole = [each for each in self.project.tests if "::" not in each]
        others = self.project.tests and [path for path in importers(self.project, files)
                                         if path in self.project.test_files() and not is_under(path, whole)]
        if not others:
            return []
        failed = [each for each in self.run(files, others) if each.failed]
        passed = [each.check for each in self.run({}, others) if each.passed] if failed else []
        return [each for each in failed if each.check in passed or _holds(each, passed)]

    def lines(self, files: Files, failures: Sequence[Outcome]) -> locate.Lines:
        """The lines that a few failing tests run, and the passing tests nearest to them."""
        order = {each.check: index for index, each in enumerate(self.outcomes)}
        sources = set(self.project.sources())

        def traceable(outcomes: Iterable[Outcome]) -> list[str]:
            """Naming a module's doctest would make a test file of it, and the lines of those are not recorded."""
            return [each.check for each in outcomes if "::" in each.check and each.check.split("::")[0] not in sources]

        failing, passing = spread(traceable(failures), TRACED), traceable(each for each in self.outcomes if each.passed)
        near: list[str] = []
        for name in failing:
            passing = [each for _, each in sorted((abs(order[each] - order.get(name, 0)), each) for each in passing)]
            near, passing = near + passing[:BESIDE], passing[BESIDE:]
        if not failing:
            return {}
        tests = self.suite._replace(select=(*failing, *near))
        seconds = HANG_SECONDS if any(each.status == "timeout" for each in failures) else None
        return self.box.check(files or UNCHANGED, [tests], timeout=seconds, coverage=True).lines or {}


def _counted(outcomes: Sequence[Outcome], required: Sequence[Outcome]) -> list[Outcome]:
    """`outcomes`, in which a `required` test that was skipped or never ran has failed."""
    def function(name: str) -> str:  # The part in brackets may hold a time or an address, new at each run.
        return name.partition("[")[0]

    ran = [each for each in outcomes if each.status != "skipped"]
    counts = Counter(function(each.check) for each in ran)
    counts.update({whole for each in ran for whole in ("", each.check.partition("::")[0]) if whole != each.check})
    counts.subtract(function(each.check) for each in required)
    names = {each.check for each in ran}
    lost = {each.check for each in required if counts[function(each.check)] < 0 and each.check not in names
            and not names & {"", each.check.partition("::")[0]}}
    return [*(each for each in outcomes if each.check not in lost),
            *(Outcome(name, "crash", error="it was skipped, or did not run") for name in sorted(lost))]


def _holds(outcome: Outcome, tests: Sequence[str]) -> bool:
    """Whether this is the outcome of a whole file, which some of `tests` are in."""
    return "::" not in outcome.check and any(is_under(test, [outcome.check]) for test in tests)


def importers(project: Project, changed: Files) -> list[str]:
    """The files that import one of those `changed`, however indirectly, as far as their import lines show."""
    words = {path: locate.imported_words(data) for path, data in project.files.items() if path.endswith(".py")}
    reached = list(changed)
    for path in reached:
        name, folder = locate.module_word(path), path.rpartition("/")[0]
        found = [each for each in words if name in words[each] or (name == "conftest" and is_under(each, [folder]))]
        reached += found
        for each in found:
            del words[each]
    return sorted(set(reached))


def spread(items: Sequence[Item], most: int) -> list[Item]:
    """
    >>> spread(range(9), 3)
    [0, 3, 6]
    """
    count = min(most, len(items))
    return [items[index * len(items) // count] for index in range(count)]
