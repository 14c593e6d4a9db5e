"""Outside the sandbox: turns code and checks into a job, sends it to a server, and gathers what comes back."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache, lru_cache
from typing import Any, NamedTuple

from parts.box import launch, statuses, watch
from parts.box.checks import Files, Suite
from parts.box.show import Raised, ending
from parts.errors import InputError, SandboxError

Orders = dict[str, Any]  # read by checker.Job
Facts = dict[str, Any]

TEST_FILE = r"(?:.*/)?(?:test[^/]*|[^/]*_tests?)\.py"
TEST_SUPPORT = r"(?:.*/)?(?:conftest\.py|tests?/.*\.py)"
IMPORT = r"(?m)(?:^|[;:])[ \t]*(?:from[ \t]+(\w+)[\w.]*[ \t]+import\b|import[ \t]+([\w., \t]+))"
USES_RUN = r"(?<![\w.])(?<!def )run\("
MAIN_FILES = ("solution.py", "main.py", "__main__.py")
SLOWER_TRACED = 5  # Counting lines takes time, which is not the code's doing.
SLOWER_LOADING = 6  # Importing a project may take longer than any of its tests.
MOST_REPORTS = 1_000_000


class Job(NamedTuple):
    orders: Orders
    files: Mapping[str, bytes] | None  # the folder that it runs in, if it needs one
    packages: bool  # whether it needs the installed ones


class Reports:
    """What one job reported, up to where it ended."""

    def __init__(self, reports: Iterable[dict[str, Any]]) -> None:
        self.tests: list[tuple[str, Facts]] = []  # A test with no name stands for the loading of the code.
        self.rest: dict[str, Any] = {}
        for count, report in enumerate(reports):
            if count > MOST_REPORTS:
                raise SandboxError(f"the checks made more than {MOST_REPORTS:,} reports")
            if "facts" in report:
                self.tests.append((report["test"], report["facts"]))
            else:
                self.rest.update(report)
        self.ending: dict[str, Any] = self.rest["ending"]
        self.output: str = self.rest.get("output", "")
        self.plan: list[str] = self.rest.get("plan", [])
        self.loading: str = self.rest.get("loading", "")  # the test file that was being imported at the end

    def killed(self) -> bool:
        """Whether a process was killed, and not by us."""
        if self.ending["limit"]:
            return False
        kinds = [facts["raised"][1] for _, facts in self.tests[-1:] if "raised" in facts]
        return "ended killed" in kinds or not self._finished() and self._cause().kinds == "ended killed"

    def facts(self, plan: list[str], orders: Orders) -> Iterator[tuple[str, Facts]]:
        """Each test's name and facts. If the job was cut short, the test that was running gets the blame."""
        tests = dict(self.tests)
        waiting = [name for name in plan if name not in tests and name not in orders["done"]]
        if not self._finished():
            running = self.loading or (waiting[0] if waiting and ("plan" in self.rest) else "")
            if running or "plan" not in self.rest:
                tests[running] = {"raised": self._cause()}
        elif self.ending["limit"] and tests:  # It passed a limit, and finished before the server next looked.
            tests[self.tests[-1][0]] = {**self.tests[-1][1], "raised": self._cause()}
        elif waiting and tests.keys() <= set(orders["done"]):
            tests[waiting[0]] = {"raised": Raised("the test was never run", "ended")}
        if not tests and not orders["done"] or self.loading and self.loading not in tests:
            tests[""] = {"raised": Raised("no test ran", "")}
        for name, facts in tests.items():
            if statuses.timed_out(facts) and not facts["raised"][0]:
                seconds = orders["timeout" if name and name != self.loading else "load_timeout"]
                facts["raised"] = f"used more than {seconds:g} s of CPU time", *facts["raised"][1:]
            yield name, {**facts, "loaded": self.rest.get("loaded", {})}

    def _finished(self) -> bool:
        return "finished" in self.rest or any(facts.get("final") for _, facts in self.tests[-1:])

    def _cause(self) -> Raised:
        return Raised(*statuses.LIMITS[self.ending["limit"]]) if self.ending["limit"] else ending(self.ending["exit"])


