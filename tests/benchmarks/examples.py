"""How many examples are read out of HumanEval's docstrings, and which of them its own solutions fail.

    python -m tests.benchmarks.examples HumanEval.jsonl.gz

The file is data/HumanEval.jsonl.gz of https://github.com/openai/human-eval. Add :0 to its name for one task.
"""

import argparse

import tasks
from parts.taskfiles import benchmarks
from sandbox import Sandbox


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("problems")
    spec = parser.parse_args().problems
    references = benchmarks.references(tasks.BENCHMARK.fullmatch(spec)["path"])
    briefs = [task.brief for task in tasks.load(spec) if task.brief.examples]
    with Sandbox() as box:
        for brief in briefs:
            for outcome in box.check(references[brief.name], brief.examples, names=brief.names).outcomes:
                if outcome.failed:
                    print(f"{brief.name}: {outcome.describe()}")
    print(f"{sum(len(brief.examples) for brief in briefs)} examples, in {len(briefs)} tasks")


if __name__ == "__main__":
    main()
