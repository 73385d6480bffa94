"""As much of the examples as can run without Docker or Kubernetes."""

import yaml
from harness import ROOT, blocks
from mesh import MeshCase, manager_of

CUSTOMERS = (ROOT / "examples/service/www/customers.json").read_text()
SCRUBBED = '[{"id":12345678901234567890,"name":"Fjord Bikes","email":"***@fjord.example"}]'


class ComposeTest(MeshCase):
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


class IstioTest(MeshCase):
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
