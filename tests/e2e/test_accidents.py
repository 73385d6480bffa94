"""Ordinary accidents, which must not outlast their cause."""

import os
import re
import resource
import subprocess
import threading
from contextlib import ExitStack

from harness import SLUICE, free_port, records, wait_for
from raw_calls import CallCase, connect, transform


class DescriptorTest(CallCase):
    def limit(self, server, soft):
        return resource.prlimit(server.process.pid, resource.RLIMIT_NOFILE, (soft, 200))

    def test_too_many_connections_are_logged_and_harm_no_other_call(self):
        server = self.serve("--call-memory", "1MiB", listen="127.0.0.1:0")
        self.limit(server, 200)
        channel = self.channel(server.address)
        transform(channel)
        with ExitStack() as connections:
            for _ in range(220):
                connections.enter_context(connect(server.address))
            wait_for(lambda: "`ulimit -n` (200)" in server.log.read_text())
            # These need a spill file, and a worker's channel.
            lines = b'{"n":1}\n' * 200_000
            self.assertTrue(transform(channel, "- sort: n", lines) == lines)
            self.assertEqual(transform(channel, "- filter_js: r => true"), b"{}\n")
        transform(self.channel(server.address), wait_for_ready=True)

    def test_it_accepts_again_after_having_no_descriptor_at_all(self):
        server = self.serve(listen="127.0.0.1:0")
        self.limit(server, 3)
        with connect(server.address):
            wait_for(lambda: "`ulimit -n` (3)" in server.log.read_text())
        self.limit(server, 200)
        transform(self.channel(server.address))

    def test_the_soft_limit_is_raised(self):
        server = self.serve(
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (64, 200))
        )
        self.assertEqual(self.limit(server, 200), (200, 200))


class LogTest(CallCase):
    def fail_calls(self, channel, count):
        for _ in range(count):
            metadata = [("x-request-id", "x" * 128), ("traceparent", "x" * 128)]
            self.assert_fails("INVALID_ARGUMENT", transform, channel, "- no", metadata=metadata)

    def serve_unread(self):
        """A server whose standard error is a pipe that is full."""
        address = f"127.0.0.1:{free_port()}"
        command = [SLUICE, "serve", "--listen", address]
        process = self.enterContext(subprocess.Popen(command, stderr=subprocess.PIPE, text=True))
        self.addCleanup(process.kill)
        self.assertIn("listening", process.stderr.readline())
        self.fail_calls(self.channel(address), 1500)
        return process, address

    def test_an_unread_log_stops_neither_calls_nor_health_nor_the_exit(self):
        process, address = self.serve_unread()
        transform(self.channel(address))
        self.sluice("health", "--server", address)
        process.terminate()
        self.assertEqual(process.wait(timeout=30), 0)

    def test_every_line_is_written_or_counted(self):
        process, _ = self.serve_unread()
        deadline = threading.Timer(30, process.kill)
        deadline.start()
        self.addCleanup(deadline.cancel)
        # A call is logged after its status is sent, so the last line may follow the count.
        written = dropped = 0
        while written + dropped < 1500 and (line := process.stderr.readline()):
            written += "a call failed" in line
            dropped += int(records(line)[0].get("lines", 0))
        self.assertEqual(written + dropped, 1500)
        self.assertGreater(dropped, 0)

    def test_the_log_goes_on_after_a_failed_write(self):
        server = self.serve("--metrics", "127.0.0.1:0")
        channel = self.channel(server.address)
        unlimited = resource.RLIM_INFINITY
        in_mid_line = os.path.getsize(server.log) + 10
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (in_mid_line, unlimited))
        self.fail_calls(channel, 2)
        wait_for(lambda: re.search("^sluice_log_lines_dropped_total 2", server.metrics(), re.M))
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (unlimited, unlimited))
        self.fail_calls(channel, 1)
        wait_for(lambda: '"lines":"2"' in server.log.read_text())
        failure, _ = server.log.read_text().splitlines()[-2:]
        self.assertEqual(records(failure)[0]["message"], "a call failed")
