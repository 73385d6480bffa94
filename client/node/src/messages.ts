// JavaScript's values to the protocol's messages, and back.
import { Readable } from "node:stream";
import { setTimeout } from "node:timers/promises";
import { create, fromBinary, isMessage } from "@bufbuild/protobuf";
import { type Job, JobSchema } from "./generated/sluice/v1/call_pb.js";
import {
  type Pipeline as PipelineMessage,
  PipelineSchema,
} from "./generated/sluice/v1/pipeline_pb.js";
import { type Batch, BatchSchema, Encoding } from "./generated/sluice/v1/record_pb.js";
import type { Report } from "./generated/sluice/v1/report_pb.js";
import { parse, stringify } from "./json.js";
import type { CallTypes } from "./types.js";
import { logWarnings } from "./warnings.js";

export type JsonRecord = Record<string, unknown>;
/**
 * Objects, generated messages, or the bytes of each: a serialized message if the input has a type, and else a JSON text.
 * Or JSON text of any number of records: a Buffer or a stream of bytes.
 */
export type Records = Iterable<object> | AsyncIterable<object> | Uint8Array;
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

export function jobOf(pipeline: Pipeline, params: object = {}): Job {
  const job = create(JobSchema, {
    parameters: { case: "paramsJson", value: stringify(params) },
    encoding: Encoding.JSON,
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
  #documents: Uint8Array[] = [];
  #bytes = 0;
  #count = 0;
  #due = Date.now() + BATCH_MILLISECONDS;

  constructor(
    readonly name: string,
    private readonly types: CallTypes,
  ) {}

  /** Returns whether it is time to take() a batch. */
  add(record: object): boolean {
    this.#count++;
    try {
      const document =
        record instanceof Uint8Array
          ? record
          : (this.types.serialize(this.name, record, this.#count === 1) ??
            Buffer.from(stringify(record)));
      this.#documents.push(document);
      // A message may be empty.
      this.#bytes += document.length + 2;
    } catch (cause) {
      throw new TypeError(
        `in record ${this.#count} of ${this.name || "the input"}: ${(cause as Error).message}`,
        { cause },
      );
    }
    return this.#bytes >= BATCH_BYTES || Date.now() >= this.#due;
  }

  take(): Batch {
    const documents = this.#documents.splice(0);
    this.#bytes = 0;
    this.#due = Date.now() + BATCH_MILLISECONDS;
    return create(BatchSchema, {
      name: this.name,
      content: this.types.inputs.has(this.name)
        ? { case: "messages", value: { messages: documents } }
        : { case: "documents", value: { documents } },
    });
  }
}

/** A batch goes once it is due, even if the source is idle. */
async function* fromAsync(batcher: Batcher, input: AsyncIterable<object>): AsyncGenerator<Batch> {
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
  name: string,
  pieces: Iterable<Uint8Array> | Readable,
): AsyncGenerator<Batch> {
  const batch = (value: Uint8Array, continues: boolean) =>
    create(BatchSchema, { name, content: { case: "json", value }, continues });
  for await (const piece of pieces as AsyncIterable<Uint8Array | string>) {
    const bytes = typeof piece === "string" ? Buffer.from(piece) : piece;
    for (let start = 0; start < bytes.length; start += BATCH_BYTES)
      yield batch(bytes.subarray(start, start + BATCH_BYTES), true);
  }
  yield batch(new Uint8Array(), false);
}

/** Learns the types of arrays at once, and gives the batches lazily. */
export function batchesOf(
  records: Records,
  types: CallTypes,
  tables: Tables = {},
): AsyncGenerator<Batch> {
  const inputs = [...Object.entries(tables), ["", records] as const];
  for (const [name, input] of inputs) if (Array.isArray(input)) types.learn(name, input[0]);
  return eachBatch(inputs, types);
}

async function* eachBatch(
  inputs: (readonly [string, Records])[],
  types: CallTypes,
): AsyncGenerator<Batch> {
  for (const [name, input] of inputs) {
    if (typeof input !== "object")
      throw new TypeError("records must be an iterable of objects, or JSON text as bytes");
    if (input instanceof Uint8Array) {
      yield* fromText(name, [input]);
    } else if (input instanceof Readable && !input.readableObjectMode) {
      yield* fromText(name, input);
    } else {
      const batcher = new Batcher(name, types);
      if (Symbol.asyncIterator in input) yield* fromAsync(batcher, input);
      else for (const record of input) if (batcher.add(record)) yield batcher.take();
      yield batcher.take();
    }
  }
}

export function sizeOf({ content }: Batch): number {
  const sum = (list: Uint8Array[]) => list.reduce((sum, bytes) => sum + bytes.length + 2, 0);
  if (content.case === "json") return content.value.length;
  if (content.case === "messages") return sum(content.value.messages);
  return content.case === "documents" ? sum(content.value.documents) : 0;
}

/** Decodes the responses for one data set. */
export class Receiver {
  readonly outputs: Record<string, JsonRecord[]> = Object.create(null) as Record<
    string,
    JsonRecord[]
  >;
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
    if (content.case !== "json") return [];
    const lines = Buffer.from(
      content.value.buffer,
      content.value.byteOffset,
      content.value.length - 1,
    ).toString();
    return parse(`[${lines.replaceAll("\n", ",")}]`, this.parseNumber);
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
