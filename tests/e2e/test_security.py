import shutil
import subprocess
import time

from harness import SLUICE, Case, wait_for


class SecurityTest(Case):
    def call(self, server, *flags, code=0):
        return self.run_pipeline(
            "- none", "--server", server.address, *flags, stdin="{}", code=code
        )

    def serve_tls(self, *flags):
        self.certificate("server")
        return self.serve(
            "--tls-cert", "server.crt", "--tls-key", "server.key", *flags, listen="127.0.0.1:0"
        )

    def test_an_open_address_needs_encryption_and_identity(self):
        self.certificate("server")
        self.write("token", "t")
        for flags in (
            [],
            ["--token-file", "token"],
            ["--tls-cert", "server.crt", "--tls-key", "server.key"],
        ):
            self.assertIn(
                "--insecure", self.sluice("serve", "--listen", "0.0.0.0:0", *flags, code=2).stderr
            )

    def test_tls_with_a_token(self):
        self.write("token", "\ufefffirst-secret\r\nsecond-secret\r\n")
        self.write("second", "second-secret")
        self.write("wrong", "first-secre")
        server = self.serve_tls("--token-file", "token")
        trusting = ["--tls-ca", "server.crt"]
        for token in ("token", "second"):
            self.assertEqual(self.call(server, *trusting, "--token-file", token).stdout, "{}\n")
        for flags in ([], ["--token-file", "wrong"]):
            self.assertIn("token", self.call(server, *trusting, *flags, code=1).stderr)
        self.call(server, "--token-file", "token", code=1)
        self.sluice("health", "--server", server.address, *trusting)
        self.assertIn("UNAUTHENTICATED", server.log.read_text())
        self.assertNotIn("secre", server.log.read_text())

    def test_mutual_tls(self):
        self.certificate("caller")
        self.certificate("stranger")
        server = self.serve_tls("--tls-client-ca", "caller.crt")
        for name, code in (("caller", 0), ("stranger", 1), ("", 1)):
            identity = ["--tls-client-cert", f"{name}.crt", "--tls-client-key", f"{name}.key"]
            self.call(server, "--tls-ca", "server.crt", *(identity if name else []), code=code)

    def test_certificates_and_tokens_rotate(self):
        self.write("token", "old")
        server = self.serve_tls("--token-file", "token")
        shutil.copy(self.folder / "server.crt", self.folder / "old.crt")
        self.certificate("server")
        self.write("token", "new")
        command = [SLUICE, "check", self.pipeline("- none"), "--server", server.address]
        command += ["--tls-ca", "server.crt", "--token-file", "token"]
        wait_for(
            lambda: subprocess.run(command, cwd=self.folder, capture_output=True).returncode == 0
        )
        self.call(server, "--tls-ca", "old.crt", "--token-file", "token", code=1)

    def test_half_a_rotation_changes_nothing(self):
        server = self.serve_tls()
        shutil.copy(self.folder / "server.crt", self.folder / "old.crt")
        self.certificate("next")
        shutil.copy(self.folder / "next.crt", self.folder / "server.crt")
        wait_for(lambda: "the last good version stays" in server.log.read_text())
        time.sleep(1.5)
        self.call(server, "--tls-ca", "old.crt")

    def test_useless_files_stop_the_start(self):
        self.certificate("a")
        self.certificate("b")
        self.write("empty", "# Only a comment.\n")
        for flags, blamed in (
            (["--tls-cert", "absent", "--tls-key", "a.key"], "--tls-cert"),
            (["--tls-cert", "a.crt", "--tls-key", "b.key"], "--tls-key"),
            (["--tls-client-ca", "a.crt"], "--tls-cert"),
            (["--token-file", "empty"], "--token-file"),
            (["--token-file", ""], "--token-file"),
        ):
            self.assertIn(
                blamed, self.sluice("serve", "--listen", "127.0.0.1:0", *flags, code=2).stderr
            )
