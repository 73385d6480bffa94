import datetime
import json
import os
import random
import tempfile
import time
import unittest
import warnings
from decimal import Decimal
from functools import partial
from unittest import mock

import cluster
import sluice
import sluice.spark
from crowded import CrowdedClient
from doomed import DoomedClient
from google.protobuf.json_format import MessageToDict, Parse
from harness import ROOT, SLUICE, Case, blocks, records
from pyspark.sql import functions as f
from sluice.spark._sidecar import sidecar
from sluice.v1.report_pb2 import Report

PIPELINES = {
    "filter, map and scripts": """
        on_error: reject
        params: {least: 0}
        steps:
          - filter: {where: total > $least, otherwise: small}
          - map: {set: {net: total * 0.9, per: total / (id % 50)}}
          - filter_js: (item, idx) => idx % 3 != 1
          - foreach_js: "(item, idx) => ({...item, idx})"
        """,
    "join and aggregate": """
        on_error: reject
        steps:
          - join: {table: customers, key: customer, unmatched: strangers}
          - aggregate:
              by: name
              totals: {sum: sum(total), first: first(id), last: last(big), ids: list(id)}
          - foreach_js: "(item, idx) => ({...item, idx})"
        """,
    "full join and group": """
        - join: {table: customers, key: customer, kind: full}
        - group: {by: customer, count_into: size}
        """,
    "nested records": """
        on_error: reject
        steps:
          - validate: {has an e-mail: not is_blank(email)}
          - select: {id, email, lines: '[{customer, total}, {customer: day + 10, total: 1}]'}
          - each:
              array: lines
              steps:
                - join: {table: customers, key: customer, unmatched: strangers}
                - tally: {totals: {seen: sum(total)}}
                - sort: total desc
          - route: {tens: id % 10 == 0}
          - append: customers
          - rewrite: {path: $..email, with: e => sha256(e)}
        """,
    "reports": """
        on_error: reject
        steps:
          - annotate: {by: customer, over: so_far, last: 3, set: {recent: sum(total)}}
          - annotate: {by: day, set: {middle: median(recent), later: next(id)}}
          - lookup: {table: customers, as_of: {time: day, table_time: customer}, value: name, into: name, on_missing: keep}
          - unpivot: {fields: [recent, middle], name_into: measure}
          - spread: {by: name, name: measure, value: stddev(value)}
        """,
    "dedupe and sort": """
        - dedupe: {by: lower(email), keep: newest, time: day, audit: merged}
        - sort: [{key: day, descending: true}]
        - limit: {count: 20, by: day}
        """,
}


def setUpModule():
    global spark
    folder = unittest.enterModuleContext(tempfile.TemporaryDirectory())
    # No job can bring more than this to the driver.
    spark = cluster.start(folder, SLUICE, {"spark.driver.maxResultSize": "1m"})
    unittest.addModuleCleanup(spark.stop)


def orders(count, padding=0):
    choose = random.Random(1).choice
    for n in range(1, count + 1):
        email = json.dumps(choose([f"{choose('aA')}{choose(range(300))}@x.example"] * 9 + [" "]))
        customer = choose([*range(60), "null", "7.0"])
        total = choose([f"{choose(range(200))}.{choose(range(100)):02}"] * 30 + ["null", '"5"'])
        yield (
            f'{{"id":{n},"big":{2**70 + n},"customer":{customer},"total":{total},'
            f'"email":{email},"day":{choose(range(9))},"é":"{"x" * padding}"}}'
        )


CUSTOMERS = [f'{{"customer":{n % 70},"name":"c{n % 25}"}}' for n in range(10, 95)]


def ledger(message):
    report = MessageToDict(message)
    for step in report["steps"]:
        for measured in ("time", "peakMemoryBytes", "spilledBytes"):
            step.pop(measured, None)
    return {field: value for field, value in report.items() if field != "warnings"}


