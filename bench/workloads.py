"""What the benchmark runs, and how it tells that two programs agree."""

import json
import re
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Workload:
    name: str
    steps: str
    # The fields that are compared. Peers retype times and add nulls, so whole records can't be.
    compared: tuple[str, ...]
    peers: tuple[str, ...] = ("duckdb", "polars", "node")
    jq: str = ""
    input: str = "orders"
    ordered: bool = False

    def fingerprint(self, results: Path) -> int:
        with open(results, encoding="utf-8") as file:
            rows = [
                tuple(comparable(f, r[f]) for f in self.compared) for r in map(json.loads, file)
            ]
        if not rows:
            raise ValueError(f"{self.name} gave no results")
        return hash(tuple(rows if self.ordered else sorted(rows)))


def comparable(field: str, value: object) -> object:
    if field == "updated_at":
        return re.sub(r"\D", "", str(value))
    return round(value, 4) if isinstance(value, float) else value


ALL_PEERS = ("duckdb", "polars", "node", "jq")

NATIVE = [
    Workload(
        "filter",
        """- filter: status == "active" && total > 100""",
        ("id", "total"),
        ALL_PEERS,
        jq='select(.status == "active" and .total > 100)',
    ),
    Workload(
        "map",
        """- map: {set: {net: total * 0.9}}\n"""
        """- join_array: {array: lines, value: product_name, separator: ", ", into: products}""",
        ("id", "net", "products"),
        ALL_PEERS,
        jq='.net = .total * 0.9 | .products = (.lines | map(.product_name) | join(", "))',
    ),
    Workload(
        "join",
        "- join: {table: customers, key: customer_id, table_key: user_id}",
        ("id", "name", "tier"),
    ),
    Workload(
        "total",
        "- aggregate: {by: customer_id, totals: {orders: count(), spent: sum(total)}}",
        ("customer_id", "orders", "spent"),
    ),
    Workload(
        "dedupe",
        "- dedupe: {by: email, keep: newest, time: updated_at}",
        ("email", "updated_at"),
    ),
    Workload("sort", "- sort: updated_at", ("updated_at",), ordered=True),
]

OTHERS = [
    Workload(
        "filter_js",
        """- filter_js: r => r.status === "active" && r.total > 100""",
        ("id", "total"),
        ("node",),
    ),
    Workload(
        "foreach_js",
        """- foreach_js: 'r => ({...r, net: r.total * 0.9})'""",
        ("id", "net"),
        ("node",),
    ),
    Workload(
        "mixed_filter",
        """- filter: hours > 20 && contains(body, "late refund")""",
        ("id", "body"),
        input="tickets",
    ),
    Workload(
        "mixed_total",
        "- aggregate: {by: team, totals: {tickets: count(), hours: sum(hours)}}",
        ("team", "tickets", "hours"),
        input="tickets",
    ),
]
