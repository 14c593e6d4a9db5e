"""Keeps the books on names: where each was bound, and whether it was read.

A read with no binding is F821. A binding with no read is F401 (an import), F841 (a local variable)
or F811 (replaced before it was read).
"""

from __future__ import annotations

import ast
import builtins
from bisect import bisect_left
from collections import Counter

Finding = tuple[int, str, str]  # line, code, message
Branch = tuple[tuple[ast.AST, int], ...]  # each `if`, `try` and `match` around a statement, and which arm it is in

MODULE, CLASS, FUNCTION, COMPREHENSION, TYPE_PARAMETERS = "module", "class", "function", "comprehension", "types"

IMPORT, DEFINITION, ASSIGNMENT = "import", "definition", "assignment"
DECLARATION = "declaration"  # `x: int`, which gives x no value
LOOP = "loop"
OTHER = "other"  # a parameter, or one part of an unpacking: not a fault if unused

# Spelt out so that findings do not depend on the version, on the platform, or on `python -S`.
PREDEFINED = frozenset(vars(builtins)) - {"_"} | {
    "aiter", "anext", "BaseExceptionGroup", "EncodingWarning", "ExceptionGroup", "PythonFinalizationError",
    "WindowsError", "copyright", "credits", "exit", "help", "license", "quit",
    "__annotations__", "__builtins__", "__cached__", "__file__", "__path__",
}
CLASS_NAMES = ("__module__", "__qualname__", "__firstlineno__", "__type_params__")
NEVER_UNUSED = ("_", "__debuggerskip__", "__tracebackhide__", "__traceback_info__", "__traceback_supplement__")


class Binding:
    def __init__(self, name: str, kind: str, line: int, branch: Branch = (), origin: str = "") -> None:
        self.name, self.kind, self.line, self.branch = name, kind, line, branch
        self.origin = origin  # for an import, the dotted name of what it brings in
        self.submodule = False  # `import a.b`, which binds `a`
        self.overload = False
        self.used = False
        self.shadowed_at: list[int] = []  # lines of inner scopes that hide this import

    def replaces(self, old: Binding) -> bool:
        """Whether this binding makes `old` pointless. `import a.b` adds to `import a.c`, and `x = 2` may follow 1."""
        if self.kind == DECLARATION or old.overload or (self.kind, old.kind) == (LOOP, IMPORT):
            return False
        if self.kind == old.kind == IMPORT and (self.submodule or old.submodule):
            return self.origin == old.origin
        return old.kind in (IMPORT, DEFINITION) or (self.kind, old.kind) == (DEFINITION, ASSIGNMENT)

    def excludes(self, other: Binding) -> bool:
        """Whether the two stand in different arms of one statement, so that only one of them runs."""
        for (statement, arm), (other_statement, other_arm) in zip(self.branch, other.branch):
            if statement is not other_statement or arm != other_arm:
                return statement is other_statement
        return False


class Scope:
    def __init__(self, kind: str, parent: Scope | None) -> None:
        self.kind = kind
        self.chain: list[Scope] = [self, *parent.chain] if parent else [self]  # from here out to the module
        self.names: dict[str, Binding] = {}
        self.ended: dict[str, list[tuple[int, Binding]]] = {}  # what `del` or a handler unbound, and on which line
        self.owns_variables = kind == FUNCTION  # No other code can read them, until it calls locals().

    def find(self, name: str) -> Binding | None:
        """The nearest binding of `name`, here or further out."""
        for scope in self.chain:
            if name in scope.names:
                return scope.names[name]
        return None

    def unbind(self, name: str, line: int) -> Binding | None:
        binding = self.names.pop(name, None)
        if binding:
            self.ended.setdefault(name, []).append((line, binding))
        return binding

    def read_before_end(self, name: str, line: int) -> bool:
        """A function is followed last, but may run before a name that it reads is unbound further down."""
        ended = self.ended[name]
        index = bisect_left(ended, (line,))
        if index < len(ended):
            ended[index][1].used = True
        return index < len(ended)


