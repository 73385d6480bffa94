"""The parts of an input that each have their own clock, such as a topic's partitions."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from sluice.v1 import call_pb2

_Records = TypeVar("_Records", covariant=True)


@dataclass(frozen=True)
class Source:
    """A source of a table that a step reads as a stream. For the main input, a name is enough."""

    name: str
    table: str = ""


Sources = Iterable[str | Source]


@dataclass(frozen=True)
class BySource(Generic[_Records]):
    """An input in parts, such as one poll: each source's name with its records, in any form.

    They are sent in the order given. In a list of pairs, a source may come more than once.
    """

    parts: Mapping[str, _Records] | Sequence[tuple[str, _Records]]

    def __post_init__(self) -> None:
        # Listing the pairs of `itertools.groupby` would empty its groups.
        if not isinstance(self.parts, Mapping | list | tuple):
            raise TypeError("`BySource` takes a dict, or a list of (source, records) pairs")

    def pairs(self) -> list[tuple[str, _Records]]:
        return list(self.parts.items() if isinstance(self.parts, Mapping) else self.parts)


def declared(sources: Sources) -> list[call_pb2.Source]:
    if isinstance(sources, str):
        raise TypeError(f"`sources` takes a list of names, such as [{sources!r}]")
    sources = list(sources)
    if not all(isinstance(each, str | Source) for each in sources):
        raise TypeError("`sources` takes names, which are text, such as ['orders/0']")
    return [
        call_pb2.Source(name=each.name, table=each.table)
        if isinstance(each, Source)
        else call_pb2.Source(name=each)
        for each in sources
    ]
