import json
import os
import stat
import subprocess

from harness import BUILD, ROOT, SANITIZED, Case, tool


class ServeTest(Case):
    def grpcurl(self, server, *words, request=None):
        data = ["-d", json.dumps(request)] if request is not None else []
        command = [tool("grpcurl"), "-plaintext", *data, server.address, *words]
        result = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=60)
        return result.stdout + result.stderr

    def test_reflection_is_enough_for_a_call(self):
        server = self.serve(listen="127.0.0.1:0")
        self.assertIn("sluice.v1.TransformService", self.grpcurl(server, "list"))
        self.assertIn("SERVING", self.grpcurl(server, "grpc.health.v1.Health/Check"))
        request = {"job": {"source": "- filter: n > 1"}, "inputs": [{"structs": [{"n": 1}, {"n": 2}]}]}
        response = json.loads(self.grpcurl(server, "sluice.v1.TransformService/Transform", request=request))
        self.assertEqual(response["outputs"], [{"structs": [{"n": 2}]}])
        self.assertIn("must start with a `job`", self.grpcurl(server, "sluice.v1.TransformService/Stream", request={"flush": {}}))

    def test_a_second_server_on_an_address_fails(self):
        for listen in ("127.0.0.1:0", ""):
            server = self.serve(listen=listen)
            self.sluice("serve", "--listen", server.address, code=1)
            self.run_pipeline("- none", "--server", server.address)

    def test_a_socket_is_private_and_a_stale_one_is_no_obstacle(self):
        server = self.serve()
        self.assertEqual(stat.S_IMODE(os.stat(server.address.removeprefix("unix:")).st_mode), 0o600)
        server.stop()
        self.run_pipeline("- none", "--server", self.serve(listen=server.address).address)

    def test_an_open_address_is_refused(self):
        self.assertIn("--insecure", self.sluice("serve", "--listen", "0.0.0.0:0", code=2).stderr)

    def test_the_installed_package_builds_a_client_and_runs_a_script(self):
        if SANITIZED:
            self.skipTest("the client would need the sanitizers too")
        prefix = self.folder / "prefix"
        for command in (
            ["--install", BUILD, "--prefix", prefix],
            ["-S", ROOT / "examples/cpp", "-B", "client", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}"],
            ["--build", "client"],
        ):
            subprocess.run(["cmake", *command], cwd=self.folder, check=True, stdout=subprocess.DEVNULL)
        environment = {"SLUICE_ADDRESS": self.serve().address}
        self.assertEqual(subprocess.check_output([self.folder / "client/example"], env=environment), b'{"total":250}\n')
        command = [prefix / "bin/sluice", "run", self.pipeline("- filter_js: r => true")]
        self.assertEqual(subprocess.check_output(command, input=b"{}"), b"{}\n")
