"""Runs each job in Sluice and its peers in turn, checks that they agree, and compares times."""

import statistics
import sys
import tempfile
from pathlib import Path

from agreement import Expected
from harness import Timing, prepared, print_heading, print_row, warm_memory
from inputs import USUAL_SIZE
from running import holding, median, new_parser, run_peer, run_sluice
from workloads import PEERS, WORKLOADS, Workload, named

# How many times as fast as the fastest peer Sluice should be.
MEAN_TARGET, WORST_TARGET, SCRIPT_TARGET = 2.5, 1.25, 1.5
# A peer that takes this many times as long as another on its first run is not run again.
OUT_OF_THE_RACE = 1.3


def measure(workload: Workload, peers: list[str], data: Path, runs: int) -> dict[str, Timing]:
    """The median run of each program."""
    with tempfile.TemporaryDirectory(dir=data) as folder:
        scratch = Path(folder)
        warm_memory()
        timings = {"sluice": [run_sluice(workload, data, scratch)]}
        if peers:
            expected = Expected(workload, scratch / workload.results)
            for peer in peers:
                warm_memory()
                timings[peer] = [run_peer(peer, workload, data, scratch)]
                if not expected.agrees_with(scratch / workload.results):
                    sys.exit(f"{workload.name}: the results of sluice and {peer} differ")
            fastest = min(timings[peer][0].seconds for peer in peers)
            peers = [peer for peer in peers if timings[peer][0].seconds < fastest * OUT_OF_THE_RACE]
        for _ in range(runs - 1):
            # Once is enough, since nothing comes between these.
            warm_memory()
            timings["sluice"].append(run_sluice(workload, data, scratch))
            for peer in peers:
                timings[peer].append(run_peer(peer, workload, data, scratch))
    return {program: median(samples) for program, samples in timings.items()}


def print_summary(ratios: dict[str, float]) -> None:
    scripts = {name: ratio for name, ratio in ratios.items() if WORKLOADS[name].family == "scripts"}
    native = {name: ratio for name, ratio in ratios.items() if name not in scripts}
    print_heading("fastest peer / Sluice", "measured", "target")
    if native:
        mean = statistics.geometric_mean(native.values())
        print_row(f"geometric mean of {len(native)} native jobs", f"{mean:.2f}", MEAN_TARGET)
    for kind, some, target in (
        ("native", native, WORST_TARGET),
        ("script", scripts, SCRIPT_TARGET),
    ):
        if some:
            worst = min(some, key=some.__getitem__)
            print_row(f"the worst {kind} job, {worst}", f"{some[worst]:.2f}", target)


def main() -> None:
    parser = new_parser(__doc__)
    parser.add_argument("--peers", default=",".join(PEERS), help="some of %(default)s, or none")
    parser.add_argument("--orders", type=int, default=USUAL_SIZE, help="the other inputs follow")
    arguments = parser.parse_args()
    wanted = [] if arguments.peers == "none" else arguments.peers.split(",")
    if unknown := set(wanted) - set(PEERS):
        parser.error(f"there is no peer named {unknown.pop()}")
    workloads = named(arguments.jobs or list(WORKLOADS))

    ratio_heading = ["fastest peer / Sluice"] if wanted else []
    print_heading("job", "input", "Sluice", "server CPU", "client CPU", *wanted, *ratio_heading)
    ratios = {}
    for workload in workloads:
        peers = [peer for peer in wanted if peer in workload.queries]
        with holding(arguments.lock):
            data = prepared(arguments.orders, workload.inputs)
            results = measure(workload, peers, data, arguments.runs)
        ours = results["sluice"]
        shown = {name: f"{t.seconds:.3f} s, {t.peak_mib:.0f} MiB" for name, t in results.items()}
        cells = [shown["sluice"], f"{ours.server_cpu:.3f} s", f"{ours.cpu:.3f} s"]
        cells += [shown.get(peer, "") for peer in wanted]
        if peers:
            ratios[workload.name] = min(results[peer].seconds for peer in peers) / ours.seconds
            cells.append(f"{ratios[workload.name]:.2f}")
        print_row(workload.name, workload.input, *cells)
    if ratios:
        print_summary(ratios)


if __name__ == "__main__":
    main()
