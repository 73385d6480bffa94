export { Client, Results, Session } from "./client.js";
export type {
  CallOptions,
  SendOptions,
  SendResult,
  SessionOptions,
  StreamOptions,
} from "./client.js";
export type { ClientOptions } from "./connection.js";
export { Csv } from "./csv.js";
export * from "./errors.js";
export { JsonNumber, parse, stringify } from "./json.js";
export type { JsonRecord, Pipeline, Records, Result, Tables } from "./messages.js";
export { ServerFile } from "./server-files.js";
export type { ServerOutputs } from "./server-files.js";
export { BySource } from "./sources.js";
export type { Source } from "./sources.js";
export { RawCsv, RawJson } from "./types.js";
export type { Types } from "./types.js";
export { PipelineSchema } from "./generated/sluice/v1/pipeline_pb.js";
export type { Report } from "./generated/sluice/v1/report_pb.js";
