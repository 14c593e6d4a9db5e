"""Reads an exercise's folder as it is published: instructions, a stub, and tests.

Exercism, and Aider's benchmark after it, name the files in .meta/config.json and keep the instructions in .docs/.
Any other folder needs a README and test files, and its stub is the module that those import.
"""

from __future__ import annotations

import ast
import os
from pathlib import Path

from parts import files, limits
from parts.analysis import statements, syntax
from parts.errors import InputError
from parts.taskfiles import flow, suites
from parts.taskfiles.sections import Sections, parse

DOCS = (".docs/introduction.md", ".docs/instructions.md", ".docs/instructions.append.md")
TITLES = ("instructions", "readme", "description", "problem", "task", "prompt")
CONFIGS = (".meta/config.json", ".exercism/config.json")


def read(path: str) -> list[Sections]:
    """The exercise in the folder, or else one for each folder inside it."""
    folder = Path(path)
    try:
        inner = sorted(each for each in folder.iterdir() if each.is_dir() and not each.name.startswith((".", "__")))
        if any(map(_is_exercise, inner)) and not (_is_exercise(folder) and list(folder.glob("*.py"))):
            return [_exercise(each) for each in inner]
        return [_exercise(folder)]
    except OSError as error:
        raise InputError(f"{error.filename or path}: cannot be read: {error.strerror}") from None


def _is_exercise(folder: Path) -> bool:
    return folder.name not in ("test", "tests") and bool(_instructions(folder) and suites.test_files(folder))


def _exercise(folder: Path) -> Sections:
    description = "\n\n".join(files.read_text(path, limits.TASK_FILE).strip() for path in _instructions(folder))
    if not description.strip():
        raise InputError(f"{folder}: an exercise needs instructions, in README.md or .docs/instructions.md; "
                         "for code that is already there, use --project")
    listed = _listed(folder)
    if len(listed.get("solution", ())) > 1:
        raise InputError(f"{folder}: the solution has several files; use --project")
    module = "".join(Path(name).stem for name in listed.get("solution", ()))
    tests = suites.read([], [str(folder / name) for name in listed.get("test") or [""]], module=module)
    stub = _stub(folder / f"{tests.module}.py", [folder / name for key in ("example", "exemplar")
                                                 for name in listed.get(key, ())], published=bool(module))
    name = os.path.basename(os.path.abspath(folder))
    return Sections(name, description, stub, tests.names, (), "", tests.hidden, "", module=tests.module)


def _instructions(folder: Path) -> list[Path]:
    texts = {path.stem.lower(): path for path in sorted(folder.iterdir(), reverse=True)
             if path.suffix.lower() in (".md", ".txt", ".rst", "") and path.is_file()}
    return [folder / name for name in DOCS if (folder / name).is_file()] or [
        texts[title] for title in TITLES if title in texts][:1]


def _listed(folder: Path) -> dict[str, list[str]]:
    """The files that the exercise's configuration names, by their part in it."""
    for path in (folder / name for name in CONFIGS if (folder / name).is_file()):
        config = files.parse_json(files.read_text(path, limits.TASK_FILE), path)
        listed = config.get("files", {}) if isinstance(config, dict) else None
        if not isinstance(listed, dict) or not all(
                isinstance(names, list) and all(isinstance(name, str) for name in names) for names in listed.values()):
            raise InputError(f'{path}: "files" must give a list of file names for "solution" and for "test"')
        return listed
    return {}


def _stub(path: Path, references: list[Path], published: bool) -> str:
    """The starting code. Finished code may be the reference solution, so of that only the outline is taken.

    Where the configuration names the file as the one to work on, its code is there to be mended or tidied.
    """
    if not path.is_file():
        return ""
    source = files.read_text(path, limits.TASK_FILE)
    tree = parse(source, str(path))
    functions = [node for node in syntax.statements(tree.body, syntax.FUNCTIONS) if isinstance(node, syntax.FUNCTIONS)]
    solved = any(each.is_file() and files.read_text(each, limits.TASK_FILE).strip() == source.strip()
                 for each in references)
    if not solved and (published or any(map(statements.is_hollow, functions))):
        return source
    for function in functions:
        function.body = [*filter(statements.is_text, function.body[:1]), ast.Expr(ast.Constant(...))]
    return flow.source([node for node in tree.body if isinstance(node, (*syntax.DEFINITIONS, *statements.IMPORTS))
                        and not getattr(node, "name", "").startswith("_")], "\n\n")
