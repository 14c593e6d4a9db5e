"""The container tier, on a real engine. `.ci/podman` sets one up; without THREEHATS_IMAGE most of this is skipped."""

import os
import subprocess
import unittest
from unittest import mock

from parts.box import container
from parts.box.checks import Suite
from parts.errors import SandboxError
from sandbox import Sandbox
from tests.parts.box.guards import Guards
from tests.support import folder


@unittest.skipUnless(os.environ.get("THREEHATS_IMAGE"), "THREEHATS_IMAGE names no image")
class ContainerTest(Guards, unittest.TestCase):
    tier = "container"

    def test_a_project_travels_in_through_the_pipe(self):
        suite = Suite({"data": b"1", "test_a.py": b"import a\ndef test_a(): assert a.N == int(open('data').read())"})
        with Sandbox("container") as box:
            self.assertEqual([box.check({"a.py": f"N = {n}"}, [suite]).passed for n in (1, 2, 1)], [True, False, True])

    def test_the_container_has_its_limits_and_is_removed(self):
        engine = container.find_image()[0]
        with Sandbox("container") as box:
            self.assertEqual(box.check("print(input())", ["run('hi')"]).outcomes[0].got, r"'hi\n'")
            name = next(iter(box._servers)).name
            layout = "{{.HostConfig.NetworkMode}} {{.HostConfig.ReadonlyRootfs}} {{.Config.User}} {{len .Mounts}}"
            self.assertEqual(subprocess.check_output([engine, "inspect", "--format", layout, name], text=True).split(),
                             ["none", "true", "65534:65534", "0"])
        self.assertNotIn(name, subprocess.check_output([engine, "ps", "--all"], text=True))


class NoEngineTest(unittest.TestCase):
    def test_it_is_an_error_and_no_downgrade(self):
        container.find_image.cache_clear()
        with mock.patch.dict(os.environ, PATH=str(folder(self))), Sandbox("container") as box, \
                self.assertRaisesRegex(SandboxError, "install Podman or Docker"):
            box.check("", [])
