// The ledger: a bar for each step, which shows what became of its records.
import { byId, element, formatCount } from "./dom.js";

/** @type {Fate[]} */
const FATES = ["used", "filtered", "unmatched", "duplicates", "rejected"];

byId("legend").append(...FATES.map((fate) => element("span", { className: fate }, fate)));

/**
 * The key of the view that has a step's trace.
 * @param {string} step
 */
export function traceKey(step) {
  return `step ${step}`;
}

/**
 * @param {string} step
 * @param {(key: string) => void} choose
 * @param {HTMLElement[]} cells
 */
function rowOf(step, choose, ...cells) {
  const value = traceKey(step);
  const properties = { value, title: "Show the records after this step" };
  const name = element("span", { className: "step" }, step);
  return element("button", { ...properties, onclick: () => choose(value) }, name, ...cells);
}

/**
 * @param {StepReport} step
 * @param {number} widest
 */
function barOf(step, widest) {
  const parts = FATES.filter((fate) => step[fate] !== "0").map((fate) => {
    const count = formatCount(step[fate]);
    const part = element("span", { className: fate, title: `${count} ${fate}` }, count);
    part.style.flexGrow = step[fate];
    return part;
  });
  const bar = element("span", { className: "bar" }, ...parts);
  bar.style.width = `${(100 * Number(step.recordsIn)) / widest}%`;
  return bar;
}

/**
 * @param {StepReport[]} steps
 * @param {(key: string) => void} choose
 */
export function showLedger(steps, choose) {
  const widest = Math.max(1, ...steps.map((step) => Number(step.recordsIn)));
  const rows = steps.map((step) => {
    const counts = `${formatCount(step.recordsIn)} → ${formatCount(step.recordsOut)}`;
    const cell = element("span", { className: "counts" }, counts);
    return rowOf(step.step, choose, barOf(step, widest), cell);
  });
  byId("ledger").replaceChildren(...rows);
}

/**
 * The steps of a run that failed, and so has no counts.
 * @param {string[]} steps
 * @param {string | undefined} failed
 * @param {View[]} traces
 * @param {(key: string) => void} choose
 */
export function showFailedLedger(steps, failed, traces, choose) {
  const rows = steps.map((step) => {
    const row = rowOf(step, choose, element("span", {}, step === failed ? "failed here" : ""));
    row.classList.toggle("wrong", step === failed);
    row.disabled = !traces.some(({ key }) => key === row.value);
    return row;
  });
  byId("ledger").replaceChildren(...rows);
}

/** @param {string} key That of the view on show. */
export function markChosenStep(key) {
  for (const row of byId("ledger").querySelectorAll("button")) {
    row.ariaPressed = String(row.value === key);
  }
}
