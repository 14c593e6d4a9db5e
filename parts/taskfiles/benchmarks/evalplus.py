"""HumanEval+ and MBPP+: hundreds of inputs for each task, on which the code must agree with a reference.

EvalPlus publishes them in two forms: with the inputs as JSON, and with a `test` that loops over a table.
Both become the same checks, "base" and "plus". Their set-up carries oracle.py and the task's data into
the sandbox, so the reference runs only there, and only in the checker's process.
"""

from __future__ import annotations

import ast
import json
import re
from functools import lru_cache

from parts.analysis.syntax import FUNCTIONS
from parts.errors import InputError
from parts.taskfiles.benchmarks import humaneval, mbpp, oracle
from parts.taskfiles.benchmarks.records import Record
from parts.taskfiles.sections import Sections, parse

# `test` and `assertion` are the base inputs once more, and `contract` says which inputs are valid.
TESTS = ("base_input", "plus_input", "test", "assertion", "contract")

# The oracle outlives the job that loads it, so it gets Python's own built-ins, and not that job's.
SETUP = """\
if "oracle" not in remembered:
    exec({oracle!r}, remembered.setdefault("oracle", {{"__builtins__": callable.__self__}}))
table = remembered["oracle"]["table"]({task!r})
"""
CHECK = """\
for got, expected in table.differences({label!r}, {entry!r}, calls):
    assert got == expected"""

# The end of a `test` in the second form. What comes before it only defines how answers are compared.
TABLE = re.compile(r"""
    ^(?:def\ check\(candidate\):\n)?
    \ *inputs\ =\ (?P<inputs>\[.*\])\n
    (?:\ *results\ =\ (?P<results>\[.*\])\n)?
    \ *for\ i,\ (?:inp\ in\ enumerate\(inputs\)|\(inp,\ exp\)\ in\ enumerate\(zip\(inputs,\ results\)\)):\n
    \ +(?:assertion\((?P<entry>\w+)\(\*inp\),\ (?:exp|ref_func\(\*inp\)),\ (?P<atol>\d+(?:\.\d+)?(?:e-\d+)?)\)
        |assert\ _poly\(\*candidate\(\*inp\),\ inp\)\ <=\ (?P<residue>\d+(?:\.\d+)?(?:e-\d+)?))\s*\Z
    """, re.MULTILINE | re.VERBOSE)

# JSON has only lists, so EvalPlus lists the MBPP tasks whose arguments are something else. oracle.py has each shape.
MBPP_SHAPES = {
    "tuples": (2, 116, 132, 143, 222, 261, 273, 394, 399, 421, 424, 429, 470, 560, 579, 596, 616, 630, 726, 740, 744,
               809),
    "lists of tuples": (63, 64, 70, 94, 120, 237, 272, 299, 400, 409, 417, 438, 473, 614, 780),
    "tuples of tuples": (259, 401, 445),
    "tuples throughout": (580, 615, 791),
    "first a tuple": (250, 307, 405, 446, 617, 720, 763, 808),
    "second a tuple": (106, 750),
    "first a list of tuples": (75, 413, 444, 753),
    "a tuple that may hold tuples": (278,),
    "first a dict of tuples": (722,),
    "a list of sets": (115,),
    "a float and a complex": (124,),
    "a complex": (252,),
}
SHAPE_OF = {f"Mbpp/{number}": shape for shape, numbers in MBPP_SHAPES.items() for number in numbers}

# The tasks with more than one right answer, by their function's name. oracle.py has each rule.
HUMANEVAL_RULES = {"find_zero": "any root"}
MBPP_RULES = {
    **dict.fromkeys(("similar_elements", "find_char_long", "common_in_nested_lists", "extract_singly", "larg_nnum",
                     "intersection_array", "find_dissimilar", "Diff"), "any order"),
    **dict.fromkeys(("check_str", "text_match_three", "text_starta_endb"), "a match or None"),
    "are_equivalent": "anything",
    "sum_div": "or zero",
    "surface_Area": "or by upright height",
    "digit_distance_nums": "or padded with zeros",
}


def has_inputs(record: Record) -> bool:
    return "base_input" in record.fields or "plus_input" in record.fields


def has_table(record: Record) -> bool:
    test = record.fields.get("test")
    table = TABLE.search(test) if isinstance(test, str) and "enumerate(" in test[-200:] else None
    if not table:
        return False
    before = parse(table.string[:table.start()], f"{record.where}: test").body
    defined = {node.name for node in before if isinstance(node, FUNCTIONS)}
    return (all(isinstance(node, (ast.Import, ast.ImportFrom, *FUNCTIONS)) for node in before)
            and bool(defined & {"assertion", "_poly"}) and bool(table["results"] or "ref_func" in defined))


