"""The `metrics` command: finds Python files, measures them on every core, and shows the worst first."""

from __future__ import annotations

import argparse
import gc
import os
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from importlib.util import decode_source
from itertools import accumulate
from typing import NamedTuple

import metrics
from parts import limits, terminal
from parts.analysis import lint
from parts.analysis.entry import Entry, Figures, Finding
from parts.cli import options
from parts.errors import Failure, InputError
from parts.terminal import count

Row = tuple[object, ...]

COLUMNS = ("nesting", "LLOC", "SLOC", "volume", "difficulty", "MI")  # of functions and of files
ROWS = 20  # of each table, without --all
BYTES_PER_WORKER = 60_000  # Below this, starting a process costs more than it saves.
BYTES_AT_ONCE = 2 * limits.SOURCE_FILE  # A tree takes 100 to 1,000 times its file's size, on each core.
WINDOWS_WORKERS = 61  # the most that a pool may have there
GC_THRESHOLD = 200_000  # A tree is a great many new objects with no cycles, so look for cycles seldom.


class Problem(NamedTuple):
    """Why a path has no figures."""

    message: str
    line: int | None = None


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", metavar="PATH", help="a Python file, or a folder to search")
    parser.add_argument("--all", action="store_true", help=f"list every function, file and finding, not {ROWS} of each")
    parser.add_argument("--linters", action="store_true", help="also count the findings of flake8 and mypy")
    options.add_jobs(parser)


def run(args: argparse.Namespace) -> tuple[dict[str, object], int]:
    problems: dict[str, Problem] = {}
    paths = find_files(args.paths, problems)
    if not paths and not problems:
        raise InputError(f"no .py files in {', '.join(args.paths)} (hidden folders and environments are skipped)")
    files = measure_all(paths, args.jobs or options.cores(), problems)
    errors = {path: problem._asdict() for path, problem in problems.items()}
    result: dict[str, object] = {"files": files, "errors": errors}
    if files:
        show(files, None if args.all else ROWS)
    if files and args.linters:
        from parts.analysis import linters

        result["linters"] = linters.run_all(list(files))
    for path, (message, line) in problems.items():
        terminal.note(f"{path}:{line}: {message}" if line else f"{path}: {message}", "red")
    return result, InputError.status if problems else 0


# Finding and reading


def find_files(roots: Sequence[str], problems: dict[str, Problem]) -> list[str]:
    """Each file once, under the first name that leads to it. What cannot be searched goes into `problems`."""
    found: dict[str, str] = {}
    for root in roots:
        for path in _search(root, problems) if os.path.isdir(root) else [root]:
            found.setdefault(os.path.realpath(path), path)
    return list(found.values())


def _search(root: str, problems: dict[str, Problem]) -> Iterator[str]:
    def refused(error: OSError) -> None:
        problems[error.filename] = _unreadable(error)

    for folder, folders, names in os.walk(root, onerror=refused):
        folders[:] = sorted(name for name in folders if name[0] != "." and not _is_environment(folder, name))
        for name in sorted(names):
            path = os.path.join(folder, name)
            if name.lower().endswith((".py", ".pyw")) and name[0] != "." and os.path.isfile(path):
                yield path.removeprefix(os.curdir + os.sep) if root == os.curdir else path


def _is_environment(parent: str, name: str) -> bool:
    def holds(file: str) -> bool:
        return os.path.exists(os.path.join(parent, name, file))

    if name in ("venv", "site-packages"):
        return not holds("__init__.py")
    return holds("pyvenv.cfg") or holds("conda-meta")


def _unreadable(error: OSError) -> Problem:
    return Problem(f"cannot be read: {error.strerror}")


def measure_file(path: str) -> Entry | Problem:
    try:
        with open(path, "rb") as file:
            data = file.read(limits.SOURCE_FILE + 1)
    except OSError as error:
        return _unreadable(error)
    if len(data) > limits.SOURCE_FILE:
        return Problem(f"larger than the limit of {limits.SOURCE_FILE // limits.MB} MB; split it")
    try:
        source = decode_source(data)
    except (SyntaxError, ValueError, LookupError):
        return Problem("not UTF-8, nor in the encoding of a coding line; save it again as UTF-8")
    try:
        return metrics.measure(source)
    except SyntaxError as error:
        return Problem(f"does not parse: {error.msg}", error.lineno)
    except MemoryError:
        return Problem("there is not enough memory to measure it; free some, or split the file")


# Using every core


def measure_all(paths: Sequence[str], jobs: int, problems: dict[str, Problem]) -> dict[str, Entry]:
    """The entry for each of `paths`, in order. Those that have none go into `problems`."""
    gc.freeze()  # What is loaded by now stays to the end.
    gc.set_threshold(GC_THRESHOLD)
    workers = worker_count([os.path.getsize(path) for path in paths if os.path.isfile(path)], jobs)
    outcomes = _in_processes(paths, workers) if workers > 1 else map(measure_file, paths)
    files = {}
    progress = terminal.Progress(len(paths), "file")
    for outcome, path in zip(outcomes, paths):
        if isinstance(outcome, Problem):
            problems[path] = outcome
        else:
            files[path] = outcome
        progress.step()
    progress.clear()
    return files


