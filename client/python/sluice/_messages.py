"""Python's values to the protocol's messages, and back."""

import io
import json
import os
import re
import secrets
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import chain, islice
from pathlib import Path
from typing import Any, BinaryIO

from google.protobuf.message import Message

from sluice._errors import unfinished
from sluice._types import CallTypes
from sluice._warnings import log_warnings
from sluice.v1 import call_pb2, pipeline_pb2, record_pb2, report_pb2

Record = dict[str, Any]
# Bytes are a serialized message if their input has a type, and else a JSON text.
Item = Mapping[str, Any] | Message | bytes
# Those, or JSON text of any number of records: bytes or a file.
Records = Iterable[Item] | bytes | bytearray | BinaryIO
Tables = Mapping[str, Records]
# The name of one of the server's, a file's text or path, what the file would parse to, or typed.
Pipeline = str | os.PathLike[str] | Mapping[str, Any] | Sequence[Any] | pipeline_pb2.Pipeline

BATCH_BYTES = 256 * 1024
# A batch that is older than this goes with the next record, although it isn't full.
BATCH_SECONDS = 0.02

# The json module can't write a number as given, so a Decimal goes out as marked text first.
_MARK = secrets.token_hex(12)
_MARKED = re.compile(f'"{_MARK}([^"]*)"')


def _stand_in(value: object) -> object:
    if isinstance(value, Mapping):
        return dict(value)
    if not isinstance(value, Decimal):
        raise TypeError(f"a {type(value).__name__} is not a JSON value")
    if not value.is_finite():
        raise ValueError(f"{value} is not a JSON number")
    return f"{_MARK}{value}"


_encode = json.JSONEncoder(
    ensure_ascii=False, allow_nan=False, separators=(",", ":"), default=_stand_in
).encode


def dumps(value: object) -> bytes:
    text = _encode(value)
    return (_MARKED.sub(r"\1", text) if _MARK in text else text).encode("utf-8", "backslashreplace")


def job(pipeline: Pipeline, params: Mapping[str, Any] | None) -> call_pb2.Job:
    result = call_pb2.Job(
        params_json=dumps(params or {}).decode(), encoding=record_pb2.ENCODING_JSON
    )
    if isinstance(pipeline, pipeline_pb2.Pipeline):
        result.definition.CopyFrom(pipeline)
    elif isinstance(pipeline, os.PathLike):
        result.source, result.origin = Path(pipeline).read_text(encoding="utf-8"), str(pipeline)
    elif not isinstance(pipeline, str):
        result.source = dumps(pipeline).decode()
    elif re.fullmatch(r"\w[\w .-]*", pipeline):
        result.name = pipeline
    else:
        result.source = pipeline
    return result


class Batcher:
    """Gathers the records of one input into batches. Each takes one position, even if malformed."""

    def __init__(self, name: str, types: CallTypes) -> None:
        self._name = name
        self._types = types
        self._documents: list[bytes] = []
        self._bytes = 0
        self._count = 0
        self._due = time.monotonic() + BATCH_SECONDS

    def add(self, record: Item) -> bool:
        """Returns whether it is time to take() a batch."""
        self._count += 1
        try:
            document = record if isinstance(record, bytes) else self._encode(record)
        except (TypeError, ValueError) as error:
            error.add_note(f"in record {self._count} of {self._name or 'the input'}")
            raise
        self._documents.append(document)
        # A message may be empty.
        self._bytes += len(document) + 2
        return self._bytes >= BATCH_BYTES or time.monotonic() >= self._due

    def _encode(self, record: Mapping[str, Any] | Message) -> bytes:
        has_type = self._name in self._types.inputs
        if isinstance(record, Message) and (has_type or self._count == 1):
            self._types.see(self._name, record)
            # If it lacks a required field, it is a bad record at its position.
            return record.SerializePartialToString()
        if has_type or isinstance(record, Message):
            raise TypeError("the records of one input must be all messages, or all JSON")
        return dumps(record)

    def __len__(self) -> int:
        return len(self._documents)

    def take(self) -> record_pb2.Batch:
        documents, self._documents, self._bytes = self._documents, [], 0
        self._due = time.monotonic() + BATCH_SECONDS
        if self._name in self._types.inputs:
            return record_pb2.Batch(
                name=self._name, messages=record_pb2.MessageList(messages=documents)
            )
        return record_pb2.Batch(
            name=self._name, documents=record_pb2.DocumentList(documents=documents)
        )


