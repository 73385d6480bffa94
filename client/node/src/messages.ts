// JavaScript's values to the protocol's messages, and back.
import { Readable } from "node:stream";
import { setTimeout } from "node:timers/promises";
import { create, fromBinary, isMessage } from "@bufbuild/protobuf";
import { Csv } from "./csv.js";
import { type Job, JobSchema } from "./generated/sluice/v1/call_pb.js";
import {
  type Pipeline as PipelineMessage,
  PipelineSchema,
} from "./generated/sluice/v1/pipeline_pb.js";
import { type Batch, Encoding } from "./generated/sluice/v1/record_pb.js";
import type { Report } from "./generated/sluice/v1/report_pb.js";
import { parse, stringify } from "./json.js";
import { type Label, pack, type PackedBatch, PackedList, packFile } from "./packed.js";
import { formatOf, outputFiles, ServerFile, type ServerOutputs } from "./server-files.js";
import { BySource, listOf, type Source } from "./sources.js";
import type { CallTypes } from "./types.js";
import { logWarnings } from "./warnings.js";

export type JsonRecord = Record<string, unknown>;
/**
 * Objects, generated messages, or the bytes of each: a serialized message if the input has a type, and else a JSON text.
 * Or JSON text of any number of records: a Buffer or a stream of bytes. Or a `Csv`, a `ServerFile` or a `BySource`. Or one object, as the only record.
 */
export type Records =
  Iterable<object> | AsyncIterable<object> | Uint8Array | Csv | ServerFile | BySource | object;
type Input = Iterable<object> | AsyncIterable<object> | Uint8Array;
export type Tables = Record<string, Records>;
/** The name of one of the server's, a file's text, what the file would parse to, or typed. */
export type Pipeline = string | object | PipelineMessage;

/** A data set's results: the main output, the named ones, and the account of every record. */
export interface Result<T = JsonRecord> {
  records: T[];
  outputs: Record<string, JsonRecord[]>;
  report: Report;
}

export const BATCH_BYTES = 256 * 1024;
/** A source that is slower than this doesn't wait for its batch to fill. */
const BATCH_MILLISECONDS = 20;

export function jobOf(
  pipeline: Pipeline,
  {
    params = {},
    sources,
    serverOutputs,
  }: { params?: object; sources?: Iterable<Source>; serverOutputs?: ServerOutputs },
): Job {
  const job = create(JobSchema, {
    parameters: { case: "paramsJson", value: stringify(params) },
    encoding: Encoding.JSON,
    sources: listOf("sources", sources).map((each) =>
      typeof each === "string" ? { name: each } : each,
    ),
    files: outputFiles(serverOutputs),
  });
  if (isMessage(pipeline, PipelineSchema)) job.pipeline = { case: "definition", value: pipeline };
  else if (typeof pipeline !== "string")
    job.pipeline = { case: "source", value: stringify(pipeline) };
  else
    job.pipeline = {
      case: /^[\p{L}\d_][\p{L}\d_ .-]*$/u.test(pipeline) ? "name" : "source",
      value: pipeline,
    };
  return job;
}

/** Gathers the records of one input into batches. Each takes one position, even if malformed. */
class Batcher {
  readonly #list = new PackedList();
  #count = 0;
  #due = Date.now() + BATCH_MILLISECONDS;

  constructor(
    private readonly label: Label,
    private readonly types: CallTypes,
  ) {}

