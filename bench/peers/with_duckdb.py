"""Runs a workload in DuckDB, and prints the seconds that it took after start-up."""

import sys
import time

import duckdb

QUERIES = {
    "filter": "FROM records WHERE status = 'active' AND total > 100",
    "map": """SELECT *, total * 0.9 AS net,
              array_to_string([line.product_name FOR line IN lines], ', ') AS products
              FROM records""",
    "join": """SELECT r.*, c.* EXCLUDE (user_id)
               FROM records r JOIN read_json('customers.ndjson') c ON r.customer_id = c.user_id""",
    "total": "SELECT customer_id, count(*) AS orders, sum(total) AS spent FROM records GROUP BY 1",
    "dedupe": """FROM records
                 QUALIFY row_number() OVER (PARTITION BY email ORDER BY updated_at DESC) = 1""",
    "sort": "FROM records ORDER BY updated_at",
    "mixed_filter": "FROM records WHERE hours > 20 AND contains(body, 'late refund')",
    "mixed_total": "SELECT team, count(*) AS tickets, sum(hours) AS hours FROM records GROUP BY 1",
}


def main(workload: str, source: str, target: str) -> None:
    database = duckdb.connect()
    database.execute("SET enable_progress_bar = false")
    start = time.perf_counter()
    query = QUERIES[workload].replace("FROM records", f"FROM read_json('{source}')")
    database.execute(f"COPY ({query}) TO '{target}' (FORMAT json)")
    print(time.perf_counter() - start)


if __name__ == "__main__":
    main(*sys.argv[1:])
