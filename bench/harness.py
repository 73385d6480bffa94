"""Starts servers and times programs, for the benchmarks."""

import ctypes
import hashlib
import mmap
import os
import re
import resource
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

import inputs

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("SLUICE_BUILD") or ROOT / "build").resolve()
DATA = Path(os.environ.get("SLUICE_BENCH_DATA") or BUILD / "bench").resolve()
SLUICE = BUILD / "bin/sluice"
CALLER = BUILD / "bin/bench_job"


@dataclass(frozen=True)
class Timing:
    seconds: float
    peak_mib: float
    # Seconds of processor time: the program's, and that of the server that it called.
    cpu: float
    server_cpu: float = 0


def _cpu_seconds(pid: int) -> float:
    """Of a running process, with its children."""
    clock = ctypes.c_int()
    if ctypes.CDLL(None).clock_getcpuclockid(pid, ctypes.byref(clock)) != 0:
        raise ProcessLookupError(pid)
    fields = Path(f"/proc/{pid}/stat").read_text(encoding="utf-8").split()
    seconds = time.clock_gettime(clock.value)
    seconds += (int(fields[15]) + int(fields[16])) / os.sysconf("SC_CLK_TCK")
    for thread in os.listdir(f"/proc/{pid}/task"):
        # A thread or a child may end meanwhile.
        with suppress(OSError):
            children = Path(f"/proc/{pid}/task/{thread}/children").read_text(encoding="utf-8")
            seconds += sum(_cpu_seconds(int(child)) for child in children.split())
    return seconds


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
        return self._timed(command, folder)[0]

    def call(self, folder: Path, way: str, steps: str, *files: str) -> Timing:
        """The same from a caller that has started already, with the arguments of run_job.cc."""
        timing, printed = self._timed([str(CALLER), self.address, way, steps, *files], folder)
        return replace(timing, seconds=float(printed))

    def _timed(self, command: Sequence[str], folder: Path) -> tuple[Timing, str]:
        before = _cpu_seconds(self.pid)
        timing, printed = timed(command, folder)
        server_cpu = _cpu_seconds(self.pid) - before
        return replace(timing, peak_mib=self.peak_mib(), server_cpu=server_cpu), printed


@contextmanager
def serving(*flags: str, drops: bool = False) -> Iterator[Server]:
    """Sluice, or else a gRPC server that drops what it is sent."""
    with tempfile.TemporaryDirectory() as folder:
        address = f"unix:{folder}/sluice.sock"
        command = [str(SLUICE), "serve", "--listen", address, *flags]
        if drops:
            command = [str(CALLER), address, "drop"]
        with open(f"{folder}/log", "wb") as log, subprocess.Popen(command, stderr=log) as process:
            try:
                while not os.path.exists(f"{folder}/sluice.sock") and process.poll() is None:
                    time.sleep(0.01)
                yield Server(process.pid, address)
            finally:
                process.terminate()


def timed(command: Sequence[str], folder: Path) -> tuple[Timing, str]:
    """Runs a program in `folder`, and also returns what it printed."""

    def children_cpu() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    peak = folder / "peak"
    measured = ["/usr/bin/time", "-f", "%M", "-o", str(peak), *command]
    start, cpu_before = time.perf_counter(), children_cpu()
    printed = subprocess.check_output(measured, cwd=folder, encoding="utf-8")
    seconds, cpu = time.perf_counter() - start, children_cpu() - cpu_before
    return Timing(seconds, int(peak.read_text(encoding="utf-8")) / 1024, cpu), printed


def warm_memory(gib: int = 1) -> None:
    """A virtual machine may hand idle memory back to its host, and whichever program next touches
    it pays seconds a gigabyte. Call this before each timed run, so that all start alike. Small and
    huge pages come from different free lists, so it touches both."""
    with mmap.mmap(-1, gib << 30, mmap.MAP_PRIVATE) as huge:
        huge.madvise(mmap.MADV_HUGEPAGE)
        huge[:: mmap.PAGESIZE] = bytes(len(huge) // mmap.PAGESIZE)
        mmap.mmap(-1, gib << 30, mmap.MAP_PRIVATE | mmap.MAP_POPULATE).close()


def prepared(orders: int, names: Sequence[str] = ("orders", "customers")) -> Path:
    """The folder that has those inputs, at the size that goes with that many orders."""
    folder = DATA / str(orders)
    folder.mkdir(parents=True, exist_ok=True)
    for name in names:
        recipe = hashlib.sha256(f"{inputs.MACROS}{inputs.INPUTS[name]}".encode()).hexdigest()
        stamp, file = folder / f"{name}.recipe", folder / inputs.file_of(name)
        if not (file.exists() and stamp.exists() and stamp.read_text(encoding="utf-8") == recipe):
            stamp.unlink(missing_ok=True)
            python = ROOT / ".tools/bin/python"
            subprocess.run([python, inputs.__file__, name, str(orders), folder], check=True)
            stamp.write_text(recipe, encoding="utf-8")
        with open(file, "rb") as data:
            # Neither writing it to disk nor reading it from there should fall in a timed run.
            os.fsync(data.fileno())
            mmap.mmap(data.fileno(), 0, mmap.MAP_SHARED | mmap.MAP_POPULATE, mmap.PROT_READ).close()
    return folder


def print_row(*cells: object) -> None:
    print("| " + " | ".join(str(cell) for cell in cells) + " |", flush=True)


def print_heading(*cells: str) -> None:
    print()
    print_row(*cells)
    print("|" + "---|" * len(cells))