  /** Returns whether it is time to take() a batch. */
  add(record: object): boolean {
    const { name, source } = this.label;
    this.#count++;
    try {
      this.#list.add(
        record instanceof Uint8Array
          ? record
          : (this.types.serialize(name, record, this.#count === 1) ?? stringify(record)),
      );
    } catch (cause) {
      throw new TypeError(
        `in record ${this.#count} of ${source || name || "the input"}: ${(cause as Error).message}`,
        { cause },
      );
    }
    return this.#list.size >= BATCH_BYTES || Date.now() >= this.#due;
  }

  take(): PackedBatch {
    this.#due = Date.now() + BATCH_MILLISECONDS;
    const kind = this.types.inputs.has(this.label.name) ? "messages" : "documents";
    return this.#list.take(this.label, kind);
  }
}

/** A batch goes once it is due, even if the source is idle. */
async function* fromAsync(
  batcher: Batcher,
  input: AsyncIterable<object>,
): AsyncGenerator<PackedBatch> {
  const source = input[Symbol.asyncIterator]();
  let due: Promise<undefined> | undefined;
  try {
    for (let next = source.next(); ;) {
      const step = await (due ? Promise.race([next, due]) : next);
      if (step?.done) return;
      if (!step || batcher.add(step.value)) {
        due = undefined;
        yield batcher.take();
      } else {
        due ??= setTimeout(BATCH_MILLISECONDS, undefined);
      }
      if (step) next = source.next();
    }
  } finally {
    // Not awaited, because an idle source would hold that up.
    source.return?.().catch(() => undefined);
  }
}

async function* fromText(
  label: Label,
  kind: "json" | "csv",
  pieces: Iterable<Uint8Array> | Readable,
): AsyncGenerator<PackedBatch> {
  for await (const piece of pieces as AsyncIterable<Uint8Array | string>) {
    const bytes = typeof piece === "string" ? Buffer.from(piece) : piece;
    for (let start = 0; start < bytes.length; start += BATCH_BYTES)
      yield pack(label, kind, bytes.subarray(start, start + BATCH_BYTES), true);
  }
  yield pack(label, kind, new Uint8Array());
}

function inputOf(records: Records): Input {
  if (typeof records !== "object" || records === null)
    throw new TypeError("records must be an iterable of objects, or JSON text as bytes");
  if (records instanceof BySource) throw new TypeError("a `BySource` can't hold another");
  return Symbol.iterator in records || Symbol.asyncIterator in records
    ? (records as Input)
    : [records];
}

/** There is one at least, which is how a table is emptied. */
function partsOf(name: string, records: Records): [Label, Records][] {
  if (!(records instanceof BySource)) return [[{ name, source: "" }, records]];
  if (records.parts.length === 0) return partsOf(name, []);
  return records.parts.map(([source, part]) => [{ name, source }, part]);
}

export function readsServerFile(records: Records, tables: Tables = {}): boolean {
  return [records, ...Object.values(tables)].some((input) =>
    partsOf("", input).some(([, part]) => part instanceof ServerFile),
  );
}

/** Learns the types of arrays at once, and gives the batches lazily. */
export function batchesOf(
  records: Records,
  types: CallTypes,
  tables: Tables = {},
): AsyncGenerator<PackedBatch> {
  const inputs = [...Object.entries(tables), ["", records] as const].flatMap(([name, input]) =>
    partsOf(name, input),
  );
  for (const [{ name }, input] of inputs)
    types.learn(name, Array.isArray(input) ? input[0] : input);
  return eachBatch(inputs, types);
}

async function* eachBatch(
  inputs: [Label, Records][],
  types: CallTypes,
): AsyncGenerator<PackedBatch> {
  for (const [label, records] of inputs) {
    if (records instanceof ServerFile) {
      yield packFile(label, records.path, formatOf(records));
      continue;
    }
    const kind = records instanceof Csv ? "csv" : "json";
    const input = records instanceof Csv ? records.content : inputOf(records);
    if (input instanceof Uint8Array) {
      yield* fromText(label, kind, [input]);
    } else if (input instanceof Readable && (kind === "csv" || !input.readableObjectMode)) {
      yield* fromText(label, kind, input);
    } else {
      const batcher = new Batcher(label, types);
      if (Symbol.asyncIterator in input) yield* fromAsync(batcher, input);
      else for (const record of input) if (batcher.add(record)) yield batcher.take();
      yield batcher.take();
    }
  }
}

function splitLines(text: Buffer): Buffer[] {
  const lines = [];
  for (let start = 0, end; (end = text.indexOf(0x0a, start)) >= 0; start = end + 1)
    lines.push(text.subarray(start, end));
  return lines;
}

/** JSON Lines as one array, which parses faster. */
function asArray(lines: Buffer): string {
  const array = Buffer.concat([Buffer.from("["), lines]);
  for (let at = 0; (at = array.indexOf(0x0a, at)) >= 0;) array[at] = 0x2c;
  array.write("]", array.length - 1);
  return array.toString();
}

/** Decodes the responses for one data set. */
export class Receiver {
  readonly outputs: Record<string, JsonRecord[]> = Object.create(null) as Record<
    string,
    JsonRecord[]
  >;
  /** The parts of a checkpoint's state. */
  readonly state: Uint8Array[] = [];
  report?: Report;

  constructor(
    private readonly types: CallTypes,
    private readonly parseNumber?: (text: string) => unknown,
    private readonly onOutput?: (name: string, record: JsonRecord) => unknown,
  ) {}

  #decode({ name, content }: Batch): unknown {
    if (content.case === "messages") {
      const schema = this.types.outputs.get(name);
      // An output whose type only the pipeline names stays serialized.
      return content.value.messages.map((bytes) => (schema ? fromBinary(schema, bytes) : bytes));
    }
    if (content.case === "documents")
      return content.value.documents.map((text) =>
        parse(Buffer.from(text).toString(), this.parseNumber),
      );
    if (content.case !== "json" && content.case !== "csv") return [];
    const { buffer, byteOffset, length } = content.value;
    const lines = Buffer.from(buffer, byteOffset, length);
    if (content.case === "csv") return [lines];
    if (this.types.keepsJson) return splitLines(lines);
    return parse(asArray(lines), this.parseNumber);
  }

  /** Returns the records that are the main output's. */
  async takeBatch(batch: Batch): Promise<JsonRecord[]> {
    const { name } = batch;
    const records = this.#decode(batch) as JsonRecord[];
    if (!name) return records;
    for (const record of records) {
      if (this.onOutput) await this.onOutput(name, record);
      else (this.outputs[name] ??= []).push(record);
    }
    return [];
  }

  takeReport(report: Report | undefined): void {
    this.report = report;
    logWarnings(report?.warnings ?? []);
    for (const { name } of report?.outputs ?? []) this.outputs[name] ??= [];
  }
}
