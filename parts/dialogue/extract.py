"""Finds the code in a model's reply.

Small models wrap a good function in a bad reply: a draft before it, a demo after it, the imports
left out, the end cut off. Every strategy reads replies through `code`, so none gains from a better
reader. It selects and rearranges what the model and the stub wrote, and never corrects either.
"""

from __future__ import annotations

import ast
import re
import textwrap
from collections.abc import Sequence
from typing import NamedTuple

from parts.analysis import packages, statements, syntax
from parts.analysis.statements import Statement
from parts.dialogue import demos, fences, stubs
from parts.models.chat import split_reasoning

CODE_LINE = re.compile(r"(?m)^[ \t]*(?:(?:async +)?def +\w+ *\(|class +\w+ *[(:]|import +\w[\w., ]*$|"
                       r"from +[\w.]+ +import |@\w|print\(|assert |(?:for|while|if) .*:$|[A-Za-z_]\w* *= *\S)")
ASSIGNMENT = r"[\w, ]+(?:: [\w.]+(?:\[.*\])? |[-+*/|&])?="
SENTENCE = r"[A-Z][a-z']*(?:[ ,:!]|\.(?!\w))|[-*] |\*\*|\d+\. "
PROSE_LINE = re.compile(rf"(?m)({fences.TRIPLE_QUOTED})|^(?!{ASSIGNMENT})(?:{SENTENCE}).*\n?")
DEMO_LINE = re.compile(r"print\(|assert ")
MOST_PIECES = 200


class Candidate(NamedTuple):
    piece: fences.Piece
    parsed: list[Statement]  # Empty if it has a syntax error.


def answer(reply: str) -> str:
    """The reply without the reasoning that leads it."""
    return split_reasoning(reply)[1]


def blocks(reply: str) -> list[str]:
    """The text of each fenced block that is marked as Python, or not marked at all."""
    return [piece.text for piece in _pieces(answer(reply))
            if piece.fenced and (piece.is_python or not piece.language)]


def code(reply: str, names: Sequence[str] = (), stub: str = "") -> str:
    r"""The code in `reply` that defines `names`, or the whole program if there are none; "" if there is no code.

    Code with a syntax error is returned when nothing better is there, since the error is feedback.

    >>> print(code("def f(x): return pi * x\nprint(f(input()))", ["f"], "from math import pi\ndef f(x): ..."), end="")
    from math import pi
    <BLANKLINE>
    <BLANKLINE>
    def f(x): return pi * x
    """
    pieces = _pieces(answer(reply))
    candidates = _candidates(pieces, names)
    if not names:
        return _program(candidates)
    given = stubs.parsed(stub)
    best = _best(candidates, names)
    if best is None or not _implemented(best, names):
        best = _completed(pieces, given, names) or _methods(candidates, given) or best
    if best is None:
        return _program(candidates)
    if not best.parsed:
        return best.piece.text + "\n"
    return statements.join(_assembled(best, candidates, names, given))


def finished(text: str, names: Sequence[str], stub: str = "") -> bool:
    """Whether the rest of a reply can be skipped: the code is whole, and its block has closed or its demo begun."""
    last_line = text.rstrip().rpartition("\n")[2]
    if not (last_line.endswith(("```", "~~~")) or (DEMO_LINE.match(last_line) and _calls(last_line, names))):
        return False
    candidates = _candidates(_pieces(text), names)
    if not names:
        return any(each.piece.closed and _has_entry(each) and not statements.missing(each.parsed)
                   for each in candidates)
    best = _best(candidates, names)
    if best is None or not best.parsed or not _implemented(best, names):
        return False
    whole = _assembled(best, candidates, names, stubs.parsed(stub))
    return statements.bound(whole).issuperset(names) and not _awaits_more(whole)


