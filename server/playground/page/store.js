// Keeps the user's work in the browser. IndexedDB has room for records, which localStorage lacks.
import { notify } from "./dom.js";

const TABLE = "work";

/**
 * @template T
 * @param {IDBRequest<T>} request
 * @returns {Promise<T>}
 */
function resultOf(request) {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}

/** @param {unknown} cause */
function warn(cause) {
  notify(`This browser can't keep your work, so copy it before you leave. ${cause}`);
}

export class Store {
  /** @type {IDBDatabase | undefined} */
  #database;
  #otherTabs = new BroadcastChannel("sluice-playground");

  /** @param {(id: string) => void} changedElsewhere Called when another tab changes an entry. */
  async open(changedElsewhere) {
    this.#otherTabs.onmessage = (event) => changedElsewhere(event.data);
    try {
      const request = indexedDB.open("sluice-playground");
      request.onupgradeneeded = () => request.result.createObjectStore(TABLE, { keyPath: "id" });
      this.#database = await resultOf(request);
    } catch (error) {
      warn(error);
    }
  }

  /**
   * @param {string} [id] Default: every entry.
   * @returns {Promise<Work[]>}
   */
  async read(id) {
    const table = this.#database?.transaction(TABLE).objectStore(TABLE);
    return table ? resultOf(table.getAll(id)) : [];
  }

  /** @param {Work} work */
  save(work) {
    this.#change(work.id, (table) => table.put(work));
  }

  /** @param {string} id */
  remove(id) {
    this.#change(id, (table) => table.delete(id));
  }

  /**
   * @param {string} id
   * @param {(table: IDBObjectStore) => void} write
   */
  #change(id, write) {
    const transaction = this.#database?.transaction(TABLE, "readwrite");
    if (!transaction) return;
    transaction.oncomplete = () => this.#otherTabs.postMessage(id);
    transaction.onabort = () => warn(transaction.error);
    write(transaction.objectStore(TABLE));
    // A page that is closing can't wait for the automatic commit.
    transaction.commit();
  }
}
