import json
import re
import subprocess

import yaml
from harness import BUILD, ROOT, Case, python_with_client, records, tool, wait_for


class DeploymentTest(Case):
    def test_a_failed_call_is_one_line_of_json_without_the_record(self):
        server = self.serve(listen="127.0.0.1:0")
        request = {"job": {"source": "- filter: a > 1"}, "inputs": [{"structs": [{"a": "secret"}]}]}
        headers = ["-H", 'x-request-id: r"1', "-H", "traceparent: 00-ab-cd-01"]
        self.assertIn(
            "secret", server.grpcurl("sluice.v1.TransformService/Transform", request, headers)
        )
        wait_for(lambda: "a call failed" in server.log.read_text())
        line = records(server.log.read_text())[-1]
        expected = {
            "code": "INVALID_ARGUMENT",
            "step": "1:filter",
            "request_id": 'r"1',
            "traceparent": "00-ab-cd-01",
        }
        self.assertEqual({name: line[name] for name in expected}, expected)
        self.assertNotIn("secret", server.log.read_text())

    def test_metrics(self):
        server = self.serve("--metrics", "127.0.0.1:0")
        self.run_pipeline(
            "- {name: mine, filter: n > 1}",
            "--server",
            server.address,
            stdin='{"n": 1} {"n": 2} {}',
        )
        wait_for(lambda: 'sluice_calls_total{code="OK",method="Stream"} 1' in server.metrics())
        text = server.metrics()
        self.assertIn('sluice_records_total{outcome="filtered",step="filter"} 2', text)
        self.assertNotIn("mine", text)
        for name in re.findall(r"^# TYPE (\w+)", text, re.M):
            self.assertIn(f"`{name}`", (ROOT / "docs/operating.md").read_text())
        self.sluice(
            "serve", "--listen", "127.0.0.1:0", "--metrics", server.metrics_address(), code=1
        )
        subprocess.run([tool("promtool"), "check", "metrics"], input=text.encode(), check=True)

    def test_warnings_are_counted(self):
        server = self.serve("--metrics", "127.0.0.1:0")
        for field, count in (("password", 0), ("pasword", 1), ("pasword", 2)):
            pipeline = f"- map: {{remove: {field}}}"
            self.run_pipeline(pipeline, "--server", server.address, stdin='{"password": 1}')
            self.assertIn(f"\nsluice_warnings_total {count}\n", server.metrics())

    def test_the_compose_services_work_as_local_processes(self):
        compose = [
            tool("docker-compose"),
            "-f",
            ROOT / "docker-compose.yml",
            "config",
            "--format",
            "json",
        ]
        services = json.loads(subprocess.check_output(compose))["services"]
        for service in services.values():
            self.assertEqual(
                {port["host_ip"] for port in service.get("ports", [])} - {"127.0.0.1"}, set()
            )

        def local(service):
            """Its environment, with each volume's source in place of its mount point."""
            environment = {
                "PATH": f"{BUILD}/bin:{python_with_client().parent}",
                "PYTHONPATH": ROOT / "client/python",
            }
            for name, value in service["environment"].items():
                for volume in service["volumes"]:
                    source = volume["source"] if volume["type"] == "bind" else str(self.folder)
                    if volume["target"] in service["environment"][name]:
                        value = value.replace(volume["target"], source)
                environment[name] = value
            return environment

        sidecar, shop = services["sluice"], services["shop"]
        server = self.enterContext(
            subprocess.Popen(
                ["sluice", *sidecar["command"]], env=local(sidecar), stderr=subprocess.DEVNULL
            )
        )
        self.addCleanup(server.kill)
        wait_for(
            lambda: (
                subprocess.run(
                    sidecar["healthcheck"]["test"][1:], env=local(sidecar), capture_output=True
                ).returncode
                == 0
            )
        )
        printed = subprocess.check_output(
            shop["command"], env=local(shop), cwd=ROOT / "examples/service", text=True
        )
        self.assertIn("Fjord Bikes owes 134.136", printed)

    def test_the_manuals_docker_line_is_reachable_and_guarded(self):
        manual = (ROOT / "docs/operating.md").read_text()
        line = re.search(r"^docker run (.*?)\n```", manual, re.M | re.S)[1]
        environment = dict(re.findall(r"-e (\w+)=(\S+)", line))
        host, port = re.search(r"-p (\S+):\d+:(\d+)", line).groups()
        self.assertEqual((host, environment["SLUICE_LISTEN"]), ("127.0.0.1", f"0.0.0.0:{port}"))
        self.assertIn(f":{environment['SLUICE_TOKEN_FILE']}:ro", line)
        token = environment["SLUICE_TOKEN_FILE"] = self.write("token", "secret")
        # The address is allowed: this stops at a later check, before anything listens there.
        refusal = self.sluice("serve", "--spill-dir", "absent", env=environment, code=2).stderr
        self.assertIn("--spill-dir", refusal)

        server = self.serve(listen="127.0.0.1:0", env=environment)
        self.sluice("health", env=environment | {"SLUICE_LISTEN": server.address})
        self.run_pipeline("- none", "--server", server.address, code=1)
        self.run_pipeline("- none", "--server", server.address, "--token-file", token)

    def test_the_kubernetes_sidecar_starts_with_its_own_settings(self):
        [pod] = (
            d["spec"]["template"]["spec"]
            for d in yaml.safe_load_all((ROOT / "deploy/kubernetes.yaml").read_text())
            if d["kind"] == "Deployment"
        )
        [sidecar] = pod["initContainers"]
        environment = {item["name"]: item["value"] for item in sidecar["env"]}
        # The kubelet can't measure spill files, so the pod must ask for the room that they may take.
        self.assertEqual([v for v in pod["volumes"] if "sizeLimit" in v.get("emptyDir", {})], [])
        self.assertEqual(
            sidecar["resources"]["requests"]["ephemeral-storage"] + "B",
            environment["SLUICE_SPILL_LIMIT"],
        )
        environment.update(
            PATH=f"{BUILD}/bin",
            SLUICE_LISTEN=f"unix:{self.folder}/s",
            SLUICE_METRICS="127.0.0.1:0",
            SLUICE_SPILL_DIR=self.folder,
            SLUICE_READ_FILES=self.folder,
            SLUICE_WRITE_FILES=self.folder,
            SLUICE_CONFIG=ROOT / "examples/service/config",
        )
        server = self.enterContext(
            subprocess.Popen(
                ["sluice", *sidecar["args"]], env=environment, stderr=subprocess.DEVNULL
            )
        )
        self.addCleanup(server.kill)
        for probe in ("startupProbe", "readinessProbe", "livenessProbe"):
            command = sidecar[probe]["exec"]["command"]
            wait_for(
                lambda command=command: (
                    subprocess.run(command, env=environment, capture_output=True).returncode == 0
                )
            )
