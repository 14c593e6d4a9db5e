"""The `container` tier: the same server inside Podman or Docker, with no network and a read-only root.

Nothing of the host's is mounted. The server's source goes in through its standard input, so any image
with Python 3.9 or later will do. An image is never pulled: nothing leaves the machine unasked.
"""

from __future__ import annotations

import json
import os
import pkgutil
import shutil
import subprocess
from functools import cache
from typing import Any

from parts import box
from parts.box import launch, watch
from parts.errors import InputError, SandboxError

BOOT = """import json, os, sys
os.makedirs("/sandbox/source/parts/box")
for name, text in json.loads(input()).items():
    with open("/sandbox/source/parts/box/" + name, "w") as file:
        file.write(text)
""" + launch.BOOT
CONFINED = ("--network", "none", "--read-only", "--cap-drop", "all", "--security-opt", "no-new-privileges",
            "--user", "65534:65534", "--pids-limit", str(3 * watch.THREADS + 64), "--log-driver", "none")


class Server(launch.Server):
    def _start(self, settings: dict[str, Any]) -> None:
        if self.python:
            raise InputError("a container has its own Python; leave out --python, or choose another --isolation")
        self.engine, image = find_image()
        self.name = os.path.basename(self.scratch)
        settings.update(isolation="auto", scratch="/sandbox/scratch", project="/sandbox/source", forks=True,
                        packages="installed" if settings["packages"] else [])
        memory = 3 * (settings["memory"] + watch.INTERPRETER) + watch.DISK  # the processes, and their files
        variables = [part for name, value in launch.ENVIRONMENT.items() for part in ("--env", f"{name}={value}")]
        self._spawn([self.engine, "run", "--rm", "--interactive", "--pull", "never", "--name", self.name, *CONFINED,
                     "--memory", str(memory), "--tmpfs", f"/sandbox:rw,mode=1777,size={4 * watch.DISK}", *variables,
                     "--entrypoint", "python3", image, "-S", "-s", "-c", BOOT, "/sandbox/source",
                     json.dumps(settings)], environment=None)

    def _greet(self) -> str:
        names = ["__init__.py", *(f"{module.name}.py" for module in pkgutil.iter_modules(box.__path__))]
        sources = {name: (pkgutil.get_data(box.__name__, name) or b"").decode() for name in names}
        self.send(json.dumps(sources).encode() + b"\n")
        super()._greet()
        return "container"

    def _kill(self) -> None:
        _ask(self.engine, "rm", "--force", self.name)
        super()._kill()


@cache
def find_image() -> tuple[str, str]:
    """An engine and its image: the one that THREEHATS_IMAGE names, or else a local one called `python`."""
    engines = [path for path in map(shutil.which, ("podman", "docker")) if path]
    if not engines:
        raise SandboxError("container isolation is not available: install Podman or Docker")
    wanted = os.environ.get("THREEHATS_IMAGE")
    for engine in engines:
        images = [wanted] if wanted else [
            image for image in _ask(engine, "images", "--format", "{{.Repository}}:{{.Tag}}").split()
            if image.rpartition("/")[2].startswith("python:") and "<none>" not in image]
        if images and _ask(engine, "image", "inspect", "--", images[0]):
            return engine, images[0]
    name = os.path.basename(engines[0])
    raise SandboxError(f"container isolation is not available: {name} is not running or has no image "
                       f"{wanted or 'called python'}; run `{name} pull {wanted or 'python:3-slim'}`, or set "
                       "THREEHATS_IMAGE to an image that has python3")


def _ask(*command: str) -> str:
    """What the engine prints, or nothing if it fails."""
    try:
        return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=60,
                              check=True).stdout
    except (OSError, subprocess.SubprocessError):
        return ""
