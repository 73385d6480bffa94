import { Readable } from "node:stream";

/** A file of CSV, for the input or a table: its bytes, or a stream of them. */
export class Csv {
  constructor(readonly content: Uint8Array | Readable) {
    if (!(content instanceof Uint8Array || content instanceof Readable))
      throw new TypeError("`Csv` takes a Buffer or a stream of bytes");
  }
}
