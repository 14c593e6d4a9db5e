"""The command line's part in work on a project: its task, where its run is saved, and --apply.

Every solve passes through here, so parts/workspace/ is imported only once there is a project.
"""

from __future__ import annotations

import os
import re
import textwrap
from collections.abc import Sequence
from typing import TYPE_CHECKING

from parts import files, limits
from parts.errors import InputError
from parts.results import record
from parts.terminal import count, say

if TYPE_CHECKING:
    from sandbox import Sandbox
    from tasks import Brief, Task

MOST_NAMES = 10
MODULES = re.compile(r"(?i)\b(?:several|multiple|separate|two|three|four|five|\d+) (?:python )?modules\b")


def description(describe: str | None, task: str | None) -> str:
    """The change that is wanted, or "" if it is only to make the tests pass."""
    if task is not None and not task.lower().endswith((".md", ".txt")):
        raise InputError("with --project, --task takes a description in a .md or .txt file; tests go in --tests")
    text = describe if task is None else files.read_text(task, limits.TASK_FILE)
    if text is not None and not text.strip():
        raise InputError("the description is empty")
    return (text or "").strip()


def may_be_several(task: Task) -> bool:
    """Whether nothing but free text says what the code must be like."""
    brief = task.brief
    return not (task.checks or brief.examples or brief.previous or brief.stub)


def as_new_project(task: Task) -> Task:
    """`task`, as work in an empty project if its description asks for several files."""
    text = task.brief.description
    if not (may_be_several(task) and (MODULES.search(text) or len(set(re.findall(r"\b\w+\.py\b", text))) > 1)):
        return task
    from parts.workspace.snapshot import Project

    return task._replace(brief=task.brief._replace(project=Project()))


def begin(brief: Brief, box: Sandbox) -> dict[str, object]:
    """Say what a project's tests mean for the work. If there is nothing to do, give the little result of that."""
    if not (brief.project and brief.project.root):
        return {}
    from parts.workspace import suite

    baseline = suite.Baseline(brief.project, box, brief.description)
    passed = sum(each.passed for each in baseline.outcomes)
    skipped = sum(each.status == "skipped" for each in baseline.outcomes)
    ran = len(baseline.outcomes) - skipped
    tally = f"{passed:,} of {count(ran, 'test')} {'passes' if ran == 1 else 'pass'}"
    say(tally + f" ({skipped:,} more skipped)" * bool(skipped) if baseline.outcomes else "It has no tests")
    for title, outcomes in (("To mend", baseline.goal), ("Failing already, and not counted", baseline.tolerated)):
        _listed(title, [each.check or each.error for each in outcomes])
    _listed("Set aside, as they cannot run here", [f"{each.check}: {each.error}" for each in baseline.aside])
    if baseline.goal or brief.description:
        return {}
    if brief.project.hidden:
        raise InputError("no test that the agents can see fails, and hidden ones only grade; give --describe")
    stop = f"nothing to do: no test {'that can run here ' * bool(baseline.aside)}fails"
    say(f"\n{stop.capitalize()}, so no model was called. To change the project, give --describe.", "green")
    return {"task": brief.name, "passed": True if passed else None, "stop": stop, "code": "", "files": {},
            "run_dir": None, "shown": record.tally([each for each in baseline.outcomes if not each.failed]),
            "hidden": record.tally([]), "labels": [], "usage": {"calls": 0}}


def _listed(title: str, names: Sequence[str]) -> None:
    if names:
        more = [f"and {len(names) - MOST_NAMES} more"] * (len(names) > MOST_NAMES)
        say(f"{title}:\n" + textwrap.indent("\n".join([*names[:MOST_NAMES], *more]), "  "))


def runs_folder(brief: Brief) -> str:
    """Where runs are saved by default: under runs/, unless that would write into the project."""
    root = brief.project.root if brief.project else ""
    if not (root and os.path.realpath("runs").startswith(os.path.join(root, ""))):
        return "runs"
    state = os.environ.get("XDG_STATE_HOME") or os.path.expanduser(os.path.join("~", ".local", "state"))
    return os.path.join(state, "threehats", "runs")


def apply(brief: Brief, result: record.Result) -> None:
    """Write the change into the project, unless a check failed."""
    from parts.results import runs
    from parts.workspace import patch

    project = brief.project
    if result["passed"] is False or not (project and result["project"]):
        say("\nNothing was written into the project, as a check failed.", "yellow")
        return
    patch.apply(project, result["files"])
    result["project"]["applied"] = True
    runs.save(result["run_dir"] or "", result, [])
    say(f"\nWrote {', '.join(result['files'])} in {project.root}, so the patch needs no applying.", "green")
