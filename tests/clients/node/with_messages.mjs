// The installed Node client with generated messages, which are beside this file.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { create, toBinary } from "@bufbuild/protobuf";
import { BySource, Client } from "sluice-client";
import { OldSchema } from "./old_pb.js";
import { CustomerSchema, InvoiceSchema, OrderSchema } from "./shop_pb.js";

const JOIN =
  "[join: {table: c, key: customer_id, table_key: id, unmatched: lost}, map: {keep: 'id, name'}]";
const id = 2n ** 64n - 1n;
const orders = [create(OrderSchema, { id, customerId: 1n }), create(OrderSchema, { id: 2n })];
const invoices = [create(InvoiceSchema, { id, name: "Jo" })];
const options = {
  tables: { c: [create(CustomerSchema, { id: 1n, name: "Jo" })] },
  resultType: InvoiceSchema,
};
const client = new Client();
after(() => client.close());

async function all(results) {
  const records = [];
  for await (const record of results) records.push(record);
  return records;
}

test("naming the result is all it takes", async () => {
  const result = await client.transform(JOIN, orders.values(), options);
  assert.deepEqual(result.records, invoices);
  assert.equal(result.outputs.lost[0].id, 2);
  assert.deepEqual(await all(client.stream(JOIN, orders, options)), invoices);
  const session = client.open(JOIN, options);
  for (let n = 0; n < 2; n++) assert.deepEqual((await session.transform(orders)).records, invoices);
  session.close();
});

test("the first part with records shows the type", async () => {
  const poll = new BySource({ a: [], b: orders });
  const results = client.stream(JOIN, poll, { ...options, sources: ["a", "b"] });
  assert.deepEqual(await all(results), invoices);
});

test("serialized messages and named outputs", async () => {
  const { records, outputs } = await client.transform(
    `{on_error: reject, steps: ${JOIN}}`,
    [Uint8Array.of(8), ...orders.map((order) => toBinary(OrderSchema, order))],
    { ...options, types: { input: OrderSchema, outputs: { lost: OrderSchema } } },
  );
  assert.deepEqual([records, outputs.lost], [invoices, orders.slice(1)]);
  assert.equal(outputs.rejects[0].position, 1);
});

test("proto2, from another file", async () => {
  const old = [create(OldSchema, { id: 5 })];
  const call = (types) =>
    client.transform("- filter: rank == 7", old, { resultType: InvoiceSchema, types });
  await assert.rejects(call({}), /give its schema as `types.input`/);
  assert.equal((await call({ input: OldSchema })).records[0].id, 5n);
});

test("mistakes", async () => {
  await assert.rejects(
    client.transform("- none", [orders[0], invoices[0]], { resultType: OrderSchema }),
    /record 2 of the input: it is no shop.v1.Order/,
  );
  await assert.rejects(
    client.transform("- none", [new Uint8Array(), null], { types: { input: OrderSchema } }),
    /record 2 of the input: it is no shop.v1.Order/,
  );
  const { problems } = await client.check("- sort: idd", { types: { input: OrderSchema } });
  assert.match(problems[0].message, /did you mean `id`/);
});
