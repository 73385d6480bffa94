"""Times responses through Envoy with Sluice as its external processor, beside two in Go."""

import http.client
import json
import random
import socket
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

from harness import BUILD, ROOT, print_heading, print_row, serving

ENVOY = ROOT / ".tools/envoy/envoy/_bin/envoy"
PROGRAM = BUILD / "bin/processors"
ROUNDS = 5
CONNECTIONS = 16
# For each measurement.
DURATION = "500ms"


@dataclass(frozen=True)
class Setup:
    """An Envoy's port, and a path whose route has the processor or has none."""

    port: int
    path: str = "/"

    def fetch(self, name: str) -> object:
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)) as client:
            client.request("GET", f"{self.path}?{name}")
            return json.loads(client.getresponse().read(), parse_float=Decimal)

    def load(self, name: str, connections: int) -> tuple[float, float]:
        """The median time of a request, and the requests a second."""
        url = f"http://127.0.0.1:{self.port}{self.path}?{name}"
        command = [str(PROGRAM), "load", url, str(connections), DURATION]
        seconds, rate = subprocess.check_output(command).split()
        return float(seconds), float(rate)


def customers(size: int) -> list[dict[str, object]]:
    """About `size` bytes of them."""
    chance = random.Random(1)
    names = ["Kari", "José", "Amara", "Wei", "Noor", "Olek", "Maeve", "Tomás"]
    made: list[dict[str, object]] = []
    while size > 0:
        name, number = chance.choice(names), chance.randrange(10**7)
        made.append(
            {
                "id": chance.randrange(2**63),
                "name": f"{name} {chance.choice(names)}sen",
                "email": f"user{number}@mail{number % 50}.example",
                "phone": f"+47 {number:07}",
                "active": number % 3 > 0,
                "balance": number / 100,
                "created_at": f"2024-{number % 12 + 1:02}-{number % 28 + 1:02}T08:15:00Z",
                "address": {
                    "street": f"{number % 200} {name} Road",
                    "city": "Bergen",
                    "zip": "5003",
                },
                "tags": chance.sample(["new", "pro", "late", "trade", "export"], 2),
                "contacts": [{"role": "billing", "email": f"pay{number}@firm.example"}],
            }
        )
        size -= len(compact(made[-1])) + 1
    return made


def compact(value: object) -> bytes:
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False).encode()


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


@contextmanager
def listening(address: int | Path, *command: object) -> Iterator[None]:
    """Runs a server, once it listens on that port or socket."""

    def is_ready() -> bool:
        with socket.socket() as probe:
            if isinstance(address, Path):
                return address.exists()
            return probe.connect_ex(("127.0.0.1", address)) == 0

    with subprocess.Popen(list(map(str, command))) as process:
        try:
            while not is_ready() and process.poll() is None:
                time.sleep(0.01)
            yield
        finally:
            process.kill()


def start_envoy(stack: ExitStack, processor: Path, service_port: int) -> int:
    port = free_port()
    config = (ROOT / "deploy/envoy.yaml").read_text(encoding="utf-8")
    config = config.replace("port_value: 10000}", f"port_value: {port}}}")
    config = config.replace("port_value: 8080}", f"port_value: {service_port}}}")
    config = config.replace("/run/sluice/socket", str(processor))
    flags = ["--disable-hot-restart", "--concurrency", "1", "--log-level", "error"]
    stack.enter_context(listening(port, ENVOY, "--config-yaml", config, *flags))
    return port


def start_all(stack: ExitStack, folder: Path) -> dict[str, Setup]:
    port = free_port()
    stack.enter_context(listening(port, PROGRAM, "service", port, folder))
    sluice = stack.enter_context(serving("--config", str(ROOT / "examples/service/config")))
    sockets = {"sluice": Path(sluice.address.removeprefix("unix:"))}
    for peer in ("echo", "scrub"):
        sockets[peer] = folder / peer
        stack.enter_context(listening(sockets[peer], PROGRAM, peer, sockets[peer]))
    setups = {name: Setup(start_envoy(stack, path, port)) for name, path in sockets.items()}
    return setups | {"none": Setup(setups["echo"].port, "/healthz")}


def measure(setups: dict[str, Setup], name: str) -> tuple[dict[str, float], dict[str, float]]:
    """For each setup, the milliseconds that it adds to a request, and its requests a second."""
    got = {who: setup.fetch(name) for who, setup in setups.items()}
    if not got["sluice"] == got["scrub"] != got["echo"] == got["none"]:
        raise SystemExit(f"the results for {name} differ")
    rounds = [
        {
            who: (setup.load(name, 1)[0], setup.load(name, CONNECTIONS)[1])
            for who, setup in setups.items()
        }
        for _ in range(ROUNDS)
    ]
    added = {
        who: 1000 * statistics.median(r[who][0] - r["none"][0] for r in rounds) for who in setups
    }
    return added, {who: statistics.median(r[who][1] for r in rounds) for who in setups}


def main() -> None:
    subprocess.run(["go", "build", "-o", PROGRAM], cwd=ROOT / "bench/processors", check=True)
    bodies = {
        "1 KB array": customers(900),
        "1 MB array": customers(10**6),
        "1 MB object": {"data": customers(10**6), "next": None},
    }
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        for number, body in enumerate(bodies.values()):
            (folder / f"{number}.json").write_bytes(compact(body))
        setups = start_all(stack, folder)
        results = {title: measure(setups, f"{number}.json") for number, title in enumerate(bodies)}

    columns = ("Sluice", "unchanged", "Go", "Sluice / unchanged", "Go / Sluice")
    print_heading("added latency", *columns)
    for title, (added, _) in results.items():
        sluice, echo, go = added["sluice"], added["echo"], added["scrub"]
        times = (f"{time:.3g} ms" for time in (sluice, echo, go))
        print_row(title, *times, f"{sluice / echo:.2f}", f"{go / sluice:.2f}")
    print_heading(
        "requests a second", *columns[:3], "unchanged / Sluice", "Sluice / Go", "no processor"
    )
    for title, (_, rates) in results.items():
        sluice, echo, go = rates["sluice"], rates["echo"], rates["scrub"]
        counts = (f"{rate:,.0f}" for rate in (sluice, echo, go))
        print_row(
            title, *counts, f"{echo / sluice:.2f}", f"{sluice / go:.2f}", f"{rates['none']:,.0f}"
        )


if __name__ == "__main__":
    main()
