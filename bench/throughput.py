"""Runs each workload in Sluice and its peers in turn, checks that they agree, and compares times."""

import argparse
import statistics
import sys
from pathlib import Path

from chart import draw
from harness import (
    ROOT,
    Server,
    Timing,
    prepared,
    print_heading,
    print_row,
    serving,
    timed,
    warm_memory,
)
from workloads import ALL_PEERS, NATIVE, OTHERS, Workload

PEERS = ROOT / "bench/peers"
RESULTS = "results.ndjson"


def run_once(program: str, workload: Workload, folder: Path, server: Server) -> Timing:
    source = f"{workload.input}.ndjson"
    (folder / RESULTS).unlink(missing_ok=True)
    if program == "sluice":
        table = ["--table", "customers=customers.ndjson"] if "customers" in workload.steps else []
        return server.run(folder, workload.steps, source, "-o", RESULTS, *table)
    if program == "jq":
        return timed(["jq", "-c", workload.jq, source], folder, RESULTS)[0]
    script = next(PEERS.glob(f"with_{program}.*"))
    interpreter = "node" if program == "node" else sys.executable
    timing, printed = timed([interpreter, str(script), workload.name, source, RESULTS], folder)
    return Timing(float(printed), timing.peak_mib)


def measure(workload: Workload, peers: list[str], folder: Path, runs: int) -> dict[str, Timing]:
    """The median time and the peak memory of each program. The first round only warms up."""
    timings: dict[str, list[Timing]] = {program: [] for program in ["sluice", *peers]}
    with serving() as server:
        fingerprints = {}
        for program in timings:
            run_once(program, workload, folder, server)
            fingerprints[program] = workload.fingerprint(folder / RESULTS)
            if fingerprints[program] != fingerprints["sluice"]:
                sys.exit(f"{workload.name}: the results of sluice and {program} differ")
        for _ in range(runs):
            for program, samples in timings.items():
                warm_memory()
                samples.append(run_once(program, workload, folder, server))
    return {
        program: Timing(statistics.median(t.seconds for t in ts), max(t.peak_mib for t in ts))
        for program, ts in timings.items()
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", help="default: all")
    parser.add_argument("--orders", type=int, default=500_000)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--peers", default=",".join(ALL_PEERS))
    parser.add_argument("--chart", type=Path, help="draw the first six there, as SVG")
    arguments = parser.parse_args()
    folder = prepared(arguments.orders)

    print_heading("workload", "Sluice", *ALL_PEERS, "fastest peer / Sluice")
    ratios = {}
    bars = []
    for workload in NATIVE + OTHERS:
        peers = [peer for peer in workload.peers if peer in arguments.peers.split(",")]
        if not peers or (arguments.workloads and workload.name not in arguments.workloads):
            continue
        results = measure(workload, peers, folder, arguments.runs)
        theirs, fastest = min((results[peer].seconds, peer) for peer in peers)
        ratios[workload] = theirs / results["sluice"].seconds
        if workload in NATIVE:
            bars.append((workload.name, results["sluice"].seconds, fastest, theirs))
        cells = {name: f"{t.seconds:.2f} s, {t.peak_mib:.0f} MiB" for name, t in results.items()}
        columns = (cells.get(program, "") for program in ("sluice", *ALL_PEERS))
        print_row(workload.name, *columns, f"{ratios[workload]:.2f}")
    if arguments.chart:
        arguments.chart.write_text(draw(bars), encoding="utf-8")
    if all(workload in ratios for workload in NATIVE):
        mean = statistics.geometric_mean(ratios[workload] for workload in NATIVE)
        print(f"\nGeometric mean over the first {len(NATIVE)} workloads: {mean:.2f}")


if __name__ == "__main__":
    main()
