"""Plants faults in real packages, and measures finding, mending and time. No model is needed.

    pip download --no-binary :all: --no-deps more-itertools toolz inflection boltons cachetools schedule  # then unpack
    python -m tests.benchmarks.projects faults FOLDER... [--each 8] [--seed 0]
    python -m tests.benchmarks.projects quixbugs QUIXBUGS [--each 40]      # github.com/jkoppel/QuixBugs
    python -m tests.benchmarks.projects speed FOLDER...

Run it with an interpreter that has pytest. The scripted architect says nothing, so what is shown is owed to the
tests alone. The scripted engineer replies with the original definition. `speed` runs the packages' own tests
unconfined, as a user would by hand.
"""

import argparse
import ast
import functools
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import main as product
from agents import Settings
from parts.analysis import statements, syntax
from parts.errors import InputError
from parts.models.chat import Reply
from parts.workspace import outline, snapshot, source, suite
from parts.workspace.trial import ProjectTrial
from sandbox import Sandbox
from tasks import Brief, Task

SWAPS = {" == ": " != ", " != ": " == ", " < ": " <= ", " <= ": " < ", " > ": " >= ", " >= ": " > ", " + ": " - ",
         " - ": " + ", " * ": " + ", " and ": " or ", " or ": " and ", " is not ": " is ", "if not ": "if ",
         " += ": " -= ", "True": "False", "False": "True", "[0]": "[-1]", " 1)": " 2)", " 0)": " 1)", "min(": "max("}


class Scripted:
    name, source, local = "scripted", "live", True

    def __init__(self, code):
        self.code, self.requests = code, []

    def ask(self, request, on_text=None, enough=None):
        self.requests.append(request)
        return Reply(f"```python\n{self.code}```" if request.role == "engineer" else "")

    @property
    def tokens(self):
        """Read and written in all, at a cautious three characters a token."""
        return (sum(len(each.system + each.prompt) for each in self.requests) + len(self.code)) // 3


def planted(project, draw):
    """Faults without end: a path, a function's name and text, and the file with one operator swapped, or emptied."""
    places = [(path, name, node) for path in project.sources()
              for name, node in outline.units(source.read(project.text(path)))
              if isinstance(node, syntax.FUNCTIONS) and not statements.is_hollow(node)]
    for path, name, node in draw.sample(places, len(places)):
        file = source.read(project.text(path))
        lines, first = list(file.lines), node.body[bool(source.docstring(node))]
        swaps = [(number, old) for number in range(first.lineno - 1, node.end_lineno) for old in SWAPS
                 if old in lines[number].partition("#")[0]]
        if draw.random() < 0.25 and not source.is_one_liner(file, node):
            lines[syntax.first_line(first) - 1:node.end_lineno] = [f"{file.indent(first)}raise NotImplementedError\n"]
        elif swaps:
            number, old = draw.choice(swaps)
            lines[number] = lines[number].replace(old, SWAPS[old], 1)
        if ast.dump(source.read("".join(lines)).tree) != ast.dump(file.tree):
            yield path, name, file.text(node), "".join(lines)


def attempt(project, box, code, out):
    model = Scripted(code)
    result = product.solve(Task(Brief("bench", "", project=project)), model, box, Settings(budget=3), str(out))
    first = next(each for each in model.requests if each.role == "engineer")
    return result, first.prompt, model


def faults(args, box, scratch):
    rows = []
    for folder in args.folders:
        project = snapshot.take(folder)[0]
        clean = suite.Baseline(project, box, "none")
        # A test that fails in the published package is no part of the planted fault.
        known = {each.check for each in clean.outcomes if each.failed}
        found = 0
        for path, name, original, text in planted(project, random.Random(f"{args.seed} {Path(folder).name}")):
            faulty = suite.tried(project.changed({path: text}), box)
            outcomes = [each._replace(status="blocked action") if each.check in known else each
                        for each in faulty.ran.outcomes]
            faulty = faulty._replace(ran=faulty.ran._replace(outcomes=outcomes))
            try:
                if not suite.Baseline(faulty, box).goal:
                    continue
            except InputError:
                continue
            out = Path(tempfile.mkdtemp(dir=scratch))
            result, prompt, model = attempt(faulty, box, original, out)
            (out / path).parent.mkdir(parents=True, exist_ok=True)
            (out / path).write_bytes(faulty.files[path])
            subprocess.run(["patch", "-s", "-p1", "-i", "change.patch"], cwd=out, check=False)
            file = source.read(text)
            body = [file.text(node.body[-1]) for each, node in outline.units(file) if each == name]
            shown = f"def {name.rpartition('.')[2]}(" in prompt and any(each.strip() in prompt for each in body)
            rows.append((shown, result["passed"], (out / path).read_bytes() == project.files[path], model.tokens))
            print(f"{path}::{name} ({len(file.lines)} lines): shown, passed, restored, tokens = {rows[-1]}", flush=True)
            if (found := found + 1) == args.each:
                break
    shown, passed, restored, tokens = zip(*rows)
    print(f"{len(rows)} faults: {sum(shown)} shown, {sum(passed)} passed, {sum(restored)} restored byte for byte; "
          f"tokens: median {sorted(tokens)[len(rows) // 2]}, most {max(tokens)}")


