"""Runs SQL in DuckDB, and prints the seconds that it took after start-up.

Arguments: the query, the file for its results, and the files that it names by their stems.
"""

import sys
import time

import duckdb
from sql import with_sources


def reader(file: str) -> str:
    if file.endswith(".csv"):
        # Times stay text, as in the other programs.
        types = "['BOOLEAN', 'BIGINT', 'DOUBLE', 'VARCHAR']"
        return f"read_csv('{file}', sample_size = 1000, auto_type_candidates = {types})"
    return f"read_json('{file}', sample_size = 1000)"


def main(query: str, target: str, *files: str) -> None:
    database = duckdb.connect()
    database.execute("SET enable_progress_bar = false")
    query = with_sources(query, files, reader)
    form = "csv" if target.endswith(".csv") else "json"
    start = time.perf_counter()
    database.execute(f"COPY ({query}) TO '{target}' (FORMAT {form})")
    print(time.perf_counter() - start)


if __name__ == "__main__":
    main(*sys.argv[1:])
