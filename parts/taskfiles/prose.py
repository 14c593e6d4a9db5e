"""Finds function names and worked examples in a description that was written for people.

A misread example is worse than none, since the agents will bend the code to it. So one is taken only when
the call has literal arguments, nothing before it changes its sense, and the result is one literal that
plainly ends. Even so the text may mislead, and these examples never count in a task's verdict.
"""

from __future__ import annotations

import ast
import builtins
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from parts.analysis import syntax

LONGEST = 2000  # characters in a call or a value
MOST = 20  # examples
NAME = r"[^\W\d]\w*"
CALL = re.compile(rf"(?<![\w.])({NAME}) ?\(")
# What may stand before a call: the start of a line or a sentence, or a word that only introduces.
LEAD = re.compile(r"(?:^[ \t]*(?:[-*+•>|]|\d+[.)]|>>>)?|[.:;,(…—]"
                  r"|\b(?:so|and|thus|then|assert|that|where|while|whereas|but|like|as|for|with|call|calling|sure"
                  r"|expect|examples?|instance|eg))[ \t`*]*\Z", re.I | re.M)
LINK = re.compile(r"[`*]*\s*(?:#\s*)?(?:(?P<sign>={1,3}>|-{1,2}>|[➞→⇒]|==?)"
                  r"|(?:(?P<duty>should|must)\s+|(?:will|to)\s+)?"
                  r"(?:returns?|gives?|yields?|equals?|be|is)\b:?)[ \t]*`?")
# What may follow a result: the end of the line or the sentence, a comment, a reason, or the next example.
END = re.compile(rf"`?(?:[.!]?\)?[.!]?[ \t]*(?:\n|\Z)|\)?[.!]\s+[^\W\d]|\s+#|\s+\((?!or\b)[^\W\d]"
                 rf"|,?\s+(?:because|since)\b|[,;]?\s+(?:(?:and|but|while|whereas)\s+)?`?{NAME}\(|;\s+[^\W\d])")
# These say that a result is what the code does today, or that it is not meant.
FAULT = re.compile(r"(?i)\b(?:currently|current (?:code|version|implementation|function|behaviou?r)|right now|today"
                   r"|at (?:the moment|present)|used to (?:return|give|be)|wrong(?:ly)?|incorrect(?:ly)?|bug(?:s|gy)?"
                   r"|broken|mistake(?:nly)?|but (?:it )?should|instead of \d|fix (?:it|this|that))\b")
# These, in the sentence before a call or just after its result, say the same of that one call.
DOUBT = re.compile(r"(?i)^\s*(?:if|when|unless|suppose|now|before|previously)\b|\b(?:bad|counter-?example):\s*\Z"
                   r"|(?:\b(?:not|never|no longer|if|whether|old|naive)|n't)\b[^,:]*\Z")
RETRACTED = re.compile(r"(?i)\W*(?:expected|(?:it|that|this) should (?:be|return|give) \S+\s*$)", re.M)
INPUT_OUTPUT = re.compile(r"^[ \t]*Input:(?P<input>(?:.*\n){1,6}?)[ \t]*Output:[ \t]*", re.M)
FOR_OUTPUT = re.compile(r"^[ \t]*For (?P<input>\w+ = .{1,400}?),? {1,3}the (?:output|result) should be ", re.M)
STRING = r"""(?:"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*')"""
TOKEN = re.compile(rf"{STRING}|[(\[{{]|[)\]}}]")
ATOM = re.compile(rf"b?{STRING}|-?\d+(?:\.\d+)?(?:e[-+]?\d+)?|(?:[Tt]rue|[Ff]alse|None)\b")
SUM = re.compile(r"\(?\d[-+*/\d ()]{0,80} = ")  # as in "19 - 5 = 14"


class Found(NamedTuple):
    name: str
    call: str
    value: str
    sign: str = ""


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
    """The functions that a description asks for by name, or else gives examples of. A whole program has none.

    >>> function_names("Write a function is_even that says whether abs(n) is even.")
    ('is_even',)
    """
    if is_program(text):
        return ()
    called = set(re.findall(rf"(?<![\w.])({NAME})\(", text))
    found = []
    for named in re.finditer(rf"\b(?:[Ff]unction|def),?( called| named)? (`)?({NAME})(\()?", text):
        name, before = named[3], text[max(0, named.start() - 20):named.start()]
        is_code = named[1] or named[2] or named[4] or "_" in name or name in called
        if is_code and not re.search(r"(?i)\b(?:built-?in|us(?:e|ing) the|call(?:ing)? the) $", before):
            found.append(name)
    return tuple(dict.fromkeys(found or (each.name for each in _calls(text, called - set(vars(builtins))))))


