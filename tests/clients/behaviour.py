"""The Python client's own tests. test_clients.py runs them where it is installed."""

import asyncio
import io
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
SECRET = {"password": "hunter2"}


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
        for wrong in (float("nan"), Decimal("Infinity"), {1}):
            self.assertRaises(
                (ValueError, TypeError), self.client.transform, "- none", [{"v": wrong}]
            )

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
        self.assertEqual(self.client.list_pipelines().pipelines[0].name, "large")
        self.assertEqual(self.client.check("- stack: t").tables, ["t"])

    def test_errors_are_typed(self):
        with self.assertRaises(sluice.PipelineError) as caught:
            self.client.transform("\n- filtr: a", [])
        self.assertEqual((caught.exception.line, caught.exception.code), (2, "INVALID_ARGUMENT"))
        self.assertRaises(sluice.NotFoundError, self.client.transform, "absent", [])
        with self.assertRaises(sluice.RecordError) as caught:
            self.client.transform("- filter: keep", [LARGE] * 5000 + [{"keep": 1}] + [LARGE] * 5000)
        self.assertEqual(caught.exception.position, 5001)
        self.assertRaises(
            sluice.DeadlineError,
            self.client.transform,
            "- filter_js: r => { for (;;); }",
            [{}],
            timeout=0.5,
        )

    def test_a_distinct_warning_is_logged_once_without_the_record(self):
        with self.assertLogs("sluice", "WARNING") as logs:
            for count in (1, 2):
                self.client.transform("- map: {remove: pasword}", [SECRET] * count)
                list(self.client.stream("- map: {remove: passwor}", [SECRET] * count))
        self.assertEqual(len(logs.output), 2)
        self.assertRegex(logs.output[0], "step 1:map: .*`pasword`")
        self.assertNotRegex(str(logs.output), "password|hunter2")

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

    def test_a_broken_source_is_not_the_end_of_the_input(self):
        results = self.client.stream(COUNT, broken_source())
        self.assertRaises(KeyError, next, results)
        self.assertRaises(sluice.SluiceError, lambda: results.report)

    def test_a_session_that_failed_or_was_dropped_is_closed(self):
        session = self.client.open("- filter: n")
        self.assertRaises(sluice.RecordError, session.transform, [{"n": 1}])
        self.assertRaises(sluice.UnavailableError, session.transform, [{"n": True}])
        for _ in range(100):
            self.client.open(COUNT).transform([{}])

    def test_a_file_and_a_small_input_with_a_large_result(self):
        rows = io.BytesIO(b'[\n{"k": 1}' + b',\n{"k": 1}' * 499 + b"]")
        result = self.client.transform(
            "- join: {table: t, key: k, into: row}", [{"k": 1}] * 500, tables={"t": rows}
        )
        self.assertEqual(len(result.records), 250_000)

    def test_a_restart_is_an_error_and_the_next_call_works(self):
        with self.client.open(COUNT) as session:
            self.assertEqual(session.transform([{}], id="a").report.id, "a")
            self.server.kill()
            self.server.wait()
            self.assertRaises(sluice.UnavailableError, session.transform, [{}])
        self.serve()
        self.assertEqual(self.client.transform(COUNT, [{}]).records, [{"n": 1}])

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

    async def test_a_distinct_warning_is_logged_once(self):
        with self.assertLogs("sluice", "WARNING") as logs:
            for count in (1, 2):
                await self.client.transform("- map: {remove: pssword}", [SECRET] * count)
                async with self.client.open("- map: {remove: passwrd}") as session:
                    await session.transform([SECRET] * count)
        self.assertEqual(len(logs.output), 2)

    async def test_an_idle_source_holds_no_record_back(self):
        async def source():
            yield {}
            await asyncio.Event().wait()

        async with self.client.stream("- none", source()) as results:
            self.assertEqual(await anext(results), {})

    async def test_errors(self):
        with self.assertRaises(KeyError):
            await anext(self.client.stream(COUNT, broken_source()))
        for _ in range(20):
            with self.assertRaises(sluice.RecordError):
                await self.client.transform("- filter: keep", [{"keep": 1}] + [LARGE] * 5000)
        with self.assertRaises(TimeoutError):
            await asyncio.wait_for(
                anext(self.client.stream("- filter_js: r => { for (;;); }", [{}])), 0.5
            )

    async def test_a_restart_is_an_error_and_the_next_call_works(self):
        async with self.client.open(COUNT) as session:
            results = await asyncio.gather(*(session.transform([{}] * n) for n in range(3)))
            self.assertEqual([result.records[0]["n"] for result in results], [0, 1, 2])
            self.server.kill()
            self.server.wait()
            with self.assertRaises(sluice.UnavailableError):
                await session.transform([{}])
        self.serve()
        self.assertEqual((await self.client.transform(COUNT, [{}])).records, [{"n": 1}])


class GuardedTest(WithServer, unittest.TestCase):
    def test_tls_and_a_token(self):
        address = os.environ["TLS_ADDRESS"]
        self.serve(
            "--listen",
            address,
            *"--tls-cert s.crt --tls-key s.key --tls-client-ca s.crt --token-file token".split(),
        )
        tls = sluice.Tls(*(Path(name).read_bytes() for name in ("s.crt", "s.crt", "s.key")))
        with sluice.Client(address, tls=tls, token="secret", connect_timeout=20) as client:
            self.assertEqual(list(client.stream("- none", [{}])), [{}])
        with (
            sluice.Client(address, tls=tls) as client,
            self.assertRaisesRegex(sluice.SluiceError, "token"),
        ):
            client.transform("- none", [])


if __name__ == "__main__":
    unittest.main()
