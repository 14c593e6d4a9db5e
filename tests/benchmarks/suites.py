"""Test suites in the sandbox beside plain unittest and pytest: the verdict on each test, and the time.

    python -m tests.benchmarks.suites exercism DIR         exercises/practice of github.com/exercism/python
    python -m tests.benchmarks.suites quixbugs DIR         github.com/jkoppel/QuixBugs
    python -m tests.benchmarks.suites large DIR            makes a project of 2,000 files in DIR, and times that
    python -m tests.benchmarks.suites project DIR          any project with a pytest suite

pytest must be installed. `--every 10` is the quick mode. The plain runs are not confined, so name only code you trust.
"""

import argparse
import os
import re
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from parts.box.checks import Suite
from sandbox import Sandbox

WORDS = {"ok": "passed", "PASSED": "passed", "XPASS": "passed", "skipped": "skipped", "SKIPPED": "skipped",
         "XFAIL": "skipped"}


def files_of(folder):
    paths = [path for path in folder.rglob("*") if path.is_file() and not {".git", "__pycache__"} & set(path.parts)]
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def results_of(verdict):
    return {outcome.check: "failed" if outcome.failed else outcome.status for outcome in verdict.outcomes}


def timed(work):
    began = time.perf_counter()
    return work(), time.perf_counter() - began


def plain_pytest(folder, *arguments, timeout=600):
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))

    done = subprocess.run([sys.executable, "-m", "pytest", "-vv", "--tb=no", *arguments], cwd=folder, text=True,
                          capture_output=True, timeout=timeout, preexec_fn=cap,
                          env={**os.environ, "PYTHONPATH": "src"})
    found = re.findall(r"^(\S+::.*?)(?: <- \S+)? (PASSED|FAILED|ERROR|SKIPPED|XFAIL|XPASS)\b", done.stdout, re.M)
    return {name: WORDS.get(word, "failed") for name, word in found}


def differences(label, ours, theirs):
    names = [name for name in sorted({*ours, *theirs}) if ours.get(name) != theirs.get(name)]
    for name in names[:5]:
        print(f"{label} {name}: here {ours.get(name)}, plain {theirs.get(name)}")
    return len(names)


def exercism(box, root, every):
    tests = wrong = here = plain = 0
    for folder in sorted(path for path in root.iterdir() if path.is_dir())[::every]:
        module = folder.name.replace("-", "_")
        code, test = (folder / ".meta" / "example.py").read_text("utf-8"), f"{module}_test.py"
        files = {path.name: path.read_bytes() for path in folder.glob("*.py")}
        verdict, seconds = timed(lambda: box.check(code, [Suite(files, (test,), module)]))  # noqa: B023
        with tempfile.TemporaryDirectory() as copy:
            for name, data in {**files, f"{module}.py": code.encode()}.items():
                Path(copy, name).write_bytes(data)
            command = [sys.executable, "-m", "unittest", "-v", test]
            done, theirs = timed(lambda: subprocess.run(command, cwd=copy, capture_output=True, text=True))  # noqa: B023
        found = re.findall(r"^(\w+) \(\w+\.(\w+)[\w.]*\)(?:\n.*)? \.\.\. (\w+)", done.stderr, re.M)
        expected = {f"{test}::{cls}::{name}": WORDS.get(word, "failed") for name, cls, word in found}
        wrong += differences(folder.name, results_of(verdict), expected)
        tests, here, plain = tests + len(expected), here + seconds, plain + theirs
    print(f"{tests} tests, {wrong} differ; {here:.2f} s here, {plain:.2f} s by python -m unittest")


def quixbugs(box, root, every):
    files, tests, wrong = files_of(root), 0, 0
    for test in sorted(path for path in files if re.fullmatch(r"python_testcases/test_\w+\.py", path))[::every]:
        program = test.replace("python_testcases/test_", "python_programs/")
        for label, code in (("fixed", files[f"correct_{program}"]), ("faulty", files[program])):
            verdict = box.check({program: code.decode()}, [Suite(files, (test,), runner="pytest")], timeout=2)
            # Plain pytest would never end on these, so it is run without them.
            endless = [outcome.check for outcome in verdict.outcomes if outcome.status in ("timeout", "memory")]
            ours = {name: result for name, result in results_of(verdict).items() if name not in endless}
            with tempfile.TemporaryDirectory() as copy:
                shutil.copytree(root, copy, dirs_exist_ok=True)
                Path(copy, program).write_bytes(code)
                theirs = plain_pytest(copy, *ours) if ours else {}
            wrong += differences(label, ours, theirs)
            tests += len(theirs)
            if endless:
                print(f"{label} {program}: {len(endless)} tests hang")
    print(f"{tests} tests, {wrong} differ")


def project(box, root, every):
    files = files_of(root)
    suite = Suite(files, runner="pytest")
    source = max((path for path in files if path.endswith(".py") and "test" not in path), key=lambda p: len(files[p]))
    verdict, first = timed(lambda: box.check({}, [suite]))
    with tempfile.TemporaryDirectory() as copy:
        shutil.copytree(root, copy, dirs_exist_ok=True)
        wrong = differences("", results_of(verdict), plain_pytest(copy))
        here, plain = [], []
        for attempt in range(1 if every > 1 else 3):
            text = f"{files[source].decode()}\nATTEMPT = {attempt}\n"
            here.append(timed(lambda: box.check({source: text}, [suite]))[1])  # noqa: B023
            Path(copy, source).write_text(text, "utf-8")
            plain.append(timed(lambda: plain_pytest(copy, "-qq"))[1])
    print(f"{len(files)} files, {len(verdict.outcomes)} tests, {wrong} differ; baseline {first:.2f} s; "
          f"an attempt {min(here):.2f} s here, {min(plain):.2f} s by hand: {min(here) / min(plain):.2f}x")


def large(box, root, every):
    root.mkdir()
    for number in range(1950):
        (root / f"part{number // 50}").mkdir(exist_ok=True)
        (root / f"part{number // 50}/add{number}.py").write_text(f"def f(x):\n    return x + {number}\n" + "#\n" * 900)
    for number in range(50):
        tests = "".join(f"def test_{x}(): assert f({x}) == {x + number}\n" for x in range(4))
        (root / f"test_{number}.py").write_text(f"from part0.add{number} import f\n{tests}")
    project(box, root, every)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    measures = {measure.__name__: measure for measure in (exercism, quixbugs, project, large)}
    parser.add_argument("what", choices=measures)
    parser.add_argument("path", type=Path)
    parser.add_argument("--every", type=int, default=1)
    args = parser.parse_args()
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # By hand, compiled files are kept too.
    with Sandbox() as box:
        measures[args.what](box, args.path, args.every)


if __name__ == "__main__":
    main()