def examples(text: str, names: tuple[str, ...]) -> tuple[str, ...]:
    """
    >>> examples("So half(8) => 4, and half(1) returns 0.5. half(3) gives 1, 2.", ("half",))
    ('assert half(8) == 4', 'assert half(1) == 0.5')
    """
    if '"' not in text:  # A word processor has curled the quotes.
        text = text.replace("“", '"').replace("”", '"')
    found = [*_calls(text, set(names)), *(_inputs(text, names[0]) if len(names) == 1 else ())]
    values: dict[str, set[str]] = {}
    shapes: dict[str, set[bool]] = {}
    for each in found:
        values.setdefault(each.call, set()).add(each.value)
        shapes.setdefault(each.name, set()).add(each.value.startswith("["))
    # Where "f(1) = 3" stands beside "f(3) = [1, 3]", one of them is mathematics and not the function.
    sure = (each for each in found if len(values[each.call]) == 1 and not (
        each.sign == "=" and len(shapes[each.name]) > 1))
    return tuple(dict.fromkeys(f"assert {each.call} == {each.value}" for each in sure))[:MOST]


def still_standing(old: Sequence[str], new: Sequence[object]) -> tuple[str, ...]:
    """The `old` examples, less those whose call a `new` one gives another result.

    >>> still_standing(["assert f(1) == 2", "assert f(2) is None"], ["assert f(2) == 4"])
    ('assert f(1) == 2',)
    """
    def call(example: str) -> str:
        return re.split(r" == | is ", example)[0]

    changed = {call(example) for example in new if isinstance(example, str) and example not in old}
    return tuple(example for example in old if call(example) not in changed)


def _calls(text: str, names: set[str]) -> Iterator[Found]:
    """Each call of one of `names` that is said to have a result."""
    faulty = bool(FAULT.search(text))
    for start in islice((each for each in CALL.finditer(text) if each[1] in names), MOST * 5):
        before = text[max(0, start.start() - 200):start.start()]
        window = text[start.end() - 1:start.end() + 2 * LONGEST]
        arguments = _bracketed(window)
        call = _literal_call(start[1] + arguments)
        clause = re.split(r"[.;!?]\s|\n|e\.g\.|\b[Ee]xample", before)[-1]
        if not call or not LEAD.search(before) or DOUBT.search(clause):
            continue
        rest = window[len(arguments):]
        link = LINK.match(rest)
        if clause.strip() == ">>>" and (prompt := re.match(r"[ \t]*(?:#.*)?\n\s*", rest)) and not (
                link and "\n" not in link[0]):
            value = "None" if rest.startswith(">>>", prompt.end()) else _value(rest[prompt.end():])
        else:
            value = _value(rest[link.end():]) if link else ""
        if value and (not faulty or link and link["duty"]):
            yield Found(start[1], call, value, link["sign"] if link else "")


def _inputs(text: str, name: str) -> Iterator[Found]:
    """The examples that give only the arguments, as "Input:" and "Output:" or as "For n = 3 the output should be"."""
    for found in islice((*INPUT_OUTPUT.finditer(text), *FOR_OUTPUT.finditer(text)), 0 if FAULT.search(text) else MOST):
        lines = (line.strip() for line in found["input"][:LONGEST].strip().split("\n"))
        arguments = re.sub(r"\n(?=\w+ *[:=] )", ", ", "\n".join(lines))
        arguments = re.sub(rf"({STRING})|(^|, *)\w+ *[:=] *", lambda part: part[1] or part[2], arguments)
        call, value = _literal_call(f"{name}({arguments})"), _value(text[found.end():found.end() + LONGEST].lstrip())
        if call and value:
            yield Found(name, call, value)


def _bracketed(text: str) -> str:
    """The bracket that `text` begins with, and all up to its partner."""
    depth = 0
    for token in TOKEN.finditer(text, 0, LONGEST):
        depth += (token[0] in "([{") - (token[0] in ")]}")
        if not depth:
            return text[:token.end()]
    return ""


def _literal_call(source: str) -> str:
    call = _expression(source)
    if not isinstance(call, ast.Call):
        return ""
    return ast.unparse(call) if all(map(_literal, [*call.args, *(each.value for each in call.keywords)])) else ""


def _value(text: str) -> str:
    """The literal that `text` begins with, if it is the whole of the result."""
    worked = SUM.match(text)
    text = text[worked.end():] if worked else text
    atom = ATOM.match(text)
    source = _bracketed(text) if text.startswith(("(", "[", "{")) else atom[0] if atom else ""
    rest = text[len(source):]
    following = rest.partition("\n")[2].partition("\n")[0].strip()
    goes_on = not rest.partition("\n")[0].strip() and (_literal(_expression(following)) or following.startswith("="))
    value = _literal(_expression(source.title() if source in ("true", "false") else source))
    half_tuple = source.startswith("(") and not value.startswith("(")  # ("a") may be meant as ("a",).
    return value if END.match(rest) and not (goes_on or half_tuple or RETRACTED.match(rest)) else ""


def _expression(source: str) -> ast.expr | None:
    try:
        body = syntax.parse(source).body
    except SyntaxError:
        return None
    return body[0].value if len(body) == 1 and isinstance(body[0], ast.Expr) else None


def _literal(node: ast.expr | None) -> str:
    """The value's repr, or "" if it is no literal. `...` stands for what was left out."""
    try:
        whole = node and not any(isinstance(part, ast.Constant) and part.value is ... for part in ast.walk(node))
        return repr(ast.literal_eval(node)) if node and whole else ""
    except (ValueError, TypeError, RecursionError, MemoryError):
        return ""
