// The folders of examples/ that the menu offers.
import { fetchText } from "./server.js";

/**
 * Of the `files`, the first has the records. Each other is a .proto file, or the table of its name.
 * @type {Record<string, {title: string, files: string[], params?: string}>}
 */
export const EXAMPLES = {
  orders: { title: "Spending by customer", files: ["orders.jsonl", "customers.jsonl"] },
  crm: { title: "Contact tidy-up", files: ["contacts.jsonl"] },
  forecast: { title: "Hourly arrays to days", files: ["response.json"] },
  prices: { title: "A price list in CSV", files: ["orders.csv", "prices.csv"] },
  invoices: {
    title: "Invoices with protobuf types",
    files: ["orders.jsonl", "customers.jsonl", "shop.proto"],
  },
  webhooks: { title: "Webhooks to sales orders", files: ["orders.jsonl", "products.jsonl"] },
  logs: {
    title: "Logs without personal data",
    files: ["logs.jsonl"],
    params: '{"salt": "only-an-example"}\n',
  },
  reconciliation: {
    title: "Payments against invoices",
    files: ["payments.jsonl", "invoices.jsonl", "rates.jsonl"],
  },
  queue: { title: "Calls for each minute", files: ["events.jsonl"] },
};

/**
 * @param {string} id
 * @returns {Promise<Work>}
 */
export async function loadExample(id) {
  const { title, files, params = "" } = EXAMPLES[id];
  /** @type {(name: string, index: number) => Promise<WorkFile>} */
  const load = async (name, index) => {
    const text = await fetchText(`examples/${id}/${name}`);
    if (index < 2) return { kind: index === 0 ? "pipeline" : "records", name: "", text };
    if (name.endsWith(".proto")) return { kind: "proto", name, text };
    return { kind: "table", name: name.split(".")[0], text };
  };
  const loaded = await Promise.all(["pipeline.yaml", ...files].map(load));
  return { id, title, files: [...loaded, { kind: "params", name: "", text: params }] };
}
