"""Compares a call through each client with a plain loop in the caller's own language.

A caller runs as `CALLER FOLDER RECORDS RUNS FILTER TOTAL`, with SLUICE_ADDRESS set. FILTER and TOTAL
are pipelines. It takes the first RECORDS orders of FOLDER/orders.ndjson, and of FOLDER/orders.bin,
where each is a 4-byte little-endian length and then an Order of callers/orders.proto. For each
comparison it checks that both sides give as many results, and prints a line with tabs between the
work, the input's form, and the median seconds of the loop and of Sluice.
"""

import argparse
import importlib
import json
import os
import subprocess
import sys
from collections.abc import Callable, Sequence
from itertools import islice
from pathlib import Path

from harness import BUILD, DATA, ROOT, prepared, print_heading, print_row, serving, warm_memory

SOURCES = ROOT / "bench/callers"
FOLDER = DATA / "callers"
FILTER = '- filter: status == "active" && total > 100'
TOTAL = "- aggregate: {by: status, totals: {spent: sum(total)}}"
# How many times to run, by the number of records.
RUNS = {100: 301, 100_000: 5}

Command = Sequence[str | Path]


def generate(*flags: str) -> None:
    subprocess.run(["protoc", f"-I{SOURCES}", *flags, "orders.proto"], check=True)


def python() -> Command:
    path = f"PYTHONPATH={ROOT}/client/python:{FOLDER}"
    return ["env", path, sys.executable, SOURCES / "in_python.py"]


def node() -> Command:
    # Generated code finds its library only from inside the checkout.
    folder = ROOT / "build/callers"
    folder.mkdir(parents=True, exist_ok=True)
    generate(f"--plugin={ROOT}/node_modules/.bin/protoc-gen-es", f"--es_out={folder}")
    return ["node", SOURCES / "in_node.mjs"]


def go() -> Command:
    for command in (["buf", "generate"], ["go", "build", "-o", str(FOLDER / "in_go")]):
        subprocess.run(command, cwd=SOURCES / "go", check=True)
    return [FOLDER / "in_go"]


def java() -> Command:
    maven = ["mvn", "--batch-mode", "--quiet", "--file"]
    for project in ([f"{ROOT}/client/java", "-DskipTests", "install"], [f"{SOURCES}/java"]):
        subprocess.run([*maven, *project], stdout=sys.stderr, check=True)
    target = ROOT / "build/callers/java"
    return ["java", "-cp", f"{target}/classes:{(target / 'classpath').read_text()}", "Caller"]


# Each builds its caller, and gives the command.
CALLERS: dict[str, Callable[[], Command]] = {
    "Go": go,
    "Java": java,
    "Python": python,
    "Node": node,
    "C++": lambda: [BUILD / "bin/bench_caller"],
}


def write_orders() -> None:
    with open(prepared(500_000, ["orders"]) / "orders.ndjson", "rb") as file:
        lines = list(islice(file, max(RUNS)))
    FOLDER.mkdir(exist_ok=True)
    (FOLDER / "orders.ndjson").write_bytes(b"".join(lines))
    generate(f"--python_out={FOLDER}")
    sys.path.append(str(FOLDER))
    order = importlib.import_module("orders_pb2").Order
    with open(FOLDER / "orders.bin", "wb") as file:
        for line in lines:
            message = order(**json.loads(line)).SerializeToString()
            file.write(len(message).to_bytes(4, "little") + message)


def compare(caller: str, command: Command, records: int, address: str) -> None:
    warm_memory()
    printed = subprocess.check_output(
        [*command, FOLDER, str(records), str(RUNS[records]), FILTER, TOTAL],
        env={**os.environ, "SLUICE_ADDRESS": address},
        text=True,
    )
    for line in printed.splitlines():
        work, form, *seconds = line.split("\t")
        loop, called = (1000 * float(each) for each in seconds)
        times = (f"{ms:,.{0 if ms >= 10 else 1 if ms >= 1 else 3}f} ms" for ms in (loop, called))
        print_row(caller, work, form, *times, f"{loop / called:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description="Times each client beside a loop in its language.")
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"only {', '.join(CALLERS)}")
    names = parser.parse_args().names or list(CALLERS)
    if unknown := set(names) - set(CALLERS):
        parser.error(f"{', '.join(unknown)} is none of {', '.join(CALLERS)}")
    write_orders()
    commands = {name: CALLERS[name]() for name in names}
    with serving() as server:
        for records in RUNS:
            work = f"work on {records:,} orders"
            print_heading("caller", work, "from", "loop", "Sluice", "loop / Sluice")
            for name, command in commands.items():
                compare(name, command, records, server.address)


if __name__ == "__main__":
    main()
