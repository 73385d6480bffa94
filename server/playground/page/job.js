// From the user's files to a job that the server has checked.
import { check, compileTypes } from "./server.js";
import { fileOf, formatOf } from "./work.js";

/**
 * How the pipeline reads the table `name` as CSV, or the main input if that is empty.
 * @param {Outline | undefined} outline
 * @param {string} name
 */
export function csvOptionsOf(outline, name) {
  return name ? outline?.csv.tables.find((table) => table.name === name)?.csv : outline?.csv;
}

/**
 * A job that still lacks its inputs. It throws a Failure if the pipeline or a .proto file is wrong.
 * @param {Work} work
 * @returns {Promise<Job>}
 */
export async function checkedJob(work) {
  const source = fileOf(work, "pipeline").text;
  const params = fileOf(work, "params").text.trim();
  const protos = work.files.filter(({ kind, text }) => kind === "proto" && text.trim() !== "");
  const descriptors = await compileTypes(protos);
  return { source, params, protos, descriptors, inputs: [], ...(await check(source, descriptors)) };
}

/**
 * @param {Job} job
 * @param {Work} work
 * @returns {Job}
 */
export function withInputs(job, work) {
  const tables = job.plan.tables.map((name) => fileOf(work, "table", name));
  const inputs = [...tables, fileOf(work, "records")].map((file) => {
    const format = formatOf(file);
    // The text goes as UTF-8, and a byte order mark overrides the pipeline's `encoding`.
    const needsMark = format === "csv" && csvOptionsOf(job.outline, file.name)?.encoding;
    return { name: file.name, format, text: (needsMark ? "\uFEFF" : "") + file.text };
  });
  return { ...job, inputs };
}
