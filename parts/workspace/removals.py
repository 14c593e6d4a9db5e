"""Removes the definitions that a description asks to. It takes only what is plain: a wrong guess deletes code."""

from __future__ import annotations

import ast
import re
from collections.abc import Mapping
from typing import NamedTuple

from parts.analysis import syntax
from parts.workspace import source
from parts.workspace.source import Edit

KIND = r"(?:functions?|methods?|class(?:es)?|helpers?|constants?)"
NAME = r"`?[A-Za-z_]\w*(?:\.\w+)*(?:\(\))?`?"
ASKED = re.compile(
    rf"(?i)(?<!not )(?<!n't )(?<!never )\b(?P<verb>remove|delete|drop|rename|get rid of) "
    rf"(?:(?:the|both|unused|old|obsolete|deprecated|dead) )*(?P<before>{KIND} )?"
    rf"(?P<names>{NAME}(?:(?:,| and|, and) {NAME})*)(?P<after> {KIND})?(?![\w'’`(]| (?:call|argument|parameter))")
# What may follow a name that is all that is to go. In "the `a` check" or "`a` from the result" it is not.
ENDS = re.compile(r"(?im)[.,;:]? *$|[.,;:] | (?:\(|(?:and|as|because|since|which|too|entirely|completely)\b"
                  r"|(?:from|in) (?:\S+\.py\b|the (?:\w+ )?(?:class|module|file|package|project|code)\b))")
CODE_LIKE = re.compile(r"[`_(.]|[a-z][A-Z]")


class Removal(NamedTuple):
    path: str
    name: str  # dotted
    files: dict[str, str]  # without the definition, and without the imports of it
    users: list[str]  # the files that still need it

    def __str__(self) -> str:
        return f"{self.name} was {'not removed, as it is still used' if self.users else 'removed, as asked'}"


def asked(description: str, reply: str = "") -> set[str]:
    """The names that are to go. One that the model's `reply` defines stays, as it read the wish in another way.

    >>> sorted(asked("Remove `a` and old_b, and delete the class C. Do not remove d(). Drop duplicates from lists."))
    ['C', 'a', 'old_b']
    """
    names = set()
    description = re.sub(r"(?i),? and (?=remove|delete|drop|rename)", ". ", description)
    for found in ASKED.finditer(description):
        listed = re.split(r", and | and |, ", found["names"])
        sure = found["before"] or found["after"] or found["verb"].lower() == "rename"
        if not sure and description[found.end():].strip() not in ("", "."):
            listed = list(filter(CODE_LIKE.search, listed))
            last = listed[-1] if listed else found["names"]
            if not ENDS.match(found["names"].rpartition(last)[2] + description[found.end():]):
                continue
        names |= {name.strip("`()") for name in listed}
    return {name for name in names if not re.search(rf"\b(?:def|class) +{name.rpartition('.')[2]} *[(:]", reply)}


def find(texts: Mapping[str, str], name: str) -> Removal | None:
    """How `name` would be removed from some files, given by path, if just one of them defines it."""
    short = name.rpartition(".")[2]
    files = {path: source.read(text) for path, text in texts.items() if re.search(rf"\b{short}\b", text)}
    found = [(path, dotted, node) for path, file in files.items() for dotted, node in file.definitions
             if f".{dotted}".endswith(f".{name}")]
    if len(found) != 1:
        return None
    path, dotted, node = found[0]
    start = syntax.first_line(node) - 1
    while start and not files[path].lines[start - 1].strip():
        start -= 1
    edits = {each: _unimported(file, dotted) for each, file in files.items()}
    edits[path].append(Edit(start, syntax.last_line(node), []))
    rest = {each: source.BOM * texts[each].startswith(source.BOM) + files[each].edited(edits[each]).lstrip("\r\n")
            for each in files if edits[each]}
    files |= {each: source.read(text) for each, text in rest.items()}
    users = [each for each, file in files.items() if file.broken or short in used(file.tree)]
    return Removal(path, dotted, rest, users)


def used(node: ast.AST) -> set[str]:
    """The names that `node` mentions, imports from a module, or lists in `__all__`."""
    imported = {each.name for each in syntax.walk([node]) if isinstance(each, ast.alias)}
    return source.names_in(node) | imported | source.exported(node)


def _unimported(file: source.Source, name: str) -> list[Edit]:
    edits = []
    for node in file.tree.body:
        if isinstance(node, ast.ImportFrom) and not file.shares_a_line(node):
            kept = [alias for alias in node.names if (alias.name, alias.asname) != (name, None)]
            if kept != node.names:
                line = ast.unparse(ast.ImportFrom(node.module, kept, node.level)) + file.newline
                edits.append(Edit(node.lineno - 1, syntax.last_line(node), [line] * bool(kept)))
    return edits
