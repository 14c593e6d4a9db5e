"""What a task is, and the built-in ones.

A task has two halves. The `Brief` is everything that the agents may see. The hidden checks stay in
the `Task` around it, and only the final verdict reads them. The agents are handed the brief, which
has no way back to its task, so no prompt can leak a check that it never held.

A check is a piece of Python that raises if the code is wrong, usually one `assert`, or a suite
of unittest or pytest files. The readers in parts/taskfiles/ find them in what the user has written.
"""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple

from parts import files, limits
from parts.analysis import statements
from parts.box.checks import Check
from parts.errors import InputError
from parts.taskfiles import prose, taskfile
from parts.taskfiles.sections import Sections

if TYPE_CHECKING:
    from parts.workspace.snapshot import Project


class Brief(NamedTuple):
    """The shown half of a task."""

    name: str
    description: str
    stub: str = ""  # imports, helpers, and the signature with its docstring
    names: tuple[str, ...] = ()  # what the code must define; nothing, for a whole program
    examples: tuple[Check, ...] = ()  # checks that the agents may read and run
    setup: str = ""  # the code that those examples need
    data: str = ""  # the part of it that is only shown when the tests are
    previous: str = ""  # code to revise, when requirements have changed
    kept: tuple[str, ...] = ()  # the tests that this code passed
    left_out: tuple[str, ...] = ()  # those that it passed in test files, which a run's result only names
    program: bool = False  # It is driven through standard input and arguments.
    module: str = "solution"  # the name under which a test suite imports the code
    answers: tuple[str, ...] = ()  # the examples that the user gave when asked
    project: Project | None = None  # the copy of a folder that is to be changed

    @property
    def kind(self) -> Literal["function", "program", "open"]:
        """A task is open while nobody has named what the code must define."""
        return "function" if self.names else "program" if self.program else "open"


class Task(NamedTuple):
    """A brief, and the checks that decide whether code solves it."""

    brief: Brief
    hidden: tuple[Check, ...] = ()
    setup: str = ""  # the code that the deciding checks need, which may give answers away
    shown: tuple[Check, ...] = ()  # examples that count too; those read out of prose never do
    labels: tuple[str, ...] = ()  # a name for each hidden check, where a benchmark has "base" and "plus"
    shown_decide: bool = False  # The user chose to show the tests, so passing them is a pass.

    @property
    def checks(self) -> tuple[Check, ...]:
        return self.shown + self.hidden


