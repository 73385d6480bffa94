// Copies three jobs from the playground as each of the targets in its arguments. It prints JSON:
// for each job, its `snippets` and the `results` that the page showed.
import assert from "node:assert/strict";
import { startBrowser, startPlayground, User } from "./harness.mjs";

// It would end a literal or a here-document, or run a command, if it weren't quoted well.
const AWKWARD = `"""' \`id\` $(exit 3) \${x} \\u0022 \\ %s */ é 😀 \u2028 \uFEFF\nEND\nREQUEST\n)`;
const CONTROLS = "\t\u001b[0m\u0003\u0085";
const TABLE = `it's a "$table"`;

/** @param {User} user */
async function writeAwkwardJob(user) {
  const pipeline = {
    params: { note: "", keys: "", least: 0, anything: null },
    required_params: "salt",
    steps: [
      { join: { table: TABLE, key: "sku" } },
      { route: { "set aside": 'sku == "0452"' } },
      { map: { set: { note: "$note", keys: "$keys", least: "$least", anything: "$anything" } } },
      { map: { set: { digest: "hmac_sha256(sku, $salt)" } } },
    ],
  };
  // More than one constant of Java can hold.
  const filler = Array.from({ length: 4000 }, (_, n) => `x${n},a row without a match\n`).join("");
  const cell = `"${AWKWARD.replaceAll('"', '""')}"`;
  await user.runs(JSON.stringify(pipeline, null, 1), `sku,text\n0451,${cell}\n0452,\n${filler}`);
  await user.choosesTab(TABLE);
  await user.writes("input", `sku\tcode\n0451\t"${CONTROLS}"\n0452\tb\n`);
  await user.choosesTab("Parameters");
  const texts = JSON.stringify({ note: AWKWARD, keys: CONTROLS, anything: "12", salt: "007" });
  await user.writes("input", `{"least": 19.90,\n${texts.slice(1)}`);
}

const browser = await startBrowser();
const playground = await startPlayground("--timeout", "60s");
try {
  const user = await User.arrive(browser, playground.url);
  const preparations = {
    plain: () => {},
    typed: () => user.opensExample("invoices"),
    awkward: () => writeAwkwardJob(user),
  };
  const jobs = {};
  for (const [name, prepare] of Object.entries(preparations)) {
    await prepare();
    assert.equal(await user.page.textContent("#error-text"), "");
    jobs[name] = { results: await user.downloads("JSON Lines"), snippets: {} };
    for (const target of process.argv.slice(2))
      jobs[name].snippets[target] = await user.copiesAs(target);
  }
  const { text, note, code, keys } = JSON.parse(jobs.awkward.results);
  assert.deepEqual([text, note, code, keys], [AWKWARD, AWKWARD, CONTROLS, CONTROLS]);
  await user.leave();
  console.log(JSON.stringify(jobs));
} finally {
  playground.stop();
  await browser.close();
}
