// Says whether the results on show are those of the text in the editors.
import { byId, formatCount } from "./dom.js";

let ticker = 0;

/**
 * @param {"running" | "done" | "failed" | "invalid"} state
 * @param {string} text
 */
function show(state, text) {
  clearInterval(ticker);
  document.body.dataset.state = state;
  byId("outcome").ariaBusy = String(state === "running");
  byId("status").textContent = text;
}

export function showRunning() {
  show("running", "Running…");
  let seconds = 0;
  ticker = setInterval(() => (byId("status").textContent = `Running for ${++seconds} s…`), 1000);
}

/** @param {RunReport} report */
export function showDone({ recordsIn, recordsOut }) {
  show("done", `${formatCount(recordsIn)} in, ${formatCount(recordsOut)} out`);
}

export function showFailed() {
  show("failed", "The run failed");
}

export function showInvalid() {
  show("invalid", "Not run. Any results are from an earlier version.");
}
