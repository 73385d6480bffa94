"""Runs clang-tidy on all the C++ that the build knows.

Most of its time goes on library headers, so the files that a target may compile as one are checked
as one. That also finds two of them that define the same name.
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
BUILD = ROOT / "build"
WORK = BUILD / "tidy"


def bundles() -> list[tuple[list[str], list[Path]]]:
    """The compiler's flags and the files, for each run of clang-tidy."""
    flags: dict[Path, list[str]] = {}
    files: dict[Path, list[Path]] = defaultdict(list)
    for entry in json.loads((BUILD / "compile_commands.json").read_text()):
        file = Path(entry["file"])
        if file.parent.name == "Unity":
            key = file.parent
            found = [Path(name) for name in re.findall(r'#include "(.*)"', file.read_text())]
        else:
            key, found = file, [file]
        words = shlex.split(entry["command"])
        flags[key] = [word for word in words[1 : words.index("-o")] if word != "-Wno-restrict"]
        files[key] += [source for source in found if not source.is_relative_to(BUILD)]
    return [(flags[key], sources) for key, sources in files.items() if sources]


def check(number: int, flags: list[str], files: list[Path]) -> bool:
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
    largest_first = sorted(bundles(), key=lambda bundle: -len(bundle[1]))
    WORK.mkdir(exist_ok=True)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = [pool.submit(check, number, *job) for number, job in enumerate(largest_first)]
    sys.exit(0 if all(result.result() for result in results) else 1)


if __name__ == "__main__":
    main()
