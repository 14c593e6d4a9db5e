"""Fits a model's statement to its place in a file: the file's indentation, and what the model had no need to repeat.

A function that comes without its docstring or its decorators keeps those that it had. That spares a
small model most of its tokens, and it is what the model meant.
"""

from __future__ import annotations

import ast
import difflib
import io
import re
import tokenize

from parts.analysis import syntax
from parts.workspace.source import Source, docstring, header_end, is_one_liner, margin

EXAMPLE = re.compile(r"(?m)^[ \t]*>>>.*(?:\n[ \t]*\S.*)*")


def indented(text: str, indent: str, step: str, known: str = "") -> list[str]:
    r"""The lines of one statement, moved to `indent`, with `step` for each level below it.

    >>> indented("def f():\n  return [1,\n          2]", "\t", "\t")
    ['\tdef f():', '\t\treturn [1,', '\t\t        2]']

    A string's lines are its value, so they stay. Those of a docstring move, and so do those that moving turns
    back into a string of the `known` text.
    """
    lines = text.rstrip("\n").split("\n")
    moved = list(lines)
    depth, begun, done = -1 if margin(lines[0]) else 0, False, 0
    before, after = margin(lines[0]), indent
    levels = {before: after}

    def shifted(line: str, old: str, new: str) -> str:
        return new + line[len(old):] if line.strip() and line.startswith(old) else line

    comments = []
    for token in tokenize.generate_tokens(io.StringIO("\n".join(lines) + "\n").readline):
        (row, _), (last, _) = token.start, token.end
        if token.type in (tokenize.INDENT, tokenize.DEDENT):
            depth += 1 if token.type == tokenize.INDENT else -1
        elif token.type == tokenize.NEWLINE:
            begun = False
        elif token.type == tokenize.COMMENT and not begun:
            comments.append(row - 1)
        elif token.type not in (tokenize.NL, tokenize.ENDMARKER):
            if not begun:
                before, after = margin(lines[row - 1]), indent + step * depth
                levels[before] = after
            if row > done:
                moved[row - 1] = shifted(lines[row - 1], before, after)
            inside = [shifted(line, before, after) for line in lines[row:last]]
            if not begun or "\n".join(["", *inside]) in known:
                moved[row:last] = inside
            begun, done = True, last
    for row in comments:
        level = max((each for each in levels if lines[row].startswith(each)), key=len, default="")
        moved[row] = shifted(lines[row], level, levels.get(level, ""))
    return moved


def replacement(old: Source, was: ast.stmt, new: Source, now: ast.stmt, keep_examples: bool) -> list[str]:
    """The lines that stand in for `was`, with their endings."""
    indent, step = old.indent(was), old.step
    if isinstance(was, syntax.DEFINITIONS) and not is_one_liner(old, was) and not old.broken:
        step = old.indent(was.body[0]).removeprefix(indent)
    text = new.text(now)
    if indent and not new.indent(now) and _lost_only_first_margin(new, now, indent + step):
        text = indent + text
    lines = [line + old.newline for line in indented(text, indent, step, old.text(was))]
    if isinstance(was, syntax.FUNCTIONS) and isinstance(now, syntax.FUNCTIONS):
        lines = _with_docstring(lines, old, was, new, now, keep_examples)
        if not now.decorator_list:
            lines[:0] = old.lines[syntax.first_line(was) - 1:was.lineno - 1]
    return _with_old_bytes(lines, old.lines[syntax.first_line(was) - 1:syntax.last_line(was)])


def _lost_only_first_margin(new: Source, now: ast.stmt, inner: str) -> bool:
    """Servers strip a reply, and so the margin of its first line alone."""
    return (isinstance(now, syntax.FUNCTIONS) and not now.decorator_list
            and new.indent(now.body[0]) == inner != "    ")


def _with_docstring(lines: list[str], old: Source, was: syntax.Function, new: Source, now: syntax.Function,
                    keep_examples: bool) -> list[str]:
    had, has = docstring(was), docstring(now)
    if had is None or is_one_liner(old, was) or (has and not keeps_docstring(was, now, keep_examples)):
        return lines
    kept = old.lines[had.lineno - 1:syntax.last_line(had)]
    kept[-1] = kept[-1].rstrip("\r\n") + old.newline
    top, end = syntax.first_line(now) - 1, header_end(new, now)
    if is_one_liner(new, now):
        header = new.lines[end - 1].encode()[:now.body[0].col_offset].decode().strip()
        at = end - top - 1
        body = old.indent(had) + lines[at].strip()[len(header):].strip() + old.newline
        return [*lines[:at], margin(lines[at]) + header + old.newline, *kept, body, *lines[at + 1:]]
    start, stop = (has.lineno - 1, syntax.last_line(has)) if has else (end, end)
    return [*lines[:start - top], *kept, *lines[stop - top:]]


def keeps_docstring(was: syntax.Function, now: syntax.Function, keep_examples: bool) -> bool:
    """Whether the old docstring stands: the new one is missing, is cut short, or changes examples that are tests."""
    had, has = (" ".join((ast.get_docstring(node) or "").split()) for node in (was, now))
    examples = (" ".join(example.split()) for example in EXAMPLE.findall(ast.get_docstring(was) or ""))
    shortened = had != has and had.startswith(has.rstrip(". "))
    return not has or shortened or (keep_examples and any(example not in has for example in examples))


def _with_old_bytes(lines: list[str], old: list[str]) -> list[str]:
    """A line that differs only in its ending, or in being blank another way, stays as it was."""
    def plain(each: list[str]) -> list[str]:
        return [line.rstrip("\r\n") if line.strip() else "" for line in each]

    for was, now, size in difflib.SequenceMatcher(None, plain(old), plain(lines), False).get_matching_blocks():
        for offset in range(size):
            if old[was + offset].endswith(("\r", "\n")):
                lines[now + offset] = old[was + offset]
    return lines
