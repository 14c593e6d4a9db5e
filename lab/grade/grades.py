"""The folder that `grade` writes: its results, their pass@k, and the merging of shards.

results.jsonl has one line for each sample, in human-eval's form. grade.json says which samples
and settings they came from, so that only shards of the same job are ever merged.
"""

from __future__ import annotations

import heapq
import json
import math
import os
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from parts import files, limits, terminal
from parts.errors import InputError
from parts.results.folders import new_folder
from parts.results.record import FORMAT

MANIFEST, RESULTS = "grade.json", "results.jsonl"
DEFAULT_KS = (1, 10, 100)
LABELS = {"base": "base_passed", "plus": "plus_passed"}  # EvalPlus's two sets of inputs, each with its field
# What shards must agree on, and how a difference is named.
SAME_JOB = {"digest": "other samples or tasks", "timeout": "another --timeout", "packages": "other --packages",
            "credibility": "another choice of --credibility"}

Record = dict[str, Any]


def pass_at(k: int, samples: int, passed: int) -> float:
    """The chance that k samples drawn without replacement hold a pass (Chen et al. 2021), which is unbiased.

    >>> pass_at(1, 4, 1), pass_at(2, 4, 1), pass_at(4, 4, 1)
    (0.25, 0.5, 1.0)
    """
    draws = math.comb(samples, k)
    return (draws - math.comb(samples - passed, k)) / draws


class Tally:
    """How many samples each task has, and how many of them pass."""

    def __init__(self) -> None:
        self.samples: Counter[str] = Counter()
        self.passes: Counter[str] = Counter()

    def add(self, task: str, passed: bool) -> None:
        self.samples[task] += 1
        self.passes[task] += passed

    @property
    def fewest(self) -> int:
        return min(self.samples.values(), default=0)

    def rates(self, ks: Sequence[int]) -> dict[str, float]:
        """The mean pass@k, for each k that every task has enough samples for."""
        return {f"pass@{k}": math.fsum(pass_at(k, size, self.passes[task]) for task, size in self.samples.items())
                / len(self.samples) for k in ks if k <= self.fewest}


class Sheet:
    """Writes results as they come, and keeps their totals and a short entry for each."""

    def __init__(self, folder: str, manifest: Record) -> None:
        self.folder, self.manifest = folder, {**manifest, "format": FORMAT}
        self.path = os.path.join(folder, RESULTS)
        self.entries: list[Record] = []
        self.tally = Tally()
        self.labelled = {label: Tally() for label in LABELS}
        self.tests: Counter[str] = Counter()
        self.statuses: Counter[str] = Counter()
        self.size = 0
        self.scores = 0.0

    def __enter__(self) -> Sheet:
        files.replace_text(os.path.join(self.folder, MANIFEST), json.dumps(self.manifest, indent=1) + "\n")
        with files.writing(self.path):
            self.file = open(self.path, "x", encoding="ascii", newline="", buffering=1)
        return self

    def __exit__(self, *exception: object) -> None:
        with files.writing(self.path):
            self.file.close()

    def add(self, result: Record) -> None:
        with files.writing(self.path):
            self.file.write(json.dumps(result) + "\n")
        task = str(result["task_id"]).removeprefix("Mbpp/")
        self.tally.add(task, result["passed"])
        added = [key for key in self.manifest.get("added", ()) if key in result]
        for label, key in LABELS.items():
            if key in added:
                self.labelled[label].add(task, result[key] is True)
        if "outcomes" in added:
            self.tests.update(outcome["status"] for outcome in result["outcomes"])
        self.statuses[result["status"]] += 1
        self.size += 1
        scored = ("credibility",) if self.manifest["credibility"] else ()
        self.scores += result["credibility"] if scored else 0
        entry = {key: result[key] for key in ("task_id", "passed", "result", "status", *scored, *added)}
        self.entries.append({key: sys.intern(value) if type(value) is str else value for key, value in entry.items()})

    def write_junit(self, path: str) -> None:
        """A test suite for each task, with a case for each sample, or for each test of each sample."""
        from parts.results import junit

        suites: dict[str, list[junit.Case]] = {}
        times: Counter[str] = Counter()
        for entry in self.entries:
            task = str(entry["task_id"])
            times[task] += 1
            name, tests = f"sample {times[task]}", entry.get("outcomes", ())
            cases = suites.setdefault(task, [])
            cases += [junit.Case(f"{name}: {test['test']}", test["status"], test["result"]) for test in tests]
            if entry["status"] == "skipped":  # A sample that ran no test did not pass.
                cases.append(junit.Case(name, "wrong value", entry["result"]))
            elif not tests:
                cases.append(junit.Case(name, entry["status"], entry["result"]))
        junit.write(path, suites)

    def summarize(self) -> Record:
        """Print the totals, and return them as the --json object."""
        asked, fewest = sorted({1, *(self.manifest["k"] or DEFAULT_KS)}), self.tally.fewest
        rates = self.tally.rates(asked)
        labelled = {label: tally.rates(asked) for label, tally in self.labelled.items() if tally.samples}
        self._print(rates, labelled)
        for k in sorted({k for k in self.manifest["k"] or () if k > fewest}):
            terminal.note(f"No pass@{k}: it needs {k} samples of every task, and one task has {fewest}.", "yellow")
        if self.statuses["missing package"]:
            terminal.note("Samples may import only the standard library; allow more with --packages.", "yellow")
        tests = {"tests": dict(self.tests.most_common())} if self.tests else {}
        return {"pass@1": None, **rates, **labelled, "samples": self.size, "tasks": len(self.tally.samples),
                "statuses": dict(self.statuses.most_common()), **tests, "isolation": self.manifest["isolation"],
                "run_dir": self.folder, "results": self.entries}

    def _print(self, rates: dict[str, float], labelled: dict[str, dict[str, float]]) -> None:
        part = f", a part of the {self.manifest['samples']:,}" if self.size < self.manifest["samples"] else ""
        samples, tasks = terminal.count(self.size, "sample"), terminal.count(len(self.tally.samples), "task")
        terminal.say(f"{samples} of {tasks}{part}, with {self.manifest['isolation']} isolation")
        if self.size:
            terminal.say(terminal.table([(f"  {name}", f"{times:,}") for name, times in self.statuses.most_common()]))
        if self.tests:
            passed, skipped, total = self.tests["passed"], self.tests["skipped"], sum(self.tests.values())
            terminal.say(f"{terminal.count(total, 'test')}: {passed:,} passed, {total - passed - skipped:,} failed, "
                         f"{skipped:,} skipped")
        groups = labelled if self.labelled["plus"].samples == self.tally.samples else {**labelled, "": rates}
        rows = [(f"{label} {name}".strip(), f"{rate:.1%}")
                for label, found in groups.items() for name, rate in found.items()]
        if rows:
            terminal.say(terminal.table(rows), "bold")
        if self.size and self.manifest["credibility"]:
            terminal.say(f"mean credibility {self.scores / self.size:.0f} of 100")
        terminal.say(f"Results: {self.path}")


