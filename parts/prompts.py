"""Every word that is said to a model.

Prompts are short and keep their stable part first: on a CPU, reading a prompt costs almost as much
as writing the reply, and a server reads a beginning that it has seen before for free.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

SYSTEM = {
    "architect": "You are the architect. You explain in plain words how to solve a task, and write no code.",
    "engineer": "You are the engineer. You write short, correct Python.",
    "tester": "You are the tester. You check Python code against its description.",
}
NO_CODE = "The reply held no Python code. Reply with all of the code in one ```python block."
CUT_SHORT = "The reply was cut off at the token limit. Write shorter code."
MOST_FAILURES = 3


def task(brief: Any, show_examples: bool = True, packages: Sequence[str] = ()) -> str:
    """The part that all of the engineer's prompts begin with."""
    allowed = f"the standard library and {', '.join(packages)}" if packages else "only the standard library"
    return _join(
        _description(brief),
        _examples(brief) if show_examples else "",
        brief.previous and f"Change this code to do that, and keep what it does already:\n{_block(brief.previous)}",
        f"Use {allowed}.",
    )


def draft(task: str, plan: str, reason_first: bool) -> str:
    order = "Reason step by step, then give the code" if reason_first else "Reply with the code"
    return _join(task, plan and f"Plan:\n{plan}", f"{order} in one ```python block.")


def repair(task: str, plan: str, code: str, results: Sequence[str], fix: str) -> str:
    return _join(task, plan and f"Plan:\n{plan}", _failure(code, results), fix and f"Suggested fix: {fix}",
                 "Reply with the corrected code in one ```python block.")


def plan(brief: Any) -> str:
    return _join(_description(brief), _examples(brief), "List the steps of a solution, in at most four short lines.")


def tests(brief: Any) -> str:
    how = (f"Each calls {', '.join(brief.names)}." if brief.names else
           'Each calls run(stdin_text, *arguments), which runs the program and returns what it printed, like this: '
           'assert "expected" in run("typed line\\n").')
    return _join(_description(brief), _examples(brief),
                 f"Write five assert statements that test this, edge cases too, in one ```python block. {how}")


def fix(brief: Any, code: str, results: Sequence[str]) -> str:
    return _join(_description(brief), _failure(code, results), "Say in one sentence what to change.")


def results(failures: Sequence[Any], defects: Sequence[dict[str, Any]], code: str, cut: bool) -> list[str]:
    """A line for each of the first few failed outcomes and lint defects."""
    lines = list(dict.fromkeys(describe(outcome, code) for outcome in failures))[:MOST_FAILURES]
    lines += [f"Line {defect['line']}: {defect['message']}" for defect in defects[:MOST_FAILURES]]
    return [*lines, CUT_SHORT] if cut and failures else lines


def describe(outcome: Any, code: str) -> str:
    """One failed outcome of `code`, in words."""
    subject = outcome.call or _clipped(outcome.check.strip().rpartition("\n")[2].removeprefix("assert ")) or "The code"
    if outcome.status == "wrong value":
        if outcome.expected:
            return f"{subject} returned {outcome.got}, expected {outcome.expected}"
        check = _clipped(outcome.check.strip().rpartition("\n")[2])
        return f"{check} failed" + (f": {outcome.call or 'it'} returned {outcome.got}" if outcome.got else "")
    line = dict(enumerate(code.split("\n"), 1)).get(outcome.line)
    where = f" at line {outcome.line} ({_clipped(line.strip())})" if line else ""
    if outcome.status == "syntax error":
        return f"{outcome.error}{where}"
    what = f"raised {outcome.error}" if outcome.status == "exception" else f"failed, {outcome.status}: {outcome.error}"
    return (f"{subject} {what}{where}" + (f" with {outcome.variables}" if outcome.variables else "")
            + (f"; expected {outcome.expected}" if outcome.expected else ""))


def _description(brief: Any) -> str:
    described = _squeezed(brief.description) in _squeezed(brief.stub)
    return _join("" if described else brief.description, brief.stub and _block(brief.stub))


def _examples(brief: Any) -> str:
    return "It must pass these tests:\n" + "\n".join(brief.examples) if brief.examples else ""


def _failure(code: str, results: Sequence[str]) -> str:
    return _join(code and f"This code is wrong:\n{_block(code)}", "\n".join(results))


def _block(code: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
    return f"{fence}python\n{code.strip()}\n{fence}"


def _join(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))


def _squeezed(text: str) -> str:
    return "".join(text.split())


def _clipped(text: str, most: int = 200) -> str:
    return text if len(text) <= most else f"{text[:most]}..."
