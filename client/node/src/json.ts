// JSON that loses no digit of an integer, and writes no NaN as null.
import { randomUUID } from "node:crypto";

/** A number that is sent with exactly this spelling, such as `new JsonNumber("19.90")`. */
export class JsonNumber {
  constructor(readonly text: string) {
    if (!/^-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?$/.test(text))
      throw new TypeError(`${text} is not a JSON number`);
  }

  toString(): string {
    return this.text;
  }

  /** For JSON.stringify, which can keep every digit only in a string. */
  toJSON(): string {
    return this.text;
  }
}

/** The `toJSON` of a parsed object or array that holds a BigInt, on which JSON.stringify throws. */
function withBigIntsAsText(this: object): object {
  const asText = (value: unknown) => (typeof value === "bigint" ? value.toString() : value);
  return Array.isArray(this)
    ? this.map(asText)
    : Object.fromEntries(Object.entries(this).map(([name, value]) => [name, asText(value)]));
}

// The built-in functions can't read or write a number as given, so it passes them as marked text.
const MARK = randomUUID();
const MARKED = new RegExp(`"${MARK}([^"]*)"`, "g");
const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;
// A number that a double may not hold. With the digits spelled out, V8 skips ahead as it searches.
const LONG_DIGITS = new RegExp("\\d".repeat(16));
const LONG_EXPONENT = /\d[eE][+-]?\d\d\d+(?![\w"-])/;
const hasLongNumber = (json: string) => LONG_DIGITS.test(json) || LONG_EXPONENT.test(json);

/** Whether JSON.stringify writes all of `value` as it is. */
function isSimple(value: unknown, depth: number): boolean {
  if (typeof value === "number") return Number.isFinite(value);
  if (typeof value !== "object") return typeof value === "string" || typeof value === "boolean";
  if (value === null) return true;
  if (depth > 100) return false;
  if (Array.isArray(value)) return value.every((item) => isSimple(item, depth + 1));
  if (Object.getPrototypeOf(value) !== Object.prototype) return false;
  for (const name in value)
    if (!isSimple((value as Record<string, unknown>)[name], depth + 1)) return false;
  return true;
}

function standIn(this: Record<string, unknown>, name: string, converted: unknown): unknown {
  const original = this[name] as { toJSON?: unknown } | null | undefined;
  // The `toJSON` of these would make strings of numbers.
  const isExact =
    typeof original === "bigint" ||
    original instanceof JsonNumber ||
    original?.toJSON === withBigIntsAsText;
  const value = isExact ? original : converted;
  if (typeof value === "bigint" || value instanceof JsonNumber) return MARK + value.toString();
  const tag = Object.prototype.toString.call(value).slice(8, -1);
  if (
    typeof value === "number" ? !Number.isFinite(value) : original instanceof Date && value === null
  ) {
    throw new TypeError(`"${name}" is ${String(original)}, which JSON can't hold`);
  }
  if (["Object", "Array", "String", "Number", "Boolean", "Null", "Undefined"].includes(tag))
    return value;
  throw new TypeError(`"${name}" is a ${tag}, which JSON can't hold`);
}

/** As JSON.stringify, but it writes a BigInt or JsonNumber, and throws on what JSON would empty. */
export function stringify(value: unknown): string {
  return isSimple(value, 0)
    ? JSON.stringify(value)
    : (JSON.stringify(value, standIn) ?? "null").replace(MARKED, "$1");
}

function nearestNumber(text: string): unknown {
  const number = Number(text);
  if (/^-?\d+$/.test(text)) return Number.isSafeInteger(number) ? number : BigInt(text);
  return Number.isFinite(number) && (number !== 0 || !/^[^eE]*[1-9]/.test(text))
    ? number
    : new JsonNumber(text);
}

/** Puts the numbers in place of the marked texts. */
function unmark(value: unknown, parseNumber: (text: string) => unknown): unknown {
  if (typeof value === "string")
    return value.startsWith(MARK) ? parseNumber(value.slice(MARK.length)) : value;
  if (typeof value !== "object" || value === null) return value;
  const holder = value as Record<string, unknown>;
  for (const name of Object.keys(holder)) {
    holder[name] = unmark(holder[name], parseNumber);
    if (typeof holder[name] === "bigint" && !Object.hasOwn(holder, "toJSON")) {
      const hidden = { value: withBigIntsAsText, writable: true, configurable: true };
      Object.defineProperty(holder, "toJSON", hidden);
    }
  }
  return holder;
}

/**
 * As JSON.parse, but an integer beyond 2^53 is a BigInt, and a number beyond a double's range a
 * JsonNumber. `parseNumber`, if given, reads every number instead.
 */
export function parse(json: string, parseNumber?: (text: string) => unknown): unknown {
  if (!parseNumber && !hasLongNumber(json)) return JSON.parse(json);
  const marked = json.replace(TOKEN, (token) =>
    token[0] === '"' || !(parseNumber || hasLongNumber(token)) ? token : `"${MARK}${token}"`,
  );
  return unmark(JSON.parse(marked), parseNumber ?? nearestNumber);
}
