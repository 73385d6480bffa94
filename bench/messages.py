"""Times jobs on protobuf messages, beside generated C++ in the caller and the same records as JSON."""

import argparse
import subprocess
from statistics import geometric_mean

from harness import BUILD, print_heading, print_row, serving, warm_memory

JOBS = ("filter", "reshape", "join", "total")
ORDERS = {"small": 400_000, "large": 20_000}
MEAN_TARGET, LEAST_TARGET, JSON_TARGET = 2.5, 1.25, 1.25


def verdict(what: str, ratio: float, target: float) -> None:
    print(f"{what}: {ratio:.2f} (target {target}: {'met' if ratio >= target else 'missed'})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    known = [*JOBS, *ORDERS]
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"only {', '.join(known)}")
    parser.add_argument("--runs", type=int, default=3, choices=range(1, 100), metavar="N")
    options = parser.parse_args()
    if unknown := set(options.names) - set(known):
        parser.error(f"{', '.join(unknown)} is none of {', '.join(known)}")
    jobs = [name for name in options.names if name in JOBS]
    sizes = [name for name in options.names if name in ORDERS] or list(ORDERS)

    print_heading("job", "order", "Sluice", "generated C++", "ratio", "Sluice on JSON", "ratio")
    to_peer, to_json = [], []
    with serving() as server:
        for size in sizes:
            warm_memory()
            words = [server.address, size, str(ORDERS[size]), str(options.runs), *jobs]
            printed = subprocess.check_output([BUILD / "bin/bench_messages", *words], text=True)
            for job, order_bytes, *seconds in map(str.split, printed.splitlines()):
                ours, peer, text = (float(each) * 1e6 / ORDERS[size] for each in seconds)
                to_peer.append(peer / ours)
                to_json.append(text / ours)
                print_row(
                    job,
                    f"{int(order_bytes):,} B",
                    f"{ours:.2f} µs",
                    f"{peer:.2f} µs",
                    f"{peer / ours:.2f}",
                    f"{text:.2f} µs",
                    f"{text / ours:.2f}",
                )
    print()
    verdict("geometric mean against generated C++", geometric_mean(to_peer), MEAN_TARGET)
    verdict("lowest against generated C++", min(to_peer), LEAST_TARGET)
    verdict("lowest against JSON", min(to_json), JSON_TARGET)


if __name__ == "__main__":
    main()
