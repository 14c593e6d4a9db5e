"""Command-line options that several commands share."""

from __future__ import annotations

import argparse
import os
import re
from collections.abc import Callable, Mapping, Sequence
from typing import NoReturn

from parts import terminal
from parts.errors import InputError
from parts.models.roles import ROLES


class Parser(argparse.ArgumentParser):
    """The parser of one command. Bad usage is an InputError like any other: one line, and status 2.

    @FILE stands for the options in that file, and an option that holds one value may be given only once.
    """

    def __init__(self, command: str, description: str, epilog: str = "") -> None:
        super().__init__(f"threehats {command}".strip(), description=description, epilog=epilog, allow_abbrev=False,
                         formatter_class=lambda prog: argparse.RawDescriptionHelpFormatter(prog, width=80))
        for name in (None, "store"):
            self.register("action", name, _Once)
        self.add_argument("--json", action="store_true", help="print one JSON object, and nothing else, on stdout")

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}; see `{self.prog} --help`")


class _Once(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, namespace: argparse.Namespace, value: object,
                 option: str | None = None) -> None:
        given = vars(namespace).setdefault("given", set())
        if self.dest in given and getattr(namespace, self.dest) != value:
            parser.error(f"{option} is given twice, with different values; it takes only one")
        given.add(self.dest)
        setattr(namespace, self.dest, value)


def expanded(words: Sequence[str]) -> list[str]:
    """`words`, with each @FILE replaced by the words in that file. A description is left alone."""
    found = []
    for before, word in zip(["", *words], words):
        found += _words_in(word[1:]) if word.startswith("@") and before != "--describe" else [word]
    return found


def _words_in(path: str) -> list[str]:
    """Words as a shell would split them, but for the backslash, which Windows paths need."""
    import shlex

    from parts import files, limits

    text = re.sub(r"""("[^"]*"|'[^']*')|(?<!\S)(?:#.*|\\$)""", r"\1", files.read_text(path, limits.TASK_FILE),
                  flags=re.MULTILINE)  # Comments and line continuations go, unless they are quoted.
    lexer = shlex.shlex(text, posix=True)
    lexer.whitespace_split, lexer.escape, lexer.commenters = True, "", ""
    try:
        return list(lexer)
    except ValueError:
        raise InputError(f"{path}: a quotation is never closed") from None


def number(kind: Callable[[str], float], low: float, high: float) -> Callable[[str], float]:
    """An argparse type that takes a number from `low` to `high`."""

    def parse(text: str) -> float:
        try:
            if low <= kind(text) <= high:
                return kind(text)
        except ValueError:
            pass
        what = "a whole number" if kind is int else "a number"
        raise argparse.ArgumentTypeError(f"{text!r} is not {what} from {low:,} to {high:,}")

    return parse


def solve_parser(commands: Mapping[str, str]) -> Parser:
    """The parser for a command line that names none of the `commands`."""
    listed = terminal.table([(f"  {name}", purpose) for name, purpose in commands.items()], left=2)
    parser = Parser("", "Three agents turn a description into Python, and a sandbox checks it.",
                    f"@FILE reads options from a file.\n\nother commands, each with its own --help:\n{listed}")
    what, add = parser.add_mutually_exclusive_group().add_argument, parser.add_argument
    what("--task", help="a built-in task, a task file, an exercise's folder, or BENCHMARK_FILE:ID")
    what("--describe", metavar="TEXT", help="what the code should do, in your own words")
    add("--from", dest="earlier", metavar="RUN_OR_FILE", help="code to revise")
    add("--ask", type=number(int, 0, 100), default=0, metavar="N", help="let the tester ask you up to N questions")
    add("--replay", metavar="FILE", help="take the replies from a transcript instead of a model")
    add("--show-prompts", action="store_true", help="print every prompt in full, above its reply")
    add("--junit", metavar="FILE", help="also write the checks' outcomes as JUnit XML")
    add_out(parser)
    add = parser.add_argument_group("project").add_argument
    add("--project", metavar="DIR", help="make this folder's failing tests pass, or change it as described")
    add("--edit", action="append", default=[], metavar="PATH", help="the only files that may change; may repeat")
    add("--apply", action="store_true", help="also write the change into the project, unless a check failed")
    add_tests(parser)
    add_endpoint(parser, by_role=True)
    add_solving(parser)
    add_sandbox(parser)
    return parser


