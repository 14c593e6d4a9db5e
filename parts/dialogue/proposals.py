"""Reads three things from the tester's reply: inputs to try, its opinions of the answers, and its own solution.

A small model's tests come wrapped in its own solution, cut off, or with a blank where the answer
should be. A strong model's come with fixtures and classes. Whatever the form, the tester's solution is
taken out first, so that its tests meet only the engineer's code.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Callable, Iterable, Iterator, Sequence

from parts.analysis import packages, statements, syntax
from parts.analysis.statements import Statement
from parts.analysis.syntax import DEFINITIONS
from parts.box.checks import Check, Suite
from parts.dialogue import extract, imports, salvage, scenarios, suites
from parts.dialogue.probes import Cutter

MOST = 30
GIVEN = frozenset({"raises", "run"})  # The sandbox defines these.
FEWEST = 2  # A block with fewer inputs is an example of use, and the tests are still to come.
FEWEST_BESIDE = 4  # The same for a block that also holds a solution, counting only assertions.
REPEATS = 3  # This many old assertions in a row, and the tester has nothing more to say.
PLENTY = 10  # assertions on new inputs: twice what was asked for. A small model may go on varying one for ever.
STUTTER = 100  # characters. An assertion that only repeats itself for this long, as a made-up hash does, will not end.


def inputs(reply: str, names: Sequence[str]) -> list[str]:
    r"""What the reply asks of the code, without what it expects. Each is Python that ends in an expression.

    >>> inputs("assert f(1) == 5\nprint(len(f('')))\nassert f(3) ==", ["f"])
    ['f(1)', "f('')", 'f(3)']
    >>> inputs("s = Stack()\ns.push(1)\nassert s.pop() == 1", ["Stack"])
    ['s = Stack()\ns.push(1)\ns.pop()']
    """
    tested, unread, prose = _read(reply, names)
    entries = [*names, "run"]
    found = _standing(_probes(tested.nodes, entries), tested.theirs)
    for text in unread, "" if found else prose:
        found += _standing(([ast.Expr(call)] for call in salvage.calls(text, entries)), tested.theirs)
    return list(dict.fromkeys(found))[:MOST]


def tests(reply: str, names: Sequence[str], examples: Sequence[Check] = (), module: str = "solution",
          installed: Callable[[str], bool] = packages.is_installed) -> list[Check]:
    r"""The tester's opinions. One that only repeats an example's call is left to the example.

    Tests that need a runner are one Suite, as they were written. If that needs a package which is not
    `installed`, such as pytest, they are laid out as plain assertions instead.

    >>> tests("assert f(1) == 5\nassert f(2) == 4, 'two'\nassert f(3) == ___", ["f"], ["assert f(1) == 2"])
    ['assert f(2) == 4']
    """
    tested = _read(reply, names)[0]
    suite = suites.suite(tested, module)
    if suite and not all(map(installed, suites.packages_of(suite))):
        suite = None
    found = _standing(_opinions(tested.nodes, [*names, "run"], suite), tested.theirs)
    found = [check for check in found if all(map(installed, packages.third_party([check], [module])))]
    seen = _questions(examples, names)
    checks: list[Check] = []
    for check in found:
        if (question := _question(check, names)) not in seen:
            seen.add(question)
            checks.append(check)
    return [*checks[:MOST], suite] if suite else checks[:MOST]


def solution(reply: str, names: Sequence[str], stub: str = "") -> str:
    r"""The tester's own solution, without its tests; "" if it wrote none.

    >>> solution("def f(x): return x\nassert f(1) == 2", ["f"]), solution("assert f(1) == 2", ["f"])
    ('def f(x): return x\n', '')
    """
    blocks = [code for code in map(_statements, extract.blocks(reply) or [extract.answer(reply)])
              if suites.holds_solution(code, names)]
    is_cut = blocks and reply.count("```") % 2 and not blocks[-1][-1].binds.isdisjoint(names)
    if not blocks or is_cut or not statements.parsed(extract.code(reply, names, stub)):
        return ""  # The part of a broken function that parses is nobody's answer.
    kept = [suites.without_tests(code, names) if names else code for code in blocks]
    code = extract.code("\n".join(f"```python\n{statements.join(each)}```" for each in kept), names, stub)
    return code if statements.bound(statements.parsed(code)).issuperset(names) else ""


def enough(reply: str, names: Sequence[str] = (), examples: Sequence[Check] = ()) -> bool:
    """Whether the tester can stop: a block of tests has closed, or it has nothing new to say."""
    if _runs_on(reply, names, examples):
        return True
    if not (reply.rstrip().endswith("```") and reply.count("```") % 2 == 0):
        return False
    last = "".join(extract.blocks(reply)[-1:])
    code = _statements(last)
    if not suites.holds_solution(code, names):
        return len(inputs(last, names)) >= FEWEST
    return sum(isinstance(each.node, ast.Assert) for each in code) >= FEWEST_BESIDE


def interface(code: str) -> tuple[tuple[str, ...], str]:
    r"""The public names in `code`, and their signatures without the bodies. A program that reads input has none.

    >>> interface("def double(x):\n    return x + x")
    (('double',), 'def double(x):\n    ...')
    """
    if re.search(r"\b(input\(|sys\.stdin|sys\.argv|argparse|fileinput)", code):
        return (), ""
    nodes = [node for each in statements.parsed(code) for node in each.nodes]
    stubs = _hollowed(nodes)
    # An object that the functions are registered with, such as a web application, is part of the interface.
    registries = statements.uses(*(decorator for stub in stubs for decorator in stub.decorator_list))
    objects = [node for node in nodes if isinstance(node, ast.Assign) and statements.binds(node) & registries]
    names = *sorted(statements.binds(*objects)), *(stub.name for stub in stubs)
    return names, "\n\n".join(map(ast.unparse, [*objects, *stubs]))


def _runs_on(reply: str, names: Sequence[str], examples: Sequence[Check]) -> bool:
    """Whether the tester repeats old assertions, or itself within one, or has written plenty."""
    lines, unfinished = re.findall(r"(?m)^assert \w+\([^)].*(?=\n)", reply), reply.rpartition("\n")[2]
    asked = [line.partition(" == ")[0] for line in lines]
    if len(asked) > REPEATS and set(asked[-REPEATS:]) <= set(asked[:-REPEATS]) and "run(" not in asked[-1]:
        return True
    if unfinished.startswith("assert ") and unfinished[-STUTTER:] in unfinished[-STUTTER * 3 // 2:-1]:
        return True
    return len(lines) >= PLENTY and len(_questions(lines, names) - _questions(examples, names)) >= PLENTY


def _hollowed(body: list[ast.stmt]) -> list[syntax.Definition]:
    public = [node for node in body if isinstance(node, DEFINITIONS)
              and node.name != "main" and (node.name == "__init__" or not node.name.startswith("_"))]
    for node in public:
        methods = _hollowed(node.body) if isinstance(node, ast.ClassDef) else []
        node.body = [*methods] or [ast.Expr(ast.Constant(...))]
    return public


def _statements(text: str) -> list[Statement]:
    return salvage.readable(text)[0]


def _read(reply: str, names: Sequence[str]) -> tuple[suites.Tested, str, str]:
    """The reply's tests, the lines among them that do not parse, and the whole of its text."""
    text = extract.answer(reply)
    blocks = [salvage.readable(block) for block in extract.blocks(reply) or [text]]
    blocks = [block for block in blocks if names or not suites.holds_solution(block[0], names)]
    code = [each for block, _ in blocks for each in block]
    return suites.apart(code, names), "\n".join(rest for _, rest in blocks), text


