"""What runs on an executor: one partition through one shard."""

import pickle
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from itertools import groupby

import pyarrow as pa
from pyspark import Broadcast, TaskContext

from sluice._client import Session
from sluice._errors import SluiceError, UnavailableError
from sluice._messages import BATCH_BYTES
from sluice.spark._sidecar import Connect, sidecar
from sluice.v1 import call_pb2, record_pb2

# Of what a task takes and gives. `name` is as in Batch, and the next three as in Places.
SCHEMA = "kind tinyint, name string, position long, order binary, key binary, json binary"


class Kind(IntEnum):
    """A report or an error is a row, with its partition as its position, so that Spark keeps it
    exactly when it keeps the task's records."""

    RECORD = 0
    REPORT = 1
    ERROR = 2
    # Spark runs no task for a partition that it knows to be empty.
    FILLER = 3


@dataclass(frozen=True)
class Task:
    # Serialised, with a shard that lacks only the fields that depend on the partition.
    job: bytes
    connect: Connect | None
    # Those that are None are sent empty, and then any of their rows that are in the partition.
    tables: Mapping[str, "Broadcast[list[bytes]] | None"]
    # By partition.
    records_before: Mapping[int, int] = field(default_factory=dict)

    def __call__(self, rows: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        partition = TaskContext.get().partitionId()
        job = call_pb2.Job.FromString(self.job)
        job.shard.number = partition
        job.shard.records_before = self.records_before.get(partition, 0)
        try:
            with sidecar(self.connect) as client, Session(client, job, {}, None, None) as session:
                for response in session._exchange(self._batches(rows)):
                    if response.HasField("report"):
                        yield _note(Kind.REPORT, partition, response.report.SerializeToString())
                    else:
                        yield _to_rows(response.batch)
        except SluiceError as error:
            # Spark tries a task again if it raises, which helps only if the server was at fault.
            if type(error) in (SluiceError, UnavailableError):
                raise
            yield _note(Kind.ERROR, partition, pickle.dumps(error))

    def _batches(self, rows: Iterable[pa.RecordBatch]) -> Iterator[record_pb2.Batch]:
        for name, table in self.tables.items():
            yield record_pb2.Batch(name=name)
            if table is not None:
                yield from map(record_pb2.Batch.FromString, table.value)
        for some in rows:
            yield from _to_batches(some)


def _to_batches(rows: pa.RecordBatch) -> Iterator[record_pb2.Batch]:
    names, positions, orders, documents = (
        rows[column].to_numpy(zero_copy_only=False).tolist()
        for column in ("name", "position", "order", "json")
    )
    end = 0
    for name, run in groupby(names):
        start, end = end, end + len(list(run))
        # Only a filler has no name.
        for part in _cut(documents, start, end) if name is not None else ():
            batch = record_pb2.Batch(name=name)
            batch.documents.documents.extend(documents[part])
            batch.places.positions.extend(positions[part])
            if orders[start] is not None:
                batch.places.orders.extend(orders[part])
            yield batch


def _cut(documents: Sequence[bytes], start: int, end: int) -> Iterator[slice]:
    """Parts of at most BATCH_BYTES, or of one document."""
    if end - start > 1 and sum(map(len, documents[start:end])) > BATCH_BYTES:
        middle = (start + end) // 2
        yield from _cut(documents, start, middle)
        yield from _cut(documents, middle, end)
    else:
        yield slice(start, end)


def _rows(
    kind: Kind,
    name: str,
    positions: Sequence[int],
    orders: Sequence[bytes],
    keys: Sequence[bytes],
    documents: Sequence[bytes],
) -> pa.RecordBatch:
    return pa.record_batch(
        {
            "kind": pa.repeat(pa.scalar(int(kind), pa.int8()), len(documents)),
            "name": pa.repeat(name, len(documents)),
            "position": pa.array(positions, pa.int64()),
            "order": pa.array(orders, pa.binary()),
            "key": pa.array(keys, pa.binary()),
            "json": pa.array(documents, pa.binary()),
        }
    )


def _to_rows(batch: record_pb2.Batch) -> pa.RecordBatch:
    places, documents = batch.places, batch.documents.documents
    return _rows(
        Kind.RECORD, batch.name, places.positions[:], places.orders[:], places.keys[:], documents[:]
    )


def _note(kind: Kind, partition: int, content: bytes) -> pa.RecordBatch:
    return _rows(kind, "", [partition], [b""], [b""], [content])
