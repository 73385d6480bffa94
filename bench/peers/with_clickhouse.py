"""Runs SQL in ClickHouse, and prints the seconds that it took after start-up.

Arguments: the query, the file for its results, and the files that it names by their stems.
"""

import sys
import time

from chdb.session import Session
from sql import with_sources

SETTINGS = """SET
    input_format_max_rows_to_read_for_schema_inference = 1000,
    input_format_try_infer_dates = 0,
    input_format_try_infer_datetimes = 0,
    output_format_json_escape_forward_slashes = 0,
    output_format_json_quote_64bit_integers = 0"""


def call_for(file: str) -> str:
    return f"file('{file}', {'CSVWithNames' if file.endswith('.csv') else 'JSONEachRow'})"


def main(query: str, target: str, *files: str) -> None:
    with Session() as session:
        session.query(SETTINGS)
        query = with_sources(query, files, call_for)
        start = time.perf_counter()
        session.query(f"INSERT INTO FUNCTION {call_for(target)} {query}")
        print(time.perf_counter() - start)


if __name__ == "__main__":
    main(*sys.argv[1:])