def rambles(text: str, length: int, names: Sequence[str], stub: str = "") -> bool:
    """Whether a reply has reached `length`, although it gave whole code in its first third.

    A block that has begun may end. Without `names`, nothing shows that a program has no more files to come.
    """
    if len(text) < length or text.count("```") % 2 or not names:
        return False
    ends = [fence.end() for fence in re.finditer(r"(?m)^```(?=\s)", text[:len(text) // 3])]
    return any(finished(text[:end], names, stub) for end in ends)


def _calls(line: str, names: Sequence[str]) -> bool:
    return not set(re.findall(r"(\w+)\(", line)).isdisjoint(names)


def _awaits_more(code: Sequence[Statement]) -> bool:
    """Whether it lacks a helper or a constant, which the next block may hold."""
    called = {getattr(node.func, "id", "") for each in code for node in ast.walk(each.node)
              if isinstance(node, ast.Call)}
    return any(name in called or name.isupper() for name in statements.missing(code))


def _pieces(text: str) -> list[fences.Piece]:
    """In a reply that is all code, a fence or a tag is part of a string."""
    if ("```" in text or fences.TAG.search(text)) and statements.parsed(text):
        return [fences.Piece(text.strip())]
    return fences.split(text)[:MOST_PIECES]


def _candidates(pieces: Sequence[fences.Piece], names: Sequence[str]) -> list[Candidate]:
    """The pieces that hold code."""
    found = []
    for piece in pieces:
        start = CODE_LINE.search(piece.text)
        if piece.language and not piece.is_python and not (start and _mentioned(piece.text, names)):
            continue
        parsed = statements.parsed(piece.text)
        if start and not parsed and not piece.is_python:
            piece = piece._replace(text=fences.unindented(_without_prose(piece.text[start.start():])))
            parsed = statements.parsed(piece.text)
        if start or piece.is_python or (piece.fenced and parsed and "(" in piece.text):
            found.append(Candidate(piece, parsed or _before_the_break(piece.text, names)))
    return found


def _without_prose(text: str) -> str:
    return PROSE_LINE.sub(lambda match: match[1] or "", text).strip("\n").rstrip().rstrip("`")


def _mentioned(text: str, names: Sequence[str]) -> int:
    """How many of `names` the text seems to define, whether or not it parses."""
    return len(set(re.findall(r"\b(?:def|class) +(\w+)", text)).intersection(names))


def _before_the_break(text: str, names: Sequence[str]) -> list[Statement]:
    """The statements above a syntax error, if they hold `names` and need nothing from below it."""
    starts = [line.start() for line in re.finditer(r"(?m)^(?![\s#)\]}]|(?:else|elif|except|finally)\b)", text)]
    error_at = len(text)
    for _ in range(8 if names else 0):
        try:
            parsed = statements.parse(text[:error_at])
        except SyntaxError as error:
            line_start = sum(len(line) + 1 for line in text.split("\n")[:(error.lineno or 1) - 1])
            error_at = max((start for start in starts if start <= line_start and start < error_at), default=0)
            continue
        lost = statements.missing(demos.without(parsed, names))
        whole = statements.bound(parsed).intersection(names) and not _mentioned(text[error_at:], list(lost))
        # An unindented line of the function itself, such as its `return`, is the function's own error.
        return parsed if whole and not text.startswith("return", error_at) else []
    return []


def _implemented(candidate: Candidate, names: Sequence[str]) -> int:
    """How many of `names` it defines as more than a placeholder."""
    if not candidate.parsed:
        return _mentioned(candidate.piece.text, names)
    real = [each for each in candidate.parsed
            if not statements.is_hollow(each.node) and not isinstance(each.node, statements.IMPORTS)]
    return len(statements.bound(real).intersection(names))


def _best(candidates: Sequence[Candidate], names: Sequence[str]) -> Candidate | None:
    """The candidate that defines `names`. Of equals it is the last, since a draft comes before the answer."""
    def merit(each: Candidate) -> tuple[bool, bool, bool, int]:
        count = _implemented(each, names)
        return count > 0, bool(each.parsed), _is_whole(each, candidates), count

    defining = [each for each in candidates if _implemented(each, names) or _mentioned(each.piece.text, names)]
    return max(reversed(defining), key=merit, default=None)


def _is_whole(candidate: Candidate, candidates: Sequence[Candidate]) -> bool:
    """Whether its fence closed, or else it ends in a `return` and is not the start of another block over again."""
    if candidate.piece.closed:
        return True
    definitions = [each.node for each in candidate.parsed if isinstance(each.node, syntax.FUNCTIONS)]
    text = candidate.piece.text
    is_repeat = any(other.piece.text.startswith(text) for other in candidates if other is not candidate)
    return bool(definitions) and isinstance(definitions[-1].body[-1], ast.Return) and not is_repeat


def _assembled(best: Candidate, candidates: Sequence[Candidate], names: Sequence[str],
               given: Sequence[Statement]) -> list[Statement]:
    """`best` without its demo, with what it needs from the other blocks, and with the stub's imports and helpers."""
    support = stubs.support(given, names)
    at = candidates.index(best) if best in candidates else len(candidates)
    own = _corrected(_without_echoes(best, support), candidates[:at], candidates[at + 1:])
    own = stubs.with_members(own, given)
    own = demos.without(own, names, statements.bound(given))
    lacking = (statements.missing(own) | set(names)) - statements.bound([*own, *support])
    borrowed = _borrowed(own, [other for other in candidates if other is not best], lacking)
    return statements.with_support(own, [*support, *borrowed])


def _corrected(own: Sequence[Statement], earlier: Sequence[Candidate], later: Sequence[Candidate]) -> list[Statement]:
    """`own`, with each definition that a later block writes again. A part of a class replaces only that part."""
    def versions(blocks: Sequence[Candidate], of: Statement) -> list[Statement]:
        return [statements.spaced(each, 2) for block in blocks if block.piece.closed for each in block.parsed
                if each.binds == of.binds and type(each.node) is type(of.node) and _may_correct(each, block)]

    def latest(statement: Statement) -> Statement:
        found, *newer = versions(earlier, statement) + [statement] + versions(later, statement)
        for new in newer:
            left_out = _members(found) - _members(new) if _members(new) < _members(found) else frozenset()
            is_part = any(name == "__init__" or not name.startswith("_") for name in left_out)
            found = stubs.with_members([new], [found])[0] if is_part else new
        return found

    return list(map(latest, own))


def _may_correct(statement: Statement, block: Candidate) -> bool:
    """Whether it is a finished definition, or a constant that stands alone and so is no sample."""
    if isinstance(statement.node, syntax.DEFINITIONS):
        return not statements.is_stub(statement.node)
    is_constant = isinstance(statement.node, ast.Assign) and "".join(statement.binds).isupper()
    return is_constant and len(block.parsed) == 1 and not statement.binds & statement.uses


def _members(statement: Statement) -> frozenset[str]:
    return statements.binds(*statement.node.body) if isinstance(statement.node, ast.ClassDef) else frozenset()


def _without_echoes(candidate: Candidate, support: Sequence[Statement]) -> list[Statement]:
    """Without the placeholders, and the repeat cut short by the token cap, that would replace a real definition."""
    *parsed, last = candidate.parsed
    was_cut = candidate.piece.fenced and not candidate.piece.closed and isinstance(last.node, syntax.DEFINITIONS)
    if not (was_cut and last.binds & statements.bound(each for each in parsed if not statements.is_hollow(each.node))):
        parsed.append(last)
    real = statements.bound(each for each in [*parsed, *support] if not statements.is_hollow(each.node))
    written = statements.bound(each for each in parsed if isinstance(each.node, syntax.DEFINITIONS))
    return [each for each in parsed if not (each.binds & real and statements.is_hollow(each.node))
            and not (each.binds and each.binds <= written and _imports_itself(each.node))]


def _imports_itself(node: ast.stmt) -> bool:
    return isinstance(node, ast.ImportFrom) and not packages.is_standard((node.module or "").partition(".")[0])


def _borrowed(own: Sequence[Statement], others: Sequence[Candidate], lacking: set[str]) -> list[Statement]:
    """The statements of other blocks that set or fill the `lacking` names. Of two versions, the later counts."""
    if not lacking:
        return []
    has = statements.bound(own)
    offered = [each for other in others for each in demos.without(other.parsed, [*has, *lacking])
               if not (statements.is_hollow(each.node) or statements.is_main_guard(each.node))]
    wanted = statements.needed(offered, lacking) - has - statements.BUILTINS
    data = wanted & statements.bound(each for each in offered if isinstance(each.node, (ast.Assign, ast.AnnAssign)))
    helpers = [each for each in offered if isinstance(each.node, syntax.DEFINITIONS) and not each.binds & has]
    fillers = [each for each in offered if not each.binds & has and not each.uses & has
               and data & statements.needed(helpers, statements.read_at_once(*each.nodes))]
    wanted = statements.needed(offered, wanted | statements.used(fillers)) - has - statements.BUILTINS
    chosen = [each for each in offered if each.binds & wanted or each in fillers]
    return list({each.binds if each not in fillers else each.text.strip(): each for each in chosen}.values())


def _completed(pieces: Sequence[fences.Piece], given: Sequence[Statement], names: Sequence[str]) -> Candidate | None:
    """The stub's function, finished by a reply that holds only its body."""
    asked = [each.node for each in given if each.binds.intersection(names)]
    target = next(filter(statements.is_stub, reversed(asked)), asked[-1] if asked else None)
    if not isinstance(target, syntax.FUNCTIONS):
        return None
    header = stubs.header(target)
    for piece in sorted(pieces, key=lambda piece: not piece.fenced):
        text = _without_prose(piece.text)
        # Servers often strip the first line's indentation, and only that line's.
        bodies = [textwrap.indent(textwrap.dedent(text), "    "), text, "    " + text]
        for body in bodies[1:2] + bodies if text.startswith("    ") else bodies:
            source = f"{header}\n{body}"
            parsed = statements.parsed(source) or _before_the_break(source, names)
            if parsed and _is_body(parsed[0], target):
                return Candidate(piece, parsed)
    return None


def _is_body(function: Statement, stub: syntax.Function) -> bool:
    """Whether what was put under the stub's header returns something, or else works on a parameter."""
    body = getattr(function.node, "body", [])
    read = statements.read_at_once(*body)
    parameters = {node.arg for node in syntax.children(stub.args) if isinstance(node, ast.arg)}
    is_answer = not any(isinstance(node, syntax.DEFINITIONS) for node in body) and stub.name not in read
    acts = any(isinstance(node, (ast.Call, ast.Assign, ast.AugAssign, ast.Delete)) for node in syntax.walk(body))
    returns = any(isinstance(node, (ast.Return, ast.Yield, ast.YieldFrom)) for node in statements.evaluated(*body))
    return returns or (is_answer and acts and bool(read & parameters))


def _methods(candidates: Sequence[Candidate], given: Sequence[Statement]) -> Candidate | None:
    """The stub's class, finished by a reply that holds only its methods."""
    wrapped = (Candidate(each.piece, stubs.in_class(each.parsed, given)) for each in reversed(candidates))
    return next((each for each in wrapped if each.parsed), None)


def _has_entry(candidate: Candidate) -> bool:
    return any(statements.is_main_guard(each.node) for each in candidate.parsed)


def _runs(candidate: Candidate) -> bool:
    """Whether running it does something, beyond defining things."""
    quiet = (*syntax.DEFINITIONS, *statements.IMPORTS, ast.Assign, ast.AnnAssign)
    return any(not isinstance(each.node, quiet) and not statements.is_hollow(each.node) for each in candidate.parsed)


def _program(candidates: Sequence[Candidate]) -> str:
    """The main block, with its entry point and whatever else it needs from the others. Nothing is dropped from it."""
    if not candidates:
        return ""
    surest = max(map(_surely_code, candidates))
    pool = [each for each in candidates if _surely_code(each) == surest]
    best = _main_block(pool)
    if not best.parsed:
        return best.piece.text + "\n"
    own = list(best.parsed)
    entry = next(filter(_has_entry, pool), None)
    if entry and not _runs(best):
        own += [statements.spaced(each, 2) for each in entry.parsed]
    borrowed = _borrowed(own, [other for other in pool if other is not best], statements.missing(own))
    return statements.join(statements.with_support(own, borrowed))


def _surely_code(candidate: Candidate) -> tuple[bool, bool, bool]:
    piece = candidate.piece
    return piece.is_python, piece.fenced, piece.fenced or bool(candidate.parsed)


def _main_block(pool: Sequence[Candidate]) -> Candidate:
    """The last sound one of the substantial blocks. A short one is an example of use."""
    longest = max(len(each.piece.text) for each in pool)
    return max((each for each in reversed(pool) if len(each.piece.text) * 3 >= longest),
               key=lambda each: (bool(each.parsed), each.piece.closed, _runs(each)))


def names_files(reply: str) -> bool:
    r"""Whether `reply` plans or writes several modules, each named at the start of a line.

    >>> names_files("1. `main.py`: starts it\n2. store.py: keeps it"), names_files("# a.py\n# test_a.py")
    (True, False)
    """
    named = re.findall(r"(?m)^(?:```\w*|[\W\d]|(?i:file):)*((?:\w+/)*\w+\.py)\b", answer(reply))
    return len({path for path in named if "test" not in path}) > 1
