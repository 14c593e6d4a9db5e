"""The checker's process: it runs the checks, reaches the candidate only through the link, and reports facts.

It writes one JSON line for each check: what was called, what came back, and what was raised.
sandbox.py turns those facts into outcomes.
"""

from __future__ import annotations

import builtins
import json
import os
import signal
import sys
import types
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice
from typing import Any, BinaryIO

from parts.box import asserts, mirrors, watch
from parts.box.candidate import flush
from parts.box.link import Gone, Link
from parts.box.show import LONGEST, Raised, describe, fingerprint, show

KEPT_OUTPUT = 4000  # bytes from each end
NOTHING: Any = object()
# Importing these leaves nothing behind that could change the next candidate's verdict.
HARMLESS = frozenset({"__future__", "typing", "math", "cmath", "string", "copy", "random", "re", "itertools",
                      "functools", "collections", "heapq", "bisect", "operator"})


class Witness:
    """Notes what the assertion in progress has seen. `asserts` plants the calls to it."""

    def __init__(self) -> None:
        self.clear()

    def clear(self) -> None:
        self.site, self.got, self.expected = ("", ""), NOTHING, NOTHING
        self.ahead = self.remark = NOTHING

    def at(self, text: str, relation: str) -> tuple[str, str]:
        self.ahead = self.expected if self.got is NOTHING else NOTHING  # In `4 == f(2)` it is noted first.
        self.site, self.got, self.expected, self.remark = (text, relation), NOTHING, NOTHING, NOTHING
        return self.site

    def note_got(self, site: tuple[str, str], value: Any) -> Any:
        self.site, self.got, self.expected = site, value, self.ahead
        return value

    def note_expected(self, value: Any) -> Any:
        self.expected = value
        return value


