"""Stories to code: grows one program in steps, each of which is an ordinary solve in a project.

The first step starts from no files, so the architect plans them. Each later one changes the program so far, and must
keep the tester's earlier tests passing. A step that fails is left out, and the next starts from the last version
that worked.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

import agents
import main
from lab.cluster import grouping, reading, words
from lab.stories import prompts
from lab.stories.program import Program
from lab.stories.result import Check, Part, Result, spend, texts
from parts import files
from parts.cli.watcher import Watcher
from parts.errors import EndpointError
from parts.models.chat import Model
from parts.results import folders, record, wording
from tasks import Brief, Task

if TYPE_CHECKING:
    from sandbox import Sandbox

CLUSTERED = "clustered-"  # before a strategy's name
PIECE_STORIES = 12  # the most that a model is shown at once, cluster by cluster
KNOWN = 4  # earlier methods that a step is shown, to learn the data from


class Piece(NamedTuple):
    title: str
    members: list[int]  # places in the backlog


def by_cluster(clusters: Sequence[grouping.Cluster]) -> list[Piece]:
    """A piece for each cluster, or several of equal size for a large one.

    They follow the backlog's order, since a story tends to need the data of those above it.
    """
    pieces = []
    for cluster in clusters:
        members = sorted(cluster.members)
        count = -(-len(members) // PIECE_STORIES)
        for index in range(count):
            title = (", ".join(cluster.words[:3]) or "stories") + (f", {index + 1}/{count}" if count > 1 else "")
            pieces.append(Piece(title, members[index * len(members) // count:(index + 1) * len(members) // count]))
    return sorted(pieces, key=lambda piece: piece.members[0])


class Builder:
    """Fills in `result`, and writes the program into its folder."""

    def __init__(self, result: Result, model: Model, box: Sandbox, settings: agents.Settings,
                 watcher: Watcher | None = None) -> None:
        self.result, self.model, self.box, self.settings, self.watcher = result, model, box, settings, watcher
        self.texts = texts(result)
        self.program = Program({})  # the last version that worked

    def build(self, clusters: Sequence[grouping.Cluster] | None,
              announce: Callable[[str], None] = lambda line: None) -> Program:
        """From all the stories at once, or by `clusters`."""
        result = self.result
        pieces = by_cluster(clusters) if clusters else [Piece("the whole backlog", list(range(len(self.texts))))]
        for number, piece in enumerate(pieces, 1):
            announce(f"Writing part {number} of {len(pieces)}: {piece.title} ({reading.how_many(len(piece.members))})")
            try:
                result["parts"].append(self._step(number, piece))
            except EndpointError as error:
                if getattr(error, "kind", "") != "too long" or len(piece.members) <= PIECE_STORIES:
                    raise
                raise EndpointError(f"{len(self.texts):,} stories do not fit the model's context; add --clustered to "
                                    f"build at most {PIECE_STORIES} at a time") from None
        result["strategy"] = CLUSTERED * bool(clusters) + self.settings.strategy
        self._sum_up()
        return self.program

    def _step(self, number: int, piece: Piece) -> Part:
        folder = os.path.join(self.result["run_dir"], "parts", str(number))
        wanted = describe([self.texts[member] for member in piece.members], self.program)
        run, version = self._solve(piece.title, wanted, self.program, self.settings, folder)
        fault, mended = self._fault(run, version), ""
        left = run["budget"] - run["usage"]["calls"]
        # The agents have tried to mend all that they could see. Only a fault found since is news to them.
        is_news = run["passed"] is not False and fault not in ("", prompts.DOES_NOTHING)
        if is_news and left and agents.STRATEGIES[self.settings.strategy].repairs:
            mended, wanted = fault, prompts.MEND.substitute(home=version.home, fault=fault)
            settings = self.settings._replace(strategy="repair", budget=left)
            again, version = self._solve(piece.title, wanted, version, settings, os.path.join(folder, "mend"))
            fault = fault if again["passed"] is False else self._fault(again, version)
        if not fault:
            self._keep(version)
        return {"part": number, "title": piece.title, "stories": piece.members, "fault": fault, "mended": mended,
                "ending": run["attempts"][run["chosen"]]["ending"], "tests": 0 if fault else len(run["tests"]),
                "unmet": run["project"]["unmet"] if run["project"] and not fault else [],
                "credibility": 0 if fault else run["credibility"]["score"]}

    def _solve(self, title: str, description: str, base: Program, settings: agents.Settings,
               folder: str) -> tuple[record.Result, Program]:
        task = Task(Brief(title, description, project=base.project))
        with folders.for_run(folder, title):
            run = main.solve(task, self.model, self.box, settings, folder, self.watcher)
        spend(self.result["usage"], run["usage"])
        self.result["isolation"] = run["isolation"]
        return run, Program({**base.files, **run["files"]})

    def _fault(self, run: record.Result, version: Program) -> str:
        if run["passed"] is False:
            return " ".join(run["attempts"][run["chosen"]]["report"]["results"])
        return version.fault(self.program, self.box)

    def _keep(self, version: Program) -> None:
        """It is saved at once, so that Ctrl-C or a dead server costs only the step under way."""
        saved, self.program = self.program.runnable(), version
        for path, text in version.runnable().items():
            if text != saved.get(path):
                target = os.path.join(self.result["run_dir"], path)
                os.makedirs(os.path.dirname(target), exist_ok=True)
                files.replace_text(target, text)

    def _sum_up(self) -> None:
        result, program, parts = self.result, self.program, self.result["parts"]
        result["code"], result["files"] = program.files.get(program.home, ""), program.runnable()
        result["commands"], result["metrics"] = list(program.commands), program.measured()
        result["checks"] = [_check(part) for part in parts]
        if empty := program.placeholders():
            result["checks"].append({"check": "Every command does something", "passed": False,
                                     "fault": f"Only a placeholder was written for {', '.join(empty)}."})
        result["passed"] = None if all(check["passed"] for check in result["checks"]) else False
        score = sum(part["credibility"] * len(part["stories"]) for part in parts) / len(self.texts)
        result["credibility"] = {"score": round(score, 1)}
        result["notes"] += [f"The reply for part {part['part']} {wording.ENDINGS[part['ending']]}. Our limit may be "
                            "the cause; --max-tokens sets it." for part in parts if part["ending"]]
        result["notes"] += [f"Part {part['part']} fails a test by the tester, which may itself be wrong: {unmet}"
                            for part in parts for unmet in part["unmet"][:1]]
        if program.sources and not program.commands:
            result["notes"].append(f"The model wrote no class App with methods, so {program.home} is started as it is, "
                                   "and nothing was typed into it.")


def describe(stories: Sequence[str], so_far: Program) -> str:
    """What one step is to do. However large the program has grown, this names only a few of its methods."""
    listed = "\n".join(f"- {story}" for story in stories)
    if not so_far.sources:
        return prompts.BEGIN.substitute(stories=listed)
    if not so_far.commands:
        return prompts.GROW_WITHOUT_APP.substitute(stories=listed, home=so_far.home)
    said = set(words.words(listed))
    first, *others = so_far.commands  # The first one usually makes what the others work on.
    others.sort(key=lambda name: -len(said.intersection(words.words(name.replace("_", " ")))))
    known = ", ".join(f"App.{name}" for name in ["__init__", first, *others[:KNOWN - 1]])
    return prompts.GROW.substitute(stories=listed, home=so_far.home, known=known)


def _check(part: Part) -> Check:
    return {"check": f"Part {part['part']} adds code that runs", "passed": not part["fault"], "fault": part["fault"]}
