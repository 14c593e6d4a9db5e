"""Sorts a file's physical lines into code, blank lines, comments and docstrings, by radon's rules.

The tree has no comments, and a `#` may stand inside a string, so this takes one pass of the tokenizer.
"""

from __future__ import annotations

import re
import tokenize
import warnings
from collections.abc import Iterator
from typing import NamedTuple

from parts.analysis.entry import LineCounts

KINDS = CODE, BLANK, SINGLE, MULTI = "sloc", "blank", "single_comments", "multi"
# From Python 3.12 an f-string comes in pieces, and a line may end between them.
STEPS = {"FSTRING_START": 1, "FSTRING_END": -1, "TSTRING_START": 1, "TSTRING_END": -1}
FSTRING = {getattr(tokenize, name): step for name, step in STEPS.items() if hasattr(tokenize, name)}
FOLD = 500  # characters

ORDINARY = r"""[^"'#\\()\[\]{}\n]+"""
INNER_STRING = r"""(["'])[^"'\\\n]+\1(?= *\S)"""  # One that ends its line might be a docstring.
EMPTY_BRACKETS = r"\(\)|\[]|{}"


class Lines(NamedTuple):
    text: list[str]
    kinds: list[str]  # one of KINDS for each line
    comments: dict[int, int]  # a comment's line -> the first line that a string or a backslash joins to it

    def counts(self, first: int, last: int) -> LineCounts:
        """The counts for lines `first` to `last`. The four kinds add up to `loc`."""
        kinds = self.kinds[first - 1 : last]
        comments = len(self.comments.keys() & range(first, last + 1))
        return {"loc": len(kinds), "sloc": kinds.count(CODE), "blank": kinds.count(BLANK),
                "single_comments": kinds.count(SINGLE), "multi": kinds.count(MULTI), "comments": comments}


def read(source: str) -> Lines:
    r"""Sort the lines of `source`, which parses and has plain newlines.

    >>> read('"A docstring."\n\nx = "#"  # why\n').kinds
    ['single_comments', 'blank', 'sloc']
    """
    text = source.removesuffix("\n").split("\n") if source else []  # splitlines() would also cut at a form feed
    lines = Lines(text, [CODE if line.strip() else BLANK for line in text], {})
    numbers = [0]  # the line that each of the tokenizer's rows comes from
    joined_from, open_fstrings = 1, 0
    logical: list[tokenize.TokenInfo] = []  # the first two tokens of the logical line
    for category in SyntaxWarning, DeprecationWarning:  # The tokenizer warns too, of a file that it calls <string>.
        warnings.filterwarnings("ignore", category=category, module="<string>")
    for token in tokenize.generate_tokens(_rows(lines, numbers).__next__):
        open_fstrings += FSTRING.get(token.type, 0)
        if token.type == tokenize.COMMENT:
            lines.comments[numbers[-1]] = numbers[joined_from]
        if token.type in (tokenize.NL, tokenize.NEWLINE) and not open_fstrings:
            joined_from = len(numbers)
            if len(logical) == 1 and _is_prose(logical[0]):
                _mark_prose(lines.kinds, numbers[logical[0].start[0]], numbers[logical[0].end[0]])
                logical = []
            elif token.type == tokenize.NEWLINE:
                logical = []
        elif len(logical) < 2:
            logical.append(token)
    return lines


def _is_prose(token: tokenize.TokenInfo) -> bool:
    """Whether `token`, standing alone, is a comment or a docstring. An f-string is code."""
    if token.type == tokenize.STRING:
        return not token.string[:2].lower().startswith(("f", "rf"))
    return token.type == tokenize.COMMENT


def _mark_prose(kinds: list[str], first: int, last: int) -> None:
    for index in range(first - 1, last):
        if kinds[index] == CODE:
            kinds[index] = SINGLE if first == last else MULTI


# The tokenizer is the slowest step of measuring, so it is given no more than it needs.


def _rows(lines: Lines, numbers: list[int]) -> Iterator[str]:
    """Feed the tokenizer the lines that matter, and note in `numbers` where each row comes from."""
    continued = False
    for number, (line, marks) in enumerate(zip(lines.text, _loose_marks(lines.text)), 1):
        if marks or continued:
            for row in _folded(line.lstrip()):
                if number not in lines.comments:  # A comment takes the rest of the line.
                    numbers.append(number)
                    yield row + "\n"
        continued = line.endswith("\\")


def _loose_marks(text: list[str]) -> list[str]:
    """What is left of each line once all that opens and closes within it is gone.

    A line with nothing left holds no comment or docstring, and changes nothing for the lines after it.

    >>> _loose_marks(['x = f(a[0], "#")', "y = [  # why"])
    ['', '[#']
    """
    marks = re.sub(f"{ORDINARY}|{INNER_STRING}", "", "\n".join(text))
    for _ in range(3):  # Deeper brackets are rare, and are left to the tokenizer.
        marks = re.sub(EMPTY_BRACKETS, "", marks)
    return marks.split("\n")


def _folded(line: str) -> Iterator[str]:
    """Fold a long line with backslashes: early releases of Python 3.12 copy the whole line for each token in it."""
    start = 0
    while cut := line.find(",", start + FOLD, -1) + 1:  # After a comma that is safe, in code and in a string.
        yield line[start:cut] + "\\"
        start = cut
    yield line[start:]
