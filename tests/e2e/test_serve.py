import json
import os
import stat

from harness import Case


class ServeTest(Case):
    def test_reflection_is_enough_for_a_call(self):
        server = self.serve(listen="127.0.0.1:0")
        self.assertIn("sluice.v1.TransformService", server.grpcurl("list"))
        self.assertIn("SERVING", server.grpcurl("grpc.health.v1.Health/Check"))
        request = {
            "job": {"source": "- filter: n > 1"},
            "inputs": [{"structs": [{"n": 1}, {"n": 2}]}],
        }
        response = json.loads(
            server.grpcurl("sluice.v1.TransformService/Transform", request=request)
        )
        self.assertEqual(response["outputs"], [{"structs": [{"n": 2}]}])
        self.assertIn(
            "must start with a `job`",
            server.grpcurl("sluice.v1.TransformService/Stream", request={"flush": {}}),
        )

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

    def test_a_flag_opens_the_socket_to_a_group(self):
        server = self.serve("--socket-mode", "660")
        self.assertEqual(stat.S_IMODE(os.stat(server.address.removeprefix("unix:")).st_mode), 0o660)
