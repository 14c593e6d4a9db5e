"""Sorts a file's physical lines into code, blank lines, comments and docstrings, by radon's rules.

The tree has no comments, and a `#` may stand inside a string, so this takes one pass of the tokenizer.
"""

from __future__ import annotations

import tokenize
import warnings
from collections.abc import Iterator
from typing import NamedTuple

KINDS = CODE, BLANK, SINGLE, MULTI = "sloc", "blank", "single_comments", "multi"
# From Python 3.12 an f-string comes in pieces, and a line may end between them.
FSTRING = {getattr(tokenize, "FSTRING_START", -1): 1, getattr(tokenize, "FSTRING_END", -2): -1}
SPECIAL = {tokenize.COMMENT, tokenize.NL, tokenize.NEWLINE, *FSTRING}
FOLD = 500  # characters


class Lines(NamedTuple):
    text: list[str]
    kinds: list[str]  # one of KINDS for each line
    comments: dict[int, int]  # a comment's line -> the first line that a string or a backslash joins to it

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
    numbers = [0]  # the line that each of the tokenizer's rows comes from
    joined_from, open_fstrings = 1, 0
    size, latest = 0, None  # how many tokens the logical line has so far, and the last of them
    warnings.filterwarnings("ignore", "invalid escape sequence", module="<string>")
    for token in tokenize.generate_tokens(_rows(lines, numbers).__next__):
        if token.type not in SPECIAL:
            size, latest = size + 1, token
        elif token.type == tokenize.COMMENT:
            number = numbers[token.start[0]]
            lines.comments[number] = joined_from
            if size:
                size += 1
            else:
                lines.kinds[number - 1] = SINGLE
        elif token.type in FSTRING:
            size, open_fstrings = size + 1, open_fstrings + FSTRING[token.type]
        elif token.type == tokenize.NL and not open_fstrings:
            joined_from = numbers[-1] + 1
        elif token.type == tokenize.NEWLINE:
            if size == 1 and latest and _is_docstring(latest):
                _mark_docstring(lines.kinds, numbers[latest.start[0]], numbers[latest.end[0]])
            joined_from, size = numbers[-1] + 1, 0
    return lines


def _rows(lines: Lines, numbers: list[int]) -> Iterator[str]:
    """Feed the tokenizer, and note in `numbers` where each row comes from.

    Indents are dropped, as they only cost time. A very long line is folded with backslashes, because
    early releases of Python 3.12 copy the whole line for each token in it.
    """
    for number, line in enumerate(lines.text, 1):
        for row in _folded(line):
            if number not in lines.comments:  # A comment takes the rest of the line.
                numbers.append(number)
                yield row.lstrip() + "\n"


def _folded(line: str) -> Iterator[str]:
    """After a comma, a backslash and a newline change nothing, whether in code or in a string."""
    start = 0
    while cut := line.find(",", start + FOLD, -1) + 1:
        yield line[start:cut] + "\\"
        start = cut
    yield line[start:]


def _is_docstring(token: tokenize.TokenInfo) -> bool:
    """Any string that stands alone is one. An f-string is code, though it is a single token before Python 3.12."""
    return token.type == tokenize.STRING and not token.string[:2].lower().startswith(("f", "rf"))


def _mark_docstring(kinds: list[str], first: int, last: int) -> None:
    for index in range(first - 1, last):
        if kinds[index] == CODE:
            kinds[index] = SINGLE if first == last else MULTI