def role_models(args: argparse.Namespace) -> dict[str, str | None]:
    return {role: getattr(args, f"{role}_model") for role in ROLES}


def add_endpoint(parser: argparse.ArgumentParser, by_role: bool = False) -> None:
    """Which model to call."""
    add = parser.add_argument_group("model").add_argument
    add("--model", metavar="NAME",
        help="ollama/NAME or a bare name, openai/NAME, openrouter/NAME (default: the local Ollama's best)")
    add("--base-url", metavar="URL", help="any OpenAI-compatible server; the model's name is passed as given")
    for role in ROLES if by_role else ():
        add(f"--{role}-model", metavar="NAME", help=f"a different model for the {role}")


def add_solving(parser: argparse.ArgumentParser, many: bool = False) -> None:
    """How the model is asked: what `main.settings_from` reads. With `many`, --strategy gives a list."""
    add = parser.add_argument_group("solving").add_argument
    add("--strategy", action="append" if many else "store", metavar="NAME",
        help="team (default), direct, examples, cot, repair or sample")
    add("--budget", type=number(int, 1, 1000), metavar="N", help="most model calls for one task")
    add("--temperature", type=number(float, 0, 2), metavar="T", help="for every call (default: set by role)")
    add("--max-tokens", type=number(int, 1, 1_000_000), metavar="N", help="for every call (default: set by role)")
    add("--think", choices=("auto", "on", "off"), default="auto",
        help="whether a reasoning model reasons (default: once plain drafts keep failing, if it is fast)")
    add("--linters", action="store_true", help="also count the real flake8 and mypy in the credibility score")
    add_seed(parser)


def add_seed(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--seed", type=number(int, 0, 2**31 - 1), metavar="N", help="makes sampling repeatable")


def add_sandbox(parser: argparse.ArgumentParser) -> None:
    """How candidates run: the arguments of `sandbox.Sandbox`."""
    add = parser.add_argument_group("sandbox").add_argument
    add("--isolation", choices=("auto", "kernel", "portable", "container"), default="auto",
        help="how code is confined (default: the strongest that needs no set-up)")
    add("--timeout", type=number(float, 0.01, 86_400), default=10.0, metavar="S",
        help="CPU seconds for each check or test (default: 10)")
    add("--packages", type=lambda text: tuple(text.replace(",", " ").split()), default=(), metavar="A,B",
        help="installed packages that the code may import (default: the standard library only)")
    add("--python", metavar="PATH", help="the interpreter, with its packages, that runs the code and the tests")


def add_tests(parser: argparse.ArgumentParser, shown: bool = True) -> None:
    """unittest or pytest tests to add to a task: the arguments of `tasks.with_tests`."""
    add = parser.add_argument_group("tests (a file, a folder or FILE::NAME; each may repeat)").add_argument
    add("--tests", action="append", default=[], metavar="PATH", help="tests that the agents may see and run")
    add("--hidden", action="append", default=[], metavar="PATH", help="tests that only grade")
    if shown:
        add("--show-tests", action="store_true", help="let the agents read and run the task's hidden checks")


def add_jobs(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--jobs", type=number(int, 1, 1024), metavar="N", help="workers at once")


def add_out(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", metavar="PATH", help="where results go (default: a new folder under runs/)")


def add_shard(parser: argparse.ArgumentParser) -> None:
    """--shard I/N as (I, N), where I counts from 1. Shard I takes every Nth item from the Ith."""

    def parse(text: str) -> tuple[int, int]:
        index, _, total = text.partition("/")
        if not (index.isdecimal() and total.isdecimal() and 1 <= int(index) <= int(total)):
            raise argparse.ArgumentTypeError(f"{text!r} is not I/N with I from 1 to N, such as 2/8")
        return int(index), int(total)

    parser.add_argument("--shard", type=parse, default=(1, 1), metavar="I/N",
                        help="do only part I of N, counting from 1; `report` merges the parts")


def cores() -> int:
    """How many cores this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