class SparkTest(Case):
    def lines(self, frame):
        """By way of files, which keep the order and spare the driver."""
        folder = self.folder / f"written{random.random()}"
        frame.write.text(str(folder))
        return "".join(part.read_text() for part in sorted(folder.glob("part-*")))

    def frame(self, lines, partitions):
        rows = spark.sparkContext.parallelize([(line,) for line in lines], partitions)
        return sluice.spark.JsonText(spark.createDataFrame(rows, "json string"))

    def assert_as_one_server(self, result, pipeline, source, *flags):
        flags += tuple(f"--output={name}={name}.out" for name in result.outputs)
        expected = self.run_pipeline(pipeline, source, "--report=report", *flags).stdout
        self.assertTrue(expected)
        self.assertEqual(self.lines(result.records).split("\n"), expected.split("\n"))
        for name, frame in result.outputs.items():
            expected = (self.folder / f"{name}.out").read_text()
            self.assertEqual(self.lines(frame).split("\n"), expected.split("\n"), name)
        report = Parse((self.folder / "report").read_text(), Report())
        self.assertEqual(ledger(result.report), ledger(report))

    def test_there_are_two_executor_processes(self):
        def executor(_):
            time.sleep(1)
            return os.getppid()

        self.assertEqual(
            len(set(spark.sparkContext.range(4, numSlices=4).map(executor).collect())), 2
        )

    def test_it_gives_what_one_server_gives(self):
        lines = list(orders(2000))
        source = self.write("orders.jsonl", "\n".join(lines))
        customers = self.write("customers.jsonl", "\n".join(CUSTOMERS))
        for name, pipeline in PIPELINES.items():
            for partitions in (1, 2, 7):
                tables = {"customers": customers} if "customers" in pipeline else {}
                params = {"least": 20} if "least" in pipeline else {}
                flags = [f"--table={n}={v}" for n, v in tables.items()]
                flags += [f"--param={n}={v}" for n, v in params.items()]
                with (
                    self.subTest(name, partitions=partitions),
                    sluice.spark.transform(
                        self.frame(lines, partitions),
                        pipeline,
                        tables=tables,
                        params=params,
                        partitions=partitions,
                        # At 2 the table is broadcast, and otherwise it is shuffled.
                        broadcast_bytes=10**6 if partitions == 2 else 0,
                    ) as result,
                ):
                    self.assert_as_one_server(result, pipeline, source, *flags)

    def test_a_killed_sidecar_doubles_nothing_and_the_driver_gets_no_records(self):
        source = self.write("orders.jsonl", "\n".join(orders(40_000, padding=1000)))
        pipeline = "[filter: id % 10 != 0, sort: day]"
        spark.conf.set("spark.sql.files.maxPartitionBytes", "16m")
        self.addCleanup(spark.conf.unset, "spark.sql.files.maxPartitionBytes")
        connect = partial(DoomedClient, str(self.folder))
        with sluice.spark.transform(source, pipeline, partitions=2, connect=connect) as result:
            self.assertEqual(len(list(self.folder.glob("*/killed"))), 2)
            self.assertEqual(list(self.folder.glob("*/survived")), [])
            self.assert_as_one_server(result, pipeline, source)
            with self.assertRaisesRegex(Exception, "maxResultSize"):
                result.records.select(f.sha2("json", 512)).collect()

    def test_files_are_read_in_order_however_they_were_saved(self):
        self.write("in/a.jsonl", b'\xef\xbb\xbf{"n":1}\r\n \r\n\r\n{"n":2}')
        self.write("in/b.jsonl", b'{"n":3,"long":"%s"}\n{"n":"\xff"}\n{oops\n' % (b"x" * 999))
        self.write("in/c.jsonl", b'{"n":6}\r{"n":7}\r')
        pipeline = "{on_error: reject, steps: [foreach_js: '({n}, idx) => ({n, idx})']}"
        with sluice.spark.transform(self.folder / "in", pipeline) as result:
            found = [(r["n"], r["idx"]) for r in records(self.lines(result.records))]
            self.assertEqual(found, [(1, 0), (2, 1), (3, 2), (6, 3), (7, 4)])
            rejects = records(self.lines(result.outputs["rejects"]))
            self.assertEqual([reject["position"] for reject in rejects], [4, 5])
            self.assertEqual((result.report.records_in, result.report.rejected_input), (7, 2))

    def test_a_data_frame_keeps_its_digits_and_nulls(self):
        moment = datetime.datetime(2026, 1, 2, 3, 4, 5, 678901, datetime.UTC)
        frame = spark.createDataFrame(
            [(2**63 - 1, Decimal("0.1234567890123456789012"), None, moment, "x")],
            "id long, price decimal(30, 22), note string, at timestamp, `a.b` string",
        )
        pipeline = "- lookup: {table: t, key: id, value: n, into: n}"
        tables = {"t": [{"id": 2**63 - 1, "n": Decimal("1.10")}]}
        with sluice.spark.transform(frame, pipeline, tables=tables) as result:
            self.assertEqual(
                result.records.first().json,
                '{"id":9223372036854775807,"price":0.1234567890123456789012,"note":null,'
                '"at":"2026-01-02T03:04:05.678901Z","a.b":"x","n":1.10}',
            )

    def test_a_step_that_cannot_be_split_says_so_and_runs_even_on_nothing(self):
        pipeline = "[filter: n > 0, aggregate: {totals: {count: count_distinct(n)}}]"
        self.assertEqual(
            sluice.spark.explain(pipeline),
            {"1:filter": "where the records are", "2:aggregate": "in one partition"},
        )
        with self.assertWarnsRegex(sluice.spark.OnePartitionWarning, "2:aggregate"):
            result = sluice.spark.transform(self.write("empty.jsonl", ""), pipeline)
        with result:
            self.assertEqual(self.lines(result.records), '{"count":0}\n')

    def test_totals_are_shuffled_as_partial_totals(self):
        lines = list(orders(900))
        # Spark packs these into partitions by size, so out of their order.
        for number, (start, end) in enumerate([(0, 50), (50, 400), (400, 500), (500, 900)]):
            self.write(f"in/{number}.jsonl", "\n".join(lines[start:end]))
        source = self.write("orders.jsonl", "\n".join(lines))
        totals = (
            "{sum: sum(total), mean: avg(total), low: min(customer), a: first(id), z: last(big)}"
        )
        for steps, way in (
            (
                f"filter: id % 9 > 0, aggregate: {{by: customer, totals: {totals}}}",
                "shuffled by key",
            ),
            (f"sort: day, aggregate: {{totals: {totals}}}", "in one partition"),
        ):
            pipeline = f"{{on_error: reject, steps: [{steps}]}}"
            found = sluice.spark.explain(pipeline)["2:aggregate"]
            self.assertEqual(found, f"as partial totals, then {way}")
            with self.subTest(way), sluice.spark.transform(self.folder / "in", pipeline) as result:
                self.assert_as_one_server(result, pipeline, source)

    def test_failures_are_the_clients_typed_errors(self):
        data = self.frame(['{"n":1}', '{"n":2}', "{}", "{}"], 4)
        with self.assertRaisesRegex(sluice.PipelineError, "did you mean `filter`"):
            sluice.spark.transform(data, "- filtr: n > 1")
        with self.assertRaisesRegex(sluice.NotFoundError, "the table `t`"):
            sluice.spark.transform(data, "- join: {table: t, key: n}")
        with self.assertRaises(sluice.RecordError) as caught:
            sluice.spark.transform(data, "- map: {set: {m: n + 1}}")
        self.assertEqual((caught.exception.step, caught.exception.position), ("1:map", 3))
        with self.assertRaisesRegex(sluice.InputError, "table `t`.*position 2"):
            pipeline = "{on_error: reject, steps: [join: {table: t, key: n}]}"
            sluice.spark.transform(data, pipeline, tables={"t": [b"{}", b"{"]}, broadcast_bytes=0)
        with warnings.catch_warnings(action="ignore"), self.assertRaises(sluice.CheckError):
            sluice.spark.transform(data, "{steps: [tally: {totals: {n: count()}}], checks: n == 3}")

    def test_a_failure_is_the_one_that_one_server_meets_and_names_its_file(self):
        self.write("in/a.jsonl", '{"n":1}\n{"n":2,"v":1}')
        self.write("in/more/b.jsonl", '{"n":3,"v":1}\n{"n":4}')
        pipeline = "[sort: [{key: n, descending: true}], map: {set: {w: v + 1}}]"
        with self.assertRaisesRegex(sluice.RecordError, r"position 4.*record 2 of .*more/b.jsonl"):
            sluice.spark.transform(self.folder / "in", pipeline, partitions=4)

    def test_input_that_would_be_misread_is_refused(self):
        pipeline = "{on_error: reject, steps: [none]}"
        rows = [{"id": 1, "meta": [{}]}, {"id": 2}]
        spread = '{"a": [\n{"b": 1}\n]}'
        for text in (json.dumps(rows), json.dumps(rows, indent=2), spread):
            with self.subTest(text), self.assertRaisesRegex(sluice.InputError, "needs JSON Lines"):
                sluice.spark.transform(self.write("a.json", text), pipeline)
        with self.assertRaisesRegex(sluice.InputError, "two columns named `a`"):
            sluice.spark.transform(spark.sql("select 1 a, 2 a"), pipeline)

    def test_data_that_spark_would_skip_is_refused_at_any_depth(self):
        for number, name in enumerate(("_b.jsonl", "x/y/_b.jsonl", "x/_y/b.jsonl", "x/_b.log")):
            self.write(f"in{number}/a.jsonl", "{}")
            self.write(f"in{number}/{name}", "{}")
            for path in (self.folder / f"in{number}", self.folder / f"in{number}/*"):
                with self.subTest(path), self.assertRaisesRegex(sluice.InputError, f"skip.*{name}"):
                    sluice.spark.transform(path, "- none")
        for name in ("_b.jsonl", ".b.jsonl"):
            with self.subTest(name), self.assertRaisesRegex(sluice.InputError, f"skip.*{name}"):
                sluice.spark.transform(self.write(name, "{}"), "- none")

    def test_markers_are_skipped_and_warnings_are_logged(self):
        for name in ("_SUCCESS", "_temporary/0/a.jsonl", ".DS_Store", "_day=1/é 50%.jsonl"):
            self.write(f"in/{name}", '{"password": "secret"}')
        with (
            self.assertLogs("sluice") as logs,
            sluice.spark.transform(self.folder / "in", "- map: {remove: pasword}") as result,
        ):
            self.assertEqual(result.report.records_in, 1)
        [line] = logs.output
        self.assertIn("`pasword`", line)

    def test_an_overload_is_tried_again_but_a_large_record_is_not(self):
        address = self.serve("--max-calls", "1", "--max-record", "1KiB").address
        data = self.frame(["{}"], 1)
        attempts = self.folder / "attempts"

        def run(data, **crowding):
            attempts.write_text("")
            connect = partial(CrowdedClient, address, attempts, **crowding)
            return sluice.spark.transform(data, "- none", connect=connect)

        with run(data, crowded_attempts=1) as result:
            self.assertEqual(self.lines(result.records), "{}\n")
        with self.assertRaisesRegex(sluice.LimitError, "--max-calls"):
            run(data, crowded_attempts=99)
        self.assertEqual(attempts.read_text(), "0123")
        with self.assertRaisesRegex(sluice.LimitError, "--max-record"):
            run(self.frame([json.dumps({"text": "x" * 2000})], 1), crowded_attempts=0)
        self.assertEqual(set(attempts.read_text()), {"0"})

    def test_spark_connect_is_refused(self):
        with (
            mock.patch.dict(os.environ, SPARK_CONNECT_MODE_ENABLED="1"),
            self.assertRaisesRegex(NotImplementedError, "Spark Connect isn't supported"),
        ):
            sluice.spark.transform("in", "- none")

    def test_lost_partitions_come_back_the_same_or_fail(self):
        def lose_the_cache():
            blocks = spark._jvm.org.apache.spark.SparkEnv.get().blockManager().master()
            for number in spark._jsc.getPersistentRDDs():
                blocks.removeRdd(number, True)

        # Spark takes the larger file first, so there is no shuffle, whose files would outlast this.
        self.write("in/a.jsonl", '{"n": 0}\n{"n": 1}')
        self.write("in/b.jsonl", '{"n":2}\n{"n":3}')
        pipeline = "[filter: n + 1 > 0, foreach_js: '({n}, idx) => ({n, idx})']"
        with sluice.spark.transform(self.folder / "in", pipeline) as result:
            lose_the_cache()
            found = records(self.lines(result.records.coalesce(1)))
            self.assertEqual(found, [{"n": n, "idx": n} for n in range(4)])
            for changed in ('{"n":2}\n{"m":3}', '{"n":-2}\n{"n":3}'):
                self.write("in/b.jsonl", changed)
                lose_the_cache()
                with self.subTest(changed), self.assertRaisesRegex(Exception, "input change"):
                    self.lines(result.records)

    def test_a_closed_result_fails(self):
        with sluice.spark.transform(self.frame(["{}"], 1), "- none") as result:
            self.assertEqual(self.lines(result.records), "{}\n")
        with self.assertRaisesRegex(Exception, "after it was destroyed"):
            self.lines(result.records)

    def test_an_executor_uses_the_server_at_its_address(self):
        self.write("config/pipelines/own.yaml", "- none")
        address = self.serve("--config", "config").address

        def names(_):
            with mock.patch.dict(os.environ, SLUICE_ADDRESS=address), sidecar(None) as client:
                return [pipeline.name for pipeline in client.list_pipelines().pipelines]

        self.assertEqual(spark.sparkContext.range(1).map(names).collect(), [["own"]])

    def test_the_manuals_example(self):
        [code] = [code for page, code in blocks("python") if page == "scaling.md"]
        code = code.replace('"examples/', f'"{ROOT}/examples/')
        exec(code.replace('"spent"', f'"{self.folder}/spent"'), {})
        written = "".join(part.read_text() for part in sorted(self.folder.glob("spent/part-*")))
        self.assertEqual([r["name"] for r in records(written)], ["Fjord Bikes", "Café Lumière"])
