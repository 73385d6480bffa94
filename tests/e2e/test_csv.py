import csv
import gzip
import io
import json
import random
import subprocess
import unittest

import grpc
from harness import ROOT, SHARED, Case, records, tool
from raw_calls import Stream

CASES = sorted(ROOT.glob("tests/cases/csv/*.yaml"))
ROWS = [{"a": "1", "b": "é"}]


class CasesTest(Case):
    def test_every_case_however_it_travels(self):
        for flags in (
            [],
            ["--batch-size", "1"],
            ["--batch-size", "7", "--call-memory", "1"],
            ["--encoding", "documents"],
            ["--encoding", "records"],
        ):
            with self.subTest(flags):
                self.assertIn(" 0 failed", self.sluice("test", *CASES, *flags).stdout)
        # A struct's numbers are doubles, so they have no spelling for CSV to keep.
        cases = [file for file in CASES if file.name != "writing.yaml"]
        self.assertIn(" 0 failed", self.sluice("test", *cases, "--encoding", "structs").stdout)

    def test_a_case_reads_files_and_can_fail(self):
        self.write("in.csv.gz", gzip.compress(b"a,b\n1,2\n"))
        for expected, code in (("a\tb\n1\t2\n", 0), ("a\tb\n1\t3\n", 1), ("b\ta\n2\t1\n", 1)):
            self.write("out.tsv", expected)
            case = "- {pipeline: [none], input: in.csv.gz, output: out.tsv}"
            self.sluice("test", self.write("cases.yaml", case), code=code)