def plan_of(job: Job) -> list[str]:
    return [name for name, _ in job.orders["checks"]]


def resumed(job: Job, known: Mapping[str, Facts]) -> Job:
    """The job for the tests that are left. Each timeout halves the limit, so code that always hangs is soon done.

    Plain checks may build on those before them, so they all run again, but for the ones that ended the job.
    """
    orders = job.orders
    again = {name for name, facts in known.items() if "raised" not in facts and not orders["probing"]}
    checks = [(name, source) for name, source in orders["checks"] if name not in known or name in again]
    timeout = orders["timeout"]
    if any(statuses.timed_out(known[name]) for name in known.keys() - orders["done"]):
        timeout = max(timeout / 2, min(timeout, 1.0))
    return job._replace(orders={**orders, "checks": checks, "done": list(known), "timeout": timeout})


def for_checks(code: str | Files, checks: Mapping[int, str], suites: Iterable[Suite], **details: Any) -> Job:
    """Checks that are plain Python, by number. Files are laid over those of the first of `suites`."""
    texts = [details.get("setup", ""), *checks.values()]
    runs = not details.get("names") and any("run(" in text and re.search(USES_RUN, text) for text in texts)
    orders = _orders(code, checks=[(str(number), check) for number, check in checks.items()], runs=runs, **details)
    if isinstance(code, str):
        return Job(orders, None, not orders["probing"] and any(_imports(text) - {"solution"} for text in texts))
    around = next((suite.files for suite in suites), {})
    main = next((path for name in MAIN_FILES for path in code if path == name), min(code, key=_not_python, default=""))
    orders.update(_layout(code, around, set()), code=code.get(main, ""), main=main)
    return Job(orders, _laid_over(around, code), True)


def for_suite(code: str | Files, suite: Suite, **details: Any) -> Job:
    select = [chosen.removeprefix("./").rstrip("/") or "." for chosen in suite.select]
    main = f"{suite.module.replace('.', '/')}.py"
    written = {main: code} if isinstance(code, str) else code
    files = _laid_over(suite.files, written)
    named = {chosen.partition("::")[0] for chosen in select}
    python = [path for path in files if path.endswith(".py") and (path != main or not isinstance(code, str))]
    found = {path for path in python if path in named or re.fullmatch(TEST_FILE, path)}
    tests = found | {path for path in python if re.fullmatch(TEST_SUPPORT, path)}
    folders = tuple(f"{folder}/".removeprefix("./") for folder in named)
    entries = sorted(path for path in found if not named or path in named or path.startswith(folders))
    orders = _orders(code, together=True, **details)
    orders.update(_layout(written, suite.files, tests), main=main,
                  suite={"runner": suite.runner, "select": select, "tests": sorted(tests), "entries": entries})
    if not isinstance(code, str):
        orders.update(keep=True, load_timeout=SLOWER_LOADING * orders["load_timeout"])
        return Job(orders, files, True)
    texts = [files[path].decode("utf-8", "replace") for path in python]
    own = {part.removesuffix(".py") for path in files for part in path.split("/")}
    orders.update(changed={main: None}, runs=any(re.search(USES_RUN, text) for text in texts))
    return Job(orders, files, suite.runner == "pytest" or any(_imports(text) - own for text in texts))


def _orders(code: str | Files, timeout: float, coverage: bool = False, **details: Any) -> Orders:
    timeout = float(timeout) * (SLOWER_TRACED if coverage else 1)
    return {"code": code if isinstance(code, str) else "", "several": not isinstance(code, str), "names": [],
            "setup": "", "checks": [], "suite": None, "done": [], "modules": [], "timeout": timeout,
            "load_timeout": timeout, "coverage": coverage, "together": False, "probing": False, "runs": False,
            "interactive": False, "stop_early": False, "keep": False, **details}


