// Finds where the cursor stands in a pipeline. The text is unfinished, so no YAML parser would do.

/** In a path, it stands for an item of a list. */
export const ITEM = null;

/** @typedef {(string | typeof ITEM)[]} Path */

const BLOCK_KEY = /^("[^"]*"|'[^']*'|[^\s"'{[#][^:#]*):(\s+|$)/;
const FLOW_TOKENS = /"(?:[^"\\]|\\.)*"?|'[^']*'?|(?<=^|\s)#.*|[{}[\],]|[\w.$-]+:(?=\s|$)|\S/g;

/** The brackets that are open, each with the key whose value is being written. */
class Flow {
  /** @type {{isList: boolean, key?: string, isFresh: boolean}[]} */
  open = [];

  /** @param {string} text */
  read(text) {
    for (const [token] of text.matchAll(FLOW_TOKENS)) {
      const inner = this.open.at(-1);
      if (token === "{" || token === "[") this.open.push({ isList: token === "[", isFresh: true });
      else if (!inner || token.startsWith("#")) return;
      else if (token === "}" || token === "]") this.open.pop();
      else if (token === ",") Object.assign(inner, { key: undefined, isFresh: true });
      else {
        if (inner.isFresh && token.endsWith(":")) inner.key = token.slice(0, -1);
        inner.isFresh = false;
      }
    }
  }

  /** @returns {Path} */
  path() {
    return this.open.flatMap(({ isList, key }) => [
      ...(isList ? [ITEM] : []),
      ...(key ? [key] : []),
    ]);
  }
}

/**
 * @param {string} text All that comes before the word at the cursor.
 * @returns {{path: Path, mayBeKey: boolean}}
 */
export function placeAfter(text) {
  /** @type {{column: number, part: Path[number]}[]} */
  let block = [];
  const flow = new Flow();
  let mayBeKey = true;
  const lines = text.split("\n");
  for (const [index, line] of lines.entries()) {
    if (index < lines.length - 1 && /^\s*(#|$)/.test(line)) continue;
    let rest = line;
    if (flow.open.length === 0) {
      /** @type {(column: number) => typeof block} */
      const leftOf = (column) => block.filter((entry) => entry.column < column);
      const [lead = ""] = line.match(/^ *(- +)*/) ?? [];
      for (const dash of lead.matchAll(/-/g)) {
        // A list may be indented no further than its key.
        block = [...leftOf(dash.index + 0.5), { column: dash.index + 0.5, part: ITEM }];
      }
      block = leftOf(lead.length);
      const key = line.slice(lead.length).match(BLOCK_KEY);
      if (key) block.push({ column: lead.length, part: key[1].replace(/^["']|["']$/g, "") });
      rest = line.slice(lead.length + (key?.[0].length ?? 0));
      mayBeKey = !key && rest === "";
    }
    if (flow.open.length > 0 || /^[{[]/.test(rest)) flow.read(rest);
  }
  return {
    path: [...block.map(({ part }) => part), ...flow.path()],
    mayBeKey: flow.open.at(-1)?.isFresh ?? mayBeKey,
  };
}
