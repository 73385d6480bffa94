// A table of records, with pages of rows and of fields.
import { byId, element, formatCount } from "./dom.js";
import { Pager } from "./pager.js";
import { fieldsOf } from "./records.js";

const ROWS = 100;
const FIELDS = 50;
const SHORT_VALUE = 48;
const LONG_VALUE = 160;

/** @param {string} [json] */
function classOf(json = "") {
  return /^[-\d]/.test(json) ? "number" : json.length > SHORT_VALUE ? "long" : "";
}

/**
 * A long value shows its start, and all of it in a box of its own on request.
 * @param {string} [json]
 */
function cellOf(json = "") {
  if (json.length <= LONG_VALUE) return element("td", { className: classOf(json) }, json);
  const onclick = () => {
    const whole = element("div", { className: "whole", tabIndex: 0 }, json);
    cell.replaceChildren(whole);
    whole.focus();
  };
  const more = element("button", { onclick }, `Show all ${formatCount(json.length)} characters`);
  const cell = element("td", { className: "long" }, `${json.slice(0, LONG_VALUE / 2)}… `, more);
  return cell;
}

export class Grid {
  /** @type {string[]} */
  #lines = [];
  #rows = new Pager(byId("row-pager"), "rows", ROWS, () => this.#draw());
  #fields = new Pager(byId("field-pager"), "fields", FIELDS, () => this.#draw());

  rewind() {
    this.#rows.rewind();
    this.#fields.rewind();
  }

  /** @param {string[]} lines Each record as JSON. In a trace, a long one is cut and ends with `…`. */
  show(lines) {
    this.#lines = lines;
    this.#draw();
  }

  #draw() {
    const rows = this.#rows
      .pageOf(this.#lines)
      .map((line) => (line.endsWith("…") ? new Map([["(cut short)", line]]) : fieldsOf(line)));
    const names = this.#fields.pageOf([...new Set(rows.flatMap((row) => [...row.keys()]))]);
    const heading = names.map((name) =>
      element("th", { scope: "col", className: classOf(rows[0].get(name)) }, name),
    );
    byId("output").replaceChildren(
      element("tr", {}, ...heading),
      ...rows.map((row) => element("tr", {}, ...names.map((name) => cellOf(row.get(name))))),
    );
  }
}
