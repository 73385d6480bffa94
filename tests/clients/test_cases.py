"""Runs the project's cases through each installed client."""

import json
import re

import yaml
from drivers import DRIVERS, Driver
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


def as_written(node, text):
    return " " * node.start_mark.column + text[node.start_mark.index : node.end_mark.index]


def load_cases():
    for path in sorted(ROOT.glob("tests/cases/*.yaml")):
        source = path.read_text()
        for node in yaml.compose(source).value:
            fields = {key.value: value for key, value in node.value}
            inputs = {key.value: rows for key, rows in getattr(fields.get("tables"), "value", [])}
            inputs[""] = fields.get("input")
            request = {
                "pipeline": as_written(fields["pipeline"], source),
                "params": to_json(fields["params"]) if "params" in fields else "{}",
            }
            texts = {
                name: "".join(to_json(row) + "\n" for row in (rows.value if rows else []))
                for name, rows in inputs.items()
            }
            yield request, texts, parse(to_json(node))


class CasesTest(Case):
    def check(self, client):
        driver = Driver(self, client, self.serve().address)
        cases = list(load_cases())
        self.assertGreater(len(cases), 100)
        for request, texts, case in cases:
            paths = {name: str(self.write(f"input-{name}", text)) for name, text in texts.items()}
            request |= {"input": paths.pop(""), "tables": paths}
            driver.begin(call="stream", form="documents", results="json", **request)
            outputs, answer = driver.finish()
            with self.subTest(case["name"]):
                self.assertEqual("error" in answer, "error" in case, answer)
                for fragment in case.get("error", []):
                    self.assertIn(fragment, answer["message"])
                for fragment in case.get("warning", []):
                    self.assertIn(fragment, "\n".join(answer["warnings"]))
                expected = {"": case["output"]} if "output" in case else {}
                for name, records in {**expected, **case.get("outputs", {})}.items():
                    found = [parse(text) for text in outputs[name]]
                    if name == "rejects":
                        # A case lists only some of a reject's fields.
                        records = [got | wanted for got, wanted in zip(found, records, strict=True)]
                    self.assertEqual(found, records)


for client in DRIVERS:
    setattr(CasesTest, f"test_{client}", lambda self, client=client: self.check(client))
