// The parts of an input that each have their own clock, such as a topic's partitions.
import type { Records } from "./messages.js";

/** A source's name. Give `table` for a part of a table that a step reads as a stream. */
export type Source = string | { name: string; table?: string };

/**
 * An input in parts, such as one poll: each source's name with its records, in any form. They are
 * sent in the order given. Among pairs, a source may come more than once.
 */
export class BySource {
  readonly parts: readonly (readonly [source: string, records: Records])[];

  constructor(parts: Iterable<readonly [string, Records]> | Record<string, Records>) {
    this.parts = Symbol.iterator in parts ? [...parts] : Object.entries(parts);
    if (!this.parts.every((part) => Array.isArray(part) && typeof part[0] === "string"))
      throw new TypeError("`BySource` takes an object, a Map or [source, records] pairs");
  }
}

/** Refuses a string, which would pass for a list of its letters. */
export function listOf<T>(option: string, values: Iterable<T> = []): T[] {
  if (typeof values === "string")
    throw new TypeError(`\`${option}\` takes a list of names, such as [${JSON.stringify(values)}]`);
  return [...values];
}
