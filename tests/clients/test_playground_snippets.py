"""The playground's "Copy as" for Go and Java. tests/e2e runs the other snippets."""

import subprocess

import installed
from browser import copied_snippets, server_for_snippets
from harness import Case, records


class PlaygroundSnippetsTest(Case):
    def test_they_give_the_results_that_the_page_showed(self) -> None:
        environment = installed.environment(server_for_snippets(self))
        for job, target, snippet, results in copied_snippets("Go", "Java"):
            with self.subTest(job=job, target=target):
                if target == "Go":
                    command = [self.folder / "main"]
                    source = self.write("main.go", snippet)
                    installed.run("go", "build", "-o", *command, source, cwd=installed.go())
                else:
                    command = [*installed.java(), self.write("Main.java", snippet)]
                printed = subprocess.check_output(command, env=environment, encoding="utf-8")
                self.assertEqual(records(printed), records(results))
