// The quality screen of barkid.photos.quality, which also supplies the limits.

import { resize } from "./resize.js";

const BLUR = ["out of focus", "motion blur"];

/** @param {Picture} picture @param {Limits} limits @returns {string[]} */
export function qualityWarnings(picture, limits) {
  const { data } = picture.width === limits.SIDE ? picture : resize(picture, limits.SIDE, limits.SIDE);
  const grey = new Uint8Array(data.length / 3).map(
    (_, at) => 0.299 * data[3 * at] + 0.587 * data[3 * at + 1] + 0.114 * data[3 * at + 2] + 0.5);
  const brightness = grey.reduce((sum, level) => sum + level, 0) / grey.length;
  const clipped = grey.filter((level) => level >= 250).length / grey.length;
  if (brightness < limits.DARKEST_MEAN) return ["too dark"];
  if (brightness > limits.BRIGHTEST_MEAN || clipped > limits.MOST_CLIPPED) return ["too bright"];
  const shrunk = limits.SIDE / picture.width;
  const kept = shrunk === 1 ? 1 : Math.exp(-limits.SOFTENING * shrunk ** 2);
  return [...blur(grey, limits.LEAST_SHARPNESS * kept, limits), ...(isGrey(picture) ? ["colour is missing"] : [])];
}

/** A narrow part was enlarged, which is no fault of the focus. @param {Picture} part @param {number} originalWidth @param {Limits} limits */
export const barkWarnings = (part, originalWidth, limits) =>
  qualityWarnings(part, limits).filter((warning) => originalWidth >= limits.SIDE || !BLUR.includes(warning));

/** @param {Uint8Array} grey @param {number} least @param {Limits} limits */
function blur(grey, least, { SIDE, COARSE_STEP, NOISE_ENERGY }) {
  const curvature = (/** @type {number} */ step) => {
    let sum = 0, count = 0;
    for (let row = COARSE_STEP; row < SIDE - COARSE_STEP; row += 3) {
      for (let at = row * SIDE + COARSE_STEP; at < (row + 1) * SIDE - COARSE_STEP; at += 3, count++) {
        sum += (grey[at + step] + grey[at - step] - 2 * grey[at]) ** 2;
      }
    }
    return sum / count;
  };
  const sharpness = [[0, 1], [1, 0], [1, 1], [1, -1]].map(([down, across]) => {
    const step = down * SIDE + across;
    return (curvature(step) - NOISE_ENERGY) / (curvature(step * COARSE_STEP) + NOISE_ENERGY) / (down + Math.abs(across));
  });
  if (Math.min(...sharpness) >= least) return [];
  return [Math.max(...sharpness) > least ? "motion blur" : "out of focus"];
}

/** @param {Picture} picture */
function isGrey({ width, height, data }) {
  for (let row = 0; row < height; row += 5) {
    for (let column = 0; column < width; column += 5) {
      const [red, green, blue] = data.subarray((row * width + column) * 3);
      if (Math.max(Math.abs(red - green), Math.abs(blue - green)) > 2) return false;
    }
  }
  return true;
}
