"""One version of the program that a backlog grows into: its files, how it is started, and whether it works.

The agents write a class App, with a method for each story. One App holds the data, so every story shares it.
console.py makes commands of the methods, so no model has to write a menu, or to rewrite it as the program grows.
"""

from __future__ import annotations

import ast
import pkgutil
import re
from functools import cached_property
from typing import TYPE_CHECKING

import main
from lab.stories import prompts
from parts.analysis import shape, syntax
from parts.workspace import new_tests, source
from parts.workspace.snapshot import Project

if TYPE_CHECKING:
    from parts.analysis.entry import Entry
    from parts.box.checks import Files
    from sandbox import Sandbox

START = "solution.py"
RUN_AS_WRITTEN = '''\
"""Starts this program. threehats wrote this file, and a model wrote the others."""

import runpy

if __name__ == "__main__":
    runpy.run_module("{module}", run_name="__main__")
'''
# A command may refuse made-up arguments in any way, but no argument causes these.
NEVER_MEANT = (r"\w+ failed: (?:NameError|UnboundLocalError|ImportError|ModuleNotFoundError"
               r"|AttributeError: (?!'(?:int|str|NoneType)' object)"
               r"|TypeError: '(?!(?:int|str|NoneType)')\w+' object"
               r"|TypeError: [\w.]+\(\) (?:missing \d|takes \w+ (?:to \d+ )?positional|got an unexpected)).*")
TRY_COMMANDS = """\
import re
crash = re.search({crash!r}, run({typed!r}))
if crash:
    raise RuntimeError(crash[0])
"""


class Program:
    def __init__(self, files: Files) -> None:
        """`files` are all that the agents wrote, the tester's too."""
        self.files = dict(files)
        self.project = Project().changed(files)
        self.sources = {path: text for path, text in files.items() if not self.project.is_test(path)}

    @cached_property
    def _apps(self) -> dict[str, ast.ClassDef]:
        return {path: node for path, text in self.sources.items() for node in source.read(text).tree.body
                if isinstance(node, ast.ClassDef) and node.name == "App"}

    @property
    def home(self) -> str:
        """The main file: the one with App, if the agents wrote one."""
        paths = list(self._apps or self.sources)
        return "main.py" if "main.py" in paths else next(iter(paths), "")

    @property
    def commands(self) -> dict[str, ast.FunctionDef]:
        body = self._apps[self.home].body if self._apps else []
        return {node.name: node for node in body if isinstance(node, ast.FunctionDef) and node.name[0] != "_"}

    def runnable(self) -> dict[str, str]:
        """The files, and one that starts them."""
        if not self.sources:
            return {}
        module = new_tests.module(self.home)
        console = (pkgutil.get_data("lab.stories", "console.py") or b"").decode()
        start = console.replace('MODULE = "main"', f'MODULE = "{module}"')
        return {START: start if self.commands else RUN_AS_WRITTEN.format(module=module), **self.files}

    @cached_property
    def work(self) -> set[str]:
        """The code that does something: the commands, or else the functions, or else the calls of a plain script.

        Imports, constants, placeholders and constructors only prepare for it.
        """
        if self.commands:
            file = source.read(self.sources[self.home])
            return {file.text(node).strip() for node in self.commands.values() if not shape.is_empty(node)}
        files = [source.read(text) for text in self.sources.values()]
        nodes = [(file, node) for file in files for node in syntax.walk([file.tree])]
        if functions := [(file, node) for file, node in nodes if isinstance(node, syntax.FUNCTIONS)]:
            return {file.text(node).strip() for file, node in functions
                    if not (node.name.startswith("__") or shape.is_empty(node))}
        return {file.text(node).strip() for file, node in nodes
                if isinstance(node, ast.Expr) and isinstance(node.value, ast.Call)}

    def fault(self, before: Program, box: Sandbox) -> str:
        """Why this version cannot take the place of the one `before`, or "" if it can."""
        if not self.work - before.work:
            return prompts.DOES_NOTHING
        # The second round meets the data that the first one made.
        typed = 2 * "".join(f"{name}{' 1' * (len(node.args.args) - 1)}\n" for name, node in self.commands.items())
        outcome = box.check(self.runnable(), [TRY_COMMANDS.format(crash=NEVER_MEANT, typed=typed)]).outcomes[0]
        if crash := re.search(NEVER_MEANT, outcome.error):
            return f"App.{crash[0]}"
        # A program with an interface of its own has started, if it asks for input or for arguments.
        asks = not self.commands and re.search(r"EOFError|exited with status 2\b", outcome.error)
        return "" if outcome.passed or asks else prompts.DOES_NOT_RUN.substitute(why=outcome.error or outcome.status)

    def placeholders(self) -> list[str]:
        return [name for name, node in self.commands.items() if shape.is_empty(node)]

    def measured(self) -> Entry | None:
        """The sources as one. Lint depends on where a line stands, so that is found file by file."""
        whole = main.measured("\n".join(self.sources.values()))
        if whole and len(self.sources) > 1:
            each = {path: main.measured(text) for path, text in self.sources.items()}
            whole["findings"] = [{**found, "message": f"{found['message']} (in {path})"}
                                 for path, entry in each.items() if entry for found in entry["findings"]]
        return whole
