"""Turns the code on trial into a module, in whichever process it is to run."""

from __future__ import annotations

import builtins
import io
import sys
import types
from collections.abc import Collection, Iterable
from contextlib import suppress
from typing import Any

from parts.box import detours, show

RECURSION_LIMIT = 1000 + 30  # Python's default, plus our own frames underneath
SCRATCH: list[str] = []  # the one folder that may be written, once it is known


class Source:
    """One file of code. As the module's loader, it lets `inspect` and `traceback` see the text."""

    def __init__(self, text: str, filename: str = show.FILENAME) -> None:
        self.text, self.filename = text, filename
        try:
            self.code = compile(text, filename, "exec", dont_inherit=True)
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            raise show.Failed(show.describe(error)._replace(kinds="unparsed")) from None

    def get_source(self, name: str) -> str:
        return self.text

    def run_as(self, name: str) -> dict[str, Any]:
        """Run it as the module `name`, and return its globals. Only as `__main__` does its main block run."""
        module = sys.modules[name] = types.ModuleType(name)
        vars(module).update(__file__=self.filename, __loader__=self, __builtins__=builtins)
        exec(self.code, vars(module))
        return vars(module)

    def load(self, names: Iterable[str]) -> dict[str, Any]:
        """Import it, and make sure that it defines `names`."""
        if "random" in self.text:
            import random

            random.seed(0)  # The same code gives the same answers, unless it picks a seed itself.
        found = self.run_as("solution")
        for name in names:
            if name not in found:
                raise NameError(f"the code does not define {name}")
        return found


def flush() -> None:
    for stream in (sys.stdout, sys.__stdout__, sys.stderr):
        if type(stream) is io.TextIOWrapper:
            with suppress(Exception):  # The code may have closed or detached it.
                stream.flush()


def make_room(folders: Iterable[str], modules: Collection[str]) -> None:
    """Before any of the code runs: let it import from `folders`, and recurse as deep as usual."""
    sys.path[:] = *folders, *sys.path, SCRATCH[0]
    for name in [name for name in sys.modules if name.partition(".")[0] in modules] if modules else ():
        del sys.modules[name]  # One of its own `modules` comes before one of ours with the same name.
    sys.setrecursionlimit(RECURSION_LIMIT)


def prepare(settings: dict[str, Any]) -> None:
    """Once, before any fork: make this interpreter look like an ordinary one, and proof against patched builtins."""
    import _thread
    from _sitebuiltins import Quitter

    vars(builtins).update(exit=Quitter("exit", "Ctrl-D"), quit=Quitter("quit", "Ctrl-D"))
    detours.install(settings["scratch"])
    sys.argv, sys.dont_write_bytecode = [show.FILENAME], True
    SCRATCH.append(settings["scratch"])
    sys.path += settings["packages"]
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    _thread.stack_size(4 << 20)  # Half the usual, so that as many threads as are allowed fit into the memory limit.
    show.RESERVE.append(bytes(16 << 20))  # Never touched, so it costs only address space.
    originals = {name: value for name, value in vars(builtins).items() if not name.startswith("_")}
    for name, module in sys.modules.items():
        if name.startswith(f"{__package__}."):
            vars(module).update({**originals, **vars(module)})
