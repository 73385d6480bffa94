"""As much of the examples as can run without Docker or Kubernetes."""

import http.client
import os
import signal
import socket
import time
from contextlib import closing

import yaml
from harness import ROOT, blocks
from mesh import MeshCase, Message, manager_of

CUSTOMERS = (ROOT / "examples/service/www/customers.json").read_text()
SCRUBBED = '[{"id":12345678901234567890,"name":"Fjord Bikes","email":"***@fjord.example"}]'


class ExampleCase(MeshCase):
    def freeze_sluice(self):
        self.server.process.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, self.server.process.pid, os.WSTOPPED | os.WNOWAIT)

    def assert_an_export_fails_while_sluice_is_frozen(self):
        self.assertEqual(self.fetch(CUSTOMERS, path="/exports").body.decode(), SCRUBBED)
        # Envoy has a timeout for the request's headers, so this comes after them.
        self.service.pause = lambda place: self.freeze_sluice()
        self.assertEqual(self.call("/exports").status, 500)
        self.service.pause = lambda place: None
        self.server.process.send_signal(signal.SIGCONT)
        self.assertEqual(self.call("/exports").body.decode(), SCRUBBED)


class ComposeTest(ExampleCase):
    def test_the_manual_shows_what_comes_back(self):
        self.assertEqual(self.fetch(CUSTOMERS, path="/customers.json").body.decode(), SCRUBBED)
        self.assertIn(SCRUBBED, (ROOT / "docs/envoy.md").read_text())

    def test_the_cookbook_quotes_the_configuration(self) -> None:
        [quoted] = (code for page, code in blocks("yml") if page == "cookbook.md")
        config = (ROOT / "deploy/envoy.yaml").read_text()
        self.assertIn("".join(quoted.split()), "".join(config.split()))

    def test_a_route_can_do_without_sluice(self):
        self.start_sluice().stop()
        self.assertEqual(self.fetch("fine", {}, path="/healthz").body, b"fine")

    def test_a_slow_client_that_closes_its_connection_gets_a_whole_export(self):
        self.start_sluice()
        export = b"[%s]" % b",".join([b'{"text":"%s"}' % (b"a" * 1000)] * 12_000)
        self.service.answer = Message(export)
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)) as client:
            client.connect()
            # So that the kernel can't take the export off Envoy's hands.
            client.sock.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1 << 16)
            client.request("GET", "/exports", headers={"connection": "close"})
            response = client.getresponse()
            # Envoy's default patience is one second.
            time.sleep(3)
            self.assertTrue(response.read() == export)

    def test_a_frozen_sluice_keeps_nobody_waiting_for_ever(self):
        self.assert_an_export_fails_while_sluice_is_frozen()


class IstioTest(ExampleCase):
    @classmethod
    def adjust(cls, config):
        """Takes the cluster and the filter from the EnvoyFilter's patches."""
        patches = yaml.safe_load((ROOT / "deploy/istio.yaml").read_text())["spec"]["configPatches"]
        cluster, http_filter = (patch["patch"]["value"] for patch in patches)
        [endpoint] = cluster["load_assignment"]["endpoints"][0]["lb_endpoints"]
        endpoint["endpoint"]["address"] = {"pipe": {"path": "/run/sluice/socket"}}
        config["static_resources"]["clusters"][0] = cluster
        manager_of(config)["http_filters"][0] = http_filter

    def test_its_patches_scrub_a_response(self):
        self.assertEqual(self.fetch(CUSTOMERS).body.decode(), SCRUBBED)

    def test_a_frozen_sluice_keeps_nobody_waiting_for_ever(self):
        self.assert_an_export_fails_while_sluice_is_frozen()