def _layout(written: Files, around: Mapping[str, bytes], tests: set[str]) -> Orders:
    """Which files a failure may point into, which of their lines are on trial, and the modules that they make."""
    sources = [path for path in {*around, *written} if path.endswith(".py") and path not in tests]
    changed = {path: _new_lines(text, around.get(path)) for path, text in written.items()
               if path.endswith(".py") and path not in tests}
    modules = {path.removeprefix("src/").partition("/")[0].removesuffix(".py") for path in sources}
    return {"sources": sources, "changed": changed, "modules": sorted(modules - {"__main__", "builtins", "sys"})}


def _new_lines(text: str, before: bytes | None) -> list[int] | None:
    if before is None:
        return None
    old = set(before.splitlines())
    return [number for number, line in enumerate(_encoded(text).splitlines(), 1) if line not in old] or [0]


def _laid_over(files: Mapping[str, bytes], written: Files) -> dict[str, bytes]:
    for path in written:
        if os.path.isabs(path) or {"", ".", ".."} & set(path.split("/")):
            raise InputError(f"{path!r} is not a path inside the project")
    return {**files, **{path: _encoded(text) for path, text in written.items()}}


def _encoded(text: str) -> bytes:
    """In the encoding that its first lines name, if they do."""
    named = re.match(r"(?:.*\n)??[ \t\f]*#.*?coding[:=][ \t]*([-\w.]+)", text)
    try:
        return text.encode(named[1] if named else "utf-8", "surrogateescape")
    except (LookupError, UnicodeError):
        return text.encode("utf-8", "replace")


def _not_python(path: str) -> bool:
    return not path.endswith(".py")


@lru_cache(maxsize=2048)
def _imports(text: str) -> frozenset[str]:
    """The modules that `text` seems to import, apart from the standard library's."""
    found = re.findall(IMPORT, text) if "import" in text else []
    names = {name.split()[0].partition(".")[0] for one, many in found for name in (one or many).split(",")
             if name.strip()}
    return frozenset(names - _standard_modules()) if names else frozenset()


@cache
def _standard_modules() -> frozenset[str]:
    if hasattr(sys, "stdlib_module_names"):
        return sys.stdlib_module_names
    library = os.path.dirname(os.__file__)
    folders = filter(os.path.isdir, (library, os.path.join(library, "lib-dynload")))
    return frozenset({*sys.builtin_module_names,
                      *(name.partition(".")[0] for folder in folders for name in os.listdir(folder))})


def send(server: launch.Server, job: Job, trusted: bool,
         through: Callable[..., Iterator[Facts]] = lambda reports, send: reports) -> Reports:
    """Run `job`. Of a project's files, only those travel that the server's copy lacks."""
    orders, files = job.orders, job.files
    keep = orders["keep"] and hasattr(os, "fork")
    header = watch.Header("", max(orders["timeout"] + 1, orders["load_timeout"], watch.MANY_CALLS),
                          trusted and not orders["together"], bool(orders["suite"]), keep,
                          sum(map(len, (files or {}).values())), len(files or ()))
    if server.held and not keep:  # The next candidate must not find another task's tests.
        _clear(server)
    for _ in range(2):
        kept = {path: stamp for path, (data, stamp) in server.held.items() if stamp and (files or {}).get(path) == data}
        new = None if files is None else {path: data for path, data in files.items() if path not in kept}
        sent = {**orders, "keep": keep, "kept": kept, "files": new}
        reports = Reports(through(server.run(header, sent), server.send))
        stamps = {**kept, **reports.rest.get("stamps", {})}
        server.held = {path: (data, stamps.get(path)) for path, data in (files or {}).items() if keep}
        if "began" in reports.rest and "fault" not in reports.rest:
            return reports
        if "stamps" not in reports.rest:
            _clear(server)
    # None of the code ran, so this is our fault and says nothing about it.
    reason = reports.rest.get("fault", "its checker did not start")
    raise SandboxError(f"the sandbox failed: {reason}; `doctor` tests it")


def _clear(server: launch.Server) -> None:
    """After any job that does not ask it to keep the copy, the server empties its folder."""
    server.held = {}
    Reports(server.run(watch.Header("", 1, False, False, False, 0, 0), {**_orders("", 1), "files": None}))
