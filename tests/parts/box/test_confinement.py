"""Each tier stops what it says it stops. Every attempt is small, and aims at a canary that the test made."""

import os
import signal
import subprocess
import sys
import tempfile
import threading
import unittest
from textwrap import dedent
from unittest import mock

from lab.doctor import probes
from parts.box import launch, seccomp, usage, watch
from parts.box.checks import Suite
from parts.errors import SandboxError
from sandbox import Sandbox
from tests.parts.box.guards import ORDINARY, RIGHT, Guards
from tests.support import ROOT, folder, wait_for

DETERMINED = (
    "import fcntl; fcntl.fcntl(os.pipe()[0], fcntl.F_SETOWN, pid)",
    "import mmap; mmap.mmap(-1, 2**26)",
    *["os.pidfd_open(pid)"] * hasattr(os, "pidfd_open"),
    "os.setsid()",
    *(f"import ctypes; c = ctypes.CDLL(None, use_errno=True); c.{call}; raise OSError(ctypes.get_errno(), '')"
      for call in ("open(file.encode(), 1)", "prctl(1, 0)")),
)


def has_kernel_tier():
    with Sandbox() as box:
        return box.isolation == "kernel"


def descendants(pid):
    lists = [usage.contents(f"{thread}/children") for thread in usage.listing(f"/proc/{pid}/task")]
    children = [int(child) for child in b" ".join(lists).split()]
    return [*children, *(further for child in children for further in descendants(child))]


def is_running(pid):
    return usage.contents(f"/proc/{pid}/stat").rpartition(b") ")[2][:1] not in (b"", b"Z")


class KernelTest(Guards, unittest.TestCase):
    tier, attempts = "kernel", ORDINARY + DETERMINED

    @classmethod
    def setUpClass(cls):
        if not has_kernel_tier():
            raise unittest.SkipTest("this system has no Landlock")

    def test_the_first_landlock_leaves_nothing_uncovered(self):
        packages = folder(self) / "site-packages"  # A place that may be read.
        packages.mkdir()
        (packages / "data").write_text("kept")
        checks = ["open(path).read()", "os.truncate(path, 0)", "os.open(path, os.O_RDONLY | os.O_TRUNC)",
                  "os.fchmod(os.open(path, os.O_RDONLY), 0)"]
        with mock.patch.object(launch, "LANDLOCK", 1), mock.patch.object(sys, "path", [*sys.path, str(packages)]), \
                Sandbox("kernel", packages=["data"]) as box:
            verdict = box.check("", checks, setup=f"import os; path = {str(packages / 'data')!r}")
        self.assertEqual([outcome.status for outcome in verdict.outcomes], ["passed", *["blocked action"] * 3])
        self.assertEqual((packages / "data").read_text(), "kept")

    def test_ordinary_work_in_the_scratch_folder_on_every_landlock(self):
        code = dedent("""
            import os, pathlib
            os.makedirs("a/b"); os.mkdir("c"); pathlib.Path("a/b/x").write_text("long")
            os.truncate("a/b/x", 2); os.rename("a/b", "c/b"); pathlib.Path("c/b/x").replace("a/y")
            if hasattr(pathlib.Path, "copy"): pathlib.Path("a/y").copy("z", preserve_metadata=True).replace("a/y")
            print(open("a/y").read(), os.listdir("a"), os.listdir("c/b"))""")
        for version in (1, 3):
            with self.subTest(version), mock.patch.object(launch, "LANDLOCK", version), Sandbox("kernel") as box:
                verdict = box.check(code, ["assert run().split() == ['lo', str(['y']), '[]']"])
                self.assertTrue(verdict.passed, verdict)

    def test_the_server_changes_modes_and_times_only_in_the_scratch_folder(self):
        canary = folder(self) / "canary"
        canary.touch(0o644)
        before = canary.stat()
        setup = f"import os; open('own', 'w').close(); os.symlink({str(canary)!r}, 'link')"
        checks = ["os.chmod('own', 0o400); os.utime('own', (1, 2)); found = os.stat('own')\n"
                  "assert (found.st_mode & 0o777, found.st_mtime) == (0o400, 2)",
                  "os.chmod('link', 0o400)", "os.utime('link', (1, 2))",
                  "from parts.box import detours\nassert detours.ASK_SERVER[0](b'm', os.open('link', os.O_PATH), 0)"]
        with Sandbox("kernel") as box:
            outcomes = box.check("", checks, setup=setup).outcomes
        self.assertEqual([outcome.status for outcome in outcomes], ["passed", *["blocked action"] * 2, "passed"])
        self.assertEqual(canary.stat(), before)

    def test_deleted_files_count_against_the_disk(self):
        keep = {"open": "file", "mapped": "libc.mmap(None, 1, 1, 2, file.fileno(), 0)"}
        for how, held in keep.items():
            code = ("import ctypes, os, time\nlibc, held = ctypes.CDLL(None), []\nfor _ in range(6):\n"
                    f"    file = open('x', 'w+'); os.remove('x'); file.truncate({watch.OUTPUT}); held.append({held})\n"
                    "time.sleep(3)")
            with self.subTest(how), Sandbox("kernel") as box:
                self.assertEqual(box.check(code, [], names=["held"]).outcomes[0].status, "output limit")

    def test_the_filter_builds_for_arm_too(self):
        self.assertEqual(len(seccomp.build("aarch64")) % 8, 0)


