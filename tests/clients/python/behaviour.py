"""What is particular to the Python client. test_clients.py runs this where it is installed."""

import asyncio
import itertools
import os
import resource
import sqlite3
import subprocess
import time
import unittest
from decimal import Decimal
from pathlib import Path

import sluice
from sluice.v1.pipeline_pb2 import Pipeline

COUNT = "- aggregate: {totals: {n: count()}}"
LARGE = {"keep": True, "text": "x" * 1000}
ENDLESS = "- filter_js: r => { for (;;); }"


def peak_mib():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def broken_source():
    yield from itertools.repeat(LARGE, 1000)
    raise KeyError("mine")


class WithServer:
    def serve(self, *flags):
        server = subprocess.Popen(
            [os.environ["SLUICE"], "serve", "--listen", os.environ["SLUICE_ADDRESS"], *flags],
            stderr=subprocess.DEVNULL,
        )
        self.addCleanup(server.wait)
        self.addCleanup(server.kill)
        return server


class BlockingTest(WithServer, unittest.TestCase):
    def setUp(self):
        self.server = self.serve("--config", "config", "--max-calls", "20", "--max-record", "1MiB")
        self.client = self.enterContext(sluice.Client(connect_timeout=20))

    def test_values_survive(self):
        record = {
            "id": 2**80,
            "price": Decimal("19.90"),
            "tiny": Decimal("1E-400"),
            "s": "é\n\ud800",
        }
        [result] = self.client.transform("- none", [record]).records
        self.assertEqual(repr(result), repr(record))

    def test_every_form_of_pipeline_and_records(self):
        typed = Pipeline(steps=[{"filter": {"where": "n > 1"}}])
        for pipeline in (
            "large",
            Path("config/pipelines/large.yaml"),
            [{"filter": "n > 1"}],
            typed,
        ):
            for records in (
                [{"n": 1}, {"n": 2}],
                [b'{"n": 1}', b'{"n": 2}'],
                b'[{"n": 1}, {"n": 2}]',
            ):
                self.assertEqual(self.client.transform(pipeline, records).records, [{"n": 2}])

    def test_a_bad_value_is_refused_with_its_place(self):
        for given in (list, iter):
            records = given([LARGE] * 1000 + [{"a": [None, float("nan")]}, LARGE])
            with self.assertRaises(ValueError) as caught:
                self.client.transform(COUNT, records)
            self.assertEqual(caught.exception.__notes__, ["in record 1001 of the input"])

    def test_a_poll_may_be_a_dict_of_several_forms(self):
        poll = sluice.BySource({"b": [{"n": 1}], "a": b'{"n": 2}', "c": iter([{"n": 3}])})
        result = self.client.transform("- none", poll, sources=poll.parts)
        self.assertEqual(result.records, [{"n": 1}, {"n": 2}, {"n": 3}])
        tables = {"t": sluice.BySource({})}
        result = self.client.transform("- join: {table: t, key: n}", [{"n": 1}], tables=tables)
        self.assertEqual(result.records, [])

    def test_mistakes_with_sources(self):
        with self.assertRaisesRegex(TypeError, "`sources` takes a list"):
            self.client.open("- none", sources="ab")
        with self.assertRaisesRegex(TypeError, "a list of .source, records. pairs"):
            sluice.BySource(itertools.groupby([{"p": "a"}], lambda record: record["p"]))
        with self.client.open("- none", sources=["a", "b"]) as session:
            with self.assertRaisesRegex(TypeError, "`idle` takes a list"):
                session.send(idle="ab")
            with self.assertRaises(TypeError) as caught:
                session.send(sluice.BySource({"a": [{}], "b": [{"n": {1}}]}))
            self.assertEqual(caught.exception.__notes__, ["in record 1 of b"])

    def test_a_source_may_reuse_its_record(self):
        def source():
            record = {}
            for record["n"] in range(3):
                yield record

        self.assertEqual(
            self.client.transform("- none", source()).records, [{"n": n} for n in range(3)]
        )

    def test_a_data_set_may_have_its_own_timeout(self):
        session = self.client.open("- filter_js: r => { while (r.stay); return true; }")
        self.assertEqual(session.transform([{}], timeout=60).records, [{}])
        self.assertRaises(sluice.DeadlineError, session.transform, [{"stay": 1}], timeout=0.2)
        self.assertRaises(sluice.UnavailableError, session.transform, [{}])

    def test_the_oldest_of_a_thousand_warnings_is_forgotten(self):
        with self.assertLogs("sluice") as logs:
            for number in (*range(1001), 1000, 1, 0):
                self.client.transform(f"- map: {{remove: key{number}}}", [{f"Key{number}": 1}])
        self.assertEqual(len(logs.output), 1002)
        self.assertIn("`key0`", logs.output[-1])

    def test_200_megabytes_in_flat_memory(self):
        before = peak_mib()
        count = 0
        for count, _ in enumerate(
            self.client.stream("- filter: keep", itertools.repeat(LARGE, 200_000)), 1
        ):
            if count == 1:
                time.sleep(1)
        self.assertEqual(count, 200_000)
        self.assertLess(peak_mib() - before, 64)

    def test_the_source_stays_on_the_callers_thread(self):
        rows = self.enterContext(sqlite3.connect(":memory:")).execute("SELECT 1 UNION SELECT 2")
        self.assertEqual(list(self.client.stream(COUNT, ({"n": n} for (n,) in rows))), [{"n": 2}])

    def test_there_is_no_report_after_a_broken_source(self):
        results = self.client.stream(COUNT, broken_source())
        self.assertRaises(KeyError, next, results)
        self.assertRaises(sluice.SluiceError, lambda: results.report)

    def test_a_session_that_was_dropped_is_closed(self):
        for _ in range(100):
            self.client.open(COUNT).transform([{}])

    def test_an_open_session_follows_reloads_and_lets_the_server_stop(self):
        with self.client.open("moving") as session:
            self.assertEqual(session.transform([{}]).records, [{}])
            Path("config/pipelines/moving.yaml").write_text("- limit: 0")
            self.assertTrue(
                any(time.sleep(0.05) or not session.transform([{}]).records for _ in range(600))
            )
            self.server.terminate()
            self.assertEqual(self.server.wait(timeout=20), 0)
            self.assertRaises(sluice.UnavailableError, session.transform, [{}])


