"""Runs a workload in Polars, and prints the seconds that it took after start-up."""

import sys
import time
from collections.abc import Callable

import polars as pl
from polars import col

QUERIES: dict[str, Callable[[pl.LazyFrame], pl.LazyFrame]] = {
    "filter": lambda f: f.filter(col("status") == "active", col("total") > 100),
    "map": lambda f: f.with_columns(
        net=col("total") * 0.9,
        products=col("lines").list.eval(pl.element().struct.field("product_name")).list.join(", "),
    ),
    "join": lambda f: f.join(
        pl.scan_ndjson("customers.ndjson"), left_on="customer_id", right_on="user_id"
    ),
    "total": lambda f: f.group_by("customer_id").agg(orders=pl.len(), spent=col("total").sum()),
    "dedupe": lambda f: f.filter(col("updated_at") == col("updated_at").max().over("email")),
    "sort": lambda f: f.sort("updated_at"),
    "mixed_filter": lambda f: f.filter(
        col("hours") > 20, col("body").str.contains("late refund", literal=True)
    ),
    "mixed_total": lambda f: f.group_by("team").agg(tickets=pl.len(), hours=col("hours").sum()),
}


def main(workload: str, source: str, target: str) -> None:
    start = time.perf_counter()
    QUERIES[workload](pl.scan_ndjson(source)).sink_ndjson(target)
    print(time.perf_counter() - start)


if __name__ == "__main__":
    main(*sys.argv[1:])
