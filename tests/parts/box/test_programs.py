"""Whole programs in the sandbox: `run`, coverage, packages, and trying one on a terminal."""

import importlib.util
import os
import select
import subprocess
import sys
import unittest
from textwrap import dedent
from unittest import mock

from parts.box.console import Filter
from parts.errors import InputError
from sandbox import Sandbox
from tests.support import ROOT, folder

ECHO = """\
import sys; sys.platform == "win32" or __import__("readline")
seen = []
if __name__ == "__main__":
    try:
        while (line := input("> ")) != "quit":
            seen.append(1 / int(line))
            print(len(seen), *sys.argv[1:])
    except EOFError:
        sys.exit(0)
    exit()
"""
# The expected figures are what coverage.py 7 gives for this text after f(1).
COVERED = '''\
"""A docstring."""
import functools


@functools.cache
def f(x):
    """Another
    one."""
    global total
    total = (x +
             1)
    if x < 0:
        raise ValueError(
            "negative")
    elif x > 5:  # pragma: no cover
        return 0
    else:
        return [y for y in range(x)]


class Unused:
    def stub(self): ...

    def method(self):
        return 1
'''


class ProgramTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.box = Sandbox()
        cls.addClassCleanup(cls.box.close)

    def test_each_run_is_a_fresh_main(self):
        checks = [r"run('1\n2\n', 'a b', 'c')", r"run('1\nquit\n2\n')", "run('')"]
        self.assertEqual([outcome.got for outcome in self.box.check(ECHO, checks).outcomes],
                         [r"'> 1 a b c\n> 2 a b c\n> '", r"'> 1\n> '", "'> '"])

    def test_an_uncaught_exception_fails_with_its_line(self):
        first, second = self.box.check(ECHO, ["assert run('0')", "assert run('1')"]).outcomes
        self.assertEqual((first.status, first.line, second.status), ("exception", 6, "passed"))
        self.assertIn("line = '0'", first.variables)

    def test_a_program_runs_to_its_very_end(self):
        code = dedent("""
            import atexit, os, sys, threading
            atexit.register(print, "exit")
            threading.Timer(0.05, print, ["thread"]).start()
            print("no part of it", file=sys.stderr)
            os.write(1, open(0, "rb").read())""")
        self.assertEqual(self.box.check(code, ["run('\u2713 ')"]).outcomes[0].got, "'\u2713 thread\\nexit\\n'")

    def test_files_in_and_out_with_errors_and_the_status(self):
        code = ("import sys\nout = open('out/b', 'w')\nout.write(open(sys.argv[1]).read() * 2)\n"
                "print('done'); print('oh', file=sys.stderr); sys.exit(4)")
        given = "'', 'a', files={'a': 'x', 'out/c': b'y'}"
        checks = [f"ran = run({given}, status=4)\n"
                  r"assert (ran, ran.stderr, ran.status, ran.files) == ('done\n', 'oh\n', 4, {'out/b': 'xx'})",
                  f"assert run({given}, status=None).status == 4", f"assert run({given})"]
        outcomes = self.box.check(code, checks).outcomes
        self.assertEqual([(outcome.status, outcome.error) for outcome in outcomes],
                         [("passed", ""), ("passed", ""), ("crash", "the program exited with status 4: oh")])

    def test_each_check_has_a_fresh_folder_and_each_run_a_fresh_state(self):
        code = dedent("""
            import sqlite3, string
            string.runs = getattr(string, "runs", 0) + 1
            base = sqlite3.connect("todo.db")
            base.execute("create table if not exists t (x)"); base.execute("insert into t values (1)"); base.commit()
            print(string.runs, len(base.execute("select * from t").fetchall()), open("given").read())""")
        check = r"assert (run(), run()) == ('1 1 g\n', '1 2 g\n'); import os; os.remove('given')"
        verdict = self.box.check(code, [check, check], setup="with open('given', 'w') as file: file.write('g')")
        self.assertTrue(verdict.passed, verdict)
        self.assertEqual(verdict.judged, "apart")

    def test_a_program_of_several_files(self):
        files = {"main.py": "import tools.text\nprint(tools.text.loud(input()))",
                 "tools/text.py": "def loud(text):\n    return text.upper() + '!' * (1 // len(text))"}
        first, second = self.box.check(files, [r"assert run('a') == 'A!\n'", r"run('\n')"]).outcomes
        self.assertEqual((first.status, second.path, second.line), ("passed", "tools/text.py", 2))

    def test_coverage_counts_statements(self):
        coverage = self.box.check(COVERED, ["f(1)"], names=["f"], coverage=True).coverage
        self.assertEqual(coverage, {"percent": 80.0, "missing": [13, 25]})
        self.assertIsNone(self.box.check(COVERED, ["f(1)"], names=["f"]).coverage)

    def test_coverage_adds_up_across_runs(self):
        self.assertEqual(self.box.check(ECHO, ["run('')"], coverage=True).coverage["missing"], [6, 7, 10])
        self.assertEqual(self.box.check(ECHO, ["run('1')", "run('quit')"], coverage=True).coverage["percent"], 100)


