"""A streaming call that reads while it writes, and leaves the caller's iterators on its thread."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import grpc
from google.protobuf.message import Message

from sluice._connection import seconds_until
from sluice._errors import SluiceError, from_grpc, timed_out, unfinished
from sluice.v1.call_pb2 import StreamResponse

_QUEUE = 4


class Duplex:
    def __init__(self, start: Callable[[Iterator[Message]], Any]) -> None:
        self._changed = threading.Condition()
        self._outbox: deque[Message] = deque()
        self._inbox: deque[StreamResponse] = deque()
        self._closed = False
        self._end: SluiceError | None = None
        self._call = start(self._requests())
        threading.Thread(target=self._read, daemon=True).start()

    def exchange(
        self, requests: Iterable[Message], deadline: float | None
    ) -> Iterator[StreamResponse]:
        """Sends the requests, and yields the responses up to a report."""
        for request in requests:
            while response := self._receive_or_send(request, deadline):
                yield response
        while response := self._receive_or_send(None, deadline):
            yield response
            if response.HasField("report"):
                return

    def cancel(self) -> None:
        self._call.cancel()

    def close(self, *, cancel: bool) -> None:
        # Cancelling first, so that the server never sees a broken input end.
        if cancel:
            self._call.cancel()
        with self._changed:
            self._closed = True
            self._changed.notify_all()
            self._changed.wait_for(lambda: self._end is not None, timeout=1)
        self._call.cancel()

    def _receive_or_send(
        self, request: Message | None, deadline: float | None
    ) -> StreamResponse | None:
        with self._changed:
            self._changed.wait_for(
                lambda: self._inbox or self._end or (request and len(self._outbox) < _QUEUE),
                seconds_until(deadline),
            )
            if seconds_until(deadline) == 0:
                raise timed_out()
            self._changed.notify_all()
            if self._inbox:
                return self._inbox.popleft()
            if self._end:
                raise self._end
            if request:
                self._outbox.append(request)
            return None

    def _requests(self) -> Iterator[Message]:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._outbox or self._closed or self._end)
                if self._closed or self._end:
                    return
                request = self._outbox.popleft()
                self._changed.notify_all()
            yield request

    def _read(self) -> None:
        end = unfinished()
        try:
            for response in self._call:
                with self._changed:
                    self._changed.wait_for(lambda: len(self._inbox) < _QUEUE or self._closed)
                    self._inbox.append(response)
                    self._changed.notify_all()
        except grpc.RpcError as failure:
            end = from_grpc(failure)
        with self._changed:
            self._end = end
            self._changed.notify_all()