def peek(name: str, records: Records, types: CallTypes) -> Records:
    """Shows `types` the first record. It waits for that only if the call has some type."""
    if name in types.inputs or isinstance(records, io.IOBase | bytes | bytearray | str | Mapping):
        return records
    if isinstance(records, Sequence):
        types.see(name, records[0] if records else None)
    elif types:
        rest = iter(records)
        for first in islice(rest, 1):
            types.see(name, first)
            return chain([first], rest)
    return records


def batches(
    name: str, records: Records, types: CallTypes | None = None
) -> Iterator[record_pb2.Batch]:
    if isinstance(records, str | Mapping | Message):
        raise TypeError("records must be an iterable of dicts or messages, or JSON text as bytes")
    if isinstance(records, bytes | bytearray):
        records = io.BytesIO(records)
    if isinstance(records, io.RawIOBase | io.BufferedIOBase):
        while piece := records.read(BATCH_BYTES):
            yield record_pb2.Batch(name=name, json=piece, continues=True)
        yield record_pb2.Batch(name=name, json=b"")
        return
    batcher = Batcher(name, CallTypes() if types is None else types)
    yield from (batcher.take() for record in records if batcher.add(record))
    yield batcher.take()


def data_set(
    records: Records, tables: Tables | None, types: CallTypes
) -> Iterator[record_pb2.Batch]:
    """Learns the inputs' types at once, and gives their batches lazily."""
    main = peek("", records, types)
    inputs = [(name, peek(name, rows, types)) for name, rows in (tables or {}).items()]
    return (batch for name, rows in [*inputs, ("", main)] for batch in batches(name, rows, types))


def is_small(inputs: list[record_pb2.Batch]) -> bool:
    return sum(batch.ByteSize() for batch in inputs) < BATCH_BYTES


@dataclass
class Result:
    """A data set's results: the main output, the named ones, and the account of every record."""

    # Dicts, or else messages of the type that the call names.
    records: list[Any] = field(default_factory=list)
    outputs: dict[str, list[Any]] = field(default_factory=dict)
    report: report_pb2.Report = field(default_factory=report_pb2.Report)


OnOutput = Callable[[str, Any], None]


class Receiver:
    """Decodes the responses for one data set."""

    def __init__(
        self,
        parse_float: Callable[[str], object],
        on_output: OnOutput | None = None,
        types: CallTypes | None = None,
    ) -> None:
        self._classes = types.outputs if types else {}
        self._parse_float = parse_float
        self._on_output = on_output
        self.outputs: dict[str, list[Any]] = {}
        self.report: report_pb2.Report | None = None

    def _decode(self, batch: record_pb2.Batch) -> list[Any]:
        if batch.HasField("messages"):
            # An output whose type only the pipeline names stays serialized.
            parse = self._classes[batch.name].FromString if batch.name in self._classes else bytes
            return [parse(message) for message in batch.messages.messages]
        texts = b",".join(batch.documents.documents) or batch.json[:-1].replace(b"\n", b",")
        records: list[Record] = json.loads(b"[" + texts + b"]", parse_float=self._parse_float)
        return records

    def take_batch(self, batch: record_pb2.Batch) -> list[Any]:
        """Returns the records that are the main output's."""
        records = self._decode(batch)
        if not batch.name:
            return records
        if self._on_output is None:
            self.outputs.setdefault(batch.name, []).extend(records)
        else:
            for record in records:
                self._on_output(batch.name, record)
        return []

    def take_report(self, report: report_pb2.Report) -> None:
        self.report = report
        log_warnings(report)
        for output in report.outputs:
            self.outputs.setdefault(output.name, [])

    def take(self, response: call_pb2.StreamResponse) -> list[Record]:
        if response.HasField("report"):
            self.take_report(response.report)
        return self.take_batch(response.batch)

    def take_whole(self, response: call_pb2.TransformResponse) -> Result:
        records = [record for batch in response.outputs for record in self.take_batch(batch)]
        self.take_report(response.report)
        return self.result(records)

    def result(self, records: list[Record]) -> Result:
        if self.report is None:
            raise unfinished()
        return Result(records, self.outputs, self.report)
