"""The blocking client's driver. See ../drivers.py."""

import json
import os
import re
import sys
from base64 import b64decode, b64encode
from datetime import datetime
from decimal import Decimal
from pathlib import Path

import sluice
from shop_pb2 import Customer, Invoice, Order
from sluice._json import dumps

RESULT_TYPES = {"json": bytes, "csv": sluice.Csv, "messages": Invoice}


class SourceError(Exception):
    pass


def settings():
    pems = [os.environ.get(name) for name in ("TLS_CA", "TLS_CERT", "TLS_KEY")]
    return {
        "token": os.environ.get("TOKEN"),
        "tls": sluice.Tls(*(Path(pem).read_bytes() for pem in pems)) if pems[0] else None,
        "connect_timeout": int(os.environ["CONNECT_MS"]) / 1000,
    }


def lazily(path, form, message):
    read = {
        "documents": bytes,
        "objects": lambda line: json.loads(line, parse_float=Decimal),
        "messages": lambda line: message.FromString(b64decode(line)),
        "serialized": b64decode,
    }[form]
    with open(path, "rb") as file:
        for line in file:
            if line == b"fail\n":
                raise SourceError
            yield read(line[:-1])


def file_of(request, path, message):
    if request["form"] == "server":
        return sluice.ServerFile(path, request["format"] or None)
    if request["form"] == "text":
        return Path(path).read_bytes()
    if request["form"] == "csv":
        return sluice.Csv(Path(path) if request["call"] == "stream" else Path(path).read_bytes())
    records = lazily(path, request["form"], message)
    return records if request["call"] == "stream" else list(records)


def records_of(request, wrap=lambda records: records):
    if request["parts"] is None:
        return wrap(file_of(request, request["input"], Order))
    return sluice.BySource(
        [
            (part["source"], wrap(file_of(request, part["input"], Order)))
            for part in request["parts"]
        ]
    )


def tables_of(request):
    return {name: file_of(request, path, Customer) for name, path in request["tables"].items()}


def job_of(request):
    of_tables = [
        sluice.Source(name, table)
        for table, names in request["table_sources"].items()
        for name in names
    ]
    return {
        "pipeline": request["pipeline"] or request["name"],
        "params": json.loads(request["params"], parse_float=Decimal),
        "sources": request["sources"] + of_tables,
    }


def options_of(request):
    types = sluice.Types(input=Order, tables=dict.fromkeys(request["tables"], Customer))
    has_types = request["form"] in ("messages", "serialized") or request["format"] == "messages"
    chosen = request["files_format"]
    return job_of(request) | {
        "tables": tables_of(request),
        "result_type": RESULT_TYPES.get(request["results"]),
        "types": types if has_types else None,
        "server_outputs": {
            name: sluice.ServerFile(path, chosen) if chosen else path
            for name, path in request["files"].items()
        },
        "timeout": request["timeout_ms"] / 1000 or None,
    }


def state_of(request):
    return Path(request["state"]).read_bytes() if request["state"] else None


def checkpoint_of(request):
    clock = datetime.fromisoformat(request["clock"]) if request["clock"] else None
    options = {name: request[name] for name in ("id", "save", "idle")}
    return options | {"clock": clock, "tables": tables_of(request)}


def saved(request, result):
    if request["state"]:
        Path(request["state"]).write_bytes(result.state)
    return summary(result)


def show(record, name=""):
    if isinstance(record, Invoice):
        record = b64encode(record.SerializeToString())
    text = record if isinstance(record, bytes) else dumps(record)
    for line in text.removesuffix(b"\n").split(b"\n"):
        sys.stdout.buffer.write(b"%s\t%s\n" % (name.encode(), line))


def summary(result):
    for name, records in {"": getattr(result, "records", []), **result.outputs}.items():
        for record in records:
            show(record, name)
    fields = {name: getattr(result.report, name) for name in ("id", "records_in", "records_out")}
    fields["clocks"] = [step.clock for step in result.report.steps]
    fields["waits_for"] = [step.waits_for for step in result.report.steps]
    fields["files"] = {file.path: file.bytes for file in result.report.files}
    return fields | {"warnings": [warning.message for warning in result.report.warnings]}


def plan(response):
    problems = [problem.message for problem in response.problems]
    return {"problems": problems, "tables": list(response.tables)}


def failure(error):
    if isinstance(error, SourceError):
        return {"error": "source"}
    kind = re.sub(r"\B([A-Z])", r"_\1", type(error).__name__).lower().removesuffix("_error")
    fields = {name: getattr(error, name) for name in ("code", "step", "position", "line", "column")}
    fields["logs"] = [line.text for line in error.logs]
    return fields | {"error": kind.replace("sluice", "other"), "message": str(error)}


def close_call(answer):
    sys.stdout.buffer.write(json.dumps(answer).encode() + b"\n")
    sys.stdout.buffer.flush()


def call(client, sessions, request):
    match request["call"]:
        case "transform":
            return summary(client.transform(records=records_of(request), **options_of(request)))
        case "stream":
            results = client.stream(records=records_of(request), **options_of(request))
            for record in results:
                show(record)
            return summary(results)
        case "open":
            sessions.append(client.open(state=state_of(request), **options_of(request)))
            return {}
        case "send":
            return saved(request, sessions[-1].send(records_of(request), **checkpoint_of(request)))
        case "flush":
            records, tables = records_of(request), tables_of(request)
            return summary(sessions[-1].transform(records, tables=tables, id=request["id"]))
        case "check":
            return plan(client.check(**job_of(request)))
        case "list":
            return {"pipelines": [each.name for each in client.list_pipelines().pipelines]}


if __name__ == "__main__":
    client, sessions = sluice.Client(**settings()), []
    for line in sys.stdin:
        try:
            close_call(call(client, sessions, json.loads(line)))
        except (sluice.SluiceError, SourceError) as error:
            close_call(failure(error))
