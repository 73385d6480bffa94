"""Runs the examples in the docs."""

import os
import re
import subprocess

from harness import BUILD, PAGES, ROOT, Case, blocks


def without_times(text):
    return re.sub(r" +[\d.]+ ms| +time$| +-+$", "", text, flags=re.M)


class DocsTest(Case):
    def test_cases_pass_and_pipelines_are_valid(self):
        for page, block in blocks("yaml"):
            with self.subTest(page=page, block=block):
                if re.search(r"^pipeline:", block, re.M):
                    self.sluice("test", self.write("case.yaml", "- " + block.replace("\n", "\n  ")))
                else:
                    self.sluice(
                        "test" if "pipeline:" in block else "check",
                        self.write("example.yaml", block),
                    )

    def test_commands_print_what_is_shown(self):
        (self.folder / "examples").symlink_to(ROOT / "examples")
        environment = {**os.environ, "PATH": f"{BUILD}/bin:{os.environ['PATH']}"}
        for page, block in blocks("console"):
            for command, shown in re.findall(
                r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", block, re.M
            ):
                with self.subTest(page=page, command=command):
                    result = subprocess.run(
                        ["sh", "-c", command],
                        cwd=self.folder,
                        env=environment,
                        encoding="utf-8",
                        stdin=subprocess.DEVNULL,
                        stdout=subprocess.PIPE,
                        stderr=subprocess.STDOUT,
                    )
                    self.assertEqual(without_times(result.stdout), without_times(shown))

    def test_the_references_are_current(self):
        for name in ("steps", "functions"):
            generated = subprocess.check_output(
                [BUILD / "bin/write_reference", name], encoding="utf-8"
            )
            self.assertEqual(generated, (ROOT / f"docs/{name}.md").read_text(), "run ./dev docs")

    def test_every_flag_is_documented(self):
        text = "".join(page.read_text() for page in PAGES)
        for command in ("serve", "run", "test"):
            for flag in set(re.findall(r"--[a-z-]+", self.sluice(command, "--help").stdout)):
                self.assertIn(f"`{flag}", text)

    def test_links_lead_somewhere(self):
        for page in PAGES:
            prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.S)
            for target in re.findall(r"\]\(([^)#:]+)(?:#[^)]*)?\)", prose):
                self.assertTrue((page.parent / target).exists(), f"{page.name} links to {target}")
