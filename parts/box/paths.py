"""Which files confined code may read: the interpreter's library, shared libraries, and little else."""

from __future__ import annotations

import os
import sys
from typing import Any, NamedTuple

from parts.box import usage

SYSTEM = ("/dev/zero", "/dev/random", "/dev/urandom", "/etc/ld.so.cache", "/etc/mime.types", "/usr/lib/locale",
          "/usr/share/zoneinfo", "/usr/share/terminfo", "/lib/terminfo", "/etc/terminfo")
PACKAGE_FOLDERS = ("site-packages", "dist-packages")


class Access(NamedTuple):
    scratch: str  # the one folder that may be written
    readable: list[str]  # files, and folders with all that they hold
    listable: list[str]  # folders that may only be listed, as `import` must


def find(settings: dict[str, Any]) -> Access:
    """What the code may touch. The project stays out of reach even if it is installed among the packages."""
    library = [os.path.realpath(path) for path in sys.path]
    shared = _shared_library_folders() if sys.platform == "linux" else set()  # Only Landlock sees these loaded.
    installed = [os.path.join(folder, name) for folder in library for name in PACKAGE_FOLDERS]
    installed += [os.path.join(folder, name) for folder in shared for name in os.listdir(folder)
                  if name.startswith("python") and os.path.isdir(os.path.join(folder, name))]
    project = os.path.realpath(settings["project"])
    own_data = [os.path.join(sys.base_prefix, "share", name) for name in ("zoneinfo", "terminfo")]
    access = Access(settings["scratch"], [*SYSTEM, *own_data, *_libraries_on_the_path()], [])
    for folder in {*library, *shared}:
        _add(access, folder, [project, *(path for path in installed if path != folder and os.path.isdir(path))])
    for folder in settings["packages"]:
        _add(access, os.path.realpath(folder), [project])
    access.listable[:] = set(access.listable) - (shared - set(library))
    return access


def installed_packages(home: str) -> list[str]:
    """This interpreter's package folders. `site` itself would run their .pth files, and nothing confines us yet."""
    import site

    prefix = os.path.dirname(os.path.dirname(os.path.abspath(sys.executable)))
    venv = usage.contents(os.path.join(prefix, "pyvenv.cfg")).lower().replace(b" ", b"")
    folders = site.getsitepackages([prefix]) if venv else []
    if not venv or b"include-system-site-packages=true" in venv:
        users = os.path.join(home, ".local", "lib", f"python{sys.version_info[0]}.{sys.version_info[1]}")
        folders += [os.path.join(users, "site-packages"), *site.getsitepackages([sys.base_prefix])]
    return [folder for folder in folders if os.path.isdir(folder)]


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


def _libraries_on_the_path() -> list[str]:
    """Clusters keep their shared libraries on LD_LIBRARY_PATH, in folders that may hold anything else too."""
    folders = filter(os.path.isabs, os.environ.get("LD_LIBRARY_PATH", "").split(":"))
    return [path for folder in folders for path in usage.listing(folder)
            if ".so." in os.path.basename(path) + "." and os.path.isfile(path)]


def _shared_library_folders() -> set[str]:
    """Where the C library is, and the interpreter's own `lib`, in which conda keeps the others."""
    folders = {os.path.join(sys.base_prefix, "lib")} if sys.base_prefix != "/usr" else set()
    mapped = {line.split(None, 5)[-1] for line in os.fsdecode(usage.contents("/proc/self/maps")).splitlines()}
    folders |= {folder for folder, name in map(os.path.split, mapped)
                if name.startswith(("lib", "ld-")) and ".so" in name}
    return {os.path.realpath(folder) for folder in folders if os.path.isdir(folder)}
