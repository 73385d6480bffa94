from harness import Case, wait_for
from proxy import start_proxy


class ProxyTest(Case):
    def test_streams_and_errors_pass_through_a_proxy_to_two_replicas(self):
        replicas = [self.serve(listen="127.0.0.1:0") for _ in range(2)]
        address = start_proxy(self, replicas)
        lines = '{"n":1}\n' * 1_000_000
        self.assertTrue(
            self.run_pipeline("- none", "--server", address, stdin=lines).stdout == lines
        )
        request = {"job": {"source": "- filter: n"}, "inputs": [{"structs": [{"n": 1}]}]}
        for _ in replicas:
            self.sluice("health", "--server", address)
            self.assertIn(
                "PROBLEM_KIND_RECORD",
                replicas[0].grpcurl(
                    "sluice.v1.TransformService/Transform", request, address=address
                ),
            )
        self.assertIn(
            "position 1000001",
            self.run_pipeline("- none", "--server", address, stdin=lines + "{", code=1).stderr,
        )
        for replica in replicas:
            wait_for(lambda replica=replica: "Transform" in replica.log.read_text())
