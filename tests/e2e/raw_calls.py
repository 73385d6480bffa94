"""Calls a server without Sluice's clients, which would hide what these tests look for."""

import queue
import socket
import struct

import grpc
from harness import Case

# ./sluice has only the client's generated messages, since the rest needs more than Debian has.
from sluice.v1 import call_pb2

SERVICE = "/sluice.v1.TransformService/"
WATCH = "/grpc.health.v1.Health/Watch"
SERVING, NOT_SERVING = b"\x08\x01", b"\x08\x02"


def request(pipeline="- none", json=b"{}"):
    message = call_pb2.TransformRequest(job={"source": pipeline}, inputs=[{"json": json}])
    return message.SerializeToString()


def transform(channel, *arguments, **options):
    """The JSON that comes back."""
    call = channel.unary_unary(SERVICE + "Transform")
    response = call(request(*arguments), timeout=60, **options)
    return b"".join(batch.json for batch in call_pb2.TransformResponse.FromString(response).outputs)


class Stream:
    def __init__(self, channel, pipeline="- none"):
        self.requests = queue.SimpleQueue()
        self.call = channel.stream_stream(
            SERVICE + "Stream",
            call_pb2.StreamRequest.SerializeToString,
            call_pb2.StreamResponse.FromString,
        )(iter(self.requests.get, None), timeout=120)
        self.send(job={"source": pipeline} if isinstance(pipeline, str) else pipeline)

    def send(self, **fields):
        self.requests.put(call_pb2.StreamRequest(**fields))

    def receive(self):
        return next(self.call)

    def close(self):
        self.requests.put(None)


class Http2:
    """A connection that sends only the frames that it is told to, and so never sees a GOAWAY coming."""

    DATA, HEADERS, SETTINGS, GOAWAY = 0, 1, 4, 7

    def __init__(self, address):
        self.socket = connect(address)
        self.file = self.socket.makefile("rb")
        self.socket.sendall(b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n")
        self.send(self.SETTINGS, 0, 0, b"")
        self.await_frame(self.SETTINGS)

    def close(self):
        self.file.close()
        self.socket.close()

    def send(self, kind, flags, stream, payload):
        head = len(payload).to_bytes(3) + struct.pack(">BBI", kind, flags, stream)
        self.socket.sendall(head + payload)

    def await_frame(self, kind):
        while head := self.file.read(9):
            payload = self.file.read(int.from_bytes(head[:3]))
            if head[3] == kind:
                return payload
        raise AssertionError("the server closed the connection")

    def call(self, method, message):
        end_stream, end_headers = 1, 4
        headers = {":method": "POST", ":scheme": "http", ":path": method, ":authority": "sluice"}
        headers |= {"content-type": "application/grpc", "te": "trailers"}
        block = "".join(f"\0{len(k):c}{k}{len(v):c}{v}" for k, v in headers.items())
        self.send(self.HEADERS, end_headers, 1, block.encode())
        self.send(self.DATA, end_stream, 1, struct.pack(">BI", 0, len(message)) + message)
        return self.await_frame(self.DATA)[5:]


def connect(address):
    host, port = address.rsplit(":", 1)
    return socket.create_connection((host, int(port)), timeout=30)


class CallCase(Case):
    def channel(self, address, *options):
        options = [("grpc.use_local_subchannel_pool", 1), *options]
        return self.enterContext(grpc.insecure_channel(address, options))

    def stream(self, channel, *arguments):
        stream = Stream(channel, *arguments)
        self.addCleanup(stream.close)
        return stream

    def assert_fails(self, code, function, *arguments, **options):
        with self.assertRaises(grpc.RpcError) as caught:
            function(*arguments, **options)
        self.assertEqual(caught.exception.code().name, code, caught.exception.details())
        return caught.exception.details()
