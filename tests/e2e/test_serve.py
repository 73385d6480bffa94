import json
import os
import stat

from raw_calls import CallCase


class ServeTest(CallCase):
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

    def test_both_versions_of_reflection_answer(self):
        server = self.serve(listen="127.0.0.1:0")
        for version in ("v1", "v1alpha"):
            method = f"grpc.reflection.{version}.ServerReflection/ServerReflectionInfo"
            for request, expected in (
                ({"list_services": ""}, "sluice.v1.TransformService"),
                ({"file_containing_symbol": "sluice.v1.Job"}, "file_descriptor_proto"),
                ({"file_by_filename": "absent.proto"}, '"error_code": 5'),
            ):
                self.assertIn(expected, server.grpcurl(method, request))
        self.assertIn("rpc Watch", server.grpcurl("describe"))

    def test_an_unknown_method_is_unimplemented(self):
        call = self.channel(self.serve().address).unary_unary("/sluice.v1.TransformService/Other")
        self.assert_fails("UNIMPLEMENTED", call, b"", timeout=60)

    def test_a_name_is_an_address_too(self):
        server = self.serve(listen="localhost:0")
        self.run_pipeline("- none", "--server", server.address.replace("localhost", "127.0.0.1"))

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
