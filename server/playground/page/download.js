// Saves a whole output as a file.
import { element, notify } from "./dom.js";
import { outputText } from "./request.js";
import { Failure, run } from "./server.js";

/**
 * @param {string} name
 * @param {string} text
 */
function save(name, text) {
  const href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** @param {View} view */
export function downloadJson({ output, lines }) {
  save(`${output || "result"}.jsonl`, lines.map((line) => `${line}\n`).join(""));
}

/**
 * Runs the job again, so that the server writes the CSV: it heeds the pipeline's options, and
 * escapes what a spreadsheet would run as a formula.
 * @param {View} view
 * @param {Job} job
 */
export async function downloadCsv({ output = "", count }, job) {
  try {
    const response = await run(job, { csvOutputs: [{ name: output }] });
    save(`${output || "result"}.csv`, outputText(response, output));
    const { recordsOut, outputs } = response.report;
    const written = Number(outputs.find(({ name }) => name === output)?.records ?? recordsOut);
    if (written < count)
      notify("Some records don't fit the CSV's header, and are not in the file.");
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    notify(`The CSV can't be written: ${error.message}`);
  }
}
