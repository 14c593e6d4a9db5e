"""Mends what needs no judgement, and so no model call: a forgotten import, a wrong name, a line that stops the import.

Each mend comes with a sentence for the report. The logic is never touched, and the checks still decide.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Callable, Mapping, Sequence

from parts.analysis import statements, syntax
from parts.analysis.statements import Statement
from parts.box.checks import Outcome
from parts.dialogue import demos, imports, stubs

MOST_TRIALS = 60  # lines that `loadable` tries, at a run in the sandbox each


def mended(code: str, names: Sequence[str], stub: str = "") -> tuple[str, list[str]]:
    r"""`code` with the name that was asked for and the imports that it forgot, and a sentence for each mend.

    >>> code, mends = mended("def root(x):\n    return math.sqrt(x)\n", ["side"])
    >>> print(code, *mends, sep="\n")
    import math
    <BLANKLINE>
    <BLANKLINE>
    def side(x):
        return math.sqrt(x)
    <BLANKLINE>
    Renamed `root` to `side`, the name that was asked for.
    Added the missing `import math`.
    """
    parsed, given, mends = statements.parsed(code), stubs.parsed(stub), []
    for old, new in _misnamed(parsed, names, given).items():
        parsed = _renamed(parsed, old, new)
        mends.append(f"Renamed `{old}` to `{new}`, the name that was asked for.")
    if mends:  # Only now can its demonstration be told from it.
        parsed = statements.with_support(demos.without(parsed, names, statements.bound(given)),
                                         stubs.support(given, names))
    if lines := imports.lacking(parsed, names):
        parsed = statements.with_support(parsed, statements.parse("\n".join(lines)))
        mends += [f"Added the missing `{line}`." for line in lines]
    return (statements.join(parsed) if mends else code), mends


def loadable(code: str, names: Sequence[str], loads: Callable[[str], Outcome]) -> tuple[str, list[str]]:
    """`code` without the top-level lines that break its import, and a sentence for each. `loads` imports some code.

    What `names` need is never dropped. If the fault lies there, the code comes back as it was, as does a program.
    """
    parsed = statements.parsed(code)
    needed = statements.needed(parsed, names) - statements.BUILTINS | set(names)
    suspects = [each for each in parsed if not each.binds & needed and not statements.is_hollow(each.node)]
    if not names or not suspects or not loads(code).failed:
        return code, []

    def trial(start: Sequence[Statement]) -> Outcome:
        undefined = set(names) - statements.bound(start)
        return loads(statements.join(start) + "".join(f"{name} = None\n" for name in sorted(undefined)))

    tried = set(map(id, suspects[-MOST_TRIALS:]))
    kept: list[Statement] = []
    mends, sound = [], 0  # The first `sound` statements of `kept` are known to load.
    for each in parsed:
        if id(each) not in tried:
            kept.append(each)
            continue
        outcome = trial([*kept, each])
        if not outcome.failed:
            kept.append(each)
        elif sound < len(kept) and trial(kept).failed:
            return code, []
        else:
            line = syntax.normalized(code).split("\n")[syntax.first_line(each.node) - 1].strip()
            mends.append(f"Dropped `{line[:80]}`, which broke the import ({outcome.error[:120] or outcome.status}).")
        sound = len(kept)
    if not mends or (sound < len(kept) and loads(statements.join(kept)).failed):
        return code, []
    return statements.join(kept), mends


def _misnamed(code: Sequence[Statement], names: Sequence[str], given: Sequence[Statement]) -> dict[str, str]:
    """The name that each definition should have: it differs only in spelling, or nothing else can be meant."""
    defined = statements.bound([*code, *stubs.support(given, names)])
    defined |= statements.used(code) & statements.BUILTINS  # To take over `sum` would change what the code means by it.
    absent = [name for name in names if name not in defined]
    taken = statements.bound(given) | set(names)
    spare = {each.node.name: each for each in code if isinstance(each.node, syntax.DEFINITIONS)
             and not (each.binds & taken or statements.is_hollow(each.node) or demos.is_test(each))}
    found = {}
    for name in absent:
        options = [old for old in spare if _spelling(old) == _spelling(name)]
        options = options or (_outermost(spare) if len(names) == 1 else [])
        wanted = next((each.node for each in given if name in each.binds), None)
        if len(options) == 1 and _can_stand_for(spare[options[0]].node, wanted, name):
            found[options[0]] = name
    return found


def _outermost(definitions: Mapping[str, Statement]) -> list[str]:
    """Those that are no other's helper. A `main` only shows the others off."""
    real = {name: each for name, each in definitions.items() if name != "main"}
    helpers = {used for each in real.values() for used in each.uses - each.binds}
    return [name for name in real if name not in helpers]


def _spelling(name: str) -> str:
    return name.replace("_", "").lower()


def _can_stand_for(node: ast.stmt, wanted: ast.stmt | None, name: str) -> bool:
    """Whether it is of the stub's kind, and takes as many arguments."""
    if isinstance(node, ast.ClassDef):
        return isinstance(wanted, ast.ClassDef) or (wanted is None and name[0].isupper())
    if not (isinstance(node, syntax.FUNCTIONS) and isinstance(wanted, syntax.FUNCTIONS)):
        return wanted is None
    has, needs = (len(each.args.posonlyargs + each.args.args) for each in (node, wanted))
    return has - len(node.args.defaults) <= needs and (needs <= has or bool(node.args.vararg))


def _renamed(code: Sequence[Statement], old: str, new: str) -> list[Statement]:
    """`code` with `old` called `new`. Where either name also means something else, `new` is a second name instead."""
    source = statements.join(code)
    tree = syntax.parse(source)
    if {old, new}.isdisjoint(_inner_names(tree)):
        renamed = statements.parsed(_replaced(source, tree, old, new))
        if statements.shape(*(node for each in renamed for node in each.nodes)) == statements.shape(*tree.body):
            return renamed  # It may not be: before Python 3.12, a name in an f-string has no exact place.
    return [*code, *statements.parse(f"\n\n{new} = {old}")]


def _inner_names(tree: ast.Module) -> set[str]:
    """The names of all variables, parameters and nested definitions."""
    nodes = syntax.walk([tree])
    found = {node.id for node in nodes if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load)}
    found |= {node.arg for node in nodes if isinstance(node, ast.arg)}
    return found | {node.name for dotted, node in syntax.definitions(tree) if "." in dotted}


def _replaced(source: str, tree: ast.Module, old: str, new: str) -> str:
    """`source` with `new` wherever `old` is a name, and not a word in a string. Its `tree` is changed to match."""
    lines = source.encode().split(b"\n")  # The tree counts columns in bytes.
    places = [node for node in syntax.walk([tree]) if isinstance(node, ast.Name) and node.id == old]
    for place in sorted(places, key=lambda node: -node.col_offset):
        line = lines[place.lineno - 1]
        lines[place.lineno - 1] = line[:place.col_offset] + new.encode() + line[place.end_col_offset:]
        place.id = new
    for node in tree.body:
        if isinstance(node, syntax.DEFINITIONS) and node.name == old:
            header = lines[node.lineno - 1].decode(errors="replace")
            lines[node.lineno - 1] = re.sub(rf"\b{old}\b", new, header, count=1).encode()
            node.name = new
    return b"\n".join(lines).decode(errors="replace")