class FilesTest(Case):
    def read(self, *arguments, pipeline="- none"):
        return records(self.run_pipeline(pipeline, *arguments).stdout)

    def written(self, name, *arguments, pipeline="- none", stdin=""):
        self.run_pipeline(pipeline, "-o", name, *arguments, stdin=stdin)
        return (self.folder / name).read_bytes()

    def test_names_tell_the_format_and_flags_override_them(self):
        self.write("in.CSV", "a,b\n1,é\n")
        self.assertEqual(self.read("in.CSV"), ROWS)
        self.assertEqual(self.written("out.Csv", "in.CSV"), "a,b\n1,é\n".encode())
        self.assertEqual(self.written("out.tsv", "in.CSV"), "a\tb\n1\té\n".encode())
        self.assertEqual(records(self.written("o.csv", "in.CSV", "--format=jsonl").decode()), ROWS)
        self.write("lines.csv", '{"a": 1}')
        self.assertEqual(self.written("o.csv", "lines.csv", "--input-format=jsonl"), b"a\n1\n")
        piped = self.run_pipeline("- none", "--input-format=csv", "--format=csv", stdin="a;b\n1;2")
        self.assertEqual(piped.stdout, "a,b\n1,2\n")
        self.assertEqual(
            self.read(self.write("in.tsv", "a,b\tc\n1,2\t3")), [{"a,b": "1,2", "c": "3"}]
        )

    def test_each_file_has_its_own_header(self):
        one, two = self.write("1.csv", "a,b\n1,2"), self.write("2.csv", "c;a\n3;4\n")
        third = self.write("3.jsonl", '{"b": 5}')
        self.assertEqual(
            self.written("out.csv", one, two, third, one), b"a,b,c\n1,2,\n4,,3\n,5,\n1,2,\n"
        )

    def test_the_exact_bytes(self):
        pipeline = "{csv: {output: {bom: true, decimal: ','}}, steps: [none]}"
        record = r'{"a;b": 1.50, "n": 1E3, "t": "", "s": " ", "q": "x\"\n", "o": {"a": null}}'
        self.assertEqual(
            self.written("out.csv", pipeline=pipeline, stdin=record),
            b'\xef\xbb\xbf"a;b",n,t,s,q,o\n"1,50",1E3,""," ","x""\n","{""a"":null}"\n',
        )

    def test_the_end_of_a_postgres_copy_is_quoted(self):
        stdin = r'{"v": "\\."} {"v": null} {"v": "\\.x"}'
        for pipeline in ("- none", "- select: v"):
            text = self.written("out.csv", pipeline=pipeline, stdin=stdin)
            self.assertEqual(text, b'v\n"\\."\n\n\\.x\n')
        self.assertEqual(self.written("copy.csv", "out.csv"), text)

    def test_a_null_in_one_column_survives_a_saved_state(self):
        flags = [self.write("in.csv", "v\n\na\n"), "--state", "state"]
        self.assertEqual(self.read(*flags, pipeline="- sort: v"), [])
        self.assertEqual(
            self.written("out.csv", *flags, "--flush", pipeline="- sort: v"), b"v\na\na\n\n\n"
        )

    def test_without_results_there_is_a_header_if_the_plan_knows_it(self):
        self.assertEqual(self.written("out.csv", pipeline="- map: {keep: [a, b.c]}"), b"a,b\n")
        self.assertEqual(self.written("out.csv"), b"")
        file, pipeline = (
            self.write("in.csv", "a,,b\n1,,2\n"),
            "[filter: a > 1, map: {rename: {a: c}}]",
        )
        self.assertEqual(self.written("out.csv", file, pipeline=pipeline), b"c,b\n")

    def test_one_file_streams_and_gives_what_gathering_would(self):
        process = self.start_pipeline("- filter: a > 0", "--input-format=csv", "--format=csv")
        process.stdin.write("a,b\n1,2\n")
        self.assertEqual([process.stdout.readline() for _ in range(2)], ["a,b\n", "1,2\n"])
        file, empty = self.write("in.csv", "a,b,c\n1,2,3\n"), self.write("empty.csv", "")
        for step in (
            "map: {constants: {k: 1}, set: {b: 5, d.e: a}, remove: c}",
            "map: {rename: {a: z, c: y}}",
            "map: {rename: {a: b, b: a}}",
            "map: {rename: {a: n.a}}",
            "select: {z: c, 'x.y': {k: a}}",
            "select: [b, a]",
            "annotate: {set: {n: count()}}",
            "dedupe: {by: a, count_into: n}",
            "aggregate: {by: {x: b, y: a}, totals: {n: count()}}",
        ):
            self.assertEqual(
                self.written("one.csv", file, pipeline=f"- {step}"),
                self.written("two.csv", file, empty, pipeline=f"- {step}"),
            )

    def test_named_outputs_are_json_unless_their_files_say_csv(self):
        pipeline = "{on_error: reject, steps: [filter: {where: a == '1', otherwise: rest}]}"
        flags = ["--format=csv", "--output=rest=rest.jsonl", "--output=rejects=bad.csv"]
        result = self.run_pipeline(pipeline, self.write("in.csv", "a,b\n1,x\n2,y\n=3\n"), *flags)
        self.assertEqual(result.stdout, "a,b\n1,x\n")
        self.assertEqual((self.folder / "rest.jsonl").read_text(), '{"a":"2","b":"y"}\n')
        [reject] = csv.DictReader(io.StringIO((self.folder / "bad.csv").read_text()))
        self.assertEqual((reject["position"], reject["text"]), ("3", "'=3"))

    def test_encodings(self):
        for encoding in ("utf-8-sig", "utf-16", "utf-32"):
            self.assertEqual(self.read(self.write("a.csv", "a,b\r\n1,é".encode(encoding))), ROWS)
            text = json.dumps(ROWS, ensure_ascii=False, indent=4).encode(encoding)
            self.assertEqual(self.read(self.write("a.json", text)), ROWS)
        for encoding, text in (("windows-1252", "€"), ("shift_jis", "表"), ("utf-16le", "é")):
            file = self.write("a.csv", f"a\n{text}\n".encode(encoding))
            self.assertIn("csv.encoding", self.run_pipeline("- none", file, code=1).stderr)
            pipeline = f"{{csv: {{encoding: {encoding}}}, steps: [none]}}"
            self.assertEqual(self.read(file, pipeline=pipeline), [{"a": text}])

    def test_compressed_files(self):
        text = "a,b\n" + "".join(f"{i},{i * i}\n" for i in range(100_000))
        halves = gzip.compress(text[:1000].encode()) + gzip.compress(text[1000:].encode())
        self.written("out.jsonl.zst", self.write("in.csv.GZ", halves))
        self.assertEqual(
            gzip.decompress(self.written("out.csv.gz", "out.jsonl.zst")).decode(), text
        )
        packed = (self.folder / "out.jsonl.zst").read_bytes()
        self.assertEqual(packed[:4], b"\x28\xb5\x2f\xfd")
        for name, content, cause in (
            ("cut.csv.gz", halves[:-3], "cut short"),
            ("cut.jsonl.zst", packed[:-3], "cut short"),
            ("wrong.csv.gz", halves[:-8] + bytes(8), "data check"),
            ("plain.csv.gz", text, "header"),
            ("packed.csv", halves, "before you send it.*.gz"),
        ):
            error = self.run_pipeline("- none", self.write(name, content), code=1).stderr
            self.assertRegex(error, f"{name}.*{cause}")

    def test_what_is_unpacked_meets_the_limits(self):
        # It would unpack to 16 GiB.
        bomb = self.write("bomb.csv.gz", gzip.compress(b"a\n") + gzip.compress(b"x" * 2**24) * 1024)
        error = self.run_pipeline("- none", bomb, "--max-record=1MiB", code=1).stderr
        self.assertRegex(error, "line 2.*--max-record")

    def test_cells_become_the_fields_of_messages(self):
        proto = 'syntax = "proto3"; message M { int32 n = 1; bool ok = 2; string zip = 3; }'
        flags = ["--proto", self.write("m.proto", proto)]
        pipeline = "{types: {output: M}, steps: [none]}"
        rows = self.write("in.csv", "n,ok,zip\n +07,TRUE,01\n")
        message = self.written("m", rows, "--format=messages", *flags, pipeline=pipeline)
        self.assertEqual(message, b"\x08\x08\x07\x10\x01\x1a\x0201")
        back = "{types: {input: M}, steps: [none]}"
        self.assertEqual(
            self.written("out.csv", "m", "--input-format=messages", *flags, pipeline=back),
            b"n,ok,zip\n7,true,01\n",
        )

    def test_what_is_written_reads_back_the_same_here_and_elsewhere(self):
        choose = random.Random(1)
        parts = ["a", "é😀", " ", ",", ";", "|", "\t", '"', "\n", "\r\n", "\r", "=", "-", "1", "\\"]
        values = {
            "text": lambda: "".join(choose.choices(parts, k=choose.randrange(5))),
            "number": lambda: choose.choice([0, -7, 1.5, 10**30, 1e-7]),
            "boolean": lambda: choose.random() < 0.5,
        }
        expected = {}
        for number in range(30):
            names = choose.sample(["a", "b c", "d;e", 'f"', "g,h", "=i"], 1 + number % 4)
            types = {name: choose.choice(["text", *values]) for name in names}
            rows = [
                {name: values[types[name]]() if choose.random() < 0.8 else None for name in names}
                for _ in range(40)
            ]
            if len(names) > 1:
                rows = [row for row in rows if any(value is not None for value in row.values())]
            lines = "".join(json.dumps(row) + "\n" for row in rows)
            options = {"columns": types, "output": {"formulas": "keep"}}
            pipeline = json.dumps({"csv": options, "steps": ["none"]})
            text = self.written(f"{number}.csv", pipeline=pipeline, stdin=lines).decode()
            self.assertEqual(self.read(f"{number}.csv", pipeline=pipeline), records(lines), text)
            cells = [
                [v if v is None or isinstance(v, str) else json.dumps(v) for v in row.values()]
                for row in rows
            ]
            self.assertEqual(
                [row or [""] for row in csv.reader(io.StringIO(text, newline=""))],
                [names, *([cell or "" for cell in row] for row in cells)],
            )
            expected[f"{number}.csv"] = [names, *cells]
        self.assertEqual(self.read_with_duckdb(list(expected)), expected)

    def read_with_duckdb(self, files):
        python = ROOT / ".tools/bin/python"
        if not python.exists():
            raise unittest.SkipTest("DuckDB is not installed, and the rest passed")
        script = """if True:
            import duckdb, json, sys
            options = dict(header=False, all_varchar=True, allow_quoted_nulls=False, sep=",")
            read = lambda file: duckdb.read_csv(file, quotechar='"', escapechar='"', **options)
            print(json.dumps({file: read(file).fetchall() for file in sys.argv[1:]}))"""
        return json.loads(subprocess.check_output([python, "-c", script, *files], cwd=self.folder))


