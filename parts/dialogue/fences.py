"""Splits a reply into its fenced blocks and the loose text around them.

Models bend Markdown: they indent fences, forget one, glue one to the code, or put one inside a
docstring. So this reads fences the way they were meant, not the way CommonMark would.
"""

from __future__ import annotations

import re
import textwrap
from typing import NamedTuple

TRIPLE_QUOTED = r'"""(?s:.*?)"""' + r"|'''(?s:.*?)'''"
FENCE = r"(?P<fence>(?<!`)`{3,}|(?<!~)~{3,})[ \t]*(?P<info>[^`\n]*)"
OPENER = re.compile(FENCE + r"(?P<shut>`*)")
QUOTED = r'"(?:\\.|[^"\\\n])*"?' + r"|'(?:\\.|[^'\\\n])*'?"
COMMENT = r"#(?:(?!```$).)*"
STRING_OR_FENCE = re.compile("|".join([TRIPLE_QUOTED, QUOTED, COMMENT, FENCE]), re.MULTILINE)
LANGUAGE = re.compile(r"""[\w+#.{}/:-]*(?: +[\w.]+(?:=\S+)?)?\s*""")
GLUED_CODE = re.compile(r"(?:python3? +)?((?:def|class|import|from) .*)")
PYTHON = re.compile(r"(?i)[{.]*i?py|\S*\.py\b")
# What no Python holds outside a string: `</code>`, `<|im_end|>`, `[/PYTHON]`, or `<EOT>` at the end of a line.
TAG = re.compile(r"</\w+>|<(?:pre|code)(?: [^<>\n]{1,80})?>|<[|｜][^<>\n]{1,40}>|\[/[A-Z]+\]|^\[[A-Z]{4,}\]$|"
                 r"<\w+>(?=[ \t]*$)", re.MULTILINE)
CLOSED_QUOTES = r'"(?:\\.|[^"\\\n])*"' + r"|'(?:\\.|[^'\\\n])*'"  # An apostrophe in prose hides no tag.
STRING_OR_TAG = re.compile("|".join([TRIPLE_QUOTED, CLOSED_QUOTES, "#.*", f"(?P<tag>{TAG.pattern})"]), re.MULTILINE)
END_OF_TEXT = re.compile(r"(?i)</s>|<\W?(end.?of|eo[st]|im_end|file_sep)")
SOME_CODE = re.compile(r"(?m)^[ \t]*(def|class|import|return|print|assert)\b")


class Piece(NamedTuple):
    text: str
    fenced: bool = False
    language: str = ""
    closed: bool = False

    @property
    def is_python(self) -> bool:
        """Whether its fence says so."""
        return bool(PYTHON.match(self.language))


def split(reply: str) -> list[Piece]:
    r"""The pieces of `reply`, in order, without the empty ones.

    >>> [(piece.text, piece.language) for piece in split("Try:\n```py\nx = 1```\nDone.")]
    [('Try:', ''), ('x = 1', 'py'), ('Done.', '')]
    """
    reply = _without_tags(re.sub(r"\r\n?", "\n", reply))
    pieces, loose = [], 0
    position = 0
    while opener := OPENER.search(reply, position):
        position = opener.end()
        glued = GLUED_CODE.match(opener["info"])
        if not glued and not _opens(reply, opener):
            continue
        pieces.append(Piece(reply[loose:opener.start()]))
        start = opener.start("info") + glued.start(1) if glued else opener.end()
        end, position, closed = _end(reply, start, opener["fence"])
        language = "python" if glued else opener["info"].strip()
        pieces.append(Piece(unindented(reply[start:end]), True, language, closed))
        loose = position
    pieces.append(Piece(reply[loose:]))
    return [piece._replace(text=piece.text.strip("\n").rstrip()) for piece in pieces if piece.text.strip()]


def _without_tags(reply: str) -> str:
    """`reply` up to its end-of-text token, with a line break for each other tag."""
    kept, position = [], 0
    for found in STRING_OR_TAG.finditer(reply) if TAG.search(reply) else ():
        if found["tag"]:
            kept.append(reply[position:found.start()])
            position = found.end()
            if END_OF_TEXT.match(found["tag"]) and SOME_CODE.search(reply, 0, position):
                return "\n".join(kept)
    return "\n".join([*kept, reply[position:]])


def _opens(reply: str, fence: re.Match[str]) -> bool:
    """Whether this starts a block. A file name between two fences does not, nor does a fence in a sentence."""
    if fence["shut"]:
        return False
    if _starts_line(reply, fence.start()):
        return True
    return fence["fence"][0] == "`" and bool(LANGUAGE.fullmatch(fence["info"]))


def _starts_line(reply: str, position: int) -> bool:
    return not reply[max(position - 80, 0):position].rpartition("\n")[2].strip()


def _end(reply: str, start: int, fence: str) -> tuple[int, int, bool]:
    """Where the block at `start` ends, where reading resumes, and whether it was closed."""
    for found in STRING_OR_FENCE.finditer(reply, start):
        if not found["fence"]:
            # A string that runs past one block's end and into the next block was never closed.
            if re.findall(r"(?m)^```(.{0,2})", found[0])[:2] == ["", "py"]:
                stop = reply.index("\n```", found.start())
                return stop, stop + 4, True
        elif found["fence"][0] == fence[0]:
            if PYTHON.match(found["info"]):
                return found.start(), found.start(), False
            if not found["info"].strip() or _starts_line(reply, found.start()):
                return found.start(), found.end("fence"), True
    return len(reply), len(reply), False


def unindented(text: str) -> str:
    """A block without the indentation of the list that it sits in."""
    return textwrap.dedent(text) if text.lstrip("\n")[:1].isspace() else text
