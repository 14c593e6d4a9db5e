"""Times `grade` beside EvalPlus on HumanEval+ or MBPP+, and lists every verdict on which they differ.

    python -m tests.benchmarks.grade_plus HumanEvalPlus.jsonl.gz SAMPLES.jsonl --peer PYTHON [--every N] [--most N]

PYTHON is an interpreter that has evalplus. A line of SAMPLES has a `solution`, or a list of `solutions`.
No sample is dropped for being slow or repeated. EvalPlus's first run works out the references' answers and
its repeat reads them from its cache. Its command idles for up to 20 s when it is done, which is not counted.
"""

import argparse
import json
import tempfile
from pathlib import Path

from tests.benchmarks.grade_peers import ours, peer, read, write

EVALPLUS = """import os
from evalplus.evaluate import evaluate
evaluate({dataset!r}, "samples.jsonl", parallel={jobs})
os._exit(0)"""


def differences(results, theirs):
    """`theirs` is the file that EvalPlus wrote."""
    by_task = {task: iter(found) for task, found in json.loads(Path(theirs).read_text())["eval"].items()}
    for result in results:
        other = next(by_task[result["task_id"]])
        base, plus = other["base_status"], other["plus_status"]
        if (result["base_passed"], result["plus_passed"]) != (base == "pass", base == plus == "pass"):
            yield (f"{result['task_id']}, sample {result['sample_index']}: ours {result['result']!r}; "
                   f"EvalPlus's base {base}, plus {plus}")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("problems")
    parser.add_argument("samples")
    parser.add_argument("--peer", metavar="PYTHON", required=True)
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take every Nth task")
    parser.add_argument("--most", type=int, metavar="N", help="take the first N samples of each task")
    args = parser.parse_args()
    solutions = {}
    for line in read(args.samples):
        solutions.setdefault(line["task_id"], []).extend(line.get("solutions") or [line["solution"]])
    problems = [problem for problem in read(args.problems) if problem["task_id"] in solutions][::args.every]
    samples = [{"task_id": problem["task_id"], "solution": solution}
               for problem in problems for solution in solutions[problem["task_id"]][:args.most]]
    dataset = "mbpp" if problems[0]["task_id"].startswith("Mbpp/") else "humaneval"
    print(f"{len(samples):,} samples of {len(problems)} tasks, {args.jobs} workers")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write(folder / "samples.jsonl", samples)
        write(folder / "problems.jsonl", problems)
        theirs = folder / "samples_eval_results.json"
        for turn in ("first", "repeat"):
            theirs.unlink(missing_ok=True)
            own = ours(folder / "samples.jsonl", "--task", folder / "problems.jsonl", "--jobs", args.jobs,
                       "--out", folder / turn)
            other = peer(args.peer, EVALPLUS.format(dataset=dataset, jobs=args.jobs), folder,
                         **{f"{dataset.upper()}_OVERRIDE_PATH": "problems.jsonl"})
            print(f"{turn:7} threehats {own:6.1f} s   EvalPlus {other:6.1f} s   {other / own:.1f}x", flush=True)
        found = list(differences(read(folder / "repeat/results.jsonl"), theirs))
    print(*found, f"{len(found)} verdicts differ", sep="\n")


if __name__ == "__main__":
    main()