class ServerTest(Case):
    PRICE = "steps: [lookup: {table: prices, key: sku, value: price * 2, into: twice}]"

    def stream(self, pipeline):
        stream = Stream(self.enterContext(grpc.insecure_channel(self.serve().address)), pipeline)
        self.addCleanup(stream.close)
        return stream

    def test_rows_stream_if_their_columns_are_known(self):
        for pipeline in ("- map: {keep: [b, a]}", "{csv: {output: {header: [b, a]}}, steps: none}"):
            stream = self.stream(pipeline)
            stream.send(batch={"csv": b"a,b\n1,2\n3", "continues": True})
            self.assertEqual(stream.receive().batch.csv, b"b,a\n2,1\n")
            stream.send(batch={"csv": b",4"})
            self.assertEqual(stream.receive().batch.csv, b"4,3\n")
            stream.send(flush={})
            self.assertEqual(stream.receive().report.records_out, 2)
            stream.send(batch={"csv": b"a\n5"})
            self.assertEqual(stream.receive().batch.csv, b"b,a\n,5\n")

    def test_a_table_of_csv_does_not_make_the_results_csv(self):
        stream = self.stream(self.PRICE)
        stream.send(batch={"name": "prices", "csv": b"sku,price\nA,2"})
        stream.send(batch={"json": b'{"sku":"A"}'})
        self.assertEqual(stream.receive().batch.json, b'{"sku":"A","twice":4}\n')

    def test_a_shard_refuses_csv(self):
        request = {"job": {"source": "- none", "shard": {}}, "inputs": [{"csv": "YQox"}]}
        tool("grpcurl")
        answer = self.serve().grpcurl("sluice.v1.TransformService/Transform", request)
        self.assertIn("a shard can't take or give CSV", answer)

    def test_each_pipeline_reads_the_servers_table_with_its_own_options(self):
        self.write("config/tables/prices.CSV.gz", gzip.compress(b"Prices\nsku;price\nA;1.500\n"))
        options = "csv: {tables: {prices: {skip: 1, decimal: '%s'}}}\n"
        for has_pipeline in (False, True):
            if has_pipeline:
                self.write("config/pipelines/price.yaml", options % "," + self.PRICE)
            call = ["--server", self.serve("--config", "config").address]
            for decimal, twice in ((",", 3000), (".", 3)):
                result = self.run_pipeline(
                    options % decimal + self.PRICE, *call, stdin='{"sku":"A"}'
                )
                self.assertEqual(records(result.stdout), [{"sku": "A", "twice": twice}])
            self.assertIn("prices.skip", self.run_pipeline(self.PRICE, *call, code=1).stderr)

    def test_a_wrong_table_stops_the_start(self):
        self.write("config/tables/prices.csv", "sku,price\nA,1\nB\n")
        for has_pipeline in (False, True):
            if has_pipeline:
                self.write("config/pipelines/price.yaml", self.PRICE)
            error = self.run_pipeline("- none", "--config", "config", code=2).stderr
            self.assertIn("prices.csv, line 3", error)


