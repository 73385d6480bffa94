// The menu of the user's own work and the examples. An edit to an example makes a new entry.
import { byId, element, notify } from "./dom.js";
import { EXAMPLES, loadExample } from "./examples.js";
import { Store } from "./store.js";

const SAVE_DELAY_MS = 300;
const LAST_OPENED = "sluice-playground-last";

/** The entry that this tab, or else any tab, had open. Storage throws if the user has blocked it. */
function lastOpened() {
  try {
    return sessionStorage.getItem(LAST_OPENED) ?? localStorage.getItem(LAST_OPENED) ?? "";
  } catch {
    return "";
  }
}

/** @param {string} id */
function rememberOpened(id) {
  try {
    for (const storage of [sessionStorage, localStorage]) storage.setItem(LAST_OPENED, id);
  } catch {
    // Only the choice of entry is lost.
  }
}

export class Menu {
  #store = new Store();
  /** @type {Map<string, Work>} */
  #own = new Map();
  /** @type {Work} */
  #work = { id: "", title: "", files: [] };
  #opening = 0;
  #saveTimer = 0;
  #select = byId("menu", "select");
  #onOpen;

  /** @param {(work: Work) => void} onOpen */
  constructor(onOpen) {
    this.#onOpen = onOpen;
    this.#select.onchange = () => this.#open(this.#select.value);
    byId("new").onclick = () => this.#create();
    byId("delete").onclick = () => this.#delete();
    addEventListener("beforeunload", () => this.#flush());
    document.addEventListener("visibilitychange", () => this.#flush());
  }

  async start() {
    await this.#store.open((id) => this.#reread(id));
    for (const work of await this.#store.read()) this.#own.set(work.id, work);
    await this.#open(lastOpened());
  }

  /** Saves the open work, as a new entry if it isn't one of the user's own yet. */
  edited() {
    this.#saveTimer ||= setTimeout(() => this.#flush(), SAVE_DELAY_MS);
    if (this.#own.get(this.#work.id) === this.#work) return;
    this.#adopt(`${this.#work.title.replace(/ \(edited\)( \d+)?$/, "")} (edited)`);
  }

  #flush() {
    if (!this.#saveTimer) return;
    clearTimeout(this.#saveTimer);
    this.#saveTimer = 0;
    this.#store.save(this.#work);
  }

  /** @param {string} wanted A title, which gets a number if it is taken. */
  #adopt(wanted) {
    const taken = new Set([...this.#own.values()].map((work) => work.title));
    let title = wanted;
    for (let number = 2; taken.has(title); number++) title = `${wanted} ${number}`;
    Object.assign(this.#work, { id: `${Date.now()}-${crypto.randomUUID()}`, title });
    this.#own.set(this.#work.id, this.#work);
    this.#store.save(this.#work);
    rememberOpened(this.#work.id);
    this.#show();
  }

  /** @param {string} id An unknown one opens the first example. */
  async #open(id) {
    const opening = ++this.#opening;
    try {
      const example = Object.hasOwn(EXAMPLES, id) ? id : Object.keys(EXAMPLES)[0];
      const work = this.#own.get(id) ?? (await loadExample(example));
      if (opening === this.#opening) this.#switchTo(work);
    } catch {
      notify("The example can't be loaded, since the playground has stopped.");
      this.#show();
    }
  }

  /** @param {Work} work */
  #switchTo(work) {
    this.#flush();
    this.#work = work;
    rememberOpened(work.id);
    this.#show();
    this.#onOpen(work);
  }

  #create() {
    this.#opening++;
    this.#switchTo({
      id: "",
      title: "",
      files: [{ kind: "pipeline", name: "", text: "steps:\n  - none\n" }],
    });
    this.#adopt("New pipeline");
  }

  #delete() {
    const { id, title } = this.#work;
    if (!confirm(`Delete “${title}”, with its records and tables?`)) return;
    this.#flush();
    this.#store.remove(id);
    this.#own.delete(id);
    this.#open([...this.#own.keys()].at(-1) ?? "");
  }

  /**
   * Takes up another tab's change. If the entry is open here too, it is then no longer the one in
   * the menu, so the next edit makes a new entry and neither tab overwrites the other.
   * @param {string} id
   */
  async #reread(id) {
    const [work] = await this.#store.read(id);
    if (work) this.#own.set(id, work);
    else this.#own.delete(id);
    if (this.#saveTimer) this.edited();
    this.#show();
  }

  #show() {
    /** @type {(label: string, entries: [string, {title: string}][]) => HTMLElement} */
    const group = (label, entries) =>
      element(
        "optgroup",
        { label, hidden: entries.length === 0 },
        ...entries.map(([value, { title }]) => element("option", { value }, title)),
      );
    this.#select.replaceChildren(
      group("Your work, kept in this browser", [...this.#own]),
      group("Examples", Object.entries(EXAMPLES)),
    );
    this.#select.value = this.#work.id;
    byId("delete").hidden = !this.#own.has(this.#work.id);
  }
}
