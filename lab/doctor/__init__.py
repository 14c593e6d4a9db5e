"""`doctor`: checks Python, proves each of the sandbox's guards on this machine, and looks for a model."""

from __future__ import annotations

import argparse
import importlib
import platform
import sys

from lab.doctor import probes
from parts import models, terminal
from parts.cli import options
from parts.errors import EndpointError, SandboxError
from parts.models.listing import available
from sandbox import Sandbox

MARKS = {"ok": "green", "note": "yellow", "FAIL": "red"}
OPTIONAL_MODULES = {"ssl": "https endpoints", "zlib": ".gz files", "ctypes": "kernel isolation"}
MOST_MODELS = 8


class Findings:
    """Prints each finding as it is made, and keeps it for --json."""

    def __init__(self) -> None:
        self.checks: list[dict[str, object]] = []
        self.section = ""

    def begin(self, section: str) -> None:
        terminal.say(("\n" if self.section else "") + section, "bold")
        self.section = section

    def add(self, mark: str, text: str) -> None:
        terminal.say(f"  {mark:6}", MARKS[mark], end="")
        terminal.say(text)
        self.checks.append({"section": self.section.lower(), "ok": mark != "FAIL", "mark": mark, "text": text})


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_endpoint(parser)
    options.add_sandbox(parser)


def run(args: argparse.Namespace) -> tuple[dict[str, object], int]:
    findings = Findings()
    _python(findings)
    isolation = _sandbox(findings, args)
    endpoint = _endpoint(findings, args)
    failed = sum(not check["ok"] for check in findings.checks)
    terminal.say(f"\n{terminal.count(failed, 'check')} failed." if failed else "\nNo check failed.", "bold")
    return {"ok": not failed, "python": platform.python_version(), "isolation": isolation, **endpoint,
            "checks": findings.checks}, 3 if failed else 0


def _python(findings: Findings) -> None:
    findings.begin("Python")
    findings.add("ok", f"{platform.python_version()} on {platform.system()} {platform.machine()}, at {sys.executable}")
    for module, use in OPTIONAL_MODULES.items():
        try:
            importlib.import_module(module)
        except ImportError:
            findings.add("note", f"it was built without {module}, so {use} will not work")


def _sandbox(findings: Findings, args: argparse.Namespace) -> str | None:
    findings.begin("Sandbox")
    try:
        with Sandbox(args.isolation, memory=probes.MEMORY) as box:
            for claim, fault in probes.run(box):
                findings.add("FAIL" if fault else "ok", f"{claim}: {fault}" if fault else claim)
            tier = box.isolation
        if tier == "portable":
            findings.add("note", "portable isolation stops accidents, not determined code; for that, use "
                                 "--isolation kernel (Linux) or container")
        else:
            findings.add("ok", f"{tier} isolation is in use")
        if args.packages:
            _packages(findings, args)
    except SandboxError as error:
        findings.add("FAIL", str(error).removesuffix("; `doctor` tests it"))
        return None
    return tier


def _packages(findings: Findings, args: argparse.Namespace) -> None:
    from parts.analysis.packages import PACKAGE_OF

    modules = {package.lower(): module for module, package in PACKAGE_OF.items()}
    with Sandbox(args.isolation, args.timeout, args.packages) as box:
        for package in args.packages:
            module = modules.get(package.lower(), package.replace("-", "_"))
            outcome = box.check(f"__import__({module!r})", ["run('')"]).outcomes[0]
            findings.add("ok" if outcome.passed else "FAIL",
                         f"{package} can be imported" if outcome.passed else f"{package}: {outcome.error}")


def _endpoint(findings: Findings, args: argparse.Namespace) -> dict[str, object]:
    """It only lists the models: no prompt is sent, so nothing is loaded or paid for."""
    findings.begin("Models")
    try:
        listing = available(args.model, args.base_url)
    except EndpointError as error:  # With nothing set up, all that needs no model still works.
        findings.add("note" if isinstance(error, models.NothingConfigured) else "FAIL", str(error))
        return {"endpoint": None, "models": []}
    findings.add("ok", f"{listing.url} answers")
    names = [model.name for model in listing.models]
    chat = [model.name for model in listing.models if model.kind == "chat"]
    more = f" and {len(chat) - MOST_MODELS:,} more" if len(chat) > MOST_MODELS else ""
    findings.add("ok" if chat else "note", f"chat models: {', '.join(chat[:MOST_MODELS]) or 'none'}{more}")
    if args.model:
        wanted = args.model if args.base_url else args.model.partition("/")[2]
        found = {args.model, wanted, f"{args.model}:latest", f"{wanted}:latest"} & set(names)
        # Some servers answer to any name, whatever they list.
        findings.add("ok" if found else "note" if args.base_url else "FAIL",
                     f"{args.model} is {'there' if found else 'not among them'}")
    return {"endpoint": listing.url, "models": names}
