// Building the page. Strings only ever become text nodes, so a person's words are never markup.

/** @typedef {Node | string | false | null | undefined} Child */

/**
 * @template {keyof HTMLElementTagNameMap} T
 * @param {T} tag @param {Record<string, unknown>} properties @param {Child[]} children
 * @returns {HTMLElementTagNameMap[T]}
 */
export function h(tag, properties = {}, ...children) {
  return fill(Object.assign(document.createElement(tag), properties), ...children);
}

/** @template {Element} E @param {E} element @param {Child[]} children */
export function fill(element, ...children) {
  element.replaceChildren(.../** @type {(Node | string)[]} */ (children.filter(Boolean)));
  return element;
}

/** @param {string} text @param {() => unknown} onclick */
export const button = (text, onclick, className = "") => h("button", { onclick, className }, text);

/** @param {string} text @param {string} href */
export const link = (text, href, className = "") => h("a", { href, className: `button ${className}` }, text);

/** @param {boolean} isGood @param {string} text @param {Child[]} more */
export const note = (isGood, text, ...more) => h("p", { className: isGood ? "note" : "note warning" }, text, ...more);

/** @param {string} text */
export const small = (text) => h("small", {}, text);

/** @param {string} title @param {Child[]} beside */
export const heading = (title, ...beside) => h("header", {}, h("h1", {}, title), ...beside);

/** @param {number} number @param {string} noun */
export const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

/** @param {File} file */
export function download(file) {
  const href = URL.createObjectURL(file);
  h("a", { href, download: file.name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 600_000);
}
