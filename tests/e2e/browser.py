"""Runs the scripts in playground/, which use the playground in Chromium."""

import json
import os
import subprocess
import unittest
from collections.abc import Iterator

from harness import ROOT, SLUICE, Case, tool


def run_script(name: str, *arguments: str) -> str:
    """Returns what it printed. Skips the test unless `./dev tools` has installed the browser."""
    if not (ROOT / "node_modules/playwright-core").exists():
        raise unittest.SkipTest("playwright-core is not installed")
    result = subprocess.run(
        [tool("node"), ROOT / "tests/e2e/playground" / name, *arguments],
        env={**os.environ, "SLUICE": str(SLUICE), "CHROMIUM": tool("chromium")},
        capture_output=True,
        encoding="utf-8",
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def copied_snippets(*targets: str) -> Iterator[tuple[str, str, str, str]]:
    """Gives each job's name, a target, its "Copy as" snippet, and the results that the page had."""
    for name, job in json.loads(run_script("snippets.mjs", *targets)).items():
        for target in targets:
            yield name, target, job["snippets"][target], job["results"]


def server_for_snippets(case: Case) -> str:
    """Starts a server with the types that the snippets ask for, and returns its address."""
    case.write("config/types/shop.proto", (ROOT / "examples/invoices/shop.proto").read_text())
    return str(case.serve("--config", "config", listen="127.0.0.1:0").address)
