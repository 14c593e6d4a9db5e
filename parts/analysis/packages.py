"""Finds the third-party packages that code imports, and writes them as a requirements file.

A model may name a package that does not exist, or one that a stranger has since registered. So only
what the user named is active, and the rest is commented out for review.
"""

from __future__ import annotations

import ast
import os
import re
import sys
from collections.abc import Iterable, Sequence
from importlib.machinery import PathFinder
from importlib.util import find_spec

from parts.analysis import syntax

# The import name, where the package goes by another.
PACKAGE_OF = {
    "Bio": "biopython", "Crypto": "pycryptodome", "MySQLdb": "mysqlclient", "OpenSSL": "pyOpenSSL", "PIL": "Pillow",
    "attr": "attrs", "bs4": "beautifulsoup4", "cv2": "opencv-python", "dateutil": "python-dateutil",
    "docx": "python-docx", "dotenv": "python-dotenv", "fitz": "PyMuPDF", "git": "GitPython", "jose": "python-jose",
    "jwt": "PyJWT", "magic": "python-magic", "mpl_toolkits": "matplotlib", "multipart": "python-multipart",
    "pkg_resources": "setuptools", "pptx": "python-pptx", "rest_framework": "djangorestframework",
    "serial": "pyserial", "skimage": "scikit-image", "sklearn": "scikit-learn", "slugify": "python-slugify",
    "win32api": "pywin32", "yaml": "PyYAML", "zmq": "pyzmq",
}
# Standard modules that this installation may lack: another system's, or those that Debian ships apart.
SOMETIMES_ABSENT = (
    "crypt", "curses", "distutils", "ensurepip", "fcntl", "grp", "idlelib", "lib2to3", "msilib", "msvcrt", "nis", "nt",
    "ossaudiodev", "posix", "pwd", "readline", "resource", "spwd", "syslog", "termios", "tkinter", "turtledemo",
    "winreg", "winsound",
)
REQUIREMENT = re.compile(r"([A-Za-z0-9][A-Za-z0-9._-]*)(\[[\w.-]+\])?([=<>!~]=?[\w.*+!]+)?")


def is_standard(module: str) -> bool:
    """
    >>> is_standard("json"), is_standard("winreg"), is_standard("yaml")
    (True, True, False)
    """
    if sys.version_info >= (3, 10):
        return module in sys.stdlib_module_names
    library = os.path.dirname(os.__file__)
    places = [library, os.path.join(library, "lib-dynload"), os.path.join(sys.base_prefix, "DLLs")]
    return module in (*sys.builtin_module_names, *SOMETIMES_ABSENT) or bool(PathFinder.find_spec(module, places))


def is_installed(module: str) -> bool:
    """Whether the running Python has this top-level module. Nothing is imported to find out."""
    return find_spec(module) is not None


def third_party(sources: Iterable[str], own: Iterable[str] = ()) -> list[str]:
    """The modules imported anywhere in `sources`, other than the standard library and the program's `own`.

    >>> third_party(["import os, yaml\\ndef f():\\n    from PIL.Image import open", "import solution"], ["solution"])
    ['PIL', 'yaml']
    """
    return sorted(module for module in imported(sources) - {"__main__", *own} if not is_standard(module))


def imported(sources: Iterable[str]) -> set[str]:
    """The top-level name of each module that is imported anywhere in `sources`."""
    found: set[str] = set()
    for source in sources:
        try:
            nodes = syntax.statements([syntax.parse(source)])
        except SyntaxError:
            continue
        for node in nodes:
            if isinstance(node, ast.Import):
                found.update(alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
                found.add(node.module)
    return {name.partition(".")[0] for name in found}


def requirements(modules: Iterable[str], named: Sequence[str] = (), needs_pytest: bool = False) -> str:
    """A requirements file for code that imports `modules`, where the user has allowed those `named`."""
    active = {}
    for text in named:
        if (found := REQUIREMENT.fullmatch(text)) and not is_standard(found[1]):
            package = PACKAGE_OF.get(found[1], found[1])
            active[_plain(package)] = package + text[found.end(1):]
    lines = ["# Named with --packages.", *active.values()] if active else []
    if needs_pytest and "pytest" not in active:
        lines += ["# It runs the tests.", active.setdefault("pytest", "pytest")]
    wanted = {PACKAGE_OF.get(module, module) for module in modules}
    unreviewed = sorted(package for package in wanted if _plain(package) not in active)
    if unreviewed:
        lines += ["# Imported by the model's code, but not named with --packages. Models invent package names,",
                  "# so check each one before you uncomment it.", *(f"# {package}" for package in unreviewed)]
    return "\n".join(lines or ["# The code needs only the standard library."]) + "\n"


def _plain(package: str) -> str:
    """The spelling by which package indexes compare names."""
    return re.sub(r"[-_.]+", "-", package).lower()
