"""The calls on which attempts differ, and how the user's answer to one becomes an example."""

from __future__ import annotations

import ast
import builtins
import re
import string
from collections.abc import Sequence
from typing import TYPE_CHECKING

from parts.box.checks import NOT_TRIED
from parts.terminal import count

if TYPE_CHECKING:
    from parts.box.checks import Outcome
    from parts.dialogue.trial import Report
    from parts.results.record import Dispute

LETTERS = string.ascii_lowercase  # They name the choices, since a number could be an answer itself.
RAISES = re.compile(r"(?:(?:it )?should )?raises?(?: +(\w+))?", re.IGNORECASE)
REPR = re.compile(r"[\w.]+\(.*\)|-?inf|nan")  # such as Decimal('0.25'): no literal, but it tells the whole value
ABRIDGED = re.compile(r"\.\.\.|<|^iter\(")


def found(reports: Sequence[Report]) -> list[Dispute]:
    """Each input that attempts which pass the examples answer differently, the simplest first."""
    voters = {index: report.answers for index, report in enumerate(reports) if report.passed}
    disputes: list[Dispute] = []
    for outcomes in zip(*voters.values()):
        camps: dict[str, list[int]] = {}
        for index, outcome in zip(voters, outcomes):
            camps.setdefault(outcome.answer, []).append(index)
        if len(camps) > 1 and not any(outcome.error == NOT_TRIED for outcome in outcomes):
            said = dict(zip(voters, map(_said, outcomes)))
            disputes.append({"call": outcomes[0].check, "answers": [
                {"answer": said[camp[0]], "attempts": camp} for camp in sorted(camps.values(), key=len, reverse=True)]})
    return sorted(disputes, key=lambda dispute: len(dispute["call"]))


def most_telling(reports: Sequence[Report], asked: Sequence[str]) -> Dispute | None:
    """The dispute whose answer should rule out the most attempts; of those, the simplest.

    One on which every attempt gives a value comes first, as an error often means that the input makes no sense.
    """
    def worth(dispute: Dispute) -> tuple[bool, int]:
        sizes = [len(answer["attempts"]) for answer in dispute["answers"]]
        return all(_value(answer["answer"]) for answer in dispute["answers"]), -sum(size * size for size in sizes)

    return max((dispute for dispute in found(reports) if dispute["call"] not in asked), key=worth, default=None)


def in_words(dispute: Dispute) -> str:
    """
    >>> in_words({"call": "f(0)", "answers": [{"answer": "1", "attempts": [0, 2]}, {"answer": "0", "attempts": [1]}]})
    'f(0): 2 attempts give 1; 1 attempt gives 0'
    """
    def one(answer: str, number: int) -> str:
        verb, rest = ("raise", answer[6:]) if answer.startswith("raises ") else ("give", f" {answer}")
        return f"{count(number, 'attempt')} {verb}{'s' * (number == 1)}{rest}"

    return f"{dispute['call']}: " + "; ".join(one(each["answer"], len(each["attempts"])) for each in dispute["answers"])


def as_example(dispute: Dispute, typed: str) -> str:
    """The check that the user's words stand for, or "" if they are no answer.

    >>> dispute = {"call": "f(0)", "answers": [{"answer": "1"}, {"answer": "0"}]}
    >>> [as_example(dispute, typed) for typed in ("b", "'b'", "raise ValueError", "no idea")]
    ['assert f(0) == 0', "assert f(0) == 'b'", 'assert raises(ValueError, lambda: f(0))', '']
    """
    choices = {letter: each["answer"] for letter, each in zip(LETTERS, dispute["answers"])}
    answer = choices.get(typed.strip().lower(), typed.strip())
    *steps, last = ast.parse(dispute["call"]).body
    call, value = ast.unparse(last), _value(answer)
    is_offered = answer in choices.values()
    if raising := RAISES.fullmatch(answer):
        check = _raising(call, raising[1] or "", f"raises {raising[1]}" in choices.values())
    elif answer.startswith("iter(") and (items := _value(answer[4:])):
        check = f"assert list({call}) == {ast.unparse(items)}"
    elif value is None and is_offered and REPR.fullmatch(answer) and not ABRIDGED.search(answer):
        check = f"assert repr({call}) == {answer!r}"
    elif value is None:
        return ""
    elif isinstance(ast.literal_eval(value), float):
        check = f"assert abs({call} - {ast.unparse(value)}) <= 1e-9 * max(1, abs({ast.unparse(value)}))"
    else:
        check = f"assert {call} == {ast.unparse(value)}"
    return "\n".join([*map(ast.unparse, steps), check])


def _raising(call: str, name: str, was_seen: bool) -> str:
    """An error that the code defines is known only by its name. Any other unknown name may be a slip."""
    kind = vars(builtins).get(name)
    known = isinstance(kind, type) and issubclass(kind, BaseException)
    if known or not was_seen:
        return f"assert raises({name if known else 'Exception'}, lambda: {call})"
    return f"with raises(Exception) as raised:\n    {call}\nassert type(raised.value).__name__ == {name!r}"


def _said(outcome: Outcome) -> str:
    if outcome.passed:
        return outcome.got
    if outcome.status == "exception":
        return f"raises {outcome.error.partition(':')[0]}"
    return f"no answer ({outcome.status})"


def _value(text: str) -> ast.expr | None:
    """`text` as a literal. One that was shortened for show is none."""
    try:
        tree = ast.parse(text, mode="eval").body
        ast.literal_eval(tree)
    except (MemoryError, RecursionError, SyntaxError, TypeError, ValueError):
        return None
    return None if any(getattr(node, "value", None) is ... for node in ast.walk(tree)) else tree
