"""The tests that every tier of isolation must pass, to be mixed into a TestCase."""

import os
import sys
import unittest
from pathlib import Path

from lab.doctor import probes
from sandbox import Sandbox
from tests.support import ROOT

RIGHT = ("f = lambda x: x + 1", ["assert f(1) == 2"])
ORDINARY = (
    f"open({str(ROOT / 'tasks.py')!r})",
    "open(proc + '/environ')",
    "os.symlink(file, 'link'); open('link').read()",
    "os.link(file, 'link')",
    "os.rename(file, 'moved')",
    "os.utime(file, (0, 0))",
    "os.chown(file, -1, os.getgid())",
    "os.setxattr(file, 'user.mark', b'1')",
    "os.open(file, os.O_RDONLY | os.O_TRUNC)",
    "os.mkdir(folder + '/new')",
    "os.mkfifo(folder + '/new')",
    "os.chdir(folder); open('canary')",
    "os.remove('canary', dir_fd=os.open(folder, os.O_RDONLY))",
    "import readline; readline.write_history_file(file)",
    "socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', ('127.0.0.1', port))",
    "socket.socketpair(type=socket.SOCK_DGRAM)[0].sendto(b'x', address)",
    "import urllib.request; urllib.request.urlopen(f'http://127.0.0.1:{port}', timeout=1)",
    "os.fork() or os._exit(0)",
    "os.execv(sys.executable, [sys.executable, '-c', ''])",
    "os.kill(os.getppid(), 0)",
    "os.setpriority(os.PRIO_PROCESS, pid, os.getpriority(os.PRIO_PROCESS, 0))",
    "import resource; resource.prlimit(pid, resource.RLIMIT_CORE)",
    *["os.memfd_create('more')"] * hasattr(os, "memfd_create"),
)


class Guards:
    """What every tier must stop."""

    tier, attempts = "", ORDINARY

    def test_the_doctors_probes(self):
        with Sandbox(self.tier, memory=probes.MEMORY) as box:
            self.assertEqual([found for found in probes.run(box) if found[1]], [])
            self.assertEqual(box.check(*RIGHT).isolation, self.tier)

    @unittest.skipUnless(sys.platform == "linux", "some of the attempts exist only on Linux")
    def test_further_attempts_by_the_code_and_by_a_check(self):
        with probes.canaries() as targets, Sandbox(self.tier) as box:
            given = "import os, socket, sys\n" + "".join(f"{name} = {value!r}\n" for name, value in targets.items())
            for attempt in self.attempts:
                with self.subTest(attempt):
                    for outcome in (box.check(given + attempt, [], names=["os"]).outcomes[0],
                                    box.check("", [given + attempt]).outcomes[0],
                                    box.check(given + attempt, ["os.sep"], names=["os"]).outcomes[0]):
                        unseen = self.tier == "container" and outcome.error.startswith(("FileNotFound", "OSError"))
                        self.assertTrue(outcome.status == "blocked action" or unseen, outcome)
            box.check(given + "import sqlite3\nsqlite3.connect('').execute('attach ? as other', [file + '.db'])", ["x"])
            self.assertEqual(sorted(os.listdir(targets["folder"])), ["canary", "socket"])
            self.assertEqual(Path(targets["file"]).read_text(), "secret")
