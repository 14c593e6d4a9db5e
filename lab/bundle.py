"""Packs threehats into one runnable file: `python -m lab.bundle` writes threehats.pyz.

The same source always gives the same bytes, so a checksum can vouch for a copy across an air gap.
"""

from __future__ import annotations

import argparse
import io
import zipapp
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CONTENTS = ("LICENSE", "main.py", "agents.py", "sandbox.py", "metrics.py", "tasks.py",
            "parts/**/*.py", "parts/**/*.jsonl", "lab/**/*.py")
START = 'from lab.launcher import launch\n\nif __name__ == "__main__":\n    raise SystemExit(launch())\n'


def build(target: Path) -> None:
    """zipapp alone would record each file's date and mode, so the archive is made here and handed to it."""
    members = {path.relative_to(ROOT).as_posix(): path.read_text("utf-8")
               for pattern in CONTENTS for path in ROOT.glob(pattern)}
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, text in sorted({**members, "__main__.py": START}.items()):
            member = zipfile.ZipInfo(name)  # dated 1980
            member.create_system, member.external_attr = 3, 0o644 << 16  # as on Unix, wherever it is built
            archive.writestr(member, text, zipfile.ZIP_DEFLATED)
    packed.seek(0)
    zipapp.create_archive(packed, target, interpreter="/usr/bin/env python3")
    target.chmod(0o755)


def main() -> None:
    parser = argparse.ArgumentParser("python -m lab.bundle", description="Pack threehats into one file.")
    parser.add_argument("target", nargs="?", type=Path, default=Path("threehats.pyz"))
    target = parser.parse_args().target
    if target.exists():
        parser.error(f"{target} is there already; remove it, or name another file")
    build(target)
    print(f"{target}: {target.stat().st_size / 1000:.0f} KB")


if __name__ == "__main__":
    main()
