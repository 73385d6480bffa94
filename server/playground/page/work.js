// The files of one entry of the menu.
import { detectFormat } from "./records.js";

/**
 * The file of that kind and name, which is added if there is none.
 * @param {Work} work
 * @param {WorkFile["kind"]} kind
 */
export function fileOf(work, kind, name = "") {
  let file = work.files.find((file) => file.kind === kind && file.name === name);
  if (!file) work.files.push((file = { kind, name, text: "" }));
  return file;
}

/** @param {WorkFile} file */
export function formatOf(file) {
  return file.format ?? detectFormat(file.text);
}

/**
 * Follows a change in the tables that the pipeline needs. If one goes while another has no rows,
 * it was renamed, and takes its rows along. Rows that no table takes are kept.
 * @param {Work} work
 * @param {string[]} before
 * @param {string[]} after
 * @returns {boolean} Whether any rows moved.
 */
export function followTables(work, before, after) {
  const hasRows = (/** @type {string} */ name) => fileOf(work, "table", name).text.trim() !== "";
  const gone = before.filter((name) => !after.includes(name) && hasRows(name));
  const empty = after.filter((name) => !hasRows(name));
  // A name that has just appeared is the likelier new name.
  empty.sort((a, b) => Number(before.includes(a)) - Number(before.includes(b)));
  const renames = gone.slice(0, empty.length);
  renames.forEach((name, i) => {
    const replaced = fileOf(work, "table", empty[i]);
    work.files = work.files.filter((file) => file !== replaced);
    fileOf(work, "table", name).name = empty[i];
  });
  work.files = work.files.filter(
    ({ kind, name, text }) => kind !== "table" || after.includes(name) || text.trim() !== "",
  );
  return renames.length > 0;
}
