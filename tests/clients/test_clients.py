import os
import re
import shutil
import subprocess

import installed
from harness import PAGES, ROOT, SLUICE, Case, blocks, examples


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

    def own_tests(self, folder, *command):
        """With this process's variables, by which the build tools find their caches."""
        self.output(command, "", cwd=ROOT / folder, **os.environ | {"SLUICE": str(SLUICE)})

    def test_go(self):
        self.own_tests("client/go", "go", "test", "-count=1", "./...")

    def test_java(self):
        self.own_tests("client/java", "mvn", "--batch-mode", "test")

    def test_the_go_messages_are_current(self):
        installed.run("buf", "generate", "--output", self.folder, cwd=ROOT)
        committed, current = (
            {path.name: path.read_text() for path in root.glob("client/go/v1/*")}
            for root in (ROOT, self.folder)
        )
        self.assertTrue(committed == current, "run ./dev docs")

    def programs_in_the_docs(self, language, mark):
        """The manual's first block is a whole program, and any other is one or is part of one."""
        self.assertIn(mark, next(code for page, code in blocks(language) if page == "clients.md"))
        programs = [
            example
            for page in PAGES
            for example in examples(page)
            if example.language == language and mark in example.code
        ]
        whole = re.sub(r"\s", "", "".join(program.code for program in programs))
        for _, snippet in blocks(language):
            self.assertIn(re.sub(r"\s", "", snippet), whole)
        return programs

    def tutorials_server(self) -> str:
        """The address of a server with the pipeline and the table that the tutorial gives it."""
        for example in examples(ROOT / "docs/tutorial.md"):
            if example.file:
                self.write(example.file, example.code)
        self.write("config/tables/customers.csv", (self.folder / "customers.csv").read_bytes())
        return self.serve("--config", "config", listen="127.0.0.1:0").address

    def test_the_go_in_the_docs(self):
        address = self.tutorials_server()
        for program in self.programs_in_the_docs("go", "package main"):
            source = self.write("main.go", program.code)
            installed.run("go", "build", "-o", self.folder / "main", source, cwd=installed.go())
            self.assertEqual(self.output([self.folder / "main"], address), program.printed)

    def test_the_java_in_the_docs(self):
        address = self.tutorials_server()
        for program in self.programs_in_the_docs("java", "class Main"):
            command = [*installed.java(), self.write("Main.java", program.code)]
            self.assertEqual(self.output(command, address), program.printed)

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
