"""Measures how Sluice's time changes with a second thread, and with ten times the input."""

import statistics
import tempfile
from pathlib import Path

from harness import Timing, prepared, print_heading, print_row, warm_memory
from inputs import USUAL_SIZE
from running import holding, median, new_parser, run_sluice
from workloads import Workload, named

THREADS_TARGET, GROWTH_TARGET = 1.7, 13
# The larger has 5 million readings, and a table of as many rows.
SIZES = (USUAL_SIZE // 5, USUAL_SIZE * 2)


def measure(
    workload: Workload, way: str, settings: list[tuple[int, list[str]]], runs: int
) -> list[Timing]:
    """The median run for each size and server's flags. They take turns."""
    timings: list[list[Timing]] = [[] for _ in settings]
    for _ in range(runs):
        for samples, (size, flags) in zip(timings, settings, strict=True):
            data = prepared(size, workload.inputs)
            warm_memory()
            with tempfile.TemporaryDirectory(dir=data) as scratch:
                samples.append(run_sluice(workload, way, data, Path(scratch), *flags))
    return [median(samples) for samples in timings]


def compare_threads(workloads: list[Workload], runs: int, lock: str) -> None:
    print_heading("job", "one thread", "two threads", "one / two")
    ratios = {}
    for workload in workloads:
        with holding(lock):
            one, two = measure(
                workload, "in_place", [(USUAL_SIZE, [f"--threads={n}"]) for n in (1, 2)], runs
            )
        ratio = ratios[workload.name] = one.seconds / two.seconds
        print_row(workload.name, f"{one.seconds:.3f} s", f"{two.seconds:.3f} s", f"{ratio:.2f}")
    mean, worst = statistics.geometric_mean(ratios.values()), min(ratios, key=ratios.__getitem__)
    print(f"\nGeometric mean {mean:.2f}; the worst is {worst}, {ratios[worst]:.2f}.", end=" ")
    print(f"Target: at least {THREADS_TARGET}.")


def compare_sizes(workloads: list[Workload], runs: int, lock: str) -> None:
    print_heading("job", "server CPU", "for ten times the input", "ratio")
    ratios = {}
    for workload in workloads:
        with holding(lock):
            small, large = measure(workload, "streamed", [(size, []) for size in SIZES], runs)
        ratio = ratios[workload.name] = large.server_cpu / small.server_cpu
        times = (f"{timing.server_cpu:.3f} s" for timing in (small, large))
        print_row(workload.name, *times, f"{ratio:.1f}")
    worst = max(ratios, key=ratios.__getitem__)
    print(f"\nThe worst is {worst}, {ratios[worst]:.1f}. Target: at most {GROWTH_TARGET}.")


def main() -> None:
    parser = new_parser(__doc__)
    parser.add_argument("--only", choices=("threads", "sizes"))
    arguments = parser.parse_args()
    if arguments.only != "sizes":
        compare_threads(named(arguments.jobs or ["gathering"]), arguments.runs, arguments.lock)
    if arguments.only != "threads":
        workloads = named(arguments.jobs or ["gathering", "tables"])
        compare_sizes(workloads, arguments.runs, arguments.lock)


if __name__ == "__main__":
    main()
