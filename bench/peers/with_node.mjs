// Runs a workload as a plain Node.js loop, and prints the seconds that it took after start-up.
import { closeSync, createReadStream, openSync, writeSync } from "node:fs";
import { createInterface } from "node:readline";

const [workload, source, target] = process.argv.slice(2);
const start = performance.now();
const file = openSync(target, "w");
let pending = "";

function emit(record) {
  pending += JSON.stringify(record) + "\n";
  if (pending.length < 65536) return;
  writeSync(file, pending);
  pending = "";
}

function each(path, visit) {
  const lines = createInterface({ input: createReadStream(path) });
  lines.on("line", (line) => visit(JSON.parse(line)));
  return new Promise((resolve) => lines.on("close", resolve));
}

async function fold(keyOf, add) {
  const groups = new Map();
  await each(source, (r) => groups.set(keyOf(r), add(groups.get(keyOf(r)), r)));
  for (const result of groups.values()) emit(result);
}

const filter = () => each(source, (r) => r.status === "active" && r.total > 100 && emit(r));

const workloads = {
  filter,
  filter_js: filter,
  foreach_js: () => each(source, (r) => emit({ ...r, net: r.total * 0.9 })),
  map: () =>
    each(source, (r) => {
      r.net = r.total * 0.9;
      r.products = r.lines.map((line) => line.product_name).join(", ");
      emit(r);
    }),
  async join() {
    const customers = new Map();
    await each("customers.ndjson", ({ user_id, ...rest }) => customers.set(user_id, rest));
    await each(
      source,
      (r) => customers.has(r.customer_id) && emit(Object.assign(r, customers.get(r.customer_id))),
    );
  },
  total: () =>
    fold(
      (r) => r.customer_id,
      (sum, r) => ({
        customer_id: r.customer_id,
        orders: (sum?.orders ?? 0) + 1,
        spent: (sum?.spent ?? 0) + r.total,
      }),
    ),
  dedupe: () =>
    fold(
      (r) => r.email,
      (best, r) => (best && best.updated_at >= r.updated_at ? best : r),
    ),
  async sort() {
    const records = [];
    await each(source, (r) => records.push(r));
    records.sort((a, b) =>
      a.updated_at < b.updated_at ? -1 : a.updated_at > b.updated_at ? 1 : 0,
    );
    records.forEach(emit);
  },
  mixed_filter: () =>
    each(source, (r) => r.hours > 20 && r.body.includes("late refund") && emit(r)),
  mixed_total: () =>
    fold(
      (r) => r.team,
      (sum, r) => ({
        team: r.team,
        tickets: (sum?.tickets ?? 0) + 1,
        hours: (sum?.hours ?? 0) + r.hours,
      }),
    ),
};

await workloads[workload]();
writeSync(file, pending);
closeSync(file);
console.log((performance.now() - start) / 1000);
