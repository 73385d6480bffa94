// Finds the lines that a problem is about.
import { csvOptionsOf } from "./job.js";
import { linesOfRecord } from "./records.js";
import { fileOf } from "./work.js";

/** @typedef {{file: WorkFile, lines: number[], what: string}} Place */

/**
 * The name of the input that is at fault, and the record's position in it. Only the message tells
 * of a table's row.
 * @param {Problem} problem
 * @param {Outline} outline
 */
function recordOf({ step, message, position }, outline) {
  const [, table, row] = message.match(/^(?:step .*?\): )?table `(.*?)`, row (\d+):/) ?? [];
  if (table) return { name: table, position: Number(row) };
  const from = outline.steps.find((other) => other.step === step && other.table)?.from || undefined;
  const name = from ?? message.match(/^table `(.*?)`/)?.[1] ?? "";
  return { name, position: Number(position) };
}

/**
 * @param {Problem} problem
 * @param {Work} work
 * @param {Job} [job] Absent if the check failed.
 * @returns {Place[]}
 */
export function placesOf(problem, work, job) {
  const line = Number(problem.line ?? 0);
  const pipeline = fileOf(work, "pipeline");
  const isPipelineKind = problem.kind === "PROBLEM_KIND_PIPELINE";
  // The pipeline has passed its check, which is made without the parameters.
  if (job && isPipelineKind && !line && job.plan.params.length + job.params.length > 0) {
    return [{ file: fileOf(work, "params"), lines: [1, 1], what: "parameters" }];
  }
  if (!job || isPipelineKind) {
    return line ? [{ file: problem.proto ?? pipeline, lines: [line, line], what: "line" }] : [];
  }
  /** @type {Place[]} */
  const places = [];
  const stepLine = job.outline.steps.find(({ step }) => step === problem.step)?.line;
  if (stepLine) places.push({ file: pipeline, lines: [stepLine, stepLine], what: "step" });
  const { name, position } = recordOf(problem, job.outline);
  const input = job.inputs.find((input) => input.name === name);
  if (!input || !(line || position)) return places;
  const options = csvOptionsOf(job.outline, input.name);
  const lines = line ? [line, line] : linesOfRecord(input, position, options);
  const file = fileOf(work, input.name ? "table" : "records", input.name);
  return lines ? [...places, { file, lines, what: "record" }] : places;
}
