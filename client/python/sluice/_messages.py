"""Python's values to the protocol's messages, and back."""

import io
import os
import re
import time
from collections.abc import AsyncIterable, Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import chain, islice
from pathlib import Path
from typing import Any, BinaryIO, ClassVar, Protocol

from google.protobuf.message import Message

from sluice._csv import Csv
from sluice._errors import unfinished
from sluice._json import dumps, dumps_plain, loads_lines
from sluice._server_files import ServerFile, ServerOutputs, file_batch, output_files
from sluice._sources import BySource, Sources, declared
from sluice._types import CallTypes
from sluice._warnings import log_warnings
from sluice.v1 import call_pb2, pipeline_pb2, record_pb2, report_pb2


class Dataclass(Protocol):
    __dataclass_fields__: ClassVar[dict[str, Any]]


Record = dict[str, Any]
# Bytes are a serialized message if their input has a type, and else a JSON text.
Item = Mapping[str, Any] | Dataclass | Message | bytes
# Those, or JSON text of any number of records: bytes or a file. Or CSV, or a file on the server.
Part = Iterable[Item] | bytes | bytearray | BinaryIO | Csv | ServerFile
Records = Part | BySource[Part]
Tables = Mapping[str, Records]
# The name of one of the server's, a file's text or path, what the file would parse to, or typed.
Pipeline = str | os.PathLike[str] | Mapping[str, Any] | Sequence[Any] | pipeline_pb2.Pipeline

BATCH_BYTES = 256 * 1024
# A batch that is older than this goes with the next record, although it isn't full.
BATCH_SECONDS = 0.02
# How many records of a list are encoded at once.
_SLICE = 128
# How much JSON is decoded at once, when nobody waits for the first records.
_DECODED_BYTES = 2 * 1024 * 1024


