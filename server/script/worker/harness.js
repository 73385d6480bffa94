// Runs in each fresh scope before the user's code, and stands between it and the worker. Its value is
// this function, whose result has the methods that worker/scope.cc calls.
(function (log) {
  "use strict";
  // The script may replace any of these.
  const { stringify } = JSON;
  const { isArray } = Array;
  const { getPrototypeOf, keys } = Object;
  const { BigInt, Date, Error, Promise, String } = globalThis;
  const plain = Object.prototype;
  const tagOf = Function.prototype.call.bind(plain.toString);

  class Refusal {
    constructor(message) {
      this.message = message;
    }
  }

  let run;
  let maxDepth;
  let records;
  let at;
  let idx;

  // A batch is [records, patches]. A patch is the path of a long integer, and then its digits.
  function unpack(batch) {
    const patches = batch[1];
    for (let i = 0; i < patches.length; i++) {
      const patch = patches[i];
      let holder = batch[0];
      for (let j = 0; j < patch.length - 2; j++) holder = holder[patch[j]];
      holder[patch[patch.length - 2]] = BigInt(patch[patch.length - 1]);
    }
    return batch[0];
  }

  // Whether JSON.stringify writes all of `value` as it is.
  function isSimple(value, depth) {
    if (typeof value === "string" || typeof value === "boolean" || value === null) return true;
    if (typeof value === "number") return value - value === 0;
    if (typeof value !== "object" || depth > maxDepth) return false;
    if (isArray(value)) {
      for (let i = 0; i < value.length; i++) if (!isSimple(value[i], depth + 1)) return false;
      return true;
    }
    if (getPrototypeOf(value) !== plain) return false;
    for (const name in value) if (!isSimple(value[name], depth + 1)) return false;
    return true;
  }

  function kindOf(value) {
    if (value === undefined || value === null || value !== value) return String(value);
    if (isArray(value)) return "an array";
    const kind = typeof value === "object" ? tagOf(value).slice(8, -1) : typeof value;
    return ("AEIO".includes(kind[0]) ? "an " : "a ") + kind;
  }

  // The careful way to JSON. Infinity is left for the server, which knows whether it came that way.
  // `bigIntMark` follows each BigInt, so that the server doesn't take it for a double.
  function write(value, path, depth, bigIntMark) {
    const refuse = (what) => {
      throw new Refusal("`" + path.slice(0, 80) + "` in the result is " + what);
    };
    if (typeof value?.toJSON === "function" && typeof value === "object") {
      if (value instanceof Date && value.getTime() !== value.getTime()) refuse("an invalid Date");
      value = value.toJSON();
    }
    if (typeof value === "bigint") return String(value) + bigIntMark;
    if (value === Infinity || value === -Infinity) return value > 0 ? "1e999" : "-1e999";
    if (value === undefined) return "null";
    if (typeof value !== "object" && isSimple(value, 0)) return stringify(value);
    if (value === null) return "null";
    if (!isArray(value) && tagOf(value) !== "[object Object]")
      refuse(kindOf(value) + ", which JSON can't hold");
    if (depth > maxDepth) refuse("circular, or nests deeper than --max-depth");
    let text = "";
    if (isArray(value)) {
      for (let i = 0; i < value.length; i++)
        text += (i ? "," : "") + write(value[i], path + "[" + i + "]", depth + 1, bigIntMark);
      return "[" + text + "]";
    }
    const names = keys(value);
    for (let i = 0; i < names.length; i++) {
      const field = value[names[i]];
      if (field === undefined) continue;
      text +=
        (text ? "," : "") +
        stringify(names[i]) +
        ":" +
        write(field, (path && path + ".") + names[i], depth + 1, bigIntMark);
    }
    return "{" + text + "}";
  }

  function show(value) {
    try {
      return typeof value === "object" && !(value instanceof Error)
        ? write(value, "", 1, "")
        : String(value);
    } catch {
      return tagOf(value);
    }
  }

  function explain(thrown) {
    if (thrown instanceof Refusal) return thrown.message;
    const line =
      thrown instanceof Error && thrown.sourceURL === "code"
        ? " at line " + thrown.line + " of `code`"
        : "";
    return "the script threw" + line + ": " + show(thrown);
  }

  function callOnNext() {
    const result = run(records[at++], idx++);
    if (result instanceof Promise)
      throw new Refusal("the script returned a promise; it can't be `async`");
    return result;
  }

  const print = (...values) => log(values.map(show).join(" "));
  globalThis.console = { log: print, info: print, warn: print, error: print, debug: print };
  delete globalThis.WebAssembly;

  return {
    explain,
    setParams(batch, depth) {
      globalThis.params = unpack(batch)[0];
      maxDepth = depth;
    },
    setCode(value) {
      if (typeof value !== "function") throw new Refusal("it is " + kindOf(value));
      run = value;
    },
    // Returns the number of records.
    load(batch, firstIdx) {
      records = unpack(batch);
      at = 0;
      idx = firstIdx;
      return records.length;
    },
    filter() {
      const result = callOnNext();
      return result === undefined ? result : !!result;
    },
    each() {
      const result = callOnNext();
      if (tagOf(result) !== "[object Object]") {
        const hint =
          result === undefined ? "; write `item => ({ ...item })`, or add a `return`" : "";
        throw new Refusal(
          "the script must return a plain object, but returned " + kindOf(result) + hint,
        );
      }
      return isSimple(result, 1) ? stringify(result) : write(result, "", 1, "E0");
    },
  };
});
