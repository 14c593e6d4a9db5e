"""Every word that is said to a model about a task. A project's prompts are in project_prompts.py.

On a CPU, reading a prompt costs almost as much as writing the reply, but a server reads a beginning
that it has seen before for free. So all roles share one system message, every prompt starts with
the task, and what the role should do comes last.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from parts.analysis import statements
from parts.box.checks import Suite

if TYPE_CHECKING:
    from tasks import Brief

# Told to be short, a small model writes one clever line, and gets it wrong.
SYSTEM = "You write plain, correct Python, with simple loops and no docstrings."

PLAN = """\
{task}

As the architect, list the steps to solve it in at most four short lines. No code."""

DRAFT = """\
{task}

{plan}{allowed} {order}"""

# Without "end there", a small model that doubts its code argues with itself at length, and seldom mends it.
CODE = "the code in one ```python block, and end there."
WRITE = f"Write {CODE}"
# Asked in the same words, a model makes the same mistake. So drafts of a function take these routes in turn.
ROUTES = (
    f"In two sentences, name the rules and edge cases that are easy to miss. Then write {CODE}",
    WRITE,
    "Write the code in one ```python block, one simple step a line, each under a short comment. End there.",
    f"Follow the description literally, in the simplest way. {WRITE}",
)

REPAIR = """\
{task}

{code}{faults}

{allowed} Write the corrected code in one ```python block, and end there."""

TESTS = """\
{task}

As the tester, write your own solution, then five asserts with new inputs: one for each rule and edge case. \
{allowed} Reply with one ```python block."""

PROGRAM_TESTS = """\
{task}

As the tester, write five asserts: one for each rule and edge case. Each calls run(stdin_text, *arguments), \
which runs the program and returns what it printed, as in: assert "expected" in run("typed line\\n")
Reply with only the asserts, in one ```python block."""

SINGLE = """\
{task}

{allowed} {order} in one ```python block."""


def plan(brief: Brief) -> str:
    return PLAN.format(task=_task(brief))


def draft(brief: Brief, packages: Sequence[str], plan: str = "", turn: int = 0) -> str:
    order = WRITE if plan or brief.previous or brief.kind != "function" else ROUTES[turn % len(ROUTES)]
    return DRAFT.format(task=_task(brief), plan=plan and f"Plan:\n{plan}\n\n", order=order, allowed=_allowed(packages))


def repair(brief: Brief, packages: Sequence[str], code: str, faults: Sequence[str]) -> str:
    return REPAIR.format(task=_task(brief), code=code and f"This code is wrong:\n{block(code)}\n",
                         faults="\n".join(faults), allowed=_allowed(packages))


def tests(brief: Brief, packages: Sequence[str]) -> str:
    return (TESTS if brief.names else PROGRAM_TESTS).format(task=_task(brief), allowed=_allowed(packages))


def plain(brief: Brief, packages: Sequence[str], show_examples: bool, reason_first: bool) -> str:
    """The task as it was published, for a single call."""
    task = _join(_as_published(brief), _examples(brief) if show_examples else "", _previous(brief))
    order = "Reason step by step, then give the code" if reason_first else "Reply with the code"
    return SINGLE.format(task=task, allowed=_allowed(packages), order=order)


def block(code: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
    return f"{fence}python\n{code.strip()}\n{fence}"


def _task(brief: Brief) -> str:
    """A function's signature and description. Its stub would invite the model to copy the docstring."""
    given = [each.node for each in statements.parsed(brief.setup if brief.stub.rstrip().endswith(":") else brief.stub)]
    wanted = [node for node in given if getattr(node, "name", None) in brief.names]
    function = wanted[0] if len(wanted) == len(brief.names) == 1 else None
    if not isinstance(function, ast.FunctionDef) or function.decorator_list:
        names = ", ".join(f"`{name}`" for name in brief.names)
        return _join(names, _as_published(brief), _examples(brief), _previous(brief))
    returns = f" -> {ast.unparse(function.returns)}" if function.returns else ""
    helpers = "\n".join(ast.unparse(node) for node in given
                        if node is not function and getattr(node, "module", "") != "typing")
    return _join(f"`{function.name}({ast.unparse(function.args)}){returns}`", brief.description,
                 helpers and f"It may use:\n{block(helpers)}", _examples(brief), _previous(brief))


def _as_published(brief: Brief) -> str:
    described = _squeezed(brief.description) in _squeezed(brief.stub)
    return _join("" if described else brief.description, brief.stub and block(brief.stub))


def _examples(brief: Brief) -> str:
    """The examples whose calls the description does not spell out already, and the tests that are shown."""
    told = _squeezed(brief.description)
    lines = [example for example in brief.examples if isinstance(example, str) and (
        example in brief.answers or _squeezed(example.removeprefix("assert ").partition(" == ")[0]) not in told)]
    suites = [f"It must pass these tests:\n{block(text)}"
              for example in brief.examples if isinstance(example, Suite) for text in _texts(example)]
    return _join(brief.data, "\n".join(lines), *suites)


def _texts(suite: Suite) -> list[str]:
    paths = dict.fromkeys(each.partition("::")[0] for each in suite.select)
    return [suite.files[path].decode("utf-8-sig", "replace") for path in paths if path in suite.files]


def _previous(brief: Brief) -> str:
    if not brief.previous:
        return ""
    return f"Change this code to do that, and keep what it does already:\n{block(brief.previous)}"


def _allowed(packages: Sequence[str]) -> str:
    return f"Use the standard library and {', '.join(packages)}." if packages else "Use only the standard library."


def _join(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))


def _squeezed(text: str) -> str:
    return re.sub(r"""[\s'"]""", "", text)
