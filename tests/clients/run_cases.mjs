import { createInterface } from "node:readline";
import { Client, JsonNumber, parse, SluiceError, stringify } from "sluice-client";

const parseNumber = (text) => new JsonNumber(text);
const mapValues = (object, change) =>
  Object.fromEntries(Object.entries(object).map(([name, list]) => [name, list.map(change)]));

function decode(text) {
  const record = parse(text, parseNumber);
  // JavaScript would move names such as "10".
  return stringify(record) === text ? record : Buffer.from(text);
}

const client = new Client({ parseNumber });
for await (const line of createInterface({ input: process.stdin })) {
  const { source, params, inputs } = JSON.parse(line);
  const { "": records, ...tables } = mapValues(inputs, decode);
  const results = client.stream(source, records, { tables, params: parse(params) });
  const main = [];
  const answer = {};
  try {
    for await (const record of results) main.push(record);
    answer.warnings = results.report.warnings.map((warning) => warning.message).join("\n");
  } catch (error) {
    if (!(error instanceof SluiceError)) throw error;
    answer.error = error.message;
  }
  console.log(
    JSON.stringify({ ...answer, outputs: mapValues({ "": main, ...results.outputs }, stringify) }),
  );
}
