"""A corpus of Python files to measure: a folder, or a JSON-lines file of {"name", "code"}."""

import os
import tempfile
from contextlib import contextmanager
from pathlib import Path

from parts import files


@contextmanager
def corpus_folder(corpus):
    if os.path.isdir(corpus):
        yield corpus
        return
    with tempfile.TemporaryDirectory() as folder:
        for _, record in files.read_jsonl(corpus):
            Path(folder, os.path.basename(record["name"])).write_text(record["code"], encoding="utf-8")
        yield folder
