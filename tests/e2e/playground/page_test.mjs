// The playground's page, as a user meets it. test_playground.py runs this.
/* global document, getComputedStyle, DataTransfer */
import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { after, test } from "node:test";
import { DESKTOP, PHONE, startBrowser, startPlayground, User } from "./harness.mjs";

const browser = await startBrowser();
const playground = await startPlayground("--timeout", "60s");
after(async () => {
  playground.stop();
  await browser.close();
});

/** @type {(name: string, body: (user: User, page: User["page"]) => Promise<void>, device?: object) => void} */
function visit(name, body, device = DESKTOP) {
  test(name, async () => {
    const user = await User.arrive(browser, playground.url, device);
    await body(user, user.page);
    await user.leave();
  });
}

const example = (path) => readFile(new URL(`../../../examples/${path}`, import.meta.url), "utf8");
const jsonLines = (length, make) =>
  Array.from({ length }, (_, i) => `${JSON.stringify(make(i + 1))}\n`).join("");
const markedLines = (page, editor) =>
  page.locator(`#${editor} .wrong .CodeMirror-linenumber`).allInnerTexts();

visit("work outlasts a reload and an arrow key on the menu", async (user, page) => {
  await user.writes("input", '{"customer_id": 1, "status": "active", "total": 500}');
  await user.choosesTab("Table customers");
  await user.writes("input", '{"id": 1, "name": "Mine", "tier": "free"}');
  await user.putsCursor("pipeline");
  await page.keyboard.type("# last");
  await user.reloads();
  await user.sees("#output", "Mine");
  assert.match(await user.textOf("pipeline"), /# last$/);

  await page.press("#menu", "ArrowDown");
  await user.sees("#output", "Fjord Bikes");
  await user.writes("pipeline", "- limit: 1");
  assert.deepEqual(await page.locator("#menu optgroup:first-child option").allInnerTexts(), [
    "Spending by customer (edited)",
    "Spending by customer (edited) 2",
  ]);
  await page.press("#menu", "ArrowUp");
  await user.sees("#output", "Mine");

  page.once("dialog", (dialog) => dialog.accept());
  await user.clicks("Delete");
  await user.sees("#ledger", "1:limit");
  await user.reloads();
  await user.sees("#ledger", "1:limit");
  assert.equal(await page.locator("#menu optgroup:first-child option").count(), 1);
});

visit("two tabs don't overwrite each other's work", async (user) => {
  await user.writes("pipeline", "- limit: 1");
  const other = await user.anotherTab();
  await other.writes("pipeline", "- limit: 2");
  await other.reloads();
  await other.sees("#output-tabs", "Result (2)");
  await user.writes("pipeline", "- limit: 3");
  await Promise.all([user.reloads(), other.reloads()]);
  await user.sees("#output-tabs", "Result (3)");
  await other.sees("#output-tabs", "Result (2)");
});

visit("each input has its own undo", async (user, page) => {
  await user.putsCursor("input");
  await page.keyboard.type("{}");
  await user.choosesTab("Table customers");
  await user.putsCursor("input");
  await page.keyboard.press("Control+z");
  assert.equal(await user.textOf("input"), await example("orders/customers.jsonl"));
  await user.choosesTab("Records");
  await user.putsCursor("input");
  await page.keyboard.press("Control+z");
  assert.equal(await user.textOf("input"), await example("orders/orders.jsonl"));
});

visit(
  "a long input has all its line numbers, and draws only those in sight",
  async (user, page) => {
    await user.runs(
      "- limit: 1",
      jsonLines(6000, (n) => ({ n })),
    );
    await user.putsCursor("input");
    await page.keyboard.type('{"n": 0}');
    await user.sees("#input .CodeMirror-linenumber", "6001");
    assert((await page.locator("#input .CodeMirror-line").count()) < 100);
  },
);

visit("steps, fields, values and functions are completed", async (user, page) => {
  const offers = async (text) => {
    await user.writes("pipeline", text);
    await user.putsCursor("pipeline");
    await page.keyboard.press("Control+Space");
    const names = await page.locator(".CodeMirror-hint b").allInnerTexts();
    await page.keyboard.press("Escape");
    return names;
  };
  assert.deepEqual(await offers("on_"), ["on_error"]);
  assert.deepEqual(await offers("on_error: "), ["fail", "reject"]);
  assert.deepEqual(await offers("- filter:\n    "), ["where", "otherwise"]);
  assert.deepEqual(await offers("steps:\n- none\n- join: {table: t, table_"), ["table_key"]);
  assert.deepEqual(await offers("[join: {kind: le"), ["left"]);
  assert.deepEqual(await offers("- each:\n    steps:\n      - ded"), ["dedupe"]);
  assert.deepEqual(await offers("- aggregate: {totals: {n: count_"), ["count_distinct(x)"]);
  assert.deepEqual(await offers("- map: {set: {na"), []);

  // An open list ignores keys from each letter until the next frame.
  const types = async (text) => {
    await page.keyboard.type(text);
    await page.evaluate(() => new Promise(globalThis.requestAnimationFrame));
  };
  await user.writes("pipeline", "");
  await types("- agg");
  await user.sees(".CodeMirror-hint", "aggregate");
  await page.keyboard.press("Enter");
  await types("{by: {a: upp");
  await user.sees(".CodeMirror-hint", "in upper case");
  await page.keyboard.press("Enter");
  assert.equal(await user.textOf("pipeline"), "- aggregate: {by: {a: upper(");
});

test("a slow run is shown as running, and its end is explained", async (context) => {
  const hasty = await startPlayground("--timeout", "2s", "--script-timeout", "60s");
  context.after(hasty.stop);
  const user = await User.arrive(browser, hasty.url);
  const ended = user.writes("pipeline", "- filter_js: r => { for (;;); }");
  await user.sees("#status", /Running for \d s/);
  await user.page.waitForFunction(
    () => getComputedStyle(document.querySelector("section.result")).opacity < 0.5,
  );
  await ended;
  await user.sees("#error", /stopped after 2s.*--timeout/);
  assert.equal(await user.page.locator("#output td").count(), 0);
  await user.leave();
});

test("an edit cancels the run that it replaces", async (context) => {
  const patient = await startPlayground("--timeout", "60s", "--script-timeout", "60s");
  context.after(patient.stop);
  const user = await User.arrive(browser, patient.url);
  const slow = user.page.waitForRequest("**/run?*");
  const ended = user.writes("pipeline", "- filter_js: r => { for (;;); }");
  await user.sees("#status", /Running for \d s/);
  await Promise.all([ended, user.writes("pipeline", "- limit: 1")]);
  assert.match((await (await (await slow).response()).json()).problem.message, /cancel/i);
  await user.sees("#output-tabs", "Result (1)");
  await user.leave();
});

visit("every row and field can be reached and downloaded", async (user) => {
  const wide = Object.fromEntries(Array.from({ length: 260 }, (_, i) => [`f${i + 1}`, i]));
  const records = jsonLines(250, (n) => (n === 1 ? wide : { f1: `row ${n}` }));
  await user.runs("- none", records);
  await user.sees("#field-pager", "1–50 of 260 fields");
  await user.clicks("Last fields");
  await user.sees("#output th", "f260");
  await user.clicks("Next rows");
  await user.clicks("Next rows");
  await user.sees("#row-pager", "201–250 of 250 rows");
  await user.sees("#output td", "row 250");
  assert.equal(await user.downloads("JSON Lines"), records);

  await user.runs("- none", '{"id": 9007199254740993, "note": "=1+1"}');
  assert.equal(await user.downloads("CSV"), "id,note\n9007199254740993,'=1+1\n");
});

visit("a record error marks its step and its record", async (user, page) => {
  const pipeline = "steps:\n  - none\n  - name: doubled\n    map: {set: {m: n * 2}}\n";
  await user.runs(pipeline, '[\n{"n": 1, "a": {"b": "}"}}, {"n": 2},\n{\n"n": "x"\n}\n]');
  assert.deepEqual(await markedLines(page, "pipeline"), ["3"]);
  assert.deepEqual(await markedLines(page, "input"), ["3", "4", "5"]);
  await user.sees("#ledger .wrong", "2:doubled");

  await user.writes("pipeline", `csv: {skip: 1}\n${pipeline}`);
  await user.writes("input", 'A title\nn,note\n1,"two ""\nlines"\n\n2,27"\nx,\n4,\n');
  assert.deepEqual(await markedLines(page, "input"), ["7"]);

  await user.writes("input", "A title\nn\n1\n");
  assert.equal(await page.locator("main .wrong").count(), 0);

  await user.writes("pipeline", "steps:\n  - filter: total = 1\n");
  await user.sees("#error", "write `==`");
  assert.deepEqual(await markedLines(page, "pipeline"), ["2"]);
});

visit("an error in a table marks the table's row", async (user, page) => {
  await user.runs("- join: {table: t, key: n + 1}", '{"n": 1}');
  await user.choosesTab("Table t");
  for (const rows of ['{"n": 1}\n\n{"n": "x"}', '{"n": 1}\n\n{"n": oops}']) {
    await user.writes("input", rows);
    await user.sees("[role=tab].wrong", "Table t");
    assert.deepEqual(await markedLines(page, "input"), ["3"]);
  }
  await user.writes("input", '{"n": 1}\n\n{"n": "x"}');
  await user.writes(
    "pipeline",
    "tables:\n  u:\n    from: t\n    steps:\n      - map: {set: {m: n * 2}}\nsteps: [append: u]",
  );
  assert.deepEqual(await markedLines(page, "pipeline"), ["5"]);
  assert.deepEqual(await markedLines(page, "input"), ["3"]);
});

visit(
  "on a phone, the error is on the screen and leads to its record",
  async (user, page) => {
    await user.runs(
      "- map: {set: {m: n * 2}}",
      jsonLines(300, (n) => ({ n: n === 200 ? "x" : n })),
    );
    const isOnScreen = async (selector) => {
      const { y, height } = await page.locator(selector).boundingBox();
      return y >= 0 && y + height <= PHONE.viewport.height;
    };
    assert(await isOnScreen("#error"));
    await user.clicks("Go to the record");
    assert(await isOnScreen("#input .CodeMirror-code .wrong"));
    assert.deepEqual(await markedLines(page, "input"), ["200"]);
    await user.reloads();
    await user.sees("#error", "position 200");
    await user.opensExample("reconciliation");
    assert(
      await page.evaluate(
        (width) => document.documentElement.scrollWidth <= width,
        PHONE.viewport.width,
      ),
    );
  },
  PHONE,
);

visit("tabs keep the focus and follow the arrow keys", async (user, page) => {
  const chosen = "[role=tab][aria-selected=true]:focus";
  await user.choosesTab("Records");
  for (const [key, tab] of [
    ["ArrowRight", "Table customers"],
    ["End", "Parameters"],
    ["ArrowRight", "Records"],
  ]) {
    await page.keyboard.press(key);
    await user.sees(chosen, tab);
  }
  await user.choosesTab("Result");
  await page.keyboard.press("ArrowLeft");
  await user.sees(chosen, "rejects");
  await user.writes("pipeline", `${await user.textOf("pipeline")}# A run must not take the focus.`);
  await user.sees(chosen, "rejects");
  await user.sees("#output", "unlike types");
  await page.locator("#ledger button", { hasText: "1:filter" }).click();
  await user.sees("#output", "9007199254740993");
});

visit("long names are whole, and a large group makes no tall row", async (user, page) => {
  const name = "keep_only_the_orders_that_were_paid_for_in_full_before_the_end_of_";
  const steps = [`{name: ${name}march, none: {}}`, `{name: ${name}april, group: kind}`];
  await user.runs(
    `[${steps}]`,
    jsonLines(3000, (n) => ({ kind: "a", n })),
  );
  const isWhole = await page
    .locator("#ledger .step")
    .evaluateAll((cells) => cells.map((cell) => cell.scrollWidth <= cell.clientWidth));
  assert.deepEqual(isWhole, [true, true]);
  const row = page.locator("#output tr").nth(1);
  assert((await row.boundingBox()).height < 120);
  await page.getByRole("button", { name: "Show all" }).click();
  await user.sees("#output td", '"n":3000');
  assert((await row.boundingBox()).height < 300);
});

visit("the ledger's numbers have the contrast that WCAG AA asks for", async (user, page) => {
  const luminance = (color) => {
    const [red, green, blue] = color
      .match(/\d+/g)
      .map((part) => (part <= 10 ? part / 3294 : ((part / 255 + 0.055) / 1.055) ** 2.4));
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05;
  };
  const colorsOf = (node) => {
    let filled = node;
    while (getComputedStyle(filled).backgroundColor.startsWith("rgba")) filled = filled.parentNode;
    return [node.className, getComputedStyle(node).color, getComputedStyle(filled).backgroundColor];
  };
  const seen = new Set();
  for (const [id, colorScheme] of [
    ["crm", "light"],
    ["orders", "light"],
    ["crm", "dark"],
    ["orders", "dark"],
  ]) {
    await page.emulateMedia({ colorScheme });
    await user.opensExample(id);
    for (const number of await page.locator(".bar span, .counts").all()) {
      const [kind, ...colors] = await number.evaluate(colorsOf);
      const [darker, lighter] = colors.map(luminance).sort((a, b) => a - b);
      assert(lighter / darker >= 4.5, `${kind} in ${colorScheme}: ${lighter / darker}`);
      seen.add(kind);
    }
  }
  assert.equal(seen.size, 6);
});

visit("an example that loads late doesn't mix with the next", async (user, page) => {
  let release;
  const released = new Promise((resolve) => (release = resolve));
  await page.route("**/crm/contacts.jsonl", (route) => released.then(() => route.continue()));
  await page.selectOption("#menu", "crm");
  await user.opensExample("forecast");
  const arrived = page.waitForEvent("requestfinished", (request) =>
    request.url().includes("contacts"),
  );
  release();
  await arrived;
  await user.copiesAs("Go");
  assert.equal(await user.textOf("pipeline"), await example("forecast/pipeline.yaml"));
  assert.equal(await user.textOf("input"), await example("forecast/response.json"));
});

visit("a table keeps its rows when it is renamed or left out", async (user, page) => {
  await user.putsCursor("pipeline", "table: customer");
  for (const key of ["_", "x", "Backspace"]) {
    await page.keyboard.press(key);
    await user.settled();
    await user.sees("#output", "Fjord Bikes");
  }
  await user.reloads();
  await user.sees("#input-tabs", "Table customer_s");
  await user.writes("pipeline", "- none");
  await user.choosesTab("Table customer_s (unused)");
  assert.equal(await user.textOf("input"), await example("orders/customers.jsonl"));
});

visit("the page leads to `sluice run` and to the steps and functions", async (user, page) => {
  assert.match(await user.copiesAs("Command line"), /^sluice run pipeline.yaml /m);
  await user.clicks("Steps and functions");
  await page.keyboard.type("dedupe");
  await page.locator("#topics summary", { hasText: /^dedupe/ }).click();
  await user.sees("#topics details[open] pre", "pipeline:");
  await user.sees("#topics details[open] p", /^by: /);
  await page.fill("#search", "pad_st");
  await user.sees("#topics", "pad_start(s: text");
});

visit("every example runs", async (user, page) => {
  const ids = await page
    .locator("#menu option")
    .evaluateAll((all) => all.map(({ value }) => value));
  for (const id of ids.reverse()) {
    await user.opensExample(id);
    assert.equal(await user.textOf("pipeline"), await example(`${id}/pipeline.yaml`));
    assert.match(await page.innerText("#status"), /in, [1-9]\d* out/, id);
  }
});

visit("a failed run shows its trace and its scripts' log lines", async (user, page) => {
  const script = `r => { console.log("saw", r.n); return r.n < 3 || r.absent.field }`;
  await user.runs(
    `- map: {set: {tens: n * 10}}\n- filter_js: |\n    ${script}`,
    jsonLines(3, (n) => ({ n })),
  );
  await user.sees("#error", "step 2 (filter_js), position 3");
  assert.deepEqual(
    await page.locator("#notes li").allTextContents(),
    [1, 2, 3].map((n) => `2:filter_js loggedsaw ${n}`),
  );
  await user.sees("#shown", "Traced before the failure");
  await user.sees("#output-tabs", "After 1:map (3)");
  await user.sees("#output", "30");
  await page.locator("#ledger").getByText("2:filter_js").click();
  await user.sees("#output-tabs", "After 2:filter_js (2)");
});

visit("it says that a table is still empty", async (user, page) => {
  await user.runs("- append: archive", '{"n": 1}');
  await user.sees("#notes", /Table archive\s*is empty/);
  await user.choosesTab("Table archive");
  await user.writes("input", '{"n": 2}');
  assert.ok(await page.isHidden("#notes"));
});

visit("of files opened together, none replaces another", async (user, page) => {
  await user.runs("- none", "");
  const file = (name) => ({ name, mimeType: "", buffer: Buffer.from(`file\n${name}\n`) });
  await page.setInputFiles("#picker", [file("sales.csv"), file("shops.csv")]);
  await user.sees("#notice", "shops.csv was not opened");
  await user.sees("#output", "sales.csv");
});

visit("a missing parameter leads to the parameters", async (user, page) => {
  await user.runs("{required_params: least, steps: [filter: n > $least]}", '{"n": 1} {"n": 3}');
  await user.clicks("Go to the parameters");
  await page.keyboard.type('{"least": 2}');
  await user.sees("#status", "2 in, 1 out");
});

visit("it opens CSV in the pipeline's encoding", async (user) => {
  const latin = Buffer.from("sku;name\r\n0451;Café\r\n", "latin1");
  await user.runs("- none", "");
  await user.opensFile("prices.csv", latin);
  await user.sees("#notice", "prices.csv is not text in UTF-8");
  await user.clicks("Close");
  await user.writes("pipeline", "{csv: {encoding: windows-1252}, steps: [none]}");
  await user.opensFile("prices.csv", latin);
  await user.sees("#output", '"0451""Café"');
  await user.opensFile("excel.csv", Buffer.from("\uFEFFname\nLumière\n", "utf16le"));
  await user.sees("#output", "Lumière");
});

visit("it takes .proto files, and imports none from the server's disk", async (user, page) => {
  const order = (path) =>
    `syntax = "proto3";\nimport "${path}";\nmessage Order { Money total = 1; }`;
  await user.runs(
    "{types: {input: Order}, steps: [filter: total.cent > 1]}",
    '{"total": {"cents": 2}}',
  );
  await user.opensFile(
    "order.proto",
    order(new URL("../../../examples/invoices/shop.proto", import.meta.url).pathname),
  );
  await user.sees("#error", "can't find the import");
  assert.deepEqual(await markedLines(page, "input"), ["2"]);
  await user.writes("input", order("common/money.proto"));
  await user.opensFile("money.proto", 'syntax = "proto3"; message Money { int64 cents = 1; }');
  await user.sees("#error", "did you mean `cents`");
  await user.writes("pipeline", "{types: {input: Order}, steps: [filter: total.cents > 1]}");
  await user.sees("#output", '{"cents":2}');
});

visit("markup in a dropped file, a name or an error stays text", async (user, page) => {
  const markup = "<script>alert(1)</script><img src=x onerror=alert(1)>";
  await user.runs(`[{name: "${markup}", filter: absent != 1}, append: "${markup}"]`, "");
  const dataTransfer = await page.evaluateHandle(
    (text) => {
      const data = new DataTransfer();
      data.items.add(new File([text], "records.json"));
      return data;
    },
    `\uFEFF${JSON.stringify({ [markup]: markup })}`,
  );
  await page.dispatchEvent("#input", "drop", { dataTransfer });
  for (const part of ["#output td", "#output th", "#ledger", "#input-tabs", "#notes"])
    await user.sees(part, markup);
  assert.equal(await page.locator("body script, body img").count(), 0);
  await user.writes("pipeline", `- filter: ${markup}`);
  await user.sees("#error", markup);
  assert.equal(await page.locator("body script, body img").count(), 0);
});