class Session:
    """One candidate's checks, run in order in one namespace."""

    def __init__(self, job: dict[str, Any], link: Link) -> None:
        self.job, self.link = job, link
        self.names = tuple(job["names"])
        self.theirs: dict[str, Any] = {}
        self.witness = Witness()
        self.imported: set[str] = set()
        self.stream: Any = sys.stdout
        self.redirecting = False
        self.program = object()
        link.codec.keep(0, self.program)
        link.before_sending = self._follow_stdout
        module = sys.modules["checks"] = types.ModuleType("checks")
        self.namespace = vars(module)
        self.namespace["__builtins__"] = _Builtins(
            self._fallback, __import__=self._import, raises=self.raises, run=self.run,
            __at__=self.witness.at, __got__=self.witness.note_got, __want__=self.witness.note_expected)

    def facts(self) -> Iterator[dict[str, Any]]:
        """The facts of each check, until one leaves the candidate unable to go on."""
        loading = self._attempt(self._load)
        if "raised" in loading or not self.job["checks"]:
            yield {**loading, "final": True}
            return
        for check in self.job["checks"]:
            found = self._attempt(self._check, check)
            yield found
            if found.get("final") or "raised" in found and self.job["stop_early"]:
                return

    def raises(self, expected: Any, function: Callable[..., Any], /, *args: Any, **keywords: Any) -> bool:
        """Whether `function(*args)` raises `expected`. Any other exception fails the check as itself."""
        try:
            result = function(*args, **keywords)
        except expected:
            return True
        self.witness.remark = getattr(expected, "__name__", "an exception"), result
        return False

    def run(self, stdin_text: str = "", *argv: str) -> str:
        """Run the code afresh as `__main__`, and return what it printed."""
        printed = self.tell("run", stdin_text, *argv)
        if type(printed) is not str:
            raise TypeError("the program's output is not text")
        return printed

    def tell(self, method: str, *args: Any) -> Any:
        """Call a method of `candidate.Program`."""
        return self.link.ask("call", self.program, len(args) + 1, method, *args)

    def out_of_time(self, number: int, frame: Any) -> None:
        self.link.broken = Raised("the check itself ran out of time", "timeout")
        raise Gone

    def _load(self) -> bool:
        job = self.job
        self.theirs = dict(zip(self.names, self.tell("start", job["code"], job["timeout"], job["coverage"], *self.names)))
        for name, value in self.theirs.items():
            self._note_class(name, value)
        self.namespace.update(self.theirs)
        exec(asserts.compiled(job["setup"], self.names, is_setup=True)[0], self.namespace)
        classes = {name: cls for name, cls in self.namespace.items()
                   if isinstance(cls, type) and cls.__module__ == "checks" and cls.__name__ == name}
        if classes and self.names:
            self.link.codec.twins.update({name: classes[name] for name in self.tell("pair", *classes)})
        return False

    def _check(self, source: str) -> bool:
        try:
            code, bare = asserts.compiled(source, self.names)
        except (SyntaxError, ValueError) as error:
            raise _Unparsed(f"{type(error).__name__} in the check: {getattr(error, 'msg', error)}") from None
        self.namespace.update(self.theirs)
        exec(code, self.namespace)
        if bare:
            value = self.witness.got
            self.witness.got = fingerprint(list(islice(value, 1000)) if isinstance(value, Iterator) else value)
        return bare

    def _attempt(self, step: Callable[..., bool], *args: str) -> dict[str, Any]:
        self.witness.clear()
        self.link.called = self.link.raised = None
        raised, bare = None, False
        try:
            bare = step(*args)
        except BaseException as error:
            raised = None if self.link.broken else self._blame(error)
        if self.link.broken:  # Even if the check caught the news.
            return {**self._seen(ask=False), "raised": self.link.broken, "final": True}
        if bare:
            return {"call": self.witness.site[0][:LONGEST], "got": self.witness.got}
        if raised:
            with suppress(Gone):
                return {**self._seen(ask=True), "raised": raised}
            return {**self._seen(ask=False), "raised": raised}
        return self._seen(ask=False)

    def _blame(self, error: BaseException) -> Raised:
        if self.link.raised and self.link.raised[0] in (error, error.__cause__):
            return self.link.raised[1]
        if isinstance(error, _Unparsed):
            return Raised(str(error), "unparsed")
        with suppress(Gone):
            raised = describe(error)
            return raised._replace(kinds="asserted") if isinstance(error, AssertionError) else raised
        return Raised(type(error).__name__, "")

    def _seen(self, ask: bool) -> dict[str, str]:
        witness = self.witness
        (call, relation), got = witness.site, witness.got
        expected = relation + show(witness.expected, ask=ask) if witness.expected is not NOTHING else (
            "" if relation.endswith(" ") else relation)
        if witness.remark is not NOTHING and got is False:
            call, expected, got = self._last_call() or call, f"{witness.remark[0]} to be raised", witness.remark[1]
        elif ask and (not call or self._uses_variables(call)):
            call = self._last_call() or call
        return {"call": call[:LONGEST], "expected": expected, "got": "" if got is NOTHING else show(got, ask=ask)}

    def _uses_variables(self, text: str) -> bool:
        """Whether `text` is one call of the candidate's, written with names where a reader wants values."""
        try:
            node = asserts.ast.parse(text, mode="eval").body
        except SyntaxError:
            return False
        if not (isinstance(node, asserts.ast.Call) and isinstance(node.func, asserts.ast.Name)):
            return False
        direct = self.link.called is not None and self.namespace.get(node.func.id) is self.link.called[0]
        return direct and sum(isinstance(part, asserts.ast.Name) for part in asserts.ast.walk(node)) > 1

    def _last_call(self) -> str:
        target, args, keywords = self.link.called or (NOTHING, (), {})
        name = next((name for name, value in self.theirs.items() if value is target), None)
        shown = [*(show(arg, 200) for arg in args), *(f"{key}={show(arg, 200)}" for key, arg in keywords.items())]
        return f"{name}({', '.join(shown)})" if name else ""

    def _fallback(self, name: str) -> Any:
        """A name that nothing else defines may be one of the candidate's, but a module is always our own copy."""
        try:
            value = self.tell("find", name)
        except NameError:
            if self.link.raised and not self.link.raised[1].line:
                raise KeyError(name) from None
            raise
        if mirrors.is_mirrored(value) and type(value).__name__ == "module":
            return self._import(str(value.__name__), fromlist=("__name__",))
        return self._note_class(name, value)

    def _note_class(self, name: str, value: Any) -> Any:
        if isinstance(value, mirrors.Mirror) and name[:1].isupper():  # Else it is a class posing as a function.
            self.link.named.add(value)
        return value

    def _import(self, name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0) -> Any:
        first = name not in self.imported
        self.imported.add(name)
        if name == "solution":
            return _Solution(self._fallback)
        if name.endswith(".testclient") and fromlist:  # A web framework's test client must live beside the app.
            return self.tell("require", name)
        module = builtins.__import__(name, globals, locals, fromlist, level)
        if name == "random" and first:
            module.seed(0)  # The same code gets the same verdict.
        return module

    def _follow_stdout(self) -> None:
        """A check that captures `sys.stdout` captures what the candidate prints."""
        if sys.stdout is not self.stream and not self.link.threaded:
            self.stream = sys.stdout
            self.tell("redirect", None if sys.stdout is sys.__stdout__ else sys.stdout)


