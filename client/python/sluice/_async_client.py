"""The asyncio client. Its methods are those of the blocking one, and also take async iterables."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterable, AsyncIterator, Iterable, Mapping
from contextlib import AbstractAsyncContextManager, aclosing, suppress
from datetime import datetime
from typing import Any

import grpc
from google.protobuf.message import Message

from sluice import _messages
from sluice._connection import BaseSession, Connection, Headers
from sluice._errors import closed, from_grpc, timed_out, unfinished
from sluice._messages import FLUSH, Input, Item, OnOutput, Part, Pipeline, Receiver, Result
from sluice._server_files import ServerOutputs
from sluice._sources import BySource, Sources
from sluice._types import CallTypes, ResultType, Types
from sluice.v1 import call_pb2, record_pb2, report_pb2

AsyncPart = Part | AsyncIterable[Item]
AsyncRecords = AsyncPart | BySource[AsyncPart]
AsyncTables = Mapping[str, AsyncRecords]


async def _from_async(
    batcher: _messages.Batcher, records: AsyncIterable[Item]
) -> AsyncGenerator[record_pb2.Batch, None]:
    """A task of its own reads the source, so that no record waits for the next one."""
    full: asyncio.Queue[record_pb2.Batch] = asyncio.Queue(1)
    news = asyncio.Event()

    async def read() -> None:
        async for record in records:
            news.set()
            if batcher.add(record):
                await full.put(batcher.take())
                await full.join()

    reader = asyncio.create_task(read())
    reader.add_done_callback(lambda _: news.set())
    try:
        while not reader.done():
            await news.wait()
            news.clear()
            if not full.empty():
                yield full.get_nowait()
                full.task_done()
            elif batcher:
                yield batcher.take()
        reader.result()
        yield batcher.take()
    finally:
        reader.cancel()


async def _peek(name: str, records: AsyncIterable[Item], types: CallTypes) -> AsyncIterable[Item]:
    rest = aiter(records)
    head = []
    with suppress(StopAsyncIteration):
        head.append(await anext(rest))
        types.see(name, head[0])

    async def whole() -> AsyncIterator[Item]:
        for first in head:
            yield first
            async for record in rest:
                yield record

    return whole()


def _batches(
    records: AsyncRecords, tables: AsyncTables | None, types: CallTypes
) -> AsyncGenerator[record_pb2.Batch, None]:
    """Learns the types of lists at once, and in a call that has some, the others before any batch."""
    return _each_batch(_messages.peeked_inputs(records, tables, types), types)


async def _each_batch(
    inputs: list[Input], types: CallTypes
) -> AsyncGenerator[record_pb2.Batch, None]:
    for each in inputs:
        if types and each.name not in types.inputs and isinstance(each.records, AsyncIterable):
            each.records = await _peek(each.name, each.records, types)
    for each in inputs:
        if isinstance(each.records, AsyncIterable):
            batcher = _messages.Batcher(each.name, each.source, types)
            async with aclosing(_from_async(batcher, each.records)) as batches:
                async for batch in batches:
                    yield batch
        else:
            for batch in _messages.batches(each.name, each.records, types, each.source):
                yield batch


async def _as_async(batches: Iterable[record_pb2.Batch]) -> AsyncIterator[record_pb2.Batch]:
    for batch in batches:
        yield batch


class AsyncResults(AsyncIterator[Any], AbstractAsyncContextManager["AsyncResults"]):
    """As Results."""

    def __init__(self, records: AsyncGenerator[Any, None], receiver: Receiver) -> None:
        self._records = records
        self._receiver = receiver

    async def __anext__(self) -> Any:
        return await anext(self._records)

    @property
    def outputs(self) -> dict[str, list[Any]]:
        return self._receiver.outputs

    @property
    def report(self) -> report_pb2.Report:
        return self._receiver.result([]).report

    async def __aexit__(self, *_: object) -> None:
        await self._records.aclose()


class AsyncSession(BaseSession[AsyncRecords], AbstractAsyncContextManager["AsyncSession"]):
    """As Session."""

    _new_lock = asyncio.Lock
    _batches = staticmethod(_batches)
    _call: Any = None

    async def transform(
        self,
        records: AsyncRecords,
        *,
        tables: AsyncTables | None = None,
        id: str = "",
        timeout: float | None = None,
    ) -> Result:
        ending = _messages.flush(id)
        async with self._turn:
            return await self._take_turn(records, tables, ending, timeout)

    async def send(
        self,
        records: AsyncRecords = (),
        *,
        tables: AsyncTables | None = None,
        id: str = "",
        save: bool = True,
        clock: datetime | None = None,
        idle: Iterable[str] = (),
        timeout: float | None = None,
    ) -> Result:
        ending = _messages.checkpoint(id, save, clock, idle)
        async with self._turn:
            return await self._take_turn(records, tables, ending, timeout)

    async def _collect(
        self,
        batches: Iterable[record_pb2.Batch] | AsyncIterable[record_pb2.Batch],
        receiver: Receiver,
        ending: Message,
        timeout: float | None,
    ) -> Result:
        if not isinstance(batches, AsyncIterable):
            batches = _as_async(batches)
        results = self._run(batches, receiver, ending)
        try:
            async with asyncio.timeout(timeout) as limit:
                return receiver.result([record async for record in results])
        except TimeoutError:
            # The source may raise one of its own.
            if limit.expired():
                raise timed_out() from None
            raise

    async def _write(self, batches: AsyncIterable[record_pb2.Batch], ending: Message) -> None:
        async def send(request: Message) -> bool:
            """False if the call is over. Reading it then tells why."""
            with suppress(grpc.RpcError, asyncio.InvalidStateError):
                await self._call.write(request)
                return True
            return False

        async def send_job() -> None:
            for request in self._opening():
                await send(request)

        try:
            # Otherwise the first records may yet show more types.
            if not self._types:
                await send_job()
            async for batch in batches:
                await send_job()
                if not await send(_messages.request_with(batch)):
                    return
        except BaseException:
            # So that the server never sees a broken input end.
            self._call.cancel()
            raise
        await send(ending)

    async def _run(
        self, batches: AsyncIterable[record_pb2.Batch], receiver: Receiver, ending: Message = FLUSH
    ) -> AsyncGenerator[Any, None]:
        if self._is_closed:
            raise closed()
        # Until this data set has ended well.
        self._is_closed = True
        if self._call is None:
            start = await self._connect()
            self._call = start()
        writer = asyncio.create_task(self._write(batches, ending))
        try:
            while receiver.report is None:
                response = await self._call.read()
                if response is grpc.aio.EOF:
                    raise unfinished()
                for record in receiver.take(response):
                    yield record
            await writer
            self._is_closed = False
        except grpc.RpcError as failure:
            raise from_grpc(failure) from None
        except asyncio.CancelledError:
            if writer.done() and not writer.cancelled():
                writer.result()
            raise
        finally:
            if receiver.report is None:
                self._call.cancel()
                writer.cancel()

    async def close(self) -> None:
        self._is_closed = True
        if self._call is not None and not self._call.done() and not self._turn.locked():
            with suppress(grpc.RpcError, asyncio.InvalidStateError):
                await self._call.done_writing()
                await self._call.code()
        if self._call is not None:
            self._call.cancel()

    async def __aexit__(self, *_: object) -> None:
        await self.close()


class AsyncClient(Connection, AbstractAsyncContextManager["AsyncClient"]):
    """As Client, for one event loop. Cancelling a task cancels its call."""

    _grpc = grpc.aio

    async def transform(
        self,
        pipeline: Pipeline,
        records: AsyncRecords,
        *,
        tables: AsyncTables | None = None,
        params: Mapping[str, Any] | None = None,
        sources: Sources = (),
        result_type: ResultType | None = None,
        types: Types | None = None,
        server_outputs: ServerOutputs | None = None,
        timeout: float | None = None,
        headers: Headers | None = None,
    ) -> Result:
        job = _messages.job(pipeline, params, sources, server_outputs)
        seen = CallTypes(result_type, types)
        inputs = [batch async for batch in _batches(records, tables, seen)]
        return await AsyncSession._transform_once(self, job, seen, iter(inputs), timeout, headers)

    def stream(
        self,
        pipeline: Pipeline,
        records: AsyncRecords,
        *,
        tables: AsyncTables | None = None,
        params: Mapping[str, Any] | None = None,
        sources: Sources = (),
        result_type: ResultType | None = None,
        types: Types | None = None,
        server_outputs: ServerOutputs | None = None,
        on_output: OnOutput | None = None,
        timeout: float | None = None,
        headers: Headers | None = None,
    ) -> AsyncResults:
        seen = CallTypes(result_type, types)
        job = _messages.job(pipeline, params, sources, server_outputs)
        session = AsyncSession(self, job, {}, timeout, headers, seen)
        receiver = Receiver(self._parse_float, on_output, seen)

        async def results() -> AsyncGenerator[Any, None]:
            batches = _batches(records, tables, seen)
            async with session, aclosing(session._run(batches, receiver)) as main:
                async for record in main:
                    yield record

        return AsyncResults(results(), receiver)

    def open(
        self,
        pipeline: Pipeline,
        *,
        tables: AsyncTables | None = None,
        params: Mapping[str, Any] | None = None,
        sources: Sources = (),
        result_type: ResultType | None = None,
        types: Types | None = None,
        server_outputs: ServerOutputs | None = None,
        state: bytes | None = None,
        timeout: float | None = None,
        headers: Headers | None = None,
    ) -> AsyncSession:
        job = _messages.job(pipeline, params, sources, server_outputs)
        seen = CallTypes(result_type, types)
        return AsyncSession(self, job, tables or {}, timeout, headers, seen, state)

    async def check(
        self,
        pipeline: Pipeline,
        *,
        params: Mapping[str, Any] | None = None,
        sources: Sources = (),
        result_type: ResultType | None = None,
        types: Types | None = None,
    ) -> call_pb2.CheckResponse:
        job = CallTypes(result_type, types).sent_with(_messages.job(pipeline, params, sources))
        return await self._check(job)

    async def list_pipelines(self) -> call_pb2.ListPipelinesResponse:
        return await self._list_pipelines()

    async def close(self) -> None:
        await self._channel.close()

    async def __aexit__(self, *_: object) -> None:
        await self.close()