class PackageTest(unittest.TestCase):
    def test_packages_are_there_only_when_named(self):
        installed = folder(self) / "site-packages"
        installed.mkdir()
        (installed / "weather.py").write_text("DEGREES = 21")
        code, checks = "from weather import DEGREES", ["assert DEGREES == 21"]
        with mock.patch.object(sys, "path", [*sys.path, str(installed)]), Sandbox() as plain, \
                Sandbox(packages=["weather"]) as allowed:
            self.assertTrue(allowed.check(code, checks, names=["DEGREES"]).passed)
            self.assertEqual(plain.check(code, checks, names=["DEGREES"]).outcomes[0].status, "missing package")
            self.assertTrue(plain.check("", ["import weather; assert weather.DEGREES"]).passed)
            with self.assertRaisesRegex(InputError, "the tests need climate, .* --python"):
                plain.check("", ["import climate"])

    @unittest.skipUnless(all(map(importlib.util.find_spec, ("fastapi", "httpx"))), "FastAPI is not installed")
    def test_fastapi_with_its_test_client(self):
        code = "import fastapi\napp = fastapi.FastAPI()\n@app.get('/{n}')\nasync def twice(n: int):\n    return [n, n]"
        checks = ["assert client.get('/2').json() == [2, 2]", "assert client.get('/x').status_code == 422"]
        with Sandbox(packages=["fastapi"]) as box:
            verdict = box.check(code, checks, names=["app"], coverage=True,
                                setup="from fastapi.testclient import TestClient\nclient = TestClient(app)")
        self.assertTrue(verdict.passed, verdict)
        self.assertEqual(verdict.coverage["percent"], 100)


@unittest.skipUnless(hasattr(os, "openpty"), "there are no pseudo-terminals")
class InteractTest(unittest.TestCase):
    def command(self, code):
        script = f"import sandbox\nwith sandbox.Sandbox() as box: print(box.interact({code!r}).status)"
        return [sys.executable, "-c", script]

    def test_keys_go_in_and_the_arrow_keys_work(self):
        master, slave = os.openpty()
        self.addCleanup(os.close, master)
        with subprocess.Popen(self.command(ECHO), cwd=ROOT, stdin=slave, stdout=slave) as process:
            self.addCleanup(os.close, slave)
            screen = b""
            for awaited, keys in ((b"> ", b"7\r"), (b"\n1\r", b""), (b"> ", b"\x1b[A\r"), (b"\n2\r", b""),
                                  (b"> ", b"\x04"), (b"passed", b"")):
                while awaited not in screen and select.select([master], [], [], 20)[0]:
                    screen += os.read(master, 999)
                if awaited not in screen:
                    process.kill()
                self.assertIn(awaited, screen)
                screen = screen.partition(awaited)[2]
                os.write(master, keys)

    def test_it_is_confined_and_its_codes_are_dropped(self):
        canary = folder(self) / "canary"
        code = f"print('\\x1b]0;title\\x07\\x1b[2J' + input()); open({str(canary)!r}, 'w')"
        shown = subprocess.run(self.command(code), cwd=ROOT, input="hi\n", capture_output=True, text=True, timeout=60)
        self.assertRegex(shown.stdout, "(?s)^hi\nhi\nTraceback.*\nblocked action\n$")
        self.assertFalse(canary.exists())

    def test_no_code_gets_through_in_pieces(self):
        text = "a\x1b[6n\x1b\x1b[2J[2J\x9b2J\x1bP$q\x1b\\\x1b[3D\b\x1bc\x05\x1b]52;c;x\x07\u202eb"
        for size in range(1, 9):
            screen = Filter()
            shown = "".join(screen.feed(text[start:start + size]) for start in range(0, len(text), size))
            self.assertRegex(shown, "^a[ -~]*\x1b\\[3D\b[ -~]*b$")
