import { create, type MessageInitShape } from "@bufbuild/protobuf";
import type { StatusObject } from "@grpc/grpc-js";
import {
  type ClientOptions,
  Connection,
  type Control,
  type Duplex,
  fromGrpc,
} from "./connection.js";
import { LimitError, SluiceError, UnavailableError } from "./errors.js";
import {
  type CheckResponse,
  type Job,
  type ListPipelinesResponse,
  StreamRequestSchema,
  type StreamResponse,
} from "./generated/sluice/v1/call_pb.js";
import type { Report } from "./generated/sluice/v1/report_pb.js";
import { TransformService } from "./generated/sluice/v1/service_pb.js";
import { BATCH_BYTES, batchesOf, jobOf, readsServerFile, Receiver } from "./messages.js";
import type { JsonRecord, Pipeline, Records, Result, Tables } from "./messages.js";
import type { PackedBatch } from "./packed.js";
import type { ServerOutputs } from "./server-files.js";
import { BySource, listOf, type Source } from "./sources.js";
import { CallTypes, type TypeOptions } from "./types.js";

export interface CallOptions<T = unknown> extends Control, TypeOptions<T> {
  tables?: Tables;
  params?: object;
  /**
   * The parts of the input that are each in their own order of time, such as a topic's partitions.
   * A step's clock waits for the slowest, and records come as `BySource`. After a rebalance, open
   * another session with the new ones and the saved state.
   */
  sources?: Iterable<Source>;
  /**
   * Outputs that the server writes to files, so that none of their records come back. The main
   * one's name is empty. A session with any takes just one `transform` or `send`.
   */
  serverOutputs?: ServerOutputs;
}

export interface StreamOptions<T = unknown> extends CallOptions<T> {
  /** Takes the records of named outputs, which are otherwise kept. The stream awaits it. */
  onOutput?: (name: string, record: JsonRecord) => unknown;
}

export interface SessionOptions<T = unknown> extends CallOptions<T> {
  /** What a `send` saved, for the first data set to go on from. */
  state?: Uint8Array | null;
}

export interface SendOptions {
  /** The report echoes it. */
  id?: string;
  /** Whether to return the state. Default: true. */
  save?: boolean;
  /** Moves every step's clock to at least this, for a stream that has gone quiet. */
  clock?: Date;
  /** Sources that have nothing to send for now. No clock waits for them until they send again. */
  idle?: Iterable<string>;
  /** They are replaced before any of the records is read, and stay until they are sent again. */
  tables?: Tables;
}

/** The results that were due at a checkpoint, and the state, which is empty without `save`. */
export interface SendResult<T = JsonRecord> extends Result<T> {
  state: Buffer;
}

type Request = MessageInitShape<typeof StreamRequestSchema>["message"];
type Batches = Iterable<PackedBatch> | AsyncIterable<PackedBatch>;

function closed(): SluiceError {
  return Object.assign(
    new UnavailableError("the session is closed, as it is after any error; open another"),
    { code: "UNAVAILABLE" },
  );
}

/** The caller may reuse an array before its turn comes. */
function snapshot(records: Records): Records {
  if (records instanceof BySource)
    return new BySource(records.parts.map(([source, part]) => [source, snapshot(part)] as const));
  return Array.isArray(records) ? records.slice() : records;
}

function reportOf({ report }: Receiver): Report {
  if (!report) throw new SluiceError("the data set has no report: its call has not ended well");
  return report;
}

async function collect<T>(
  parts: AsyncIterable<JsonRecord[]>,
  receiver: Receiver,
): Promise<Result<T>> {
  const records: JsonRecord[] = [];
  for await (const part of parts) for (const record of part) records.push(record);
  return { records: records as T[], outputs: receiver.outputs, report: reportOf(receiver) };
}

/** An empty state is sent too: it was cut short, and is no fresh start. */
function* partsOf(state?: Uint8Array | null): Generator<Uint8Array> {
  if (state === undefined || state === null) return;
  if (!(state instanceof Uint8Array))
    throw new TypeError("`state` must be the bytes that `send` gave");
  for (let start = 0; start < Math.max(state.length, 1); start += BATCH_BYTES)
    yield state.subarray(start, start + BATCH_BYTES);
}

/** One Stream call, which starts with its first data set. */
class Conversation {
  #call?: Duplex;
  #responses?: AsyncIterator<StreamResponse, undefined>;
  #failure?: { reason: unknown };
  #busy = false;
  #isClosed = false;

  constructor(
    private readonly connection: Connection,
    private readonly job: () => Job,
    private readonly writesFiles: boolean,
    private readonly control: Control,
    private state?: Uint8Array | null,
  ) {}

