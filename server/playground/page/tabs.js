// A row of tabs that keeps the keyboard's focus and follows the arrow keys.
import { element } from "./dom.js";

/** @template Key */
export class Tabs {
  /** @type {Map<Key, HTMLButtonElement>} */
  #buttons = new Map();
  #list;
  #choose;

  /**
   * @param {HTMLElement} list
   * @param {(key: Key) => void} choose
   */
  constructor(list, choose) {
    this.#list = list;
    this.#choose = choose;
    list.onkeydown = (event) => this.#move(event);
  }

  /**
   * @param {{key: Key, label: string, isWrong?: boolean}[]} tabs
   * @param {Key} chosen
   */
  show(tabs, chosen) {
    const hadFocus = this.#list.contains(document.activeElement);
    const previous = this.#buttons;
    this.#buttons = new Map();
    for (const { key, label, isWrong = false } of tabs) {
      const button =
        previous.get(key) ?? element("button", { role: "tab", onclick: () => this.#choose(key) });
      button.textContent = label;
      button.ariaSelected = String(key === chosen);
      button.tabIndex = key === chosen ? 0 : -1;
      button.classList.toggle("wrong", isWrong);
      this.#buttons.set(key, button);
    }
    this.#list.replaceChildren(...this.#buttons.values());
    if (hadFocus) this.#buttons.get(chosen)?.focus({ preventScroll: true });
  }

  /** @param {KeyboardEvent} event */
  #move(event) {
    const keys = [...this.#buttons.keys()];
    const now = keys.findIndex((key) => this.#buttons.get(key) === event.target);
    const next = { ArrowLeft: now - 1, ArrowRight: now + 1, Home: 0, End: -1 }[event.key];
    if (next === undefined || event.altKey) return;
    event.preventDefault();
    this.#choose(keys[(next + keys.length) % keys.length]);
  }
}
