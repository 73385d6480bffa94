// Reads records' text without parsing their values, so that no number loses a digit.

const JSON_TOKENS = /"[^"\\]*(?:\\.[^"\\]*)*"|[{}[\],:\n]/g;

/**
 * An object's names, each with its value's JSON.
 * @param {string} json
 */
export function fieldsOf(json) {
  /** @type {Map<string, string>} */
  const fields = new Map();
  let depth = 0;
  let start = json.indexOf("{") + 1;
  let name = null;
  for (const { 0: token, index } of json.matchAll(JSON_TOKENS)) {
    if (depth === 1 && ":,}".includes(token)) {
      if (token === ":") name = JSON.parse(json.slice(start, index));
      else if (name !== null) fields.set(name, json.slice(start, index).trim());
      start = index + 1;
    }
    if ("{[".includes(token)) depth++;
    if ("}]".includes(token)) depth--;
  }
  return fields;
}

/**
 * The format that a text starts like.
 * @param {string} text
 * @returns {Format}
 */
export function detectFormat(text) {
  return /^\s*([{[]|$)/.test(text) ? "json" : "csv";
}

/**
 * The format that a file's name tells, if any.
 * @param {string} name
 * @returns {Format | undefined}
 */
export function formatOfName(name) {
  if (/\.[ct]sv$/i.test(name)) return "csv";
  return /\.(json|jsonl|ndjson)$/i.test(name) ? "json" : undefined;
}

/**
 * The first and last line of each record, from 1.
 * @param {string} text
 */
function* jsonRecords(text) {
  let line = 1;
  let first = 1;
  let depth = 0;
  for (const [token] of text.matchAll(JSON_TOKENS)) {
    if (token === "\n") line++;
    if (token === "{" && depth++ === 0) first = line;
    if (token === "}" && --depth === 0) yield [first, line];
  }
}

/**
 * The same for CSV, where a quoted cell may have several lines and an empty row is a record only in one
 * column.
 * @param {string} text
 * @param {CsvOptions} [options]
 */
function* csvRecords(text, options) {
  const lines = text.split("\n");
  let next = Number(options?.skip ?? 0) + (/^\uFEFF?"?sep=/.test(text) ? 1 : 0);
  let isHeader = !options?.header.length;
  let hasOneColumn = options?.header.length === 1;
  while (next < lines.length) {
    const first = next + 1;
    let row = lines[next++];
    if (options?.comment && row.startsWith(options.comment)) continue;
    const isOpen = () =>
      options?.quote !== "QUOTE_NONE" &&
      /(^|[,;\t|]) *"/.test(row.replace(/(^|[,;\t|]) *"([^"]|"")*"(?!")/g, "$1"));
    while (next < lines.length && isOpen()) row += lines[next++];
    if (!hasOneColumn && /^[\s,;|]*$/.test(row)) continue;
    if (isHeader) hasOneColumn = !/[,;\t|]/.test(row) && !row.includes(options?.separator || ",");
    else yield [first, next];
    isHeader = false;
  }
}

/**
 * The first and last line of the record at `position`. All count from 1.
 * @param {Input} input
 * @param {number} position
 * @param {CsvOptions} [options]
 */
export function linesOfRecord({ format, text }, position, options) {
  let count = 0;
  for (const lines of format === "csv" ? csvRecords(text, options) : jsonRecords(text)) {
    if (++count === position) return lines;
  }
  return undefined;
}
