// What is particular to the Node client. test_clients.py runs this where it is installed.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readdirSync } from "node:fs";
import { resolve } from "node:path";
import { Readable } from "node:stream";
import { afterEach, beforeEach, test } from "node:test";
import { setTimeout } from "node:timers/promises";
import { create } from "@bufbuild/protobuf";
import * as sluice from "sluice-client";

const COUNT = "- aggregate: {totals: {n: count()}}";
const ENDLESS = "- filter_js: r => { for (;;); }";
const LARGE = { keep: true, text: "x".repeat(1000) };
let server;
let client;

function serve(...flags) {
  server = spawn(process.env.SLUICE, ["serve", "--listen", process.env.SLUICE_ADDRESS, ...flags]);
}

async function stop() {
  server.kill("SIGKILL");
  await once(server, "exit");
}

function* repeat(count, record = LARGE) {
  while (count-- > 0) yield record;
}

beforeEach(() => {
  serve("--config", "config");
  client = new sluice.Client({ connectTimeout: 20_000 });
});
afterEach(async () => {
  client.close();
  await stop();
});

test("values survive", async () => {
  const record = {
    id: 2n ** 80n,
    safe: 2 ** 53 - 1,
    price: 19.9,
    text: "12345678901234567890 é\n\ud800",
    huge: new sluice.JsonNumber("1e400"),
  };
  assert.deepEqual((await client.transform("- none", [record])).records, [record]);
  for (const v of [NaN, Infinity, new Map(), new Date(NaN), () => 1])
    await assert.rejects(client.transform("- none", [{}, { v }]), /record 2/);
});

test("every form of pipeline and records", async () => {
  const typed = create(sluice.PipelineSchema, {
    steps: [{ operation: { case: "filter", value: { where: "n > 1" } } }],
  });
  for (const pipeline of ["large", "- filter: n > 1", { steps: [{ filter: "n > 1" }] }, typed]) {
    for (const records of [
      [{ n: 1 }, { n: 2 }],
      { n: 2 },
      [Buffer.from('{"n": 2}')],
      Buffer.from('[{"n": 1}, {"n": 2}]'),
    ]) {
      assert.deepEqual((await client.transform(pipeline, records)).records, [{ n: 2 }]);
    }
  }
  await assert.rejects(client.transform("- none", Promise.resolve([])), /is a Promise/);
  for (const wrong of [null, "{}"])
    await assert.rejects(client.transform("- none", wrong), /must be an iterable/);
});

test("JSON.stringify keeps the digits of long numbers as text, and stringify as numbers", async () => {
  const json = '{"id":9007199254740993,"in":{"ids":[1,-9007199254740993]},"__proto__":1e400,"n":2}';
  const { records } = await client.transform("- none", Buffer.from(json));
  assert.equal(
    JSON.stringify(records),
    '[{"id":"9007199254740993","in":{"ids":[1,"-9007199254740993"]},"__proto__":"1e400","n":2}]',
  );
  assert.equal(sluice.stringify(records), `[${json}]`);
  assert.deepEqual(records[0].in, { ids: [1, -9007199254740993n] });
  const again = await client.transform("- none", records, { resultType: sluice.RawJson });
  assert.deepEqual(again.records, [Buffer.from(json)]);
});

test("a signal ends a call", async () => {
  await assert.rejects(client.transform(ENDLESS, [{}], { signal: AbortSignal.timeout(300) }), {
    name: "TimeoutError",
  });
  await assert.rejects(client.open(ENDLESS, { signal: AbortSignal.timeout(300) }).transform([{}]), {
    name: "TimeoutError",
  });
});

async function warningsOf(action) {
  const lines = [];
  const note = ({ name, message }) => name === "SluiceWarning" && lines.push(message);
  process.on("warning", note);
  await action();
  await setTimeout(0);
  process.off("warning", note);
  return lines;
}

test("the oldest of a thousand warnings is forgotten", async () => {
  const lines = await warningsOf(async () => {
    for (const number of [...Array(1001).keys(), 1000, 1, 0])
      await client.transform(`- map: {remove: key${number}}`, [{ [`Key${number}`]: 1 }]);
  });
  assert.equal(lines.length, 1002);
  assert.match(lines.at(-1), /`key0`/);
});

