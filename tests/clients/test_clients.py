import re
import shutil
import subprocess

import installed
from harness import ROOT, Case, blocks


class ClientsTest(Case):
    def output(self, command, address, cwd=None, **variables):
        environment = {**installed.environment(address), **variables}
        result = subprocess.run(
            command,
            cwd=cwd or self.folder,
            env=environment,
            capture_output=True,
            text=True,
            timeout=300,
        )
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)
        return result.stdout

    def behaves(self, command):
        self.write("config/pipelines/large.yaml", "- filter: n > 1")
        self.write("config/pipelines/moving.yaml", "- none")
        self.output(command, f"unix:{self.folder}/s")

    def test_python(self):
        self.behaves([*installed.python(), installed.HERE / "python/behaviour.py"])

    def test_python_values(self):
        self.output([*installed.python(), installed.HERE / "python/values.py"], "")

    def test_node(self):
        self.behaves(["node", "--no-warnings", installed.node() / "behaviour.mjs"])

    def test_python_with_messages(self):
        command = [*installed.python(), installed.HERE / "python/with_messages.py"]
        self.output(command, self.serve().address)

    def test_node_with_messages(self):
        self.output(["node", installed.node() / "with_messages.mjs"], self.serve().address)

    def test_the_command_line_gives_a_warning_once(self):
        record = '{"password": "hunter2"}'
        for flags in ([], ["--server", self.serve().address]):
            result = self.run_pipeline("- map: {remove: pasword}", *flags, stdin=record)
            self.assertEqual(result.stderr.count("warning"), 1, result.stderr)

    def test_python_installs_from_git(self):
        shutil.copytree(ROOT / "client/python", self.folder / "client/python")
        for words in (
            "init -q",
            "add .",
            "-c user.name=x -c user.email=x@example.com commit -qm x",
        ):
            installed.run("git", *words.split(), cwd=self.folder)
        python = installed.new_python("from-git")
        installed.run(
            python, *installed.PIP, f"git+file://{self.folder}#subdirectory=client/python"
        )
        code = "import sluice; print(sluice.Client().transform('- none', [{'n': 1}]).records)"
        self.assertEqual(self.output([python, "-c", code], self.serve().address), "[{'n': 1}]\n")

    def test_the_python_messages_are_current(self):
        committed = sorted((ROOT / "client/python/sluice/v1").glob("*_pb2.py*"))
        protos = {f"proto/sluice/v1/{path.stem.removesuffix('_pb2')}.proto" for path in committed}
        installed.run(
            "protoc",
            "-Iproto",
            f"--python_out={self.folder}",
            f"--pyi_out={self.folder}",
            *protos,
            cwd=ROOT,
        )
        for path in committed:
            self.assertEqual(
                path.read_text(),
                (self.folder / "sluice/v1" / path.name).read_text(),
                "run ./dev docs",
            )

    def test_the_installed_cpp_package_and_server(self):
        example = installed.cpp(ROOT / "examples/cpp") / "example"
        self.assertEqual(self.output([example], self.serve().address), '{"total":250}\n')
        compiled = ("examples/cpp/example.cc", "tests/client/messages_test.cc")
        source = "".join((ROOT / path).read_text() for path in compiled)
        for _, snippet in blocks("cpp"):
            self.assertIn(re.sub(r"\s", "", snippet), re.sub(r"\s", "", source))
        command = [
            installed.HOME / "prefix/bin/sluice",
            "run",
            self.pipeline("- filter_js: r => true"),
        ]
        self.assertEqual(subprocess.check_output(command, input=b"{}"), b"{}\n")

    def test_java(self):
        address = self.serve(listen="127.0.0.1:0").address
        printed = self.output([ROOT / "examples/java/run.sh"], address)
        self.assertEqual(printed, '{"id":9007199254740993,"total":250}\nkept 1 of 2\n')

    def test_the_snippets_in_the_docs(self):
        address = self.serve(listen="127.0.0.1:0").address
        # The other is for `./dev test spark`.
        for snippet in (code for _, code in blocks("python") if "sluice.spark" not in code):
            self.output([*installed.python(), "-c", snippet], address)
        for _, snippet in blocks("js"):
            self.output(
                ["node", "--input-type=module", "-e", snippet], address, cwd=installed.node()
            )
        [grpcurl] = (snippet for _, snippet in blocks("sh") if "grpcurl" in snippet)
        proxies = dict.fromkeys(("http_proxy", "https_proxy"), "")
        self.assertIn(
            '"total": 250',
            self.output(
                ["sh", "-c", grpcurl.replace("127.0.0.1:50051", address)], address, **proxies
            ),
        )
