// A job as a whole program for each client. Each prints the results as JSON Lines.
import { quote, quoteJava, quoteLines } from "./quoting.js";
import { fieldsOf } from "./records.js";

/**
 * The clients take types from generated code, which a snippet lacks, so the server must have them.
 * @param {Job} job
 * @param {string} comment What starts a comment.
 */
function typesRemark({ protos }, comment) {
  if (protos.length === 0) return "";
  return `${comment} Put the .proto files in DIR/types/, and start \`sluice serve --config DIR\`.\n`;
}

/**
 * @param {Job} job
 * @param {string} comment What starts the comment, with its indent.
 * @param {string} place Where the client has the named outputs.
 */
function outputsRemark({ plan }, comment, place) {
  if (plan.outputs.length === 0) return "";
  return `${comment} This prints the main output. The named outputs are in ${place}.\n`;
}

/** @param {Job} job */
function inputsOf({ inputs }) {
  return { tables: inputs.slice(0, -1), records: inputs[inputs.length - 1] };
}

/** @param {Job} job */
export function go(job) {
  const { tables, records } = inputsOf(job);
  const text = (/** @type {string} */ text) => quoteLines(text, " +\n\t\t");
  const input = (/** @type {Input} */ input) =>
    `sluice.From${input.format.toUpperCase()}([]byte(${text(input.text)}))`;
  const options = [
    ...tables.map((table) => `sluice.WithTable(${quote(table.name)}, ${input(table)})`),
    ...(job.params ? [`sluice.WithParams(json.RawMessage(${text(job.params)}))`] : []),
  ];
  return `${typesRemark(job, "//")}package main

import (
	"context"${job.params && '\n\t"encoding/json"'}
	"log"
	"os"

	"sluice"
)

func main() {
	client, err := sluice.NewClient()
	if err != nil {
		log.Fatal(err)
	}
	defer client.Close()

	pipeline := sluice.Source(${text(job.source)})
	records := ${input(records)}
	var options []sluice.CallOption
${options.map((option) => `\toptions = append(options, ${option})\n`).join("")}
${outputsRemark(job, "\t//", "the Summary that it returns")}	_, err = client.TransformTo(context.Background(), os.Stdout, pipeline, records, options...)
	if err != nil {
		log.Fatal(err)
	}
}
`;
}

/** @param {Job} job */
export function java(job) {
  const { tables, records } = inputsOf(job);
  const text = (/** @type {string} */ text) => quoteJava(text, " ".repeat(12));
  const input = (/** @type {Input} */ input) => `Input.${input.format}(utf8(${text(input.text)}))`;
  const settings = [
    ...tables.map((table) => `.table(${text(table.name)}, ${input(table)})`),
    ...[...fieldsOf(job.params)].map(
      ([name, json]) => `.param(${text(name)}, new RawValue(${text(json)}))`,
    ),
  ];
  const rawValue = job.params && "import com.fasterxml.jackson.databind.util.RawValue;\n";
  return `${typesRemark(job, "//")}${rawValue}import dev.sluice.*;
import java.io.IOException;
import java.nio.charset.StandardCharsets;

public class Main {
  public static void main(String[] arguments) throws IOException {
    String pipeline = ${text(job.source)};
    Input records = ${input(records)};
    var job = SluiceJob.source(pipeline)${settings.map((setting) => `\n        ${setting}`).join("")}
        .build();
    try (SluiceClient client = SluiceClient.create()) {
${outputsRemark(job, "      //", "the Summary that it returns")}      client.transformTo(job, records, System.out);
      System.out.flush();
    }
  }

  static byte[] utf8(String text) {
    return text.getBytes(StandardCharsets.UTF_8);
  }
}
`;
}

/** @param {Job} job */
export function python(job) {
  const { tables, records } = inputsOf(job);
  const text = (/** @type {string} */ text) => `(\n    ${quoteLines(text, "\n    ")}\n)`;
  const input = (/** @type {Input} */ input) =>
    input.format === "csv"
      ? `sluice.Csv(${text(input.text)}.encode())`
      : `${text(input.text)}.encode()`;
  const params = job.params ? `json.loads(${quote(job.params)}, parse_float=Decimal)` : "{}";
  return `${typesRemark(job, "#")}${job.params && "import json\nfrom decimal import Decimal\n\n"}import sluice

pipeline = ${text(job.source)}
records = ${input(records)}
tables = {}
${tables.map((table) => `tables[${quote(table.name)}] = ${input(table)}\n`).join("")}params = ${params}

with sluice.Client() as client:
    result = client.transform(pipeline, records, tables=tables, params=params, result_type=bytes)
${outputsRemark(job, "#", "result.outputs")}for record in result.records:
    print(record.decode())
`;
}

/** @param {Job} job */
export function node(job) {
  const { tables, records } = inputsOf(job);
  const text = (/** @type {string} */ text) => quoteLines(text, " +\n    ");
  const input = (/** @type {Input} */ input) =>
    input.format === "csv"
      ? `new Csv(Buffer.from(${text(input.text)}))`
      : `Buffer.from(${text(input.text)})`;
  const params = job.params ? `parse(${quote(job.params)}, (n) => new JsonNumber(n))` : "{}";
  const imports = [
    "Client",
    ...(job.inputs.some(({ format }) => format === "csv") ? ["Csv"] : []),
    ...(job.params ? ["JsonNumber", "parse"] : []),
    "RawJson",
  ];
  return `${typesRemark(job, "//")}import { ${imports.join(", ")} } from "sluice-client";

const pipeline = ${text(job.source)};
const records = ${input(records)};
const tables = {${tables.map((table) => `\n  [${quote(table.name)}]: ${input(table)},\n`).join("")}};
const params = ${params};

const result = await new Client().transform(pipeline, records, { tables, params, resultType: RawJson });
${outputsRemark(job, "//", "result.outputs")}for (const record of result.records) console.log(record.toString());
`;
}
