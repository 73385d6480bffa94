"""Measures the server's memory while it spills, under a crowd of callers, and on extreme inputs."""

import argparse
import hashlib
import json
import os
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path

from harness import SLUICE, Server, prepared, print_heading, print_row, serving, warm_memory

GATHERING = {
    "sort": "- sort: updated_at",
    "group": "- group: customer_id",
    "dedupe": "- dedupe: {by: email, keep: newest, time: updated_at}",
}
STREAMS = 200
PIPE = subprocess.PIPE


def digest(path: Path) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def spilling(folder: Path) -> None:
    print_heading("step", "`--call-memory 2GiB`", "`16MiB`", "defaults", "ten times the input")
    for name, steps in GATHERING.items():
        cells, digests = [], set()
        for flags, copies in ((["2GiB"], 1), (["16MiB"], 1), ([], 1), ([], 10)):
            (folder / "results.ndjson").unlink(missing_ok=True)
            # The spill file and the results pass through the page cache.
            warm_memory(max(1, copies // 2))
            with serving(*(f"--call-memory={size}" for size in flags)) as server:
                timing = server.run(
                    folder, steps, *["orders.ndjson"] * copies, "-o", "results.ndjson"
                )
            cells.append(f"{timing.seconds:.1f} s, {timing.peak_mib:.0f} MiB")
            if copies == 1:
                digests.add(digest(folder / "results.ndjson"))
        if len(digests) != 1:
            sys.exit(f"{name}: spilling changed the results")
        print_row(name, *cells)
    (folder / "results.ndjson").unlink()


def start(server: Server, folder: Path, pipeline: str, *arguments: str) -> subprocess.Popen[bytes]:
    command = [str(SLUICE), "run", pipeline, "--server", server.address, *arguments]
    return subprocess.Popen(command, cwd=folder, stdout=PIPE, stderr=PIPE)


def holdings(server: Server) -> str:
    descriptors = [os.readlink(path) for path in Path(f"/proc/{server.pid}/fd").iterdir()]
    spilling = sum("(deleted)" in name for name in descriptors)
    resident = server.status("VmRSS") / 1024
    return f"{resident:.0f} MiB | {len(descriptors)} | {server.status('Threads')} | {spilling}"


def crowd(folder: Path, seconds: float) -> None:
    with open(folder / "orders.ndjson", "rb") as file:
        sample = b"".join(islice(file, 30_000))
    (folder / "sample.ndjson").write_bytes(sample)
    (folder / "malformed.ndjson").write_bytes(sample + b"{oops\n")
    pipelines = {"none": "- none", "filter": "- filter: total > 100", **GATHERING}
    for name, steps in pipelines.items():
        (folder / f"{name}.yaml").write_text(steps, encoding="utf-8")

    with serving("--memory", "512MiB", "--stall-timeout", "20s") as server:
        right = {
            n: start(server, folder, f"{n}.yaml", "sample.ndjson").communicate()[0]
            for n in pipelines
        }
        time.sleep(10)
        before = holdings(server)
        end = time.monotonic() + seconds

        def call(caller: int) -> str:
            name = list(pipelines)[caller % len(pipelines)]
            if caller >= STREAMS // 10:
                with start(server, folder, f"{name}.yaml", "sample.ndjson") as process:
                    output, error = process.communicate()
                return (
                    "right"
                    if (output, process.returncode) == (right[name], 0)
                    else f"WRONG {error!r}"
                )
            if caller % 3 == 0:
                with start(server, folder, f"{name}.yaml", "malformed.ndjson") as process:
                    return (
                        "malformed"
                        if b"position 30001" in process.communicate()[1]
                        else "WRONG error"
                    )
            with start(server, folder, "none.yaml", "orders.ndjson") as process:
                time.sleep(2 if caller % 3 == 1 else max(end - time.monotonic(), 0))
                process.kill()
            return "cancelled" if caller % 3 == 1 else "never reading"

        def keep_calling(caller: int) -> Counter[str]:
            outcomes: Counter[str] = Counter()
            while time.monotonic() < end:
                outcomes[call(caller)] += 1
            return outcomes

        with ThreadPoolExecutor(STREAMS) as pool:
            outcomes = sum(pool.map(keep_calling, range(STREAMS)), Counter[str]())
        time.sleep(10)
        print_heading(f"{STREAMS} streams", "resident", "descriptors", "threads", "spill files")
        print_row("idle before", before)
        print_row("idle after", holdings(server))
        print(f"\nPeak: {server.peak_mib():.0f} MiB of --memory 512MiB. Calls: {dict(outcomes)}")
    if any(outcome.startswith("WRONG") for outcome in outcomes):
        sys.exit("some results were wrong")


def extremes(folder: Path) -> None:
    aliases = "".join(f"  a{n}: &a{n} [{f'*a{n - 1}, ' * 9}]\n" for n in range(1, 30))
    cases = {
        "a million fields": ("[flatten, dedupe]", json.dumps({f"f{n}": n for n in range(10**6)})),
        "nesting 10,000 deep": ("- none", '{"a":' + "[" * 10_000 + "]" * 10_000 + "}"),
        "a 100 MiB record": ("- none", json.dumps({"a": "x" * (100 << 20)})),
        "`1e999999999`": ("[sort: a, filter: a > 1]", '{"a": 1e999999999}'),
        "a text doubled forty times": ("- map: {set: {a: a + a}}\n" * 40, '{"a": "x"}'),
        "a YAML alias bomb": ("params:\n  a0: &a0 x\n" + aliases, ""),
        "a join of 100,000 by 100,000, cancelled after 1 s": (
            "[join: {table: t, key: k}, filter: 'false']",
            '{"k": 1}\n' * 100_000,
        ),
    }
    print_heading("under `--memory 512MiB`", "outcome", "until the server is done", "peak")
    for name, (steps, text) in cases.items():
        (folder / "extreme.yaml").write_text(steps, encoding="utf-8")
        (folder / "extreme.json").write_text(text, encoding="utf-8")
        table = ["--table", "t=extreme.json"] if "table" in steps else []
        with serving("--memory", "512MiB") as server:
            began = time.perf_counter()
            with start(server, folder, "extreme.yaml", "extreme.json", *table) as process:
                if table:
                    time.sleep(1)
                    process.kill()
                error = process.communicate()[1].decode()
            while server.is_busy():
                time.sleep(0.01)
            flag = next((word for word in error.split() if word.startswith("--")), "")
            outcome = {0: "done", -9: "stopped"}.get(process.returncode, f"refused: `{flag}`")
            print_row(
                name,
                outcome,
                f"{time.perf_counter() - began:.1f} s",
                f"{server.peak_mib():.0f} MiB",
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["spilling", "crowd", "extremes"])
    parser.add_argument("--seconds", type=float, default=60, help="how long the crowd calls")
    arguments = parser.parse_args()
    folder = prepared(500_000)
    if "spilling" in arguments.parts:
        spilling(folder)
    if "crowd" in arguments.parts:
        crowd(folder, arguments.seconds)
    if "extremes" in arguments.parts:
        extremes(folder)


if __name__ == "__main__":
    main()
