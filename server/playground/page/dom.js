// Builds the page's elements. Users' text only ever goes in as text nodes.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {(Node | string)[]} children
 */
export function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return /** @type {HTMLElementTagNameMap[Tag]} */ (node);
}

/**
 * @template {keyof HTMLElementTagNameMap} [Tag="div"]
 * @param {string} id
 * @param {Tag} [tag] What the element must be.
 */
export function byId(id, tag) {
  const node = document.getElementById(id);
  if (!node || (tag && node.localName !== tag)) throw new Error(`the page lacks #${id}`);
  return /** @type {HTMLElementTagNameMap[Tag]} */ (node);
}

/**
 * Prose from the manual, with what stands between backticks as code.
 * @param {string} text
 */
export function prose(text) {
  return text.split("`").map((part, i) => (i % 2 ? element("code", {}, part) : part));
}

/** @param {number | string} count */
export function formatCount(count) {
  return Number(count).toLocaleString("en");
}

/**
 * Shows a message that is not about a run, until the user closes it.
 * @param {string} message
 */
export function notify(message) {
  byId("notice-text").textContent = message;
  byId("notice").hidden = false;
  byId("notice-close").onclick = () => (byId("notice").hidden = true);
}
