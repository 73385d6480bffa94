// The outcome of a run: its notes, its ledger, and its outputs and traces.
import { byId, element, formatCount } from "./dom.js";
import { downloadCsv, downloadJson } from "./download.js";
import { Grid } from "./grid.js";
import { markChosenStep, showFailedLedger, showLedger, traceKey } from "./ledger.js";
import { outputText } from "./request.js";
import { Tabs } from "./tabs.js";

/** @param {string[][]} notes Each a title and a text. */
function showNotes(notes) {
  const items = notes.map(([title, text]) => element("li", {}, element("b", {}, title), text));
  byId("notes").replaceChildren(...items);
  byId("notes").hidden = notes.length === 0;
}

/** @param {LogLine[]} logs */
function notesOfLogs(logs) {
  return logs.map(({ step, text }) => [`${step} logged`, text]);
}

/**
 * A table's tab appears empty, and is easy to miss.
 * @param {Job} job
 */
function notesOfEmptyTables({ inputs }) {
  return inputs
    .filter(({ name, text }) => name !== "" && text.trim() === "")
    .map(({ name }) => [`Table ${name}`, "is empty. Add its rows in its tab."]);
}

/** @param {RunReport} report */
function notesOf({ warnings, rejectedInput, totals, logs }) {
  return [
    ...warnings.map(({ step, message }) => [step, message]),
    ...(rejectedInput === "0" ? [] : [["input", `malformed lines in rejects: ${rejectedInput}`]]),
    ...totals.map(({ name, json }) => [name, json]),
    ...notesOfLogs(logs),
  ];
}

/**
 * @param {string} step
 * @param {string[]} lines
 * @param {number} count
 * @returns {View}
 */
function traceView(step, lines, count) {
  return { key: traceKey(step), label: `After ${step}`, lines, count };
}

export class Results {
  /** @type {View[]} */
  #views = [];
  /** The view that the user chose, which is shown whenever a run has it. */
  #wanted = "";
  /** @type {View | undefined} The view that is shown otherwise. */
  #usual;
  /** @type {Job | undefined} The job of the last run, if that succeeded. */
  #job;
  #grid = new Grid();
  #choose = (/** @type {string} */ key) => {
    this.#wanted = key;
    this.#grid.rewind();
    this.#show();
  };
  #tabs = new Tabs(byId("output-tabs"), this.#choose);

  clear() {
    this.#views = [];
    this.#job = this.#usual = undefined;
    showNotes([]);
    showLedger([], this.#choose);
    this.#choose("");
  }

  /**
   * @param {Job} job
   * @param {RunResponse} response
   */
  showResponse(job, response) {
    const { report } = response;
    const steps = [...report.tables.flatMap((table) => table.steps), ...report.steps];
    const outputs = [{ name: "", records: report.recordsOut }, ...report.outputs];
    this.#job = job;
    this.#views = [
      ...outputs.map(({ name, records }) => ({
        key: `output ${name}`,
        label: name || "Result",
        lines: outputText(response, name).split("\n").slice(0, -1),
        count: Number(records),
        output: name,
      })),
      ...steps.map((step) => traceView(step.step, step.trace, Number(step.recordsOut))),
    ];
    this.#usual = this.#views[0];
    showNotes([...notesOfEmptyTables(job), ...notesOf(report)]);
    showLedger(steps, this.#choose);
    this.#show();
  }

  /**
   * @param {Job} job
   * @param {Problem} problem
   */
  showFailure(job, problem) {
    this.#job = undefined;
    const traces = [...Map.groupBy(problem.trace ?? [], ({ step }) => step)];
    this.#views = traces.map(([step, lines]) =>
      traceView(
        step,
        lines.map(({ json }) => json),
        lines.length,
      ),
    );
    showNotes([...notesOfEmptyTables(job), ...notesOfLogs(problem.logs ?? [])]);
    const steps = job.outline.steps.map(({ step }) => step);
    // What went into the step that failed tells more than what got past it.
    const earlier = steps.slice(0, Math.max(steps.indexOf(problem.step ?? ""), 0)).map(traceKey);
    this.#usual = this.#views.findLast(({ key }) => earlier.includes(key)) ?? this.#views.at(-1);
    showFailedLedger(steps, problem.step, this.#views, this.#choose);
    this.#show();
  }

  #show() {
    const view = this.#views.find(({ key }) => key === this.#wanted) ?? this.#usual;
    const tabs = this.#views
      .filter((other) => other.output !== undefined || other === view)
      .map(({ key, label, count }) => ({ key, label: `${label} (${formatCount(count)})` }));
    this.#tabs.show(tabs, view?.key ?? "");
    markChosenStep(view?.key ?? "");
    this.#grid.show(view?.lines ?? []);
    byId("shown").textContent = this.#remark(view);
    const job = this.#job;
    byId("downloads").hidden = view?.output === undefined || view.count === 0;
    byId("download-json").onclick = () => view && downloadJson(view);
    byId("download-csv").onclick = () => view && job && downloadCsv(view, job);
  }

  /** @param {View | undefined} view */
  #remark(view) {
    if (!view) return "No results";
    if (!this.#job) return "Traced before the failure";
    if (view.count === 0) return "No records";
    return view.lines.length < view.count ? `A step shows its first ${view.lines.length}` : "";
  }
}