def worker_count(sizes: Sequence[int], jobs: int, platform: str = sys.platform) -> int:
    """How many processes to use for files of these sizes. Even the largest must fit in memory side by side."""
    largest = sorted((size for size in sizes if size <= limits.SOURCE_FILE), reverse=True)
    fitting = sum(total <= BYTES_AT_ONCE for total in accumulate(largest))
    workers = min(jobs, fitting, sum(largest) // BYTES_PER_WORKER)
    return min(workers, WINDOWS_WORKERS) if platform == "win32" else workers


def _in_processes(paths: Sequence[str], workers: int) -> Iterator[Entry | Problem]:
    from concurrent.futures import BrokenExecutor, ProcessPoolExecutor

    try:
        pool = ProcessPoolExecutor(workers, initializer=_start_worker)
    except (OSError, NotImplementedError):  # Some containers have no semaphores.
        yield from map(measure_file, paths)
        return
    try:
        yield from pool.map(measure_file, paths, chunksize=min(8, 1 + len(paths) // (16 * workers)))
    except BrokenExecutor:
        raise Failure("a measuring process died, most likely for lack of memory; try --jobs 1") from None
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker() -> None:
    """Leave Ctrl-C to the parent, and end with the parent even if that is killed."""
    import multiprocessing
    import signal
    import threading

    def follow_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    gc.set_threshold(GC_THRESHOLD)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=follow_parent, daemon=True).start()


# Showing


def show(files: dict[str, Entry], limit: int | None) -> None:
    shared = os.path.commonprefix(list(files)).rfind(os.sep) + 1  # The folder that holds them all only adds width.
    short = {path[shared:]: entry for path, entry in files.items()}
    functions = _function_rows(short)
    _show_table(("function", "where", "CC", *COLUMNS), functions, limit, left=2)
    _show_table(("file", "max CC", "mean CC", *COLUMNS, "findings"), _file_rows(short), limit, left=1)
    findings = [(path, finding) for path, entry in files.items() for finding in entry["findings"]]
    _show_findings(findings, limit)
    codes = Counter(finding["code"] for _, finding in findings)
    defects = sum(codes[code] for code in lint.DEFECTS)
    totals = [
        count(len(files), "file"),
        count(len(functions), "function"),
        count(sum(entry["lloc"] for entry in files.values()), "logical line"),
        count(defects, "defect"),
        count(len(findings) - defects, "whitespace finding"),
    ]
    terminal.say(", ".join(totals), "bold")
    terminal.say("CC: cyclomatic complexity. Volume and difficulty: Halstead's, of every operator and operand.", "dim")
    terminal.say("MI: radon's maintainability, 0 to 100, for code with arithmetic or logic. --json has more.", "dim")


def _function_rows(files: dict[str, Entry]) -> list[Row]:
    found = [(path, function) for path, entry in files.items() for function in entry["functions"]]
    found.sort(key=lambda pair: (-pair[1]["complexity"], -pair[1]["textbook"]["volume"]))
    return [(each["name"], f"{path}:{each['line']}", each["complexity"], *_cells(each)) for path, each in found]


def _file_rows(files: dict[str, Entry]) -> list[Row]:
    return [
        (path, each["complexity"]["max"], f"{each['complexity']['average']:.1f}", *_cells(each), len(each["findings"]))
        for path, each in sorted(files.items(), key=lambda pair: -pair[1]["complexity"]["max"])
    ]


def _cells(entry: Figures) -> Row:
    halstead, index = entry["textbook"], entry["maintainability"]
    figures = f"{halstead['volume']:.0f}", f"{halstead['difficulty']:.1f}", "n/a" if index is None else f"{index:.0f}"
    return entry["nesting"], entry["lloc"], entry["sloc"], *figures


def _show_table(head: Sequence[str], rows: list[Row], limit: int | None, left: int) -> None:
    if rows:
        title, _, body = terminal.table([head, *rows[:limit]], left).partition("\n")
        terminal.say(title, "bold")
        terminal.say(body)
        _end_list(len(rows), limit, head[0])


def _show_findings(findings: list[tuple[str, Finding]], limit: int | None) -> None:
    """The gravest defects first. Whitespace is only listed on request."""
    order = list(lint.DEFECTS)
    if limit:
        findings = [pair for pair in findings if pair[1]["code"] in order]
        findings.sort(key=lambda pair: order.index(pair[1]["code"]))
    for path, finding in findings[:limit]:
        terminal.say(f"{path}:{finding['line']}: {finding['code']} {finding['message']}")
    if findings:
        _end_list(len(findings), limit, "defect")


def _end_list(total: int, limit: int | None, noun: str) -> None:
    if limit and total > limit:
        terminal.say(f"and {count(total - limit, f'more {noun}')}; --all lists them", "dim")
    terminal.say()
