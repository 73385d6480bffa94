"""Cuts the server's plan into stages, each of which runs without a shuffle."""

from collections.abc import Collection
from dataclasses import dataclass
from enum import Enum

from sluice.v1 import call_pb2


class Way(Enum):
    """How a stage's input is partitioned."""

    IN_PLACE = "where the records are"
    COUNTED = "where the records are, once they are in order"
    BY_KEY = "shuffled by key"
    BY_RANGE = "shuffled by ranges of keys"
    WHOLE = "in one partition"


_WAYS = {
    call_pb2.SCOPE_COUNTED: Way.COUNTED,
    call_pb2.SCOPE_KEYED: Way.BY_KEY,
    call_pb2.SCOPE_RANGED: Way.BY_RANGE,
}


@dataclass
class Stage:
    first_step: int
    end_step: int
    way: Way = Way.IN_PLACE
    # The table that is partitioned along with its input, if any.
    table: str = ""
    # As in Shard.
    gives_partials: bool = False
    takes_partials: bool = False

    def describe(self) -> str:
        """How its first step runs."""
        return (
            f"as partial totals, then {self.way.value}" if self.takes_partials else self.way.value
        )


def shuffled_tables(plan: call_pb2.CheckResponse, large: Collection[str]) -> set[str]:
    """The tables that aren't broadcast."""
    return {
        step.table
        for step in plan.steps
        if step.table and (step.table in large or step.scope == call_pb2.SCOPE_KEYED)
    }


def cut(plan: call_pb2.CheckResponse, shuffled: Collection[str]) -> list[Stage]:
    """The first stage reads the input, and may have no steps."""
    stages = [Stage(0, 0)]
    for index, step in enumerate(plan.steps):
        table = step.table if step.table in shuffled else ""
        if step.scope != call_pb2.SCOPE_RECORD:
            # After a shuffle by key, a partition's records are scattered through the order.
            partials = stages[-1].gives_partials = (
                step.has_partials and stages[-1].way != Way.BY_KEY
            )
            way = _WAYS.get(step.scope, Way.WHOLE)
            stages.append(Stage(index, index, way, table, takes_partials=partials))
        elif table:
            stages.append(Stage(index, index, Way.BY_KEY, table))
        stages[-1].end_step += 1
    return stages
