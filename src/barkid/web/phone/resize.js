// Pillow's box reduction and antialiased bilinear filter. A canvas's own scaling differs from
// browser to browser, and the model would notice.

import { WHOLE } from "../shared/bark-box.js";

const STRIP_PIXELS = 2_000_000; // iOS refuses a canvas of over 16 million.

/** The part of a photo within `box`, as a square. @param {ImageBitmap} bitmap @param {number} side @param {Limits} limits */
export function squash(bitmap, side, limits, box = WHOLE) {
  const [left, top, right, bottom] = box.map((share, at) => Math.round(share * (at % 2 ? bitmap.height : bitmap.width)));
  const part = new DOMRect(left, top, right - left, bottom - top);
  const enough = Math.round(side * limits.OVERSAMPLING);
  const factor = Math.max(1, Math.floor(Math.min(part.width, part.height) / enough));
  return resize(reduce(bitmap, part, factor), side, side);
}

/** @param {Picture} picture @param {number} width @param {number} height */
export const resize = (picture, width, height) => filterAndTurn(filterAndTurn(picture, width), height);

/** @param {ImageBitmap} bitmap @param {DOMRect} part @param {number} factor @returns {Picture} */
function reduce(bitmap, part, factor) {
  const [width, height] = [Math.ceil(part.width / factor), Math.ceil(part.height / factor)];
  const stripRows = factor * Math.ceil(STRIP_PIXELS / part.width / factor);
  const canvas = new OffscreenCanvas(part.width, Math.min(stripRows, part.height));
  const context = canvas.getContext("2d", { willReadFrequently: true });
  if (!context) throw new Error("photo.noMemory");
  const data = new Uint8Array(width * height * 3);
  context.fillStyle = "gray"; // What is under transparent pixels is unseen, so it must not count.
  for (let top = 0; top < part.height; top += stripRows) {
    const rows = Math.min(stripRows, part.height - top);
    context.fillRect(0, 0, part.width, rows);
    context.drawImage(bitmap, -part.x, -part.y - top);
    averageBoxes(context.getImageData(0, 0, part.width, rows), factor, data.subarray((top / factor) * width * 3));
  }
  return { width, height, data };
}

/** @param {ImageData} strip @param {number} factor @param {Uint8Array} means */
function averageBoxes({ width, height, data }, factor, means) {
  let at = 0;
  for (let top = 0; top < height; top += factor) {
    const bottom = Math.min(top + factor, height);
    for (let left = 0; left < width; left += factor) {
      const right = Math.min(left + factor, width);
      let red = 0, green = 0, blue = 0;
      for (let row = top; row < bottom; row++) {
        for (let index = (row * width + left) * 4, end = (row * width + right) * 4; index < end; index += 4) {
          red += data[index];
          green += data[index + 1];
          blue += data[index + 2];
        }
      }
      const area = (bottom - top) * (right - left);
      means[at++] = red / area + 0.5;
      means[at++] = green / area + 0.5;
      means[at++] = blue / area + 0.5;
    }
  }
}

/** Resizes each row, and swaps the axes. @param {Picture} picture @param {number} length @returns {Picture} */
function filterAndTurn({ width, height, data }, length) {
  const scale = width / length;
  const reach = Math.max(scale, 1);
  const result = new Uint8Array(length * height * 3);
  for (let place = 0; place < length; place++) {
    const centre = (place + 0.5) * scale;
    const first = Math.max(0, Math.floor(centre - reach + 0.5));
    const taps = Math.min(width, Math.floor(centre + reach + 0.5)) - first;
    const weights = Float64Array.from({ length: taps }, (_, tap) =>
      Math.max(0, 1 - Math.abs(first + tap + 0.5 - centre) / reach));
    const total = weights.reduce((sum, weight) => sum + weight);
    for (let row = 0; row < height; row++) {
      for (let channel = 0; channel < 3; channel++) {
        let sum = 0;
        for (let tap = 0; tap < taps; tap++) sum += weights[tap] * data[(row * width + first + tap) * 3 + channel];
        result[(place * height + row) * 3 + channel] = sum / total + 0.5;
      }
    }
  }
  return { width: height, height: length, data: result };
}
