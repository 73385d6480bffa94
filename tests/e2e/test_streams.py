"""Checkpoints and saved states, over gRPC and on the command line."""

import json
import struct
import zlib
from itertools import product
from pathlib import Path

from harness import ROOT, Case, records, wait_for
from raw_calls import CallCase

MINUTES = "- aggregate: {window: {time: t, size: 1m, lateness: 0s}, totals: {n: count()}}"
SAMPLES = ROOT / "tests/states"


def lines(*all):
    return "".join(json.dumps(record) + "\n" for record in all)


class CheckpointTest(CallCase):
    def open(self, pipeline, *flags, state=None):
        self.server = self.serve(*flags)
        stream = self.stream(self.channel(self.server.address), pipeline)
        for start in range(0, len(state or b""), 7):
            stream.send(state=state[start : start + 7])
        return stream

    def exchange(self, stream, *input, **ending):
        """The main output, the state and the report."""
        if input:
            stream.send(batch={"json": lines(*input).encode()})
        stream.send(**(ending or {"checkpoint": {"save": True}}))
        output, state = b"", b""
        while not (response := stream.receive()).HasField("report"):
            output += response.batch.json
            state += response.state
        return records(output.decode()), state, response.report

    def test_a_table_that_is_sent_after_a_checkpoint_replaces_the_old_one(self):
        stream = self.open("""
            tables: {doubled: {from: t, steps: [map: {set: {v: v * 2}}]}}
            steps:
              - lookup: {table: t, key: k, value: v, into: v}
              - lookup: {table: doubled, key: k, value: v, into: w}
              - annotate: {over: so_far, set: {sum: sum(v)}}
        """)
        for value, total in ((1, 1), (10, 11), (100, 111)):
            stream.send(batch={"name": "t", "json": lines({"k": 1, "v": value}).encode()})
            stream.send(batch={"name": "t", "json": lines({"k": value + 1, "v": 0}).encode()})
            output, _, report = self.exchange(stream, {"k": 1})
            self.assertEqual(output, [{"k": 1, "v": value, "w": 2 * value, "sum": total}])
            self.assertEqual([table.rows for table in report.tables], [2, 2])
        stream.send(batch={"json": b'{"k": 1}'})
        stream.send(batch={"name": "t"})
        self.assertIn(
            "straight after a checkpoint",
            self.assert_fails("FAILED_PRECONDITION", list, stream.call),
        )

    def test_a_table_alone_does_not_make_a_half_close_flush(self):
        stream = self.open("- join: {table: t, key: t, kind: left}\n" + MINUTES)
        stream.send(batch={"name": "t"})
        self.exchange(stream, {"t": 1})
        stream.send(batch={"name": "t"})
        stream.close()
        self.assertEqual(list(stream.call), [])

    def test_a_state_remembers_what_makes_later_results_wrong(self):
        diff = "{on_error: reject, tables: {old: [{id: 1}]}, steps: [diff: {table: old, key: id}]}"
        newest = "- dedupe: {by: k, keep: newest, time: t}"
        for pipeline, before, after, code, words in (
            (diff, [{}], [], "FAILED_PRECONDITION", "despite_rejects"),
            (
                newest,
                [{"k": 1, "t": "2026-03-01"}, {"k": 1, "t": 2e9}],
                [{"k": 1, "t": 2e12}],
                "INVALID_ARGUMENT",
                "milliseconds",
            ),
            (
                "- annotate: {over: so_far, set: {r: rank(v)}}",
                [{"v": 1}, {"v": 3}],
                [{"v": 2}],
                "INVALID_ARGUMENT",
                "sorted",
            ),
        ):
            with self.subTest(pipeline):
                state = self.exchange(self.open(pipeline), *before)[1]
                stream = self.open(pipeline, state=state)
                self.assertIn(
                    words, self.assert_fails(code, self.exchange, stream, *after, flush={})
                )
        state = self.exchange(self.open(diff), {})[1]
        stream = self.open(diff.replace("key: id", "key: id, despite_rejects: true"), state=state)
        self.assertEqual(self.exchange(stream, flush={})[0][0]["change"], "removed")

    def test_a_checkpoint_gives_what_is_due_and_holds_the_rest(self):
        stream = self.open(MINUTES, "--metrics", "127.0.0.1:0")
        output, state, report = self.exchange(stream, {"t": 1}, {"t": 61}, checkpoint={"id": "a"})
        self.assertEqual(([each["n"] for each in output], state), ([1], b""))
        self.assertEqual((report.id, report.open, report.steps[0].held), ("a", True, 1))
        output, _, report = self.exchange(stream, checkpoint={"clock": "1970-01-01T00:02:00Z"})
        self.assertEqual((len(output), report.records_out, report.steps[0].held), (1, 2, 0))
        _, _, report = self.exchange(stream, {"t": 121}, flush={})
        self.assertEqual((report.open, report.records_in), (False, 3))
        self.assertRegex(self.server.metrics(), r'outcome="used",step="aggregate"\} 3\n')

    def test_closing_after_a_checkpoint_or_a_state_does_not_flush(self):
        stream = self.open(MINUTES)
        _, state, _ = self.exchange(stream, {"t": 1})
        for each in (stream, self.open(MINUTES, state=state)):
            each.close()
            self.assertEqual(list(each.call), [])

    def test_totals_run_and_checks_wait(self):
        stream = self.open("{checks: [n > 1], steps: [tally: {totals: {n: count()}}]}")
        self.assertEqual(self.exchange(stream)[2].totals[0].json, "0")
        self.assertEqual(self.exchange(stream, {})[2].totals[0].json, "1")
        self.assert_fails("FAILED_PRECONDITION", self.exchange, stream, flush={})

    def test_the_first_batch_tells_the_encoding_after_a_checkpoint_too(self):
        stream = self.open("- none")
        self.exchange(stream)
        stream.send(batch={"documents": {"documents": [b"{}"]}})
        self.assertTrue(stream.receive().batch.HasField("documents"))

    def test_messages_out_of_order_are_refused(self):
        for first, second in (
            ({"batch": {"json": b"{}", "continues": True}}, {"checkpoint": {}}),
            ({"batch": {"json": b" "}}, {"state": b"x"}),
        ):
            stream = self.open(MINUTES.replace("time: t", "time: '1'"))
            stream.send(**first)
            self.assert_fails("FAILED_PRECONDITION", self.exchange, stream, **second)

    def test_only_a_script_without_state_is_saved_and_it_goes_on_counting(self):
        numbering = "- foreach_js: '(item, idx) => ({...item, idx})'"
        _, state, _ = self.exchange(self.open(numbering), {}, {})
        self.assertEqual(self.exchange(self.open(numbering, state=state), {})[0], [{"idx": 2}])
        stream = self.open("- foreach_js: '() => ({n: globalThis.n = (globalThis.n ?? 0) + 1})'")
        self.exchange(stream, {}, checkpoint={})
        message = self.assert_fails("INVALID_ARGUMENT", self.exchange, stream, {})
        self.assertRegex(message, r"step 1 \(foreach_js\).*can't be saved")

    def test_a_draining_server_ends_the_stream_at_a_checkpoint(self):
        stream = self.open(MINUTES)
        stream.send(batch={"json": b'{"t": 1}{"t": 61}'})
        stream.receive()
        self.server.process.terminate()
        wait_for(lambda: "shutting down" in self.server.log.read_text())
        _, state, _ = self.exchange(stream)
        self.assert_fails("UNAVAILABLE", self.exchange, stream, {"t": 62})
        output, _, _ = self.exchange(self.open(MINUTES, state=state), {"t": 62}, flush={})
        self.assertEqual(output[0]["n"], 2)

    def test_a_lookup_takes_up_a_reloaded_table_and_a_stack_does_not(self):
        def publish(value):
            self.write("next", lines(*[{"k": k, "v": value} for k in range(9999)])).rename(table)

        table = self.write("config/tables/t.jsonl", "")
        publish(1)
        look = "lookup: {table: %s, key: k, value: v, into: %s}"
        pipeline = f"""
            tables: {{u: {{from: t, steps: [map: {{set: {{v: v * 10}}}}]}}}}
            steps:
              - {look % ("t", "a")}
              - each: {{array: l, steps: [{look % ("u", "b")}]}}
              - stack: {{table: t, into: c}}
              - select: {{a: a, b: 'l[0].b', c: c.v}}"""
        record = {"k": 1, "l": [{"k": 1}]}
        stream = self.open(pipeline, "--config", "config")
        output, state, first = self.exchange(stream, record)
        self.assertEqual(output, [{"a": 1, "b": 10, "c": 1}])
        publish(2)
        wait_for(lambda: self.exchange(stream)[2].tables[0].version != first.tables[0].version)
        self.assertEqual(self.exchange(stream, record)[0], [{"a": 2, "b": 20, "c": 1}])
        resumed = self.open(pipeline, "--config", "config", state=state)
        message = self.assert_fails("INVALID_ARGUMENT", self.exchange, resumed)
        self.assertRegex(message, r"step 3 \(stack\).*table `t`")


