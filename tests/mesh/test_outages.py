"""Nothing leaks when Sluice is away, overloaded, draining or killed, or Envoy is set up wrongly."""

import http.client
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import product

from harness import wait_for
from mesh import FILTER, SECRET, MeshCase, Message, manager_of, route

CUSTOMER = f'{{"id":1,"phone":"{SECRET}"}}'.encode()


def with_own_service(route):
    """Such a route gets none of the filter's metadata."""
    overrides = route["typed_per_filter_config"][FILTER]["overrides"]
    overrides["grpc_service"] = {"envoy_grpc": {"cluster_name": "sluice"}}
    return route


class BufferedTest(MeshCase):
    routes = [
        route("/token", {"authorization": "Bearer word"}),
        route("/slip", {"sluice-requests": "scrub"}),
        route("/underscore", {"sluice_request": "scrub"}),
        route("/none", {}, response_body_mode="NONE"),
        route("/streamed", {}, response_body_mode="STREAMED"),
        route("/unsent", {"sluice-request": "scrub"}, request_body_mode="NONE"),
        route("/headless", {}, response_header_mode="SKIP"),
        route("/unnamed/request", {}, request_body_mode="BUFFERED"),
        route("/empty/request", {"sluice-request": ""}),
        route("/empty/response", {"sluice-request": "scrub", "sluice-response": ""}),
        with_own_service(route("/own/response", {"sluice-request": "scrub"})),
        route(
            "/requests",
            {"sluice-request": "scrub", "sluice-response": ""},
            response_body_mode="NONE",
        ),
    ]

    @classmethod
    def adjust(cls, config):
        super().adjust(config)
        # A client waits this long to learn that a response has broken off.
        manager_of(config)["delayed_close_timeout"] = "1s"

    def setUp(self):
        super().setUp()
        self.service.answer = Message(CUSTOMER)

    def hold_a_call(self, before="last byte"):
        """Starts a call whose response stops there, until `self.go_on` is set."""
        is_held, self.go_on = threading.Event(), threading.Event()

        def pause(place):
            if place == before:
                is_held.set()
                self.go_on.wait(60)

        self.service.pause = pause
        call = self.enterContext(ThreadPoolExecutor()).submit(self.call)
        self.addCleanup(self.go_on.set)
        self.assertTrue(is_held.wait(60))
        return call

    def assert_refused(self, path="/", body=None):
        self.service.requests.clear()
        self.assertEqual(self.call(path, body).status, 500)
        self.assertEqual(self.service.requests, [])

    def test_overloaded(self):
        self.start_sluice("--max-calls", "1")
        held = self.hold_a_call()
        self.assert_refused()
        self.go_on.set()
        self.assertEqual(held.result().body, b'{"id":1}')

    def test_out_of_memory(self):
        self.start_sluice("--memory", "16MiB")
        self.service.answer = Message(
            b"[" + b'{"text":"%s"},' % (b"a" * 9999) * 2000 + CUSTOMER + b"]"
        )
        self.assertIn(self.call("/exports").status, (500, 502))
        self.assertEqual(self.fetch(CUSTOMER).body, b'{"id":1}')

    def test_draining_finishes_what_is_in_flight_and_takes_no_more(self):
        server = self.start_sluice()
        held = self.hold_a_call()
        server.process.terminate()
        self.service.pause = lambda place: None
        wait_for(lambda: self.call().status != 200)
        self.assert_refused()
        self.go_on.set()
        self.assertEqual(held.result().body, b'{"id":1}')
        self.assertEqual(server.process.wait(10), 0)

    def test_the_end_of_the_grace_period_and_being_killed(self):
        for place, stop in product(("headers", "last byte"), (signal.SIGTERM, signal.SIGKILL)):
            with self.subTest(place=place, stop=stop):
                server = self.start_sluice("--grace", "100ms")
                self.service.pause = lambda place: None
                self.assertEqual(self.call().body, b'{"id":1}')
                held = self.hold_a_call(place)
                server.process.send_signal(stop)
                server.process.wait(10)
                self.go_on.set()
                self.assertEqual(held.result().status, 500)
                self.assert_refused()

    def test_a_token_is_needed_and_no_client_can_give_it(self):
        self.start_sluice("--token-file", self.write("token", "word"))
        self.assertEqual(self.call(headers={"authorization": "Bearer word"}).status, 500)
        self.assertEqual(self.call("/token").body, b'{"id":1}')

    def test_a_wrong_setting_is_refused_and_logged(self):
        for path, words in {
            "/slip": "did you mean `sluice-request`",
            "/underscore": "`sluice_request` is unknown",
            "/none": "`response_body_mode` is NONE",
            "/streamed": "`response_body_mode` is STREAMED",
            "/unsent": "`request_body_mode` is NONE",
        }.items():
            with self.subTest(path):
                self.assert_refused(path)
                wait_for(lambda words=words: words in self.server.log.read_text())
        # The status may have left by then.
        try:
            self.assertEqual(self.call("/headless").status, 500)
        except (http.client.IncompleteRead, ConnectionError) as error:
            self.assertEqual(getattr(error, "partial", b""), b"")
        wait_for(lambda: "`response_header_mode`" in self.server.log.read_text())

    def test_a_body_that_envoy_sends_needs_a_pipeline(self):
        for path, body in [
            ("/empty/response", None),
            ("/own/response", None),
            ("/own/response", CUSTOMER),
            ("/unnamed/request", CUSTOMER),
            ("/empty/request", [CUSTOMER]),
        ]:
            with self.subTest(path=path, body=body):
                self.assert_refused(path, body)
                self.assert_logged(f"give `sluice-{path.split('/')[-1]}` a value")
        self.assertEqual(self.call("/unnamed/request").body, b'{"id":1}')
        self.assertEqual(self.call("/requests", CUSTOMER).body, CUSTOMER)
        self.assertEqual(self.service.requests[-1].body, b'{"id":1}')


class StreamedTest(BufferedTest):
    mode = "FULL_DUPLEX_STREAMED"
