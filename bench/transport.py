"""Measures what it costs to get records to the engine: a filter that keeps none."""

import tempfile
from pathlib import Path

from harness import prepared, print_heading, print_row, serving
from inputs import USUAL_SIZE, file_of
from running import median, new_parser

THREADS_TARGET, STREAMED_TARGET = 1.7, 1.25
# Each is a way to call, the server's threads, and whether it drops the bytes in place of Sluice.
SETTINGS = (
    ("in_place", 1, False),
    ("in_place", 2, False),
    ("streamed", 2, False),
    ("streamed", 2, True),
)


def measure(name: str, runs: int) -> list[float]:
    """The median seconds for each of SETTINGS. They take turns."""
    data = prepared(USUAL_SIZE, [name])
    rounds = []
    for _ in range(runs):
        timings = []
        for way, threads, drops in SETTINGS:
            flags = (f"--read-files={data}", f"--threads={threads}")
            with serving(*flags, drops=drops) as server, tempfile.TemporaryDirectory() as scratch:
                source = ("in", "", str(data / file_of(name)))
                timings.append(server.call(Path(scratch), way, "- filter: 'false'", *source))
        rounds.append(timings)
    return [median(list(samples)).seconds for samples in zip(*rounds, strict=True)]


def main() -> None:
    arguments = new_parser(__doc__).parse_args()
    print_heading(
        "input",
        "in place, one thread",
        "two",
        "one / two",
        "streamed",
        "dropped",
        "streamed / dropped",
    )
    for name in arguments.jobs or ("logs", "orders", "sales", "reviews"):
        one, two, streamed, dropped = measure(name, arguments.runs)
        in_place = (f"{one:.3f} s", f"{two:.3f} s", f"{one / two:.2f}")
        print_row(
            name, *in_place, f"{streamed:.3f} s", f"{dropped:.3f} s", f"{streamed / dropped:.2f}"
        )
    print(f"\nTargets: at least {THREADS_TARGET}, and at most {STREAMED_TARGET}.")


if __name__ == "__main__":
    main()
