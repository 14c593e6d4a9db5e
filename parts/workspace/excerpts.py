"""Quotes the likeliest places, with what a reader needs around them, within a budget of tokens.

Code is quoted whole, since the model must write it back. Docstrings are cut, since it need not.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from parts.analysis import statements, syntax
from parts.analysis.statements import IMPORTS
from parts.workspace import outline, source
from parts.workspace.outline import Place, tokens
from parts.workspace.source import Source

MOST_PLACES = 8
DOCSTRING = 160  # characters kept, of each but the first place's
FIRST_DOCSTRING = 600
STUB_DOCSTRING = 2000  # It is all that says what to write.
BACKGROUND = 800  # characters of constants and signatures around the places
PIECE = 400  # characters of any one of those, or of the imports
NEIGHBOURS = 8
FEW = 3  # With so few definitions, what a file says about itself is about them.


class Excerpt(NamedTuple):
    path: str
    about: str  # what the file's own strings say
    code: str


def choose(text: Callable[[str], str], ranked: Sequence[Place], budget: int) -> list[Place]:
    """The first places that fit. The very first is always among them, whatever its size."""
    chosen: list[Place] = []
    for place in list(dict.fromkeys(ranked))[:3 * MOST_PLACES]:
        size = sum(tokens(each.about + each.code) for each in quote(text, [*chosen, place]))
        if not chosen or (size <= budget and len(chosen) < MOST_PLACES):
            chosen.append(place)
    return chosen


def quote(text: Callable[[str], str], places: Sequence[Place]) -> list[Excerpt]:
    """An excerpt of each file that `places` are in. `text` gives a file's text."""
    found = []
    for path in dict.fromkeys(place.path for place in places):
        file, names = source.read(text(path)), [place.name for place in places if place.path == path]
        if file.broken and not file.tree.body:
            found.append(Excerpt(path, "", syntax.normalized(text(path))))
        else:
            first = places[0].name if path == places[0].path else None
            found.append(Excerpt(path, _about(file) if first is not None else "", _code(file, names, first)))
    return found


def _about(file: Source) -> str:
    strings = [ast.literal_eval(file.text(node).strip()) for node in file.tree.body
               if statements.is_text(node) and not file.shares_a_line(node)]
    few = sum(isinstance(node, syntax.DEFINITIONS) for node in file.tree.body) <= FEW
    return re.sub(r"\s*\n\s*", "\n", "\n".join(strings)).strip()[:2 * FIRST_DOCSTRING] if few else ""


def _code(file: Source, names: Sequence[str], first: str | None) -> str:
    units = outline.units(file)
    shown = {node: _cut(file, node, name == first) for name, node in units if name in names}
    used = source.names_in(*shown)
    # A stub has no code to show what it may use, and a file with no place chosen is quoted for its shape.
    lost = "" in names or any(statements.is_hollow(node) for name, node in units if name == first)
    room = BACKGROUND
    for node, text in _background(file, names, used, first if lost else None):
        if node not in shown and len(text) <= min(room, PIECE):
            shown[node], room = text, room - len(text)
    for _, node in file.definitions:
        inside = range(node.lineno + 1, syntax.last_line(node) + 1)
        if isinstance(node, ast.ClassDef) and any(each.lineno in inside for each in shown):
            header = file.lines[syntax.first_line(node) - 1:source.header_end(file, node)]
            shown[node] = syntax.normalized("".join(header))
    imported = [_import(node, None if lost else used) for node in file.tree.body if isinstance(node, IMPORTS)]
    text = "\n".join(filter(None, imported)) + "\n"
    text = text[:PIECE].rpartition("\n")[0]
    for node in sorted(shown, key=lambda node: node.lineno):
        text += ("\n" if text.endswith((":", "...")) else "\n\n") + shown[node].rstrip()
    return text.strip("\n")


def _background(file: Source, names: Sequence[str], used: set[str], lost: str | None) -> Iterator[tuple[ast.stmt, str]]:
    """What helps to read the places `names`, most helpful first. `lost` is a place with no code of its own."""
    owners = {name.rpartition(".")[0] for name in names}
    units = outline.units(file)
    for name, node in units:
        owner, _, short = name.rpartition(".")
        if short in used and (owner in owners or (source.assigned(node) and not owner)):
            yield node, _signature(file, node)
    if lost is None and "" not in names:
        return
    line = next((node.lineno for name, node in units if name == lost), 0)
    kin = sorted(((name, node) for name, node in units if name.rpartition(".")[0] in owners),
                 key=lambda unit: abs(unit[1].lineno - line))
    yield from ((node, _cut(file, node, False)) for name, node in kin if name.endswith(".__init__"))
    if line:  # A neighbour shows how things are done here.
        yield from ((node, _cut(file, node, False)) for _, node in kin[1:2])
    yield from ((node, _signature(file, node)) for name, node in (units if "" in names else kin[:NEIGHBOURS])
                if "." not in name or not name.endswith("__"))


def _import(node: ast.Import | ast.ImportFrom, used: set[str] | None) -> str:
    names = [each for each in node.names if used is None or (each.asname or each.name.partition(".")[0]) in used]
    trimmed = ast.Import(names) if isinstance(node, ast.Import) else ast.ImportFrom(node.module, names, node.level)
    return ast.unparse(trimmed) if names else ""


def _signature(file: Source, node: ast.stmt) -> str:
    if not isinstance(node, syntax.DEFINITIONS) or source.is_one_liner(file, node):
        return file.text(node)
    return syntax.normalized("".join(file.lines[node.lineno - 1:source.header_end(file, node)])).rstrip() + " ..."


def _cut(file: Source, node: ast.stmt, is_first: bool) -> str:
    """A statement's text, with no more of its docstring than it is worth."""
    text = source.docstring(node) if isinstance(node, syntax.FUNCTIONS) else None
    if text is None:
        return file.text(node)
    most = STUB_DOCSTRING if statements.is_hollow(node) else FIRST_DOCSTRING if is_first else DOCSTRING
    whole = file.text(text).rstrip()
    kept = whole[:max(most, whole.find("\n", whole.find("\n") + 1) + 1)].rpartition("\n")[0].rstrip()
    if len(whole) <= most or not kept or not whole.endswith(('"""', "'''")):
        return file.text(node)
    return file.text(node).replace(whole, f"{kept}\n{file.indent(text)}{whole[-3:]}", 1)


def interface(text: Callable[[str], str], places: Sequence[Place]) -> list[Excerpt]:
    """The signatures of the public `places`, each under its class."""
    found = []
    for path in dict.fromkeys(place.path for place in places):
        file = source.read(text(path))
        names = [place.name for place in places if place.path == path and not re.search(r"\b_[^_]", place.name)]
        names += [f"{name.rpartition('.')[0]}.__init__" for name in names if "." in name]
        lines = [_signature(file, node).rstrip() for name, node in file.definitions
                 if any(f"{each}.".startswith(f"{name}.") for each in names)]
        found.append(Excerpt(path, "", re.sub(r"(?m)^(class .*:) \.\.\.(?=\n\s)", r"\1", "\n".join(lines))))
    return [each for each in found if each.code]
