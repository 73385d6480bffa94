// The pane of records, tables, parameters and .proto files.
import { byId } from "./dom.js";
import { Editor } from "./editor.js";
import { detectFormat } from "./records.js";
import { Tabs } from "./tabs.js";
import { fileOf } from "./work.js";

const KINDS = ["records", "table", "params", "proto"];

export class Inputs {
  /** @type {Work} */
  #work = { id: "", title: "", files: [] };
  /** @type {Plan | undefined} */
  #plan;
  /** @type {WorkFile | undefined} */
  #wrong;
  #tabs = new Tabs(byId("input-tabs"), (/** @type {WorkFile} */ file) => this.choose(file));
  #format = byId("format", "select");
  chosen = fileOf(this.#work, "records");

  /** @param {() => void} onEdit */
  constructor(onEdit) {
    this.editor = new Editor(byId("input"), onEdit);
    this.#format.onchange = () => {
      this.chosen.format = /** @type {Format} */ (this.#format.value) || undefined;
      this.#show();
      onEdit();
    };
    byId("add-proto").onclick = () => {
      this.choose(fileOf(this.#work, "proto", "types.proto"));
      this.editor.view.focus();
    };
    byId("remove").onclick = () => {
      if (this.chosen.text && !confirm(`Remove ${this.chosen.name} and its text?`)) return;
      this.#work.files = this.#work.files.filter((file) => file !== this.chosen);
      this.#show();
      onEdit();
    };
  }

  /** @param {Work} work */
  open(work) {
    this.#work = work;
    this.#plan = this.#wrong = undefined;
    this.choose(fileOf(work, "records"));
  }

  /** @param {Plan} plan */
  follow(plan) {
    this.#plan = plan;
    this.#show();
  }

  /** @param {WorkFile} file */
  choose(file) {
    this.chosen = file;
    this.#show();
  }

  /** @param {WorkFile} [file] The file whose tab is to show that it has an error, if any. */
  markTab(file) {
    this.#wrong = file;
    this.#show();
  }

  /** @param {WorkFile} file */
  #isUnused({ kind, name }) {
    return kind === "table" && this.#plan?.tables.includes(name) === false;
  }

  /** @param {WorkFile} file */
  #labelOf(file) {
    if (file.kind === "table")
      return `Table ${file.name}${this.#isUnused(file) ? " (unused)" : ""}`;
    return file.kind === "proto" ? file.name : file.kind === "params" ? "Parameters" : "Records";
  }

  /** @param {WorkFile} file */
  #placeholderOf({ kind }) {
    if (kind === "proto") return "Paste a .proto file, and name its messages under `types`.";
    if (kind !== "params") return "Paste JSON or CSV, or drop a file.";
    const names = this.#plan?.params.map(({ name }) => `${JSON.stringify(name)}: …`) ?? [];
    return `Values in place of the defaults, as JSON: {${names.join(", ")}}`;
  }

  #show() {
    const hasParams = fileOf(this.#work, "params").text !== "" || this.#plan?.params.length;
    const files = this.#work.files
      .filter(({ kind }) => kind !== "pipeline" && (kind !== "params" || hasParams))
      .sort((a, b) => KINDS.indexOf(a.kind) - KINDS.indexOf(b.kind));
    if (!files.includes(this.chosen)) this.chosen = files[0];
    const file = this.chosen;
    this.#tabs.show(
      files.map((key) => ({ key, label: this.#labelOf(key), isWrong: key === this.#wrong })),
      file,
    );
    this.editor.show(file, this.#labelOf(file), this.#placeholderOf(file));
    this.#format.hidden = file.kind !== "records" && file.kind !== "table";
    this.#format.options[0].text = `Auto: ${detectFormat(file.text).toUpperCase()}`;
    this.#format.value = file.format ?? "";
    byId("remove").hidden = file.kind !== "proto" && !this.#isUnused(file);
  }
}
