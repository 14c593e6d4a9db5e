"""Test suites in the sandbox beside plain unittest and pytest: the verdict on each test, and the time.

    python -m tests.benchmarks.suites exercism DIR         exercises/practice of github.com/exercism/python
    python -m tests.benchmarks.suites quixbugs DIR         github.com/jkoppel/QuixBugs
    python -m tests.benchmarks.suites bigcodebench FILE    JSON lines of github.com/bigcode-project/bigcodebench
    python -m tests.benchmarks.suites project DIR          any project with a pytest suite

pytest must be installed. `--every 10` is the quick mode. The plain runs are not confined, so name only code you trust.
"""

import argparse
import gzip
import json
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
                          capture_output=True, timeout=timeout, preexec_fn=cap)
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


def bigcodebench(box, path, every):
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as file:
        records = list(map(json.loads, file))[::every]
    passed = 0
    for record in records:
        test = f"from solution import *\n{record['test']}".replace("__main__.", "solution.")
        verdict = box.check(record["complete_prompt"] + record["canonical_solution"],
                            [Suite({"test_task.py": test.encode()})])
        passed += verdict.passed
        for outcome in [outcome for outcome in verdict.outcomes if outcome.failed][:1]:
            print(record["task_id"], outcome.status, outcome.check, outcome.error[:150])
    print(f"{passed} of {len(records)} references pass")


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


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    measures = {measure.__name__: measure for measure in (exercism, quixbugs, bigcodebench, project)}
    parser.add_argument("what", choices=measures)
    parser.add_argument("path", type=Path)
    parser.add_argument("--every", type=int, default=1)
    args = parser.parse_args()
    with Sandbox() as box:
        measures[args.what](box, args.path, args.every)


if __name__ == "__main__":
    main()
