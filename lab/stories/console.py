"""Starts this program. Each public method of its class App is a command; `help` lists them.

threehats wrote this file, and a model wrote the others. The data lasts until the program ends.
"""

from __future__ import annotations

import ast
import importlib
import inspect
import shlex
from collections.abc import Callable

MODULE = "main"
DEEPEST = 6  # Objects may hold each other, so showing them has to stop somewhere.

Command = Callable[..., object]


def start() -> None:
    app = importlib.import_module(MODULE).App()
    names = [name for kind in type(app).__mro__ for name in vars(kind) if not name.startswith("_")]
    commands = {name: getattr(app, name) for name in names if inspect.isroutine(getattr(type(app), name))}
    print('Type a command and its arguments, with quotes around "several words". Try help, or quit.')
    while True:
        try:
            line = input("> ").strip()
        except (EOFError, KeyboardInterrupt):
            return
        if line == "quit":
            return
        if line:
            print(answer(line, commands))


def answer(line: str, commands: dict[str, Command]) -> str:
    try:
        name, *words = shlex.split(line)
    except ValueError as error:
        return f"{error}."
    if name not in commands:
        return "\n".join(["The commands are:", *(f"  {usage(*each)}" for each in commands.items())])
    signature = inspect.signature(commands[name])
    try:
        signature.bind(*words)
    except TypeError:
        return f"Usage: {usage(name, commands[name])}"
    texts = {place for place, each in enumerate(signature.parameters.values()) if each.annotation in (str, "str")}
    try:
        found = commands[name](*(word if place in texts else value(word) for place, word in enumerate(words)))
        return "Done." if found is None else str(plain(found))
    except Exception as error:
        return f"{name} failed: {type(error).__name__}: {error}"


def usage(name: str, command: Command) -> str:
    parameters = inspect.signature(command).parameters.values()
    return " ".join([name, *(each.name.upper() if each.default is each.empty else f"[{each.name.upper()}]"
                             for each in parameters)])


def value(word: str) -> object:
    """A number or a list, if the word is written as one."""
    try:
        return ast.literal_eval(word)
    except (SyntaxError, TypeError, ValueError):
        return word


def plain(found: object, depth: int = 0) -> object:
    """`found`, with its attributes in place of each object that cannot show itself."""
    if depth > DEEPEST:
        return "..."
    if isinstance(found, dict):
        return {key: plain(each, depth + 1) for key, each in found.items()}
    if isinstance(found, (list, tuple)):
        return [plain(each, depth + 1) for each in found]
    if repr(found) == object.__repr__(found) and hasattr(found, "__dict__"):
        return plain(vars(found), depth + 1)
    return found


if __name__ == "__main__":
    start()
