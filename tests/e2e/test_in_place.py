"""Files that the server reads and writes itself, and what keeps it from others."""

import gzip
import os
import resource
import signal
import socket
from pathlib import Path

from harness import wait_for
from raw_calls import SERVICE, CallCase, transform
from sluice.v1 import call_pb2

RECORDS = b"".join(b'{"n":%d,"s":"%s"}\n' % (n, b"x" * (n % 90)) for n in range(40_000))


class InPlaceCase(CallCase):
    def setUp(self):
        super().setUp()
        self.input = self.write("in/records.jsonl", RECORDS)
        self.out = self.folder / "out"
        self.out.mkdir()
        self.start_server()

    def start_server(self, **options):
        self.server = self.serve("--read-files", "in", "--write-files", "out", **options)
        self.connection = self.channel(self.server.address)

    def call(self, *inputs, pipeline="- none", **files):
        """`files` are by output, where `main` is the main one."""
        files = [
            {"name": name.removeprefix("main"), "path": str(path)} for name, path in files.items()
        ]
        request = call_pb2.TransformRequest(job={"source": pipeline, "files": files}, inputs=inputs)
        response = self.connection.unary_unary(SERVICE + "Transform")(request.SerializeToString())
        return call_pb2.TransformResponse.FromString(response)

    def open(self, pipeline="- none"):
        files = [{"path": str(self.out / "results.jsonl")}]
        return self.stream(self.connection, {"source": pipeline, "files": files})

    def open_files(self):
        links = []
        for descriptor in Path(f"/proc/{self.server.process.pid}/fd").iterdir():
            try:
                links.append(os.readlink(descriptor))
            except FileNotFoundError:
                continue
        return links

    def has_output_open(self):
        return any(link.startswith(f"{self.out}/") for link in self.open_files())


class UseTest(InPlaceCase):
    def test_inputs_tables_and_outputs_are_files(self):
        table = self.write("in/names.csv.gz", gzip.compress(b"k,name\n1,one\n"))
        response = self.call(
            {"file": str(self.input)},
            {"file": str(table), "name": "names"},
            pipeline="""
                csv: {tables: {names: {columns: {k: number}}}}
                steps:
                  - filter: {where: n < 3, otherwise: rest}
                  - join: {table: names, key: n, table_key: k, unmatched: alone}""",
            main=self.out / "a.tsv",
            rest=self.out / "rest.jsonl.gz",
        )
        self.assertEqual((self.out / "a.tsv").read_text(), "n\ts\tname\n1\tx\tone\n")
        rest = gzip.decompress((self.out / "rest.jsonl.gz").read_bytes())
        self.assertEqual(rest, RECORDS.split(b"\n", 3)[3])
        self.assertEqual([batch.name for batch in response.outputs], ["alone"])
        self.assertEqual(
            [(each.name, each.bytes) for each in response.report.files],
            [("", 17), ("rest", (self.out / "rest.jsonl.gz").stat().st_size)],
        )

    def test_the_command_gives_the_same_however_it_runs(self):
        self.write("in/bad.jsonl", RECORDS + b'{"n": oops}\n' + RECORDS)
        pipeline = "{on_error: reject, steps: [filter: n % 7 == 0]}"
        ways = (
            [],
            ["--server", self.server.address],
            ["--server", self.server.address, "--in-place"],
        )
        for results in (["-o", "out/a.csv"], ["-o", "out/a.json.zst", "--format", "json"]):
            outcomes = set()
            for way in ways:
                flags = [*results, "--output", "rejects=out/rejects", *way]
                self.run_pipeline(pipeline, "in/records.jsonl", "in/bad.jsonl", *flags)
                self.assertIn("in/bad.jsonl, line 40001", (self.out / "rejects").read_text())
                outcomes.add(
                    tuple((file.name, file.read_bytes()) for file in sorted(self.out.iterdir()))
                )
                for file in self.out.iterdir():
                    file.unlink()
            self.assertEqual(len(outcomes), 1)
        refusal = self.run_pipeline("- none", self.write("else", "{}"), *ways[2], code=1).stderr
        self.assertIn("--read-files", refusal)

    def test_a_file_appears_at_the_one_flush_or_checkpoint(self):
        for ending in ({"flush": {}}, {"checkpoint": {}}):
            stream = self.open()
            stream.send(batch={"file": str(self.input)})
            wait_for(self.has_output_open)
            self.assertEqual(list(self.out.iterdir()), [])
            stream.send(**ending)
            while not stream.receive().HasField("report"):
                pass
            self.assertEqual((self.out / "results.jsonl").read_bytes(), RECORDS)
            (self.out / "results.jsonl").unlink()
            stream.send(**ending)
            self.assertIn("just one", self.assert_fails("FAILED_PRECONDITION", list, stream.call))
            wait_for(lambda: not self.has_output_open())

    def test_a_file_of_csv_has_its_header_after_a_resume_and_tabs_if_its_name_says_so(self):
        job = {"source": "- select: 'a, b'", "csv_outputs": [{"tabs": True}]}
        batch = {"json": b'{"a": 1, "b": 2}'}
        stream = self.stream(self.connection, job)
        stream.send(batch=batch)
        stream.send(checkpoint={"save": True})
        stream.close()
        state = b"".join(response.state for response in stream.call)
        job |= {"csv_outputs": [{}], "files": [{"path": f"{self.out}/a.tsv"}]}
        stream = self.stream(self.connection, job)
        for message in ({"state": state}, {"batch": batch}, {"flush": {}}):
            stream.send(**message)
        stream.receive()
        self.assertEqual((self.out / "a.tsv").read_text(), "a\tb\n1\t2\n")