@unittest.skipUnless((SHARED / "data/csvkit").exists(), "the public data is absent")
class PublicDataTest(Case):
    def test_csv_spectrum(self):
        files = sorted(SHARED.glob("data/csv-spectrum/csvs/*.csv"))
        self.assertEqual(len(files), 11)
        for file in files:
            expected = json.loads((file.parents[1] / f"json/{file.stem}.json").read_text())
            self.assertEqual(records(self.run_pipeline("- none", file).stdout), expected, file)

    def test_csvkit(self):
        folder = SHARED / "data/csvkit"
        first = {"a": "1", "b": "2", "c": "3"}
        for name, expected in {
            "dummy.csv.gz": [first],
            "mac_newlines.csv": [first, {"a": "Once upon\ra time", "b": "5", "c": "6"}],
            "test_empty_columns.csv": [
                {"a": "a", "b": None, "c": None},
                {"a": None, "b": None, "c": "c"},
            ],
            "test_header_newline.csv": [{"start \t\n\v\f\r end": "d", "b": "e", "c": "f"}],
            "test_skip_lines.csv": [first],
            "test_utf16_big.csv": [first, {"a": "4", "b": "5", "c": "ʤ"}],
            "test_utf16_little.csv": [first, {"a": "4", "b": "5", "c": "ʤ"}],
            "test_utf8_bom.csv": [
                {"foo": "1", "bar": "2", "baz": "3"},
                {"foo": "4", "bar": "5", "baz": "ʤ"},
            ],
        }.items():
            self.assertEqual(records(self.run_pipeline("- none", folder / name).stdout), expected)
        for name, error in {
            "bad.csv": "line 2.*4 cells",
            "test_latin1.csv": "line 3.*encoding",
        }.items():
            self.assertRegex(self.run_pipeline("- none", folder / name, code=1).stderr, error)

    def test_numbers_with_thousands(self):
        file = SHARED / "data/csvkit/FY09_EDU_Recipients_by_State.csv"
        steps = "steps: [filter: Code != null, aggregate: {totals: {all: sum(TOTAL)}}]"
        self.assertIn("decimal", self.run_pipeline(steps, file, code=1).stderr)
        with open(file, newline="") as text:
            total = sum(
                int(row["TOTAL"].replace(",", "")) for row in csv.DictReader(text) if row["Code"]
            )
        result = self.run_pipeline("csv: {decimal: .}\n" + steps, file)
        self.assertEqual(records(result.stdout), [{"all": total}])
