"""threehats beside Aider on every third QuixBugs program: the same model, the same tests, tokens as the server counts.

    python -m tests.benchmarks.quixbugs QUIXBUGS URL MODEL OUT --python PYTHON [--aider AIDER]

QUIXBUGS is a checkout of github.com/jkoppel/QuixBugs. With --aider it runs Aider, else threehats. Aider is told which
file to change. Its tests, and the final ones for both, run under bubblewrap.
PYTHON has pytest and pytest-timeout. Finished programs in OUT are not run again.
"""

import argparse
import json
import os
import shlex
import shutil
import subprocess
import threading
import urllib.error
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from tests.support import command

MOST_TOKENS = 1500  # for one reply to either tool, which may otherwise loop until the context is full


def counting_proxy(url, usages):
    """Passes requests on to `url`, and appends each reply's usage to `usages`."""
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            request = urllib.request.Request(url + self.path.removeprefix("/v1"),
                                             json.dumps({"max_tokens": MOST_TOKENS, **body}).encode())
            try:
                response = urllib.request.urlopen(request)
            except urllib.error.HTTPError as error:
                response = error
            data = response.read()
            usages.append(json.loads(data).get("usage", {}))
            self.send_response(response.status)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(data)

        def log_message(self, *_):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return server


def project(source, name, folder):
    """One faulty program with its tests, and without the corrected one."""
    shutil.rmtree(folder, ignore_errors=True)
    for path in ("conftest.py", f"python_programs/{name}.py", "python_programs/node.py", f"json_testcases/{name}.json",
                 f"python_testcases/test_{name}.py", "python_testcases/load_testdata.py", "python_testcases/node.py"):
        if (source / path).exists():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source / path, folder / path)


def confined_tests(python, folder):
    return ["bwrap", "--ro-bind", "/", "/", "--dev", "/dev", "--tmpfs", "/var/tmp", "--setenv", "TMPDIR", "/var/tmp",
            "--unshare-all", "--die-with-parent", "--chdir", str(folder),
            "prlimit", "--as=2000000000", "timeout", "100",
            python, "-B", "-m", "pytest", "-q", "-x", "--tb=short", "--timeout=5",
            "-p", "no:cacheprovider"]


def aider(args, name, folder):
    usages = []
    proxy = counting_proxy(args.url, usages)
    # With --message Aider also runs the tests after each edit, and tries again up to three times.
    failure = subprocess.run(confined_tests(args.python, folder), capture_output=True, text=True).stdout
    with open(folder.with_suffix(".log"), "w") as log:
        subprocess.run(
            [args.aider, f"python_programs/{name}.py", "--model", f"openai/{args.model}", "--no-stream", "--no-git",
             "--openai-api-base", f"http://127.0.0.1:{proxy.server_port}/v1", "--openai-api-key", "none",
             "--yes-always", "--no-check-update", "--no-analytics", "--no-show-model-warnings", "--no-detect-urls",
             "--no-suggest-shell-commands", "--no-show-release-notes", "--timeout", "3000",
             "--auto-test", "--test-cmd", shlex.join(confined_tests(args.python, folder)),
             "--message", f"Make the failing tests pass.\n\n{failure}"],
            cwd=folder, stdin=subprocess.DEVNULL, stdout=log, stderr=log,
            env={**os.environ, "LITELLM_LOCAL_MODEL_COST_MAP": "True"})
    proxy.shutdown()
    assert usages, "the server never answered, which is no failure of Aider's"
    return {"calls": len(usages), **{key: sum(usage.get(key, 0) for usage in usages)
                                     for key in ("prompt_tokens", "completion_tokens")}}


def threehats(args, name, folder):
    done = subprocess.run(command("--project", folder, "--apply", "--python", args.python, "--base-url", args.url,
                                  "--model", args.model, "--seed", 1, "--timeout", 5, "--json",
                                  "--max-tokens", MOST_TOKENS, "--out", folder.with_suffix(".run")),
                          capture_output=True, text=True)
    folder.with_suffix(".log").write_text(done.stderr)
    return json.loads(done.stdout)["usage"]


def row(args, name):
    folder, saved = args.out.resolve() / name, args.out / f"{name}.json"
    if not saved.exists():
        project(args.source, name, folder)
        usage = (aider if args.aider else threehats)(args, name, folder)
        judged = folder.with_suffix(".judged")  # Only the program's change counts, never a changed test.
        project(args.source, name, judged)
        shutil.copyfile(folder / f"python_programs/{name}.py", judged / f"python_programs/{name}.py")
        mended = subprocess.run(confined_tests(args.python, judged), capture_output=True).returncode == 0
        saved.write_text(json.dumps({**usage, "mended": mended}))
    found = json.loads(saved.read_text())
    print(name, found, flush=True)
    return found


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name, kind in ("source", Path), ("url", str), ("model", str), ("out", Path):
        parser.add_argument(name, type=kind)
    parser.add_argument("--python", required=True)
    parser.add_argument("--aider")
    parser.add_argument("--jobs", type=int, default=1)
    args = parser.parse_args()
    names = [test.stem.removeprefix("test_") for test in sorted(args.source.glob("python_testcases/test_*.py"))[::3]]
    with ThreadPoolExecutor(args.jobs) as pool:
        rows = list(pool.map(lambda name: row(args, name), names))
    print({key: sum(each[key] for each in rows) for key in ("mended", "calls", "prompt_tokens", "completion_tokens")})


if __name__ == "__main__":
    main()
