"""Times small calls beside a bare gRPC echo, also at rest and during a large sort, and each encoding."""

import subprocess
import threading

from harness import BUILD, prepared, print_heading, serving

PROGRAM = str(BUILD / "bin/bench_calls")
MAX_SORTS = 200


def main() -> None:
    folder = prepared(500_000)
    orders = str(folder / "orders.ndjson")
    with serving() as server:
        echo_address = server.address + ".echo"
        done = threading.Event()

        def latency(title: str, kind: str = "latency") -> None:
            print_heading(title, "median", "echo", "ratio", "99th percentile", "echo", "ratio")
            subprocess.run([PROGRAM, kind, server.address, echo_address, orders], check=True)

        def keep_sorting() -> None:
            for _ in range(MAX_SORTS):
                if not done.is_set():
                    server.run(folder, "- sort: updated_at", orders, "-o", "/dev/null")

        with subprocess.Popen([PROGRAM, "echo", echo_address]) as echo:
            sorter = threading.Thread(target=keep_sorting)
            try:
                latency("unary call")
                latency("after an idle second", "idle")
                sorter.start()
                latency("beside a large sort")
            finally:
                done.set()
                echo.terminate()
        sorter.join()
        times = ("the server's time a record", "ratio to `json`", "the whole call's", "ratio")
        print_heading("filter of 100,000 orders", "records kept", *times)
        subprocess.run([PROGRAM, "encodings", server.address, str(server.pid), orders], check=True)


if __name__ == "__main__":
    main()
