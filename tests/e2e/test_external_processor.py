"""What a real Envoy can't be made to send. tests/mesh has the rest."""

import gzip
import shutil
import struct

import grpc
from harness import ROOT, Case, generated

CONFIG = ROOT / "examples/service/config"
envoy = generated(ROOT / "server/mesh/ext_proc.proto")
people = generated(CONFIG / "types/people.proto")
BUFFERED = {"response_body_mode": "BUFFERED"}
STREAMED = {"response_body_mode": "FULL_DUPLEX_STREAMED"}
SCRUB = [("sluice-response", "scrub")]
GRPC = {"content-type": "application/grpc", "grpc-encoding": "gzip"}


def header_map(pairs):
    values = [{"key": key.encode(), "raw_value": value.encode()} for key, value in pairs.items()]
    return {"headers": values}


def request(pairs, ends=True):
    return {"request_headers": {"headers": header_map(pairs), "end_of_stream": ends}}


def headers(more=None):
    pairs = {":status": "200", "content-type": "application/json"} | (more or {})
    return {"response_headers": {"headers": header_map(pairs)}}


def body(data, ends=True):
    return {"response_body": {"body": data, "end_of_stream": ends}}


def frame(message, flag=0):
    return struct.pack(">BI", flag, len(message)) + message


class ExternalProcessorTest(Case):
    def setUp(self):
        super().setUp()
        shutil.copytree(CONFIG, self.folder / "config")
        self.write("config/pipelines/role.yaml", "{params: {role: admin}, steps: [none]}")
        server = self.serve("--config", "config", "--max-record", "64KiB")
        self.method = self.enterContext(grpc.insecure_channel(server.address)).stream_stream(
            "/envoy.service.ext_proc.v3.ExternalProcessor/Process",
            envoy.ProcessingRequest.SerializeToString,
            envoy.ProcessingResponse.FromString,
        )

    def process(self, *messages, modes=STREAMED, metadata=SCRUB):
        requests = [envoy.ProcessingRequest(**message) for message in messages]
        if modes is not None:
            requests[0].protocol_config.CopyFrom(envoy.ProtocolConfiguration(**modes))
        return list(self.method(iter(requests), metadata=metadata, timeout=60))

    def streamed(self, pieces, more_headers=None, pipeline="scrub"):
        """The new body, or the status in its place."""
        _, first, *rest = self.process(
            request({":path": "/people.v1.People/List"}),
            headers(more_headers),
            *(body(piece, ends=False) for piece in pieces),
            body(b""),
            metadata=[("sluice-response", pipeline)],
        )
        if first.HasField("immediate_response"):
            self.assertEqual(rest, [])
            return first.immediate_response.status.code
        self.assertTrue(first.HasField("response_headers"))
        chunks = [reply.response_body.response.body_mutation.streamed_response for reply in rest]
        self.assertEqual(
            [chunk.end_of_stream for chunk in chunks], [False] * (len(chunks) - 1) + [True]
        )
        return b"".join(chunk.body for chunk in chunks)

    def test_a_call_that_cannot_be_served_ends_with_an_error(self):
        for words, messages, options in [
            ("names no pipeline", [headers()], {"metadata": []}),
            ("exactly one value", [headers()], {"metadata": SCRUB * 2}),
            ("1.35", [headers()], {"modes": None}),
            ("observability_mode", [headers() | {"observability_mode": True}], {}),
            ("BUFFERED_PARTIAL", [headers()], {"modes": {"response_body_mode": 3}}),
            ("is unknown", [headers()], {"modes": {"response_body_mode": 99}}),
            ("in that order", [body(b"{}")], {}),
            (
                "in that order",
                [headers(), body(b"{}", ends=False), body(b"{}")],
                {"modes": BUFFERED},
            ),
            ("no headers, body or trailers", [{}], {}),
            ("before the end of a body", [headers()], {"modes": BUFFERED}),
            ("before the end of a body", [headers(), body(b"{}", ends=False)], {}),
        ]:
            with self.subTest(words), self.assertRaisesRegex(grpc.RpcError, words):
                self.process(*messages, **options)

    def test_where_a_body_is_cut_makes_no_difference(self):
        record, scrubbed = rb'{"a": "\\\"]{", "phone": [1]}', rb'{"a":"\\\"]{"}'
        person = people.Person(name="Jo" * 70, email="jo@x.org", phone="1").SerializeToString()
        masked = frame(people.Person(name="Jo" * 70, email="***@x.org").SerializeToString())
        for data, more_headers, expected in [
            (b"\xef\xbb\xbf " + record, {}, scrubbed),
            (b"[%s,%s] " % (record, record), {}, b"[%s,%s]" % (scrubbed, scrubbed)),
            (b"%s\n%s" % (record, record), {}, b"%s\n%s\n" % (scrubbed, scrubbed)),
            (b'{"b":[[%s],%s]}' % (record, record), {}, b'{"b":[[%s],%s]}' % (scrubbed, scrubbed)),
            (b"[%s] []" % record, {}, 502),
            (b"[%s,%s][%s]" % (record, record, record), {}, 502),
            (
                gzip.compress(b"[") + gzip.compress(record + b"]"),
                {"content-encoding": "gzip"},
                b"[%s]" % scrubbed,
            ),
            (frame(person) + frame(gzip.compress(person), 1), GRPC, masked * 2),
            (frame(person)[:-1], GRPC, 502),
            (frame(person, 1), GRPC, 502),
            (frame(person, 0x80), GRPC, 502),
            (frame(gzip.compress(person), 1), GRPC | {"grpc-encoding": "identity"}, 502),
            (frame(gzip.compress(person * 999), 1), GRPC, 502),
        ]:
            pipeline = "scrub-person" if "grpc-encoding" in more_headers else "scrub"
            for size in (1, 2, 7, 40, len(data)):
                with self.subTest(data=data, size=size):
                    pieces = [data[at : at + size] for at in range(0, len(data), size)]
                    self.assertEqual(self.streamed(pieces, more_headers, pipeline), expected)

    def test_messages_are_refused_for_want_of_the_requests_path(self):
        metadata = [("sluice-response", "scrub-person")]
        [reply] = self.process(headers(GRPC), body(frame(b"")), metadata=metadata)
        self.assertEqual(reply.immediate_response.status.code, 502)

    def test_trailers_do_not_stand_in_for_the_body_of_a_write(self):
        write = {":method": "POST", "content-type": "application/json"}
        for mode in ("BUFFERED", "FULL_DUPLEX_STREAMED"):
            *_, reply = self.process(
                request(write, ends=False),
                {"request_trailers": {"trailers": {}}},
                modes={"request_body_mode": mode},
                metadata=[("sluice-request", "scrub")],
            )
            self.assertEqual(reply.immediate_response.status.code, 400)

    def test_parameters_never_take_their_defaults_for_want_of_the_requests_headers(self):
        metadata = [("sluice-response", "role"), ("sluice-param-role", "x-role")]
        [reply] = self.process(headers(), body(b"{}"), metadata=metadata)
        self.assertEqual(reply.immediate_response.status.code, 502)
