"""Runs SQL in DuckDB, and prints the seconds that it took after start-up.

Arguments: the query, the file for its results, and the files that it names by their stems.
"""

import sys
import time

import duckdb
from sql import with_sources


def main(query: str, target: str, *files: str) -> None:
    database = duckdb.connect()
    database.execute("SET enable_progress_bar = false")
    query = with_sources(query, files, "read_json('{}', sample_size = 1000)")
    start = time.perf_counter()
    database.execute(f"COPY ({query}) TO '{target}' (FORMAT json)")
    print(time.perf_counter() - start)


if __name__ == "__main__":
    main(*sys.argv[1:])
