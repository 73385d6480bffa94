import json
import os
import signal
import unittest
import zoneinfo
from datetime import UTC, datetime
from itertools import pairwise
from pathlib import Path

from harness import SANITIZED, Case, read_if_there, records, wait_for

ENDLESS = "- filter_js: 'r => { while (r.stuck); return true }'"
REJECTING = f"on_error: reject\nsteps:\n{ENDLESS}"


def telling_times(zone):
    """The start of some years, and the seconds on both sides of each change of clocks in them."""

    def offset(time):
        return datetime.fromtimestamp(time, zone).utcoffset()

    times = []
    for year in (1890, 1944, 1996, 2023, 2024, 2026, 2037, 2038, 2039, 2100, 9998):
        start = int(datetime(year, 1, 1, tzinfo=UTC).timestamp())
        times.append(start)
        for before, after in pairwise(range(start, start + 380 * 86400, 14 * 86400)):
            if offset(before) != offset(after):
                while after - before > 1:
                    middle = (before + after) // 2
                    same = offset(middle) == offset(before)
                    before, after = (middle, after) if same else (before, middle)
                times += [before, after]
    return times


def is_gone(pid):
    return read_if_there(f"/proc/{pid}/stat").rpartition(") ")[2][:1] in ("", "Z")


class ScriptsTest(Case):
    def assert_unavailable(self, process, signal_number):
        errors = process.communicate()[1]
        self.assertIn("unavailable", errors)
        self.assertIn(f"worker process was killed by signal {signal_number}", errors)
        self.assertEqual(read_if_there(self.folder / "bad"), "")

    def stick(self, server, pipeline=ENDLESS, *flags):
        """Starts a call whose script never ends. Returns it and its worker."""
        process = self.start_pipeline(pipeline, "--server", server.address, *flags)
        process.stdin.write("{}\n")
        process.stdout.readline()
        process.stdin.write('{"stuck": true}\n')
        return process, wait_for(server.spinning_workers)[0]

    def test_a_runaway_fails_its_own_record_alone(self):
        server = self.serve("--script-timeout", "2s", "--script-memory", "64MiB")
        neighbour = self.start_pipeline(
            "- foreach_js: '(r, idx) => ({idx})'", "--server", server.address
        )
        runaways = {
            "for (;;);": "--script-timeout",
            "(function again() { Promise.resolve().then(again) })()": "--script-",
            "for (;;) /(a+)+$/.test('a'.repeat(40) + 'b')": "--script-timeout",
            "Array.prototype.indexOf.call({length: 2 ** 53}, 1)": "--script-timeout",
            "(function f() { f() })()": "RangeError",
            "for (const all = []; ; ) all.push(new Array(1e5).fill(0.5))": "--script-memory",
        }
        for idx, (code, cause) in enumerate(runaways.items()):
            with self.subTest(code):
                pipeline = f"on_error: reject\nsteps:\n- foreach_js: |\n    (r, idx) => {{ if (r.bad) {{ {code} }} return {{idx}} }}"
                flags = ["--server", server.address, "--output", "rejects=bad"]
                result = self.run_pipeline(pipeline, *flags, stdin='{} {"bad": true} {}')
                self.assertEqual(records(result.stdout), [{"idx": 0}, {"idx": 2}])
                [reject] = records((self.folder / "bad").read_text())
                self.assertEqual(reject["position"], 2)
                self.assertIn(cause, reject["error"])
                neighbour.stdin.write("{}\n")
                self.assertEqual(records(neighbour.stdout.readline()), [{"idx": idx}])
        self.assertEqual(len(server.workers()), 2)

    def test_a_worker_killed_from_outside_fails_the_call_and_no_record(self):
        server = self.serve("--script-timeout", "1h")
        for number in (signal.SIGKILL, signal.SIGTERM):
            with self.subTest(number):
                process, worker = self.stick(server, REJECTING, "--output", "rejects=bad")
                os.kill(worker, number)
                self.assert_unavailable(process, number)
        self.assertEqual(
            self.run_pipeline(ENDLESS, "--server", server.address, stdin="{}").stdout, "{}\n"
        )

    def test_no_record_is_blamed_for_a_worker_that_died_waiting(self):
        server = self.serve()
        process = self.start_pipeline(
            REJECTING, "--server", server.address, "--output", "rejects=bad"
        )
        process.stdin.write("{}\n")
        process.stdout.readline()
        [worker] = server.workers()
        os.kill(worker, signal.SIGABRT)
        wait_for(lambda: is_gone(worker))
        process.stdin.write("{}\n")
        self.assert_unavailable(process, signal.SIGABRT)

    def test_a_crash_is_the_error_of_the_record_that_ran(self):
        server = self.serve("--script-timeout", "1h")
        process, worker = self.stick(server, REJECTING, "--output", "rejects=bad")
        os.kill(worker, signal.SIGABRT)
        self.assertEqual(process.communicate("{}\n")[0], "{}\n")
        [reject] = records((self.folder / "bad").read_text())
        self.assertEqual(reject["position"], 2)

    def test_a_server_short_of_memory_fails_the_call_and_no_record(self):
        code = "r => { for (const all = []; ; ) all.push(new Array(1e5).fill(0.5)) }"
        pipeline = f"on_error: reject\nsteps:\n- filter_js: '{code}'"
        flags = ["--memory", "128MiB", "--script-memory", "1GiB", "--output", "rejects=bad"]
        self.assertIn("--memory", self.run_pipeline(pipeline, *flags, stdin="{}", code=1).stderr)

    def test_intl_has_the_rules_of_the_system_in_every_zone(self):
        pipeline = """- foreach_js: |
            ({ zone, times }) => {
              const format = new Intl.DateTimeFormat("sv", {timeZone: zone, dateStyle: "short", timeStyle: "medium"});
              return { local: times.map((time) => format.format(time * 1000)) };
            }"""
        names = sorted(zoneinfo.available_timezones() - {"localtime", "Factory"})
        zones = [zoneinfo.ZoneInfo(name) for name in names]
        asked = [{"zone": zone.key, "times": telling_times(zone)} for zone in zones]
        answers = records(self.run_pipeline(pipeline, stdin="".join(map(json.dumps, asked))).stdout)
        self.assertGreater(len(zones), 300)
        for zone, question, answer in zip(zones, asked, answers, strict=True):
            expected = [f"{datetime.fromtimestamp(time, zone):%F %T}" for time in question["times"]]
            self.assertEqual(answer["local"], expected, zone.key)

    def test_a_cancelled_call_stops_its_script(self):
        server = self.serve("--script-timeout", "1h")
        process, _ = self.stick(server)
        process.kill()
        wait_for(lambda: not server.workers())

    def test_a_busy_worker_dies_with_the_server(self):
        server = self.serve("--script-timeout", "1h")
        _, worker = self.stick(server)
        server.stop()
        wait_for(lambda: is_gone(worker))

    def test_a_worker_starts_only_when_needed_and_has_nothing(self):
        server = self.serve(env={"SECRET": "x"})
        self.run_pipeline("- none", "--server", server.address)
        self.assertEqual(server.workers(), [])
        self.assertNotIn("javascriptcore", Path(f"/proc/{server.process.pid}/maps").read_text())
        self.run_pipeline(ENDLESS, "--server", server.address)
        [worker] = (Path(f"/proc/{pid}") for pid in server.workers())
        self.assertEqual((worker / "environ").read_text(), "")
        for task in (worker / "task").iterdir():
            self.assertIn("Seccomp:\t2", (task / "status").read_text())
        opened = sorted(os.readlink(path).split(":")[0] for path in (worker / "fd").iterdir())
        engines_own = ("anon_inode", "/dev/urandom", f"{worker}/statm")
        self.assertEqual(
            [name for name in opened if name not in engines_own], ["/dev/null"] * 3 + ["socket"]
        )

    def test_calls_share_a_worker_but_nothing_in_it(self):
        server = self.serve()
        pipeline = """- foreach_js: |
            r => {
              const seen = [typeof leak, ({}).a, [].b, Math.c, console.d, Symbol.for("e").f];
              leak = Object.prototype.a = Array.prototype.b = Math.c = console.d = Symbol.prototype.f = 1;
              JSON.stringify = null;
              return {seen};
            }"""
        for _ in range(2):
            result = self.run_pipeline(pipeline, "--server", server.address, stdin="{}")
            self.assertEqual(records(result.stdout), [{"seen": ["undefined"] + [None] * 5}])
        self.assertEqual(len(server.workers()), 1)

    def test_limits_on_workers(self):
        self.assertIn("--no-scripts", self.run_pipeline(ENDLESS, "--no-scripts", code=2).stderr)
        self.assertIn(
            "--script-workers",
            self.run_pipeline(f"{ENDLESS}\n{ENDLESS}", "--script-workers", "1", code=1).stderr,
        )

    def test_the_first_hundred_log_lines_come_back_as_text(self):
        result = self.run_pipeline(
            "- filter_js: r => !console.log('\\x1b', r)", stdin='{"n": 1}' * 150
        )
        self.assertEqual(
            result.stderr.splitlines()[-1], 'log: 1:filter_js, position 100: \\u001b {"n":1}'
        )

    @unittest.skipIf(SANITIZED, "sanitizers keep freed memory")
    def test_a_million_records_pass_in_flat_memory(self):
        server = self.serve("--script-memory", "64MiB")
        pipeline = (
            "- foreach_js: '(r, idx) => ({...r, idx})'\n- aggregate: {totals: {sum: sum(idx)}}"
        )
        result = self.run_pipeline(
            pipeline, "--server", server.address, stdin='{"text": "some words"}\n' * 1_000_000
        )
        self.assertEqual(records(result.stdout), [{"sum": 999_999 * 500_000}])
        self.assertLess(server.peak_mib(), 96)
