"""A real Envoy with deploy/envoy.yaml, between a client, services of the test's own and Sluice."""

import http.client
import http.server
import os
import shutil
import socket
import subprocess
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

import grpc
import yaml
from harness import ROOT, Case, Server, free_port, generated, parse, wait_for

ENVOY = Path(os.environ.get("SLUICE_ENVOY", ROOT / ".tools/envoy/envoy/_bin/envoy"))
CONFIG = ROOT / "examples/service/config"
FILTER = "envoy.filters.http.ext_proc"
JSON = {"content-type": "application/json"}
# It stands in all personal data, and must never be seen by a client, the log or the metrics.
SECRET = "s3cr3t"
people = generated(CONFIG / "types/people.proto")


@dataclass
class Message:
    body: bytes = b""
    headers: dict = field(default_factory=JSON.copy)
    status: int = 200

    def json(self):
        return parse(self.body)


class Service(http.server.ThreadingHTTPServer):
    """Keeps the requests that reach it, and gives each the same `answer`."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.requests = []
        self.answer = Message()
        # Called before each answer's "headers", and before its "last byte".
        self.pause = lambda place: None

    def handle_error(self, *_):
        """Envoy hangs up on a response that it has replaced."""


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def read_body(self):
        if "content-length" in self.headers or "transfer-encoding" not in self.headers:
            return self.rfile.read(int(self.headers.get("content-length", 0)))
        body = b""
        while chunk := self.rfile.read(int(self.rfile.readline(), 16) + 2)[:-2]:
            body += chunk
        return body

    def do_GET(self):
        self.server.requests.append(Message(self.read_body(), dict(self.headers)))
        answer = self.server.answer
        body, headers = answer.body, answer.headers
        if "transfer-encoding" in headers:
            body = (b"%x\r\n%s\r\n" % (len(body), body) if body else b"") + b"0\r\n\r\n"
        else:
            headers = {"content-length": len(body), **headers}
        self.server.pause("headers")
        self.send_response_only(answer.status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body[:-1])
            self.server.pause("last byte")
            self.wfile.write(body[-1:])

    do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = do_GET


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def manager_of(config):
    return config["static_resources"]["listeners"][0]["filter_chains"][0]["filters"][0][
        "typed_config"
    ]


def route(prefix, metadata, cluster="service", **modes):
    """Envoy sends Sluice all that has a pipeline, unless `modes` say otherwise."""
    sent = {
        f"{way}_{part}_mode": "SEND"
        for way in ("request", "response")
        for part in ("header", "trailer")
    }
    buffered = {
        "request_body_mode": "BUFFERED" if "sluice-request" in metadata else "NONE",
        "response_body_mode": "BUFFERED",
    }
    settings = {
        "@type": "type.googleapis.com/envoy.extensions.filters.http.ext_proc.v3.ExtProcPerRoute",
        "overrides": {
            "grpc_initial_metadata": [{"key": k, "value": v} for k, v in metadata.items()],
            "processing_mode": sent | buffered | modes,
        },
    }
    return {
        "match": {"prefix": prefix},
        "route": {"cluster": cluster},
        "typed_per_filter_config": {FILTER: settings},
    }


class MeshCase(Case):
    """One Envoy for a class. Each test starts its own Sluice."""

    # Put before the file's own.
    routes = []
    # Replaces each BUFFERED in the configuration.
    mode = "BUFFERED"
    pipelines = {}
    # More .proto files, by name.
    types = {}

    @classmethod
    def adjust(cls, config):
        manager_of(config)["route_config"]["virtual_hosts"][0]["routes"][:0] = cls.routes

    @classmethod
    def setUpClass(cls):
        cls.home = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        shutil.copytree(CONFIG, cls.home / "config")
        for name, text in cls.pipelines.items():
            (cls.home / f"config/pipelines/{name}.yaml").write_text(text)
        for name, text in cls.types.items():
            (cls.home / f"config/types/{name}.proto").write_text(text)

        cls.service = cls.enterClassContext(Service())
        threading.Thread(target=cls.service.serve_forever, args=[0.01]).start()
        cls.addClassCleanup(cls.service.shutdown)
        cls.grpc_service = grpc.server(ThreadPoolExecutor(2), [PeopleService(cls)])
        grpc_port = cls.grpc_service.add_insecure_port("127.0.0.1:0")
        cls.grpc_service.start()
        cls.addClassCleanup(cls.grpc_service.stop, 0)

        cls.port = free_port()
        config = yaml.safe_load((ROOT / "deploy/envoy.yaml").read_text())
        cls.adjust(config)
        text = yaml.safe_dump(config)
        for old, new in {
            "port_value: 10000\n": f"port_value: {cls.port}\n",
            "port_value: 8080\n": f"port_value: {cls.service.server_port}\n",
            "port_value: 9090\n": f"port_value: {grpc_port}\n",
            "/run/sluice/socket": f"{cls.home}/socket",
            "BUFFERED": cls.mode,
        }.items():
            text = text.replace(old, new)
        (cls.home / "envoy.yaml").write_text(text)
        log = cls.home / "envoy.log"
        flags = ["--disable-hot-restart", "--concurrency", "1", "--log-level", "warn"]
        with log.open("wb") as output:
            envoy = subprocess.Popen([ENVOY, "-c", cls.home / "envoy.yaml", *flags], stderr=output)
        cls.enterClassContext(envoy)
        cls.addClassCleanup(envoy.kill)
        wait_for(lambda: listens(cls.port) or envoy.poll() is not None)
        assert envoy.poll() is None, log.read_text()

    def setUp(self):
        super().setUp()
        self.service.requests.clear()
        self.service.pause = lambda place: None
        self.server = None

    def start_sluice(self, *flags):
        flags = ["--config", self.home / "config", "--metrics", "127.0.0.1:0", *flags]
        self.server = Server(self.folder, flags, f"unix:{self.home}/socket")
        self.addCleanup(self.server.stop)
        self.addCleanup(self.assert_kept_secret, self.server)
        return self.server

    def assert_kept_secret(self, server):
        self.assertNotIn(SECRET, server.log.read_text())

    def call(self, path="/", body=None, headers=JSON, method=None):
        """Fails the test if the client gets to see the secret, unless it sent that itself."""
        if self.server is None:
            self.start_sluice()
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)) as client:
            client.request(method or ("GET" if body is None else "POST"), path, body, headers)
            response = client.getresponse()
            message = Message(response.read(), dict(response.getheaders()), response.status)
        self.assertNotIn(SECRET, str(message.headers))
        if body is None:
            self.assertNotIn(SECRET.encode(), message.body)
        return message

    def fetch(self, body, headers=JSON, status=200, path="/"):
        """What a client gets when the service answers with that."""
        self.service.answer = Message(
            body.encode() if isinstance(body, str) else body, headers, status
        )
        return self.call(path)

    def assert_problem(self, response, status):
        self.assertEqual(response.status, status, response.body)
        self.assertEqual(response.headers["content-type"], "application/problem+json")
        self.assertEqual(response.json()["status"], status)

    def assert_logged(self, words):
        wait_for(lambda: words in self.server.log.read_text())

    def grpc_failure(self, *call):
        with self.assertRaises(grpc.RpcError) as caught:
            self.grpc_call(*call)
        error = caught.exception
        self.assertNotIn(SECRET, f"{error.details()} {error.trailing_metadata()}")
        return error

    def grpc_call(self, method, request, answer, **options):
        """The messages that a client gets when `answer(request, context)` gives the service's."""
        if self.server is None:
            self.start_sluice()
        type(self).grpc_answer = staticmethod(answer)
        with grpc.insecure_channel(f"127.0.0.1:{self.port}") as channel:
            return list(channel.unary_stream(method)(request, timeout=60, **options))


class PeopleService(grpc.GenericRpcHandler):
    def __init__(self, case):
        self.case = case

    def service(self, _details):
        return grpc.unary_stream_rpc_method_handler(
            lambda *call: iter(self.case.grpc_answer(*call))
        )
