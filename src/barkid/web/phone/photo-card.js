// One photo: its picture, its evidence map, and what to do better.

import { button, h, small } from "./dom.js";

/** @type {Record<string, string>} */
const HINTS = {
  "too dark": "Too dark. Retake on the lit side.",
  "too bright": "Too bright. Retake in shade.",
  "out of focus": "Out of focus. Step back and retake.",
  "motion blur": "Shaken. Hold still and retake.",
  "mostly background": "Too little bark. Go closer.",
  "colour is missing": "No colour. Turn off filters.",
};
const [FOR, AGAINST] = [[255, 90, 0], [0, 90, 255]];

/** @param {Look | undefined} look @param {() => void} remove @param {() => void} lookAgain */
export function photoCard(look, remove, lookAgain) {
  const map = look?.evidence && look.status !== "unfamiliar" && evidenceMap(look.evidence);
  const hints = look?.warnings.map((warning) => h("p", { className: "hint" }, HINTS[warning] ?? warning)) ?? [];
  return h("figure", {},
    h("div", { className: map ? "picture mapped" : "picture" },
      look?.thumbnail && h("img", { src: look.thumbnail, alt: "Bark" }), map),
    h("button", { className: "remove", ariaLabel: "Remove this photo", onclick: remove }, "✕"),
    h("figcaption", {},
      !look && "Saved. Looking…",
      look?.error && h("p", { className: "hint" }, "Saved, but not read", small(look.error)),
      ...hints,
      look?.status === "unfamiliar" && !hints.length && "Unfamiliar"),
    look?.error && button("Look again", lookAgain));
}

/** @param {number[]} evidence A square grid. */
function evidenceMap(evidence) {
  const side = Math.sqrt(evidence.length);
  const mean = evidence.reduce((sum, value) => sum + value) / evidence.length;
  const most = Math.max(...evidence.map((value) => Math.abs(value - mean)));
  const colours = evidence.flatMap((value) => [...(value > mean ? FOR : AGAINST), (280 * Math.abs(value - mean)) / most]);
  const canvas = h("canvas", { width: side, height: side });
  canvas.getContext("2d")?.putImageData(new ImageData(Uint8ClampedArray.from(colours), side), 0, 0);
  return canvas;
}
