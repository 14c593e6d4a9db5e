"""Hands a change over: as a patch for `git apply` or `patch -p1`, or written into the project, all of it or none."""

from __future__ import annotations

import contextlib
import difflib
import io
import os
import shutil
from collections.abc import Iterator, Mapping

from parts.box.checks import Files
from parts.errors import InputError
from parts.workspace.snapshot import Project


def diff(project: Project, files: Files) -> bytes:
    r"""The patch that gives `files` their new text. It is bytes, since line endings and encodings must survive.

    >>> print(diff(Project(files={"a.py": b"x = 1"}), {"a.py": "x = 2"}).decode(), end="")  # doctest: +ELLIPSIS
    diff -u a/a.py b/a.py
    ...
    +x = 2
    \ No newline at end of file
    """
    return b"".join(line for path in sorted(files, key=lambda path: (not files[path], path))
                    for line in _file(path, project.files.get(path), project.encoded(path, files[path])))


def _file(path: str, old: bytes | None, new: bytes) -> Iterator[bytes]:
    if old == new:
        return
    before, after = _quoted(f"a/{path}"), _quoted(f"b/{path}")
    if old is None and not new:  # Only git's own form can make an empty file.
        yield b"diff --git %s %s\nnew file mode 100644\nindex 0000000..e69de29\n" % (before, after)
        return
    # In that form paths start at the repository's top, so in a sub-folder `git apply` would silently do nothing.
    yield b"diff -u %s %s\n" % (before, after)
    lines = (io.BytesIO(data).readlines() for data in (old or b"", new))
    for line in difflib.diff_bytes(difflib.unified_diff, next(lines), next(lines),
                                   b"/dev/null" if old is None else before, after):
        yield line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n"


def _quoted(path: str) -> bytes:
    """A name as git writes it, where it has spaces or stranger things."""
    name = os.fsencode(path)
    escaped = b"".join(b"%c" % byte if 32 <= byte < 127 and byte not in b'"\\' else b"\\%03o" % byte for byte in name)
    return name if escaped == name and b" " not in name else b'"%s"' % escaped


def apply(project: Project, files: Files) -> None:
    """Write `files` into the project. If one has changed since it was read, or cannot be written, none is."""
    for path in files:
        if _current(project.root, path) != project.files.get(path):
            raise InputError(f"{path} has changed since it was read, so nothing was written")
    with contextlib.ExitStack() as undo:
        drafts = {}
        for path, text in files.items():
            target = os.path.join(project.root, path)
            _make_folder(os.path.dirname(target), undo)
            drafts[path] = _draft(target, project.encoded(path, text), undo)
        for path, draft in drafts.items():
            undo.callback(_restore, project.root, path, project.files)
            os.replace(draft, os.path.join(project.root, path))
        undo.pop_all()


def _current(root: str, path: str) -> bytes | None:
    target = os.path.join(root, path)
    if os.path.realpath(target) != target:
        raise InputError(f"{path} now leads through a link, so nothing was written")
    if not os.path.exists(target):
        return None
    if not (os.path.isfile(target) and os.access(target, os.W_OK)):
        raise InputError(f"{path} cannot be written, so nothing was")
    with open(target, "rb") as file:
        return file.read()


def _make_folder(folder: str, undo: contextlib.ExitStack) -> None:
    if not os.path.isdir(folder):
        _make_folder(os.path.dirname(folder), undo)
        os.mkdir(folder)
        undo.callback(os.rmdir, folder)


def _draft(target: str, data: bytes, undo: contextlib.ExitStack) -> str:
    """A finished file beside `target`, with its permissions, that one rename will put in its place."""
    draft = f"{target}.{os.urandom(4).hex()}.tmp"
    with open(draft, "xb") as file:
        undo.callback(_remove, draft)
        file.write(data)
    if os.path.exists(target):
        shutil.copymode(target, draft)
    return draft


def _restore(root: str, path: str, old: Mapping[str, bytes]) -> None:
    target = os.path.join(root, path)
    if path not in old:
        _remove(target)
    elif _current(root, path) != old[path]:
        with open(target, "wb") as file:
            file.write(old[path])


def _remove(path: str) -> None:
    with contextlib.suppress(FileNotFoundError):
        os.remove(path)
