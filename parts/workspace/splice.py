"""Puts the definitions that a model wrote into a file, and leaves every other byte as it was.

Each statement of the reply is paired with the one that it stands for, by name. A pair that differs is a
replacement, a statement with no partner is an addition, and a class is merged member by member. What the reply
does not mention stays, so a model may leave out all that it does not change.
"""

from __future__ import annotations

import ast
import difflib
import re
from collections.abc import Sequence
from typing import NamedTuple

from parts.analysis import syntax
from parts.analysis.statements import IMPORTS, is_hollow
from parts.analysis.syntax import DEFINITIONS, first_line, last_line
from parts.dialogue.project_prompts import UNFINISHED
from parts.workspace import blocks, fitting, imports, pairing, placeholders, placing, removals, source
from parts.workspace.pairing import Partner
from parts.workspace.source import Edit, Source, assigned, names_in


class Spliced(NamedTuple):
    text: str
    changed: tuple[str, ...] = ()  # the dotted names of what was replaced or added
    notes: tuple[str, ...] = ()  # for the user: what was removed, and what of the reply was not used
    problems: tuple[str, ...] = ()  # for the model: why some of its reply could not be used


def revise(old: str, reply: str, description: str = "", program: bool = False) -> Spliced:
    r"""The single file `old`, changed by a model's `reply`. A reply with no code gives no text.

    >>> revise("def f(): return 1  # one\n\ndef g(): return 2\n", "```python\ndef g(): return 3\n```").text
    'def f(): return 1  # one\n\ndef g(): return 3\n'
    """
    written = blocks.read(reply)
    found = [block.code for block in written] or [reply]
    done = Spliced(old)
    # Beside definitions, a block that has none is an example of use.
    for code in [code for code in found if re.search(r"\b(def|class) \w+ *[(:]", code)] or found[:1]:
        try:
            more = splice(done.text, code, program=program, keep_examples=False)
        except SyntaxError as error:
            more = Spliced(done.text, problems=(in_words(error),))
        done = Spliced(more.text, done.changed + more.changed, done.notes + more.notes, more.problems)
    for name in sorted(removals.asked(description, reply)):
        if removal := removals.find({"": done.text}, name):
            text = done.text if removal.users else removal.files[""]
            done = done._replace(text=text, notes=(*done.notes, str(removal)))
    if written and written[-1].open:
        done = done._replace(problems=(*done.problems, UNFINISHED))
    return done if written or done.changed else Spliced("")


def in_words(error: SyntaxError) -> str:
    return f"SyntaxError: {error.msg}: {(error.text or '').strip()[:100]}"


def splice(old: str, new: str, *, focus: Sequence[str] = (), program: bool = False,
           keep_examples: bool = True) -> Spliced:
    """`old` with the statements of `new`. Raises SyntaxError if `new` is not Python.

    `focus` names the definitions that the model was shown, which settles where a bare method belongs. In a
    `program`, top-level lines that read and print are no demonstration. A docstring's examples may be tests.
    """
    before, reply = source.read(old), placeholders.read(new)
    if not before.tree.body and (before.broken or not old.strip()):
        return _whole(old, reply)
    merge = Merge(before, reply, focus, program, keep_examples)
    merge.block(before.tree, reply.tree.body, "")
    edits = imports.needed(before, reply, merge.taken, merge.edits) + merge.edits
    text = source.BOM * old.startswith(source.BOM) + before.edited(edits)
    return Spliced(text, tuple(merge.changed), tuple(merge.notes), tuple(merge.problems))


def _whole(old: str, reply: Source) -> Spliced:
    """A new file, or one so broken that it has no tree to splice into."""
    names = tuple(name for name, _ in reply.definitions)
    lost = set(re.findall(r"(?m)^[ \t]*(?:async +)?(?:def|class) +(\w+)", old)) - {n.split(".")[-1] for n in names}
    if lost:
        return Spliced(old, problems=(f"Write the whole file, with {', '.join(sorted(lost))}.",))
    text = "".join(reply.lines).replace("\n", source.read(old).newline)
    return Spliced(source.BOM * old.startswith(source.BOM) + text, names)


