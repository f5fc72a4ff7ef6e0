// The parts of a photo that speak for its best guess, and against it, as colours to lay over it.

import { inPercent } from "../shared/bark-box.js";
import { h } from "../shared/dom.js";

const [FOR, AGAINST] = [[255, 90, 0], [0, 90, 255]];

/** @param {number[]} evidence A square grid. @param {number[]} box The part of the photo that it is of. */
export function evidenceMap(evidence, box) {
  const side = Math.sqrt(evidence.length);
  const paint = (/** @type {HTMLCanvasElement} */ canvas) => {
    const mean = evidence.reduce((sum, value) => sum + value) / evidence.length;
    const most = Math.max(...evidence.map((value) => Math.abs(value - mean)));
    const colours = evidence.flatMap((value) => [...(value > mean ? FOR : AGAINST), (280 * Math.abs(value - mean)) / most]);
    canvas.getContext("2d")?.putImageData(new ImageData(Uint8ClampedArray.from(colours), side), 0, 0);
  };
  const { x: left, y: top, width, height } = inPercent(box);
  return h("canvas", { width: side, height: side, style: { left, top, width, height }, onmount: paint });
}
