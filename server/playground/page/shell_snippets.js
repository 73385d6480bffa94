// A job as a command: `sluice run`, or grpcurl.
import { escapeUnseen, shellFile, shellWord } from "./quoting.js";
import { fieldsOf } from "./records.js";
import { requestOf } from "./request.js";

/**
 * Gives files names that differ and need no quotes.
 * @returns {(wanted: string, ending: string) => string}
 */
function fileNamer() {
  const taken = new Set();
  return (wanted, ending) => {
    let name = wanted.slice(0, 100).replace(/^[.-]|[^\w.-]/g, "_") + ending;
    while (taken.has(name)) name = `_${name}`;
    taken.add(name);
    return name;
  };
}

/**
 * Each parameter as NAME=VALUE. `sluice run` reads a value as JSON, unless the parameter's default
 * is text or it is a secret.
 * @param {Job} job
 */
function assignmentsOf({ params, plan }) {
  return [...fieldsOf(params)].map(([name, json]) => {
    const fallback = plan.params.find((param) => param.name === name)?.value ?? {};
    const isText = "stringValue" in fallback || plan.secretParams.includes(name);
    return `${name}=${isText && json.startsWith('"') ? JSON.parse(json) : json}`;
  });
}

/** @param {Job} job */
export function commandLine(job) {
  const nameFile = fileNamer();
  let files = "";
  /** @type {(wanted: string, ending: string, text: string) => string} */
  const write = (wanted, ending, text) => {
    const path = nameFile(wanted, ending);
    files += shellFile(path, text);
    return path;
  };
  /** @type {(input: Input) => string} */
  const writeInput = ({ name, format, text }) => write(name || "records", `.${format}`, text);
  const tables = job.inputs.slice(0, -1);
  const [records] = job.inputs.slice(-1);
  const words = [
    `sluice run ${write("pipeline", ".yaml", job.source)} ${writeInput(records)} --ledger`,
    ...tables.map((table) => `--table ${shellWord(`${table.name}=${writeInput(table)}`)}`),
    ...job.protos.map(
      ({ name, text }) => `--proto ${write(name.replace(/\.proto$/i, ""), ".proto", text)}`,
    ),
    ...assignmentsOf(job).map((assignment) => `--param ${shellWord(assignment)}`),
    ...job.plan.outputs.map(
      (name) => `--output ${shellWord(`${name}=${nameFile(name, ".jsonl")}`)}`,
    ),
  ];
  return `(
cd "$(mktemp -d)" || exit
echo "The files are in $PWD" >&2
${files}${words.join(" \\\n  ")}
)
`;
}

/** @param {Job} job */
export function grpcurl(job) {
  return `grpcurl -plaintext -d @ 127.0.0.1:50051 sluice.v1.TransformService/Transform <<'REQUEST'
${escapeUnseen(JSON.stringify(requestOf(job), null, 2))}
REQUEST
`;
}
