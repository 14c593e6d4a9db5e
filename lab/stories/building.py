"""Stories to code: solves each piece of a backlog as an ordinary task, then joins and tries the results.

A backlog has no hidden checks. All that can be learned by running is that the code loads and
starts, and that the tester's tests still pass after joining. Each of those is recorded as a check.
"""

from __future__ import annotations

import ast
import os
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import main
import metrics
import tasks
from lab.cluster import grouping, reading
from lab.stories import merging, prompts, renaming
from parts import terminal
from parts.analysis import syntax
from parts.errors import EndpointError
from parts.models.chat import Model
from parts.results import folders, runs

if TYPE_CHECKING:
    from agents import Settings
    from parts.box.checks import Outcome
    from sandbox import Sandbox

CLUSTERED = "clustered-"  # before a strategy's name
PIECE_STORIES = 12  # the most that a model is shown at once, cluster by cluster
USAGE = ("calls", "prompt_tokens", "completion_tokens", "seconds")
RUN_PART = "run_all = run\ndef run(stdin_text='', *argv): return run_all(stdin_text, '{number}', *argv)"

Result = dict[str, Any]


class Piece(NamedTuple):
    title: str
    members: list[int]  # places in the backlog


def by_cluster(clusters: Sequence[grouping.Cluster]) -> list[Piece]:
    """A piece for each cluster, or several of equal size for a large one."""
    pieces = []
    for members, words, _ in clusters:
        count = -(-len(members) // PIECE_STORIES)
        for index in range(count):
            title = (", ".join(words[:3]) or "stories") + (f", {index + 1}/{count}" if count > 1 else "")
            pieces.append(Piece(title, members[index * len(members) // count:(index + 1) * len(members) // count]))
    return pieces


def build(texts: Sequence[str], clusters: Sequence[grouping.Cluster] | None, model: Model, box: Sandbox,
          settings: Settings, folder: str, announce: Callable[[str], None] = lambda line: None) -> Result:
    """Write solution.py in `folder`, from all the stories at once or by `clusters`. parts/ there has each run."""
    pieces = by_cluster(clusters) if clusters else [Piece("the whole backlog", list(range(len(texts))))]
    solved: dict[int, Result] = {}
    parts: list[Result] = []
    for number, (title, members) in enumerate(pieces, 1):
        announce(f"Writing part {number} of {len(pieces)}: {title} ({reading.how_many(len(members))})")
        run = solved[number] = _solve(title, [texts[member] for member in members], model, box, settings,
                                      os.path.join(folder, "parts", str(number)))
        fault = _fault(merging.Part(number, title, run["code"]), box)
        parts.append({"part": number, "title": title, "stories": members, "fault": fault, "tests": len(run["tests"]),
                      "credibility": 0 if fault else run["credibility"]["score"], "code": run["code"]})
    sound = [merging.Part(part["part"], part["title"], part["code"]) for part in parts if not part["fault"]]
    program = _joined(sound, solved, box) if clusters else _alone(solved[1], bool(sound), box)
    runs.save_code(folder, program["code"])
    checks = [check for part in parts for check in _part_checks(part, solved[part["part"]])] + program["checks"]
    score = sum(part["credibility"] * len(part["stories"]) for part in parts) / len(texts)
    return {
        **{key: solved[1][key] for key in ("model", "source", "seed", "isolation")}, **program,
        "strategy": CLUSTERED * bool(clusters) + settings.strategy, "parts": parts, "checks": checks,
        "passed": None if all(check["passed"] for check in checks) else False,
        "credibility": {"score": round(score, 1)},
        "usage": {key: sum(run["usage"][key] for run in solved.values()) for key in USAGE},
    }


def _solve(title: str, texts: Sequence[str], model: Model, box: Sandbox, settings: Settings, folder: str) -> Result:
    # Not tasks.from_description, which would take "edit my plan(s)" for a function that the code must define.
    brief = tasks.Brief(title, prompts.BUILD.substitute(stories="\n".join(f"- {text}" for text in texts)))
    try:
        return main.solve(tasks.Task(brief), model, box, settings, folders.new_folder(folder, title))
    except EndpointError as error:
        if getattr(error, "kind", "") != "too long" or len(texts) <= PIECE_STORIES:
            raise
        raise EndpointError(f"{len(texts):,} stories do not fit the model's context; add --clustered to build "
                            f"at most {PIECE_STORIES} at a time") from None


def _fault(part: merging.Part, box: Sandbox) -> str:
    """Why a part cannot be imported, or nothing."""
    if not part.code.strip():
        return "the model gave no code"
    try:
        return _import_fault(merging.merge([part]).code, box)
    except SyntaxError as error:
        return f"syntax error: {error.msg}"
    except (RecursionError, ValueError):
        return "the code is too tangled to be joined"


def _import_fault(code: str, box: Sandbox) -> str:
    return _why(box.check(code, [], names=(merging.SWITCH,)).outcomes[0])


def _part_checks(part: Result, run: Result) -> list[Result]:
    found = run["attempts"][run["chosen"]]["report"]["results"]
    cause = " (the token limit cut the reply off)" if part["fault"] and "cut off" in found else ""
    checks = [_check(f"Part {part['part']} loads", part["fault"] + cause)]
    if run["passed"] is False and not part["fault"]:
        checks.append(_check(f"Part {part['part']} satisfies the tester", "; ".join(found) or "it does not"))
    return checks


def _alone(run: Result, loads: bool, box: Sandbox) -> Result:
    return {"code": run["code"], "metrics": run["metrics"], "checks": [_starts(1, run["code"], box)] if loads else []}


def _joined(parts: Sequence[merging.Part], solved: dict[int, Result], box: Sandbox) -> Result:
    if not parts:
        return {"code": "", "metrics": None, "checks": []}
    code, renamed, unresolved = merging.merge(parts)
    checks = [_check("The joined program imports", _import_fault(code, box))]
    for number, names in renamed.items():
        setup = RUN_PART.format(number=number)
        checks.append(_starts(number, code, box, setup))
        if tests := [_renamed(test, names) for test in solved[number]["tests"]]:
            faults = [_why(outcome) for outcome in box.check(code, tests, setup=setup).outcomes]
            checks.append(_check(f"Part {number} still passes its {terminal.count(len(tests), 'test')}", max(faults)))
    changes = [{"part": part, "old": old, "new": new} for part, names in renamed.items() for old, new in names.items()]
    return {"code": code, "metrics": metrics.measure(code), "checks": checks, "renamed": changes,
            "unresolved": unresolved}


def _starts(number: int, code: str, box: Sandbox, setup: str = "") -> Result:
    """A program that asks for input, and is given none, has started."""
    fault = _why(box.check(code, ["run('')"], setup=setup).outcomes[0])
    return _check(f"Part {number} starts", "" if "EOFError" in fault else fault)


def _renamed(test: str, names: dict[str, str]) -> str:
    tree = syntax.parse(test)
    renaming.rename(tree.body, {old: new for old, new in names.items() if old not in ("run", "raises")})
    return ast.unparse(tree)


def _why(outcome: Outcome) -> str:
    return "" if outcome.passed else outcome.error or outcome.status


def _check(what: str, fault: str) -> Result:
    return {"check": what, "passed": not fault, "fault": fault}