# Each is the text of a task file: the stub and its doctest examples are shown, the asserts are hidden.
BUILT_IN = {
    "slugify": '''
def slugify(title: str) -> str:
    """Turn a title into a slug.

    Make it lower case, drop every character that is not a letter, a digit, a space or a hyphen,
    and join the words with one hyphen.

    >>> slugify("Hello, World!")
    'hello-world'
    >>> slugify("Data Science 101")
    'data-science-101'
    """

assert slugify("  Many   spaces  ") == "many-spaces"
assert slugify("C'est la vie") == "cest-la-vie"
assert slugify("already-a-slug") == "already-a-slug"
''',
    "parse_duration": '''
def parse_duration(text: str) -> int:
    """Return the number of seconds in a text made of h, m and s parts.

    Raise ValueError for any other text.

    >>> parse_duration("1h30m")
    5400
    >>> parse_duration("45s")
    45
    """

assert parse_duration("1h2m3s") == 3723
assert parse_duration("2h") == 7200
assert raises(ValueError, parse_duration, "abc")
''',
    "merge_intervals": '''
def merge_intervals(intervals: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """Merge the intervals that overlap or touch, and return a sorted list of tuples.

    >>> merge_intervals([(1, 3), (2, 6), (8, 10)])
    [(1, 6), (8, 10)]
    """

assert merge_intervals([(1, 2), (2, 3)]) == [(1, 3)]
assert merge_intervals([]) == []
assert merge_intervals([(5, 7), (1, 2)]) == [(1, 2), (5, 7)]
''',
    "roman_to_int": '''
def roman_to_int(numeral: str) -> int:
    """Return the value of a Roman numeral.

    >>> roman_to_int("XIV")
    14
    """

assert roman_to_int("MCMXCIV") == 1994
assert roman_to_int("IX") == 9
assert roman_to_int("LVIII") == 58
''',
    "top_words": '''
def top_words(text: str, n: int) -> list[tuple[str, int]]:
    """Return the n commonest words of the text, in lower case, each with its count.

    Words with the same count come in alphabetical order.

    >>> top_words("a b b c c c", 2)
    [('c', 3), ('b', 2)]
    """

assert top_words("x y z y z", 3) == [("y", 2), ("z", 2), ("x", 1)]
assert top_words("", 2) == []
assert top_words("A a b", 1) == [("a", 2)]
''',
    "is_valid_isbn10": '''
def is_valid_isbn10(code: str) -> bool:
    """Return whether the code is a valid ISBN-10, as a real bool.

    Hyphens are ignored, and a final X stands for 10.

    >>> is_valid_isbn10("0306406152")
    True
    >>> is_valid_isbn10("0306406153")
    False
    """

assert is_valid_isbn10("0-306-40615-2") is True
assert is_valid_isbn10("080442957X") is True
assert is_valid_isbn10("12345") is False
''',
    "calculator": r'''
r"""A command-line calculator that reads one expression a line and prints its value, until the input ends.

It has + - * / with the usual precedence, left to right among equals, and parentheses. Unary minus
binds tighter and may repeat, so --3 is 3. The command help prints how to use it, and the arrow keys
recall earlier lines. Division by zero and malformed input print a message, and the loop goes on.

>>> "14" in run("2 + 3 * 4\n")
True
"""
import re
from collections import Counter

def added(lines, pattern):
    """What the program prints for these lines, beyond its greeting and prompts."""
    return Counter(re.findall(pattern, run(lines))) - Counter(re.findall(pattern, run("0\n")))

def prints(lines, value):
    return value in map(float, added(lines, r"-?\d+(?:\.\d+)?"))

def explains(lines):
    return bool(added(lines, r"[A-Za-z]+"))

assert prints("100 - 8 * 4 + 9\n", 77)
assert prints("90 - 20 - 3\n", 67) and prints("720 / 6 / 5\n", 24)
assert prints("7 / 2\n", 3.5)
assert prints("(20 + 3) * (2 * (7 - 5))\n", 92)
assert prints("--37\n", 37) and prints("6 * -7\n", -42) and prints("-50 + 9\n", -41)
assert explains("help\n") and prints("help\n600 + 13\n", 613)
assert explains("1 / 0\n") and prints("1 / 0\n600 + 13\n", 613)
assert explains("2 +\n") and prints("2 +\n(1 + 2\nwhat\n600 + 13\n", 613)
''',
}

BENCHMARK = re.compile(r"(?P<path>.+?\.jsonl?(?:\.gz)?)(?::(?P<task_id>.+))?", re.IGNORECASE)


def load(spec: str, examples: str | None = None) -> list[Task]:
    """The tasks that `spec` names: a built-in one, "all" of those, a file, a folder, or "FILE:ID" for one of a set.

    `examples` is a file of examples to show in place of the tasks' own.
    """
    found = _find(spec)
    if examples is None:
        return found
    from parts.taskfiles import benchmarks

    given = benchmarks.read_examples(examples)
    return [task._replace(brief=task.brief._replace(examples=given.get(task.brief.name, task.brief.examples)))
            for task in found]


def from_source(source: str, name: str, label: str = "") -> Task:
    """The task in the text of a task file, which is parsed and never run. Errors name `label`.

    >>> task = from_source('def double(x):\\n    "Twice x."\\nassert double(2) == 4', "double")
    >>> task.brief.names, task.brief.description, task.hidden
    (('double',), 'Twice x.', ('assert double(2) == 4',))
    """
    return _task(taskfile.split(source, name, label or name))


def from_description(text: str, name: str = "description") -> Task:
    """A task with no hidden checks, so its result can only ever be unverified."""
    text = prose.tidy(text)
    if not text:
        raise InputError(f"{name}: the description is empty; say what the code should do")
    names = prose.function_names(text)
    examples = prose.examples(text, names)
    return Task(Brief(name, text, names=names, examples=examples, program=prose.is_program(text)))


