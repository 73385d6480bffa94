"""What the two clients have in common.

Logic that waits is written once, as coroutines that pass each piece of I/O through `outcome`. The
asyncio client awaits them. The blocking client's I/O never suspends them, so `run_blocking` needs
no event loop.
"""

import os
import time
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Coroutine, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from functools import partial
from itertools import chain
from operator import methodcaller
from typing import Any, Generic, TypeVar, cast

import grpc
from google.protobuf.message import Message

from sluice import _messages
from sluice._errors import SluiceError, from_grpc, needs_stream
from sluice._messages import FLUSH, Receiver, Result
from sluice._types import CallTypes
from sluice.v1 import call_pb2, record_pb2

Headers = Mapping[str, str]
_T = TypeVar("_T")
_Records = TypeVar("_Records")

_OPTIONS = [
    ("grpc.max_receive_message_length", -1),
    # A sidecar is never behind the proxy that the service uses for the outside.
    ("grpc.enable_http_proxy", 0),
    # gRPC repeats a call that never reached the server, and keeps at most this much of it for that.
    ("grpc.per_rpc_retry_buffer_size", 1024 * 1024),
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 500),
    # Or gRPC reads many megabytes ahead of a slow consumer.
    ("grpc.http2.bdp_probe", 0),
    ("grpc.http2.lookahead_bytes", 1024 * 1024),
]


@dataclass(frozen=True)
class Tls:
    """PEM text: who signed the server's certificate (default: the system's), and the caller's own."""

    ca: bytes | None = None
    cert: bytes | None = None
    key: bytes | None = None


class Connection:
    _grpc: Any  # The module `grpc` or `grpc.aio`.

    def __init__(
        self,
        address: str | None = None,
        *,
        token: str | None = None,
        tls: Tls | None = None,
        connect_timeout: float = 2,
        parse_float: Callable[[str], object] = Decimal,
    ) -> None:
        """`address` is `host:port` or `unix:PATH`. Default: $SLUICE_ADDRESS, or 127.0.0.1:50051.

        A call waits `connect_timeout` seconds for a server that is starting. `parse_float` reads
        the results' numbers that are not integers; `float` is faster, and may round.
        """
        address = address or os.environ.get("SLUICE_ADDRESS") or "127.0.0.1:50051"
        if tls is None:
            self._channel = self._grpc.insecure_channel(address, _OPTIONS)
        else:
            credentials = grpc.ssl_channel_credentials(tls.ca, tls.key, tls.cert)
            self._channel = self._grpc.secure_channel(address, credentials, _OPTIONS)
        self._headers = {"authorization": f"Bearer {token.strip()}"} if token else {}
        self._connect_timeout = connect_timeout
        self._parse_float = parse_float

    def _method(self, name: str) -> Any:
        kind = self._channel.stream_stream if name == "Stream" else self._channel.unary_unary
        return kind(
            f"/sluice.v1.TransformService/{name}",
            request_serializer=methodcaller("SerializeToString"),
            response_deserializer=getattr(call_pb2, f"{name}Response").FromString,
        )

    def _settings(self, deadline: float | None, headers: Headers | None) -> dict[str, Any]:
        metadata = [
            (name.lower(), value) for name, value in {**self._headers, **(headers or {})}.items()
        ]
        return {"timeout": seconds_until(deadline), "metadata": metadata}

    async def _wait_for_server(self, deadline: float | None) -> None:
        """A health check that waits for the connection. Its answer doesn't matter."""
        timeout = min(self._connect_timeout, (deadline or float("inf")) - time.monotonic())
        check = self._channel.unary_unary("/grpc.health.v1.Health/Check")
        with suppress(grpc.RpcError):
            await outcome(check(b"", timeout=max(timeout, 0), wait_for_ready=True))

    async def _call(
        self,
        name: str,
        request: object,
        timeout: float | None = None,
        headers: Headers | None = None,
    ) -> Any:
        method, deadline = self._method(name), deadline_after(timeout)
        try:
            try:
                return await outcome(method(request, **self._settings(deadline, headers)))
            except grpc.RpcError as failure:
                if failure.code() != grpc.StatusCode.UNAVAILABLE:
                    raise
            # No unary call changes anything on the server, so it is safe to try again.
            await self._wait_for_server(deadline)
            return await outcome(method(request, **self._settings(deadline, headers)))
        except grpc.RpcError as failure:
            raise from_grpc(failure) from None

    def _check(self, job: call_pb2.Job) -> Coroutine[Any, Any, call_pb2.CheckResponse]:
        return self._call("Check", call_pb2.CheckRequest(job=job))

    def _list_pipelines(self) -> Coroutine[Any, Any, call_pb2.ListPipelinesResponse]:
        return self._call("ListPipelines", call_pb2.ListPipelinesRequest())


