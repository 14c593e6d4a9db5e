"""Makes up results and whole experiments, for what needs stored runs but no model."""

import json
import os

from lab.experiments.plan import Experiment
from lab.experiments.store import Store
from parts.results import run_page

CODE = "def double(x):\n    return 2 * x\n"


def result(task="double", passed=True, *, verified=True, time=10.0, complexity=1.0, tokens_out=100, **changes):
    status = "passed" if passed else "wrong value"
    outcomes = [{"check": "assert double(2) == 4", "status": status, "expected": "4", "got": "5"}] if verified else []
    return {
        "format": 1, "task": task, "description": "Twice x.", "model": "m", "source": "live", "strategy": "team",
        "seed": 1, "isolation": "kernel", "run_dir": "", "passed": passed, "verified": verified,
        "hidden": {"passed": int(passed is True), "total": len(outcomes), "outcomes": outcomes},
        "shown": {"passed": 0, "total": 0, "outcomes": []},
        "code": CODE, "plan": "Multiply.", "stop": "the tests pass", "chosen": 0,
        "attempts": [attempt(CODE)], "tests": [], "coverage": None, "tokens": [],
        "metrics": {"lloc": 2, "complexity": {"average": complexity, "max": 1}, "findings": [],
                    "halstead": {"volume": 4.8, "difficulty": 0.5, "time": time, "bugs": 0.002}},
        "credibility": {"score": 80, "pillars": []},
        "usage": {"calls": 3, "prompt_tokens": 50, "completion_tokens": tokens_out, "seconds": 1.5},
        **changes,
    }


def attempt(code, parent=None, results=(), fix=""):
    return {"code": code, "kind": "draft" if parent is None else "repair", "parent": parent,
            "report": {"passed": not results, "results": list(results), "fix": fix}}


def experiment(tasks=("a", "b"), models=("m",), strategies=("team",), runs=1, **changes):
    made = Experiment(dict.fromkeys(tasks, "digest"), list(models), list(strategies), runs, 0, None, None, None, 10.0,
                      [], None)
    return made._replace(**changes)


def stored(folder, planned, outcome=lambda run: result(run.task)):
    """A store in which each run has the result, the error text or the None that `outcome` gives."""
    store = Store(str(folder), planned)
    for run in planned.planned():
        made = outcome(run)
        if isinstance(made, str):
            store.record_error(run, made)
        elif made:
            with store.writing(run) as draft, open(os.path.join(draft, "result.json"), "w") as file:
                json.dump(made, file)
                run_page.write(made, draft)
    return store