class _Unparsed(Exception):
    """The check is not valid Python."""


class _Solution:
    """What `import solution` gives a check."""

    def __init__(self, find: Callable[[str], Any]) -> None:
        self.__dict__["find "] = find

    def __getattr__(self, name: str) -> Any:
        try:
            return self.__dict__["find "](name)
        except KeyError:
            raise AttributeError(name) from None


class _Builtins(dict[str, Any]):
    """Python looks here for a name that the checks do not define, so `abs` is never the candidate's."""

    def __init__(self, fallback: Callable[[str], Any], **more: Any) -> None:
        super().__init__(vars(builtins), **more)
        self.fallback = fallback

    def __missing__(self, name: str) -> Any:
        return self.fallback(name)


def run_job(job: dict[str, Any], link: Link, output: int, reports: BinaryIO) -> bool:
    """Run one job. Return whether it left this process as good as new."""

    def report(message: dict[str, Any]) -> None:
        reports.write(line_of(message))
        reports.flush()

    if os.read(link.incoming, 1) != b"!":
        report({"fault": f"the candidate's process did not start: {read_output(output)}"})
        return False
    report({"began": True})
    session = Session(job, link)
    if hasattr(signal, "setitimer"):
        signal.signal(signal.SIGPROF, session.out_of_time)
        signal.setitimer(signal.ITIMER_PROF, watch.checker_seconds(job["timeout"]))
    for facts in session.facts():
        report({"facts": facts})
    if job["coverage"] and not link.broken:
        from parts.box import coverage

        with suppress(Gone, Exception):
            report({"coverage": coverage.measure(job["code"], set(session.tell("lines_run")))})
    if hasattr(signal, "setitimer"):
        signal.setitimer(signal.ITIMER_PROF, 0)
    flush()
    report({"output": read_output(output)})
    strained = link.threaded or link.codec.lent or link.broken and link.broken.kinds != "unparsed"
    return not strained and session.imported <= HARMLESS


def read_output(output: int) -> str:
    """The head and the tail of what was printed."""
    size = os.fstat(output).st_size
    if not size:
        return ""
    os.lseek(output, 0, os.SEEK_SET)
    if size <= 2 * KEPT_OUTPUT:
        return os.read(output, size).decode("utf-8", "replace")
    head = os.read(output, KEPT_OUTPUT)
    os.lseek(output, size - KEPT_OUTPUT, os.SEEK_SET)
    gap = f"\n... {size - 2 * KEPT_OUTPUT:,} bytes left out ...\n".encode()
    return (head + gap + os.read(output, KEPT_OUTPUT)).decode("utf-8", "replace")


def line_of(message: dict[str, Any]) -> bytes:
    return json.dumps(message).encode() + b"\n"
