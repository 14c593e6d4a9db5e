"""Which files confined code may read: the interpreter's library, shared libraries, and little else."""

from __future__ import annotations

import os
import sys
from typing import NamedTuple

SYSTEM = ("/dev/zero", "/dev/random", "/dev/urandom", "/etc/ld.so.cache", "/etc/mime.types", "/usr/lib/locale",
          "/usr/share/zoneinfo", "/usr/share/terminfo", "/lib/terminfo", "/etc/terminfo")
PACKAGE_FOLDERS = ("site-packages", "dist-packages")


class Access(NamedTuple):
    scratch: str  # the one folder that may be written
    readable: list[str]  # files, and folders with all that they hold
    listable: list[str]  # folders that may only be listed, as `import` must


def find(scratch: str, project: str, packages: list[str]) -> Access:
    """What the code may touch. `packages` are folders of installed packages; `project` stays out even of those."""
    library = [os.path.realpath(path) for path in sys.path]
    shared = _shared_library_folders()
    installed = [os.path.join(folder, name) for folder in library for name in PACKAGE_FOLDERS]
    installed += [os.path.join(folder, name) for folder in shared for name in os.listdir(folder)
                  if name.startswith("python") and os.path.isdir(os.path.join(folder, name))]
    project = os.path.realpath(project)
    access = Access(scratch, [*SYSTEM, os.path.join(sys.base_prefix, "share", "zoneinfo"),
                              os.path.join(sys.base_prefix, "share", "terminfo")], [])
    for folder in {*library, *shared}:
        _add(access, folder, [project, *(path for path in installed if path != folder and os.path.isdir(path))])
    for folder in packages:
        _add(access, os.path.realpath(folder), [project])
    access.listable[:] = [folder for folder in access.listable if folder not in shared]
    return access


def _add(access: Access, path: str, hidden: list[str]) -> None:
    """Allow `path`, or if something hidden lies beneath it, each thing beside that."""
    if path in hidden:
        return
    beneath = [secret for secret in hidden if secret.startswith(path + os.sep)]
    if not beneath:
        access.readable.append(path)
        return
    access.listable.append(path)
    for entry in os.scandir(path):
        if not entry.is_symlink():
            _add(access, entry.path, beneath)


def _shared_library_folders() -> set[str]:
    """Where the C library is, and the interpreter's own `lib`, in which conda keeps the others."""
    folders = {os.path.join(sys.base_prefix, "lib")} if sys.base_prefix != "/usr" else set()
    if os.path.exists("/proc/self/maps"):
        with open("/proc/self/maps", encoding="utf-8", errors="surrogateescape") as maps:
            files = {line.split(None, 5)[-1].strip() for line in maps if "/lib" in line and ".so" in line}
        folders |= {os.path.dirname(file) for file in files if os.path.basename(file).startswith(("lib", "ld-"))}
    return {os.path.realpath(folder) for folder in folders if os.path.isdir(folder)}
