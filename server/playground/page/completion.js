// Completes the steps, fields, values and functions of a pipeline.
import { element, prose } from "./dom.js";
import { fieldsAt, valuesAt } from "./schema.js";
import { placeAfter } from "./yaml_place.js";

/** @typedef {{name: string, text: string, label?: string, description?: string}} Choice */

/**
 * @param {Reference} reference
 * @param {string} before All that comes before the word at the cursor.
 * @returns {Choice[]}
 */
function choicesAfter({ schema, functions }, before) {
  if (/([.$]|(^|\s)#.*)$/.test(before.slice(before.lastIndexOf("\n") + 1))) return [];
  const { path, mayBeKey } = placeAfter(before);
  const fields = mayBeKey ? fieldsAt(schema, path) : [];
  if (fields.length > 0) return fields.map((field) => ({ ...field, text: `${field.name}: ` }));
  const values = valuesAt(schema, path);
  if (values.length > 0) return values.map((name) => ({ name, text: name }));
  const isInStep = path[0] === null || path.includes("steps") || path.includes("checks");
  if (mayBeKey || !isInStep || path.some((part) => part?.endsWith("_js"))) return [];
  return functions.map(({ signature, description }) => {
    const [name] = signature.split("(");
    return { name, text: `${name}(`, label: signature, description };
  });
}

/**
 * @param {CodeMirror.Editor} view
 * @param {Reference} reference
 * @param {boolean} wasAsked Otherwise the list stays shut once a name is complete.
 */
function hintsOf(view, reference, wasAsked) {
  const to = view.getCursor();
  const [word = ""] = view.getLine(to.line).slice(0, to.ch).match(/\w*$/) ?? [];
  const from = CodeMirror.Pos(to.line, to.ch - word.length);
  const choices = choicesAfter(reference, view.getRange(CodeMirror.Pos(0, 0), from)).filter(
    ({ name }) => name.startsWith(word),
  );
  if (!wasAsked && (word.length < 2 || choices.some(({ name }) => name === word))) return null;
  const list = choices.map(({ name, text, label = name, description = "" }) => ({
    text,
    render: (/** @type {HTMLElement} */ item) =>
      item.append(element("b", {}, label), element("span", {}, ...prose(description))),
  }));
  return { from, to, list };
}

/**
 * Offers completions as the user types, and on Ctrl+Space.
 * @param {CodeMirror.Editor} view
 * @param {Reference} reference
 */
export function addCompletion(view, reference) {
  const offer = (/** @type {boolean} */ wasAsked) =>
    view.showHint({ completeSingle: false, hint: () => hintsOf(view, reference, wasAsked) });
  view.addKeyMap({ "Ctrl-Space": () => offer(true) });
  view.on("inputRead", (_, change) => {
    if (change.origin !== "paste" && !view.state.completionActive) offer(false);
  });
}
