"""Runs each job in Sluice and its peers in turn, checks that they agree, and compares times."""

import statistics
import sys
import tempfile
import zlib
from pathlib import Path

from agreement import Expected
from harness import Timing, prepared, print_heading, print_row, warm_memory
from inputs import USUAL_SIZE
from running import WAYS, holding, median, new_parser, run_peer, run_sluice
from workloads import PEERS, WORKLOADS, Workload, named

# How many times as fast as the fastest peer Sluice should be.
MEAN_TARGETS, WORST_TARGET = {"in_place": 3, "streamed": 2}, 1
# A peer that takes this many times as long as another on its first run is not run again.
OUT_OF_THE_RACE = 1.3


def measure(workload: Workload, peers: list[str], data: Path, runs: int) -> dict[str, Timing]:
    """The median run of each program."""
    with tempfile.TemporaryDirectory(dir=data) as folder:
        scratch = Path(folder)
        timings, digests = {}, set()
        warm_memory()
        for way in WAYS:
            timings[way] = [run_sluice(workload, way, data, scratch)]
            digests.add(zlib.crc32((scratch / workload.results).read_bytes()))
        if len(digests) > 1:
            sys.exit(f"{workload.name}: the results in place and streamed differ")
        if peers:
            expected = Expected(workload, scratch / workload.results)
            for peer in peers:
                timings[peer] = [run_peer(peer, workload, data, scratch)]
                if not expected.agrees_with(scratch / workload.results):
                    sys.exit(f"{workload.name}: the results of sluice and {peer} differ")
            fastest = min(timings[peer][0].seconds for peer in peers)
            peers = [peer for peer in peers if timings[peer][0].seconds < fastest * OUT_OF_THE_RACE]
        for _ in range(runs - 1):
            warm_memory()
            for way in WAYS:
                timings[way].append(run_sluice(workload, way, data, scratch))
            for peer in peers:
                timings[peer].append(run_peer(peer, workload, data, scratch))
    return {program: median(samples) for program, samples in timings.items()}


def print_summary(ratios: dict[str, dict[str, float]]) -> None:
    """`ratios` are by job and then by way."""
    print_heading("fastest peer / Sluice", "jobs", "geometric mean", "target", "worst", "slower")
    families = dict.fromkeys(WORKLOADS[name].family for name in ratios)
    native = [name for name in ratios if WORKLOADS[name].family != "scripts"]
    groups = {
        kind: [name for name in ratios if WORKLOADS[name].family == kind] for kind in families
    }
    for kind, names in (groups | {"all but scripts": native}).items():
        for way in WAYS if names else ():
            some = {name: ratios[name][way] for name in names}
            worst = min(some, key=some.__getitem__)
            print_row(
                f"{kind}, {way.replace('_', ' ')}",
                len(some),
                f"{statistics.geometric_mean(some.values()):.2f}",
                MEAN_TARGETS[way],
                f"{worst}, {some[worst]:.2f}",
                sum(ratio < WORST_TARGET for ratio in some.values()),
            )


def main() -> None:
    parser = new_parser(__doc__)
    parser.add_argument("--peers", default=",".join(PEERS), help="some of %(default)s, or none")
    parser.add_argument("--orders", type=int, default=USUAL_SIZE, help="the other inputs follow")
    if "quick" in sys.argv:
        parser.set_defaults(runs=1)
    arguments = parser.parse_args()
    wanted = [] if arguments.peers == "none" else arguments.peers.split(",")
    if unknown := set(wanted) - set(PEERS):
        parser.error(f"there is no peer named {unknown.pop()}")
    workloads = named(arguments.jobs or list(WORKLOADS))

    ways = [way.replace("_", " ") for way in WAYS]
    ratio_headings = [f"fastest peer / {way}" for way in ways if wanted]
    print_heading("job", "input", *ways, *wanted, *ratio_headings)
    ratios = {}
    for workload in workloads:
        peers = [peer for peer in wanted if peer in workload.queries]
        with holding(arguments.lock):
            data = prepared(arguments.orders, workload.inputs)
            results = measure(workload, peers, data, arguments.runs)
        shown = {name: f"{t.seconds:.3f} s, {t.peak_mib:.0f} MiB" for name, t in results.items()}
        cells = [shown.get(program, "") for program in (*WAYS, *wanted)]
        if peers:
            fastest = min(results[peer].seconds for peer in peers)
            ratios[workload.name] = {way: fastest / results[way].seconds for way in WAYS}
            cells += [f"{ratio:.2f}" for ratio in ratios[workload.name].values()]
        print_row(workload.name, workload.input, *cells)
    if ratios:
        print_summary(ratios)


if __name__ == "__main__":
    main()
