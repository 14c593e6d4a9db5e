"""Sorts a file's physical lines into code, blank lines, comments and docstrings, by radon's rules.

The tree has no comments, and a `#` may stand inside a string, so this takes one pass of the tokenizer.
"""

from __future__ import annotations

import io
import re
import tokenize
from typing import NamedTuple

KINDS = CODE, BLANK, SINGLE, MULTI = "sloc", "blank", "single_comments", "multi"
LAYOUT = (tokenize.INDENT, tokenize.DEDENT, tokenize.ENDMARKER)


class Comment(NamedTuple):
    text: str
    first: int  # the first line that it speaks for: a string or a backslash may join earlier lines to its own


class Lines(NamedTuple):
    text: list[str]
    kinds: list[str]  # one of KINDS for each line
    comments: dict[int, Comment]  # by line number

    def counts(self, first: int, last: int) -> dict[str, int]:
        """The counts for lines `first` to `last`. The four kinds add up to `loc`."""
        kinds = self.kinds[first - 1 : last]
        comments = len(self.comments.keys() & range(first, last + 1))
        return {"loc": len(kinds), **{kind: kinds.count(kind) for kind in KINDS}, "comments": comments}


def read(source: str) -> Lines:
    r"""Sort the lines of `source`, which parses and has plain newlines.

    >>> read('"A docstring."\n\nx = "#"  # why\n').kinds
    ['single_comments', 'blank', 'sloc']
    """
    text = source.removesuffix("\n").split("\n") if source else []  # splitlines() would also cut at a form feed
    lines = Lines(text, [CODE if line.strip() else BLANK for line in text], {})
    joined_from = 1
    size = 0  # of the logical line so far, in tokens
    latest = None
    for token in tokenize.generate_tokens(io.StringIO(source + "\n").readline):
        kind = token.type
        if kind == tokenize.COMMENT:
            lines.comments[token.start[0]] = Comment(token.string, joined_from)
            if size:
                size += 1
            else:
                lines.kinds[token.start[0] - 1] = SINGLE
        elif kind == tokenize.NL:
            joined_from = token.start[0] + 1
        elif kind == tokenize.NEWLINE:
            if size == 1 and latest:
                _mark_docstring(lines, latest)
            joined_from, size = token.start[0] + 1, 0
        elif kind not in LAYOUT:
            latest = token
            size += 1
    return lines


def _mark_docstring(lines: Lines, token: tokenize.TokenInfo) -> None:
    """Any string that stands alone is a docstring. An f-string is code, though it is one token before Python 3.12."""
    if token.type == tokenize.STRING and not re.match("(?i)r?f", token.string):
        first, last = token.start[0], token.end[0]
        for index in range(first - 1, last):
            if lines.kinds[index] == CODE:
                lines.kinds[index] = SINGLE if first == last else MULTI
