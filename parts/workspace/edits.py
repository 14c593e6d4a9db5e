"""Turns a reply into changed files: each block goes to the file that it is meant for, if that file may change."""

from __future__ import annotations

import ast
import copy
import functools
import posixpath
import re
from collections.abc import Sequence
from typing import NamedTuple

from parts.analysis import shape, statements, syntax
from parts.analysis.statements import IMPORTS
from parts.box.checks import Files
from parts.dialogue import imports as standard
from parts.dialogue import project_prompts as words
from parts.workspace import blocks, imports, outline, pairing, placeholders, removals, source
from parts.workspace.outline import Place
from parts.workspace.snapshot import Project
from parts.workspace.splice import Spliced, in_words, splice

ABOUT_RUNNING = re.compile(r"(?i)command.line|\bCLI\b|\bscript\b|__main__|entry point|python3? (-m|\S+\.py)")


class Change(NamedTuple):
    files: dict[str, str]  # the whole text of each file that now differs from the project's
    notes: list[str]  # for the user
    problems: list[str]  # for the model


class Editor(NamedTuple):
    project: Project
    shown: Sequence[Place] = ()  # what the model was shown, likeliest first
    description: str = ""
    planned: Sequence[str] = ()  # files that the work is expected in

    def read(self, reply: str, base: dict[str, str] | None = None) -> Change:
        """`base`, an earlier attempt's files, with the edits in `reply`."""
        base = base or {}
        change, found = Change(dict(base), [], []), blocks.read(reply)
        for block in found:
            try:
                for path, code in self._routed(block, change.files):
                    self._splice(change, path, code, base)
            except SyntaxError as error:
                if block.sure or blocks.CODE_LINE.search(block.code):
                    change.problems.append(in_words(error))
        if self.description and found and found[-1].open:  # No test may be there to miss the end of a function.
            change.problems.append(words.UNFINISHED)
        for name in sorted(removals.asked(self.description, reply)):
            self._remove(change, name)
        for path in list(change.files):
            self._add_forgotten_imports(change, path)
            self._check_exports(change, path)
            if path in self.project.files and change.files[path] == self.project.text(path):
                del change.files[path]
        return change

    def _text(self, files: dict[str, str], path: str) -> str:
        return files[path] if path in files else self.project.text(path)

    def _splice(self, change: Change, path: str, code: str, base: dict[str, str]) -> None:
        if why := self.project.refusal(path):
            change.notes.append(f"{path} was not changed: {why}")
        elif code.strip() or path not in self.project.files:
            is_new = path not in self.project.files
            into = functools.partial(splice, new=code, focus=[place.name for place in self.shown if place.path == path],
                                     program=is_new or bool(ABOUT_RUNNING.search(self.description)),
                                     keep_examples=not is_new)
            before, now = self._text(base, path), self._text(change.files, path)
            if before and now != before and into(before) == Spliced(before):
                return  # It quotes the old code, to explain the new.
            spliced = into(now)
            change.files[path] = self.project.writable(path, spliced.text)
            change.notes.extend(f"{path}: {note}" for note in spliced.notes)
            change.problems.extend(spliced.problems)

    def _remove(self, change: Change, name: str) -> None:
        texts = {path: self._text(change.files, path) for path in [*self.project.sources(), *change.files]}
        if not (removal := removals.find(texts, name)):
            return
        if not removal.users:
            change.files.update(removal.files)
        elif "." not in removal.name:  # What looks like the use of a method may be another class's.
            change.problems.append(words.STILL_USED.format(name=removal.name, paths=", ".join(removal.users)))
        change.notes.append(f"{removal.path}: {removal}")

    def _check_exports(self, change: Change, path: str) -> None:
        """A model that adds a name to `__all__` has often not seen the others."""
        if self.description and "__all__" in change.files[path]:
            old, new = source.read(self.project.text(path)).tree, source.read(change.files[path]).tree
            if lost := source.exported(old) - source.exported(new) - set(re.findall(r"\w+", self.description)):
                change.problems.append(words.UNLISTED.format(path=path, names=", ".join(sorted(lost))))

    def _add_forgotten_imports(self, change: Change, path: str) -> None:
        text = change.files[path]
        if undefined(self.project, path, text):
            lines = standard.lacking(statements.parsed(text))
            had = standard.lacking(statements.parsed(self.project.text(path)))
            for line in (line for line in lines if line not in had):
                change.files[path] = splice(change.files[path], line).text
                change.notes.append(f"{path}: added the missing `{line}`")

    def _routed(self, block: blocks.Block, files: dict[str, str]) -> list[tuple[str, str]]:
        """The files that `block` is for, each with its share of the code."""
        path = self._resolved(block.path, files) if block.path else ""
        expected = path in self.planned or posixpath.basename(path) in blocks.PATH.findall(self.description)
        known = path in files or path in self.project.files
        if path and (block.sure and (known or self.project.refusal(path)) or expected and not known):
            return [(path, block.code)]
        reply = placeholders.read(block.code)
        nodes = [node for node in reply.tree.body if not isinstance(node, IMPORTS)]
        homes = [self._home(node, files, path) for node in nodes]
        if path and not any(homes) and (block.sure or not known or not self.project.refusal(path)):
            return [(path, block.code)] if block.sure or reply.definitions else []
        if nodes and not (reply.definitions or all(homes)):
            return []  # A line or two that an explanation quotes, or an example of use.
        usual = next(filter(None, [*homes, *(place.path for place in self.shown), *self.planned, *files]), "")
        if not usual:
            usual = "main.py" if self.project.is_empty else self.project.sources()[0]
        for index in range(len(homes)):  # A new helper goes with the definition that follows it.
            homes[index] = next(filter(None, [*homes[index:], *reversed(homes)]), usual)
        return [(home, _without(reply, [node for node, other in zip(nodes, homes) if other != home], block.code))
                for home in dict.fromkeys(homes or [usual])]

    def _resolved(self, label: str, files: dict[str, str]) -> str:
        """The path that a label means. Models leave out `src/`, or put the project's own folder in front."""
        label = posixpath.normpath(label.replace("\\", "/"))
        known = [*(place.path for place in self.shown), *self.planned, *files, *self.project.files]
        if label in known or label.startswith(("..", "/", "~")):
            return label
        outer, _, inner = label.partition("/")
        if inner in known and outer in ("a", "b", "src", posixpath.basename(self.project.root)):
            return inner
        if "/" in label and any(path.startswith(f"src/{outer}/") for path in known):
            return f"src/{label}"
        return next((path for path in known if path.endswith(f"/{label}")), label)

    def _home(self, node: ast.stmt, files: dict[str, str], mentioned: str) -> str:
        """The file that already has what `node` defines: one that was shown, or else the only one."""
        if not pairing.key(node):
            return ""
        name, is_function = pairing.key(node)[0], isinstance(node, syntax.DEFINITIONS)

        def has(path: str) -> bool:
            text = self._text(files, path)
            if not re.search(rf"\b(?:def|class) +{name}\b" if is_function else rf"(?m)^{re.escape(name)} *[:=]", text):
                return False
            names = [dotted for dotted, _ in source.read(text).definitions]
            return not is_function or name in names or not names or (
                pairing.is_method(node) or path in near) and any(each.endswith(f".{name}") for each in names)

        shown = [place.path for place in self.shown if name in place.name.split(".")]
        near = [path for path in dict.fromkeys([*shown, mentioned, *(place.path for place in self.shown), *files])
                if path in files or (path in self.project.files and not self.project.refusal(path))]
        if found := next(filter(has, near), ""):
            return found
        # A helper that is new to the shown file may share its name with one that the model has never seen.
        visible = not near or any(name in imports.of(source.read(self._text(files, path))) for path in near)
        far = list(filter(has, self.project.sources())) if is_function and (visible or name[0] != "_") else []
        return far[0] if len(far) == 1 and (visible or not self.description) else ""


