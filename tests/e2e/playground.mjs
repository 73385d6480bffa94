// Uses the playground in Chromium, and prints the calls that it copies, as JSON.
// usage: node playground.mjs URL CHROMIUM [FOLDER FOR SCREENSHOTS]
import assert from "node:assert/strict";
import { chromium } from "playwright-core";

const [url, executablePath, screenshots] = process.argv.slice(2);
const browser = await chromium.launch({ executablePath });
try {
  const page = await browser.newPage({
    viewport: { width: 1360, height: 720 },
    permissions: ["clipboard-read", "clipboard-write"],
  });
  const troubles = [];
  page.on("pageerror", (error) => troubles.push(error));
  page.on("request", (request) => request.url().startsWith(url) || troubles.push(request.url()));
  const shows = (id, text) => page.locator(id, { hasText: text }).waitFor();
  const shoot = (name) =>
    screenshots && page.screenshot({ path: `${screenshots}/${name}.png`, fullPage: true });

  await page.goto(url);
  await shows("#output", "359.316");
  await shoot("wide");
  const snippets = {};
  for (const name of ["Python", "Node", "grpcurl"]) {
    await page.getByRole("button", { name }).click();
    snippets[name] = await page.evaluate(() => navigator.clipboard.readText());
  }
  await page.locator("#ledger button", { hasText: "1:filter" }).click();
  await shows("#output", "9007199254740993");
  await page.getByRole("tab", { name: "rejects" }).click();
  await shows("#output", "unlike types");

  await page.selectOption("#example", "crm");
  await shows("#output", "+919876543210");
  await page.setViewportSize({ width: 420, height: 800 });
  await shoot("narrow");
  assert(await page.evaluate(() => globalThis.document.body.scrollWidth <= 420));
  await page.setViewportSize({ width: 1360, height: 720 });

  await page.fill("#pipeline", "steps:\n  - filter: total = 1\n");
  await shows("#error", "write `==`");
  assert.equal(await page.locator(".lines .wrong").innerText(), "2");
  await shoot("error");

  const markup = "<script>alert(1)</script><img src=x onerror=alert(1)>";
  await page.fill("#pipeline", "- filter: absent != 1");
  const dataTransfer = await page.evaluateHandle(
    (text) => {
      const data = new globalThis.DataTransfer();
      data.items.add(new File([text], "records.json"));
      return data;
    },
    "\uFEFF" + JSON.stringify({ [markup]: markup }),
  );
  await page.dispatchEvent("#input", "drop", { dataTransfer });
  await shows("#output td", markup);
  await shows("#notes", "`absent` is in none of 1 record");
  assert.equal(await page.locator("main script, main img").count(), 0);

  assert.deepEqual(troubles, []);
  console.log(JSON.stringify(snippets));
} finally {
  await browser.close();
}
