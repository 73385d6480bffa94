"""Runs the project's cases through each installed client.

A runner reads a case a line, {source, params, inputs: {name: [JSON]}}, and answers each with a line,
{outputs: {name: [JSON]}, error, warnings}.
"""

import json
import re
import subprocess

import installed
import yaml
from harness import ROOT, Case, parse

LITERAL = re.compile(r"true|false|null|-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?")


def to_json(node):
    """As the server reads YAML: a bare scalar has a type only if JSON gives it one."""
    if isinstance(node, yaml.ScalarNode):
        is_literal = not node.style and LITERAL.fullmatch(node.value)
        return (
            node.value
            if is_literal
            else json.dumps(
                node.value, ensure_ascii=any("\ud800" <= c <= "\udfff" for c in node.value)
            )
        )
    if isinstance(node, yaml.SequenceNode):
        return f"[{','.join(map(to_json, node.value))}]"
    return (
        "{"
        + ",".join(f"{json.dumps(key.value)}:{to_json(value)}" for key, value in node.value)
        + "}"
    )


def load_cases():
    for path in sorted(ROOT.glob("tests/cases/*.yaml")):
        for node in yaml.compose(path.read_text()).value:
            fields = {key.value: value for key, value in node.value}
            inputs = {key.value: rows for key, rows in getattr(fields.get("tables"), "value", [])}
            inputs[""] = fields.get("input")
            request = {
                "source": to_json(fields["pipeline"]),
                "params": to_json(fields["params"]) if "params" in fields else "{}",
                "inputs": {
                    name: [to_json(row) for row in rows.value] if rows else []
                    for name, rows in inputs.items()
                },
            }
            yield request, parse(to_json(node))


class CasesTest(Case):
    def check(self, command):
        requests, cases = zip(*load_cases(), strict=True)
        lines = "".join(json.dumps(request) + "\n" for request in requests)
        environment = installed.environment(self.serve().address)
        printed = subprocess.check_output(
            command, input=lines.encode(), env=environment, timeout=120
        )
        self.assertGreater(len(cases), 100)
        for case, answer in zip(cases, map(json.loads, printed.splitlines()), strict=True):
            with self.subTest(case["name"]):
                self.assertEqual("error" in answer, "error" in case, answer)
                for fragment in case.get("error", []):
                    self.assertIn(fragment, answer["error"])
                for fragment in case.get("warning", []):
                    self.assertIn(fragment, answer["warnings"])
                expected = {"": case["output"]} if "output" in case else {}
                for name, records in {**expected, **case.get("outputs", {})}.items():
                    found = [parse(text) for text in answer["outputs"].get(name, [])]
                    if name == "rejects":
                        # A case lists only some of a reject's fields.
                        records = [got | wanted for got, wanted in zip(found, records, strict=True)]
                    self.assertEqual(found, records)

    def test_python(self):
        self.check([*installed.python(), installed.HERE / "run_cases.py"])

    def test_node(self):
        self.check(["node", installed.node() / "run_cases.mjs"])

    def test_cpp(self):
        self.check([installed.cpp(installed.HERE / "cpp") / "run_cases"])
