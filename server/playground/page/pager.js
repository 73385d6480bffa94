// Buttons for going through rows, or fields, a page at a time.
import { element, formatCount } from "./dom.js";

export class Pager {
  #page = 0;
  #size;
  #noun;
  #parent;
  #label = element("span", {});
  #buttons;

  /**
   * @param {HTMLElement} parent
   * @param {string} noun What is paged, in the plural.
   * @param {number} size
   * @param {() => void} onTurn
   */
  constructor(parent, noun, size, onTurn) {
    this.#parent = parent;
    this.#noun = noun;
    this.#size = size;
    /** @type {(text: string, name: string, pages: number) => HTMLButtonElement} */
    const button = (text, name, pages) => {
      const onclick = () => {
        this.#page += pages;
        onTurn();
      };
      return element("button", { ariaLabel: `${name} ${noun}`, onclick }, text);
    };
    this.#buttons = [
      button("«", "First", -Infinity),
      button("‹", "Previous", -1),
      button("›", "Next", 1),
      button("»", "Last", Infinity),
    ];
    parent.append(this.#label, ...this.#buttons);
  }

  rewind() {
    this.#page = 0;
  }

  /**
   * Shows the place among `items`, and returns those of this page.
   * @template T
   * @param {T[]} items
   */
  pageOf(items) {
    const last = Math.max(0, Math.ceil(items.length / this.#size) - 1);
    this.#page = Math.min(Math.max(this.#page, 0), last);
    const start = this.#page * this.#size;
    const page = items.slice(start, start + this.#size);
    const [from, to, all] = [start + 1, start + page.length, items.length].map(formatCount);
    this.#label.textContent = `${from}–${to} of ${all} ${this.#noun}`;
    this.#parent.hidden = last === 0;
    // A button that is really disabled would lose the keyboard's focus.
    this.#buttons.forEach((button, i) => {
      button.ariaDisabled = String(this.#page === (i < 2 ? 0 : last));
    });
    return page;
  }
}
