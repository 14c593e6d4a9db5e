"""The sentences about a result that the terminal and the page share."""

from __future__ import annotations

import re

from parts.box.checks import Outcome
from parts.results import record
from parts.results.record import Result, Tally, Usage
from parts.terminal import count

ENDINGS = {"cut off": "was cut off at the token limit", "looped": "kept repeating itself, and was stopped",
           "still thinking": "was still reasoning when its room ended"}
JUDGED = {"apart": "the checks and the code ran in separate processes",
          "together": "the checks and the code ran in one process"}


def tallied(tally: Tally, noun: str) -> str:
    """
    >>> tallied({"passed": 2, "skipped": 1, "total": 4}, "test")
    '2 of 3 tests (1 more skipped)'
    """
    skipped = f" ({tally['skipped']} more skipped)" if tally["skipped"] else ""
    return f"{tally['passed']} of {count(tally['total'] - tally['skipped'], noun)}{skipped}"


def failure(outcome: Outcome, code: str = "") -> str:
    """In words that begin with the name of the test, if it has one."""
    text = outcome.describe(code)
    is_named = re.match(r"[^()\n]+\.py::", outcome.check) and not text.startswith(outcome.check)
    return f"{outcome.check}: {text}" if is_named else text


def failures(result: Result) -> list[str]:
    """Why the code failed. Where no check failed, the faults that the agents found."""
    outcomes = record.outcomes(result["shown"], result["hidden"])
    if all_skipped(result):
        return [f"{each.check} was skipped: {each.error}" for each in outcomes]
    lines = [failure(each, result["code"]) for each in outcomes if each.failed]
    if any(each.status == "missing package" for each in outcomes):
        lines.append("The code may import only the standard library, and what --packages names.")
    known = result["attempts"][result["chosen"]]["report"]["results"]
    return list(dict.fromkeys(lines)) or [f"Beyond the checks, {each}" if result["passed"] else each for each in known]


def all_skipped(result: Result) -> bool:
    return {each.status for each in record.outcomes(result["shown"], result["hidden"])} == {"skipped"}


def was_tried(result: Result) -> bool:
    """Whether there was any example, test or input to run the code on."""
    return bool(result["examples"] or result["tests"] or result["inputs"])


def sureness(result: Result) -> str:
    """Why the run is sure or is not; "" if no attempt passed, as then there is nothing to be sure of."""
    passing = sum(attempt["report"]["passed"] for attempt in result["attempts"])
    if result["sure"] and result["passed"] is False:
        return (f"Sure, but wrong: {result['agreeing']} independent attempts agree on "
                f"{count(result['inputs'], 'input')}, and may share the mistake.")
    if result["sure"]:
        return f"Sure: {result['agreeing']} independent attempts agree on {count(result['inputs'], 'input')}."
    if result["disputes"]:
        alike = f"{result['agreeing']} behave" if result["agreeing"] > 1 else "no other behaves"
        return f"Not sure: of {passing} attempts that pass the examples, {alike} like this one."
    if passing > 1 and result["inputs"]:
        return f"Not sure: {passing} attempts show no difference, which is too little to go by."
    return "Not sure: it was compared with no other attempt." if passing and result["inputs"] else ""


def cut_short(result: Result) -> str:
    """What kept the chosen attempt's reply from being whole, if anything did."""
    ending = result["attempts"][result["chosen"]]["ending"]
    return ending and f"The reply {ENDINGS[ending]}. Our limit may be the cause; --max-tokens sets it."


def tokens(usage: Usage) -> str:
    about = "about " if usage["estimated"] else ""
    text = f"{about}{usage['prompt_tokens']:,} tokens read and {about}{usage['completion_tokens']:,} written"
    return text + " (estimated)" * usage["estimated"]
