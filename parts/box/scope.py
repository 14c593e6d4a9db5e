"""The namespace in which checks run, and what each name in it means.

A name is looked for among those that the candidate must define, then the set-up's, then the
built-ins, and only then the candidate's other globals. So `abs` or `math` is never the candidate's.
"""

from __future__ import annotations

import builtins
import sys
import types
from collections.abc import Callable
from typing import Any

from parts.box import asserts, mirrors
from parts.box.link import Link


class Scope:
    def __init__(self, link: Link, given: dict[str, Any]) -> None:
        self.link = link
        self.theirs: dict[str, Any] = {}
        self.imported: set[str] = set()
        self._program = object()
        self._stdout: Any = sys.stdout
        link.codec.keep(0, self._program)
        link.before_sending = self._follow_stdout
        module = sys.modules["checks"] = types.ModuleType("checks")
        self.names = vars(module)
        self.names["__builtins__"] = _Builtins(self._fallback, __import__=self._import, run=self.run, **given)

    def tell(self, method: str, *args: Any) -> Any:
        """Call a method of `candidate.Program`."""
        return self.link.ask("call", self._program, len(args) + 1, method, *args)

    def run(self, stdin_text: str = "", *argv: str) -> str:
        """Run the code afresh as `__main__`, and return what it printed."""
        printed = self.tell("run", stdin_text, *argv)
        if type(printed) is not str:
            raise TypeError("the program's output is not text")
        return printed

    def load(self, job: dict[str, Any]) -> None:
        """Have the candidate load its code, and run the set-up."""
        names = tuple(job["names"])
        found = self.tell("start", job["code"], job["timeout"], job["coverage"], *names)
        self.theirs = {name: self._noted(name, found[index]) for index, name in enumerate(names)}
        self.execute(asserts.compiled(job["setup"], names, is_setup=True)[0])
        classes = {name: cls for name, cls in self.names.items()
                   if isinstance(cls, type) and cls.__module__ == "checks" and cls.__name__ == name}
        if classes and names:
            self.link.codec.twins.update({name: classes[name] for name in self.tell("pair", *classes)})

    def execute(self, code: types.CodeType) -> None:
        self.names.update(self.theirs)
        exec(code, self.names)

    def _fallback(self, name: str) -> Any:
        found = () if name.startswith("__") else self.tell("find", name)
        if not found:
            raise KeyError(name)
        if mirrors.is_mirrored(found[0]) and type(found[0]).__name__ == "module":  # Its copy may be patched.
            return self._import(str(found[0].__name__), fromlist=("__name__",))
        return self._noted(name, found[0])

    def _noted(self, name: str, value: Any) -> Any:
        if isinstance(value, mirrors.Mirror) and name[:1].isupper():  # Else it is a class posing as a function.
            self.link.named.add(value)
        return value

    def _import(self, name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0) -> Any:
        first = name not in self.imported
        self.imported.add(name)
        if name == "solution":
            return self._solution()
        if name.endswith(".testclient") and fromlist:  # A web framework's test client must live beside the app.
            return self.tell("require", name)
        module = builtins.__import__(name, globals, locals, fromlist, level)
        if name == "random" and first:
            module.seed(0)  # The same code gets the same verdict.
        return module

    def _solution(self) -> types.ModuleType:
        def find(name: str) -> Any:
            try:
                return self._fallback(name)
            except KeyError:
                raise AttributeError(f"the code does not define {name}") from None

        module = types.ModuleType("solution")
        vars(module)["__getattr__"] = find
        return module

    def _follow_stdout(self) -> None:
        """A check that captures `sys.stdout` captures what the candidate prints."""
        if sys.stdout is not self._stdout:
            self._stdout = sys.stdout
            self.tell("redirect", None if sys.stdout is sys.__stdout__ else sys.stdout)


class _Builtins(dict[str, Any]):
    def __init__(self, fallback: Callable[[str], Any], **more: Any) -> None:
        super().__init__(vars(builtins), **more)
        self.fallback = fallback

    def __missing__(self, name: str) -> Any:
        return self.fallback(name)
