"""Measures endless streams: memory as they grow, a checkpoint's cost, and how fast windows are."""

import json
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from itertools import islice
from pathlib import Path

from harness import ROOT, Timing, prepared, print_heading, print_row, serving, warm_memory
from running import median, new_parser
from stream_growth import growth

sys.path.append(str(ROOT / "client/python"))
import sluice  # noqa: E402

# They have 400,000 and 4 million events.
SMALL, LARGE = 100_000, 1_000_000
TOTALS = "totals: {calls: count(), ms: sum(ms), slowest: max(ms)}"
DEDUPE = "- dedupe: {by: id, time: ts, within: 1m}\n"
SPEED_TARGET = 2 / 3
POLLS = 1000


def totals(key: str, window: str = "") -> str:
    option = f"window: {{{window}}}, " if window else ""
    return f"- aggregate: {{by: {key}, {option}{TOTALS}}}\n"


MINUTES = totals("endpoint", "time: ts, size: 1m, lateness: 10s")
SESSIONS = totals("user", "time: ts, gap: 30s, lateness: 10s")
# Each windowed total, and the plain one that it is compared with.
SPEEDS = {
    "by endpoint and minute": (MINUTES, totals("endpoint")),
    "the same, from ISO 8601": (MINUTES.replace("time: ts", "time: at"), totals("endpoint")),
    "the same, without `lateness`": (totals("endpoint", "time: ts, size: 1m"), totals("endpoint")),
    "5 minutes, every minute": (MINUTES.replace("size:", "size: 5m, every:"), totals("endpoint")),
    "an hour, every minute": (MINUTES.replace("size:", "size: 1h, every:"), totals("endpoint")),
    "sessions by user": (SESSIONS, totals("user")),
}


def run(steps: str, size: int, *flags: str) -> Timing:
    events = str(prepared(size, ["requests"]) / "requests.ndjson")
    warm_memory()
    with serving() as server, tempfile.TemporaryDirectory() as scratch:
        return server.run(Path(scratch), steps, events, "-o", "/dev/null", *flags)


def peaks(steps: str, size: int) -> tuple[float, float]:
    """The most that the steps held, and that the whole server did, in MiB."""
    with tempfile.TemporaryDirectory() as scratch:
        report = Path(scratch) / "report.json"
        server = run(steps, size, "--report", str(report)).peak_mib
        entries = json.loads(report.read_bytes())["steps"]
    return sum(int(step["peak_memory_bytes"]) for step in entries) / 2**20, server


def memory(runs: int) -> None:
    print_heading("peak memory", "of", "400,000 events", "4 million", "ratio")
    for name, steps in {"`within`, then minutes": DEDUPE + MINUTES, "sessions": SESSIONS}.items():
        samples = [[peaks(steps, size) for _ in range(runs)] for size in (SMALL, LARGE)]
        for i, owner in enumerate(("the steps", "the server")):
            small, large = (statistics.median(each[i] for each in side) for side in samples)
            print_row(name, owner, f"{small:.1f} MiB", f"{large:.1f} MiB", f"{large / small:.2f}")


def checkpoints() -> None:
    with open(prepared(SMALL, ["requests"]) / "requests.ndjson", "rb") as file:
        polls = [b"".join(islice(file, 100)) for _ in range(POLLS)]
    endings: dict[str, Callable[[sluice.Session, bytes], object]] = {
        "flush": lambda session, poll: session.transform(poll),
        "checkpoint": lambda session, poll: session.send(poll, save=False),
        "with `save`": lambda session, poll: session.send(poll),
    }
    print_heading("a poll of 100 events", *endings, "checkpoint / flush")
    for name, steps in {
        "filter": "- filter: ms > 500",
        "`within`, then minutes": DEDUPE + MINUTES,
    }.items():
        times: dict[str, list[float]] = {ending: [] for ending in endings}
        with serving() as server, sluice.Client(server.address) as client, ExitStack() as stack:
            sessions = [stack.enter_context(client.open(steps, result_type=bytes)) for _ in endings]
            # They take turns, so that the machine's changing speed affects them alike.
            for poll in polls:
                for session, (ending, end) in zip(sessions, endings.items(), strict=True):
                    start = time.perf_counter()
                    end(session, poll)
                    times[ending].append(time.perf_counter() - start)
        medians = [statistics.median(each) for each in times.values()]
        cells = (f"{seconds * 1e6:.0f} µs" for seconds in medians)
        print_row(name, *cells, f"{medians[1] / medians[0]:.2f}")


def speed(runs: int) -> None:
    print_heading("totals of 4 million events", "windowed", "plain", "speed")
    for name, pair in SPEEDS.items():
        samples = [[run(steps, LARGE) for steps in pair] for _ in range(runs)]
        windowed, plain = (median(list(side)).seconds for side in zip(*samples, strict=True))
        print_row(name, f"{windowed:.2f} s", f"{plain:.2f} s", f"{plain / windowed:.2f}")
    print(f"\nTarget: a speed of at least {SPEED_TARGET:.2f}.")


def main() -> None:
    arguments = new_parser(__doc__).parse_args()
    parts: dict[str, Callable[[], None]] = {
        "memory": lambda: memory(arguments.runs),
        "checkpoints": checkpoints,
        "speed": lambda: speed(arguments.runs),
        "growth": lambda: growth(arguments.runs),
    }
    for name in arguments.jobs or parts:
        parts[name]()


if __name__ == "__main__":
    main()
