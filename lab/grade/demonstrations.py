"""Leaves out the lines with which a student tries the work, such as `print(is_leap(int(input())))`.

They run when the file is imported, and there is nobody to type. Only whole top-level statements are left out,
and each becomes blank lines, so that a failure still names the student's own line. Nothing is ever corrected.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Collection, Sequence

from parts.analysis import statements, syntax
from parts.analysis.statements import BUILTINS, IMPORTS, Statement
from parts.analysis.syntax import DEFINITIONS

READERS = frozenset({"input", "stdin", "getpass", "fileinput"})
PAUSE = re.compile(r"^([ \t]*)input\(.*\)[ \t]*(?:#.*)?\s*\Z", re.MULTILINE)


def module_versions(code: str, names: Sequence[str]) -> list[str]:
    r"""`code` without all that looks like a demonstration, then without only what waits for input.

    The second is for a file in which the first took too much. With no `names`, every definition is wanted.

    >>> module_versions("def f(x): return x\nprint(f(1))\nn = input()\nprint(f(n))\n", ["f"])
    ['def f(x): return x\n\n\n\n', 'def f(x): return x\nprint(f(1))\n\n\n']
    """
    parsed = statements.parsed(code)
    loose = [each for each in parsed
             if not (isinstance(each.node, (*DEFINITIONS, *IMPORTS)) or statements.is_main_guard(each.node)
                     or statements.is_text(each.node))]
    if not loose:
        return [code]
    definitions = [each for each in parsed if isinstance(each.node, DEFINITIONS)]
    names = names or sorted(statements.bound(definitions))
    wanted = statements.needed(parsed, names) - BUILTINS | set(names)
    data = wanted & statements.bound(loose) | {each.node.name for each in definitions
                                               if isinstance(each.node, ast.ClassDef)} & wanted - set(names)
    readers = _leading_to(READERS | statements.bound(filter(_reads_stdin, definitions)), definitions)
    changers = _leading_to(data, [each for each in definitions if not each.binds.intersection(names)])
    end = max((each.node.lineno for each in definitions if each.binds & wanted), default=0)

    def waits(each: Statement) -> bool:
        return _reads_stdin(each) or bool(each.uses & (READERS if each.binds & wanted else readers))

    def shows(each: Statement) -> bool:
        is_trial = each.node.lineno > end or bool(each.uses.intersection(names))
        return waits(each) or is_trial and not (each.binds & wanted or each.uses & changers)

    return [_blanked(code, _with_followers(loose, [test(each) for each in loose], wanted)) for test in (shows, waits)]


def without_pause(program: str) -> str:
    r"""A whole program without the bare `input()` on its last line, which only keeps a window open.

    >>> without_pause('print(1)\ninput("Press Enter")\n')
    'print(1)\npass\n'
    """
    return PAUSE.sub(r"\1pass\n", program)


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


def _with_followers(loose: Sequence[Statement], chosen: Sequence[bool], wanted: set[str]) -> list[Statement]:
    """The chosen statements, and the later ones that use what those would have set."""
    found, unset = [], set[str]()
    for each, is_chosen in zip(loose, chosen):
        if is_chosen or each.uses & unset:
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
