"""The Sluice beside an executor."""

import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from sluice._client import Client
from sluice._errors import UnavailableError

Connect = Callable[[], Client]


@contextmanager
def sidecar(connect: Connect | None) -> Iterator[Client]:
    """A client of the executor's server, or else of one that lasts as long as the context."""
    if connect is not None or os.environ.get("SLUICE_ADDRESS"):
        with (connect or Client)() as client:
            yield client
    else:
        with _own_server() as address, Client(address) as client:
            yield client


@contextmanager
def _own_server() -> Iterator[str]:
    program = shutil.which("sluice")
    if program is None:
        raise UnavailableError("an executor has neither SLUICE_ADDRESS nor `sluice` on its PATH")
    with tempfile.TemporaryDirectory(prefix="sluice-") as folder:
        socket = f"{folder}/socket"
        # setpriv has it die with this process, which Spark may kill.
        command = ["setpriv", "--pdeathsig=KILL", program, "serve", f"--listen=unix:{socket}"]
        with (
            open(f"{folder}/log", "w+", encoding="utf-8") as log,
            subprocess.Popen(command, stdin=subprocess.DEVNULL, stderr=log) as process,
        ):
            try:
                while not os.path.exists(socket):
                    if process.poll() is not None:
                        log.seek(0)
                        raise UnavailableError(f"`sluice serve` did not start: {log.read()}")
                    time.sleep(0.002)
                yield f"unix:{socket}"
            finally:
                process.kill()
