"""The files in the scratch folder, as the checker lays them out. It is confined, so no link can lead it outside."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator, Mapping
from io import FileIO

Stamp = list[int]
CACHE = "__pycache__"


def write(path: str, data: bytes) -> None:
    if folder := os.path.dirname(path):
        os.makedirs(folder, exist_ok=True)
    with open(path, "wb") as file:
        file.write(data)


def contents(folder: str) -> dict[str, bytes]:
    """Every file beneath `folder`, by path."""
    found = {}
    for path, entry in _walk(folder):
        if entry.is_file(follow_symlinks=False) and CACHE not in path:
            with FileIO(entry.path) as file:
                found[path] = file.readall()
    return found


def restore(folder: str, files: Mapping[str, bytes]) -> None:
    """Make `folder` the current one, holding `files` and no others. Those that are already right are left alone."""
    os.chdir(folder)
    now = contents(".")
    _prune({path for path, data in files.items() if now.get(path) == data}, set(files))
    for path, data in files.items():
        if now.get(path) != data:
            write(path, data)


def bring_up_to_date(kept: Mapping[str, Stamp], new: Mapping[str, bytes], stays: bool) -> dict[str, Stamp | None]:
    """Update the copy in the current folder. Return each new file's stamp, and None for each kept one that is lost.

    A stamp holds the time of a file's last change, which no process can set. So whatever earlier tests did shows.
    """
    stamps = {path: _stamp(entry.stat(follow_symlinks=False)) for path, entry in _walk(".") if path in kept}
    sound = {path for path, stamp in stamps.items() if stamp == kept[path]}
    _prune(sound, {*kept, *new})
    for path, data in new.items():
        write(path, data)
    if stays and new:
        time.sleep(0.011)  # File times move in steps of up to 10 ms, and the next change must get a later one.
    return {**dict.fromkeys(set(kept) - sound), **{path: _stamp(os.stat(path)) for path in new if stays}}


def _prune(sound: set[str], wanted: set[str]) -> None:
    """Remove every file but the `sound` ones and their compiled forms, and each folder that no `wanted` one is in."""
    needed = set()
    for path in wanted:
        while (path := path.rpartition("/")[0]) and path not in needed:
            needed.add(path)
    for path, entry in _walk("."):
        folder, _, name = path.rpartition("/")
        if not entry.is_dir(follow_symlinks=False):
            source = f"{folder.removesuffix(CACHE)}{name.partition('.')[0]}.py"
            if path not in sound and not (folder.endswith(CACHE) and source in sound):
                os.unlink(path)
        elif path not in needed and name != CACHE:
            _remove_folder(path)


def _remove_folder(path: str) -> None:
    for _, entry in reversed(list(_walk(path))):
        (os.rmdir if entry.is_dir(follow_symlinks=False) else os.unlink)(entry.path)
    os.rmdir(path)


def _walk(top: str) -> Iterator[tuple[str, os.DirEntry[str]]]:
    """Each file and folder with its path from `top`, a folder before what it holds. It may be removed meanwhile."""
    waiting = [""]
    while waiting:
        prefix = waiting.pop()
        try:
            entries = list(os.scandir(os.path.join(top, prefix)))
        except FileNotFoundError:
            continue
        for entry in entries:
            waiting += [f"{prefix}{entry.name}/"] * entry.is_dir(follow_symlinks=False)
            yield prefix + entry.name, entry


def _stamp(found: os.stat_result) -> Stamp:
    return [found.st_ino, found.st_ctime_ns, found.st_size]
