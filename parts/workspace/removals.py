"""Which definitions a description asks to remove. It takes only what is unambiguous: a wrong guess deletes code."""

from __future__ import annotations

import re

KIND = r"(?:functions?|methods?|class(?:es)?|helpers?|constants?)"
NAME = r"`?[A-Za-z_]\w*(?:\.\w+)*(?:\(\))?`?"
ASKED = re.compile(
    rf"(?i)(?<!not )(?<!n't )(?<!never )\b(?P<verb>remove|delete|drop|rename|get rid of) "
    rf"(?:(?:the|both|unused|old|obsolete|deprecated|dead) )*(?P<before>{KIND} )?"
    rf"(?P<names>{NAME}(?:(?:,| and|, and) {NAME})*)(?P<after> {KIND})?(?![\w'’`(]| (?:call|argument|parameter))")
CODE_LIKE = re.compile(r"[`_(.]|[a-z][A-Z]")


def asked(description: str) -> set[str]:
    """
    >>> sorted(asked("Remove `a` and old_b, and delete the class C. Do not remove d(). Drop duplicates from lists."))
    ['C', 'a', 'old_b']
    """
    names = set()
    for found in ASKED.finditer(re.sub(r"(?i),? and (?=remove|delete|drop|rename)", ". ", description)):
        rest = description[description.find(found["names"]) + len(found["names"]):]
        sure = found["before"] or found["after"] or found["verb"].lower() == "rename" or rest.strip() in ("", ".")
        names |= {name.strip("`()") for name in re.split(r", and | and |, ", found["names"])
                  if sure or CODE_LIKE.search(name)}
    return names