def _probes(nodes: Sequence[ast.stmt], entries: Sequence[str]) -> Iterator[list[ast.stmt]]:
    for scenario in scenarios.laid_out(nodes):
        yield from Cutter(scenario, entries).probes()


def _opinions(nodes: Sequence[ast.stmt], entries: Sequence[str], suite: Suite | None) -> Iterator[list[ast.stmt]]:
    top, *functions = scenarios.laid_out(nodes)
    for scenario in [top] if suite else [top, *functions]:
        yield from Cutter(scenario, entries).assertions()


def _standing(pieces: Iterable[list[ast.stmt]], theirs: frozenset[str]) -> list[str]:
    """The text of each piece that needs no name but the code's, once it has the imports that it forgot."""
    found: dict[str, None] = {}
    try:
        for piece in pieces:
            text = "\n".join(map(ast.unparse, piece))
            code = statements.parsed(text)
            head = statements.parsed("\n".join(imports.lacking(code, theirs)))
            if statements.used(code) & (theirs | {"run"}) and statements.missing(head + code) <= theirs | GIVEN:
                found[statements.join(head + code).rstrip()] = None
            if len(found) > 2 * MOST:
                break
    except RecursionError:  # What is nested too deeply to be printed ends the reading.
        pass
    return list(found)


def _questions(checks: Sequence[Check], names: Sequence[str]) -> set[str]:
    return {_question(check, names) for check in checks if isinstance(check, str)}


def _question(check: str, names: Sequence[str]) -> str:
    """The call that a check compares with a value, whatever that value is. For any other check, all of it."""
    code = statements.parsed(check)
    test = getattr(code[0].node, "test", None) if len(code) == 1 else None
    if isinstance(test, ast.Compare) and isinstance(test.ops[0], (ast.Eq, ast.Is)):
        calls = [side for side in (test.left, *test.comparators) if scenarios.callee(side) in names]
        if len(calls) == 1:
            return ast.unparse(calls[0])
    return "\n".join(ast.unparse(node) for each in code for node in each.nodes)
