"""Code to stories: a model that has not seen the backlog says what the code does, and the two are matched.

Models copy their instructions into comments and docstrings. Those are removed first, or a story
would count as covered merely because it was quoted.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from lab import metrics as measure
from lab.cluster import marks, matching, words
from lab.stories import prompts
from lab.stories.result import Estimate, Match
from parts import files, limits, terminal
from parts.analysis import shape, syntax
from parts.errors import InputError
from parts.models.chat import Model, Reply, Request

if TYPE_CHECKING:
    from agents import Settings

EXCERPT = 6000  # characters of code in one request: about 1,500 tokens
MOST_CALLS = 50  # for --from, unless --budget says otherwise
TEMPERATURE = 0.2
MAX_TOKENS = 600
STORY = re.compile(r"\bas (?:an?|the) [^\n]{1,80}?\bI\b[^\n]{4,}", re.IGNORECASE)
QUOTED_WORDS = 6  # a string this long that is part of a story is a quotation of it


def read_code(path: str, originals: Sequence[str], budget: int) -> tuple[list[str], list[str]]:
    """The code at `path` in excerpts, one for each call, and notes on what could not be read as Python."""
    problems: dict[str, measure.Problem] = {}
    names = measure.find_files([path], problems)
    notes = [f"{name} could not be searched, so it was left out." for name in problems]
    sources, size, works = [], 0, False
    too_much = InputError(f"{path}: reading it would take more than {terminal.count(budget, 'model call')}; "
                          "give --from a smaller part, or raise --budget")
    for name in names:
        source = files.read_text(name, limits.SOURCE_FILE)
        try:
            source = bare(source, originals)
            works = works or not shape.is_empty(syntax.parse(source))
        except SyntaxError:
            works = True
            notes.append(f"{name} is not valid Python, so it was read with its comments, which may quote stories.")
        sources.append(source)
        size += len(source)
        if size > budget * EXCERPT:
            raise too_much
    if not works:
        raise InputError(f"{path}: holds no code that does anything; --from takes a source file, or a folder of "
                         "Python files")
    found = excerpts(sources)
    if len(found) > budget:
        raise too_much
    return found, notes


def bare(source: str, originals: Sequence[str] = (), placeholders: bool = True) -> str:
    """Python without comments, docstrings or strings that quote a story. Raises SyntaxError.

    Without `placeholders`, a function that does nothing is left out too, as its name alone would pass for a story.

    >>> print(bare('def pay():\\n    "Pay a fee."\\n    print("As a guest, I want to pay")  # fees'))
    def pay():
        print('')
    """
    tree = syntax.parse(source)
    backlog = "\n".join(originals).casefold()
    for node in syntax.walk([tree]):
        if isinstance(node, ast.Constant) and isinstance(node.value, str) and _quotes(node.value, backlog):
            node.value = ""
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            node.value = ast.Constant(...)
        if isinstance(node, (ast.Module, *syntax.DEFINITIONS)) and len(node.body) > 1 and ast.get_docstring(node):
            del node.body[0]
        if isinstance(node, (ast.Module, ast.ClassDef)) and not placeholders:
            node.body = [each for each in node.body
                         if not (isinstance(each, syntax.FUNCTIONS) and shape.is_empty(each))] or [ast.Pass()]
    try:
        return ast.unparse(tree)
    except (RecursionError, ValueError):
        raise SyntaxError("nested too deeply") from None


def excerpts(sources: Iterable[str]) -> list[str]:
    """All the code, in pieces that a small context can hold, cut between definitions where possible."""
    found: list[str] = []
    for block in (block for source in sources for block in _blocks(source)):
        if found and len(found[-1]) + len(block) < EXCERPT:
            found[-1] += f"\n\n{block}"
        else:
            found.append(block)
    return found


def ask(excerpt: str, model: Model, settings: Settings) -> Reply:
    temperature = TEMPERATURE if settings.temperature is None else settings.temperature
    request = Request("architect", prompts.RECOVER_SYSTEM, prompts.RECOVER.substitute(code=excerpt), temperature,
                      settings.seed or 0, settings.max_tokens or MAX_TOKENS, firm_cap=bool(settings.max_tokens),
                      think="on" if settings.think == "on" else "off")
    return model.ask(request, enough=_repeats)


def stories_in(text: str) -> list[str]:
    """The lines in a story's form, or failing those the items of a list.

    >>> stories_in("Sure!\\n1. **Pay**: As a guest, I want to pay.\\n2. As a <role>, I want to <action>.")
    ['As a guest, I want to pay.']
    >>> stories_in("It can:\\n- Pay a fee")
    ['Pay a fee']
    """
    text = re.sub(r"(?s)```\w+.*?(?:```|$)", "", text).replace("**", "")
    found = STORY.findall(text) or re.findall(r"(?m)^ *(?:[-*•]|\d+[.)]) +(.+)", text)
    stories = (marks.unmarked(line).strip('"') for line in found)
    return [story for story in stories if words.words(story) and "<action>" not in story]


def estimate(originals: Sequence[str], replies: Sequence[Reply]) -> Estimate:
    """Which stories seem covered, missing and invented."""
    answers = [reply.text.rpartition("\n")[0] if reply.cut else reply.text for reply in replies]
    recovered = list(dict.fromkeys(story for answer in answers for story in stories_in(answer)))
    forward, backward = matching.both_ways(originals, recovered)
    return {
        "recovered": recovered,
        "covered": [_stored(match) for match in forward if match.similarity >= matching.MATCH],
        "missing": [_stored(match) for match in forward if match.similarity < matching.MATCH],
        "invented": [_stored(match) for match in backward if match.similarity < matching.MATCH],
        "threshold": matching.MATCH,
    }


def _stored(match: matching.Match) -> Match:
    return {"story": match.story, "nearest": match.nearest, "similarity": match.similarity}


def _quotes(text: str, backlog: str) -> bool:
    return bool(STORY.search(text)) or (len(text.split()) >= QUOTED_WORDS and text.strip().casefold() in backlog)


def _blocks(source: str) -> Iterator[str]:
    for block in re.split(r"\n\n+(?=\S)", source.strip()):
        start = 0
        while start < len(block):
            end = start + EXCERPT
            if end < len(block):
                end = block.rfind("\n", start, end) + 1 or end
            yield block[start:end]
            start = end


def _repeats(text: str) -> bool:
    """A small model that has run out of things to say starts its list again."""
    told = stories_in(text.rpartition("\n")[0])
    return len(told) - len(set(told)) >= 3
