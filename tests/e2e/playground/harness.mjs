// Starts the playground of $SLUICE, and uses its page in the browser at $CHROMIUM.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createInterface } from "node:readline";
import { chromium } from "playwright-core";

export const DESKTOP = { viewport: { width: 1360, height: 760 } };
export const PHONE = { viewport: { width: 390, height: 720 }, isMobile: true, hasTouch: true };

export function startBrowser() {
  return chromium.launch({ executablePath: process.env.CHROMIUM, args: ["--disable-gpu"] });
}

/** @param {string[]} flags */
export async function startPlayground(...flags) {
  const child = spawn(process.env.SLUICE, ["playground", "--listen", "127.0.0.1:0", ...flags]);
  process.on("exit", () => child.kill("SIGKILL"));
  const [line] = await once(createInterface(child.stderr), "line");
  return { url: line.match(/http:\S+/)[0], stop: () => child.kill("SIGKILL") };
}

/** One user, with a browser profile of their own. */
export class User {
  /** Errors in the page, and requests for anything but the playground. */
  troubles = [];

  /**
   * @param {import("playwright-core").Browser} browser
   * @param {string} url
   * @param {import("playwright-core").BrowserContextOptions} device
   */
  static async arrive(browser, url, device = DESKTOP) {
    const permissions = ["clipboard-read", "clipboard-write"];
    return new User().#open(await browser.newContext({ ...device, permissions }), url);
  }

  async #open(context, url) {
    /** @type {import("playwright-core").Page} */
    this.page = await context.newPage();
    this.page.on("pageerror", (error) => this.troubles.push(error));
    this.page.on("console", (line) => line.type() === "error" && this.troubles.push(line.text()));
    this.page.on("request", (request) => {
      if (!request.url().includes(url)) this.troubles.push(request.url());
    });
    await this.page.goto(url);
    await this.settled();
    return this;
  }

  anotherTab() {
    return new User().#open(this.page.context(), this.page.url());
  }

  /** Results may show while the page is still inert, when it would drop a key. */
  async reloads() {
    await this.page.reload();
    await this.settled();
  }

  async leave() {
    await this.page.context().close();
    assert.deepEqual(this.troubles, []);
  }

  /** Waits until the page shows the outcome of its present text. */
  settled() {
    return this.page.locator("body:not([inert]) #outcome[aria-busy=false]").waitFor();
  }

  /** @type {(selector: string, text: string | RegExp) => Promise<void>} */
  sees(selector, text) {
    return this.page.locator(selector, { hasText: text }).first().waitFor();
  }

  /** @type {(name: string) => Promise<void>} */
  clicks(name) {
    return this.page.getByRole("button", { name, exact: true }).click();
  }

  /** @type {(name: string) => Promise<void>} */
  choosesTab(name) {
    return this.page.getByRole("tab", { name }).click();
  }

  /** @type {(editor: "pipeline" | "input") => Promise<string>} */
  textOf(editor) {
    return this.#editor(editor).evaluate((node) => node.CodeMirror.getValue());
  }

  /** @type {(editor: "pipeline" | "input", text: string) => Promise<void>} */
  async writes(editor, text) {
    await this.#editor(editor).evaluate((node, text) => node.CodeMirror.setValue(text), text);
    await this.settled();
  }

  /**
   * Puts the cursor after the first `text`, or else at the end.
   * @type {(editor: "pipeline" | "input", text?: string) => Promise<void>}
   */
  putsCursor(editor, text) {
    return this.#editor(editor).evaluate(({ CodeMirror: view }, text) => {
      const all = view.getValue();
      view.focus();
      view.setCursor(view.posFromIndex(text ? all.indexOf(text) + text.length : all.length));
    }, text);
  }

  /** @type {(pipeline: string, records: string) => Promise<void>} */
  async runs(pipeline, records) {
    await this.clicks("New");
    await this.writes("input", records);
    await this.writes("pipeline", pipeline);
  }

  /** @param {string} id */
  async opensExample(id) {
    const checked = this.page.waitForResponse("**/check");
    await this.page.selectOption("#menu", id);
    await checked;
    await this.settled();
  }

  /** @type {(name: string, content: string | Buffer) => Promise<void>} */
  opensFile(name, content) {
    return this.page.setInputFiles("#picker", { name, mimeType: "", buffer: Buffer.from(content) });
  }

  /** @param {"JSON Lines" | "CSV"} format */
  async downloads(format) {
    const [download] = await Promise.all([this.page.waitForEvent("download"), this.clicks(format)]);
    return readFile(await download.path(), "utf8");
  }

  /** @param {string} target */
  async copiesAs(target) {
    await this.clicks(target);
    await this.sees("#snippet[open]", "Copied");
    await this.page.keyboard.press("Escape");
    return this.page.evaluate(() => navigator.clipboard.readText());
  }

  #editor(id) {
    return this.page.locator(`#${id} .CodeMirror`);
  }
}
