"""Drives the real binary."""

import http.client
import json
import os
import re
import runpy
import shutil
import socket
import subprocess
import tempfile
import time
import unittest
from contextlib import closing
from decimal import Decimal
from pathlib import Path
from types import SimpleNamespace
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("SLUICE_BUILD", ROOT / "build"))
SLUICE = BUILD / "bin/sluice"
# Public test data and cases that are kept outside the project.
SHARED = Path(os.environ.get("SLUICE_SHARED", ROOT.parent / "shared"))
SANITIZED = "-fsanitize" in (BUILD / "CMakeCache.txt").read_text()
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


class Example(NamedTuple):
    """A fenced block of code in the manual."""

    language: str
    code: str
    # The NAME, if the sentence before it is "Save … as `NAME`:".
    file: str
    # The content of a `text` block that comes straight after it.
    printed: str


def examples(page: Path) -> list[Example]:
    saved = r"(?:Save [^`]* as `([^`]+)`:\n\n)?"
    fenced = r"^```(\w+)\n(.*?)^```\n"
    printed = r"(?:\n```text\n(.*?)^```\n)?"
    found = re.findall(saved + fenced + printed, page.read_text(), re.M | re.S)
    return [Example(language, code, file, text) for file, language, code, text in found]


def blocks(language):
    for page in PAGES:
        for example in examples(page):
            if example.language == language:
                yield page.name, example.code


def tool(name):
    """A program that `./dev tools` installs. Skips the test if it is absent."""
    found = shutil.which(name, path=f"{ROOT}/.tools/bin:{os.environ['PATH']}:/usr/sbin")
    if not found:
        raise unittest.SkipTest(f"{name} is not installed")
    return found


def python_with_client():
    """A Python that has the client's libraries. Skips the test unless `./dev tools` has made it."""
    if not any(ROOT.glob(".tools/lib/python*/site-packages/msgspec")):
        raise unittest.SkipTest("the Python client's libraries are not installed")
    return ROOT / ".tools/bin/python"


def generated(proto):
    """The Python module of a .proto file that imports no other."""
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["protoc", "-I", proto.parent, "--python_out", folder, proto], check=True)
        return SimpleNamespace(**runpy.run_path(f"{folder}/{proto.stem}_pb2.py"))


def parse(text):
    return json.loads(text, parse_float=Decimal)


def records(text):
    return [parse(line) for line in text.split("\n") if line]


def wait_for(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise AssertionError("waited in vain")
        time.sleep(0.01)
    return result


class Server:
    def __init__(self, folder, flags, listen, **options):
        self.log = Path(tempfile.mkdtemp(dir=folder)) / "log"
        command = [SLUICE, "serve", "--listen", listen or f"unix:{self.log.parent}/s", *flags]
        with open(self.log, "wb") as log:
            self.process = subprocess.Popen(command, stderr=log, cwd=folder, **options)
        self.address = wait_for(self.announced)

    def announced(self):
        assert self.process.poll() is None, self.log.read_text()
        found = re.search(r'listening on ([^\s"]+)[\s"]', self.log.read_text())
        return found and found[1]

    def stop(self):
        self.process.kill()
        self.process.wait()

    def grpcurl(self, verb, request=None, flags=(), address=None):
        data = [] if request is None else ["-d", json.dumps(request)]
        command = [tool("grpcurl"), "-plaintext", *data, *flags, address or self.address, verb]
        result = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=60)
        return result.stdout + result.stderr

    def metrics_address(self):
        return re.search(r"metrics at http://([^/]+)", self.log.read_text())[1]

    def metrics(self):
        with closing(http.client.HTTPConnection(self.metrics_address())) as connection:
            connection.request("GET", "/metrics")
            return connection.getresponse().read().decode()

    def peak_mib(self):
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(re.search(r"VmHWM:\s*(\d+)", status)[1]) / 1024

    def workers(self):
        tasks = Path(f"/proc/{self.process.pid}/task")
        return [
            int(pid) for task in tasks.iterdir() for pid in read_if_there(task / "children").split()
        ]

    def spinning_workers(self):
        """Those that are surely in a script: they have used more processor time than starting takes."""

        def ticks(pid):
            fields = read_if_there(f"/proc/{pid}/stat").split()
            return int(fields[13]) if fields else 0

        return [pid for pid in self.workers() if ticks(pid) > os.sysconf("SC_CLK_TCK") / 2]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def read_if_there(path):
    try:
        return Path(path).read_text()
    except OSError:
        return ""


class Case(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def serve(self, *flags, listen="", **options):
        server = Server(self.folder, flags, listen, **options)
        self.addCleanup(server.stop)
        return server

    def sluice(self, *arguments, stdin="", code=0, **options):
        result = subprocess.run(
            [SLUICE, *arguments],
            input=stdin,
            capture_output=True,
            cwd=self.folder,
            encoding="utf-8",
            timeout=300,
            **options,
        )
        self.assertEqual(result.returncode, code, result.stdout[-2000:] + result.stderr)
        return result

    def pipeline(self, text):
        return self.write(f"{abs(hash(text))}.yaml", text)

    def run_pipeline(self, text, *arguments, **options):
        return self.sluice("run", self.pipeline(text), *arguments, **options)

    def certificate(self, name):
        """Writes NAME.crt, which signs itself, and NAME.key."""
        words = f"req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN={name}"
        words += (
            f" -addext subjectAltName=IP:127.0.0.1,DNS:localhost -out {name}.crt -keyout {name}.key"
        )
        subprocess.run(
            ["openssl", *words.split()], cwd=self.folder, check=True, capture_output=True
        )

    def start_pipeline(self, text, *arguments):
        return self.start("run", self.pipeline(text), *arguments)

    def start(self, *arguments):
        """A `sluice` whose standard input stays open."""
        pipes = dict(stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        command = [SLUICE, *arguments]
        process = subprocess.Popen(command, cwd=self.folder, encoding="utf-8", bufsize=1, **pipes)
        self.enterContext(process)
        self.addCleanup(process.kill)
        return process
