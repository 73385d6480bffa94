"""Runs scenarios.yaml against each client. `-k node` or `-k token` picks some."""

import base64
import functools
import gzip
import importlib
import itertools
import json
import os
import re
import sys
import threading
import time
from contextlib import suppress
from decimal import Decimal

import installed
import yaml
from drivers import DEFAULTS, DRIVERS, Driver
from google.protobuf import json_format
from harness import Case, free_port

SCENARIOS = yaml.safe_load((installed.HERE / "scenarios.yaml").read_text())
CHOICES = ("call", "form", "results")
CHECKS = {"output", "outputs", "verbatim", "gives", "problem", "logged", "meanwhile", "written"}


def expand(text):
    """The records that a scenario's text stands for."""
    records = []
    for line in text.replace("PAD", "x" * 1000).splitlines():
        times, record = re.fullmatch(r"(?:(\d+) \* )?(.*)", line).groups()
        records += [record] * int(times or 1)
    return records


@functools.cache
def exact(text):
    """A value that differs if a digit does, as between 19.9 and 19.90, or 1 and true."""
    return json.loads(text, parse_float=lambda n: Decimal(n).as_tuple(), parse_int=lambda n: (n,))


@functools.cache
def as_message(text, type_name):
    sys.path.append(str(installed.python_messages()))
    message = getattr(importlib.import_module("shop_pb2"), type_name)()
    return base64.b64encode(json_format.Parse(text, message).SerializeToString()).decode()


def content_of(text, type_name):
    """A file with those records: lines, or given a type, short messages after their lengths."""
    if not type_name:
        return "".join(f"{each}\n" for each in expand(text)).encode()
    messages = [base64.b64decode(as_message(each, type_name)) for each in expand(text)]
    return b"".join(bytes([len(each)]) + each for each in messages)


class Feeder(threading.Thread):
    """Writes a file into a pipe, to show how much of it the client has asked for."""

    def __init__(self, path):
        super().__init__(daemon=True)
        self.path, self.content, self.written = path, path.read_bytes(), 0
        path.unlink()
        os.mkfifo(path)
        self.start()

    def run(self):
        with suppress(BrokenPipeError), open(self.path, "wb", buffering=0) as pipe:
            while self.written < len(self.content):
                self.written += pipe.write(self.content[self.written : self.written + 65536])

    def share_once_it_stops(self):
        before = None
        while before != self.written:
            before = self.written
            time.sleep(0.5)
        return self.written / len(self.content)


class ScenariosTest(Case):
    def play(self, client, scenario):
        self.assertLessEqual(set(scenario), {"name", "steps", "serve", "client", "except"})
        self.write("config/pipelines/large.yaml", "- filter: n > 1")
        (self.folder / "out").mkdir()
        self.flags = scenario.get("serve") or []
        self.address = f"unix:{self.folder}/socket"
        if "--tls-cert" in self.flags:
            self.address = f"127.0.0.1:{free_port()}"
            self.write("token", "secret\n")
            self.certificate("s")
            self.certificate("other")
        if scenario.get("serve", []) is not None:
            self.start_server()
        self.driver = Driver(self, client, self.address, **scenario.get("client", {}))
        self.numbers = itertools.count()
        for step in scenario["steps"]:
            if "server" in step:
                {"start": self.start_server, "kill": self.kill_server}[step["server"]]()
                continue
            self.assertLessEqual(set(step), {"call", "suffix", *DEFAULTS, *CHECKS})
            step = DEFAULTS | step
            if step["call"] == "open":
                session = {"form": step["form"], "results": step["results"]}
            ways = (step[key] if isinstance(step[key], list) else [step[key]] for key in CHOICES)
            for way in itertools.product(*ways):
                call = step | dict(zip(CHOICES, way, strict=True))
                with self.subTest(way=way, input=step["input"][:40]):
                    self.call(call | session if call["call"] in ("flush", "send") else call)

    def start_server(self):
        self.server = self.serve("--config", "config", *self.flags, listen=self.address)

    def kill_server(self):
        self.server.stop()

    def file_of(self, text, step, type_name):
        name = f"input{next(self.numbers)}{step.get('suffix', '')}"
        if step["form"] == "server":
            content = content_of(text, type_name if step["format"] == "messages" else None)
            return self.write(name, gzip.compress(content) if name.endswith(".gz") else content)
        records = expand(text)
        if step["form"] in ("messages", "serialized"):
            records = [as_message(record, type_name) for record in records]
        return self.write(name, "".join(f"{each}\n" for each in records))

    def call(self, step):
        source = self.file_of(step["input"], step, "Order")
        request = {key: step[key] for key in ("call", *DEFAULTS)} | {"input": str(source)}
        request["tables"] = {
            name: str(self.file_of(text, step, "Customer")) for name, text in step["tables"].items()
        }
        request["files"] = {name: str(self.folder / path) for name, path in step["files"].items()}
        for path in step.get("written", {}):
            (self.folder / path).unlink(missing_ok=True)
        if step["parts"] is not None:
            request["parts"] = [
                {"source": name, "input": str(self.file_of(text, step, "Order"))}
                for part in step["parts"]
                for name, text in part.items()
            ]
        action = step.get("meanwhile")
        feeder = Feeder(source) if action in ("kill_server", "stall") else None
        if action == "start_server":
            self.wait_for_the_driver()
        self.driver.begin(**request)
        if action == "start_server":
            time.sleep(0.5)
            self.start_server()
        elif action:
            self.driver.wait_for_a_result()
            self.assertLess(feeder.share_once_it_stops(), 0.6)
            if action == "kill_server":
                self.kill_server()
        self.compare(step, *self.driver.finish())

    def wait_for_the_driver(self):
        """Or a runtime that starts slowly would find the server there already."""
        self.driver.begin(call="transform", pipeline="- none", input=os.devnull, timeout_ms=1)
        self.assertIn("error", self.driver.finish()[1])

    def compare(self, step, outputs, closing):
        wanted = {"error": None, **step.get("gives", {})}
        self.assertIn(wanted.pop("message", ""), closing.get("message", ""))
        self.assertEqual({key: closing.get(key) for key in wanted}, wanted, closing)
        if "problem" in step:
            [problem] = closing["problems"]
            self.assertIn(step["problem"], problem)
        for text, times in step.get("logged", {}).items():
            log = self.driver.log.read_text()
            self.assertEqual(log.count(text), times, log)
        if "written" in step:
            self.compare_files(step["written"], closing.get("files", {}))
        expected = ({"": step["output"]} if "output" in step else {}) | step.get("outputs", {})
        for name, text in expected.items():
            records, read = expand(text), str if step.get("verbatim") else exact
            if not name and step["results"] == "csv":
                read = str
            if not name and step["results"] == "messages":
                records, read = [as_message(record, "Invoice") for record in records], str
            self.assertEqual(len(outputs[name]), len(records))
            for found, record in zip(outputs[name], records, strict=True):
                self.assertEqual(read(found), read(record))

    def compare_files(self, written, reported):
        sizes = {}
        for name, text in written.items():
            path = self.folder / name
            if text is None:
                self.assertFalse(path.exists())
                continue
            content = content_of(text, "Invoice" if path.suffix == ".binpb" else None)
            self.assertEqual(path.read_bytes(), content)
            sizes[str(path)] = len(content)
        self.assertEqual(reported, sizes)


for client, scenario in itertools.product(DRIVERS, SCENARIOS):
    if client not in scenario.get("except", []):
        name = re.sub(r"\W+", "_", f"test {client} {scenario['name']}")
        setattr(ScenariosTest, name, functools.partialmethod(ScenariosTest.play, client, scenario))
