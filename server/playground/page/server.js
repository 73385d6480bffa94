// Calls the program that serves the page.
import { requestOf } from "./request.js";

/** A check or a run that failed. */
export class Failure extends Error {
  /** @param {Problem} problem */
  constructor(problem) {
    super(problem.message);
    this.problem = problem;
  }
}

/** @param {string} path */
export async function fetchText(path) {
  const response = await fetch(path);
  if (!response.ok) throw new Error(`${path}: ${response.status}`);
  return response.text();
}

/**
 * @param {string} path
 * @param {object} request
 */
async function post(path, request) {
  const body = JSON.stringify(request, (_, value) =>
    typeof value === "string" ? value.toWellFormed() : value,
  );
  const headers = { "Content-Type": "application/json" };
  const answer = await fetch(path, { method: "POST", headers, body })
    .then((response) => response.json())
    .catch(() => ({
      problem: { message: "The playground has stopped, or the input is too large for it." },
    }));
  if (answer.problem) throw new Failure(answer.problem);
  return answer;
}

/**
 * The descriptors of .proto files, as Base64.
 * @param {WorkFile[]} protos
 * @returns {Promise<string>}
 */
export async function compileTypes(protos) {
  if (protos.length === 0) return "";
  try {
    const texts = Object.fromEntries(protos.map(({ name, text }) => [name, text]));
    return (await post("types", texts)).descriptors;
  } catch (error) {
    if (error instanceof Failure) {
      error.problem.proto = protos.find(({ name }) => error.message.startsWith(`${name}:`));
    }
    throw error;
  }
}

/**
 * @param {string} source
 * @param {string} descriptors
 * @returns {Promise<{plan: Plan, outline: Outline}>}
 */
export function check(source, descriptors) {
  return post("check", { source, descriptors });
}

/**
 * @param {Job} job
 * @param {object} settings More fields of the request's job.
 * @param {string} page The server cancels an earlier run that has the same.
 * @returns {Promise<RunResponse>}
 */
export async function run(job, settings, page = crypto.randomUUID()) {
  return (await post(`run?page=${page}`, requestOf(job, settings))).response;
}
