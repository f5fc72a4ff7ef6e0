// The part of a photo that the model read, drawn over it.
//
//   barkBox(box, properties)  describes the outline, or nothing for no bark or the whole frame. It covers
//                             its positioned parent, which a stretched photo fills too.
//   alignBox                  is the onload of a photo that keeps its shape, and comes just before its outline.
//   isPart(box), WHOLE        tell a part from the whole frame.

import { h } from "./dom.js";
import { say } from "./words.js";

/** Left, top, right and bottom, as shares of the upright photo. @typedef {number[]} Box */

/** @type {Box} */
export const WHOLE = [0, 0, 1, 1];

/** @param {Box | null | undefined} box @returns {box is Box} */
export const isPart = (box) => Boolean(box?.some((share, at) => share !== WHOLE[at]));

/** @param {Box} box */
export function inPercent([left, top, right, bottom]) {
  const [x, y, width, height] = [left, top, right - left, bottom - top].map((share) => `${Math.round(100 * share)}%`);
  return { x, y, width, height };
}

/** Light on dark, so that it shows on any bark. @param {Box | null | undefined} box */
export const barkBox = (box, properties = {}) =>
  isPart(box) && h("svg", { className: "bark-box", role: "img", ariaLabel: say("viewer.bark"), ...properties },
    h("rect", inPercent(box)), h("rect", inPercent(box)));

/** @param {Event} event */
export function alignBox(event) {
  const { naturalWidth, naturalHeight, nextElementSibling } = /** @type {HTMLImageElement} */ (event.currentTarget);
  nextElementSibling?.setAttribute("viewBox", `0 0 ${naturalWidth} ${naturalHeight}`);
}