def read_inputs(record: Record) -> Sections:
    entry, atol = record.entry_point, record.fields.get("atol")
    if not isinstance(atol, (int, float)):
        raise record.unknown("atol is missing or is not a number")
    base, plus = _rows(record, "base_input"), _rows(record, "plus_input")
    if not base + plus:
        raise InputError(f"{record.where}: the task has no inputs")
    if record.name.startswith("Mbpp/"):
        lines = record.text("prompt").strip().strip('"').strip().split("\n")
        examples = [line for line in lines if line.startswith("assert ")]
        task = _mbpp_task(record, entry, "\n".join(line for line in lines if line not in examples), examples)
    else:
        task = humaneval.from_prompt(record, "prompt")
    spec = oracle.Spec(base + plus, len(base), reference(record), entry, atol, _rule(record, entry),
                       shape=SHAPE_OF.get(record.name, ""))
    return _checked_by(task, spec, ("base", "plus"))


def read_table(record: Record) -> Sections:
    """The table's inputs and answers are taken as they stand, and compared by EvalPlus's own rules.

    The test's own comparison needs numpy, fails every root of a polynomial, and asserts nothing about a match.
    """
    test = record.text("test")
    table = TABLE.search(test)
    assert table
    if mbpp.fits(record):
        entry, base = table["entry"], record.texts("test_list")
        task = _mbpp_task(record, entry, record.text("prompt"), list(base[:1]))
    else:
        entry, base = record.entry_point, ()  # Nothing marks where the base inputs end.
        task = humaneval.from_prompt(record, "prompt")
    helpers = re.sub(r"(?m)^import numpy as np$", "", test[:table.start()])
    spec = oracle.Spec(table["inputs"], len(base), helpers, "ref_func", float(table["atol"] or table["residue"]),
                       _rule(record, entry), answers=table["results"] or "")
    return _checked_by(task, spec, ("base", "plus") if base else ("plus",))


def reference(record: Record) -> str:
    return mbpp.reference(record) if mbpp.fits(record) else humaneval.reference(record)


def _rows(record: Record, key: str) -> list[list[object]]:
    rows = record.fields.get(key)
    if rows == {}:  # as MBPP+ writes an empty list
        return []
    if not (isinstance(rows, list) and all(isinstance(row, list) for row in rows)):
        raise InputError(f"{record.where}: {key} must be a list that holds a list of arguments for each call")
    return rows


def _rule(record: Record, entry: str) -> str:
    is_mbpp = record.name.startswith("Mbpp/") or mbpp.fits(record)
    return (MBPP_RULES if is_mbpp else HUMANEVAL_RULES).get(entry, "")


def _mbpp_task(record: Record, entry: str, sentence: str, examples: list[str]) -> Sections:
    """MBPP+ has no stub, so one is made: the reference's parameters, the sentence and the prompt's example."""
    body = parse(reference(record), f"{record.where}: the solution").body
    function = next((node for node in reversed(body) if isinstance(node, FUNCTIONS) and node.name == entry), None)
    if function is None:
        raise InputError(f"{record.where}: the solution does not define {entry}")
    for node in ast.walk(function.args):
        if isinstance(node, ast.arg):
            node.annotation = None  # It may need the reference's imports.
    description = "\n".join((sentence.strip(), *examples))
    docstring = description.replace("\\", "\\\\").replace('"""', r"\"\"\"").replace("\n", "\n    ")
    stub = f'def {entry}({ast.unparse(function.args)}):\n    """{docstring}\n    """\n'
    setup = "import math" if "math." in "".join(examples) else ""
    return Sections(record.name, description, stub, (entry,), (), setup, (), "", examples=tuple(examples))


def _checked_by(task: Sections, spec: oracle.Spec, labels: tuple[str, ...]) -> Sections:
    checks = tuple(CHECK.format(label=label, entry=task.names[0]) for label in labels)
    setup = SETUP.format(oracle=_oracle_source(), task=json.dumps(spec, separators=(",", ":")))
    return task._replace(hidden=checks, setup=setup, labels=labels)


@lru_cache
def _oracle_source() -> str:
    import pkgutil  # It also reads from a zip file.

    return (pkgutil.get_data(__package__, "oracle.py") or b"").decode()
