"""Compares a call through the Python and Node clients with a plain loop in the caller."""

import os
import subprocess

from harness import ROOT, prepared, print_heading, serving


def main() -> None:
    folder = prepared(500_000)
    print_heading(
        "caller", "work on 100,000 orders", "plain loop", "through Sluice", "loop / Sluice"
    )
    with serving() as server:
        environment = {
            **os.environ,
            "SLUICE_ADDRESS": server.address,
            "PYTHONPATH": str(ROOT / "client/python"),
        }
        for program, script in (("/usr/bin/python3", "in_python.py"), ("node", "in_node.mjs")):
            command = [program, str(ROOT / "bench/callers" / script), str(folder / "orders.ndjson")]
            subprocess.run(command, env=environment, check=True)


if __name__ == "__main__":
    main()