class Merge:
    """Gathers the edits that take a file to what a reply says."""

    def __init__(self, old: Source, new: Source, focus: Sequence[str], program: bool, keep_examples: bool) -> None:
        self.old, self.new, self.focus, self.program, self.keep_examples = old, new, focus, program, keep_examples
        self.edits: list[Edit] = []
        self.taken: list[ast.stmt] = []  # the reply's statements that were used
        self.changed: list[str] = []
        self.notes: list[str] = []
        self.problems: list[str] = []

    def block(self, owner: syntax.Block, body: Sequence[ast.stmt], prefix: str) -> None:
        """Merge `body` into a module or a class."""
        nodes = pairing.meant(body)
        if not prefix and self.program and pairing.is_script(owner.body) and pairing.is_script(body):
            nodes = [node for node in body if node in nodes or assigned(node)]
            partners = self.script(nodes)
        else:
            partners = [self.partner(owner, node, prefix) for node in nodes]
        for index, (node, found) in enumerate(zip(nodes, partners)):
            if found:
                self.replace(*found, node)
            elif not prefix and pairing.is_method(node) and (home := self.home(partners)):
                self.add(home[1], node, f"{home[0]}.")
            elif not prefix and not self.program and pairing.is_demo(self.old, node, nodes, self.focus):
                self.notes.append(f"left out of the reply, as a demonstration: {self.new.title(node)}")
            else:
                beside = [each[1] if each and each[1] in owner.body else None for each in partners]
                self.add(owner, node, prefix, list(filter(None, beside[:index])), list(filter(None, beside[index:])))

    def partner(self, owner: syntax.Block, node: ast.stmt, prefix: str) -> Partner | None:
        return pairing.partner(self.old, owner, prefix, self.new, node, self.focus, self.program)

    def script(self, nodes: Sequence[ast.stmt]) -> list[Partner | None]:
        """A script's top-level lines are one piece of logic, so the reply's stand in for all of the old ones."""
        old = [each for each in self.old.tree.body
               if not (isinstance(each, (*DEFINITIONS, *IMPORTS)) or pairing.is_filler(each))]
        matcher = difflib.SequenceMatcher(None, [*map(ast.dump, old)], [*map(ast.dump, nodes)], False)
        same = {nodes[b + n]: old[a + n] for a, b, size in matcher.get_matching_blocks() for n in range(size)}
        gone = [each for each in old if each not in same.values() and (
            not assigned(each) or names_in(each) & pairing.TALKS or assigned(each) in map(assigned, nodes))]
        if gone and placeholders.omissions("".join(line for line in self.new.lines if line.startswith("#"))):
            return [self.partner(self.old.tree, node, "") for node in nodes]
        for each in gone:
            self.edits.append(Edit(first_line(each) - 1, last_line(each), []))
        return [self.partner(self.old.tree, node, "") if isinstance(node, DEFINITIONS)
                else Partner("", same[node]) if node in same else None for node in nodes]

    def home(self, partners: Sequence[Partner | None]) -> tuple[str, ast.ClassDef] | None:
        """The class for a new method that came without one."""
        classes = {name: node for name, node in self.old.definitions if isinstance(node, ast.ClassDef)}
        near = [*(each[0] for each in partners if each), *self.focus, *(classes if len(classes) == 1 else ())]
        names = [owner for name in near for owner in (name, name.rpartition(".")[0]) if owner in classes]
        return (names[0], classes[names[0]]) if names else None

    def replace(self, name: str, was: ast.stmt, now: ast.stmt) -> None:
        if isinstance(was, ast.ClassDef) and isinstance(now, ast.ClassDef) and not (
                source.is_one_liner(self.old, was) and not is_hollow(now)):
            self.class_header(name, was, now)
            self.block(was, now.body, f"{name}.")
        elif is_hollow(now) > is_hollow(was) or pairing.is_same(was, now, self.keep_examples):
            return
        elif placeholders.is_partial(self.new, now, self.old, was):
            self.problems.append(f"Part of {name} was left out. Write all of it.")
        elif self.old.shares_a_line(was):
            self.problems.append(f"{name} shares its line with another statement, and cannot be changed.")
        else:
            lines = fitting.replacement(self.old, was, self.new, now, self.keep_examples)
            self.edit(now, name, Edit(first_line(was) - 1, last_line(was), lines))

    def class_header(self, name: str, was: ast.ClassDef, now: ast.ClassDef) -> None:
        """A bare `class X:` is only a shell around methods. Bases and decorators change where they are given."""
        def differ(old: Sequence[ast.AST], new: Sequence[ast.AST]) -> bool:
            return bool(new) and [*map(ast.dump, old)] != [*map(ast.dump, new)] and not any(
                isinstance(each, ast.Constant) for each in new)

        def take(start: int, stop: int, first: int, last: int) -> None:
            lines = [self.old.indent(was) + line.removeprefix(self.new.indent(now)).rstrip() + self.old.newline
                     for line in self.new.lines[first - 1:last]]
            self.edit(now, name, Edit(start - 1, stop, lines))

        if differ(was.decorator_list, now.decorator_list):
            take(first_line(was), was.lineno - 1, first_line(now), now.lineno - 1)
        if differ([*was.bases, *was.keywords], [*now.bases, *now.keywords]):
            if source.is_one_liner(self.old, was) == source.is_one_liner(self.new, now):
                take(was.lineno, source.header_end(self.old, was), now.lineno, source.header_end(self.new, now))
            else:
                self.problems.append(f"Write class {name} with its body on lines of its own.")

    def add(self, owner: syntax.Block, node: ast.stmt, prefix: str, earlier: Sequence[ast.stmt] = (),
            later: Sequence[ast.stmt] = ()) -> None:
        """`earlier` and `later` are the old statements that stand above and below `node` in the reply."""
        name = prefix + pairing.key(node)[0] if pairing.key(node) else self.new.title(node)
        if pairing.is_method(node) and not prefix:
            self.problems.append(f"Write {name} inside its class.")
        elif not (is_hollow(node) and name in imports.of(self.old)):
            self.edit(node, name, placing.addition(self.old, owner, self.new, node, earlier, later))
            self.edits += placing.opening(self.old, owner) if isinstance(owner, ast.ClassDef) else []

    def edit(self, node: ast.stmt, name: str, edit: Edit) -> None:
        self.edits.append(edit)
        self.taken.append(node)
        self.changed.append(name)