def _without(reply: source.Source, nodes: Sequence[ast.stmt], code: str) -> str:
    if not nodes:
        return code
    edits = [source.Edit(syntax.first_line(node) - 1, syntax.last_line(node), []) for node in nodes]
    return reply.edited(edits).removeprefix("if 1:\n")


def undefined(project: Project, path: str, text: str) -> set[str]:
    """The names that the changed statements of a file use, and that nothing in it defines."""
    old, new = source.read(project.text(path)), source.read(text)
    had = {old.text(node) for node in old.tree.body}
    changed = [node for node in new.tree.body if new.text(node) not in had]
    names = statements.uses(*changed) - statements.BUILTINS - set(imports.of(new))
    names -= {name for name, _ in new.definitions} | {name for name in names if name.startswith("__")}
    if not names or "*" in imports.of(new):
        return set()
    return set(names - statements.binds(*new.tree.body) - statements.uses(*old.tree.body))


def changed_places(before: Project, files: Files) -> list[Place]:
    places = []
    for path, text in files.items():
        old, new = source.read(before.text(path)), source.read(text)
        had = {(name, old.text(node)) for name, node in outline.units(old)}
        places += [Place(path, name) for name, node in outline.units(new) if (name, new.text(node)) not in had]
    return list(dict.fromkeys(places))


def written(project: Project, files: Files) -> str:
    """The changed definitions as one module, so that a score is of the agents' code and not of the project's."""
    nodes: list[ast.stmt] = []
    given: set[str] = set()
    for path, text in files.items():
        names = {place.name for place in changed_places(project, {path: text})}
        changed = [node for name, node in outline.units(source.read(text)) if name in names]
        given |= statements.uses(*changed) - statements.BUILTINS - undefined(project, path, text)
        nodes += map(copy.copy, changed)
    for number, node in enumerate(nodes):
        if isinstance(node, syntax.DEFINITIONS):
            node.name += f"_{number}"  # Two classes or files may use one name, and that redefines nothing.
    found = [*(f"{name} = None" for name in sorted(given - statements.binds(*nodes))), *map(ast.unparse, nodes)]
    return "\n\n\n".join(found or ["pass"]) + "\n" if files else ""


def does_nothing(project: Project, files: Files) -> bool:
    """Whether all that was written is placeholders, or new files of imports alone."""
    if all(path not in project.files and shape.is_empty(source.read(text).tree) for path, text in files.items()):
        return True
    nodes = [dict(outline.units(source.read(files[path])))[name] for path, name in changed_places(project, files)]
    return bool(nodes) and all(isinstance(node, syntax.FUNCTIONS) and statements.is_hollow(node) for node in nodes)
