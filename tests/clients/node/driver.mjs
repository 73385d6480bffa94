// See ../drivers.py.
import { once } from "node:events";
import { createReadStream, readFileSync, writeFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { fromBinary, isMessage, toBinary } from "@bufbuild/protobuf";
import {
  BySource,
  Client,
  Csv,
  JsonNumber,
  parse,
  RawCsv,
  RawJson,
  ServerFile,
  SluiceError,
  stringify,
} from "sluice-client";
import { CustomerSchema, InvoiceSchema, OrderSchema } from "./shop_pb.js";

class SourceError extends Error {}

const { CONNECT_MS, TOKEN, TLS_CA, TLS_CERT, TLS_KEY } = process.env;
const parseNumber = (text) => new JsonNumber(text);
const [ca, cert, key] = [TLS_CA, TLS_CERT, TLS_KEY].map((path) => path && readFileSync(path));
const tls = ca && { ca, cert, key };
const client = new Client({ token: TOKEN, tls, connectTimeout: Number(CONNECT_MS), parseNumber });
let session;

const mapValues = (object, change) =>
  Object.fromEntries(Object.entries(object).map(([name, value]) => [name, change(value)]));

// Not readline, which reads far ahead.
async function* linesOf(path) {
  let rest = "";
  for await (const piece of createReadStream(path, "utf8")) {
    const lines = (rest + piece).split("\n");
    rest = lines.pop();
    yield* lines;
  }
}

async function* lazily(path, form, schema) {
  for await (const line of linesOf(path)) {
    if (line === "fail") throw new SourceError();
    if (form === "documents") yield Buffer.from(line);
    if (form === "objects") yield parse(line, parseNumber);
    if (form === "messages") yield fromBinary(schema, Buffer.from(line, "base64"));
    if (form === "serialized") yield Buffer.from(line, "base64");
  }
}

function recordsOf(path, { form, format }, schema) {
  if (form === "server") return new ServerFile(path, format || undefined);
  if (form === "csv") return new Csv(createReadStream(path));
  return form === "text" ? readFileSync(path) : lazily(path, form, schema);
}

function mainOf(request) {
  const { input, parts } = request;
  if (!parts) return input && recordsOf(input, request, OrderSchema);
  return new BySource(
    parts.map((part) => [part.source, recordsOf(part.input, request, OrderSchema)]),
  );
}

async function show(record, name = "") {
  let text = record;
  if (isMessage(record)) text = Buffer.from(toBinary(InvoiceSchema, record)).toString("base64");
  else if (!Buffer.isBuffer(record)) text = stringify(record);
  for (const line of `${text}`.trimEnd().split("\n"))
    if (!process.stdout.write(`${name}\t${line}\n`)) await once(process.stdout, "drain");
}

async function summary({ records, outputs, report }) {
  for (const [name, list] of Object.entries({ "": records ?? [], ...outputs }))
    for (const record of list) await show(record, name);
  const warnings = report.warnings.map(({ message }) => message);
  return {
    id: report.id,
    records_in: report.recordsIn,
    records_out: report.recordsOut,
    warnings,
    clocks: report.steps.map(({ clock }) => clock),
    waits_for: report.steps.map(({ waitsFor }) => waitsFor),
    files: Object.fromEntries(report.files.map(({ path, bytes }) => [path, bytes])),
  };
}

async function call(request) {
  const { form, id, save, clock, idle, state } = request;
  const pipeline = request.pipeline || request.name;
  const records = mainOf(request);
  const ofTables = Object.entries(request.table_sources).flatMap(([table, names]) =>
    names.map((name) => ({ name, table })),
  );
  const types = { input: OrderSchema, tables: mapValues(request.tables, () => CustomerSchema) };
  const options = {
    params: parse(request.params, parseNumber),
    tables: mapValues(request.tables, (path) => recordsOf(path, request, CustomerSchema)),
    sources: [...request.sources, ...ofTables],
    resultType: { json: RawJson, csv: RawCsv, messages: InvoiceSchema }[request.results],
    types:
      ["messages", "serialized"].includes(form) || request.format === "messages"
        ? types
        : undefined,
    serverOutputs: mapValues(request.files, (path) =>
      request.files_format ? new ServerFile(path, request.files_format) : path,
    ),
    timeout: request.timeout_ms || undefined,
  };
  switch (request.call) {
    case "transform":
      return summary(await client.transform(pipeline, records, options));
    case "stream": {
      const results = client.stream(pipeline, records, options);
      for await (const record of results) await show(record);
      return summary({ outputs: results.outputs, report: results.report });
    }
    case "open":
      session = client.open(pipeline, { ...options, state: state ? readFileSync(state) : null });
      return {};
    case "send": {
      const result = await session.send(records, {
        id,
        save,
        idle,
        tables: options.tables,
        clock: clock ? new Date(clock) : undefined,
      });
      if (state) writeFileSync(state, result.state);
      return summary(result);
    }
    case "flush":
      return summary(await session.transform(records, { tables: options.tables, id }));
    case "check": {
      const { problems, tables } = await client.check(pipeline, options);
      return { problems: problems.map(({ message }) => message), tables };
    }
    case "list":
      return { pipelines: (await client.listPipelines()).pipelines.map(({ name }) => name) };
  }
}

function failure(error) {
  if (error instanceof SourceError) return { error: "source" };
  if (!(error instanceof SluiceError)) throw error;
  const kind = error.name
    .replace("Error", "")
    .replace(/\B[A-Z]/, "_$&")
    .toLowerCase();
  const logs = error.logs.map((line) => line.text);
  return { ...error, logs, error: kind.replace("sluice", "other"), message: error.message };
}

for await (const line of createInterface({ input: process.stdin }))
  console.log(stringify(await call(JSON.parse(line)).catch(failure)));
