// The calls themselves, on @grpc/grpc-js.
import {
  create,
  type DescMessage,
  fromBinary,
  type MessageInitShape,
  type MessageShape,
  toBinary,
} from "@bufbuild/protobuf";
import * as grpc from "@grpc/grpc-js";
import * as errors from "./errors.js";
import { type StreamRequest, type StreamResponse } from "./generated/sluice/v1/call_pb.js";
import { ProblemKind, ProblemSchema, RichStatusSchema } from "./generated/sluice/v1/problem_pb.js";
import { TransformService } from "./generated/sluice/v1/service_pb.js";
import type { PackedBatch } from "./packed.js";

export interface ClientOptions {
  /** `host:port` or `unix:PATH`. Default: $SLUICE_ADDRESS, or 127.0.0.1:50051. */
  address?: string;
  token?: string;
  /** PEM text: who signed the server's certificate (default: the system's), and the caller's own. */
  tls?: { ca?: Buffer; cert?: Buffer; key?: Buffer };
  /** How many milliseconds a call waits for a server that is starting. Default: 2000. */
  connectTimeout?: number;
  /** Reads every number in the results, such as into a decimal type. */
  parseNumber?: (text: string) => unknown;
}

export interface Control {
  /** In milliseconds, for the whole call. */
  timeout?: number;
  signal?: AbortSignal;
  /** Such as `traceparent`, which the server logs if the call fails. */
  headers?: Record<string, string>;
}

export type Duplex = grpc.ClientDuplexStream<StreamRequest | PackedBatch, StreamResponse>;

interface Method<I extends DescMessage, O extends DescMessage> {
  name: string;
  input: I;
  output: O;
}

const BY_KIND = new Map([
  [ProblemKind.PIPELINE, errors.PipelineError],
  [ProblemKind.INPUT, errors.InputError],
  [ProblemKind.RECORD, errors.RecordError],
  [ProblemKind.NOT_FOUND, errors.NotFoundError],
  [ProblemKind.CHECK, errors.CheckError],
  [ProblemKind.DENIED, errors.DeniedError],
]);
const BY_CODE = new Map([
  [grpc.status.RESOURCE_EXHAUSTED, errors.LimitError],
  [grpc.status.UNAVAILABLE, errors.UnavailableError],
  [grpc.status.DEADLINE_EXCEEDED, errors.DeadlineError],
]);

export function fromGrpc({ code, details, metadata }: grpc.StatusObject): errors.SluiceError {
  const [rich] = metadata.get("grpc-status-details-bin") as Buffer[];
  const problem = fromBinary(
    ProblemSchema,
    (rich && fromBinary(RichStatusSchema, rich).details[0]?.value) ?? new Uint8Array(),
  );
  const error = new (BY_KIND.get(problem.kind) ?? BY_CODE.get(code) ?? errors.SluiceError)(
    problem.message || details,
  );
  const place = {
    position: Number(problem.position),
    line: Number(problem.line),
    column: Number(problem.column),
  };
  const logs = problem.logs.map(({ step, position, text }) => ({
    step,
    position: Number(position),
    text,
  }));
  return Object.assign(error, { code: grpc.status[code], step: problem.step, logs, ...place });
}

function wire<I extends DescMessage, O extends DescMessage>(
  { name, input, output }: Method<I, O>,
  inputs: PackedBatch[] = [],
) {
  const serialize = (message: MessageShape<I> | PackedBatch) =>
    Buffer.isBuffer(message) ? message : Buffer.concat([toBinary(input, message), ...inputs]);
  return [
    `/${TransformService.typeName}/${name}`,
    serialize,
    (bytes: Buffer) => fromBinary(output, bytes),
  ] as const;
}

function cancelOnAbort(call: grpc.ClientUnaryCall, signal?: AbortSignal): void {
  const cancel = () => call.cancel();
  signal?.addEventListener("abort", cancel);
  call.on("status", () => signal?.removeEventListener("abort", cancel));
}

export class Connection {
  readonly #client: grpc.Client;

  constructor(readonly options: ClientOptions) {
    const { address, tls } = options;
    const credentials = tls
      ? grpc.credentials.createSsl(tls.ca, tls.key, tls.cert)
      : grpc.credentials.createInsecure();
    this.#client = new grpc.Client(
      address || process.env.SLUICE_ADDRESS || "127.0.0.1:50051",
      credentials,
      {
        "grpc.max_receive_message_length": -1,
        // A sidecar is never behind the proxy that the service uses for the outside.
        "grpc.enable_http_proxy": 0,
        // gRPC repeats a call that never reached the server, and keeps at most this much of it for that.
        "grpc.per_rpc_retry_buffer_size": 1024 * 1024,
        "grpc.initial_reconnect_backoff_ms": 100,
        "grpc.max_reconnect_backoff_ms": 500,
        "grpc-node.flow_control_window": 1024 * 1024,
      },
    );
  }

  async call<I extends DescMessage, O extends DescMessage>(
    method: Method<I, O>,
    request: MessageInitShape<I>,
    control: Control = {},
    inputs: PackedBatch[] = [],
  ): Promise<MessageShape<O>> {
    const settings = await this.#prepare(control);
    return new Promise((resolve, reject) => {
      const call = this.#client.makeUnaryRequest(
        ...wire(method, inputs),
        create(method.input, request),
        ...settings,
        (error, response) => {
          if (error) reject(control.signal?.aborted ? control.signal.reason : fromGrpc(error));
          else resolve(response as MessageShape<O>);
        },
      );
      cancelOnAbort(call, control.signal);
    });
  }

  async openStream(control: Control): Promise<Duplex> {
    const call = this.#client.makeBidiStreamRequest(
      ...wire(TransformService.method.stream),
      ...(await this.#prepare(control)),
    );
    cancelOnAbort(call, control.signal);
    return call;
  }

  close(): void {
    this.#client.close();
  }

  /** Waits a little for the server. If it doesn't come, the call itself says why. */
  async #prepare({
    timeout = Infinity,
    signal,
    headers = {},
  }: Control): Promise<[grpc.Metadata, grpc.CallOptions]> {
    const deadline = Date.now() + timeout;
    signal?.throwIfAborted();
    if (this.#client.getChannel().getConnectivityState(false) !== grpc.connectivityState.READY) {
      const patience = Math.min(deadline, Date.now() + (this.options.connectTimeout ?? 2000));
      await new Promise((resolve) => this.#client.waitForReady(patience, resolve));
      signal?.throwIfAborted();
    }
    const metadata = new grpc.Metadata();
    if (this.options.token) metadata.set("authorization", `Bearer ${this.options.token.trim()}`);
    for (const [name, value] of Object.entries(headers)) metadata.set(name, value);
    return [metadata, { deadline }];
  }
}
