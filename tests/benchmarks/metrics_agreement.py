"""Compares every figure with radon's, and every finding with flake8's.

    python -m tests.benchmarks.metrics_agreement CORPUS... [--cache FOLDER] [--show N]

A CORPUS is a folder, or a JSON-lines file of {"name", "code"}. radon and flake8 must be importable.
"""

import argparse
import ast
import hashlib
import json
import subprocess
import sys
import tempfile
import tokenize
from collections import Counter, defaultdict
from pathlib import Path

import metrics
from lab import metrics as measure
from parts.analysis import lint
from tests.corpus import corpus_folder

CODES = (*lint.DEFECTS, "E302", "E305", "W291", "W293")
LINE_COUNTS = ("loc", "sloc", "blank", "comments", "multi", "single_comments")
RAW_LIMIT = 30_000  # characters: radon's line counts take quadratic time


def radon_figures(source):
    from radon import raw, visitors
    from radon.metrics import h_visit_ast

    tree = ast.parse(source)
    paths, halstead = visitors.ComplexityVisitor.from_ast(tree), h_visit_ast(tree)
    scores = [block.complexity for block in paths.blocks]
    return {
        "function complexity": [[b.lineno, b.complexity] for b in paths.blocks if isinstance(b, visitors.Function)],
        "file complexity": [metrics.mean(scores), paths.total_complexity],
        "function Halstead": [[name, list(report)] for name, report in halstead.functions],
        "file Halstead": list(halstead.total),
        "line counts": raw.analyze(source)._asdict() if len(source) <= RAW_LIMIT else None,
    }


def flake8_findings(paths):
    found = defaultdict(list)
    for start in range(0, len(paths), 500):
        options = ["--isolated", "--jobs=1", f"--select={','.join(CODES)}", "--format=%(path)s\t%(code)s\t%(row)d"]
        command = [sys.executable, "-m", "flake8", *options, *paths[start : start + 500]]
        done = subprocess.run(command, capture_output=True, text=True)
        if done.stderr and not done.stdout:
            sys.exit(done.stderr)
        for path, code, line in (row.split("\t") for row in done.stdout.splitlines()):
            found[path].append([code, int(line)])
    return found


def peer_answers(paths, cache):
    """path -> what radon and flake8 say. The peers are slow, so each answer is kept under a hash of the file."""
    kept = {path: Path(cache, hashlib.sha256(Path(path).read_bytes()).hexdigest()) for path in paths}
    new = [path for path in paths if not kept[path].exists()]
    findings = flake8_findings(new)
    for path in new:
        with tokenize.open(path) as file:
            try:
                figures = radon_figures(file.read())
            except (SyntaxError, RecursionError):
                figures = None
        kept[path].write_text(json.dumps({"radon": figures, "flake8": findings[path]}))
    return {path: json.loads(kept[path].read_text()) for path in paths}


def agreements(entry, theirs):
    """(figure, whether it equals radon's) for one file. Floats must be equal to the last bit."""
    by_line = {function["line"]: function["complexity"] for function in entry["functions"]}
    by_name = [[each["name"].rpartition(".")[2], list(each["halstead"].values())] for each in entry["functions"]]
    for line, score in theirs["function complexity"]:
        yield "function complexity", by_line.get(line) == score
    for named in theirs["function Halstead"]:
        yield "function Halstead", named in by_name
    yield "file complexity", [entry["complexity"]["average"], entry["complexity"]["total"]] == theirs["file complexity"]
    yield "file Halstead", list(entry["halstead"].values()) == theirs["file Halstead"]
    if theirs["line counts"]:
        yield "line counts", all(entry[key] == theirs["line counts"][key] for key in LINE_COUNTS)


def compare(folder, cache):
    """How often each figure or code agrees and was compared, and the disagreements."""
    entries = {path: measure.measure_file(path) for path in measure.find_files([folder], {})}
    entries = {path: entry for path, entry in entries.items() if isinstance(entry, dict)}
    same, seen, differences = Counter(), Counter(), defaultdict(list)
    for path, theirs in peer_answers(list(entries), cache).items():
        for figure, equal in agreements(entries[path], theirs["radon"]) if theirs["radon"] else ():
            same[figure] += equal
            seen[figure] += 1
            differences[figure] += [] if equal else [path]
        ours = Counter((finding["code"], finding["line"]) for finding in entries[path]["findings"])
        flake8 = Counter(map(tuple, theirs["flake8"]))
        same.update(code for code, _ in (ours & flake8).elements())
        seen.update(code for code, _ in (ours | flake8).elements())
        for who, extra in (("only ours", ours - flake8), ("only flake8's", flake8 - ours)):
            for code, line in extra:
                differences[code].append(f"{path}:{line} {who}")
    for tally in same, seen:
        tally["the five defects"] = sum(tally[code] for code in lint.DEFECTS)
    return len(entries), same, seen, differences


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="+")
    parser.add_argument("--cache", help="a folder that keeps the peers' answers")
    parser.add_argument("--show", type=int, default=0, help="disagreements to list for each figure")
    args = parser.parse_args()
    for corpus in args.corpora:
        with corpus_folder(corpus) as folder, tempfile.TemporaryDirectory() as scratch:
            total, same, seen, differences = compare(folder, args.cache or scratch)
        print(f"{corpus}: {total} files")
        for figure in sorted(+seen):
            print(f"  {figure:20} {same[figure]:7} of {seen[figure]:7}  {same[figure] / seen[figure]:.2%}")
            for difference in differences[figure][: args.show]:
                print("     ", difference)


if __name__ == "__main__":
    main()
