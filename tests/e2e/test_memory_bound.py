"""Whatever callers ask for, resident memory stays within `--memory` and 64 MiB."""

import json
import unittest
from concurrent.futures import ThreadPoolExecutor

import grpc
from harness import SANITIZED, wait_for
from raw_calls import CallCase, transform

MIB = 1 << 20


def numbered(template, count):
    """Batches of `count` records in all, each the template with its number for `#`."""
    each = max(1, MIB // (len(template) + 16))
    for first in range(0, count, each):
        numbers = range(first, min(first + each, count))
        yield {"json": b"\n".join(template.replace(b"#", b"%d" % n) for n in numbers)}


def one_record(start, filling, mib, end):
    yield {"json": start, "continues": True}
    for _ in range(mib):
        yield {"json": filling * (MIB // len(filling)), "continues": True}
    yield {"json": end}


def table(batches):
    return ({"name": "t", **batch} for batch in batches)


@unittest.skipIf(SANITIZED, "sanitizers take memory of their own")
class MemoryBoundTest(CallCase):
    def setUp(self):
        super().setUp()
        self.server = self.serve("--memory", "256MiB", "--threads", "4")

    def tearDown(self):
        self.assertLess(self.server.peak_mib(), 256 + 64)
        self.assertEqual(transform(self.connect()), b"{}\n")

    def connect(self):
        return self.channel(self.server.address, ("grpc.max_receive_message_length", -1))

    def start(self, pipeline, *inputs):
        stream = self.stream(self.connect(), pipeline)
        for batches in inputs:
            for batch in batches:
                stream.send(batch=batch)
        return stream

    def finish(self, stream):
        """The number of results, or None if the call was refused for want of room."""
        stream.close()
        try:
            return sum(response.batch.json.count(b"\n") for response in stream.call)
        except grpc.RpcError as error:
            self.assertEqual(error.code().name, "RESOURCE_EXHAUSTED", error.details())
            return None

    def run_job(self, pipeline, *inputs):
        return self.finish(self.start(pipeline, *inputs))

    def test_unfinished_records_are_refused(self):
        unfinished = list(one_record(b'{"s":"', b"x", 60, b""))[:-1]
        streams = [self.start("- none", unfinished) for _ in range(10)]

        def refusal(stream):
            try:
                stream.receive()
            except grpc.RpcError as error:
                return error

        with ThreadPoolExecutor(10) as readers:
            outcomes = [readers.submit(refusal, stream) for stream in streams]
            # No more than four can fit.
            wait_for(lambda: sum(outcome.done() for outcome in outcomes) >= 6)
            refusals = [outcome.result() for outcome in outcomes if outcome.done()]
            for stream in streams:
                stream.call.cancel()
        for error in refusals:
            self.assertEqual(error.code().name, "RESOURCE_EXHAUSTED", error.details())
        self.assertTrue(any("--memory" in error.details() for error in refusals))

    def test_a_lambda_frees_what_it_no_longer_needs(self):
        ranks = "- map: {set: {a: 'map(a, x => length(filter(a, y => y < x)))'}}"
        record = {"a": list(range(10_000))}
        result = transform(self.connect(), ranks, json.dumps(record).encode())
        self.assertEqual(json.loads(result), record)

    def test_a_lambda_that_keeps_too_much_is_refused(self):
        squares = "- map: {set: {a: 'length(map(a, x => map(a, y => [x, y])))'}}"
        record = json.dumps({"a": list(range(10_000))}).encode()
        with self.assertRaises(grpc.RpcError) as caught:
            transform(self.connect(), squares, record)
        self.assertRegex(caught.exception.details(), "--memory|--max-record")

    def test_a_million_groups(self):
        totals = "{s: sum(k), top: max(p), n: count_distinct(p), all: list(p)}"
        records = numbered(b'{"k":#,"p":"#' + b"x" * 40 + b'"}', 1_000_000)
        self.assertEqual(
            self.run_job(f"- aggregate: {{by: k, totals: {totals}}}", records), 1_000_000
        )

    def test_many_calls_that_gather_at_once(self):
        records = list(numbered(b'{"k":#,"p":"' + b"x" * 200 + b'"}', 250_000))
        steps = ["sort: p", "group: k", "dedupe: {by: k, keep: last}", "dedupe"] * 2
        streams = [self.start(f"- {step}", records) for step in steps]
        with ThreadPoolExecutor(len(streams)) as readers:
            self.assertEqual(list(readers.map(self.finish, streams)), [250_000] * len(streams))

    def test_lists_past_the_size_of_a_record_are_refused(self):
        records = list(numbered(b'{"k":#,"p":"' + b"x" * 100 + b'"}', 1_000_000))
        for step in (
            "aggregate: {totals: {a: list($), b: list(p), c: 'join(p, \"\")'}}",
            "group: p",
            "join_array: {value: p, across_records: true}",
        ):
            with self.subTest(step), self.assertRaises(grpc.RpcError) as caught:
                stream = self.start(f"- {step}", records)
                stream.close()
                list(stream.call)
            self.assertRegex(caught.exception.details(), "--memory|--max-record")

    def test_a_table_larger_than_memory(self):
        rows = table(numbered(b'{"k":#,"p":"' + b"x" * 300 + b'"}', 1_000_000))
        records = numbered(b'{"k":#e2}', 10_000)
        self.assertEqual(self.run_job("- join: {table: t, key: k}", rows, records), 10_000)

    def test_a_join_whose_results_are_larger_than_memory(self):
        rows = table(numbered(b'{"k":1,"n":#,"p":"' + b"x" * 1000 + b'"}', 1000))
        records = numbered(b'{"k":1,"i":#,"q":"' + b"x" * 2000 + b'"}', 200)
        self.assertEqual(self.run_job("- join: {table: t, key: k}", rows, records), 200_000)

    def test_a_record_whose_values_are_far_larger_than_its_text(self):
        for filling in (b"0,", b"[],", b'{"a":0,"a":0},', b'"\\n",'):
            with self.subTest(filling):
                record = one_record(b'{"a":[', filling, 60, b"0]}")
                self.assertIn(self.run_job("- filter: length(a) > 0", record), (1, None))

    def test_a_text_that_functions_blow_up(self):
        for function in ("split(s, ',')", "upper(s)", "to_json(s)", "regex_replace(s, 'é,', 'b')"):
            with self.subTest(function):
                record = one_record(b'{"s":"', "é,".encode(), 40, b'"}')
                pipeline = f'{{on_error: reject, steps: [filter: "length({function}) > 0"]}}'
                self.assertIn(self.run_job(pipeline, record), (1, None))

    def test_one_large_message_of_tiny_or_bad_records(self):
        for start, filling in ((b" ", b"{}"), (b"[", b"1,"), (b"{}\n{}\n", b"1\n")):
            with self.subTest(start), self.assertRaises(grpc.RpcError):
                transform(self.connect(), "- filter: 'false'", start + filling * 20 * MIB)

    def test_hundreds_of_open_streams_spill(self):
        records = list(numbered(b'{"k":"customer-#","t":#}', 4000))
        steps = [
            "dedupe: k",
            "aggregate: {by: k, totals: {n: count(), t: max(t)}}",
            "aggregate: {by: k, window: {time: t, size: 1d, lateness: 1h}, totals: {n: count()}}",
            "annotate: {by: k, over: so_far, set: {n: count()}}",
            "sort: k",
        ]
        channel = self.connect()
        streams = []
        for number in range(600):
            stream = self.stream(channel, f"- {steps[number % len(steps)]}")
            for batch in records:
                stream.send(batch=batch)
            stream.send(checkpoint={})
            results = 0
            while not (response := stream.receive()).HasField("report"):
                results += response.batch.json.count(b"\n")
            streams.append((stream, results))
        for stream, _ in streams:
            stream.send(flush={})
        self.assertEqual({results + self.finish(stream) for stream, results in streams}, {4000})

    def test_pipelines_that_are_far_larger_compiled(self):
        def filled(text, size):
            return text * (size // len(text))

        for size in (200_000, 3_800_000):
            pipelines = [
                f"- filter: 'a in [{filled('1,', size)}1]'",
                f"- filter: '{filled('a<b||', size)}a'",
                f"- sort: '{filled('a,', size)}a'",
                f"tables: {{t: [{filled('{a: 1},', size)}{{}}]}}\nsteps: [none]",
                f"params: {{a: &a [{filled('1,', 2000)}1], b: [{filled('*a,', size // 800)}1]}}\n"
                "steps: [none]",
            ]
            for number, pipeline in enumerate(pipelines):
                with self.subTest(size=size, number=number):
                    outcome = self.run_job(pipeline, [{"json": b""}])
                    self.assertIn(outcome, (0,) if size < MIB else (0, None))

    def test_streams_that_rest_with_gathered_records(self):
        records = list(numbered(b'{"k":#,"p":"' + b"x" * 200 + b'"}', 10_000))
        channel = self.connect()
        streams = []
        for _ in range(200):
            stream = self.stream(channel, "- filter: {where: k >= 0, otherwise: end}\n- sort: k")
            for batch in [*records, {"json": b'{"k":-1}'}]:
                stream.send(batch=batch)
            self.assertEqual(stream.receive().batch.name, "end")
            streams.append(stream)
        self.assertEqual({self.finish(stream) for stream in streams}, {10_000})