class AsyncTest(WithServer, unittest.IsolatedAsyncioTestCase):
    async def asyncSetUp(self):
        asyncio.get_running_loop().set_debug(False)
        self.server = self.serve()
        self.client = await self.enterAsyncContext(sluice.AsyncClient(connect_timeout=20))

    async def test_200_megabytes_in_flat_memory(self):
        async def source():
            for _ in range(200_000):
                yield LARGE

        before = peak_mib()
        results = self.client.stream("- filter: keep", source())
        self.assertEqual(sum([1 async for _ in results]), results.report.records_in)
        self.assertEqual(results.report.records_in, 200_000)
        self.assertLess(peak_mib() - before, 64)

    async def test_an_idle_source_holds_no_record_back(self):
        async def source():
            yield {}
            await asyncio.Event().wait()

        async with self.client.stream("- none", source()) as results:
            self.assertEqual(await anext(results), {})

    async def test_a_failed_write_never_hides_the_servers_error(self):
        for _ in range(20):
            with self.assertRaises(sluice.RecordError):
                await self.client.transform("- filter: keep", [{"keep": 1}] + [LARGE] * 5000)

    async def test_cancelling_a_task_ends_its_call(self):
        with self.assertRaises(TimeoutError):
            await asyncio.wait_for(anext(self.client.stream(ENDLESS, [{}])), 0.5)

    async def test_a_data_set_may_have_its_own_timeout(self):
        async with self.client.open(ENDLESS) as session:
            self.assertEqual((await session.transform([], timeout=60)).records, [])
            with self.assertRaises(sluice.DeadlineError):
                await session.transform([{}], timeout=0.2)
            with self.assertRaises(sluice.UnavailableError):
                await session.transform([])

    async def test_data_sets_take_turns(self):
        async with self.client.open(COUNT) as session:
            results = await asyncio.gather(*(session.transform([{}] * n) for n in range(3)))
            self.assertEqual([result.records[0]["n"] for result in results], [0, 1, 2])


if __name__ == "__main__":
    unittest.main()