def quixbugs(args, box, scratch):
    root = Path(shutil.copytree(args.folders[0], scratch / "quixbugs", ignore=shutil.ignore_patterns("correct_*")))
    rows = []
    for test in sorted(root.glob("python_testcases/test_*.py"))[:args.each]:
        name = test.stem.removeprefix("test_")
        right = source.read((Path(args.folders[0]) / "correct_python_programs" / f"{name}.py").read_text())
        code = "".join(right.text(node) for node in right.tree.body if not statements.is_text(node))
        project = suite.tried(snapshot.take(root, [str(test)])[0], box)
        result, prompt, model = attempt(project, box, code, Path(tempfile.mkdtemp(dir=scratch)))
        rows.append((f"def {name}(" in prompt, result["passed"], len(model.requests), len(prompt)))
        print(f"{name}: shown, passed, calls, characters in the prompt = {rows[-1]}", flush=True)
    shown, passed, calls, sizes = map(sum, zip(*rows))
    print(f"{len(rows)} programs: {shown} shown, {passed} passed, {calls} calls, "
          f"{sizes // len(rows)} characters a prompt")


def timed(work):
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def speed(args, box, scratch):
    for folder in args.folders:
        project = snapshot.take(folder)[0]
        for path, _, original, text in planted(project, random.Random(args.seed)):
            trial = ProjectTrial(Brief("bench", "", project=project.changed({path: text})), box)
            reply = f"```python\n{original}```"
            if trial.baseline.goal:
                break
        trial.draft_prompt("", "", ())
        copy = shutil.copytree(folder, scratch / Path(folder).name)
        runner = ["pytest", "-q"] if trial.baseline.suite.runner == "pytest" else ["unittest"]
        by_hand = functools.partial(subprocess.run, [sys.executable, "-m", *runner], cwd=copy, capture_output=True,
                                    check=True, env={**os.environ, "PYTHONPATH": "src"})
        ours, theirs = [], []
        for _ in range(3):
            trial._reports.clear()
            ours.append(timed(lambda t=trial, text=reply: t.report(t.read(text)[0])))
            theirs.append(timed(by_hand))
        print(f"{Path(folder).name}: an attempt {min(ours):.2f} s, by hand {min(theirs):.2f} s "
              f"({min(ours) / min(theirs):.2f}x)", flush=True)
    for count in (2000, 19_000):
        print(f"{count:,} files: ready in {readiness(scratch / str(count), count, box):.2f} s beyond the baseline")


def readiness(root, count, box):
    """From the folder to the engineer's prompt, less what a second run of the tests takes."""
    for number in range(count):
        path = root / f"package{number // 50}" / f"module{number}.py"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(f"def f{n}(x):\n    y = x + {n}\n    return y\n\n\n" for n in range(40)))
    (root / "test_it.py").write_text("from package3.module150 import f2\n\ndef test_it():\n    assert f2(1) == 4\n")
    started = time.perf_counter()
    trial = ProjectTrial(Brief("bench", "", project=snapshot.take(root)[0]), box)
    trial.plan_prompt()
    assert "def f2(" in trial.draft_prompt("", "", ())
    return time.perf_counter() - started - timed(lambda: trial.baseline.run({}))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=("faults", "quixbugs", "speed"))
    parser.add_argument("folders", nargs="*")
    parser.add_argument("--each", type=int, default=8, help="faults a package, or programs; 1 is quick")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    with Sandbox(timeout=10 if args.what != "quixbugs" else 2) as box, tempfile.TemporaryDirectory() as scratch:
        globals()[args.what](args, box, Path(scratch))


if __name__ == "__main__":
    main()
