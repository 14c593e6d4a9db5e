"""Compares the sandbox's line coverage with coverage.py's, on samples that pass their tests.

    python tests/benchmarks/grade_coverage.py HumanEval.jsonl.gz SAMPLES.jsonl...

coverage.py must be installed. It runs inside the sandbox too, as a package that the code may import.
"""

import json
import sys
from pathlib import Path

PEER = """
import coverage
def measure(source, test):
    open("program.py", "w").write(source)
    tool = coverage.Coverage(data_file=None, config_file=False, include=["program.py"])
    tool.start()
    namespace = {"__name__": "program", "__file__": "program.py"}
    exec(compile(source, __import__("os").path.abspath("program.py"), "exec"), namespace)
    __import__("random").seed(0)
    exec(test, namespace)
    tool.stop()
    _, statements, missing, _ = tool.analysis("program.py")
    return {"missing": missing, "percent": 100 * (len(statements) - len(missing)) / len(statements)}
"""


def main(problems, *paths):
    sys.path[0] = str(Path(__file__).resolve().parents[2])
    import tasks
    from sandbox import Sandbox

    known = {task.brief.name: task for task in tasks.load(problems)}
    samples = [json.loads(line) for path in paths for line in Path(path).read_text(encoding="utf-8").splitlines()]
    compared = different = 0
    with Sandbox(timeout=2, packages=["coverage"]) as box:
        for sample in samples:
            task = known[sample["task_id"]]
            code = sample.get("solution") or task.brief.stub + sample["completion"]
            ours = box.check(code, task.checks, names=task.brief.names, setup=task.setup, coverage=True)
            if not ours.passed:
                continue
            theirs = box.check(PEER, [f"assert measure({code!r}, {task.checks[0]!r}) == {ours.coverage!r}"],
                               names=["measure"], timeout=20).outcomes[0]
            compared += 1
            if not theirs.passed:
                different += 1
                print(task.brief.name, ours.coverage, theirs.got or theirs.error)
    print(f"{compared} samples compared, {different} differ")


if __name__ == "__main__":
    main(*sys.argv[1:])
