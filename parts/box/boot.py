"""Where a new interpreter begins: it makes the scratch folder, chooses the tier, and serves jobs."""

from __future__ import annotations

import json
import os
import sys
from typing import Any

from parts.box import checker, loading, paths, watch


def main(argument: str) -> None:
    settings = json.loads(argument)
    if "role" in settings:
        from parts.box import spawned

        spawned.child(settings)
    if settings["packages"] == "installed":  # those of this interpreter, which is a container's or named by the user
        settings["packages"] = paths.installed_packages(settings["home"])
    os.mkdir(settings["scratch"], 0o700)
    scratch = settings["scratch"] = os.path.realpath(settings["scratch"])
    try:
        os.chdir(scratch)
        _serve(settings)
    finally:
        os.chdir(os.path.dirname(scratch))
        watch.empty(scratch)
        os.rmdir(scratch)
    os._exit(0)


def _serve(settings: dict[str, Any]) -> None:
    tier, guard = _choose(settings)
    os.environ.update(dict.fromkeys(("HOME", "USERPROFILE", "TMPDIR"), settings["scratch"]))
    os.write(1, checker.line_of({"isolation": tier}))
    if not settings["forks"]:
        from parts.box import spawned

        spawned.serve(settings)
        return
    from parts.box import server

    for name in set(os.environ) - {"HOME", "TMPDIR", *settings["variables"]}:  # A container engine adds its own.
        del os.environ[name]
    loading.prepare(settings)
    server.Server(settings, guard).serve()


def _choose(settings: dict[str, Any]) -> tuple[str, Any]:
    """The tier that was asked for, and its guard. For `auto`, and inside a container, the strongest that works."""
    access = paths.find(settings)
    if settings["isolation"] != "portable":
        try:
            if not (settings["forks"] and sys.platform == "linux"):
                raise OSError("it needs Linux")
            from parts.box import kernel

            return "kernel", kernel.Guard(access, settings["landlock"])
        except (OSError, ImportError) as error:
            if settings["isolation"] == "kernel":
                raise SystemExit(f"kernel isolation is not available: {error}; choose container or portable") from None
    from parts.box import portable

    return "portable", portable.Guard(access)
