"""How well does the team choose and doubt, with recorded samples standing in for the model?

    python -m tests.benchmarks.selection SAMPLES BENCHMARK... [--half 0|1] [--cache FILE]

SAMPLES holds {"task_id", "solutions"} lines, and each BENCHMARK is a file of EvalPlus's. Each task's samples are used
in blocks of ten. Every row runs `agents.solve` itself, in the real sandbox. A recording cannot plan or propose inputs,
so the architect and the tester say nothing, and a repair is the next sample. The reference solution answers --ask.
In the row "as routes", the first two samples pass for the plan's attempt and the tester's own, though they are no more
independent than the rest.
"""

import argparse
import pickle
import statistics
from collections import defaultdict
from pathlib import Path

import agents
import main as wiring
import tasks
from parts import files, terminal, transcript
from parts.cli.watcher import Watcher
from parts.taskfiles import benchmarks
from sandbox import Sandbox

BLOCK = 10
WAYS = {
    "the first sample": agents.Settings("direct"),
    "`sample`": agents.Settings("sample", BLOCK),
    "`team`": agents.Settings("team", BLOCK + 2),
    "`team`, as routes": agents.Settings("team", BLOCK + 1),
    "`team --ask 2`": agents.Settings("team", BLOCK + 2, questions=2),
}


class Remembering:
    """A sandbox that runs each job once, as every row meets the same samples."""

    def __init__(self, box, known):
        self.box, self.known, self.timeout, self.python = box, known, box.timeout, None

    def check(self, code, checks, **rest):
        return self.once((code, tuple(checks)), lambda: self.box.check(code, checks, **rest))

    def probe(self, code, probes, **rest):
        return self.once((code, "probe", tuple(probes)), lambda: self.box.probe(code, probes, **rest))

    def is_right(self, task, code):
        return self.once((code, task.brief.name), lambda: self.box.check(
            code, task.checks, names=task.brief.names, setup=task.setup, stop_early=True).passed)

    def once(self, key, work):
        if key not in self.known:
            self.known[key] = work()
        return self.known[key]


class Reference(Watcher):
    """A user who knows what the reference solution gives, and skips a call on which that fails."""

    def __init__(self, code, brief, box):
        self.code, self.brief, self.box = code, brief, box

    def question(self, dispute):
        outcome, = self.box.probe(self.code, [dispute["call"]], names=self.brief.names)
        return outcome.got if outcome.passed else ""


def rows(task, samples, user, box):
    """(way, solved, sure, samples used, questions, credibility) for one block."""
    records = [{"role": "architect", "reply": ""}, {"role": "tester", "reply": ""},
               *({"role": "engineer", "reply": f"```python\n{code}\n```"} for code in samples)]
    routed = [{"role": "architect", "reply": "Solve it."}, records[2], {**records[3], "role": "tester"}, *records[4:]]
    for way, settings in WAYS.items():
        run = agents.Run(task.brief, transcript.Replay(routed if "routes" in way else records), box, settings, user)
        agents.solve(run)
        kept, sure = run.attempts[agents.best(run.attempts)], agents.is_sure(run)
        score = wiring.measurements(run, kept, sure)["credibility"]["score"] if kept.report.passed else None
        yield way, box.is_right(task, kept.code), sure, len(run.attempts), len(run.calls.asked), score
    codes = (run.trial.read(record["reply"])[0] for record in records[2:])
    yield "any of the ten", any(box.is_right(task, code) for code in codes), False, BLOCK, 0, None


def auroc(figures):
    """Among answers that pass the examples, the chance that a right one has more credibility than a wrong one."""
    right, wrong = ([score for solved, *_, score in figures if solved == kind and score is not None]
                    for kind in (True, False))
    pairs = [(good > bad) + (good == bad) / 2 for good in right for bad in wrong]
    return f"{statistics.fmean(pairs):.2f}" if pairs else ""


def table(name, found):
    lines = [(name, "solved", "sure", "of those, wrong", "samples", "questions", "AUROC")]
    for way, figures in found.items():
        solved, sure, used, asked = map(statistics.fmean, list(zip(*figures))[:4])
        wrong = f"{statistics.fmean(not right for right, is_sure, *_ in figures if is_sure):.1%}" if sure else ""
        lines.append((way, f"{solved:.1%}", f"{sure:.1%}" if sure else "", wrong, f"{used:.1f}", f"{asked:.2f}",
                      auroc(figures)))
    return terminal.table(lines)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("samples")
    parser.add_argument("benchmarks", nargs="+")
    parser.add_argument("--half", type=int, choices=(0, 1), help="only every other task")
    parser.add_argument("--cache", type=Path, help="keeps the sandbox's findings between trials")
    args = parser.parse_args()
    recorded = {record["task_id"]: record["solutions"] for _, record in files.read_jsonl(args.samples)}
    known = pickle.loads(args.cache.read_bytes()) if args.cache and args.cache.exists() else {}
    with Sandbox(timeout=5, trusted_checks=True) as real:
        box = Remembering(real, known)
        for path in args.benchmarks:
            references, found = benchmarks.references(path), defaultdict(list)
            chosen = [task for task in tasks.load(path) if task.brief.name in recorded]
            chosen = chosen if args.half is None else chosen[args.half::2]
            for task in chosen:
                samples, user = recorded[task.brief.name], Reference(references[task.brief.name], task.brief, box)
                for start in range(0, len(samples), BLOCK):
                    for way, *figures in rows(task, samples[start:start + BLOCK], user, box):
                        found[way].append(figures)
            print(table(f"{Path(path).name}: {len(chosen)} tasks", found), end="\n\n", flush=True)
    if args.cache:
        args.cache.write_bytes(pickle.dumps(known))


if __name__ == "__main__":
    main()
