"""Jobs whose cost could easily grow faster than their input, each at two sizes."""

import json
import os
import statistics
import tempfile
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from harness import Server, print_heading, print_row, serving, warm_memory

MOST_GROWTH = 13
MOST_MIB = 256
START = 1_772_582_400
KEYS = 2000

Event = dict[str, int]


@dataclass(frozen=True)
class Job:
    steps: str
    events: Callable[[int], Iterable[Event]]
    # The smaller number of events.
    count: int
    flags: tuple[str, ...] = ()


def each_key_each_minute(count: int) -> Iterable[Event]:
    return ({"k": n % KEYS, "t": START + n // KEYS * 60} for n in range(count))


def each_second(count: int) -> Iterable[Event]:
    return ({"t": START + n, "v": n} for n in range(count))


def newest_first(count: int) -> Iterable[Event]:
    return ({"t": START - n * 60, "v": n} for n in range(count))


def joining(count: int) -> Iterable[Event]:
    """Every other event opens a session, and the next one joins that to the long one."""
    return ({"t": START + n // 2 * 16 - n % 2 * 8, "v": n} for n in range(count))


def totals(window: str, total: str, key: str = "") -> str:
    return f"- aggregate: {{{key}window: {{time: t, {window}}}, totals: {{x: {total}}}}}"


SESSION = "gap: 10s, lateness: 1m"
DAYS = "a day, every minute"
JOBS = {
    DAYS: Job(
        totals("size: 1d, every: 1m, lateness: 10s", "count()", "by: k, "),
        each_key_each_minute,
        144 * KEYS,
    ),
    "one session, `count_distinct`, in 1 MiB": Job(
        totals(SESSION, "count_distinct(v)"), each_second, 200_000, ("--call-memory", "1MiB")
    ),
    "sessions, newest first": Job(totals("gap: 10s", "count()"), newest_first, 100_000),
    "sessions that join, `median`": Job(totals(SESSION, "median(v)"), joining, 100_000),
    "sessions that join, `group`": Job(
        f"[group: {{window: {{time: t, {SESSION}}}}}, select: {{n: length(items)}}]",
        joining,
        30_000,
    ),
    "`length(list(v))`": Job("- annotate: {set: {n: length(list(v))}}", each_second, 100_000),
    "the same, so far": Job(
        "- annotate: {over: so_far, set: {n: length(list(v))}}", each_second, 100_000
    ),
}


@dataclass(frozen=True)
class Cost:
    cpu: float
    written_mib: float
    # The server's peak memory, and the most that its spill files took at one time.
    held_mib: float


def spill_file_bytes(server: Server) -> int:
    size = 0
    for descriptor in Path(f"/proc/{server.pid}/fd").iterdir():
        # It may be closed meanwhile.
        with suppress(OSError):
            if os.readlink(descriptor).endswith("(deleted)"):
                size += descriptor.stat().st_size
    return size


def measure(job: Job, folder: Path) -> Cost:
    warm_memory()
    sizes, has_ended = [0], threading.Event()
    with serving(*job.flags) as server:

        def watch() -> None:
            while not has_ended.wait(0.01):
                sizes.append(spill_file_bytes(server))

        watcher = threading.Thread(target=watch)
        watcher.start()
        try:
            timing = server.run(folder, job.steps, "in", "-o", "/dev/null", "--report", "report")
        finally:
            has_ended.set()
            watcher.join()
    steps = json.loads((folder / "report").read_bytes())["steps"]
    written = sum(int(step["spilled_bytes"]) for step in steps)
    return Cost(timing.server_cpu, written / 2**20, timing.peak_mib + max(sizes) / 2**20)


def cost_of(job: Job, count: int, runs: int) -> Cost:
    with tempfile.TemporaryDirectory() as scratch:
        with open(f"{scratch}/in", "w", encoding="utf-8") as file:
            file.writelines(json.dumps(event) + "\n" for event in job.events(count))
        costs = [measure(job, Path(scratch)) for _ in range(runs)]
    return Cost(
        statistics.median(cost.cpu for cost in costs),
        statistics.median(cost.written_mib for cost in costs),
        max(cost.held_mib for cost in costs),
    )


def growth(runs: int) -> None:
    print_heading(
        "job", "events", "CPU", "at 10 times", "growth", "spilled", "at 10 times", "growth", "held"
    )
    for name, job in JOBS.items():
        small, large = (cost_of(job, count, runs) for count in (job.count, 10 * job.count))
        print_row(
            name,
            f"{job.count:,}",
            f"{small.cpu:.3f} s",
            f"{large.cpu:.3f} s",
            f"{large.cpu / small.cpu:.1f}",
            f"{small.written_mib:.1f} MiB",
            f"{large.written_mib:.1f} MiB",
            f"{large.written_mib / small.written_mib:.1f}" if small.written_mib else "",
            f"{large.held_mib:.0f} MiB",
        )
    print(f"\nTargets: a growth of at most {MOST_GROWTH}, and under {MOST_MIB} MiB for {DAYS}.")