def job(
    pipeline: Pipeline,
    params: Mapping[str, Any] | None,
    sources: Sources = (),
    server_outputs: ServerOutputs | None = None,
) -> call_pb2.Job:
    result = call_pb2.Job(
        params_json=dumps(params or {}).decode(),
        encoding=record_pb2.ENCODING_JSON,
        sources=declared(sources),
        files=output_files(server_outputs or {}),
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

    def __init__(self, name: str, source: str, types: CallTypes) -> None:
        self._name = name
        self._source = source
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
            error.add_note(
                f"in record {self._count} of {self._source or self._name or 'the input'}"
            )
            raise
        self._documents.append(document)
        # A message may be empty.
        self._bytes += len(document) + 2
        return self._bytes >= BATCH_BYTES or time.monotonic() >= self._due

    def add_list(self, records: Sequence[Any]) -> Iterator[record_pb2.Batch]:
        """As add() and take() for each, with less work for each."""
        rest = iter(records)
        while some := list(islice(rest, _SLICE)):
            documents = self._encode_alike(some)
            size = sum(map(len, documents or ())) + 2 * len(some)
            if documents and self._bytes + size < BATCH_BYTES:
                self._documents += documents
                self._bytes += size
                self._count += len(documents)
            else:
                yield from (self.take() for record in documents or some if self.add(record))

    def _encode_alike(self, records: Sequence[Any]) -> Sequence[bytes] | None:
        """None unless all are bytes, messages of the input's class, or plain values."""
        kinds = set(map(type, records))
        if kinds == {bytes}:
            return records
        if self._name not in self._types.inputs:
            return dumps_plain(records)
        if kinds == {self._types.inputs[self._name]}:
            return [record.SerializePartialToString() for record in records]
        return None

    def _encode(self, record: object) -> bytes:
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
        batch = record_pb2.Batch(name=self._name, source=self._source)
        if self._name in self._types.inputs:
            batch.messages.SetInParent()
            batch.messages.messages.extend(documents)
        else:
            batch.documents.SetInParent()
            batch.documents.documents.extend(documents)
        return batch


def request_with(batch: record_pb2.Batch) -> Message:
    """On the wire, this is `StreamRequest(batch=batch)`, which would copy each record."""
    return record_pb2.Batch(json=batch.SerializeToString())


def state_requests(state: bytes | None) -> Iterator[Message]:
    """An empty state is sent too: it was cut short, and is no fresh start."""
    if state is None:
        return
    for start in range(0, len(state) or 1, BATCH_BYTES):
        yield call_pb2.StreamRequest(state=state[start : start + BATCH_BYTES])


def flush(id: str = "") -> Message:
    return call_pb2.StreamRequest(flush=call_pb2.Flush(id=id))


# The ending of a data set that has no id.
FLUSH = flush()


def checkpoint(id: str, save: bool, clock: datetime | None, idle: Iterable[str]) -> Message:
    if isinstance(idle, str):
        raise TypeError(f"`idle` takes a list of names, such as [{idle!r}]")
    if clock is not None and clock.utcoffset() is None:
        raise ValueError("`clock` needs a time zone, as in `datetime.now(UTC)`")
    stamp = clock.astimezone(UTC).isoformat() if clock else ""
    return call_pb2.StreamRequest(
        checkpoint=call_pb2.Checkpoint(id=id, save=save, clock=stamp, ends_csv=True, idle=idle)
    )


def _peek(name: str, records: Part, types: CallTypes) -> Part:
    """Shows `types` the first record. It waits for that only if the call has some type."""
    if isinstance(records, io.IOBase | bytes | bytearray | Csv | ServerFile | str | Mapping):
        return records
    if name in types.inputs:
        return records
    if isinstance(records, Sequence):
        types.see(name, records[0] if records else None)
    elif types:
        rest = iter(records)
        for first in islice(rest, 1):
            types.see(name, first)
            return chain([first], rest)
    return records


def _csv_batches(name: str, source: str, csv: Csv) -> Iterator[record_pb2.Batch]:
    content, origin = csv.content, ""
    with ExitStack() as stack:
        if isinstance(content, os.PathLike):
            origin = os.fspath(content).encode(errors="replace").decode()
            content = stack.enter_context(open(content, "rb"))
        elif isinstance(content, bytes | bytearray):
            content = io.BytesIO(content)
        elif isinstance(content, str | io.TextIOBase):
            raise TypeError("`Csv` takes bytes, a binary file or a `Path`")
        while piece := content.read(BATCH_BYTES):
            yield record_pb2.Batch(
                name=name, source=source, csv=piece, origin=origin, continues=True
            )
    yield record_pb2.Batch(name=name, source=source, csv=b"")


def batches(
    name: str, records: Part, types: CallTypes | None = None, source: str = ""
) -> Iterator[record_pb2.Batch]:
    if isinstance(records, str | Mapping | Message):
        raise TypeError(
            "records must be an iterable of dicts or messages, JSON text as bytes, or `BySource`"
        )
    if isinstance(records, ServerFile):
        yield file_batch(name, source, records)
        return
    if isinstance(records, Csv):
        yield from _csv_batches(name, source, records)
        return
    if isinstance(records, bytes | bytearray):
        records = io.BytesIO(records)
    if isinstance(records, io.RawIOBase | io.BufferedIOBase):
        while piece := records.read(BATCH_BYTES):
            yield record_pb2.Batch(name=name, source=source, json=piece, continues=True)
        yield record_pb2.Batch(name=name, source=source, json=b"")
        return
    batcher = Batcher(name, source, CallTypes() if types is None else types)
    if isinstance(records, list | tuple):
        yield from batcher.add_list(records)
    else:
        yield from (batcher.take() for record in records if batcher.add(record))
    yield batcher.take()


@dataclass
class Input:
    """Records that share no batch with any others."""

    # The table's, or empty for the main input.
    name: str
    source: str
    # A `Part`, or for the asyncio client an async iterable.
    records: Any


def _inputs(records: object, tables: Mapping[str, object] | None) -> list[Input]:
    """In the order that they are sent in. Each table has one at least, which is how it is emptied."""
    inputs = []
    for name, whole in [*(tables or {}).items(), ("", records)]:
        parts = whole.pairs() if isinstance(whole, BySource) else [("", whole)]
        inputs += [Input(name, source, part) for source, part in parts or [("", ())]]
    return inputs


def peeked_inputs(
    records: object, tables: Mapping[str, object] | None, types: CallTypes
) -> list[Input]:
    """Shows `types` the first record of each input that isn't async."""
    inputs = _inputs(records, tables)
    # Lists come first, because their types decide whether to wait for the others.
    for each in sorted(inputs, key=lambda each: not isinstance(each.records, Sequence)):
        if not isinstance(each.records, AsyncIterable):
            each.records = _peek(each.name, each.records, types)
    return inputs


def data_set(
    records: Records, tables: Tables | None, types: CallTypes
) -> Iterator[record_pb2.Batch]:
    """Learns the inputs' types at once, and gives their batches lazily."""
    inputs = peeked_inputs(records, tables, types)
    return chain.from_iterable(
        batches(each.name, each.records, types, each.source) for each in inputs
    )


def is_at_hand(records: Records, tables: Tables | None) -> bool:
    """Whether the inputs show their types at once, and never keep a call waiting."""
    inputs = [each.records for each in _inputs(records, tables)]
    contents = (each.content if isinstance(each, Csv) else each for each in inputs)
    return all(isinstance(each, list | tuple | bytes | bytearray | ServerFile) for each in contents)


def take_head(inputs: Iterator[record_pb2.Batch]) -> tuple[list[record_pb2.Batch], bool]:
    """The first batches, and whether those are all there are and fit in a unary call."""
    head, size = [], 0
    for batch in inputs:
        head.append(batch)
        size += batch.ByteSize()
        # A file on the server may have any size.
        if size >= BATCH_BYTES or batch.HasField("file"):
            return head, False
    return head, True


@dataclass
class Result:
    """A data set's results: the main output, the named ones, and the account of every record."""

    # Dicts, or else messages, JSON bytes or pieces of CSV, as the call's `result_type` says.
    records: list[Any] = field(default_factory=list)
    outputs: dict[str, list[Any]] = field(default_factory=dict)
    report: report_pb2.Report = field(default_factory=report_pb2.Report)
    # What a session's `send` saved, for `open` to go on from. Otherwise it is empty.
    state: bytes = field(default=b"", repr=False)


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
        self._keeps_json = types is not None and types.keeps_json
        self._parse_float = parse_float
        self._on_output = on_output
        self._state: list[bytes] = []
        self.outputs: dict[str, list[Any]] = {}
        self.report: report_pb2.Report | None = None

    def _decode(self, batch: record_pb2.Batch) -> list[Any]:
        if batch.HasField("messages"):
            # An output whose type only the pipeline names stays serialized.
            parse = self._classes[batch.name].FromString if batch.name in self._classes else bytes
            return list(map(parse, batch.messages.messages))
        if batch.HasField("csv"):
            return [batch.csv]
        if self._keeps_json:
            return batch.json.split(b"\n")[:-1]
        lines = batch.json or b"\n".join(batch.documents.documents)
        return loads_lines(lines, self._parse_float) if lines else []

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
        elif response.HasField("state"):
            self._state.append(response.state)
        return self.take_batch(response.batch)

    def take_all(self, responses: Iterable[call_pb2.StreamResponse]) -> Result:
        """As take() for each. Fewer, larger texts leave the garbage collector less to do."""
        records: list[Any] = []
        lines = bytearray()
        for response in responses:
            if response.batch.HasField("json") and not (response.batch.name or self._keeps_json):
                lines += response.batch.json
            else:
                records += self.take(response)
            if len(lines) >= _DECODED_BYTES or (lines and self.report is not None):
                records += loads_lines(lines, self._parse_float)
                lines.clear()
        return self.result(records)

    def take_whole(self, response: call_pb2.TransformResponse) -> Result:
        records = [record for batch in response.outputs for record in self.take_batch(batch)]
        self.take_report(response.report)
        return self.result(records)

    def result(self, records: list[Record]) -> Result:
        if self.report is None:
            raise unfinished()
        return Result(records, self.outputs, self.report, b"".join(self._state))
