"""Tells whether a peer's results are Sluice's."""

from pathlib import Path

import duckdb
from workloads import Workload


class Expected:
    """Sluice's results. A peer's are read with their fields and types, so that its own spelling of
    a time or a number doesn't matter, nor a null for an absent field."""

    def __init__(self, workload: Workload, results: Path) -> None:
        if results.stat().st_size == 0:
            raise ValueError(f"{workload.name} gave no results")
        self._workload = workload
        reader = "read_csv" if results.suffix == ".csv" else "read_json"
        sample = duckdb.sql(f"FROM {reader}('{results}', sample_size = 2000)")
        self._types = dict(zip(sample.columns, map(str, sample.types), strict=True))
        self._digest = self._digest_of(results)

    def agrees_with(self, results: Path) -> bool:
        return self._digest_of(results) == self._digest

    def _digest_of(self, results: Path) -> object:
        records = (
            duckdb.read_csv(str(results), header=True, dtype=self._types)
            if results.suffix == ".csv"
            else duckdb.read_json(str(results), columns=self._types, format="newline_delimited")
        )
        # Peers compute in binary, so fractions are compared to four places. The odd offset keeps
        # the edges of those steps away from the values that decimal arithmetic gives.
        records = records.project(
            ", ".join(
                f'floor("{name}" * 1e4 + 0.37171) AS "{name}"' if kind == "DOUBLE" else f'"{name}"'
                for name, kind in self._types.items()
            )
        )
        compared = self._workload.compared
        hashes = [f"hash({'*COLUMNS(*)' if compared == '*' else compared}) AS content"]
        if self._workload.order:
            hashes.append(f"hash(row_number() OVER (), {self._workload.order}) AS place")
        return records.project(", ".join(hashes)).aggregate("count(*), sum(COLUMNS(*))").fetchall()
