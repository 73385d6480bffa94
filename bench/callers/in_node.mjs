// Times each way in which a Node service may hold its records. See ../clients.py.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { create, fromBinary } from "@bufbuild/protobuf";
import { Client } from "sluice-client";
import { OrderSchema, TotalSchema } from "../../build/callers/orders_pb.js";

const [folder, count, runs, filter, total] = process.argv.slice(2);
const pipelines = { filter, total };
const client = new Client();

function keep(items, read) {
  const kept = [];
  for (const item of items) {
    const order = read(item);
    if (order.status === "active" && order.total > 100) kept.push(order);
  }
  return kept;
}

function sum(items, read) {
  const totals = new Map();
  for (const item of items) {
    const order = read(item);
    totals.set(order.status, (totals.get(order.status) ?? 0) + order.total);
  }
  return [...totals].map(([status, spent]) => ({ status, spent }));
}

async function compare(work, form, loop, records, options) {
  const call = async () => (await client.transform(pipelines[work], records, options)).records;
  const samples = [[], []];
  const counts = new Set();
  for (let run = 0; run < runs; run++) {
    for (const [side, action] of [loop, call].entries()) {
      const start = performance.now();
      counts.add((await action()).length);
      samples[side].push((performance.now() - start) / 1000);
    }
  }
  assert.equal(counts.size, 1);
  const medians = samples.map((seconds) => seconds.sort((a, b) => a - b)[runs >> 1]);
  console.log([work, form, ...medians].join("\t"));
}

function readMessages() {
  const file = readFileSync(`${folder}/orders.bin`);
  const messages = [];
  for (let end = 0; messages.length < count;) {
    const start = end + 4;
    end = start + file.readUInt32LE(end);
    messages.push(file.subarray(start, end));
  }
  return messages;
}

const text = Buffer.from(
  readFileSync(`${folder}/orders.ndjson`, "utf8").split("\n", count).join("\n"),
);
const lines = () => text.toString().split("\n");
await compare("total", "JSON text", () => sum(lines(), JSON.parse), text);
await compare("filter", "JSON text", () => keep(lines(), JSON.parse), text);

const messages = readMessages();
const parse = (bytes) => fromBinary(OrderSchema, bytes);
const sumMessages = () => sum(messages, parse).map((fields) => create(TotalSchema, fields));
const typed = (resultType) => ({ types: { input: OrderSchema }, resultType });
const form = "serialized messages";
await compare("total", form, sumMessages, messages, typed(TotalSchema));
await compare("filter", form, () => keep(messages, parse), messages, typed(OrderSchema));

const records = lines().map((line) => JSON.parse(line));
await compare("filter", "objects", () => keep(records, (record) => record), records);
