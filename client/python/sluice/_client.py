"""The blocking client."""

import threading
import weakref
from collections.abc import Generator, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, closing
from datetime import datetime
from itertools import chain
from typing import Any

import grpc
from google.protobuf.message import Message

from sluice import _messages
from sluice._connection import BaseSession, Connection, Headers, deadline_after, run_blocking
from sluice._duplex import Duplex
from sluice._errors import closed
from sluice._messages import FLUSH, OnOutput, Pipeline, Receiver, Records, Result, Tables
from sluice._server_files import ServerOutputs
from sluice._sources import Sources
from sluice._types import CallTypes, ResultType, Types
from sluice.v1 import call_pb2, record_pb2, report_pb2


class Results(Iterator[Any], AbstractContextManager["Results"]):
    """The main output as it comes. It is complete only if iterating ends without an error.

    Closing it, or dropping it, before that cancels the call.
    """

    def __init__(self, records: Generator[Any, None, None], receiver: Receiver) -> None:
        self._records = records
        self._receiver = receiver

    def __next__(self) -> Any:
        return next(self._records)

    @property
    def outputs(self) -> dict[str, list[Any]]:
        """The named outputs so far, unless `on_output` takes them."""
        return self._receiver.outputs

    @property
    def report(self) -> report_pb2.Report:
        """There is one once iterating has ended."""
        return self._receiver.result([]).report

    def close(self) -> None:
        self._records.close()

    def __exit__(self, *_: object) -> None:
        self.close()


class Session(BaseSession[Records], AbstractContextManager["Session"]):
    """One stream, for data sets one after another. After an error it is closed; open another."""

    _new_lock = staticmethod(threading.Lock)
    _batches = staticmethod(_messages.data_set)
    _duplex: Duplex | None = None
    _is_clean = False

    def transform(
        self,
        records: Records,
        *,
        tables: Tables | None = None,
        id: str = "",
        timeout: float | None = None,
    ) -> Result:
        """Returns once the server has acknowledged the data set. A table stays until sent again.

        After `send`, it ends the data set that is open. `timeout` runs from when its turn comes.
        """
        ending = _messages.flush(id)
        with self._turn:
            return run_blocking(self._take_turn(records, tables, ending, timeout))

    def send(
        self,
        records: Records = (),
        *,
        tables: Tables | None = None,
        id: str = "",
        save: bool = True,
        clock: datetime | None = None,
        idle: Iterable[str] = (),
        timeout: float | None = None,
    ) -> Result:
        """Adds to a data set that stays open. Returns the results that are due, and the state.

        It takes a whole poll: `BySource` holds the records of several sources, and `tables` are
        replaced before any of them is read. `idle` names sources that have nothing to send for now,
        so that no clock waits for them until they send again.
        `clock` moves every step's clock to at least that time, for a stream that has gone quiet.
        """
        ending = _messages.checkpoint(id, save, clock, idle)
        with self._turn:
            return run_blocking(self._take_turn(records, tables, ending, timeout))

    def _collect(
        self,
        batches: Iterable[record_pb2.Batch],
        receiver: Receiver,
        ending: Message,
        timeout: float | None,
    ) -> Result:
        with closing(self._exchange(batches, ending, deadline_after(timeout))) as responses:
            return receiver.take_all(responses)

    def _exchange(
        self,
        batches: Iterable[record_pb2.Batch],
        ending: Message = FLUSH,
        deadline: float | None = None,
    ) -> Generator[call_pb2.StreamResponse, None, None]:
        if self._is_closed:
            raise closed()
        if self._duplex is None:
            self._duplex = Duplex(run_blocking(self._connect(deadline)))
            weakref.finalize(self, self._duplex.cancel)
        requests = chain(self._opening(), map(_messages.request_with, batches), [ending])
        self._is_clean = False
        try:
            yield from self._duplex.exchange(requests, deadline)
            self._is_clean = True
        finally:
            if not self._is_clean:
                self.close()

    def close(self) -> None:
        self._is_closed = True
        if self._duplex is not None:
            self._duplex.close(cancel=not self._is_clean)

    def __exit__(self, *_: object) -> None:
        self.close()


