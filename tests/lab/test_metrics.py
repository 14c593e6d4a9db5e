"""The `metrics` command, through the real command line."""

import json
import os
import shutil
import subprocess
import sys
import unittest
from importlib.util import find_spec

from lab import metrics as measure
from parts import limits
from tests.support import cli, command, folder

SOURCE = 'import os\n\n\ndef calm():\n    return "caf\xe9"\n\n\ndef busy(a, b):\n    return 1 if a and b else 2\n'


class Command(unittest.TestCase):
    def setUp(self):
        self.root = folder(self)

    def write(self, name, content=SOURCE):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def measured(self, *args, status=0, env=None):
        done = cli("metrics", *args, "--json", cwd=self.root, env=env)
        self.assertEqual(done.returncode, status, done.stderr)
        return json.loads(done.stdout)

    def test_the_table_starts_with_the_worst_function(self):
        self.write("a.py")
        lines = cli("metrics", "a.py", cwd=self.root).stdout.splitlines()
        self.assertEqual([line.split()[:3] for line in lines[1:3]], [["busy", "a.py:8", "3"], ["calm", "a.py:4", "1"]])
        self.assertIn("a.py:1: F401 'os' imported but unused", lines)

    def test_long_lists_are_cut_unless_all_is_asked_for(self):
        self.write("a.py", "".join(f"def f{n}():\n    return x\n" for n in range(25)))
        short, whole = (cli("metrics", "a.py", *more, cwd=self.root).stdout for more in ([], ["--all"]))
        self.assertIn("and 5 more functions", short)
        self.assertEqual([short.count("F821"), short.count("E302")], [20, 0])
        self.assertEqual([whole.count("F821"), whole.count("E302")], [25, 24])

    def test_files_as_editors_save_them(self):
        self.write("plain.py", "# text\n" + SOURCE)
        self.write("windows.py", "\ufeff# text\r\n" + SOURCE.replace("\n", "\r\n"))
        self.write("latin.py", ("# coding: latin-1\n" + SOURCE).encode("latin-1"))
        files = self.measured(".")["files"]
        self.assertEqual(list(files.values()), [files["plain.py"]] * 3)

    def test_bad_files_are_named_and_the_rest_measured(self):
        self.write("good.py")
        self.write("broken.py", "x = 1\ndef f(:\n")
        self.write("wide.py", SOURCE.encode("utf-16"))
        self.write("codec.py", "# coding: rot13\n")
        self.write("huge.py", b"#" * (limits.SOURCE_FILE + 1))
        done = cli("metrics", ".", "gone.py", "--json", cwd=self.root)
        self.assertEqual((done.returncode, list(json.loads(done.stdout)["files"])), (2, ["good.py"]))
        for message in ("broken.py:2: does not parse", "wide.py: not UTF-8", "codec.py: not UTF-8",
                        "huge.py: larger than", "gone.py: cannot be read"):
            self.assertIn(message, done.stderr)

    def test_folders_skip_environments_and_hidden_folders(self):
        for name in "a.py", "env/b.py", "py3/pyvenv.cfg", "py3/c.py", "venv/d.py", ".git/e.py", "notes.txt":
            self.write(name)
        self.assertEqual(list(self.measured(".", "a.py")["files"]), ["a.py", os.path.join("env", "b.py")])
        self.assertEqual(len(self.measured(".git")["files"]), 1)

    def test_a_folder_without_code_is_an_error(self):
        done = cli("metrics", self.root)
        self.assertEqual(done.returncode, 2)
        self.assertIn("no .py files", done.stderr)

    def test_workers_give_the_same_answer(self):
        for number in range(3):
            self.write(f"{number}.py", SOURCE + "x = 1 + 1\n" * number + "#" * measure.BYTES_PER_WORKER)
        self.write("broken.py", "(")
        self.assertEqual(self.measured(".", "--jobs", 2, status=2), self.measured(".", "--jobs", 1, status=2))

    def test_workers_are_limited_by_memory_and_by_windows(self):
        many = [measure.BYTES_PER_WORKER] * 65
        self.assertEqual([measure.worker_count(many, 64, system) for system in ("linux", "win32")], [64, 61])
        self.assertEqual(measure.worker_count([limits.SOURCE_FILE] * 9, 8), 2)

    def test_the_table_has_the_textbook_count(self):
        self.write("a.py", "def f(x):\n    return g(x)\n")  # def return call; f x g x
        self.assertEqual(cli("metrics", "a.py", cwd=self.root).stdout.splitlines()[1].split()[6:8], ["18", "2.0"])

    @unittest.skipUnless(sys.platform == "linux", "needs a limit on memory")
    def test_a_lack_of_memory_is_called_that(self):
        import resource

        self.write("dense.py", "a\n" * 300_000)
        self.write("good.py")
        done = subprocess.run(command("metrics", ".", "--jobs", 1), cwd=self.root, capture_output=True, text=True,
                              preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (120 * limits.MB,) * 2))
        self.assertIn("dense.py: there is not enough memory", done.stderr)
        self.assertIn("1 file, 2 functions", done.stdout)

    def test_measured_code_is_never_run(self):
        canary = self.root / "ran"
        for name in "flake8.py", "mypy.py", "plugin.py":
            self.write(name, f"open({str(canary)!r}, 'w')\n")
        self.write("setup.cfg", "[mypy]\nplugins = plugin.py\n")
        self.assertEqual(len(self.measured(".", "--linters", env={"PATH": ""})["files"]), 3)
        self.assertFalse(canary.exists())

    @unittest.skipIf(find_spec("flake8"), "flake8 is installed")
    def test_a_missing_linter_is_said_to_be_missing(self):
        self.write("a.py")
        done = cli("metrics", "a.py", "--linters", cwd=self.root, env={"PATH": ""})
        self.assertEqual(done.returncode, 0)
        self.assertIn("flake8: not installed", done.stdout)

    @unittest.skipIf(sys.platform == "win32", "needs a shell script")
    def test_a_linter_that_breaks_is_not_a_clean_bill(self):
        self.write("a.py")
        for name in "flake8", "mypy":
            self.write(f"bin/{name}", "#!/bin/sh\necho out of order >&2; exit 1").chmod(0o755)
        reports = self.measured("a.py", "--linters", env={"PATH": str(self.root / "bin")})["linters"]
        self.assertEqual(reports["mypy"], {"count": None, "error": "failed: out of order"})

    @unittest.skipUnless(all(shutil.which(name) or find_spec(name) for name in ("flake8", "mypy")), "needs both")
    def test_real_linters_are_counted_apart(self):
        self.write("one/a.py", "import os\nx: int = 'text'\n")
        self.write("two/a.py", "x=1\n")
        result = self.measured(".", "--linters")
        self.assertEqual(result["linters"]["flake8"]["codes"], {"F401": 1, "E225": 1})
        self.assertEqual(list(result["linters"]["mypy"]["files"].values()), [1, 0])
        self.assertEqual(result["files"], self.measured(".")["files"])