test("200 megabytes in flat memory", async () => {
  const before = process.resourceUsage().maxRSS;
  let count = 0;
  for await (const record of client.stream("- filter: keep", repeat(200_000))) {
    if (record.keep && count++ === 0) await setTimeout(1000);
  }
  assert.equal(count, 200_000);
  assert.ok(
    process.resourceUsage().maxRSS - before < 128 * 1024,
    `${process.resourceUsage().maxRSS - before} KiB`,
  );
});

test("a broken source leaves no report, and leaving the loop ends the source", async () => {
  async function* broken() {
    yield* repeat(1000);
    throw new RangeError("mine");
  }
  const results = client.stream(COUNT, broken());
  await assert.rejects(results[Symbol.asyncIterator]().next(), RangeError);
  assert.throws(() => results.report, sluice.SluiceError);

  const endless = repeat(1e7);
  for await (const record of client.stream("- none", endless)) if (record) break;
  await setTimeout(500);
  assert.ok(endless.next().done);
});

test("data sets take turns", async () => {
  const session = client.open(COUNT);
  const results = await Promise.all(
    [0, 1, 2].map((n) => session.transform(repeat(n), { id: `${n}` })),
  );
  assert.deepEqual(
    results.map(({ records, report }) => `${records[0].n}${report.id}`),
    ["00", "11", "22"],
  );
  session.close();
});

test("an idle source holds no record back, and a stream of bytes is one text", async () => {
  async function* source() {
    yield {};
    await new Promise(() => {});
  }
  for await (const record of client.stream("- none", source())) if (record) break;
  const bytes = Readable.from([Buffer.from('[{}, {"a"'), Buffer.from(": 1}]")], {
    objectMode: false,
  });
  assert.deepEqual((await client.transform(COUNT, bytes)).records, [{ n: 2 }]);
});

test("a poll may be a Map, and its arrays may be reused at once", async () => {
  const poll = new Map([
    ["b", [{ n: 1 }]],
    ["a", Buffer.from('{"n": 2}')],
  ]);
  const session = client.open("- none", { sources: poll.keys() });
  const sent = session.send(new sluice.BySource(poll));
  poll.get("b").length = 0;
  assert.deepEqual((await sent).records, [{ n: 1 }, { n: 2 }]);
  session.close();
});

test("mistakes with sources", async () => {
  assert.throws(() => client.open("- none", { sources: "ab" }), /`sources` takes a list/);
  assert.throws(() => new sluice.BySource([{ n: 1 }]), /pairs/);
  const session = client.open("- none", { sources: ["a", "b"] });
  await assert.rejects(session.send([], { idle: "ab" }), /`idle` takes a list/);
  await assert.rejects(
    session.send(new sluice.BySource({ a: [{}], b: [{ n: NaN }] })),
    /record 1 of b/,
  );
});

test("mistakes with server files", () => {
  assert.throws(() => new sluice.ServerFile("/a", "xml"), /"xml" is not a file format/);
  for (const serverOutputs of ["/a", new sluice.ServerFile("/a"), new Map([["", "/a"]])])
    assert.throws(() => client.open("- none", { serverOutputs }), /takes an object/);
});

test("a call that is given up writes no file", async () => {
  await stop();
  mkdirSync("out");
  serve("--write-files", "out");
  await client.listPipelines();
  for (const name of ["Error", "AbortError", "DeadlineError", "UnavailableError"]) {
    for (let round = 0; round < 5; round++) {
      const controller = new AbortController();
      const session = client.open("- none", {
        serverOutputs: { "": resolve("out/half.jsonl") },
        signal: controller.signal,
        timeout: name === "DeadlineError" ? 80 : undefined,
      });
      async function* stalling() {
        yield LARGE;
        await setTimeout(50);
        if (name === "Error") throw new Error("the source failed");
        if (name === "AbortError") controller.abort();
        if (name === "UnavailableError") session.close();
        await new Promise(() => {});
      }
      await assert.rejects(session.transform(stalling()), { name });
    }
  }
  await setTimeout(200);
  assert.deepEqual(readdirSync("out"), []);
});

test("a shutdown lets a slow consumer finish", async () => {
  let count = 0;
  const exited = once(server, "exit");
  for await (const record of client.stream("- sort: keep", repeat(3000))) {
    if (record && count++ === 0) server.kill("SIGTERM");
    if (count % 500 === 0) await setTimeout(300);
  }
  assert.deepEqual([count, await exited], [3000, [0, null]]);
  serve();
});
