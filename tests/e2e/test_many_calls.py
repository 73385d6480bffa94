"""What calls cost when there are many of them."""

import os
import re
import signal
import time
import unittest
from concurrent.futures import ThreadPoolExecutor

import grpc
from harness import SANITIZED, wait_for
from raw_calls import SERVICE, CallCase, request, transform

MIB = 1 << 20
LARGE_MESSAGES = ("grpc.max_receive_message_length", -1)


def threads(server):
    return len(os.listdir(f"/proc/{server.process.pid}/task"))


def charged_mib(server):
    return float(re.search(r"^sluice_memory_bytes (\S+)", server.metrics(), re.M)[1]) / MIB


class ManyCallsTest(CallCase):
    def test_as_many_callers_as_max_calls_are_never_refused(self):
        channel = self.channel(self.serve("--max-calls", "4").address)

        def keep_calling(_):
            for _ in range(200):
                transform(channel)
                self.assert_fails("INVALID_ARGUMENT", transform, channel, "- no")
                stream = self.stream(channel)
                stream.close()
                self.assertEqual(len(list(stream.call)), 1)

        with ThreadPoolExecutor(4) as callers:
            list(callers.map(keep_calling, range(4)))

    def test_idle_streams_take_no_thread_and_leave_room(self):
        server = self.serve("--memory", "384MiB", "--metrics", "127.0.0.1:0")
        channel = self.channel(server.address, LARGE_MESSAGES)
        transform(channel)
        few = threads(server) + len(os.sched_getaffinity(0))
        streams = []
        for number in range(900):
            streams.append(stream := self.stream(channel, "- filter: n > 0"))
            stream.send(batch={"json": b'{"n":1}\n'})
            stream.receive()
            # The other half rest in the middle of a data set.
            if number % 2:
                stream.send(flush={})
                stream.receive()
        wait_for(lambda: threads(server) <= few)
        self.assertLess(charged_mib(server), 384 / 2)
        lines = b'{"n":1}\n' * 2 * MIB
        self.assertTrue(transform(channel, "- sort: n", lines) == lines)
        for stream in streams:
            stream.send(batch={"json": b'{"n":2}\n'})
        for stream in streams:
            self.assertEqual(stream.receive().batch.json, b'{"n":2}\n')

    @unittest.skipIf(SANITIZED, "sanitizers take memory of their own")
    def test_streams_that_rest_in_a_data_set_are_charged_for_their_buffers(self):
        server = self.serve("--metrics", "127.0.0.1:0")
        channel = self.channel(server.address)
        for _ in range(300):
            stream = self.stream(channel, "- filter: n > 1")
            stream.send(batch={"json": b'{"n":1}\n' * 25_000 + b'{"n":2}\n'})
            stream.receive()
        self.assertLess(server.peak_mib(), charged_mib(server) + 64)

    def test_a_small_call_that_is_slow_keeps_nobody_waiting(self):
        server = self.serve("--script-timeout", "1h")
        channel = self.channel(server.address)
        call = channel.unary_unary(SERVICE + "Transform")
        # The second time, the threads that poll have changed places.
        for _ in range(2):
            endless = call.future(request("- filter_js: r => { for (;;); }"))
            # A worker that has only checked the script's syntax would be kept for the next call.
            [worker] = wait_for(server.spinning_workers)
            self.assertEqual(transform(channel), b"{}\n")
            self.sluice("health", "--server", server.address)
            endless.cancel()
            wait_for(lambda worker=worker: worker not in server.workers())
            time.sleep(0.5)

    def test_slow_scripts_and_unread_results_keep_nobody_waiting(self):
        server = self.serve("--script-timeout", "1h", "--stall-timeout", "1h")
        channel = self.channel(server.address, ("grpc.http2.bdp_probe", 0))
        for _ in range(min(len(os.sched_getaffinity(0)), 16) + 1):
            endless = self.stream(channel, "- filter_js: r => { for (;;); }")
            endless.send(batch={"json": b"{}"})
            self.addCleanup(endless.call.cancel)
            unread = self.stream(channel)
            unread.send(batch={"json": b'{"n":1}\n' * MIB})
            self.addCleanup(unread.call.cancel)
        wait_for(lambda: len(server.workers()) > min(len(os.sched_getaffinity(0)), 16))
        self.assertEqual(transform(channel), b"{}\n")


class CrowdTest(CallCase):
    def test_on_a_full_server_each_stream_ends_with_its_result_or_an_error(self):
        server = self.serve("--memory", "32MiB")
        self.write("in.jsonl", (b'{"s":"' + b"x" * 1015 + b'"}\n') * 8192)
        pipeline = self.pipeline("[sort: s, aggregate: {totals: {n: count()}}]")
        command = ("run", pipeline, "in.jsonl", "--server", server.address)
        for _ in range(3):
            for caller in [self.start(*command) for _ in range(50)]:
                output, error = caller.communicate(timeout=60)
                # gRPC may reset a stream between its result and its status.
                if caller.returncode == 0 or output:
                    self.assertEqual(output, '{"n":8192}\n', error)
                self.assertEqual(error == "", caller.returncode == 0, error)


@unittest.skipIf(SANITIZED, "sanitizers take memory of their own")
class LargeMessagesTest(CallCase):
    def send_at_once(self, count, mib):
        """Returns how many of the calls were served."""
        server = self.serve("--memory", "256MiB")
        message = request("- filter: 'false'", (b'{"s":"' + b"x" * 1015 + b'"}\n') * 1024 * mib)
        channels = [self.channel(server.address) for _ in range(count)]
        for channel in channels:
            transform(channel)
        # So that no message has a head start.
        server.process.send_signal(signal.SIGSTOP)
        calls = [c.unary_unary(SERVICE + "Transform").future(message, timeout=60) for c in channels]
        server.process.send_signal(signal.SIGCONT)
        codes = [call.code().name for call in calls]
        # gRPC also closes connections that have no call yet.
        self.assertLessEqual(set(codes), {"OK", "RESOURCE_EXHAUSTED", "UNAVAILABLE"})
        # gRPC resets streams only once it is past its quota, and meanwhile one more may fill up.
        self.assertLess(server.peak_mib(), 256 + 64 + (mib if count > 1 else 0))
        self.assertEqual(transform(self.channel(server.address)), b"{}\n")
        return codes.count("OK")

    def test_one_of_the_largest_size_is_served(self):
        self.assertEqual(self.send_at_once(1, 64), 1)

    def test_many_at_once_stay_within_memory(self):
        self.send_at_once(12, 60)
        self.send_at_once(100, 6)

    def test_a_compressed_one_is_unpacked_within_the_limits(self):
        server = self.serve("--memory", "256MiB")
        channel = self.channel(server.address)
        lines = b"".join(b'{"n":%d}\n' % (n * n) for n in range(200_000))
        for compression in (grpc.Compression.Gzip, grpc.Compression.Deflate):
            self.assertTrue(transform(channel, "- none", lines, compression=compression) == lines)
        blank = b" " * 300 * MIB
        refusal = self.assert_fails(
            "RESOURCE_EXHAUSTED", transform, channel, "- none", blank, compression=compression
        )
        self.assertIn("--max-record", refusal)
        self.assertLess(server.peak_mib(), 256 + 64)

    def test_one_far_past_the_limit_is_never_held_whole(self):
        self.assertEqual(self.send_at_once(1, 400), 0)
