// Stems by diameter class, each bar stacked by species.

import { count, h } from "./dom.js";
import { legend } from "./map.js";

/** @import {Group} from "./map.js" */
/** @import {Bar} from "./stand-types.js" */

// In the drawing's own units, which are about pixels.
const [WIDTH, HEIGHT] = [560, 320];
const [LEFT, RIGHT, TOP, BOTTOM] = [52, WIDTH - 14, 24, HEIGHT - 40];
const WIDEST_BAR = 70;
const MOST_EDGE_LABELS = 16;

/** @param {Bar[]} bars @param {Group[]} groups One for each species, from the bottom of a bar up. */
export function histogram(bars, groups) {
  const totals = bars.map(({ stems }) => Object.values(stems).reduce((sum, it) => sum + it, 0));
  const ticks = roundNumbersUpTo(Math.max(...totals));
  const barWidth = Math.min(WIDEST_BAR, (RIGHT - LEFT) / bars.length);
  const x = (/** @type {number} */ index) => LEFT + index * barWidth;
  const y = (/** @type {number} */ stems) => BOTTOM - ((BOTTOM - TOP) * stems) / ticks[ticks.length - 1];
  const labelStep = Math.ceil(bars.length / MOST_EDGE_LABELS);

  /** @param {Bar} bar @param {number} index */
  function stack({ label, stems }, index) {
    let below = 0;
    return groups.filter(({ key }) => Object.hasOwn(stems, key)).map(({ key, colour }) => {
      const [bottom, top] = [y(below), y((below += stems[key]))];
      return h("rect", { x: x(index) + 1, width: barWidth - 2, y: top, height: bottom - top, fill: colour },
        h("title", {}, `${key}, ${label} cm: ${count(stems[key], "stem")}`));
    });
  }

  const edges = [...bars.map((bar) => bar.from_cm), bars[bars.length - 1].below_cm];
  const description = bars.map(({ label }, index) => `${label} cm: ${count(totals[index], "stem")}`).join("; ");
  return h("section", { className: "card histogram" },
    h("h2", {}, "Diameters"),
    h("svg", { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", ariaLabel: description },
      ticks.map((stems) => [
        h("line", { x1: LEFT, x2: x(bars.length), y1: y(stems), y2: y(stems) }),
        h("text", { x: LEFT - 6, y: y(stems) + 4, "text-anchor": "end" }, stems.toLocaleString("en")),
      ]),
      bars.map(stack),
      edges.map((edge, index) => edge !== null && index % labelStep === 0 && h("text", { x: x(index), y: BOTTOM + 16, "text-anchor": "middle" }, String(edge))),
      h("text", { x: LEFT - 6, y: 10, "text-anchor": "end" }, "Stems"),
      h("text", { x: LEFT, y: HEIGHT - 4 }, "Diameter at breast height, cm")),
    legend(groups.filter(({ key }) => bars.some(({ stems }) => Object.hasOwn(stems, key)))));
}

/** From 0 in about five steps of 1, 2 or 5 times a power of ten, to `most` or just past it. @param {number} most */
function roundNumbersUpTo(most) {
  const power = 10 ** Math.max(0, Math.floor(Math.log10(most / 5)));
  const step = power * ([1, 2, 5].find((it) => 5 * it * power >= most) ?? 10);
  return Array.from({ length: Math.ceil(most / step) + 1 }, (_, index) => index * step);
}