class FailureTest(InPlaceCase):
    def test_a_failed_call_leaves_the_earlier_file(self):
        earlier = self.write("out/results.jsonl", "earlier")
        for pipeline, code in (
            ("- filter: 1 / (39999 - n) > 0", "INVALID_ARGUMENT"),
            ("{checks: [n == 0], steps: [tally: {totals: {n: count()}}]}", "FAILED_PRECONDITION"),
        ):
            batch = {"file": str(self.input)}
            self.assert_fails(code, self.call, batch, pipeline=pipeline, main=earlier)
            self.assertEqual([file.read_text() for file in self.out.iterdir()], ["earlier"])

    def test_nor_does_a_command_that_fails_at_an_output_of_its_own(self):
        pipeline = "- filter: {where: n == 1, otherwise: rest}"
        words = ["in/records.jsonl", "-o", "out/a", "--server", self.server.address, "--in-place"]
        for flags in (["rest=/dev/full"], ["rest=/dev/null", "--report", "/dev/full"]):
            self.run_pipeline(pipeline, *words, "--output", *flags, code=1)
            self.assertEqual(list(self.out.iterdir()), [])

    def test_a_checkpoint_may_not_drop_what_steps_hold(self):
        stream = self.open("- sort: n")
        stream.send(batch={"json": b'{"n": 1}'})
        stream.send(checkpoint={})
        self.assertIn("`save`", self.assert_fails("FAILED_PRECONDITION", list, stream.call))
        self.assertEqual(list(self.out.iterdir()), [])

    def test_a_call_that_breaks_off_leaves_nothing(self):
        for turn in range(60):
            stream = self.open()
            stream.send(batch={"json": b"{}"})
            wait_for(self.has_output_open)
            if turn % 30 == 0:
                stream.send(batch={"json": b" " * (80 << 20)})
            elif turn % 30 == 1:
                stream.close()
                self.assertIn(
                    "`flush`", self.assert_fails("FAILED_PRECONDITION", list, stream.call)
                )
            else:
                stream.call.cancel()
            wait_for(lambda: not self.has_output_open())
            self.assertEqual(list(self.out.iterdir()), [])

    def test_a_file_that_shrinks_fails_only_its_own_call_and_one_may_grow(self):
        for size, outcome in ((len(RECORDS), "became shorter"), (41 * len(RECORDS), "")):
            log = self.write("in/log.jsonl", RECORDS * 40)
            stream = self.stream(self.connection)
            stream.send(batch={"file": str(log)})
            stream.close()
            # The results wait for their reader, and so the server waits too.
            stream.receive()
            os.truncate(log, size)
            if outcome:
                self.assertIn(outcome, self.assert_fails("INVALID_ARGUMENT", list, stream.call))
            else:
                self.assertEqual(list(stream.call)[-1].report.records_in, 1_600_000)
            self.assertEqual(transform(self.connection), b"{}\n")

    def test_a_write_that_fails_is_a_clean_error(self):
        def limit_files():
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

        self.start_server(preexec_fn=limit_files)
        batch, path = {"file": str(self.input)}, self.out / "a"
        self.assertIn(
            "can't write", self.assert_fails("RESOURCE_EXHAUSTED", self.call, batch, main=path)
        )
        self.assertEqual(list(self.out.iterdir()), [])

    def test_no_output_replaces_another_or_what_is_read(self):
        self.connection = self.channel(
            self.serve("--read-files", ".", "--write-files", ".").address
        )
        batch, pipeline = {"file": str(self.input)}, "- filter: {where: n < 1, otherwise: rest}"
        (self.folder / "again").symlink_to("out")
        for files, words in (
            ({"rest": self.input}, "would overwrite one of the inputs"),
            ({"main": self.out / "a", "rest": self.folder / "again/a"}, "two outputs"),
            ({"main": self.out / "a.parquet"}, "doesn't write that format"),
            ({"nothing": self.out / "a"}, "no such output"),
        ):
            refusal = self.assert_fails(
                "INVALID_ARGUMENT", self.call, batch, pipeline=pipeline, **files
            )
            self.assertIn(words, refusal)
        self.assertEqual((self.input.read_bytes(), list(self.out.iterdir())), (RECORDS, []))
        self.call(batch, pipeline=pipeline, main=self.input)
        self.assertEqual(self.input.read_bytes(), b'{"n":0,"s":""}\n')