def is_grade_folder(path: str) -> bool:
    return os.path.isfile(os.path.join(path, MANIFEST))


def merge(folders: Sequence[str], out: str | None) -> tuple[Record, int]:
    """Join the shards of one job in a new folder, and name what is still missing. The status is 1 if any is."""
    manifests = [_manifest(folder) for folder in folders]
    first = manifests[0]
    for folder, manifest in zip(folders, manifests):
        for key, difference in SAME_JOB.items():
            if manifest[key] != first[key]:
                raise InputError(f"{folder} was graded with {difference} than {folders[0]}; merge one job's shards")
    shards = max(manifest["shard"][1] for manifest in manifests)
    tiers = sorted({tier for manifest in manifests for tier in manifest["isolation"].split(" and ")})
    merged = {**first, "shard": [0, shards], "isolation": " and ".join(tiers)}
    found: Counter[int] = Counter()
    with Sheet(new_folder(out, "grade"), merged) as sheet:
        last = -1
        for result in heapq.merge(*(_results(folder, first) for folder in folders), key=lambda r: r["sample_index"]):
            if result["sample_index"] != last:
                last = result["sample_index"]
                found[last % shards] += 1
                sheet.add(result)
    summary = sheet.summarize()
    missing = list(_missing(found, first["samples"], shards))
    if missing:
        terminal.say(f"Missing: {', '.join(missing)}", "yellow")
    return {**summary, "missing": missing}, 1 if missing else 0


def _missing(found: Counter[int], total: int, shards: int) -> Iterator[str]:
    for index in range(min(shards, total)):
        size = len(range(index, total, shards))
        if found[index] < size:
            part = f"{size - found[index]:,} of the {size:,} samples of " if found[index] else ""
            yield f"{part}shard {index + 1}/{shards}"


def _manifest(folder: str) -> Record:
    path = os.path.join(folder, MANIFEST)
    manifest = files.parse_json(files.read_text(path, limits.RESULT_FILE), path)
    if not isinstance(manifest, dict) or manifest.get("format") != FORMAT:
        raise InputError(f"{path}: not format {FORMAT} of a grade folder; grade again with this version")
    shard, ks = manifest.get("shard"), manifest.get("k") or []
    numbers = [manifest.get("samples"), *shard[1:], *ks] if type(shard) is type(ks) is list and len(shard) == 2 else [0]
    if not ({*SAME_JOB, "k"} <= set(manifest) and isinstance(manifest.get("isolation"), str)
            and isinstance(manifest.get("added", []), list)
            and all(type(number) is int and number > 0 for number in numbers)):
        raise InputError(f"{path}: the file is damaged; grade that shard again")
    return manifest


def _results(folder: str, manifest: Record) -> Iterator[Record]:
    """A folder's results. Damage is named, and what lies beyond it counts as missing."""
    path = os.path.join(folder, RESULTS)
    fields: dict[str, Any] = {"task_id": (str, int), "passed": bool, "result": str, "status": str, "sample_index": int}
    fields.update({"credibility": (int, float)} if manifest["credibility"] else {})
    last = -1
    try:
        for line, result in files.read_jsonl(path):
            if not (all(isinstance(result.get(key), kind) for key, kind in fields.items())
                    and last < result["sample_index"] < manifest["samples"]
                    and ("outcomes" not in manifest.get("added", ()) or _are_outcomes(result.get("outcomes", [])))):
                raise InputError(f"{path}:{line}: not a result of `grade`, or out of order")
            last = result["sample_index"]
            yield result
    except InputError as error:
        terminal.note(f"{error}; the results before that are kept", "yellow")


def _are_outcomes(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(item, dict) and isinstance(item.get("status"), str)
                                           for item in value)
