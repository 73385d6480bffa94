import base64
import http.client
import json
import os
import subprocess

import jsonschema
import yaml
from browser import copied_snippets, run_script, server_for_snippets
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


class BrowserTest(Case):
    def test_the_page(self):
        self.assertRegex(run_script("page_test.mjs"), r"pass [1-9]")

    def test_the_copied_snippets_give_the_results_that_the_page_showed(self):
        """tests/clients runs those for Go and Java."""
        address = server_for_snippets(self)
        environment = {
            **os.environ,
            "PATH": f"{BUILD}/bin:{os.path.dirname(tool('grpcurl'))}:{os.environ['PATH']}",
            "SLUICE_ADDRESS": address,
            "PYTHONPATH": ROOT / "client/python",
            "TMPDIR": self.folder,
        }
        programs = {
            "Command line": ["sh"],
            "Python": [python_with_client()],
            "Node": ["node", "--input-type=module"],
            "grpcurl": ["sh"],
        }
        for job, target, snippet, results in copied_snippets(*programs):
            with self.subTest(job=job, target=target):
                self.assertNotRegex(snippet, r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")
                result = subprocess.run(
                    programs[target],
                    input=snippet.replace("127.0.0.1:50051", address),
                    env=environment,
                    cwd=ROOT,
                    capture_output=True,
                    encoding="utf-8",
                )
                self.assertEqual(result.returncode, 0, result.stderr)
                printed = result.stdout
                if target == "grpcurl":
                    [batch] = (b for b in json.loads(printed)["outputs"] if "name" not in b)
                    printed = base64.b64decode(batch["json"]).decode()
                self.assertEqual(printed, results)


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
