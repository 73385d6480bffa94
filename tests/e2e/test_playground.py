import base64
import http.client
import json
import os
import subprocess
import unittest

import jsonschema
import yaml
from harness import BUILD, ROOT, Case, python_with_client, tool


class PlaygroundTest(Case):
    def setUp(self):
        super().setUp()
        announcement = self.start("playground", "--listen", "127.0.0.1:0").stderr.readline()
        self.address = announcement.split("/")[2]

    def status(self, method, path, **headers):
        connection = http.client.HTTPConnection(self.address)
        self.addCleanup(connection.close)
        connection.request(method, path, "{}" if method == "POST" else None, headers)
        return connection.getresponse().status

    def test_it_is_for_its_own_page_on_loopback(self):
        self.assertEqual(self.status("GET", "/"), 200)
        self.assertEqual(self.status("POST", "/run", Origin=f"http://{self.address}"), 200)
        self.assertEqual(self.status("GET", "/", Host="rebound.example"), 403)
        self.assertEqual(self.status("POST", "/run", Origin="http://other.example"), 403)
        self.assertEqual(self.status("POST", "/run"), 403)
        self.assertIn("loopback", self.sluice("playground", "--listen", "0.0.0.0:0", code=2).stderr)

    def test_in_a_browser_and_the_copied_calls(self):
        if not (ROOT / "node_modules/playwright-core").exists():
            raise unittest.SkipTest("playwright-core is not installed")
        script = [
            tool("node"),
            ROOT / "tests/e2e/playground.mjs",
            f"http://{self.address}/",
            tool("chromium"),
        ]
        snippets = json.loads(subprocess.check_output(script))
        server = self.serve(listen="127.0.0.1:0")
        environment = {
            **os.environ,
            "SLUICE_ADDRESS": server.address,
            "PYTHONPATH": ROOT / "client/python",
        }
        commands = {
            "Python": [python_with_client(), "-c", snippets["Python"]],
            "Node": ["node", "--input-type=module", "-e", snippets["Node"]],
            "grpcurl": [
                "sh",
                "-c",
                snippets["grpcurl"]
                .replace("127.0.0.1:50051", server.address)
                .replace("grpcurl", tool("grpcurl")),
            ],
        }
        for name, command in commands.items():
            printed = subprocess.check_output(command, env=environment, cwd=ROOT, text=True)
            if name == "grpcurl":
                printed = base64.b64decode(json.loads(printed)["outputs"][0]["json"]).decode()
            self.assertIn("Fjord Bikes", printed)


class SchemaTest(Case):
    def test_the_schema_is_current_and_tells_right_from_misspelled(self):
        text = (ROOT / "docs/pipeline.schema.json").read_text()
        self.assertEqual(
            text, subprocess.check_output([BUILD / "bin/write_schema"], text=True), "run ./dev docs"
        )
        validator = jsonschema.Draft7Validator(json.loads(text))
        pipelines = [
            yaml.safe_load(path.read_text()) for path in ROOT.glob("examples/**/pipeline*.yaml")
        ]
        for path in ROOT.glob("tests/cases/*.yaml"):
            pipelines += [
                case["pipeline"] for case in yaml.safe_load(path.read_text()) if "error" not in case
            ]
        self.assertGreater(len(pipelines), 100)
        for pipeline in pipelines:
            validator.validate(pipeline)
        for wrong in (
            "{step: [none]}",
            "[filtr]",
            "[filter: {were: a}]",
            "[sort: [{key: a, desc: true}]]",
            "[join: {kind: outer}]",
        ):
            self.assertFalse(validator.is_valid(yaml.safe_load(wrong)), wrong)
