"""What the two clients' connections have in common."""

import os
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from decimal import Decimal
from operator import methodcaller
from typing import Any

import grpc

from sluice.v1 import call_pb2

Headers = Mapping[str, str]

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

    def _probe(self, deadline: float | None) -> Any:
        """A health check that waits for the connection. Its answer doesn't matter."""
        timeout = min(self._connect_timeout, (deadline or float("inf")) - time.monotonic())
        check = self._channel.unary_unary("/grpc.health.v1.Health/Check")
        return check(b"", timeout=max(timeout, 0), wait_for_ready=True)


def seconds_until(deadline: float | None) -> float | None:
    return None if deadline is None else max(deadline - time.monotonic(), 0)


def deadline_after(timeout: float | None) -> float | None:
    return None if timeout is None else time.monotonic() + timeout
