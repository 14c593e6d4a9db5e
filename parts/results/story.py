"""Tells a finished run as its share of the result: what was asked, what the agents did, and what that cost."""

from __future__ import annotations

from typing import TYPE_CHECKING

from parts.dialogue import disputes
from parts.results import record

if TYPE_CHECKING:
    from agents import Attempt, Run
    from parts.models.chat import Reply
    from tasks import Brief

MOST_DISPUTES = 20


def asked(run: Run, brief: Brief) -> record.Asked:
    """`brief` is the task's own. The names are the run's, since an open task gets them from its first draft."""
    return {
        "task": brief.name, "description": brief.description, "names": list(run.brief.names), "module": brief.module,
        "setup": brief.setup, "previous": brief.previous, "kept": list(brief.kept),
        "packages": list(run.settings.packages), "model": run.calls.model.name, "source": run.calls.model.source,
        "strategy": run.settings.strategy, "seed": run.settings.seed, "budget": run.calls.budget,
    }


def work(run: Run, chosen: int, sure: bool) -> record.Work:
    kept, replies = run.attempts[chosen], run.calls.replies
    reports = [attempt.report for attempt in run.attempts]
    attempts = [_attempt(attempt) for attempt in run.attempts]
    return {
        "plan": run.plan, "attempts": attempts, "chosen": chosen, "code": kept.code,
        "files": run.trial.files(kept.code), "tokens": list(kept.reply.tokens),
        "sure": sure,
        "agreeing": sum(report.passed and report.behaviour == kept.report.behaviour for report in reports),
        "inputs": len(run.trial.inputs),
        "disputes": disputes.found(reports)[:MOST_DISPUTES],
        "answers": list(run.brief.answers),
        "usage": {
            "calls": len(replies),
            "prompt_tokens": sum(reply.prompt_tokens for reply in replies),
            "completion_tokens": sum(reply.completion_tokens for reply in replies),
            "seconds": 0,
            "estimated": any(reply.estimated for reply in replies),
            "cut": sum(bool(attempt["ending"]) for attempt in attempts),
        },
    }


def _attempt(attempt: Attempt) -> record.Attempt:
    return {
        "code": attempt.code, "kind": attempt.route, "parent": attempt.parent, "mends": list(attempt.mends),
        "ending": _ending(attempt.reply),
        "report": {"passed": attempt.report.passed, "results": list(attempt.report.faults)},
    }


def _ending(reply: Reply) -> record.Ending:
    if reply.still_thinking:
        return "still thinking"
    return "looped" if reply.looped else "cut off" if reply.cut else ""