class BaseSession(ABC, Generic[_Records]):
    _new_lock: Callable[[], Any]
    # Gives a data set's batches, in a form that `_collect` takes.
    _batches: Callable[[_Records, Mapping[str, _Records], CallTypes], Any]

    def __init__(
        self,
        client: Connection,
        job: call_pb2.Job,
        tables: Mapping[str, _Records],
        timeout: float | None,
        headers: Headers | None,
        types: CallTypes | None = None,
        state: bytes | None = None,
    ) -> None:
        self._client = client
        self._types = CallTypes() if types is None else types
        self._job: call_pb2.Job | None = job
        self._tables = tables
        self._state = state
        self._deadline = deadline_after(timeout)
        self._headers = headers
        self._is_closed = False
        self._turn = self._new_lock()

    @abstractmethod
    def close(self) -> Awaitable[None] | None: ...

    @abstractmethod
    def _collect(
        self, batches: Any, receiver: Receiver, ending: Message, timeout: float | None
    ) -> Awaitable[Result] | Result:
        """Sends the batches and the ending, and reads the responses up to the report."""

    @classmethod
    async def _transform_once(
        cls,
        client: Connection,
        job: call_pb2.Job,
        types: CallTypes,
        inputs: Iterator[record_pb2.Batch],
        timeout: float | None,
        headers: Headers | None,
    ) -> Result:
        """In a unary call if the data set fits in one, and else in a session of its own."""
        head, is_small = _messages.take_head(inputs)
        receiver = Receiver(client._parse_float, None, types)
        # A unary call may be repeated, so it writes no files.
        if is_small and not job.files:
            request = call_pb2.TransformRequest(job=types.sent_with(job), inputs=head)
            try:
                response = await client._call("Transform", request, timeout, headers)
                return receiver.take_whole(response)
            except SluiceError as error:
                if not needs_stream(error):
                    raise
        session = cls(client, job, {}, timeout, headers, types)
        try:
            return await outcome(session._collect(chain(head, inputs), receiver, FLUSH, None))
        finally:
            await outcome(session.close())

    async def _take_turn(
        self,
        records: _Records,
        tables: Mapping[str, _Records] | None,
        ending: Message,
        timeout: float | None,
    ) -> Result:
        """The caller holds `_turn`."""
        tables, self._tables = {**self._tables, **(tables or {})}, {}
        try:
            batches = self._batches(records, tables, self._types)
        except BaseException:
            await outcome(self.close())
            raise
        receiver = Receiver(self._client._parse_float, None, self._types)
        return await outcome(self._collect(batches, receiver, ending, timeout))

    async def _connect(self, deadline: float | None = None) -> Callable[..., Any]:
        """Waits for the server, and gives the function that starts the call."""
        client = self._client
        await client._wait_for_server(min(filter(None, (self._deadline, deadline)), default=None))
        return partial(client._method("Stream"), **client._settings(self._deadline, self._headers))

    def _opening(self) -> Iterable[Message]:
        """The job and the state, which go before any batch. After the first time, nothing."""
        if self._job is None:
            return ()
        job = call_pb2.StreamRequest(job=self._types.sent_with(self._job))
        state, self._job, self._state = self._state, None, None
        return chain([job], _messages.state_requests(state))


async def outcome(returned: Awaitable[_T] | _T) -> _T:
    return await returned if isinstance(returned, Awaitable) else returned


def run_blocking(steps: Coroutine[Any, Any, _T]) -> _T:
    try:
        steps.send(None)
    except StopIteration as end:
        return cast(_T, end.value)
    raise AssertionError("the blocking client's I/O suspended a coroutine")


def seconds_until(deadline: float | None) -> float | None:
    return None if deadline is None else max(deadline - time.monotonic(), 0)


def deadline_after(timeout: float | None) -> float | None:
    return None if timeout is None else time.monotonic() + timeout
