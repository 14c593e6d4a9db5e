"""Times `grade` beside human-eval and EvalPlus, as whole processes with the same number of workers.

    python tests/benchmarks/grade.py HumanEval.jsonl.gz SAMPLES.jsonl... [--peers PYTHON]

PYTHON is an interpreter that has human-eval and evalplus. They run the samples UNCONFINED, so give
--peers only inside a container or namespace that you can lose. Repeated samples are dropped, and so
are those that run for long, since they would measure the time limits and nothing else.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PEERS = str(Path(__file__).with_name("grade_peers.py"))


def read(path):
    return [json.loads(line) for line in Path(path).read_text(encoding="utf-8").splitlines()]


def distinct(paths, problems):
    """Each sample as a completion. A whole solution follows its prompt too, so all three run the same text."""
    found = {}
    for sample in (sample for path in paths for sample in read(path)):
        text = sample["completion"] if "completion" in sample else "\n" + sample["solution"]
        found[sample["task_id"], text] = {"task_id": sample["task_id"], "completion": text}
    return [sample for sample in found.values() if sample["task_id"] in problems]


def quick(samples, problems):
    from sandbox import Sandbox

    with Sandbox(timeout=0.2, trusted_checks=True) as box:
        for sample in samples:
            task = problems[sample["task_id"]]
            verdict = box.check(task.brief.stub + sample["completion"], task.checks, names=task.brief.names,
                                setup=task.setup)
            if verdict.outcomes[0].status not in ("timeout", "memory"):
                yield sample


def timed(command):
    started = time.perf_counter()
    subprocess.run(list(map(str, command)), check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    return time.perf_counter() - started


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("problems")
    parser.add_argument("samples", nargs="+")
    parser.add_argument("--peers", metavar="PYTHON")
    parser.add_argument("--jobs", type=int, default=2)
    args = parser.parse_args()
    sys.path[0] = str(ROOT)
    import tasks

    problems = {task.brief.name: task for task in tasks.load(args.problems)}
    samples = list(quick(distinct(args.samples, problems), problems))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "samples.jsonl")
        path.write_text("".join(json.dumps(sample) + "\n" for sample in samples), encoding="utf-8")
        seconds = {"threehats": timed([sys.executable, ROOT / "main.py", "grade", path, "--task", args.problems,
                                       "--jobs", args.jobs, "--out", Path(folder, "out")])}
        if args.peers:
            timed([args.peers, PEERS, "prepare", args.problems, path, args.jobs])
            seconds.update({peer: timed([args.peers, PEERS, peer, args.problems, path, args.jobs])
                            for peer in ("human-eval", "evalplus")})
            for ours, theirs in zip(read(Path(folder, "out", "results.jsonl")), read(f"{path}_results.jsonl")):
                if ours["passed"] != theirs["passed"]:
                    print(f"{ours['task_id']}: ours {ours['result']!r}, human-eval's {theirs['result']!r}")
    print(f"{len(samples)} distinct samples, {args.jobs} workers")
    for name, taken in seconds.items():
        each, ratio = taken / len(samples) * 1000, taken / seconds["threehats"]
        print(f"{name:12}{taken:7.2f} s{each:7.2f} ms a sample{ratio:6.1f}x")


if __name__ == "__main__":
    main()
