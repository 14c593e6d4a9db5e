"""Reads code in which a model left things out: `...`, "# the rest is unchanged", a method without its class."""

from __future__ import annotations

import ast
import re

from parts.analysis import statements, syntax
from parts.dialogue import fences
from parts.workspace import source
from parts.workspace.source import Source

SAYS_OMITTED = re.compile(
    r"(?i)^\W*(?:\.\.\.|…)|\b(?:unchanged|omitted|for brevity|as before|no changes?\b|(?:remains?|stays?) the same"
    r"|TODO\b|same\b.* as (?:above|the original)|keep (?:the |all )?(?:existing|original|others?|rest)\b"
    r"|(?:code|implementation|logic) (?:goes )?here"
    r"|(?:rest of|remainder of|remaining|existing|previous|original|other) (?:the |your )?(?:\w+ )?"
    r"(?:code|function|method|class|file|module|implementation|logic|body|entries|imports?|program)(?:e?s)?\b)")
COMMENT = re.compile("|".join([fences.TRIPLE_QUOTED, fences.QUOTED, "#(.*)"]))
ONLY_A_COMMENT = re.compile(  # a block whose whole body is comments
    r"(?m)^(([ \t]*)(?:def|async def|class) .*:)([ \t]*(?:#.*)?\n(?:[ \t]*(?:#.*)?\n)*)"
    r"(?![ \t]*(?:#.*)?\n|\2[ \t]+\S)")
ELIDED_PARAMETERS = re.compile(r"(?m)^([ \t]*(?:async +)?def \w+\((?:self, *)?)\.\.\.\)")


def read(code: str) -> Source:
    """`code` as a source whose top level may be indented. Raises SyntaxError."""
    code = syntax.normalized(code).strip("\n") + "\n"
    try:
        return _parsed(code)
    except SyntaxError as error:
        completed = ONLY_A_COMMENT.sub(r"\1 ...\3", ELIDED_PARAMETERS.sub(r"\1)", code))
        # A stripped reply has lost the margin of its first line, which shows when that is a decorator.
        second = source.margin(code.partition("\n")[2])
        for mended in (completed, second + code):
            try:
                return _parsed(mended)
            except SyntaxError:
                continue
        raise error from None


def _parsed(code: str) -> Source:
    first = next((line for line in code.split("\n") if line.strip()[:1] not in ("", "#")), "")
    if source.margin(first):
        code = f"if 1:\n{code}"
        wrapper, *rest = syntax.parse(code).body
        tree = ast.Module([*getattr(wrapper, "body", ()), *rest], [])
    else:
        tree = syntax.parse(code)
    return Source(source.LINE.findall(code), tree, list(syntax.definitions(tree)))


def omissions(text: str) -> set[str]:
    """The comments in `text` that stand for code.

    >>> omissions("x = 1  # one\\n# ... the rest")
    {'... the rest'}
    """
    return {found[1].strip() for found in COMMENT.finditer(text) if found[1] and SAYS_OMITTED.search(found[1])}


def is_partial(new: Source, now: ast.stmt, old: Source, was: ast.stmt) -> bool:
    """Whether `now` leaves out some of `was`, and says so. A comment on code that is all there is only a comment."""
    if statements.is_hollow(was):
        return False
    if _ellipses(now) > _ellipses(was):
        return True
    end, depth = syntax.last_line(now), len(new.indent(now))
    while end < len(new.lines) and (not new.lines[end].strip() or len(source.margin(new.lines[end])) > depth):
        end += 1
    said = omissions("".join(new.lines[now.lineno - 1:end])) - omissions("".join(old.lines))
    return bool(said) and (any("..." in each or "…" in each for each in said) or _size(now) < _size(was))


def _size(node: ast.stmt) -> int:
    return len(syntax.walk(each for each in getattr(node, "body", [node]) if not statements.is_text(each)))


def _ellipses(node: ast.stmt) -> int:
    """How often `...` stands for statements or items. In a subscript or a comparison it is a value."""
    holders = (ast.Expr, ast.Assign, ast.Return, ast.List, ast.Set, ast.Tuple, ast.Dict, ast.Call)
    return sum(isinstance(child, ast.Constant) and child.value is ...
               for part in syntax.walk([node], (ast.Subscript,)) if isinstance(part, holders)
               for child in syntax.children(part))