class Book:
    """All the scopes of one file, and what was found wrong in them."""

    def __init__(self) -> None:
        self.module = Scope(MODULE, None)
        self.scopes = [self.module]
        self.exported: set[str] = set()  # the names in __all__
        self.star_imports: list[Binding] = []
        self.undefined: list[tuple[int, str]] = []
        self.shared: set[str] = set()  # names that some function declares `global` or `nonlocal`
        self.caught: list[Binding] = []  # each `except E as name`
        self.findings: list[Finding] = []
        self.repeated_imports: Counter[int] = Counter()

    def open(self, kind: str, parent: Scope) -> Scope:
        self.scopes.append(Scope(kind, parent))
        return self.scopes[-1]

    def bind(self, scope: Scope, new: Binding) -> None:
        old = scope.find(new.name)
        is_local = new.name in scope.names
        if old and not new.excludes(old):
            if new.origin and new.origin == old.origin:
                self.repeated_imports[new.line] += 1
            if new.replaces(old) and (new.name != "_" or old.kind == IMPORT):
                if not is_local:
                    old.shadowed_at.append(new.line)
                elif not old.used:
                    self._report_redefinition(old, new.line)
        if old and is_local:
            new.used = old.used  # A loop may carry the new value back to an earlier read.
        if not (is_local and new.kind == DECLARATION):
            scope.names[new.name] = new

    def read(self, scope: Scope, name: str, line: int, in_hint: bool = False) -> bool:
        """Mark `name` as used, and tell whether anything defines it."""
        sees_class = True  # A class's names are hidden from the functions in it.
        for outer in scope.chain:
            if outer.kind == CLASS and name == "__class__":
                return True
            is_visible = sees_class or outer.kind != CLASS
            was_bound = is_visible and name in outer.ended and outer.read_before_end(name, line)
            binding = outer.names.get(name)
            if binding and is_visible:
                binding.used = True
                if binding.origin in outer.names:  # `import a as b` also reaches what `import a.c` loaded.
                    outer.names[binding.origin].used = True
                if binding.kind != DECLARATION or in_hint:
                    return True
            if was_bound:
                return True
            sees_class = sees_class and outer.kind in (COMPREHENSION, TYPE_PARAMETERS)
        if name == "locals":
            scope.owns_variables = False
        if name in PREDEFINED or (scope.kind == CLASS and name in CLASS_NAMES):
            return True
        return self._credit_star_imports()

    def _credit_star_imports(self) -> bool:
        """A name that nothing else defines may come from any `import *`."""
        for binding in self.star_imports:
            binding.used = True
        return bool(self.star_imports)

    def share(self, scope: Scope, name: str, line: int, is_global: bool) -> None:
        """`global` or `nonlocal`: the name lives further out, where other code may set it or read it."""
        if scope is self.module:
            return
        shared = Binding(name, OTHER, line)
        shared.used = True
        self.shared.add(name)
        if is_global:
            self.module.names.setdefault(name, shared).used = True
        elif outer := scope.find(name):
            outer.used = True
        scope.names[name] = shared

    def close(self) -> None:
        """Report what only the end of the file can show."""
        for line, name in self.undefined:
            if name not in self.shared:
                self.findings.append((line, "F821", f"undefined name {name!r}"))
        for name in self.exported:
            self.read(self.module, name, 0)
        for error in self.caught:
            if not error.used:
                self._report_unused_variable(error)
        for scope in self.scopes:
            for binding in scope.names.values():
                if not binding.used and scope.kind != CLASS:
                    self._report_unused(scope, binding)

    def _report_unused_variable(self, binding: Binding) -> None:
        self.findings.append((binding.line, "F841", f"local variable {binding.name!r} is assigned but never used"))

    def _report_unused(self, scope: Scope, binding: Binding) -> None:
        if binding.kind == IMPORT:
            self.findings.append((binding.line, "F401", f"{binding.origin!r} imported but unused"))
            for line in binding.shadowed_at:
                self._report_redefinition(binding, line)
        elif binding.kind == ASSIGNMENT and scope.owns_variables and binding.name not in NEVER_UNUSED:
            self._report_unused_variable(binding)

    def _report_redefinition(self, old: Binding, line: int) -> None:
        self.findings.append((line, "F811", f"redefinition of unused {old.name!r} from line {old.line}"))
