"""Runs a query in Polars, and prints the seconds that it took after start-up.

Arguments: an expression that gives a LazyFrame, the file for its results, and the files that it
names by their stems. It may also use `pl`, `col` and `element`.
"""

import sys
import time
from pathlib import Path

import polars as pl


def scan(file: Path) -> pl.LazyFrame:
    if file.suffix == ".csv":
        return pl.scan_csv(file)
    return pl.scan_ndjson(file) if file.suffix == ".ndjson" else pl.read_json(file).lazy()


def main(query: str, target: str, *files: str) -> None:
    start = time.perf_counter()
    frames = {file.stem: scan(file) for file in map(Path, files)}
    result = eval(f"({query})", {"pl": pl, "col": pl.col, "element": pl.element, **frames})
    (result.sink_csv if target.endswith(".csv") else result.sink_ndjson)(target)
    print(time.perf_counter() - start)


if __name__ == "__main__":
    main(*sys.argv[1:])