def with_tests(task: Task, shown: Sequence[str] = (), hidden: Sequence[str] = ()) -> Task:
    """`task` with unittest or pytest tests added. Each path is a file, a folder or FILE::NAME."""
    if not (shown or hidden):
        return task
    from parts.taskfiles import suites

    brief = task.brief
    tests = suites.read(shown, hidden, brief.names)
    more = tuple(name for name in tests.names if name not in brief.names)
    examples = brief.examples or prose.examples(brief.description, () if brief.previous else more)
    brief = brief._replace(names=brief.names + more, module=tests.module, examples=examples + tests.shown,
                           program=brief.program or not (brief.names or more))
    labels = task.labels and task.labels + ("",) * len(tests.hidden)
    return Task(brief, task.hidden + tests.hidden, task.setup, task.shown + tests.shown, labels,
                shown_decide=task.shown_decide or bool(tests.shown))


def showing_tests(task: Task) -> Task:
    """`task` with nothing hidden: the agents may read and run every check, and all of them still count."""
    if task.labels:
        raise InputError(f"{task.brief.name}: its checks hold the reference solution, so they cannot be shown")
    examples = (*task.brief.examples, *task.hidden)
    known = {each.text for each in statements.parsed(task.brief.setup)}
    data = statements.join([each for each in statements.parsed(task.setup) if each.text not in known])
    brief = task.brief._replace(examples=examples, setup=task.setup, data=data)
    return Task(brief, (), task.setup, task.checks, shown_decide=task.shown_decide or bool(task.hidden))


def revising(task: Task, path: str) -> Task:
    """`task` as a change to the code at `path`: a Python file, or a run folder with all that it knows."""
    from parts.results import runs

    earlier, brief = runs.earlier(path), task.brief
    if earlier.description and not task.checks:  # Free text says only what is new.
        description = f"{earlier.description}\n\n{brief.description}"
        names = earlier.names and tuple(dict.fromkeys(earlier.names + brief.names))
        brief = brief._replace(description=description, names=names, examples=prose.examples(brief.description, names),
                               program=not names and prose.is_program(description), module=earlier.module)
    answers = prose.still_standing(earlier.answers, brief.examples)
    brief = brief._replace(examples=tuple(each for each in brief.examples if each not in answers) + answers,
                           answers=answers)
    setup = f"{earlier.setup}\n{brief.setup}".strip()
    kept = tuple(test for test in earlier.tests if test not in (*brief.examples, *earlier.answers))
    return task._replace(brief=brief._replace(previous=earlier.code, kept=kept, left_out=earlier.left_out, setup=setup))


def _find(spec: str) -> list[Task]:
    if spec == "all":
        return [from_source(source, name) for name, source in BUILT_IN.items()]
    if spec in BUILT_IN:
        return [from_source(BUILT_IN[spec], spec)]
    if os.path.isdir(spec):
        from parts.taskfiles import exercises

        return [_task(sections) for sections in exercises.read(spec)]
    name, extension = os.path.splitext(os.path.basename(spec))
    if extension.lower() == ".py":
        source = files.read_text(spec, limits.TASK_FILE)
        taskfile.check_names(source, spec)
        return [from_source(source, name, spec)]
    if extension.lower() in (".txt", ".md"):
        return [from_description(files.read_text(spec, limits.TASK_FILE), name)]
    benchmark = BENCHMARK.fullmatch(spec)
    if benchmark:
        from parts.taskfiles import benchmarks

        return [_task(sections) for sections in benchmarks.read(benchmark["path"], benchmark["task_id"])]
    raise InputError(f"unknown task {spec!r}; choose from {', '.join(BUILT_IN)}, "
                     "or give an exercise's folder, or a .py, .txt, .md, .jsonl, .jsonl.gz or .json file")


def _task(found: Sections) -> Task:
    """Draw the line between what the agents see and what they do not."""
    description = prose.tidy(found.description)
    examples = found.examples or found.shown or prose.examples(description, found.names)
    brief = Brief(found.name, description, found.stub, found.names, examples, found.shown_setup,
                  program=not found.names, module=found.module)
    return Task(brief, found.hidden, found.setup, found.shown, found.labels)
