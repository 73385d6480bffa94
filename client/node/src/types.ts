// The caller's own protobuf messages: which types a call has, and their descriptors.
import {
  create,
  createRegistry,
  type DescFile,
  type DescMessage,
  isMessage,
  type Message,
  type Registry,
  toBinary,
} from "@bufbuild/protobuf";
import type { GenMessage } from "@bufbuild/protobuf/codegenv2";
import { FileDescriptorSetSchema } from "@bufbuild/protobuf/wkt";
import type { Job } from "./generated/sluice/v1/call_pb.js";
import { TypesSchema } from "./generated/sluice/v1/pipeline_pb.js";
import { Encoding } from "./generated/sluice/v1/record_pb.js";

/** The types that the client can't tell from the records. */
export interface Types {
  /** A schema, or for serialized messages the full name of one of the server's own types. */
  input?: DescMessage | string;
  tables?: Record<string, DescMessage | string>;
  /** Of named outputs. */
  outputs?: Record<string, DescMessage>;
  /** Such as those inside an `Any`, and files with extensions. */
  others?: (DescMessage | DescFile)[];
}

/** As a `resultType`, it gives each record as the bytes of its JSON, unparsed. */
export const RawJson: Unparsed<Buffer> = Object.freeze({ kind: "json" });

/** As a `resultType`, it gives the main output as CSV: pieces with whole rows, which together are the file. */
export const RawCsv: Unparsed<Buffer> = Object.freeze({ kind: "csv" });

export interface Unparsed<T> {
  readonly kind: "json" | "csv";
  /** Never set. It tells the compiler the records' type. */
  readonly record?: T;
}

export interface TypeOptions<T> {
  /** The schema of the results, which are then messages, or `RawJson` or `RawCsv`. */
  resultType?: GenMessage<T & Message> | Unparsed<T>;
  types?: Types;
}

/** A file with all its imports. */
interface Closure {
  descriptors: Uint8Array;
  registry: Registry;
}

const closures = new WeakMap<DescFile, Closure>();

function closureOf(root: DescFile): Closure {
  let closure = closures.get(root);
  if (!closure) {
    const files = new Set([root]);
    for (const file of files) for (const imported of file.dependencies) files.add(imported);
    // The server has the well-known ones.
    const file = [...files]
      .filter(({ name }) => !name.startsWith("google/protobuf/"))
      .map(({ proto }) => proto);
    const descriptors = toBinary(
      FileDescriptorSetSchema,
      create(FileDescriptorSetSchema, { file }),
    );
    closures.set(root, (closure = { descriptors, registry: createRegistry(...files) }));
  }
  return closure;
}

const nameOf = (type: DescMessage | string) => (typeof type === "string" ? type : type.typeName);

/** The types of one call, by input and by output. The main ones' name is empty. */
export class CallTypes {
  readonly inputs: Map<string, DescMessage | string>;
  readonly outputs: Map<string, DescMessage>;
  readonly keepsJson: boolean;
  readonly #wantsCsv: boolean;
  readonly #closures = new Set<Closure>();
  #isSent = false;

  constructor({
    resultType,
    types = {},
  }: {
    resultType?: DescMessage | Unparsed<unknown>;
    types?: Types;
  }) {
    this.keepsJson = resultType?.kind === "json";
    this.#wantsCsv = resultType?.kind === "csv";
    this.inputs = new Map(Object.entries(types.tables ?? {}));
    this.outputs = new Map(Object.entries(types.outputs ?? {}));
    if (resultType?.kind === "message") this.outputs.set("", resultType);
    else if (this.outputs.size > 0)
      throw new TypeError("named outputs come as messages only if `resultType` is a schema");
    if (types.input) this.inputs.set("", types.input);
    for (const type of [...this.inputs.values(), ...this.outputs.values(), ...(types.others ?? [])])
      if (typeof type !== "string")
        this.#closures.add(closureOf(type.kind === "file" ? type : type.file));
  }

  /** A message holds only its type's name, so that is looked up in the files of the named schemas. */
  learn(name: string, record: unknown): void {
    if (this.#isSent || !isMessage(record) || this.inputs.has(name)) return;
    for (const { registry } of this.#closures) {
      const schema = registry.getMessage(record.$typeName);
      if (schema) this.inputs.set(name, schema);
    }
  }

  /** Undefined if the record is to go as JSON. */
  serialize(name: string, record: object, isFirst: boolean): Uint8Array | undefined {
    if (isFirst) this.learn(name, record);
    const type = this.inputs.get(name);
    if (typeof type === "object" && isMessage(record, type)) return toBinary(type, record);
    if (typeof type === "object") throw new TypeError(`it is no ${type.typeName}`);
    if (type === undefined && !(isMessage(record) && this.#closures.size > 0)) return undefined;
    throw new TypeError(`give its schema as \`types.${name ? `tables.${name}` : "input"}\``);
  }

  /** Adds the types to the job. No input can gain one after this. */
  sentWith(job: Job): Job {
    this.#isSent = true;
    if (this.#wantsCsv) job.encoding = Encoding.CSV;
    if (this.inputs.size + this.#closures.size === 0) return job;
    const named = (types: Map<string, DescMessage | string>) =>
      [...types].filter(([name]) => name).map(([name, type]) => ({ name, type: nameOf(type) }));
    job.types = create(TypesSchema, {
      input: nameOf(this.inputs.get("") ?? ""),
      output: nameOf(this.outputs.get("") ?? ""),
      tables: named(this.inputs),
      outputs: named(this.outputs),
    });
    job.descriptors = Buffer.concat([...this.#closures].map(({ descriptors }) => descriptors));
    if (this.outputs.size > 0) job.encoding = Encoding.MESSAGES;
    return job;
  }
}
