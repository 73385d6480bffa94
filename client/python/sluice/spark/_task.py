"""What runs on an executor: one partition through one shard."""

import hashlib
import pickle
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from itertools import chain, groupby, islice

import pyarrow as pa
from pyspark import Broadcast

from sluice._client import Session
from sluice._errors import SluiceError
from sluice._messages import BATCH_BYTES
from sluice.spark._retries import raise_if_curable
from sluice.spark._sidecar import Connect, sidecar
from sluice.v1 import call_pb2, record_pb2, report_pb2

# Of what a task gives. `name` is as in Batch, and the next three as in Places. It takes the same,
# and the number of its `partition`: Spark's own is that of whichever task asks for the results.
SCHEMA = "kind tinyint, name string, position long, order binary, key binary, json binary"


class Kind(IntEnum):
    """A report or an error is a row, with its partition as its position, so that Spark keeps it
    exactly when it keeps the task's records. A report's name is a digest of its counts."""

    RECORD = 0
    REPORT = 1
    ERROR = 2
    # Spark runs no task for a partition that it knows to be empty.
    FILLER = 3


@dataclass(frozen=True)
class Task:
    # Serialised, with a shard that lacks only the fields that depend on the partition.
    job: "Broadcast[bytes]"
    connect: Connect | None
    # Those that are None are sent empty, and then any of their rows that are in the partition.
    tables: Mapping[str, "Broadcast[list[bytes]] | None"]
    # By partition.
    records_before: Mapping[int, int]
    # How often Spark tries it.
    attempts: int

    def __call__(self, rows: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        rest = filter(len, rows)
        first = list(islice(rest, 1))
        partition = first[0]["partition"][0].as_py() if first else 0
        job = call_pb2.Job.FromString(self.job.value)
        job.shard.number = partition
        job.shard.records_before = self.records_before.get(partition, 0)
        try:
            with sidecar(self.connect) as client, Session(client, job, {}, None, None) as session:
                for response in session._exchange(self._batches(chain(first, rest))):
                    if response.HasField("report"):
                        yield _report_row(partition, response.report)
                    else:
                        yield _to_rows(response.batch)
        except SluiceError as error:
            raise_if_curable(error, self.attempts)
            yield _rows(Kind.ERROR, "", [partition], [b""], [b""], [pickle.dumps(error)])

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


def _report_row(partition: int, report: report_pb2.Report) -> pa.RecordBatch:
    counts = [partition, report.records_in, report.records_out]
    counts += [step.records_out for step in report.steps]
    counts += [output.records for output in report.outputs]
    digest = hashlib.blake2s(repr(counts).encode(), digest_size=8).hexdigest()
    return _rows(Kind.REPORT, digest, [partition], [b""], [b""], [report.SerializeToString()])
