"""Prints a row for each way in which a Python service may hold its records."""

import json
import statistics
import sys
import time
from collections.abc import Callable, Iterable
from itertools import islice

import sluice

FILTER = '- filter: status == "active" && total > 100'
TOTAL = "- aggregate: {by: status, totals: {spent: sum(total)}}"


def keep(records: Iterable[sluice.Record]) -> list[sluice.Record]:
    return [r for r in records if r["status"] == "active" and r["total"] > 100]


def total(records: Iterable[sluice.Record]) -> list[sluice.Record]:
    spent: dict[str, float] = {}
    for record in records:
        spent[record["status"]] = spent.get(record["status"], 0) + record["total"]
    return [{"status": status, "spent": amount} for status, amount in spent.items()]


def milliseconds(work: Callable[[], list[sluice.Record]]) -> tuple[float, int]:
    samples = []
    for _ in range(3):
        start = time.perf_counter()
        count = len(work())
        samples.append(1000 * (time.perf_counter() - start))
    return statistics.median(samples), count


def compare(
    name: str, loop: Callable[[], list[sluice.Record]], pipeline: str, records: sluice.Records
) -> None:
    with sluice.Client(parse_float=float) as client:
        plain, expected = milliseconds(loop)
        called, count = milliseconds(lambda: client.transform(pipeline, records).records)
    assert count == expected
    print(f"| Python | {name} | {plain:.0f} ms | {called:.0f} ms | {plain / called:.2f} |")


def main() -> None:
    with open(sys.argv[1], "rb") as file:
        lines = list(islice(file, 100_000))
    text = b"".join(lines)
    compare("total, from JSON text", lambda: total(map(json.loads, lines)), TOTAL, text)
    compare("filter, from JSON text", lambda: keep(map(json.loads, lines)), FILTER, text)
    records = [json.loads(line) for line in lines]
    compare("filter, from objects", lambda: keep(records), FILTER, records)


if __name__ == "__main__":
    main()
