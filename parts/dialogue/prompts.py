"""Every word that is said to a model.

Prompts are short and keep their stable part first: on a CPU, reading a prompt costs almost as much
as writing the reply, and a server reads a beginning that it has seen before for free.

A small model ignores "leave out the docstring", and spends half of its tokens on one. It does copy
the form of its own last answer, though. So most prompts follow one short, made-up exchange.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from parts.taskfiles import prose

SYSTEM = {
    "architect": "You are the architect. You say in plain words how to solve a task.",
    "engineer": "You are the engineer. You write short, correct Python.",
    "tester": "You are the tester. You check Python code against its description.",
}
ROLES = (*SYSTEM,)
NO_CODE = "The reply held no Python code. Reply with all of the code in one ```python block."
CUT_SHORT = "The reply was cut off at the token limit. Write shorter code."
MOST_FAILURES = 3
SAME_WORDING = 3  # attempts in a row, since a server reads a repeated prompt for free

PLAN = "List the steps in words, briefly."
TESTS = "Write five asserts with new inputs: ordinary ones, then one for each rule and edge case."
RUN = ('Each calls run(stdin_text, *arguments), which runs the program and returns what it printed, as in: '
       'assert "expected" in run("typed line\\n")')

SHOWN_TASK = """\
`longest_run(text: str) -> int`

Return the length of the longest run of one character in the text.

assert longest_run('abbbc') == 3"""
SHOWN_STUB = '''\
def longest_run(text: str) -> int:
    """Return the length of the longest run of one character in the text.
    >>> longest_run('abbbc')
    3
    """'''
SHOWN_PLAN = """\
1. Walk through the text, and count how long the current run is.
2. Start counting again when the character changes.
3. Return the largest count, or 0 for no text."""
SHOWN_CODE = """\
```python
def longest_run(text: str) -> int:
    best = length = 0
    for i, char in enumerate(text):
        length = length + 1 if i > 0 and char == text[i - 1] else 1
        best = max(best, length)
    return best
```"""
SHOWN_TESTS = """\
```python
assert longest_run('xxyz') == 2
assert longest_run('abab') == 1
assert longest_run('aA') == 1
assert longest_run(' a  b') == 2
assert longest_run('') == 0
```"""


class Prompt(NamedTuple):
    text: str
    demonstration: Sequence[str] = ()


def plan(brief: Any) -> Prompt:
    return _shown(brief, _join(_task(brief), PLAN), _join(SHOWN_TASK, PLAN), SHOWN_PLAN)


def plain(brief: Any, packages: Sequence[str], show_examples: bool, reason_first: bool) -> Prompt:
    """The task as it was published, for a single call."""
    order = "Reason step by step, then give the code" if reason_first else "Reply with the code"
    return Prompt(_join(_as_published(brief), _examples(brief) if show_examples else "", _previous(brief),
                        f"{_allowed(packages)} {order} in one ```python block."))


def draft(brief: Any, packages: Sequence[str], plan: str, number: int) -> Prompt:
    """The prompt for attempt `number`, when there may be many.

    A model makes other mistakes when it is asked in other words, so three wordings take turns. The
    first is right most often, and the others cost fewer tokens. Only the first turn has the plan:
    if that has not helped by then, it is probably wrong.
    """
    if brief.previous or not (brief.names and brief.stub):
        return _compact(brief, packages, plan)
    turn, allowed = (number - 1) // SAME_WORDING, _allowed(packages)
    complete = f"{allowed} Complete this code."
    return (
        Prompt(_join(f"{allowed} Write the Python code for {_task(brief)}", _plan(plan if turn == 0 else ""))),
        Prompt(_join(complete, _as_published(brief), _examples(brief)),
               (_join(complete, _block(SHOWN_STUB)), SHOWN_CODE)),
        _compact(brief, packages, ""),
    )[turn % 3]


def repair(brief: Any, packages: Sequence[str], plan: str, code: str, results: Sequence[str], fix: str) -> Prompt:
    return _compact(brief, packages, plan, _failure(code, results), fix and f"Suggested fix: {fix}",
                    "Write it correctly.")


def tests(brief: Any) -> Prompt:
    """Shown examples, a small model copies them. So where a signature says how to call the code, it sees none."""
    if function := _function(brief):
        brief = brief._replace(description=prose.without_examples(brief.description, function.name), examples=())
    return _shown(brief, _join(_task(brief), TESTS, "" if brief.names else RUN), _join(SHOWN_TASK, TESTS), SHOWN_TESTS)


def fix(brief: Any, code: str, results: Sequence[str]) -> Prompt:
    return Prompt(_join(brief.description, _failure(code, results), "Explain the mistake in one sentence. No code."))


def results(failures: Sequence[Any], defects: Sequence[dict[str, Any]], code: str, cut: bool) -> list[str]:
    """A line for each of the first few failed outcomes and lint defects."""
    lines = list(dict.fromkeys(outcome.describe(code) for outcome in failures))[:MOST_FAILURES]
    lines += [f"Line {defect['line']}: {defect['message']}" for defect in defects[:MOST_FAILURES]]
    return [*lines, CUT_SHORT] if cut and failures else lines


def _compact(brief: Any, packages: Sequence[str], plan: str, *feedback: str) -> Prompt:
    """The task at its shortest."""
    if not brief.names:
        return Prompt(_join(_task(brief), _previous(brief), _plan(plan), *feedback,
                            f"{_allowed(packages)} Reply with all of the code in one ```python block."))
    return Prompt(_join(f"{_allowed(packages)} Write {_task(brief)}", _previous(brief), _plan(plan),
                        *feedback), (f"{_allowed(packages)} Write {SHOWN_TASK}", SHOWN_CODE))


def _shown(brief: Any, text: str, *demonstration: str) -> Prompt:
    """The demonstration is of a function, and would mislead about a program."""
    return Prompt(text, demonstration if brief.names else ())


def _task(brief: Any) -> str:
    """A function's signature and description. Its stub would invite the model to copy the docstring."""
    function = _function(brief)
    if function is None:
        return _join(", ".join(f"`{name}`" for name in brief.names), _as_published(brief), _examples(brief))
    returns = f" -> {ast.unparse(function.returns)}" if function.returns else ""
    given = "\n".join(ast.unparse(node) for node in _statements(brief)
                      if getattr(node, "name", "") != function.name and getattr(node, "module", "") != "typing")
    return _join(f"`{function.name}({ast.unparse(function.args)}){returns}`", brief.description,
                 given and f"It may use:\n{_block(given)}", _examples(brief))


