"""Runs checks and probes that are plain Python: in order, after the set-up, in one namespace.

A name is looked for among those that the candidate must define, then the set-up's, then the
built-ins, and only then, together, the candidate's other globals. So `abs` is never the candidate's.
"""

from __future__ import annotations

import ast
import builtins
import os
import sys
import types
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from parts.box import answers, asserts, folders, loading, show, tricks
from parts.box.control import Fault
from parts.box.remote import Gone
from parts.box.show import LONGEST, Raised

if TYPE_CHECKING:
    from parts.box.checker import Facts, Job

# Importing these leaves nothing behind that could change the next candidate's verdict.
HARMLESS = frozenset({"__future__", "typing", "math", "cmath", "string", "copy", "random", "re", "itertools", "json",
                      "functools", "collections", "heapq", "bisect", "operator", "marshal", "pickle", "zlib", "base64",
                      "binascii", "time", "ast"})
PROGRAM_START = 0.5  # CPU seconds that a probe gets on top, if a program has to import its modules for it


class Raises:
    """`raises(Error, function, *args)` says whether the call raises that. `with raises(Error):` insists on it."""

    def __init__(self) -> None:
        self.missed: tuple[str, Any] | None = None  # what was not raised, and what came instead

    def __call__(self, expected: Any, /, *call: Any, **keywords: Any) -> Any:
        name = getattr(expected, "__name__", "an exception")
        if not call:
            return _Raising(expected, name)
        try:
            self.missed = name, call[0](*call[1:], **keywords)
        except expected:
            return True
        return False


class _Raising:
    def __init__(self, expected: Any, name: str) -> None:
        self.expected, self.name = expected, name

    def __bool__(self) -> bool:
        raise TypeError("raises(Error) needs a function to call, or a `with`")

    def __enter__(self) -> _Raising:
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: object) -> bool:
        if kind is None:
            raise AssertionError(f"{self.name} was not raised")
        self.value = error
        return issubclass(kind, self.expected)


