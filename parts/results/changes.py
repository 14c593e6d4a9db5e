"""What a result says of the change to a project: the sentences and rows that the terminal and the page share."""

from __future__ import annotations

import os
import shlex

from parts.analysis.entry import Entry, shown_halstead
from parts.results import wording
from parts.results.record import Changes, Counts, Result
from parts.terminal import count

TONES = {"+": "added", "-": "removed"}


def lines(patch: str) -> list[tuple[str, str]]:
    r"""Each line of a patch that is worth reading, with its kind.

    >>> lines("diff -u a/f b/f\n--- a/f\n+++ b/f\n@@ -1 +1 @@\n--- x\r\n+y\n")
    [('file', 'f'), ('place', '@@ -1 +1 @@'), ('removed', '--- x'), ('added', '+y')]
    """
    found, is_heading = [], True
    for line in patch.removesuffix("\n").split("\n"):
        if line.startswith("diff "):
            is_heading = True
            found.append(("file", line.rpartition(' "b/' if line.endswith('"') else " b/")[2].rstrip('"')))
        elif line.startswith("@@"):
            is_heading = False
            found.append(("place", line))
        elif not is_heading:
            found.append((TONES.get(line[:1], "same"), line.rstrip("\r").replace("\ufeff", "")))
    return found


def verdict(result: Result, changes: Changes) -> str:
    """Why the change passed, failed or is unverified."""
    before, after = changes["before"], changes["after"]
    if not changes["patch"]:
        return "the model gave no change"
    if after is None:
        seen = "the change fails what the agents could see"
    elif (mended := after["passed"] - before["passed"]) > 0:
        seen = f"{count(mended, 'more test')} {'passes' if mended == 1 else 'pass'}, and none broke"
    else:
        seen = "no test broke" if before["passed"] else "the code loads"
    if result["verified"]:
        return f"{wording.tallied(result['hidden'], 'hidden test')}; {seen}"
    return f"{seen}, but no test of yours decides the described change" if result["passed"] is None else seen


def tests(changes: Changes) -> str:
    def told(counts: Counts) -> str:
        return f"{counts['passed']:,} pass, {counts['failed']:,} fail"

    after = f"; after: {told(changes['after'])}" if changes["after"] else ""
    others = len(changes["aside"]) + len(changes["failed_already"])
    return f"before: {told(changes['before'])}{after}" + f" ({others:,} more not counted)" * bool(others)


def metrics(changes: Changes) -> list[tuple[str, list[str]]]:
    """For each changed file: its logical lines, highest complexity and Halstead volume, before and after.

    A file that is new, or did not parse, has no figures from before.
    """
    def figures(entry: Entry | None) -> list[str]:
        found = (entry["lloc"], entry["complexity"]["max"], shown_halstead(entry).figures["volume"]) if entry else ()
        return [f"{each:,.0f}" for each in found] or ["-"] * 3

    return [(path, [f"{old} -> {new}" if when["before"] else new
                    for old, new in zip(figures(when["before"]), figures(when["after"]))])
            for path, when in changes["metrics"].items()]


def to_apply(result: Result, changes: Changes) -> str:
    """The command that applies the patch, if it is worth applying."""
    if changes["applied"] or result["passed"] is False:
        return ""
    if not (changes["root"] and changes["patch"] and result["run_dir"]):
        return ""
    patch = os.path.abspath(os.path.join(result["run_dir"], "change.patch"))
    return f"patch -p1 -d {shlex.quote(changes['root'])} -i {shlex.quote(patch)}"
