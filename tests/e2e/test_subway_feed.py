"""A real GTFS Realtime feed: proto2, with required fields, defaults and extensions."""

import json
import subprocess
import tempfile
import unittest

from harness import SHARED
from raw_calls import SERVICE, CallCase, call_pb2

DATA = SHARED / "data/nyct-gtfs"
FEED, ENTITY = "transit_realtime.FeedMessage", "transit_realtime.FeedEntity"
STANDARD, EXTENDED = "gtfs-realtime.proto", "nyct-subway.proto"


def setUpModule():
    if not DATA.is_dir():
        raise unittest.SkipTest("the public test data is absent; SLUICE_SHARED names its folder")


def descriptors(proto):
    with tempfile.NamedTemporaryFile() as out:
        flags = [f"-I{DATA}", "--include_imports", f"--descriptor_set_out={out.name}"]
        subprocess.run(["protoc", *flags, proto], check=True, capture_output=True)
        return out.read()


class SubwayFeedTest(CallCase):
    def setUp(self):
        super().setUp()
        self.feed = (DATA / "a_division.nyct.gtfsrt").read_bytes()
        self.call = self.channel(self.serve().address).unary_unary(
            SERVICE + "Transform",
            call_pb2.TransformRequest.SerializeToString,
            call_pb2.TransformResponse.FromString,
        )

    def transform(self, steps, proto, messages, types, encoding):
        job = {"source": steps, "descriptors": descriptors(proto), "types": types}
        request = call_pb2.TransformRequest(
            job=job | {"encoding": encoding}, inputs=[{"messages": {"messages": messages}}]
        )
        return self.call(request, timeout=60)

    def as_json(self, steps, messages, type_name):
        response = self.transform(steps, EXTENDED, messages, {"input": type_name}, "ENCODING_JSON")
        return [json.loads(line) for batch in response.outputs for line in batch.json.splitlines()]

    def as_messages(self, steps, proto, output):
        types = {"input": FEED, "output": output}
        response = self.transform(steps, proto, [self.feed], types, "ENCODING_MESSAGES")
        self.assertEqual(list(response.report.warnings), [])
        return [message for batch in response.outputs for message in batch.messages.messages]

    def test_counts(self):
        self.assertEqual(len(self.as_json("- redirect: entity", [self.feed], FEED)), 460)
        updates = "- redirect: entity[*].trip_update.stop_time_update"
        self.assertEqual(len(self.as_json(updates, [self.feed], FEED)), 6109)

    def test_comes_back_byte_for_byte(self):
        for proto in STANDARD, EXTENDED:
            self.assertEqual(self.as_messages("- none", proto, FEED), [self.feed])

    def test_extensions_survive_without_their_descriptors(self):
        for change in "", "- map: {set: {id: upper(id)}}\n":
            steps = f"- redirect: entity\n{change}- sort: {{by: [{{key: id, descending: true}}]}}"
            entities = self.as_json("- none", self.as_messages(steps, STANDARD, ENTITY), ENTITY)
            self.assertEqual(entities, self.as_json(steps, [self.feed], FEED))
            self.assertIn("nyct_trip_descriptor]", json.dumps(entities))
