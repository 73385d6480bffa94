// Writes batches for the wire. Protobuf-ES would copy every record several times.
import { create, toBinary } from "@bufbuild/protobuf";
import { BinaryWriter, WireType } from "@bufbuild/protobuf/wire";
import { BatchSchema, type FileFormat } from "./generated/sluice/v1/record_pb.js";

/**
 * A batch as field 2. That is a whole StreamRequest, and at the end of a TransformRequest it is one
 * more of its `inputs`.
 */
export type PackedBatch = Buffer;
const REQUEST_FIELD = 2;

const startOfField = (writer: BinaryWriter, number: number, length: number) =>
  writer.tag(number, WireType.LengthDelimited).uint32(length).finish();

/** Whose records a batch holds. The main input's name is empty, as is the source if there is none. */
export interface Label {
  name: string;
  source: string;
}

export function pack(
  { name, source }: Label,
  kind: "json" | "csv" | "documents" | "messages",
  content: Uint8Array,
  continues = false,
): PackedBatch {
  const fields = new BinaryWriter();
  fields.tag(BatchSchema.field.name.number, WireType.LengthDelimited).string(name);
  if (source) fields.tag(BatchSchema.field.source.number, WireType.LengthDelimited).string(source);
  fields.tag(BatchSchema.field.continues.number, WireType.Varint).bool(continues);
  const head = startOfField(fields, BatchSchema.field[kind].number, content.length);
  const start = startOfField(new BinaryWriter(), REQUEST_FIELD, head.length + content.length);
  return Buffer.concat([start, head, content]);
}

export function packFile(label: Label, path: string, format: FileFormat): PackedBatch {
  const content = { case: "file", value: path } as const;
  const batch = toBinary(BatchSchema, create(BatchSchema, { ...label, content, format }));
  return Buffer.concat([startOfField(new BinaryWriter(), REQUEST_FIELD, batch.length), batch]);
}

/** Field 1, length-delimited: an element of a DocumentList or a MessageList. */
const ELEMENT_TAG = 0x0a;
const MOST_HEADER_BYTES = 6;

/** The content of a batch of documents or messages. */
export class PackedList {
  #buffer = Buffer.allocUnsafe(1024);
  #size = 0;

  get size(): number {
    return this.#size;
  }

  add(record: Uint8Array | string): void {
    const length = typeof record === "string" ? Buffer.byteLength(record) : record.length;
    const needed = this.#size + MOST_HEADER_BYTES + length;
    if (needed > this.#buffer.length) {
      const larger = Buffer.allocUnsafe(Math.max(needed, 2 * this.#buffer.length));
      this.#buffer.copy(larger, 0, 0, this.#size);
      this.#buffer = larger;
    }
    this.#buffer[this.#size++] = ELEMENT_TAG;
    let rest = length;
    for (; rest > 0x7f; rest >>>= 7) this.#buffer[this.#size++] = (rest & 0x7f) | 0x80;
    this.#buffer[this.#size++] = rest;
    if (typeof record === "string") this.#buffer.write(record, this.#size);
    else this.#buffer.set(record, this.#size);
    this.#size += length;
  }

  /** Empties the list. */
  take(label: Label, kind: "documents" | "messages"): PackedBatch {
    const batch = pack(label, kind, this.#buffer.subarray(0, this.#size));
    this.#size = 0;
    return batch;
  }
}
