"""How well does credibility predict the hidden verdict on recorded samples?

    python -m tests.benchmarks.credibility HumanEval.jsonl.gz EXAMPLES SAMPLES --cache FILE

EXAMPLES holds {"task_id", "tests"}: what is shown. SAMPLES holds {"task_id", "solutions", "tests"}, where the
tests are model-written. Every sample goes through the sandbox once, and the outcomes are kept in the cache.
The formula was fitted on the even-numbered tasks, so the odd ones are the test.
"""

import argparse
import json
import os
import random
from itertools import groupby

import metrics
import sandbox
import tasks
from parts import files, terminal
from parts.analysis import credibility

LEAKED = ("HumanEval/38", "HumanEval/41", "HumanEval/50", "HumanEval/83")  # Their examples are not in the docstring.


def outcomes_of(task, record, box):
    """What each of one task's samples does on the examples, on the model's tests and on the hidden checks."""
    examples, names = task.brief.examples, task.brief.names
    seen = {}
    for code in dict.fromkeys(record["solutions"]):
        shown = box.check(code, [*examples, *record["tests"]], names=names, setup=task.brief.setup, timeout=0.5)
        hung = any(outcome.status == "timeout" for outcome in shown.outcomes[: len(examples)])
        hidden = box.check(code, task.hidden, names=names, setup=task.setup, timeout=0.5 if hung else 2)
        tests = shown.outcomes[len(examples) : len(examples) + len(record["tests"])]
        seen[code] = {
            "code": code,
            "examples": [outcome.status for outcome in shown.outcomes[: len(examples)]],
            "tests": [outcome.status for outcome in tests],
            "values": [outcome.got or outcome.status for outcome in tests],
            "cpu_seconds": shown.cpu_seconds,
            "correct": hidden.passed,
        }
    return [seen[code] for code in record["solutions"]]


def recorded(args):
    """task id -> the outcomes of its samples."""
    done = {}
    if os.path.exists(args.cache):
        done = {record["task_id"]: record["samples"] for _, record in files.read_jsonl(args.cache)}
    by_name = {task.brief.name: task for task in tasks.load(args.tasks, examples=args.examples)}
    with sandbox.Sandbox() as box, open(args.cache, "a", encoding="utf-8") as cache:
        for _, record in files.read_jsonl(args.samples):
            name = record["task_id"]
            if name not in done and name not in LEAKED:
                done[name] = outcomes_of(by_name[name], record, box)
                print(json.dumps({"task_id": name, "samples": done[name]}), file=cache, flush=True)
    return done


def scored(samples, rng):
    """For each of one task's samples: its verdict, and what each way of predicting it says."""
    for index, sample in enumerate(samples):
        try:
            measured = metrics.measure(sample["code"])
        except SyntaxError:
            measured = None
        others = samples[:index] + samples[index + 1 :]
        examples, tests = sample["examples"], sample["tests"]
        ways = {
            "credibility, 39 other attempts": (examples, tests, agreement(sample, others)),
            "credibility, 3 other attempts": (examples, tests, agreement(sample, rng.sample(others, 3))),
            "credibility, no other attempt": (examples, tests, None),
            "credibility, no tests": (examples, (), None),
            "credibility, no examples, 39 others": ((), tests, agreement(sample, others)),
        }
        predictions = {"share of examples passed": examples.count("passed") / max(len(examples), 1)}
        for way, (shown, written, alike) in ways.items():
            predictions[way] = credibility.score(measured, examples=shown, tests=written, agreement=alike,
                                                 cpu_seconds=sample["cpu_seconds"])["score"]
        yield sample["correct"], predictions


def agreement(sample, others):
    def behaviour(each):
        return each["examples"].count("passed"), each["values"]

    return sum(behaviour(other) == behaviour(sample) for other in others) / len(others) if sample["tests"] else None


def auroc(groups, way):
    """The chance that a correct sample scores above a wrong one, with a tie as a half."""
    ranked = sorted((predictions[way], correct) for group in groups for correct, predictions in group)
    wins = right = wrong = 0
    for _, tied in groupby(ranked, key=lambda pair: pair[0]):
        verdicts = [correct for _, correct in tied]
        wins += verdicts.count(True) * (wrong + verdicts.count(False) / 2)
        right, wrong = right + verdicts.count(True), wrong + verdicts.count(False)
    return wins / (right * wrong)


def with_interval(groups, way, rng):
    """The 95% interval comes from drawing whole tasks, as the samples of one task are alike."""
    draws = sorted(auroc(rng.choices(groups, k=len(groups)), way) for _ in range(200))
    return f"{auroc(groups, way):.3f} ({draws[5]:.2f} to {draws[-6]:.2f})"


def report(title, groups, rng):
    passing = [[row for row in group if row[1]["share of examples passed"] == 1] for group in groups]
    rows = [(title, "all samples", "those that pass their examples")]
    verdicts = [[correct for group in each for correct, _ in group] for each in (groups, passing)]
    rows.append(("correct", *(f"{sum(each)} of {len(each)}" for each in verdicts)))
    rows += [(way, with_interval(groups, way, rng), with_interval(passing, way, rng)) for way in groups[0][0][1]]
    print(terminal.table(rows), end="\n\n")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name in "tasks", "examples", "samples":
        parser.add_argument(name)
    parser.add_argument("--cache", required=True)
    rng = random.Random(0)
    groups = {name: list(scored(samples, rng)) for name, samples in recorded(parser.parse_args()).items()}
    for title, remainders in ("even tasks (fitted)", [0]), ("odd tasks (held out)", [1]), ("all tasks", [0, 1]):
        report(title, [group for name, group in groups.items() if int(name.split("/")[1]) % 2 in remainders], rng)


if __name__ == "__main__":
    main()
