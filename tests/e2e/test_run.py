import json
import os
import resource
import signal
import stat
import unittest
from contextlib import suppress
from pathlib import Path

from harness import SANITIZED, Case, records, wait_for


class RunTest(Case):
    def test_files_are_read_in_order_and_an_error_names_its_file(self):
        first = self.write("a.json", '[{"n": 1}]')
        second = self.write("b.json", '{"n": 2}\n{"n": oops}')
        result = self.run_pipeline("- none", first, second.name, code=1)
        self.assertEqual(records(result.stdout), [{"n": 1}, {"n": 2}])
        self.assertIn("position 3: b.json, line 2, column 7", result.stderr)

    def test_a_failure_leaves_the_output_as_it_was(self):
        output = self.write("out/results.json", "before")
        self.run_pipeline("- none", "-o", output, stdin='{"n": 1}\n' * 100_000 + "{", code=1)
        self.assertEqual([path.read_text() for path in output.parent.iterdir()], ["before"])

    def await_results(self, process, folder):
        """Waits until `process` has written to a file in `folder`, which may have no name yet."""

        def is_written(descriptor):
            with suppress(FileNotFoundError):
                return descriptor.readlink().parent == folder and descriptor.stat().st_size > 0

        wait_for(lambda: any(map(is_written, Path(f"/proc/{process.pid}/fd").iterdir())))

    def test_a_signal_leaves_no_file(self):
        folder = self.folder / "out"
        folder.mkdir()
        flags = ["-o", "out/results.json", "--report", "out/report", "--state", "out/state"]
        for number in (signal.SIGTERM, signal.SIGKILL):
            process = self.start_pipeline("- none", *flags)
            process.stdin.write("{}\n")
            self.await_results(process, folder)
            process.send_signal(number)
            self.assertEqual(process.wait(), -number)
            self.assertEqual(os.listdir(folder), [])

    def test_an_output_may_replace_its_input_through_a_link_and_keeps_its_mode(self):
        data = self.write("data.json", '{"n": 2} {"n": 1}')
        data.chmod(0o600)
        (self.folder / "link").symlink_to(data)
        self.run_pipeline("- sort: n", data, "-o", "link")
        self.assertEqual(data.read_text(), '{"n":1}\n{"n":2}\n')
        self.assertEqual(stat.S_IMODE(data.stat().st_mode), 0o600)

    def test_a_full_disk_is_a_failure(self):
        self.assertIn(
            "No space", self.run_pipeline("- none", "-o", "/dev/full", stdin="{}", code=1).stderr
        )

    def test_a_full_spill_folder_is_a_failure(self):
        def limit_files():
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

        result = self.run_pipeline(
            "- sort: n",
            "--call-memory",
            "64KiB",
            stdin='{"n": 1}\n' * 50_000,
            code=1,
            preexec_fn=limit_files,
        )
        self.assertEqual(result.stdout, "")
        self.assertIn("can't write to --spill-dir", result.stderr)

    def test_no_output_is_dropped_unasked(self):
        pipeline = "{on_error: reject, steps: [filter: n > 1]}"
        self.assertIn("--output rejects=FILE", self.run_pipeline(pipeline, code=2).stderr)
        self.assertIn(
            "two outputs",
            self.run_pipeline(pipeline, "--output", "rejects=x", "-o", "./x", code=2).stderr,
        )
        result = self.run_pipeline(
            pipeline, "--output", "rejects=bad", "--report", "report", stdin='{"n": "x"}'
        )
        self.assertIn("1 record went to `rejects`", result.stderr)
        self.assertEqual(records((self.folder / "bad").read_text())[0]["record"], {"n": "x"})
        self.assertEqual(
            json.loads((self.folder / "report").read_text())["steps"][0]["rejected"], "1"
        )

    def test_a_parameter_has_the_type_of_its_default(self):
        pipeline = "{params: {zip: '', n: 0}, steps: [map: {set: {zip: $zip, n: $n}}]}"
        result = self.run_pipeline(pipeline, "--param", "zip=451", "--param", "n=1.50", stdin="{}")
        self.assertEqual(result.stdout, '{"zip":"451","n":1.50}\n')
        self.assertIn(
            "must be a number", self.run_pipeline(pipeline, "--param", 'n=1,"zip":2', code=2).stderr
        )

    def test_wrong_commands_exit_with_2(self):
        self.assertIn("absent.yaml", self.sluice("run", "absent.yaml", code=2).stderr)
        self.assertIn("absent.json", self.run_pipeline("- none", "absent.json", code=2).stderr)
        self.assertIn("--table t=FILE", self.run_pipeline("- stack: t", code=2).stderr)
        self.assertIn(
            "not UTF-8",
            self.sluice("check", self.write("p", "- none".encode("utf-16")), code=2).stderr,
        )
        self.run_pipeline("- none", "--max-record", "lots", code=2)

    def test_formats(self):
        stdin = '{"name": "日本", "n": 10}\n{"name": "a\\u001b[2Jb", "n": 5, "o": {"k": "7"}}\n{"name": "7"}'
        array = self.run_pipeline("- none", "--format", "json", stdin=stdin).stdout
        self.assertEqual(json.loads(array), records(stdin))
        self.assertEqual(self.run_pipeline("- none", "--format", "json").stdout, "[]\n")
        self.assertEqual(
            self.run_pipeline("- none", "--format", "table", stdin=stdin).stdout.splitlines(),
            [
                "name          n  o",
                "-----------  --  ---------",
                "日本         10",
                'a\\u001b[2Jb   5  {"k":"7"}',
                '"7"',
            ],
        )

    def test_trace_shows_the_first_results_of_each_step(self):
        result = self.run_pipeline(
            "[filter: n > 1, limit: 1]", "--trace", "2", stdin='{"n": 1} {"n": 2} {"n": 3} {"n": 4}'
        )
        self.assertEqual(
            result.stderr.splitlines(),
            [
                "after 1:filter, 2 of 3 records:",
                '  {"n":2}',
                '  {"n":3}',
                "after 2:limit, 1 of 1 record:",
                '  {"n":2}',
            ],
        )

    def test_results_and_errors_come_while_the_input_is_open(self):
        process = self.start_pipeline("- filter: n > 1")
        process.stdin.write('{"n": 2}\n')
        self.assertEqual(process.stdout.readline(), '{"n":2}\n')
        process.stdin.write('{"n": "x"}\n')
        self.assertEqual(process.wait(timeout=30), 1)

    def test_a_killed_server_is_a_failure(self):
        server = self.serve()
        process = self.start_pipeline("- none", "--server", server.address, "-o", "out.json")
        process.stdin.write("{}\n")
        self.await_results(process, self.folder)
        server.stop()
        self.assertEqual(process.wait(timeout=30), 1)
        self.assertFalse((self.folder / "out.json").exists())

    def test_a_record_of_many_fields(self):
        record = json.dumps({f"f{n}": n for n in range(200_000)}, separators=(",", ":")) + "\n"
        table = self.write("t.json", record)
        pipeline = "[join: {table: t, key: f1}, flatten, dedupe: {by: f2, merge: true}]"
        self.assertEqual(
            self.run_pipeline(pipeline, "--table", f"t={table}", stdin=record * 2).stdout, record
        )

    @unittest.skipIf(SANITIZED, "sanitizers keep freed memory")
    def test_memory_does_not_grow_with_the_input(self):
        line = json.dumps({"n": 1, "text": "x" * 200}) + "\n"
        large = self.write("large.json", line * 900_000)
        for pipeline in ("- filter: n > 0", "- sort: n"):
            server = self.serve("--call-memory", "16MiB")
            self.run_pipeline(pipeline, large, "-o", "/dev/null", "--server", server.address)
            self.assertLess(server.peak_mib(), 96, pipeline)
