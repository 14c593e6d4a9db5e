"""Does reading a reply ever make right code wrong, and what does mending gain?

    python -m tests.benchmarks.mending TASKS SAMPLES [--quick]

TASKS is HumanEval (github.com/openai/human-eval), or HumanEval+ or MBPP+ (github.com/evalplus). Each line of SAMPLES
has a `task_id` and its recorded `solutions`, such as those of github.com/microsoft/CodeT or
github.com/mwhicks1/DiffTrust. A sample is graded at each stage that changes its syntax tree, and not otherwise.
"""

import argparse
import ast
import time
from collections import Counter

import tasks
from parts import files
from parts.analysis import statements
from parts.dialogue import extract, mending
from sandbox import Sandbox

STAGES = ("extracted", "mended", "made loadable")


def shape(code):
    return [ast.dump(node) for each in statements.parsed(code) for node in each.nodes]


def versions(sample, brief, box, counts):
    """The sample as recorded, and after each stage."""
    started = time.process_time()
    extracted = extract.code(f"```python\n{sample}\n```", brief.names, brief.stub)
    mended = mending.mended(extracted, brief.names, brief.stub)[0]
    counts["seconds"] += time.process_time() - started
    loadable = mending.loadable(mended, brief.names, lambda code: box.check(code, [], names=brief.names).outcomes[0])
    return [sample, extracted, mended, loadable[0]]


def measure(task, samples, box, counts):
    def passes(code):
        return box.check(code, task.checks, names=task.brief.names, setup=task.setup, stop_early=True).passed

    for sample, times in Counter(samples).items():
        counts["samples"] += times
        counts["distinct"] += 1
        codes, passed = versions(sample, task.brief, box, counts), None
        for stage, before, after in zip(STAGES, codes, codes[1:]):
            if shape(before) == shape(after):
                continue
            was, passed = passes(before) if passed is None else passed, passes(after)
            counts[stage, "changed"] += times
            counts[stage, "gained"] += times * (passed > was)
            counts[stage, "lost"] += times * (passed < was)
            if passed < was:
                print(f"LOST when {stage}: {task.brief.name}\n{before}\n")


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("tasks")
    parser.add_argument("samples")
    parser.add_argument("--quick", action="store_true", help="every tenth task")
    args = parser.parse_args()
    known, counts = {task.brief.name: task for task in tasks.load(args.tasks)}, Counter()
    rows = [row for _, row in files.read_jsonl(args.samples) if row["task_id"] in known]
    with Sandbox(timeout=3) as box:
        for row in rows[::10 if args.quick else 1]:
            measure(known[row["task_id"]], row["solutions"], box, counts)
    print(f"{counts['samples']} samples, read in {1000 * counts['seconds'] / counts['distinct']:.1f} ms each")
    for stage in STAGES:
        print(f"{stage}: {counts[stage, 'changed']} changed, {counts[stage, 'gained']} made right, "
              f"{counts[stage, 'lost']} made wrong")


if __name__ == "__main__":
    main()
