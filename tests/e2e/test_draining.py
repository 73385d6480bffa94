from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import grpc
from harness import wait_for
from raw_calls import NOT_SERVING, SERVICE, SERVING, WATCH, CallCase, Http2, connect, request
from sluice.v1 import call_pb2


class DrainingTest(CallCase):
    def serve_busy(self, *flags, listen="127.0.0.1:0"):
        """A server with a data set under way, which keeps it from exiting."""
        server = self.serve(*flags, listen=listen)
        self.busy = self.start_pipeline("- none", "--server", server.address)
        self.busy.stdin.write("{}\n")
        self.busy.stdout.readline()
        return server

    def terminate(self, server):
        server.process.terminate()
        wait_for(lambda: "shutting down" in server.log.read_text())

    def test_a_data_set_finishes_while_new_connections_are_refused(self):
        server = self.serve_busy()
        self.sluice("health", env={"SLUICE_LISTEN": server.address})
        self.terminate(server)
        self.assertRaises(ConnectionRefusedError, connect, server.address)
        self.sluice("health", "--server", server.address, code=1)
        self.assertEqual(self.busy.communicate('{"n":1}\n')[0], '{"n":1}\n')
        self.assertEqual((self.busy.returncode, server.process.wait(timeout=30)), (0, 0))

    def test_a_data_set_past_the_grace_period_fails(self):
        server = self.serve_busy("--grace", "100ms")
        server.process.terminate()
        self.assertEqual((server.process.wait(timeout=30), self.busy.wait(timeout=30)), (0, 1))

    def test_a_call_that_crosses_the_goaway_is_served(self):
        server = self.serve_busy()
        with closing(Http2(server.address)) as connection:
            server.process.terminate()
            connection.await_frame(Http2.GOAWAY)
            self.assertIn(
                b'{"n":1}', connection.call(SERVICE + "Transform", request(json=b'{"n": 1}'))
            )

    def test_any_number_of_watchers_are_told_once_and_kept(self):
        server = self.serve_busy()
        watch = self.channel(server.address).unary_stream(WATCH)
        watchers = [watch(b"", timeout=60) for _ in range(100)]
        self.assertEqual({next(watcher) for watcher in watchers}, {SERVING})
        server.process.terminate()
        self.assertEqual({next(watcher) for watcher in watchers}, {NOT_SERVING})
        self.busy.communicate("")
        self.assertEqual(server.process.wait(timeout=30), 0)
        # A watcher whose call ends well calls again at once.
        for watcher in watchers:
            self.assert_fails("UNAVAILABLE", next, watcher)

    def test_a_stream_ends_between_data_sets(self):
        server = self.serve()
        channel = self.channel(server.address)
        idle, eager = self.stream(channel), self.stream(channel)
        for stream in (idle, eager):
            stream.send(batch={"json": b"{}\n"})
            stream.receive()
        self.terminate(server)
        for stream in (idle, eager):
            stream.send(flush={})
            self.assertEqual(stream.receive().report.records_in, 1)
        eager.send(batch={"json": b"{}\n"})
        for stream in (idle, eager):
            self.assertIn("shutting down", self.assert_fails("UNAVAILABLE", stream.receive))
        self.assertEqual(server.process.wait(timeout=30), 0)

    def test_a_new_server_takes_the_address_and_keeps_it(self):
        for listen in ("127.0.0.1:0", ""):
            old = self.serve_busy(listen=listen)
            self.terminate(old)
            new = self.serve(listen=old.address)
            errors = self.busy.communicate("")[1]
            self.assertEqual((self.busy.returncode, old.process.wait(timeout=30)), (0, 0), errors)
            self.run_pipeline("- none", "--server", new.address)

    def serve_and_vanish(self, *responses):
        """A server that answers a flush with those, and is gone before the call's status."""

        def stream(requests, context):
            next(request for request in requests if request.HasField("flush"))
            yield from (call_pb2.StreamResponse(**fields) for fields in responses)
            context.abort(grpc.StatusCode.UNAVAILABLE, "Broken pipe")

        methods = {
            "Check": grpc.unary_unary_rpc_method_handler(lambda request, context: b""),
            "Stream": grpc.stream_stream_rpc_method_handler(
                stream, call_pb2.StreamRequest.FromString, call_pb2.StreamResponse.SerializeToString
            ),
        }
        handler = grpc.method_handlers_generic_handler(SERVICE.strip("/"), methods)
        server = grpc.server(ThreadPoolExecutor(2), [handler])
        port = server.add_insecure_port("127.0.0.1:0")
        server.start()
        self.addCleanup(server.stop, None)
        return f"127.0.0.1:{port}"

    def test_a_run_is_complete_at_its_report_and_not_before(self):
        results = {"batch": {"json": b"{}\n"}}
        address = self.serve_and_vanish(results, {"report": {"records_in": 1, "records_out": 1}})
        self.assertEqual(
            self.run_pipeline("- none", "--server", address, stdin="{}").stdout, "{}\n"
        )
        self.run_pipeline("- none", "--server", self.serve_and_vanish(results), stdin="{}", code=1)
