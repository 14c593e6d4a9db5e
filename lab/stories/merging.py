"""Joins programs that were written separately into one, without running them.

Where two parts mean different things by one name, the later is renamed. Whatever a part does as it
starts, such as a menu or a demonstration, is put behind a switch. So importing the program only
defines things, and `python solution.py 2` behaves as part 2 did alone. Comments are not kept.
"""

from __future__ import annotations

import ast
import builtins
import itertools
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from lab.stories import renaming
from parts.analysis import syntax

SWITCH = "PART"
OPENING = f'import sys\n\n{SWITCH} = sys.argv.pop(1) if __name__ == "__main__" and len(sys.argv) > 1 else None'
MAIN_GUARDS = ("__name__ == '__main__'", "'__main__' == __name__")
IMPORTS = (ast.Import, ast.ImportFrom)
DECLARATIONS = (*IMPORTS, *syntax.DEFINITIONS)
BY_TEXT = {"globals", "eval", "exec"}
BUILT_IN = "built-in"


class Part(NamedTuple):
    number: int
    title: str
    code: str


class Merged(NamedTuple):
    code: str
    renamed: dict[int, dict[str, str]]  # part -> old name -> new name
    unresolved: list[str]  # possible clashes that renaming cannot rule out


def merge(parts: Sequence[Part]) -> Merged:
    """One program. Raises SyntaxError if a part is not Python."""
    bodies = {part.number: syntax.parse(part.code).body for part in parts}
    renamed = _new_names(bodies)
    unresolved = [doubt for number, body in bodies.items() for doubt in _doubts(number, body, renamed[number])]
    futures = sorted({ast.unparse(node) for body in bodies.values() for node in body if _is_future(node)})
    sections = ['"""One program in parts. Import it, or run one part with `python solution.py NUMBER`."""',
                "\n".join([*futures, OPENING])]
    for part in parts:
        body = _switched([node for node in bodies[part.number] if not _is_future(node)], part.number)
        renaming.rename([node for block in body for node in block.statements], renamed[part.number])
        sections += [f"# Part {part.number}: {' '.join(part.title.split())}", *(block.text() for block in body)]
    return Merged("\n\n".join([*sections, _menu(parts)]) + "\n", renamed, unresolved)


class Block(NamedTuple):
    """Statements that run always, or only when part `number` is asked for."""

    statements: list[ast.stmt]
    number: int | None

    def text(self) -> str:
        body = self.statements
        if self.number is not None:
            body = [ast.If(ast.parse(f"{SWITCH} == '{self.number}'", mode="eval").body, body, [])]
        return ast.unparse(ast.Module(body, []))


def _new_names(bodies: Mapping[int, list[ast.stmt]]) -> dict[int, dict[str, str]]:
    """A name stays with whoever cannot give it up: a built-in, a package, or else the first part to use it."""
    ours = ast.parse(f"{OPENING}\n{_menu([])}").body
    meanings = {number: _meanings(number, body) for number, body in {0: ours, **bodies}.items()}
    owner: dict[str, str] = {}
    for name, meaning in itertools.chain.from_iterable(each.items() for each in meanings.values()):
        if name not in owner or meaning in (BUILT_IN, f"import {name}"):
            owner[name] = meaning
    taken = {getattr(node, field, None) for body in bodies.values() for node in ast.walk(ast.Module(body, []))
             for field in ("id", "name", "arg", "asname")}
    renamed: dict[int, dict[str, str]] = {number: {} for number in bodies}
    for number, new in renamed.items():
        for name, meaning in meanings[number].items():
            if meaning not in (owner[name], BUILT_IN) and not name[:2] == name[-2:] == "__":
                choices = (f"{name}_{number}{'_' * extra}" for extra in itertools.count())
                new[name] = next(choice for choice in choices if choice not in taken)
                taken.add(new[name])
    return renamed


def _meanings(number: int, body: Sequence[ast.stmt]) -> dict[str, str]:
    """What each module-level name stands for. Parts agree on a name only if they import the same thing."""
    sources = {alias: node for node in syntax.statements(body) if isinstance(node, IMPORTS) for alias in node.names}
    found = renaming.mentions(body)
    meanings: dict[str, str] = {}
    for name, node, _, _ in (each for each in found if each.binds and each.name != "*"):
        meaning = _imported(node, sources[node]) if isinstance(node, ast.alias) else f"part {number}"
        meanings[name] = meaning if meanings.get(name, meaning) == meaning else f"part {number}"
    return {**{each.name: BUILT_IN for each in found if hasattr(builtins, each.name)}, **meanings}


def _imported(alias: ast.alias, source: ast.Import | ast.ImportFrom) -> str:
    if isinstance(source, ast.ImportFrom):
        return f"from {source.module} import {alias.name}"
    return f"import {alias.name if alias.asname else alias.name.partition('.')[0]}"


def _doubts(number: int, body: Sequence[ast.stmt], renamed: Mapping[str, str]) -> list[str]:
    used = {each.name for each in renaming.mentions(body)}
    doubts = [f"Part {number} uses `import *`, which may replace names of other parts."] if "*" in used else []
    if renamed and used & BY_TEXT:
        doubts.append(f"Part {number} calls {min(used & BY_TEXT)}(), where text may still hold a name's old spelling.")
    return doubts


def _switched(body: Sequence[ast.stmt], number: int) -> list[Block]:
    """The part's statements in their own order, with each that acts, or depends on one that does, behind the switch."""
    own = {each.name for each in renaming.mentions(body) if each.binds}
    risky = {"input", "open", "sys"} | {node.name for node in body if isinstance(node, syntax.FUNCTIONS)}
    withheld: set[str] = set()  # names that are set only behind the switch
    blocks: list[Block] = []
    acted = False
    for statement in body:
        now = [each for each in renaming.mentions([statement]) if not each.deferred]
        reads = {each.name for each in now if not each.binds}
        acts = bool(reads & withheld) or _acts(statement, reads, own if acted else risky)
        if acts:
            acted = True
            withheld |= {each.name for each in now if each.binds}
        switch = number if acts else None
        if not blocks or blocks[-1].number != switch:
            blocks.append(Block([], switch))
        blocks[-1].statements.extend(_unguarded(statement))
    return blocks


def _acts(statement: ast.stmt, reads: set[str], risky: set[str]) -> bool:
    """Whether a statement does more than define things. A value that is made from `risky` names may."""
    if isinstance(statement, DECLARATIONS):
        return False
    nodes = syntax.walk([statement], closed=renaming.CALLABLES)
    calls = any(isinstance(node, ast.Call) for node in nodes)
    if isinstance(statement, (ast.Assign, ast.AnnAssign)):
        return bool(reads & risky) and any(isinstance(node, (ast.Call, ast.Subscript, ast.Attribute)) for node in nodes)
    return calls or "__name__" in reads or not isinstance(statement, (ast.Expr, ast.If, ast.Try, ast.Pass))


def _unguarded(statement: ast.stmt) -> list[ast.stmt]:
    if isinstance(statement, ast.If) and ast.unparse(statement.test) in MAIN_GUARDS:
        return statement.body
    return [statement]


def _is_future(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.ImportFrom) and statement.module == "__future__"


def _menu(parts: Sequence[Part]) -> str:
    lines = ["Run one part with: python solution.py NUMBER", *(f"  {part.number}  {part.title}" for part in parts)]
    numbers = [str(part.number) for part in parts]
    return "\n".join([f'if __name__ == "__main__" and {SWITCH} not in {numbers}:',
                      *(f"    print({line!r})" for line in lines)])
