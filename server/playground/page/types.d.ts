// The shapes that the page's modules share. Protobuf's JSON has 64-bit counts as strings.

type Format = "json" | "csv";

/** One text that the user edits. Only tables and .proto files have a name. */
interface WorkFile {
  kind: "pipeline" | "records" | "table" | "params" | "proto";
  name: string;
  text: string;
  /** Of records or a table. Default: as the text starts. */
  format?: Format;
}

/** One entry of the menu. */
interface Work {
  id: string;
  title: string;
  files: WorkFile[];
}

/** A job that is ready to run or to copy. */
interface Job {
  source: string;
  /** The tables, and then the main input, whose name is empty. */
  inputs: Input[];
  /** A JSON object, or empty. */
  params: string;
  protos: WorkFile[];
  descriptors: string;
  plan: Plan;
  outline: Outline;
}

interface Input {
  name: string;
  format: Format;
  text: string;
}

interface Plan {
  tables: string[];
  params: { name: string; value?: object }[];
  secretParams: string[];
  outputs: string[];
}

interface Outline {
  /** A step that derives a table has that `table`, and the one that it reads `from`. */
  steps: { step: string; line: number; table: string; from: string }[];
  csv: CsvOptions & { tables: { name: string; csv?: CsvOptions }[] };
}

interface CsvOptions {
  skip: string;
  header: string[];
  encoding: string;
  separator: string;
  quote: string;
  comment: string;
}

interface Problem {
  message: string;
  kind?: string;
  step?: string;
  position?: string;
  line?: string;
  /** The last traced results and log lines before the failure. */
  trace?: { step: string; json: string }[];
  logs?: LogLine[];
  /** The .proto file that is at fault. The page adds this. */
  proto?: WorkFile;
}

type Fate = "used" | "filtered" | "unmatched" | "duplicates" | "rejected";

interface StepReport extends Record<Fate, string> {
  step: string;
  recordsIn: string;
  recordsOut: string;
  trace: string[];
}

interface LogLine {
  step: string;
  text: string;
}

interface RunReport {
  recordsIn: string;
  recordsOut: string;
  rejectedInput: string;
  steps: StepReport[];
  tables: { steps: StepReport[] }[];
  outputs: { name: string; records: string }[];
  warnings: { step: string; message: string }[];
  totals: { name: string; json: string }[];
  logs: LogLine[];
}

interface RunResponse {
  outputs: { name: string; json?: string; csv?: string }[];
  report: RunReport;
}

/** Records to show: an output, or a step's trace. */
interface View {
  key: string;
  label: string;
  /** Each record as JSON. A trace has only some of the `count`. */
  lines: string[];
  count: number;
  /** The output's name. A trace has none. */
  output?: string;
}

/** The part of JSON Schema that pipeline.schema.json uses. */
interface Schema {
  $ref?: string;
  definitions?: Record<string, Schema>;
  description?: string;
  type?: string | string[];
  enum?: string[];
  properties?: Record<string, Schema>;
  additionalProperties?: Schema | false;
  items?: Schema;
  allOf?: Schema[];
  anyOf?: Schema[];
  not?: Schema;
  then?: Schema;
  else?: Schema;
}

/** A step, a function or a total in the reference. */
interface Topic {
  family: string;
  signature: string;
  description: string;
  examples: string[];
}

interface Reference {
  schema: Schema;
  steps: Topic[];
  functions: Topic[];
}