class ConfinementTest(InPlaceCase):
    def traps_in(self, name):
        """Paths that must be refused, if only the folder of that name is allowed."""
        folder, secret = self.folder / name, self.write("secret", '{"secret": 1}')
        (folder / "relative").symlink_to("../secret")
        (folder / "absolute").symlink_to(secret)
        (folder / "up").symlink_to("..")
        (folder / "folder").mkdir()
        os.mkfifo(folder / "pipe")
        self.enterContext(socket.socket(socket.AF_UNIX)).bind(str(folder / "socket"))
        inner = ("relative", "absolute", "up/secret", "up/absent", "../secret", "pipe", "socket")
        return [
            *(folder / each for each in (*inner, "folder", "folder/../x", "absent/a", "a\0b")),
            self.write(f"{name}-2/a", "{}"),
            secret,
            self.folder / "absent",
            f"{name}/a",
            f"{folder}/",
            "",
        ]

    def assert_refused_alike(self, paths, call):
        reasons = {
            self.assert_fails("PERMISSION_DENIED", call, path).split(": ")[-1] for path in paths
        }
        self.assertEqual(len(reasons), 1)

    def test_reading_stays_beneath_its_folders(self):
        paths = [*self.traps_in("in"), self.folder / "in/absent", self.write("out/a", "{}")]
        self.assert_refused_alike(paths, lambda path: self.call({"file": str(path)}))
        (self.folder / "in/inner").symlink_to("folder/../records.jsonl")
        self.assertEqual(self.call({"file": f"{self.folder}/in/inner"}).report.records_in, 40_000)

    def test_writing_does_too(self):
        paths = [*self.traps_in("out"), self.input]
        self.assert_refused_alike(paths, lambda path: self.call({"json": b"{}"}, main=path))
        self.assertEqual((self.folder / "secret").read_text(), '{"secret": 1}')
        self.assertFalse((self.folder / "absent").exists())

    def test_a_device_is_refused(self):
        self.connection = self.channel(self.serve("--read-files", "/dev").address)
        self.assert_fails("PERMISSION_DENIED", self.call, {"file": "/dev/zero"})

    def test_it_is_off_by_default(self):
        self.connection = self.channel(self.serve().address)
        batch = {"file": str(self.input)}
        self.assertIn(
            "without --read-files", self.assert_fails("PERMISSION_DENIED", self.call, batch)
        )
        refusal = self.assert_fails("PERMISSION_DENIED", self.call, main=self.out / "a")
        self.assertIn("without --write-files", refusal)

    def test_a_wrong_folder_stops_the_server_from_starting(self):
        self.write("out/config/pipelines/a.yaml", "- none")
        for flags, words in (
            (["--read-files", "absent"], "is no folder"),
            (["--write-files", ""], "is no folder"),
            (["--write-files", "out", "--config", "out/config"], "would let callers change"),
        ):
            self.assertIn(words, self.sluice("serve", "--listen", "unix:s", *flags, code=2).stderr)
