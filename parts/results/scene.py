"""The pieces of an exported test file that stand in for the sandbox. A file gets only those that it needs."""

from __future__ import annotations

HEADER = '''\
"""Tests for {main}. Run them with `python -m unittest` or `pytest`.

A model wrote the code and the checks, and here no sandbox confines them: read both first, or use the Dockerfile.
"""

{imports}

HERE = os.path.dirname(os.path.abspath(__file__))
SOLUTION = os.path.join(HERE, {main!r})
sys.path.insert(0, HERE)'''

HELPERS = {
    "raises": '''\
def raises(kind, /, *call, **keywords):
    """Whether `raises(Error, function, *args)` raises that. `with raises(Error):` insists on it."""
    if not call:
        return Raising(kind)
    try:
        call[0](*call[1:], **keywords)
    except kind:
        return True
    return False


class Raising:
    def __init__(self, kind):
        self.kind = kind

    def __enter__(self):
        return self

    def __exit__(self, kind, error, trace):
        assert kind, f"{self.kind} was not raised"
        self.value = error
        return issubclass(kind, self.kind)''',
    "run": '''\
class Printed(str):
    """What a program printed. It also has `stdout`, `stderr`, `status`, and the `files` that were written."""


def run(stdin="", *argv, files=None, status=0):
    """Run the solution as a program. Any exit status but `status` fails, unless that is None."""
    def as_bytes(text):
        return text.encode("utf-8", "surrogateescape") if isinstance(text, str) else text

    for path, content in (files or {}).items():
        pathlib.Path(path).parent.mkdir(parents=True, exist_ok=True)
        pathlib.Path(path).write_bytes(as_bytes(content))
    before = contents()
    settings = {"PYTHONUTF8": "1", "PYTHONIOENCODING": "", "PYTHONHASHSEED": "0", "TZ": "UTC"}
    done = subprocess.run([sys.executable, "-B", SOLUTION, *map(str, argv)], input=as_bytes(stdin),
                          capture_output=True, env={**os.environ, **settings}, timeout=60)
    out, err = (data.decode("utf-8", "replace").replace(os.linesep, "\\n") for data in (done.stdout, done.stderr))
    assert status in (None, done.returncode), f"exit status {done.returncode}: {err}"
    printed = Printed(out)
    printed.stdout, printed.stderr, printed.status = out, err, done.returncode
    printed.files = {path: data.decode("utf-8", "surrogateescape") for path, data in contents().items()
                     if before.get(path) != data}
    return printed''',
}

SCENE = '''\
def contents():
    """Every file beneath the current folder."""
    return {{path.as_posix(): path.read_bytes() for path in pathlib.Path().rglob("*") if path.is_file()}}


class Scene:
    """What one test file had in the sandbox: a scratch folder that holds `data`, and the code newly imported."""

    MODULES = {modules!r}

    def __init__(self, *data):
        self.scratch, self.modules, self.homes = tempfile.mkdtemp(), {{}}, []
        atexit.register(shutil.rmtree, self.scratch, ignore_errors=True)
        self.folder = tempfile.mkdtemp(dir=self.scratch)
        for path in data:
            os.makedirs(os.path.join(self.folder, os.path.dirname(path)), exist_ok=True)
            shutil.copy(os.path.join(HERE, path), os.path.join(self.folder, path))
        self.enter()

    def enter(self, fresh=False):
        self.homes.append(os.getcwd())
        copy = os.path.join(self.scratch, os.urandom(8).hex())
        start = self.folder if len(self.homes) == 1 else "."
        os.chdir(shutil.copytree(start, copy) if fresh else start)
        if len(self.homes) == 1:
            for name in self.MODULES:
                sys.modules.pop(name, None)
            sys.modules.update(self.modules)

    def leave(self):
        self.modules = {{name: sys.modules[name] for name in self.MODULES if name in sys.modules}}
        os.chdir(self.homes.pop())

    def hold(self, tests, fresh):
        """Run the tests of a loaded file in this scene: each in a `fresh` copy of the folder, or all in the one."""
        def around():
            self.enter(fresh)
            try:
                yield
            finally:
                self.leave()

        self.leave()
        for case in tests.values():
            if isinstance(case, type) and issubclass(case, unittest.TestCase) and case.__module__ == tests["__name__"]:
                case.run = contextlib.contextmanager(around)()(case.run)
        if "pytest" in sys.modules:
            tests["in_the_scene"] = sys.modules["pytest"].fixture(autouse=True)(around)
        if not tests.keys() & {{"setUpModule", "tearDownModule", "setup_module", "teardown_module"}}:
            tests.update(setUpModule=lambda: self.enter(), tearDownModule=lambda: self.leave())'''

OPENING = "SCENE = Scene({data})"
CLOSING = "SCENE.hold(globals(), fresh={fresh})"

SEEDED = '''\
def seeded(test):
    """A set's order changes with Python's hash seed. So a failure is tried again with the sandbox's."""
    def tried(self):
        try:
            test(self)
        except AssertionError:
            so_far = [f"SolutionTests.{name}" for name in dir(self) if "test_" < name <= test.__name__]
            again = [sys.executable, os.path.join(HERE, os.path.basename(__file__)), *so_far]
            settings = {**os.environ, "PYTHONHASHSEED": "0"}
            if not sys.flags.hash_randomization or subprocess.run(again, env=settings, capture_output=True).returncode:
                raise
    return tried'''

LOAD_TESTS = '''\
def load_tests(loader, tests, pattern):
    """Add the test files that unittest would not find by itself."""
    for path in {paths!r}:
        sys.path.append(os.path.dirname(os.path.join(HERE, path)))
        tests.addTests(loader.loadTestsFromName(path.removesuffix(".py").replace("/", ".")))
    return tests'''

MODULES = ("atexit", "contextlib", "os", "pathlib", "shutil", "subprocess", "sys", "tempfile", "unittest")


def header(main: str, pieces: list[str]) -> str:
    """The top of the file, with the imports that `pieces` need."""
    needed = [name for name in MODULES if name in ("os", "sys", "unittest") or f"{name}." in "".join(pieces)]
    return HEADER.format(main=main, imports="\n".join(f"import {name}" for name in needed))
