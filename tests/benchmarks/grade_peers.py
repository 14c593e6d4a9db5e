"""Runs one peer for grade.py: python grade_peers.py prepare|human-eval|evalplus PROBLEMS SAMPLES JOBS

EvalPlus's command downloads its data and idles for up to 20 s at its end, so its engine is called
as that command calls it. The inputs are those of HumanEval's own tests, recorded beforehand and not timed.
"""

import copy
import gzip
import json
import pickle
import sys
from concurrent.futures import ProcessPoolExecutor


def record(problem):
    """What the task's test passes to the canonical solution, and what that returns."""
    namespace, inputs, expected = {}, [], []
    exec(problem["prompt"] + problem["canonical_solution"] + "\n" + problem["test"], namespace)

    def spy(*args):
        inputs.append(copy.deepcopy(args))
        result = namespace[problem["entry_point"]](*args)
        expected.append(copy.deepcopy(result))
        return result

    namespace["check"](spy)
    return problem["prompt"], problem["entry_point"], inputs, expected


def prepare(problems, samples, jobs):
    with gzip.open(problems, "rt") as lines, open(samples + ".pickle", "wb") as file:
        pickle.dump({problem["task_id"]: record(problem) for problem in map(json.loads, lines)}, file)


def human_eval(problems, samples, jobs):
    from human_eval.evaluation import evaluate_functional_correctness

    evaluate_functional_correctness(samples, [1], jobs, 3.0, problems)


def evalplus(problems, samples, jobs):
    from evalplus.eval import untrusted_check

    with open(samples + ".pickle", "rb") as file:
        recorded = pickle.load(file)
    with open(samples) as lines, ProcessPoolExecutor(jobs) as pool:
        futures = []
        for sample in map(json.loads, lines):
            prompt, entry, inputs, expected = recorded[sample["task_id"]]
            futures.append(pool.submit(untrusted_check, "humaneval", prompt + sample["completion"], inputs, entry,
                                       expected, 0, [0.0] * len(inputs), fast_check=True))
        print(sum(future.result()[0] == "pass" for future in futures))


if __name__ == "__main__":
    peer = {"prepare": prepare, "human-eval": human_eval, "evalplus": evalplus}[sys.argv[1]]
    peer(sys.argv[2], sys.argv[3], int(sys.argv[4]))
