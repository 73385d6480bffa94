// Files that the server reads and writes itself.
import { FileFormat } from "./generated/sluice/v1/record_pb.js";

const FORMATS = {
  jsonl: FileFormat.JSONL,
  json: FileFormat.JSON,
  csv: FileFormat.CSV,
  messages: FileFormat.MESSAGES,
  message: FileFormat.MESSAGE,
};

/**
 * A file that the server reads as the input or a table, or writes as one of `serverOutputs`. The
 * path is absolute, as the server sees it, and beneath one of its `--read-files` or `--write-files`.
 * Its ending gives the compression, and the format unless you do. To read a file of messages, name
 * their type in `types` or in the pipeline.
 */
export class ServerFile {
  constructor(
    readonly path: string,
    readonly format?: keyof typeof FORMATS,
  ) {
    if (typeof path !== "string") throw new TypeError("a path on the server must be a string");
    if (format !== undefined && !Object.hasOwn(FORMATS, format))
      throw new TypeError(
        `${JSON.stringify(format)} is not a file format; use one of ${Object.keys(FORMATS).join(", ")}`,
      );
  }
}

/** By output. The main one's name is empty. */
export type ServerOutputs = Record<string, string | ServerFile>;

export const formatOf = ({ format }: ServerFile) =>
  format ? FORMATS[format] : FileFormat.UNSPECIFIED;

export function outputFiles(outputs: ServerOutputs = {}) {
  // Each of these would pass for an object with other names, or with none.
  if (typeof outputs === "string" || outputs instanceof ServerFile || Symbol.iterator in outputs)
    throw new TypeError('`serverOutputs` takes an object, such as {"": path} for the main output');
  return Object.entries(outputs).map(([name, target]) => {
    const file = target instanceof ServerFile ? target : new ServerFile(target);
    return { name, path: file.path, format: formatOf(file) };
  });
}
