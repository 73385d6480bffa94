"""Runs clang-tidy on all the C++ that the build knows.

Most of its time goes on library headers, so a target's files are checked as one where they can be.
"""

import json
import os
import re
import shlex
import subprocess
import sys
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
WORK = ROOT / "build/tidy"

# What a file declares outside any class or function, other than as a member.
DECLARATION = re.compile(
    r"^(?:(?:class|struct|enum class|enum|using) (?:\w+::)*(\w+)[ ;]"
    r"|[a-zA-Z][^(=\n]*[ *&](\w+)(?:\(| =))",
    re.M,
)


def bundles(files: list[Path]) -> list[list[Path]]:
    """Groups files that declare different names."""
    groups: list[tuple[list[Path], set[str]]] = []
    for file in files:
        names = {a or b for a, b in DECLARATION.findall(file.read_text())}
        group = next((g for g in groups if not g[1] & names), None)
        if group is None:
            groups.append(group := ([], set()))
        group[0].append(file)
        group[1].update(names)
    return [files for files, _ in groups]


def check(number: int, flags: tuple[str, ...], files: list[Path]) -> bool:
    bundle = WORK / f"{number}.cc"
    bundle.write_text("".join(f'#include "{file}"  // NOLINT\n' for file in files))
    command = [
        "clang-tidy-19",
        "--quiet",
        f"--config-file={ROOT}/.clang-tidy",
        str(bundle),
        "--",
        *flags,
    ]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        print(result.stdout or result.stderr, flush=True)
    return result.returncode == 0


def main() -> None:
    by_flags: dict[tuple[str, ...], list[Path]] = defaultdict(list)
    for entry in json.loads((ROOT / "build/compile_commands.json").read_text()):
        file = Path(entry["file"])
        if not file.is_relative_to(ROOT / "build"):
            words = shlex.split(entry["command"])
            by_flags[tuple(w for w in words[1 : words.index("-o")] if w != "-Wno-restrict")].append(
                file
            )
    jobs = [(flags, bundle) for flags, files in by_flags.items() for bundle in bundles(files)]
    WORK.mkdir(exist_ok=True)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = [pool.submit(check, number, *job) for number, job in enumerate(jobs)]
    sys.exit(0 if all(result.result() for result in results) else 1)


if __name__ == "__main__":
    main()
