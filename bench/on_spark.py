"""Compares the Spark adapter, on two local executors, with one server on the same cores."""

import hashlib
import os
import shutil
import sys
import tempfile
import time
from collections.abc import Iterable
from pathlib import Path

import cluster
import sluice.spark
from harness import SLUICE, prepared, print_heading, print_row, serving
from workloads import named

COPIES = (1, 4)


def digest(paths: Iterable[Path]) -> str:
    whole = hashlib.sha256()
    for path in paths:
        whole.update(path.read_bytes())
    return whole.hexdigest()


def on_spark(source: Path, steps: str, tables: dict[str, Path], target: Path) -> float:
    shutil.rmtree(target, ignore_errors=True)
    start = time.perf_counter()
    with sluice.spark.transform(source, steps, tables=tables) as result:
        result.records.write.text(str(target))
    return time.perf_counter() - start


def main() -> None:
    folder = prepared(500_000)
    with tempfile.TemporaryDirectory() as name, serving() as server:
        scratch = Path(name)
        spark = cluster.start(name, SLUICE, {})
        for copies in COPIES:
            (scratch / f"in{copies}").mkdir()
            for copy in range(copies):
                os.symlink(folder / "orders.ndjson", scratch / f"in{copies}/{copy}.jsonl")
        on_spark(scratch / "in1", "- sort: id", {}, scratch / "out")

        sizes = (f"{c * 500_000:,} orders: one server, Spark" for c in COPIES)
        print_heading("workload", *sizes, "Spark, for each further GB")
        for workload in named(["filter", "map", "join", "total", "dedupe", "sort"]):
            tables = {n: folder / f"{n}.ndjson" for n in workload.tables}
            cells, times = [], []
            for copies in COPIES:
                flags = [f"--table={n}={path}" for n, path in tables.items()]
                flags += ["orders.ndjson"] * copies + ["-o", str(scratch / "alone")]
                alone = server.run(folder, workload.steps, *flags).seconds
                times.append(
                    on_spark(scratch / f"in{copies}", workload.steps, tables, scratch / "out")
                )
                if digest([scratch / "alone"]) != digest(sorted(scratch.glob("out/part-*"))):
                    sys.exit(f"{workload.name}: the results differ")
                (scratch / "alone").unlink()
                cells.append(f"{alone:.1f} s, {times[-1]:.1f} s")
            more = (COPIES[1] - COPIES[0]) * (folder / "orders.ndjson").stat().st_size / 1e9
            print_row(workload.name, *cells, f"{(times[1] - times[0]) / more:.0f} s")
        spark.stop()


if __name__ == "__main__":
    main()
