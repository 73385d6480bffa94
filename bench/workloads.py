"""The benchmark's jobs. Each is one entry in jobs/*.toml, with the fields of Workload."""

import sys
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

PEERS = ("duckdb", "polars", "clickhouse", "node")
# The jobs that the name `quick` stands for: some of each family, on inputs of every shape.
QUICK = (
    *("filter", "map", "wide_keep", "join", "total", "million_groups"),
    *("sort", "each", "regex", "running_total", "csv_filter", "csv_total"),
)


@dataclass(frozen=True)
class Workload:
    name: str
    # The stem of its file in jobs/.
    family: str
    # The name of one of inputs.py's.
    input: str
    # Sluice's pipeline.
    steps: str
    # The same work for each peer. The scripts in peers/ say how it is written.
    queries: dict[str, str]
    # More inputs, which Sluice gets as tables.
    tables: list[str] = field(default_factory=list)
    # The named outputs, which Sluice writes too. They are not compared.
    outputs: list[str] = field(default_factory=list)
    # SQL for what must agree in each result, if ties leave the peers a choice in the rest.
    compared: str = "*"
    # SQL for what must also come in the same order.
    order: str = ""
    # The file for the results. Its name tells the format.
    results: str = "results.ndjson"

    @property
    def inputs(self) -> list[str]:
        return [self.input, *self.tables]


def _load() -> dict[str, Workload]:
    workloads = {}
    for path in sorted(Path(__file__).parent.glob("jobs/*.toml")):
        for name, entry in tomllib.loads(path.read_text(encoding="utf-8")).items():
            if name in workloads:
                sys.exit(f"{path}: there is another job named {name}")
            queries = {peer: entry.pop(peer).strip() for peer in PEERS if peer in entry}
            workloads[name] = Workload(name, path.stem, queries=queries, **entry)
    return workloads


WORKLOADS = _load()


def named(names: Sequence[str]) -> list[Workload]:
    """The jobs with those names, or in the families with those names."""
    found: dict[str, Workload] = {}
    for name in (each for word in names for each in (QUICK if word == "quick" else [word])):
        matches = {job.name: job for job in WORKLOADS.values() if name in (job.name, job.family)}
        if not matches:
            sys.exit(f"there is no job named {name}; there are: {' '.join(WORKLOADS)}")
        found |= matches
    return list(found.values())
