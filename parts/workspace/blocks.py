"""Finds the code in a reply, and the file that each piece is said to belong in.

Models name a file in the fence, in a comment that leads the code, or in the words above it.
"""

from __future__ import annotations

import re
import textwrap
from itertools import islice
from typing import NamedTuple

from parts.analysis import statements
from parts.dialogue import fences
from parts.models.chat import split_reasoning

PATH = re.compile(r"(?<![\w./\\~-])[\w./\\~-]*\w\.py\b")
LABEL = rf"(?:(?i:file(?:name| ?path)?|path|in|new file|updated?|module):? +)?`?({PATH.pattern})`?"
LEADING_COMMENT = re.compile(rf"(?m)^(?:#[ #=*-]*|\A){LABEL}(?:[ :=*#-]*| +\(.*\))$\n?")
HEADING = re.compile(rf"[\W\d]*{LABEL}\W*(?:\(.*\)\W*)?")
CODE_LINE = re.compile(r"(?m)^[ \t]*(?:(?:async +)?def +\w+ *\(|class +\w+ *[(:]|import +\w|from +[\w.]+ +import |@\w)")
LAST_WORDS = re.compile(r"(?m)^(?:</\w+>|[*_]*[A-Z][a-z]*[,:*_]* [a-z`])")
MOST_PIECES = 200


class Block(NamedTuple):
    code: str
    path: str = ""
    sure: bool = False  # The path is a label. Otherwise a sentence only mentions it.
    open: bool = False  # Its fence was never closed.


def read(reply: str) -> list[Block]:
    r"""
    >>> [(block.path, block.code) for block in read("**a.py**\n```python\nx = 1\n# b/c.py\ny = 2\n```")]
    [('a.py', 'x = 1\n'), ('b/c.py', 'y = 2')]
    """
    reply = re.sub(r"\r\n?", "\n", split_reasoning(reply)[1])
    pieces = fences.split(reply)[:MOST_PIECES]
    if not any(piece.fenced for piece in pieces):
        start = min((found.start() for found in (CODE_LINE.search(reply), LEADING_COMMENT.search(reply)) if found),
                    default=None)
        return [] if start is None else _by_comments(Block(_without_last_words(reply[start:])))
    found = []
    for above, piece in zip([fences.Piece(""), *pieces], pieces):
        if piece.fenced and (piece.is_python or not piece.language or PATH.search(piece.language)):
            words = "" if above.fenced else above.text.rpartition("\n")[2]
            in_fence, in_words = PATH.findall(piece.language), PATH.findall(words)
            path = (in_fence or in_words or [""])[-1]
            if in_fence or not re.search(r"\w\.(txt|toml|cfg|ini|json|md)\W*$|Dockerfile\W*$", words):
                found += _by_comments(Block(_as_written(reply, piece.text), path,
                                            bool(in_fence or HEADING.fullmatch(words)), not piece.closed))
    return found


def _without_last_words(text: str) -> str:
    """Code with no fence ends where a sentence or a closing tag starts a line, and no more code follows."""
    for found in islice(LAST_WORDS.finditer(text), MOST_PIECES):
        if not CODE_LINE.search(text, found.start()) and statements.parsed(text[:found.start()]):
            return text[:found.start()]
    return text


def _by_comments(block: Block) -> list[Block]:
    first, *rest = LEADING_COMMENT.split(block.code)
    labelled = [Block(code, path, True, block.open) for path, code in zip(rest[::2], rest[1::2])]
    return [block._replace(code=first)] * bool(first.strip()) + labelled


def _as_written(reply: str, code: str) -> str:
    """A method with the margin that `fences` took off, since the lines of a string inside it lost that too."""
    first = re.escape(code.partition("\n")[0])
    for start in re.finditer(rf"(?m)^(?:```|~~~).*\n+(?=[ \t]+{first}$)", reply):
        written = "\n".join(reply[start.end():].split("\n")[:code.count("\n") + 1])
        if textwrap.dedent(written).rstrip() == code:
            return written
    return code
