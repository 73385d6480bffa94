"""Times each way in which a Python service may hold its records. See ../clients.py."""

import gc
import json
import statistics
import sys
import time
from collections.abc import Callable, Iterable
from itertools import islice
from pathlib import Path
from typing import Any

import sluice
from orders_pb2 import Order, Total  # type: ignore[import-not-found]

FOLDER, RECORDS, RUNS = Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3])
PIPELINES = {"filter": sys.argv[4], "total": sys.argv[5]}
client = sluice.Client(parse_float=float)


def keep(records: Iterable[sluice.Record]) -> list[sluice.Record]:
    return [r for r in records if r["status"] == "active" and r["total"] > 100]


def total(records: Iterable[sluice.Record]) -> list[sluice.Record]:
    spent: dict[str, float] = {}
    for record in records:
        spent[record["status"]] = spent.get(record["status"], 0) + record["total"]
    return [{"status": status, "spent": amount} for status, amount in spent.items()]


def keep_messages(orders: Iterable[Order]) -> list[Order]:
    return [order for order in orders if order.status == "active" and order.total > 100]


def total_messages(orders: Iterable[Order]) -> list[Total]:
    spent: dict[str, float] = {}
    for order in orders:
        status = order.status
        spent[status] = spent.get(status, 0) + order.total
    return [Total(status=status, spent=amount) for status, amount in spent.items()]


def timed(work: Callable[[], list[Any]]) -> tuple[float, int]:
    """No run pays for collecting another's garbage."""
    if RECORDS > 1000:
        gc.collect()
    start = time.perf_counter()
    results = work()
    return time.perf_counter() - start, len(results)


def compare(
    work: str, form: str, loop: Callable[[], list[Any]], records: sluice.Records, **options: Any
) -> None:
    def call() -> list[Any]:
        return client.transform(PIPELINES[work], records, **options).records

    plain, called = zip(*((timed(loop), timed(call)) for _ in range(RUNS)), strict=True)
    assert len({count for _, count in plain + called}) == 1
    medians = (statistics.median(seconds for seconds, _ in runs) for runs in (plain, called))
    print(work, form, *medians, sep="\t")


def from_text(lines: list[bytes]) -> None:
    text = b"".join(lines)
    compare("total", "JSON text", lambda: total(map(json.loads, lines)), text)
    compare("filter", "JSON text", lambda: keep(map(json.loads, lines)), text)


def from_messages() -> None:
    with open(FOLDER / "orders.bin", "rb") as file:
        orders = [file.read(int.from_bytes(file.read(4), "little")) for _ in range(RECORDS)]
    form, parse, types = "serialized messages", Order.FromString, sluice.Types(input=Order)
    options = {"types": types, "result_type": Total}
    compare("total", form, lambda: total_messages(map(parse, orders)), orders, **options)
    options = {"types": types, "result_type": Order}
    compare("filter", form, lambda: keep_messages(map(parse, orders)), orders, **options)


def from_objects(records: list[sluice.Record]) -> None:
    compare("filter", "objects", lambda: keep(records), records)
    results = json.dumps(keep(records))

    def only_json() -> list[Any]:
        json.dumps(records)
        return json.loads(results)  # type: ignore[no-any-return]

    compare("filter", "objects, beside `json` alone", only_json, records)


def main() -> None:
    with open(FOLDER / "orders.ndjson", "rb") as file:
        lines = list(islice(file, RECORDS))
    from_text(lines)
    from_messages()
    from_objects([json.loads(line) for line in lines])


if __name__ == "__main__":
    main()
