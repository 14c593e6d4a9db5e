"""Finds function names and worked examples in a description that was written for people.

Only a call with literal arguments and a literal result is taken. Even so the text may mislead,
so these examples guide the agents and never count in a task's verdict.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

ARROW = r"\s*(?:#\s*)?(?:={1,3}>|-{1,2}>|[➞→⇒]|==?|(?:should |must |will )?(?:returns?|gives?|be|is)\b:?)[ \t]*"
INPUT_OUTPUT = re.compile(r"^\s*Input:(?P<input>(?:.*\n){1,6}?)\s*Output:[ \t]*", re.MULTILINE)
LONGEST = 2000  # characters in a call or a value
MOST = 20  # examples


def tidy(text: str) -> str:
    r"""A description without what a word processor or a web page leaves in it.

    >>> tidy("the\xa0function \n`f`\n")
    'the function\n`f`'
    """
    return "\n".join(line.rstrip() for line in text.replace("\xa0", " ").strip().split("\n"))


def is_program(text: str) -> bool:
    """
    >>> is_program("a CLI that counts words"), is_program("count the words in a sentence")
    (True, False)
    """
    first = re.search(r"\b(?:(CLI|REPL|command.line|program|script|stdin|standard input)|function|class|def)\b", text,
                      re.IGNORECASE)
    return bool(first and first[1])


def function_names(text: str) -> tuple[str, ...]:
    """The functions that a description asks for by name. A whole program has none.

    >>> function_names("Write a function `is_even(n)` that says whether abs(n) is even.")
    ('is_even',)
    """
    if is_program(text):
        return ()
    found = re.findall(r"\b(?:[Ff]unction|def)(?: called| named)? (?:`([^\W\d]\w*)[`(]|([^\W\d]\w*)\()", text)
    return tuple(dict.fromkeys(quoted or called for quoted, called in found))


def examples(text: str, names: tuple[str, ...]) -> tuple[str, ...]:
    """
    >>> examples("So half(8) => 4, and half(1) returns 0.5.", ("half",))
    ('assert half(8) == 4', 'assert half(1) == 0.5')
    """
    found: dict[str, None] = {}
    for name in names:
        for call, rest in (*_calls(text, name), *_inputs(text, name)):
            value = _leading_value(rest)
            if value is not None:
                found[f"assert {call} == {value}"] = None
    return tuple(found)[:MOST]


def without_examples(text: str, name: str) -> str:
    r"""The text without its doctests, the lines that begin with a call of `name`, and their heading.

    >>> without_examples("Halve x.\nExamples:\nhalf(8) => 4\n>>> half(2)\n1\n\nRound down.", "half")
    'Halve x.\n\nRound down.'
    """
    doctest, heading = r">>>.*(?:\n[ \t]*\S.*)*", r"(?i:(?:for )?examples?)[ \t:]*$"
    call = rf"(?:[-*] |assert )?{re.escape(name)} ?\((?![A-Za-z_]\w*[,):]).*"  # But half(x) starts a sentence.
    return re.sub(rf"(?m)^[ \t]*(?:{doctest}|{call}|{heading})\n?", "", text).strip()


def _calls(text: str, name: str) -> Iterator[tuple[str, str]]:
    """Each call of `name` that is said to have a result, and the text where that result begins."""
    for start in list(re.finditer(rf"(>>> *)?(?<![\w.])({re.escape(name)} ?\()", text))[: MOST * 2]:
        window = text[start.start(2) : start.start(2) + 2 * LONGEST]
        for end in re.finditer(r"\)", window[:LONGEST]):
            call = _literal_call(window[: end.end()])
            if call:
                link = re.match(ARROW + (r"|[ \t]*(#.*)?\n\s*" if start[1] else ""), window[end.end() :].lstrip("`"))
                if link:
                    yield call, link.string[link.end() :]
                break


def _inputs(text: str, name: str) -> Iterator[tuple[str, str]]:
    for found in INPUT_OUTPUT.finditer(text):
        arguments = re.sub(r"\s*\n\s*(?=\w+ *[:=] )", ", ", found["input"].strip())
        call = _literal_call(name + "(" + re.sub(r"(^|, *)\w+ *[:=] *", r"\1", arguments) + ")")
        if call:
            yield call, text[found.end() : found.end() + LONGEST].lstrip()


def _literal_call(source: str) -> str | None:
    try:
        call = ast.parse(source, mode="eval").body
        if not isinstance(call, ast.Call):
            return None
        for argument in (*call.args, *(keyword.value for keyword in call.keywords)):
            ast.literal_eval(argument)
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        return None
    return ast.unparse(call)


def _leading_value(text: str) -> str | None:
    """The literal that `text` begins with, unless it is only the start of a sum: "19 - 5 = 14" is 14."""
    line = text.partition("\n")[0].lstrip("`")
    line = re.sub(r"^[-+*/\d ()]+ = ", "", re.sub(r"^(true|false)\b", lambda word: word[0].title(), line))
    for end in re.finditer(r"(?=\s*$|[.,;`](?!\d)|\s+[#(a-zA-Z])", line[:LONGEST]):
        try:
            return repr(ast.literal_eval(line[: end.start()]))
        except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
            continue
    return None
