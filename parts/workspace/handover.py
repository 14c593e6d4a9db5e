"""Tells how the work in a project ended, as its share of the result, and saves the patch."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from parts import files
from parts.box.checks import Files
from parts.results import exports, record
from parts.workspace import focus, new_tests, patch, source
from parts.workspace.snapshot import Project

if TYPE_CHECKING:
    from parts.analysis.entry import Entry
    from parts.workspace.trial import ProjectTrial

PATCH = "change.patch"


def complete(result: record.Result, trial: ProjectTrial, code: str, measure: Callable[[str], Entry | None]) -> None:
    """Add what a project's result alone has. Its `code` and `metrics` are those of the main file that changed."""
    if kept := trial.kept_tests(code):
        result["files"].update(kept)
        if result["run_dir"]:
            save(result["run_dir"], trial.project, result["files"], result["packages"])
    changes = result["project"] = _changes(trial, code, result["files"], measure)
    changed = trial.changes[code].files
    main = "main.py" if "main.py" in changed else next(iter(changed), "")
    result["code"], result["previous"] = changed.get(main, ""), trial.project.text(main)
    if main:
        result["module"] = new_tests.module(main)
        result["metrics"], result["previous_metrics"] = (changes["metrics"][main][when] for when in ("after", "before"))


def _changes(trial: ProjectTrial, code: str, handed: Files, measure: Callable[[str], Entry | None]) -> record.Changes:
    project, baseline, report = trial.project, trial.baseline, trial.report(code)
    changed = trial.changes[code].files
    blocked = [each for each in report.facts if each.status == "skipped" and "PermissionError" in each.error]
    return {
        "root": project.root,
        "patch": patch.diff(project, handed).decode(errors="replace"),
        "before": {"passed": sum(each.passed for each in baseline.outcomes), "failed": len(baseline.goal)},
        "after": {"passed": sum(each.passed for each in report.facts), "failed": 0} if report.passed else None,
        "aside": [each.check for each in (*baseline.aside, *blocked)],
        "failed_already": [each.check for each in baseline.tolerated],
        "unmet": focus.in_words(project.changed(changed), [each for each in report.opinions if each.failed]),
        "metrics": {path: {"before": measure(_plain(project.text(path))), "after": measure(_plain(text))}
                    for path, text in changed.items()},
        "applied": False,
    }


def _plain(text: str) -> str:
    return text.removeprefix(source.BOM)


def save(folder: str, project: Project, changed: Files, packages: Sequence[str] = ()) -> None:
    """Write the patch. A new program is also written out whole, with its requirements and Dockerfile."""
    target = os.path.join(folder, PATCH)
    with files.writing(target), open(target, "wb") as file:
        file.write(patch.diff(project, changed))
    if changed and project.is_empty:
        for path, text in changed.items():
            os.makedirs(os.path.dirname(os.path.join(folder, path)), exist_ok=True)
            files.replace_text(os.path.join(folder, path), text)
        exports.write(folder, changed, [], packages=packages, module="main")
