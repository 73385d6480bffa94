// Prints a row for each way in which a Node service may hold its records.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { Client } from "sluice-client";

const FILTER = '- filter: status == "active" && total > 100';
const TOTAL = "- aggregate: {by: status, totals: {spent: sum(total)}}";
const client = new Client();
const isKept = (r) => r.status === "active" && r.total > 100;

async function milliseconds(work) {
  const samples = [];
  let count;
  while (samples.length < 3) {
    const start = performance.now();
    count = (await work()).length;
    samples.push(performance.now() - start);
  }
  return [samples.sort((a, b) => a - b)[1], count];
}

async function compare(name, loop, pipeline, records) {
  const [plain, expected] = await milliseconds(loop);
  const [called, count] = await milliseconds(
    async () => (await client.transform(pipeline, records)).records,
  );
  assert.equal(count, expected);
  console.log(
    `| Node | ${name} | ${plain.toFixed(0)} ms | ${called.toFixed(0)} ms | ${(plain / called).toFixed(2)} |`,
  );
}

const text = Buffer.from(readFileSync(process.argv[2], "utf8").split("\n", 100_000).join("\n"));
const lines = () => text.toString().split("\n");

function total() {
  const spent = new Map();
  for (const line of lines()) {
    const r = JSON.parse(line);
    spent.set(r.status, (spent.get(r.status) ?? 0) + r.total);
  }
  return [...spent];
}

function filter() {
  const kept = [];
  for (const line of lines()) {
    const r = JSON.parse(line);
    if (isKept(r)) kept.push(r);
  }
  return kept;
}

await compare("total, from JSON text", total, TOTAL, text);
await compare("filter, from JSON text", filter, FILTER, text);
const records = lines().map((line) => JSON.parse(line));
await compare("filter, from objects", () => records.filter(isKept), FILTER, records);
