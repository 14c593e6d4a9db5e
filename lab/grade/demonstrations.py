"""Leaves out the lines with which a student tries the work, such as `print(is_leap(int(input())))`.

They run when the file is imported, and there is nobody to type. Only whole top-level statements are left out,
and each becomes blank lines, so that a failure still names the student's own line. Nothing is ever corrected.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Callable, Collection, Sequence

from parts.analysis import statements, syntax
from parts.analysis.statements import BUILTINS, IMPORTS, Statement
from parts.analysis.syntax import DEFINITIONS

READERS = frozenset({"input", "stdin", "getpass", "fileinput"})
TEXT = r"""(?:"[^"\n]*"|'[^'\n]*')"""
PAUSE = re.compile(rf"^([ \t]*)input\( *{TEXT}? *\)[ \t]*(?:#.*)?(?:\n\s*)?\Z", re.MULTILINE)


def module_versions(code: str, names: Sequence[str]) -> list[str]:
    r"""`code` without its demonstration, in three readings: the likeliest, the most careful, and the boldest.

    With no `names`, every definition is wanted.

    >>> module_versions("T = [7]\ndef f(i): return T[i]\nprint(f(0))\nT.pop()\nn = input()\nprint(f(n))", ["f"])
    ... # doctest: +NORMALIZE_WHITESPACE
    ['T = [7]\ndef f(i): return T[i]\n\nT.pop()\n\n',
     'T = [7]\ndef f(i): return T[i]\nprint(f(0))\nT.pop()\n\n',
     'T = [7]\ndef f(i): return T[i]\n\n\n\n']
    """
    parsed = statements.parsed(code)
    definitions = [each for each in parsed if isinstance(each.node, DEFINITIONS)]
    names = names or sorted(statements.bound(definitions))
    wanted = statements.needed(parsed, names) - BUILTINS | set(names)
    end = max((each.node.lineno for each in parsed if each.binds & wanted and _defines(each, names)), default=0)
    loose = [each for each in parsed if _is_loose(each, end)]
    classes = statements.bound(each for each in definitions if isinstance(each.node, ast.ClassDef)) - set(names)
    data = wanted & (statements.bound(loose) | classes) - set(names)
    readers = _leading_to(READERS | statements.bound(filter(_reads_stdin, definitions)), definitions)
    changers = _leading_to(data, [each for each in definitions if not each.binds.intersection(names)])

    def waits(each: Statement) -> bool:
        return _reads_stdin(each) or bool(each.uses & (READERS if each.binds & wanted else readers))

    def may_show(each: Statement) -> bool:
        is_trial = each.node.lineno > end or bool(each.uses.intersection(names))
        return waits(each) or is_trial and not each.binds & wanted

    def shows(each: Statement) -> bool:
        return waits(each) or may_show(each) and not each.uses & changers

    return [_blanked(code, _with_followers(loose, test, wanted)) for test in (shows, waits, may_show)]


def without_pause(program: str) -> str:
    r"""A whole program without the bare `input()` on its last line, which only keeps a window open.

    >>> without_pause('print(1)\ninput("Press Enter")\n')
    'print(1)\npass\n'
    """
    return PAUSE.sub(r"\1pass\n", program)


def _defines(statement: Statement, names: Sequence[str]) -> bool:
    return isinstance(statement.node, DEFINITIONS) or bool(statement.binds.intersection(names))


def _is_loose(statement: Statement, end: int) -> bool:
    """Whether it does something when the file is imported. After the line `end`, an import may be the demo's own."""
    node = statement.node
    if all(isinstance(part, IMPORTS) for part in statement.nodes):
        return node.lineno > end and not statement.text.rstrip().endswith("*")
    return not (isinstance(node, DEFINITIONS) or statements.is_main_guard(node) or statements.is_text(node))


def _leading_to(targets: Collection[str], definitions: Sequence[Statement]) -> set[str]:
    """`targets`, and the definitions that use one of them, however indirectly."""
    users: dict[str, set[str]] = {}
    for each in definitions:
        for name in each.uses:
            users.setdefault(name, set()).update(each.binds)
    found, waiting = set(targets), list(targets)
    for name in waiting:
        waiting += users.get(name, set()) - found
        found |= users.get(name, set())
    return found


def _reads_stdin(statement: Statement) -> bool:
    return "sys.stdin" in statement.text and any(
        isinstance(node, ast.Attribute) and node.attr == "stdin" for node in syntax.walk(statement.nodes))


def _with_followers(loose: Sequence[Statement], chosen: Callable[[Statement], bool],
                    wanted: set[str]) -> list[Statement]:
    """The chosen statements, and the later ones that use what those would have set."""
    found, unset = [], set[str]()
    for each in loose:
        if chosen(each) or each.uses & unset:
            found.append(each)
            unset |= each.binds - wanted
        else:
            unset -= each.binds
    return found


def _blanked(code: str, spare: Sequence[Statement]) -> str:
    lines = code.split("\n")
    for each in spare:
        for index in range(syntax.first_line(each.nodes[0]) - 1, syntax.last_line(each.nodes[-1])):
            lines[index] = ""
    return "\n".join(lines)
