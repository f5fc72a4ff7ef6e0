// The small pieces that every screen is made of.

import { h } from "../shared/dom.js";
import { survey } from "./survey.js";

/** @typedef {import("../shared/dom.js").Child} Child */

/** @param {string} text @param {string} href */
export const link = (text, href, className = "") => h("a", { href, className: `button ${className}` }, text);

/** @param {Child[]} children */
export const small = (...children) => h("small", {}, ...children);

/** @param {string} text @param {Child[]} more */
export const note = (text, ...more) => h("div", { className: "note" }, text, ...more);

/** @param {string} text @param {Child[]} more */
export const warning = (text, ...more) => h("div", { className: "note warning" }, text, ...more);

/** @param {string} title @param {Child[]} beside */
export const heading = (title, ...beside) => h("header", {}, h("h1", {}, title), ...beside);

/** @param {(text: string) => unknown} take @returns A handler for a field's input or change. */
export const withText = (take) => (/** @type {Event} */ event) => take(/** @type {HTMLInputElement} */ (event.currentTarget).value);

/** A hidden field, which a button opens. @param {string} id @param {Record<string, unknown>} properties @param {(files: File[]) => unknown} take */
export function filePicker(id, properties, take) {
  const onchange = (/** @type {Event} */ event) => {
    const input = /** @type {HTMLInputElement} */ (event.currentTarget);
    const files = [...(input.files ?? [])];
    input.value = ""; // Or picking the same file again would be no change.
    take(files);
  };
  return h("input", { type: "file", id, hidden: true, onchange, ...properties });
}

/**
 * @param {string} key Screens with different keys share no element, so no typed text passes between them.
 * @param {Child[]} content @param {Child[]} actions They stay at the thumb.
 */
export const screen = (key, content, actions, className = "") => [
  h("main", { key, className, ariaBusy: String(survey.isSaving) }, ...content),
  h("nav", { key }, ...actions),
];
