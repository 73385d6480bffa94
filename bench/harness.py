"""Starts servers and times programs, for the benchmarks."""

import mmap
import os
import re
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from inputs import write_inputs

ROOT = Path(__file__).resolve().parent.parent
SLUICE = ROOT / "build/bin/sluice"


@dataclass(frozen=True)
class Timing:
    seconds: float
    peak_mib: float


@dataclass(frozen=True)
class Server:
    pid: int
    address: str

    def status(self, field: str) -> int:
        text = Path(f"/proc/{self.pid}/status").read_text(encoding="utf-8")
        return int(re.findall(rf"{field}:\s*(\d+)", text)[0])

    def peak_mib(self) -> float:
        return self.status("VmHWM") / 1024

    def is_busy(self) -> bool:
        """Whether it uses any processor time in the next moment."""

        def ticks() -> list[str]:
            return Path(f"/proc/{self.pid}/stat").read_text(encoding="utf-8").split()[13:15]

        before = ticks()
        time.sleep(0.05)
        return ticks() != before

    def run(self, folder: Path, steps: str, *arguments: str) -> Timing:
        """The whole of `sluice run --server`, with the server's peak memory."""
        (folder / "pipeline.yaml").write_text(steps, encoding="utf-8")
        command = [str(SLUICE), "run", "pipeline.yaml", "--server", self.address, *arguments]
        return Timing(timed(command, folder)[0].seconds, self.peak_mib())


@contextmanager
def serving(*flags: str) -> Iterator[Server]:
    with tempfile.TemporaryDirectory() as folder:
        address = f"unix:{folder}/sluice.sock"
        command = [str(SLUICE), "serve", "--listen", address, *flags]
        with open(f"{folder}/log", "wb") as log, subprocess.Popen(command, stderr=log) as process:
            try:
                while not os.path.exists(f"{folder}/sluice.sock") and process.poll() is None:
                    time.sleep(0.01)
                yield Server(process.pid, address)
            finally:
                process.terminate()


def timed(command: Sequence[str], folder: Path, target: str = "") -> tuple[Timing, str]:
    """Runs a program in `folder`. What it prints goes to `target` there, or is returned."""
    printed = folder / (target or "printed")
    peak = folder / "peak"
    with open(printed, "wb") as file:
        start = time.perf_counter()
        measured = ["/usr/bin/time", "-f", "%M", "-o", str(peak), *command]
        subprocess.run(measured, cwd=folder, stdout=file, check=True)
        seconds = time.perf_counter() - start
    timing = Timing(seconds, int(peak.read_text(encoding="utf-8")) / 1024)
    return timing, "" if target else printed.read_text(encoding="utf-8")


def warm_memory(gib: int = 1) -> None:
    """A virtual machine may hand idle memory back to its host, and whichever program next touches
    it pays seconds a gigabyte. Call this before each timed run, so that all start alike."""
    mmap.mmap(-1, gib << 30, mmap.MAP_PRIVATE | mmap.MAP_POPULATE).close()


def prepared(orders: int) -> Path:
    """The folder with the inputs for that many orders."""
    folder = ROOT / f"build/bench/{orders}"
    if not (folder / "complete").exists():
        write_inputs(folder, orders)
        (folder / "complete").touch()
    return folder


def print_row(*cells: object) -> None:
    print("| " + " | ".join(str(cell) for cell in cells) + " |", flush=True)


def print_heading(*cells: str) -> None:
    print()
    print_row(*cells)
    print("|" + "---|" * len(cells))
