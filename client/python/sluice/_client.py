"""The blocking client."""

import threading
import weakref
from collections.abc import Generator, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, closing, suppress
from datetime import datetime
from functools import partial
from itertools import chain
from typing import Any

import grpc
from google.protobuf.message import Message

from sluice import _messages
from sluice._connection import Connection, Headers, deadline_after
from sluice._duplex import Duplex
from sluice._errors import SluiceError, closed, from_grpc, needs_stream
from sluice._messages import OnOutput, Pipeline, Receiver, Records, Result, Tables
from sluice._server_files import ServerOutputs
from sluice._sources import Sources
from sluice._types import CallTypes, ResultType, Types
from sluice.v1 import call_pb2, record_pb2, report_pb2
from sluice.v1.call_pb2 import StreamRequest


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


class Session(AbstractContextManager["Session"]):
    """One stream, for data sets one after another. After an error it is closed; open another."""

    def __init__(
        self,
        client: "Client",
        job: call_pb2.Job,
        tables: Tables,
        timeout: float | None,
        headers: Headers | None,
        types: CallTypes | None = None,
        state: bytes | None = None,
    ) -> None:
        self._client = client
        self._types = CallTypes() if types is None else types
        self._job = job
        self._tables = tables
        self._state = state
        self._deadline = deadline_after(timeout)
        self._headers = headers
        self._duplex: Duplex | None = None
        self._is_clean = False
        self._is_closed = False
        self._turn = threading.Lock()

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
        return self._take_turn(records, tables, _messages.flush(id), timeout)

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
        return self._take_turn(records, tables, ending, timeout)

    def _take_turn(
        self, records: Records, tables: Tables | None, ending: Message, timeout: float | None
    ) -> Result:
        receiver = Receiver(self._client._parse_float, None, self._types)
        with self._turn:
            tables, self._tables = {**self._tables, **(tables or {})}, {}
            try:
                batches = _messages.data_set(records, tables, self._types)
            except BaseException:
                self.close()
                raise
            return self._collect(batches, receiver, ending, deadline_after(timeout))

    def _collect(
        self,
        batches: Iterable[record_pb2.Batch],
        receiver: Receiver,
        ending: Message | None = None,
        deadline: float | None = None,
    ) -> Result:
        with closing(self._exchange(batches, ending, deadline)) as responses:
            return receiver.take_all(responses)

    def _run(self, batches: Iterable[record_pb2.Batch], receiver: Receiver) -> Iterator[Any]:
        with closing(self._exchange(batches)) as responses:
            for response in responses:
                yield from receiver.take(response)

    def _exchange(
        self,
        batches: Iterable[record_pb2.Batch],
        ending: Message | None = None,
        deadline: float | None = None,
    ) -> Generator[call_pb2.StreamResponse, None, None]:
        if self._is_closed:
            raise closed()
        first: Iterable[Message] = ()
        if self._duplex is None:
            self._client._wait_for_server(
                min(filter(None, (self._deadline, deadline)), default=None)
            )
            settings = self._client._settings(self._deadline, self._headers)
            self._duplex = Duplex(partial(self._client._method("Stream"), **settings))
            weakref.finalize(self, self._duplex.cancel)
            job = StreamRequest(job=self._types.sent_with(self._job))
            first, self._state = chain([job], _messages.state_requests(self._state)), None
        last = _messages.flush() if ending is None else ending
        self._is_clean = False
        try:
            yield from self._duplex.exchange(
                chain(first, map(_messages.request_with, batches), [last]), deadline
            )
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
        head, is_small = _messages.take_head(inputs)
        receiver = Receiver(self._parse_float, None, seen)
        # A unary call may be repeated, so it writes no files.
        if is_small and not job.files:
            request = call_pb2.TransformRequest(job=seen.sent_with(job), inputs=head)
            try:
                return receiver.take_whole(self._call("Transform", request, timeout, headers))
            except SluiceError as error:
                if not needs_stream(error):
                    raise
        with Session(self, job, {}, timeout, headers, seen) as session:
            return session._collect(chain(head, inputs), receiver)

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
                yield from session._run(_messages.data_set(records, tables, seen), receiver)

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
        return Session(
            self,
            _messages.job(pipeline, params, sources, server_outputs),
            tables or {},
            timeout,
            headers,
            CallTypes(result_type, types),
            state,
        )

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
        response: call_pb2.CheckResponse = self._call("Check", call_pb2.CheckRequest(job=job))
        return response

    def list_pipelines(self) -> call_pb2.ListPipelinesResponse:
        response: call_pb2.ListPipelinesResponse = self._call(
            "ListPipelines", call_pb2.ListPipelinesRequest()
        )
        return response

    def close(self) -> None:
        self._channel.close()

    def __exit__(self, *_: object) -> None:
        self.close()

    def _wait_for_server(self, deadline: float | None) -> None:
        with suppress(grpc.RpcError):
            self._probe(deadline)

    def _call(
        self,
        name: str,
        request: object,
        timeout: float | None = None,
        headers: Headers | None = None,
    ) -> Any:
        deadline = deadline_after(timeout)
        try:
            try:
                return self._method(name)(request, **self._settings(deadline, headers))
            except grpc.RpcError as failure:
                if failure.code() != grpc.StatusCode.UNAVAILABLE:
                    raise
            # No unary call changes anything on the server, so it is safe to try again.
            self._wait_for_server(deadline)
            return self._method(name)(request, **self._settings(deadline, headers))
        except grpc.RpcError as failure:
            raise from_grpc(failure) from None