class StateFileTest(Case):
    def go(self, pipeline, text, *flags, **options):
        return self.run_pipeline(pipeline, "--state", "state", *flags, stdin=text, **options)

    def test_a_nightly_job_passes_only_what_is_new(self):
        nightly = ["- dedupe: id", "--input-format", "csv", "--format", "csv"]
        self.assertEqual(self.go(nightly[0], "id\n1\n2\n", *nightly[1:]).stdout, "id\n1\n2\n")
        self.assertEqual(self.go(nightly[0], "id\n2\n3\n", *nightly[1:]).stdout, "id\n3\n")
        self.assertEqual(
            self.go(nightly[0], "id\n3\n4\n", *nightly[1:], "--flush").stdout, "id\n4\n"
        )
        self.assertFalse((self.folder / "state").exists())

    def test_only_steps_that_keep_state_must_stay(self):
        self.go("[filter: id > 0, dedupe: id]", lines({"id": 1}))
        changed = "[map: {set: {x: 1}}, {name: once, dedupe: id}, none]"
        self.assertEqual(self.go(changed, lines({"id": 1}, {"id": 2})).stdout, '{"id":2,"x":1}\n')
        for pipeline, named in (
            ("[none, dedupe: x]", "step 2 (dedupe) differs"),
            ("[dedupe: id, limit: 1]", "nothing for step 2 (limit)"),
            ("[none]", "`2:once`"),
        ):
            self.assertIn(named, self.go(pipeline, "", code=1).stderr)

    def test_a_default_may_be_spelled_out_and_a_refusal_names_the_option(self):
        self.go("- dedupe: id", lines({"id": 1}))
        spelled = "- dedupe: {by: id, keep: first, match: all}"
        self.assertEqual(self.go(spelled, lines({"id": 1})).stdout, "")
        self.assertIn("in `changes`", self.go("- dedupe: {by: id, changes: v}", "", code=1).stderr)
        self.go(spelled, "", "--flush")
        self.go(MINUTES, "")
        self.assertIn("in `window.size`", self.go(MINUTES.replace("1m", "2m"), "", code=1).stderr)

    def test_a_window_can_gain_and_lose_its_clock(self):
        gathering = MINUTES.replace(", lateness: 0s", "")
        self.assertEqual(self.go(gathering, lines({"t": 0}, {"t": 70})).stdout, "")
        closing = MINUTES.replace("0s", "0s, max_ahead: 1h")
        self.assertEqual(len(records(self.go(closing, lines({"t": 71}, {"t": 72})).stdout)), 1)
        self.assertIn("is late", self.go(gathering, lines({"t": 1}), code=1).stderr)
        self.assertEqual(records(self.go(gathering, "", "--flush").stdout)[0]["n"], 3)

    def test_what_dedupe_has_forgotten_stays_late_with_more_lateness(self):
        pipeline = "- dedupe: {by: k, time: t, within: 1s, lateness: 0s}"
        self.go(pipeline, lines({"k": 1, "t": 0}, {"k": 2, "t": 60}))
        refusal = self.go(pipeline.replace("0s", "1h"), lines({"k": 1, "t": 0}), code=1)
        self.assertIn("too late to be checked", refusal.stderr)

    def test_lateness_can_change_and_no_window_comes_twice(self):
        for shape in ("size: 1m", "gap: 1m"):

            def go(lateness, *times, shape=shape):
                pipeline = MINUTES.replace("size: 1m", shape).replace("0s", f"{lateness}, late: l")
                output = self.go(pipeline, lines(*({"t": t} for t in times)), "--output", "l=l")
                late = records((self.folder / "l").read_text())
                return [each["n"] for each in records(output.stdout)], [each["t"] for each in late]

            with self.subTest(shape):
                first = self.go(MINUTES.replace("size: 1m", shape), lines({"t": 0}, {"t": 120}))
                self.assertEqual(len(records(first.stdout)), 1)
                self.assertEqual(go("1h", 1, 400), ([], [1]))
                self.assertEqual(go("1h", 2, 121), ([], [2]))
                self.assertEqual(go("1s"), ([2], []))
                self.assertEqual(go("1h", 122), ([], [122]))
                (self.folder / "state").unlink()

    def test_the_distance_of_previous_must_stay(self):
        pipeline = (
            "{params: {n: 2}, steps: [annotate: {over: so_far, set: {p: 'previous(v, $n)'}}]}"
        )
        self.go(pipeline, lines(*({"v": v} for v in range(5))))
        for other in ("n=1", "n=4"):
            refusal = self.go(pipeline, "", "--param", other, code=1).stderr
            self.assertIn("`previous(v, $n)` went back 2 records", refusal)
        self.assertEqual(records(self.go(pipeline, lines({"v": 5})).stdout), [{"v": 5, "p": 3}])

    def test_a_second_run_is_refused_until_the_first_has_ended(self):
        first = self.start_pipeline("- dedupe: id", "--state", "state")
        wait_for(lambda: f" {first.pid} " in Path("/proc/locks").read_text())
        self.assertIn("another run is using", self.go("- dedupe: id", "", code=1).stderr)
        first.kill()
        first.wait()
        self.go("- dedupe: id", "")
        self.assertEqual(list(self.folder.glob("*lock")), [])

    def test_warnings_say_that_they_include_earlier_runs(self):
        self.assertNotIn("earlier runs", self.go("- dedupe: id", lines({"id": None})).stderr)
        self.assertIn("earlier runs", self.go("- dedupe: id", lines({"id": 1})).stderr)

    def test_a_failure_leaves_the_file_as_it_was(self):
        self.go("- sort: k", lines({"k": "x" * 5000}))
        good = (self.folder / "state").read_bytes()
        later = good[:8] + struct.pack("<I", 99) + good[12:]
        for state, text, flags, cause in (
            (good, "{oops", [], "position 2"),
            (good, "", ["--max-record", "1KiB"], "--max-record"),
            (good[:-1], "", [], "cut short"),
            (b"", "", [], "cut short"),
            (good.replace(b"xxx", b"xyx", 1), "", [], "checksum"),
            (b'{"k": 1}', "", [], "not one that Sluice saved"),
            (later, "", [], "version 99"),
        ):
            with self.subTest(cause):
                path = self.write("state", state)
                self.assertIn(cause, self.go("- sort: k", text, *flags, "-o", "out", code=1).stderr)
                self.assertEqual(path.read_bytes(), state)
                self.assertFalse((self.folder / "out").exists())

    def test_the_envelope_is_as_documented_and_has_no_secret(self):
        pipeline = "{required_params: key, steps: [map: {set: {h: 'hmac_sha256(k, $key)', e: 'try($key.x, 1)'}}, sort: h]}"
        self.go(pipeline, lines({"k": "a"}), "--param", "key=hunter2hunter2", "--trace", "3")
        state = (self.folder / "state").read_bytes()
        self.assertNotIn(b"hunter2", state)
        size = len(state) - 28
        self.assertEqual(state[:16], b"SLUICE\x1a\n" + struct.pack("<II", 2, size))
        first = zlib.crc32(state[:-12])
        self.assertEqual(state[-12:], struct.pack("<III", first, 0, zlib.crc32(bytes(4), first)))

    def test_every_sample_resumes(self):
        """Users have stored such states. Add samples, and never change one."""
        samples = sorted(SAMPLES.glob("*/*/state"))
        self.assertGreater(len(samples), 3)
        for sample, saves in product(samples, (0, 1)):
            with self.subTest(sample, saves=saves):
                self.write("state", sample.read_bytes())
                words = (sample.parent / "command").read_text().split()
                flags = ["--state", self.folder / "state", "--flush"]
                words = [word.replace("HERE", str(sample.parent)) for word in words]
                # What it holds must also survive being saved in today's version.
                output = b""
                if saves and "csv" not in words[2]:
                    self.ledger_of(*words[:2], "/dev/null", *words[3:], *flags[:2])
                    output = (self.folder / "output").read_bytes()
                resumed = self.ledger_of(*words, *flags)
                output += (self.folder / "output").read_bytes()
                self.assertEqual(output, (sample.parent / "output").read_bytes())
                self.assertEqual(resumed, json.loads((sample.parent / "ledger").read_text()))

    def ledger_of(self, *words):
        self.sluice(*words, "-o", "output", "--report", "report")
        steps = json.loads((self.folder / "report").read_text())["steps"]
        counts = ("records_in", "records_out", "used", "filtered", "unmatched", "duplicates")
        return [[step[name] for name in (*counts, "rejected")] for step in steps]
