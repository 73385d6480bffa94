"""Runs one job once, in Sluice or in a peer."""

import argparse
import fcntl
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from harness import ROOT, Timing, serving, timed
from inputs import file_of
from workloads import Workload

# How Sluice gets at the files.
WAYS = ("in_place", "streamed")


def new_parser(description: str | None) -> argparse.ArgumentParser:
    """With the arguments of every benchmark that runs jobs."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("jobs", nargs="*", help="names of jobs, or of their files in bench/jobs")
    parser.add_argument("--runs", type=int, default=3, help="the median counts (default: 3)")
    parser.add_argument("--lock", default=os.devnull, help="a file to flock while each job runs")
    return parser


@contextmanager
def holding(lock: str) -> Iterator[None]:
    """Lets those who share a machine take turns."""
    with open(lock, "ab") as file:
        if lock != os.devnull:
            fcntl.flock(file, fcntl.LOCK_EX)
        yield


def median(timings: list[Timing]) -> Timing:
    """The run with the median time."""
    return sorted(timings, key=lambda timing: timing.seconds)[(len(timings) - 1) // 2]


def run_sluice(workload: Workload, way: str, data: Path, scratch: Path, *flags: str) -> Timing:
    """In one of WAYS, through a new server with those flags. The results are in `scratch`."""
    files: list[str] = []
    for name in (*workload.tables, ""):
        files += ["in", name, str(data / file_of(name or workload.input))]
    for name in (*workload.outputs, ""):
        path = scratch / (f"{name}.ndjson" if name else workload.results)
        path.unlink(missing_ok=True)
        files += ["out", name, str(path)]
    with serving(f"--read-files={data}", f"--write-files={scratch}", *flags) as server:
        return server.call(scratch, way, workload.steps, *files)


def run_peer(peer: str, workload: Workload, data: Path, scratch: Path) -> Timing:
    """The same, without the time that the peer takes to start."""
    [script] = ROOT.glob(f"bench/peers/with_{peer}.*")
    command = ["node" if peer == "node" else sys.executable, str(script), workload.queries[peer]]
    if peer == "clickhouse":
        command = ["env", f"PYTHONPATH={ROOT}/.tools/chdb", *command]
    files = (str(data / file_of(name)) for name in workload.inputs)
    (scratch / workload.results).unlink(missing_ok=True)
    timing, printed = timed([*command, workload.results, *files], scratch)
    return replace(timing, seconds=float(printed))
