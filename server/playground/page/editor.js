// CodeMirror, with a document for each file, so that each has its own cursor and history of undo.
import { formatOf } from "./work.js";

/** @param {WorkFile} file */
function modeOf(file) {
  if (file.kind === "pipeline") return "yaml";
  if (file.kind === "proto") return "protobuf";
  return file.kind === "params" || formatOf(file) === "json" ? "application/json" : "text/plain";
}

export class Editor {
  /** @type {WeakMap<WorkFile, CodeMirror.Doc>} */
  #documents = new WeakMap();
  /** @type {(() => void)[]} */
  #unmarks = [];
  #onEdit;

  /**
   * @param {HTMLElement} parent
   * @param {() => void} onEdit Called once the file has its new text.
   */
  constructor(parent, onEdit) {
    this.#onEdit = onEdit;
    this.view = CodeMirror(parent, {
      lineNumbers: true,
      dragDrop: false,
      indentUnit: 2,
      // Tab leaves the editor, so that the keyboard is never trapped. Ctrl+] and Ctrl+[ indent.
      extraKeys: { Tab: false, "Shift-Tab": false },
    });
    new ResizeObserver(() => this.view.refresh()).observe(parent);
  }

  /**
   * @param {WorkFile} file
   * @param {string} label
   * @param {string} placeholder
   */
  show(file, label, placeholder) {
    const document = this.#documentOf(file);
    if (this.view.getDoc() !== document) this.view.swapDoc(document);
    if (this.view.getOption("mode") !== modeOf(file)) this.view.setOption("mode", modeOf(file));
    this.view.setOption("screenReaderLabel", label);
    this.view.setOption("placeholder", placeholder);
  }

  /**
   * Replaces a file's text, as one edit that can be undone.
   * @param {WorkFile} file
   * @param {string} text
   */
  replace(file, text) {
    this.#documentOf(file).setValue(text);
  }

  /**
   * Marks lines as wrong. They count from 1.
   * @param {WorkFile} file
   * @param {number[]} lines The first and the last.
   */
  mark(file, [first, last]) {
    // A document has these methods too, which CodeMirror's type declarations lack.
    const document =
      /** @type {CodeMirror.Doc & Pick<CodeMirror.Editor, `${"add" | "remove"}LineClass`>} */ (
        this.#documentOf(file)
      );
    document.eachLine(first - 1, Math.min(last, first + 1000), (line) => {
      document.addLineClass(line, "wrap", "wrong");
      this.#unmarks.push(() => document.removeLineClass(line, "wrap", "wrong"));
    });
  }

  clearMarks() {
    this.view.operation(() => this.#unmarks.splice(0).forEach((unmark) => unmark()));
  }

  /**
   * Scrolls the editor, but not the page, to a line, unless the user is typing in it.
   * @param {number} line
   */
  reveal(line) {
    if (this.view.hasFocus()) return;
    const top = this.view.heightAtLine(line - 1, "local");
    const shown = this.view.getScrollInfo();
    if (top < shown.top || top > shown.top + shown.clientHeight - 40) {
      this.view.scrollTo(0, top - shown.clientHeight / 3);
    }
  }

  /** @param {number} line */
  goTo(line) {
    this.view.getWrapperElement().scrollIntoView({ block: "start" });
    this.reveal(line);
    this.view.setCursor(line - 1, 0);
    this.view.focus();
  }

  /** @param {WorkFile} file */
  #documentOf(file) {
    const known = this.#documents.get(file);
    if (known) return known;
    const document = CodeMirror.Doc(file.text, modeOf(file));
    this.#documents.set(file, document);
    CodeMirror.on(document, "change", () => {
      file.text = document.getValue();
      this.#onEdit();
    });
    return document;
  }
}
