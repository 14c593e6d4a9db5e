"""Decides what the agents are shown of a project, and builds their prompts from it."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from parts.analysis import statements, syntax
from parts.box.checks import Outcome
from parts.dialogue import project_prompts as words
from parts.workspace import blocks, excerpts, locate, outline, source, suite
from parts.workspace.outline import Place
from parts.workspace.snapshot import Project

EXCERPTS = 1000  # tokens of code in a prompt
WIDER = 2000  # once every wording has failed on those
OUTLINE = 400  # tokens
FAINT = 0.4  # A place with less than this share of the best score is not worth its tokens.
MOST_PICKS = 3
MOST_FAILURES = 2
SHORT_FAILURES = 200  # characters. A second failure is told only if both fit.
MOST_CHARACTERS = 300  # of a failure
TEST_CHARACTERS = 700
ABSENT = re.compile(r"(?<!'NoneType' object )has no attribute|cannot import name|No module named")


class View(NamedTuple):
    """The project at one stage of the work: what has changed, what fails, and where to look."""

    project: Project  # with `files` in it
    files: dict[str, str]
    failures: Sequence[Outcome]
    ranked: Sequence[tuple[Place, float]]
    picked: Sequence[Place] = ()  # by the architect, or changed already; they come first

    def likely(self, faint: float = FAINT) -> list[Place]:
        strong = [place for place, score in self.ranked if score >= faint * self.ranked[0][1]]
        # The evidence's own first choice is not given up for a model's.
        return list(dict.fromkeys([*self.picked[:1], *strong[:1], *self.picked, *strong]))

    def shown(self, wide: bool = False) -> list[Place]:
        return excerpts.choose(self.project.text, self.likely(0 if wide else FAINT), WIDER if wide else EXCERPTS)


def look(baseline: suite.Baseline, files: dict[str, str], failures: Sequence[Outcome], description: str) -> View:
    """Rank the places. Tests are run again to record their lines, unless there is nothing to choose between."""
    project = baseline.project.changed(files)
    sources = project.sources()
    plain = len(sources) == 1 and len(outline.units(source.read(project.text(sources[0])))) <= 1
    failures = suite.spread(failures, suite.TRACED)
    lines = {} if plain or not sources else baseline.lines(files, failures)
    return View(project, files, failures, locate.rank(project, failures, lines, description))


def in_words(project: Project, failures: Sequence[Outcome]) -> list[str]:
    """A line for each of a few failures: the test, the call, expected, got, and the line. Short ones teach most."""
    def line(outcome: Outcome) -> str:
        code = syntax.normalized(project.text(outcome.path)) if project.is_readable(outcome.path) else ""
        name = outcome.check.partition("[")[0].rpartition("::")[2]
        text = outcome._replace(check=name).describe(code).replace(f" at line {outcome.line} (", " at (")
        text = text if text.startswith(name) else f"{name}: {text}"
        third = MOST_CHARACTERS // 3
        return text if len(text) <= MOST_CHARACTERS else f"{text[:2 * third]} ... {text[-third:]}"

    kinds: dict[object, str] = {}  # One crash is worth telling once, whatever the call.
    for text, outcome in sorted(((line(each), each) for each in failures), key=lambda pair: len(pair[0])):
        kinds.setdefault(text if outcome.status == "wrong value" else (outcome.error, outcome.line), text)
    lines = list(kinds.values())[:MOST_FAILURES]
    return lines if len("".join(lines)) <= SHORT_FAILURES else lines[:1]


class Focus:
    """Writes the prompts. `quoting` is told of each file before any of its text goes into one."""

    def __init__(self, description: str, quoting: Callable[[Sequence[str]], None]) -> None:
        self.description, self.quoting = description, quoting
        self.plan = ""
        self.planned: list[str] = []  # the files of a new program

    def outline(self, view: View) -> list[Place]:
        """Every place, likeliest first, as far as a listing could go."""
        places = [place for place, _ in view.ranked]
        paths = dict.fromkeys([*(place.path for place in places), *view.project.sources()])
        for path in list(paths)[:locate.MOST_FILES]:
            units = outline.units(source.read(view.project.text(path)))
            places += [Place(path, name) for name, node in units if not source.assigned(node)] or [Place(path)]
        return places

    def architect(self, view: View) -> str:
        """The architect's prompt, or "" if every likely place can be shown and so no answer would matter."""
        failures = in_words(view.project, view.failures)
        if view.project.is_empty and not view.ranked:
            return words.plan_files(self.description, failures, self._test(view))
        named = bool(view.ranked) and view.ranked[0][1] >= locate.MENTIONED
        if named and len(view.shown()) == len(view.likely()):
            return ""
        listing = outline.listing(self.outline(view), OUTLINE)
        self.quoting([*(line.partition(":")[0] for line in listing.split("\n")), *self._tests(view)])
        return words.pick(self.description, failures[:1], listing)

    def heed(self, view: View, plan: str) -> View:
        """`view`, with the places that the architect named put first. Names that lead nowhere are ignored."""
        paths = list(dict.fromkeys(blocks.PATH.findall(plan)))
        self.planned = [path for path in paths if path not in view.project.files and not view.project.refusal(path)]
        if view.project.is_empty:
            self.plan = plan
            return view
        places, picked = self.outline(view), []
        for word in re.findall(r"[A-Za-z_][\w.]*\w|[A-Za-z]", blocks.PATH.sub("", plan)):
            found = [place for place in places if f".{place.name}".endswith(f".{word}")]
            found = found or [place for place in places if place.name and word.endswith(f".{place.name}")]
            found = found or [place for place in places if place.name.startswith(f"{word}.")]
            picked += sorted(found, key=lambda place: place.path not in paths)[:1]
        picked = picked or [Place(path) for path in paths if path in view.project.sources()]
        return view._replace(picked=list(dict.fromkeys(picked))[:MOST_PICKS])

    def engineer(self, view: View, faults: Sequence[str], turn: int, packages: Sequence[str]) -> str:
        """The prompt for the engineer's draft number `turn`, from 0. `faults` are those that no test shows."""
        shown = view.shown(wide=turn >= len(words.MEND))
        quoted = excerpts.quote(view.project.text, shown)
        lacking = _lacks_code(view, shown)
        if view.project.is_empty:
            order = words.NEW_FILES
        elif self.description or len(quoted) > 1 and lacking:
            order = words.CHANGE
        else:
            order = words.WRITE if lacking else words.MEND[turn % len(words.MEND)]
        vague = not any(each.call for each in view.failures)
        self.quoting([*(each.path for each in quoted), *self._tests(view)])
        return words.edit(self.description, self.plan if order == words.NEW_FILES else "", quoted,
                          self._test(view) if lacking or vague else "",
                          [*in_words(view.project, view.failures), *faults], order, packages)

    def tester(self, project: Project, places: Sequence[Place], example: str, style: str) -> str:
        """The tester sees signatures alone. Reading the code would bless its bugs."""
        self.quoting([*(place.path for place in places), *filter(None, [example])])
        return words.tests(self.description, excerpts.interface(project.text, places), style)

    def _tests(self, view: View) -> list[str]:
        return [each.check.partition("::")[0] for each in view.failures if each.check]

    def _test(self, view: View) -> str:
        """The shortest failing test, or the start of a test file that could not even be loaded."""
        texts = [locate.test_source(view.project, each.check) or (
            view.project.text(each.check) if view.project.is_readable(each.check) and not each.path else "")
            for each in view.failures]
        names = {place.name.rpartition(".")[2] for place in view.likely()[:1]}
        text = syntax.normalized(min(filter(None, texts), default="",
                                     key=lambda text: (names.isdisjoint(locate.WORD.findall(text)), len(text))))
        most = TEST_CHARACTERS * (5 if view.project.is_empty else 1)
        return text if len(text) <= most else text[:most].rpartition("\n")[0]


def _lacks_code(view: View, shown: Sequence[Place]) -> bool:
    """Whether the work is to write something that is missing, rather than to mend what is there."""
    if not (shown and shown[0].name):
        return True
    units = dict(outline.units(source.read(view.project.text(shown[0].path))))
    return statements.is_hollow(units.get(shown[0].name, ast.Pass())) or any(
        ABSENT.search(each.error) and not each.path for each in view.failures)
