import hashlib
import json
import os
import threading

from harness import Case, records, wait_for

PIPELINE = "[lookup: {table: rates, key: k, value: v, into: v}, map: {constants: {version: %d}}]"


class ConfigTest(Case):
    def publish(self, version, pipeline=None, table=None):
        """Swaps all the files at once, as Kubernetes does for a ConfigMap."""
        self.write(f"config/..{version}/pipelines/price.yaml", pipeline or PIPELINE % version)
        self.write(
            f"config/..{version}/tables/rates.jsonl", table or json.dumps({"k": 1, "v": version})
        )
        config = self.folder / "config"
        (config / "..next").symlink_to(f"..{version}")
        (config / "..next").rename(config / "..data")
        for part in ("pipelines", "tables"):
            if not (config / part).exists():
                (config / part).symlink_to(f"..data/{part}")

    def price(self, server, *flags, **options):
        return self.sluice(
            "run",
            "--named",
            "price",
            "--server",
            server.address,
            *flags,
            stdin='{"k": 1}',
            **options,
        )

    def version(self, server):
        [record] = records(self.price(server).stdout)
        self.assertEqual(record["v"], record["version"])
        return record["v"]

    def test_reloads_under_load_fail_no_call_and_mix_no_versions(self):
        self.publish(1)
        server = self.serve("--config", "config")
        failures, done = [], threading.Event()

        def keep_calling():
            for _ in range(2000):
                try:
                    done.is_set() or self.version(server)
                except AssertionError as failure:
                    failures.append(failure)

        caller = threading.Thread(target=keep_calling)
        caller.start()
        for version in (2, 3, 4):
            self.publish(version)
            wait_for(lambda version=version: self.version(server) == version)
        done.set()
        caller.join()
        self.assertEqual(failures, [])

    def test_a_data_set_keeps_its_version_and_reports_it(self):
        self.publish(1)
        server = self.serve("--config", "config")
        process = self.start(
            "run", "--named", "price", "--server", server.address, "--report", "report"
        )
        process.stdin.write('{"k": 1}\n')
        first = process.stdout.readline()
        self.publish(2)
        wait_for(lambda: self.version(server) == 2)
        self.assertEqual(process.communicate('{"k": 1}\n')[0], first)
        report = json.loads((self.folder / "report").read_text())
        self.assertEqual(
            report["version"], hashlib.sha256((PIPELINE % 1).encode()).hexdigest()[:12]
        )
        self.assertEqual(len(report["tables"][0]["version"]), 12)

    def test_a_broken_file_is_logged_without_its_contents_and_the_last_good_one_serves(self):
        self.publish(1)
        server = self.serve("--config", "config", "--metrics", "127.0.0.1:0")
        self.publish(2, "- filtr: a", '{"k": secret}')
        wait_for(lambda: 'sluice_reloads_total{result="error"} 2' in server.metrics())
        wait_for(lambda: "line 1, column 7: expected a JSON value" in server.log.read_text())
        self.assertEqual(self.version(server), 1)
        self.assertIn("did you mean `filter`", server.log.read_text())
        self.assertNotIn("secret", server.log.read_text())
        self.assertIn(
            "price.yaml:1:3",
            self.sluice("serve", "--listen", "127.0.0.1:0", "--config", "config", code=2).stderr,
        )

    def test_files_come_and_go(self):
        self.write("config/tables/rates.json", '[{"k": 1, "v": 1}]')
        server = self.serve("--config", "config")
        self.assertIn("no pipeline `price`", self.price(server, code=2).stderr)
        path = self.write("config/pipelines/price.yaml", PIPELINE % 1)
        wait_for(lambda: "loaded" in server.log.read_text())
        self.assertEqual(self.version(server), 1)
        os.remove(path)
        wait_for(lambda: "removed" in server.log.read_text())
        self.price(server, code=2)

    def test_named_only_and_the_list(self):
        self.publish(1)
        server = self.serve("--config", "config", "--named-only", listen="127.0.0.1:0")
        self.assertIn(
            "--named-only", self.run_pipeline("- none", "--server", server.address, code=2).stderr
        )
        listed = json.loads(server.grpcurl("sluice.v1.TransformService/ListPipelines"))
        self.assertEqual(
            (listed["pipelines"][0]["name"], listed["tables"][0]["rows"]), ("price", "1")
        )
        request = {"job": {"name": "price"}, "inputs": [{"name": "rates"}]}
        self.assertIn(
            "defined by the server", server.grpcurl("sluice.v1.TransformService/Transform", request)
        )
