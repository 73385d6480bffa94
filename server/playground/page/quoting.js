// Writes users' text into programs and commands so that it stays text.
import { toBase64 } from "./request.js";

const UNSEEN = /[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/u;

/** @param {string} character */
function escape(character) {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
}

/**
 * JSON's escapes for the characters that can't be seen, and that it doesn't escape itself.
 * @param {string} json
 */
export function escapeUnseen(json) {
  return json.replace(/[\u007f-\uffff]/g, (unit) => (UNSEEN.test(unit) ? escape(unit) : unit));
}

/**
 * A string literal of Go, JavaScript or Python.
 * @param {string} text
 */
export function quote(text) {
  return escapeUnseen(JSON.stringify(text.toWellFormed()));
}

/**
 * The same with a literal for each line. A long text has several in each, since compilers refuse
 * a long chain.
 * @param {string} text
 * @param {string} between What joins two literals.
 */
export function quoteLines(text, between) {
  const lines = text.split(/(?<=\n)/);
  const size = Math.ceil(lines.length / 200);
  const literals = [];
  for (let i = 0; i < lines.length; i += size)
    literals.push(quote(lines.slice(i, i + size).join("")));
  return literals.join(between);
}

/**
 * An expression of Java, in ASCII so that the compiler's encoding doesn't matter. One constant may
 * have 65,535 bytes, so a longer text is joined when the program runs.
 * @param {string} text
 * @param {string} indent
 */
export function quoteJava(text, indent) {
  const parts = (text.match(/.{1,10000}/gsu) ?? [""]).map((part) =>
    quoteLines(part, `\n${indent}+ `).replace(/[\u0080-\uffff]/g, escape),
  );
  return parts.length === 1 ? parts[0] : `String.join("", ${parts.join(`,\n${indent}`)})`;
}

/**
 * Whether a terminal might take some of the text as a key press, such as Tab or Ctrl+C.
 * @param {string} text
 */
function hasControls(text) {
  return /[^\P{Cc}\n]/u.test(text);
}

/**
 * One word for a POSIX shell.
 * @param {string} text
 */
export function shellWord(text) {
  if (/^[\w./=-]+$/.test(text)) return text;
  if (hasControls(text)) return `"$(echo ${toBase64(text)} | base64 -d)"`;
  return `'${text.replaceAll("'", "'\\''")}'`;
}

/**
 * A command for a POSIX shell that writes a file.
 * @param {string} path It must need no quotes.
 * @param {string} text
 */
export function shellFile(path, text) {
  const isPlain = !hasControls(text);
  const body = isPlain ? text : toBase64(text).replace(/.{76}/g, "$&\n");
  let end = "END";
  while (body.includes(end)) end += "_";
  const ending = body === "" || body.endsWith("\n") ? "" : "\n";
  return `${isPlain ? "cat" : "base64 -d"} >${path} <<'${end}'\n${body}${ending}${end}\n`;
}
