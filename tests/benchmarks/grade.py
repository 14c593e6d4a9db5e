"""Times `grade` beside human-eval, as whole processes with the same number of workers.

    python -m tests.benchmarks.grade HumanEval.jsonl.gz SAMPLES.jsonl... [--peer PYTHON]

PYTHON is an interpreter that has human-eval. Repeated samples are dropped, and so are those that run
for long, since they would measure the time limits and nothing else.
"""

import argparse
import statistics
import tempfile
from pathlib import Path

import tasks
from sandbox import Sandbox
from tests.benchmarks.grade_peers import ours, peer, read, write

HUMAN_EVAL = """from human_eval.evaluation import evaluate_functional_correctness
evaluate_functional_correctness("samples.jsonl", [1], {jobs}, 3.0, "problems.jsonl")"""


def distinct(paths, problems):
    """Each sample as a completion. A whole solution follows its prompt too, so both run the same text."""
    found = {}
    for sample in (sample for path in paths for sample in read(path)):
        text = sample["completion"] if "completion" in sample else "\n" + sample["solution"]
        found[sample["task_id"], text] = {"task_id": sample["task_id"], "completion": text}
    return [sample for sample in found.values() if sample["task_id"] in problems]


def quick(samples, problems):
    with Sandbox(timeout=0.2, trusted_checks=True) as box:
        for sample in samples:
            task = problems[sample["task_id"]]
            verdict = box.check(task.brief.stub + sample["completion"], task.checks, names=task.brief.names,
                                setup=task.setup)
            if verdict.outcomes[0].status not in ("timeout", "memory"):
                yield sample


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("problems")
    parser.add_argument("samples", nargs="+")
    parser.add_argument("--peer", metavar="PYTHON")
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=3, help="the median is given")
    args = parser.parse_args()
    problems = {task.brief.name: task for task in tasks.load(args.problems)}
    samples = list(quick(distinct(args.samples, problems), problems))
    seconds = {"threehats": [], "human-eval": []}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write(folder / "samples.jsonl", samples)
        write(folder / "problems.jsonl", read(args.problems))
        for turn in range(args.rounds):
            seconds["threehats"].append(ours(folder / "samples.jsonl", "--task", folder / "problems.jsonl",
                                             "--jobs", args.jobs, "--out", folder / str(turn)))
            if args.peer:
                seconds["human-eval"].append(peer(args.peer, HUMAN_EVAL.format(jobs=args.jobs), folder))
        theirs = read(folder / "samples.jsonl_results.jsonl") if args.peer else []
        for one, other in zip(read(folder / "0/results.jsonl"), theirs):
            if one["passed"] != other["passed"]:
                print(f"{one['task_id']}: ours {one['result']!r}, human-eval's {other['result']!r}")
    print(f"{len(samples)} distinct samples, {args.jobs} workers")
    medians = {name: statistics.median(taken) for name, taken in seconds.items() if taken}
    for name, taken in medians.items():
        each, ratio = taken / len(samples) * 1000, taken / medians["threehats"]
        print(f"{name:12}{taken:7.2f} s{each:7.2f} ms a sample{ratio:6.1f}x")


if __name__ == "__main__":
    main()
