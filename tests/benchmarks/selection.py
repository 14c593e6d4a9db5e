"""How well does the team choose, with recorded samples standing in for the model?

    python -m tests.benchmarks.selection HumanEval.jsonl.gz EXAMPLES SAMPLES [--tasks even]

The files are those of tests/benchmarks/credibility.py. Each task's samples are used in blocks of 20. Our rows run
`agents.solve` itself, in the real sandbox; the two published rules are worked out from the same outcomes.
The rule was tuned on the even-numbered tasks, so the odd ones are the test.
"""

import argparse
import functools
import math
import statistics
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor

import agents
import tasks
from parts import files, terminal, transcript
from parts.cli import options
from parts.cli.watcher import Watcher
from sandbox import Sandbox
from tests.benchmarks.credibility import LEAKED

BLOCK = 20
agents.STRATEGIES["choose"] = agents.Strategy(tests=True, resamples=True)  # A recording cannot plan or repair.


class Remembering:
    """A sandbox that runs each job once, as every rule meets the same samples."""

    def __init__(self, box):
        self.once = functools.cache(lambda code, checks, **rest: box.check(code, checks, **rest))

    def check(self, code, checks, **rest):
        return self.once(code, tuple(checks), **rest)


def ours(brief, samples, tests, box, strategy, budget):
    """The code that the loop keeps, and how many samples it drew."""
    replies = {"architect": ["No plan."], "tester": ["\n".join(tests), *["No idea."] * BLOCK],
               "engineer": [f"```python\n{code}\n```" for code in samples]}
    model = transcript.Replay({"role": role, "reply": text} for role, texts in replies.items() for text in texts)
    run = agents.Run(brief, model, box, agents.Settings(strategy, budget), Watcher())
    agents.solve(run)
    return [run.attempts[agents.best(run.attempts)].code], len(run.attempts)


def codet(brief, samples, tests, box):
    """The best by examples, and then by CodeT's score: tests passed x the root of how many samples pass just those."""
    passed = [tuple(outcome.passed for outcome in box.check(code, [*brief.examples, *tests], names=brief.names,
                                                            setup=brief.setup).outcomes) for code in samples]
    alike, shown = Counter(passed), len(brief.examples)
    scores = [(all(each[:shown]), sum(each[shown:]) * math.sqrt(alike[each])) for each in passed]
    return [code for code, score in zip(samples, scores) if score == max(scores)], len(samples)


def rows(task, record, box):
    """(rule, solved, samples used) for each block. A tie counts as the share of the tied that are right."""
    box, tests, bare = Remembering(box), record["tests"], task.brief._replace(examples=())
    found = []
    for start in range(0, len(record["solutions"]), BLOCK):
        samples = record["solutions"][start : start + BLOCK]
        chosen = {
            "first sample": (samples[:1], 1),
            "examples, then agreement": codet(task.brief, samples, tests, box),
            "ours, up to 20 samples": ours(task.brief, samples, tests, box, "choose", BLOCK + 1),
            "ours, as `team --budget 20`": ours(task.brief, samples, tests, box, "team", BLOCK),
            "no examples: CodeT's rule": codet(bare, samples, tests, box),
            "no examples: ours, up to 20 samples": ours(bare, samples, tests, box, "choose", BLOCK + 1),
            "no examples: ours, as `team --budget 20`": ours(bare, samples, tests, box, "team", BLOCK),
        }
        for rule, (codes, used) in chosen.items():
            right = [box.check(code, task.hidden, names=task.brief.names, setup=task.setup, timeout=1).passed
                     for code in codes]
            found.append((rule, statistics.fmean(right), used))
    return found


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name in "problems", "examples", "samples":
        parser.add_argument(name)
    parser.add_argument("--tasks", choices=("even", "odd"), default="odd")
    args = parser.parse_args()
    known = {task.brief.name: task for task in tasks.load(args.problems, examples=args.examples)}
    records = [record for _, record in files.read_jsonl(args.samples) if record["task_id"] not in LEAKED
               and int(record["task_id"].split("/")[1]) % 2 == (args.tasks == "odd")]
    by_rule = defaultdict(list)
    with Sandbox(timeout=0.2) as box, ThreadPoolExecutor(options.cores()) as pool:
        for found in pool.map(lambda record: rows(known[record["task_id"]], record, box), records):
            for rule, *figures in found:
                by_rule[rule].append(figures)
    means = {rule: map(statistics.fmean, zip(*figures)) for rule, figures in by_rule.items()}
    print(terminal.table([(f"{len(records)} {args.tasks} tasks", "solved", "samples"),
                          *((rule, f"{solved:.1%}", f"{used:.1f}") for rule, (solved, used) in means.items())]))


if __name__ == "__main__":
    main()
