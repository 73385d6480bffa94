"""Each client's driver: a small program through which the tests make calls.

A driver makes one client, from these variables: SLUICE_ADDRESS, CONNECT_MS and, if they are set,
TOKEN and the paths TLS_CA, TLS_CERT and TLS_KEY. It leaves warnings to the client's default, which
is standard error. It then reads a JSON object a line, until its input ends. Every field is there:

    call        transform, stream, check, list or open; or for the latest session, flush (its
                `transform`) or send
    pipeline    a pipeline's text, or empty
    name        if that is empty, the name of one of the server's
    params      a JSON object, as text
    input       the path of a file with a record a line
    parts       null, or in place of `input`, a list of {source, input}
    tables      {name: such a path}
    sources     the names of the main input's sources
    table_sources  {table: such names}
    form        how to hand the client those records:
                  text        the whole file, as JSON text
                  csv         the whole file, as CSV
                  documents   each line, as JSON bytes
                  objects     each line, parsed into the language's own values with exact numbers
                  messages    each line, in base64, parsed into a shop.v1.Order (tables: Customer)
                  serialized  the same, but left as bytes, with their types named
                  server      only the path, for the server to read
    format      for `server`: a file format such as csv, or empty. With `messages`, the types are named
    files       {output: the path at which the server is to write it}
    files_format  the format of those, or empty
    results     what to ask the client for: json (bytes), csv, objects, or messages (shop.v1.Invoice)
    id          for the report of `flush` and `send`
    save        false if `send` is not to save
    clock       for `send`: a time such as 2026-03-04T09:30:00Z, or empty
    idle        for `send`: names of sources
    state       a path, or empty. `open` goes on from that file, and `send` writes its state there
    timeout_ms  0 for none

`stream` reads its input lazily, once, since that may be a pipe. The line `fail` makes the iterator
fail with an error of the driver's own. A session's calls have the `form` and `results` of its `open`.

The driver prints `OUTPUT<tab>RECORD` for each result, with an empty name for the main output. A
record is JSON, a line of CSV, or a message in base64. `stream` prints the main output as it comes, and blocks when
nobody reads it. Each call ends with a JSON object on one line, and a flush:

    a data set  {id, records_in, records_out, warnings: [message], clocks, waits_for, files}, where
                `clocks` and `waits_for` have a text for each step, and `files` is {path: bytes}
    check       {problems: [message], tables: [name]}
    list        {pipelines: [name]}
    open        {}
    a failure   {error, code, message, step, position, line, column}, where `code` is such as
                INVALID_ARGUMENT, and `error` is pipeline, input, record, not_found, check, denied,
                limit, unavailable, deadline or other. For the iterator's own error, {error: "source"}.
"""

import json
import subprocess
import threading
from collections import defaultdict

import installed

# Each gives the command, once it has installed the client and built the driver.
DRIVERS = {
    "python": lambda: [*installed.python(), installed.HERE / "python/driver.py"],
    "async_python": lambda: [*installed.python(), installed.HERE / "python/async_driver.py"],
    "node": lambda: ["node", installed.node() / "driver.mjs"],
    "cpp": lambda: [installed.cpp(installed.HERE / "cpp") / "driver"],
    "go": lambda: [installed.go() / "bin/driver"],
    "java": lambda: [*installed.java(), "Driver"],
    "async_java": lambda: [*installed.java(), "Driver", "async"],
}

DEFAULTS = {
    "pipeline": "",
    "name": "",
    "params": "{}",
    "input": "",
    "parts": None,
    "tables": {},
    "sources": [],
    "table_sources": {},
    "form": "objects",
    "format": "",
    "files": {},
    "files_format": "",
    "results": "objects",
    "id": "",
    "save": True,
    "clock": "",
    "idle": [],
    "state": "",
    "timeout_ms": 0,
}


class Driver:
    """A running driver, which ends with the test, or after two minutes if it hangs."""

    def __init__(self, test, client, address, **variables):
        command = DRIVERS[client]()
        self.log = test.folder / "driver.log"
        with open(self.log, "wb") as log:
            self.process = subprocess.Popen(
                command,
                cwd=test.folder,
                env={**installed.environment(address), "CONNECT_MS": "20000", **variables},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
            )
        test.addCleanup(test.enterContext(self.process).kill)
        watchdog = threading.Timer(120, self.process.kill)
        watchdog.start()
        test.addCleanup(watchdog.cancel)

    def begin(self, **request):
        self.process.stdin.write(json.dumps(DEFAULTS | request).encode() + b"\n")
        self.process.stdin.flush()

    def wait_for_a_result(self):
        assert self.process.stdout.peek(1).startswith(b"\t"), self.finish()

    def finish(self):
        """The call's records by output, as text, and its closing object."""
        outputs = defaultdict(list)
        for line in self.process.stdout:
            if line.startswith(b"{"):
                return outputs, json.loads(line)
            name, record = line.decode().removesuffix("\n").split("\t", 1)
            outputs[name].append(record)
        raise AssertionError(f"the driver ended in a call:\n{self.log.read_text()}")
