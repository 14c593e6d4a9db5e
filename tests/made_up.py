"""Makes up results and whole experiments, for what needs stored runs but no model."""

from lab.experiments.plan import Experiment
from lab.experiments.store import Store
from parts.box.checks import Outcome
from parts.results import record, run_page

CODE = "def double(x):\n    return 2 * x\n"


def result(task="double", passed=True, *, verified=True, time=10.0, complexity=1.0, tokens_out=100, **changes):
    outcome = Outcome("assert double(2) == 4", "passed" if passed else "wrong value", expected="4", got="5")
    return {
        "format": record.FORMAT, "task": task, "description": "Twice x.", "names": ["double"], "module": "solution",
        "setup": "", "previous": "", "kept": [], "packages": [], "model": "m", "source": "live", "strategy": "team",
        "seed": 1, "budget": 20, "isolation": "kernel", "judged": "apart", "run_dir": "", "passed": passed,
        "verified": verified, "hidden": record.tally([outcome] if verified else []), "shown": record.tally([]),
        "labels": [], "code": CODE, "files": {"solution.py": CODE}, "plan": "Multiply.", "stop": "the tests pass",
        "chosen": 0, "attempts": [attempt(CODE)], "examples": [], "tests": [], "coverage": None, "tokens": [],
        "sure": False, "agreeing": 0, "inputs": 0, "disputes": [], "answers": [], "previous_metrics": None,
        "metrics": {"lloc": 2, "complexity": {"average": complexity, "max": 1}, "findings": [],
                    "textbook": {"volume": 30.9, "difficulty": 4.0, "time": time, "bugs": 0.01},
                    "halstead": {"volume": 4.8, "difficulty": 0.5, "time": time, "bugs": 0.002}},
        "credibility": {"score": 80, "pillars": []},
        "usage": {"calls": 3, "prompt_tokens": 50, "completion_tokens": tokens_out, "seconds": 1.5,
                  "estimated": False, "cut": 0},
        **changes,
    }


def attempt(code, parent=None, results=(), fix="", ending=""):
    return {"code": code, "kind": "draft" if parent is None else "repair", "parent": parent, "mends": [],
            "ending": ending, "report": {"passed": not results, "results": list(results), "fix": fix}}


def experiment(tasks=("a", "b"), models=("m",), strategies=("team",), runs=1, **changes):
    made = Experiment(dict.fromkeys(tasks, "digest"), list(models), list(strategies), runs, 0, None, None, None, 10.0,
                      [], None, greedy=runs == 1)
    return made._replace(**changes)


def stored(folder, planned, outcome=lambda run: result(run.task)):
    """A store in which each run has the result, the error text or the None that `outcome` gives."""
    store = Store(str(folder), planned)
    for run in planned.planned():
        made = outcome(run)
        if isinstance(made, str):
            store.record_error(run, made)
        elif made:
            with store.writing(run) as draft:
                record.write(draft, made)
                run_page.write(made, draft)
    return store
