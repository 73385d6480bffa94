"""The indexes of a server's own tables."""

import re

import grpc
from harness import records, wait_for
from raw_calls import CallCase
from sluice.v1 import call_pb2, record_pb2

LOOKUP = "- lookup: {table: t, key: k, table_key: id, value: v, into: v}"


def table(rows, version=0):
    return "".join(f'{{"id":{n},"v":{version}}}\n' for n in range(rows))


class IndexesTest(CallCase):
    def start_server(self, *flags):
        self.server = self.serve("--config", "config", "--metrics", "127.0.0.1:0", *flags)
        self.connection = self.channel(self.server.address)

    def call(self, timeout=60, **job):
        """The result for one record, or None if the deadline passed."""
        request = call_pb2.TransformRequest(job=job, inputs=[record_pb2.Batch(json=b'{"k":2}')])
        method = self.connection.unary_unary("/sluice.v1.TransformService/Transform")
        try:
            answer = method(request.SerializeToString(), timeout=timeout)
        except grpc.RpcError as error:
            if error.code() == grpc.StatusCode.DEADLINE_EXCEEDED:
                return None
            raise
        return records(call_pb2.TransformResponse.FromString(answer).outputs[0].json.decode())[0]

    def memory(self):
        return float(re.search(r"^sluice_memory_bytes (.*)", self.server.metrics(), re.M)[1])

    def replace_table(self, text):
        self.write("next", text).rename(self.folder / "config/tables/t.jsonl")

    def test_an_index_is_known_by_the_names_of_its_parameters(self):
        self.write("config/tables/t.jsonl", '{"id":1,"v":"a"} {"id":2,"v":"b"}')
        self.start_server()
        steps = "steps: [lookup: {table: t, key: k, table_key: id + $off, value: v, into: v}]"
        for params, value in (("{off: 0, n: 1}", "b"), ("{n: 0, off: 1}", "a")):
            self.assertEqual(self.call(source=f"{{params: {params}, {steps}}}")["v"], value)

    def test_a_named_pipeline_has_its_index_before_its_first_call(self):
        self.write("config/tables/t.jsonl", table(200_000))
        self.start_server()
        without = self.memory()
        self.write("config/pipelines/p.yaml", LOOKUP)
        wait_for(lambda: "loaded" in self.server.log.read_text())
        self.assertGreater(self.memory(), without + 1_000_000)

    def test_a_build_outlives_its_caller_and_holds_up_no_other(self):
        self.write("config/tables/t.jsonl", table(30_000))
        self.start_server()
        self.call(source=LOOKUP)
        slow = LOOKUP.replace("id,", f'\'id + sum(split("{"x" * 1000}", ""), x => id * 0)\',')
        self.assertIsNone(self.call(source=slow, timeout=0.02))
        self.assertEqual(self.call(source=LOOKUP), {"k": 2, "v": 0})
        self.assertEqual(
            wait_for(lambda: self.call(source=slow, timeout=0.1), 120), {"k": 2, "v": 0}
        )

    def test_a_table_that_contradicts_itself_is_a_failed_reload(self):
        self.write("config/tables/t.jsonl", table(3))
        self.write("config/pipelines/p.yaml", LOOKUP)
        self.start_server()
        self.replace_table('{"id":2,"v":"secret"} {"id":2,"v":1}')
        wait_for(lambda: "rows 1 and 2 have one `id`" in self.server.log.read_text())
        self.assertNotIn("secret", self.server.log.read_text())
        self.assertEqual(self.call(name="p")["v"], 0)
        start = self.sluice("serve", "--listen", "127.0.0.1:0", "--config", "config", code=2)
        self.assertIn("contradicts itself", start.stderr)
        # The table fits a pipeline that changes after it.
        self.write("config/pipelines/p.yaml", "- join: {table: t, key: k, table_key: id}")
        wait_for(lambda: self.call(name="p")["v"] == "secret")

    def test_parameters_that_an_index_does_not_read_build_no_other(self):
        self.write("config/tables/t.jsonl", table(100_000))
        self.start_server()
        source = "{params: {n: 0}, steps: [lookup: {table: t, key: k, table_key: id, into: r}]}"
        self.call(source=source)
        before = self.memory()
        for n in range(10):
            self.call(source=source, params_json=f'{{"n": {n}}}')
        self.assertLess(self.memory(), before + 2_000_000)

    def test_indexes_give_way_when_memory_is_short(self):
        self.write("config/tables/t.jsonl", table(200_000))
        self.start_server("--memory", "48MiB")
        source = f"{{params: {{n: 0}}, steps: [{LOOKUP[2:].replace('id,', 'id - $n,')}]}}"
        for n in range(20):
            self.assertEqual(self.call(source=source, params_json=f'{{"n": {n}}}')["v"], 0)

    def test_idle_streams_keep_no_old_version(self):
        self.write("config/tables/t.jsonl", table(200_000))
        self.write("config/pipelines/p.yaml", LOOKUP)
        self.start_server()
        stream = self.stream(self.connection, {"name": "p"})
        stream.send(batch={"json": b'{"k": 2}'})
        stream.send(flush={})
        while not stream.receive().HasField("report"):
            pass
        with_table = self.memory()
        self.replace_table(table(3, version=1))
        wait_for(lambda: self.memory() < with_table - 5_000_000)
