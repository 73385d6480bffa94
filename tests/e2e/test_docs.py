"""Runs the examples in the docs."""

import os
import re
import subprocess
from pathlib import Path

from harness import BUILD, PAGES, ROOT, Case, Example, examples


def without_times(text):
    return re.sub(r" +[\d.]+ ms| +time$| +-+$", "", text, flags=re.M)


def prose_of(page: Path) -> str:
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.S)


def anchors(page: Path) -> list[str]:
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.M)
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


class DocsTest(Case):
    def check_yaml(self, example: Example) -> None:
        """A case must pass, and a pipeline must be valid."""
        is_one_case = re.search(r"^pipeline:", example.code, re.M)
        text = "- " + example.code.replace("\n", "\n  ") if is_one_case else example.code
        self.sluice("test" if "pipeline:" in text else "check", self.write("example.yaml", text))

    def check_console(self, example: Example) -> None:
        """Each command must print what is shown."""
        environment = {**os.environ, "PATH": f"{BUILD}/bin:{os.environ['PATH']}"}
        commands = re.findall(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", example.code, re.M)
        for command, shown in commands:
            result = subprocess.run(
                ["sh", "-c", command],
                cwd=self.folder,
                env=environment,
                encoding="utf-8",
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
            )
            self.assertEqual(without_times(result.stdout), without_times(shown), command)

    def test_the_examples_work_for_a_reader_who_follows_a_page(self) -> None:
        self.maxDiff = None
        top = self.folder
        for page in PAGES:
            self.folder = top / page.stem
            self.folder.mkdir()
            (self.folder / "examples").symlink_to(ROOT / "examples")
            for example in examples(page):
                with self.subTest(page=page.name, code=example.code):
                    if example.file:
                        self.write(example.file, example.code)
                    if example.language == "yaml":
                        self.check_yaml(example)
                    if example.language == "console":
                        self.check_console(example)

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
            prose = re.sub(r"`[^`\n]*`", "", prose_of(page))
            for path, anchor in re.findall(r"\]\(([^)#:]*)(?:#([^)]*))?\)", prose):
                with self.subTest(page=page.name, link=f"{path}#{anchor}"):
                    target = page.parent / path if path else page
                    self.assertTrue(target.exists())
                    if anchor:
                        self.assertIn(anchor, anchors(target))