class Session:
    def __init__(self, job: Job) -> None:
        self.job, self.orders = job, job.orders
        self.witness, self.raises = asserts.Witness(), Raises()
        self.referee: tricks.Referee | None = None
        self.code: dict[str, Any] = {}  # the candidate's globals, if it is here
        self.theirs: dict[str, Any] = {}
        self.imported: set[str] = set()
        module = sys.modules["checks"] = types.ModuleType("checks")
        self.names = vars(module)
        self.builtins = self.names["__builtins__"] = _Builtins(
            lambda name: self.code[name], __import__=self._import, run=job.remote.run, calls=job.remote.calls,
            raises=self.raises, remembered=job.checker.remembered, **self.witness.hooks())
        job.seen = lambda frame: self._seen(show.stack(frame), ask=False)

    def run(self) -> bool:
        """Report each check, until the candidate cannot go on. Return whether this process is as good as new."""
        job, orders = self.job, self.orders
        job.begin("", orders["load_timeout"])
        loaded = self._attempt(self._load)
        if "raised" in loaded or not orders["checks"]:
            job.conclude(loaded)
        else:
            self._run_checks()
        return not (job.together or self.imported - HARMLESS)

    def _run_checks(self) -> None:
        job, orders = self.job, self.orders
        folder = os.getcwd()
        files = folders.contents(folder) if orders["runs"] else {}
        job.plan([name for name, _ in orders["checks"]])
        for name, source in orders["checks"]:
            job.begin(name, orders["timeout"] + PROGRAM_START * (orders["probing"] and "run(" in source))
            if orders["runs"]:
                folders.restore(folder, files)
            facts = self._attempt(self._probe if orders["probing"] else self._check, source)
            job.conclude(facts)
            if job.broken or "raised" in facts and orders["stop_early"]:
                return

    def _load(self) -> None:
        job, orders, names = self.job, self.orders, tuple(self.job.names)
        if job.together:
            names = self._load_here(names)
        elif not orders["runs"] or not orders["checks"]:  # A program is loaded afresh by each `run`.
            try:
                job.remote.load()
            except (EOFError, SystemExit):  # A program may well ask for its input, or its arguments, straight away.
                if names:
                    raise
            self.theirs = {name: job.remote.function(name) for name in names}
        self._execute(asserts.compiled(orders["setup"], names, True, job.together)[0])

    def _load_here(self, names: tuple[str, ...]) -> tuple[str, ...]:
        job, orders = self.job, self.orders
        self.referee = job.admit("\n".join([orders["setup"], *(source for _, source in orders["checks"])]), [])
        self.builtins.update({tricks.VET: self.referee.vet, "map": tricks.LoudMap})
        self.code = loading.Source(job.code, job.filename).load(names)
        self.referee.inspect(strict=True)
        # Code often repeats a class that the task gave it. As in one file, there is then one class: the later.
        names += tuple(node.name for node in ast.parse(orders["setup"]).body
                       if isinstance(node, ast.ClassDef) and isinstance(self.code.get(node.name), type))
        self.theirs = {name: self.code[name] for name in names}
        return names

    def _check(self, source: str) -> Facts | None:
        try:
            code, bare = asserts.compiled(source, tuple(self.job.names), False, self.job.together)
        except (SyntaxError, ValueError) as error:
            return {"raised": Raised(f"SyntaxError in the check: {getattr(error, 'msg', error)}", "unparsed")}
        self._execute(code)
        return self._answer(self.witness.site[0], self.witness.seen["got"]) if bare else None

    def _probe(self, source: str) -> Facts:
        *steps, last = asserts.parsed(source, tuple(self.job.names), False).body
        if not isinstance(last, ast.Expr):
            raise SyntaxError("a probe must end in an expression")
        self._execute(compile(ast.Module(steps, []), asserts.FILENAME, "exec", dont_inherit=True))
        value = eval(compile(ast.Expression(last.value), asserts.FILENAME, "eval", dont_inherit=True), self.names)
        facts = self._answer(source, value)
        is_new = isinstance(last.value, ast.Call) and type(value) is self.theirs.get(getattr(last.value.func, "id", ""))
        if is_new and answers.is_faceless(value):  # Two right classes may keep their data under other names.
            facts["answer"] = answers.UNTOLD
        return facts

    def _answer(self, call: str, value: Any) -> Facts:
        items = answers.settled(value)
        self.job.checker.clock.start(self.orders["load_timeout"])  # Putting it into words is our work, not the code's.
        return {"call": call[:LONGEST], "got": answers.in_words(items, items is not value),
                "answer": answers.fingerprint(items)}

    def _execute(self, code: types.CodeType) -> None:
        self.names.update(self.theirs)
        exec(code, self.names)

    def _attempt(self, step: Callable[..., Facts | None], *args: Any) -> Facts:
        self.witness.clear()
        self.raises.missed = self.job.remote.row = None
        try:
            facts = step(*args) or self._seen((), ask=False)
        except Fault:
            raise
        except BaseException as error:
            facts = {**self._seen(show.frames_of(error), ask=not self.job.broken), "raised": self._blame(error)}
        if self.referee and not self.orders["probing"]:
            self.referee.rule_on(facts)
        return facts

    def _blame(self, error: BaseException) -> Raised:
        """The candidate's own account if the exception came from its process; otherwise ours."""
        theirs, account = self.job.remote.raised or (None, None)
        if account and (theirs is error or theirs is error.__cause__):
            return account
        with suppress(Gone):
            return asserts.blame(error, lambda filename: filename == asserts.FILENAME)
        return Raised(type(error).__name__, "")

    def _seen(self, frames: Iterable[tuple[types.FrameType, int]], ask: bool) -> Facts:
        """What the latest assertion saw. `frames` are those of a failure. With `ask`, objects describe themselves."""
        (call, relation, expected), seen = self.witness.site, self.witness.seen
        frame = next((frame for frame, _ in frames if frame.f_code.co_filename == asserts.FILENAME), None)
        ask = ask and not self.job.remote.streaming
        got = ""
        with suppress(Gone):
            got = show.show(seen["got"], ask=ask) if "got" in seen else ""
            expected = relation + (show.show(seen["expected"], ask=ask) if "expected" in seen else expected)
            if frame and call.startswith("raises("):
                missed = self.raises.missed
                expected, got = (f"{missed[0]} to be raised", show.show(missed[1], ask=ask)) if missed else ("", "")
        if frame and (row := self.job.remote.row):
            call = f"{row[0]}({', '.join(show.show(argument, 200) for argument in row[1])})"
        elif frame:
            call = asserts.with_values(call, frame)
        return {"call": call[:LONGEST], "expected": expected[:2 * LONGEST], "got": got}

    def _import(self, name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0) -> Any:
        first = name not in self.imported
        self.imported.add(name)
        module = builtins.__import__(name, globals, locals, fromlist, level)
        if name == "random" and first:
            module.seed(0)  # The same code gets the same verdict.
        return module


class _Builtins(dict[str, Any]):
    def __init__(self, fallback: Callable[[str], Any], **more: Any) -> None:
        super().__init__(vars(builtins), **more)
        self.fallback = fallback

    def __missing__(self, name: str) -> Any:
        return self.fallback(name)