  /** Sends the batches while it yields the main output, up to a report. Without an `ending` they are the last. */
  async *exchange(
    batches: Batches,
    receiver: Receiver,
    ending?: Request,
  ): AsyncGenerator<JsonRecord[]> {
    // Not the error that closed it, which was another data set's.
    if (this.#failure) throw this.#isClosed ? closed() : this.#failure.reason;
    const isFirst = !this.#call;
    const call = (this.#call ??= await this.connection.openStream(this.control));
    if (isFirst) call.on("error", () => undefined).on("status", (status) => this.#end(status));
    const responses = (this.#responses ??= call[Symbol.asyncIterator]());
    this.#busy = true;
    // Cancelling, so that the server never sees a broken input end.
    this.#write(call, isFirst, batches, ending).catch((reason: unknown) => this.#fail(reason));
    try {
      while (!receiver.report) {
        const { value } = await responses.next().catch(() => ({ value: undefined }));
        if (!value)
          throw this.#fail(new SluiceError("the call ended before the data set's report"));
        if (value.message.case === "report") receiver.takeReport(value.message.value);
        if (value.message.case === "state") receiver.state.push(value.message.value);
        if (value.message.case === "batch") yield await receiver.takeBatch(value.message.value);
      }
      this.#busy = false;
    } finally {
      if (this.#busy) this.close();
    }
  }

  close(): void {
    if (this.#busy) this.#call?.cancel();
    else this.#call?.end();
    this.#isClosed = true;
    this.#failure ??= { reason: closed() };
    // The call ends only once it has been read to its end.
    void this.#responses?.next().catch(() => undefined);
  }

  #end(status: StatusObject): void {
    if (this.control.signal?.aborted) this.#fail(this.control.signal.reason);
    this.#fail(status.code === 0 ? closed() : fromGrpc(status));
  }

  /** Returns the first reason. */
  #fail(reason: unknown): unknown {
    this.#failure ??= { reason };
    this.#call?.cancel();
    return this.#failure.reason;
  }

  async #write(call: Duplex, isFirst: boolean, batches: Batches, ending?: Request): Promise<void> {
    const send = (message: Request | PackedBatch) =>
      new Promise<void>((resolve) => {
        const done = () => {
          call.off("status", done);
          resolve();
        };
        const request = Buffer.isBuffer(message)
          ? message
          : create(StreamRequestSchema, { message });
        call.on("status", done).write(request, done);
      });
    if (isFirst) await send({ case: "job", value: this.job() });
    for (const value of partsOf(this.state))
      if (!this.#failure) await send({ case: "state", value });
    this.state = undefined;
    for await (const batch of batches) {
      if (!this.#failure) await send(batch);
      if (this.#failure) return;
    }
    // Files appear only at a flush that is asked for.
    if (!ending && this.writesFiles) await send({ case: "flush", value: {} });
    // The call then ends well, even on a server that is shutting down. grpc-js drops the results
    // that it holds when a call ends otherwise.
    if (ending) await send(ending);
    else call.end();
  }
}

/** The main output as it comes. It is complete only if iterating ends without an error; leaving the loop cancels the call. */
export class Results<T = JsonRecord> implements AsyncIterable<T> {
  /** @internal */
  constructor(
    private readonly records: AsyncGenerator<JsonRecord>,
    private readonly receiver: Receiver,
  ) {}

  [Symbol.asyncIterator](): AsyncIterator<T> {
    return this.records as AsyncIterator<T>;
  }

  /** The named outputs so far, unless `onOutput` takes them. */
  get outputs(): Record<string, JsonRecord[]> {
    return this.receiver.outputs;
  }

  /** There is one once iterating has ended. */
  get report(): Report {
    return reportOf(this.receiver);
  }
}

/** One stream, for data sets one after another. After an error it is closed; open another. */
export class Session<R = JsonRecord> {
  readonly #conversation: Conversation;
  readonly #types: CallTypes;
  #tables?: Tables;
  #turn: Promise<unknown> = Promise.resolve();

  /** @internal */
  constructor(
    private readonly connection: Connection,
    job: Job,
    { state, ...options }: SessionOptions,
  ) {
    this.#types = new CallTypes(options);
    this.#conversation = new Conversation(
      connection,
      () => this.#types.sentWith(job),
      job.files.length > 0,
      options,
      state,
    );
    this.#tables = options.tables;
  }

  /**
   * Resolves once the server has acknowledged the data set. A table stays until it is sent again.
   * After `send`, it ends the data set that is open.
   */
  transform<T = R>(
    records: Records,
    { tables, id = "" }: { tables?: Tables; id?: string } = {},
  ): Promise<Result<T>> {
    return this.#takeTurn(records, { case: "flush", value: { id } }, this.#newReceiver(), tables);
  }

  /** Adds to a data set that stays open. Resolves with the results that are due, and the state. */
  async send<T = R>(
    records: Records = [],
    { id = "", save = true, clock, idle, tables }: SendOptions = {},
  ): Promise<SendResult<T>> {
    const value = {
      id,
      save,
      clock: clock?.toISOString(),
      endsCsv: true,
      idle: listOf("idle", idle),
    };
    const receiver = this.#newReceiver();
    const result = await this.#takeTurn<T>(
      records,
      { case: "checkpoint", value },
      receiver,
      tables,
    );
    return { ...result, state: Buffer.concat(receiver.state) };
  }

  close(): void {
    this.#conversation.close();
  }

  #newReceiver(): Receiver {
    return new Receiver(this.#types, this.connection.options.parseNumber);
  }

  #takeTurn<T>(
    records: Records,
    ending: Request,
    receiver: Receiver,
    tables?: Tables,
  ): Promise<Result<T>> {
    const batches = batchesOf(snapshot(records), this.#types, { ...this.#tables, ...tables });
    this.#tables = undefined;
    const result = this.#turn.then(() =>
      collect<T>(this.#conversation.exchange(batches, receiver, ending), receiver),
    );
    this.#turn = result.catch(() => undefined);
    return result;
  }
}

/** A connection to one server. It reconnects by itself. */
export class Client {
  readonly #connection: Connection;

  constructor(options: ClientOptions = {}) {
    this.#connection = new Connection(options);
  }

  /** Transforms one data set that fits in memory. */
  async transform<T = JsonRecord>(
    pipeline: Pipeline,
    records: Records,
    options: CallOptions<T> = {},
  ): Promise<Result<T>> {
    const types = new CallTypes(options);
    const job = jobOf(pipeline, options);
    const inputs: PackedBatch[] = [];
    for await (const batch of batchesOf(snapshot(records), types, options.tables)) {
      options.signal?.throwIfAborted();
      inputs.push(batch);
    }
    types.sentWith(job);
    const receiver = new Receiver(types, this.#connection.options.parseNumber);
    // A file on the server may have any size, and a call that writes one must not be repeated.
    const hasFiles = job.files.length > 0 || readsServerFile(records, options.tables);
    try {
      if (!hasFiles && inputs.reduce((sum, batch) => sum + batch.length, 0) < BATCH_BYTES)
        return await collect(this.#unary(job, inputs, receiver, options), receiver);
    } catch (error) {
      // Only a stream can carry a response that is too large for one message.
      if (!(error instanceof LimitError && error.step === "output")) throw error;
    }
    return collect(this.#once(job, inputs, receiver, options), receiver);
  }

  /** Transforms one data set of any size, taking `records` only as fast as the results. */
  stream<T = JsonRecord>(
    pipeline: Pipeline,
    records: Records,
    options: StreamOptions<T> = {},
  ): Results<T> {
    const types = new CallTypes(options);
    const batches = batchesOf(records, types, options.tables);
    const receiver = new Receiver(types, this.#connection.options.parseNumber, options.onOutput);
    const parts = this.#once(types.sentWith(jobOf(pipeline, options)), batches, receiver, options);
    async function* each() {
      for await (const part of parts) for (const record of part) yield record;
    }
    return new Results(each(), receiver);
  }

  /** Keeps one stream open for many data sets, so that tables are sent and indexed once. */
  open<T = JsonRecord>(pipeline: Pipeline, options: SessionOptions<T> = {}): Session<T> {
    return new Session(this.#connection, jobOf(pipeline, options), options);
  }

  /** The pipeline's problems, or else its plan. */
  check(pipeline: Pipeline, options: CallOptions = {}): Promise<CheckResponse> {
    return this.#connection.call(
      TransformService.method.check,
      { job: new CallTypes(options).sentWith(jobOf(pipeline, options)) },
      options,
    );
  }

  listPipelines(options: Control = {}): Promise<ListPipelinesResponse> {
    return this.#connection.call(TransformService.method.listPipelines, {}, options);
  }

  close(): void {
    this.#connection.close();
  }

  async *#unary(
    job: Job,
    inputs: PackedBatch[],
    receiver: Receiver,
    control: Control,
  ): AsyncGenerator<JsonRecord[]> {
    const { outputs, report } = await this.#connection.call(
      TransformService.method.transform,
      { job },
      control,
      inputs,
    );
    for (const batch of outputs) yield await receiver.takeBatch(batch);
    receiver.takeReport(report);
  }

  async *#once(
    job: Job,
    batches: Batches,
    receiver: Receiver,
    control: Control,
  ): AsyncGenerator<JsonRecord[]> {
    const conversation = new Conversation(
      this.#connection,
      () => job,
      job.files.length > 0,
      control,
    );
    try {
      yield* conversation.exchange(batches, receiver);
    } finally {
      conversation.close();
    }
  }
}
