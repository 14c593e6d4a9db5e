"""Reads git's ignore rules. git itself is never asked, since a repository's configuration can make it run programs."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from typing import NamedTuple

PIECE = re.compile(r"(?:(?<=/)|^)(?:\*\*/)+|/\*\*$|\*+|\?|\[[!^]?\]?(?:\[:\w+:\]|\\.|[^\]])*\]|\\.|.")
CLASSES = {"alpha": "a-zA-Z", "digit": "0-9", "alnum": "a-zA-Z0-9", "upper": "A-Z", "lower": "a-z", "space": r"\s"}
EXCLUDES = re.compile(r"""(?im)^[ \t]*excludesfile[ \t]*=[ \t]*(?:"(.*)"|([^#;\n]*))""")


class Rule(NamedTuple):
    pattern: re.Pattern[str]  # for an absolute path
    keeps: bool
    folders_only: bool


def ignores(rules: Sequence[Rule], path: str, is_folder: bool) -> bool:
    """The last rule that matches decides.

    >>> rules = parse("*.log\\n!keep.log\\n/build/", "/p")
    >>> [ignores(rules, path, True) for path in ("/p/a/x.log", "/p/keep.log", "/p/build", "/p/a/build")]
    [True, False, True, False]
    """
    for rule in reversed(rules):
        if (is_folder or not rule.folders_only) and rule.pattern.fullmatch(path):
            return not rule.keeps
    return False


def parse(text: str, folder: str) -> list[Rule]:
    """The rules of an ignore file that stands in `folder`."""
    rules = []
    for line in text.split("\n"):
        line = re.sub(r"(?<!\\) +$", "", line)
        glob = line.removeprefix("!").removesuffix("/")
        if glob and not line.startswith("#"):
            anywhere = "" if "/" in glob else "(?:.*/)?"
            pattern = "".join(map(_translated, PIECE.findall(glob.removeprefix("/"))))
            try:
                compiled = re.compile(re.escape(folder.rstrip("/") + "/") + anywhere + pattern, re.DOTALL)
            except re.error:  # To git, a range such as [z-a] matches nothing.
                continue
            rules.append(Rule(compiled, line.startswith("!"), line.endswith("/")))
    return rules


def _translated(piece: str) -> str:
    if piece == "/**":
        return "/.+"
    if piece[0] == "*":
        return "(?:.*/)?" if piece.endswith("/") else "[^/]*"
    if piece == "?":
        return "[^/]"
    if piece[0] == "[" and len(piece) > 2:
        negated = piece[1] in "!^"
        inside = re.sub(r"\[:(\w+):\]|\\?([^-])", lambda found: CLASSES.get(found[1]) or re.escape(found[2] or ""),
                        piece[1 + negated:-1])
        return f"(?!/)[{'^' * negated}{inside}]"
    return re.escape(piece[-1])


def inherited(root: str) -> list[Rule]:
    """The rules that reach `root` from outside it: the user's own, the repository's, and its parent folders'."""
    above = [root]
    while not os.path.lexists(os.path.join(above[0], ".git")) and os.path.dirname(above[0]) != above[0]:
        above.insert(0, os.path.dirname(above[0]))
    if not os.path.lexists(os.path.join(above[0], ".git")):
        above = [root]
    git, home = _git_folder(above[0]), os.path.expanduser("~")
    settings = os.path.join(os.environ.get("XDG_CONFIG_HOME") or os.path.join(home, ".config"), "git")
    configuration = "\n".join(map(_text, [f"{settings}/config", f"{home}/.gitconfig", f"{git}/config"]))
    named = [(quoted or plain).strip() for quoted, plain in EXCLUDES.findall(configuration)]
    own = os.path.join(above[0], os.path.expanduser(named[-1])) if named else f"{settings}/ignore"
    rules = parse(_text(own), above[0]) + parse(_text(f"{git}/info/exclude"), above[0])
    for folder, inner in zip(above, above[1:]):
        rules += within(folder)
        if ignores(rules, inner, True):  # The project is no part of that repository.
            return parse(_text(own), root)
    return rules


def within(folder: str) -> list[Rule]:
    path = os.path.join(folder, ".gitignore")
    return [] if os.path.islink(path) else parse(_text(path), folder)


def _git_folder(top: str) -> str:
    """In a worktree or a submodule, `.git` is a file that says where the folder is."""
    git = os.path.join(top, ".git")
    git = os.path.join(top, _text(git).removeprefix("gitdir:").strip() or git)
    return os.path.join(git, _text(os.path.join(git, "commondir")).strip())


def _text(path: str) -> str:
    if not os.path.isfile(path):
        return ""
    with open(path, encoding="utf-8-sig", errors="surrogateescape") as file:
        return file.read()