def _function(brief: Any) -> ast.FunctionDef | None:
    """The stub's function, if one plain function is all that is asked for."""
    wanted = [node for node in _statements(brief) if getattr(node, "name", None) in brief.names]
    only = wanted[0] if len(wanted) == 1 else None
    return only if isinstance(only, ast.FunctionDef) and not only.decorator_list else None


def _statements(brief: Any) -> list[ast.stmt]:
    source: str = brief.setup if brief.stub.rstrip().endswith(":") else brief.stub
    return ast.parse(source).body


def _as_published(brief: Any) -> str:
    described = _squeezed(brief.description) in _squeezed(brief.stub)
    return _join("" if described else brief.description, brief.stub and _block(brief.stub))


def _examples(brief: Any) -> str:
    """The examples whose calls the description does not spell out already."""
    told = _squeezed(brief.description)
    return "\n".join(example for example in brief.examples
                     if _squeezed(example.removeprefix("assert ").partition(" == ")[0]) not in told)


def _plan(plan: str) -> str:
    return plan and f"Plan:\n{plan}"


def _previous(brief: Any) -> str:
    if not brief.previous:
        return ""
    return f"Change this code to do that, and keep what it does already:\n{_block(brief.previous)}"


def _allowed(packages: Sequence[str]) -> str:
    return f"Use the standard library and {', '.join(packages)}." if packages else "Use only the standard library."


def _failure(code: str, results: Sequence[str]) -> str:
    return _join(code and f"This code is wrong:\n{_block(code)}", "\n".join(results))


def _block(code: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
    return f"{fence}python\n{code.strip()}\n{fence}"


def _join(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))


def _squeezed(text: str) -> str:
    return re.sub(r"""[\s'"]""", "", text)