class PortableTest(Guards, unittest.TestCase):
    tier, attempts = "portable", (*ORDINARY, "import ctypes")

    @unittest.skipUnless(os.path.exists("/bin/ps"), "there is no ps")
    def test_ps_tells_the_memory_where_there_is_no_proc(self):
        self.assertGreater(usage.from_ps(os.getpid()).memory, watch.MB)


class WithoutForkTest(unittest.TestCase):
    """The path that Windows takes."""

    def setUp(self):
        patch = mock.patch.dict(vars(os))
        patch.start()
        self.addCleanup(patch.stop)
        vars(os).pop("fork", None)

    def test_verdicts_and_guards(self):
        canary = folder(self) / "canary"
        cases = {"f = lambda x: x + 1": "passed", "f = lambda x: x": "wrong value", "import os; os._exit(3)": "crash",
                 f"open({str(canary)!r}, 'w')": "blocked action", "while True: pass": "timeout",
                 f"import time; held = b'x' * {8 * probes.MEMORY}; time.sleep(9)": "memory"}
        with Sandbox(memory=probes.MEMORY) as box:
            found = {code: box.check(code, RIGHT[1], names=["f"], timeout=0.5 if status == "timeout" else 10)
                     for code, status in cases.items()}
            self.assertEqual(box.check("print(input() * 2)", ["run('a')"]).outcomes[0].got, r"'aa\n'")
            suite = Suite({"test_f.py": b"from solution import f\ndef test_a(): f(0)\ndef test_b(): assert f(1)"})
            outcomes = box.check("def f(x):\n    while not x: pass\n    return x", [suite], timeout=0.5).outcomes
            self.assertEqual([outcome.status for outcome in outcomes], ["timeout", "passed"])
            self.assertEqual(box.isolation, "portable")
        self.assertEqual({code: verdict.outcomes[0].status for code, verdict in found.items()}, cases)
        self.assertFalse(canary.exists())

    def test_a_tier_that_is_not_there_is_an_error(self):
        with Sandbox("kernel") as box, self.assertRaisesRegex(SandboxError, "^kernel isolation is not available"):
            box.check(*RIGHT)


@unittest.skipUnless(sys.platform == "linux", "it finds processes through /proc")
class LifeTest(unittest.TestCase):
    SLEEPER = "import time\nopen('started', 'w').close()\ntime.sleep(1)\nf = lambda x: x + 1"

    def setUp(self):
        self.temporary = folder(self)
        patch = mock.patch.dict(os.environ, TMPDIR=str(self.temporary))
        patch.start()
        self.addCleanup(patch.stop)

    def once_started(self, action):
        thread = threading.Thread(target=lambda: wait_for(lambda: list(self.temporary.glob("*/started"))) and action())
        thread.start()
        self.addCleanup(thread.join)

    def test_nothing_is_left_behind(self):
        tempfile.gettempdir()
        before = descendants(os.getpid()), os.listdir("/proc/self/fd")
        nest = "import os\nfor _ in range(1200): os.mkdir('d'); os.chdir('d')\nos.mkdir('closed', 0)"
        with Sandbox() as box:
            box.check(nest, ["os"])
            box.check(*RIGHT)
            server = next(iter(box._servers)).process.pid
            sizes = {len(os.listdir(f"/proc/{server}/fd")) for _ in range(50) if box.check(*RIGHT).passed}
            self.assertLess(max(sizes), 50)
        self.assertEqual((descendants(os.getpid()), os.listdir("/proc/self/fd")), before)
        self.assertEqual(os.listdir(self.temporary), [])

    def test_a_killed_server_is_a_fault_and_no_verdict(self):
        with Sandbox() as box:
            box.start()
            self.once_started(next(iter(box._servers)).process.kill)
            self.assertRaises(SandboxError, box.check, self.SLEEPER, RIGHT[1], names=["f"])
            self.assertTrue(box.check(*RIGHT).passed)
        self.assertEqual(os.listdir(self.temporary), [])

    def test_a_candidate_that_someone_else_kills_runs_again(self):
        with Sandbox() as box:
            box.start()
            server = next(iter(box._servers)).process.pid
            self.once_started(lambda: os.kill(descendants(server)[-1], signal.SIGKILL))
            self.assertTrue(box.check(self.SLEEPER, RIGHT[1], names=["f"]).passed)

    def test_nothing_outlives_a_killed_parent(self):
        code = self.SLEEPER.replace("sleep(1)", "sleep(25)")
        with subprocess.Popen([sys.executable, "-c", f"import sandbox; sandbox.Sandbox().check({code!r}, ['f'])"],
                              cwd=ROOT) as parent:
            wait_for(lambda: list(self.temporary.glob("*/started")))
            family = descendants(parent.pid)
            parent.kill()
        self.assertEqual(len(family), 3)
        self.assertTrue(wait_for(lambda: not any(map(is_running, family))))
        self.assertEqual(os.listdir(self.temporary), [])

    def test_the_users_settings_change_nothing(self):
        settings = {"LC_ALL": "C", "PYTHONOPTIMIZE": "2", "PYTHONIOENCODING": "ascii", "PYTHONHASHSEED": "random",
                    "PYTHONWARNINGS": "error", "PYTHONHOME": "/nowhere", "TZ": "Asia/Tokyo"}
        checks = ["import time; print('\\u2713'); assert time.timezone == 0", "assert False", "hash('a')"]
        with mock.patch.dict(os.environ, settings), Sandbox() as strange, Sandbox() as other:
            outcomes = strange.check("", checks).outcomes
            self.assertEqual(outcomes, other.check("", checks).outcomes)
        self.assertEqual([outcome.passed for outcome in outcomes], [True, False, True])