class Client(Connection, AbstractContextManager["Client"]):
    """A connection to one server. It is thread-safe, and reconnects by itself.

    A `timeout` is in seconds, for the whole call. `headers` such as `traceparent` reach the
    server's log if the call fails.

    `server_outputs` has the server write outputs to files, so that none of their records come back.
    It maps each one's name, which is empty for the main output, to a path or a `ServerFile`. A
    session with any takes just one `transform` or `send`.
    """

    _grpc = grpc

    def transform(
        self,
        pipeline: Pipeline,
        records: Records,
        *,
        tables: Tables | None = None,
        params: Mapping[str, Any] | None = None,
        sources: Sources = (),
        result_type: ResultType | None = None,
        types: Types | None = None,
        server_outputs: ServerOutputs | None = None,
        timeout: float | None = None,
        headers: Headers | None = None,
    ) -> Result:
        """Transforms one data set that fits in memory."""
        job = _messages.job(pipeline, params, sources, server_outputs)
        seen = CallTypes(result_type, types)
        inputs = _messages.data_set(records, tables, seen)
        # Otherwise the server starts on the first batches while the rest are being encoded.
        if not _messages.is_at_hand(records, tables):
            inputs = iter(list(inputs))
        return run_blocking(Session._transform_once(self, job, seen, inputs, timeout, headers))

    def stream(
        self,
        pipeline: Pipeline,
        records: Records,
        *,
        tables: Tables | None = None,
        params: Mapping[str, Any] | None = None,
        sources: Sources = (),
        result_type: ResultType | None = None,
        types: Types | None = None,
        server_outputs: ServerOutputs | None = None,
        on_output: OnOutput | None = None,
        timeout: float | None = None,
        headers: Headers | None = None,
    ) -> Results:
        """Transforms one data set of any size, taking `records` only as fast as the results."""
        job = _messages.job(pipeline, params, sources, server_outputs)
        seen = CallTypes(result_type, types)
        receiver = Receiver(self._parse_float, on_output, seen)

        def results() -> Generator[Any, None, None]:
            with Session(self, job, {}, timeout, headers, seen) as session:
                for response in session._exchange(_messages.data_set(records, tables, seen)):
                    yield from receiver.take(response)

        return Results(results(), receiver)

    def open(
        self,
        pipeline: Pipeline,
        *,
        tables: Tables | None = None,
        params: Mapping[str, Any] | None = None,
        sources: Sources = (),
        result_type: ResultType | None = None,
        types: Types | None = None,
        server_outputs: ServerOutputs | None = None,
        state: bytes | None = None,
        timeout: float | None = None,
        headers: Headers | None = None,
    ) -> Session:
        """Keeps one stream open for many data sets, so that tables are sent and indexed once.

        The first goes on from `state`, which a `send` saved. `timeout` is for the whole session.

        `sources` names the parts of the input that are each in their own order of time, such as a
        topic's partitions. A step's clock waits for the slowest, and records come as `BySource`.
        After a rebalance, open another session with the new ones and the saved state.
        """
        job = _messages.job(pipeline, params, sources, server_outputs)
        seen = CallTypes(result_type, types)
        return Session(self, job, tables or {}, timeout, headers, seen, state)

    def check(
        self,
        pipeline: Pipeline,
        *,
        params: Mapping[str, Any] | None = None,
        sources: Sources = (),
        result_type: ResultType | None = None,
        types: Types | None = None,
    ) -> call_pb2.CheckResponse:
        """The pipeline's problems, or else its plan."""
        job = CallTypes(result_type, types).sent_with(_messages.job(pipeline, params, sources))
        return run_blocking(self._check(job))

    def list_pipelines(self) -> call_pb2.ListPipelinesResponse:
        return run_blocking(self._list_pipelines())

    def close(self) -> None:
        self._channel.close()

    def __exit__(self, *_: object) -> None:
        self.close()
